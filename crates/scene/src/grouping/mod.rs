//! Marks that decide which nodes a world holds: storages, and prototypes with their instances.

mod spawner;

pub use self::spawner::{InstanceId, SpawnError, Spawner};
use crate::components::{MeshColliders, OwnMaterials, Terrain};
use crate::link::linked_component;
use crate::{LinkMut, NodeId, SameAssets, SourceComponent};

/// Whether `component` is a mark, such as one of this module's, which no converter is offered.
#[doc(hidden)]
pub fn is_mark(component: &dyn SourceComponent) -> bool {
    component.downcast::<Storage>().is_some()
        || component.downcast::<Prototype>().is_some()
        || component.downcast::<Instance>().is_some()
        || component.downcast::<MeshColliders>().is_some()
        || component.downcast::<OwnMaterials>().is_some()
        || component.downcast::<Terrain>().is_some()
}

/// This node and those below it are only in the world while the storage of this name is loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Storage {
    /// Such as `level-1`.
    pub name: String,
}

impl Storage {
    /// Membership of this storage.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into() }
    }
}

impl SourceComponent for Storage {
    fn kind(&self) -> &str {
        "Storage"
    }

    fn is_same_as(&self, earlier: &dyn SourceComponent, _: &mut SameAssets<'_>) -> bool {
        earlier.downcast() == Some(self)
    }
}

/// An inactive node that [`Instance`]s are copies of. The slots of a removed instance are kept for the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prototype;

impl SourceComponent for Prototype {
    fn kind(&self) -> &str {
        "Prototype"
    }

    fn is_same_as(&self, earlier: &dyn SourceComponent, _: &mut SameAssets<'_>) -> bool {
        earlier.downcast() == Some(self)
    }
}

/// A copy of a [`Prototype`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instance {
    /// What it is a copy of.
    pub prototype: NodeId,
    /// Tells it from the prototype's other instances. With another key it counts as a new instance.
    pub key: String,
    goes_by_name: bool,
}

impl Instance {
    /// An instance of `prototype`.
    pub fn new(prototype: NodeId, key: impl Into<String>) -> Self {
        Self { prototype, key: key.into(), goes_by_name: false }
    }

    /// The instance that is the `number`th with this name, counting from 1. Renamed where it stands, it is still the
    /// same one.
    pub fn named(prototype: NodeId, name: &str, number: usize) -> Self {
        Self { prototype, key: format!("{name}#{number}"), goes_by_name: true }
    }

    /// The name that it goes by, if it has no key of its own.
    pub fn name(&self) -> Option<&str> {
        self.key.rsplit_once('#').filter(|_| self.goes_by_name).map(|(name, _)| name)
    }
}

linked_component!(Instance, |instance, visit| visit(LinkMut::Node(&mut instance.prototype)), is_same_instance);

fn is_same_instance(now: &Instance, earlier: &Instance, _: &mut SameAssets<'_>) -> bool {
    now == earlier
}
