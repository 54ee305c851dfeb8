//! Removes what the engine added for a set-up, to make it anew or to unload the scene. What users added stays.

use resobridge_link::{Component, Member, Operation, Slot};
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::set_up::{SetUp, id_of, plain_values};
use super::{declared, targets_of};
use crate::Effect;
use crate::error::Result;
use crate::ledger::account::{Account, Made, Stage};
use crate::ledger::digest::{self, Digest, Hash32, label_of};
use crate::ledger::{Entry, Kind, Ledger, Progress, RecordIndex, State, Write};
use crate::plan::{Goal, Progressed, Writer, move_up, note, with_stale_place};
use crate::snapshot::{Index, short_type_name};
use crate::world::{Id, SlotExt, World};

/// Prepares for each set-up to be made again whose grounds have changed, or that a revert finds missing.
pub(in crate::session) async fn take_down_outdated(goal: &mut Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    let (mut findings, mut missing) = (Vec::new(), Vec::new());
    for (index, effect, progress) in declared(goal, writer.ledger) {
        if effect.set_up.is_none() {
            continue;
        }
        if progress != Progress::Waiting {
            findings.extend(renew(goal, writer, index, effect).await?.map(|own| own.about(goal.snapshot.path(index))));
        }
        let record = |index: Index| goal.record(writer.ledger, index);
        let is_gone = |index: &Index| record(*index).is_some_and(|record| record.id.is_none());
        // The engine may have used up the slots that it was given.
        if record(index).is_some_and(|own| own.entry.kind == Kind::Effect(Progress::Waiting))
            && !is_gone(&goal.snapshot.owner(index))
        {
            missing.extend(arguments(goal, effect).filter(is_gone));
        }
    }
    goal.diagnostics.append(&mut findings);
    goal.reverting.extend(missing);
    Ok(())
}

/// Returns why it cannot be done now.
async fn renew(goal: &Goal, writer: &mut Writer<'_>, index: Index, effect: &Effect) -> Progressed<Option<Diagnostic>> {
    let world = writer.world;
    let (Some(position), Some(record), Some(wanted)) =
        (goal.pairing.record_of[index], goal.record(writer.ledger, index), &goal.pairing.wanted[index])
    else {
        return Ok(None);
    };
    let entry = record.entry.clone();
    if entry.members.is_empty() {
        // Markers of version 1 do not say what a set-up went by.
        writer.commit(vec![note(position, Entry { members: wanted.members.clone(), ..entry })]).await?;
        return Ok(None);
    }
    let is_outdated = entry.members != wanted.members && !goal.pairing.frozen.contains(&goal.snapshot.owner(index));
    if !is_outdated && !goal.reverting.contains(&index) {
        return Ok(None);
    }
    let Some(mut set_up) = SetUp::read(goal, world, writer.ledger, index, effect).await? else { return Ok(None) };
    let has_ended = set_up.wait(world).await?;
    let is_accounted_for = set_up.account.as_ref().is_some_and(|account| matches!(account.stage, Stage::Ended(_)));
    let changed = |why: &str| Diagnostic::warning("set-up-outdated", format!("it has to be set up again, but {why}"));
    if has_ended && !is_outdated {
        return Ok(None);
    } else if has_ended && !is_accounted_for {
        let remedy = "delete it in the world, and sync again";
        return Ok(Some(changed("nothing tells the engine's additions from yours").remedy(remedy)));
    } else if is_worn(world, &set_up.host).await? {
        return Ok(Some(changed("someone is wearing it").remedy("take it off, and sync again")));
    }

    let slots = with_markers(set_up.scan(world, writer.ledger).await?, writer).await?;
    let stale = Entry { members: vec![(0, Digest::Stale)].into(), ..entry };
    let mut writes = vec![note(position, stale.clone())];
    let account = set_up.account.as_mut();
    let dismantling = account.as_deref().map(|own| Dismantling::of(own, &slots, writer.ledger)).unwrap_or_default();
    // After a cut, some of the edited components are gone already.
    if let Some(account) = account.filter(|account| account.edits.is_empty()) {
        account.edits = edits(account, &slots);
        writes.push(Write::Plain(Vec::from_iter(account.update())));
    }
    writes.extend(fresh_start(goal, writer.ledger, effect, &dismantling.guests));
    writer.commit(writes).await?;
    dismantling.send(writer).await?;
    writer.commit(vec![note(position, Entry { kind: Kind::Effect(Progress::Waiting), ..stale })]).await?;
    let message = "it is set up again, so the slots that the engine adds for that are back in their first places";
    writer.tally.diagnostics.extend(has_ended.then(|| Diagnostic::note("set-up-again", message)));
    Ok(None)
}

/// Before the scene is unloaded.
pub(in crate::session) async fn take_down_all(writer: &mut Writer<'_>) -> Progressed<()> {
    let (world, location) = (writer.world, writer.ledger.location.clone());
    for account in Account::read_all(world, writer.ledger).await? {
        let effect = writer.ledger.records().find(|(_, record)| record.entry.serial == account.effect);
        let owner = effect.and_then(|(_, effect)| writer.ledger.ids_by_serial().remove(&effect.entry.owner()));
        let slots = world.scan(owner.as_ref().unwrap_or(&location.root), &location.ledger, false).await?;
        Dismantling::of(&account, &with_markers(slots, writer).await?, writer.ledger).send(writer).await?;
    }
    Ok(())
}

/// Scans leave out the markers, but the engine moves them into its own slot with all else that is in an avatar.
async fn with_markers(mut slots: Vec<Slot>, writer: &Writer<'_>) -> Result<Vec<Slot>> {
    slots.extend(writer.world.slot(&writer.ledger.location.ledger, 0, false).await?);
    Ok(slots)
}

fn arguments<'a>(goal: &'a Goal, effect: &Effect) -> impl Iterator<Item = Index> + 'a {
    targets_of(&effect.call).into_iter().filter_map(|target| goal.snapshot.find(target.object))
}

/// The engine has posed and moved our slots, so they go back to where the source has them. It may take a component
/// only once, so those that it is given are replaced.
fn fresh_start(goal: &Goal, ledger: &Ledger, effect: &Effect, guests: &[RecordIndex]) -> Vec<Write> {
    let grounds = effect.set_up.iter().flat_map(|set_up| &set_up.grounds).filter_map(|&key| goal.snapshot.find(key));
    let records = grounds.chain(arguments(goal, effect)).filter_map(|index| goal.pairing.record_of[index]);
    let records = std::collections::BTreeSet::from_iter(records.chain(guests.iter().copied()));
    let reset = |index: RecordIndex| {
        let entry = &ledger.get(index).filter(|own| own.id.is_some() && own.entry.state == State::Current)?.entry;
        let is_slot = entry.kind == Kind::Slot;
        Some(note(
            index,
            if is_slot { with_stale_place(entry) } else { Entry { state: State::Reverted, ..entry.clone() } },
        ))
    };
    records.into_iter().filter_map(reset).collect()
}

/// The values of the engine's components that are no longer as the set-up left them.
fn edits(account: &Account, slots: &[Slot]) -> Vec<(Hash32, String)> {
    let made: FxHashMap<&str, &Made> = account.made().map(|(id, made)| (&**id, made)).collect();
    let edit = |component: &Component| {
        let made = made.get(id_of(component))?;
        let changed = plain_values(&component.members)
            .filter(|(name, field)| digest::find(&made.values, label_of(name)) != Some(&Digest::of(field)));
        let members = changed.map(|(name, field)| (name.to_owned().into(), Member::from(field.clone())));
        Some((made.key, Component::update("", members.collect())))
    };
    let all: Vec<(Hash32, Component)> = slots.iter().flat_map(|slot| &slot.components).filter_map(edit).collect();
    // Components of one key are told apart by their order.
    let edited: FxHashSet<Hash32> =
        all.iter().filter(|(_, own)| !own.members.is_empty()).map(|(key, _)| *key).collect();
    let kept = all.iter().filter(|(key, _)| edited.contains(key));
    kept.filter_map(|(key, component)| Some((*key, serde_json::to_string(component).ok()?))).collect()
}

async fn is_worn(world: &World, slot: &Id) -> Result<bool> {
    let mut next = Some(slot.to_string());
    while let Some(slot) = match &next {
        Some(id) => world.slot(id, 0, false).await?,
        None => None,
    } {
        let mut types = slot.components.iter().filter_map(|component| component.component_type.as_deref());
        if types.any(|name| short_type_name(name) == "UserRoot") {
            return Ok(true);
        }
        next = slot.parent_id().map(str::to_owned);
    }
    Ok(false)
}

/// The operations that remove the engine's objects. A slot stays if it carries a component that is not the engine's.
#[derive(Default)]
struct Dismantling {
    components: Vec<Operation>,
    moves: Vec<Operation>,
    slots: Vec<Operation>,
    /// Our slots that are in one of the engine's.
    guests: Vec<RecordIndex>,
}

impl Dismantling {
    fn of(account: &Account, slots: &[Slot], ledger: &Ledger) -> Self {
        let ours = ledger.by_id();
        let made: FxHashSet<&str> = account.made().map(|(id, _)| &**id).filter(|id| !ours.contains_key(id)).collect();
        let goes =
            |slot: &&Slot| made.contains(slot.id()) && slot.components.iter().all(|own| made.contains(id_of(own)));
        let going: FxHashMap<&str, &Slot> = slots.iter().filter(goes).map(|slot| (slot.id(), slot)).collect();
        let mut plan = Self::default();
        for slot in slots {
            let components = slot.components.iter().map(id_of).filter(|id| made.contains(id));
            plan.components.extend(components.map(|id| Operation::RemoveComponent { component_id: id.to_owned() }));
            let is_guest = slot.parent_id().is_some_and(|parent| made.contains(parent));
            plan.guests.extend(ours.get(slot.id()).filter(|_| is_guest));
            let going_parent = |slot: &Slot| going.get(slot.parent_id()?).copied();
            let above: Vec<&Slot> = std::iter::successors(going_parent(slot), |slot| going_parent(slot)).collect();
            match (going.contains_key(slot.id()), above.last().and_then(|top| top.parent_id())) {
                (true, None) => plan.slots.push(Operation::RemoveSlot { slot_id: slot.id().to_owned() }),
                (false, Some(parent)) => plan.moves.push(move_up(slot, &above, parent)),
                _ => {}
            }
        }
        plan
    }

    /// Drives go before anything is posed, and a slot only once its guests are known to be out.
    async fn send(self, writer: &mut Writer<'_>) -> Progressed<()> {
        for operations in [self.components, self.moves, self.slots] {
            writer.send(operations).await?;
        }
        Ok(())
    }
}
