//! Changing one value, as someone does in an inspector.

use resobridge_link::{Content, Field, Member, Value};

use super::facts::enum_values;
use super::{Body, Form, Key, MemberView, World};
use crate::error::{Error, Result};

impl World {
    /// Writes a bare JSON value to the member of `owner` with that name, or without a name to `owner` itself.
    pub(crate) fn edit_value(&mut self, owner: Key, name: Option<&str>, json: &serde_json::Value) -> Result<()> {
        let key = name.map_or(Ok(owner), |name| self.touch_named(owner, name))?;
        if self.driver_of(key).is_some() {
            return Err(Error::failure("something in the world drives it"));
        }
        let value = |kind| Value::from_json(kind, json).map_err(Error::failure);
        let field = match (&self.at(key).body, json.as_str()) {
            (Body::Field(Field::Value(held)), _) => Field::Value(value(held.kind())?),
            (Body::Field(Field::Nullable(kind, _)), _) if json.is_null() => Field::Nullable(*kind, None),
            (Body::Field(Field::Nullable(kind, _)), _) => Field::Nullable(*kind, Some(value(*kind)?)),
            (Body::Field(Field::Enum(_)), Some(name)) => Field::Enum(name.to_owned().into()),
            (Body::Field(Field::NullableEnum(_)), name) => Field::NullableEnum(name.map(|name| name.to_owned().into())),
            _ => return Err(Error::failure("it cannot hold that")),
        };
        self.mark_stale();
        self.write(key, &Member::new(Content::Field(field)))
    }
}

impl MemberView<'_> {
    /// The names that an enum can hold.
    pub(crate) fn choices(self) -> Option<Vec<&'static str>> {
        let Form::Field(field) = &self.facts.form else { return None };
        Some(enum_values(&field.value_type)?.iter().map(|(name, _)| name.as_str()).collect())
    }

    /// Whether its component works it out, so that nobody can write it.
    pub(crate) fn is_output(self) -> bool {
        matches!(&self.facts.form, Form::Field(field) if field.is_output)
    }
}
