//! The world's list of scenes.
//!
//! A registry slot under the world's root has one child for each scene, which refers to that scene's root and ledger.
//! Every step can be cut off or refused, so each looks at what is there first.

use resobridge_link::{Operation, ROOT_SLOT_ID, ReplyBody, Slot};
use resobridge_scene::Transform;

use super::Label;
use super::format::{self, Head, LEDGER_NAME, LEDGER_TAG, REGISTRY_NAME, REGISTRY_TAG, SCENE_TAG};
use crate::error::{Error, Result};
use crate::world::{Id, SlotExt, World, get_slot, move_slot, new_slot, random_prefix};

const LISTING_NAME: &str = "resobridge: ";

/// Where a copy of a scene is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Location {
    pub root: Id,
    pub ledger: Id,
}

/// A scene whose root is there.
pub(crate) struct Listing {
    pub id: Id,
    pub scene: String,
    /// The name that it was listed under.
    pub name: String,
    pub root: Id,
    /// `None` if the markers were deleted.
    pub ledger: Option<Id>,
    pub label: Option<(Id, Label)>,
}

impl Listing {
    pub fn location(&self) -> Option<Location> {
        Some(Location { root: Id::clone(&self.root), ledger: self.ledger.clone()? })
    }
}

pub(crate) struct Listings {
    /// A user can duplicate a registry. All count.
    slots: Vec<Slot>,
}

impl Listings {
    pub async fn read(world: &World) -> Result<Self> {
        let top = world.slot(ROOT_SLOT_ID, 0, false).await?.map(|root| root.children).unwrap_or_default();
        let named: Vec<Id> =
            top.iter().filter(|slot| slot.name() == REGISTRY_NAME).map(|slot| slot.id().into()).collect();
        let mut listings = Self { slots: Vec::new() };
        listings.include(world, &named).await?;
        Ok(listings)
    }

    /// Also counts those of these slots that are registries, wherever they are and whatever they are called.
    pub async fn include(&mut self, world: &World, ids: &[Id]) -> Result<()> {
        let is_new = |id: &&Id| self.slots.iter().all(|known| known.id() != &***id);
        let slots = world.slots(&ids.iter().filter(is_new).cloned().collect::<Vec<_>>(), 1, true).await?;
        self.slots.extend(slots.into_iter().flatten().filter(|slot| slot.tag() == REGISTRY_TAG));
        Ok(())
    }

    pub fn registries(&self) -> Vec<Id> {
        self.slots.iter().map(|slot| slot.id().into()).collect()
    }

    fn listings(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().flat_map(|registry| &registry.children).filter(|slot| slot.tag().starts_with(SCENE_TAG))
    }

    fn listings_of<'a>(&'a self, scene: &'a str) -> impl Iterator<Item = &'a Slot> {
        self.listings().filter(move |listing| listing.tag().strip_prefix(SCENE_TAG) == Some(scene))
    }

    /// The identity of each scene that is listed.
    pub fn identities(&self) -> std::collections::BTreeSet<String> {
        self.listings().filter_map(|listing| Some(listing.tag().strip_prefix(SCENE_TAG)?.to_owned())).collect()
    }

    /// The name that a scene was listed under, even if its root has been deleted since.
    pub fn name_of<'a>(&'a self, scene: &'a str) -> Option<&'a str> {
        self.listings_of(scene).next().map(name_in)
    }

    pub fn scenes(&self) -> impl Iterator<Item = Listing> {
        self.listings().filter(|listing| !is_unfinished(listing)).filter_map(|listing| {
            Some(Listing {
                id: listing.id().into(),
                scene: listing.tag().strip_prefix(SCENE_TAG)?.to_owned(),
                name: name_in(listing).to_owned(),
                root: target(listing, 0)?,
                ledger: target(listing, 1),
                label: Label::find(&listing.components),
            })
        })
    }

    /// `None` if the scene was never sent, or its root was deleted.
    pub fn get(&self, scene: &str) -> Option<Listing> {
        self.scenes().filter(|listing| listing.scene == scene).min_by_key(|listing| listing.ledger.is_none())
    }

    /// The scene's copy, unless there is none or its root was deleted.
    pub fn find(&self, scene: &str) -> Result<Option<Location>> {
        let location = |listing: Listing| listing.location().ok_or_else(format::deleted);
        self.get(scene).map(location).transpose()
    }

    /// Adds an empty root with its ledger under `parent`.
    pub async fn create(&self, world: &World, scene: &str, name: &str, parent: &str) -> Result<Location> {
        const STEP: &str = "adding the scene's root";
        let prefix = random_prefix();
        let id = |suffix: &str| Id::from(format!("{prefix}_{suffix}"));
        let location = Location { root: id("root"), ledger: id("ledger") };
        world.write(STEP, self.removal_of_rivals(scene, &location)).await?;
        let [listing, list] = new_listing(&id("listing"), &self.registry(world).await?, scene, name, &location);
        // The root starts inside its listing, so that a cut leaves nothing behind that cannot be found again.
        let root = Operation::AddSlot { data: new_slot(&location.root, &id("listing"), name, None) };
        let head = Head::new();
        let markers = new_markers(&location, &head, &Label::new(scene, &head, 0));
        world.write(STEP, [listing, root].into_iter().chain(markers).chain([list]).collect()).await?;
        world.write(STEP, vec![move_slot(&location.root, parent, Transform::IDENTITY)]).await?;
        Ok(location)
    }

    /// Makes a copy this scene's. Any earlier copy, and any other scene's listing of this one, is let go.
    pub async fn list(&self, world: &World, scene: &str, name: &str, location: &Location) -> Result<()> {
        const STEP: &str = "updating the registry";
        let registry = self.registry(world).await?;
        if self.get(scene).and_then(|listing| listing.location()).as_ref() != Some(location) {
            world.write(STEP, new_listing(&random_prefix(), &registry, scene, name, location).into()).await?;
            world.write(STEP, self.removal_of_rivals(scene, location)).await?;
        }
        Ok(())
    }

    fn removal_of_rivals(&self, scene: &str, location: &Location) -> Vec<Operation> {
        let rivals = self.listings().filter(|listing| {
            listing.tag().strip_prefix(SCENE_TAG) == Some(scene) || target(listing, 0).as_ref() == Some(&location.root)
        });
        rivals.map(|rival| Operation::RemoveSlot { slot_id: rival.id().to_owned() }).collect()
    }

    /// The registry to list a scene in. One that was renamed or moved is put back, so that no later sync has to search.
    async fn registry(&self, world: &World) -> Result<Id> {
        const STEP: &str = "updating the registry";
        let is_astray = |slot: &&Slot| slot.name() != REGISTRY_NAME || slot.parent_id() != Some(ROOT_SLOT_ID);
        let put_back =
            |slot: &Slot| Operation::UpdateSlot { data: new_slot(slot.id(), ROOT_SLOT_ID, REGISTRY_NAME, None) };
        world.write(STEP, self.slots.iter().filter(is_astray).map(put_back).collect()).await?;
        if let Some(registry) = self.slots.first() {
            return Ok(registry.id().into());
        }
        // Another scene's first sync may be adding one too. Whoever sees the other's came second.
        let id = random_prefix();
        let add =
            Operation::AddSlot { data: new_slot(&id, ROOT_SLOT_ID, REGISTRY_NAME, Some(REGISTRY_TAG.to_owned())) };
        let root =
            world.write(STEP, vec![add, get_slot(ROOT_SLOT_ID, 0, false)]).await?.pop().and_then(ReplyBody::into_slot);
        let others =
            root.iter().flat_map(|root| &root.children).filter(|own| own.name() == REGISTRY_NAME && own.id() != id);
        let mut earlier = Self { slots: Vec::new() };
        earlier.include(world, &others.map(|other| other.id().into()).collect::<Vec<_>>()).await?;
        let Some(first) = earlier.slots.first() else { return Ok(id.into()) };
        world.write(STEP, vec![Operation::RemoveSlot { slot_id: id }]).await?;
        Ok(first.id().into())
    }

    /// The operations that remove the scene's listings, and a registry that holds nothing else.
    pub fn removal(&self, scene: &str) -> Vec<Operation> {
        let ours: Vec<&str> = self.listings_of(scene).map(SlotExt::id).collect();
        let mut going = Vec::new();
        for registry in &self.slots {
            let listed = registry.children.iter().map(SlotExt::id).filter(|id| ours.contains(id));
            if registry.components.is_empty() && listed.clone().count() == registry.children.len() {
                going.push(registry.id());
            } else {
                going.extend(listed);
            }
        }
        going.into_iter().map(|id| Operation::RemoveSlot { slot_id: id.to_owned() }).collect()
    }
}

/// The operations that add a listing's slot, and its references.
fn new_listing(id: &str, registry: &str, scene: &str, name: &str, location: &Location) -> [Operation; 2] {
    let data = new_slot(id, registry, &format!("{LISTING_NAME}{name}"), Some(format!("{SCENE_TAG}{scene}")));
    let targets = format::list_members([Some(&*location.root), Some(&*location.ledger)].into_iter());
    let list = format::list_component(&random_prefix(), targets);
    [Operation::AddSlot { data }, Operation::AddComponent { container_slot_id: id.to_owned(), data: list }]
}

/// The operations that add a ledger without pages.
pub(super) fn new_markers(location: &Location, head: &Head, label: &Label) -> [Operation; 3] {
    let add = |data| Operation::AddComponent { container_slot_id: location.ledger.to_string(), data };
    let data = new_slot(&location.ledger, &location.root, LEDGER_NAME, Some(LEDGER_TAG.to_owned()));
    [Operation::AddSlot { data }, add(head.component(&random_prefix())), add(label.component(&random_prefix()))]
}

fn name_in(listing: &Slot) -> &str {
    listing.name().strip_prefix(LISTING_NAME).unwrap_or(listing.name())
}

fn target(listing: &Slot, position: usize) -> Option<Id> {
    format::read_list(&listing.components)?.1.get(position)?.clone()
}

fn is_unfinished(listing: &Slot) -> bool {
    target(listing, 0).is_none_or(|root| listing.children.iter().any(|child| child.id() == &*root))
}

/// The slot that a user means by an ID, or by a path of names from the world's root.
pub(crate) async fn find_slot(world: &World, wanted: &str) -> Result<Id> {
    if let Some(Ok(_)) = world.run("looking for a slot", vec![get_slot(wanted, 0, false)]).await?.pop() {
        return Ok(wanted.into());
    }
    let mut current = Id::from(ROOT_SLOT_ID);
    let path = wanted.strip_prefix("Root/").unwrap_or(wanted);
    for name in path.split('/').filter(|name| !name.is_empty()) {
        let children = world.slot(&current, 0, false).await?.map(|slot| slot.children).unwrap_or_default();
        let ids: Vec<&str> = children.iter().filter(|child| child.name() == name).map(SlotExt::id).collect();
        current = match ids[..] {
            [id] => id.into(),
            [] => {
                let hint = resobridge_schema::nearest(name, children.iter().map(SlotExt::name));
                return Err(Error::BadTarget(format!(
                    "the world has no slot {wanted:?}; give an ID, or the names from the world's root joined by slashes{hint}"
                )));
            }
            _ => {
                let ids = ids.join(", ");
                return Err(Error::BadTarget(format!(
                    "several slots are named {name:?}; give one of their IDs: {ids}"
                )));
            }
        };
    }
    Ok(current)
}
