//! Destroys objects of ours, and never anything else.
//!
//! Removing a slot destroys everything in it. So whatever has to survive is moved out first, and the removals are sent
//! only once those moves are acknowledged.

use std::collections::BTreeMap;

use resobridge_link::{Operation, Slot};
use resobridge_scene::{Diagnostic, Transform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::with_stale_place;
use super::{Progressed, Writer};
use crate::error::Result;
use crate::ledger::{Entry, Kind, Ledger, RecordIndex, State, Write};
use crate::snapshot::short_type_name;
use crate::world::{Id, SlotExt, World, move_slot};

#[derive(Default)]
struct Removal {
    /// Moves, and notes of what stays.
    rescues: Vec<Write>,
    removals: Vec<Write>,
    count: usize,
    diagnostics: Vec<Diagnostic>,
}

struct Planner<'a> {
    ledger: &'a Ledger,
    by_id: FxHashMap<&'a str, RecordIndex>,
    /// The unwanted slots that still exist.
    slots: BTreeMap<RecordIndex, Slot>,
    /// Unwanted records, less those found to be staying.
    going: FxHashSet<RecordIndex>,
    removal: Removal,
}

/// Returns how many objects it removed, not counting what went with a slot.
pub(super) async fn remove(writer: &mut Writer<'_>, records: &[RecordIndex]) -> Progressed<usize> {
    if records.is_empty() {
        return Ok(0);
    }
    let mut removal = plan(writer.world, writer.ledger, records).await?;
    writer.tally.diagnostics.append(&mut removal.diagnostics);
    writer.commit(removal.rescues).await?;
    writer.commit(removal.removals).await?;
    Ok(removal.count)
}

async fn plan(world: &World, ledger: &Ledger, unwanted: &[RecordIndex]) -> Result<Removal> {
    let existing_slot = |&index: &RecordIndex| {
        Some((index, ledger.get(index).filter(|record| record.entry.kind == Kind::Slot)?.id.clone()?))
    };
    let (indices, ids): (Vec<RecordIndex>, Vec<Id>) = unwanted.iter().filter_map(existing_slot).unzip();
    let slots = indices
        .into_iter()
        .zip(world.slots(&ids, 0, false).await?)
        .filter_map(|(index, slot)| Some((index, slot?)))
        .collect();
    let going = unwanted.iter().copied().collect();
    let mut planner = Planner { ledger, by_id: ledger.by_id(), slots, going, removal: Removal::default() };
    planner.keep_slots_with_foreign_components();
    let moved = planner.rescue(world).await?;
    planner.conclude(unwanted, moved);
    Ok(planner.removal)
}

impl Planner<'_> {
    fn is_going(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|index| self.going.contains(index))
    }

    fn keep_slots_with_foreign_components(&mut self) {
        let foreign_on = |slot: &Slot| {
            let foreign =
                slot.components.iter().filter(|component| !self.is_going(component.id.as_deref().unwrap_or_default()));
            foreign
                .map(|component| short_type_name(component.component_type.as_deref().unwrap_or_default()).to_owned())
                .collect::<Vec<_>>()
        };
        let carriers: Vec<_> = self
            .slots
            .iter()
            .map(|(&index, slot)| (index, foreign_on(slot)))
            .filter(|(_, types)| !types.is_empty())
            .collect();
        for (index, types) in carriers {
            self.going.remove(&index);
            let types: Vec<&str> = types.iter().map(String::as_str).collect();
            self.removal.diagnostics.push(slot_kept(&self.slots[&index], &types));
        }
    }

    /// The slots that go, with their ancestors as far as those go too.
    fn going_chain<'s>(&'s self, slot: &'s Slot) -> impl Iterator<Item = &'s Slot> {
        std::iter::successors(Some(slot), |slot| {
            self.slots.get(self.by_id.get(slot.parent_id()?).filter(|index| self.going.contains(index))?)
        })
    }

    /// Moves each surviving child of a slot that goes to the nearest ancestor that stays. Returns the moves by ID.
    async fn rescue(&mut self, world: &World) -> Result<BTreeMap<Id, Operation>> {
        let going = self.slots.iter().filter(|(index, _)| self.going.contains(index)).map(|(_, slot)| slot);
        let survivors =
            going.flat_map(|parent| parent.children.iter().map(move |child| (parent, Id::from(child.id()))));
        let (parents, ids): (Vec<&Slot>, Vec<Id>) = survivors.filter(|(_, id)| !self.is_going(id)).unzip();
        let (mut moves, mut notes) = (BTreeMap::new(), Vec::new());
        for (parent, survivor) in parents.into_iter().zip(world.slots(&ids, 0, false).await?) {
            let Some(survivor) = survivor else { continue };
            let chain: Vec<&Slot> = self.going_chain(parent).collect();
            let new_parent = chain.last().and_then(|top| top.parent_id()).unwrap_or(&self.ledger.location.root);
            moves.insert(survivor.id().into(), move_up(&survivor, &chain, new_parent));
            let message = format!("its parent {:?} is removed, so it moves up and keeps its pose", parent.name());
            notes.push(Diagnostic::note("slot-moved-up", message).about(survivor.name()));
        }
        self.removal.diagnostics.append(&mut notes);
        Ok(moves)
    }

    fn conclude(&mut self, unwanted: &[RecordIndex], mut moves: BTreeMap<Id, Operation>) {
        let going_slots = self.slots.iter().filter(|(index, _)| self.going.contains(index));
        let swept: FxHashSet<&str> = going_slots
            .flat_map(|(_, slot)| {
                slot.children
                    .iter()
                    .map(SlotExt::id)
                    .chain(slot.components.iter().filter_map(|component| component.id.as_deref()))
            })
            .collect();
        let mut swept_along = Vec::new();
        for (index, record) in unwanted.iter().filter_map(|&index| Some((index, self.ledger.get(index)?))) {
            let step = |entry, operation: Option<Operation>| Write::Change {
                record: index,
                entry,
                operations: operation.into_iter().collect(),
                object: None,
            };
            if !self.going.contains(&index) {
                let moved = record.id.as_ref().and_then(|id| moves.remove(id));
                let entry = if moved.is_some() { with_stale_place(&record.entry) } else { record.entry.clone() };
                let entry = Entry { state: State::Retired, ..entry };
                self.removal
                    .rescues
                    .extend((moved.is_some() || entry != record.entry).then(|| step(Some(entry), moved)));
                continue;
            }
            match (record.id.as_deref().filter(|id| !swept.contains(id)), self.slots.get(&index)) {
                (Some(id), Some(_)) => {
                    self.removal.count += 1;
                    self.removal.removals.push(step(None, Some(Operation::RemoveSlot { slot_id: id.to_owned() })));
                }
                (Some(id), None) if record.entry.is_component() => {
                    self.removal.count += 1;
                    self.removal
                        .removals
                        .push(step(None, Some(Operation::RemoveComponent { component_id: id.to_owned() })));
                }
                _ => swept_along.push(step(None, None)),
            }
        }
        // Entries must outlive their objects, also when the steps take several batches.
        self.removal.removals.append(&mut swept_along);
        self.removal.rescues.extend(moves.into_values().map(|operation| Write::Plain(vec![operation])));
    }
}

/// Moves `slot` out of `ancestors`, nearest first, so that it stays where it is in the world.
pub(crate) fn move_up(slot: &Slot, ancestors: &[&Slot], new_parent: &str) -> Operation {
    move_slot(slot.id(), new_parent, pose_above(slot, ancestors))
}

/// The pose of `slot` below the parent of the last of its `ancestors`.
pub(super) fn pose_above(slot: &Slot, ancestors: &[&Slot]) -> Transform {
    let mut pose = slot.pose();
    for outer in ancestors.iter().map(|ancestor| ancestor.pose()) {
        pose = if outer.scale.min_element() == outer.scale.max_element() {
            // Exact, and unlike a matrix it keeps the signs of the scale.
            Transform::new(
                outer.matrix().transform_point3(pose.position),
                (outer.rotation * pose.rotation).normalize(),
                outer.scale * pose.scale,
            )
        } else {
            Transform::from_matrix(outer.matrix() * pose.matrix())
        };
    }
    pose
}

pub(super) fn slot_kept(slot: &Slot, foreign_types: &[&str]) -> Diagnostic {
    let types = foreign_types.join(", ");
    let message =
        format!("the source no longer has it, but it stays because it carries what was added in the world: {types}");
    Diagnostic::warning("slot-kept", message).about(slot.name())
}
