//! Sitting down in an `AvatarAnchor`, and getting up.

use glam::{Quat, Vec3};

use super::pointing::refusal;
use super::space::look_rotation;
use super::{Frame, Pose, Reader, UserId};
use crate::error::Result;
use crate::world::{Key, World};

impl Frame<'_> {
    pub fn seat(&self, user: UserId) -> Option<Reader<'_>> {
        self.world.user(user).seat.filter(|anchor| self.world.is_alive(*anchor)).map(|anchor| self.at(anchor))
    }

    /// A seated user is at the anchor's references, whichever part of the body those hold.
    pub fn user_pose(&self, user: UserId) -> Pose {
        let standing = self.world.user(user).pose;
        let Some(anchor) = self.seat(user) else { return standing };
        let held = |node, reference| {
            anchor.target(reference).filter(|_| !anchor.says(node, "None")).map_or(standing, Reader::global_pose)
        };
        let (position, rotation) =
            (held("PositionNode", "PositionReference"), held("RotationNode", "RotationReference"));
        Pose { position: position.position, rotation: rotation.rotation, ..standing }
    }
}

impl World {
    pub(crate) fn seat(&self, user: UserId) -> Option<String> {
        self.frame(user).seat(user).map(Reader::path)
    }

    pub(crate) fn whereabouts(&self, user: UserId) -> (Vec3, Quat) {
        let pose = self.frame(user).user_pose(user);
        (pose.position, pose.rotation)
    }

    /// The user says yes to the trigger's question.
    pub(super) fn use_seat(&mut self, user: UserId, trigger: Key) -> Result<()> {
        let (seat, pose) = self.ask(user, |frame| {
            let trigger = frame.at(trigger);
            let anchor = trigger.target("Anchor").filter(|anchor| anchor.runs());
            let anchor = anchor.ok_or_else(|| refusal(trigger, "has no anchor that runs"))?;
            match frame.world.users().find(|other| frame.world.user(*other).seat == Some(anchor.key)) {
                Some(sitter) if sitter != user => Err(refusal(anchor, "is taken")),
                Some(_) if trigger.flag("Exit") => Ok((None, exit_pose(anchor))),
                Some(_) => Err(refusal(trigger, "lacks Exit")),
                None if !trigger.flag("Enter") => Err(refusal(trigger, "lacks Enter")),
                None if anchor.number("MaxScale") <= 0.0 => {
                    Err(refusal(anchor, "has a MaxScale that shrinks users away"))
                }
                None => Ok((Some(anchor.key), frame.user_pose(user))),
            }
        })?;
        let own = self.user_mut(user);
        (own.seat, own.pose) = (seat, pose);
        Ok(())
    }

    pub(crate) fn jump(&mut self, user: UserId) -> Result<()> {
        let pose = self.ask(user, |frame| {
            let Some(anchor) = frame.seat(user) else { return Ok(frame.own().pose) };
            let release =
                anchor.running("AvatarAnchorLocomotionRelease").filter(|own| own.flag("ReleaseOnBinaryAction"));
            release.map(|_| exit_pose(anchor)).ok_or_else(|| refusal(anchor, "has no release for a jump on its slot"))
        })?;
        let own = self.user_mut(user);
        (own.seat, own.pose) = (None, pose);
        Ok(())
    }
}

fn exit_pose(anchor: Reader<'_>) -> Pose {
    let (before, seated) = (anchor.frame.own().pose, anchor.frame.user_pose(anchor.frame.user));
    let Pose { position, mut rotation, .. } = match anchor.datum("TransformRestoreMode").text() {
        "Reference" => anchor.target("RestoreReference").map_or(seated, Reader::global_pose),
        "GlobalTransform" | "RelativeTransform" => before,
        _ => seated,
    };
    if anchor.flag("PreserveUpOnExit") {
        rotation = look_rotation((rotation * Vec3::Z).with_y(0.0), Vec3::Y).unwrap_or_default();
    }
    Pose { position, rotation, ..before }
}
