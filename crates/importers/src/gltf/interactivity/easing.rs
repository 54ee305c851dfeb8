//! Interpolations of variables and properties. Each thing has at most one under way, which every tick advances.

use resobridge_scene::behaviour::program::{Constant, ExpressionId, Kind, Step, StepId, VariableId};

use super::draft::{Draft, NOTHING};
use super::formula::formula;
use super::properties::Property;
use super::reader::Reader;
use crate::gltf::Result;

/// In place of the node that started an interpolation, while there is none.
const IDLE: i32 = -1;
/// How exactly the curve is solved, as a share of the whole way.
const CURVE_TOLERANCE: f32 = 0.0001;

#[derive(Clone)]
pub enum Eased {
    Variable(VariableId),
    Property(Property),
}

/// All the interpolations of one thing.
pub struct Easing {
    eased: Eased,
    course: Course,
    starters: Vec<Starter>,
}

struct Starter {
    node: usize,
    is_rotation: bool,
    done: StepId,
}

/// The variables that describe the interpolation under way.
#[derive(Clone, Copy)]
struct Course {
    starter: VariableId,
    from: VariableId,
    to: VariableId,
    began: VariableId,
    seconds: VariableId,
    /// The x and y of both control points.
    curve: VariableId,
}

fn starter(d: &mut Draft, name: &str) -> VariableId {
    d.variable(&format!("easing {name}: node"), Constant::Int(IDLE))
}

impl Course {
    fn of(d: &mut Draft, name: &str, kind: Kind) -> Self {
        let parts =
            [("from", kind), ("to", kind), ("began", Kind::Float), ("seconds", Kind::Float), ("curve", Kind::Float4)];
        let [from, to, began, seconds, curve] =
            parts.map(|(part, kind)| d.blank(&format!("easing {name}: {part}"), kind));
        Self { starter: starter(d, name), from, to, began, seconds, curve }
    }
}

impl Reader<'_, '_> {
    pub(super) fn interpolate_variable(&mut self, node: usize) -> Result<StepId> {
        let json = &self.graph.nodes[node];
        let variable = self.variable(json.index_setting("variable")?)?;
        let kind = self.draft.program.variables[variable.0].initial.kind();
        let value = self.input_of(node, "value", kind)?;
        self.start_easing(
            node,
            Eased::Variable(variable),
            value,
            kind == Kind::Float4 && *json.setting("useSlerp") == true,
        )
    }

    pub(super) fn start_easing(
        &mut self,
        node: usize,
        eased: Eased,
        to: ExpressionId,
        is_rotation: bool,
    ) -> Result<StepId> {
        let kind = self.draft.kind(to);
        if matches!(kind, Kind::Bool | Kind::Int | Kind::Matrix) {
            return Err(format!("the type {kind:?} cannot be interpolated"));
        }
        let [seconds, p1, p2] =
            self.inputs(node, [("duration", Kind::Float), ("p1", Kind::Float2), ("p2", Kind::Float2)])?;
        let (name, from) = match &eased {
            Eased::Variable(id) => (self.draft.program.variables[id.0].name.clone(), self.draft.get(*id)),
            Eased::Property(property) => (property.pointer.clone(), self.read_property(property)?),
        };
        let (course, done) = (Course::of(&mut self.draft, &name, kind), self.flow(node, "done")?);
        self.uses.interpolated.insert(name.clone());
        let easing = self.easings.entry(name).or_insert(Easing { eased, course, starters: Vec::new() });
        easing.starters.push(Starter { node, is_rotation, done });

        let d = &mut self.draft;
        let (numbers, mut conditions) = ([d.numbers(p1), d.numbers(p2)].concat(), vec![d.is_duration(seconds)]);
        for point in numbers.chunks(2) {
            conditions.push(formula!(d, And(LessOrEqual(0.0, { point[0] }), LessOrEqual({ point[0] }, 1.0))));
            conditions.push(d.is_finite(point[1]));
        }
        let values = [
            (course.from, from),
            (course.to, to),
            (course.began, d.time()),
            (course.seconds, seconds),
            (course.curve, d.combine(&numbers)),
            (course.starter, d.int(node as i32)),
        ];
        let steps = values.map(|(variable, value)| d.assign(variable, value));
        let (is_valid, step) = (d.all(conditions), d.sequence(steps));
        self.if_valid(node, is_valid, step)
    }

    /// For when the variable or pointer of this name is set.
    pub(super) fn stop_easing(&mut self, name: &str) -> StepId {
        if !self.before.as_ref().is_some_and(|uses| uses.interpolated.contains(name)) {
            return NOTHING;
        }
        let starter = starter(&mut self.draft, name);
        self.draft.assign_constant(starter, Constant::Int(IDLE))
    }

    pub(super) fn advance_easings(&mut self) -> Result<StepId> {
        let easings = std::mem::take(&mut self.easings);
        let Some(solver) = (!easings.is_empty()).then(|| Solver::new(&mut self.draft)) else { return Ok(NOTHING) };
        let steps: Vec<StepId> = easings.values().map(|easing| self.advance(easing, &solver)).collect::<Result<_>>()?;
        Ok(self.draft.sequence(steps))
    }

    fn advance(&mut self, easing: &Easing, solver: &Solver) -> Result<StepId> {
        let (course, d) = (easing.course, &mut self.draft);
        let [starter, from, to, began, seconds, curve] =
            [course.starter, course.from, course.to, course.began, course.seconds, course.curve].map(|own| d.get(own));
        let (mut between, mut done) = (d.mix(from, to, solver.progress), NOTHING);
        let idle = d.assign_constant(course.starter, Constant::Int(IDLE));
        for own in &easing.starters {
            let (is_own, finish) = (d.is_int(starter, own.node as i32), d.sequence([idle, own.done]));
            done = d.branch(is_own, finish, if done == NOTHING { idle } else { done });
            if own.is_rotation {
                between = formula!(d, Select(is_own, Slerp(from, to, { solver.progress }), between));
            }
        }
        let (elapsed, is_idle) = (d.seconds_since(began), d.is_int(starter, IDLE));
        let (is_under_way, share) = (formula!(d, Less(elapsed, seconds)), formula!(d, Divide(elapsed, seconds)));
        let (share, curve) = (d.assign(solver.share, share), d.assign(solver.curve, curve));
        let under_way = [share, curve, solver.step, self.ease_to(&easing.eased, between)?];
        let finished = [self.ease_to(&easing.eased, to)?, done];
        let (under_way, finished) = (self.draft.sequence(under_way), self.draft.sequence(finished));
        let step = self.draft.branch(is_under_way, under_way, finished);
        Ok(self.draft.branch(is_idle, NOTHING, step))
    }

    fn ease_to(&mut self, eased: &Eased, value: ExpressionId) -> Result<StepId> {
        match eased {
            Eased::Variable(variable) => Ok(self.draft.assign(*variable, value)),
            Eased::Property(property) => self.write(property, value),
        }
    }
}

/// Finds the point of a Bézier curve whose x is `share`, by halving. After `step`, `progress` is its y.
struct Solver {
    share: VariableId,
    curve: VariableId,
    step: StepId,
    progress: ExpressionId,
}

impl Solver {
    fn new(d: &mut Draft) -> Self {
        let [share, along, stride] =
            ["share", "along", "stride"].map(|part| d.blank(&format!("curve: {part}"), Kind::Float));
        let curve = d.blank("curve: points", Kind::Float4);
        let [wanted, t, length, points] = [share, along, stride, curve].map(|variable| d.get(variable));
        let [x, progress] = [0, 1].map(|axis| {
            let (first, second) = (d.component(points, axis), d.component(points, axis + 2));
            let inner = d.mix(first, second, t);
            formula!(d, Multiply(t, Add(Multiply(Multiply(3.0, Subtract(1.0, t)), inner), Multiply(t, t))))
        });
        let nearer = formula!(d, Select(Less(x, wanted), Add(t, length), Subtract(t, length)));
        let (half, condition) = (formula!(d, Multiply(length, 0.5)), formula!(d, Less(CURVE_TOLERANCE, length)));
        let body = [d.assign(along, nearer), d.assign(stride, half)];
        let body = d.sequence(body);
        let steps = [
            d.assign_constant(along, Constant::Float(0.5)),
            d.assign_constant(stride, Constant::Float(0.25)),
            d.step(Step::While { condition, body }),
        ];
        Self { share, curve, step: d.sequence(steps), progress }
    }
}
