//! Parks components whose slots stay. The link cannot move a component, so a copy in the attic takes its place.
//!
//! One that is neither edited nor referred to needs no copy: sending it again gives the same.

use resobridge_link::{Component, Operation, ROOT_SLOT_ID};
use rustc_hash::{FxHashMap, FxHashSet};

use super::park::parked_with_work;
use super::shelves::Attic;
use super::{forget, unsettle};
use crate::identity::holds_drive;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Ledger, Links, RecordIndex, State, Write, digest, object_id};
use crate::members::writable_with;
use crate::plan::edited::is_edited;
use crate::plan::references::{ids_of, referrers, targets};
use crate::plan::{Defaults, Goal, Halt, Progressed, Writer, finish_replacements};
use crate::snapshot::short_type_name;
use crate::world::{Id, SlotExt, World, random_prefix};

pub(super) async fn put_away(
    goal: &Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    attic: &mut Attic,
    loose: &[RecordIndex],
) -> Progressed<()> {
    if loose.is_empty() {
        return Ok(());
    }
    let (world, ledger) = (writer.world, &*writer.ledger);
    let existing = loose.iter().filter_map(|&index| Some((index, ledger.id(index)?.clone())));
    let (indices, ids): (Vec<RecordIndex>, Vec<Id>) = existing.unzip();
    let read = indices.into_iter().zip(world.components(&ids).await?);
    let live: Vec<(RecordIndex, Component)> = read.filter_map(|(index, live)| Some((index, live?))).collect();
    defaults.learn(world, ledger, live.iter().map(|(_, live)| type_of(live)).collect()).await?;
    let kept = worth_keeping(world, ledger, defaults, &live).await?;

    let (prefix, names) = (random_prefix(), slot_names(world, ledger, &kept).await?);
    let mut copies = Vec::new();
    for ((index, live), number) in live.iter().filter(|(index, _)| kept.contains(index)).zip(0..) {
        let Some(record) = ledger.get(*index) else { continue };
        let mut entry = Entry { state: State::Boxed, ..record.entry.clone() };
        entry.birth.number = number;
        let data = copy_of(&entry, live, &object_id(&prefix, number));
        let operation = Some(Operation::AddComponent { container_slot_id: attic.new_box().to_string(), data });
        let slot = entry.container().and_then(|slot| names.get(&slot)).map_or("", String::as_str);
        writer.tally.diagnostics.push(parked_with_work(&format!("{slot} ({})", short_type_name(type_of(live)))));
        copies.push(Write::Add { object: None, entry, operation });
    }
    if !copies.is_empty() {
        unsettle(writer).await?;
        writer.send(std::mem::take(&mut attic.additions)).await?;
        writer.ledger.commit(world, &prefix, copies.into_iter()).await?.map_err(Halt::Refused)?;
        finish_replacements(goal, writer, defaults).await?;
    }
    let plain: Vec<RecordIndex> = loose.iter().copied().filter(|index| !kept.contains(index)).collect();
    let removals = plain.iter().map(|&record| {
        let removal = writer.ledger.id(record).map(|id| Operation::RemoveComponent { component_id: id.to_string() });
        Write::Change { record, entry: None, operations: Vec::from_iter(removal), object: None }
    });
    let writes = forget::unlinking_writes(writer.ledger, &plain).into_iter().chain(removals).collect();
    writer.commit(writes).await?;
    writer.tally.counts.removed += live.len();
    Ok(())
}

fn type_of(component: &Component) -> &str {
    component.component_type.as_deref().unwrap_or_default()
}

/// Those that were edited, or that something which stays refers to, anywhere in the world.
async fn worth_keeping(
    world: &World,
    ledger: &Ledger,
    defaults: &Defaults,
    live: &[(RecordIndex, Component)],
) -> Progressed<FxHashSet<RecordIndex>> {
    let ids = live.iter().enumerate().flat_map(|(position, (_, own))| {
        ids_of(own.id.as_deref(), &own.members).into_iter().map(move |id| (id, position))
    });
    let owners: FxHashMap<String, usize> = ids.collect();
    let used_by = |user: &Component| -> Vec<usize> {
        targets(&user.members).into_iter().filter_map(|target| owners.get(target).copied()).collect()
    };
    let users = referrers(world, ROOT_SLOT_ID, |target| owners.contains_key(target)).await?;
    let staying = users.iter().filter(|user| user.id.as_ref().is_some_and(|id| !owners.contains_key(id)));
    let links = Links::of(ledger);
    let has_edits = |&position: &usize| {
        let ((index, own), defaults) = (&live[position], defaults.of(type_of(&live[position].1)));
        let Some(record) = ledger.get(*index) else { return false };
        own.members.iter().any(|(name, member)| is_edited(&record.entry, name, member, defaults, &links))
    };
    let mut pending: Vec<usize> = staying.flat_map(used_by).chain((0..live.len()).filter(has_edits)).collect();
    let mut kept = FxHashSet::default();
    while let Some(position) = pending.pop() {
        if kept.insert(live[position].0) {
            pending.extend(used_by(&live[position].1));
        }
    }
    Ok(kept)
}

/// The members that we set, as they are now. The handover brings the others, and the drives that a user set.
fn copy_of(entry: &Entry, live: &Component, id: &str) -> Component {
    let sent = live.members.iter().filter(|(name, _)| digest::find(&entry.members, digest::label_of(name)).is_some());
    let members = sent.filter_map(|(name, member)| {
        let is_drive = holds_drive(type_of(live), name);
        Some((name.clone(), writable_with(member, &|_, target| (!is_drive).then(|| target.to_owned()))?))
    });
    Component::new(id, type_of(live), members.collect())
}

/// The names of the slots that these components are on, by their serials.
async fn slot_names(
    world: &World,
    ledger: &Ledger,
    components: &FxHashSet<RecordIndex>,
) -> Progressed<FxHashMap<Serial, String>> {
    let hosts =
        ledger.records().filter(|(index, _)| components.contains(index)).filter_map(|(_, own)| own.entry.container());
    let hosts: FxHashSet<Serial> = hosts.collect();
    let slots = ledger.records().filter(|(_, record)| hosts.contains(&record.entry.serial));
    let (serials, ids): (Vec<Serial>, Vec<Id>) =
        slots.filter_map(|(_, own)| Some((own.entry.serial, own.id.clone()?))).unzip();
    let read = serials.into_iter().zip(world.slots(&ids, 0, false).await?);
    Ok(read.filter_map(|(serial, slot)| Some((serial, slot?.name().to_owned()))).collect())
}
