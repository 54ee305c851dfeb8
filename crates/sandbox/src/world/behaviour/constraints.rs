//! The components that place their own slot by another.

use glam::{Quat, Vec3};

use super::space::look_rotation;
use super::{Datum, Pose, Reader};
use crate::world::{Body, Key, World};

const EYE_HEIGHT: f32 = 1.6;

/// The drives that the engine points at a component's own slot when it is attached: type, drive and the slot's member.
const OWN_DRIVES: [(&str, &str, &str); 8] = [
    ("VirtualParent", "_targetPos", "position"),
    ("VirtualParent", "_targetRot", "rotation"),
    ("VirtualParent", "_targetScl", "scale"),
    ("CopyGlobalTransform", "_posDrive", "position"),
    ("CopyGlobalTransform", "_rotDrive", "rotation"),
    ("CopyGlobalScale", "_scaleDrive", "scale"),
    ("LookAt", "_target", "rotation"),
    ("LookAtUser", "_rotationDrive", "rotation"),
];

impl World {
    /// Fills in those that a new component was not sent. A member that is driven already keeps its drive.
    pub(in crate::world) fn link_own_drives(&mut self, component: Key) {
        let (name, slot) = (&self.at(component).facts.kind().name, self.at(component).owner);
        for (_, drive, member) in OWN_DRIVES.into_iter().filter(|(owner, ..)| owner == name) {
            if let (Ok(drive), Ok(member)) = (self.touch_named(component, drive), self.touch_named(slot, member))
                && !self.at(drive).is_written
                && self.driver_of(member).is_none()
            {
                self.at_mut(drive).body = Body::Reference(Some(member));
                self.drivers.insert(member, drive);
            }
        }
    }
}

pub(super) fn virtual_parent(own: Reader<'_>) -> Option<Datum> {
    let (position, scale) = (own.get("LocalPosition"), own.get("LocalScale"));
    let within = Pose { position, rotation: own.rotation("LocalRotation"), scale };
    Some(part_of(own, own.target("OverrideParent")?.global_pose().place(within)))
}

pub(super) fn copy_global(own: Reader<'_>) -> Option<Datum> {
    let mut pose = own.target("Source")?.global_pose();
    if !own.flag("NonUniform") {
        pose.scale = Vec3::splat(pose.scale.x);
    }
    Some(part_of(own, pose))
}

/// Its limits on swing and twist are not applied.
pub(super) fn look_at(own: Reader<'_>) -> Option<Datum> {
    let point = own.target("Target").map_or_else(|| own.get("TargetPoint"), Reader::global_position);
    Some(turned(own, look_rotation(point - own.global_position(), own.get("Up"))?))
}

pub(super) fn look_at_user(own: Reader<'_>) -> Option<Datum> {
    let frame = own.frame;
    let height = if own.says("PositionSource", "Root") { 0.0 } else { EYE_HEIGHT };
    let body = || frame.own().has_body.then(|| frame.user_pose(frame.user).position + Vec3::Y * height);
    let eye = frame.eye.or_else(body).filter(|_| own.flag("TargetAtLocalUser"))?;
    let towards = eye - own.global_position() - own.get::<Vec3>("SourcePositionOffset");
    let forward = if own.flag("Invert") { -towards } else { towards };
    if !own.flag("AroundAxis") {
        return Some(turned(own, look_rotation(forward, Vec3::Y)?));
    }
    let axis = own.get::<Vec3>("Axis").try_normalize()?;
    Some(turned(own, look_rotation(forward.reject_from_normalized(axis), axis)?))
}

fn turned(own: Reader<'_>, look: Quat) -> Datum {
    own.localised(Pose { rotation: look * own.rotation("RotationOffset"), ..Pose::default() }).rotation.into()
}

/// What the drive that is asked for must hold, for its slot to be at `global`.
fn part_of(own: Reader<'_>, global: Pose) -> Datum {
    let local = own.localised(global);
    match own.port {
        "_targetPos" | "_posDrive" => local.position.into(),
        "_targetRot" | "_rotDrive" => local.rotation.into(),
        _ => local.scale.into(),
    }
}
