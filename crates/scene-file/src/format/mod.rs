//! The file's own types. They are a layer apart from the scene model, so that either can change.

/// Declares tables of the format, which refuse unknown keys.
macro_rules! record {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$inner:meta])* $field:ident: $ty:ty,)* })*) => {$(
        #[derive(Clone, Debug, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, expecting = "a table")]
        $(#[$meta])*
        pub struct $name { $($(#[$inner])* pub $field: $ty,)* }
    )*};
}

/// Declares sets of words.
macro_rules! words {
    ($(pub enum $name:ident { $($word:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($word),* }
    )*};
}

pub mod components;
pub mod content;
#[cfg(test)]
mod json_schema;
pub mod property;
pub mod v1;
pub mod values;

use std::sync::Arc;

use resobridge_scene::limits::Limit;
use resobridge_schema::nearest;
use toml::de::DeValue;

use crate::error::{Error, Result};
use crate::place::{Place, Text};

/// The newest version of the format.
pub const VERSION: i64 = 1;
/// A node's table takes a kilobyte or two in memory, however little is written in it.
const TABLES: Limit = Limit::new(200_000, "tables");
/// Each may start a value, which takes a few hundred bytes while it is parsed.
const MARKS: Limit = Limit::new(3_000_000, "lines, commas, dots and brackets");

pub fn parse(text: &Arc<Text>) -> Result<v1::File> {
    let explain = |error: toml::de::Error| {
        let place = text.locate(error.span().map_or(0, |span| span.start));
        Error::new(format_args!("{place}: {}", with_nearest_name(error.message())))
    };
    let within = |limit: Limit, amount: usize| {
        limit.check("the file", amount).map_err(|cause| Error::new(format_args!("{}: {cause}", text.locate(0))))
    };
    within(MARKS, text.content.bytes().filter(|byte| matches!(byte, b'\n' | b',' | b'.' | b'[' | b'{')).count())?;
    let table = toml::de::DeTable::parse(&text.content).map_err(explain)?;
    within(TABLES, table.get_ref().values().map(|value| count_tables(value.get_ref())).sum())?;
    let version = table.get_ref().get("version").map(|version| version.get_ref().as_integer());
    let version = version.map(|number| i64::from_str_radix(number?.as_str(), number?.radix()).ok());
    let place = Place::top(text).key("version");
    match version {
        Some(Some(VERSION)) => serde::Deserialize::deserialize(toml::Deserializer::from(table)).map_err(explain),
        Some(Some(newer)) if newer > VERSION => Err(place.error(format_args!(
            "this scene file has version {newer}, and this resobridge reads up to version {VERSION}; update resobridge"
        ))),
        _ => Err(place.error(format_args!("a scene file starts with `version = {VERSION}`, without quotes"))),
    }
}

fn count_tables(value: &DeValue<'_>) -> usize {
    match value {
        DeValue::Array(elements) => elements.iter().map(|element| count_tables(element.get_ref())).sum(),
        DeValue::Table(table) => 1 + table.values().map(|inner| count_tables(inner.get_ref())).sum::<usize>(),
        _ => 0,
    }
}

/// Reads a value whose type is only known from its surroundings.
pub fn read_value<T: serde::de::DeserializeOwned>(value: &toml::Value, place: &Place) -> Result<T> {
    value.clone().try_into().map_err(|error: toml::de::Error| place.error(with_nearest_name(error.message())))
}

/// Shortens serde's list of every valid name to the nearest, and speaks of keys and values as TOML does.
fn with_nearest_name(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = [("unknown field", "unknown key"), ("unknown variant", "unknown value")];
    match (what.iter().find(|(start, _)| message.starts_with(start)), quoted.next()) {
        (Some((start, plain)), Some(name)) => match nearest(name, quoted) {
            hint if hint.names().is_empty() => message.replacen(start, plain, 1),
            hint => format!("{plain} `{name}`{hint}"),
        },
        _ if message.contains("escape") || message.contains("unicode value") => {
            format!("a backslash in double quotes starts an escape, so write paths with `/` ({message})")
        }
        _ if message == "invalid type: map, expected a sequence" => {
            "expected a list; a table that can repeat takes two brackets, as in `[[node]]`".to_owned()
        }
        _ => message.replacen("missing field", "missing key", 1),
    }
}
