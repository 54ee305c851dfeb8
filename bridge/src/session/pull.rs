//! Reads a copy for a pull, and makes what was pulled ours.

use std::borrow::Cow;

use resobridge_bindings::Key;
use resobridge_link::{Content, Member, Members, Slot};
use resobridge_scene::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Request, Session};
use crate::SceneOptions;
use crate::convert::{local_hash, scope_of};
use crate::error::Result;
use crate::identity::holds_drive;
use crate::ledger::digest::{self, Digest, Label, ORDER, SLOT_MEMBERS, Serial, hash_text};
use crate::ledger::{Entry, Kind, Ledger, Links, Origin, RecordIndex};
use crate::members::{for_each_reference, is_in_place, text_of};
use crate::plan::{Defaults, Goal, Resolver, is_edited, merges, settings_of};
use crate::pull::{Claim, DeclaredObject, LiveObject, WorldCopy};
use crate::snapshot::{Identity, Index};
use crate::source::Loaded;
use crate::staging::Staged;
use crate::world::{Id, SlotExt};

impl Session {
    /// Call [`Self::find_copy`] first.
    pub async fn read_copy(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        mut options: SceneOptions,
    ) -> Result<WorldCopy> {
        let mut ledger = self.ledger.take().ok_or_else(|| self.absence.error())?;
        let source_ids =
            Staged::new(&loaded.scene, &loaded.registry, &mut options.clone(), Some(&ledger))?.source_ids();
        let goal = self.convert(request, loaded, &mut options, &mut ledger).await?;
        merges::detect_all(&self.world, &mut ledger).await?;
        let slots = self.world.scan(&ledger.location.root, &ledger.location.ledger, true).await?;
        let hierarchy =
            slots.iter().skip(1).map(|slot| (slot.id().to_owned(), slot.parent_id().unwrap_or_default().to_owned()));
        let mut copy = WorldCopy { hierarchy: hierarchy.collect(), ..WorldCopy::default() };
        let objects: Vec<LiveObject> = slots.into_iter().flat_map(objects_of).collect();
        let is_known = |name: &&str| resobridge_bindings::schema().parse_type(name).is_ok();
        let types = objects.iter().filter_map(|object| object.type_name.as_deref()).collect::<FxHashSet<_>>();
        self.defaults.learn(&self.world, &ledger, types.into_iter().filter(is_known).collect()).await?;
        let driven = driven_members(&objects);

        let (ours, mut observed) = (ledger.by_id(), FxHashMap::default());
        for mut object in objects {
            if let Some(&record) = ours.get(object.id.as_str()) {
                observed.insert(record, object.members);
                continue;
            }
            let defaults = object.type_name.as_deref().and_then(|name| self.defaults.of(name));
            let is_default = |name: &str, member| {
                defaults.and_then(|all| all.get(name)).is_some_and(|default| is_in_place(default, member))
            };
            let edited =
                object.members.iter().filter(|(name, member)| !is_default(name, member) && !is_driven(member, &driven));
            object.edited = edited.map(|(name, _)| name.clone()).collect();
            copy.added.push(object);
        }
        let elsewhere: Vec<RecordIndex> =
            goal.pairing.record_of.iter().flatten().copied().filter(|record| !observed.contains_key(record)).collect();
        observed.extend(ledger.observe(&self.world, &elsewhere).await?);
        let reading = Reading { goal: &goal, ledger: &ledger, defaults: &self.defaults, driven, source_ids };
        reading.add_declared(&observed, &mut copy);
        Ok(copy)
    }

    /// Call [`Self::find_copy`] first. The next sync pairs each claimed object with what the source has for it.
    pub async fn claim(&mut self, claims: &[Claim]) -> Result<()> {
        let mut ledger = self.ledger.take().ok_or_else(|| self.absence.error())?;
        ledger.repair(&self.world).await?;
        let records: FxHashMap<Id, RecordIndex> =
            ledger.by_id().into_iter().map(|(id, record)| (id.into(), record)).collect();
        let mut serials = ledger.serials_by_id();
        for object in claims.iter().filter_map(live_object) {
            serials.entry(object.id.as_str().into()).or_insert_with(|| {
                ledger.head.next_serial += 1;
                ledger.head.next_serial - 1
            });
        }
        let entry_for = |claim: &Claim| {
            let object = live_object(claim)?;
            let (record, serial) = (records.get(object.id.as_str()).copied(), *serials.get(object.id.as_str())?);
            let entry = match (claim, record.and_then(|record| ledger.get(record))) {
                (Claim::Slot(_), known) => slot_entry(object, serial, known.map(|record| &record.entry), &serials),
                (Claim::Component { .. }, Some(_)) | (Claim::Deletion(_), _) => return None,
                (Claim::Component { converter, key, .. }, None) => {
                    let slot = *serials.get(object.container.as_str())?;
                    let origin = Origin::Part {
                        owner: slot,
                        local: local_hash(key, 0).to_le_bytes(),
                        scope: scope_of(converter),
                    };
                    let kind = Kind::Component { slot, type_hash: hash_text(object.type_name.as_deref()?) };
                    Entry::new(serial, origin, kind, Vec::new())
                }
            };
            Some((record, entry, Id::from(object.id.as_str())))
        };
        let entries = claims.iter().filter_map(entry_for).collect();
        let forgotten = deleted_records(&ledger, claims);
        ledger.claim(&self.world, entries, &forgotten).await
    }
}

fn live_object(claim: &Claim) -> Option<&LiveObject> {
    if let Claim::Slot(object) | Claim::Component { object, .. } = claim { Some(object) } else { None }
}

/// The records of deleted slots and of all that went with them, for which a look-alike must not be taken.
fn deleted_records(ledger: &Ledger, claims: &[Claim]) -> Vec<RecordIndex> {
    let mut gone: FxHashSet<Serial> =
        claims.iter().filter_map(|claim| if let Claim::Deletion(slot) = claim { slot.serial } else { None }).collect();
    let deleted: Vec<_> = ledger.records().filter(|(_, record)| record.id.is_none()).collect();
    let mut known = 0;
    while gone.len() > known {
        known = gone.len();
        for (_, record) in &deleted {
            if gone.contains(&record.entry.container().unwrap_or(record.entry.owner())) {
                gone.insert(record.entry.serial);
            }
        }
    }
    deleted.into_iter().filter(|(_, record)| gone.contains(&record.entry.serial)).map(|(index, _)| index).collect()
}

/// Records what the slot holds, so that it is recognised by its present name and place.
fn slot_entry(slot: &LiveObject, serial: Serial, known: Option<&Entry>, serials: &FxHashMap<Id, Serial>) -> Entry {
    let unknown = (0..SLOT_MEMBERS.len() as Label).map(|label| (label, Digest::Stale)).collect();
    let mut entry =
        known.cloned().unwrap_or_else(|| Entry::new(serial, Origin::Node { stable_id: None }, Kind::Slot, unknown));
    for (position, name) in SLOT_MEMBERS.into_iter().enumerate().filter(|(position, _)| *position != ORDER) {
        if known.is_none() || slot.edited.iter().any(|edited| edited == name) {
            entry.members[position].1 = match slot.members.get(name).map(|member| &member.content) {
                Some(Content::Field(field)) => Digest::of(field),
                Some(Content::Reference(Some(id))) => {
                    serials.get(id.as_str()).copied().map_or(Digest::Stale, Digest::Link)
                }
                _ => Digest::Stale,
            };
        }
    }
    entry
}

fn objects_of(mut slot: Slot) -> impl Iterator<Item = LiveObject> {
    let (id, container) = (slot.id().to_owned(), slot.parent_id().unwrap_or_default().to_owned());
    let own = LiveObject { id: id.clone(), container, type_name: None, members: slot.members(), edited: Vec::new() };
    let components = std::mem::take(&mut slot.components).into_iter().map(move |component| LiveObject {
        id: component.id.unwrap_or_default(),
        container: id.clone(),
        type_name: Some(component.component_type.unwrap_or_default()),
        members: component.members,
        edited: Vec::new(),
    });
    std::iter::once(own).chain(components)
}

/// The IDs of the fields that some drive writes, whoever added it.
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

fn is_driven(member: &Member, driven: &FxHashSet<String>) -> bool {
    member.id.as_ref().is_some_and(|id| driven.contains(id))
}

struct Reading<'a> {
    goal: &'a Goal,
    ledger: &'a Ledger,
    defaults: &'a Defaults,
    driven: FxHashSet<String>,
    source_ids: Vec<Option<NodeId>>,
}

impl Reading<'_> {
    fn add_declared(&self, observed: &FxHashMap<RecordIndex, Members>, copy: &mut WorldCopy) {
        let (goal, ledger, snapshot) = (self.goal, self.ledger, &self.goal.snapshot);
        let (links, mut resolver) = (Links::of(ledger), Resolver::new(goal, ledger, observed));
        let keys: FxHashMap<Index, Key> = snapshot.indices.iter().map(|(key, index)| (*index, *key)).collect();
        let is_gone = |index| goal.record(ledger, index).is_some_and(|record| ledger.is_deleted(record));
        for (index, object) in snapshot.objects.iter().enumerate() {
            let binding =
                snapshot.unrevised.get(&index).or(snapshot.component(index).map(|component| &component.binding));
            let mut declared = DeclaredObject {
                key: keys.get(&index).copied().unwrap_or(Key(index as u64)),
                node: self.source_ids.get(snapshot.owner(index)).copied().flatten(),
                is_node: index < snapshot.node_count,
                binding: binding.cloned(),
                live: None,
                is_deleted: is_gone(index) && !snapshot.container(index).is_some_and(is_gone),
                has_other_asset: false,
                serial: goal.record(ledger, index).map(|record| record.entry.serial),
                label: snapshot.describe(index),
                local: if let Identity::Part { local, .. } = object.identity { Some(local) } else { None },
            };
            if let (Some(wanted), Some(record), Some(&live)) =
                (&goal.pairing.wanted[index], goal.record(ledger, index), resolver.read.get(&index))
            {
                let settings = settings_of(snapshot, index, wanted);
                let defaults = binding.and_then(|binding| self.defaults.of(&binding.type_name));
                let mut edited: Vec<Cow<'static, str>> = Vec::new();
                for (name, current) in live.iter().filter(|(_, member)| !is_driven(member, &self.driven)) {
                    let label = digest::label_of(name);
                    let (sent, now) =
                        (digest::find(&record.entry.members, label), digest::find(&wanted.members, label));
                    let is_edited = match sent {
                        // A digest cannot tell one member of an object from another.
                        Some(Digest::MemberLink(..)) if sent == now => true,
                        None if name == "URL" && record.entry.upload.is_some() => false,
                        _ => is_edited(&record.entry, name, current, defaults, &links),
                    };
                    let in_source = settings.iter().find(|(own, _)| own == name && is_edited);
                    let in_source =
                        in_source.map(|(_, setting)| setting.to_member(&mut |target| resolver.id_of(target)));
                    if !is_edited
                        || now == Some(&Digest::Driven)
                        || in_source.is_some_and(|source| is_in_place(&source, current))
                    {
                        continue;
                    }
                    if sent == now || name == SLOT_MEMBERS[ORDER] {
                        edited.push(name.clone());
                    } else {
                        copy.conflicts.push(format!("{}: {name}", declared.label));
                    }
                }
                declared.has_other_asset =
                    record.entry.upload.is_some_and(|upload| text_of(live, "URL").map(hash_text) != Some(upload.url));
                let (id, type_name) = (
                    record.id.as_deref().unwrap_or_default().to_owned(),
                    binding.map(|binding| binding.type_name.to_string()),
                );
                declared.live =
                    Some(LiveObject { id, container: String::new(), type_name, members: live.clone(), edited });
            }
            copy.declared.push(declared);
        }
    }
}
