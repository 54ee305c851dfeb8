//! The open set of things that a node can carry.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Debug;

use dyn_clone::DynClone;

use crate::{LinkMut, NodeId, SameAssets};

/// Data on a node that a converter can turn into engine components. Importers and users can add kinds.
pub trait SourceComponent: Any + Debug + DynClone + Send + Sync {
    /// The name that reports use, such as `Light`.
    fn kind(&self) -> &str;

    /// Calls `visit` with each field that holds a node, a material or an asset, so that it follows when the scene is
    /// edited or instanced.
    fn visit_links(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) {
        let visit = RefCell::new(visit);
        self.remap_nodes(&|mut node| {
            visit.borrow_mut()(LinkMut::Node(&mut node));
            node
        });
    }

    /// Replaces every [`NodeId`] that this holds. A component that refers to nothing but nodes may implement this in
    /// place of [`visit_links`](Self::visit_links).
    fn remap_nodes(&mut self, _new_id: &dyn Fn(NodeId) -> NodeId) {}

    /// Whether nothing differs from `earlier`, which the node had before a save. If so, a watch need not convert it again.
    ///
    /// For a component without assets, this is `earlier.downcast() == Some(self)`. Ask `assets` about any that it has.
    fn is_same_as(&self, _earlier: &dyn SourceComponent, _assets: &mut SameAssets<'_>) -> bool {
        false
    }
}

dyn_clone::clone_trait_object!(SourceComponent);

impl dyn SourceComponent {
    /// This component as a `T`, if it is one.
    pub fn downcast<T: SourceComponent>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// This component as a `T` to change, if it is one.
    pub fn downcast_mut<T: SourceComponent>(&mut self) -> Option<&mut T> {
        (self as &mut dyn Any).downcast_mut()
    }
}
