//! A program being put together. Equal expressions become one, and simple ones of constants are worked out.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use resobridge_scene::behaviour::program::{
    Constant, Expression, ExpressionId, Form, Function, Kind, PlaceId, Program, Step, StepId, Variable, VariableId,
};

/// The step that does nothing.
pub const NOTHING: StepId = StepId(0);

/// More possible values than this count as any.
const MOST_POSSIBILITIES: usize = 256;

/// The values that a whole number can have. `None` is any.
pub type Possible = Option<BTreeSet<i32>>;

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Int(i32),
    Numbers(Kind, Vec<u32>),
    Variable(VariableId),
    Read(PlaceId),
    Call(Function, Vec<ExpressionId>),
}

pub struct Draft {
    pub program: Program,
    expressions: HashMap<Identity, ExpressionId>,
    variables: HashMap<String, VariableId>,
    /// By expression.
    possible: Vec<Possible>,
    /// What an earlier draft of the same program assigns to each variable, and what this one does.
    assigned_before: BTreeMap<String, Possible>,
    pub assigned: BTreeMap<String, Possible>,
}

impl Draft {
    pub fn new(assigned_before: BTreeMap<String, Possible>) -> Self {
        let mut program = Program::default();
        program.steps.push(Step::Sequence(Vec::new()));
        let (expressions, variables, possible, assigned) = Default::default();
        Self { program, expressions, variables, possible, assigned_before, assigned }
    }

    pub fn size(&self) -> usize {
        let Program { variables, places, expressions, steps, .. } = &self.program;
        variables.len() + places.len() + expressions.len() + steps.len()
    }

    pub fn kind(&self, value: ExpressionId) -> Kind {
        self.program.expressions[value.0].kind
    }

    pub fn known(&self, value: ExpressionId) -> Option<Constant> {
        if let Form::Constant(constant) = self.program.expressions[value.0].form { Some(constant) } else { None }
    }

    pub fn possible(&self, value: ExpressionId) -> &Possible {
        &self.possible[value.0]
    }

    fn expression(&mut self, identity: Identity, kind: Kind, form: Form) -> ExpressionId {
        if let Some(&known) = self.expressions.get(&identity) {
            return known;
        }
        let possible = match &form {
            Form::Constant(Constant::Int(number)) => Some([*number].into()),
            Form::Variable(id) => self.assigned_before.get(&self.program.variables[id.0].name).cloned().flatten(),
            Form::Call(Function::Select, arguments) => either(self.possible(arguments[1]), self.possible(arguments[2])),
            _ => None,
        };
        let id = ExpressionId(self.program.expressions.len());
        self.possible.push(possible);
        self.program.expressions.push(Expression { kind, form });
        self.expressions.insert(identity, id);
        id
    }

    pub fn constant(&mut self, constant: Constant) -> ExpressionId {
        let identity = match constant {
            Constant::Int(number) => Identity::Int(number),
            other => Identity::Numbers(other.kind(), other.numbers().into_iter().map(f32::to_bits).collect()),
        };
        self.expression(identity, constant.kind(), Form::Constant(constant))
    }

    pub fn flag(&mut self, is_on: bool) -> ExpressionId {
        self.constant(Constant::Bool(is_on))
    }

    pub fn int(&mut self, number: i32) -> ExpressionId {
        self.constant(Constant::Int(number))
    }

    pub fn float(&mut self, number: f32) -> ExpressionId {
        self.constant(Constant::Float(number))
    }

    /// The variable of this name, which is added if there is none yet.
    pub fn variable(&mut self, name: &str, initial: Constant) -> VariableId {
        if let Some(&known) = self.variables.get(name) {
            return known;
        }
        let id = VariableId(self.program.variables.len());
        self.program.variables.push(Variable { name: name.into(), initial });
        self.variables.insert(name.into(), id);
        if let Constant::Int(number) = initial {
            self.assigned.insert(name.into(), Some([number].into()));
        }
        id
    }

    /// A variable that starts at 0.
    pub fn blank(&mut self, name: &str, kind: Kind) -> VariableId {
        self.variable(name, Constant::from_numbers(kind, &[]))
    }

    pub fn get(&mut self, variable: VariableId) -> ExpressionId {
        let kind = self.program.variables[variable.0].initial.kind();
        self.expression(Identity::Variable(variable), kind, Form::Variable(variable))
    }

    pub fn read(&mut self, place: PlaceId, kind: Kind) -> ExpressionId {
        self.expression(Identity::Read(place), kind, Form::Read(place))
    }

    /// The arguments must suit the function.
    pub fn call(&mut self, function: Function, arguments: &[ExpressionId]) -> ExpressionId {
        let kind = self.result_kind(function, arguments);
        self.shortcut(function, arguments, kind).unwrap_or_else(|| {
            self.expression(Identity::Call(function, arguments.into()), kind, Form::Call(function, arguments.into()))
        })
    }

    fn result_kind(&self, function: Function, arguments: &[ExpressionId]) -> Kind {
        use Function as F;
        let first = arguments.first().map_or(Kind::Float, |&first| self.kind(first));
        match function {
            F::Equal | F::Less | F::LessOrEqual | F::IsNaN => Kind::Bool,
            F::ToInt => Kind::Int,
            F::Component(_) | F::Transform if first == Kind::Matrix => Kind::Float4,
            F::ToFloat | F::Component(_) | F::Dot | F::Determinant => Kind::Float,
            F::Combine => Kind::of_width(first.width() * arguments.len()).unwrap_or(first),
            F::Rotate | F::PositionOf | F::ScaleOf => Kind::Float3,
            F::RotationOf => Kind::Float4,
            F::Compose => Kind::Matrix,
            F::Select => self.kind(arguments[1]),
            _ => first,
        }
    }

    fn shortcut(&mut self, function: Function, arguments: &[ExpressionId], kind: Kind) -> Option<ExpressionId> {
        use Constant::{Bool, Float, Int};
        use Function as F;
        if let (F::Component(index), Some(whole)) = (function, arguments.first())
            && let Form::Call(F::Combine, parts) = &self.program.expressions[whole.0].form
        {
            return parts.get(index).copied();
        }
        let known: Vec<Option<Constant>> = arguments.iter().map(|&argument| self.known(argument)).collect();
        let result = match (function, known.as_slice()) {
            (F::Select, [Some(Bool(holds)), ..]) => return Some(arguments[if *holds { 1 } else { 2 }]),
            (F::Select, _) if arguments[1] == arguments[2] => return Some(arguments[1]),
            (F::And | F::Or, [Some(Bool(is_on)), _]) => {
                return Some(arguments[usize::from(*is_on == (function == F::And))]);
            }
            (F::And | F::Or, [_, Some(Bool(is_on))]) => {
                return Some(arguments[usize::from(*is_on != (function == F::And))]);
            }
            (F::Not, [Some(Bool(is_on))]) => Bool(!is_on),
            (F::Equal, [Some(a), Some(b)]) => Bool(a == b),
            (F::Less, [Some(Float(a)), Some(Float(b))]) => Bool(a < b),
            (F::Less, [Some(Int(a)), Some(Int(b))]) => Bool(a < b),
            (F::LessOrEqual, [Some(Float(a)), Some(Float(b))]) => Bool(a <= b),
            (F::IsNaN, [Some(Float(a))]) => Bool(a.is_nan()),
            (F::Subtract, [Some(Float(a)), Some(Float(b))]) => Float(a - b),
            (F::Multiply, [Some(a), Some(b)]) if kind != Kind::Int => {
                let products = a.numbers().into_iter().zip(b.numbers()).map(|(a, b)| a * b);
                Constant::from_numbers(kind, &Vec::from_iter(products))
            }
            (F::Abs, [Some(Float(a))]) => Float(a.abs()),
            (F::Component(index), [Some(whole)]) => {
                Constant::from_numbers(kind, whole.numbers().get(index * kind.width()..)?)
            }
            (F::Combine, parts) => {
                let parts: Vec<Constant> = parts.iter().copied().collect::<Option<_>>()?;
                Constant::from_numbers(kind, &Vec::from_iter(parts.into_iter().flat_map(Constant::numbers)))
            }
            _ => return None,
        };
        Some(self.constant(result))
    }

    pub fn step(&mut self, step: Step) -> StepId {
        self.program.steps.push(step);
        StepId(self.program.steps.len() - 1)
    }

    pub fn sequence(&mut self, steps: impl IntoIterator<Item = StepId>) -> StepId {
        let steps: Vec<StepId> = steps.into_iter().filter(|&step| step != NOTHING).collect();
        match steps[..] {
            [] => NOTHING,
            [only] => only,
            _ => self.step(Step::Sequence(steps)),
        }
    }

    pub fn branch(&mut self, condition: ExpressionId, then: StepId, otherwise: StepId) -> StepId {
        match self.known(condition) {
            _ if then == otherwise => then,
            Some(Constant::Bool(true)) => then,
            Some(_) => otherwise,
            None => self.step(Step::If { condition, then, otherwise }),
        }
    }

    pub fn assign(&mut self, variable: VariableId, value: ExpressionId) -> StepId {
        if let Some(so_far) = self.assigned.get_mut(&self.program.variables[variable.0].name) {
            *so_far = either(so_far, &self.possible[value.0]);
        }
        self.step(Step::Assign(variable, value))
    }

    pub fn assign_constant(&mut self, variable: VariableId, value: Constant) -> StepId {
        let value = self.constant(value);
        self.assign(variable, value)
    }

    /// Works out all the values before it changes any variable, since they may depend on those.
    pub fn assign_together(&mut self, pairs: &[(VariableId, ExpressionId)]) -> StepId {
        let last_unknown = pairs.iter().rposition(|&(_, value)| self.known(value).is_none());
        let (mut first, mut later) = (Vec::new(), Vec::new());
        for (index, &(variable, mut value)) in pairs.iter().enumerate() {
            if Some(index) == last_unknown {
                first.push(self.assign(variable, value));
                continue;
            }
            if self.known(value).is_none() {
                let spare = self.blank(&format!("next {}", self.program.variables[variable.0].name), self.kind(value));
                first.push(self.assign(spare, value));
                value = self.get(spare);
            }
            later.push(self.assign(variable, value));
        }
        self.sequence(first.into_iter().chain(later))
    }

    pub fn increase(&mut self, variable: VariableId, by: i32) -> StepId {
        let arguments = [self.get(variable), self.int(by)];
        let sum = self.call(Function::Add, &arguments);
        self.assign(variable, sum)
    }
}

fn either(a: &Possible, b: &Possible) -> Possible {
    Some(a.as_ref()? | b.as_ref()?).filter(|both| both.len() <= MOST_POSSIBILITIES)
}
