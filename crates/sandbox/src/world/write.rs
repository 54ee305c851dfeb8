//! Writing members. Nothing is rolled back: a write that fails halfway leaves its first half.

use std::borrow::Cow;

use resobridge_bindings::schema;
use resobridge_link::{Content, Field, Member, Members, Playback};
use resobridge_schema::TypeRef;

use super::{Body, Facts, FieldFacts, Form, Key, World};
use crate::error::{Error, Result, require};

impl World {
    pub(super) fn write_members(&mut self, owner: Key, members: &Members) -> Result<()> {
        members.iter().try_for_each(|(name, member)| self.write_named(owner, name, member))
    }

    pub(super) fn write_named(&mut self, owner: Key, name: &str, member: &Member) -> Result<()> {
        self.touch_named(owner, name).and_then(|key| self.write(key, member)).map_err(|error| match error {
            Error::Violation(cause) => Error::Violation(format!("{}.{name}: {cause}", self.at(owner).facts.short)),
            other => other,
        })
    }

    pub(super) fn write(&mut self, key: Key, member: &Member) -> Result<()> {
        let form = &self.at(key).facts.form;
        let (expected, given) = (wire_kind(form), member.content.kind());
        let is_output = matches!(form, Form::Field(field) if field.is_output);
        require!(given == expected || is_output && given == "empty", "expected $type {expected:?}, got {given:?}");
        self.claim(key, member.id.as_deref())?;
        self.at_mut(key).is_written = true;
        match (form, &member.content) {
            (Form::Field(facts), Content::Field(field)) => self.write_field(key, facts, field),
            (Form::Reference { target, is_drive, .. }, Content::Reference(id)) => {
                self.write_reference(key, id.as_deref(), target, *is_drive)
            }
            (Form::List(facts), Content::List(elements)) => self.write_list(key, facts, elements),
            (Form::Dictionary { key: key_type, key_kind, element }, Content::Dictionary { elements, .. }) => {
                self.write_dictionary(key, (key_kind == "enum").then_some(key_type), element, elements)
            }
            (Form::Object, Content::SyncObject(members)) => self.write_members(key, members),
            (_, Content::Empty) => Ok(()),
            _ => Err(Error::violation("the member cannot be read")),
        }
    }

    fn write_field(&mut self, key: Key, facts: &FieldFacts, given: &Field) -> Result<()> {
        let Body::Field(held) = &mut self.at_mut(key).body else { return Ok(()) };
        *held = match (given, &*held) {
            (Field::Enum(name) | Field::NullableEnum(Some(name)), _) => {
                schema().enum_value(&facts.value_type, name).map_err(Error::violation)?;
                given.clone()
            }
            (Field::Type(Some(name)), _) if !name.is_empty() => {
                Field::Type(Some(schema().parse_type(name).map_err(Error::violation)?.to_string()))
            }
            (Field::Harmonics(new), Field::Harmonics(old)) => {
                require!(new.iter().zip(old).all(|(new, old)| new.kind() == old.kind()), "wrong coefficient type");
                given.clone()
            }
            (Field::Playback(new), Field::Playback(old)) => Field::Playback(Playback::new(
                new.play.or(old.play),
                new.looping.or(old.looping),
                new.position.or(old.position),
                new.speed.or(old.speed),
            )),
            _ => given.clone(),
        };
        self.offer_to_driver(key, given);
        Ok(())
    }

    fn write_reference(&mut self, key: Key, id: Option<&str>, wanted: &TypeRef, is_drive: bool) -> Result<()> {
        let target = id.map(|id| self.find_target(id)).transpose()?;
        if let Some(target) = target {
            let (own, found) = (self.at(key).facts, self.at(target).facts);
            let fits = self.fits.entry((found.identity(), own.identity()));
            if !*fits.or_insert_with(|| schema().is_assignable(&found.type_ref, wanted)) {
                return Err(misfit(found, wanted));
            }
            if is_drive && !matches!(found.form, Form::Slot | Form::Component) {
                require!(self.driver_of(target).is_none_or(|rival| rival == key), "the target is already driven");
                self.drivers.insert(target, key);
                self.at_mut(target);
            }
        }
        self.at_mut(key).body = Body::Reference(target);
        Ok(())
    }

    pub(super) fn driver_of(&self, key: Key) -> Option<Key> {
        self.drivers.get(&key).copied().filter(|driver| self.target_of(*driver) == Some(key))
    }

    /// Unlinks whatever drives the member with this ID.
    pub(crate) fn release_drive_of(&mut self, id: &str) {
        if let Some(driver) = self.lookup(id).and_then(|key| self.driver_of(key)) {
            self.at_mut(driver).body = Body::Reference(None);
        }
    }

    pub(super) fn find_target(&self, id: &str) -> Result<Key> {
        match self.lookup(id) {
            None => Err(Error::Violation(format!("reference to '{id}', which does not exist yet"))),
            Some(key) if !self.is_alive(key) => Err(Error::not_found("Element", id)),
            Some(key) => Ok(key),
        }
    }

    fn write_list(&mut self, key: Key, facts: &'static Facts, given: &[Member]) -> Result<()> {
        let Body::List(held) = &self.at(key).body else { return Ok(()) };
        let is_long_enough = given.len() >= held.len() || !self.is_strict;
        require!(is_long_enough, "lists cannot shrink: {} sent, {} there", given.len(), held.len());
        let mut elements = held.clone();
        elements.resize_with(given.len().max(elements.len()), || self.create(facts, key));
        let outcome = elements.iter().zip(given).try_for_each(|(element, member)| self.write(*element, member));
        self.at_mut(key).body = Body::List(elements);
        outcome
    }

    fn write_dictionary(
        &mut self,
        key: Key,
        key_enum: Option<&TypeRef>,
        facts: &'static Facts,
        given: &Members,
    ) -> Result<()> {
        let Body::Dictionary(held) = &self.at(key).body else { return Ok(()) };
        require!(held.keys().all(|name| given.contains_key(name.as_str())), "dictionaries cannot lose keys");
        let mut elements = held.clone();
        let outcome = given.iter().try_for_each(|(name, member)| {
            if let Some(key_enum) = key_enum {
                schema().enum_value(key_enum, name).map_err(Error::violation)?;
            }
            let element = *elements.entry(name.to_string()).or_insert_with(|| self.create(facts, key));
            self.write(element, member)
        });
        self.at_mut(key).body = Body::Dictionary(elements);
        outcome
    }
}

pub(super) fn misfit(found: &Facts, wanted: &TypeRef) -> Error {
    Error::Violation(format!("a {} cannot be the target of a reference to {}", found.short, wanted.short()))
}

fn wire_kind(form: &Form) -> Cow<'static, str> {
    match form {
        Form::Field(field) => field.unset.kind(),
        Form::Reference { .. } => "reference".into(),
        Form::List(_) => "list".into(),
        Form::Dictionary { key_kind, .. } => format!("dictionary<{key_kind}>").into(),
        Form::Object => "syncObject".into(),
        Form::Empty => "empty".into(),
        Form::Slot | Form::Component | Form::Opaque => "unsupported".into(),
    }
}
