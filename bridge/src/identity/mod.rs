//! Finds out which recorded object each declared one continues.
//!
//! Most formats have no IDs, so nodes and shared assets are recognised by name, place, content and users. Both sides
//! are lists of entries, so that one piece of code describes both. What a converter declared follows its owner.

mod describe;
mod last_good;
mod nodes;
mod order;
mod outline;
mod parts;
mod resemblance;
mod shared;

use resobridge_scene::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::describe::holds_drive;
use self::last_good::LastGood;
pub(crate) use self::order::{Sibling, recorded as recorded_order};
use self::outline::{Matches, Outline};
pub(crate) use self::resemblance::{Portrait, Resemblance};
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Ledger, Origin, RecordIndex};
use crate::snapshot::{Index, Snapshot};

/// A snapshot in the ledger's terms.
pub(crate) struct Pairing {
    /// For each declared object, the entry that it has once it is in sync. `None` if it was withdrawn.
    pub wanted: Vec<Option<Entry>>,
    /// For each declared object, the record that it continues.
    pub record_of: Vec<Option<RecordIndex>>,
    /// Components of assets that are yet to get the edits of another, with that one's record.
    pub heirs: Vec<(Index, RecordIndex)>,
    /// Declared objects that must not be written.
    pub frozen: FxHashSet<Index>,
    /// Records that nothing declares, but that stay because their source could not be read or converted.
    pub held: FxHashSet<RecordIndex>,
    /// Records whose poses in the world could give a better pairing.
    in_doubt: Vec<RecordIndex>,
    /// Resting nodes that need another sort key.
    pub reordered: Vec<NodeId>,
}

/// What is known of a snapshot that leaves out resting nodes.
#[derive(Default)]
pub(crate) struct Known {
    /// Nodes, and the records that they continue.
    pub pairs: Vec<(Index, RecordIndex)>,
    /// All children of each node that has resting ones.
    pub families: FxHashMap<Index, Vec<Sibling>>,
}

impl Pairing {
    /// Gives out serials for new objects from the ledger's counter.
    pub fn new(snapshot: &Snapshot, ledger: &mut Ledger) -> Self {
        Self::with_poses(snapshot, ledger, &Known::default(), None)
    }

    fn with_poses(snapshot: &Snapshot, ledger: &mut Ledger, known: &Known, poses: Option<&nodes::Poses>) -> Self {
        let mut in_doubt = Vec::new();
        let mut wanted = describe::entries(snapshot);
        // The outline numbers only the records that are awake.
        let mut records: Vec<RecordIndex> = Vec::with_capacity(ledger.awake().count());
        records.extend(ledger.awake().map(|(index, _)| index));
        let old = Outline::new(records.iter().map(|&index| Some(&ledger.get(index)?.entry)).collect());
        let place_of = |record: &RecordIndex| records.binary_search(record).ok().filter(|&place| old.has(place));
        let mut matches = Matches::new(wanted.len(), old.len());
        let mut heirs = Vec::new();
        if old.len() > 1 {
            let new = Outline::new(wanted.iter().map(Option::as_ref).collect());
            let poses: Option<nodes::Poses> =
                poses.map(|all| all.iter().filter_map(|(record, pose)| Some((place_of(record)?, *pose))).collect());
            let pairs = known.pairs.iter().filter_map(|(node, record)| Some((*node, place_of(record)?)));
            in_doubt = nodes::pair(&new, &old, &mut matches, (snapshot, poses.as_ref()), pairs);
            heirs = shared::pair(&new, &old, &mut matches, snapshot);
        } else if old.len() == 1 {
            matches.join(crate::snapshot::ROOT, 0);
        }
        let held = held_records(snapshot, &old, &matches);
        let mut next_serial = ledger.head.next_serial;
        let serial_of = |index: Index| match matches.old_of[index] {
            Some(record) => old.entry(record).serial,
            None => {
                next_serial += 1;
                next_serial - 1
            }
        };
        let serials: Vec<Serial> = (0..wanted.len()).map(serial_of).collect();
        // Until the pairing is known, the snapshot's indices stand in for serials.
        Entry::renumber_all(wanted.iter_mut().flatten(), |index| serials[index as usize]);
        let reordered = order::assign(snapshot, known, &mut wanted, |index| Some(old.entry(matches.old_of[index]?)));
        let exists = &|place: usize| ledger.id(records[place]).is_some();
        let frozen = LastGood { snapshot, wanted: &wanted, exists, old: &old, matches: &matches, held: &held }.frozen();
        ledger.head.next_serial = next_serial;
        Self {
            wanted,
            record_of: matches.old_of.into_iter().map(|place| Some(records[place?])).collect(),
            heirs: heirs.into_iter().map(|(heir, place)| (heir, records[place])).collect(),
            frozen,
            held: held.into_iter().map(|place| records[place]).collect(),
            in_doubt: in_doubt.into_iter().map(|place| records[place]).collect(),
            reordered,
        }
    }

    /// The records that nothing declares or holds.
    pub fn unwanted(&self, ledger: &Ledger) -> Vec<RecordIndex> {
        self.undeclared(ledger).filter(|index| !self.held.contains(index)).collect()
    }

    pub fn undeclared(&self, ledger: &Ledger) -> impl Iterator<Item = RecordIndex> {
        let mut is_wanted = vec![false; ledger.record_limit()];
        self.record_of.iter().flatten().for_each(|&record| is_wanted[record] = true);
        ledger.awake().map(|(index, _)| index).filter(move |&index| !is_wanted[index])
    }
}

/// A broken part keeps its last good state, with everything that this state refers to.
fn held_records(snapshot: &Snapshot, old: &Outline<'_>, matches: &Matches) -> FxHashSet<RecordIndex> {
    let broken = snapshot.incomplete.iter().chain(&snapshot.placeholders);
    let mut pending: Vec<RecordIndex> = broken.filter_map(|&index| matches.old_of[index]).collect();
    if !snapshot.failed_scopes.is_empty() {
        pending.extend(old.indices().filter(|&record| {
            matches!(old.entry(record).origin, Origin::Part { scope, .. } if snapshot.failed_scopes.contains(&scope))
                && matches.new_of[record].is_none()
                && old.owner(record).is_some_and(|owner| matches.new_of[owner].is_some())
        }));
    }
    let mut reached = FxHashSet::default();
    while let Some(record) = pending.pop() {
        if reached.insert(record) {
            pending.extend(old.children(record).iter().chain(old.parts(record)));
            old.entry(record).for_each_target(|target| {
                let asset = old.find(target).and_then(|target| old.shared_owner(target));
                pending.extend(
                    asset
                        .into_iter()
                        .chain(asset.and_then(|asset| old.container(asset)))
                        .filter(|&slot| matches.new_of[slot].is_none()),
                );
            });
        }
    }
    reached.retain(|&record| matches.new_of[record].is_none());
    reached
}
