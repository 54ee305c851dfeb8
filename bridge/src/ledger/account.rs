//! The account of a set-up: which slots and components the engine added for it, as opposed to those that users did.
//!
//! Accounts are stored in worlds, as postcard, each on a slot beside the pages. Never reorder fields or variants.

use resobridge_link::{Operation, Slot};
use serde::{Deserialize, Serialize};

use super::Ledger;
use super::digest::{Digests, Hash32, Serial};
use super::format::{self, ACCOUNT_TAG};
use crate::error::Result;
use crate::world::{Id, SlotExt, World, new_slot, random_prefix};

const NAME: &str = "resobridge set-up";

#[derive(Serialize, Deserialize)]
pub(crate) struct Account {
    /// The effect that it belongs to.
    pub effect: Serial,
    pub stage: Stage,
    /// What users had changed on the components of the set-up before, by [`Made::key`], as JSON.
    pub edits: Vec<(Hash32, String)>,
    /// The objects that `stage` speaks of. They are stored as references.
    #[serde(skip)]
    pub ids: Vec<Option<Id>>,
    #[serde(skip)]
    slot: Option<Id>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Stage {
    /// The call is under way. The objects are those of users that were there before it.
    Begun { unix_seconds: u64 },
    /// The objects are the engine's, and each has an element here.
    Ended(Vec<Made>),
}

/// An object as the set-up left it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Made {
    /// Finds its counterpart in another set-up: the hash of its type and of its slot's name.
    pub key: Hash32,
    /// A component's plain values.
    pub values: Digests,
}

impl Account {
    pub fn new(effect: Serial, stage: Stage, ids: Vec<Option<Id>>) -> Self {
        Self { effect, stage, edits: Vec::new(), ids, slot: None }
    }

    /// One that we cannot have written accounts for nothing.
    pub async fn read_all(world: &World, ledger: &Ledger) -> Result<Vec<Self>> {
        if !ledger.records().any(|(_, record)| record.entry.is_effect()) {
            return Ok(Vec::new());
        }
        let markers =
            world.slot(&ledger.location.ledger, 0, false).await?.map(|slot| slot.children).unwrap_or_default();
        let ids = markers.iter().filter(|slot| slot.name() == NAME).map(|slot| Id::from(slot.id()));
        let read = |slot: Slot| {
            let account: Self = format::decode(slot.tag().strip_prefix(ACCOUNT_TAG)?).ok()?;
            Some(Self { ids: format::read_list(&slot.components)?.1, slot: Some(slot.id().into()), ..account })
        };
        Ok(world.slots(&ids.collect::<Vec<_>>(), 0, true).await?.into_iter().flatten().filter_map(read).collect())
    }

    /// The engine's objects that still exist.
    pub fn made(&self) -> impl Iterator<Item = (&Id, &Made)> {
        let made = if let Stage::Ended(made) = &self.stage { made.as_slice() } else { &[] };
        self.ids.iter().zip(made).filter_map(|(id, made)| Some((id.as_ref()?, made)))
    }

    /// The operations that store it in the place of `earlier`, on a new slot since a list of references cannot shrink.
    pub fn replacing(&mut self, earlier: Option<&Self>, ledger: &Ledger) -> Vec<Operation> {
        let (id, tag) = (random_prefix(), format!("{ACCOUNT_TAG}{}", format::encode(self)));
        self.slot = Some(id.as_str().into());
        let references = format::list_members(self.ids.iter().map(Option::as_deref));
        let data = format::list_component(&random_prefix(), references);
        let slot = Operation::AddSlot { data: new_slot(&id, &ledger.location.ledger, NAME, Some(tag)) };
        let additions = [slot, Operation::AddComponent { container_slot_id: id, data }];
        additions.into_iter().chain(earlier.and_then(Self::removal)).collect()
    }

    /// The operation that stores a change to anything but its objects.
    pub fn update(&self) -> Option<Operation> {
        let mut data = Slot::new(&**self.slot.as_ref()?);
        data.tag = Some(Some(format!("{ACCOUNT_TAG}{}", format::encode(self))).into());
        Some(Operation::UpdateSlot { data })
    }

    pub fn removal(&self) -> Option<Operation> {
        Some(Operation::RemoveSlot { slot_id: self.slot.as_ref()?.to_string() })
    }
}
