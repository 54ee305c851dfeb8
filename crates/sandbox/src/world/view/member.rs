//! Looking at a member.

use resobridge_link::{Field, Value};

use super::{ComponentView, SlotView, Target};
use crate::world::{Body, Facts, Form, Key, ROOT, World};

/// A member of a slot, component or sync object, or an element of a collection.
#[derive(Clone, Copy)]
pub struct MemberView<'w> {
    pub(super) world: &'w World,
    pub(in crate::world) facts: &'static Facts,
    /// Nothing until the member is first touched.
    pub(in crate::world) key: Option<Key>,
    /// The member or else its nearest owner that exists.
    pub(super) near: Key,
}

impl<'w> MemberView<'w> {
    /// Its ID, if it was ever written or read.
    pub fn id(self) -> Option<String> {
        self.key.map(|key| self.world.id_of(key))
    }

    /// Whether it was ever written.
    pub fn is_written(self) -> bool {
        self.key.is_some_and(|key| self.world.at(key).is_written)
    }

    /// What it holds, if that is data.
    pub fn field(self) -> Option<&'w Field> {
        match (self.body(), &self.facts.form) {
            (Some(Body::Field(field)), _) => Some(field),
            (None, Form::Field(facts)) => Some(self.world.unset(facts)),
            _ => None,
        }
    }

    /// The primitive that it holds, unless that is a null `T?`.
    pub fn value(self) -> Option<&'w Value> {
        match self.field()? {
            Field::Value(value) | Field::Nullable(_, Some(value)) => Some(value),
            _ => None,
        }
    }

    /// The `T` that it holds.
    pub fn get<T: TryFrom<&'w Value>>(self) -> Option<T> {
        self.value()?.try_into().ok()
    }

    /// The string, URI, enum value or type name that it holds.
    pub fn text(self) -> Option<&'w str> {
        match self.field()? {
            Field::Value(Value::String(text) | Value::Uri(text)) | Field::Type(text) => text.as_deref(),
            Field::Enum(name) | Field::NullableEnum(Some(name)) => Some(name),
            _ => None,
        }
    }

    /// What it refers to, if that still exists.
    pub fn target(self) -> Option<Target<'w>> {
        self.world.target_view(self.world.target_of(self.key?)?)
    }

    /// The drive that points at it.
    pub fn driver(self) -> Option<Self> {
        Some(self.world.worker(self.world.driver_of(self.key?)?))
    }

    /// A list's elements.
    pub fn elements(self) -> Vec<Self> {
        let Some(Body::List(elements)) = self.body() else { return Vec::new() };
        elements.iter().map(|key| self.world.worker(*key)).collect()
    }

    /// A sync object's member, or a dictionary's element.
    pub fn member(self, name: &str) -> Option<Self> {
        match self.body() {
            Some(Body::Dictionary(elements)) => elements.get(name).map(|key| self.world.worker(*key)),
            _ => self.facts.member_index(name).map(|index| self.member_at(index)),
        }
    }

    /// A sync object's members, or a dictionary's elements.
    pub fn members(self) -> Vec<(&'w str, Self)> {
        if let Some(Body::Dictionary(elements)) = self.body() {
            return elements.iter().map(|(name, key)| (name.as_str(), self.world.worker(*key))).collect();
        }
        let names = self.facts.members().iter().map(|(name, _)| name.as_str());
        names.enumerate().map(|(index, name)| (name, self.member_at(index))).collect()
    }

    /// The component that it belongs to; none for a slot's member.
    pub fn component(self) -> Option<ComponentView<'w>> {
        let is_component = |key: &Key| matches!(self.world.at(*key).facts.form, Form::Component);
        let mut owners = self.world.owners(self.near).take_while(|key| self.world.slot_body(*key).is_none());
        owners.find(is_component).map(|key| self.world.component_view(key))
    }

    /// The slot that it belongs to.
    pub fn slot(self) -> SlotView<'w> {
        let key = self.world.owners(self.near).find(|key| self.world.slot_body(*key).is_some());
        SlotView { world: self.world, key: key.unwrap_or(ROOT) }
    }

    /// The world that it is in.
    #[doc(hidden)]
    pub fn world(self) -> &'w World {
        self.world
    }

    fn member_at(self, index: usize) -> Self {
        let key = self.key.and_then(|owner| self.world.touched(owner, index));
        Self { world: self.world, facts: &self.facts.members()[index].1, key, near: key.unwrap_or(self.near) }
    }

    fn body(self) -> Option<&'w Body> {
        self.key.map(|key| &self.world.at(key).body)
    }
}
