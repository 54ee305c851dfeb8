//! The operations whose results follow from their inputs alone.

use std::f32::consts::{E, LN_2, LN_10, PI, TAU};

use glam::Vec4;
use resobridge_scene::behaviour::program::{Constant, ExpressionId, Function, Kind};

use super::draft::Draft;
use super::formula::formula;
use super::reader::{Reader, UNSUPPORTED, no_output};
use crate::gltf::Result;

const FLOATS: &[Kind] = &[Kind::Float, Kind::Float2, Kind::Float3, Kind::Float4, Kind::Matrix];
const NUMBERS: &[Kind] = &[Kind::Int, Kind::Float, Kind::Float2, Kind::Float3, Kind::Float4, Kind::Matrix];
const VECTORS: &[Kind] = &[Kind::Float2, Kind::Float3, Kind::Float4];
const SCALARS: &[Kind] = &[Kind::Int, Kind::Float];
const LOGICAL: &[Kind] = &[Kind::Bool, Kind::Int];
const SOCKETS: [&str; 16] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p"];

/// How near to 1 a cosine must be for its angle to count as none.
const PARALLEL: f32 = 1.0 - 1e-6;

/// From the inputs `a`, `b` and `c`. Those that the operation lacks repeat `a`.
type Rule = fn(&mut Draft, [ExpressionId; 3]) -> ExpressionId;

/// An operation that goes number by number: how many inputs it has, their kinds, and its rule.
fn by_numbers(name: &str) -> Option<(usize, &'static [Kind], Rule)> {
    Some(match name {
        "abs" => (1, NUMBERS, |d, [a, ..]| formula!(d, Abs(a))),
        "sign" => (1, NUMBERS, |d, [a, ..]| formula!(d, Sign(a))),
        "neg" => (1, NUMBERS, |d, [a, ..]| formula!(d, Multiply(a, { -1.0 }))),
        "trunc" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Sign(a), Floor(Abs(a))))),
        "round" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Sign(a), Floor(Add(Abs(a), 0.5))))),
        "floor" => (1, FLOATS, |d, [a, ..]| formula!(d, Floor(a))),
        "ceil" => (1, FLOATS, |d, [a, ..]| formula!(d, Ceil(a))),
        "fract" => (1, FLOATS, |d, [a, ..]| formula!(d, Subtract(a, Floor(a)))),
        "add" => (2, NUMBERS, |d, [a, b, _]| formula!(d, Add(a, b))),
        "sub" => (2, NUMBERS, |d, [a, b, _]| formula!(d, Subtract(a, b))),
        "mul" => (2, NUMBERS, |d, [a, b, _]| formula!(d, Multiply(a, b))),
        "div" => (2, NUMBERS, |d, [a, b, _]| divide(d, Function::Divide, a, b)),
        "rem" => (2, NUMBERS, |d, [a, b, _]| divide(d, Function::Remainder, a, b)),
        "min" => (2, NUMBERS, |d, [a, b, _]| formula!(d, Min(a, b))),
        "max" => (2, NUMBERS, |d, [a, b, _]| formula!(d, Max(a, b))),
        "clamp" => (3, NUMBERS, |d, [a, b, c]| d.clamp(a, b, c)),
        "saturate" => (1, FLOATS, |d, [a, ..]| formula!(d, Min(Max(a, 0.0), 1.0))),
        "mix" => (3, FLOATS, |d, [a, b, c]| d.mix(a, b, c)),
        "smoothstep" => (3, FLOATS, |d, [a, b, c]| {
            let t = formula!(d, Min(Max(Divide(Subtract(c, Min(a, b)), Abs(Subtract(b, a))), 0.0), 1.0));
            formula!(d, Multiply(Multiply(t, t), Subtract(3.0, Multiply(2.0, t))))
        }),
        "rad" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(a, { PI / 180.0 }))),
        "deg" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(a, { 180.0 / PI }))),
        "sin" => (1, FLOATS, |d, [a, ..]| formula!(d, Sin(a))),
        "cos" => (1, FLOATS, |d, [a, ..]| formula!(d, Cos(a))),
        "tan" => (1, FLOATS, |d, [a, ..]| formula!(d, Tan(a))),
        "asin" => (1, FLOATS, |d, [a, ..]| formula!(d, Asin(a))),
        "acos" => (1, FLOATS, |d, [a, ..]| formula!(d, Acos(a))),
        "atan" => (1, FLOATS, |d, [a, ..]| formula!(d, Atan2(a, 1.0))),
        "atan2" => (2, FLOATS, |d, [a, b, _]| formula!(d, Atan2(a, b))),
        "sinh" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Subtract(Exp(a), Exp(Subtract(0.0, a))), 0.5))),
        "cosh" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Add(Exp(a), Exp(Subtract(0.0, a))), 0.5))),
        "tanh" => (1, FLOATS, |d, [a, ..]| formula!(d, Subtract(1.0, Divide(2.0, Add(Exp(Add(a, a)), 1.0))))),
        "asinh" => {
            (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Sign(a), Log(Add(Abs(a), Sqrt(Add(Multiply(a, a), 1.0)))))))
        }
        "acosh" => (1, FLOATS, |d, [a, ..]| formula!(d, Log(Add(a, Sqrt(Subtract(Multiply(a, a), 1.0)))))),
        "atanh" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Log(Divide(Add(1.0, a), Subtract(1.0, a))), 0.5))),
        "exp" => (1, FLOATS, |d, [a, ..]| formula!(d, Exp(a))),
        "log" => (1, FLOATS, |d, [a, ..]| formula!(d, Log(a))),
        "log2" => (1, FLOATS, |d, [a, ..]| formula!(d, Divide(Log(a), LN_2))),
        "log10" => (1, FLOATS, |d, [a, ..]| formula!(d, Divide(Log(a), LN_10))),
        "sqrt" => (1, FLOATS, |d, [a, ..]| formula!(d, Sqrt(a))),
        "cbrt" => (1, FLOATS, |d, [a, ..]| formula!(d, Multiply(Sign(a), Pow(Abs(a), { 1.0 / 3.0 })))),
        "pow" => (2, FLOATS, |d, [a, b, _]| formula!(d, Pow(a, b))),
        _ => return None,
    })
}

/// Likewise, for an operation on whole values whose inputs are all of one kind.
fn on_wholes(name: &str) -> Option<(usize, &'static [Kind], Rule)> {
    Some(match name {
        "lt" => (2, SCALARS, |d, [a, b, _]| formula!(d, Less(a, b))),
        "le" => (2, SCALARS, |d, [a, b, _]| formula!(d, LessOrEqual(a, b))),
        "gt" => (2, SCALARS, |d, [a, b, _]| formula!(d, Less(b, a))),
        "ge" => (2, SCALARS, |d, [a, b, _]| formula!(d, LessOrEqual(b, a))),
        "isnan" => (1, &[Kind::Float], |d, [a, ..]| formula!(d, IsNaN(a))),
        "isinf" => (1, &[Kind::Float], |d, [a, ..]| formula!(d, Less({ f32::MAX }, Abs(a)))),
        "not" => (1, LOGICAL, |d, [a, ..]| formula!(d, Not(a))),
        "and" => (2, LOGICAL, |d, [a, b, _]| formula!(d, And(a, b))),
        "or" => (2, LOGICAL, |d, [a, b, _]| formula!(d, Or(a, b))),
        "xor" => (2, LOGICAL, |d, [a, b, _]| formula!(d, Xor(a, b))),
        "asr" => (2, &[Kind::Int], |d, [a, b, _]| formula!(d, ShiftRight(a, b))),
        "lsl" => (2, &[Kind::Int], |d, [a, b, _]| formula!(d, ShiftLeft(a, b))),
        "length" => (1, VECTORS, |d, [a, ..]| d.length(a)),
        "dot" => (2, VECTORS, |d, [a, b, _]| formula!(d, Dot(a, b))),
        "cross" => (2, &[Kind::Float3], |d, [a, b, _]| formula!(d, Cross(a, b))),
        "transpose" => (1, &[Kind::Matrix], |d, [a, ..]| formula!(d, Transpose(a))),
        "determinant" => (1, &[Kind::Matrix], |d, [a, ..]| formula!(d, Determinant(a))),
        "matmul" => (2, &[Kind::Matrix], |d, [a, b, _]| formula!(d, MatrixProduct(a, b))),
        "quatmul" => (2, &[Kind::Float4], |d, [a, b, _]| formula!(d, RotationProduct(a, b))),
        "quatconjugate" => (1, &[Kind::Float4], |d, [a, ..]| {
            let signs = d.constant(Constant::Float4(Vec4::NEG_ONE.with_w(1.0)));
            formula!(d, Multiply(a, signs))
        }),
        "quatanglebetween" => {
            (2, &[Kind::Float4], |d, [a, b, _]| formula!(d, Multiply(Acos(Min(Max(Dot(a, b), { -1.0 }), 1.0)), 2.0)))
        }
        "quatfromdirections" => (2, &[Kind::Float3], |d, [a, b, _]| rotation_between(d, a, b)),
        "booltoint" => (1, &[Kind::Bool], |d, [a, ..]| {
            let (one, zero) = (d.int(1), d.int(0));
            formula!(d, Select(a, one, zero))
        }),
        "booltofloat" => (1, &[Kind::Bool], |d, [a, ..]| formula!(d, Select(a, 1.0, 0.0))),
        "inttobool" => (1, &[Kind::Int], |d, [a, ..]| formula!(d, Not(Equal(a, 0.0)))),
        "inttofloat" => (1, &[Kind::Int], |d, [a, ..]| formula!(d, ToFloat(a))),
        "floattobool" => (1, &[Kind::Float], |d, [a, ..]| formula!(d, Less(0.0, Abs(a)))),
        "floattoint" => (1, &[Kind::Float], |d, [a, ..]| {
            let is_finite = d.is_finite(a);
            formula!(d, ToInt(Select(is_finite, a, 0.0)))
        }),
        _ => return None,
    })
}

impl Reader<'_, '_> {
    /// `name` is the operation's without its group, in lower case: the drafts differ in that.
    pub(super) fn calculate(&mut self, node: usize, name: &str, socket: &str) -> Result<ExpressionId> {
        match name {
            "normalize" | "inverse" => self.value_with_validity(node, name, socket),
            "extract2" | "extract3" | "extract4" | "extract4x4" => {
                let whole = self.input_of(node, "a", kind_in(name))?;
                let numbers = self.draft.numbers(whole);
                socket
                    .parse()
                    .ok()
                    .and_then(|index: usize| numbers.get(index).copied())
                    .ok_or_else(|| no_output(socket))
            }
            "matdecompose" => {
                let matrix = self.input_of(node, "a", Kind::Matrix)?;
                Ok(match socket {
                    "translation" => formula!(self.draft, PositionOf(matrix)),
                    "rotation" => formula!(self.draft, RotationOf(matrix)),
                    "scale" => formula!(self.draft, ScaleOf(matrix)),
                    "isValid" => is_invertible(&mut self.draft, matrix),
                    _ => return Err(no_output(socket)),
                })
            }
            "quattoaxisangle" => {
                let rotation = self.input_of(node, "a", Kind::Float4)?;
                let [axis, angle] = axis_and_angle(&mut self.draft, rotation);
                match socket {
                    "axis" => Ok(axis),
                    "angle" => Ok(angle),
                    _ => Err(no_output(socket)),
                }
            }
            _ => self
                .only_value(node, name)
                .and_then(|value| if socket == "value" { Ok(value) } else { Err(no_output(socket)) }),
        }
    }

    fn only_value(&mut self, node: usize, name: &str) -> Result<ExpressionId> {
        if let Some((count, kinds, rule)) = by_numbers(name) {
            let inputs = self.like_inputs(node, count, kinds)?;
            if self.draft.kind(inputs[0]) != Kind::Matrix {
                return Ok(rule(&mut self.draft, inputs));
            }
            let columns = [0, 1, 2, 3].map(|index| {
                let columns = inputs.map(|matrix| self.draft.component(matrix, index));
                rule(&mut self.draft, columns)
            });
            return Ok(self.draft.call(Function::Combine, &columns));
        }
        if let Some((count, kinds, rule)) = on_wholes(name) {
            let inputs = self.like_inputs(node, count, kinds)?;
            return Ok(rule(&mut self.draft, inputs));
        }
        Ok(match name {
            "e" => self.draft.float(E),
            "pi" => self.draft.float(PI),
            "tau" => self.draft.float(TAU),
            "inf" => self.draft.float(f32::INFINITY),
            "nan" => self.draft.float(f32::NAN),
            "eq" => {
                let [a, b] = self.pair(node)?;
                formula!(self.draft, Equal(a, b))
            }
            "select" => {
                let (condition, [a, b]) = (self.input_of(node, "condition", Kind::Bool)?, self.pair(node)?);
                formula!(self.draft, Select(condition, a, b))
            }
            "switch" => self.switch_value(node)?,
            "combine2" | "combine3" | "combine4" | "combine4x4" => {
                let sockets = SOCKETS[..kind_in(name).width()].iter();
                let numbers: Vec<_> =
                    sockets.map(|socket| self.input_of(node, socket, Kind::Float)).collect::<Result<_>>()?;
                self.draft.combine(&numbers)
            }
            _ => self.geometry(node, name)?,
        })
    }

    fn geometry(&mut self, node: usize, name: &str) -> Result<ExpressionId> {
        use Kind::{Float, Float2, Float3, Float4, Matrix};
        Ok(match name {
            "rotate2d" => {
                let [a, angle] = self.inputs(node, [("a", Float2), ("angle", Float)])?;
                let [x, y] = [0, 1].map(|index| self.draft.component(a, index));
                let across = formula!(self.draft, Combine(Subtract(0.0, y), x));
                formula!(self.draft, Add(Multiply(a, Cos(angle)), Multiply(across, Sin(angle))))
            }
            "rotate3d" => {
                let [a, rotation] = self.inputs(node, [("a", Float3), ("rotation", Float4)])?;
                self.draft.call(Function::Rotate, &[rotation, a])
            }
            "transform" => {
                let [vector, matrix] = self.inputs(node, [("a", Float4), ("b", Matrix)])?;
                self.draft.call(Function::Transform, &[matrix, vector])
            }
            "matcompose" => {
                let parts = self.inputs(node, [("translation", Float3), ("rotation", Float4), ("scale", Float3)])?;
                self.draft.call(Function::Compose, &parts)
            }
            "quatslerp" => {
                let inputs = self.inputs(node, [("a", Float4), ("b", Float4), ("c", Float)])?;
                self.draft.call(Function::Slerp, &inputs)
            }
            "quatfromaxisangle" => {
                let [axis, angle] = self.inputs(node, [("axis", Float3), ("angle", Float)])?;
                rotation_about(&mut self.draft, axis, angle)
            }
            "quatfromangles" => self.rotation_from_angles(node)?,
            _ => return Err(UNSUPPORTED.into()),
        })
    }

    fn rotation_from_angles(&mut self, node: usize) -> Result<ExpressionId> {
        let order = self.graph.nodes[node].setting("order").as_str();
        let order = order.filter(|order| ["xyz", "xzy", "yzx", "zxy", "zyx"].contains(order)).unwrap_or("yxz");
        let mut turns = Vec::new();
        for name in order.split_inclusive(['x', 'y', 'z']) {
            let angle = self.input_of(node, name, Kind::Float)?;
            let axis = self.draft.constant(Constant::Float3(["x", "y", "z"].map(|own| f32::from(own == name)).into()));
            turns.push(rotation_about(&mut self.draft, axis, angle));
        }
        Ok(formula!(self.draft, RotationProduct(RotationProduct({ turns[0] }, { turns[1] }), { turns[2] })))
    }

    fn switch_value(&mut self, node: usize) -> Result<ExpressionId> {
        let selection = self.input_of(node, "selection", Kind::Int)?;
        let mut result = self.input(node, "default")?;
        for case in self.graph.nodes[node].cases() {
            let value = self.input_of(node, &case.to_string(), self.draft.kind(result))?;
            let is_chosen = self.draft.is_int(selection, case);
            result = formula!(self.draft, Select(is_chosen, value, result));
        }
        Ok(result)
    }

    fn value_with_validity(&mut self, node: usize, name: &str, socket: &str) -> Result<ExpressionId> {
        let [value, is_valid] = if name == "inverse" {
            let matrix = self.input_of(node, "a", Kind::Matrix)?;
            [formula!(self.draft, Inverse(matrix)), is_invertible(&mut self.draft, matrix)]
        } else {
            let [vector, ..] = self.like_inputs(node, 1, VECTORS)?;
            let length = self.draft.length(vector);
            [formula!(self.draft, Divide(vector, length)), is_usable_divisor(&mut self.draft, length)]
        };
        match socket {
            "value" => Ok(formula!(self.draft, Select(is_valid, value, 0.0))),
            "isValid" => Ok(is_valid),
            _ => Err(no_output(socket)),
        }
    }

    /// `a` and `b`, of any one kind.
    fn pair(&mut self, node: usize) -> Result<[ExpressionId; 2]> {
        let a = self.input(node, "a")?;
        Ok([a, self.input_of(node, "b", self.draft.kind(a))?])
    }

    fn like_inputs(&mut self, node: usize, count: usize, kinds: &[Kind]) -> Result<[ExpressionId; 3]> {
        let mut inputs = [self.input(node, "a")?; 3];
        let kind = self.draft.kind(inputs[0]);
        if !kinds.contains(&kind) {
            return Err(format!("it does not take the type {kind:?}"));
        }
        for index in 1..count {
            inputs[index] = self.input_of(node, SOCKETS[index], kind)?;
        }
        Ok(inputs)
    }
}

/// What `combine3` makes, or `extract4x4` takes.
fn kind_in(name: &str) -> Kind {
    match name.trim_start_matches(char::is_alphabetic) {
        "2" => Kind::Float2,
        "3" => Kind::Float3,
        "4" => Kind::Float4,
        _ => Kind::Matrix,
    }
}

/// Dividing a whole number by 0 gives 0.
fn divide(d: &mut Draft, function: Function, a: ExpressionId, b: ExpressionId) -> ExpressionId {
    if d.kind(a) != Kind::Int {
        return d.call(function, &[a, b]);
    }
    let is_zero = d.is_int(b, 0);
    let divisor = formula!(d, Select(is_zero, 1.0, b));
    let result = d.call(function, &[a, divisor]);
    formula!(d, Select(is_zero, 0.0, result))
}

fn is_usable_divisor(d: &mut Draft, number: ExpressionId) -> ExpressionId {
    let is_finite = d.is_finite(number);
    formula!(d, And(Less(0.0, Abs(number)), is_finite))
}

fn is_invertible(d: &mut Draft, matrix: ExpressionId) -> ExpressionId {
    let determinant = formula!(d, Determinant(matrix));
    is_usable_divisor(d, determinant)
}

fn quaternion(d: &mut Draft, xyz: ExpressionId, w: ExpressionId) -> ExpressionId {
    let numbers = [d.numbers(xyz), vec![w]].concat();
    d.combine(&numbers)
}

fn rotation_about(d: &mut Draft, axis: ExpressionId, angle: ExpressionId) -> ExpressionId {
    let half = formula!(d, Multiply(angle, 0.5));
    let (xyz, w) = (formula!(d, Multiply(axis, Sin(half))), formula!(d, Cos(half)));
    quaternion(d, xyz, w)
}

fn axis_and_angle(d: &mut Draft, rotation: ExpressionId) -> [ExpressionId; 2] {
    let numbers = d.numbers(rotation);
    let (xyz, w, any_axis) = (d.combine(&numbers[..3]), numbers[3], d.constant(Constant::Float3(glam::Vec3::X)));
    let turns = formula!(d, Less(Abs(w), PARALLEL));
    [
        formula!(d, Select(turns, Divide(xyz, Sqrt(Subtract(1.0, Multiply(w, w)))), any_axis)),
        formula!(d, Select(turns, Multiply(Acos(w), 2.0), 0.0)),
    ]
}

/// Opposite directions are half a turn apart, around any axis across them.
fn rotation_between(d: &mut Draft, a: ExpressionId, b: ExpressionId) -> ExpressionId {
    let [x, y, z] = [0, 1, 2].map(|index| d.component(a, index));
    let across =
        formula!(d, Select(Less(Abs(z), Abs(x)), Combine(Subtract(0.0, y), x, 0.0), Combine(0.0, Subtract(0.0, z), y)));
    let are_opposite = formula!(d, Less(Dot(a, b), { -PARALLEL }));
    let xyz = formula!(d, Select(are_opposite, across, Cross(a, b)));
    let w = formula!(d, Select(are_opposite, 0.0, Add(Dot(a, b), 1.0)));
    let unscaled = quaternion(d, xyz, w);
    let length = d.length(unscaled);
    formula!(d, Divide(unscaled, length))
}
