//! Mends the small numerical faults that exporters leave in vertices.

use glam::Vec3;
use resobridge_scene::{Influence, MeshPart, Topology};

pub fn finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

/// Gives normals and tangents unit length. A normal without a direction takes that of a triangle it belongs to.
pub fn directions(part: &mut MeshPart) {
    part.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    if part.normals.contains(&Vec3::ZERO) {
        let triangles: &[[u32; 3]] =
            if part.topology == Topology::Triangles { part.indices.as_chunks().0 } else { &[] };
        for corners in triangles {
            let [a, b, c] = corners.map(|corner| part.positions[corner as usize]);
            for &corner in corners {
                let normal = &mut part.normals[corner as usize];
                *normal = normal.normalize_or((b - a).cross(c - a).normalize_or_zero());
            }
        }
        part.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
    }
    for (tangent, normal) in part.tangents.iter_mut().zip(&part.normals) {
        let direction = tangent.truncate().try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
        *tangent = direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
    }
}

/// Makes the weights sum to 1. A vertex without any follows the first bone.
pub fn weights(influence: &mut Influence) {
    let total: f32 = influence.iter().map(|(_, weight)| weight).sum();
    if total.is_normal() {
        influence.iter_mut().for_each(|(_, weight)| *weight /= total);
    } else {
        *influence = [(0, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)];
    }
}
