//! Notes what the running converter reads. Reading takes only a shared reference, so it is noted through one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use resobridge_scene::NodeId;

use super::{Footprints, Selection};
use crate::snapshot::Index;

#[derive(Default)]
pub(super) struct Reads {
    reaches_out: AtomicBool,
    knows_id: AtomicBool,
    others: Mutex<Vec<(NodeId, Use)>>,
    sought: Mutex<Vec<usize>>,
}

/// What a converter does with another node than its own.
#[derive(Clone, Copy)]
pub(super) enum Use {
    /// It reads the node as the source has it.
    Look,
    /// It refers to, reads or changes what is declared for the node, which takes that node's converters too.
    Visit,
}

/// The reads of a converter that waits for another.
pub(super) struct Interrupted {
    reaches_out: bool,
    knows_id: bool,
    others: usize,
}

impl Reads {
    pub fn reach_out(&self) {
        self.reaches_out.store(true, Relaxed);
    }

    pub fn learn_id(&self) {
        self.knows_id.store(true, Relaxed);
    }

    pub fn note(&self, node: NodeId, how: Use) {
        lock(&self.others).push((node, how));
    }

    pub fn seek(&self, material_address: usize) {
        self.reach_out();
        lock(&self.sought).push(material_address);
    }

    /// Starts on the converters of another node or material.
    pub fn begin(&self) -> Interrupted {
        let [reaches_out, knows_id] = [&self.reaches_out, &self.knows_id].map(|flag| flag.swap(false, Relaxed));
        Interrupted { reaches_out, knows_id, others: lock(&self.others).len() }
    }

    /// Puts what was read since [`Self::begin`] down to `owner`.
    pub fn end(&self, interrupted: Interrupted, owner: Index, selection: &Selection, footprints: &mut Footprints) {
        let footprint = footprints.of_mut(owner);
        footprint.reaches_out |= self.reaches_out.swap(interrupted.reaches_out, Relaxed);
        footprint.knows_id |= self.knows_id.swap(interrupted.knows_id, Relaxed);
        let mut others = lock(&self.others);
        let others = others.drain(interrupted.others..).filter(|(other, _)| other.index() < selection.scene_size);
        for (other, how) in others {
            let node = selection.nodes.get(owner).filter(|_| !footprints.of(owner).reaches_out);
            match (node, how) {
                (Some(&node), Use::Look) => footprints.looks.push((node, other)),
                (Some(&node), Use::Visit) => footprints.visits.push((node, other)),
                (None, Use::Visit) => footprints.always_visited.push(other),
                (None, Use::Look) => {}
            }
        }
    }

    pub fn finish(self, selection: &Selection, footprints: &mut Footprints) {
        footprints.requests.sort_by_key(|&(asker, _)| asker);
        footprints.sought = self.sought.into_inner().unwrap_or_else(PoisonError::into_inner);
        for pairs in [&mut footprints.looks, &mut footprints.visits] {
            pairs.sort_unstable();
            pairs.dedup();
        }
        // These lists go by IDs, so they hold only while those stay.
        let visiting = footprints.visits.iter().flat_map(|&(visitor, visited)| [visitor, visited]);
        for node in Vec::from_iter(visiting.chain(footprints.looks.iter().map(|&(reader, _)| reader))) {
            footprints.of_mut(selection.place_of(node)).knows_id = true;
        }
        for node in footprints.always_visited.clone() {
            footprints.of_mut(selection.place_of(node)).is_always_needed = true;
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
