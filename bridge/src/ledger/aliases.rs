//! Finds records whose references lead to another object than their own.
//!
//! When the engine merges two assets it points every reference at the survivor, and that may include our page's. The
//! record then names a component that is another record's, or a stranger's. Only its slot tells.

use rustc_hash::{FxHashMap, FxHashSet};

use super::digest::Serial;
use super::{Ledger, Origin, RecordIndex};
use crate::error::Result;
use crate::world::{Id, World};

impl Ledger {
    /// Notes as gone each of these that is an asset's component, but not on that asset's slot. Returns whether any is.
    pub async fn notice_aliases(&mut self, world: &World, records: &[RecordIndex]) -> Result<bool> {
        let slots = self.asset_slots();
        let of_asset = |&index: &RecordIndex| {
            let record = self.get(index).filter(|record| record.entry.is_component())?;
            Some((index, record.id.clone()?, slots.get(&record.entry.container()?)?.cloned()))
        };
        let suspects: Vec<(RecordIndex, Id, Option<Id>)> = records.iter().filter_map(of_asset).collect();
        let mut ids: Vec<Id> = suspects.iter().filter_map(|(.., slot)| slot.clone()).collect();
        ids.sort_unstable();
        ids.dedup();
        let read = world.slots(&ids, 0, false).await?;
        let contents = ids.iter().zip(&read).flat_map(|(id, slot)| {
            slot.iter().flat_map(|slot| &slot.components).filter_map(move |own| Some((&**id, own.id.as_deref()?)))
        });
        let contents: FxHashSet<(&str, &str)> = contents.collect();
        let mut found = false;
        for (index, id, slot) in suspects {
            if !slot.is_some_and(|slot| contents.contains(&(&*slot, &*id))) {
                self.note_deleted(index);
                found = true;
            }
        }
        Ok(found)
    }

    /// The records of assets that name the same component as another.
    pub fn sharing_a_component(&self) -> Vec<RecordIndex> {
        let (slots, mut first, mut sharing) = (self.asset_slots(), FxHashMap::default(), Vec::new());
        for (index, record) in self.records().filter(|(_, record)| slots.contains_key(&record.entry.owner())) {
            if let Some(earlier) = record.id.as_ref().and_then(|id| first.insert(id, index)) {
                sharing.extend([earlier, index]);
            }
        }
        sharing
    }

    /// The slot of each asset, unless it is gone.
    fn asset_slots(&self) -> FxHashMap<Serial, Option<&Id>> {
        let mut slots: FxHashMap<Serial, Option<&Id>> = FxHashMap::default();
        for (_, record) in self.awake_or_of_assets().filter(|(_, record)| record.entry.origin == Origin::Shared) {
            let slot = slots.entry(record.entry.serial).or_default();
            *slot = slot.or(record.id.as_ref());
        }
        slots
    }
}
