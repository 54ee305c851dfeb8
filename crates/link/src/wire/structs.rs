//! The engine's primitives that glam has no type for.

use std::fmt;

use glam::{IVec2, Vec2, Vec3};
use serde::ser::{SerializeMap, Serializer};

use super::primitive::{Primitive, canonical_text, compound, show_tuple};
use crate::codec::{Json, Node, Parsed, Wire};

macro_rules! structs {
    ($($(#[$meta:meta])* $name:ident { $($field:ident: $ty:ty = $doc:literal),* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $(#[doc = $doc] pub $field: $ty,)*
        }

        impl $name {
            /// Takes every field, in order.
            pub const fn new($($field: $ty),*) -> Self {
                Self { $($field),* }
            }
        }

        compound!($name, $name::new, $($field)*);
        serde_through_wire!($name);
    )*};
}

structs! {
    /// A colour that does not say how it is encoded.
    Color { r: f32 = "Red.", g: f32 = "Green.", b: f32 = "Blue.", a: f32 = "Opacity." }
    /// A colour of one byte per channel.
    Color32 { r: u8 = "Red.", g: u8 = "Green.", b: u8 = "Blue.", a: u8 = "Opacity." }
    /// A colour that says how it is encoded. Channels may exceed 1.
    ColorX {
        r: f32 = "Red.", g: f32 = "Green.", b: f32 = "Blue.", a: f32 = "Opacity.",
        profile: ColorProfile = "How the channels are encoded."
    }
    /// A rectangle.
    Rect { position: Vec2 = "The corner with the lowest coordinates.", size: Vec2 = "Width and height." }
    /// A rectangle in whole numbers.
    IntRect { position: IVec2 = "The corner with the lowest coordinates.", size: IVec2 = "Width and height." }
    /// An axis-aligned box.
    BoundingBox { min: Vec3 = "The lowest corner.", max: Vec3 = "The highest corner." }
}

impl ColorX {
    /// A colour in linear light.
    pub const fn linear(r: f32, g: f32, b: f32, a: f32) -> Self {
        Self::new(r, g, b, a, ColorProfile::Linear)
    }

    /// A colour with sRGB-encoded red, green and blue.
    pub const fn srgb(r: f32, g: f32, b: f32, a: f32) -> Self {
        Self::new(r, g, b, a, ColorProfile::Srgb)
    }
}

/// How the numbers of a colour or texture are encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorProfile {
    /// Linear light, or data that is not colour.
    #[default]
    Linear,
    /// Red, green and blue are sRGB-encoded.
    Srgb,
    /// Opacity is sRGB-encoded too. Not for textures.
    SrgbAlpha,
}

impl ColorProfile {
    /// The engine's name for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Linear => "Linear",
            Self::Srgb => "sRGB",
            Self::SrgbAlpha => "sRGBAlpha",
        }
    }
}

impl Wire for ColorProfile {
    fn read(node: Node<'_>) -> Parsed<Self> {
        [Self::Linear, Self::Srgb, Self::SrgbAlpha]
            .into_iter()
            .find(|profile| node.is_blank() || node.text() == Some(profile.name()))
            .ok_or_else(|| node.expected("\"Linear\", \"sRGB\" or \"sRGBAlpha\""))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Primitive for ColorProfile {
    fn canonical(&self, out: &mut Vec<u8>) {
        canonical_text(self.name(), out);
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The engine's `decimal`, to the precision of an `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Decimal(f64);

impl Decimal {
    const LARGEST: f64 = 7.9e28;

    /// Clamps to the engine's range, which has no NaN (that becomes 0) and no infinity.
    pub const fn new(value: f64) -> Self {
        Self(if value.is_nan() { 0.0 } else { value.clamp(-Self::LARGEST, Self::LARGEST) })
    }

    /// The number.
    pub const fn get(self) -> f64 {
        self.0
    }
}

impl Wire for Decimal {
    fn read(node: Node<'_>) -> Parsed<Self> {
        let number = f64::read(node).ok().filter(|number| number.abs() <= Self::LARGEST);
        number.map(Self).ok_or_else(|| node.expected("a decimal"))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

impl Primitive for Decimal {
    fn canonical(&self, out: &mut Vec<u8>) {
        self.0.canonical(out);
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.show(f)
    }
}

serde_through_wire!(ColorProfile, Decimal);
