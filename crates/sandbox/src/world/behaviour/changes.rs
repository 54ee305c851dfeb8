//! Making the changes that behaviours ask for.

use resobridge_link::Field;

use super::{Datum, HOST, Pose, UserId, drivers};
use crate::world::{Body, Form, Key, World};

/// How many drivers a write is handed back through, since they may form a ring.
const MAX_WRITE_BACKS: usize = 64;

#[derive(Clone)]
pub(super) enum Change {
    /// Writes a member, or a component's `Value`.
    Set(Key, Datum),
    /// Writes a member that may not have been touched yet.
    SetMember(Key, &'static str, Datum),
    /// Gives a `ValueUserOverride` a value for the acting user.
    Override(Key, Datum),
    /// Sets a node's output for the acting user.
    Output(Key, &'static str, Datum),
    Move(UserId, Pose),
    OpenLink(String),
}

impl World {
    pub(super) fn make(&mut self, user: UserId, change: Change) {
        self.mark_stale();
        let mut next = Some(change);
        for _ in 0..MAX_WRITE_BACKS {
            match next.take() {
                Some(Change::Set(key, datum)) => next = self.set(user, key, datum),
                Some(Change::SetMember(owner, name, datum)) if self.is_alive(owner) => {
                    next = self.touch_named(owner, name).ok().and_then(|key| self.set(user, key, datum));
                }
                Some(Change::Override(key, datum)) => drop(self.user_mut(user).overrides.insert(key, datum)),
                Some(Change::Output(key, name, datum)) => drop(self.user_mut(user).outputs.insert((key, name), datum)),
                Some(Change::Move(moved, pose)) => self.user_mut(moved).pose = pose,
                Some(Change::OpenLink(url)) => self.user_mut(user).opened_links.push(url),
                Some(Change::SetMember(..)) | None => return,
            }
        }
    }

    /// Hands a client's write to the member's driver, if it has one. The member keeps the value as what was last sent,
    /// which nobody in the world sees while the drive lasts.
    pub(in crate::world) fn offer_to_driver(&mut self, key: Key, field: &Field) {
        if let Some(drive) = self.driver_of(key)
            && let Some(change) = self.hand_back(HOST, drive, Datum::Field(field.clone()))
        {
            self.make(HOST, change);
        }
    }

    /// Gives the change to make in its place, if there is one.
    fn set(&mut self, user: UserId, key: Key, datum: Datum) -> Option<Change> {
        if matches!(self.at(key).facts.form, Form::Component) {
            return Some(Change::SetMember(key, "Value", datum));
        }
        if let Some(drive) = self.driver_of(key) {
            return self.hand_back(user, drive, datum);
        }
        let body = self.body_holding(key, datum)?;
        let element = self.at_mut(key);
        (element.body, element.is_written) = (body, true);
        self.session.written.insert(key);
        None
    }

    fn hand_back(&self, user: UserId, drive: Key, datum: Datum) -> Option<Change> {
        let frame = self.frame(user);
        drivers::write_back(frame.at(drive).component().filter(|driver| driver.runs())?, datum)
    }

    /// Nothing if the member cannot hold it.
    pub(super) fn body_holding(&self, key: Key, datum: Datum) -> Option<Body> {
        match (&self.at(key).body, datum) {
            (Body::Field(held), Datum::Field(field)) if held.kind() == field.kind() => Some(Body::Field(field)),
            (Body::Reference(_), Datum::Element(target)) => Some(Body::Reference(Some(target))),
            (Body::Reference(_), Datum::Null) => Some(Body::Reference(None)),
            _ => None,
        }
    }
}
