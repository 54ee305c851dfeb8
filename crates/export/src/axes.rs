//! From the engine's conventions to glTF's: X is mirrored, and v runs down the image.

use glam::{Mat4, Quat, Vec2, Vec3, Vec4};

const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

pub(crate) fn vector(vector: Vec3) -> Vec3 {
    vector * MIRROR
}

pub(crate) fn normal(normal: Vec3) -> Vec3 {
    vector(normal).normalize_or(Vec3::Y)
}

pub(crate) fn tangent(tangent: Vec4) -> Vec4 {
    normal(tangent.truncate()).extend(-tangent.w)
}

pub(crate) fn rotation(rotation: Vec4) -> Vec4 {
    (rotation * Vec4::new(1.0, -1.0, -1.0, 1.0)).normalize_or(Quat::IDENTITY.into())
}

pub(crate) fn matrix(matrix: Mat4) -> Mat4 {
    let mirror = Mat4::from_scale(MIRROR);
    // glTF wants the last row exact.
    glam::Affine3A::from_mat4(mirror * matrix * mirror).into()
}

pub(crate) fn uv(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}

pub(crate) fn uv_offset(scale: Vec2, offset: Vec2) -> Vec2 {
    Vec2::new(offset.x, 1.0 - scale.y - offset.y)
}
