//! What a member holds, or a ProtoFlux wire carries.

use resobridge_link::{Field, Value};

use super::UserId;
use crate::world::Key;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Datum {
    Null,
    Field(Field),
    /// A slot, a component or a member.
    Element(Key),
    User(UserId),
    /// The slot that a user stands on, which is not among the world's elements.
    UserSlot(UserId),
}

impl Datum {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Self::Field(Field::Value(value) | Field::Nullable(_, Some(value))) => Some(value),
            _ => None,
        }
    }

    /// Zero if it is no `T`.
    pub fn get<T: for<'v> TryFrom<&'v Value> + Default>(&self) -> T {
        self.value().and_then(|value| value.try_into().ok()).unwrap_or_default()
    }

    /// A string, a URI or an enum value. Empty for anything else.
    pub fn text(&self) -> &str {
        match self {
            Self::Field(Field::Value(Value::String(Some(text)) | Value::Uri(Some(text)))) => text,
            Self::Field(Field::Enum(name) | Field::NullableEnum(Some(name))) => name,
            _ => "",
        }
    }

    pub fn element(&self) -> Option<Key> {
        if let Self::Element(key) = self { Some(*key) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null | Self::Field(Field::Value(Value::String(None) | Value::Uri(None))))
    }
}

impl<T: Into<Value>> From<T> for Datum {
    fn from(value: T) -> Self {
        Self::Field(Field::Value(value.into()))
    }
}
