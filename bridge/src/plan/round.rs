//! One round of adds and updates.

use std::cell::LazyCell;

use resobridge_link::Members;
use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::{Merged, Merger};
use super::prepare::note;
use super::resolve::{Resolver, settings_of};
use super::survey::Survey;
use super::{Defaults, Halt, Pass, Progressed, adds, repoint};
use crate::error::Result;
use crate::ledger::digest::{self, Digest, PARENT, SLOT_MEMBERS, Serial};
use crate::ledger::{Entry, Ledger, Record, RecordIndex, State, Step};
use crate::report::{Action, PlannedChange};
use crate::snapshot::Index;
use crate::world::{World, random_prefix};

/// Far more than any chain of preparations and deferred references needs.
pub(super) const MAX_ROUNDS: usize = 24;

type Observed = FxHashMap<RecordIndex, Members>;

impl Pass {
    pub(super) fn is_reparented(&self, ledger: &Ledger, index: Index) -> bool {
        let entries = self.record(ledger, index).zip(self.pairing.wanted[index].as_ref());
        entries.is_some_and(|(record, wanted)| {
            !wanted.is_component() && record.entry.members[PARENT] != wanted.members[PARENT]
        })
    }

    /// Commits the first thing that is due. Returns whether another round is needed.
    pub(super) async fn round(
        &mut self,
        world: &World,
        ledger: &mut Ledger,
        defaults: &mut Defaults,
        survey: &Survey,
    ) -> Progressed<bool> {
        if !survey.restores.is_empty() {
            // What else comes back depends on everything that went with it.
            if ledger.notice_deletions(world, &(0..ledger.record_limit()).collect::<Vec<_>>()).await? {
                return Ok(true);
            }
            self.commit(world, ledger, self.restoring_steps(ledger, &survey.restores)).await?;
            return Ok(true);
        }
        if survey.adds.is_empty() && survey.updates.is_empty() {
            return Ok(false);
        }
        let referred_to = adds::member_targets(&self.snapshot, survey.adds.iter().chain(&survey.updates).copied());
        let mut targets: Vec<Index> = referred_to.keys().copied().collect();
        targets.sort_unstable();
        let Some(observed) = self.observe(world, ledger, survey.updates.iter().chain(&targets)).await? else {
            return Ok(true);
        };
        defaults.learn(world, ledger, self.types_needing_defaults(ledger, &survey.updates)).await?;
        let (replaced, updates) = self.split_off_replacements(ledger, &observed, defaults, &survey.updates);
        let new = [survey.adds.as_slice(), &replaced].concat();

        let mut preparations = self.untangling_steps(world, ledger, &updates).await?;
        let reverted = replaced.iter().filter(|index| self.reverting.contains(index)).filter_map(|&index| {
            Some(note(
                self.pairing.record_of[index]?,
                Entry { state: State::Reverted, ..self.record(ledger, index)?.entry.clone() },
            ))
        });
        preparations.extend(reverted);
        if preparations.is_empty() {
            preparations = self.releasing_steps(world, ledger, &self.holding_drives(ledger, &updates, &new)).await?;
        }
        if !preparations.is_empty() {
            self.commit(world, ledger, preparations).await?;
            return Ok(true);
        }
        let needs_more = self.send(world, ledger, defaults, (&new, &updates), &observed).await?;
        self.follow_up(world, ledger).await?;
        Ok(needs_more)
    }

    /// `None` if one of them turns out to be deleted, which changes the survey.
    async fn observe<'a>(
        &self,
        world: &World,
        ledger: &mut Ledger,
        objects: impl Iterator<Item = &'a Index>,
    ) -> Result<Option<Observed>> {
        let mut records: Vec<RecordIndex> = objects
            .filter_map(|&index| self.pairing.record_of[index])
            .filter(|&record| ledger.id(record).is_some())
            .collect();
        records.sort_unstable();
        records.dedup();
        Ok(Some(ledger.observe(world, &records).await?).filter(|observed| observed.len() == records.len()))
    }

    fn types_needing_defaults(&self, ledger: &Ledger, updates: &[Index]) -> Vec<&str> {
        let drops_a_value = |index: Index| {
            let (Some(record), Some(wanted)) = (self.record(ledger, index), &self.pairing.wanted[index]) else {
                return false;
            };
            let is_reference =
                |digest: &Digest| digest.target().is_some() || matches!(digest, Digest::Null | Digest::Unlinked);
            record
                .entry
                .members
                .iter()
                .any(|(label, digest)| !is_reference(digest) && digest::find(&wanted.members, *label).is_none())
        };
        let needy = updates.iter().filter(|&&index| self.reverting.contains(&index) || drops_a_value(index));
        needy.filter_map(|&index| Some(&*self.snapshot.component(index)?.binding.type_name)).collect()
    }

    pub fn resolver<'a>(&'a self, ledger: &Ledger, observed: &'a Observed) -> Resolver<'a> {
        self.resolver_of(ledger, observed, 0..self.pairing.record_of.len())
    }

    /// One that knows only of `objects`, and of what they sit in and refer to.
    fn resolver_for<'a>(&'a self, ledger: &Ledger, observed: &'a Observed, objects: &[Index]) -> Resolver<'a> {
        self.resolver_of(ledger, observed, self.neighbours(objects.iter()).into_iter().chain(objects.iter().copied()))
    }

    fn resolver_of<'a>(
        &'a self,
        ledger: &Ledger,
        observed: &'a Observed,
        known: impl Iterator<Item = Index>,
    ) -> Resolver<'a> {
        let (mut ids, mut read) = (vec![None; self.pairing.record_of.len()], FxHashMap::default());
        for (index, record) in known.filter_map(|index| Some((index, self.pairing.record_of[index]?))) {
            ids[index] = ledger.id(record).cloned();
            read.extend(observed.get(&record).map(|members| (index, members)));
        }
        Resolver {
            snapshot: &self.snapshot,
            ids,
            read,
            given: FxHashMap::default(),
            in_flux: Default::default(),
            has_deferred: false,
        }
    }

    fn merge(
        &self,
        resolver: &mut Resolver<'_>,
        defaults: &Defaults,
        serial_of: &dyn Fn(&str) -> Option<Serial>,
        index: Index,
        recorded: &Entry,
    ) -> Option<Merged> {
        let (wanted, live) = (self.pairing.wanted[index].as_ref()?, *resolver.read.get(&index)?);
        let defaults = self.snapshot.component(index).and_then(|component| defaults.of(&component.binding.type_name));
        let mut merger = Merger { resolver, serial_of, defaults, is_reverting: self.reverting.contains(&index) };
        Some(merger.object(recorded, wanted, &settings_of(&self.snapshot, index, wanted), live))
    }

    fn split_off_replacements(
        &self,
        ledger: &Ledger,
        observed: &Observed,
        defaults: &Defaults,
        updates: &[Index],
    ) -> (Vec<Index>, Vec<Index>) {
        let mut resolver = None;
        updates.iter().partition(|&&index| {
            let Some(record) = self.record(ledger, index).filter(|record| record.entry.is_component()) else {
                return false;
            };
            let resolver = resolver.get_or_insert_with(|| self.resolver_for(ledger, observed, updates));
            self.merge(resolver, defaults, &|_| None, index, &record.entry)
                .is_some_and(|merged| merged.needs_replacement)
        })
    }

    /// Returns whether a reference had to wait for the next round.
    async fn send(
        &mut self,
        world: &World,
        ledger: &mut Ledger,
        defaults: &Defaults,
        (new, updates): (&[Index], &[Index]),
        observed: &Observed,
    ) -> Progressed<bool> {
        let referred_to = adds::member_targets(&self.snapshot, new.iter().chain(updates).copied());
        let mut resolver = self.resolver_for(ledger, observed, &[new, updates].concat());
        for index in new {
            resolver.ids[*index] = None;
            resolver.read.remove(index);
        }
        resolver.in_flux.extend(new);
        // An update can move or add list elements. One that turns out to change nothing must not count, or it never ends.
        let relabels = |&&index: &&Index| {
            self.record(ledger, index)
                .zip(self.pairing.wanted[index].as_ref())
                .is_some_and(|(record, wanted)| !same_layout(&record.entry.members, &wanted.members))
        };
        resolver.in_flux.extend(updates.iter().filter(relabels));

        let prefix = random_prefix();
        let ordered = adds::in_order(&self.snapshot, new).into_iter().zip(0..);
        let steps = ordered.filter_map(|(index, number)| {
            adds::step(&mut resolver, &referred_to, (&prefix, number), index, self.pairing.wanted[index].as_ref()?)
        });
        let added = ledger.commit(world, &prefix, steps).await?.map_err(Halt::Refused)?.added;

        let (mut steps, mut conflicts, mut updated) = (Vec::new(), Vec::new(), Vec::new());
        let (mut earlier_steps, mut moved) = (Vec::new(), FxHashSet::default());
        let serials = LazyCell::new(|| ledger.serials_by_id());
        for &index in updates {
            let Some((position, record)) =
                self.pairing.record_of[index].and_then(|position| Some((position, ledger.get(position)?)))
            else {
                continue;
            };
            let Some(mut merged) =
                self.merge(&mut resolver, defaults, &|id| serials.get(id).copied(), index, &record.entry)
            else {
                continue;
            };
            conflicts.push((index, std::mem::take(&mut merged.conflicts)));
            updated.extend((!merged.writes.is_empty()).then_some(index));
            if merged.writes.contains_key(SLOT_MEMBERS[PARENT]) && self.snapshot.slot(index).is_some() {
                // If the move of a slot above it failed, this one could make a cycle. So it waits for that reply.
                if std::iter::successors(Some(index), |&slot| self.snapshot.container(slot))
                    .any(|slot| moved.contains(&slot))
                {
                    earlier_steps.push(std::mem::take(&mut steps));
                    moved.clear();
                }
                moved.insert(index);
            }
            steps.extend(self.update_step(position, record, index, merged));
        }
        let needs_more = resolver.has_deferred && !(added.is_empty() && steps.is_empty());
        drop((resolver, serials));
        self.count_adds(&added);
        added.into_iter().for_each(|(index, record)| self.pairing.record_of[index] = Some(record));
        // A cut may lose the replies, but not the user's chance to hear of the conflict.
        conflicts.into_iter().for_each(|(index, conflicts)| self.report_conflicts(ledger, index, conflicts));
        for steps in earlier_steps.into_iter().chain([steps]) {
            self.commit(world, ledger, steps).await?;
        }
        self.counts.updated += updated.len();
        self.has_changed_components |= updated.iter().any(|&index| self.snapshot.component(index).is_some());
        Ok(needs_more)
    }

    fn count_adds(&mut self, added: &[(Index, RecordIndex)]) {
        self.counts.slots_added += added.iter().filter(|(index, _)| self.snapshot.slot(*index).is_some()).count();
        self.counts.components_added +=
            added.iter().filter(|(index, _)| self.snapshot.component(*index).is_some()).count();
    }

    fn update_step(&self, position: RecordIndex, record: &Record, index: Index, merged: Merged) -> Option<Step> {
        let wanted = self.pairing.wanted[index].as_ref()?;
        let shifted = repoint::shifted_lists(&record.entry, &merged.digests);
        let entry = Entry {
            origin: wanted.origin,
            state: wanted.state,
            members: merged.digests,
            shifted,
            ..record.entry.clone()
        };
        let operation = record.update_operation(merged.writes);
        (operation.is_some() || entry != record.entry).then(|| Step::Change {
            record: position,
            entry: Some(entry),
            operations: operation.into_iter().collect(),
            object: Some(index),
        })
    }

    pub(super) async fn preview_updates(
        &mut self,
        world: &World,
        ledger: &mut Ledger,
        updates: &[Index],
    ) -> Result<Vec<PlannedChange>> {
        let records: Vec<RecordIndex> = updates.iter().filter_map(|&index| self.pairing.record_of[index]).collect();
        let observed = ledger.observe(world, &records).await?;
        let (serials, mut resolver) = (ledger.serials_by_id(), self.resolver(ledger, &observed));
        // What is about to be added has no ID yet, and any stand-in shows that a reference to it changes.
        resolver
            .ids
            .iter_mut()
            .zip(&self.pairing.record_of)
            .filter(|(_, record)| record.is_none())
            .for_each(|(id, _)| *id = Some("new".into()));
        let merge = |&index: &Index| {
            Some((
                index,
                self.merge(
                    &mut resolver,
                    &Defaults::default(),
                    &|id| serials.get(id).copied(),
                    index,
                    &self.record(ledger, index)?.entry,
                )?,
            ))
        };
        let merged: Vec<(Index, Merged)> = updates.iter().filter_map(merge).collect();
        let mut changes = Vec::new();
        for (index, merged) in merged {
            let action = if merged.needs_replacement { Action::Replace } else { Action::Update };
            let members: Vec<String> = merged.writes.keys().map(|name| name.to_string()).collect();
            changes.extend((!members.is_empty()).then(|| PlannedChange {
                action,
                object: self.snapshot.describe(index),
                members,
            }));
            self.report_conflicts(ledger, index, merged.conflicts);
        }
        Ok(changes)
    }
}

/// Whether two sets of digests have the same members and elements in the same places.
fn same_layout(first: &[(digest::Label, Digest)], second: &[(digest::Label, Digest)]) -> bool {
    let length = |digest: &Digest| if let Digest::Bulk(length, _) = digest { *length } else { 0 };
    first.len() == second.len()
        && first.iter().zip(second).all(|((label, one), (other_label, other))| {
            label == other_label && length(one) == length(other) && same_layout(one.parts(), other.parts())
        })
}
