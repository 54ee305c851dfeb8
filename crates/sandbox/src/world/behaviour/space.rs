//! Where slots are.

use glam::{EulerRot, Mat3, Mat4, Quat, Vec3};

use super::Reader;
use super::numbers::unit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Default for Pose {
    fn default() -> Self {
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }
}

impl Pose {
    pub fn matrix(self) -> Mat4 {
        Mat4::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    /// Where something is that has the pose `local` within this one.
    pub fn place(self, local: Self) -> Self {
        Self {
            position: self.position + self.rotation * (self.scale * local.position),
            rotation: self.rotation * local.rotation,
            scale: self.scale * local.scale,
        }
    }
}

/// For a slot, or a component's slot.
impl Reader<'_> {
    pub fn local_pose(self) -> Pose {
        let slot = self.slot();
        Pose { position: slot.get("position"), rotation: slot.rotation("rotation"), scale: slot.get("scale") }
    }

    pub fn global_pose(self) -> Pose {
        self.slots().fold(Pose::default(), |pose, slot| slot.local_pose().place(pose))
    }

    /// Unlike its whole pose, this does not depend on how it is turned.
    pub fn global_position(self) -> Vec3 {
        self.slots()
            .skip(1)
            .fold(self.slot().get("position"), |point, slot| slot.local_pose().matrix().transform_point3(point))
    }

    pub fn global_matrix(self) -> Mat4 {
        self.slots().fold(Mat4::IDENTITY, |matrix, slot| slot.local_pose().matrix() * matrix)
    }

    /// The local pose that would put it at `global`.
    pub fn localised(self, global: Pose) -> Pose {
        let Some(parent) = self.slots().nth(1) else { return global };
        let (above, local_from_global) = (parent.global_pose(), parent.global_matrix().inverse());
        let finite = |vector: Vec3| if vector.is_finite() { vector } else { Vec3::ZERO };
        Pose {
            position: finite(local_from_global.transform_point3(global.position)),
            rotation: above.rotation.inverse() * global.rotation,
            scale: finite(global.scale / above.scale),
        }
    }
}

/// Turns about Z, then X, then Y.
pub(super) fn from_euler(degrees: Vec3) -> Quat {
    Quat::from_euler(EulerRot::YXZ, degrees.y.to_radians(), degrees.x.to_radians(), degrees.z.to_radians())
}

/// Turns +Z to `forward`, and +Y as near to `up` as that allows.
pub(super) fn look_rotation(forward: Vec3, up: Vec3) -> Option<Quat> {
    let z = forward.try_normalize()?;
    let x =
        up.try_normalize().unwrap_or(Vec3::Y).cross(z).try_normalize().unwrap_or_else(|| z.any_orthonormal_vector());
    Some(unit(Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z))))
}
