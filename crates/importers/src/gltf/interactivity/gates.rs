//! The nodes that keep track of many flows: `flow/multiGate` and `flow/waitAll`.

use resobridge_scene::behaviour::program::{Constant, Function, Kind, StepId, VariableId};

use super::draft::NOTHING;
use super::formula::formula;
use super::reader::Reader;
use crate::gltf::Result;

/// As the specification says.
const MOST_AWAITED_FLOWS: usize = 64;

impl Reader<'_, '_> {
    pub(super) fn multi_gate(&mut self, node: usize, is_reset: bool) -> Result<StepId> {
        let flags = ["isRandom", "isLoop"].map(|name| self.graph.nodes[node].setting(name).as_bool());
        let (is_random, is_loop) = flags[0].zip(flags[1]).unwrap_or_default();
        let (gates, last) = (self.flows_in_order(node)?, self.state(node));
        let unused = self.memory(node, "unused gates", Constant::Int(gates.len() as i32));
        let used: Vec<VariableId> = (0..gates.len())
            .map(|gate| self.memory(node, &format!("gate {gate} used"), Constant::Bool(false)))
            .collect();
        let mut refill = vec![self.draft.assign_constant(unused, Constant::Int(gates.len() as i32))];
        refill.extend(used.iter().map(|&own| self.draft.assign_constant(own, Constant::Bool(false))));
        let refill = self.draft.sequence(refill);
        if is_reset {
            let steps = [self.reset(node), refill];
            return Ok(self.draft.sequence(steps));
        }
        let d = &mut self.draft;
        let skips = d.blank("unused gates to skip", Kind::Int);
        let (left, to_skip, mut search) = (d.get(unused), d.get(skips), NOTHING);
        for (index, (&gate, &own)) in gates.iter().zip(&used).enumerate().rev() {
            let marks = [(own, Constant::Bool(true)), (last, Constant::Int(index as i32))];
            let [mark, note] = marks.map(|(variable, value)| d.assign_constant(variable, value));
            let (counted, skipped) = (d.increase(unused, -1), d.increase(skips, -1));
            let (take, skip, is_reached) =
                (d.sequence([mark, note, counted, gate]), d.sequence([skipped, search]), d.is_int(to_skip, 0));
            let (is_used, take_or_skip) = (d.get(own), d.branch(is_reached, take, skip));
            search = d.branch(is_used, search, take_or_skip);
        }
        let drawn = formula!(d, ToInt(Multiply({ d.call(Function::Random, &[]) }, ToFloat(left))));
        let (first, is_spent) = (if is_random { drawn } else { d.int(0) }, d.is_int(left, 0));
        let steps =
            [d.branch(is_spent, if is_loop { refill } else { NOTHING }, NOTHING), d.assign(skips, first), search];
        Ok(d.sequence(steps))
    }

    pub(super) fn awaited_flows(&self, node: usize) -> usize {
        let count = self.graph.nodes[node].index_setting("inputFlows").ok();
        count.map(|count| count.0).filter(|&count| count <= MOST_AWAITED_FLOWS).unwrap_or(0)
    }

    pub(super) fn wait_for_all(&mut self, node: usize, socket: &str) -> Result<StepId> {
        let (count, remaining) = (self.awaited_flows(node), self.state(node));
        let arrivals: Vec<VariableId> =
            (0..count).map(|index| self.memory(node, &format!("flow {index} came"), Constant::Bool(false))).collect();
        if socket == "reset" {
            let mut steps = vec![self.reset(node)];
            steps.extend(arrivals.iter().map(|&came| self.draft.assign_constant(came, Constant::Bool(false))));
            return Ok(self.draft.sequence(steps));
        }
        let Some(&came) = socket.parse().ok().and_then(|index: usize| arrivals.get(index)) else { return Ok(NOTHING) };
        let (completed, out) = (self.flow(node, "completed")?, self.flow(node, "out")?);
        let d = &mut self.draft;
        let first_time = [d.assign_constant(came, Constant::Bool(true)), d.increase(remaining, -1)];
        let (first_time, came) = (d.sequence(first_time), d.get(came));
        let is_complete = formula!(d, Equal({ d.get(remaining) }, 0.0));
        let steps = [d.branch(came, NOTHING, first_time), d.branch(is_complete, completed, out)];
        Ok(d.sequence(steps))
    }
}
