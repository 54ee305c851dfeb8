//! Expressions as nodes. Only those that something uses are added.

use resobridge_bindings::Target;
use resobridge_scene::behaviour::program::{Expression, ExpressionId, Form, Function, Kind};

use super::graph::{Graph, member, type_name};
use super::{Result, left_out};

pub const AXES: [&str; 4] = ["X", "Y", "Z", "W"];
const COLUMNS: [&str; 4] = ["Column0", "Column1", "Column2", "Column3"];
const A_B: &[&str] = &["A", "B"];

/// A function's node and its inputs. In the name, `<T>` stands for a type argument, and `_T` for that type as an
/// ending. It is the type of the first argument.
fn node_of(function: Function) -> (&'static str, &'static [&'static str]) {
    use Function as F;
    match function {
        F::Add => ("ValueAdd<T>", A_B),
        F::Subtract => ("ValueSub<T>", A_B),
        F::Multiply | F::MatrixProduct => ("ValueMul<T>", A_B),
        F::Divide => ("ValueDiv<T>", A_B),
        F::Remainder => ("ValueMod<T>", A_B),
        F::Min => ("ValueMin<T>", A_B),
        F::Max => ("ValueMax<T>", A_B),
        F::Abs => ("ValueAbs<T>", &["N"]),
        F::Sign => ("Sign_T", &["N"]),
        F::Floor => ("Floor_T", &["N"]),
        F::Ceil => ("Ceil_T", &["N"]),
        F::Sqrt => ("Sqrt_T", &["N"]),
        F::Pow => ("Pow_T", &["N", "Power"]),
        F::Exp => ("Exp_T", &["N"]),
        F::Log => ("Log_T", &["N"]),
        F::Sin => ("Sin_T", &["N"]),
        F::Cos => ("Cos_T", &["N"]),
        F::Tan => ("Tan_T", &["N"]),
        F::Asin => ("Asin_T", &["N"]),
        F::Acos => ("Acos_T", &["N"]),
        F::Atan2 => ("Atan2_T", &["Y", "X"]),
        F::Equal => ("ValueEquals<T>", A_B),
        F::Less => ("ValueLessThan<T>", A_B),
        F::LessOrEqual => ("ValueLessOrEqual<T>", A_B),
        F::IsNaN => ("IsNaN_T", &["Value"]),
        F::Not => ("NOT_T", &["A"]),
        F::And => ("AND_T", A_B),
        F::Or => ("OR_T", A_B),
        F::Xor => ("XOR_T", A_B),
        F::ShiftLeft => ("ShiftLeft_T", &["A", "Shift"]),
        F::ShiftRight => ("ShiftRight_T", &["A", "Shift"]),
        F::Select => ("ValueConditional<T>", &["Condition", "OnTrue", "OnFalse"]),
        F::ToInt => ("Cast_float_To_int", &["Input"]),
        F::ToFloat => ("Cast_int_To_float", &["Input"]),
        F::Combine => ("Pack_T", &AXES),
        F::Component(_) => ("Unpack_T", &["V"]),
        F::Dot => ("Dot_T", A_B),
        F::Cross => ("Cross_T", A_B),
        F::RotationProduct => ("ValueMul<floatQ>", A_B),
        F::Rotate => ("Mul_FloatQ_Float3", A_B),
        F::Slerp => ("Slerp_floatQ", &["From", "To", "Lerp"]),
        F::Compose => ("ComposeTRS_Float4x4", &["Position", "Rotation", "Scale"]),
        F::PositionOf => ("Decomposed_Position_T", &["A"]),
        F::RotationOf => ("Decomposed_Rotation_T", &["A"]),
        F::ScaleOf => ("Decomposed_Scale_T", &["A"]),
        F::Transform => ("Mul_Float4x4_Float4", A_B),
        F::Inverse => ("Inverse_T", &["A"]),
        F::Transpose => ("Transpose_T", &["A"]),
        F::Determinant => ("Determinant_T", &["A"]),
        F::Random => ("RandomFloat", &["Min", "Max"]),
        F::Time => ("WorldTimeFloat", &[]),
        F::FrameTime => ("DeltaTime", &[]),
    }
}

/// Whether the engine takes and gives this function's `Float4`s as quaternions.
fn is_on_rotations(function: Function) -> bool {
    use Function as F;
    matches!(function, F::RotationProduct | F::Rotate | F::Slerp | F::Compose | F::RotationOf)
}

pub fn for_kind(pattern: &str, kind: Kind) -> String {
    let held = type_name(kind);
    match pattern.strip_suffix("_T") {
        Some(stem) => format!("{stem}_{}{}", held[..1].to_uppercase(), &held[1..]),
        None => pattern.replace("<T>", &format!("<{held}>")),
    }
}

impl Graph<'_, '_, '_> {
    /// Chains of expressions can be long, so this keeps its own stack.
    pub fn output(&mut self, id: ExpressionId) -> Result<Target> {
        let (program, mut pending) = (self.program, vec![id]);
        while let Some(&next) = pending.last() {
            let expression = &program.expressions[next.0];
            let arguments = if let Form::Call(_, arguments) = &expression.form { &arguments[..] } else { &[] };
            match arguments.iter().find(|argument| self.outputs[argument.0].is_none()) {
                Some(&missing) if missing >= next => return Err(left_out("an expression refers to a later one")),
                Some(&missing) => pending.push(missing),
                None if self.outputs[next.0].is_some() => drop(pending.pop()),
                None => self.outputs[next.0] = Some(self.add_expression(expression)?),
            }
        }
        self.outputs[id.0].clone().ok_or_else(|| left_out("an expression has no value"))
    }

    fn add_expression(&mut self, expression: &Expression) -> Result<Target> {
        match &expression.form {
            Form::Constant(constant) => self.constant(*constant),
            Form::Variable(id) => {
                let (held, field) = self.variable(*id);
                self.read(held, &field)
            }
            Form::Read(place) => self.read_place(*place, expression.kind),
            Form::Call(function, arguments) => self.add_call(*function, arguments, expression.kind),
        }
    }

    fn add_call(&mut self, function: Function, arguments: &[ExpressionId], result: Kind) -> Result<Target> {
        let (mut inputs, mut kinds) = (Vec::new(), Vec::new());
        for &argument in arguments {
            let (kind, output) = (self.program.expressions[argument.0].kind, self.output(argument)?);
            inputs.push(if kind == Kind::Float4 && is_on_rotations(function) {
                self.as_rotation(&output)?
            } else {
                output
            });
            kinds.push(kind);
        }
        let kind = match function {
            Function::Select | Function::Combine => result,
            _ => kinds.first().copied().unwrap_or(result),
        };
        let (pattern, names) = match (function, kind) {
            (Function::Combine, Kind::Matrix) => ("PackColumns_T", &COLUMNS[..]),
            (Function::Component(_), Kind::Matrix) => ("UnpackColumns_T", &["Matrix"][..]),
            _ => node_of(function),
        };
        if function == Function::Random {
            inputs = vec![self.float(0.0)?, self.float(1.0)?];
        }
        let wires: Vec<(&str, &Target)> = names.iter().copied().zip(&inputs).collect();
        let node = self.calculation(&for_kind(pattern, kind), &wires)?;
        match function {
            Function::Component(index) => {
                Ok(member(&node, if kind == Kind::Matrix { COLUMNS[index] } else { AXES[index] }))
            }
            _ if result == Kind::Float4 && is_on_rotations(function) => self.as_vector(&node),
            _ => Ok(node),
        }
    }

    pub fn as_rotation(&mut self, vector: &Target) -> Result<Target> {
        self.calculation("Cast_float4_To_floatQ", &[("Input", vector)])
    }

    pub fn as_vector(&mut self, rotation: &Target) -> Result<Target> {
        self.calculation("Cast_floatQ_To_float4", &[("Input", rotation)])
    }
}
