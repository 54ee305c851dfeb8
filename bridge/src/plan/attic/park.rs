//! Puts away what the source has dropped. Only what holds in-world work is saved with the world.

use std::collections::BTreeSet;

use resobridge_link::{Members, Operation, Slot};
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::leaving::{Leaving, Rescue};
use super::notes::Place;
use super::shelves::{Attic, Shelf};
use super::{boxes, forget, tidy, unsettle};
use crate::error::Result;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Ledger, Links, Origin, RecordIndex, State, Write};
use crate::plan::edited::is_edited;
use crate::plan::prepare::{note, release_drives};
use crate::plan::urls::{self, OtherUrl};
use crate::plan::{Defaults, Goal, Progressed, Tally, Writer};
use crate::world::{SlotExt, World, move_slot};

/// Which of the objects that left earlier are looked at again.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::plan) enum Revisit {
    /// None, so that an idle sync reads and writes nothing.
    Nothing,
    /// The slots that stayed for a user's sake, which may be free to go by now.
    Kept,
    /// All, since a sync was cut off while it moved them.
    Everything,
}

pub(in crate::plan) async fn park(
    goal: &Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    revisit: Revisit,
) -> Progressed<()> {
    let records = due(goal, writer.ledger, revisit);
    if !records.is_empty() {
        writer.ledger.notice_deletions(writer.world, &records).await?;
        release_drives(goal, writer).await?;
        put_away(goal, writer, defaults, &records).await?;
    }
    if writer.ledger.head.is_attic_unsettled {
        tidy::tidy(writer).await?;
    }
    Ok(())
}

/// The names of what [`park`] would take out of the scene.
pub(in crate::plan) async fn preview(
    goal: &Goal,
    world: &World,
    ledger: &Ledger,
    tally: &mut Tally,
) -> Result<Vec<String>> {
    let records = due(goal, ledger, Revisit::Nothing);
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let mut attic = Attic::read(world, ledger).await?;
    let leaving = Leaving::read(world, ledger, &mut attic, &records).await?;
    tally.diagnostics.extend(leaving.diagnostics(&leaving.rescues(world, &attic).await?));
    let components = leaving.loose_components().into_iter().map(|_| "a component".to_owned());
    Ok(leaving.tops().map(|(_, slot)| slot.name().to_owned()).chain(components).collect())
}

fn due(goal: &Goal, ledger: &Ledger, revisit: Revisit) -> Vec<RecordIndex> {
    let mut unwanted = goal.pairing.unwanted(ledger);
    let state = |index: RecordIndex| ledger.get(index).map_or(State::Current, |record| record.entry.state);
    let has_news = unwanted.iter().any(|&index| !state(index).has_left());
    unwanted.retain(|&index| match state(index) {
        State::Boxed | State::Buried => false,
        State::Parked => revisit == Revisit::Everything,
        State::Retired => has_news || revisit != Revisit::Nothing,
        _ => true,
    });
    unwanted
}

async fn put_away(
    goal: &Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    records: &[RecordIndex],
) -> Progressed<()> {
    let world = writer.world;
    let users_urls = urls::others(world, writer.ledger, records).await?;
    let users_urls = users_urls.into_iter().filter(|(_, url)| matches!(url, OtherUrl::SetByUser(_)));
    let users_urls: FxHashSet<RecordIndex> = users_urls.map(|(index, _)| index).collect();
    let mut attic = Attic::read(world, writer.ledger).await?;
    let leaving = Leaving::read(world, writer.ledger, &mut attic, records).await?;
    let components = leaving.going.values().flat_map(|slot| &slot.components);
    let ours = components.filter(|component| leaving.record_of(component.id.as_deref().unwrap_or_default()).is_some());
    defaults.learn(world, leaving.ledger, ours.filter_map(|own| own.component_type.as_deref()).collect()).await?;

    let rescues = leaving.rescues(world, &attic).await?;
    let wrapped = leaving.wrapped(world, &attic).await?;
    let worked_on = worked_on(&leaving, &rescues, defaults, (&users_urls, &wrapped));
    let loose = leaving.loose_components();
    let changes = new_states(&leaving, records, &loose);
    let shelving = shelving_moves(&leaving, &mut attic, &worked_on);
    let rescuing: Vec<Operation> = rescues.iter().filter_map(|rescue| rescuing_move(&mut attic, rescue)).collect();
    report(&leaving, &rescues, &worked_on, writer.tally);
    let removed = leaving.tops().count();

    if !shelving.is_empty() || !rescuing.is_empty() {
        unsettle(writer).await?;
    }
    let has_changes = !changes.is_empty();
    // Each waits for the one before: a note for its shelf, a move for its note, and a host for its guests.
    writer.send(std::mem::take(&mut attic.additions)).await?;
    writer.send(rescuing).await?;
    writer.commit(changes).await?;
    writer.send(shelving).await?;
    writer.tally.counts.removed += removed;
    boxes::put_away(goal, writer, defaults, &mut attic, &loose).await?;
    if has_changes {
        forget::vanished(writer, forget::Deletions::Keep).await?;
    }
    Ok(())
}

/// The going slots that hold in-world work: an edit, an addition or a deletion. For an asset it is the asset's slot.
fn worked_on(
    leaving: &Leaving<'_>,
    rescues: &[Rescue],
    defaults: &Defaults,
    (users_urls, wrapped): (&FxHashSet<RecordIndex>, &FxHashSet<RecordIndex>),
) -> BTreeSet<RecordIndex> {
    let links = Links::of(leaving.ledger);
    let has_edits = |index: RecordIndex, members: &Members, defaults: Option<&Members>| {
        let Some(entry) = leaving.entry(index) else { return false };
        users_urls.contains(&index) || members.iter().any(|(name, live)| is_edited(entry, name, live, defaults, &links))
    };
    let deleted = leaving.ledger.awake().filter(|(index, record)| {
        let is_deleted = record.id.is_none() && record.entry.state == State::Current && leaving.records.contains(index);
        (is_deleted && leaving.asset_of(*index).is_none()) || record.entry.state == State::Buried
    });
    let bereft: FxHashSet<Serial> = deleted.filter_map(|(_, record)| record.entry.container()).collect();
    let holds_work = |index: RecordIndex, slot: &Slot| {
        let mut members = slot.members();
        // Where a parked slot lies is our doing.
        members.retain(|name, _| name != "parent" || leaving.is_new(index) && !wrapped.contains(&index));
        has_edits(index, &members, None)
            || leaving.guests(slot).next().is_some()
            || leaving.entry(index).is_some_and(|entry| bereft.contains(&entry.serial))
            || slot.components.iter().any(|component| {
                let defaults = component.component_type.as_deref().and_then(|name| defaults.of(name));
                let record = leaving.record_of(component.id.as_deref().unwrap_or_default());
                record.is_none_or(|record| has_edits(record, &component.members, defaults))
            })
    };
    let slots = leaving.going.iter().filter(|(index, slot)| holds_work(**index, slot)).map(|(index, _)| *index);
    slots
        .chain(rescues.iter().map(|rescue| rescue.host))
        .map(|index| leaving.asset_of(index).unwrap_or(index))
        .collect()
}

fn new_states(leaving: &Leaving<'_>, records: &[RecordIndex], loose: &[RecordIndex]) -> Vec<Write> {
    let loose: FxHashSet<RecordIndex> = loose.iter().copied().collect();
    let change = |&index: &RecordIndex| {
        let (record, asset) = (leaving.ledger.get(index)?, leaving.asset_of(index));
        let is_part_of_kept =
            record.entry.is_component() && asset.is_some_and(|slot| leaving.staying.contains_key(&slot));
        let state = match (&record.id, record.entry.state) {
            // An asset that is gone may have been merged or freed by the engine, so it comes back when it is needed.
            (None, State::Current) if !record.entry.is_effect() && asset.is_none() => State::Buried,
            (Some(_), _) if leaving.staying.contains_key(&index) || is_part_of_kept => State::Retired,
            _ => State::Parked,
        };
        (state != record.entry.state && !loose.contains(&index))
            .then(|| note(index, Entry { state, ..record.entry.clone() }))
    };
    records.iter().filter_map(change).collect()
}

/// A slot goes along with its parent if both belong on one shelf.
fn shelving_moves(leaving: &Leaving<'_>, attic: &mut Attic, worked_on: &BTreeSet<RecordIndex>) -> Vec<Operation> {
    let for_assets = attic.shelf_for_assets();
    let mut chosen: FxHashMap<RecordIndex, Shelf> = FxHashMap::default();
    for (&index, slot) in &leaving.going {
        let shelf = match leaving.asset_of(index) {
            asset if worked_on.contains(&asset.unwrap_or(index)) => Shelf::Saved,
            Some(_) => for_assets,
            // What was saved once stays so: its work may be in a note by now.
            None if leaving.chain(slot).last().and_then(|top| attic.shelf_under(top)) == Some(Shelf::Saved) => {
                Shelf::Saved
            }
            None => Shelf::Unsaved,
        };
        chosen.insert(index, shelf);
    }
    let mut moves = Vec::new();
    for (&index, slot) in &leaving.going {
        let (shelf, present) = (chosen[&index], attic.shelf_under(slot));
        if present == Some(shelf) || leaving.going_parent(slot).is_some_and(|parent| chosen[&parent] == shelf) {
            continue;
        }
        let put = Place { parent: Some(attic.id(shelf)), pose: slot.pose() };
        let parent = slot.parent_id().and_then(|id| leaving.entry(*leaving.by_id.get(id)?)).map(|entry| entry.serial);
        let is_where_sent = parent.is_some() && parent == leaving.entry(index).and_then(Entry::container);
        let home = attic.home_of(slot).or_else(|| (present.is_none() && !is_where_sent).then(|| Place::of(slot)));
        home.iter().for_each(|home| attic.add_note(slot, home, &put));
        // What is saved goes first, so that it is never below a slot that is not.
        moves.push((shelf == Shelf::Unsaved, move_slot(slot.id(), &attic.id(shelf), put.pose)));
    }
    moves.sort_by_key(|(is_unsaved, _)| *is_unsaved);
    moves.into_iter().map(|(_, operation)| operation).collect()
}

fn rescuing_move(attic: &mut Attic, Rescue { slot, to, .. }: &Rescue) -> Option<Operation> {
    let home = attic.home_of(slot).unwrap_or_else(|| Place::of(slot));
    attic.add_note(slot, &home, to);
    Some(move_slot(slot.id(), to.parent.as_ref()?, to.pose))
}

fn report(leaving: &Leaving<'_>, rescues: &[Rescue], worked_on: &BTreeSet<RecordIndex>, tally: &mut Tally) {
    tally.diagnostics.extend(leaving.diagnostics(rescues));
    let is_node =
        |index: RecordIndex| leaving.entry(index).is_some_and(|entry| matches!(entry.origin, Origin::Node { .. }));
    for (_, slot) in leaving.tops().filter(|(index, _)| is_node(*index) && !worked_on.contains(index)) {
        let message = "the source no longer has it, so it waits in the attic until the world is closed";
        tally.diagnostics.push(Diagnostic::note("parked", message).about(slot.name()));
    }
    let saved = worked_on.iter().filter(|&&index| leaving.is_new(index)).filter_map(|index| leaving.going.get(index));
    tally.diagnostics.extend(saved.map(|slot| parked_with_work(slot.name())));
}

pub(super) fn parked_with_work(object: &str) -> Diagnostic {
    let message =
        "the source no longer has it, but it holds in-world work, so it is saved in the attic until it returns";
    Diagnostic::warning("parked-with-edits", message).about(object).remedy("`resobridge clean` empties the attic")
}
