//! The members of components and sync objects.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::Field;
use crate::codec::{Fields, Json, Node, Object, Parsed, Wire, put};

/// Members by name, or a dictionary's elements by key.
pub type Members = IndexMap<Cow<'static, str>, Member>;

/// A member of a component or sync object, or an element of a list or dictionary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// What references to this member name. Send one only when creating the member.
    pub id: Option<String>,
    /// What it holds.
    pub content: Content,
    /// A reference's `targetType` or an enum's `enumType`. Only informs, and its form varies between engine versions.
    pub type_hint: Option<Box<str>>,
}

/// What a member holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Content {
    /// Data.
    Field(Field),
    /// The ID of a slot, component or member.
    Reference(Option<String>),
    /// Elements of one kind. The engine writes them by position and never shortens the list.
    List(Vec<Member>),
    /// Nested members.
    SyncObject(Members),
    /// Elements of one kind, by key.
    Dictionary {
        /// A primitive's name, or `enum`.
        key_type: String,
        /// The elements, with their keys as text.
        elements: Members,
    },
    /// No data, only something to refer to.
    Empty,
    /// A member that this version cannot read, whole and as it came.
    Unknown(serde_json::Value),
}

impl Content {
    /// The `$type` that it has on the wire.
    pub fn kind(&self) -> Cow<'_, str> {
        match self {
            Self::Field(field) => field.kind(),
            Self::Reference(_) => "reference".into(),
            Self::List(_) => "list".into(),
            Self::SyncObject(_) => "syncObject".into(),
            Self::Dictionary { key_type, .. } => format!("dictionary<{key_type}>").into(),
            Self::Empty => "empty".into(),
            Self::Unknown(json) => json["$type"].as_str().unwrap_or_default().into(),
        }
    }

    fn hint_key(&self) -> Option<&'static str> {
        match self {
            Self::Reference(_) => Some("targetType"),
            Self::Field(Field::Enum(_) | Field::NullableEnum(_)) => Some("enumType"),
            Self::Dictionary { key_type, .. } if key_type == "enum" => Some("enumType"),
            _ => None,
        }
    }
}

impl<T: Into<Field>> From<T> for Content {
    fn from(field: T) -> Self {
        Self::Field(field.into())
    }
}

impl Member {
    /// A member without an ID.
    pub const fn new(content: Content) -> Self {
        Self { id: None, content, type_hint: None }
    }

    /// The same member with an ID.
    #[must_use]
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: Some(id.into()), ..self }
    }

    fn read_known(object: &mut Object<'_>) -> Parsed<Self> {
        let content = match object.tag()? {
            "reference" => Content::Reference(object.field("targetId")?),
            "list" => Content::List(object.field("elements")?),
            "syncObject" => Content::SyncObject(object.field("members")?),
            "empty" => Content::Empty,
            tag => match tag.strip_prefix("dictionary<").and_then(|rest| rest.strip_suffix('>')) {
                Some(key) => Content::Dictionary { key_type: key.to_owned(), elements: object.field("elements")? },
                None => Content::Field(Field::read_fields(object)?),
            },
        };
        let hint: Option<String> = content.hint_key().map_or(Ok(None), |key| object.field(key))?;
        Ok(Self { id: object.field("id")?, content, type_hint: hint.map(Into::into) })
    }
}

impl<T: Into<Content>> From<T> for Member {
    fn from(content: T) -> Self {
        Self::new(content.into())
    }
}

impl Wire for Member {
    fn read(node: Node<'_>) -> Parsed<Self> {
        match node.object(Self::read_known) {
            Err(_) if !node.strict => {
                let id = node.get("id").and_then(Node::text).map(str::to_owned);
                Ok(Self { id, ..Self::new(Content::Unknown(node.to_json())) })
            }
            result => result,
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Content::Unknown(json) = &self.content {
            return json.serialize(serializer);
        }
        let mut map = serializer.serialize_map(None)?;
        match &self.content {
            Content::Field(field) => field.write_fields(&mut map)?,
            other => map.serialize_entry("$type", &other.kind())?,
        }
        match &self.content {
            Content::Reference(target) => map.serialize_entry("targetId", target)?,
            Content::List(elements) => map.serialize_entry("elements", &Json(elements))?,
            Content::SyncObject(members) => map.serialize_entry("members", &Json(members))?,
            Content::Dictionary { elements, .. } => map.serialize_entry("elements", &Json(elements))?,
            Content::Field(_) | Content::Empty | Content::Unknown(_) => {}
        }
        if let (Some(hint), Some(key)) = (&self.type_hint, self.content.hint_key()) {
            map.serialize_entry(key, hint)?;
        }
        put(&mut map, "id", &self.id)?;
        map.end()
    }
}
serde_through_wire!(Member);
