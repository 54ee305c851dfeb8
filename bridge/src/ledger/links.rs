//! Whether references in the world lead where the ledger says.

use resobridge_link::Member;
use rustc_hash::FxHashMap;

use super::digest::{Digest, Serial};
use super::{Entry, Ledger, Record};
use crate::world::Id;

pub(crate) struct Links {
    serials: FxHashMap<Id, Serial>,
    losses: FxHashMap<Serial, Loss>,
}

/// Why the provider or material of an asset is gone.
#[derive(Clone)]
pub(crate) enum Loss {
    Deleted,
    /// The engine merged it with an equal one: the survivor, if a user is left to tell which.
    Merged(Option<Id>),
}

impl Loss {
    pub fn survivor(&self) -> Option<&str> {
        if let Self::Merged(survivor) = self { survivor.as_deref() } else { None }
    }
}

impl Ledger {
    /// Whether a user has deleted an object that is in the scene. What the engine merged or freed does not count.
    pub fn is_deleted(&self, Record { entry, id, .. }: &Record) -> bool {
        id.is_none() && !entry.is_effect() && !entry.state.has_left() && !self.was_merged(entry)
    }

    /// As far as that has been looked into.
    pub fn was_merged(&self, entry: &Entry) -> bool {
        matches!(self.losses.get(&entry.serial), Some(Loss::Merged(_)))
    }
}

impl Links {
    pub fn of(ledger: &Ledger) -> Self {
        let ids = ledger.awake().filter_map(|(_, record)| Some((record.id.clone()?, record.entry.serial)));
        Self { serials: ids.collect(), losses: ledger.losses.clone() }
    }

    /// Whether `live` can still be what `digest` recorded. A reference that followed a merge is no edit.
    pub fn bear_out(&self, digest: &Digest, live: &Member) -> bool {
        digest.describes_with(live, &|id, serial| self.leads_to(id, serial))
    }

    pub fn leads_to(&self, id: &str, serial: Serial) -> bool {
        self.serials.get(id) == Some(&serial) || self.losses.get(&serial).and_then(Loss::survivor) == Some(id)
    }
}
