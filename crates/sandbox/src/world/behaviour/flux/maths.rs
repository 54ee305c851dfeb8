//! The nodes that calculate.

use std::f32::consts;

use glam::{DVec4, EulerRot, Quat, Vec3};
use resobridge_link::{ColorProfile, ColorX, Field, Value, ValueKind};
use resobridge_schema::TypeRef;

use crate::world::behaviour::kinds::Output;
use crate::world::behaviour::numbers::{blend, clamp, distance, parts, partwise, shaped, unit, vector};
use crate::world::behaviour::space::{from_euler, look_rotation};
use crate::world::behaviour::{Datum, Reader};

const AXES: [&str; 4] = ["X", "Y", "Z", "W"];
const CHANNELS: [&str; 4] = ["R", "G", "B", "A"];

/// The types that [`family`] is right for.
const PARTWISE_TYPES: [&str; 10] =
    ["Float", "Float2", "Float3", "Float4", "Double", "Int", "Int2", "Int3", "Int4", "ColorX"];

pub(super) fn node(name: &str, type_ref: &TypeRef) -> Option<Output> {
    let is_number = |name: &str| ValueKind::from_name(name).is_some_and(|kind| parts(&kind.zero()).is_some());
    if let Some((from, to)) = name.strip_prefix("Cast_").and_then(|types| types.split_once("_To_")) {
        return (is_number(from) && is_number(to)).then_some(cast);
    }
    let (stem, types) = name.split_once('_').unwrap_or_default();
    let is_in_family = types.split('_').all(|own| PARTWISE_TYPES.contains(&own));
    let is_of_numbers = type_ref.arguments().iter().all(|argument| is_number(argument.name()));
    single(name).filter(|_| is_of_numbers).or_else(|| family(stem).filter(|_| is_in_family))
}

/// By their whole name.
fn single(name: &str) -> Option<Output> {
    Some(match name {
        "ValueAdd" => |n| each(n, ["A", "B"], |[a, b]| a + b),
        "ValueSub" => |n| each(n, ["A", "B"], |[a, b]| a - b),
        "ValueMul" => |n| product(n.input("A"), n.input("B")),
        "ValueDiv" => |n| each(n, ["A", "B"], |[a, b]| a / b),
        "ValueMod" => |n| each(n, ["A", "B"], |[a, b]| a % b),
        "ValueMin" => |n| each(n, ["A", "B"], |[a, b]| a.min(b)),
        "ValueMax" => |n| each(n, ["A", "B"], |[a, b]| a.max(b)),
        "ValueAddMulti" => |n| fold(n, |a, b| partwise([a, b], |[a, b]| a + b)),
        "ValueMulMulti" => |n| fold(n, product),
        "ValueAbs" => |n| each(n, ["N"], |[x]| x.abs()),
        "ValueNegate" => |n| each(n, ["N"], |[x]| -x),
        "ValueInc" => |n| each(n, ["N"], |[x]| x + 1.0),
        "ValueDec" => |n| each(n, ["N"], |[x]| x - 1.0),
        "ValueSquare" => |n| each(n, ["N"], |[x]| x * x),
        "ValueCube" => |n| each(n, ["N"], |[x]| x * x * x),
        "ValueReciprocal" => |n| each(n, ["N"], |[x]| x.recip()),
        "ValueOneMinus" => |n| each(n, ["X"], |[x]| 1.0 - x),
        "ValueRepeat" => |n| each(n, ["N", "Length"], |[x, length]| x.rem_euclid(length)),
        "ValueClamp" => |n| each(n, ["Value", "Min", "Max"], |[x, min, max]| clamp(x, min, max)),
        "ValueLerp" | "Slerp_floatQ" => {
            |n| Some(blend(n.input("From"), n.input("To"), clamp(n.amount("Lerp"), 0.0, 1.0)))
        }
        "ValueLerpUnclamped" => |n| Some(blend(n.input("From"), n.input("To"), n.amount("Lerp"))),
        "ValueInverseLerp" => |n| float((n.amount("Value") - n.amount("From")) / (n.amount("To") - n.amount("From"))),

        "ValueLessThan" => |n| Some((n.amount("A") < n.amount("B")).into()),
        "ValueLessOrEqual" => |n| Some((n.amount("A") <= n.amount("B")).into()),
        "ValueGreaterThan" => |n| Some((n.amount("A") > n.amount("B")).into()),
        "ValueGreaterOrEqual" => |n| Some((n.amount("A") >= n.amount("B")).into()),
        "Approximately_Float" => |n| Some(((n.amount("A") - n.amount("B")).abs() <= n.amount("Epsilon")).into()),
        "IsNaN_Float" => |n| Some(n.amount("Value").is_nan().into()),
        "IsInfinity_Float" => |n| Some(n.amount("Value").is_infinite().into()),

        "ZeroOneFloat" => |n| Some(f32::from(n.take::<bool>("Boolean")).into()),
        "ZeroOneInt" => |n| Some(i32::from(n.take::<bool>("Boolean")).into()),
        "FloorToInt_Float" => |n| Some((n.amount("N").floor() as i32).into()),
        "CeilToInt_Float" => |n| Some((n.amount("N").ceil() as i32).into()),
        "RoundToInt_Float" => |n| Some((n.amount("N").round() as i32).into()),
        "Remap_Float" => remap,
        "RandomFloat" => |n| Some(blend(n.input("Min"), n.input("Max"), fastrand::f32().into())),

        "NOT_Int" => |n| Some((!n.take::<i32>("A")).into()),
        "AND_Int" => |n| Some((n.take::<i32>("A") & n.take::<i32>("B")).into()),
        "OR_Int" => |n| Some((n.take::<i32>("A") | n.take::<i32>("B")).into()),
        "XOR_Int" => |n| Some((n.take::<i32>("A") ^ n.take::<i32>("B")).into()),
        "ShiftLeft_Int" => |n| Some(n.take::<i32>("A").wrapping_shl(n.take::<i32>("Shift") as u32).into()),
        "ShiftRight_Int" => |n| Some(n.take::<i32>("A").wrapping_shr(n.take::<i32>("Shift") as u32).into()),

        "Pi" => |_| Some(consts::PI.into()),
        "Tau" => |_| Some(consts::TAU.into()),
        "e" => |_| Some(consts::E.into()),
        "DegToRad" => |_| Some(1_f32.to_radians().into()),
        "RadToDeg" => |_| Some(1_f32.to_degrees().into()),

        "Dot_Float2" | "Dot_Float3" | "Dot_Float4" => |n| float(vector(&n.input("A"))?.dot(vector(&n.input("B"))?)),
        "Magnitude_Float2" | "Magnitude_Float3" | "Magnitude_Float4" => |n| float(vector(&n.input("A"))?.length()),
        "Distance_Float" | "Distance_Float2" | "Distance_Float3" | "Distance_Float4" | "Angle_floatQ" => {
            |n| float(distance(&n.input("A"), &n.input("B"))?)
        }
        "Normalized_Float2" | "Normalized_Float3" | "Normalized_Float4" => {
            |n| shaped(n.input("A").value()?, vector(&n.input("A"))?.normalize_or_zero())
        }
        "Cross_Float3" => |n| Some(n.take::<Vec3>("A").cross(n.take("B")).into()),
        "Angle_Float3" => |n| Some(n.take::<Vec3>("A").angle_between(n.take("B")).to_degrees().into()),

        "Mul_FloatQ_Float3" => |n| Some(unit(n.take("A")).mul_vec3(n.take("B")).into()),
        "InverseRotation_floatQ" => |n| Some(unit(n.take("Q")).inverse().into()),
        "FromEuler_floatQ" => |n| Some(from_euler(n.take("Angles")).into()),
        "EulerAngles_floatQ" => euler_angles,
        "LookRotation_floatQ" => |n| Some(look_rotation(n.take("Forward"), n.take("Up"))?.into()),
        "AxisAngle_floatQ" => {
            |n| Some(Quat::from_axis_angle(direction(n, "Axis")?, n.take::<f32>("Angle").to_radians()).into())
        }
        "FromToRotation_floatQ" => |n| Some(Quat::from_rotation_arc(direction(n, "From")?, direction(n, "To")?).into()),

        "Pack_Float2" => |n| pack(n, ValueKind::Float2.zero(), AXES),
        "Pack_Float3" => |n| pack(n, ValueKind::Float3.zero(), AXES),
        "Pack_Float4" => |n| pack(n, ValueKind::Float4.zero(), AXES),
        "Pack_FloatQ" => |n| pack(n, ValueKind::FloatQ.zero(), AXES),
        "Pack_Int2" => |n| pack(n, ValueKind::Int2.zero(), AXES),
        "Pack_Int3" => |n| pack(n, ValueKind::Int3.zero(), AXES),
        "Pack_Int4" => |n| pack(n, ValueKind::Int4.zero(), AXES),
        "Pack_ColorX" => |n| pack(n, ColorX::new(0.0, 0.0, 0.0, 0.0, profile(n)?).into(), CHANNELS),
        "Unpack_Float2" | "Unpack_Float3" | "Unpack_Float4" | "Unpack_FloatQ" => |n| float(unpacked(n, AXES)?),
        "Unpack_Int2" | "Unpack_Int3" | "Unpack_Int4" => |n| Some((unpacked(n, AXES)? as i32).into()),
        "Unpack_ColorX" => unpack_colour,
        _ => return None,
    })
}

/// By what comes before their types, as `Sin` does in `Sin_Float3`.
fn family(stem: &str) -> Option<Output> {
    Some(match stem {
        "Add" => |n| each(n, ["A", "B"], |[a, b]| a + b),
        "Sub" => |n| each(n, ["A", "B"], |[a, b]| a - b),
        "Mul" => |n| each(n, ["A", "B"], |[a, b]| a * b),
        "Div" => |n| each(n, ["A", "B"], |[a, b]| a / b),
        "Pow" => |n| each(n, ["N", "Power"], |[x, power]| x.powf(power)),
        "Atan2" => |n| each(n, ["Y", "X"], |[y, x]| y.atan2(x)),
        "Sin" => |n| each(n, ["N"], |[x]| x.sin()),
        "Cos" => |n| each(n, ["N"], |[x]| x.cos()),
        "Tan" => |n| each(n, ["N"], |[x]| x.tan()),
        "Asin" => |n| each(n, ["N"], |[x]| x.asin()),
        "Acos" => |n| each(n, ["N"], |[x]| x.acos()),
        "Atan" => |n| each(n, ["N"], |[x]| x.atan()),
        "Sqrt" => |n| each(n, ["N"], |[x]| x.sqrt()),
        "Exp" => |n| each(n, ["N"], |[x]| x.exp()),
        "Log" => |n| each(n, ["N"], |[x]| x.ln()),
        "Log10" => |n| each(n, ["N"], |[x]| x.log10()),
        "Floor" => |n| each(n, ["N"], |[x]| x.floor()),
        "Ceil" => |n| each(n, ["N"], |[x]| x.ceil()),
        "Round" => |n| each(n, ["N"], |[x]| x.round()),
        "Sign" => |n| each(n, ["N"], |[x]| if x == 0.0 { 0.0 } else { x.signum() }),
        "Clamp01" => |n| each(n, ["N"], |[x]| clamp(x, 0.0, 1.0)),
        _ => return None,
    })
}

fn each<const N: usize>(node: Reader<'_>, inputs: [&str; N], operation: fn([f64; N]) -> f64) -> Option<Datum> {
    partwise(inputs.map(|name| node.input(name)), operation)
}

fn fold(node: Reader<'_>, operation: fn(Datum, Datum) -> Option<Datum>) -> Option<Datum> {
    let mut inputs = node.inputs("Inputs").into_iter();
    let first = inputs.next()?;
    inputs.try_fold(first, operation)
}

fn float(number: f64) -> Option<Datum> {
    Some((number as f32).into())
}

fn direction(node: Reader<'_>, input: &str) -> Option<Vec3> {
    node.take::<Vec3>(input).try_normalize()
}

fn product(a: Datum, b: Datum) -> Option<Datum> {
    match (a.value()?, b.value()?) {
        (Value::FloatQ(a), Value::FloatQ(b)) => Some((*a * *b).into()),
        _ => partwise([a, b], |[a, b]| a * b),
    }
}

fn remap(node: Reader<'_>) -> Option<Datum> {
    each(node, ["Value", "InMin", "InMax", "OutMin", "OutMax"], |[x, in_min, in_max, out_min, out_max]| {
        out_min + (out_max - out_min) * (x - in_min) / (in_max - in_min)
    })
}

fn euler_angles(node: Reader<'_>) -> Option<Datum> {
    let (y, x, z) = unit(node.take("Q")).to_euler(EulerRot::YXZ);
    Some(Vec3::new(x, y, z).map(f32::to_degrees).into())
}

fn cast(node: Reader<'_>) -> Option<Datum> {
    let (_, to) = node.type_name().split_once("_To_")?;
    shaped(&ValueKind::from_name(to)?.zero(), vector(&node.input("Input"))?)
}

fn pack(node: Reader<'_>, like: Value, inputs: [&str; 4]) -> Option<Datum> {
    shaped(&like, DVec4::from_array(inputs.map(|name| node.amount(name))))
}

fn unpacked(node: Reader<'_>, outputs: [&str; 4]) -> Option<f64> {
    Some(vector(&node.input("V"))?[outputs.iter().position(|name| *name == node.port)?])
}

fn profile(node: Reader<'_>) -> Option<ColorProfile> {
    let named = node.input("Profile");
    [ColorProfile::Linear, ColorProfile::Srgb, ColorProfile::SrgbAlpha]
        .into_iter()
        .find(|own| own.name() == named.text())
}

fn unpack_colour(node: Reader<'_>) -> Option<Datum> {
    if node.port == "Profile" {
        return Some(Datum::Field(Field::Enum(node.take::<ColorX>("V").profile.name().into())));
    }
    float(unpacked(node, CHANNELS)?)
}
