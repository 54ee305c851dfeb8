//! Finds what was done to the scene in the world. Both `status` and `pull` go by this.

use std::borrow::Cow;
use std::collections::BTreeMap;

use resobridge_link::{Content, Member, Members, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::restructured::{affected_nodes, wrapped_slots};
use crate::error::Result;
use crate::identity::holds_drive;
use crate::ledger::digest::{self, Digest, PARENT, POSE, SLOT_MEMBERS};
use crate::ledger::{Ledger, Links, Record, RecordIndex};
use crate::members::{for_each_reference, is_in_place};
use crate::plan::urls::{self, OtherUrl};
use crate::plan::{Defaults, Goal, Resolver, is_edited, merges, settings_of};
use crate::pull::LiveObject;
use crate::snapshot::{Index, short_type_name};
use crate::world::{SlotExt, World};

/// A member that someone in the world has changed.
pub(super) struct MemberEdit {
    pub name: Cow<'static, str>,
    /// The source has changed it too.
    pub is_conflict: bool,
    pub in_source: Option<Member>,
}

/// The scene's copy as the world has it.
pub(super) struct Findings {
    /// Those below the root and the root itself, parents first, without their components.
    slots: Vec<Slot>,
    positions: FxHashMap<String, usize>,
    observed: FxHashMap<RecordIndex, Members>,
    /// The IDs of the fields that some drive writes, whoever added it.
    driven: FxHashSet<String>,
    /// What is not ours. Slots come before their components and children.
    pub added: Vec<LiveObject>,
    pub edits: BTreeMap<Index, Vec<MemberEdit>>,
}

impl Findings {
    /// Adds and removes a scratch component of each type whose defaults are not known yet.
    pub async fn read(goal: &Goal, world: &World, ledger: &mut Ledger, defaults: &mut Defaults) -> Result<Self> {
        let mut slots = world.scan(&ledger.location.root, &ledger.location.ledger, true).await?;
        let objects: Vec<LiveObject> = slots.iter_mut().flat_map(take_objects).collect();
        let (driven, ours) = (driven_members(&objects), ledger.by_id());
        let (mut observed, mut added) = (FxHashMap::default(), Vec::new());
        for object in objects {
            match ours.get(object.id.as_str()) {
                Some(&record) => drop(observed.insert(record, object.members)),
                None => added.push(object),
            }
        }
        let records: Vec<RecordIndex> = goal.pairing.record_of.iter().flatten().copied().collect();
        let elsewhere: Vec<_> = records.iter().copied().filter(|record| !observed.contains_key(record)).collect();
        observed.extend(ledger.observe(world, &elsewhere).await?);
        merges::detect_all(world, ledger).await?;
        let urls = urls::others(world, ledger, &records).await?;
        let positions = slots.iter().enumerate().map(|(position, slot)| (slot.id().to_owned(), position)).collect();
        let mut findings = Self { slots, positions, observed, driven, added, edits: BTreeMap::new() };

        let present = (0..goal.snapshot.objects.len()).filter(|&index| findings.live(goal, ledger, index).is_some());
        let types = present.filter_map(|index| Some(&*goal.snapshot.component(index)?.binding.type_name));
        defaults.learn(world, ledger, types.collect()).await?;
        findings.edits = findings.compare(goal, ledger, defaults, &urls);
        Ok(findings)
    }

    /// The members of a declared object, if it is in the scene.
    pub fn live(&self, goal: &Goal, ledger: &Ledger, index: Index) -> Option<&Members> {
        record_in_scene(goal, ledger, index).and(self.observed.get(&goal.pairing.record_of[index]?))
    }

    pub fn is_driven(&self, member: &Member) -> bool {
        member.id.as_ref().is_some_and(|id| self.driven.contains(id))
    }

    /// The ID of each slot below the root, parents first, with its parent's.
    pub fn hierarchy(&self) -> impl Iterator<Item = (&str, &str)> {
        self.slots.iter().skip(1).map(|slot| (slot.id(), slot.parent_id().unwrap_or_default()))
    }

    /// The names that a slot and those above it have in the world, from below the root.
    pub fn path(&self, slot: &str) -> String {
        let above = |&position: &usize| self.positions.get(self.slots[position].parent_id()?).copied();
        let chain = std::iter::successors(self.positions.get(slot).copied(), |at| above(at).filter(|&next| next > 0));
        let mut names: Vec<&str> = chain.map(|position| self.slots[position].name()).collect();
        names.reverse();
        names.join("/")
    }

    /// Names an added object for a person.
    pub fn describe(&self, object: &LiveObject) -> String {
        match &object.type_name {
            Some(type_name) => format!("{} ({})", self.path(&object.container), short_type_name(type_name)),
            None => self.path(&object.id),
        }
    }

    /// A member is edited if it is neither what was sent nor what the source has, and no drive or set-up wrote it.
    fn compare(
        &self,
        goal: &Goal,
        ledger: &Ledger,
        defaults: &Defaults,
        urls: &BTreeMap<RecordIndex, OtherUrl>,
    ) -> BTreeMap<Index, Vec<MemberEdit>> {
        let (wrapped, affected) = (wrapped_slots(goal, ledger, &self.slots), affected_nodes(goal, ledger));
        let (links, mut resolver) = (Links::of(ledger), Resolver::new(goal, ledger, &self.observed));
        let mut edits: BTreeMap<Index, Vec<MemberEdit>> = BTreeMap::new();
        for (index, wanted) in goal.pairing.wanted.iter().enumerate() {
            let (Some(wanted), Some(record), Some(live)) =
                (wanted, goal.record(ledger, index), self.live(goal, ledger, index))
            else {
                continue;
            };
            let settings = settings_of(&goal.snapshot, index, wanted);
            let defaults = goal.snapshot.component(index).and_then(|own| defaults.of(&own.binding.type_name));
            let url = goal.pairing.record_of[index].and_then(|record| urls.get(&record));
            for (name, current) in live {
                let label = digest::label_of(name);
                let (sent, now) = (digest::find(&record.entry.members, label), digest::find(&wanted.members, label));
                let is_asset = name == "URL" && record.entry.upload.is_some();
                let is_preempted = sent.is_some_and(|sent| is_preempted(sent, current));
                let differs = is_edited(&record.entry, name, current, defaults, &links)
                    || is_preempted
                    || is_asset && matches!(url, Some(OtherUrl::SetByUser(_)))
                    // A digest cannot tell one member of an object from another.
                    || matches!(sent, Some(Digest::MemberLink(..))) && sent == now;
                let is_placement = name == SLOT_MEMBERS[PARENT] || SLOT_MEMBERS[POSE].contains(&&**name);
                let is_set_up = match (sent, &current.content) {
                    (Some(_), _) => is_placement && wrapped.contains(&index),
                    (None, Content::Reference(_)) => affected.contains(&goal.snapshot.owner(index)),
                    (None, _) => false,
                };
                if !differs || is_set_up || now == Some(&Digest::Driven) || self.is_driven(current) {
                    continue;
                }
                let setting = settings.iter().find(|(own, _)| own == name);
                let in_source = setting.map(|(_, setting)| setting.to_member(&mut |target| resolver.id_of(target)));
                if !in_source.as_ref().is_some_and(|source| is_in_place(source, current)) {
                    let has_new_content =
                        wanted.upload.zip(record.entry.upload).is_some_and(|(new, old)| new.content != old.content);
                    let is_conflict = if is_asset { has_new_content } else { sent != now && !is_preempted };
                    edits.entry(index).or_default().push(MemberEdit { name: name.clone(), is_conflict, in_source });
                }
            }
        }
        edits
    }
}

/// Whether someone has set a reference that was waiting for its target. A sync leaves it so.
fn is_preempted(sent: &Digest, live: &Member) -> bool {
    match (sent, &live.content) {
        (Digest::Unlinked, Content::Reference(target)) => target.is_some(),
        (Digest::List(parts), Content::List(elements)) => {
            parts.iter().zip(elements).any(|((_, part), element)| is_preempted(part, element))
        }
        _ => false,
    }
}

/// The record that a declared object continues, unless that waits in the attic.
fn record_in_scene<'a>(goal: &Goal, ledger: &'a Ledger, index: Index) -> Option<&'a Record> {
    goal.record(ledger, index).filter(|record| !record.entry.state.has_left())
}

/// Whether a user deleted this object, rather than a slot above it.
pub(super) fn is_deleted(goal: &Goal, ledger: &Ledger, index: Index) -> bool {
    let is_gone = |index| record_in_scene(goal, ledger, index).is_some_and(|record| ledger.is_deleted(record));
    is_gone(index) && !goal.snapshot.container(index).is_some_and(is_gone)
}

fn take_objects(slot: &mut Slot) -> impl Iterator<Item = LiveObject> + use<> {
    let (id, container) = (slot.id().to_owned(), slot.parent_id().unwrap_or_default().to_owned());
    let own = LiveObject::new(id.clone(), container, None, slot.members());
    let components = std::mem::take(&mut slot.components).into_iter().map(move |component| {
        let type_name = Some(component.component_type.unwrap_or_default());
        LiveObject::new(component.id.unwrap_or_default(), id.clone(), type_name, component.members)
    });
    std::iter::once(own).chain(components)
}

fn driven_members(objects: &[LiveObject]) -> FxHashSet<String> {
    let (mut driven, mut drives) = (FxHashSet::default(), FxHashMap::default());
    for (type_name, members) in
        objects.iter().filter_map(|object| Some((object.type_name.as_deref()?, &object.members)))
    {
        for (name, member) in members {
            for_each_reference(member, |target| {
                if *drives.entry((type_name, name)).or_insert_with(|| holds_drive(type_name, name)) {
                    driven.insert(target.to_owned());
                }
            });
        }
    }
    driven
}
