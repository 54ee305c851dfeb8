//! Removes what the source has dropped, and never anything else.
//!
//! Removing a slot destroys everything in it. So whatever has to survive is moved out first, and the removals are sent
//! only once those moves are acknowledged.

use std::collections::BTreeMap;

use resobridge_link::{Component, Operation, Slot};
use resobridge_scene::{Diagnostic, Transform};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::with_stale_place;
use super::repoint::visible_components;
use crate::error::Result;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Kind, Ledger, Origin, RecordIndex, State, Write};
use crate::members::{for_each_reference, walk};
use crate::snapshot::short_type_name;
use crate::world::{Id, SlotExt, World, move_slot};

#[derive(Default)]
pub(super) struct Removal {
    /// Moves, and notes of what stays.
    pub rescues: Vec<Write>,
    pub removals: Vec<Write>,
    /// What goes, for people.
    pub names: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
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

/// In a dry run our own components still refer to what they are about to let go, so they do not count as its users.
pub(super) async fn plan(
    world: &World,
    ledger: &Ledger,
    unwanted: &[RecordIndex],
    is_dry_run: bool,
) -> Result<Removal> {
    let existing_slot = |&index: &RecordIndex| {
        Some((index, ledger.get(index).filter(|record| record.entry.kind == Kind::Slot)?.id.clone()?))
    };
    let (indices, ids): (Vec<RecordIndex>, Vec<Id>) = unwanted.iter().filter_map(existing_slot).unzip();
    let has_assets =
        indices.iter().any(|&index| ledger.get(index).is_some_and(|record| record.entry.origin == Origin::Shared));
    let components = if has_assets { visible_components(world, ledger).await? } else { Vec::new() };
    let slots = indices
        .into_iter()
        .zip(world.slots(&ids, 0, false).await?)
        .filter_map(|(index, slot)| Some((index, slot?)))
        .collect();
    let going = unwanted.iter().copied().collect();
    let mut planner = Planner { ledger, by_id: ledger.by_id(), slots, going, removal: Removal::default() };
    planner.keep_assets_in_use(unwanted, &components, is_dry_run);
    planner.keep_slots_with_foreign_components();
    let moved = planner.rescue(world).await?;
    planner.conclude(unwanted, moved);
    Ok(planner.removal)
}

impl Planner<'_> {
    fn is_going(&self, id: &str) -> bool {
        self.by_id.get(id).is_some_and(|index| self.going.contains(index))
    }

    fn keep(&mut self, index: RecordIndex, code: &'static str, why: &str) {
        if let Some(slot) = self.slots.get(&index).filter(|_| self.going.remove(&index)) {
            let message = format!("the source no longer has it, but it stays because {why}");
            self.removal.diagnostics.push(Diagnostic::warning(code, message).about(slot.name()));
        }
    }

    fn keep_assets_in_use(&mut self, unwanted: &[RecordIndex], components: &[Component], is_dry_run: bool) {
        let ledger = self.ledger;
        let entries = || unwanted.iter().filter_map(|&index| Some((index, &ledger.get(index)?.entry)));
        let assets: FxHashMap<Serial, RecordIndex> = entries()
            .filter(|(_, entry)| entry.origin == Origin::Shared)
            .map(|(index, entry)| (entry.serial, index))
            .collect();
        let asset_of = |id: &str| assets.get(&ledger.get(*self.by_id.get(id)?)?.entry.owner()).copied();
        // Which asset each ID belongs to, and what each asset's components refer to. `None` stands for all that stays.
        let (mut owners, mut uses) = (FxHashMap::default(), FxHashMap::<Option<RecordIndex>, Vec<&str>>::default());
        for component in components {
            let id = component.id.as_deref().unwrap_or_default();
            let asset = asset_of(id);
            if asset.is_none() && (self.is_going(id) || (is_dry_run && self.by_id.contains_key(id))) {
                continue;
            }
            for member in component.members.values() {
                for_each_reference(member, |target| uses.entry(asset).or_default().push(target));
                walk(member, &mut |part| owners.extend(part.id.as_deref().zip(asset)));
            }
        }
        let (mut used, mut pending) = (std::collections::BTreeSet::new(), uses.remove(&None).unwrap_or_default());
        while let Some(target) = pending.pop() {
            if let Some(asset) =
                asset_of(target).or_else(|| owners.get(target).copied()).filter(|asset| used.insert(*asset))
            {
                pending.extend(uses.remove(&Some(asset)).unwrap_or_default());
            }
        }
        for (index, _) in entries().filter(|(_, entry)| {
            entry.origin != Origin::Shared && assets.get(&entry.owner()).is_some_and(|asset| used.contains(asset))
        }) {
            self.going.remove(&index);
        }
        for asset in used {
            self.keep(asset, "asset-kept", "something in the world still uses it");
            let folder = ledger.get(asset).and_then(|record| record.entry.container());
            entries()
                .filter(|(_, entry)| Some(entry.serial) == folder)
                .for_each(|(index, _)| _ = self.going.remove(&index));
        }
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
            self.keep(index, "slot-kept", &format!("it carries what was added in the world: {}", types.join(", ")));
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
                (Some(id), Some(slot)) => {
                    self.removal.names.push(slot.name().to_owned());
                    self.removal.removals.push(step(None, Some(Operation::RemoveSlot { slot_id: id.to_owned() })));
                }
                (Some(id), None) if record.entry.is_component() => {
                    self.removal.names.push("a component".to_owned());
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
    move_slot(slot.id(), new_parent, pose)
}
