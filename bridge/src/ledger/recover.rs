//! Works out what became of the last batch, if its replies were lost or some of them were refusals.

use resobridge_link::{Content, Member, Members, Operation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::digest::{self, Digest, Digests, PARENT, Serial, hash_text};
use super::format::{self, Adds, Intent, object_id};
use super::{Birth, Entry, Failure, Kind, Ledger, Origin, Progress, RecordIndex, State};
use crate::error::Result;
use crate::members::{text_of, walk};
use crate::world::{self, BATCH_OPERATIONS, Id, World};

impl Ledger {
    pub(super) async fn recover(&mut self, world: &World, failure: Option<&Failure>) -> Result<()> {
        self.repairs.is_needed = failure.is_some() || !self.repairs.leftovers.is_empty();
        let (intent, refused) = match (failure, &self.head.open) {
            (Some(failure), _) if failure.revision >= self.head.revision => {
                self.head.revision = failure.revision;
                (failure.intent.clone(), failure.births.clone())
            }
            (_, Some(text)) => (format::decode::<Intent>(text)?, FxHashSet::default()),
            (_, None) => Default::default(),
        };
        format::check(intent.changes.iter().map(|(_, entry)| entry))?;
        // Entries from after the head mean that the head's own write was refused.
        let newest = self.records().map(|(_, record)| record.entry.birth.revision).max().unwrap_or_default();
        let first_unacknowledged = self.head.revision + u32::from(intent.adds.is_none());
        if intent.adds.is_some() || newest > self.head.revision {
            self.repairs.is_needed = true;
            self.recover_adds(world, first_unacknowledged, intent.adds.as_ref(), &refused).await?;
        }
        self.recover_changes(world, intent.changes, &refused).await?;
        self.head.revision = self.head.revision.max(newest);
        Ok(())
    }

    /// Writes what loading worked out. Nothing else may be committed before, as that would overwrite the intent.
    pub async fn repair(&mut self, world: &World) -> Result<()> {
        let repairs = std::mem::take(&mut self.repairs);
        if !repairs.is_needed {
            return Ok(());
        }
        let mut operations: Vec<_> =
            repairs.leftovers.iter().map(|id| Operation::RemoveSlot { slot_id: id.to_string() }).collect();
        for page in repairs.pages {
            self.pages[page].revision = self.head.revision;
            self.write_page(page, true, &mut operations);
        }
        world.write("repairing the markers", operations).await?;
        self.write_head(world).await
    }

    async fn recover_adds(
        &mut self,
        world: &World,
        since: u32,
        adds: Option<&Adds>,
        refused: &FxHashSet<Birth>,
    ) -> Result<()> {
        let recent: Vec<RecordIndex> =
            self.records().filter(|(_, record)| record.entry.birth.revision >= since).map(|(index, _)| index).collect();
        let known = self.record_limit();
        if let Some(adds) = adds {
            self.claim_by_id(world, adds, &recent).await?;
        }
        if self.record_limit() > known {
            // The rest of the batch may sit in or refer to what has no entry, so all of it is done again.
            recent.iter().for_each(|&index| self.disown(index));
        }
        let components: Vec<_> = recent
            .iter()
            .copied()
            .filter(|&index| self.get(index).is_some_and(|record| record.entry.is_component()))
            .collect();
        let observed = self.observe(world, &components).await?;
        let serials = self.serials_by_id();
        for index in recent {
            let Some(record) = self.get(index).filter(|record| !record.entry.is_effect()) else { continue };
            let mut entry = record.entry.clone();
            if record.id.is_none() {
                self.correct(index, None);
            } else if let Some(live) = observed.get(&index) {
                // An add that fails on a reference can leave the component there, with only some of its members.
                if refused.contains(&entry.birth) || lacks_a_target(&entry.members, live) {
                    entry.members = verified(&[], &entry.members, live, true, &|id| serials.get(id).copied());
                    self.correct(index, Some(entry));
                }
            }
        }
        Ok(())
    }

    /// Finds what a batch added but its pages do not refer to. This works until the world is reloaded.
    async fn claim_by_id(&mut self, world: &World, adds: &Adds, recent: &[RecordIndex]) -> Result<()> {
        if adds.numbers.len() > BATCH_OPERATIONS {
            return Err(format::edited());
        }
        let listed: FxHashMap<u32, RecordIndex> =
            recent.iter().filter_map(|&index| Some((self.get(index)?.entry.birth.number, index))).collect();
        let unclaimed: Vec<u32> = adds
            .numbers
            .clone()
            .filter(|number| listed.get(number).is_none_or(|&index| self.id(index).is_none()))
            .collect();
        let ids: Vec<Id> = unclaimed.iter().map(|&number| object_id(&adds.prefix, number)).collect();
        let probes = ids.iter().flat_map(|id| [world::get_slot(id, 0, false), world::get_component(id)]).collect();
        let outcomes = world.run("looking for objects of an unfinished sync", probes).await?;
        for ((number, id), outcomes) in unclaimed.into_iter().zip(ids).zip(outcomes.chunks(2)) {
            let kind = match outcomes {
                [Ok(_), _] => Kind::Slot,
                [_, Ok(_)] => Kind::Component { slot: Serial::MAX, type_hash: [0; 4] },
                _ => continue,
            };
            let index = listed.get(&number).copied().unwrap_or_else(|| {
                let mut stray = Entry::new(self.head.next_serial, Origin::Stray, kind, Digests::default());
                stray.birth = Birth { revision: self.head.revision, number };
                self.head.next_serial += 1;
                self.insert(stray, None).0
            });
            let page = self.place(index);
            self.repairs.pages.insert(page);
            self.records[index].iter_mut().for_each(|record| record.id = Some(Id::clone(&id)));
        }
        Ok(())
    }

    async fn recover_changes(
        &mut self,
        world: &World,
        changes: Vec<(Birth, Option<Entry>)>,
        refused: &FxHashSet<Birth>,
    ) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let unvouched = self
            .records()
            .filter(|(_, record)| record.page().is_none_or(|page| self.pages[page].revision < self.head.revision));
        let by_birth: FxHashMap<Birth, RecordIndex> =
            unvouched.map(|(index, record)| (record.entry.birth, index)).collect();
        let (indices, entries): (Vec<_>, Vec<_>) =
            changes.into_iter().filter_map(|(birth, entry)| Some((*by_birth.get(&birth)?, entry))).unzip();
        if indices.is_empty() {
            return Ok(());
        }
        let observed = self.observe(world, &indices).await?;
        let serials = self.serials_by_id();
        for (index, intended) in indices.into_iter().zip(entries) {
            let Some(old) = self.get(index).map(|record| record.entry.clone()) else { continue };
            let was_refused = refused.contains(&old.birth);
            let outcome = match (intended, observed.get(&index)) {
                (None, Some(_)) => Some(old),
                (Some(new), Some(live)) => {
                    Some(outcome_of(old, new, live, was_refused, &|id| serials.get(id).copied()))
                }
                (Some(new), None) if was_refused && new.is_effect() => {
                    Some(Entry { kind: Kind::Effect(Progress::Refused), ..new })
                }
                (Some(_), None) if was_refused => Some(old),
                (intended, None) => intended,
            };
            self.correct(index, outcome);
        }
        Ok(())
    }

    fn disown(&mut self, index: RecordIndex) {
        if let Some(record) = self.get(index).filter(|record| !record.entry.is_effect()) {
            let stray = Entry { serial: self.head.next_serial, origin: Origin::Stray, ..record.entry.clone() };
            self.head.next_serial += 1;
            self.correct(index, Some(stray));
        }
    }

    pub(super) fn correct(&mut self, index: RecordIndex, entry: Option<Entry>) {
        let (page, _) = self.apply(index, entry);
        self.repairs.pages.insert(page);
        self.repairs.is_needed = true;
    }

    pub fn serials_by_id(&self) -> FxHashMap<Id, Serial> {
        self.records().filter_map(|(_, record)| Some((record.id.clone()?, record.entry.serial))).collect()
    }
}

fn lacks_a_target(sent: &Digests, live: &Members) -> bool {
    sent.iter().filter(|(_, digest)| digest.any(&mut |part| part.target().is_some())).any(|(label, digest)| {
        let (mut wanted, mut present) = (0, 0);
        digest.for_each_target(&mut |_| wanted += 1);
        if let Some((_, member)) = digest::find_live(live, *label) {
            walk(member, &mut |part| present += usize::from(matches!(part.content, Content::Reference(Some(_)))));
        }
        present < wanted
    })
}

/// The entry of an object whose update from `old` to `new` was delivered, but never acknowledged as done.
fn outcome_of(
    old: Entry,
    mut new: Entry,
    live: &Members,
    was_refused: bool,
    serial_of: &impl Fn(&str) -> Option<Serial>,
) -> Entry {
    let intended = std::mem::take(&mut new.members);
    new.members = verified(&old.members, &intended, live, was_refused, serial_of);
    if new.members != intended || (was_refused && new.shifted.is_empty()) {
        new.shifted = old.shifted;
    }
    let is_moved =
        || digest::find_live(live, PARENT as u32).is_some_and(|(_, own)| intended[PARENT].1.describes(own, serial_of));
    if old.state == State::Displaced && new.state == State::Current && !is_moved() {
        new.state = State::Displaced;
    }
    let url = text_of(live, "URL").map(hash_text);
    if url != new.upload.map(|upload| upload.url) && (was_refused || url == old.upload.map(|upload| upload.url)) {
        new.upload = old.upload;
    }
    new
}

/// For each member, whichever of the old and the intended digest the world bears out.
fn verified(
    old: &[(digest::Label, Digest)],
    intended: &Digests,
    live: &Members,
    was_refused: bool,
    serial_of: &impl Fn(&str) -> Option<Serial>,
) -> Digests {
    let proves = |digest: &Digest, member: &Member| digest.describes(member, serial_of);
    let mut members = Vec::new();
    for (label, new) in intended {
        let (before, member) = (digest::find(old, *label), digest::find_live(live, *label).map(|(_, member)| member));
        // Which member a reference leads to cannot be checked here, and a digest that accepts anything proves nothing.
        let is_vague = |digest: &Digest| {
            digest.any(&mut |part| {
                matches!(part, Digest::MemberLink(..) | Digest::Unlinked | Digest::Stale | Digest::Driven)
            })
        };
        let outcome = match (before, member) {
            (Some(before), _) if before == new => new,
            // A first value is only written over the one before it.
            (Some(before), Some(member)) if matches!(new, Digest::Initial(_)) && new.is_outdated_by(member) => before,
            (_, Some(member)) if proves(new, member) && !(was_refused && is_vague(new)) => new,
            (Some(before), Some(member)) if proves(before, member) && (was_refused || !is_vague(before)) => before,
            // Neither value is there: a user has edited it since.
            (_, Some(_)) if !was_refused => new,
            (Some(before), _) if before.parts().is_empty() => before,
            _ => &Digest::Stale,
        };
        members.push((*label, outcome.clone()));
    }
    let dropped = old.iter().filter(|(label, _)| digest::find(intended, *label).is_none());
    members.extend(dropped.filter(|_| was_refused).map(|(label, _)| (*label, Digest::Stale)));
    members.into()
}
