//! How wire types become JSON and back.
//!
//! A message is read in two steps: one pass lays it out as a flat [`Tape`] that borrows its strings, then each type
//! picks its fields from that. So `$type` may sit anywhere, one bad operation does not spoil its batch, and the same
//! code reads strictly (requests, as the least forgiving engine would) or leniently (replies).

#[macro_use]
mod macros;
mod basic;
mod node;
mod tape;

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

pub(crate) use node::{Node, Object};
pub(crate) use tape::{Tape, Token};

pub(crate) type Parsed<T> = Result<T, ParseError>;

/// Why some JSON is not the message or value that was expected, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{}", .0.path, if .0.path.is_empty() { "" } else { ": " }, .0.cause)]
pub struct ParseError(Box<Fault>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Fault {
    path: String,
    cause: String,
}

impl ParseError {
    #[cold]
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(Box::new(Fault { path: String::new(), cause: cause.to_string() }))
    }

    #[cold]
    pub(crate) fn within(mut self, step: impl fmt::Display) -> Self {
        let dot = if self.0.path.is_empty() { "" } else { "." };
        self.0.path = format!("{step}{dot}{}", self.0.path);
        self
    }
}

/// A type with one JSON form. Read leniently, null gives its zero.
pub(crate) trait Wire: Sized {
    /// Whether a strictly read message may leave out a field of this type.
    const OPTIONAL: bool = false;

    fn read(node: Node<'_>) -> Parsed<Self>;

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Whether leaving the field out says the same.
    fn is_implied(&self) -> bool {
        false
    }
}

/// A type whose fields can share a JSON object with others.
pub(crate) trait Fields: Sized {
    fn read_fields(object: &mut Object<'_>) -> Parsed<Self>;

    fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error>;
}

/// Hands a [`Wire`] value to serde.
pub(crate) struct Json<'a, T>(pub &'a T);

impl<T: Wire> Serialize for Json<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

/// Writes a field unless it is implied.
pub(crate) fn put<M: SerializeMap, T: Wire>(map: &mut M, key: &str, value: &T) -> Result<(), M::Error> {
    if value.is_implied() { Ok(()) } else { map.serialize_entry(key, &Json(value)) }
}

/// Runs one level of a recursion whose depth the input decides.
pub(crate) fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}
