//! The table of the engine's primitives.

use std::{borrow::Borrow, fmt};

use glam::*;
use serde::{Deserialize, Serialize, Serializer};

use super::primitive::Primitive;
use super::{BoundingBox, Color, Color32, ColorX, DateTime, Decimal, IntRect, Rect, TimeSpan};
use crate::codec::{Node, ParseError, Parsed, Tape, Wire};

macro_rules! values {
    ($($variant:ident($stored:ty) = $name:literal $(from $plain:ty)?,)*) => {
        /// A value of one of the engine's primitive types.
        ///
        /// It serializes bare, as in a member's `value`, so reading it back takes a kind: [`Value::from_json`].
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Value {
            $(#[doc = concat!("`", $name, "`")] $variant($stored),)*
        }

        /// One of the engine's primitive types.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum ValueKind {
            $(#[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl ValueKind {
            /// Every kind.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The engine's name for the type, such as `float3`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// The kind with this exact name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn read_unchecked(self, node: Node<'_>) -> Parsed<Value> {
                match self {
                    $(Self::$variant => Wire::read(node).map(Value::$variant),)*
                }
            }
        }

        impl Value {
            /// Its type.
            pub const fn kind(&self) -> ValueKind {
                match self {
                    $(Self::$variant(_) => ValueKind::$variant,)*
                }
            }
        }

        impl Primitive for Value {
            fn canonical(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant(value) => value.canonical(out),)*
                }
            }

            fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$variant(value) => value.show(f),)*
                }
            }
        }

        impl Serialize for Value {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(value) => value.write(serializer),)*
                }
            }
        }

        $($(
            impl From<$plain> for Value {
                fn from(value: $plain) -> Self {
                    Self::$variant(value.into())
                }
            }

            impl TryFrom<&Value> for $plain {
                /// The kind that the value has instead.
                type Error = ValueKind;

                fn try_from(value: &Value) -> Result<Self, ValueKind> {
                    match value {
                        Value::$variant(value) => Ok(Borrow::<Self>::borrow(value).clone()),
                        other => Err(other.kind()),
                    }
                }
            }
        )?)*
    };
}

values! {
    Bool(bool) = "bool" from bool,
    Byte(u8) = "byte" from u8,
    SByte(i8) = "sbyte" from i8,
    Short(i16) = "short" from i16,
    UShort(u16) = "ushort" from u16,
    Int(i32) = "int" from i32,
    UInt(u32) = "uint" from u32,
    Long(i64) = "long" from i64,
    ULong(u64) = "ulong" from u64,
    Float(f32) = "float" from f32,
    Double(f64) = "double" from f64,
    Decimal(Decimal) = "decimal" from Decimal,
    Char(char) = "char" from char,
    String(Option<String>) = "string" from Option<String>,
    Uri(Option<String>) = "Uri",
    DateTime(DateTime) = "DateTime" from DateTime,
    TimeSpan(TimeSpan) = "TimeSpan" from TimeSpan,
    Bool2(BVec2) = "bool2" from BVec2,
    Bool3(BVec3) = "bool3" from BVec3,
    Bool4(BVec4) = "bool4" from BVec4,
    Byte2(U8Vec2) = "byte2" from U8Vec2,
    Byte3(U8Vec3) = "byte3" from U8Vec3,
    Byte4(U8Vec4) = "byte4" from U8Vec4,
    SByte2(I8Vec2) = "sbyte2" from I8Vec2,
    SByte3(I8Vec3) = "sbyte3" from I8Vec3,
    SByte4(I8Vec4) = "sbyte4" from I8Vec4,
    Short2(I16Vec2) = "short2" from I16Vec2,
    Short3(I16Vec3) = "short3" from I16Vec3,
    Short4(I16Vec4) = "short4" from I16Vec4,
    UShort2(U16Vec2) = "ushort2" from U16Vec2,
    UShort3(U16Vec3) = "ushort3" from U16Vec3,
    UShort4(U16Vec4) = "ushort4" from U16Vec4,
    Int2(IVec2) = "int2" from IVec2,
    Int3(IVec3) = "int3" from IVec3,
    Int4(IVec4) = "int4" from IVec4,
    UInt2(UVec2) = "uint2" from UVec2,
    UInt3(UVec3) = "uint3" from UVec3,
    UInt4(UVec4) = "uint4" from UVec4,
    Long2(I64Vec2) = "long2" from I64Vec2,
    Long3(I64Vec3) = "long3" from I64Vec3,
    Long4(Box<I64Vec4>) = "long4" from I64Vec4,
    ULong2(U64Vec2) = "ulong2" from U64Vec2,
    ULong3(U64Vec3) = "ulong3" from U64Vec3,
    ULong4(Box<U64Vec4>) = "ulong4" from U64Vec4,
    Float2(Vec2) = "float2" from Vec2,
    Float3(Vec3) = "float3" from Vec3,
    Float4(Vec4) = "float4" from Vec4,
    Double2(DVec2) = "double2" from DVec2,
    Double3(DVec3) = "double3" from DVec3,
    Double4(Box<DVec4>) = "double4" from DVec4,
    FloatQ(Quat) = "floatQ" from Quat,
    DoubleQ(Box<DQuat>) = "doubleQ" from DQuat,
    Float2x2(Mat2) = "float2x2" from Mat2,
    Float3x3(Box<Mat3>) = "float3x3" from Mat3,
    Float4x4(Box<Mat4>) = "float4x4" from Mat4,
    Double2x2(Box<DMat2>) = "double2x2" from DMat2,
    Double3x3(Box<DMat3>) = "double3x3" from DMat3,
    Double4x4(Box<DMat4>) = "double4x4" from DMat4,
    Color(Color) = "color" from Color,
    Color32(Color32) = "color32" from Color32,
    ColorX(ColorX) = "colorX" from ColorX,
    Rect(Rect) = "Rect" from Rect,
    IntRect(IntRect) = "IntRect" from IntRect,
    BoundingBox(BoundingBox) = "BoundingBox" from BoundingBox,
}

impl ValueKind {
    /// The value with every part zero, false or null. For a quaternion or matrix that is not the identity.
    pub fn zero(self) -> Value {
        self.read_unchecked(Node::absent()).expect("every primitive reads as zero when absent")
    }

    /// Whether the type holds null by itself, and so has no `?` form.
    #[doc(hidden)]
    pub const fn accepts_null(self) -> bool {
        matches!(self, Self::String | Self::Uri)
    }

    pub(crate) fn read(self, node: Node<'_>) -> Parsed<Value> {
        match self.read_unchecked(node)? {
            Value::Uri(Some(uri)) if node.strict && !has_scheme(&uri) => Err(node.expected("an absolute URI or null")),
            value => Ok(value),
        }
    }

    pub(crate) fn read_nullable(self, node: Node<'_>) -> Parsed<Option<Value>> {
        if node.is_null() { Ok(None) } else { self.read(node).map(Some) }
    }
}

fn has_scheme(uri: &str) -> bool {
    uri.split_once(':').is_some_and(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+.-_".contains(letter))
    })
}

impl Value {
    /// Reads the bare JSON form of a value, which must be complete and have nothing extra.
    pub fn from_json(kind: ValueKind, json: &serde_json::Value) -> Result<Self, ParseError> {
        kind.read(Tape::deserialize(json).map_err(ParseError::new)?.strict())
    }

    /// The bare JSON form, with floats in their shortest spelling.
    pub fn to_json(&self) -> serde_json::Value {
        // By way of text, since `to_value` widens 0.1_f32 to 0.10000000149011612.
        serde_json::to_string(self).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(Some(text))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f)
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
