//! Showing driven values: to a client, to a visitor, and to the preview and the export.

use std::collections::BTreeSet;

use glam::Vec3;
use resobridge_link::Field;

use super::{Datum, Frame, HOST, UserId, drivers};
use crate::world::{Body, ComponentView, Key, MemberView, World};

/// The world with one user's values in place of the shared ones, until it is dropped.
struct Shown<'w> {
    world: &'w mut World,
    others: Vec<(Key, Body)>,
}

impl Shown<'_> {
    /// Nothing counts as changed by this.
    fn swap(&mut self) {
        self.others.iter_mut().for_each(|(key, body)| std::mem::swap(&mut self.world.elements[key.0].body, body));
    }
}

impl Drop for Shown<'_> {
    fn drop(&mut self) {
        self.swap();
    }
}

impl World {
    /// What a client reads in a member.
    pub(in crate::world) fn body_for_client(&mut self, key: Key) -> Body {
        let driven =
            self.driver_of(key).filter(|_| self.driven_reads).map(|_| self.ask(HOST, |frame| frame.value(key)));
        driven.and_then(|datum| self.body_holding(key, datum)).unwrap_or_else(|| self.at(key).body.clone())
    }

    pub(crate) fn seen_by<T>(&mut self, user: UserId, look: impl FnOnce(&Self) -> T) -> T {
        let others = self.frame(user).bodies(self.driven_members());
        let mut shown = Shown { world: self, others };
        shown.swap();
        look(shown.world)
    }

    /// Looks at the members that are driven or that behaviours wrote, as the host has them. `seconds` stands in for the
    /// world's time, and `eye` for where the host looks from.
    pub(crate) fn moving_members<T>(
        &mut self,
        (seconds, eye): (f64, Option<Vec3>),
        look: impl FnOnce(Vec<MemberView<'_>>) -> T,
    ) -> T {
        let driven = self.driven_members();
        self.ask(HOST, |frame| driven.iter().for_each(|key| drop(frame.value(*key))));
        let mut frame = self.frame(HOST);
        (frame.seconds, frame.eye) = (seconds, eye);
        let others = frame.bodies(BTreeSet::from_iter(driven.iter().chain(frame.own().turns.keys()).copied()));
        let mut shown = Shown { world: self, others };
        shown.swap();
        let keys = driven.iter().chain(&shown.world.session.written);
        look(keys.filter_map(|key| shown.world.target_view(*key)?.member()).collect())
    }

    /// The world as its host would have it if the clock showed this time, and all else stayed as it is.
    #[doc(hidden)]
    pub fn at_time(&self, seconds: f64) -> Moment<'_> {
        let mut frame = self.frame(HOST);
        frame.seconds = seconds;
        Moment(frame)
    }
}

impl Frame<'_> {
    fn bodies(&self, members: impl IntoIterator<Item = Key>) -> Vec<(Key, Body)> {
        members.into_iter().filter_map(|key| Some((key, self.world.body_holding(key, self.value(key))?))).collect()
    }
}

/// A world at a chosen time.
#[doc(hidden)]
pub struct Moment<'w>(Frame<'w>);

impl Moment<'_> {
    /// Has gradients blend rotations along a line. The engine may do that, or go along an arc.
    #[must_use]
    pub fn blending_linearly(self) -> Self {
        let Self(mut frame) = self.0.world.at_time(self.0.seconds);
        frame.blends_linearly = true;
        Self(frame)
    }

    /// What a member of this world holds, driven or not.
    pub fn field(&self, member: MemberView<'_>) -> Option<Field> {
        member.key.map_or_else(|| member.field().cloned(), |key| as_field(self.0.value(key)))
    }

    /// What a `ValueGradientDriver` of this world gives at a progress.
    pub fn gradient(&self, driver: ComponentView<'_>, progress: f32) -> Option<Field> {
        as_field(drivers::gradient(self.0.at(driver.key), progress)?)
    }
}

fn as_field(datum: Datum) -> Option<Field> {
    if let Datum::Field(field) = datum { Some(field) } else { None }
}
