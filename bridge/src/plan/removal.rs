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

/// What a removal needs to know of an unwanted slot. There may be a million of them.
struct Unwanted {
    name: String,
    parent: Option<Id>,
    pose: Transform,
    children: Vec<Id>,
    components: Vec<Id>,
}

struct Planner<'a> {
    ledger: &'a Ledger,
    by_id: FxHashMap<&'a str, RecordIndex>,
    /// Those that still exist and go.
    slots: BTreeMap<RecordIndex, Unwanted>,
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
    let (going, (slots, removal)) = (unwanted.iter().copied().collect(), Default::default());
    let mut planner = Planner { ledger, by_id: ledger.awake_by_id(), slots, going, removal };
    let existing_slot = |&index: &RecordIndex| {
        Some((index, ledger.get(index).filter(|record| record.entry.kind == Kind::Slot)?.id.clone()?))
    };
    let (indices, ids): (Vec<RecordIndex>, Vec<Id>) = unwanted.iter().filter_map(existing_slot).unzip();
    let mut indices = indices.into_iter();
    let visit = |slot: Option<Slot>| {
        indices.next().zip(slot).into_iter().for_each(|(index, slot)| planner.look_at(index, &slot));
        Ok(())
    };
    world.for_each_slot(&ids, false, visit).await?;
    let moved = planner.rescue(world).await?;
    planner.conclude(unwanted, moved);
    Ok(planner.removal)
}

impl Planner<'_> {
    fn is_going(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|index| self.going.contains(index))
    }

    /// A slot with a component that is not ours stays.
    fn look_at(&mut self, index: RecordIndex, slot: &Slot) {
        let foreign = slot.components.iter().filter(|own| !self.is_going(own.id.as_deref().unwrap_or_default()));
        let types: Vec<&str> =
            foreign.map(|own| short_type_name(own.component_type.as_deref().unwrap_or_default())).collect();
        if !types.is_empty() {
            self.going.remove(&index);
            return self.removal.diagnostics.push(slot_kept(slot, &types));
        }
        let unwanted = Unwanted {
            name: slot.name().to_owned(),
            parent: slot.parent_id().map(Id::from),
            pose: slot.pose(),
            children: slot.children.iter().map(SlotExt::id).map(Id::from).collect(),
            components: slot.components.iter().filter_map(|own| own.id.as_deref()).map(Id::from).collect(),
        };
        self.slots.insert(index, unwanted);
    }

    /// A slot that goes, with its ancestors as far as those go too.
    fn going_chain<'s>(&'s self, slot: &'s Unwanted) -> impl Iterator<Item = &'s Unwanted> {
        std::iter::successors(Some(slot), |slot| self.slots.get(self.by_id.get(slot.parent.as_deref()?)?))
    }

    /// Moves each surviving child of a slot that goes to the nearest ancestor that stays. Returns the moves by ID.
    async fn rescue(&mut self, world: &World) -> Result<BTreeMap<Id, Operation>> {
        let children = self.slots.values().flat_map(|parent| parent.children.iter().map(move |id| (parent, id)));
        let survivors = children.filter(|(_, id)| !self.is_going(id)).map(|(parent, id)| (parent, Id::clone(id)));
        let (parents, ids): (Vec<&Unwanted>, Vec<Id>) = survivors.unzip();
        let (mut moves, mut notes) = (BTreeMap::new(), Vec::new());
        for (parent, survivor) in parents.into_iter().zip(world.slots(&ids, 0, false).await?) {
            let Some(survivor) = survivor else { continue };
            let top = self.going_chain(parent).last();
            let new_parent = top.and_then(|top| top.parent.as_ref()).unwrap_or(&self.ledger.location.root);
            let pose = self.going_chain(parent).map(|outer| outer.pose).fold(survivor.pose(), pose_outside);
            moves.insert(survivor.id().into(), move_slot(survivor.id(), new_parent, pose));
            let message = format!("its parent {:?} is removed, so it moves up and keeps its pose", parent.name);
            notes.push(Diagnostic::note("slot-moved-up", message).about(survivor.name()));
        }
        self.removal.diagnostics.append(&mut notes);
        Ok(moves)
    }

    fn conclude(&mut self, unwanted: &[RecordIndex], mut moves: BTreeMap<Id, Operation>) {
        let inside = self.slots.values().flat_map(|slot| slot.children.iter().chain(&slot.components));
        let swept: FxHashSet<&str> = inside.map(|id| &**id).collect();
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
    ancestors.iter().map(|ancestor| ancestor.pose()).fold(slot.pose(), pose_outside)
}

/// What `pose` comes to beside its parent, which has the pose `outer`.
fn pose_outside(pose: Transform, outer: Transform) -> Transform {
    if outer.scale.min_element() != outer.scale.max_element() {
        return Transform::from_matrix(outer.matrix() * pose.matrix());
    }
    // Exact, and unlike a matrix it keeps the signs of the scale.
    let position = outer.matrix().transform_point3(pose.position);
    Transform::new(position, (outer.rotation * pose.rotation).normalize(), outer.scale * pose.scale)
}

pub(super) fn slot_kept(slot: &Slot, foreign_types: &[&str]) -> Diagnostic {
    let types = foreign_types.join(", ");
    let message =
        format!("the source no longer has it, but it stays because it carries what was added in the world: {types}");
    Diagnostic::warning("slot-kept", message).about(slot.name())
}
