//! Arithmetic on numbers, vectors and colours alike, part by part.

use glam::{BVec2, BVec3, BVec4, DVec4, Quat, Vec4};
use resobridge_link::{Color, ColorX, Value};

use super::Datum;

/// A value's parts, and how many it has. The rest are zero.
pub(super) fn parts(value: &Value) -> Option<(DVec4, usize)> {
    let one = |number: f64| (DVec4::new(number, 0.0, 0.0, 0.0), 1);
    let bits = |bits: [bool; 4]| DVec4::from_array(bits.map(f64::from));
    Some(match value {
        Value::Bool(bit) => one(f64::from(*bit)),
        Value::Byte(number) => one(f64::from(*number)),
        Value::Int(number) => one(f64::from(*number)),
        Value::UInt(number) => one(f64::from(*number)),
        Value::Long(number) => one(*number as f64),
        Value::Float(number) => one(f64::from(*number)),
        Value::Double(number) => one(*number),
        Value::Bool2(own) => (bits([own.x, own.y, false, false]), 2),
        Value::Bool3(own) => (bits([own.x, own.y, own.z, false]), 3),
        Value::Bool4(own) => (bits([own.x, own.y, own.z, own.w]), 4),
        Value::Int2(own) => (own.extend(0).extend(0).as_dvec4(), 2),
        Value::Int3(own) => (own.extend(0).as_dvec4(), 3),
        Value::Int4(own) => (own.as_dvec4(), 4),
        Value::Float2(own) => (own.extend(0.0).extend(0.0).as_dvec4(), 2),
        Value::Float3(own) => (own.extend(0.0).as_dvec4(), 3),
        Value::Float4(own) => (own.as_dvec4(), 4),
        Value::FloatQ(own) => (Vec4::from(*own).as_dvec4(), 4),
        Value::Color(Color { r, g, b, a, .. }) | Value::ColorX(ColorX { r, g, b, a, .. }) => {
            (Vec4::new(*r, *g, *b, *a).as_dvec4(), 4)
        }
        _ => return None,
    })
}

/// A value of the same type as `like`. Whole numbers are cut towards zero and wrap. What is not finite is zero.
pub(super) fn shaped(like: &Value, parts: DVec4) -> Option<Datum> {
    let whole = parts.to_array().map(|part| if part.is_finite() { part as i64 } else { 0 });
    let (ints, floats) = (glam::IVec4::from_array(whole.map(|part| part as i32)), parts.as_vec4());
    let [x, y, z, w] = parts.to_array().map(|part| part != 0.0);
    Some(match like {
        Value::Bool(_) => x.into(),
        Value::Byte(_) => (whole[0] as u8).into(),
        Value::Int(_) => ints.x.into(),
        Value::UInt(_) => (whole[0] as u32).into(),
        Value::Long(_) => whole[0].into(),
        Value::Float(_) => floats.x.into(),
        Value::Double(_) => parts.x.into(),
        Value::Bool2(_) => BVec2::new(x, y).into(),
        Value::Bool3(_) => BVec3::new(x, y, z).into(),
        Value::Bool4(_) => BVec4::new(x, y, z, w).into(),
        Value::Int2(_) => ints.truncate().truncate().into(),
        Value::Int3(_) => ints.truncate().into(),
        Value::Int4(_) => ints.into(),
        Value::Float2(_) => floats.truncate().truncate().into(),
        Value::Float3(_) => floats.truncate().into(),
        Value::Float4(_) => floats.into(),
        Value::FloatQ(_) => Quat::from_vec4(floats).into(),
        Value::Color(_) => Color::new(floats.x, floats.y, floats.z, floats.w).into(),
        Value::ColorX(like) => ColorX::new(floats.x, floats.y, floats.z, floats.w, like.profile).into(),
        _ => return None,
    })
}

pub(super) fn vector(datum: &Datum) -> Option<DVec4> {
    Some(parts(datum.value()?)?.0)
}

pub(super) fn is_whole(datum: &Datum) -> bool {
    use Value::{Byte, Int, Int2, Int3, Int4, Long, UInt};
    matches!(datum.value(), Some(Byte(_) | Int(_) | UInt(_) | Long(_) | Int2(_) | Int3(_) | Int4(_)))
}

/// The result has the type of the first operand with the most parts. A single number stands for each part.
pub(super) fn partwise<const N: usize>(operands: [Datum; N], operation: impl Fn([f64; N]) -> f64) -> Option<Datum> {
    let (mut columns, mut widest) = ([DVec4::ZERO; N], None);
    for (column, operand) in columns.iter_mut().zip(&operands) {
        let value = operand.value()?;
        let (own, count) = parts(value)?;
        *column = if count == 1 { DVec4::splat(own.x) } else { own };
        if widest.is_none_or(|(_, most)| count > most) {
            widest = Some((value, count));
        }
    }
    shaped(widest?.0, DVec4::from_array(std::array::from_fn(|part| operation(columns.map(|column| column[part])))))
}

/// Unlike `f64::clamp`, it takes any bounds.
pub(super) fn clamp(number: f64, min: f64, max: f64) -> f64 {
    number.min(max).max(min)
}

/// What is no rotation, such as the zero of a member that was not sent, turns nothing.
pub(super) fn unit(rotation: Quat) -> Quat {
    Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// Rotations go along the shorter arc. What cannot be blended stays `from` until the end.
pub(super) fn blend(from: Datum, to: Datum, share: f64) -> Datum {
    let blended = match (from.value(), to.value()) {
        (Some(Value::FloatQ(from)), Some(Value::FloatQ(to))) => {
            Some(unit(*from).as_dquat().slerp(unit(*to).as_dquat(), share).as_quat().into())
        }
        (Some(Value::Bool(_)), _) => None,
        _ => partwise([from.clone(), to.clone()], |[from, to]| from + (to - from) * share),
    };
    blended.unwrap_or(if share < 1.0 { from } else { to })
}

/// In degrees for rotations.
pub(super) fn distance(from: &Datum, to: &Datum) -> Option<f64> {
    match (from.value()?, to.value()?) {
        (Value::FloatQ(from), Value::FloatQ(to)) => Some(unit(*from).angle_between(unit(*to)).to_degrees().into()),
        _ => Some(vector(from)?.distance(vector(to)?)),
    }
}

/// The item at an index that wraps around.
pub(super) fn wrapped<T>(mut items: Vec<T>, index: i32) -> Option<T> {
    let index = i64::from(index).checked_rem_euclid(items.len() as i64)?;
    Some(items.swap_remove(index as usize))
}
