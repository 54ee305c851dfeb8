//! Building any component at run time, checked against the schema.

use std::borrow::Cow;

use resobridge_link::{Field, Value, ValueKind};
use resobridge_schema::{Content, Kind, Schema, Shape, TypeRef};

use crate::setting::put;
use crate::{Binding, Setting, Settings, schema};

/// A type, member or value does not fit the schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its fields")]
pub enum Error {
    #[error(transparent)]
    Schema(#[from] resobridge_schema::Error),
    #[error("{place}: {cause}")]
    #[non_exhaustive]
    Inside { place: String, cause: Box<resobridge_schema::Error> },
    #[error("{place} expects {expected}, got {actual}")]
    #[non_exhaustive]
    Mismatch { place: String, expected: String, actual: String },
    #[error("{place} ({holds}) cannot be written over ResoniteLink")]
    #[non_exhaustive]
    NotWritable { place: String, holds: String },
}

impl Binding {
    /// Any component of the [schema](crate::schema), by its wire spelling or a short one such as `ValueField<float3>`.
    pub fn by_name(type_name: &str) -> Result<Self, Error> {
        Self::new(type_name.to_owned()).checked(schema())
    }

    /// Sets a member by its wire name, if the setting fits it. Text also serves for an enum, a `Uri` or a type, and a
    /// plain value or [`Null`](crate::Null) for a nullable one. What a reference points at is not checked.
    pub fn set(&mut self, member: &str, setting: impl Into<Setting>) -> Result<(), Error> {
        let own_type = schema().parse_type(&self.type_name)?;
        let shape = schema().member(&own_type, member)?.shape;
        let setting = Checker(schema()).setting(&format!("{}.{member}", own_type.short()), &shape, setting.into())?;
        self.insert(member.to_owned(), setting);
        Ok(())
    }

    /// [`set`](Self::set), for chaining.
    pub fn with(mut self, member: &str, setting: impl Into<Setting>) -> Result<Self, Error> {
        self.set(member, setting).map(|()| self)
    }

    /// Checks the type and every member against any schema, and puts them in their wire forms.
    pub fn checked(self, schema: &Schema) -> Result<Self, Error> {
        let own_type = schema.resolve(&self.type_name)?;
        schema.check_component(&own_type)?;
        let members = Checker(schema).members(&own_type.short(), &own_type, self.members)?;
        Ok(Self { type_name: own_type.to_string().into(), members })
    }
}

struct Checker<'a>(&'a Schema);

impl Checker<'_> {
    fn members(&self, place: &str, own_type: &TypeRef, given: Settings) -> Result<Settings, Error> {
        let mut members = Settings::new();
        for (name, setting) in given {
            let shape = self.0.member(own_type, &name)?.shape;
            let setting = self.setting(&format!("{place}.{name}"), &shape, setting)?;
            put(&mut members, name, setting);
        }
        Ok(members)
    }

    fn setting(&self, place: &str, shape: &Shape, setting: Setting) -> Result<Setting, Error> {
        if !self.is_writable(shape) {
            return Err(Error::NotWritable { place: place.to_owned(), holds: shape.to_string() });
        }
        let actual = describe(&setting);
        let fitted = match (&shape.content, setting) {
            (Content::Field(value_type), setting) => {
                self.field(value_type, setting).map_err(|cause| inside(place, cause))?.map(Setting::Field)
            }
            (Content::Array(value_type), Setting::Field(Field::Array(kind, values))) => {
                let fits = kind.name() == value_type.name() && values.iter().all(|value| value.kind() == kind);
                fits.then(|| Field::Array(kind, values).into())
            }
            (Content::Playback, setting @ Setting::Field(Field::Playback(_)))
            | (Content::Reference(_), setting @ Setting::Reference(_)) => Some(setting),
            (Content::Object, Setting::Object(members)) => {
                Some(Setting::Object(self.members(place, &shape.own_type, members)?))
            }
            (Content::List(element), Setting::List(given)) => {
                let check = |(index, setting)| self.setting(&format!("{place}[{index}]"), element, setting);
                Some(Setting::List(given.into_iter().enumerate().map(check).collect::<Result<_, _>>()?))
            }
            (Content::Dictionary(key, element), Setting::Dictionary { entries, .. }) => {
                Some(self.dictionary(place, key, element, entries)?)
            }
            _ => None,
        };
        fitted.ok_or_else(|| Error::Mismatch { place: place.to_owned(), expected: shape.to_string(), actual })
    }

    fn dictionary(&self, place: &str, key_type: &TypeRef, element: &Shape, given: Settings) -> Result<Setting, Error> {
        let is_enum = self.is_enum(key_type);
        let mut entries = Settings::new();
        for (key, setting) in given {
            if is_enum {
                self.0.enum_value(key_type, &key).map_err(|cause| inside(place, cause))?;
            } else if !is_key(key_type, &key) {
                let expected = format!("{} keys", key_type.short());
                return Err(Error::Mismatch { place: place.to_owned(), expected, actual: format!("{key:?}") });
            }
            let setting = self.setting(&format!("{place}[{key}]"), element, setting)?;
            put(&mut entries, key, setting);
        }
        Ok(Setting::Dictionary { key_type: if is_enum { "enum".into() } else { key_type.to_string().into() }, entries })
    }

    /// `setting` as a field of `value_type`, or `None` if it is another kind of thing.
    fn field(&self, value_type: &TypeRef, setting: Setting) -> Result<Option<Field>, resobridge_schema::Error> {
        let is_nullable = value_type.nullable_of().is_some();
        let plain = value_type.nullable_of().unwrap_or(value_type);
        let given = match setting {
            Setting::Field(field) => field,
            Setting::Reference(None) => Value::String(None).into(),
            _ => return Ok(None),
        };
        if self.is_enum(plain) {
            let name = match given {
                Field::Enum(name) => Some(name),
                Field::NullableEnum(name) => name,
                Field::Value(Value::String(name)) => name.map(Cow::Owned),
                _ => return Ok(None),
            };
            name.iter().try_for_each(|name| self.0.enum_value(plain, name).map(drop))?;
            return Ok(if is_nullable { Some(Field::NullableEnum(name)) } else { name.map(Field::Enum) });
        }
        let wanted = ValueKind::from_name(plain.name());
        Ok(match given {
            Field::Type(name) | Field::Value(Value::String(name)) if plain.name() == "Type" => {
                Some(Field::Type(name.map(|name| self.0.resolve(&name)).transpose()?.map(|named| named.to_string())))
            }
            Field::Value(Value::String(text)) if wanted == Some(ValueKind::Uri) => Some(Value::Uri(text).into()),
            Field::Value(Value::String(None)) if is_nullable => wanted.map(|kind| Field::Nullable(kind, None)),
            Field::Nullable(kind, None) if is_nullable && wanted == Some(kind) => Some(given),
            Field::Value(value) | Field::Nullable(_, Some(value)) if wanted == Some(value.kind()) => {
                Some(if is_nullable { Field::Nullable(value.kind(), Some(value)) } else { value.into() })
            }
            Field::Harmonics(values) => harmonics(value_type)
                .filter(|(count, kind)| values.len() == *count && values.iter().all(|value| value.kind() == *kind))
                .map(|_| Field::Harmonics(values)),
            _ => None,
        })
    }

    fn is_writable(&self, shape: &Shape) -> bool {
        match &shape.content {
            Content::Field(_) if shape.is_output() => false,
            Content::Field(value_type) => {
                let plain = value_type.nullable_of().unwrap_or(value_type);
                let is_primitive = plain.name() == "Type" || ValueKind::from_name(plain.name()).is_some();
                is_primitive || self.is_enum(plain) || harmonics(value_type).is_some()
            }
            Content::Array(value_type) => ValueKind::from_name(value_type.name()).is_some(),
            Content::Empty => false,
            _ => true,
        }
    }

    fn is_enum(&self, type_ref: &TypeRef) -> bool {
        self.0.get(type_ref.name()).is_some_and(|definition| definition.kind == Kind::Enum)
    }
}

/// The number and kind of the coefficients, if this is a type of spherical harmonics.
fn harmonics(value_type: &TypeRef) -> Option<(usize, ValueKind)> {
    let order = value_type.name().strip_prefix("[Elements.Core]Elements.Core.SphericalHarmonicsL")?;
    let order: u8 = order.strip_suffix("<>")?.parse().ok()?;
    Some(((usize::from(order) + 1).pow(2), ValueKind::from_name(value_type.arguments().first()?.name())?))
}

fn is_key(key_type: &TypeRef, key: &str) -> bool {
    match ValueKind::from_name(key_type.name()) {
        Some(ValueKind::String) => true,
        Some(ValueKind::Bool) => key.parse::<bool>().is_ok(),
        Some(ValueKind::Byte) => key.parse::<u8>().is_ok(),
        Some(ValueKind::SByte) => key.parse::<i8>().is_ok(),
        Some(ValueKind::Short) => key.parse::<i16>().is_ok(),
        Some(ValueKind::UShort) => key.parse::<u16>().is_ok(),
        Some(ValueKind::Int) => key.parse::<i32>().is_ok(),
        Some(ValueKind::UInt) => key.parse::<u32>().is_ok(),
        Some(ValueKind::Long) => key.parse::<i64>().is_ok(),
        Some(ValueKind::ULong) => key.parse::<u64>().is_ok(),
        _ => false,
    }
}

fn describe(setting: &Setting) -> String {
    match setting {
        Setting::Field(Field::Array(kind, values)) if values.iter().any(|value| value.kind() != *kind) => {
            "a mixed array".to_owned()
        }
        Setting::Field(field) => field.kind().into_owned(),
        Setting::Reference(None) => "null".to_owned(),
        Setting::Reference(_) => "reference".to_owned(),
        Setting::List(_) => "list".to_owned(),
        Setting::Object(_) => "object".to_owned(),
        Setting::Dictionary { .. } => "dictionary".to_owned(),
    }
}

fn inside(place: &str, cause: resobridge_schema::Error) -> Error {
    Error::Inside { place: place.to_owned(), cause: Box::new(cause) }
}
