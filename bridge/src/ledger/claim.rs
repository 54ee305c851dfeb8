//! Enters objects that already exist.

use std::collections::BTreeSet;

use super::{Birth, Entry, Ledger, RecordIndex};
use crate::error::Result;
use crate::world::{Id, World};

impl Ledger {
    /// Replaces the entries that have a record, adds the others for the objects with these IDs, and drops `forgotten`.
    ///
    /// Only pages are written, each of which is true by itself, so there is no intent to recover from.
    pub async fn claim(
        &mut self,
        world: &World,
        entries: Vec<(Option<RecordIndex>, Entry, Id)>,
        forgotten: &[RecordIndex],
    ) -> Result<()> {
        self.write_head(world).await?;
        let mut pages: BTreeSet<usize> = forgotten.iter().map(|&record| self.apply(record, None).0).collect();
        for ((record, entry, id), number) in entries.into_iter().zip(0..) {
            pages.insert(match record {
                Some(record) => self.apply(record, Some(entry)).0,
                None => {
                    self.insert(Entry { birth: Birth { revision: self.head.revision, number }, ..entry }, Some(id)).1
                }
            });
        }
        let mut operations = Vec::new();
        for page in pages {
            self.pages[page].revision = self.head.revision;
            self.write_page(page, true, &mut operations);
        }
        world.write("recording what was pulled", operations).await?;
        self.write_head(world).await
    }
}
