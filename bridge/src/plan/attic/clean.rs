//! Destroys what waits in an attic, as far as nothing in the world needs it.

use resobridge_link::{Operation, Slot};
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use super::shelves::{self, Attic, Shelf, is_shelf};
use super::unused::{Need, needs};
use super::{forget, tidy, unsettle};
use crate::convert::is_merge_block;
use crate::error::Result;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Kind, Origin, Record, RecordIndex, State, is_bookkeeping};
use crate::plan::prepare::note;
use crate::plan::{Progressed, Tally, Writer, removal};
use crate::snapshot::short_type_name;
use crate::world::{Id, SlotExt, World, move_slot};

/// Empties one scene's attic, and removes the assets that it let go. Returns the attic's tag.
pub(crate) async fn clean(writer: &mut Writer<'_>) -> Progressed<String> {
    let everything: Vec<RecordIndex> = (0..writer.ledger.record_limit()).collect();
    writer.ledger.notice_aliases(writer.world, &everything).await?;
    let (world, ledger) = (writer.world, &*writer.ledger);
    let (attic, by_id) = (Attic::read(world, ledger).await?, ledger.by_id());
    let is_parked = |record: &Record| matches!(record.entry.state, State::Parked | State::Boxed);
    let has_left = |id: &str| by_id.get(id).and_then(|&index| ledger.get(index)).is_some_and(is_parked);
    let assets = ledger.records().filter(|(_, record)| record.entry.origin == Origin::Shared && is_parked(record));
    let assets = world.slots(&assets.filter_map(|(_, record)| record.id.clone()).collect::<Vec<_>>(), 0, false).await?;
    let let_go = assets.iter().flatten().filter(|slot| attic.shelf_under(slot) == Some(Shelf::WorldAssets));
    let attics = attic.furniture.iter().filter(|slot| slot.tag() == shelves::tag_of(ledger));
    let tops = attics.chain(let_go).map(|slot| slot.id().into()).collect();
    let slots = read_subtrees(world, tops, |slot| is_shelf(slot) || has_left(slot.id())).await?;
    let removals = unneeded(world, &slots, has_left, writer.tally).await?;
    let left = ledger.records().filter(|(_, record)| record.entry.state.has_left());
    let left: Vec<RecordIndex> = left.map(|(index, _)| index).collect();
    // A sync that was cut off may have left parked objects in sight, which only the next one can put right.
    let was_unsettled = ledger.head.is_attic_unsettled;
    if !removals.is_empty() {
        unsettle(writer).await?;
        writer.send(removals).await?;
    }
    writer.ledger.notice_deletions(world, &left).await?;
    forget::vanished(writer, forget::Deletions::Forget).await?;
    if writer.ledger.head.is_attic_unsettled && !was_unsettled {
        tidy::tidy(writer).await?;
    }
    Ok(shelves::tag_of(writer.ledger))
}

/// Empties the attics of scenes that were unloaded or deleted: all but those with these tags.
pub(crate) async fn clean_abandoned(world: &World, in_use: &[String], tally: &mut Tally) -> Result<()> {
    let attics = shelves::survey_root(world).await?.0;
    let abandoned = attics.iter().filter(|attic| in_use.iter().all(|tag| tag != attic.tag()));
    let slots = read_subtrees(world, abandoned.map(|attic| attic.id().into()).collect(), |_| true).await?;
    let inside: FxHashSet<&str> =
        slots.iter().flat_map(|slot| &slot.components).filter_map(|own| own.id.as_deref()).collect();
    let removals = unneeded(world, &slots, |id| inside.contains(id), tally).await?;
    world.write("emptying the attic", removals).await.map(drop)
}

/// Removes everything of a scene but its root. Assets that anything else in the world uses are let go.
pub(crate) async fn clear_out(writer: &mut Writer<'_>, records: Vec<RecordIndex>) -> Progressed<()> {
    writer.ledger.notice_aliases(writer.world, &records).await?;
    let (world, ledger) = (writer.world, &*writer.ledger);
    let (mut attic, by_id) = (Attic::read(world, ledger).await?, ledger.by_id());
    let entry = |id: &str| Some(&ledger.get(*by_id.get(id)?)?.entry);
    let all = || ledger.records().map(|(_, record)| record);
    let assets: FxHashSet<Serial> =
        all().filter(|own| own.entry.origin == Origin::Shared).map(|own| own.entry.serial).collect();
    let of_assets = all().filter(|record| record.entry.kind == Kind::Slot && assets.contains(&record.entry.owner()));
    let ids: Vec<Id> = of_assets.filter_map(|record| record.id.clone()).collect();
    let slots: Vec<Slot> = world.slots(&ids, 0, true).await?.into_iter().flatten().collect();
    let needs = needs(world, &slots, |id| by_id.contains_key(id)).await?;
    let (mut kept, mut moves) = (FxHashSet::default(), Vec::new());
    for (slot, _) in slots.iter().zip(needs).filter(|(_, need)| *need != Need::None) {
        if let Some(asset) = entry(slot.id()).filter(|entry| entry.origin == Origin::Shared) {
            kept.insert(asset.serial);
            // One that holds something of a user's stays in sight, and moves up when its parent goes.
            let components = slot.components.iter().filter_map(|own| own.id.as_deref());
            if components.chain(slot.children.iter().map(SlotExt::id)).all(|id| by_id.contains_key(id)) {
                moves.push(move_slot(slot.id(), &attic.id(attic.shelf_for_assets()), slot.pose()));
            }
            writer.tally.diagnostics.push(kept_in_use(slot));
        }
    }
    // Nothing tells a kept asset from any other from now on, so the engine may as well merge it.
    let goes = |&index: &RecordIndex| {
        ledger.get(index).is_some_and(|record| !kept.contains(&record.entry.owner()) || is_merge_block(&record.entry))
    };
    let going: Vec<RecordIndex> = records.into_iter().filter(goes).collect();
    let notes = attic.notes.iter().map(|note| Operation::RemoveSlot { slot_id: note.id.to_string() }).collect();
    // The entries of kept assets go with the ledger. Until then they say that the asset has left.
    let parked = ledger.records().filter(|(_, record)| kept.contains(&record.entry.owner()));
    let parked = parked.map(|(index, own)| note(index, Entry { state: State::Parked, ..own.entry.clone() })).collect();
    unsettle(writer).await?;
    writer.commit(parked).await?;
    writer.send(std::mem::take(&mut attic.additions)).await?;
    writer.send(moves).await?;
    writer.send(notes).await?;
    writer.tally.counts.removed += removal::remove(writer, &going).await?;
    tidy::tidy(writer).await
}

/// The slots at and below `tops` for which `is_ours` holds, as far as their parents are ours too.
async fn read_subtrees(world: &World, tops: Vec<Id>, is_ours: impl Fn(&Slot) -> bool) -> Result<Vec<Slot>> {
    let mut slots = Vec::new();
    let visit = |slot: Slot| {
        let is_ours = is_ours(&slot);
        slots.extend(is_ours.then_some(slot));
        is_ours
    };
    world.walk(tops, visit).await?;
    Ok(slots)
}

/// The operations that remove those of `slots` that nothing needs.
async fn unneeded(
    world: &World,
    slots: &[Slot],
    is_leaving: impl Fn(&str) -> bool,
    tally: &mut Tally,
) -> Result<Vec<Operation>> {
    let needs = needs(world, slots, is_leaving).await?;
    let with = |need: Need| slots.iter().zip(&needs).filter(move |(_, own)| **own == need).map(|(slot, _)| slot);
    let tops_of = |need: Need, counts: fn(&Slot) -> bool| {
        let all: FxHashSet<&str> = with(need).filter(|slot| counts(slot)).map(SlotExt::id).collect();
        with(need).filter(move |slot| counts(slot) && !slot.parent_id().is_some_and(|parent| all.contains(parent)))
    };
    let is_content = |slot: &Slot| (!is_shelf(slot) || !slot.components.is_empty()) && !is_bookkeeping(slot.tag());
    tally.counts.removed += tops_of(Need::None, is_content).count();
    tally.diagnostics.extend(tops_of(Need::Used, is_content).map(kept_in_use));
    Ok(tops_of(Need::None, |_| true).map(|slot| Operation::RemoveSlot { slot_id: slot.id().to_owned() }).collect())
}

fn kept_in_use(slot: &Slot) -> Diagnostic {
    let boxed = slot.components.first().filter(|_| is_shelf(slot)).and_then(|own| own.component_type.as_deref());
    Diagnostic::note("asset-kept", "it stays, because something in the world still uses it")
        .about(boxed.map_or(slot.name(), short_type_name))
}
