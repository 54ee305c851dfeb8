//! From TOML to members, guided by the schema.

use std::sync::Arc;

use glam::Vec4;
use resobridge_bindings::{Binding, ColorX, Key, Playback, Setting, Settings, schema};
use resobridge_link::{Field, Value, ValueKind};
use resobridge_scene::Color;
use resobridge_schema::{Content, Shape, TypeRef};

use super::address::{Address, short};
use super::{Action, Link, Written};
use crate::error::Result;
use crate::format::values::{self, COLOR_FORMS, Members, Number, Rotation};
use crate::format::{read_value, v1};
use crate::path;
use crate::place::Place;

impl Written {
    pub fn component(table: &v1::Component, place: Place) -> Result<Self> {
        Self::read(&table.type_name, &table.members, place)
    }

    pub fn edit(table: &v1::Edit, place: Place) -> Result<Self> {
        let written = Self::read(&table.type_name, &table.members, place)?;
        let address = match &table.at {
            Some(at) => Address::parse(at).map_err(|cause| written.place.key("at").error(cause))?,
            None => Address::new(short(&written.binding.type_name), 1),
        };
        Ok(Self { action: if table.remove { Action::Remove(address) } else { Action::Change(address) }, ..written })
    }

    pub fn read(type_name: &str, members: &Members, place: Place) -> Result<Self> {
        let mut binding = Binding::by_name(type_name).map_err(|cause| place.key("type").error(cause))?;
        let own_type = schema().parse_type(&binding.type_name).map_err(|cause| place.key("type").error(cause))?;
        let mut reader = Reader { links: Vec::new() };
        for (name, value) in members {
            let place = place.key(name);
            let setting = reader.member(&own_type, name, &value.0, &place)?;
            binding.set(name, setting).map_err(|cause| place.error(cause))?;
        }
        Ok(Self { binding: Arc::new(binding), links: reader.links, action: Action::Attach, place })
    }
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct PlaybackTable {
    play: Option<bool>,
    r#loop: Option<bool>,
    position: Option<f64>,
    speed: Option<Number>,
}

struct Reader {
    links: Vec<Link>,
}

impl Reader {
    fn member(&mut self, owner: &TypeRef, name: &str, value: &toml::Value, place: &Place) -> Result<Setting> {
        let shape = schema().member(owner, name).map_err(|cause| place.error(cause))?.shape;
        self.setting(&format!("{}.{name}", owner.short()), &shape, value, place)
    }

    fn setting(&mut self, label: &str, shape: &Shape, value: &toml::Value, place: &Place) -> Result<Setting> {
        let mismatch = |cause: &str| place.error(format_args!("{label} holds {shape}: {cause}"));
        let is_null = value.as_table().is_some_and(toml::Table::is_empty);
        Ok(match (&shape.content, value) {
            (Content::Field(_) | Content::Reference(_), _) if is_null => Setting::Reference(None),
            (Content::Field(held), _) => field(held, value).map_err(|cause| mismatch(&cause))?.into(),
            (Content::Reference(wanted), toml::Value::String(text)) => self.reference(wanted, text, place)?,
            (Content::Reference(_), _) => return Err(mismatch("expected a path in quotes, or {} for none")),
            (Content::Array(held), toml::Value::Array(elements)) => {
                let kind = ValueKind::from_name(held.name()).ok_or_else(|| mismatch(NOT_WRITABLE))?;
                Field::Array(kind, primitives(kind, elements).map_err(|cause| mismatch(&cause))?).into()
            }
            (Content::List(inner), toml::Value::Array(elements)) => {
                let read =
                    |(index, element)| self.setting(&format!("{label}[{index}]"), inner, element, &place.index(index));
                Setting::List(elements.iter().enumerate().map(read).collect::<Result<_>>()?)
            }
            (Content::Array(_) | Content::List(_), _) => return Err(mismatch("expected a list in [ ]")),
            (Content::Object, toml::Value::Table(table)) => Setting::Object(entries(table, |name, value| {
                self.member(&shape.own_type, name, value, &place.key(name))
            })?),
            (Content::Dictionary(_, inner), toml::Value::Table(table)) => {
                let entries = entries(table, |key, value| {
                    self.setting(&format!("{label}[{key}]"), inner, value, &place.key(key))
                })?;
                Setting::Dictionary { key_type: "".into(), entries }
            }
            (Content::Playback, toml::Value::Table(_)) => {
                let table: PlaybackTable = read_value(value, place)?;
                Field::Playback(Playback::new(
                    table.play,
                    table.r#loop,
                    table.position,
                    table.speed.map(|speed| speed.0),
                ))
                .into()
            }
            (Content::Object | Content::Dictionary(..) | Content::Playback, _) => {
                return Err(mismatch("expected a table in { }"));
            }
            _ => return Err(mismatch(NOT_WRITABLE)),
        })
    }

    fn reference(&mut self, wanted: &TypeRef, text: &str, place: &Place) -> Result<Setting> {
        if text.is_empty() {
            return Ok(Setting::Reference(None));
        }
        let (path, address) = path::split_once(text, '@');
        let address = address.map(Address::parse).transpose().map_err(|cause| place.error(cause))?;
        let pending_path = Some(path.to_owned());
        self.links.push(Link { pending_path, node: None, address, wanted: wanted.clone(), place: place.clone() });
        Ok(Setting::Reference(Some(Key(self.links.len() as u64 - 1).into())))
    }
}

const NOT_WRITABLE: &str = "it cannot be written over ResoniteLink";

fn entries(table: &toml::Table, mut read: impl FnMut(&str, &toml::Value) -> Result<Setting>) -> Result<Settings> {
    table.iter().map(|(key, value)| Ok((key.clone().into(), read(key, value)?))).collect()
}

fn field(held: &TypeRef, value: &toml::Value) -> std::result::Result<Field, String> {
    let plain = held.nullable_of().unwrap_or(held);
    let coefficient = plain.arguments().first().and_then(|argument| ValueKind::from_name(argument.name()));
    match (ValueKind::from_name(plain.name()), coefficient, value) {
        (Some(kind), ..) => primitive(kind, value).map(Field::Value),
        (None, Some(kind), toml::Value::Array(elements)) => primitives(kind, elements).map(Field::Harmonics),
        // Enums and types go by name, which `Binding::set` checks.
        (None, _, toml::Value::String(names)) => Ok(names.as_str().into()),
        (None, _, toml::Value::Array(flags)) if flags.iter().all(toml::Value::is_str) => {
            Ok(flags.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(", ").into())
        }
        _ => Err(format!("expected a name in quotes, got {}", value.type_str())),
    }
}

fn primitives(kind: ValueKind, elements: &[toml::Value]) -> std::result::Result<Vec<Value>, String> {
    elements.iter().map(|element| primitive(kind, element)).collect()
}

/// Reads a short form, or else the form that the value has on the wire.
fn primitive(kind: ValueKind, value: &toml::Value) -> std::result::Result<Value, String> {
    let is_spelt_out = value.as_table().is_some_and(|table| table.len() > 1);
    let mut json = values::json(value);
    match (kind, value) {
        (ValueKind::ColorX | ValueKind::Color, _) if !is_spelt_out => {
            return Ok(color(kind, values::color(value).ok_or(COLOR_FORMS)?));
        }
        (ValueKind::FloatQ, toml::Value::Array(_)) => {
            let numbers = values::numbers(value).unwrap_or_default().into_iter().map(Number);
            return Ok(Rotation::try_from(numbers.collect::<Vec<_>>())?.0.into());
        }
        (ValueKind::String | ValueKind::Uri, toml::Value::Table(table)) if table.is_empty() => return Ok(kind.zero()),
        // TOML's integers end below the largest of these.
        (ValueKind::ULong, toml::Value::String(digits)) => {
            return digits.parse().map(Value::ULong).map_err(|e| format!("{e}"));
        }
        (_, toml::Value::Array(parts)) => {
            if let Some(names) = part_names(kind) {
                if names.len() != parts.len() {
                    return Err(format!("expected {} values, got {}", names.len(), parts.len()));
                }
                json = names.into_iter().zip(parts.iter().map(values::json)).collect();
            }
        }
        _ => {}
    }
    Value::from_json(kind, &json).map_err(|cause| cause.to_string())
}

/// For a type that can be written as a list: what the wire calls its parts, in order. Matrices go row by row.
pub fn part_names(kind: ValueKind) -> Option<Vec<String>> {
    let zero = kind.zero().to_json();
    let mut names: Vec<String> = zero.as_object()?.keys().cloned().collect();
    names.sort_by_key(|name| ("xyzwrgba".find(name.as_str()), name.clone()));
    let is_flat = zero.as_object()?.values().all(|part| part.is_number() || part.is_boolean());
    is_flat.then_some(names)
}

fn color(kind: ValueKind, color: Color) -> Value {
    let channels = |rgba: Vec4| rgba.to_array();
    match (kind, color) {
        (ValueKind::ColorX, Color::Srgb(rgba)) => ColorX::srgb(rgba.x, rgba.y, rgba.z, rgba.w).into(),
        (ValueKind::ColorX, _) => {
            let [r, g, b, a] = channels(color.to_linear());
            ColorX::linear(r, g, b, a).into()
        }
        _ => {
            let [r, g, b, a] = channels(color.to_linear());
            resobridge_bindings::Color::new(r, g, b, a).into()
        }
    }
}
