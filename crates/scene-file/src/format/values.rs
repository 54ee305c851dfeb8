//! The small values of the format.

use glam::{Quat, Vec3};
use indexmap::IndexMap;
pub use resobridge_spelling::{COLOR_FORMS, color, json, number, numbers};
use resobridge_spelling::{rotation, rotation_from_degrees};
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
        Self(rotation_from_degrees(degrees))
    }
}

impl TryFrom<Vec<Number>> for Rotation {
    type Error = &'static str;

    fn try_from(numbers: Vec<Number>) -> Result<Self, Self::Error> {
        rotation(&numbers.into_iter().map(f32::from).collect::<Vec<_>>()).map(Self)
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

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct Free(#[cfg_attr(test, schemars(with = "serde_json::Value"))] pub toml::Value);

/// Values whose meaning depends on a component's type or a shader.
pub type Members = IndexMap<String, Free>;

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
