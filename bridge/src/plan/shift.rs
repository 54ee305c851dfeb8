//! Makes references follow the elements of a list that have shifted, such as blendshapes.
//!
//! Drives may trade places, and a field accepts only one. So all let go, and take hold only once that is acknowledged.
//! In between nothing would say where each belongs, so that is first written down in a slot among the markers.

use resobridge_link::{Component, Content, Member, Members, Operation, ROOT_SLOT_ID};
use rustc_hash::FxHashMap;
use thin_vec::ThinVec;
use xxhash_rust::xxh3::xxh3_64;

use super::references::referrers;
use super::repoint::{Successors, pair_members, update};
use super::{Progressed, Writer};
use crate::error::Result;
use crate::ledger::digest::{self, Digest, Label};
use crate::ledger::{Entry, NOTE_TAG, Record, Write, list_component, list_members, read_list};
use crate::members::{walk, writable};
use crate::world::{Id, SlotExt, World, new_slot, random_prefix};

const PLAN_NAME: &str = "resobridge repointing";

/// One reference, and where it is to lead.
struct Repointing {
    component: Id,
    member: Id,
    target: Option<Id>,
}

/// The lists of `recorded` in which a named element is somewhere else in `digests`, with their former order.
pub(super) fn shifted_lists(recorded: &Entry, digests: &digest::Digests) -> ThinVec<(Label, Vec<Label>)> {
    let labels = |parts: &[(Label, Digest)]| parts.iter().map(|(label, _)| *label).collect::<Vec<_>>();
    let shifted = |(label, old): &(Label, Digest)| match (old, digest::find(digests, *label)) {
        (Digest::List(old), Some(Digest::List(new))) if !labels(new).starts_with(&labels(old)) => {
            Some((*label, labels(old)))
        }
        _ => None,
    };
    recorded.members.iter().filter_map(shifted).collect()
}

pub(super) async fn follow(writer: &mut Writer<'_>) -> Progressed<()> {
    loop {
        let (world, ledger) = (writer.world, &*writer.ledger);
        let Some((index, record)) = ledger.awake().find(|(_, record)| !record.entry.shifted.is_empty()) else {
            return Ok(());
        };
        let entry = Some(Entry { shifted: ThinVec::new(), ..record.entry.clone() });
        let tag = format!("{NOTE_TAG}{:x}", xxh3_64(&postcard::to_stdvec(&record.entry).unwrap_or_default()));
        let (mut notes, written) = read_plans(world, &ledger.location.ledger, &tag).await?;
        let plan = match written {
            Some(plan) => plan,
            None => {
                let (plan, id) = (make_plan(world, record).await?, random_prefix());
                if !plan.is_empty() {
                    let data = new_slot(&id, &ledger.location.ledger, PLAN_NAME, Some(tag));
                    let ids =
                        plan.iter().flat_map(|own| [Some(&*own.component), Some(&*own.member), own.target.as_deref()]);
                    let list = list_component(&random_prefix(), list_members(ids));
                    notes.push(id.as_str().into());
                    writer
                        .send(vec![
                            Operation::AddSlot { data },
                            Operation::AddComponent { container_slot_id: id, data: list },
                        ])
                        .await?;
                }
                plan
            }
        };
        carry_out(writer, &plan).await?;
        let operations = notes.iter().map(|id| Operation::RemoveSlot { slot_id: id.to_string() }).collect();
        writer.commit(vec![Write::Change { record: index, entry, operations, object: None }]).await?;
    }
}

/// The slots of all plans, and the plan with this tag if it was written whole.
async fn read_plans(world: &World, ledger: &str, tag: &str) -> Result<(Vec<Id>, Option<Vec<Repointing>>)> {
    let children = world.slot(ledger, 0, false).await?.map(|slot| slot.children).unwrap_or_default();
    let ids: Vec<Id> =
        children.iter().filter(|child| child.name() == PLAN_NAME).map(|child| child.id().into()).collect();
    let slots = world.slots(&ids, 0, true).await?;
    let list = slots.iter().flatten().filter(|slot| slot.tag() == tag).find_map(|slot| read_list(&slot.components));
    let repointing = |ids: &[Option<Id>]| {
        Some(Repointing { component: ids[0].clone()?, member: ids[1].clone()?, target: ids[2].clone() })
    };
    Ok((ids, list.map(|(_, ids)| ids.chunks_exact(3).filter_map(repointing).collect())))
}

async fn make_plan(world: &World, record: &Record) -> Result<Vec<Repointing>> {
    let Some(live) = world.components(record.id.as_slice()).await?.pop().flatten() else { return Ok(Vec::new()) };
    let mut successors = Successors::default();
    for (label, former) in &record.entry.shifted {
        let Some((_, list)) = digest::find_live(&live.members, *label) else { continue };
        let current =
            digest::find(&record.entry.members, *label).map(|own| own.parts().iter().map(|(label, _)| *label));
        pair_members(list, Some(list), current.map(|current| (former.clone(), current.collect())), &mut successors);
    }
    successors.retain(|id, successor| successor.as_ref() != Some(id));
    let mut plan = Vec::new();
    if successors.is_empty() {
        return Ok(plan);
    }
    for user in referrers(world, ROOT_SLOT_ID, |target| successors.contains_key(target)).await? {
        let repointing = |member: &Member| {
            let Content::Reference(Some(target)) = &member.content else { return None };
            let target = successors.get(target)?.as_deref().map(Id::from);
            Some(Repointing { component: user.id.as_deref()?.into(), member: member.id.as_deref()?.into(), target })
        };
        user.members.values().for_each(|member| walk(member, &mut |part| plan.extend(repointing(part))));
    }
    Ok(plan)
}

/// It can be repeated.
async fn carry_out(writer: &mut Writer<'_>, plan: &[Repointing]) -> Progressed<()> {
    let mut ids: Vec<Id> = plan.iter().map(|own| Id::clone(&own.component)).collect();
    ids.dedup();
    let users: Vec<Component> = writer.world.components(&ids).await?.into_iter().flatten().collect();
    let released = plan.iter().map(|own| (&*own.member, None)).collect();
    let repointed = plan.iter().map(|own| (&*own.member, own.target.as_deref())).collect();
    for targets in [released, repointed] {
        writer
            .send(users.iter().filter_map(|user| update(user, with_targets(&user.members, &targets))).collect())
            .await?;
    }
    Ok(())
}

/// Those of `members` that hold one of these references, by their IDs, with each leading to its target.
fn with_targets(members: &Members, targets: &FxHashMap<&str, Option<&str>>) -> Members {
    fn set(member: &mut Member, targets: &FxHashMap<&str, Option<&str>>) -> bool {
        let target = member.id.as_deref().and_then(|id| targets.get(id));
        let parts: Vec<&mut Member> = match (&mut member.content, target) {
            (Content::Reference(own), Some(target)) => {
                *own = target.map(str::to_owned);
                return true;
            }
            (Content::List(elements), _) => elements.iter_mut().collect(),
            (Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. }, _) => {
                parts.values_mut().collect()
            }
            _ => Vec::new(),
        };
        parts.into_iter().map(|part| usize::from(set(part, targets))).sum::<usize>() > 0
    }
    let changed =
        members.clone().into_iter().filter_map(|(name, mut own)| set(&mut own, targets).then_some((name, own)));
    changed.filter_map(|(name, member)| Some((name, writable(&member)?))).collect()
}
