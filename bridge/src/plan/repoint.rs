//! Keeps references and in-world edits when a component is replaced, or a list's named elements shift.

use resobridge_link::{Component, Content, Member, Members, Operation};
use rustc_hash::{FxHashMap, FxHashSet};

use super::merge::{Conflict, counterpart, former_positions, is_set_reference};
use super::{Goal, Writer};
use crate::error::Result;
use crate::identity::holds_drive;
use crate::ledger::digest::{self, Digest, Label, Serial};
use crate::ledger::{Entry, Ledger, RecordIndex, State, Write};
use crate::members::{for_each_reference, is_in_place, named_parts, shrinks, writable, writable_with};
use crate::snapshot::Index;
use crate::world::{Id, World, update_component};

/// For the ID of something that is going or has shifted: the ID to use instead, if there is one.
type Successors = FxHashMap<String, Option<String>>;

/// Every component whose references we can see: those under the root, and ours wherever they are.
pub(super) async fn visible_components(world: &World, ledger: &Ledger) -> Result<Vec<Component>> {
    let slots = world.scan(&ledger.location.root, &ledger.location.ledger, true).await?;
    let mut components: Vec<Component> = slots.into_iter().flat_map(|slot| slot.components).collect();
    let seen: FxHashSet<&str> = components.iter().filter_map(|component| component.id.as_deref()).collect();
    let ours =
        ledger.records().filter(|(_, record)| record.entry.is_component()).filter_map(|(_, record)| record.id.clone());
    let elsewhere: Vec<Id> = ours.filter(|id| !seen.contains(&**id)).collect();
    components.extend(world.components(&elsewhere).await?.into_iter().flatten());
    Ok(components)
}

/// Components that still exist although their replacements do, each with the object that it stood for.
pub(super) fn superseded(goal: &Goal, ledger: &Ledger) -> Vec<(RecordIndex, Index)> {
    let unwanted = goal.pairing.unwanted(ledger).into_iter().filter_map(|index| Some((index, ledger.get(index)?)));
    let existing: FxHashMap<Serial, Vec<RecordIndex>> = unwanted
        .filter(|(_, record)| record.id.is_some() && record.entry.is_component())
        .fold(FxHashMap::default(), |mut existing, (index, record)| {
            existing.entry(record.entry.serial).or_default().push(index);
            existing
        });
    let objects = if existing.is_empty() { 0..0 } else { 0..goal.pairing.wanted.len() };
    let predecessors =
        |index: Index| existing.get(&goal.record(ledger, index).filter(|record| record.id.is_some())?.entry.serial);
    objects.flat_map(|index| predecessors(index).into_iter().flatten().map(move |&old| (old, index))).collect()
}

/// The steps that carry edits and references over to the replacements. They can be repeated until the old are gone.
pub(super) async fn handover_writes(
    goal: &Goal,
    writer: &mut Writer<'_>,
    superseded: &[(RecordIndex, Index)],
) -> Result<Vec<Write>> {
    let (world, ledger) = (writer.world, &*writer.ledger);
    let components = visible_components(world, ledger).await?;
    let by_id: FxHashMap<&str, &Component> =
        components.iter().filter_map(|component| Some((component.id.as_deref()?, component))).collect();
    let serials = ledger.serials_by_id();
    let live = |record: RecordIndex| Some((&ledger.get(record)?.entry, *by_id.get(&**ledger.id(record)?)?));
    let pairs: Vec<_> = superseded
        .iter()
        .filter_map(|&(old, index)| Some((live(old)?, live(goal.pairing.record_of[index]?)?, index)))
        .collect();
    let mut successors = Successors::default();
    for ((old_entry, old), (new_entry, new), _) in &pairs {
        successors.extend(old.id.clone().map(|id| (id, new.id.clone())));
        for (name, member) in &old.members {
            let labels = |entry: &'_ Entry| labels_of(entry, digest::label_of(name));
            pair_members(member, new.members.get(name), labels(old_entry).zip(labels(new_entry)), &mut successors);
        }
    }
    let new_types: FxHashMap<&str, &str> = pairs
        .iter()
        .filter(|((_, old), (_, new), _)| old.component_type != new.component_type)
        .filter_map(|((_, old), (_, new), _)| old.id.as_deref().zip(new.component_type.as_deref()))
        .collect();
    let retarget = |reference: &Member, target: &str| match successors.get(target) {
        Some(successor) => {
            successor.clone().filter(|_| new_types.get(target).is_none_or(|new_type| accepts(reference, new_type)))
        }
        None => Some(target.to_owned()),
    };
    let mut steps = Vec::new();
    for &((old_entry, old), (new_entry, new), index) in
        pairs.iter().filter(|((old_entry, _), ..)| old_entry.state != State::Reverted)
    {
        let (mut edits, conflicts) = carried_edits((old_entry, old), (new_entry, new), &|id| serials.get(id).copied());
        writer.tally.note_conflicts(goal, ledger, index, conflicts);
        edits =
            edits.iter().filter_map(|(name, member)| Some((name.clone(), writable_with(member, &retarget)?))).collect();
        let drives = edits.keys().filter(|name| holds_drive(old.component_type.as_deref().unwrap_or_default(), name));
        let released = drives
            .filter_map(|name| Some((name.clone(), writable_with(old.members.get(name)?, &|_, _| None)?)))
            .collect();
        steps.push(Write::Plain([update(old, released), update(new, edits)].into_iter().flatten().collect()));
    }
    let staying =
        components.iter().filter(|component| component.id.as_ref().is_some_and(|id| !successors.contains_key(id)));
    let repointed = staying.filter_map(|component| update(component, rewritten(component, &successors, &retarget)));
    // Carried edits come last, as they may be to the very members that are repointed.
    Ok(repointed.map(|operation| Write::Plain(vec![operation])).chain(steps).collect())
}

/// The step for one list whose elements have shifted, if there is one. It must run exactly once, so it is one step.
pub(super) async fn shift_write(world: &World, ledger: &Ledger) -> Result<Option<Write>> {
    let Some((index, record)) = ledger.records().find(|(_, record)| !record.entry.shifted.is_empty()) else {
        return Ok(None);
    };
    let components = visible_components(world, ledger).await?;
    let mut successors = Successors::default();
    if let Some(live) = components.iter().find(|component| component.id.as_deref() == record.id.as_deref()) {
        for (label, former) in &record.entry.shifted {
            let Some((_, list)) = digest::find_live(&live.members, *label) else { continue };
            let current = digest::find(&record.entry.members, *label)
                .map(|digest| digest.parts().iter().map(|(label, _)| *label).collect());
            pair_members(list, Some(list), current.map(|current| (former.clone(), current)), &mut successors);
        }
    }
    successors.retain(|id, successor| successor.as_ref() != Some(id));
    // Drives may trade places, so all let go before any takes hold.
    let let_go = |_: &Member, target: &str| (!successors.contains_key(target)).then(|| target.to_owned());
    let take_hold =
        |_: &Member, target: &str| successors.get(target).cloned().unwrap_or_else(|| Some(target.to_owned()));
    let releases =
        components.iter().filter_map(|component| update(component, rewritten(component, &successors, &let_go)));
    let repoints =
        components.iter().filter_map(|component| update(component, rewritten(component, &successors, &take_hold)));
    let entry = Some(Entry { shifted: Vec::new(), ..record.entry.clone() });
    Ok(Some(Write::Change { record: index, entry, operations: releases.chain(repoints).collect(), object: None }))
}

/// The lists of `recorded` in which a named element is somewhere else in `digests`, with their former order.
pub(super) fn shifted_lists(recorded: &Entry, digests: &digest::Digests) -> Vec<(Label, Vec<Label>)> {
    let has_shifted = |(label, old): &&(Label, Digest)| match (old, digest::find(digests, *label)) {
        (Digest::List(old), Some(Digest::List(new))) => {
            !old.iter().map(|(label, _)| label).eq(new.iter().map(|(label, _)| label).take(old.len()))
        }
        _ => false,
    };
    recorded
        .members
        .iter()
        .filter(has_shifted)
        .filter_map(|(label, _)| Some((*label, labels_of(recorded, *label)?)))
        .collect()
}

/// The order of a list's elements that references to them assume.
fn labels_of(entry: &Entry, member: Label) -> Option<Vec<Label>> {
    let Digest::List(parts) = digest::find(&entry.members, member)? else { return None };
    Some(parts.iter().map(|(label, _)| *label).collect())
}

fn pair_members(
    old: &Member,
    new: Option<&Member>,
    labels: Option<(Vec<Label>, Vec<Label>)>,
    successors: &mut Successors,
) {
    let new = new.filter(|new| new.content.kind() == old.content.kind());
    successors.extend(old.id.clone().map(|id| (id, new.and_then(|new| new.id.clone()))));
    if let Content::List(elements) = &old.content {
        let new_elements =
            if let Some(Content::List(elements)) = new.map(|new| &new.content) { elements.as_slice() } else { &[] };
        for (position, element) in elements.iter().enumerate() {
            let successor =
                labels.as_ref().map_or(Some(position), |(former, current)| new_position(position, former, current));
            pair_members(element, successor.and_then(|position| new_elements.get(position)), None, successors);
        }
    }
    for (name, part) in named_parts(&old.content).into_iter().flatten() {
        pair_members(part, new.and_then(|new| named_parts(&new.content)?.get(name)), None, successors);
    }
}

fn new_position(position: usize, former: &[Label], current: &[Label]) -> Option<usize> {
    match position.checked_sub(former.len()) {
        Some(beyond_ours) => Some(current.len() + beyond_ours),
        None => counterpart(position, former, current),
    }
}

fn accepts(reference: &Member, component_type: &str) -> bool {
    let schema = resobridge_bindings::schema();
    match (schema.parse_type(component_type), reference.type_hint.as_deref().map(|wanted| schema.parse_type(wanted))) {
        (Ok(actual), Some(Ok(wanted))) => schema.is_assignable(&actual, &wanted),
        _ => true,
    }
}

fn update(component: &Component, members: Members) -> Option<Operation> {
    (!members.is_empty()).then(|| update_component(component.id.as_deref().unwrap_or_default(), members))
}

/// The members of `component` that refer to something in `successors`, retargeted.
fn rewritten(
    component: &Component,
    successors: &Successors,
    retarget: &impl Fn(&Member, &str) -> Option<String>,
) -> Members {
    let affected = component.members.iter().filter(|(_, member)| {
        let mut found = false;
        for_each_reference(member, |target| found |= successors.contains_key(target));
        found
    });
    affected.filter_map(|(name, member)| Some((name.clone(), writable_with(member, retarget)?))).collect()
}

/// What users changed on the old component, as members for the new one, and the edits that the source overrules.
fn carried_edits(
    (old_entry, old): (&Entry, &Component),
    (new_entry, new): (&Entry, &Component),
    serial_of: &impl Fn(&str) -> Option<Serial>,
) -> (Members, Vec<Conflict>) {
    let (mut edits, mut conflicts) = (Members::new(), Vec::new());
    let same_type = old.component_type == new.component_type;
    for (name, was) in &old.members {
        let label = digest::label_of(name);
        let fresh = new.members.get(name).filter(|fresh| fresh.content.kind() == was.content.kind());
        let mut is_overruled = false;
        let result = match (digest::find(&old_entry.members, label), digest::find(&new_entry.members, label), fresh) {
            (Some(sent), Some(wanted), Some(fresh)) => carry(sent, was, wanted, fresh, serial_of, &mut is_overruled),
            // A fresh component shows the defaults, so what differs from it is someone's edit.
            (None, None, Some(_)) if same_type && was.content != Content::Reference(None) => writable(was),
            // Another type has other defaults, so only a reference is known to be an edit.
            (None, None, Some(fresh)) if is_set_reference(name, was) && fresh.type_hint == was.type_hint => {
                writable(was)
            }
            (None, ..) => {
                is_overruled = is_set_reference(name, was);
                None
            }
            (sent, ..) => {
                is_overruled = sent.is_some_and(|sent| !sent.describes(was, serial_of));
                None
            }
        };
        conflicts.extend(is_overruled.then(|| Conflict { member: name.clone(), was: was.clone() }));
        let changes =
            |result: &Member| fresh.is_some_and(|fresh| !is_in_place(result, fresh) && !shrinks(result, fresh));
        edits.extend(result.filter(changes).map(|result| (name.clone(), result)));
    }
    (edits, conflicts)
}

fn carry(
    sent: &Digest,
    was: &Member,
    wanted: &Digest,
    fresh: &Member,
    serial_of: &impl Fn(&str) -> Option<Serial>,
    is_overruled: &mut bool,
) -> Option<Member> {
    match (sent, &was.content, wanted, &fresh.content) {
        _ if sent.describes(was, serial_of) => writable(fresh),
        (Digest::List(old), Content::List(were), Digest::List(new), Content::List(are)) if were.len() >= old.len() => {
            let ours =
                new.iter().zip(are).zip(former_positions(old, new)).map(
                    |(((_, wanted), fresh), former)| match former {
                        Some(former) => carry(&old[former].1, &were[former], wanted, fresh, serial_of, is_overruled),
                        None => writable(fresh),
                    },
                );
            let elements = ours.chain(were[old.len()..].iter().map(writable)).collect::<Option<_>>()?;
            Some(Member::new(Content::List(elements)))
        }
        _ if sent == wanted => writable(was),
        _ => {
            *is_overruled |= !writable(was).is_some_and(|was| is_in_place(&was, fresh));
            writable(fresh)
        }
    }
}
