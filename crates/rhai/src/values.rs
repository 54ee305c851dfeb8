//! Between a script's values and ours.

use glam::Quat;
use resobridge_scene::Color;
use resobridge_spelling::{self as spelling, COLOR_FORMS};
use rhai::{Array, Dynamic, Map};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::Handle;
use crate::limits::{Outcome, spend};

const MAX_DEPTH: usize = 32;

/// In JSON, a handle is this and then its number.
pub const HANDLE_MARK: char = '\0';

/// `value` as a `T`, or else the error `expected`.
pub fn read<T: DeserializeOwned>(value: &Dynamic, expected: &str) -> Outcome<T> {
    serde_json::from_value(to_json(value, &mut 0)?).map_err(|_| expected.into())
}

/// `()` becomes `{}`, as in scene files. `handles` counts those that were met.
pub fn to_json(value: &Dynamic, handles: &mut usize) -> Outcome<Value> {
    nested_json(value, handles, 0)
}

fn nested_json(value: &Dynamic, handles: &mut usize, depth: usize) -> Outcome<Value> {
    spend(size_of::<Value>())?;
    if depth > MAX_DEPTH {
        return Err(format!("a value is nested more than {MAX_DEPTH} deep").into());
    }
    let mut inner = |value: &Dynamic| nested_json(value, handles, depth + 1);
    Ok(if let Ok(flag) = value.as_bool() {
        flag.into()
    } else if let Ok(whole) = value.as_int() {
        whole.into()
    } else if let Ok(number) = value.as_float() {
        Some(number).filter(|number| (*number as f32).is_finite()).ok_or("a number is not finite")?.into()
    } else if value.is_string() || value.is_char() {
        let text = value.to_string();
        spend(text.len())?;
        text.into()
    } else if value.is_unit() {
        json!({})
    } else if let Some(elements) = value.read_lock::<Array>() {
        elements.iter().map(inner).collect::<Outcome<_>>()?
    } else if let Some(map) = value.read_lock::<Map>() {
        let entry = |(key, value): (&_, &Dynamic)| -> Outcome<(String, Value)> {
            let key = ToString::to_string(key);
            spend(key.len())?;
            Ok((key, inner(value)?))
        };
        Value::Object(map.iter().map(entry).collect::<Outcome<_>>()?)
    } else if let Some(handle) = value.read_lock::<Handle>() {
        *handles += 1;
        format!("{HANDLE_MARK}{}", handle.index).into()
    } else {
        let hint = "for a node or an asset, get a handle from `context.slot_of`, `.texture`, `.mesh` or `.material`";
        return Err(format!("expected a plain value or a handle; {hint}").into());
    })
}

/// In the form that scene files are read from.
pub fn to_toml<T: DeserializeOwned>(json: &Value) -> Result<T, String> {
    T::deserialize(json).map_err(|error| error.to_string())
}

pub fn read_color(value: &Dynamic) -> Outcome<Color> {
    Ok(spelling::color(&read(value, COLOR_FORMS)?).ok_or(COLOR_FORMS)?)
}

pub fn read_rotation(value: &Dynamic) -> Outcome<Quat> {
    Ok(spelling::rotation(&read::<Vec<f32>>(value, "a rotation is a list of numbers")?)?)
}

pub fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Dynamic::from)
        }
        Value::String(text) => text.clone().into(),
        Value::Array(elements) => elements.iter().map(from_json).collect::<Array>().into(),
        Value::Object(map) => map.iter().map(|(key, value)| (key.into(), from_json(value))).collect::<Map>().into(),
    }
}

pub fn numbers(numbers: &[f32]) -> Dynamic {
    from_json(&json!(numbers))
}

/// In the form that a member takes.
pub fn color(color: Color) -> Value {
    match color {
        Color::Srgb(rgba) => json!({ "srgb": rgba.to_array() }),
        _ => json!({ "linear": color.to_linear().to_array() }),
    }
}
