//! Moving a node to another parent without moving it in the scene.

use glam::{Affine3A, Quat, Vec3, Vec4};

use super::{EditError, Editor};
use crate::animation::{Animation, NodeProperty, Target, Track};
use crate::{NodeId, Transform};

impl Editor<'_> {
    /// Makes `node` the last child of `parent`, and leaves it where it is in the scene. Its animation tracks are
    /// restated for the new parent.
    ///
    /// A transform cannot shear, so a turned node that enters or leaves an unevenly scaled one keeps only its position
    /// exactly.
    pub fn reparent(&mut self, node: NodeId, parent: NodeId) -> Result<(), EditError> {
        let animators = self.nodes_with::<Animation>();
        self.reparent_among(node, parent, &animators)
    }

    pub(super) fn reparent_among(
        &mut self,
        node: NodeId,
        parent: NodeId,
        animators: &[NodeId],
    ) -> Result<(), EditError> {
        self.check_is_outside(node, parent)?;
        let Some(former) = self[node].parent.filter(|&former| former != parent) else { return Ok(()) };
        let new_from_former = self.space_from(parent, former)?;
        self.set_parent(node, parent)?;
        if new_from_former == Affine3A::IDENTITY {
            return Ok(());
        }
        let before = self[node].transform;
        let after = restate(before, new_from_former);
        self[node].transform = after;
        for &animator in animators {
            let clips = self[animator].components_of_mut::<Animation>().flat_map(|animation| &mut animation.clips);
            for track in clips.flat_map(|clip| &mut clip.tracks) {
                if matches!(track.target, Target::Node(target, _) if target == node) {
                    restate_track(track, new_from_former, before, after);
                }
            }
        }
        Ok(())
    }

    /// The matrix into the space of `to` from that of `from`.
    pub(super) fn space_from(&self, to: NodeId, from: NodeId) -> Result<Affine3A, EditError> {
        let (root_from_to, root_from_from) = (self.root_from_node(to), self.root_from_node(from));
        let matrix = root_from_to.inverse() * root_from_from;
        if !matrix.is_finite() {
            return Err(EditError::Flat(self.path(to)));
        }
        Ok(if root_from_to == root_from_from { Affine3A::IDENTITY } else { matrix })
    }
}

/// Works on the pose without its scale, which may be zero while a clip has yet to grow the node.
fn restate(pose: Transform, new_from_former: Affine3A) -> Transform {
    let unscaled = Transform::new(pose.position, pose.rotation, Vec3::ONE);
    let mut moved = Transform::from_matrix(new_from_former * unscaled.matrix());
    moved.scale *= pose.scale;
    moved
}

fn restate_track(track: &mut Track, new_from_former: Affine3A, before: Transform, after: Transform) {
    let Target::Node(_, property) = &track.target else { return };
    let (former, new) = (Transform { scale: Vec3::ONE, ..before }, after.rotation);
    let stretch = restate(former, new_from_former).scale;
    // A mirror along x turns the other way around y and z.
    let handedness = if stretch.x < 0.0 { Vec4::new(1.0, -1.0, -1.0, 1.0) } else { Vec4::ONE };
    track.curve = match property {
        NodeProperty::Position => track.curve.mapped(
            |value| new_from_former.transform_vector3(value.truncate()).extend(0.0),
            Vec3::from(new_from_former.translation).extend(0.0),
        ),
        NodeProperty::Rotation => {
            let from_rest = |value| Vec4::from(former.rotation.inverse() * Quat::from_vec4(value)) * handedness;
            track.curve.mapped(|value| (new * Quat::from_vec4(from_rest(value))).into(), Vec4::ZERO)
        }
        NodeProperty::Scale => track.curve.mapped(|value| value * stretch.extend(0.0), Vec4::ZERO),
        _ => return,
    };
}
