//! Being someone in the world, and letting its time pass.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use glam::{Quat, Vec3};

use crate::engine::Shared;
use crate::world::UserId;
use crate::{Error, Sandbox, World};

/// At 50 a second, these last 100 seconds. A longer time passes in longer steps.
const MAX_STEPS: u32 = 5000;

impl Sandbox {
    /// Moves the world's clock on, and runs what happens meanwhile.
    pub fn advance(&self, time: Duration) {
        self.shared.play(|world| world.advance(time, MAX_STEPS));
    }

    /// The types of the drivers, button receivers and ProtoFlux nodes in the world that the sandbox does not run, in
    /// order. An event that was stopped because its impulse never ends is listed too.
    pub fn unplayed(&self) -> Vec<String> {
        self.read(World::unplayed)
    }

    /// Brings a user into the world, at its origin. The first is the host, whose view a ResoniteLink client shares.
    pub fn join(&self) -> Visitor {
        Visitor { user: self.shared.play(World::join), shared: self.shared.clone() }
    }
}

/// A user in a sandbox's world. It is still there after a [reload](Sandbox::reload), as if it had just joined.
///
/// Slots are named as for [`World::find`]. What cannot be done fails with the reason.
pub struct Visitor {
    shared: Arc<Shared>,
    user: UserId,
}

impl Visitor {
    /// Points a laser at a slot and clicks. That hits a collider or UIX button on the slot, or else the first one below
    /// it. Only the buttons, seats and links on the slot that was hit react.
    pub fn click(&self, slot: &str) -> Result<(), Error> {
        self.shared.play(|world| world.click(self.user, world.slot_at(slot)?))
    }

    /// Points at a slot's button as for a click, and stays there. It leaves whatever it pointed at before.
    pub fn hover(&self, slot: &str) -> Result<(), Error> {
        self.shared.play(|world| world.hover(self.user, world.slot_at(slot)?))
    }

    /// Points at nothing.
    pub fn leave(&self) {
        self.shared.play(|world| world.point_at(self.user, None));
    }

    /// Drags the first UIX slider at or below a slot to a value, or as near as its range allows.
    pub fn slide(&self, slot: &str, value: f32) -> Result<(), Error> {
        self.shared.play(|world| world.slide(self.user, world.slot_at(slot)?, value))
    }

    /// Puts on an avatar or an item in place of the last, and so gets its menu. The slot stays where it is.
    pub fn wear(&self, slot: &str) -> Result<(), Error> {
        self.shared.play(|world| world.wear(self.user, world.slot_at(slot)?))
    }

    /// Opens the context menu, and presses the items with these labels in turn.
    pub fn choose(&self, labels: &[&str]) -> Result<(), Error> {
        self.shared.play(|world| world.choose(self.user, labels))
    }

    /// Puts its feet at a point of the world. Triggers and teleporters there notice, but none on the way.
    pub fn walk_to(&self, position: Vec3) -> Result<(), Error> {
        self.shared.play(|world| world.walk_to(self.user, position))
    }

    /// Jumps, which leaves a seat that allows it.
    pub fn jump(&self) -> Result<(), Error> {
        self.shared.play(|world| world.jump(self.user))
    }

    /// Where its feet are, or in a seat the anchor's `PositionReference`.
    pub fn position(&self) -> Vec3 {
        self.shared.watch(|world| world.whereabouts(self.user).0)
    }

    /// How it is turned, or in a seat how the anchor's `RotationReference` is.
    pub fn rotation(&self) -> Quat {
        self.shared.watch(|world| world.whereabouts(self.user).1)
    }

    /// The path of the slot with the anchor that it sits in.
    pub fn seat(&self) -> Option<String> {
        self.shared.watch(|world| world.seat(self.user))
    }

    /// The addresses that it was asked to open, oldest first.
    pub fn opened_links(&self) -> Vec<String> {
        self.shared.watch(|world| world.opened_links(self.user))
    }

    /// Like [`Sandbox::read`], but driven members hold what they do for this user.
    pub fn sees<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        self.shared.watch(|world| world.seen_by(self.user, look))
    }
}

impl fmt::Debug for Visitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visitor").field("user", &self.user).finish_non_exhaustive()
    }
}
