//! The open set of things that a node can carry.

use std::any::Any;
use std::fmt::Debug;

use dyn_clone::DynClone;

use crate::NodeId;

/// Data on a node that a converter can turn into engine components. Importers and users can add kinds.
pub trait SourceComponent: Any + Debug + DynClone + Send + Sync {
    /// The name that reports use, such as `Light`.
    fn kind(&self) -> &str;

    /// Replaces every [`NodeId`] that this holds, when its node is copied into another scene.
    fn remap_nodes(&mut self, _new_id: &dyn Fn(NodeId) -> NodeId) {}
}

dyn_clone::clone_trait_object!(SourceComponent);

impl dyn SourceComponent {
    /// This component as a `T`, if it is one.
    pub fn downcast<T: SourceComponent>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}
