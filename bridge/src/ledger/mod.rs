//! The record that the world keeps of what we sent, and our mirror of it.
//!
//! The ledger is a slot under the scene's root. It holds a head, and a child for each page. A page pairs a few entries
//! with references to their objects, so an edit rewrites little, a reload changes nothing, and a user's deletion shows
//! as a null reference. The mirror is trusted only while the head's token and revision match.

pub(crate) mod account;
mod aliases;
mod claim;
mod commit;
pub(crate) mod digest;
mod digests;
mod entry;
mod format;
mod label;
mod likes;
mod links;
mod rebuild;
mod recover;
mod registry;
mod resting;
mod search;
mod undone;

use resobridge_link::{Members, Operation, Slot};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::claim::Offer;
use self::claim::{OFFER_TAG, Offers};
pub(crate) use self::commit::{Failure, Write};
use self::digest::{Digest, SLOT_MEMBERS, Serial};
use self::digests::Interner;
pub(crate) use self::entry::{Birth, Entry, Kind, Origin, Progress, State, Upload};
pub(crate) use self::format::{
    Head, NOTE_TAG, SCRATCH_TAG, is_bookkeeping, list_component, list_members, object_id, read_list,
};
use self::format::{PAGE_NAME, PAGE_TAG};
pub(crate) use self::label::Label;
pub(crate) use self::links::{Links, Loss};
pub(crate) use self::registry::{Listing, Listings, Location, find_slot};
use self::resting::Resting;
pub(crate) use self::search::{Markers, Reach, Search};
use self::undone::Age;
use crate::error::{Error, Result};
use crate::world::{self, Id, SlotExt, World, new_slot, random_prefix};

pub(crate) const ROOT_SERIAL: Serial = 0;

/// A page takes no more entries past this, so that rewriting one stays under a kilobyte.
const PAGE_BYTES: usize = 640;

/// More than most pages hold. It keeps a damaged head from claiming much memory.
const RECORDS_OF_A_FULL_PAGE: usize = PAGE_BYTES / 16;

/// A record's place in the mirror.
pub(crate) type RecordIndex = usize;

pub(crate) struct Record {
    pub entry: Entry,
    /// `None` if a user has deleted the object.
    pub id: Option<Id>,
    page: Option<u32>,
}

#[derive(Default)]
struct Page {
    slot: Option<Id>,
    list: Option<Id>,
    /// The last revision whose changes it vouches for.
    revision: u32,
    /// A cell is never dropped, since the list of references beside it cannot shrink.
    cells: Vec<Option<u32>>,
    bytes: usize,
}

pub(crate) struct Ledger {
    pub location: Location,
    pub head: Head,
    /// For each asset that is gone and was looked into: why.
    pub losses: FxHashMap<Serial, Loss>,
    head_id: Id,
    records: Vec<Option<Record>>,
    resting: Resting,
    pages: Vec<Page>,
    /// Where to start looking for a page with room.
    first_with_room: usize,
    /// What loading found unfinished, to be written before anything else.
    repairs: Repairs,
    offers: Offers,
    label: Option<(Id, Label)>,
    age: Age,
}

#[derive(Default)]
struct Repairs {
    pages: std::collections::BTreeSet<usize>,
    leftovers: Vec<Id>,
    is_needed: bool,
}

/// What the pages that were read so far have held.
#[derive(Default)]
struct Seen {
    births: FxHashSet<Birth>,
    interner: Interner,
}

impl Ledger {
    /// Reads the ledger, and works out in memory what became of a batch that was cut off or partly refused.
    pub async fn load(world: &World, location: Location, failure: Option<&Failure>) -> Result<Option<Self>> {
        let Some(slot) = world.slot(&location.ledger, 0, true).await? else { return Ok(None) };
        let head = slot.components.iter().find(|component| Head::is_head(component));
        let head = head.ok_or_else(|| Error::DamagedMarkers("were deleted".to_owned()))?;
        let mut ledger = Self::empty(location, Head::read(head)?, head.id.as_deref().unwrap_or_default().into());
        world.rely_on(Some(head));
        ledger.label = Label::find(&slot.components);
        let mut seen = Seen::default();
        let children: Vec<Id> = slot.children.into_iter().map(|child| child.id().into()).collect();
        ledger.reserve((ledger.head.next_serial as usize).min(children.len() * RECORDS_OF_A_FULL_PAGE));
        let visit = |child: Option<Slot>| child.map_or(Ok(()), |child| ledger.read_child(&child, &mut seen));
        world.for_each_slot(&children, true, visit).await?;
        drop(seen);
        ledger.ensure_root();
        ledger.recover(world, failure).await?;
        ledger.find_undone(world).await?;
        Ok(Some(ledger))
    }

    /// The ledger of a copy that does not exist yet, for a dry run.
    pub fn imagined() -> Self {
        Self::empty(Location { root: "".into(), ledger: "".into() }, Head::new(), "".into())
    }

    fn empty(location: Location, head: Head, head_id: Id) -> Self {
        let (records, pages, losses) = Default::default();
        Self {
            location,
            head,
            losses,
            head_id,
            records,
            resting: Resting::default(),
            pages,
            first_with_room: 0,
            repairs: Repairs::default(),
            offers: Offers::default(),
            label: None,
            age: Age::Fresh,
        }
    }

    fn read_child(&mut self, child: &Slot, seen: &mut Seen) -> Result<()> {
        if child.tag() == SCRATCH_TAG {
            self.repairs.leftovers.push(child.id().into());
        } else if let Some(text) = child.tag().strip_prefix(OFFER_TAG) {
            self.offers.read(child, text);
        } else if let Some(text) = child.tag().strip_prefix(PAGE_TAG) {
            self.read_page(child, text, seen)?;
        }
        Ok(())
    }

    fn read_page(&mut self, slot: &Slot, text: &str, Seen { births, interner }: &mut Seen) -> Result<()> {
        let (revision, entries): (u32, Vec<Option<Entry>>) = format::decode(text)?;
        format::check(&entries)?;
        let (list, targets) = format::read_list(&slot.components).unzip();
        let targets = targets.unwrap_or_default();
        let mut page =
            Page { slot: Some(slot.id().into()), list, revision, cells: Vec::new(), bytes: text.len() * 3 / 4 };
        page.cells.resize(entries.len().max(targets.len()), None);
        for (cell, entry) in entries.into_iter().enumerate() {
            // A user may have duplicated the page.
            let Some(mut entry) = entry.filter(|entry| births.insert(entry.birth)) else { continue };
            interner.share(&mut entry);
            self.head.next_serial = self.head.next_serial.max(entry.serial.saturating_add(1));
            page.cells[cell] = Some(self.records.len() as u32);
            let id = targets.get(cell).cloned().flatten();
            self.records.push(Some(Record { entry, id, page: Some(self.pages.len() as u32) }));
        }
        self.pages.push(page);
        Ok(())
    }

    /// The registry vouches for the root, which exists before any page does.
    fn ensure_root(&mut self) {
        let id = Some(Id::clone(&self.location.root));
        match self.records.iter_mut().flatten().find(|record| record.entry.serial == ROOT_SERIAL) {
            Some(root) => root.id = id,
            None => {
                let members = (0..SLOT_MEMBERS.len() as u32).map(|label| (label, Digest::Stale)).collect();
                let entry = Entry::new(ROOT_SERIAL, Origin::Node { stable_id: None }, Kind::Slot, members);
                self.records.push(Some(Record { entry, id, page: None }));
            }
        }
    }

    /// Whether nobody else has written to the ledger, or deleted it, since this mirror did.
    pub async fn is_current(&mut self, world: &World) -> Result<bool> {
        let head = world.components(&[Id::clone(&self.head_id)]).await?.pop().flatten();
        world.rely_on(head.as_ref());
        self.age = self.age.max(Age::Kept);
        let head = head.and_then(|component| Head::read(&component).ok());
        Ok(head.is_some_and(|head| head.token == self.head.token && head.revision == self.head.revision))
    }

    /// Looks for deletions on the pages of these records and on the next page to be added to. Returns whether it found any.
    pub async fn notice_deletions(&mut self, world: &World, records: &[RecordIndex]) -> Result<bool> {
        let with_room = (0..self.pages.len()).filter(|&page| self.pages[page].bytes < PAGE_BYTES);
        let pages: std::collections::BTreeSet<usize> =
            records.iter().filter_map(|&record| self.get(record)?.page()).chain(with_room).collect();
        let (pages, lists): (Vec<usize>, Vec<Id>) =
            pages.into_iter().filter_map(|page| Some((page, self.pages[page].list.clone()?))).unzip();
        let mut found = false;
        for (page, list) in pages.into_iter().zip(world.components(&lists).await?) {
            let targets = format::read_list(list.as_slice()).map(|(_, targets)| targets).unwrap_or_default();
            for (cell, target) in self.pages[page].cells.iter().zip(targets) {
                let record = cell.and_then(|record| self.records[record as RecordIndex].as_mut());
                // A merge leaves the survivor in the place of what it destroyed.
                found |= record.and_then(|record| record.id.take_if(|id| Some(&*id) != target.as_ref())).is_some();
            }
        }
        if found {
            self.age.notice_deletion();
        }
        Ok(self.notice_aliases(world, records).await? || found)
    }

    pub fn get(&self, index: RecordIndex) -> Option<&Record> {
        self.records.get(index)?.as_ref()
    }

    pub fn id(&self, index: RecordIndex) -> Option<&Id> {
        self.get(index)?.id.as_ref()
    }

    pub fn records(&self) -> impl Iterator<Item = (RecordIndex, &Record)> {
        self.records.iter().enumerate().filter_map(|(index, record)| Some((index, record.as_ref()?)))
    }

    pub fn reserve(&mut self, records: usize) {
        self.records.reserve(records);
    }

    /// One more than the highest index that a record has had.
    pub fn record_limit(&self) -> usize {
        self.records.len()
    }

    /// Every object of ours that exists, by its ID.
    pub fn by_id(&self) -> FxHashMap<&str, RecordIndex> {
        self.records().filter_map(|(index, record)| Some((record.id.as_deref()?, index))).collect()
    }

    pub fn ids_by_serial(&self) -> FxHashMap<Serial, Id> {
        self.records().filter_map(|(_, record)| Some((record.entry.serial, record.id.clone()?))).collect()
    }

    /// Reads the members of these records' objects, and notes those that turn out to be deleted.
    pub async fn observe(&mut self, world: &World, records: &[RecordIndex]) -> Result<FxHashMap<RecordIndex, Members>> {
        let read = |&index: &RecordIndex| Some((index, self.get(index)?.read_operation()?));
        let (indices, operations): (Vec<_>, Vec<_>) = records.iter().filter_map(read).unzip();
        let mut observed = FxHashMap::default();
        for (index, body) in indices.into_iter().zip(world.read("reading the scene's objects", operations).await?) {
            match body.and_then(world::into_members) {
                Some(members) => drop(observed.insert(index, members)),
                None => self.note_deleted(index),
            }
        }
        Ok(observed)
    }

    pub fn note_deleted(&mut self, index: RecordIndex) {
        if let Some(record) = &mut self.records[index] {
            record.id = None;
            self.age.notice_deletion();
        }
    }

    fn insert(&mut self, entry: Entry, id: Option<Id>) -> (RecordIndex, usize) {
        self.records.push(Some(Record { entry, id, page: None }));
        (self.records.len() - 1, self.place(self.records.len() - 1))
    }

    /// The page of a record, which is put on one if need be.
    fn place(&mut self, index: RecordIndex) -> usize {
        let Some(record) = &mut self.records[index] else { return 0 };
        if let Some(page) = record.page() {
            return page;
        }
        let bytes = postcard::experimental::serialized_size(&record.entry).unwrap_or(PAGE_BYTES);
        while self.pages.get(self.first_with_room).is_some_and(|page| page.bytes >= PAGE_BYTES) {
            self.first_with_room += 1;
        }
        if self.first_with_room == self.pages.len() {
            self.pages.push(Page::default());
        }
        let page = &mut self.pages[self.first_with_room];
        match page.cells.iter_mut().find(|cell| cell.is_none()) {
            Some(cell) => *cell = Some(index as u32),
            None => {
                page.cells.reserve_exact(1);
                page.cells.push(Some(index as u32));
            }
        }
        page.bytes += bytes;
        record.page = Some(self.first_with_room as u32);
        self.first_with_room
    }

    /// Changes or drops a record. Returns its page, and whether that page's references have to be written too.
    fn apply(&mut self, index: RecordIndex, entry: Option<Entry>) -> (usize, bool) {
        let is_new = self.get(index).is_some_and(|record| record.page.is_none());
        let page = self.place(index);
        if self.resting.has(index) {
            self.age = Age::Outdated;
        }
        match (entry, &mut self.records[index]) {
            (Some(entry), Some(record)) => record.entry = entry,
            (_, record) => {
                let freed =
                    record.take().and_then(|record| postcard::experimental::serialized_size(&record.entry).ok());
                let emptied = &mut self.pages[page];
                emptied.bytes = emptied.bytes.saturating_sub(freed.unwrap_or_default());
                emptied.cells.iter_mut().filter(|cell| **cell == Some(index as u32)).for_each(|cell| *cell = None);
                self.first_with_room = self.first_with_room.min(page);
            }
        }
        (page, is_new)
    }

    /// Appends the operations that bring a page in the world up to date.
    fn write_page(&mut self, index: usize, with_references: bool, operations: &mut Vec<Operation>) {
        let page = &mut self.pages[index];
        let records = || page.cells.iter().map(|cell| self.records[(*cell)? as RecordIndex].as_ref());
        let entries: Vec<Option<&Entry>> = records().map(|record| Some(&record?.entry)).collect();
        let tag = Some(format!("{PAGE_TAG}{}", format::encode(&(page.revision, entries))));
        let references = (with_references || page.list.is_none())
            .then(|| format::list_members(records().map(|record| record?.id.as_deref())));
        let slot = match &page.slot {
            Some(id) => {
                let mut data = Slot::new(&**id);
                data.tag = Some(tag.into());
                operations.push(Operation::UpdateSlot { data });
                id
            }
            None => {
                let id = page.slot.insert(random_prefix().into());
                operations.push(Operation::AddSlot { data: new_slot(id, &self.location.ledger, PAGE_NAME, tag) });
                id
            }
        };
        operations.extend(references.map(|members| match &page.list {
            Some(id) => world::update_component(id, members),
            None => {
                let data = format::list_component(page.list.insert(random_prefix().into()), members);
                Operation::AddComponent { container_slot_id: slot.to_string(), data }
            }
        }));
    }
}

impl Record {
    fn page(&self) -> Option<usize> {
        Some(self.page? as usize)
    }

    fn read_operation(&self) -> Option<Operation> {
        let id = self.id.as_ref()?;
        Some(if self.entry.is_component() { world::get_component(id) } else { world::get_slot(id, 0, false) })
    }

    /// The operation that writes these members to the object.
    pub fn update_operation(&self, members: Members) -> Option<Operation> {
        let id = self.id.as_ref().filter(|_| !members.is_empty())?;
        if self.entry.is_component() {
            return Some(world::update_component(id, members));
        }
        let mut data = Slot::new(&**id);
        members.into_iter().try_for_each(|(name, member)| data.set_member(&name, member)).ok()?;
        Some(Operation::UpdateSlot { data })
    }
}
