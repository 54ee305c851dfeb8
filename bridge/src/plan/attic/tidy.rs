//! Ends a visit to the attic: gives returned slots their guests back, and removes the notes and shelves that are spent.

use resobridge_link::Operation;
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use super::shelves::Attic;
use crate::ledger::State;
use crate::plan::hierarchy::Hierarchy;
use crate::plan::prepare::{note, with_stale_place};
use crate::plan::{Progressed, Writer};
use crate::world::{Id, SlotExt, move_slot};

pub(super) async fn tidy(writer: &mut Writer<'_>) -> Progressed<()> {
    let attic = Attic::read(writer.world, writer.ledger).await?;
    let mut spent = follow_notes(writer, &attic).await?;
    let mut removals = Vec::new();
    for slot in &attic.furniture {
        if slot.components.is_empty() && slot.children.iter().all(|child| spent.contains(child.id())) {
            spent.insert(slot.id().into());
        }
        removals.extend(slot.children.iter().map(SlotExt::id).filter(|id| spent.contains(*id)));
    }
    let attics = attic.furniture.iter().map(SlotExt::id).filter(|id| spent.contains(*id) && !removals.contains(id));
    let removals = removals.iter().copied().chain(attics).map(|id| Operation::RemoveSlot { slot_id: id.to_owned() });
    writer.send(removals.collect()).await?;
    writer.ledger.head.is_attic_unsettled = false;
    Ok(writer.ledger.write_head(writer.world).await?)
}

/// Moves each slot whose home is back there. Returns the notes that are no longer needed.
async fn follow_notes(writer: &mut Writer<'_>, attic: &Attic) -> Progressed<FxHashSet<Id>> {
    let (world, ledger) = (writer.world, &*writer.ledger);
    let mut spent: FxHashSet<Id> = attic.notes.iter().map(|note| Id::clone(&note.id)).collect();
    let (notes, ids): (Vec<_>, Vec<Id>) =
        attic.notes.iter().filter_map(|note| Some((note, note.slot.clone()?))).unzip();
    if notes.is_empty() {
        return Ok(spent);
    }
    let (slots, by_id) = (world.slots(&ids, 0, false).await?, ledger.awake_by_id());
    let ours = |id: &str| by_id.get(id).and_then(|&index| Some((index, &ledger.get(index)?.entry)));
    let is_parked = |id: &str| ours(id).is_some_and(|(_, entry)| entry.state == State::Parked);
    let homes = notes.iter().filter_map(|note| note.home.parent.clone()).filter(|home| !is_parked(home));
    let mut hierarchy = Hierarchy::above(world, homes.collect()).await?;
    let (mut moves, mut changes, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for (own, slot) in notes.into_iter().zip(&slots) {
        let Some(slot) = slot.as_ref().filter(|slot| own.holds_for(slot) && seen.insert(slot.id())) else { continue };
        match &own.home.parent {
            Some(home) if is_parked(home) || is_parked(slot.id()) => drop(spent.remove(&own.id)),
            Some(home) if hierarchy.try_move(slot.id(), home) => {
                moves.push(move_slot(slot.id(), home, own.home.pose));
                let message = "its parent is back, so it moves back under it";
                writer.tally.diagnostics.push(Diagnostic::note("slot-moved-back", message).about(slot.name()));
            }
            // Its pose means nothing under another parent, so if it returns, it goes where the source has it.
            _ => {
                let left = ours(slot.id()).filter(|(_, entry)| entry.state.has_left());
                changes.extend(left.map(|(index, entry)| note(index, with_stale_place(entry))));
            }
        }
    }
    writer.send(moves).await?;
    writer.commit(changes).await?;
    Ok(spent)
}
