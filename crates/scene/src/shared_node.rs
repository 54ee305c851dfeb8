//! Nodes that scenes share, so that a copy of a scene costs only the nodes that are changed in it.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::{Material, Node};

#[derive(Clone)]
pub(crate) struct SharedNode(Arc<Stored>);

struct Stored {
    node: Node,
    /// The last copy that was given other materials. A pass that does so after each save finds it here.
    repainted: Mutex<Weak<Stored>>,
}

impl Clone for Stored {
    fn clone(&self) -> Self {
        Self { node: self.node.clone(), repainted: Mutex::default() }
    }
}

impl SharedNode {
    pub fn new(node: Node) -> Self {
        Self(Arc::new(Stored { node, repainted: Mutex::default() }))
    }

    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// Copies the node first if it is shared.
    pub fn to_mut(&mut self) -> &mut Node {
        let stored = Arc::make_mut(&mut self.0);
        *stored.repainted.get_mut().unwrap_or_else(PoisonError::into_inner) = Weak::new();
        &mut stored.node
    }

    /// Gives the node `materials`, in the order of its links. `paint` does that, and changes nothing else.
    pub fn repaint(&mut self, materials: &[*const Material], paint: impl FnOnce(&mut Node)) {
        if !self.is_shared() {
            return paint(self.to_mut());
        }
        let mut repainted = self.0.repainted.lock().unwrap_or_else(PoisonError::into_inner);
        let copy = repainted.upgrade().map(Self).filter(|copy| has_materials(copy, materials)).unwrap_or_else(|| {
            let mut node = self.0.node.clone();
            paint(&mut node);
            let copy = Self::new(node);
            *repainted = Arc::downgrade(&copy.0);
            copy
        });
        drop(repainted);
        *self = copy;
    }
}

fn has_materials(node: &Node, materials: &[*const Material]) -> bool {
    let (mut wanted, mut are_equal) = (materials.iter(), true);
    node.for_each_material(|own| are_equal &= wanted.next() == Some(&Arc::as_ptr(own)));
    are_equal && wanted.next().is_none()
}

impl Deref for SharedNode {
    type Target = Node;

    #[inline]
    fn deref(&self) -> &Node {
        &self.0.node
    }
}

impl std::fmt::Debug for SharedNode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.node.fmt(f)
    }
}
