//! Takes what has returned to the source out of the attic, and puts it back where it was.
//!
//! The rounds then treat it like anything else: what the source has changed meanwhile is an update.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_link::{Operation, Slot};
use rustc_hash::FxHashMap;

use super::notes::Place;
use super::shelves::Attic;
use super::unsettle;
use crate::error::Result;
use crate::ledger::{Entry, Kind, Ledger, Progress, Record, RecordIndex, State};
use crate::plan::hierarchy::Hierarchy;
use crate::plan::prepare::{note, with_stale_place};
use crate::plan::{Goal, Progressed, Writer};
use crate::snapshot::{Body, Object};
use crate::world::{Id, SlotExt, World, move_slot};

pub(in crate::plan) async fn unpark(goal: &Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let (world, ledger) = (writer.world, &mut *writer.ledger);
    let has_left = |&index: &RecordIndex| ledger.get(index).is_some_and(|record| record.entry.state.has_left());
    let wanted: Vec<RecordIndex> = goal.pairing.record_of.iter().flatten().copied().filter(has_left).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    ledger.notice_deletions(world, &wanted).await?;
    let has_objects = wanted.iter().any(|&index| ledger.id(index).is_some());
    // What has vanished, and what is in a box, is sent again by the rounds.
    let is_there = |record: &Record| match record.entry.state {
        State::Boxed => false,
        state => record.id.is_some() || record.entry.is_effect() || state == State::Buried,
    };
    let mut returning: BTreeSet<RecordIndex> =
        wanted.into_iter().filter(|&index| ledger.get(index).is_some_and(is_there)).collect();
    let slots = read_with_contents(world, ledger, &mut returning).await?;
    let (moves, mut entries) = ways_home(world, ledger, &returning, &slots).await?;
    entries.extend(calls_to_repeat(goal, ledger, &returning));
    let changes = returning.iter().filter_map(|&index| {
        let as_it_was = || Some(Entry { state: State::Current, ..ledger.get(index)?.entry.clone() });
        Some(note(index, entries.remove(&index).or_else(as_it_was)?))
    });
    let changes = changes.collect();
    if has_objects {
        unsettle(writer).await?;
    }
    let returned = moves.len();
    writer.send(moves).await?;
    writer.commit(changes).await?;
    writer.tally.counts.returned += returned;
    Ok(())
}

/// A call on a component, such as making it the world's sky, is made again, since the component has been away. What a
/// static call made, such as an avatar's set-up, is not ours, so it has stayed.
fn calls_to_repeat(goal: &Goal, ledger: &Ledger, returning: &BTreeSet<RecordIndex>) -> Vec<(RecordIndex, Entry)> {
    let repeated = |(index, object): (usize, &Object)| {
        let Body::Effect(effect) = &object.body else { return None };
        let record = goal.pairing.record_of[index].filter(|record| returning.contains(record))?;
        let call = effect.call.to_operation(&mut |_| Some(String::new()))?;
        let entry =
            Entry { kind: Kind::Effect(Progress::Waiting), state: State::Current, ..ledger.get(record)?.entry.clone() };
        matches!(call, Operation::CallSyncMethod { .. }).then_some((record, entry))
    };
    goal.snapshot.objects.iter().enumerate().filter_map(repeated).collect()
}

/// Reads the returning slots. What is parked inside them comes out along with them, so it is added to `returning`, and
/// is parked anew if the source still lacks it.
async fn read_with_contents(
    world: &World,
    ledger: &Ledger,
    returning: &mut BTreeSet<RecordIndex>,
) -> Result<BTreeMap<RecordIndex, Slot>> {
    let (by_id, mut slots) = (ledger.awake_by_id(), BTreeMap::new());
    let mut unread = Vec::from_iter(returning.iter().copied());
    while !unread.is_empty() {
        let records = unread.drain(..).filter_map(|index| Some((index, ledger.get(index)?)));
        let existing = records.filter(|(_, record)| record.entry.kind == Kind::Slot);
        let (indices, ids): (Vec<_>, Vec<Id>) =
            existing.filter_map(|(index, record)| Some((index, record.id.clone()?))).unzip();
        for (index, slot) in indices.into_iter().zip(world.slots(&ids, 0, false).await?) {
            let Some(slot) = slot else { continue };
            let components = slot.components.iter().filter_map(|component| component.id.as_deref());
            let contents =
                slot.children.iter().map(SlotExt::id).chain(components).filter_map(|id| by_id.get(id).copied());
            let is_parked =
                |&index: &RecordIndex| ledger.get(index).is_some_and(|own| own.entry.state == State::Parked);
            unread.extend(contents.filter(is_parked).filter(|&index| returning.insert(index)));
            slots.insert(index, slot);
        }
    }
    Ok(slots)
}

/// The moves, and the entries of the slots whose homes are not there to move to.
async fn ways_home(
    world: &World,
    ledger: &Ledger,
    returning: &BTreeSet<RecordIndex>,
    slots: &BTreeMap<RecordIndex, Slot>,
) -> Result<(Vec<Operation>, FxHashMap<RecordIndex, Entry>)> {
    let (mut moves, mut homeless) = (Vec::new(), FxHashMap::default());
    if slots.is_empty() {
        return Ok((moves, homeless));
    }
    let (mut attic, by_id) = (Attic::read(world, ledger).await?, ledger.awake_by_id());
    attic.recognise(world, slots.values().filter_map(Slot::parent_id).filter(|id| !by_id.contains_key(id))).await?;
    let ids: FxHashMap<_, _> =
        ledger.awake().filter_map(|(_, own)| Some((own.entry.serial, own.id.as_ref()?))).collect();
    let stays_parked = |id: &str| {
        let record = by_id.get(id).filter(|index| !returning.contains(index)).and_then(|&index| ledger.get(index));
        record.is_some_and(|record| record.entry.state == State::Parked)
    };
    let mut ways = Vec::new();
    for (&index, slot) in slots {
        let Some(entry) = ledger.get(index).map(|record| &record.entry) else { continue };
        let sent_under = entry.container().and_then(|parent| ids.get(&parent).copied()).cloned();
        let (home, is_as_sent) = match attic.home_of(slot) {
            None if attic.shelf_under(slot).is_some() => (Place { parent: sent_under, pose: slot.pose() }, true),
            None if !slot.parent_id().is_some_and(stays_parked) => continue,
            noted => {
                let home = noted.unwrap_or_else(|| Place::of(slot));
                let is_as_sent = home.parent.is_some() && home.parent == sent_under;
                (home, is_as_sent)
            }
        };
        ways.push((index, entry, slot, home, is_as_sent));
    }
    let homes = ways.iter().filter_map(|(.., home, _)| home.parent.clone());
    let mut hierarchy = Hierarchy::above(world, homes.collect()).await?;
    for (index, entry, slot, home, is_as_sent) in ways {
        match home.parent.filter(|parent| !stays_parked(parent) && hierarchy.try_move(slot.id(), parent)) {
            Some(parent) => moves.push(move_slot(slot.id(), &parent, home.pose)),
            None if is_as_sent => {
                let parent = slot.parent_id().filter(|_| home.pose != slot.pose());
                moves.extend(parent.map(|parent| move_slot(slot.id(), parent, home.pose)));
                homeless.insert(index, Entry { state: State::Displaced, ..entry.clone() });
            }
            None => drop(homeless.insert(index, Entry { state: State::Displaced, ..with_stale_place(entry) })),
        }
    }
    Ok((moves, homeless))
}
