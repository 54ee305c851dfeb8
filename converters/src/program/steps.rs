//! Steps as the nodes that an impulse passes through.

use resobridge_bindings::{Setting, Target};
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Program, Step, StepId};

use super::graph::{Graph, member};
use super::{Result, left_out};
use crate::behaviour::parts::to;

/// The engine never gives up on a loop, so all the loops that one event sets off stop after this many turns.
const MOST_TURNS: i32 = 10_000;
/// The engine's manual warns that a shorter delay counts as none, and can hang a loop.
const SHORTEST_WAIT_SECONDS: f32 = 0.001;

pub struct Steps {
    /// The first node of each step, if it does anything.
    firsts: Vec<Option<Target>>,
    turns: Option<Turns>,
}

/// Counts the turns of all loops.
struct Turns {
    reset: Target,
    count: Target,
    has_more: Target,
}

impl Graph<'_, '_, '_> {
    pub fn add_steps(&mut self) -> Result<Steps> {
        let program = self.program;
        let order = program.inside_out().ok_or_else(|| left_out("a step leads back to itself without a wait"))?;
        let has_loops = program.steps.iter().any(|step| matches!(step, Step::While { .. }));
        let mut steps =
            Steps { firsts: vec![None; order.len()], turns: has_loops.then(|| self.add_turns()).transpose()? };
        let is_used = used(program);
        for id in order.into_iter().filter(|id| is_used[id.0]) {
            steps.firsts[id.0] = self.add_step(id, &steps)?;
        }
        let leads_to_a_cycle = program.leads_to_a_cycle();
        for (index, step) in program.steps.iter().enumerate().filter(|(index, _)| is_used[*index]) {
            if let Step::Wait { seconds, unless_changed, then } = *step {
                let mut then = self.begin(then, &steps)?;
                if leads_to_a_cycle[index] {
                    then = then.map(|then| self.relay(index, &then)).transpose()?;
                }
                self.add_delay(index, seconds, unless_changed, then)?;
            }
        }
        Ok(steps)
    }

    /// The node at which a new impulse starts on `step`.
    pub fn begin(&mut self, step: StepId, steps: &Steps) -> Result<Option<Target>> {
        let Some(first) = steps.firsts[step.0].clone() else { return Ok(None) };
        self.in_turn(steps.turns.iter().map(|turns| turns.reset.clone()).chain([first]).collect())
    }

    pub fn in_turn(&mut self, mut nodes: Vec<Target>) -> Result<Option<Target>> {
        if nodes.len() < 2 {
            return Ok(nodes.pop());
        }
        self.add("Sequence", [("Calls", Setting::List(nodes.iter().map(to).collect()))]).map(Some)
    }

    fn add_step(&mut self, id: StepId, steps: &Steps) -> Result<Option<Target>> {
        let first = |step: StepId| steps.firsts[step.0].clone();
        Ok(Some(match &self.program.steps[id.0] {
            Step::Sequence(inner) => return self.in_turn(inner.iter().copied().filter_map(first).collect()),
            Step::If { then, otherwise, .. } if first(*then).or(first(*otherwise)).is_none() => return Ok(None),
            Step::If { condition, then, otherwise } => {
                let condition = self.output(*condition)?;
                self.branch(&condition, first(*then), first(*otherwise))?
            }
            Step::While { condition, body } => {
                let (Some(turns), Some(body)) = (&steps.turns, first(*body)) else { return Ok(None) };
                let condition = self.output(*condition)?;
                let condition = self.operator("AND_Bool", &turns.has_more, &condition)?;
                // The engine's manual says that a loop which ends in a write may see the value from before it.
                let idle = self.calculation("If", &[])?;
                let turn = self.in_turn(vec![turns.count.clone(), body, idle])?;
                self.add("While", [("Condition", to(&condition)), ("LoopIteration", Setting::Reference(turn))])?
            }
            Step::Assign(variable, value) => {
                let ((held, field), value) = (self.variable(*variable), self.output(*value)?);
                self.write(held, &field, &value)?
            }
            Step::Set(place, value) => return self.set_place(*place, *value).and_then(|writes| self.in_turn(writes)),
            Step::Wait { .. } => self.action("StartAsyncTask", &[("TaskStart", &self.delay_of(id.0))])?,
        }))
    }

    fn branch(&mut self, condition: &Target, then: Option<Target>, otherwise: Option<Target>) -> Result<Target> {
        let paths = [("OnTrue", then), ("OnFalse", otherwise)].into_iter();
        let paths = paths.filter_map(|(name, next)| Some((name, to(&next?))));
        self.add("If", paths.chain([("Condition", to(condition))]))
    }

    fn add_turns(&mut self) -> Result<Turns> {
        let field = self.add_field("turns", Constant::Int(0))?;
        let [zero, one, most] = [0, 1, MOST_TURNS].map(|number| self.constant(Constant::Int(number)));
        let so_far = self.read("int", &field)?;
        let more = self.operator("ValueAdd<int>", &so_far, &one?)?;
        Ok(Turns {
            reset: self.write("int", &field, &zero?)?,
            count: self.write("int", &field, &more)?,
            has_more: self.operator("ValueLessThan<int>", &so_far, &most?)?,
        })
    }

    fn delay_of(&self, wait: usize) -> Target {
        self.flux.named::<()>(&format!("delay {wait}")).into_target()
    }

    fn add_delay(
        &mut self,
        wait: usize,
        seconds: ExpressionId,
        guard: Option<ExpressionId>,
        then: Option<Target>,
    ) -> Result<()> {
        let (seconds, shortest) = (self.output(seconds)?, self.float(SHORTEST_WAIT_SECONDS)?);
        let duration = ("Duration", to(&self.operator("ValueMax<float>", &seconds, &shortest)?));
        let delay = match guard.map(|guard| self.output(guard)).transpose()? {
            None => self.binding("DelaySecondsFloat", [duration, ("Next", Setting::Reference(then))])?,
            Some(now) => {
                let is_unchanged =
                    self.operator("ValueEquals<int>", &member(&self.delay_of(wait), "DelayedValue"), &now)?;
                let check = self.branch(&is_unchanged, then, None)?;
                self.binding("DelayWithValueSecondsFloat<int>", [duration, ("Value", to(&now)), ("Next", to(&check))])?
            }
        };
        self.flux.add_named(&format!("delay {wait}"), delay);
        Ok(())
    }

    /// Reaches `next` without a wire. A ring of wires arrives open and is closed later, by when the start has passed.
    fn relay(&mut self, wait: usize, next: &Target) -> Result<Target> {
        let tag = format!("resobridge/delay {wait}");
        let listened_for = self.holder("GlobalValue<string>", tag.as_str().into())?;
        self.action("DynamicImpulseReceiver", &[("Tag", &listened_for), ("OnTriggered", next)])?;
        let (tag, slot) =
            (self.holder("ValueObjectInput<string>", tag.as_str().into())?, self.slot_input(&self.slot.clone())?);
        self.action("DynamicImpulseTrigger", &[("Tag", &tag), ("TargetHierarchy", &slot)])
    }
}

/// For each step, whether a handler leads to it.
fn used(program: &Program) -> Vec<bool> {
    let mut is_used = vec![false; program.steps.len()];
    let mut pending: Vec<StepId> = program.handlers.iter().map(|handler| handler.step).collect();
    while let Some(StepId(index)) = pending.pop() {
        if !std::mem::replace(&mut is_used[index], true) {
            pending.extend(program.steps[index].following());
        }
    }
    is_used
}
