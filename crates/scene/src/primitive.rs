//! Simple shapes that need no file.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec2, Vec3};

use crate::{Mesh, MeshData, MeshPart};

/// A shape around the origin, measured in metres. A [`MeshRenderer`](crate::components::MeshRenderer) draws its
/// [`mesh`](Self::mesh).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Primitive {
    /// A box with the whole texture on each face.
    Box {
        /// The full extent.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// From the centre to the surface.
        radius: f32,
    },
    /// A capsule along Y.
    Capsule {
        /// From the axis to the side.
        radius: f32,
        /// From tip to tip.
        height: f32,
    },
    /// A cylinder along Y.
    Cylinder {
        /// From the axis to the side.
        radius: f32,
        /// From end to end.
        height: f32,
    },
    /// A cone that points up.
    Cone {
        /// Of the base.
        radius: f32,
        /// From the base to the tip.
        height: f32,
    },
    /// A ring around Y.
    Torus {
        /// From the centre to the middle of the tube.
        radius: f32,
        /// Of the tube.
        tube_radius: f32,
    },
    /// An upright rectangle that faces -Z.
    Quad {
        /// Along X and Y.
        size: Vec2,
    },
    /// A level rectangle that faces up.
    Plane {
        /// Along X and Z.
        size: Vec2,
    },
}

/// A point of an outline that is turned about Y: its distance from the axis and height, and its normal likewise.
type Outline = (Vec2, Vec2);

impl Primitive {
    /// How many sides a round shape has.
    pub const SIDES: u32 = 32;

    /// Its geometry: one submesh with normals and UVs.
    pub fn mesh(self) -> Mesh {
        let mut part = MeshPart { uvs: vec![Vec::new()], ..MeshPart::default() };
        let name = self.build(&mut part);
        Mesh { primitive: Some(self), ..Mesh::from_data(name, MeshData { parts: vec![part], ..MeshData::default() }) }
    }

    fn build(self, part: &mut MeshPart) -> &'static str {
        match self {
            Self::Box { size } => {
                let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
                for (normal, up) in sides.into_iter().chain([(Vec3::Y, Vec3::Z), (Vec3::NEG_Y, Vec3::NEG_Z)]) {
                    add_face(part, normal, up, size);
                }
                "Box"
            }
            Self::Quad { size } => {
                add_face(part, Vec3::NEG_Z, Vec3::Y, size.extend(0.0));
                "Quad"
            }
            Self::Plane { size } => {
                add_face(part, Vec3::Y, Vec3::Z, Vec3::new(size.x, 0.0, size.y));
                "Plane"
            }
            Self::Sphere { radius } => {
                add_turned(part, arc(Vec2::ZERO, radius, -FRAC_PI_2, PI));
                "Sphere"
            }
            Self::Capsule { radius, height } => {
                let top = Vec2::Y * (height / 2.0 - radius).max(0.0);
                add_turned(part, [arc(-top, radius, -FRAC_PI_2, FRAC_PI_2), arc(top, radius, 0.0, FRAC_PI_2)].concat());
                "Capsule"
            }
            Self::Cylinder { radius, height } => {
                let y = height / 2.0;
                add_bands(part, &[[0.0, -y], [radius, -y], [radius, y], [0.0, y]].map(Vec2::from));
                "Cylinder"
            }
            Self::Cone { radius, height } => {
                let y = height / 2.0;
                add_bands(part, &[[0.0, -y], [radius, -y], [0.0, y]].map(Vec2::from));
                "Cone"
            }
            Self::Torus { radius, tube_radius } => {
                add_turned(part, arc(Vec2::X * radius, tube_radius, -PI, TAU));
                "Torus"
            }
        }
    }
}

/// The face of a box of `size` that looks along `normal`.
fn add_face(part: &mut MeshPart, normal: Vec3, up: Vec3, size: Vec3) {
    let (first, right) = (part.positions.len() as u32, normal.cross(up));
    for uv in [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X] {
        part.positions.push((normal / 2.0 + right * (uv.x - 0.5) + up * (uv.y - 0.5)) * size);
        part.normals.push(normal);
        part.uvs[0].push(uv);
    }
    part.indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
}

fn arc(centre: Vec2, radius: f32, start_radians: f32, sweep_radians: f32) -> Vec<Outline> {
    let steps = (sweep_radians / TAU * Primitive::SIDES as f32).round();
    let normals = (0..=steps as u32).map(|step| direction(start_radians + sweep_radians * step as f32 / steps));
    normals.map(|normal| (centre + normal * radius, normal)).collect()
}

/// Rounded, so that seams close exactly and every platform's sine gives the same content.
fn direction(radians: f32) -> Vec2 {
    ((glam::DVec2::from_angle(radians.into()) * 1e5).round() / 1e5).as_vec2() + Vec2::ZERO
}

/// Straight stretches with a sharp edge between them.
fn add_bands(part: &mut MeshPart, corners: &[Vec2]) {
    for pair in corners.windows(2) {
        let normal = -(pair[1] - pair[0]).perp().normalize_or(Vec2::Y);
        add_turned(part, vec![(pair[0], normal), (pair[1], normal)]);
    }
}

/// Turns an outline, which runs upwards on the outside, about Y. A flat one is mapped from above.
fn add_turned(part: &mut MeshPart, outline: Vec<Outline>) {
    let (first, stride) = (part.positions.len() as u32, Primitive::SIDES + 1);
    let steps = outline.windows(2).map(|pair| pair[0].0.distance(pair[1].0));
    let (length, mut travelled) = (steps.sum::<f32>().max(f32::MIN_POSITIVE), 0.0);
    let is_flat = outline.iter().all(|(_, normal)| normal.x == 0.0);
    for (row, &(point, normal)) in outline.iter().enumerate() {
        let below = outline[row.saturating_sub(1)].0;
        travelled += point.distance(below);
        for side in 0..stride {
            let u = side as f32 / Primitive::SIDES as f32;
            let around = direction(u * TAU);
            let turn = |flat: Vec2| Vec3::new(flat.x * around.x, flat.y, flat.x * around.y);
            part.positions.push(turn(point));
            part.normals.push(turn(normal).normalize_or(Vec3::Y));
            let from_above = around * Vec2::new(1.0, normal.y) * point.x / length / 2.0 + 0.5;
            part.uvs[0].push(if is_flat { from_above } else { Vec2::new(u, travelled / length) });
            if row > 0 && side > 0 && point != below {
                let upper = first + row as u32 * stride + side;
                let lower = upper - stride;
                part.indices.extend((point.x != 0.0).then_some([lower - 1, upper - 1, upper]).into_iter().flatten());
                part.indices.extend((below.x != 0.0).then_some([lower - 1, upper, lower]).into_iter().flatten());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn triangles(shape: Primitive) -> Vec<([Vec3; 3], Vec3)> {
        let part = shape.mesh().data.load().unwrap().parts.remove(0);
        let corners = part.indices.as_chunks::<3>().0.iter();
        corners.map(|three| (three.map(|i| part.positions[i as usize]), part.normals[three[0] as usize])).collect()
    }

    #[test]
    fn solids_have_their_textbook_volume_and_face_outwards() {
        let (radius, height) = (0.5, 2.0);
        let (disc, ball) = (PI * 0.25, PI / 6.0);
        for (shape, volume) in [
            (Primitive::Box { size: Vec3::new(1.0, 2.0, 3.0) }, 6.0),
            (Primitive::Sphere { radius }, ball),
            (Primitive::Capsule { radius, height }, ball + disc),
            (Primitive::Cylinder { radius, height }, disc * 2.0),
            (Primitive::Cone { radius, height }, disc * 2.0 / 3.0),
            (Primitive::Torus { radius: 2.0, tube_radius: 0.5 }, disc * TAU * 2.0),
        ] {
            let triangles = triangles(shape);
            let found: f32 = triangles.iter().map(|([a, b, c], _)| a.dot(b.cross(*c)) / 6.0).sum();
            assert!((found / volume - 1.0).abs() < 0.02, "{shape:?} holds {found}, not {volume}");
            assert!(triangles.iter().all(|([a, b, c], normal)| (b - a).cross(c - a).dot(*normal) > 0.0), "{shape:?}");
        }
    }

    #[test]
    fn a_quad_reads_correctly_when_looking_along_z() {
        let part = Primitive::Quad { size: Vec2::new(4.0, 2.0) }.mesh().data.load().unwrap().parts.remove(0);
        assert_eq!((part.positions[0], part.uvs[0][0]), (Vec3::new(-2.0, -1.0, 0.0), Vec2::ZERO));
        assert_eq!(part.normals[0], Vec3::NEG_Z);
    }
}
