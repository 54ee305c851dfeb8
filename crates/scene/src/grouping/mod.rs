//! Marks that decide which nodes a world holds: storages, and prototypes with their instances.

mod spawner;

pub use self::spawner::{InstanceId, SpawnError, Spawner};
use crate::{NodeId, SourceComponent};

/// Whether `component` is one of this module's, which no converter is offered.
#[doc(hidden)]
pub fn is_mark(component: &dyn SourceComponent) -> bool {
    component.downcast::<Storage>().is_some()
        || component.downcast::<Prototype>().is_some()
        || component.downcast::<Instance>().is_some()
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
}

/// An inactive node that [`Instance`]s are copies of. The slots of a removed instance are kept for the next one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prototype;

impl SourceComponent for Prototype {
    fn kind(&self) -> &str {
        "Prototype"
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
}

impl Instance {
    /// An instance of `prototype`.
    pub fn new(prototype: NodeId, key: impl Into<String>) -> Self {
        Self { prototype, key: key.into() }
    }
}

impl SourceComponent for Instance {
    fn kind(&self) -> &str {
        "Instance"
    }

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.prototype = new_id(self.prototype);
    }
}
