//! Looking at a component.

use resobridge_link::Value;

use super::{MemberView, SlotView, Target};
use crate::Asset;
use crate::world::{Key, World};

/// A component.
#[derive(Clone, Copy)]
pub struct ComponentView<'w> {
    pub(super) world: &'w World,
    pub(in crate::world) key: Key,
}

impl<'w> ComponentView<'w> {
    /// Its ID. Like a read over the link, this hands out a `Reso_` ID if it has none.
    pub fn id(self) -> String {
        self.world.id_of(self.key)
    }

    /// Its type without assemblies and namespaces, such as `ValueCopy<float3>`.
    pub fn type_name(self) -> &'static str {
        &self.world.at(self.key).facts.short
    }

    /// Its type as the wire spells it.
    pub fn full_type_name(self) -> &'static str {
        &self.world.at(self.key).facts.spelling
    }

    /// Whether this is its short or full type name. Generic arguments may be left off the short one.
    pub fn is(self, type_name: &str) -> bool {
        let rest = self.type_name().strip_prefix(type_name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('<')) || self.full_type_name() == type_name
    }

    /// The slot that it is attached to.
    pub fn slot(self) -> SlotView<'w> {
        SlotView { world: self.world, key: self.world.at(self.key).owner }
    }

    /// A member, whether written or not, if its type has one of that name.
    pub fn member(self, name: &str) -> Option<MemberView<'w>> {
        self.world.member_view(self.key, name)
    }

    /// All its members, in the engine's order.
    pub fn members(self) -> Vec<(&'w str, MemberView<'w>)> {
        self.world.worker(self.key).members()
    }

    /// The value of a member that holds a `T`.
    pub fn get<T: TryFrom<&'w Value>>(self, name: &str) -> Option<T> {
        self.member(name)?.get()
    }

    /// What a reference member points at.
    pub fn target(self, name: &str) -> Option<Target<'w>> {
        self.member(name)?.target()
    }

    /// The `URL` of an asset provider.
    pub fn url(self) -> Option<&'w str> {
        self.member("URL")?.text()
    }

    /// What an asset provider's `URL` loads.
    pub fn asset(self) -> Option<&'w Asset> {
        self.world.asset(self.url()?)
    }
}
