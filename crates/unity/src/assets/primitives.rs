//! Unity's built-in meshes. The sizes are Unity's; the round ones have other vertices.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use resobridge_scene::{Mesh, Primitive};

pub(super) const CUBE: i64 = 10202;
pub(super) const PLANE: i64 = 10209;
pub(super) const QUAD: i64 = 10210;

/// The cube with Unity's second UV set, which has its faces in two rows of three.
pub(super) fn lightmapped_cube() -> Arc<Mesh> {
    const CELL_STARTS: [f32; 3] = [0.0041, 0.3472, 0.691];
    const CELL_SIZE: f32 = 0.3056;
    /// Each face's normal, and the directions in which u and v grow.
    const FACES: [[Vec3; 3]; 6] = [
        [Vec3::X, Vec3::NEG_Y, Vec3::Z],
        [Vec3::NEG_Y, Vec3::NEG_X, Vec3::Z],
        [Vec3::NEG_X, Vec3::Y, Vec3::Z],
        [Vec3::Y, Vec3::X, Vec3::Z],
        [Vec3::NEG_Z, Vec3::NEG_X, Vec3::NEG_Y],
        [Vec3::Z, Vec3::NEG_X, Vec3::Y],
    ];
    let mut data = built_in(CUBE).and_then(|cube| cube.data.load().ok()).unwrap_or_default();
    for part in &mut data.parts {
        let uv = |(position, normal): (&Vec3, &Vec3)| {
            let cell = FACES.iter().position(|face| face[0] == *normal).unwrap_or(0);
            let within = Vec2::new(position.dot(FACES[cell][1]), position.dot(FACES[cell][2])) + 0.5;
            Vec2::new(CELL_STARTS[cell % 3], CELL_STARTS[cell / 3]) + within * CELL_SIZE
        };
        part.uvs.push(part.positions.iter().zip(&part.normals).map(uv).collect());
    }
    Arc::new(Mesh::from_data("Cube", data))
}

pub(super) fn built_in(id: i64) -> Option<Mesh> {
    let (name, primitive) = match id {
        CUBE => ("Cube", Primitive::Box { size: Vec3::ONE }),
        10206 => ("Cylinder", Primitive::Cylinder { radius: 0.5, height: 2.0 }),
        10207 => ("Sphere", Primitive::Sphere { radius: 0.5 }),
        10208 => ("Capsule", Primitive::Capsule { radius: 0.5, height: 2.0 }),
        PLANE => ("Plane", Primitive::Plane { size: Vec2::splat(10.0) }),
        QUAD => ("Quad", Primitive::Quad { size: Vec2::ONE }),
        _ => return None,
    };
    let mut data = primitive.mesh().data.load().ok()?;
    let part = data.parts.first_mut()?;
    for ((uv, position), normal) in part.uvs.first_mut()?.iter_mut().zip(&part.positions).zip(&part.normals) {
        match name {
            "Plane" => *uv = 0.5 - Vec2::new(position.x, position.z) / 10.0,
            // The texture runs from the front over the top and down the back, where it is upside down.
            "Cube" if normal.y > 0.5 => *uv = 0.5 - Vec2::new(position.x, position.z),
            "Cube" if normal.z < -0.5 => *uv = 0.5 - position.truncate(),
            _ => {}
        }
    }
    Some(Mesh::from_data(name, data))
}
