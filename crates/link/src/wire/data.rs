//! Arguments and results of sync methods.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Field, Value, ValueKind};
use crate::codec::{Fields, Node, Object, ParseError, Parsed, Wire};

/// An argument or result of a sync method.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// `T`
    Value(Value),
    /// `T?`
    Nullable(ValueKind, Option<Value>),
    /// Spherical harmonics: 4, 9, 16 or 25 coefficients of one kind.
    Harmonics(Vec<Value>),
    /// The ID of a slot, component or member.
    Reference(Option<String>),
    /// Something that this version cannot read, kept as it came.
    Unknown(serde_json::Value),
}

impl Data {
    fn read_known(object: &mut Object<'_>) -> Parsed<Self> {
        if object.tag()? == "reference" {
            return object.field("targetID").map(Self::Reference);
        }
        match Field::read_fields(object)? {
            Field::Value(value) => Ok(Self::Value(value)),
            Field::Nullable(kind, value) => Ok(Self::Nullable(kind, value)),
            Field::Harmonics(coefficients) => Ok(Self::Harmonics(coefficients)),
            other => Err(ParseError::new(format_args!("'$type' cannot be '{}' here", other.kind()))),
        }
    }
}

impl Wire for Data {
    fn read(node: Node<'_>) -> Parsed<Self> {
        match node.object(Self::read_known) {
            Err(_) if !node.strict => Ok(Self::Unknown(node.to_json())),
            result => result,
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Value(value) => Field::Value(value.clone()).write(serializer),
            Self::Nullable(kind, value) => Field::Nullable(*kind, value.clone()).write(serializer),
            Self::Harmonics(coefficients) => Field::Harmonics(coefficients.clone()).write(serializer),
            Self::Unknown(json) => json.serialize(serializer),
            Self::Reference(target) => {
                let mut map = serializer.serialize_map(None)?;
                map.serialize_entry("$type", "reference")?;
                map.serialize_entry("targetID", target)?;
                map.end()
            }
        }
    }
}
serde_through_wire!(Data);

impl<T: Into<Value>> From<T> for Data {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}
