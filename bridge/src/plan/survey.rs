//! Compares wanted entries with recorded ones, without reading the world.

use rustc_hash::FxHashSet;

use super::Pass;
use crate::ledger::digest::Digest;
use crate::ledger::{Entry, Ledger, Record, RecordIndex, State};
use crate::snapshot::Index;

/// Which declared objects need attention.
#[derive(Default)]
pub(crate) struct Survey {
    /// New ones, ones that are coming back, and components whose type or slot has changed.
    pub adds: Vec<Index>,
    /// Existing ones that may need a write.
    pub updates: Vec<Index>,
    /// Deleted in the world, and due to come back.
    pub restores: Vec<Index>,
    /// Deleted in the world, and staying so.
    pub deleted: Vec<Index>,
}

impl Pass {
    pub fn record<'a>(&self, ledger: &'a Ledger, index: Index) -> Option<&'a Record> {
        ledger.get(self.pairing.record_of[index]?)
    }

    pub(super) fn survey(&self, ledger: &Ledger) -> Survey {
        let mut survey = Survey::default();
        for (index, wanted) in self.pairing.wanted.iter().enumerate() {
            let Some(wanted) = wanted.as_ref().filter(|_| !self.pairing.frozen.contains(&index)) else { continue };
            match self.record(ledger, index) {
                None => survey.adds.push(index),
                Some(_) if wanted.is_effect() => {}
                Some(Record { id: None, entry, .. }) if entry.state == State::Restoring => survey.adds.push(index),
                Some(Record { id: None, .. }) => survey.deleted.push(index),
                Some(Record { entry, .. }) if entry.kind != wanted.kind || entry.state == State::Reverted => {
                    survey.adds.push(index)
                }
                Some(Record { entry, .. }) => {
                    let differs =
                        entry.members != wanted.members || entry.origin != wanted.origin || entry.state != wanted.state;
                    survey.updates.extend((differs || self.reverting.contains(&index)).then_some(index));
                }
            }
        }
        if !survey.deleted.is_empty() {
            let returning = self.returning(ledger, &survey);
            (survey.restores, survey.deleted) = survey.deleted.iter().partition(|index| returning.contains(index));
        }
        survey
    }

    /// What a user deleted comes back when its source changes. A node comes back with its components, a changed node
    /// with everything below it, and anything brings back the bare slots above it.
    fn returning(&self, ledger: &Ledger, survey: &Survey) -> FxHashSet<Index> {
        let snapshot = &self.snapshot;
        let deleted: FxHashSet<Index> = survey.deleted.iter().copied().collect();
        let entries = |index: Index| {
            self.record(ledger, index).map(|record| &record.entry).zip(self.pairing.wanted[index].as_ref())
        };
        let has_changed = |index: &Index| {
            self.reverting.contains(index)
                || entries(*index).is_some_and(|(recorded, wanted)| source_changed(recorded, wanted))
        };
        let mut returning: FxHashSet<Index> = survey.deleted.iter().copied().filter(has_changed).collect();
        let new = survey.adds.iter().filter(|&&index| self.record(ledger, index).is_none());
        let changed = survey.deleted.iter().filter(|index| returning.contains(index)).chain(new);
        let owners: FxHashSet<Index> =
            changed.map(|&index| snapshot.owner(index)).filter(|owner| deleted.contains(owner)).collect();
        for &index in &survey.deleted {
            if snapshot.container(index).is_some_and(|container| returning.contains(&container)) {
                returning.insert(index);
            }
        }
        returning.extend(survey.deleted.iter().filter(|&&index| owners.contains(&snapshot.owner(index))));
        let is_moving = |index: &&Index| self.is_reparented(ledger, **index) || self.reverting.contains(index);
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

    /// The records that `survey`'s writes rely on being there.
    pub(super) fn relied_on(&self, survey: &Survey) -> Vec<RecordIndex> {
        let neighbours = self.neighbours(survey.adds.iter().chain(&survey.updates));
        neighbours.into_iter().filter_map(|index| self.pairing.record_of[index]).collect()
    }

    /// The slots that `users` sit in, and the objects that they refer to.
    pub(super) fn neighbours<'a>(&self, users: impl Iterator<Item = &'a Index>) -> Vec<Index> {
        let mut objects = Vec::new();
        for &index in users {
            objects.extend(self.snapshot.container(index));
            if let Some(component) = self.snapshot.component(index) {
                component.for_each_target(|target| objects.extend(self.snapshot.find(target.object)));
            }
        }
        objects
    }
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
            (Digest::Unlinked | Digest::Driven | Digest::Order(_), _) | (_, Digest::Driven) => false,
            (Digest::List(old), Digest::List(new)) | (Digest::Object(old), Digest::Object(new)) => differ(old, new),
            _ => recorded != wanted,
        }
    }
    recorded.state == State::Retired
        || recorded.kind != wanted.kind
        || content_changed
        || differ(&recorded.members, &wanted.members)
}
