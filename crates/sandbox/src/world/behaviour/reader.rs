//! Reading an element as one user has it.

use glam::Quat;
use resobridge_link::Value;

use super::{Datum, Frame, Role, numbers};
use crate::world::{Body, Form, Key, NOTHING};

/// A slot, a component or a member. Asking for a member that its type lacks gives zero, false or null.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub frame: &'a Frame<'a>,
    pub key: Key,
    /// For a component with several drives or outputs, the one that is asked for.
    pub port: &'static str,
}

impl<'a> Reader<'a> {
    /// What it holds. A component stands for its `Value`.
    pub fn value(self) -> Datum {
        if self.is_component() { self.datum("Value") } else { self.frame.value(self.key) }
    }

    pub fn datum(self, name: &str) -> Datum {
        let Some(member) = self.frame.world.member_view(self.key, name) else { return Datum::Null };
        match member.key {
            Some(key) => self.frame.value(key),
            None => member.field().cloned().map_or(Datum::Null, Datum::Field),
        }
    }

    pub fn get<T: for<'v> TryFrom<&'v Value> + Default>(self, name: &str) -> T {
        self.datum(name).get()
    }

    pub fn flag(self, name: &str) -> bool {
        self.get(name)
    }

    pub fn number(self, name: &str) -> f64 {
        self.get::<f32>(name).into()
    }

    pub fn rotation(self, name: &str) -> Quat {
        numbers::unit(self.get(name))
    }

    /// Whether a string or an enum member holds this.
    pub fn says(self, name: &str, text: &str) -> bool {
        self.datum(name).text() == text
    }

    /// Nothing until the member is first touched.
    pub fn member(self, name: &str) -> Option<Self> {
        Some(self.frame.at(self.frame.world.member_view(self.key, name)?.key?))
    }

    /// What it refers to.
    pub fn followed(self) -> Option<Self> {
        Some(self.frame.at(self.value().element()?))
    }

    pub fn target(self, name: &str) -> Option<Self> {
        self.member(name)?.followed()
    }

    pub fn list_keys(self, name: &str) -> &'a [Key] {
        match self.member(name).map(|list| &self.frame.world.at(list.key).body) {
            Some(Body::List(elements)) => elements,
            _ => &[],
        }
    }

    pub fn list(self, name: &str) -> Vec<Self> {
        self.list_keys(name).iter().map(|key| self.frame.at(*key)).collect()
    }

    pub fn is_component(self) -> bool {
        matches!(self.frame.world.at(self.key).facts.form, Form::Component)
    }

    /// A component's [name](super::Kind::name).
    pub fn type_name(self) -> &'static str {
        &self.frame.world.at(self.key).facts.kind().name
    }

    pub fn role(self) -> Role {
        self.frame.world.at(self.key).facts.kind().role
    }

    /// The component that it is or belongs to, with the member that it lies in as the port.
    pub fn component(self) -> Option<Self> {
        let (world, mut member) = (self.frame.world, NOTHING);
        for key in world.owners(self.key) {
            let element = world.at(key);
            if let (Form::Component, Body::Worker(touched)) = (&element.facts.form, &element.body) {
                let index = touched.iter().find(|(_, own)| *own == member).map(|(index, _)| *index);
                return Some(Self { key, port: index.map_or("", |index| &element.facts.members()[index].0), ..self });
            }
            member = key;
        }
        None
    }

    /// The sync object, list or component that has this member.
    pub fn owner(self) -> Self {
        self.frame.at(self.frame.world.at(self.key).owner)
    }

    /// The slot that it is or belongs to, and those above.
    pub fn slots(self) -> impl Iterator<Item = Self> {
        let (frame, world) = (self.frame, self.frame.world);
        world.owners(self.key).filter(move |key| world.slot_body(*key).is_some()).map(move |key| frame.at(key))
    }

    pub fn slot(self) -> Self {
        self.slots().next().unwrap_or(self)
    }

    /// Its slot, and every slot below that, in the order of the tree.
    pub fn walk(self) -> impl Iterator<Item = Self> {
        let top = self.frame.world.target_view(self.key).map(|target| target.slot());
        top.into_iter().flat_map(|top| top.walk()).map(move |slot| self.frame.at(slot.key))
    }

    /// The slots right below its slot, in their order.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> {
        self.frame.world.sorted_children(self.slot().key).into_iter().map(move |key| self.frame.at(key))
    }

    pub fn path(self) -> String {
        self.frame.world.target_view(self.key).map(|target| target.slot().path()).unwrap_or_default()
    }

    /// The components on its slot, whether they run or not.
    pub fn components(self) -> impl Iterator<Item = Self> {
        let keys = self.frame.world.slot_body(self.slot().key).into_iter().flat_map(|slot| &slot.components);
        keys.map(move |key| self.frame.at(*key))
    }

    /// The first component of this type on its slot that runs.
    pub fn running(self, type_name: &str) -> Option<Self> {
        self.components().find(|component| component.type_name() == type_name && component.runs())
    }

    pub fn is_active(self) -> bool {
        self.slots().all(|slot| slot.flag("isActive"))
    }

    /// Whether a component is there, enabled and on an active slot.
    pub fn runs(self) -> bool {
        self.frame.world.is_alive(self.key) && self.flag("Enabled") && self.is_active()
    }
}
