//! Members that hold data rather than other members.

use std::{borrow::Cow, fmt};

use serde::ser::{Error, Serialize, SerializeMap, Serializer};

use super::primitive::{Primitive, canonical_count, canonical_text};
use super::{Data, Value, ValueKind};
use crate::codec::{Fields, Node, Object, ParseError, Parsed, Wire};

/// The `$type` and number of coefficients of each order of spherical harmonics.
const HARMONICS: [(&str, usize); 4] = [("sh_l1", 4), ("sh_l2", 9), ("sh_l3", 16), ("sh_l4", 25)];

/// What a leaf member holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Field {
    /// `T`
    Value(Value),
    /// `T?`
    Nullable(ValueKind, Option<Value>),
    /// `T[]`
    Array(ValueKind, Vec<Value>),
    /// An enum value by name. Flags are joined by a comma and a space.
    Enum(Cow<'static, str>),
    /// An enum value by name, or null.
    NullableEnum(Option<Cow<'static, str>>),
    /// The name of an engine type.
    Type(Option<String>),
    /// The state of something that plays.
    Playback(Playback),
    /// Spherical harmonics: 4, 9, 16 or 25 coefficients of one kind.
    Harmonics(Vec<Value>),
}

records! {
    /// The state of something that plays. The engine keeps whatever is `None`.
    #[derive(Copy)]
    pub struct Playback with new {
        play: Option<bool> = "play",
        looping: Option<bool> = "loop",
        /// In seconds.
        position: Option<f64> = "position",
        speed: Option<f32> = "speed",
    }
}

impl Field {
    /// The `$type` that it has on the wire.
    pub fn kind(&self) -> Cow<'static, str> {
        match self {
            Self::Value(value) => value.kind().name().into(),
            Self::Nullable(kind, _) if kind.accepts_null() => kind.name().into(),
            Self::Nullable(kind, _) => format!("{kind}?").into(),
            Self::Array(kind, _) => format!("{kind}[]").into(),
            Self::Enum(_) => "enum".into(),
            Self::NullableEnum(_) => "enum?".into(),
            Self::Type(_) => "type".into(),
            Self::Playback(_) => "playback".into(),
            Self::Harmonics(coefficients) => harmonics_tag(coefficients).unwrap_or("sh").into(),
        }
    }

    /// Appends bytes that are equal exactly when the engine would hold the same value: -0 is 0, there is one NaN, flags
    /// are a set, and a playback's position does not count. Two names for one enum value still differ.
    ///
    /// Hashes of these bytes are stored in worlds, so they never change. They are the `$type`, then the parts in wire
    /// order. Numbers are little-endian, text and lists follow a 32-bit length, and what may be null follows a 0 or 1.
    #[doc(hidden)]
    pub fn write_canonical(&self, out: &mut Vec<u8>) {
        canonical_text(&self.kind(), out);
        match self {
            Self::Value(value) => value.canonical(out),
            Self::Nullable(kind, Some(value)) if kind.accepts_null() => value.canonical(out),
            Self::Nullable(_, value) => value.canonical(out),
            Self::Array(_, values) => {
                canonical_count(values.len(), out);
                values.iter().for_each(|value| value.canonical(out));
            }
            Self::Enum(names) => canonical_flags(names, out),
            Self::NullableEnum(names) => {
                names.is_some().canonical(out);
                names.iter().for_each(|names| canonical_flags(names, out));
            }
            Self::Type(name) => name.canonical(out),
            Self::Playback(playback) => {
                playback.play.canonical(out);
                playback.looping.canonical(out);
                playback.speed.canonical(out);
            }
            Self::Harmonics(coefficients) => {
                for coefficient in coefficients {
                    canonical_text(coefficient.kind().name(), out);
                    coefficient.canonical(out);
                }
            }
        }
    }

    /// Reads the field of this `$type`, if it is one.
    pub(crate) fn read_variant(tag: &str, object: &mut Object<'_>) -> Parsed<Option<Self>> {
        let nullable = || tag.strip_suffix('?').and_then(ValueKind::from_name).filter(|kind| !kind.accepts_null());
        Ok(Some(if let Some(kind) = ValueKind::from_name(tag) {
            Self::Value(object.read("value", false, |node| kind.read(node))?)
        } else if let Some(kind) = nullable() {
            Self::Nullable(kind, object.read("value", false, |node| kind.read_nullable(node))?)
        } else if let Some(kind) = tag.strip_suffix("[]").and_then(ValueKind::from_name) {
            Self::Array(kind, object.read("values", false, |node| node.elements(|element| kind.read(element)))?)
        } else if let Some((_, count)) = HARMONICS.iter().find(|(name, _)| *name == tag) {
            Self::Harmonics(object.read("value", false, |node| read_harmonics(node, *count))?)
        } else {
            match tag {
                "enum" => Self::Enum(object.required::<String>("value")?.into()),
                "enum?" => Self::NullableEnum(object.required::<Option<String>>("value")?.map(Cow::Owned)),
                "type" => Self::Type(object.field("type")?),
                "playback" => Self::Playback(Playback::read_fields(object)?),
                _ => return Ok(None),
            }
        }))
    }
}

impl Fields for Field {
    fn read_fields(object: &mut Object<'_>) -> Parsed<Self> {
        let tag = object.tag()?;
        Self::read_variant(tag, object)?.ok_or_else(|| ParseError::new(format_args!("'$type' cannot be '{tag}' here")))
    }

    fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("$type", &self.kind())?;
        match self {
            Self::Value(value) => map.serialize_entry("value", value),
            Self::Nullable(_, value) => map.serialize_entry("value", value),
            Self::Array(_, values) => map.serialize_entry("values", values),
            Self::Enum(name) => map.serialize_entry("value", name),
            Self::NullableEnum(name) => map.serialize_entry("value", name),
            Self::Type(name) => map.serialize_entry("type", name),
            Self::Playback(playback) => playback.write_fields(map),
            Self::Harmonics(coefficients) => map.serialize_entry("value", &Coefficients(coefficients)),
        }
    }
}
wire_object!(Field);

fn canonical_flags(names: &str, out: &mut Vec<u8>) {
    let mut names: Vec<&str> = names.split(',').map(str::trim).collect();
    names.sort_unstable();
    names.dedup();
    canonical_count(names.len(), out);
    names.iter().for_each(|name| canonical_text(name, out));
}

fn harmonics_tag(coefficients: &[Value]) -> Option<&'static str> {
    HARMONICS.iter().find(|(_, count)| *count == coefficients.len()).map(|(tag, _)| *tag)
}

fn read_harmonics(node: Node<'_>, count: usize) -> Parsed<Vec<Value>> {
    let coefficient = |node: Node<'_>| {
        // The kind comes first, so that harmonics cannot nest.
        let kind = node.get("$type").and_then(Node::text).and_then(ValueKind::from_name);
        match kind.map(|_| Data::read(node)).transpose()? {
            Some(Data::Value(value)) => Ok(value),
            _ => Err(node.expected("a primitive with its '$type'")),
        }
    };
    node.object(|object| (0..count).map(|index| object.read(&format!("sh{index}"), false, coefficient)).collect())
}

struct Coefficients<'a>(&'a [Value]);

impl Serialize for Coefficients<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if harmonics_tag(self.0).is_none() {
            let count = self.0.len();
            return Err(S::Error::custom(format_args!("harmonics have 4, 9, 16 or 25 coefficients, not {count}")));
        }
        let entries = self.0.iter().enumerate();
        serializer.collect_map(entries.map(|(index, value)| (format!("sh{index}"), Data::Value(value.clone()))))
    }
}

impl<T: Into<Value>> From<T> for Field {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 4;
        match self {
            Self::Value(value) => value.show(f),
            Self::Nullable(_, value) => value.show(f),
            Self::Enum(name) => f.write_str(name),
            Self::NullableEnum(name) => f.write_str(name.as_deref().unwrap_or("null")),
            Self::Type(name) => f.write_str(name.as_deref().unwrap_or("null")),
            Self::Array(_, values) | Self::Harmonics(values) => {
                let mut parts: Vec<String> = values.iter().take(SHOWN).map(Value::to_string).collect();
                parts.extend((values.len() > SHOWN).then(|| format!("and {} more", values.len() - SHOWN)));
                write!(f, "[{}]", parts.join(", "))
            }
            Self::Playback(playback) => {
                let parts = [
                    playback.play.map(|play| if play { "playing" } else { "paused" }.to_owned()),
                    playback.looping.map(|looping| if looping { "looping" } else { "once" }.to_owned()),
                    playback.position.map(|seconds| format!("at {seconds} s")),
                    playback.speed.map(|speed| format!("speed {speed}")),
                ];
                write!(f, "({})", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
            }
        }
    }
}
