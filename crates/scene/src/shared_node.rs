//! Nodes that scenes share, so that a copy of a scene costs only the nodes that are changed in it.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::quality::FixedState;

use crate::{Material, Node};

#[derive(Clone)]
pub(crate) struct SharedNode(Arc<Stored>);

struct Stored {
    node: Node,
    /// The last copy that was given other materials. A pass that does so after each save finds it here.
    repainted: Mutex<Repainted>,
}

#[derive(Default)]
struct Repainted {
    copy: Weak<Stored>,
    /// Of its materials, which keep those for as long as it lives.
    addresses: u64,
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

    /// A repainted copy counts, since a later reading may share it.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1 || Arc::weak_count(&self.0) > 0
    }

    /// Copies the node first if it is shared.
    pub fn to_mut(&mut self) -> &mut Node {
        let stored = Arc::make_mut(&mut self.0);
        *stored.repainted.get_mut().unwrap_or_else(PoisonError::into_inner) = Repainted::default();
        &mut stored.node
    }

    /// Has `paint` give the node `materials`, in the order of its links, unless a copy has them already.
    pub fn repaint(&mut self, materials: &[Arc<Material>], paint: fn(&mut Node, &[Arc<Material>])) {
        if !self.is_shared() {
            return paint(self.to_mut(), materials);
        }
        let mut repainted = self.0.repainted.lock().unwrap_or_else(PoisonError::into_inner);
        let addresses = hash_of_addresses(materials);
        let known = repainted.copy.upgrade().filter(|_| repainted.addresses == addresses);
        let copy = known.map(Self).unwrap_or_else(|| {
            let mut node = self.0.node.clone();
            paint(&mut node, materials);
            let copy = Self::new(node);
            *repainted = Repainted { copy: Arc::downgrade(&copy.0), addresses };
            copy
        });
        drop(repainted);
        *self = copy;
    }
}

fn hash_of_addresses(materials: &[Arc<Material>]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    materials.iter().for_each(|material| Arc::as_ptr(material).hash(&mut hasher));
    hasher.finish()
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
