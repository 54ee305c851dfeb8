//! Simple surfaces in glTF's conventions: right-handed, counter-clockwise, and with v running down an image.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

const SEGMENTS: u32 = 32;

#[derive(Default)]
pub struct Shape {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
    pub indices: Vec<u32>,
}

/// Seen from the front, columns run to the right and rows down. `vertex` gives a position and a normal.
fn grid(columns: u32, rows: u32, vertex: impl Fn(Vec2, usize) -> (Vec3, Vec3)) -> Shape {
    let mut shape = Shape::default();
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
        let (position, normal) = vertex(uv, row as usize);
        shape.positions.push(position);
        shape.normals.push(normal);
        shape.uvs.push(uv);
        if row < rows && column < columns {
            let (above, below) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
            shape.indices.extend([above, below, below + 1, above, below + 1, above + 1]);
        }
    }
    shape
}

/// Turns an outline about Y. From the top down, each point is a radius and a height, and the same of its normal.
fn lathe(outline: &[(Vec2, Vec2)]) -> Shape {
    grid(SEGMENTS, outline.len() as u32 - 1, |uv, row| {
        let (sin, cos) = (uv.x * TAU).sin_cos();
        let turned = |flat: Vec2| Vec3::new(flat.x * sin, flat.y, flat.x * cos);
        (turned(outline[row].0), turned(outline[row].1))
    })
}

/// It faces +Z.
pub fn square(side: f32) -> Shape {
    grid(1, 1, |uv, _| (Vec3::new(uv.x - 0.5, 0.5 - uv.y, 0.0) * side, Vec3::Z))
}

pub fn sphere(radius: f32) -> Shape {
    let rings = SEGMENTS / 2;
    let normals = (0..=rings).map(|ring| Vec2::from((ring as f32 / rings as f32 * PI).sin_cos()));
    lathe(&normals.map(|normal| (normal * radius, normal)).collect::<Vec<_>>())
}

/// It points from the origin along +Y.
pub fn arrow(length: f32) -> Shape {
    let outline = [(0.0, 1.0), (0.12, 0.7), (0.04, 0.7), (0.04, 0.0), (0.0, 0.0)];
    lathe(&outline.map(|point| (Vec2::from(point) * length, Vec2::X)))
}
