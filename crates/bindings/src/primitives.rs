//! The Rust types that stand for the engine's primitives: numbers, `glam`'s vectors, and a few more.

use std::borrow::Cow;

use glam::*;
use resobridge_link::{Field, Value, ValueKind};

use crate::generated::{NotNull, spell};
use crate::{
    BoundingBox, Color, Color32, ColorX, DateTime, Decimal, DictionaryKey, EngineType, FieldValue, IntRect, Is, Null,
    Primitive, Rect, ReferenceType, TimeSpan, ValueType,
};

/// The engine's `Uri`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uri(pub Option<String>);

/// The engine's `Type`: the wire spelling of a type.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TypeName(pub Option<String>);

impl TypeName {
    /// The name of `T`.
    pub fn of<T: EngineType>() -> Self {
        Self(Some(T::type_name().into_owned()))
    }
}

/// What a `string` or `Uri` field can be set to: text, an `Option` of text, or [`Null`].
pub trait TextValue {
    /// The text, if any.
    fn into_text(self) -> Option<String>;
}

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl TextValue for $text {
            fn into_text(self) -> Option<String> {
                Some(self.into())
            }
        }
    )*};
}
texts!(&str, String, &String, Cow<'_, str>);

impl<T: TextValue> TextValue for Option<T> {
    fn into_text(self) -> Option<String> {
        self.and_then(T::into_text)
    }
}

impl TextValue for Null {
    fn into_text(self) -> Option<String> {
        None
    }
}

impl TextValue for Uri {
    fn into_text(self) -> Option<String> {
        self.0
    }
}

macro_rules! primitive {
    ($rust:ty, $kind:ident, $category:ident, $into_value:expr) => {
        impl Primitive for $rust {
            const KIND: ValueKind = ValueKind::$kind;

            fn into_value(self) -> Value {
                $into_value(self)
            }
        }

        impl FieldValue for $rust {
            fn into_field(self) -> Field {
                Field::Value(self.into_value())
            }
        }

        impl EngineType for $rust {
            fn type_name() -> Cow<'static, str> {
                Self::KIND.name().into()
            }
        }

        impl Is<$rust> for $rust {}
        impl $category for $rust {}
    };
}

macro_rules! value_types {
    ($($kind:ident = $rust:ident),* $(,)?) => {
        $(
            primitive!($rust, $kind, ValueType, Value::from);

            impl NotNull for $rust {
                fn nullable_field(value: Option<Self>) -> Field {
                    Field::Nullable(Self::KIND, value.map(Value::from))
                }
            }
        )*

        /// Tells the generator the Rust name of each primitive value type.
        pub const VALUE_TYPES: &[(ValueKind, &str)] = &[$((ValueKind::$kind, stringify!($rust))),*];
    };
}

value_types! {
    Bool = bool, Bool2 = BVec2, Bool3 = BVec3, Bool4 = BVec4,
    Byte = u8, Byte2 = U8Vec2, Byte3 = U8Vec3, Byte4 = U8Vec4,
    SByte = i8, SByte2 = I8Vec2, SByte3 = I8Vec3, SByte4 = I8Vec4,
    Short = i16, Short2 = I16Vec2, Short3 = I16Vec3, Short4 = I16Vec4,
    UShort = u16, UShort2 = U16Vec2, UShort3 = U16Vec3, UShort4 = U16Vec4,
    Int = i32, Int2 = IVec2, Int3 = IVec3, Int4 = IVec4,
    UInt = u32, UInt2 = UVec2, UInt3 = UVec3, UInt4 = UVec4,
    Long = i64, Long2 = I64Vec2, Long3 = I64Vec3, Long4 = I64Vec4,
    ULong = u64, ULong2 = U64Vec2, ULong3 = U64Vec3, ULong4 = U64Vec4,
    Float = f32, Float2 = Vec2, Float3 = Vec3, Float4 = Vec4, FloatQ = Quat,
    Double = f64, Double2 = DVec2, Double3 = DVec3, Double4 = DVec4, DoubleQ = DQuat,
    Float2x2 = Mat2, Float3x3 = Mat3, Float4x4 = Mat4,
    Double2x2 = DMat2, Double3x3 = DMat3, Double4x4 = DMat4,
    Decimal = Decimal, Char = char, DateTime = DateTime, TimeSpan = TimeSpan,
    Color = Color, Color32 = Color32, ColorX = ColorX,
    Rect = Rect, IntRect = IntRect, BoundingBox = BoundingBox,
}
primitive!(String, String, ReferenceType, Value::from);
primitive!(Uri, Uri, ReferenceType, |uri: Uri| Value::Uri(uri.0));

impl EngineType for TypeName {
    fn type_name() -> Cow<'static, str> {
        "Type".into()
    }
}

impl FieldValue for TypeName {
    fn into_field(self) -> Field {
        Field::Type(self.0)
    }
}

impl Is<TypeName> for TypeName {}
impl ReferenceType for TypeName {}

impl<T: EngineType + ValueType> EngineType for Option<T> {
    fn type_name() -> Cow<'static, str> {
        format!("{}?", T::type_name()).into()
    }
}

impl<T: NotNull> FieldValue for Option<T> {
    fn into_field(self) -> Field {
        T::nullable_field(self)
    }
}

impl<T> Is<Option<T>> for Option<T> {}

macro_rules! keys {
    ($($rust:ty),*) => {$(
        impl DictionaryKey for $rust {
            const KEY_TYPE: &'static str = Self::KIND.name();

            fn into_key(self) -> Cow<'static, str> {
                self.to_string().into()
            }
        }
    )*};
}
keys!(String, bool, u8, i8, i16, u16, i32, u32, i64, u64);

macro_rules! harmonics {
    ($($name:ident = $count:literal),*) => {$(
        #[doc = concat!("Spherical harmonics of ", $count, " coefficients.")]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name<T>(pub [T; $count]);

        impl<T: EngineType + ValueType> EngineType for $name<T> {
            fn type_name() -> Cow<'static, str> {
                spell(concat!("[Elements.Core]Elements.Core.", stringify!($name), "<>"), &[T::type_name()])
            }
        }

        impl<T: Primitive> FieldValue for $name<T> {
            fn into_field(self) -> Field {
                Field::Harmonics(self.0.map(T::into_value).into())
            }
        }

        impl<T> Is<$name<T>> for $name<T> {}
        impl<T> ValueType for $name<T> {}
    )*};
}
harmonics!(SphericalHarmonicsL1 = 4, SphericalHarmonicsL2 = 9, SphericalHarmonicsL3 = 16, SphericalHarmonicsL4 = 25);
