//! Unity's built-in meshes. The sizes are Unity's; the round ones have other vertices.

use glam::{Vec2, Vec3};
use resobridge_scene::{Mesh, Primitive};

pub(super) fn built_in(id: i64) -> Option<Mesh> {
    let (name, primitive) = match id {
        10202 => ("Cube", Primitive::Box { size: Vec3::ONE }),
        10206 => ("Cylinder", Primitive::Cylinder { radius: 0.5, height: 2.0 }),
        10207 => ("Sphere", Primitive::Sphere { radius: 0.5 }),
        10208 => ("Capsule", Primitive::Capsule { radius: 0.5, height: 2.0 }),
        10209 => ("Plane", Primitive::Plane { size: Vec2::splat(10.0) }),
        10210 => ("Quad", Primitive::Quad { size: Vec2::ONE }),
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
