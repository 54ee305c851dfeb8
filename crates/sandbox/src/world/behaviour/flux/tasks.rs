//! Running impulses, and keeping those that wait.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use super::actions::follow;
use crate::world::behaviour::numbers::blend;
use crate::world::behaviour::{Change, Datum, Role, UserId};
use crate::world::{Key, World};

/// How many nodes impulses may pass in one update, and how many may wait. An event that needs more never fires again.
const MAX_NODES: usize = 100_000;
const MAX_WAITING: usize = 2_000;

pub(in crate::world::behaviour) enum Step {
    Nothing,
    Make(Change),
    Enter {
        node: Key,
        is_sync: bool,
    },
    /// Comes back to a loop.
    Again {
        node: Key,
        round: i32,
    },
    /// Runs a new task from this node until it ends or waits.
    Start(Key),
    Wait(Wait),
}

/// Each lasts at least until the clock next moves.
pub(in crate::world::behaviour) enum Wait {
    Until(Duration),
    /// For the update with this number.
    Update(i64),
    Tween(Box<Tween>),
}

pub(in crate::world::behaviour) struct Tween {
    pub node: Key,
    pub field: Key,
    pub from: Datum,
    pub to: Datum,
    pub span: Range<Duration>,
    /// Every other curve is taken for a smooth step.
    pub is_linear: bool,
}

struct Task {
    user: UserId,
    /// The event that it comes from.
    event: Key,
    /// The next is the last. Each has whether it may wait.
    steps: Vec<(Step, bool)>,
}

#[derive(Default)]
pub(in crate::world::behaviour) struct Tasks {
    waiting: Vec<(Wait, Task)>,
    nodes_passed: usize,
    endless: BTreeSet<Key>,
}

impl Tasks {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn next_due(&self) -> Option<Duration> {
        let times = self.waiting.iter().filter_map(|(wait, _)| match wait {
            Wait::Until(time) => Some(*time),
            Wait::Tween(tween) => Some(tween.span.end),
            Wait::Update(_) => None,
        });
        times.min()
    }

    pub fn refuel(&mut self) {
        self.nodes_passed = 0;
    }

    /// The events that were stopped for good.
    pub fn endless(&self) -> impl Iterator<Item = Key> {
        self.endless.iter().copied()
    }

    fn stop(&mut self, event: Key) {
        self.endless.insert(event);
        self.waiting.retain(|(_, task)| task.event != event);
        self.refuel();
    }
}

impl World {
    pub(in crate::world::behaviour) fn fire(&mut self, user: UserId, event: Key, impulse: &str) {
        let first = follow(self.frame(user).at(event), impulse);
        self.run(Task { user, event, steps: vec![(first, false)] });
    }

    pub(in crate::world::behaviour) fn resume_tasks(&mut self) {
        let now = self.session.clock;
        for (wait, task) in std::mem::take(&mut self.session.tasks.waiting) {
            let is_over = match &wait {
                Wait::Until(time) => now >= *time,
                Wait::Update(number) => self.session.updates >= *number,
                Wait::Tween(tween) if !self.frame(task.user).at(tween.node).runs() => continue,
                Wait::Tween(tween) => {
                    self.make(task.user, Change::Set(tween.field, tween.at(now)));
                    now >= tween.span.end
                }
            };
            if is_over { self.run(task) } else { self.session.tasks.waiting.push((wait, task)) }
        }
    }

    fn run(&mut self, task: Task) {
        let (user, event) = (task.user, task.event);
        let mut running = vec![task];
        while let Some(mut task) = running.pop().filter(|_| !self.session.tasks.endless.contains(&event)) {
            let Some((step, may_wait)) = task.steps.pop() else { continue };
            let mut started = None;
            match step {
                Step::Nothing => {}
                Step::Make(change) => self.make(user, change),
                Step::Enter { node, is_sync } => self.enter(&mut task, node, 0, may_wait && !is_sync),
                Step::Again { node, round } => self.enter(&mut task, node, round, may_wait),
                Step::Start(node) => {
                    started = Some(Task { user, event, steps: vec![(Step::Enter { node, is_sync: false }, true)] });
                }
                Step::Wait(_) if self.session.tasks.waiting.len() >= MAX_WAITING => self.session.tasks.stop(event),
                Step::Wait(wait) => {
                    self.session.tasks.waiting.push((wait, task));
                    continue;
                }
            }
            running.push(task);
            running.extend(started);
        }
    }

    /// An impulse ends at a node that does not run, and at one that needs to wait where that is not allowed.
    fn enter(&mut self, task: &mut Task, node: Key, round: i32, may_wait: bool) {
        self.session.tasks.nodes_passed += 1;
        if self.session.tasks.nodes_passed > MAX_NODES {
            return self.session.tasks.stop(task.event);
        }
        let steps = self.ask(task.user, |frame| {
            let node = frame.at(node).component().filter(|node| node.runs())?;
            match node.role() {
                Role::FluxAction { act, is_async } if may_wait || !is_async => act(node, round),
                _ => None,
            }
        });
        task.steps.extend(steps.into_iter().flatten().rev().map(|step| (step, may_wait)));
    }
}

impl Tween {
    fn at(&self, now: Duration) -> Datum {
        if now >= self.span.end {
            return self.to.clone();
        }
        let share = now.saturating_sub(self.span.start).div_duration_f64(self.span.end - self.span.start);
        let eased = if self.is_linear { share } else { share * share * (3.0 - 2.0 * share) };
        blend(self.from.clone(), self.to.clone(), eased)
    }
}
