//! What converters read and ask for, so that a later pass can tell whose result cannot have changed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use resobridge_scene::NodeId;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::{NodeFacts, Selection};
use crate::snapshot::Index;

pub(super) const HELPER_SUFFIX: &str = " (helper)";

/// What the converters of one node, or of one asset, did besides declaring things.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    /// A bit for each of [`Footprints::converters`] that succeeded.
    pub converters: u64,
    /// They read or changed more than their own node, so any save may change their result.
    pub reaches_out: bool,
    /// They read the node's ID, which an insertion shifts.
    pub knows_id: bool,
    /// A report is about it, which each sync has to give again.
    pub is_reported: bool,
    /// It has a component that no converter takes.
    pub has_unconverted: bool,
}

#[derive(Default)]
pub(crate) struct Footprints {
    by_owner: Vec<Footprint>,
    /// A node or an asset, and an asset that it asked for. Sorted by the first, once the pass is over.
    pub requests: Vec<(u32, u32)>,
    /// Each asset, and the address of what it is made from.
    pub origins: Vec<(Index, usize)>,
    /// The addresses of the materials that a converter looked for.
    pub sought: Vec<usize>,
    /// The nodes that another's converter referred to or looked into.
    pub visited: Vec<NodeId>,
    pub visited_slots: Vec<Index>,
    pub converters: Vec<String>,
    /// See [`helper_name_hash`].
    pub helper_names: FxHashSet<u64>,
    pub facts: NodeFacts,
    pub has_attachments: bool,
}

impl Footprints {
    pub fn of(&self, owner: Index) -> Footprint {
        self.by_owner.get(owner).copied().unwrap_or_default()
    }

    pub fn requests_of(&self, asker: Index) -> impl Iterator<Item = Index> {
        paired_with(&self.requests, asker)
    }

    pub(super) fn of_mut(&mut self, owner: Index) -> &mut Footprint {
        if owner >= self.by_owner.len() {
            self.by_owner.resize(owner + 1, Footprint::default());
        }
        &mut self.by_owner[owner]
    }

    pub(super) fn credit(&mut self, owner: Index, converter: &str) {
        let position = self.converters.iter().position(|known| known == converter).unwrap_or_else(|| {
            self.converters.push(converter.to_owned());
            self.converters.len() - 1
        });
        match 1_u64.checked_shl(position as u32) {
            Some(bit) => self.of_mut(owner).converters |= bit,
            None => self.of_mut(owner).is_reported = true,
        }
    }
}

/// The second of each pair whose first is `first`. The pairs are sorted by that.
pub(crate) fn paired_with(pairs: &[(u32, u32)], first: Index) -> impl Iterator<Item = Index> {
    let own = &pairs[pairs.partition_point(|&(own, _)| (own as Index) < first)..];
    own.iter().take_while(move |&&(own, _)| own as Index == first).map(|&(_, second)| second as Index)
}

/// Equal for a helper slot and any node that could make it take a suffix.
pub(crate) fn helper_name_hash(name: &str) -> u64 {
    let shorter = std::iter::successors(Some(name), |name| name.strip_suffix(HELPER_SUFFIX));
    xxh3_64(shorter.last().unwrap_or(name).as_bytes())
}

/// What the running converter has read. Reading takes only a shared reference, so this is noted through one.
#[derive(Default)]
pub(super) struct Reads {
    reaches_out: AtomicBool,
    knows_id: AtomicBool,
    visited: Mutex<Vec<NodeId>>,
    sought: Mutex<Vec<usize>>,
}

/// The reads of a converter that waits for another.
pub(super) struct Interrupted([bool; 2]);

impl Reads {
    pub fn reach_out(&self) {
        self.reaches_out.store(true, Relaxed);
    }

    pub fn learn_id(&self) {
        self.knows_id.store(true, Relaxed);
    }

    pub fn visit(&self, node: NodeId) {
        self.reach_out();
        self.visited.lock().unwrap_or_else(PoisonError::into_inner).push(node);
    }

    pub fn seek(&self, material_address: usize) {
        self.reach_out();
        self.sought.lock().unwrap_or_else(PoisonError::into_inner).push(material_address);
    }

    /// Starts on the converters of another node or material.
    pub fn begin(&self) -> Interrupted {
        self.replace(Interrupted([false; 2]))
    }

    pub fn end(&self, interrupted: Interrupted, footprint: &mut Footprint) {
        let Interrupted([reaches_out, knows_id]) = self.replace(interrupted);
        footprint.reaches_out |= reaches_out;
        footprint.knows_id |= knows_id;
    }

    pub fn finish(self, selection: &Selection, footprints: &mut Footprints) {
        footprints.requests.sort_by_key(|&(asker, _)| asker);
        footprints.visited = self.visited.into_inner().unwrap_or_else(PoisonError::into_inner);
        footprints.visited.retain(|node| node.index() < selection.scene_size);
        footprints.visited_slots = footprints.visited.iter().map(|&node| selection.place_of(node)).collect();
        footprints.sought = self.sought.into_inner().unwrap_or_else(PoisonError::into_inner);
    }

    fn replace(&self, Interrupted([reaches_out, knows_id]): Interrupted) -> Interrupted {
        let replaced = Interrupted([self.reaches_out.load(Relaxed), self.knows_id.load(Relaxed)]);
        self.reaches_out.store(reaches_out, Relaxed);
        self.knows_id.store(knows_id, Relaxed);
        replaced
    }
}
