//! The world as one user has it at one instant.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use glam::Vec3;

use super::{Datum, Reader, Role, User, UserId, colliders, numbers};
use crate::world::{Body, Form, Key, World};

/// How long a chain of drivers or nodes is followed on the stack. A longer one is worked out in pieces.
const MAX_DEPTH: usize = 48;

pub(super) struct Frame<'w> {
    pub world: &'w World,
    pub user: UserId,
    /// The world's time.
    pub seconds: f64,
    /// Where the user looks from, if not from its body.
    pub eye: Option<Vec3>,
    /// Whether gradients blend rotations along a line, as the engine might, and not along an arc.
    pub blends_linearly: bool,
    /// Nothing for what is being worked out, so that a cycle ends at the last value.
    known: RefCell<HashMap<Key, Option<Datum>>>,
    depth: Cell<usize>,
    /// What must be worked out before the present attempt can succeed.
    too_deep: Cell<Option<Key>>,
}

impl World {
    pub(super) fn frame(&self, user: UserId) -> Frame<'_> {
        Frame {
            world: self,
            user,
            seconds: self.seconds(),
            eye: None,
            blends_linearly: false,
            known: RefCell::default(),
            depth: Cell::new(0),
            too_deep: Cell::new(None),
        }
    }

    /// Looks as `user`, who keeps the driven values that this works out.
    pub(super) fn ask<T>(&mut self, user: UserId, question: impl FnOnce(&Frame<'_>) -> T) -> T {
        let frame = self.frame(user);
        let answer = question(&frame);
        let known = frame.known.into_inner().into_iter().filter(|(key, _)| self.driver_of(*key).is_some());
        let driven: Vec<_> = known.filter_map(|(key, datum)| Some((key, datum?))).collect();
        self.user_mut(user).driven.extend(driven);
        answer
    }
}

impl Frame<'_> {
    pub fn at(&self, key: Key) -> Reader<'_> {
        Reader { frame: self, key, port: "" }
    }

    pub fn own(&self) -> &User {
        self.world.user(self.user)
    }

    /// The listed components that run.
    pub fn listed(&self, has_role: impl Fn(Role) -> bool) -> impl Iterator<Item = Reader<'_>> {
        let listed = self.world.session.listed.iter().map(|key| self.at(*key));
        listed.filter(move |component| has_role(component.role()) && component.runs())
    }

    /// What a member holds.
    pub fn value(&self, key: Key) -> Datum {
        let element = self.world.at(key);
        let computed = match &element.facts.form {
            Form::Field(facts) if facts.is_output => self.worked_out(key),
            _ if self.world.driver_of(key).is_some() => {
                self.worked_out(key).or_else(|| self.own().driven.get(&key).cloned())
            }
            _ => None,
        };
        let datum = computed.unwrap_or_else(|| match &element.body {
            Body::Field(field) => Datum::Field(field.clone()),
            Body::Reference(Some(target)) => Datum::Element(*target),
            _ => Datum::Null,
        });
        if let Some(turn) = self.own().turns.get(&key) {
            return (numbers::unit(datum.get()) * *turn).into();
        }
        if datum.element().is_some_and(|target| !self.world.is_alive(target)) { Datum::Null } else { datum }
    }

    /// The value of a driven member, an output or a node, if whatever gives it runs.
    pub fn worked_out(&self, key: Key) -> Option<Datum> {
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }
        if self.too_deep.get().is_some() {
            return None;
        }
        match self.depth.get() {
            0 => self.work_out_in_pieces(key),
            MAX_DEPTH => self.too_deep.set(Some(key)),
            _ => self.attempt(key),
        }
        self.known.borrow().get(&key).cloned().flatten()
    }

    fn work_out_in_pieces(&self, key: Key) {
        let mut pending = vec![key];
        while let Some(next) = pending.pop() {
            self.attempt(next);
            if let Some(deeper) = self.too_deep.take() {
                self.known.borrow_mut().insert(next, None);
                pending.extend([next, deeper]);
            }
        }
    }

    fn attempt(&self, key: Key) {
        self.known.borrow_mut().insert(key, None);
        self.depth.set(self.depth.get() + 1);
        let datum = self.compute(key);
        self.depth.set(self.depth.get() - 1);
        let mut known = self.known.borrow_mut();
        if self.too_deep.get().is_some() {
            known.remove(&key);
        } else {
            known.insert(key, datum);
        }
    }

    fn compute(&self, key: Key) -> Option<Datum> {
        let drive = self.at(self.world.driver_of(key).unwrap_or(key));
        let source = drive.component()?;
        if !source.runs() {
            return None;
        }
        match source.role() {
            Role::Driver(output) | Role::FluxValue(output) => output(source),
            Role::Face(output) => output(drive),
            Role::Tracker => colliders::tracked(source),
            Role::FluxAction { .. } | Role::FluxButton => self.own().outputs.get(&(source.key, source.port)).cloned(),
            _ => None,
        }
    }
}
