//! Letting time pass, and letting the world react to what was written.

use std::time::Duration;

use super::numbers::{blend, clamp, distance};
use super::{Datum, Frame, HOST, Role, UserId, playback};
use crate::world::{Key, World};

const STEP: Duration = Duration::from_millis(20);
const SHORTEST_STEP: Duration = Duration::from_millis(1);

/// How often reactions may set off further ones while no time passes.
const MAX_ROUNDS: usize = 32;

impl World {
    /// Steps are longer than usual if there would be more than `max_steps` of them.
    pub(crate) fn advance(&mut self, time: Duration, max_steps: u32) {
        self.settle();
        let is_idle = self.session.listed.is_empty() && self.session.tasks.is_empty();
        let usual = if is_idle { time } else { STEP.max(time / max_steps) };
        let (mut left, mut steps) = (time, 0);
        while !left.is_zero() {
            // A step ends where a delay does, so that a chain of delays keeps time.
            let due = self.session.tasks.next_due().filter(|_| steps < max_steps);
            let until_due = due.map_or(usual, |due| due.saturating_sub(self.session.clock).max(SHORTEST_STEP));
            let step = usual.min(until_due).min(left);
            self.session.clock = self.session.clock.saturating_add(step);
            self.session.updates += 1;
            self.session.last_step = step;
            self.update(step.as_secs_f64());
            (left, steps) = (left - step, steps + 1);
        }
    }

    /// Runs whatever reacts to the writes so far.
    pub(crate) fn settle(&mut self) {
        for _ in 0..MAX_ROUNDS {
            if !std::mem::take(&mut self.session.is_stale) {
                return;
            }
            self.update(0.0);
        }
        self.session.is_stale = false;
    }

    /// Settles, and has every user work out every driven member, so that a driver that stops next leaves that value.
    pub(crate) fn refresh(&mut self) {
        self.mark_stale();
        self.settle();
        let members = self.driven_members();
        for user in self.users() {
            self.ask(user, |frame| members.iter().for_each(|key| drop(frame.value(*key))));
        }
    }

    /// Oldest first.
    pub(super) fn driven_members(&self) -> Vec<Key> {
        let mut members: Vec<Key> = self.drivers.keys().copied().filter(|key| self.driver_of(*key).is_some()).collect();
        members.sort_unstable();
        members
    }

    fn update(&mut self, seconds: f64) {
        let mut listed = std::mem::take(&mut self.session.listed);
        listed.retain(|key| self.is_alive(*key));
        self.session.listed = listed;
        self.session.tasks.refuel();
        if seconds > 0.0 {
            let players = |frame: &Frame<'_>| -> Vec<_> {
                let players = frame.listed(|role| matches!(role, Role::Player));
                players.filter_map(|player| playback::played_on(player, seconds)).collect()
            };
            self.ask(HOST, players).into_iter().for_each(|change| self.make(HOST, change));
            self.resume_tasks();
        }
        self.join_variables();
        for user in self.users() {
            self.ease(user, seconds);
            self.fire_events(user);
        }
    }

    /// Someone who arrives finds every such movement at its end.
    fn ease(&mut self, user: UserId, seconds: f64) {
        let is_arriving = std::mem::take(&mut self.user_mut(user).is_arriving);
        if seconds == 0.0 && !is_arriving {
            return;
        }
        let moved: Vec<(Key, Datum)> = self.ask(user, |frame| {
            let easers = frame.listed(|role| matches!(role, Role::Easer(_)));
            let moved = easers.filter_map(|own| {
                let Role::Easer(ease) = own.role() else { return None };
                let (field, goal, speed) = (own.target("Value")?, own.datum("TargetValue"), own.number("Speed"));
                let now = field.value();
                let share = if is_arriving { 1.0 } else { ease(distance(&now, &goal)?, speed * seconds) };
                let next = if share >= 1.0 { goal } else { blend(now, goal, clamp(share, 0.0, 1.0)) };
                (speed > 0.0).then_some((field.key, next))
            });
            moved.collect()
        });
        self.user_mut(user).driven.extend(moved);
    }
}
