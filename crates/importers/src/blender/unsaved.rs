//! What the add-on knows and the file does not: objects that were moved since it was saved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use glam::{Affine3A, Mat4, Vec3, Vec4};
use resobridge_scene::{NodeId, Scene, Transform};
use serde::Deserialize;

use super::description::Description;

/// A child that only went along with its parent stays as it is, although rounding has it this far off.
const ROUNDING: f32 = 1e-5;

/// An editor's state, of which the file that is imported is a copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unsaved {
    /// The file that is being edited. Paths in custom properties start beside it.
    pub original: Option<PathBuf>,
    /// By the objects' IDs.
    pub moves: BTreeMap<String, WorldMatrix>,
}

/// An object's `matrix_world`, row by row.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct WorldMatrix([[f32; 4]; 4]);

// JSON has no NaN.
impl Eq for WorldMatrix {}

impl WorldMatrix {
    fn in_our_axes(self, unit: f32) -> Affine3A {
        let ours_from_blenders = Mat4::from_cols(Vec4::NEG_X, Vec4::NEG_Z, Vec4::Y, Vec4::W);
        let given = Mat4::from_cols_array_2d(&self.0).transpose();
        let mut matrix = Affine3A::from_mat4(ours_from_blenders * given * ours_from_blenders.transpose());
        matrix.translation *= unit;
        matrix
    }
}

pub fn apply_moves(
    moves: &BTreeMap<String, WorldMatrix>,
    description: &Description,
    ids: &[NodeId],
    scene: &mut Scene,
) {
    for (node, &id) in description.nodes.iter().zip(ids) {
        let Some(world) = node.id.as_ref().and_then(|own| moves.get(own)) else { continue };
        let correction = node.correction.map_or(Transform::IDENTITY, |own| own.transform(description.unit));
        let parent = scene.root_from_node(scene[id].parent().unwrap_or(NodeId::ROOT));
        let local = parent.inverse() * world.in_our_axes(description.unit) * correction.matrix();
        let pose = &mut scene[id].transform;
        if !local.is_finite() {
            continue;
        }
        if !local.matrix3.abs_diff_eq(pose.matrix().matrix3, ROUNDING) {
            // Blender puts a reflection in all three scales.
            let sign = Vec3::splat(local.matrix3.determinant().signum());
            let unreflected = Transform::from_matrix(local * Affine3A::from_scale(sign));
            (pose.rotation, pose.scale) = (unreflected.rotation, unreflected.scale * sign);
        }
        if !local.translation.abs_diff_eq(pose.position.into(), ROUNDING * parent.translation.length().max(1.0)) {
            pose.position = local.translation.into();
        }
    }
}
