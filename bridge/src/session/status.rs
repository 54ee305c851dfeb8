//! Lists what was done to the scene in the world.

use resobridge_link::{Content, Members, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::restructured::{affected_nodes, wrapped_slots};
use crate::error::Result;
use crate::ledger::digest::{self, Digest};
use crate::ledger::{Ledger, Links, RecordIndex};
use crate::members::{is_in_place, show};
use crate::plan::{Defaults, Goal, Resolver, is_edited, merges, settings_of};
use crate::report::{Edit, EditKind};
use crate::snapshot::{Index, short_type_name};
use crate::world::{SlotExt, World};

/// Members that we never set are compared with `defaults`, as far as those are known.
pub(super) async fn edits(goal: &Goal, world: &World, ledger: &mut Ledger, defaults: &Defaults) -> Result<Vec<Edit>> {
    merges::detect_all(world, ledger).await?;
    let slots = world.scan(&ledger.location.root, &ledger.location.ledger, true).await?;
    let mut edits = additions(ledger, &slots);
    let (wrapped, affected) = (wrapped_slots(goal, ledger, &slots), affected_nodes(goal, ledger));
    let mut observed: FxHashMap<RecordIndex, Members> = FxHashMap::default();
    let ours = ledger.by_id();
    for mut slot in slots {
        observed.extend(ours.get(slot.id()).map(|&record| (record, slot.members())));
        let components = std::mem::take(&mut slot.components).into_iter();
        observed
            .extend(components.filter_map(|component| Some((*ours.get(component.id.as_deref()?)?, component.members))));
    }
    let elsewhere: Vec<RecordIndex> =
        goal.pairing.record_of.iter().flatten().copied().filter(|record| !observed.contains_key(record)).collect();
    observed.extend(ledger.observe(world, &elsewhere).await?);

    let (links, mut resolver) = (Links::of(ledger), Resolver::new(goal, ledger, &observed));
    let is_deleted = |index: Index| goal.record(ledger, index).is_some_and(|record| ledger.is_deleted(record));
    let name_of = |id: &str| goal.name_target(ledger, id);
    for (index, wanted) in goal.pairing.wanted.iter().enumerate() {
        let record = goal.record(ledger, index).filter(|record| !record.entry.state.has_left());
        let (Some(wanted), Some(record)) = (wanted, record) else { continue };
        let Some(&live) = resolver.read.get(&index) else {
            let is_topmost = is_deleted(index) && !goal.snapshot.container(index).is_some_and(is_deleted);
            edits.extend(is_topmost.then(|| whole(EditKind::Deleted, goal.snapshot.describe(index))));
            continue;
        };
        let settings = settings_of(&goal.snapshot, index, wanted);
        let defaults = goal.snapshot.component(index).and_then(|component| defaults.of(&component.binding.type_name));
        for (name, current) in live {
            let label = digest::label_of(name);
            let (sent, now) = (digest::find(&record.entry.members, label), digest::find(&wanted.members, label));
            let is_edited = is_edited(&record.entry, name, current, defaults, &links);
            let is_set_up = match sent {
                Some(_) => wrapped.contains(&index) && ["parent", "position", "rotation", "scale"].contains(&&**name),
                None => {
                    matches!(current.content, Content::Reference(_)) && affected.contains(&goal.snapshot.owner(index))
                }
            };
            if !is_edited || is_set_up || now == Some(&Digest::Driven) {
                continue;
            }
            let setting = settings.iter().find(|(own, _)| own == name);
            let in_source = setting.map(|(_, setting)| setting.to_member(&mut |target| resolver.id_of(target)));
            if !in_source.as_ref().is_some_and(|source| is_in_place(source, current)) {
                edits.push(Edit {
                    member: Some(name.to_string()),
                    in_world: Some(show(current, &name_of)),
                    in_source: in_source.map(|source| show(&source, &name_of)),
                    ..whole(
                        if sent == now { EditKind::Edited } else { EditKind::Conflict },
                        goal.snapshot.describe(index),
                    )
                });
            }
        }
    }
    Ok(edits)
}

/// Foreign slots under ours, and foreign components on ours.
fn additions(ledger: &Ledger, slots: &[Slot]) -> Vec<Edit> {
    let ours: FxHashSet<&str> = ledger.by_id().into_keys().collect();
    let by_id: FxHashMap<&str, &Slot> = slots.iter().map(|slot| (slot.id(), slot)).collect();
    let path = |slot: &Slot| {
        let chain = std::iter::successors(by_id.get(slot.id()), |slot| {
            by_id.get(slot.parent_id()?).filter(|parent| parent.id() != &*ledger.location.root)
        });
        let mut names: Vec<&str> = chain.map(|slot| slot.name()).collect();
        names.reverse();
        names.join("/")
    };
    let mut edits = Vec::new();
    for slot in slots {
        if ours.contains(slot.id()) {
            let foreign =
                slot.components.iter().filter(|component| !ours.contains(component.id.as_deref().unwrap_or_default()));
            let types =
                foreign.map(|component| short_type_name(component.component_type.as_deref().unwrap_or_default()));
            edits.extend(types.map(|type_name| whole(EditKind::Added, format!("{} ({type_name})", path(slot)))));
        } else if slot.parent_id().is_some_and(|parent| ours.contains(parent)) {
            edits.push(whole(EditKind::Added, path(slot)));
        }
    }
    edits
}

fn whole(kind: EditKind, object: String) -> Edit {
    Edit { kind, object, member: None, in_world: None, in_source: None }
}
