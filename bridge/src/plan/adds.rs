//! The operations that create objects, in an order in which nothing refers to what comes later.

use std::borrow::Cow;

use resobridge_bindings::{Binding, Step, schema};
use resobridge_link::{Component, Content, Member, Members, Operation, Slot};
use resobridge_scene::Transform;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolve::{Resolver, settings_of};
use crate::ledger::digest::{Digest, ORDER};
use crate::ledger::{Entry, Write, object_id};
use crate::members::member_at_mut;
use crate::snapshot::{Body, Index, SlotBody, Snapshot};

/// For each object, the paths of its members that something refers to.
pub(super) type MemberTargets<'a> = FxHashMap<Index, Vec<&'a [Step]>>;

pub(crate) fn member_targets<'a>(snapshot: &'a Snapshot, referrers: impl Iterator<Item = Index>) -> MemberTargets<'a> {
    let mut targets = MemberTargets::default();
    for component in referrers.filter_map(|index| snapshot.component(index)) {
        component.for_each_target(|target| {
            if let Some(index) = (!target.path.is_empty()).then(|| snapshot.find(target.object)).flatten() {
                targets.entry(index).or_default().push(&target.path);
            }
        });
    }
    targets
}

/// Slots first, each after its parent, then components, each after those that it refers to. A cycle is cut somewhere,
/// and closed in the next round.
pub(super) fn in_order(snapshot: &Snapshot, adds: &[Index]) -> Vec<Index> {
    let (mut ordered, components): (Vec<Index>, Vec<Index>) =
        adds.iter().partition(|&&index| snapshot.component(index).is_none());
    ordered.sort_unstable();
    let mut unvisited: FxHashSet<Index> = components.iter().copied().collect();
    let mut pending: Vec<(Index, bool)> = components.into_iter().rev().map(|index| (index, false)).collect();
    while let Some((index, targets_are_done)) = pending.pop() {
        if targets_are_done {
            ordered.push(index);
        } else if let Some(component) = snapshot.component(index).filter(|_| unvisited.remove(&index)) {
            pending.push((index, true));
            component.for_each_target(|target| {
                pending.extend(
                    snapshot
                        .find(target.object)
                        .filter(|target| unvisited.contains(target))
                        .map(|target| (target, false)),
                );
            });
        }
    }
    keep_companions_together(snapshot, ordered)
}

/// Moves each component that has a companion to just before it. Nothing else refers to such a one.
fn keep_companions_together(snapshot: &Snapshot, ordered: Vec<Index>) -> Vec<Index> {
    let leaders = ordered.iter().filter_map(|&index| Some((index, leader_of(snapshot, index)?)));
    let mut leaders: FxHashMap<Index, Index> = leaders.collect();
    if leaders.is_empty() {
        return ordered;
    }
    let added: FxHashSet<Index> = ordered.iter().copied().collect();
    leaders.retain(|_, leader| added.contains(leader));
    let waiting: FxHashSet<Index> = leaders.values().copied().collect();
    let others = ordered.into_iter().filter(|index| !waiting.contains(index));
    others.flat_map(|index| leaders.get(&index).copied().into_iter().chain([index])).collect()
}

fn leader_of(snapshot: &Snapshot, companion: Index) -> Option<Index> {
    let mut last = None;
    snapshot
        .component(companion)
        .filter(|_| snapshot.companions.contains(&companion))?
        .for_each_target(|own| last = Some(own));
    snapshot.find(last?.object)
}

/// The step that adds one object. `None` if the slot that it belongs in does not exist.
pub(super) fn step<'a>(
    resolver: &mut Resolver<'a>,
    referred_to: &MemberTargets<'a>,
    number: u32,
    index: Index,
    wanted: &Entry,
) -> Option<Write> {
    let snapshot = resolver.snapshot;
    let mut entry = Entry { upload: None, ..wanted.clone() };
    entry.birth.number = number;
    if wanted.is_effect() {
        return Some(Write::Add { object: Some(index), entry, operation: None });
    }
    let container = resolver.id_of_object(snapshot.container(index)?)?;
    let id = object_id(&resolver.prefix, number);
    let paths = referred_to.get(&index).map_or(&[][..], Vec::as_slice);
    let operation = match &snapshot.objects[index].body {
        Body::Slot(slot) if paths.is_empty() => Operation::AddSlot { data: terse_slot(&id, container, slot, wanted) },
        body => {
            let settings = settings_of(snapshot, index, wanted);
            let digests = settings.iter().zip(&mut entry.members);
            let mut members: Members =
                digests.map(|((name, setting), (_, digest))| (name.clone(), resolver.build(setting, digest))).collect();
            if let Body::Component(component) = body {
                members.extend(outputs_among(paths, &component.binding));
            }
            for (position, &path) in paths.iter().enumerate() {
                if let Some(member) = member_at_mut(&mut members, path).filter(|member| member.id.is_none()) {
                    resolver.given.insert((index, path), member.id.insert(format!("{id}_{position}")).clone());
                }
            }
            match body {
                Body::Component(component) => {
                    let data = Component::new(&*id, Cow::clone(&component.binding.type_name), members);
                    Operation::AddComponent { container_slot_id: container, data }
                }
                _ => {
                    let mut data = Slot::new(&*id);
                    members.into_iter().try_for_each(|(name, member)| data.set_member(&name, member)).ok()?;
                    Operation::AddSlot { data }
                }
            }
        }
    };
    if entry.members == wanted.members {
        // One list serves both.
        entry.members.clone_from(&wanted.members);
    }
    resolver.note_added(index, number);
    let write = Write::Add { object: Some(index), entry, operation: Some(operation) };
    Some(if snapshot.companions.contains(&index) { Write::WithPrevious(Box::new(write)) } else { write })
}

/// The ProtoFlux outputs that are referred to. They are sent to be given IDs, so that a graph is wired when it starts.
fn outputs_among(paths: &[&[Step]], binding: &Binding) -> Members {
    let output = |path: &&[Step]| {
        let [Step::Member(name)] = path else { return None };
        let own_type = schema().parse_type(&binding.type_name).ok().filter(|_| binding.get(name).is_none())?;
        let is_empty = schema().member(&own_type, name).ok()?.shape.content == resobridge_schema::Content::Empty;
        is_empty.then(|| (name.clone(), Member::from(Content::Empty)))
    };
    paths.iter().filter_map(output).collect()
}

/// Leaves out what a new slot has anyway.
fn terse_slot(id: &str, parent: String, slot: &SlotBody, wanted: &Entry) -> Slot {
    let (pose, rest) = (slot.transform, Transform::IDENTITY);
    let mut data = Slot::new(id);
    data.parent = Some(Some(parent).into());
    data.name = Some(Some(slot.name.clone()).into());
    data.position = (pose.position != rest.position).then(|| pose.position.into());
    data.rotation = (pose.rotation != rest.rotation).then(|| pose.rotation.into());
    data.scale = (pose.scale != rest.scale).then(|| pose.scale.into());
    data.is_active = (!slot.active).then(|| false.into());
    data.order_offset = match wanted.members[ORDER].1 {
        Digest::Order(order) if order != 0 => Some(order.into()),
        _ => None,
    };
    data
}
