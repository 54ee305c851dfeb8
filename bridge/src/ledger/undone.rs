//! Finds objects again whose deletion was undone.
//!
//! Undo brings an object back under a new ID, and references to it from outside stay null, the ledger's too. So
//! whatever seems deleted is looked for in the scene, and the scene's own references to what is found are set again.

use std::collections::BTreeMap;

use resobridge_link::{Content, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::digest::{Digest, Serial, hash_text};
use super::likes::{self, BY_NAME, Clue, Known, Likeness, Sought};
use super::search::BATCH_SLOTS;
use super::{Entry, Kind, Ledger, Origin, RecordIndex, State};
use crate::error::{Error, Result};
use crate::members::text_of;
use crate::world::{Id, SlotExt, World};

/// How much may have happened in the world since a mirror was loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Age {
    Fresh,
    /// It was kept from an earlier sync.
    Kept,
    /// It has come across a deletion, which may have been undone, or a resting record has changed.
    Outdated,
}

impl Age {
    pub fn notice_deletion(&mut self) {
        if *self == Self::Kept {
            *self = Self::Outdated;
        }
    }
}

struct Finder<'a> {
    ledger: &'a Ledger,
    /// The records that seem deleted, by the slot that we put them in.
    lost: BTreeMap<Serial, Vec<RecordIndex>>,
    known: Known,
    ours: FxHashSet<Id>,
    found: Vec<(RecordIndex, Id)>,
    /// Slots that came back whose insides have not been looked at yet.
    unopened: Vec<(Serial, Id)>,
    /// Slots inside those that no record has claimed, each with its parent.
    unclaimed: Vec<(Serial, Slot)>,
}

impl Ledger {
    /// Fails as a refusal does, which has the ledger loaded again.
    pub(super) fn check_no_new_deletion(&self) -> Result<()> {
        match self.age {
            Age::Outdated => Err(Error::refused("sending changes", "something was deleted in the world")),
            Age::Fresh | Age::Kept => Ok(()),
        }
    }

    /// Returns whether it found anything. That is written with the other repairs.
    pub async fn find_undone(&mut self, world: &World) -> Result<bool> {
        let Some(mut finder) = Finder::new(self) else { return Ok(false) };
        finder.run(world).await?;
        self.take_up(world, finder.found).await
    }

    /// Gives records that seemed deleted the objects that came back. Returns whether there are any.
    pub(super) async fn take_up(&mut self, world: &World, found: Vec<(RecordIndex, Id)>) -> Result<bool> {
        let mut serials = FxHashSet::default();
        for (index, id) in found {
            let page = self.place(index);
            self.repairs.pages.insert(page);
            self.repairs.is_needed = true;
            serials.extend(self.records[index].as_mut().map(|record| {
                record.id = Some(id);
                record.entry.serial
            }));
        }
        if !serials.is_empty() {
            self.await_links(world, &serials).await?;
        }
        Ok(!serials.is_empty())
    }

    /// For a root that was found again, perhaps after an Undo: the attic's references into it are set again.
    pub async fn relink_attic(&mut self, world: &World) -> Result<()> {
        let parked = self.records().filter(|(_, own)| own.entry.is_component() && own.entry.state.has_left());
        let parked: FxHashSet<Serial> = parked.map(|(_, own)| own.entry.serial).collect();
        self.await_links(world, &parked).await?;
        self.repair(world).await
    }

    /// Has the references to and from what came back set again where they are null.
    async fn await_links(&mut self, world: &World, back: &FxHashSet<Serial>) -> Result<()> {
        let known = self.ids_by_serial();
        let is_back = |digest: &Digest| digest.target().is_some_and(|target| back.contains(&target));
        let is_concerned =
            |entry: &Entry| entry.is_component() && (back.contains(&entry.serial) || entry.any_digest(is_back));
        let concerned: Vec<_> =
            self.records().filter(|(_, own)| is_concerned(&own.entry)).map(|(index, _)| index).collect();
        let observed = self.observe(world, &concerned).await?;
        let with_namesakes = self.assets_with_namesakes(back);
        for index in concerned {
            let (Some(record), Some(live)) = (self.get(index), observed.get(&index)) else { continue };
            let (mut entry, has_returned) = (record.entry.clone(), back.contains(&record.entry.serial));
            likes::side_by_side(&mut entry.members, live, &mut |digest, member| {
                let has_target = digest.target().is_some_and(|target| known.contains_key(&target));
                if member.content == Content::Reference(None) && has_target && (has_returned || is_back(digest)) {
                    *digest = Digest::Unlinked;
                }
            });
            // Only its URL tells a provider from its namesakes, and saving the world changes that.
            if let Some(upload) = entry.upload.as_mut().filter(|_| with_namesakes.contains(&record.entry.owner())) {
                upload.is_placeholder |= Some(upload.url) != text_of(live, "URL").map(hash_text);
            }
            if entry != record.entry {
                self.correct(index, Some(entry));
            }
        }
        Ok(())
    }

    fn assets_with_namesakes(&self, among: &FxHashSet<Serial>) -> FxHashSet<Serial> {
        let mut by_name = FxHashMap::<_, Vec<Serial>>::default();
        let assets = self.records().map(|(_, record)| &record.entry).filter(|entry| entry.origin == Origin::Shared);
        for asset in assets.filter(|asset| among.contains(&asset.serial)) {
            by_name.entry(asset.name()).or_default().push(asset.serial);
        }
        by_name.into_values().filter(|namesakes| namesakes.len() > 1).flatten().collect()
    }
}

impl<'a> Finder<'a> {
    /// `None` if nothing seems deleted.
    fn new(ledger: &'a Ledger) -> Option<Self> {
        let is_sought =
            |entry: &Entry| matches!(entry.state, State::Current | State::Retired) && entry.origin != Origin::Stray;
        let gone = ledger.awake().filter(|(_, record)| record.id.is_none() && is_sought(&record.entry));
        let gone: Vec<_> =
            gone.filter_map(|(index, own)| Some((index, own.entry.serial, own.entry.container()?))).collect();
        gone.first()?;
        let known = ledger.ids_by_serial();
        let mut lost = BTreeMap::<_, Vec<_>>::new();
        for (index, _, container) in gone.into_iter().filter(|(_, serial, _)| !known.contains_key(serial)) {
            lost.entry(container).or_default().push(index);
        }
        let ours = ledger
            .records()
            .filter_map(|(_, own)| own.id.clone())
            .chain([Id::clone(&ledger.location.ledger)])
            .collect();
        Some(Self { ledger, lost, known, ours, found: Vec::new(), unopened: Vec::new(), unclaimed: Vec::new() })
    }

    async fn run(&mut self, world: &World) -> Result<()> {
        let mut places: Vec<(Serial, Id)> =
            self.lost.keys().filter_map(|serial| Some((*serial, self.known.get(serial)?.clone()))).collect();
        // An avatar's set-up moves the root's children, the markers among them, under a slot of its own.
        if self.lost.contains_key(&super::ROOT_SERIAL) && self.ledger.records().any(|(_, own)| own.entry.is_effect()) {
            let markers = world.slot(&self.ledger.location.ledger, 0, false).await?;
            let wrapper = markers.as_ref().and_then(SlotExt::parent_id).filter(|id| !self.ours.contains(*id));
            places.extend(wrapper.map(|id| (super::ROOT_SERIAL, id.into())));
        }
        self.look_inside(world, places, Likeness::TypeAndValues).await?;
        self.open_returned(world).await?;
        self.claim_moved(world).await?;
        self.open_returned(world).await
    }

    async fn open_returned(&mut self, world: &World) -> Result<()> {
        while !self.unopened.is_empty() {
            let returned = std::mem::take(&mut self.unopened);
            self.look_inside(world, returned, Likeness::Type).await?;
            if self.unopened.is_empty() {
                self.claim_edited(world).await?;
            }
        }
        Ok(())
    }

    fn entry(&self, index: RecordIndex) -> Option<&'a Entry> {
        Some(&self.ledger.get(index)?.entry)
    }

    fn lost_in(&self, container: Serial) -> impl Iterator<Item = (RecordIndex, &'a Entry)> {
        let records = self.lost.get(&container).into_iter().flatten();
        records
            .filter_map(|&index| Some((index, self.entry(index)?)))
            .filter(|(_, own)| !self.known.contains_key(&own.serial))
    }

    /// Less is asked of what is inside a slot that came back, since no user has had time to add to that.
    async fn look_inside(&mut self, world: &World, places: Vec<(Serial, Id)>, likeness: Likeness) -> Result<()> {
        let (serials, ids): (Vec<Serial>, Vec<Id>) = places.into_iter().unzip();
        let (mut children, mut components) = (Vec::new(), Vec::new());
        for (serial, slot) in serials.into_iter().zip(world.slots(&ids, 0, false).await?) {
            let (Some(slot), lost) = (slot, self.lost_in(serial).map(|(_, entry)| entry).collect::<Vec<_>>()) else {
                continue;
            };
            let names: FxHashSet<&Digest> =
                lost.iter().filter(|own| own.kind == Kind::Slot).filter_map(|own| own.name()).collect();
            let named =
                slot.children.iter().filter(|own| likeness == Likeness::Type || names.contains(&likes::name_of(own)));
            let typed = slot.components.iter().filter(|own| lost.iter().any(|entry| likes::is_of_type(entry, own)));
            let foreign = |id: &str| (!self.ours.contains(id)).then(|| (serial, Id::from(id)));
            children.extend(named.filter_map(|child| foreign(child.id())));
            components.extend(typed.filter_map(|component| foreign(component.id.as_deref()?)));
        }
        let (parents, ids): (Vec<Serial>, Vec<Id>) = children.into_iter().unzip();
        for (parent, slots) in by_container(parents, world.slots(&ids, 0, true).await?) {
            self.claim_slots(self.lost_in(parent).collect(), slots.iter().collect(), BY_NAME);
            self.unclaimed.extend(slots.into_iter().filter(|_| likeness == Likeness::Type).map(|slot| (parent, slot)));
        }
        let (hosts, ids): (Vec<Serial>, Vec<Id>) = components.into_iter().unzip();
        for (host, components) in by_container(hosts, world.components(&ids).await?) {
            let mut free = components.iter().collect();
            for (index, entry) in self.lost_in(host).collect::<Vec<_>>() {
                if let Some(like) = likes::take_component(entry, &mut free, likeness, &self.known) {
                    self.note_found(index, entry, like.id.as_deref().unwrap_or_default());
                }
            }
        }
        Ok(())
    }

    /// Inside what came back, a slot of ours may have been moved, put into another or renamed before the deletion.
    async fn claim_edited(&mut self, world: &World) -> Result<()> {
        let unclaimed = std::mem::take(&mut self.unclaimed);
        let anywhere: Vec<_> = self.lost.keys().flat_map(|&container| self.lost_in(container)).collect();
        let names: FxHashSet<&Digest> = anywhere.iter().filter_map(|(_, entry)| entry.name()).collect();
        let wrappers = unclaimed.iter().map(|(_, slot)| slot).filter(|slot| !self.ours.contains(slot.id()));
        let wrapped = wrappers.flat_map(|slot| &slot.children).filter(|child| names.contains(&likes::name_of(child)));
        let wrapped = world.slots(&wrapped.map(|child| child.id().into()).collect::<Vec<_>>(), 0, true).await?;
        let slots = unclaimed.iter().map(|(_, slot)| slot).chain(wrapped.iter().flatten());
        self.claim_slots(anywhere, slots.collect(), &[Clue::NameAndOrder]);
        for siblings in unclaimed.chunk_by(|first, second| first.0 == second.0) {
            let slots = siblings.iter().map(|(_, slot)| slot).collect();
            self.claim_slots(self.lost_in(siblings[0].0).collect(), slots, &[Clue::PositionAndOrder]);
        }
        Ok(())
    }

    /// A user may have put a node under another of ours, before the deletion or after the Undo.
    async fn claim_moved(&mut self, world: &World) -> Result<()> {
        let is_node = |entry: &Entry| matches!(entry.origin, Origin::Node { .. });
        let lost = self.lost.keys().flat_map(|&container| self.lost_in(container));
        let lost: Vec<_> = lost.filter(|(_, entry)| is_node(entry)).collect();
        if lost.is_empty() {
            return Ok(());
        }
        let names: FxHashSet<&Digest> = lost.iter().filter_map(|(_, entry)| entry.name()).collect();
        let hosts = self.ledger.records().filter(|(_, own)| is_node(&own.entry) && own.entry.state != State::Parked);
        let hosts: Vec<Id> = hosts.filter_map(|(_, own)| own.id.clone()).collect();
        let mut namesakes: Vec<Id> = Vec::new();
        for batch in hosts.chunks(BATCH_SLOTS) {
            let children = world.slots(batch, 0, false).await?.into_iter().flatten().flat_map(|host| host.children);
            let named = children.filter(|own| !self.ours.contains(own.id()) && names.contains(&likes::name_of(own)));
            namesakes.extend(named.map(|child| child.id().into()));
        }
        let slots = world.slots(&namesakes, 0, true).await?;
        self.claim_slots(lost, slots.iter().flatten().collect(), &[Clue::NameAndOrder]);
        Ok(())
    }

    fn claim_slots(&mut self, mut lost: Vec<(RecordIndex, &'a Entry)>, mut slots: Vec<&Slot>, clues: &[Clue]) {
        lost.retain(|(_, entry)| entry.kind == Kind::Slot);
        slots.retain(|slot| !self.ours.contains(slot.id()));
        let describe = |&(_, slot): &(RecordIndex, &'a Entry)| Sought {
            slot,
            components: self.lost_in(slot.serial).map(|(_, own)| own).filter(|own| own.is_component()).collect(),
        };
        let sought: Vec<Sought<'_>> = lost.iter().map(describe).collect();
        for (position, slot) in likes::pair_slots(&sought, &slots, clues, &self.known) {
            let (index, entry) = lost[position];
            self.note_found(index, entry, slot.id());
            self.unopened.push((entry.serial, slot.id().into()));
        }
    }

    fn note_found(&mut self, index: RecordIndex, entry: &Entry, id: &str) {
        self.known.insert(entry.serial, id.into());
        self.ours.insert(id.into());
        self.found.push((index, id.into()));
    }
}

fn by_container<T>(containers: Vec<Serial>, objects: Vec<Option<T>>) -> BTreeMap<Serial, Vec<T>> {
    let mut groups = BTreeMap::<_, Vec<T>>::new();
    containers
        .into_iter()
        .zip(objects)
        .for_each(|(container, object)| groups.entry(container).or_default().extend(object));
    groups
}
