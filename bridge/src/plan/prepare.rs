//! What has to be settled in the world before a round's adds and updates can be sent.

use std::collections::BTreeMap;

use resobridge_link::{Content, Member, Members};
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use super::hierarchy::Hierarchy;
use super::{Goal, Progressed, Tally, Writer, merges};
use crate::error::Result;
use crate::ledger::digest::{self, Digest, PARENT, POSE, Serial};
use crate::ledger::{Entry, Kind, Ledger, Origin, Progress, RecordIndex, State, Write};
use crate::members::{writable, writable_with};
use crate::snapshot::{Index, ROOT};
use crate::world::World;

pub(crate) fn note(record: RecordIndex, entry: Entry) -> Write {
    Write::Change { record, entry: Some(entry), operations: Vec::new(), object: None }
}

/// Records that deleted objects are to come back and that references wait for them, so that a cut cannot forget it.
pub(super) async fn restoring_writes(
    goal: &Goal,
    world: &World,
    ledger: &mut Ledger,
    restores: &[Index],
) -> Result<Vec<Write>> {
    let records: FxHashSet<RecordIndex> = restores.iter().filter_map(|&index| goal.pairing.record_of[index]).collect();
    let serials: FxHashSet<Serial> =
        restores.iter().filter_map(|&index| Some(goal.pairing.wanted[index].as_ref()?.serial)).collect();
    let components =
        restores.iter().filter_map(|&index| goal.pairing.wanted[index].as_ref().filter(|own| own.is_component()));
    let owners: FxHashSet<Serial> = components.map(Entry::owner).collect();
    let dropped = FxHashSet::from_iter(goal.pairing.unwanted(ledger));
    let followers = merges::followers(world, ledger, &serials).await?;
    let is_waiting = |digest: &Digest| digest.target().is_some_and(|target| serials.contains(&target));
    let mut writes = Vec::new();
    for (index, record) in ledger.records() {
        if records.contains(&index) {
            writes.push(note(index, Entry { state: State::Restoring, ..record.entry.clone() }));
        } else if dropped.contains(&index)
            && record.id.is_none()
            && !record.entry.is_effect()
            && owners.contains(&record.entry.owner())
        {
            // It went with its owner, so it is no longer deleted when the source has it again.
            writes.push(Write::Change { record: index, entry: None, operations: Vec::new(), object: None });
        } else if record.entry.is_effect() && serials.contains(&record.entry.owner()) {
            // What the call made went with its owner.
            writes.push(note(index, Entry { kind: Kind::Effect(Progress::Waiting), ..record.entry.clone() }));
        } else if record.entry.is_component() && record.entry.any_digest(is_waiting) {
            writes.push(note(index, followers.get(&index).unwrap_or(&record.entry).unlinked_from(&serials)));
        }
    }
    Ok(writes)
}

/// Lets go of the fields that unwanted components drive, since another drive may need them.
pub(super) async fn release_drives(goal: &Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let holders = holding_drives(goal, writer.ledger, &[], &[]);
    let writes = releasing_writes(goal, writer.world, writer.ledger, &holders).await?;
    writer.commit(writes).await
}

/// The records whose references to members must be cleared first, since a field accepts only one drive. Each comes
/// with the digests of the references that stay.
pub(super) fn holding_drives(
    goal: &Goal,
    ledger: &Ledger,
    updates: &[Index],
    adds: &[Index],
) -> Vec<(RecordIndex, Option<Index>)> {
    let unwanted = goal.pairing.unwanted(ledger);
    let entry = |index: RecordIndex| ledger.get(index).map(|record| &record.entry);
    // An asset that is let go must go on working, so it keeps the drives that animate it.
    let assets = unwanted.iter().filter_map(|&index| entry(index)).filter(|entry| entry.origin == Origin::Shared);
    let assets: FxHashSet<Serial> = assets.map(|entry| entry.serial).collect();
    let leaving =
        unwanted.iter().copied().filter(|&index| entry(index).is_some_and(|entry| !assets.contains(&entry.owner())));
    let leaving = leaving.chain(adds.iter().filter_map(|&index| goal.pairing.record_of[index]));
    let changing = updates.iter().filter_map(|&index| Some((goal.pairing.record_of[index]?, Some(index))));
    let must_release = |(record, stays_as): &(RecordIndex, Option<Index>)| {
        let Some(record) = ledger.get(*record).filter(|record| record.id.is_some()) else {
            return false;
        };
        let kept =
            stays_as.and_then(|index| goal.pairing.wanted[index].as_ref()).map_or(&[][..], |entry| &entry.members);
        record.entry.members.iter().any(|(label, digest)| loses_member_link(digest, digest::find(kept, *label)))
    };
    leaving.map(|record| (record, None)).chain(changing).filter(must_release).collect()
}

pub(super) async fn releasing_writes(
    goal: &Goal,
    world: &World,
    ledger: &mut Ledger,
    holders: &[(RecordIndex, Option<Index>)],
) -> Result<Vec<Write>> {
    let observed = ledger.observe(world, &holders.iter().map(|(record, _)| *record).collect::<Vec<_>>()).await?;
    let release = |&(index, stays_as): &(RecordIndex, Option<Index>)| {
        let (record, live) = (ledger.get(index)?, observed.get(&index)?);
        let kept =
            stays_as.and_then(|index| goal.pairing.wanted[index].as_ref()).map_or(&[][..], |entry| &entry.members);
        let mut entry = record.entry.clone();
        let writes = release_parts(&mut entry.members, kept, live);
        Some(Write::Change {
            record: index,
            operations: record.update_operation(writes).into_iter().collect(),
            entry: Some(entry),
            object: None,
        })
    };
    Ok(holders.iter().filter_map(release).collect())
}

/// A user may have put a slot under one that the source now puts under it. Then the slots above the new parent go
/// back to where the source has them, and are moved first.
pub(super) async fn untangling_writes(
    goal: &Goal,
    world: &World,
    ledger: &Ledger,
    tally: &mut Tally,
    updates: &[Index],
) -> Result<Vec<Write>> {
    let id_of = |index: Index| goal.record(ledger, index)?.id.clone();
    let is_moving = |&index: &Index| {
        index != ROOT
            && goal.snapshot.slot(index).is_some()
            && (goal.is_reparented(ledger, index) || goal.reverting.contains(&index))
    };
    let moving: Vec<Index> = updates.iter().copied().filter(is_moving).collect();
    let above =
        |index: Index| std::iter::successors(goal.snapshot.container(index), |&slot| goal.snapshot.container(slot));
    // A new parent that is itself new will hang under the first slot above it that exists.
    let anchor = |index: Index| above(index).find_map(id_of);
    let mut hierarchy =
        Hierarchy::above(world, moving.iter().flat_map(|&index| above(index).filter_map(id_of)).collect()).await?;
    let mut displaced = BTreeMap::new();
    for &index in &moving {
        let (Some(id), Some(parent)) = (id_of(index), anchor(index)) else { continue };
        if !hierarchy.try_move(&id, &parent) {
            let strays = above(index).filter(|&slot| slot != ROOT && !moving.contains(&slot));
            let strays =
                strays.filter(|&slot| id_of(slot).is_some_and(|id| hierarchy.parent(&id) != anchor(slot).as_ref()));
            displaced
                .extend(strays.filter_map(|slot| Some((goal.pairing.record_of[slot]?, goal.record(ledger, slot)?))));
        }
    }
    let message =
        "it was put under a slot that the source now has below it, so it goes back to its place in the source";
    let objects =
        displaced.keys().filter_map(|&record| goal.object_of(record)).filter(|own| !goal.reverting.contains(own));
    tally
        .diagnostics
        .extend(objects.map(|index| Diagnostic::warning("conflict", message).about(goal.snapshot.path(index))));
    Ok(displaced.into_iter().map(|(index, record)| note(index, with_stale_place(&record.entry))).collect())
}

/// The entry of a slot that is no longer known to be where we put it.
pub(crate) fn with_stale_place(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    for member in POSE.chain([PARENT]) {
        entry.members.get_mut(member).into_iter().for_each(|(_, digest)| *digest = Digest::Stale);
    }
    entry
}

fn loses_member_link(recorded: &Digest, kept: Option<&Digest>) -> bool {
    match recorded {
        Digest::MemberLink(..) => kept != Some(recorded),
        _ => recorded
            .parts()
            .iter()
            .any(|(label, part)| loses_member_link(part, kept.and_then(|kept| digest::find(kept.parts(), *label)))),
    }
}

/// The members to write so that the references that `kept` lacks are null. Their digests become [`Digest::Unlinked`].
fn release_parts(recorded: &mut digest::Digests, kept: &[(digest::Label, Digest)], live: &Members) -> Members {
    let release_one = |(label, digest): &mut (digest::Label, Digest)| {
        let kept = digest::find(kept, *label);
        if !loses_member_link(digest, kept) {
            return None;
        }
        let found = digest::find_live(live, *label);
        let released = release(digest, kept, found.map(|(_, member)| member));
        Some((found?.0.clone(), released?))
    };
    recorded.iter_mut().filter_map(release_one).collect()
}

fn release(recorded: &mut Digest, kept: Option<&Digest>, live: Option<&Member>) -> Option<Member> {
    let kept_parts = kept.map_or(&[][..], Digest::parts);
    match (&mut *recorded, live.map(|member| &member.content)) {
        (Digest::List(parts), Some(Content::List(elements))) if elements.len() >= parts.len() => {
            let mut written = Vec::new();
            for (position, element) in elements.iter().enumerate() {
                written.push(match parts.get_mut(position) {
                    Some((label, part)) => release(part, digest::find(kept_parts, *label), Some(element))?,
                    None => writable(element)?,
                });
            }
            Some(Member::new(Content::List(written)))
        }
        (Digest::Object(parts), Some(Content::SyncObject(members))) => {
            Some(Member::new(Content::SyncObject(release_parts(parts, kept_parts, members))))
        }
        (digest, _) if loses_member_link(digest, kept) => {
            digest.for_each_leaf(&mut |leaf| {
                if matches!(leaf, Digest::MemberLink(..)) {
                    *leaf = Digest::Unlinked;
                }
            });
            writable_with(live?, &|_, _| None)
        }
        _ => writable(live?),
    }
}
