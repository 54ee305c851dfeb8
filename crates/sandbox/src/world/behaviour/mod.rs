//! What components and ProtoFlux do in a running world. Where that is unknown, they do the least.
//!
//! The world's elements hold what was written, which all users share. A driven member is worked out for one user when
//! something asks for it, in a [`Frame`]. Behaviours only read, and return the [`Change`]s that they want made. The few
//! that act by themselves are listed as they are added, so a world without them has nothing to update.

mod buttons;
mod canvases;
mod changes;
mod colliders;
mod constraints;
mod datum;
mod drivers;
mod faces;
mod figures;
mod flux;
mod frame;
mod kinds;
mod menus;
mod numbers;
mod playback;
mod pointing;
mod rays;
mod reader;
mod seats;
mod showing;
mod space;
mod updates;
mod variables;
mod walking;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use glam::Quat;

use super::{Form, Key, World};
pub(crate) use canvases::Aim;
use changes::Change;
use datum::Datum;
pub(crate) use figures::Figure;
use frame::Frame;
pub(super) use kinds::Kind;
use kinds::Role;
use reader::Reader;
pub use showing::Moment;
use space::Pose;

/// A place among the users.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UserId(usize);

/// Runs the world from the start, and is whom a ResoniteLink client acts as.
pub(crate) const HOST: UserId = UserId(0);

/// What a running world has beside its elements.
pub(super) struct Session {
    clock: Duration,
    /// How many times the clock has moved.
    updates: i64,
    /// How far it moved last.
    last_step: Duration,
    users: Vec<User>,
    /// The components that act without being asked, or that must be found from elsewhere.
    listed: BTreeSet<Key>,
    /// Whether anything was written since those last acted.
    is_stale: bool,
    tasks: flux::Tasks,
    /// What each dynamic variable held when they were last brought into step.
    variables: HashMap<Key, Datum>,
    /// The members that behaviours have written.
    written: BTreeSet<Key>,
}

#[derive(Default)]
struct User {
    /// Only the host can be without one: it has none until someone joins as the host.
    has_body: bool,
    /// How far its body reaches sideways, in metres.
    radius: f32,
    /// Whether it has yet to see its first update.
    is_arriving: bool,
    pose: Pose,
    seat: Option<Key>,
    worn: Option<Key>,
    /// The slot that it points at.
    hovered: Option<Key>,
    opened_links: Vec<String>,
    /// How it tries out the world's avatars, which only it sees.
    figure: Option<Figure>,
    /// The turns that this adds to slots' `rotation` members.
    turns: HashMap<Key, Quat>,
    /// The last value of each driven member, which stays when its driver stops.
    driven: HashMap<Key, Datum>,
    /// By their `ValueUserOverride`.
    overrides: HashMap<Key, Datum>,
    /// What each ProtoFlux event last saw.
    watched: HashMap<Key, Datum>,
    /// The outputs that nodes set as an impulse passes, by node and name.
    outputs: HashMap<(Key, &'static str), Datum>,
}

impl Default for Session {
    fn default() -> Self {
        Self {
            clock: Duration::ZERO,
            updates: 0,
            last_step: Duration::ZERO,
            users: vec![User::default()],
            listed: BTreeSet::new(),
            is_stale: false,
            tasks: flux::Tasks::default(),
            variables: HashMap::new(),
            written: BTreeSet::new(),
        }
    }
}

impl World {
    pub(crate) fn join(&mut self) -> UserId {
        self.settle();
        if self.user(HOST).has_body {
            self.session.users.push(User { is_arriving: true, ..User::default() });
        }
        let user = UserId(self.session.users.len() - 1);
        self.user_mut(user).has_body = true;
        self.refresh();
        user
    }

    pub(crate) fn opened_links(&self, user: UserId) -> Vec<String> {
        self.user(user).opened_links.clone()
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.session.clock.as_secs_f64()
    }

    /// Whether anything may change while nobody writes.
    pub(crate) fn is_live(&self) -> bool {
        !self.drivers.is_empty() || !self.session.listed.is_empty()
    }

    /// How many different members behaviours have written.
    pub(crate) fn members_written(&self) -> usize {
        self.session.written.len()
    }

    /// Every new component must come through here.
    pub(super) fn enlist(&mut self, key: Key) {
        let facts = self.at(key).facts;
        if matches!(facts.form, Form::Component) && facts.kind().role.is_listed() {
            self.session.listed.insert(key);
        }
    }

    pub(super) fn mark_stale(&mut self) {
        self.session.is_stale = true;
    }

    /// Forgets what a saved world does not hold. The same users are there when it opens.
    pub(super) fn restart_session(&mut self) {
        let old = std::mem::take(&mut self.session);
        let is_saved =
            |key: Key| self.member_view(key, "PersistentOverrides").and_then(|flag| flag.get()) == Some(true);
        let users = old.users.into_iter().map(|User { has_body, mut overrides, .. }| {
            overrides.retain(|key, _| is_saved(*key));
            User { has_body, overrides, is_arriving: true, ..User::default() }
        });
        self.session = Session { users: users.collect(), listed: old.listed, is_stale: true, ..Session::default() };
    }

    fn user(&self, user: UserId) -> &User {
        &self.session.users[user.0]
    }

    fn user_mut(&mut self, user: UserId) -> &mut User {
        &mut self.session.users[user.0]
    }

    fn users(&self) -> impl Iterator<Item = UserId> + use<> {
        (0..self.session.users.len()).map(UserId)
    }
}
