//! Delays and throttles.

use resobridge_scene::behaviour::program::{Constant, Kind, Step, StepId, VariableId};

use super::draft::NOTHING;
use super::formula::formula;
use super::reader::Reader;
use crate::gltf::Result;

impl Reader<'_, '_> {
    pub(super) fn set_delay(&mut self, node: usize) -> Result<StepId> {
        let (seconds, then) = (self.input_of(node, "duration", Kind::Float)?, self.flow(node, "done")?);
        let is_cancelled = self.has("flow/cancelDelay") || self.may(|uses| uses.cancelled.contains(&node));
        let mut steps = Vec::new();
        let cancellations = is_cancelled.then(|| self.cancellations(node));
        let unless_changed = cancellations.map(|count| self.draft.get(count));
        steps.push(self.draft.step(Step::Wait { seconds, unless_changed, then }));
        if is_cancelled {
            let (delays, last) = (self.draft.blank("delays so far", Kind::Int), self.state(node));
            let number = self.draft.get(delays);
            steps.extend([self.draft.assign(last, number), self.draft.increase(delays, 1)]);
        }
        let (is_valid, step) = (self.draft.is_duration(seconds), self.draft.sequence(steps));
        self.if_valid(node, is_valid, step)
    }

    /// A delay comes to nothing if this has changed meanwhile.
    fn cancellations(&mut self, node: usize) -> VariableId {
        self.memory(node, "cancellations", Constant::Int(0))
    }

    pub(super) fn cancel_delays_of(&mut self, node: usize) -> StepId {
        self.uses.cancelled.insert(node);
        let cancellations = self.cancellations(node);
        let steps = [self.draft.increase(cancellations, 1), self.reset(node)];
        self.draft.sequence(steps)
    }

    /// Only a node's latest delay can be named, and its earlier ones go with it.
    pub(super) fn cancel_delay(&mut self, node: usize) -> Result<StepId> {
        let socket = if self.graph.nodes[node].values.contains_key("delayIndex") { "delayIndex" } else { "delay" };
        let (delay, mut steps) = (self.input_of(node, socket, Kind::Int)?, Vec::new());
        for setter in self.nodes_of("flow/setDelay") {
            self.spend(1)?;
            let (last, cancellations) = (self.state(setter), self.cancellations(setter));
            let is_named = formula!(self.draft, Equal({ self.draft.get(last) }, delay));
            let cancel = self.draft.increase(cancellations, 1);
            steps.push(self.draft.branch(is_named, cancel, NOTHING));
        }
        let step = self.draft.sequence(steps);
        self.then_out(node, step)
    }

    pub(super) fn throttle(&mut self, node: usize) -> Result<StepId> {
        let seconds = self.input_of(node, "duration", Kind::Float)?;
        let (remaining, passed_at) = (self.state(node), self.memory(node, "last passed", Constant::Float(0.0)));
        let (out, err) = (self.flow(node, "out")?, self.flow(node, "err")?);
        let d = &mut self.draft;
        let (now, moment) = (d.time(), d.get(passed_at));
        let left = formula!(d, Subtract(seconds, { d.seconds_since(moment) }));
        let may_pass = formula!(d, Or(IsNaN({ d.get(remaining) }), LessOrEqual(left, 0.0)));
        let pass = [d.assign(passed_at, now), d.assign_constant(remaining, Constant::Float(0.0)), out];
        let (pass, hold) = (d.sequence(pass), d.assign(remaining, left));
        let (is_valid, step) = (d.is_duration(seconds), d.branch(may_pass, pass, hold));
        Ok(d.branch(is_valid, step, err))
    }
}
