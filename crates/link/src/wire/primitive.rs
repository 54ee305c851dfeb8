//! What every primitive can do, and how numbers and glam's types do it.

use std::fmt;

use glam::*;
use serde::ser::{SerializeMap, Serializer};

use crate::codec::{Json, Node, Parsed, Wire};

pub(crate) trait Primitive {
    /// Appends bytes that are equal exactly for values that the engine holds equal. This is a stored format.
    fn canonical(&self, out: &mut Vec<u8>);

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

pub(crate) fn canonical_count(count: usize, out: &mut Vec<u8>) {
    out.extend((count as u32).to_le_bytes());
}

pub(crate) fn canonical_text(text: &str, out: &mut Vec<u8>) {
    canonical_count(text.len(), out);
    out.extend(text.as_bytes());
}

pub(crate) fn show_tuple(parts: &[&dyn Primitive], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for (index, part) in parts.iter().enumerate() {
        f.write_str(if index == 0 { "(" } else { ", " })?;
        part.show(f)?;
    }
    f.write_str(")")
}

macro_rules! scalars {
    ($($($ty:ident)* => |$value:ident| $bytes:expr;)*) => {$($(
        impl Primitive for $ty {
            fn canonical(&self, out: &mut Vec<u8>) {
                let $value = *self;
                out.extend($bytes);
            }

            fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*)*};
}

// Adding zero turns -0 into 0.
scalars! {
    u8 i8 u16 i16 u32 i32 u64 i64 => |value| value.to_le_bytes();
    f32 => |value| if value.is_nan() { 0x7FC0_0000 } else { (value + 0.0).to_bits() }.to_le_bytes();
    f64 => |value| if value.is_nan() { 0x7FF8 << 48 } else { (value + 0.0).to_bits() }.to_le_bytes();
    bool => |value| [u8::from(value)];
    char => |value| u32::from(value).to_le_bytes();
}

impl Primitive for String {
    fn canonical(&self, out: &mut Vec<u8>) {
        canonical_text(self, out);
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl<T: Primitive> Primitive for Option<T> {
    fn canonical(&self, out: &mut Vec<u8>) {
        self.is_some().canonical(out);
        if let Some(value) = self {
            value.canonical(out);
        }
    }

    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.show(f),
            None => f.write_str("null"),
        }
    }
}

/// Implements `Wire` and `Primitive` for a type whose JSON form is an object with all the named fields.
macro_rules! compound {
    ($ty:ty, $new:expr, $($field:ident)*) => {
        impl Wire for $ty {
            fn read(node: Node<'_>) -> Parsed<Self> {
                node.object(|object| Ok($new($(object.required(stringify!($field))?),*)))
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let mut map = serializer.serialize_map(None)?;
                $(map.serialize_entry(stringify!($field), &Json(&self.$field))?;)*
                map.end()
            }
        }

        impl Primitive for $ty {
            fn canonical(&self, out: &mut Vec<u8>) {
                $(self.$field.canonical(out);)*
            }

            fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                show_tuple(&[$(&self.$field),*], f)
            }
        }
    };
}
pub(crate) use compound;

macro_rules! vectors {
    ($($two:ident $three:ident $four:ident,)*) => {$(
        compound!($two, $two::new, x y);
        compound!($three, $three::new, x y z);
        compound!($four, $four::new, x y z w);
    )*};
}

vectors! {
    BVec2 BVec3 BVec4,
    Vec2 Vec3 Vec4,
    DVec2 DVec3 DVec4,
    U8Vec2 U8Vec3 U8Vec4,
    I8Vec2 I8Vec3 I8Vec4,
    U16Vec2 U16Vec3 U16Vec4,
    I16Vec2 I16Vec3 I16Vec4,
    UVec2 UVec3 UVec4,
    IVec2 IVec3 IVec4,
    U64Vec2 U64Vec3 U64Vec4,
    I64Vec2 I64Vec3 I64Vec4,
}
compound!(Quat, Quat::from_xyzw, x y z w);
compound!(DQuat, DQuat::from_xyzw, x y z w);

/// The wire names cells `m<row><column>` and lists them by row; glam stores columns.
macro_rules! matrices {
    ($($($ty:ident)* = $keys:expr;)*) => {$($(
        impl Wire for $ty {
            fn read(node: Node<'_>) -> Parsed<Self> {
                node.object(|object| {
                    let mut cells = Self::ZERO.to_cols_array();
                    for (cell, key) in cells.iter_mut().zip($keys) {
                        *cell = object.required(key)?;
                    }
                    Ok(Self::from_cols_array(&cells).transpose())
                })
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map($keys.into_iter().zip(self.transpose().to_cols_array().iter().map(Json)))
            }
        }

        impl Primitive for $ty {
            fn canonical(&self, out: &mut Vec<u8>) {
                self.transpose().to_cols_array().iter().for_each(|cell| cell.canonical(out));
            }

            fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                show_tuple(&self.transpose().to_cols_array().each_ref().map(|cell| cell as &dyn Primitive), f)
            }
        }
    )*)*};
}

matrices! {
    Mat2 DMat2 = ["m00", "m01", "m10", "m11"];
    Mat3 DMat3 = ["m00", "m01", "m02", "m10", "m11", "m12", "m20", "m21", "m22"];
    Mat4 DMat4 = [
        "m00", "m01", "m02", "m03", "m10", "m11", "m12", "m13", "m20", "m21", "m22", "m23", "m30", "m31", "m32", "m33",
    ];
}
