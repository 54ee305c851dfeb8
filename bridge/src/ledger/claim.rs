//! Offers: entries for objects that already exist, which count only once the source describes them.
//!
//! A pull changes both a file and the ledger, and can be cut off between the two. So it leaves an offer beside the
//! pages, then saves the file, and whoever next pairs the ledger with the source takes the offer up or drops it.

use resobridge_link::{Operation, Slot};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::digest::Serial;
use super::{Birth, Entry, Ledger, Record, RecordIndex, format};
use crate::error::Result;
use crate::world::{Id, SlotExt, World, new_slot, random_prefix};

pub(super) const OFFER_TAG: &str = "resobridge:offer:";
const OFFER_NAME: &str = "resobridge offer";

/// Stored in worlds, as postcard. Never reorder its fields.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Offer {
    /// Each takes the place of the record that has its birth, if there is one.
    pub entries: Vec<Entry>,
    /// The records of deleted objects that the source is to leave out.
    pub forgotten: Vec<Birth>,
    /// The topmost slots of users' duplicates.
    pub duplicates: Vec<Serial>,
    /// No object has this birth, or a later one of its revision.
    pub next_birth: Birth,
    /// For each entry. They are stored as references.
    #[serde(skip)]
    pub ids: Vec<Option<Id>>,
}

/// The offers that loading found.
#[derive(Default)]
pub(super) struct Offers {
    open: Vec<Offer>,
    slots: Vec<Id>,
}

impl Offers {
    /// One that we cannot have written offers nothing.
    pub fn read(&mut self, slot: &Slot, text: &str) {
        let offer = format::decode::<Offer>(text).ok().filter(|offer| offer.entries.iter().all(Entry::is_sound));
        let ids = format::read_list(&slot.components).map(|(_, ids)| ids);
        self.open.extend(offer.zip(ids).map(|(offer, ids)| Offer { ids, ..offer }));
        self.slots.push(slot.id().into());
    }
}

impl Birth {
    /// Gives this birth out, and moves on to the next.
    pub fn take_next(&mut self) -> Self {
        let next = Self { number: self.number.saturating_add(1), ..*self };
        std::mem::replace(self, next)
    }
}

impl Ledger {
    /// Gives births to the entries of objects that are not ours yet, and leaves the offer in the world.
    pub async fn offer(&mut self, world: &World, mut offer: Offer) -> Result<()> {
        self.write_head(world).await?;
        offer.next_birth = Birth { revision: self.head.revision, number: 0 };
        let known: FxHashSet<Serial> = self.records().map(|(_, record)| record.entry.serial).collect();
        for entry in offer.entries.iter_mut().filter(|entry| !known.contains(&entry.serial)) {
            entry.birth = offer.next_birth.take_next();
        }
        let (slot_id, tag) = (random_prefix(), format!("{OFFER_TAG}{}", format::encode(&offer)));
        let references = format::list_members(offer.ids.iter().map(Option::as_deref));
        let operations = vec![
            Operation::AddSlot { data: new_slot(&slot_id, &self.location.ledger, OFFER_NAME, Some(tag)) },
            Operation::AddComponent {
                container_slot_id: slot_id,
                data: format::list_component(&random_prefix(), references),
            },
        ];
        world.write("recording what is being pulled", operations).await.map(drop)
    }

    /// The offers that nobody has decided on yet.
    pub fn take_offers(&mut self) -> Vec<Offer> {
        std::mem::take(&mut self.offers.open)
    }

    pub fn has_offers(&self) -> bool {
        !self.offers.slots.is_empty()
    }

    /// Removes the offers from the world. Call [`Self::repair`] first, so that the pages have what was taken up.
    pub async fn close_offers(&mut self, world: &World) -> Result<()> {
        if !self.has_offers() {
            return Ok(());
        }
        let removals = self.offers.slots.drain(..).map(|id| Operation::RemoveSlot { slot_id: id.to_string() });
        world.read("recording what was pulled", removals.collect()).await.map(drop)
    }

    /// Calls `look` with the ledger as the offer would leave it, and with the record of each of the offer's entries.
    pub fn supposing<T>(&mut self, offer: &Offer, look: impl FnOnce(&mut Self, &[RecordIndex]) -> T) -> T {
        let copy = |record: &Record| Record { entry: record.entry.clone(), id: record.id.clone(), page: record.page };
        let mut records: Vec<_> = self.records.iter().map(|record| record.as_ref().map(copy)).collect();
        let by_birth = self.by_birth();
        offer.forgotten.iter().filter_map(|birth| by_birth.get(birth)).for_each(|&index| records[index] = None);
        let place = |(entry, id): (&Entry, &Option<Id>)| {
            let index = by_birth.get(&entry.birth).copied().unwrap_or(records.len());
            records.resize_with(records.len().max(index + 1), || None);
            records[index] = Some(Record { entry: entry.clone(), id: id.clone(), page: None });
            index
        };
        let offered: Vec<RecordIndex> = offer.entries.iter().zip(&offer.ids).map(place).collect();
        let real = std::mem::replace(&mut self.records, records);
        let found = look(self, &offered);
        self.records = real;
        found
    }

    /// Changes the mirror, and leaves the pages to [`Self::repair`].
    pub fn claim(&mut self, entries: Vec<(Entry, Option<Id>)>, forgotten: &[Birth]) {
        let by_birth = self.by_birth();
        for &record in forgotten.iter().filter_map(|birth| by_birth.get(birth)) {
            let (page, _) = self.apply(record, None);
            self.repairs.pages.insert(page);
        }
        for (entry, id) in entries {
            let page = match by_birth.get(&entry.birth) {
                Some(&record) => self.apply(record, Some(entry)).0,
                None => self.insert(entry, id).1,
            };
            self.repairs.pages.insert(page);
        }
        self.repairs.is_needed = true;
    }

    fn by_birth(&self) -> FxHashMap<Birth, RecordIndex> {
        self.records().map(|(index, record)| (record.entry.birth, index)).collect()
    }
}
