//! Between a script's values and ours.

use glam::Quat;
use resobridge_scene::Color;
use resobridge_spelling::{self as spelling, COLOR_FORMS, Turn};
use rhai::{Array, Dynamic, Map};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::Handle;
use crate::limits::{Outcome, spend};

const MAX_DEPTH: usize = 32;

/// In JSON, a handle is this and then its number.
pub const HANDLE_MARK: char = '\0';

/// Likewise for a node, a material or a texture, where those can be given.
pub const VALUE_MARK: char = '\u{1}';

/// `value` as a `T`, or else the error `expected`.
pub fn read<T: DeserializeOwned>(value: &Dynamic, expected: &str) -> Outcome<T> {
    serde_json::from_value(to_json(value, &mut 0)?).map_err(|_| expected.into())
}

/// `()` becomes `{}`, as in scene files. `handles` counts those that were met.
pub fn to_json(value: &Dynamic, handles: &mut usize) -> Outcome<Value> {
    let mut mark = |value: &Dynamic| {
        let hint = "for a node or an asset, get a handle from `context.slot_of`, `.texture`, `.mesh` or `.material`";
        let handle =
            value.read_lock::<Handle>().ok_or_else(|| format!("expected a plain value or a handle; {hint}"))?;
        *handles += 1;
        Ok(format!("{HANDLE_MARK}{}", handle.index))
    };
    nested_json(value, &mut mark, 0)
}

/// Like [`to_json`], where it is the scene's own things that can be given. They are added to `kept`.
pub fn to_json_keeping(value: &Dynamic, kept: &mut Vec<Dynamic>) -> Outcome<Value> {
    let mut mark = |value: &Dynamic| {
        if value.is::<Handle>() {
            return Err("expected a node, a material or a texture itself, and not a handle".into());
        }
        kept.push(value.clone());
        Ok(format!("{VALUE_MARK}{}", kept.len() - 1))
    };
    nested_json(value, &mut mark, 0)
}

/// `mark` gives the text that stands for anything but a plain value.
fn nested_json(value: &Dynamic, mark: &mut dyn FnMut(&Dynamic) -> Outcome<String>, depth: usize) -> Outcome<Value> {
    spend(size_of::<Value>())?;
    if depth > MAX_DEPTH {
        return Err(format!("a value is nested more than {MAX_DEPTH} deep").into());
    }
    let mut inner = |value: &Dynamic| nested_json(value, mark, depth + 1);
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
    } else {
        mark(value)?.into()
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

/// As a script would reach that part of a value.
pub fn spell_route(route: &[Turn]) -> String {
    let step = |turn: &Turn| match turn {
        Turn::Key(key) => format!(".{key}"),
        Turn::Index(index) => format!("[{index}]"),
    };
    route.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}
