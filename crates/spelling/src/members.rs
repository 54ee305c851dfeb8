//! From TOML to members, guided by the schema.

use glam::Vec4;
use resobridge_bindings::{Binding, ColorX, Key, Playback, Setting, Settings, Target, schema};
use resobridge_link::{Field, Value, ValueKind};
use resobridge_scene::Color;
use resobridge_schema::{Content, Shape, TypeRef, nearest};

use crate::values::{self, COLOR_FORMS};

/// One step into a table or a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// To a table's entry.
    Key(String),
    /// To a list's element.
    Index(usize),
}

/// What is wrong with a table, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Misspelt {
    /// From the table. A component's type has the key `type`.
    pub route: Vec<Turn>,
    cause: String,
}

pub(crate) type Result<T, E = Misspelt> = std::result::Result<T, E>;

/// A component of any type, checked against the schema.
///
/// `target_of` is given each reference's text, the type that it must have, and its route.
pub fn component<'a>(
    type_name: &str,
    members: impl IntoIterator<Item = (&'a String, &'a toml::Value)>,
    target_of: impl FnMut(&str, &TypeRef, &[Turn]) -> Result<Target, String>,
) -> Result<Binding> {
    let top = Place::default();
    let mut binding = Binding::by_name(type_name).map_err(|cause| top.key("type").error(cause))?;
    let own_type = schema().parse_type(&binding.type_name).map_err(|cause| top.key("type").error(cause))?;
    let mut reader = Reader { target_of };
    for (name, value) in members {
        let place = top.key(name);
        let setting = reader.member(&own_type, name, value, &place)?;
        binding.set(name, setting).map_err(|cause| place.error(cause))?;
    }
    Ok(binding)
}

/// The value of a field with this shape, from the JSON form of what a scene file would say. `label` is for messages.
pub fn member_value(label: &str, shape: &Shape, value: &serde_json::Value) -> Result<Setting, String> {
    let Content::Field(held) = &shape.content else { return Err(format!("{label} is not a value, but {shape}")) };
    let value = <toml::Value as serde::Deserialize>::deserialize(value).map_err(|cause| format!("{label}: {cause}"))?;
    typed_value(held, &value).map_err(|cause| format!("{label} holds {shape}: {cause}"))
}

/// A value of the type `held`, in its wire form.
pub(crate) fn typed_value(held: &TypeRef, value: &toml::Value) -> Result<Setting, String> {
    let is_null = value.as_table().is_some_and(toml::Table::is_empty);
    let setting = if is_null { Setting::Reference(None) } else { field(held, value)?.into() };
    let holder = Binding::by_name(&format!("ValueField<{held}>")).and_then(|holder| holder.with("Value", setting));
    holder.map_err(|cause| cause.to_string())?.members.pop().map(|(_, own)| own).ok_or_else(|| NOT_WRITABLE.to_owned())
}

/// A route that is being walked.
#[derive(Default)]
pub(crate) struct Place(pub Vec<Turn>);

impl Place {
    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Turn::Key(key.to_owned())]].concat())
    }

    pub fn index(&self, index: usize) -> Self {
        Self([&self.0[..], &[Turn::Index(index)]].concat())
    }

    pub fn error(&self, cause: impl ToString) -> Misspelt {
        Misspelt { route: self.0.clone(), cause: cause.to_string() }
    }
}

struct Reader<F> {
    target_of: F,
}

impl<F: FnMut(&str, &TypeRef, &[Turn]) -> Result<Target, String>> Reader<F> {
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
            (Content::Playback, toml::Value::Table(table)) => {
                Field::Playback(playback(table).map_err(|cause| place.error(cause))?).into()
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
        let target = (self.target_of)(text, wanted, &place.0).map_err(|cause| place.error(cause))?;
        Ok(Setting::Reference(Some(target)))
    }
}

const NOT_WRITABLE: &str = "it cannot be written over ResoniteLink";

fn entries(table: &toml::Table, mut read: impl FnMut(&str, &toml::Value) -> Result<Setting>) -> Result<Settings> {
    table.iter().map(|(key, value)| Ok((key.clone().into(), read(key, value)?))).collect()
}

fn playback(table: &toml::Table) -> Result<Playback, String> {
    const KEYS: [&str; 4] = ["play", "loop", "position", "speed"];
    if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(format!("unknown key `{key}`{}; a playback has {}", nearest(key, KEYS), KEYS.join(", ")));
    }
    fn optional<T>(
        table: &toml::Table,
        key: &str,
        what: &str,
        read: fn(&toml::Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        table.get(key).map(|value| read(value).ok_or_else(|| format!("`{key}` is {what}"))).transpose()
    }
    let seconds = |value: &toml::Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
    Ok(Playback::new(
        optional(table, "play", "true or false", toml::Value::as_bool)?,
        optional(table, "loop", "true or false", toml::Value::as_bool)?,
        optional(table, "position", "a number of seconds", seconds)?,
        optional(table, "speed", "a finite number", values::number)?,
    ))
}

fn field(held: &TypeRef, value: &toml::Value) -> Result<Field, String> {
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

fn primitives(kind: ValueKind, elements: &[toml::Value]) -> Result<Vec<Value>, String> {
    elements.iter().map(|element| primitive(kind, element)).collect()
}

/// Reads a short form, or else the form that the value has on the wire.
fn primitive(kind: ValueKind, value: &toml::Value) -> Result<Value, String> {
    let is_spelt_out = value.as_table().is_some_and(|table| table.len() > 1);
    let mut json = values::json(value);
    match (kind, value) {
        (ValueKind::ColorX | ValueKind::Color, _) if !is_spelt_out => {
            return Ok(color(kind, values::color(value).ok_or(COLOR_FORMS)?));
        }
        (ValueKind::FloatQ, toml::Value::Array(_)) => {
            return Ok(values::rotation(&values::numbers(value).unwrap_or_default())?.into());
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

/// Replaces each reference that only holds an index by the target of that index.
pub fn set_targets(setting: &mut Setting, target_of: &mut impl FnMut(Key) -> Option<Target>) {
    match setting {
        Setting::Reference(link) => *link = link.take().and_then(|link| target_of(link.object)),
        Setting::List(elements) => elements.iter_mut().for_each(|inner| set_targets(inner, target_of)),
        Setting::Object(entries) | Setting::Dictionary { entries, .. } => {
            entries.iter_mut().for_each(|(_, inner)| set_targets(inner, target_of));
        }
        _ => {}
    }
}
