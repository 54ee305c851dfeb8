//! The slots that parked objects wait under.

use resobridge_link::{Operation, ROOT_SLOT_ID, Slot};
use rustc_hash::FxHashMap;

use super::notes::{NOTE_NAME, Note};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::world::{Id, SlotExt, World, new_slot, random_prefix};

const ATTIC_NAME: &str = "resobridge attic";
const UNSAVED_NAME: &str = "not saved with the world";
const BOX_NAME: &str = "resobridge box";

const TAG: &str = "resobridge:attic:";
const UNSAVED_TAG: &str = "resobridge:attic:unsaved";
const BOX_TAG: &str = "resobridge:attic:box";

/// The engine's own slot, from which it frees the providers that nothing uses.
const WORLD_ASSETS_NAME: &str = "Assets";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shelf {
    /// The attic itself.
    Saved,
    /// Its child that is not persistent. That spares us changing the parked slots' own flag.
    Unsaved,
    WorldAssets,
}

/// One scene's attic. It is under the world's root, so that a copy of the scene, or a prop that is saved, lacks it.
pub(super) struct Attic {
    tag: String,
    /// Where to park, for each shelf that exists.
    saved: Option<Id>,
    unsaved: Option<Id>,
    world_assets: Option<Id>,
    shelves: FxHashMap<Id, Shelf>,
    pub notes: Vec<Note>,
    /// The attic's own slots, children before parents.
    pub furniture: Vec<Slot>,
    /// What has to be sent before the shelves and boxes that were asked for can be used.
    pub additions: Vec<Operation>,
}

pub(super) fn is_shelf(slot: &Slot) -> bool {
    slot.tag().starts_with(TAG)
}

pub(super) fn tag_of(ledger: &Ledger) -> String {
    format!("{TAG}scene:{}", ledger.head.token)
}

/// Every scene's attic, and the world's slot for assets.
pub(super) async fn survey_root(world: &World) -> Result<(Vec<Slot>, Vec<Id>)> {
    let top = world.slot(ROOT_SLOT_ID, 0, false).await?.map(|root| root.children).unwrap_or_default();
    let named =
        |name: &str| top.iter().filter(|slot| slot.name() == name).map(|slot| slot.id().into()).collect::<Vec<Id>>();
    let attics = world.slots(&named(ATTIC_NAME), 0, false).await?.into_iter().flatten().filter(is_shelf).collect();
    Ok((attics, named(WORLD_ASSETS_NAME)))
}

impl Attic {
    pub async fn read(world: &World, ledger: &Ledger) -> Result<Self> {
        let (tag, (mut attics, assets)) = (tag_of(ledger), survey_root(world).await?);
        attics.retain(|attic| attic.tag() == tag);
        let children = attics.iter().flat_map(|attic| &attic.children);
        let ours = children.filter(|child| [UNSAVED_NAME, BOX_NAME, NOTE_NAME].contains(&child.name()));
        let ours = world.slots(&ours.map(|child| child.id().into()).collect::<Vec<Id>>(), 0, true).await?;
        let (mut furniture, others): (Vec<Slot>, Vec<Slot>) = ours.into_iter().flatten().partition(is_shelf);
        let first =
            |slots: &[Slot], tag: &str| slots.iter().find(|slot| slot.tag() == tag).map(|slot| slot.id().into());
        let (saved, unsaved) = (first(&attics, &tag), first(&furniture, UNSAVED_TAG));
        furniture.append(&mut attics);
        let world_assets = assets.into_iter().find(|id| *id != ledger.location.root);
        let shelves = furniture.iter().map(|slot| (slot.id().into(), shelf_of(slot)));
        let shelves = shelves.chain(world_assets.clone().map(|id| (id, Shelf::WorldAssets))).collect();
        let notes = others.iter().filter_map(Note::read).collect();
        Ok(Self { tag, saved, unsaved, world_assets, shelves, notes, furniture, additions: Vec::new() })
    }

    /// Finds out which of these slots are shelves after all, since a user may have moved or renamed the attic.
    pub async fn recognise(&mut self, world: &World, slots: impl Iterator<Item = &str>) -> Result<()> {
        let mut unknown: Vec<Id> =
            slots.filter(|id| !self.shelves.contains_key(*id) && *id != ROOT_SLOT_ID).map(Id::from).collect();
        unknown.sort_unstable();
        unknown.dedup();
        let shelves = world.slots(&unknown, 0, false).await?.into_iter().flatten().filter(is_shelf);
        self.shelves.extend(shelves.map(|slot| (slot.id().into(), shelf_of(&slot))));
        Ok(())
    }

    /// The shelf that a slot lies on directly.
    pub fn shelf_under(&self, slot: &Slot) -> Option<Shelf> {
        self.shelves.get(slot.parent_id()?).copied()
    }

    /// Where an asset waits for its last user to go. Anyone may be using it, so it is saved in any case.
    pub fn shelf_for_assets(&self) -> Shelf {
        if self.world_assets.is_some() { Shelf::WorldAssets } else { Shelf::Saved }
    }

    pub fn id(&mut self, shelf: Shelf) -> Id {
        match (shelf, self.saved.clone(), self.unsaved.clone(), self.world_assets.clone()) {
            (Shelf::WorldAssets, .., Some(id)) | (Shelf::Unsaved, _, Some(id), _) => id,
            (Shelf::Unsaved, ..) => {
                let mut slot =
                    new_slot(&random_prefix(), &self.id(Shelf::Saved), UNSAVED_NAME, Some(UNSAVED_TAG.into()));
                slot.is_persistent = Some(false.into());
                let id = self.add(slot);
                Id::clone(self.unsaved.insert(id))
            }
            (_, Some(id), ..) => id,
            _ => {
                let mut slot = new_slot(&random_prefix(), ROOT_SLOT_ID, ATTIC_NAME, Some(self.tag.clone()));
                slot.is_active = Some(false.into());
                let id = self.add(slot);
                Id::clone(self.saved.insert(id))
            }
        }
    }

    /// A slot for one component, since some types allow no second on a slot.
    pub fn new_box(&mut self) -> Id {
        let slot = new_slot(&random_prefix(), &self.id(Shelf::Saved), BOX_NAME, Some(BOX_TAG.into()));
        self.add(slot)
    }

    fn add(&mut self, data: Slot) -> Id {
        let id = data.id().into();
        self.additions.push(Operation::AddSlot { data });
        id
    }
}

fn shelf_of(slot: &Slot) -> Shelf {
    if slot.tag() == UNSAVED_TAG { Shelf::Unsaved } else { Shelf::Saved }
}
