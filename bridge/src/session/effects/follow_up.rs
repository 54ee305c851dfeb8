//! Runs an effect's follow-up on what its call left in the world.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use resobridge_bindings::{Binding, Key, Target};
use resobridge_link::{Component, Operation, ReplyBody};
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashMap;

use super::STEP;
use crate::convert::{Amendment, ForeignComponent};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::members::member_at;
use crate::plan::Goal;
use crate::snapshot::{Index, for_each_target};
use crate::world::{self, Id, SlotExt, World, random_prefix};
use crate::{Effect, FollowUp};

/// The ID of a declared object, of one in `extra`, or of a member of either.
pub(super) async fn id_now(
    goal: &Goal,
    world: &World,
    ledger: &Ledger,
    extra: &FxHashMap<Key, (Id, bool)>,
    target: &Target,
) -> Result<Option<String>> {
    let declared = || {
        let record = goal.record(ledger, goal.snapshot.find(target.object)?)?;
        Some((record.id.clone()?, record.entry.is_component()))
    };
    let Some((id, is_component)) = extra.get(&target.object).cloned().or_else(declared) else { return Ok(None) };
    if target.path.is_empty() {
        return Ok(Some(id.to_string()));
    }
    let read = if is_component { world::get_component(&id) } else { world::get_slot(&id, 0, false) };
    let members = world.read(STEP, vec![read]).await?.pop().flatten().and_then(world::into_members);
    Ok(members.and_then(|members| member_at(&members, &target.path)?.id.clone()))
}

/// Sets each declared member again that refers to one of `fields`.
fn relinks(goal: &Goal, fields: &BTreeSet<Target>) -> Vec<Amendment> {
    let relink = |(&key, &index): (&Key, &Index)| {
        let declared = &goal.snapshot.component(index)?.binding;
        let mut binding = Binding::new(declared.type_name.clone());
        for (name, setting) in &declared.members {
            let mut is_involved = false;
            for_each_target(setting, &mut |target| is_involved |= fields.contains(target));
            if is_involved {
                binding.insert(name.clone(), setting.clone());
            }
        }
        (!binding.members.is_empty()).then_some(Amendment::Set { component: key, binding })
    };
    goal.snapshot.indices.iter().filter(|_| !fields.is_empty()).filter_map(relink).collect()
}

/// Runs the follow-up and makes its changes. One that the engine refuses is reported, and the others are still made.
pub(super) async fn amend(goal: &Goal, world: &World, ledger: &Ledger, effect: &Effect) -> Result<Vec<Diagnostic>> {
    let Some(follow) = &effect.follow_up else { return Ok(Vec::new()) };
    let (mut follow_up, mut extra, ours) = (FollowUp::default(), FxHashMap::default(), ledger.by_id());
    let parts = goal.snapshot.indices.iter().map(|(&key, &index)| (key, index));
    let declared = (0..goal.snapshot.node_count).map(|index| (Key(index as u64), index)).chain(parts);
    let mut keys: FxHashMap<Id, Key> =
        declared.filter_map(|(key, index)| Some((goal.record(ledger, index)?.id.clone()?, key))).collect();
    for mut slot in world.scan(&ledger.location.root, &ledger.location.ledger, true).await? {
        let mut key_of = |id: &str| *keys.entry(id.into()).or_insert_with(|| follow_up.issue_key());
        let slot_key = key_of(slot.id());
        let parent = slot.parent.as_ref().and_then(|parent| parent.value.as_deref()).map(key_of);
        follow_up.parents.extend(parent.map(|parent| (slot_key, parent)));
        extra.insert(slot_key, (Id::from(slot.id()), false));
        for component in std::mem::take(&mut slot.components) {
            let (Some(id), Some(type_name)) =
                (component.id.filter(|id| !ours.contains_key(id.as_str())), component.component_type)
            else {
                continue;
            };
            let key = follow_up.issue_key();
            extra.insert(key, (id.into(), true));
            follow_up.foreign.push(ForeignComponent { key, slot: slot_key, type_name, members: component.members });
        }
    }
    if catch_unwind(AssertUnwindSafe(|| follow(&mut follow_up))).is_err() {
        let message = format!("after {}: the converter panicked", effect.call.method);
        return Ok(vec![
            Diagnostic::new(resobridge_scene::Severity::Error, "converter-failed", message)
                .remedy("`resobridge revert` tries again"),
        ]);
    }
    let relinks = relinks(goal, &follow_up.relinked);
    for amendment in follow_up.amendments.into_iter().chain(relinks) {
        let (Amendment::Set { component: host, binding } | Amendment::Add { slot: host, binding, .. }) = &amendment;
        let Some(host) = id_now(goal, world, ledger, &extra, &Target::from(*host)).await? else {
            continue;
        };
        let (mut targets, mut ids) = (Vec::new(), Vec::new());
        binding.members.iter().for_each(|(_, setting)| for_each_target(setting, &mut |target| targets.push(target)));
        for target in targets {
            ids.push(id_now(goal, world, ledger, &extra, target).await?);
        }
        let mut ids = ids.into_iter();
        let members = binding.to_members(&mut |_| ids.next().flatten());
        let added_key = if let Amendment::Add { key, .. } = amendment { Some(key) } else { None };
        let operation = match amendment {
            Amendment::Set { .. } => world::update_component(&host, members),
            Amendment::Add { binding, .. } => Operation::AddComponent {
                container_slot_id: host,
                data: Component::new(random_prefix(), binding.type_name, members),
            },
        };
        match world.run(STEP, vec![operation]).await?.pop() {
            Some(Ok(ReplyBody::NewEntityId { entity_id })) => {
                extra.extend(added_key.map(|key| (key, (entity_id.into(), true))))
            }
            Some(Err(refusal)) => follow_up
                .diagnostics
                .push(Diagnostic::warning("follow-up-refused", format!("after {}: {refusal}", effect.call.method))),
            _ => {}
        }
    }
    Ok(follow_up.diagnostics)
}
