//! Values as a person would write them, in forms that read back exactly.

use glam::{EulerRot, Quat, Vec3};
use resobridge_link::{ColorProfile, Field, Value as Primitive};
use resobridge_scene::Transform;
use toml_edit::{Array, InlineTable, Table, Value};

use crate::engine::part_names;
use crate::format::values::Rotation;

/// TOML has no null.
pub fn null() -> Value {
    InlineTable::new().into()
}

fn number(number: f32) -> Value {
    // By way of text, since widening turns 0.1 into 0.10000000149011612.
    let wide: f64 = number.to_string().parse().unwrap_or(number.into());
    if wide.fract() == 0.0 && wide.abs() < 1e15 { (wide as i64).into() } else { wide.into() }
}

fn numbers(numbers: &[f32]) -> Value {
    numbers.iter().copied().map(number).collect()
}

pub fn position(position: Vec3) -> Value {
    numbers(&position.to_array())
}

pub fn scale(scale: Vec3) -> Value {
    if scale == Vec3::splat(scale.x) { number(scale.x) } else { position(scale) }
}

/// Angles if round ones give exactly this rotation, else the quaternion.
pub fn rotation(rotation: Quat) -> Value {
    let (y, x, z) = rotation.normalize().to_euler(EulerRot::YXZ);
    let degrees = Vec3::new(x, y, z).map(|radians| (radians.to_degrees() * 100.0).round() / 100.0);
    if Rotation::from_degrees(degrees).0 == rotation { position(degrees) } else { numbers(&rotation.to_array()) }
}

/// A node's table with what differs from a new node.
pub fn node(name: &str, pose: Transform, active: bool) -> Table {
    let rest = Transform::IDENTITY;
    let keys = [
        Some(("name", name.into())),
        (pose.position != rest.position).then(|| ("position", position(pose.position))),
        (pose.rotation != rest.rotation).then(|| ("rotation", rotation(pose.rotation))),
        (pose.scale != rest.scale).then(|| ("scale", scale(pose.scale))),
        (!active).then(|| ("active", false.into())),
    ];
    keys.into_iter().flatten().collect()
}

pub fn field(field: &Field) -> Option<Value> {
    Some(match field {
        Field::Value(value) | Field::Nullable(_, Some(value)) => primitive(value),
        Field::Nullable(_, None) | Field::NullableEnum(None) | Field::Type(None) => null(),
        Field::Array(_, values) | Field::Harmonics(values) => values.iter().map(primitive).collect(),
        Field::Enum(name) | Field::NullableEnum(Some(name)) => name.as_ref().into(),
        Field::Type(Some(name)) => name.into(),
        // The position moves by itself, so it is no edit.
        Field::Playback(state) => {
            let keys = [
                ("play", state.play.map(Value::from)),
                ("loop", state.looping.map(Value::from)),
                ("speed", state.speed.map(number)),
            ];
            keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
        }
        _ => return None,
    })
}

fn primitive(value: &Primitive) -> Value {
    match value {
        Primitive::Float(float) => number(*float),
        Primitive::FloatQ(quaternion) if quaternion.is_normalized() => rotation(*quaternion),
        Primitive::ColorX(color) if [color.r, color.g, color.b, color.a].iter().all(|channel| channel.is_finite()) => {
            let channels = numbers(&[color.r, color.g, color.b, color.a]);
            match color.profile {
                ColorProfile::Linear => channels,
                ColorProfile::Srgb => InlineTable::from_iter([("srgb", channels)]).into(),
                _ => from_json(&value.to_json()),
            }
        }
        Primitive::ULong(large) if i64::try_from(*large).is_err() => large.to_string().into(),
        Primitive::FloatQ(_) => from_json(&value.to_json()),
        _ => {
            let json = value.to_json();
            part_names(value.kind())
                .map_or_else(|| from_json(&json), |names| names.iter().map(|name| from_json(&json[name])).collect())
        }
    }
}

fn from_json(json: &serde_json::Value) -> Value {
    match json {
        serde_json::Value::Null => null(),
        serde_json::Value::Bool(flag) => (*flag).into(),
        serde_json::Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::from)
        }
        serde_json::Value::String(text) => text.into(),
        serde_json::Value::Array(values) => values.iter().map(from_json).collect::<Array>().into(),
        serde_json::Value::Object(parts) => parts.iter().map(|(key, part)| (key.as_str(), from_json(part))).collect(),
    }
}
