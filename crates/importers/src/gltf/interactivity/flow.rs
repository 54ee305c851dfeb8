//! What a node does when a flow reaches it.

use resobridge_scene::behaviour::program::{Constant, ExpressionId, Kind, Step, StepId, VariableId};

use super::draft::NOTHING;
use super::formula::formula;
use super::json::{NULL_REFERENCE, whole};
use super::reader::{Reader, UNSUPPORTED, no_output};
use crate::gltf::Result;
use crate::gltf::json::Int;

impl Reader<'_, '_> {
    pub(super) fn enter(&mut self, node: usize, socket: &str) -> Result<StepId> {
        match (self.operations[node], socket) {
            ("flow/waitAll", _) => self.wait_for_all(node, socket),
            ("flow/setDelay", "cancel") => Ok(self.cancel_delays_of(node)),
            ("flow/multiGate", "in" | "reset") => self.multi_gate(node, socket == "reset"),
            ("flow/doN" | "flow/throttle", "reset") => Ok(self.reset(node)),
            (operation, "in") => self.run(node, operation),
            // The specification has a flow into a socket that does not exist do nothing.
            _ => Ok(NOTHING),
        }
    }

    fn run(&mut self, node: usize, operation: &str) -> Result<StepId> {
        match operation {
            "flow/sequence" => self.flows_in_order(node).map(|steps| self.draft.sequence(steps)),
            "flow/branch" => {
                let condition = self.input_of(node, "condition", Kind::Bool)?;
                let (then, otherwise) = (self.flow(node, "true")?, self.flow(node, "false")?);
                Ok(self.draft.branch(condition, then, otherwise))
            }
            "flow/switch" => self.switch(node),
            "flow/while" => {
                let (condition, body) = (self.input_of(node, "condition", Kind::Bool)?, self.flow(node, "loopBody")?);
                self.repeat(node, condition, body)
            }
            "flow/for" => self.count_up(node),
            "flow/doN" => self.do_n_times(node),
            "flow/throttle" => self.throttle(node),
            "flow/setDelay" => self.set_delay(node),
            "flow/cancelDelay" => self.cancel_delay(node),
            "variable/set" | "variable/setMultiple" => self.set_variables(node),
            "variable/interpolate" => self.interpolate_variable(node),
            "pointer/set" => self.set_pointer(node),
            "pointer/interpolate" => self.interpolate_pointer(node),
            "animation/start" | "animation/stop" | "animation/stopAt" => self.control_clip(node),
            "event/send" => self.send(node),
            "event/stopPropagation" => self.stop_propagation(node),
            "debug/log" => self.flow(node, "out"),
            _ => Err(UNSUPPORTED.into()),
        }
    }

    pub(super) fn flow_output(&mut self, node: usize, socket: &str) -> Result<ExpressionId> {
        match (self.operations[node], socket) {
            ("flow/for", "index")
            | ("flow/doN", "currentCount")
            | ("flow/multiGate", "lastIndex")
            | ("flow/waitAll", "remainingInputs")
            | ("flow/throttle", "lastRemainingTime")
            | ("flow/setDelay", "lastDelay" | "lastDelayIndex") => {
                let state = self.state(node);
                Ok(self.draft.get(state))
            }
            _ => Err(no_output(socket)),
        }
    }

    /// The variable behind a flow node's one output.
    pub(super) fn state(&mut self, node: usize) -> VariableId {
        let (what, initial) = match self.operations[node] {
            "flow/for" => ("index", Constant::Int(whole(self.graph.nodes[node].setting("initialIndex")).unwrap_or(0))),
            "flow/doN" => ("count", Constant::Int(0)),
            "flow/multiGate" => ("last gate", Constant::Int(-1)),
            "flow/waitAll" => ("remaining flows", Constant::Int(self.awaited_flows(node) as i32)),
            "flow/throttle" => ("remaining time", Constant::Float(f32::NAN)),
            _ => ("last delay", Constant::Int(NULL_REFERENCE)),
        };
        self.memory(node, what, initial)
    }

    pub(super) fn reset(&mut self, node: usize) -> StepId {
        let state = self.state(node);
        self.draft.assign_constant(state, self.draft.program.variables[state.0].initial)
    }

    /// `step`, and then the node's `out` flow.
    pub(super) fn then_out(&mut self, node: usize, step: StepId) -> Result<StepId> {
        let out = self.flow(node, "out")?;
        Ok(self.draft.sequence([step, out]))
    }

    /// [`then_out`](Self::then_out) if the inputs are valid, and else the node's `err` flow.
    pub(super) fn if_valid(&mut self, node: usize, is_valid: ExpressionId, step: StepId) -> Result<StepId> {
        let (then, otherwise) = (self.then_out(node, step)?, self.flow(node, "err")?);
        Ok(self.draft.branch(is_valid, then, otherwise))
    }

    pub(super) fn flows_in_order(&mut self, node: usize) -> Result<Vec<StepId>> {
        let mut sockets: Vec<&String> = self.graph.nodes[node].flows.keys().collect();
        sockets.sort_by(|a, b| a.encode_utf16().cmp(b.encode_utf16()));
        sockets.into_iter().map(|socket| self.flow(node, socket)).collect()
    }

    fn switch(&mut self, node: usize) -> Result<StepId> {
        let (selection, mut step) = (self.input_of(node, "selection", Kind::Int)?, self.flow(node, "default")?);
        for case in self.graph.nodes[node].cases() {
            let (is_chosen, then) = (self.draft.is_int(selection, case), self.flow(node, &case.to_string())?);
            step = self.draft.branch(is_chosen, then, step);
        }
        Ok(step)
    }

    fn repeat(&mut self, node: usize, condition: ExpressionId, body: StepId) -> Result<StepId> {
        let draws = self.draw_random_numbers(node)?;
        let body = self.draft.sequence([body, draws]);
        let steps = [self.draft.step(Step::While { condition, body }), self.flow(node, "completed")?];
        Ok(self.draft.sequence(steps))
    }

    fn count_up(&mut self, node: usize) -> Result<StepId> {
        let [start, end] = self.inputs(node, [("startIndex", Kind::Int), ("endIndex", Kind::Int)])?;
        let index = self.state(node);
        let condition = formula!(self.draft, Less({ self.draft.get(index) }, end));
        let body = [self.flow(node, "loopBody")?, self.draft.increase(index, 1)];
        let body = self.draft.sequence(body);
        let steps = [self.draft.assign(index, start), self.repeat(node, condition, body)?];
        Ok(self.draft.sequence(steps))
    }

    fn do_n_times(&mut self, node: usize) -> Result<StepId> {
        let (most, count) = (self.input_of(node, "n", Kind::Int)?, self.state(node));
        let (has_more, counted) =
            (formula!(self.draft, Less({ self.draft.get(count) }, most)), self.draft.increase(count, 1));
        let then = self.then_out(node, counted)?;
        Ok(self.draft.branch(has_more, then, NOTHING))
    }

    fn set_variables(&mut self, node: usize) -> Result<StepId> {
        let json = &self.graph.nodes[node];
        let sockets: Vec<(Int, String)> = match json.settings("variables") {
            [] => vec![(json.index_setting("variable")?, "value".into())],
            several => {
                let indices: Option<Vec<Int>> = several.iter().map(Int::of).collect();
                let indices = indices.ok_or("its configuration has no valid \"variables\"")?;
                indices.into_iter().map(|index| (index, index.0.to_string())).collect()
            }
        };
        let (mut pairs, mut steps) = (Vec::new(), Vec::new());
        for (index, socket) in sockets {
            let variable = self.variable(index)?;
            let own = self.draft.program.variables[variable.0].clone();
            pairs.push((variable, self.input_of(node, &socket, own.initial.kind())?));
            steps.push(self.stop_easing(&own.name));
        }
        steps.push(self.draft.assign_together(&pairs));
        let step = self.draft.sequence(steps);
        self.then_out(node, step)
    }
}
