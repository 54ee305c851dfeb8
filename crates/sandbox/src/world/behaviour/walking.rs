//! Walking, and the teleporters that it leads into.

use glam::{Quat, Vec3};

use super::pointing::refusal;
use super::{Frame, Pose, Reader, Role, UserId, colliders};
use crate::error::{Error, Result};
use crate::world::{Key, World};

/// In metres a second.
const WALKING_SPEED: f64 = 1.0;

/// How many teleporters in a row may take a user who comes out inside another.
const MAX_TELEPORTS: usize = 16;

impl World {
    /// Gives a user a body that stands somewhere unless it is seated, or takes it away.
    pub(crate) fn embody(&mut self, user: UserId, place: Option<(Vec3, Quat)>, radius: f32) {
        let own = self.user_mut(user);
        own.radius = radius;
        (own.has_body, own.seat) = (place.is_some(), own.seat.filter(|_| place.is_some()));
        if let Some((position, rotation)) = place {
            own.pose = Pose { position, rotation, ..Pose::default() };
        }
    }

    /// Only what is at the destination notices, and nothing on the way there.
    pub(crate) fn walk_to(&mut self, user: UserId, position: Vec3) -> Result<()> {
        if !position.is_finite() {
            return Err(Error::failure("the position is not finite"));
        }
        let mut around = self.ask(user, |frame| match frame.seat(user) {
            Some(anchor) => Err(refusal(anchor, "holds the user, who must get up first")),
            None => Ok(teleporters_around(frame)),
        })?;
        let heading = position - self.user(user).pose.position;
        self.user_mut(user).pose.position = position;
        self.mark_stale();
        for _ in 0..MAX_TELEPORTS {
            let exit = self.ask(user, |frame| {
                let before = std::mem::replace(&mut around, teleporters_around(frame));
                around.iter().filter(|key| !before.contains(key)).find_map(|key| exit_pose(frame.at(*key), heading))
            });
            let Some(pose) = exit else { return Ok(()) };
            self.user_mut(user).pose = pose;
        }
        Err(Error::failure("teleporters pass the user back and forth without end"))
    }
}

fn teleporters_around(frame: &Frame<'_>) -> Vec<Key> {
    let all = frame.listed(|role| matches!(role, Role::Teleporter));
    all.filter(|own| colliders::holds(*own, frame.user)).map(|own| own.key).collect()
}

/// The engine draws an exit by weight. Here the heaviest is taken.
fn exit_pose(teleporter: Reader<'_>, heading: Vec3) -> Option<Pose> {
    let (entrance, user) = (teleporter.global_pose(), teleporter.frame.own().pose);
    let direction = entrance.rotation * teleporter.get::<Vec3>("DirectionReference");
    let directions = heading.try_normalize().zip(direction.try_normalize());
    let angle = directions.map_or(180.0, |(own, wanted)| own.angle_between(wanted).to_degrees().min(180.0));
    if teleporter.number("MinimumVelocity") > WALKING_SPEED || angle > teleporter.get("MaxDirectionAngle") {
        return None;
    }
    let exits = teleporter.list("Exits").into_iter().rev().filter(|exit| exit.number("Weight") > 0.0);
    let exit = exits.max_by(|a, b| a.number("Weight").total_cmp(&b.number("Weight")))?;
    let place = exit.target("TeleportExit")?.global_pose();
    let turn = place.rotation * entrance.rotation.inverse();
    let offset = if exit.flag("RelativeExitPoint") { turn * (user.position - entrance.position) } else { Vec3::ZERO };
    let rotation = if exit.flag("TransformRotation") { turn * user.rotation } else { user.rotation };
    Some(Pose { position: place.position + offset, rotation, ..user })
}
