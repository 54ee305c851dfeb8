//! Calculations that are made of simpler ones.

use resobridge_scene::behaviour::program::{Constant, ExpressionId, Function, Kind};

use super::draft::Draft;

/// `formula!(draft, Add(a, Multiply(b, 2.0)))`. A plain number takes the kind of the other arguments, and Rust goes in braces.
macro_rules! formula {
    ($draft:expr, $function:ident($($operand:tt $(($($inner:tt)*))?),*)) => {{
        let operands = [$($crate::gltf::interactivity::formula::Operand::from(
            $crate::gltf::interactivity::formula::formula!($draft, $operand $(($($inner)*))?)
        )),*];
        $draft.apply(resobridge_scene::behaviour::program::Function::$function, &operands)
    }};
    ($draft:expr, { $operand:expr }) => {
        $operand
    };
    ($draft:expr, $operand:tt) => {
        $operand
    };
}
pub(super) use formula;

#[derive(Clone, Copy)]
pub enum Operand {
    Expression(ExpressionId),
    Number(f32),
}

impl From<ExpressionId> for Operand {
    fn from(value: ExpressionId) -> Self {
        Self::Expression(value)
    }
}

impl From<f32> for Operand {
    fn from(number: f32) -> Self {
        Self::Number(number)
    }
}

impl Draft {
    /// Calls `function`, with single numbers repeated to fill the kind of the widest argument.
    pub fn apply(&mut self, function: Function, operands: &[Operand]) -> ExpressionId {
        let kind_of =
            |operand: &Operand| if let Operand::Expression(id) = operand { Some(self.kind(*id)) } else { None };
        let widest =
            operands.iter().filter_map(kind_of).filter(|&kind| kind != Kind::Bool).max().unwrap_or(Kind::Float);
        let argument = |operand: &Operand| match *operand {
            Operand::Number(number) => self.constant(Constant::from_numbers(widest, &[number; 16])),
            Operand::Expression(id) if self.kind(id) == Kind::Float && function != Function::Slerp => {
                self.repeated(id, widest)
            }
            Operand::Expression(id) => id,
        };
        let arguments: Vec<ExpressionId> = operands.iter().map(argument).collect();
        self.call(function, &arguments)
    }

    fn repeated(&mut self, number: ExpressionId, kind: Kind) -> ExpressionId {
        self.combine(&vec![number; kind.width()])
    }

    /// The number, vector or matrix that has these numbers.
    pub fn combine(&mut self, numbers: &[ExpressionId]) -> ExpressionId {
        match numbers.len() {
            1 => numbers[0],
            16 => {
                let columns: Vec<ExpressionId> = numbers.chunks(4).map(|column| self.combine(column)).collect();
                self.call(Function::Combine, &columns)
            }
            _ => self.call(Function::Combine, numbers),
        }
    }

    pub fn component(&mut self, whole: ExpressionId, index: usize) -> ExpressionId {
        self.call(Function::Component(index), &[whole])
    }

    pub fn numbers(&mut self, value: ExpressionId) -> Vec<ExpressionId> {
        match self.kind(value) {
            Kind::Matrix => {
                let columns = [0, 1, 2, 3].map(|index| self.component(value, index));
                columns.into_iter().flat_map(|column| self.numbers(column)).collect()
            }
            kind if kind.width() == 1 => vec![value],
            kind => (0..kind.width()).map(|index| self.component(value, index)).collect(),
        }
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = ExpressionId>) -> ExpressionId {
        let always = self.flag(true);
        conditions.into_iter().fold(always, |so_far, condition| formula!(self, And(so_far, condition)))
    }

    pub fn is_int(&mut self, value: ExpressionId, number: i32) -> ExpressionId {
        let number = self.int(number);
        formula!(self, Equal(value, number))
    }

    pub fn is_finite(&mut self, number: ExpressionId) -> ExpressionId {
        formula!(self, LessOrEqual(Abs(number), { f32::MAX }))
    }

    pub fn is_duration(&mut self, seconds: ExpressionId) -> ExpressionId {
        formula!(self, And(LessOrEqual(0.0, seconds), LessOrEqual(seconds, { f32::MAX })))
    }

    /// The bounds may come in either order.
    pub fn clamp(&mut self, value: ExpressionId, a: ExpressionId, b: ExpressionId) -> ExpressionId {
        formula!(self, Min(Max(value, Min(a, b)), Max(a, b)))
    }

    pub fn mix(&mut self, from: ExpressionId, to: ExpressionId, share: ExpressionId) -> ExpressionId {
        formula!(self, Add(Multiply(from, Subtract(1.0, share)), Multiply(to, share)))
    }

    pub fn length(&mut self, vector: ExpressionId) -> ExpressionId {
        formula!(self, Sqrt(Dot(vector, vector)))
    }

    pub fn time(&mut self) -> ExpressionId {
        self.call(Function::Time, &[])
    }

    /// A world's clock starts again when it is opened, so a moment that was saved with it may lie ahead.
    pub fn seconds_since(&mut self, moment: ExpressionId) -> ExpressionId {
        let now = self.time();
        formula!(self, Abs(Subtract(now, moment)))
    }
}
