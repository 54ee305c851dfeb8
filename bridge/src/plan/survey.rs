//! Compares wanted entries with recorded ones, without reading the world.

use std::cell::LazyCell;

use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use super::handover::{heir_serials, with_heirs};
use super::{Goal, merges};
use crate::convert::is_merge_block;
use crate::ledger::digest::Digest;
use crate::ledger::{Entry, Ledger, Record, RecordIndex, State};
use crate::snapshot::{Index, Snapshot};

/// Which declared objects need attention.
#[derive(Default)]
pub(super) struct Survey {
    /// New ones, ones that are coming back, and components whose type or slot has changed.
    pub adds: Vec<Index>,
    /// Existing ones that may need a write.
    pub updates: Vec<Index>,
    /// Deleted in the world, and due to come back.
    pub restores: Vec<Index>,
    /// Deleted in the world, and staying so.
    pub deleted: Vec<Index>,
}

impl Survey {
    pub fn new(goal: &Goal, ledger: &Ledger) -> Self {
        let mut survey = Self::default();
        for (index, wanted) in goal.pairing.wanted.iter().enumerate() {
            let Some(wanted) = wanted.as_ref().filter(|_| !goal.pairing.frozen.contains(&index)) else { continue };
            match goal.record(ledger, index) {
                None if is_merge_block(wanted) && lacks_its_slot(goal, ledger, index) => {}
                None => survey.adds.push(index),
                Some(_) if wanted.is_effect() => {}
                Some(Record { id: None, entry, .. }) if entry.state == State::Restoring => survey.adds.push(index),
                Some(Record { id: None, .. }) => survey.deleted.push(index),
                Some(Record { entry, .. })
                    if entry.kind != wanted.kind || matches!(entry.state, State::Reverted | State::Boxed) =>
                {
                    survey.adds.push(index)
                }
                Some(Record { entry, .. }) => {
                    let differs =
                        entry.members != wanted.members || entry.origin != wanted.origin || entry.state != wanted.state;
                    survey.updates.extend((differs || goal.reverting.contains(&index)).then_some(index));
                }
            }
        }
        if !survey.deleted.is_empty() {
            let returning = returning(goal, ledger, &survey);
            (survey.restores, survey.deleted) = survey.deleted.iter().partition(|index| returning.contains(index));
            let is_merged =
                |index: Index| goal.record(ledger, index).is_some_and(|record| ledger.was_merged(&record.entry));
            survey.deleted.retain(|&index| !is_merged(index));
        }
        survey
    }

    /// The records that its writes rely on being there.
    pub fn relied_on(&self, goal: &Goal) -> Vec<RecordIndex> {
        let neighbours = goal.neighbours(self.adds.iter().chain(&self.updates));
        neighbours.into_iter().filter_map(|index| goal.pairing.record_of[index]).collect()
    }

    /// A warning for the top of each subtree that stays deleted.
    pub fn deletions(&self, snapshot: &Snapshot) -> Vec<Diagnostic> {
        let all: FxHashSet<Index> = self.deleted.iter().copied().collect();
        let topmost =
            self.deleted.iter().filter(|&&index| snapshot.container(index).is_none_or(|slot| !all.contains(&slot)));
        let warn = |&index: &Index| {
            Diagnostic::warning(
                "deleted-in-world",
                "it was deleted in the world, and stays so until its source changes",
            )
            .about(snapshot.describe(index))
            .remedy("`resobridge revert` brings it back")
        };
        topmost.map(warn).collect()
    }
}

fn lacks_its_slot(goal: &Goal, ledger: &Ledger, index: Index) -> bool {
    let slot = goal.snapshot.container(index).and_then(|slot| goal.record(ledger, slot));
    slot.is_some_and(|slot| slot.id.is_none() && slot.entry.state != State::Restoring)
}

/// What a user deleted comes back when its source changes. A node comes back with its components, a changed node
/// with everything below it, and anything brings back the bare slots above it.
fn returning(goal: &Goal, ledger: &Ledger, survey: &Survey) -> FxHashSet<Index> {
    let snapshot = &goal.snapshot;
    let deleted: FxHashSet<Index> = survey.deleted.iter().copied().collect();
    let entries =
        |index: Index| goal.record(ledger, index).map(|record| &record.entry).zip(goal.pairing.wanted[index].as_ref());
    let heirs = heir_serials(goal, ledger);
    let has_changed = |index: &Index| {
        goal.reverting.contains(index)
            || entries(*index)
                .is_some_and(|(recorded, wanted)| source_changed(&with_heirs(recorded, wanted, &heirs), wanted))
    };
    let mut returning: FxHashSet<Index> = survey.deleted.iter().copied().filter(has_changed).collect();
    returning.extend(merges::due_to_part(goal, ledger, survey));
    let is_block = |index: Index| goal.pairing.wanted[index].as_ref().is_some_and(is_merge_block);
    let new = survey.adds.iter().filter(|&&index| goal.record(ledger, index).is_none() && !is_block(index));
    let has_component = |&index: &Index| {
        snapshot.component(index).is_some() && goal.record(ledger, index).is_some_and(|record| record.id.is_some())
    };
    let furnished = LazyCell::new(|| {
        FxHashSet::from_iter((0..snapshot.objects.len()).filter(has_component).map(|index| snapshot.owner(index)))
    });
    // A slot that came back empty, for something below it, is as good as deleted.
    let changed = returning.iter().map(|&index| snapshot.owner(index));
    let mut owners: FxHashSet<Index> =
        changed.filter(|owner| deleted.contains(owner) || !furnished.contains(owner)).collect();
    owners.extend(new.map(|&index| snapshot.owner(index)).filter(|owner| deleted.contains(owner)));
    for &index in &survey.deleted {
        if snapshot.container(index).is_some_and(|container| returning.contains(&container)) {
            returning.insert(index);
        }
    }
    returning.extend(survey.deleted.iter().filter(|&&index| owners.contains(&snapshot.owner(index))));
    let is_moving = |index: &&Index| goal.is_reparented(ledger, **index) || goal.reverting.contains(index);
    let in_need: Vec<Index> = survey
        .deleted
        .iter()
        .filter(|index| returning.contains(index))
        .chain(&survey.adds)
        .chain(survey.updates.iter().filter(is_moving))
        .copied()
        .collect();
    for index in in_need {
        let mut above = snapshot.container(index);
        while let Some(slot) = above.filter(|slot| deleted.contains(slot) && returning.insert(*slot)) {
            above = snapshot.container(slot);
        }
    }
    returning
}

/// Whether the source itself says something else than it did. Sort keys and references in waiting do not count.
fn source_changed(recorded: &Entry, wanted: &Entry) -> bool {
    fn differ(recorded: &[(u32, Digest)], wanted: &[(u32, Digest)]) -> bool {
        recorded.len() != wanted.len()
            || recorded
                .iter()
                .zip(wanted)
                .any(|((old_label, old), (label, new))| old_label != label || digest_changed(old, new))
    }
    let content_changed =
        recorded.upload.zip(wanted.upload).is_some_and(|(old, new)| !old.is_placeholder && old.content != new.content);
    fn digest_changed(recorded: &Digest, wanted: &Digest) -> bool {
        match (recorded, wanted) {
            (Digest::Unlinked | Digest::Driven | Digest::Order(_), _)
            | (_, Digest::Driven)
            | (Digest::Stale, Digest::Link(_)) => false,
            (Digest::List(old), Digest::List(new)) | (Digest::Object(old), Digest::Object(new)) => differ(old, new),
            _ => recorded != wanted,
        }
    }
    (recorded.state.has_left() && recorded.state != State::Buried)
        || recorded.kind != wanted.kind
        || content_changed
        || differ(&recorded.members, &wanted.members)
}
