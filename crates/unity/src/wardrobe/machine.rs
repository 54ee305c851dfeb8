//! Where a layer's state machine comes to rest. Exit times count as passed.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::motion::Motion;
use super::parameters::Parameter;

/// A layer that has not come to rest after this many transitions runs on a timer.
const MOST_TRANSITIONS: usize = 64;

#[derive(Default)]
pub(super) struct Layer {
    pub name: String,
    pub weight: f32,
    pub is_additive: bool,
    pub states: Vec<State>,
    /// The outermost first.
    pub machines: Vec<Machine>,
    pub from_any: Vec<Transition>,
    /// What its conditions read.
    pub reads: BTreeSet<Parameter>,
    /// About how much work one transition takes.
    pub cost: usize,
}

#[derive(Default)]
pub(super) struct State {
    pub motion: Rc<Motion>,
    /// Says how far into its clip it stands.
    pub time: Option<Parameter>,
    /// Otherwise it stands at its start.
    pub plays_forwards: bool,
    pub transitions: Vec<Transition>,
    pub drivers: Vec<Driver>,
    pub machine: usize,
}

#[derive(Default)]
pub(super) struct Machine {
    pub default: Option<usize>,
    pub entries: Vec<Transition>,
    /// Where its exit leads.
    pub exits: Vec<Transition>,
    pub parent: Option<usize>,
}

pub(super) struct Transition {
    pub conditions: Vec<Condition>,
    pub to: Destination,
    /// From any state, it is passed over in the state that it leads to.
    pub skips_itself: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    State(usize),
    Machine(usize),
    Exit,
}

pub(super) struct Condition {
    pub parameter: Parameter,
    /// Unity's number.
    pub mode: i64,
    pub threshold: f32,
}

/// Sets a parameter to `offset` plus `factor` times another, when its state is entered.
#[derive(Clone, Copy)]
pub(super) struct Driver {
    pub target: Parameter,
    pub source: Option<Parameter>,
    pub factor: f32,
    pub offset: f32,
}

impl Driver {
    pub fn value(&self, parameters: &[f32]) -> f32 {
        self.offset + self.source.map_or(0.0, |source| self.factor * parameters[source])
    }
}

impl Condition {
    fn holds(&self, parameters: &[f32]) -> bool {
        let value = parameters[self.parameter];
        match self.mode {
            1 => value != 0.0,
            2 => value == 0.0,
            3 => value > self.threshold,
            4 => value < self.threshold,
            6 => value.round() == self.threshold,
            7 => value.round() != self.threshold,
            _ => false,
        }
    }
}

fn open<'t>(transitions: &'t [Transition], parameters: &[f32]) -> impl Iterator<Item = &'t Transition> {
    transitions.iter().filter(|transition| transition.conditions.iter().all(|own| own.holds(parameters)))
}

impl Layer {
    /// Moves on from `state`, and calls `entered` for each new one. Returns whether it comes to rest.
    pub fn settle(
        &self,
        state: &mut Option<usize>,
        parameters: &mut [f32],
        mut entered: impl FnMut(&State, &mut [f32]),
    ) -> bool {
        let mut seen = Vec::new();
        while let Some(next) = self.next(*state, parameters) {
            // A state that enters itself again and again keeps copying.
            if Some(next) == *state {
                entered(&self.states[next], parameters);
                break;
            }
            if seen.iter().filter(|own| **own == next).count() > 1 || seen.len() > MOST_TRANSITIONS {
                return false;
            }
            seen.push(next);
            *state = Some(next);
            entered(&self.states[next], parameters);
        }
        true
    }

    fn next(&self, state: Option<usize>, parameters: &[f32]) -> Option<usize> {
        let Some(state) = state else { return self.arrive(Destination::Machine(0), 0, parameters) };
        let applies = |any: &&Transition| !any.skips_itself || any.to != Destination::State(state);
        let own = &self.states[state];
        let taken =
            open(&self.from_any, parameters).find(applies).or_else(|| open(&own.transitions, parameters).next())?;
        self.arrive(taken.to, own.machine, parameters)
    }

    fn arrive(&self, mut to: Destination, mut within: usize, parameters: &[f32]) -> Option<usize> {
        let first = |transitions| open(transitions, parameters).next().map(|transition| transition.to);
        for _ in 0..MOST_TRANSITIONS {
            (to, within) = match to {
                Destination::State(state) => return Some(state),
                Destination::Machine(index) => {
                    let machine = self.machines.get(index)?;
                    (first(&machine.entries).or(machine.default.map(Destination::State))?, index)
                }
                Destination::Exit => {
                    let outer = self.machines[within].parent.unwrap_or(0);
                    (first(&self.machines[within].exits).unwrap_or(Destination::Machine(outer)), outer)
                }
            };
        }
        None
    }
}
