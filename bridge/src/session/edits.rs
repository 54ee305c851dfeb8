//! Finds what was done to the scene in the world. Both `status` and `pull` go by this.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use resobridge_link::{Component, Content, Member, Members, Slot};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::baseline::{Baseline, Expected, is_preempted};
use super::restructured::{affected_nodes, wrapped_slots};
use crate::error::Result;
use crate::identity::holds_drive;
use crate::ledger::digest::{self, Digest, PARENT, POSE, SLOT_MEMBERS};
use crate::ledger::{Ledger, Links, Record, RecordIndex};
use crate::members::{for_each_reference, is_in_place, text_of};
use crate::plan::{Defaults, Goal, Resolver, ids_of, member_targets, merges, settings_of, urls};
use crate::pull::LiveObject;
use crate::snapshot::{Index, short_type_name};
use crate::world::{Id, SlotExt, World};

/// A member that someone in the world has changed.
pub(super) struct MemberEdit {
    pub name: Cow<'static, str>,
    /// The source has changed it too.
    pub is_conflict: bool,
    pub in_source: Option<Member>,
}

/// Where a slot is.
struct Place {
    id: Id,
    parent: Id,
    name: Box<str>,
}

/// The scene's copy as the world has it.
#[derive(Default)]
pub(super) struct Findings {
    /// The root and the slots below it, parents first.
    slots: Vec<Place>,
    positions: OnceLock<FxHashMap<Id, usize>>,
    /// For each record, whether its object was found.
    is_found: Vec<bool>,
    /// The members of the objects that may be edited or that an edit may refer to, and of those outside the root.
    observed: FxHashMap<RecordIndex, Members>,
    driven: Driven,
    /// What is not ours. Slots come before their components and children.
    pub added: Vec<LiveObject>,
    pub edits: BTreeMap<Index, Vec<MemberEdit>>,
}

impl Findings {
    /// Adds and removes a scratch component of each type whose defaults are not known yet.
    pub async fn read(goal: &Goal, world: &World, ledger: &mut Ledger, defaults: &mut Defaults) -> Result<Self> {
        merges::detect_all(world, ledger).await?;
        let records: Vec<RecordIndex> = goal.pairing.record_of.iter().flatten().copied().collect();
        let urls = urls::others(world, ledger, &records).await?;
        let present = |&index: &Index| record_in_scene(goal, ledger, index).is_some_and(|record| record.id.is_some());
        let components =
            (0..goal.snapshot.objects.len()).filter(present).filter_map(|own| goal.snapshot.component(own));
        let types: FxHashSet<&str> = components.map(|component| &*component.binding.type_name).collect();
        defaults.learn(world, ledger, Vec::from_iter(types)).await?;

        let mut findings = Self { is_found: vec![false; ledger.record_limit()], ..Self::default() };
        let baseline = Baseline { goal, defaults, urls, links: Links::of(ledger) };
        findings.scan(world, ledger, &baseline).await?;
        let elsewhere: Vec<_> = records.into_iter().filter(|&record| !findings.is_found[record]).collect();
        let observed = ledger.observe(world, &elsewhere).await?;
        elsewhere.into_iter().for_each(|record| findings.is_found[record] = observed.contains_key(&record));
        findings.observed.extend(observed);
        findings.edits = findings.compare(ledger, &baseline);
        Ok(findings)
    }

    async fn scan(&mut self, world: &World, ledger: &Ledger, baseline: &Baseline<'_>) -> Result<()> {
        let (goal, ours) = (baseline.goal, ledger.by_id());
        let mut objects = vec![None; ledger.record_limit()];
        let paired = goal.pairing.record_of.iter().enumerate().filter_map(|(index, record)| Some((index, (*record)?)));
        paired.for_each(|(index, record)| objects[record] = Some(index as u32));
        let targets = member_targets(&goal.snapshot, 0..goal.snapshot.objects.len());
        let is_suspect = |index: Index, members: &Members| {
            let Some(object) = baseline.of(ledger, index) else { return false };
            targets.contains_key(&index) || members.iter().any(|(name, live)| object.differs(name, live))
        };
        let look_at = |slot: Slot| {
            let [id, parent] = [slot.id(), slot.parent_id().unwrap_or_default()].map(Id::from);
            let place = Place { id, parent, name: slot.name().into() };
            for (id, type_name, members) in objects_in(slot) {
                type_name.iter().for_each(|type_name| self.driven.note(type_name, &members));
                let Some(&record) = ours.get(id.as_str()) else {
                    let container = if type_name.is_some() { &place.id } else { &place.parent };
                    self.added.push(LiveObject::new(id, container.to_string(), type_name, members));
                    continue;
                };
                self.is_found[record] = true;
                if objects[record].is_some_and(|index| is_suspect(index as Index, &members)) {
                    self.observed.insert(record, members);
                }
            }
            place
        };
        self.slots = world.scan_keeping(&ledger.location.root, &ledger.location.ledger, true, look_at).await?;
        // They were read a level at a time.
        if !self.added.is_empty() {
            let mut added = std::mem::take(&mut self.added);
            added.sort_by_cached_key(|object| self.position(object.slot()));
            self.added = added;
        }
        Ok(())
    }

    /// Also gets the members of each object that has a field to which an edit or an added object refers.
    pub async fn read_referred_to(&mut self, goal: &Goal, world: &World, ledger: &Ledger) -> Result<()> {
        let edited = self.edits.iter().flat_map(|(&index, edits)| {
            let live = self.live(goal, ledger, index);
            edits.iter().filter_map(move |edit| live?.get(&edit.name))
        });
        let mut sought = FxHashSet::<String>::default();
        for member in edited.chain(self.added.iter().flat_map(|object| object.members.values())) {
            for_each_reference(member, |target| _ = sought.insert(target.to_owned()));
        }
        for object in &self.added {
            ids_of(Some(&object.id), &object.members).iter().for_each(|id| _ = sought.remove(id));
        }
        let ours = LazyLock::new(|| ledger.by_id());
        sought.retain(|id| !ours.contains_key(id.as_str()));
        if sought.is_empty() {
            return Ok(());
        }
        let look_at = |slot: Slot| {
            for (id, _, members) in objects_in(slot) {
                if let Some(&record) = ours.get(id.as_str())
                    && ids_of(None, &members).iter().any(|id| sought.contains(id))
                {
                    self.observed.entry(record).or_insert(members);
                }
            }
        };
        world.scan_keeping(&ledger.location.root, &ledger.location.ledger, true, look_at).await.map(drop)
    }

    /// The ID of a declared object, if it is in the scene.
    pub fn id<'a>(&self, goal: &Goal, ledger: &'a Ledger, index: Index) -> Option<&'a Id> {
        let is_found = self.is_found[goal.pairing.record_of[index]?];
        record_in_scene(goal, ledger, index).filter(|_| is_found)?.id.as_ref()
    }

    /// The members of a declared object, if it is in the scene and they were kept.
    pub fn live(&self, goal: &Goal, ledger: &Ledger, index: Index) -> Option<&Members> {
        record_in_scene(goal, ledger, index).and(self.observed.get(&goal.pairing.record_of[index]?))
    }

    /// [`Self::live`], for the last time.
    pub fn take_live(&mut self, goal: &Goal, ledger: &Ledger, index: Index) -> Option<Members> {
        record_in_scene(goal, ledger, index).and(self.observed.remove(&goal.pairing.record_of[index]?))
    }

    /// What a declared slot is called in the world.
    pub fn name(&self, goal: &Goal, ledger: &Ledger, index: Index) -> Option<&str> {
        match self.live(goal, ledger, index) {
            Some(live) => text_of(live, "name"),
            None => Some(&self.slots[self.position(self.id(goal, ledger, index)?)?].name),
        }
    }

    pub fn is_driven(&self, member: &Member) -> bool {
        member.id.as_ref().is_some_and(|id| self.driven.fields.contains(id))
    }

    /// The ID of each slot below the root, parents first, with its parent's.
    pub fn hierarchy(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.slots.iter().skip(1).map(|slot| (&*slot.id, &*slot.parent))
    }

    /// [`Self::hierarchy`], to keep.
    pub fn into_hierarchy(self) -> Vec<(Id, Id)> {
        self.slots.into_iter().skip(1).map(|slot| (slot.id, slot.parent)).collect()
    }

    fn position(&self, slot: &str) -> Option<usize> {
        let positions = self.positions.get_or_init(|| self.slots.iter().map(|own| own.id.clone()).zip(0..).collect());
        positions.get(slot).copied()
    }

    /// The names that a slot and those above it have in the world, from below the root.
    pub fn path(&self, slot: &str) -> String {
        let above = |&position: &usize| self.position(&self.slots[position].parent).filter(|&next| next > 0);
        let chain = std::iter::successors(self.position(slot), above);
        let mut names: Vec<&str> = chain.map(|position| &*self.slots[position].name).collect();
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
    fn compare(&self, ledger: &Ledger, baseline: &Baseline<'_>) -> BTreeMap<Index, Vec<MemberEdit>> {
        let goal = baseline.goal;
        let (wrapped, affected) = (wrapped_slots(goal, ledger, self.hierarchy()), affected_nodes(goal, ledger));
        let suspects = (0..goal.snapshot.objects.len()).filter(|&index| self.live(goal, ledger, index).is_some());
        let suspects: Vec<Index> = suspects.collect();
        let mut resolver = Resolver::around(goal, ledger, &self.observed, &suspects);
        let mut edits: BTreeMap<Index, Vec<MemberEdit>> = BTreeMap::new();
        for index in suspects {
            let Some(live) = self.live(goal, ledger, index) else { continue };
            let Some(object @ Expected { recorded, wanted, .. }) = baseline.of(ledger, index) else { continue };
            for (name, current) in live.iter().filter(|(name, current)| object.differs(name, current)) {
                let label = digest::label_of(name);
                let (sent, now) = (digest::find(&recorded.members, label), digest::find(&wanted.members, label));
                let is_asset = name == "URL" && recorded.upload.is_some();
                let is_preempted = sent.is_some_and(|sent| is_preempted(sent, current));
                let is_placement = name == SLOT_MEMBERS[PARENT] || SLOT_MEMBERS[POSE].contains(&&**name);
                let is_set_up = match (sent, &current.content) {
                    (Some(_), _) => is_placement && wrapped.contains(&index),
                    (None, Content::Reference(_)) => affected.contains(&goal.snapshot.owner(index)),
                    (None, _) => false,
                };
                if is_set_up || now == Some(&Digest::Driven) || self.is_driven(current) {
                    continue;
                }
                let settings = settings_of(&goal.snapshot, index, wanted);
                let setting = settings.iter().find(|(own, _)| own == name);
                let in_source = setting.map(|(_, setting)| setting.to_member(&mut |target| resolver.id_of(target)));
                if !in_source.as_ref().is_some_and(|source| is_in_place(source, current)) {
                    let has_new_content =
                        wanted.upload.zip(recorded.upload).is_some_and(|(new, old)| new.content != old.content);
                    let is_conflict = if is_asset { has_new_content } else { sent != now && !is_preempted };
                    edits.entry(index).or_default().push(MemberEdit { name: name.clone(), is_conflict, in_source });
                }
            }
        }
        edits
    }
}

/// A slot and then its components: the ID of each, a component's type, and its members.
fn objects_in(mut slot: Slot) -> impl Iterator<Item = (String, Option<String>, Members)> {
    let component =
        |own: Component| (own.id.unwrap_or_default(), Some(own.component_type.unwrap_or_default()), own.members);
    let components = std::mem::take(&mut slot.components).into_iter().map(component);
    [(slot.id.take().unwrap_or_default(), None, slot.into_members())].into_iter().chain(components)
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

#[derive(Default)]
struct Driven {
    /// The IDs of the fields that some drive writes, whoever added it.
    fields: FxHashSet<String>,
    /// By the hash of a type and a member's name, whether that holds a drive.
    members: FxHashMap<u64, bool>,
}

impl Driven {
    fn note(&mut self, type_name: &str, members: &Members) {
        for (name, member) in members {
            for_each_reference(member, |target| {
                let known = self.members.entry(xxh3_64_with_seed(name.as_bytes(), xxh3_64(type_name.as_bytes())));
                if *known.or_insert_with(|| holds_drive(type_name, name)) {
                    self.fields.insert(target.to_owned());
                }
            });
        }
    }
}
