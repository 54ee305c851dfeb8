//! Numbers, colours and rotations.

use glam::{DQuat, EulerRot, Quat, Vec3, Vec4};
use resobridge_scene::Color;

/// The message for what is no colour.
pub const COLOR_FORMS: &str = "expected a colour: \"#rrggbb\", 3 or 4 linear numbers, or { srgb = [r, g, b] }";

/// `"#rrggbb"` or `"#rrggbbaa"`; 3 or 4 linear numbers; or `{ srgb = [...] }`.
pub fn color(value: &toml::Value) -> Option<Color> {
    let rgba = |channels: Vec<f32>| match channels[..] {
        [r, g, b] => Some(Vec4::new(r, g, b, 1.0)),
        [r, g, b, a] => Some(Vec4::new(r, g, b, a)),
        _ => None,
    };
    match value {
        toml::Value::String(text) => {
            let digits = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16));
            let digits: Vec<u32> = digits.collect::<Option<_>>()?;
            let channels = match digits.len() {
                3 | 4 => digits.iter().map(|digit| *digit as f32 / 15.0).collect(),
                6 | 8 => digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as f32 / 255.0).collect(),
                _ => return None,
            };
            rgba(channels).map(Color::Srgb)
        }
        toml::Value::Table(table) if table.len() == 1 => match table.get("srgb") {
            Some(channels) => rgba(numbers(channels)?).map(Color::Srgb),
            None => rgba(numbers(table.get("linear")?)?).map(Color::Linear),
        },
        _ => rgba(numbers(value)?).map(Color::Linear),
    }
}

/// A finite number, whole or not.
pub fn number(value: &toml::Value) -> Option<f32> {
    let wide = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
    Some(wide as f32).filter(|number| number.is_finite())
}

/// A list of finite numbers.
pub fn numbers(value: &toml::Value) -> Option<Vec<f32>> {
    value.as_array()?.iter().map(number).collect()
}

/// Three angles in degrees, or a quaternion as x, y, z, w.
pub fn rotation(numbers: &[f32]) -> Result<Quat, &'static str> {
    match *numbers {
        [x, y, z] => Ok(rotation_from_degrees(Vec3::new(x, y, z))),
        [x, y, z, w] => match Vec4::new(x, y, z, w) {
            // Normalising again could change the last digit of a value that came from a world.
            unit if unit.is_normalized() => Ok(Quat::from_vec4(unit)),
            other => other.try_normalize().map(Quat::from_vec4).ok_or("a quaternion cannot be zero"),
        },
        _ => Err("expected 3 angles in degrees, or the 4 numbers of a quaternion"),
    }
}

/// Around X, Y and Z, applied in the order Z, X, Y.
pub fn rotation_from_degrees(degrees: Vec3) -> Quat {
    let [x, y, z] = degrees.as_dvec3().to_array().map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, y, x, z).as_quat()
}

/// The same data as JSON. Numbers that JSON lacks are spelt as ResoniteLink spells them.
pub fn json(value: &toml::Value) -> serde_json::Value {
    match value {
        toml::Value::String(text) => text.as_str().into(),
        toml::Value::Integer(whole) => (*whole).into(),
        toml::Value::Float(number) if number.is_nan() => "NaN".into(),
        toml::Value::Float(f64::INFINITY) => "Infinity".into(),
        toml::Value::Float(f64::NEG_INFINITY) => "-Infinity".into(),
        toml::Value::Float(number) => (*number).into(),
        toml::Value::Boolean(flag) => (*flag).into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(values) => values.iter().map(json).collect(),
        toml::Value::Table(table) => table.iter().map(|(key, value)| (key.clone(), json(value))).collect(),
    }
}
