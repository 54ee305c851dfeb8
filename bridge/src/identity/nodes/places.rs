//! Tells look-alikes apart by where they are.
//!
//! The ledger holds only hashes of poses, so those of the few nodes in doubt are read from the world.

use glam::{Affine3A, Vec3};
use resobridge_scene::Transform;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::identity::outline::{Matches, Outline};
use crate::identity::{Known, Pairing};
use crate::ledger::{Ledger, RecordIndex};
use crate::snapshot::{Index, ROOT, Snapshot};
use crate::world::{Id, SlotExt, World};

/// Past this, look-alikes are only compared in their order.
const MAX_COMPARISONS: usize = 4_000_000;

/// The local poses of records' slots in the world.
pub(crate) type Poses = FxHashMap<RecordIndex, Transform>;

impl Pairing {
    /// Like [`Self::new`], but reads the world where only a node's place can decide.
    pub async fn find(snapshot: &Snapshot, ledger: &mut Ledger, known: &Known, world: &World) -> Result<Self> {
        let next_serial = ledger.head.next_serial;
        let pairing = Self::with_poses(snapshot, ledger, known, None);
        let (records, ids): (Vec<RecordIndex>, Vec<Id>) =
            pairing.in_doubt.iter().filter_map(|&record| Some((record, ledger.id(record)?.clone()))).unzip();
        if records.is_empty() {
            return Ok(pairing);
        }
        let slots = records.into_iter().zip(world.slots(&ids, 0, false).await?);
        let poses: Poses = slots.filter_map(|(record, slot)| Some((record, slot?.pose()))).collect();
        ledger.head.next_serial = next_serial;
        Ok(Self::with_poses(snapshot, ledger, known, Some(&poses)))
    }
}

/// Positions relative to the scene's root.
pub(super) struct Places<'a> {
    root_from_node: Vec<Affine3A>,
    poses: &'a Poses,
}

impl<'a> Places<'a> {
    pub fn new(snapshot: &Snapshot, poses: &'a Poses) -> Self {
        let mut root_from_node = vec![Affine3A::IDENTITY; snapshot.node_count];
        for (node, slot) in (1..snapshot.node_count).filter_map(|node| Some((node, snapshot.slot(node)?))) {
            root_from_node[node] = root_from_node[slot.parent.unwrap_or(ROOT)] * slot.transform.matrix();
        }
        Self { root_from_node, poses }
    }

    pub fn of_node(&self, node: Index) -> Vec3 {
        self.root_from_node[node].translation.into()
    }

    /// Where a record's slot would be if it had gone along with the nearest paired node above it.
    pub fn of_record(&self, old: &Outline<'_>, matches: &Matches, mut record: RecordIndex) -> Option<Vec3> {
        let mut position = Vec3::ZERO;
        // Edited markers could make a cycle of parents.
        for _ in 0..=self.poses.len() {
            if let Some(node) = matches.new_of[record] {
                return Some(self.root_from_node.get(node)?.transform_point3(position));
            }
            position = self.poses.get(&record)?.matrix().transform_point3(position);
            record = old.container(record)?;
        }
        None
    }
}

/// Pairs positions in two lists that are at most `reach` apart, the closest first.
pub(super) fn nearest(new: &[Vec3], old: &[Vec3], reach: f32) -> Vec<(usize, usize)> {
    let gap = |&(ours, theirs): &(usize, usize)| new[ours].distance_squared(old[theirs]);
    let is_in_reach = |pair: &(usize, usize)| gap(pair) <= reach * reach;
    let in_order: Vec<_> = (0..new.len().min(old.len())).map(|index| (index, index)).filter(is_in_reach).collect();
    let is_whole = in_order.len() == new.len().max(old.len());
    if new.len().saturating_mul(old.len()) > MAX_COMPARISONS {
        return if is_whole { in_order } else { Vec::new() };
    }
    let all = (0..new.len()).flat_map(|ours| (0..old.len()).map(move |theirs| (ours, theirs)));
    let mut closest: Vec<_> = all.filter(is_in_reach).collect();
    closest.sort_by(|first, second| gap(first).total_cmp(&gap(second)));
    let (mut new_is_free, mut old_is_free) = (vec![true; new.len()], vec![true; old.len()]);
    closest.retain(|&(ours, theirs)| {
        let are_free = new_is_free[ours] && old_is_free[theirs];
        if are_free {
            (new_is_free[ours], old_is_free[theirs]) = (false, false);
        }
        are_free
    });
    // In a row that was shifted as a whole, each is closest to its neighbour's old place.
    let total = |pairs: &[(usize, usize)]| pairs.iter().map(gap).sum::<f32>();
    if is_whole && (closest.len() < in_order.len() || total(&in_order) <= total(&closest)) { in_order } else { closest }
}
