//! The JSON form of numbers, text and collections.

use std::hash::Hash;

use indexmap::IndexMap;
use serde::ser::{Serialize, Serializer};

use super::{Json, Node, Parsed, Token, Wire, descend};

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Wire for $ty {
            const OPTIONAL: bool = true;

            fn read(node: Node<'_>) -> Parsed<Self> {
                match *node.token {
                    Token::Unsigned(value) => Self::try_from(value).ok(),
                    Token::Signed(value) => Self::try_from(value).ok(),
                    _ => node.is_blank().then_some(0),
                }
                .ok_or_else(|| node.expected(&format!("an integer from {} to {}", Self::MIN, Self::MAX)))
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.serialize(serializer)
            }
        }
    )*};
}
integers!(u8 i8 u16 i16 u32 i32 u64 i64);

macro_rules! floats {
    ($($ty:ident $name:literal)*) => {$(
        impl Wire for $ty {
            fn read(node: Node<'_>) -> Parsed<Self> {
                match node.token {
                    Token::Unsigned(value) => Some(*value as Self),
                    Token::Signed(value) => Some(*value as Self),
                    Token::Float(value) => Some(*value as Self).filter(|value| value.is_finite()),
                    Token::Text(text) if text == "NaN" => Some(Self::NAN),
                    Token::Text(text) if text == "Infinity" => Some(Self::INFINITY),
                    Token::Text(text) if text == "-Infinity" => Some(Self::NEG_INFINITY),
                    _ => node.is_blank().then_some(0.0),
                }
                .ok_or_else(|| node.expected($name))
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let whole = *self as i32;
                match *self {
                    Self::INFINITY => serializer.serialize_str("Infinity"),
                    Self::NEG_INFINITY => serializer.serialize_str("-Infinity"),
                    value if value.is_nan() => serializer.serialize_str("NaN"),
                    value if whole as Self == value && value.abs() < 1e7 => serializer.serialize_i32(whole),
                    value => value.serialize(serializer),
                }
            }
        }
    )*};
}
floats!(f32 "a float" f64 "a double");

impl Wire for bool {
    const OPTIONAL: bool = true;

    fn read(node: Node<'_>) -> Parsed<Self> {
        match node.token {
            Token::Bool(value) => Ok(*value),
            _ if node.is_blank() => Ok(false),
            _ => Err(node.expected("true or false")),
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(*self)
    }

    fn is_implied(&self) -> bool {
        !self
    }
}

impl Wire for char {
    fn read(node: Node<'_>) -> Parsed<Self> {
        let parsed = if node.is_blank() { Some('\0') } else { node.text().and_then(|text| text.parse().ok()) };
        parsed.filter(|unit| unit.len_utf16() == 1).ok_or_else(|| node.expected("a string of one UTF-16 unit"))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Half a surrogate pair, or two units, would fail the engine's parse of the whole batch.
        serializer.serialize_char(if self.len_utf16() == 1 { *self } else { Self::REPLACEMENT_CHARACTER })
    }
}

impl Wire for String {
    fn read(node: Node<'_>) -> Parsed<Self> {
        node.text().or(node.is_blank().then_some("")).map(str::to_owned).ok_or_else(|| node.expected("a string"))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl<T: Wire> Wire for Option<T> {
    const OPTIONAL: bool = true;

    fn read(node: Node<'_>) -> Parsed<Self> {
        if node.is_null() { Ok(None) } else { T::read(node).map(Some) }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_ref().map(Json).serialize(serializer)
    }

    fn is_implied(&self) -> bool {
        self.is_none()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn read(node: Node<'_>) -> Parsed<Self> {
        descend(|| T::read(node).map(Self::new))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        descend(|| T::write(self, serializer))
    }
}

impl<'a> Node<'a> {
    /// Reads each element of an array. Null is an empty array.
    pub fn elements<T>(self, read: impl Fn(Node<'a>) -> Parsed<T>) -> Parsed<Vec<T>> {
        if !matches!(self.token, Token::Array(_) | Token::Null) {
            return Err(self.expected("an array"));
        }
        descend(|| {
            let mut elements = Vec::with_capacity(self.children().count());
            for (index, child) in self.children().enumerate() {
                elements.push(read(child).map_err(|error| error.within(index))?);
            }
            Ok(elements)
        })
    }
}

impl<T: Wire> Wire for Vec<T> {
    const OPTIONAL: bool = true;

    fn read(node: Node<'_>) -> Parsed<Self> {
        node.elements(T::read)
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        descend(|| serializer.collect_seq(self.iter().map(Json)))
    }

    fn is_implied(&self) -> bool {
        self.is_empty()
    }
}

impl<K: From<String> + Serialize + Hash + Eq, T: Wire> Wire for IndexMap<K, T> {
    const OPTIONAL: bool = true;

    fn read(node: Node<'_>) -> Parsed<Self> {
        if !matches!(node.token, Token::Object(_) | Token::Null) {
            return Err(node.expected("an object"));
        }
        descend(|| {
            let mut map = Self::with_capacity(node.entries().count());
            for (key, value) in node.entries() {
                map.insert(key.to_owned().into(), T::read(value).map_err(|error| error.within(key))?);
            }
            Ok(map)
        })
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        descend(|| serializer.collect_map(self.iter().map(|(key, value)| (key, Json(value)))))
    }

    fn is_implied(&self) -> bool {
        self.is_empty()
    }
}
