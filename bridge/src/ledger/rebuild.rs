//! Writes lost pages anew, from the source and from what is in the world.
//!
//! Each declared object without a record is looked for in its place. If it is there, it is recorded as if it had just
//! been sent. Nothing tells any more who changed a value that differs, so that value stays, as a user's edit does.

use std::collections::VecDeque;

use resobridge_link::{Component, Content, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

use super::digest::{self, Digest, Digests, ORDER, POSE, Serial, hash_text};
use super::label::PAGES_ARE_MISSING;
use super::likes::{self, Agreement, BY_NAME, Clue, Known, Likeness, Sought};
use super::{Birth, Entry, Kind, Ledger, Origin, Progress, ROOT_SERIAL, RecordIndex, Upload};
use crate::error::Result;
use crate::identity::Pairing;
use crate::members::text_of;
use crate::snapshot::{Index, ROOT};
use crate::world::{Id, SlotExt, World};

/// Any other URL is one that a user set.
const IMPORTED_SCHEMES: [&str; 2] = ["local:", "resdb:"];

/// What a rebuild did.
#[derive(Default)]
pub(crate) struct Rebuilt {
    pub recorded: usize,
    /// The objects that differ from the source.
    pub differing: Vec<Index>,
}

/// Finds declared objects in the world. They go by the serials that the pairing gave them.
struct Finder<'a> {
    wanted: FxHashMap<Serial, &'a Entry>,
    inside: FxHashMap<Serial, Vec<&'a Entry>>,
    slots: FxHashMap<&'a str, &'a Slot>,
    children: FxHashMap<&'a str, Vec<&'a Slot>>,
    components: FxHashMap<&'a str, (&'a Slot, &'a Component)>,
    known: Known,
    /// Declared objects that have a record, even if a user has deleted them.
    recorded: FxHashMap<Serial, RecordIndex>,
    /// What the pairing suggests on weak evidence. With records missing, it may have taken one look-alike for another.
    suggested: Vec<(&'a Entry, RecordIndex, Option<Id>)>,
    taken: FxHashSet<Id>,
    unopened: VecDeque<Serial>,
    likeness: Likeness,
}

impl Ledger {
    pub fn may_have_lost_pages(&self) -> bool {
        match &self.label {
            Some((_, label)) => label.pages as usize > self.pages.len(),
            // Without a count, any serial that no page has may have been on a lost one.
            None => {
                let on_pages = self.records().filter(|(_, record)| record.page.is_some()).count();
                self.head.revision > 0 && on_pages < self.head.next_serial as usize
            }
        }
    }

    /// Whether [`Self::rebuild`] has anything to look for.
    pub fn lacks_records(&self, pairing: &Pairing) -> bool {
        let lacks_page = |record: Option<RecordIndex>| record.and_then(|record| self.get(record)?.page).is_none();
        pairing.wanted.iter().zip(&pairing.record_of).any(|(wanted, record)| wanted.is_some() && lacks_page(*record))
    }

    /// The new records are written with the other repairs. The pairing no longer holds afterwards.
    pub async fn rebuild(&mut self, world: &World, pairing: &Pairing) -> Result<Rebuilt> {
        let slots = world.scan(&self.location.root, &self.location.ledger, true).await?;
        let mut finder = Finder::new(self, pairing, &slots);
        finder.run(pairing);
        let by_id = self.by_id();
        let record_of = |wanted: &Option<Entry>| {
            let serial = wanted.as_ref()?.serial;
            finder.recorded.get(&serial).or_else(|| by_id.get(&**finder.known.get(&serial)?)).copied()
        };
        let mut records: Vec<Option<RecordIndex>> = pairing.wanted.iter().map(record_of).collect();
        let undone = finder.undone(self, pairing, &mut records);
        let mut serials = self.former_serials(pairing, &records);
        let placeless_root = records[ROOT].take_if(|root| self.get(*root).is_some_and(|root| root.page.is_none()));
        let is_found =
            |entry: &Entry| finder.known.contains_key(&if entry.is_effect() { entry.owner() } else { entry.serial });
        let unrecorded = pairing.wanted.iter().enumerate().filter(|(index, _)| records[*index].is_none());
        let mut found: Vec<(Index, &Entry)> = unrecorded
            .filter_map(|(index, entry)| Some((index, entry.as_ref().filter(|entry| is_found(entry))?)))
            .collect();
        for (_, entry) in &found {
            serials.entry(entry.serial).or_insert_with(|| {
                self.head.next_serial += 1;
                self.head.next_serial - 1
            });
        }
        found.retain(|(_, entry)| !entry.is_effect() || self.has_lost_effect(entry, &serials));
        let mut rebuilt = Rebuilt { recorded: found.len(), differing: Vec::new() };
        for (index, wanted) in found {
            let (entry, differs) = finder.entry_for(wanted, &serials);
            rebuilt.differing.extend(differs.then_some(index));
            let record = placeless_root.filter(|_| index == ROOT);
            let record =
                record.unwrap_or_else(|| self.insert(entry.clone(), finder.known.get(&wanted.serial).cloned()).0);
            self.correct(record, Some(entry));
        }
        self.take_up(world, undone).await?;
        if let Some((_, label)) = self.label.clone().filter(|_| rebuilt.recorded > 0 && world.turn.is_some()) {
            self.set_label(world, super::Label::new(&label.scene, &self.head, PAGES_ARE_MISSING)).await?;
        }
        Ok(rebuilt)
    }

    /// A call must not be made twice, so one without a record counts as made if a page is known to be lost.
    fn has_lost_effect(&self, effect: &Entry, serials: &FxHashMap<Serial, Serial>) -> bool {
        let origin = renumbered(effect, serials).origin;
        self.lacks_a_page() && self.records().all(|(_, record)| record.entry.origin != origin)
    }

    /// Whether the label or the remaining entries prove it.
    fn lacks_a_page(&self) -> bool {
        let serials: FxHashSet<Serial> = self.records().map(|(_, record)| record.entry.serial).collect();
        let dangles = |entry: &Entry| {
            entry.is_component()
                && entry.origin != Origin::Stray
                && entry.container().is_some_and(|slot| !serials.contains(&slot))
        };
        self.label.is_some() || self.records().any(|(_, record)| record.page.is_none() || dangles(&record.entry))
    }

    /// For the serials in the pairing, those that the remaining entries use for the same objects.
    fn former_serials(&self, pairing: &Pairing, records: &[Option<RecordIndex>]) -> FxHashMap<Serial, Serial> {
        let pairs = || {
            let pairs = pairing.wanted.iter().zip(records);
            pairs.filter_map(|(wanted, record)| Some((wanted.as_ref()?, &self.get((*record)?)?.entry)))
        };
        let mut serials: FxHashMap<_, _> = pairs().map(|(wanted, recorded)| (wanted.serial, recorded.serial)).collect();
        let mut used: FxHashSet<Serial> = self.records().map(|(_, record)| record.entry.serial).collect();
        let mut infer = |wanted: Option<Serial>, recorded: Option<Serial>| {
            if let Some((wanted, recorded)) = wanted.zip(recorded)
                && !serials.contains_key(&wanted)
                && used.insert(recorded)
            {
                serials.insert(wanted, recorded);
            }
        };
        for (wanted, recorded) in pairs() {
            infer(Some(wanted.owner()), Some(recorded.owner()));
            infer(wanted.container(), recorded.container());
            targets_side_by_side(&wanted.members, &recorded.members, &mut infer);
        }
        serials
    }
}

fn targets_side_by_side(
    wanted: &[(digest::Label, Digest)],
    recorded: &[(digest::Label, Digest)],
    visit: &mut impl FnMut(Option<Serial>, Option<Serial>),
) {
    for (digest, before) in wanted.iter().filter_map(|(label, digest)| Some((digest, digest::find(recorded, *label)?)))
    {
        visit(digest.target(), before.target());
        targets_side_by_side(digest.parts(), before.parts(), visit);
    }
}

/// A reference to something that is still to be added waits for it.
fn renumbered(wanted: &Entry, serials: &FxHashMap<Serial, Serial>) -> Entry {
    let (mut entry, former) = (wanted.clone(), |serial: Serial| serials.get(&serial).copied().unwrap_or(serial));
    entry.serial = former(entry.serial);
    if let Origin::Part { owner, .. } = &mut entry.origin {
        *owner = former(*owner);
    }
    if let Kind::Component { slot, .. } = &mut entry.kind {
        *slot = former(*slot);
    }
    entry.for_each_leaf(|digest| match digest {
        Digest::Link(target) | Digest::MemberLink(target, _) if serials.contains_key(target) => {
            *target = former(*target)
        }
        Digest::Link(_) | Digest::MemberLink(..) => *digest = Digest::Unlinked,
        _ => {}
    });
    entry
}

impl<'a> Finder<'a> {
    fn new(ledger: &Ledger, pairing: &'a Pairing, slots: &'a [Slot]) -> Self {
        let likeness = if ledger.lacks_a_page() { Likeness::Type } else { Likeness::TypeAndValues };
        let (wanted, inside, children, components, known, recorded, suggested, taken, unopened) = Default::default();
        let by_id = slots.iter().map(|slot| (slot.id(), slot)).collect();
        let mut finder = Self {
            wanted,
            inside,
            slots: by_id,
            children,
            components,
            known,
            recorded,
            suggested,
            taken,
            unopened,
            likeness,
        };
        for slot in slots {
            finder.children.entry(slot.parent_id().unwrap_or_default()).or_default().push(slot);
            finder.components.extend(slot.components.iter().filter_map(|own| Some((own.id.as_deref()?, (slot, own)))));
        }
        for (entry, record) in pairing.wanted.iter().zip(&pairing.record_of) {
            let Some(entry) = entry else { continue };
            finder.wanted.insert(entry.serial, entry);
            entry.container().into_iter().for_each(|slot| finder.inside.entry(slot).or_default().push(entry));
            let Some((index, record)) = record.and_then(|index| Some((index, ledger.get(index)?))) else { continue };
            match finder.is_certain(entry, &record.entry) {
                true => finder.accept(entry, index, record.id.clone()),
                false => finder.suggested.push((entry, index, record.id.clone())),
            }
        }
        finder
    }

    /// Whether it is in the same place under a slot that is certain. Assets are certain only by their users.
    fn is_certain(&self, wanted: &Entry, recorded: &Entry) -> bool {
        let is_in_place = match wanted.origin {
            Origin::Node { .. } => wanted.members[..POSE.end] == recorded.members[..POSE.end],
            Origin::Part { .. } => true,
            Origin::Shared | Origin::Stray => false,
        };
        let above = if wanted.owner() == wanted.serial { wanted.container() } else { Some(wanted.owner()) };
        wanted.serial == ROOT_SERIAL || is_in_place && above.is_some_and(|serial| self.recorded.contains_key(&serial))
    }

    fn accept(&mut self, entry: &Entry, record: RecordIndex, id: Option<Id>) {
        self.recorded.insert(entry.serial, record);
        id.iter().for_each(|id| self.join(entry, id));
    }

    fn accept_suggestions(&mut self) {
        for (entry, record, id) in std::mem::take(&mut self.suggested) {
            if self.is_missing(entry) && id.as_ref().is_none_or(|id| !self.taken.contains(id)) {
                self.accept(entry, record, id);
            }
        }
    }

    fn join(&mut self, entry: &Entry, id: &str) {
        self.known.insert(entry.serial, id.into());
        self.taken.insert(id.into());
        self.unopened.push_back(entry.serial);
    }

    fn is_missing(&self, entry: &Entry) -> bool {
        !self.known.contains_key(&entry.serial) && !self.recorded.contains_key(&entry.serial)
    }

    fn run(&mut self, pairing: &'a Pairing) {
        let slots: Vec<&Entry> = pairing.wanted.iter().flatten().filter(|entry| entry.kind == Kind::Slot).collect();
        let has_effects = pairing.wanted.iter().flatten().any(Entry::is_effect);
        while !self.unopened.is_empty() {
            while let Some(serial) = self.unopened.pop_front() {
                self.look_inside(serial);
                self.follow_references(serial);
            }
            // What is left may be an asset that nothing leads to, or a slot that was moved, wrapped or renamed.
            let mut parents: Vec<&str> = self.slots.keys().copied().filter(|id| self.taken.contains(*id)).collect();
            parents.sort_unstable();
            let mut free: Vec<&Slot> = parents.iter().flat_map(|parent| self.free_children(parent)).collect();
            self.claim_slots(&slots, &free, BY_NAME);
            if self.unopened.is_empty() && has_effects {
                free = free.iter().flat_map(|wrapper| self.free_children(wrapper.id())).collect();
                self.claim_slots(&slots, &free, BY_NAME);
            }
            if self.unopened.is_empty() {
                self.accept_suggestions();
            }
            if self.unopened.is_empty() && self.likeness == Likeness::Type {
                slots.iter().for_each(|parent| self.claim_children(parent.serial, &[Clue::PositionAndOrder]));
            }
        }
    }

    /// A node that Undo brought back under a slot of a lost page was not found on loading. It keeps its `records`.
    fn undone(
        &self,
        ledger: &Ledger,
        pairing: &Pairing,
        records: &mut [Option<RecordIndex>],
    ) -> Vec<(RecordIndex, Id)> {
        let is_of_node = |entry: &&Entry| {
            self.wanted.get(&entry.owner()).is_some_and(|own| matches!(own.origin, Origin::Node { .. }))
        };
        let take = |(index, record): (Index, &mut Option<RecordIndex>)| {
            let id = self.known.get(&pairing.wanted[index].as_ref().filter(is_of_node)?.serial)?;
            let own =
                pairing.record_of[index].filter(|&own| ledger.get(own).is_some_and(|own| ledger.is_deleted(own)))?;
            Some((*record.insert(own), id.clone()))
        };
        records.iter_mut().enumerate().filter(|(_, record)| record.is_none()).filter_map(take).collect()
    }

    fn free_children(&self, parent: &str) -> Vec<&'a Slot> {
        self.children
            .get(parent)
            .into_iter()
            .flatten()
            .copied()
            .filter(|child| !self.taken.contains(child.id()))
            .collect()
    }

    fn look_inside(&mut self, serial: Serial) {
        let Some(slot) = self.known.get(&serial).and_then(|id| self.slots.get(&**id).copied()) else { return };
        let is_free = |component: &&Component| !self.taken.contains(component.id.as_deref().unwrap_or_default());
        let mut free = slot.components.iter().filter(is_free).collect();
        for entry in self.inside.get(&serial).cloned().unwrap_or_default() {
            if self.is_missing(entry)
                && let Some(like) = likes::take_component(entry, &mut free, self.likeness, &self.known)
            {
                self.join(entry, like.id.as_deref().unwrap_or_default());
            }
        }
        self.claim_children(serial, BY_NAME);
    }

    /// Assets are left to their users to find, since many have one name.
    fn claim_children(&mut self, serial: Serial, clues: &[Clue]) {
        let Some(free) = self.known.get(&serial).map(|id| self.free_children(id)) else { return };
        let inside = self.inside.get(&serial).into_iter().flatten().copied();
        self.claim_slots(&inside.filter(|entry| entry.origin != Origin::Shared).collect::<Vec<_>>(), &free, clues);
    }

    fn claim_slots(&mut self, entries: &[&'a Entry], free: &[&'a Slot], clues: &[Clue]) {
        let missing = entries.iter().copied().filter(|entry| entry.kind == Kind::Slot && self.is_missing(entry));
        let components = |slot: &Entry| {
            self.inside.get(&slot.serial).into_iter().flatten().copied().filter(|own| own.is_component()).collect()
        };
        let sought: Vec<Sought<'a>> = missing.map(|slot| Sought { slot, components: components(slot) }).collect();
        if !sought.is_empty() {
            let pairs = likes::pair_slots(&sought, free, clues, &self.known);
            pairs.into_iter().for_each(|(position, slot)| self.join(sought[position].slot, slot.id()));
        }
    }

    /// A component leads to the slots of the assets that it uses.
    fn follow_references(&mut self, serial: Serial) {
        let Some(&(_, component)) = self.known.get(&serial).and_then(|id| self.components.get(&**id)) else { return };
        let mut digests: Digests = self.wanted[&serial].members.clone();
        likes::side_by_side(&mut digests, &component.members, &mut |digest, member| {
            if let (Some(target), Content::Reference(Some(id))) = (digest.target(), &member.content)
                && let Some(&asset) = self.wanted.get(&target).and_then(|target| self.wanted.get(&target.container()?))
                && let Some(&(slot, _)) = self.components.get(id.as_str())
                && asset.origin == Origin::Shared
                && asset.name() == Some(&likes::name_of(slot))
                && self.is_missing(asset)
                && !self.taken.contains(slot.id())
            {
                self.join(asset, slot.id());
            }
        });
    }

    /// The entry to record for an object that was found, and whether that object differs from the source.
    fn entry_for(&self, wanted: &Entry, serials: &FxHashMap<Serial, Serial>) -> (Entry, bool) {
        let mut entry = renumbered(wanted, serials);
        // No batch has revision 0, and no other entry has this serial.
        entry.birth = Birth { revision: 0, number: entry.serial };
        let id = self.known.get(&wanted.serial).map_or("", |id| id);
        let agreement = if let Some(slot) = self.slots.get(id) {
            if entry.serial != ROOT_SERIAL {
                entry.members[ORDER].1 = likes::order_of(slot);
            }
            Agreement::of(wanted, &slot.members(), &Known::default())
        } else if let Some((_, component)) = self.components.get(id) {
            // What a URL leads to cannot be read, so the asset is sent again.
            let upload = wanted.upload.zip(text_of(&component.members, "URL"));
            entry.upload = upload.map(|(upload, url)| match IMPORTED_SCHEMES.iter().any(|own| url.starts_with(own)) {
                true => Upload { url: hash_text(url), is_placeholder: true, ..upload },
                false => upload,
            });
            Agreement::of(wanted, &component.members, &self.known)
        } else {
            entry.kind = if entry.is_effect() { Kind::Effect(Progress::Done) } else { entry.kind };
            Agreement::default()
        };
        (entry, agreement.different > 0)
    }
}
