//! Mends the small numerical faults that exporters leave in vertices.

use std::cell::RefCell;
use std::collections::BTreeSet;

use glam::Vec3;
use resobridge_scene::{Influence, MeshPart, Topology};

pub fn finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

pub const NOT_FINITE: &str = "UVs, colours or blendshape offsets that are not finite become 0";
pub const BAD_WEIGHTS: &str = "skin weights that are negative, not finite or do not add up to 1 are corrected";
pub const NO_POSITION: &str = "faces and points with a vertex that is missing or has no finite position are left out";
const NO_DIRECTION: &str = "normals without a direction take that of their faces";

/// What was mended in one mesh.
#[derive(Default)]
pub struct Repairs(RefCell<BTreeSet<&'static str>>);

impl Repairs {
    pub fn note_if(&self, applies: bool, repair: &'static str) {
        if applies {
            self.0.borrow_mut().insert(repair);
        }
    }

    pub fn finite(&self, value: f32) -> f32 {
        self.note_if(!value.is_finite(), NOT_FINITE);
        finite(value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.into_inner().into_iter().map(String::from).collect()
    }
}

/// Leaves out what is drawn with a vertex that does not exist or is nowhere.
pub fn faces(part: &mut MeshPart, repairs: &Repairs) {
    let positions = &mut part.positions;
    let is_placed = |&index: &u32| positions.get(index as usize).is_some_and(|position| position.is_finite());
    if !part.indices.iter().all(is_placed) {
        let faces = part.indices.chunks(if part.topology == Topology::Triangles { 3 } else { 1 });
        part.indices = faces.filter(|face| face.iter().all(is_placed)).flatten().copied().collect();
        repairs.note_if(true, NO_POSITION);
    }
    // They are no longer drawn, but would still stretch the mesh's bounds.
    let among_the_rest = positions.iter().copied().find(|position| position.is_finite()).unwrap_or_default();
    positions.iter_mut().filter(|position| !position.is_finite()).for_each(|position| *position = among_the_rest);
}

/// Gives normals and tangents unit length. A normal without a direction takes that of a triangle it belongs to.
pub fn directions(part: &mut MeshPart, repairs: &Repairs) {
    part.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    if part.normals.contains(&Vec3::ZERO) {
        let triangles: &[[u32; 3]] =
            if part.topology == Topology::Triangles { part.indices.as_chunks().0 } else { &[] };
        for corners in triangles {
            let [a, b, c] = corners.map(|corner| part.positions[corner as usize]);
            let of_face = (b - a).cross(c - a).normalize_or_zero();
            for &corner in corners {
                let normal = &mut part.normals[corner as usize];
                // A face without an area is not seen, and exporters often leave its normals at zero.
                repairs.note_if(*normal == Vec3::ZERO && of_face != Vec3::ZERO, NO_DIRECTION);
                *normal = normal.normalize_or(of_face);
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
