//! The small values of the format.

use glam::{EulerRot, Quat, Vec3, Vec4};
use indexmap::IndexMap;
use serde::Deserialize;

/// A finite number.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(try_from = "f64")]
pub struct Number(pub f32);

impl TryFrom<f64> for Number {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, Self::Error> {
        Some(number as f32).filter(|number| number.is_finite()).map(Self).ok_or("expected a finite number")
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline, extend("minItems" = N, "maxItems" = N)))]
#[serde(try_from = "Vec<Number>")]
pub struct Vector<const N: usize>(#[cfg_attr(test, schemars(with = "Vec<f32>"))] pub [f32; N]);

impl<const N: usize> TryFrom<Vec<Number>> for Vector<N> {
    type Error = String;

    fn try_from(numbers: Vec<Number>) -> Result<Self, String> {
        let floats: Vec<f32> = numbers.iter().map(|number| number.0).collect();
        floats.try_into().map(Self).map_err(|_| format!("expected {N} numbers, got {}", numbers.len()))
    }
}

/// Degrees around X, Y and Z, applied in the order Z, X, Y; or a quaternion as x, y, z, w.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(extend("minItems" = 3, "maxItems" = 4)))]
#[serde(try_from = "Vec<Number>")]
pub struct Rotation(#[cfg_attr(test, schemars(with = "Vec<f32>"))] pub Quat);

impl Rotation {
    pub fn from_degrees(degrees: Vec3) -> Self {
        let [x, y, z] = degrees.as_dvec3().to_array().map(f64::to_radians);
        Self(glam::DQuat::from_euler(EulerRot::YXZ, y, x, z).as_quat())
    }
}

impl TryFrom<Vec<Number>> for Rotation {
    type Error = &'static str;

    fn try_from(numbers: Vec<Number>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [x, y, z] => Ok(Self::from_degrees(Vec3::new(x.0, y.0, z.0))),
            [x, y, z, w] => match Vec4::new(x.0, y.0, z.0, w.0) {
                // Normalising again could change the last digit of a value that came from a world.
                unit if unit.is_normalized() => Ok(Self(Quat::from_vec4(unit))),
                other => other.try_normalize().map(Quat::from_vec4).map(Self).ok_or("a quaternion cannot be zero"),
            },
            _ => Err("expected 3 angles in degrees, or the 4 numbers of a quaternion"),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a finite number, or 3 of them")]
pub enum Scale {
    Uniform(Number),
    ByAxis(Vector<3>),
}

impl From<Scale> for Vec3 {
    fn from(scale: Scale) -> Self {
        match scale {
            Scale::Uniform(factor) => Self::splat(factor.0),
            Scale::ByAxis(factors) => factors.0.into(),
        }
    }
}

/// `"#rrggbb"` or `"#rrggbbaa"`; 3 or 4 linear numbers; or `{ srgb = [...] }`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Free")]
pub struct Color(#[cfg_attr(test, schemars(with = "Free"))] pub resobridge_scene::Color);

impl TryFrom<Free> for Color {
    type Error = &'static str;

    fn try_from(value: Free) -> Result<Self, Self::Error> {
        color(&value.0).map(Self).ok_or(COLOR_FORMS)
    }
}

pub const COLOR_FORMS: &str = "expected a colour: \"#rrggbb\", 3 or 4 linear numbers, or { srgb = [r, g, b] }";

pub fn color(value: &toml::Value) -> Option<resobridge_scene::Color> {
    use resobridge_scene::Color::{Linear, Srgb};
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
            rgba(channels).map(Srgb)
        }
        toml::Value::Table(table) if table.len() == 1 => match table.get("srgb") {
            Some(channels) => rgba(numbers(channels)?).map(Srgb),
            None => rgba(numbers(table.get("linear")?)?).map(Linear),
        },
        _ => rgba(numbers(value)?).map(Linear),
    }
}

pub fn number(value: &toml::Value) -> Option<f32> {
    let wide = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
    Number::try_from(wide).ok().map(|number| number.0)
}

pub fn numbers(value: &toml::Value) -> Option<Vec<f32>> {
    value.as_array()?.iter().map(number).collect()
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct Free(#[cfg_attr(test, schemars(with = "serde_json::Value"))] pub toml::Value);

/// Values whose meaning depends on a component's type or a shader.
pub type Members = IndexMap<String, Free>;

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

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a finite number, or the least and the greatest")]
pub enum Range {
    Fixed(Number),
    /// A random value between the two.
    Between(Vector<2>),
}

impl From<Range> for [f32; 2] {
    fn from(range: Range) -> Self {
        match range {
            Range::Fixed(number) => [number.0; 2],
            Range::Between(ends) => ends.0,
        }
    }
}

macro_rules! unwrap_into {
    ($($wrapper:ty => $plain:ty),*) => {$(
        impl From<$wrapper> for $plain {
            fn from(value: $wrapper) -> Self {
                value.0.into()
            }
        }
    )*};
}

unwrap_into!(Vector<2> => glam::Vec2, Vector<3> => Vec3);

impl From<Number> for f32 {
    fn from(number: Number) -> Self {
        number.0
    }
}

impl From<Color> for resobridge_scene::Color {
    fn from(color: Color) -> Self {
        color.0
    }
}
