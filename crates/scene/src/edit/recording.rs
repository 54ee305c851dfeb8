//! What a pass read of a scene and did to it, so that a watch need not run it again on the same nodes.
//!
//! An editor's own methods note each node that they touch. Whatever goes through to the [`Scene`] may read anything.

#[cfg(test)]
mod tests;

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Editor;
use crate::shared_node::SharedNode;
use crate::{Node, NodeId, SameAssets, Scene, SourceComponent};

/// Reading takes only a shared reference, so it is noted through one.
#[derive(Debug, Default)]
pub(super) struct Notes {
    has_read_all: AtomicBool,
    reads: Mutex<Reads>,
}

#[derive(Debug, Default)]
struct Reads {
    /// As they were before the pass.
    nodes: BTreeMap<NodeId, SharedNode>,
    /// The kinds of component that no other node has.
    kinds: BTreeSet<TypeId>,
}

/// One run of a pass.
#[doc(hidden)]
pub struct Recording {
    reads: Reads,
    /// `None` if it only read.
    edits: Option<Edits>,
}

struct Edits {
    written: Vec<(NodeId, Node)>,
    first_added: usize,
    added: Vec<Node>,
    has_moves: bool,
    removed: BTreeSet<NodeId>,
}

impl Notes {
    fn reads(&self) -> MutexGuard<'_, Reads> {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Editor<'_> {
    /// Has a new editor note what is read through it.
    #[doc(hidden)]
    pub fn start_recording(&mut self) {
        self.notes = Some(Arc::default());
    }

    /// `None` if the whole scene was read.
    #[doc(hidden)]
    pub fn end_recording(&mut self) -> Option<Recording> {
        let notes = self.notes.take().filter(|notes| !notes.has_read_all.load(Relaxed))?;
        let reads = std::mem::take(&mut *notes.reads());
        let written = reads.nodes.iter().filter(|(id, before)| !std::ptr::eq(&self.scene[**id], &***before));
        let edits = self.has_own_scene.then(|| Edits {
            written: written.map(|(&id, _)| (id, self.scene[id].clone())).collect(),
            first_added: self.first_added,
            added: self.scene.nodes[self.first_added..].iter().map(|node| Node::clone(node)).collect(),
            has_moves: self.has_moves,
            removed: self.removed.clone(),
        });
        Some(Recording { reads, edits })
    }

    /// Has a new editor make the recorded edits, if all that was read for them is still the same. Returns whether it is.
    #[doc(hidden)]
    pub fn replay(&mut self, Recording { reads, edits }: &Recording) -> bool {
        let shifts_ids = edits.as_ref().is_some_and(|own| !own.added.is_empty() && own.first_added != self.first_added);
        if shifts_ids || !reads.hold_in(&self.scene) {
            return false;
        }
        if let Some(Edits { written, added, has_moves, removed, .. }) = edits {
            (self.has_moves, self.removed) = (*has_moves, removed.clone());
            let scene = self.own_scene();
            scene.forget_summary();
            written.iter().for_each(|(id, node)| scene.nodes[id.index()] = SharedNode::new(node.clone()));
            scene.nodes.extend(added.iter().cloned().map(SharedNode::new));
        }
        true
    }

    fn open_notes(&self) -> Option<&Notes> {
        self.notes.as_deref().filter(|notes| !notes.has_read_all.load(Relaxed))
    }

    /// Comes before any change to the node.
    #[inline]
    pub(super) fn note_node(&self, id: NodeId) {
        if let Some(notes) = self.open_notes().filter(|_| id.index() < self.first_added) {
            notes.reads().nodes.entry(id).or_insert_with(|| self.scene.nodes[id.index()].clone());
        }
    }

    /// Notes the node too.
    pub(super) fn note_ancestors(&self, node: NodeId) {
        if self.open_notes().is_some() {
            self.scene.ancestors(node).for_each(|id| self.note_node(id));
        }
    }

    #[inline]
    pub(super) fn note_whole_scene(&self) {
        self.notes.iter().for_each(|notes| notes.has_read_all.store(true, Relaxed));
    }

    /// Notes that some node carries a `T`, or that none does.
    pub(super) fn note_whether_any<T: SourceComponent>(&self) {
        match self.open_notes().map(|notes| (notes, self.carriers::<T>().next())) {
            Some((_, Some(first))) => self.note_node(first),
            Some((notes, None)) => _ = notes.reads().kinds.insert(TypeId::of::<T>()),
            None => {}
        }
    }

    /// Notes which nodes carry a `T`. Those above them decide their order.
    pub(super) fn note_carriers<T: SourceComponent>(&self) {
        if let Some(notes) = self.open_notes() {
            notes.reads().kinds.insert(TypeId::of::<T>());
            self.carriers::<T>().for_each(|id| self.note_ancestors(id));
        }
    }

    fn carriers<T: SourceComponent>(&self) -> impl Iterator<Item = NodeId> {
        let nodes = self.scene.has::<T>().then(|| self.scene.nodes()).into_iter().flatten();
        nodes.filter(|(_, node)| node.component::<T>().is_some()).map(|(id, _)| id)
    }
}

impl Reads {
    fn hold_in(&self, scene: &Scene) -> bool {
        let mut assets = SameAssets::by_address();
        let is_as_read = |(id, earlier): (&NodeId, &SharedNode)| {
            scene.nodes.get(id.index()).is_some_and(|now| is_same(now, earlier, &mut assets))
        };
        let kinds: Vec<&TypeId> = self.kinds.iter().filter(|kind| scene.summary().kinds.contains(kind)).collect();
        let is_sought = |component: &dyn SourceComponent| kinds.contains(&&(component as &dyn Any).type_id());
        let is_new_carrier = |(id, node): (NodeId, &Node)| {
            node.components.iter().any(|own| is_sought(own.as_ref())) && !self.nodes.contains_key(&id)
        };
        self.nodes.iter().all(is_as_read) && (kinds.is_empty() || !scene.nodes().any(is_new_carrier))
    }
}

fn is_same(now: &Node, earlier: &Node, assets: &mut SameAssets<'_>) -> bool {
    let Node { name, stable_id, transform, active, incomplete, unreliable, components, source, parent, children } = now;
    std::ptr::eq(now, earlier)
        || (name, stable_id, transform.to_bits(), source)
            == (&earlier.name, &earlier.stable_id, earlier.transform.to_bits(), &earlier.source)
            && (active, incomplete, unreliable) == (&earlier.active, &earlier.incomplete, &earlier.unreliable)
            && (parent, children, components.len()) == (&earlier.parent, &earlier.children, earlier.components.len())
            && components.iter().zip(&earlier.components).all(|(own, other)| own.is_same_as(other.as_ref(), assets))
}
