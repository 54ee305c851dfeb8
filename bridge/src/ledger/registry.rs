//! Finds a scene's copy in the world, or starts one.
//!
//! A registry slot under the world's root has one child for each scene, which refers to that scene's root and ledger.
//! Every step can be cut off or refused, so each looks at what is there first.

use resobridge_link::{Operation, ROOT_SLOT_ID, Slot};
use resobridge_scene::Transform;

use super::format::{self, Head, LEDGER_NAME, LEDGER_TAG, REGISTRY_NAME, REGISTRY_TAG, SCENE_TAG};
use crate::error::{Error, Result};
use crate::world::{Id, SlotExt, World, move_slot, new_slot, random_prefix};

const LISTING_NAME: &str = "resobridge: ";

/// Where a copy of a scene is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Location {
    pub root: Id,
    pub ledger: Id,
}

pub(crate) struct Listings {
    /// Two processes can each add one at the same moment, and a user can duplicate one. All count.
    slots: Vec<Slot>,
}

impl Listings {
    pub async fn read(world: &World) -> Result<Self> {
        let top = world.slot(ROOT_SLOT_ID, 0, false).await?.map(|root| root.children).unwrap_or_default();
        let named: Vec<Id> =
            top.iter().filter(|slot| slot.name() == REGISTRY_NAME).map(|slot| slot.id().into()).collect();
        let slots = world.slots(&named, 1, true).await?.into_iter().flatten();
        Ok(Self { slots: slots.filter(|slot| slot.tag() == REGISTRY_TAG).collect() })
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

    pub fn lists(&self, scene: &str) -> bool {
        self.listings_of(scene).next().is_some()
    }

    /// The name that each scene was first sent under, and its root.
    pub fn scenes(&self) -> Vec<(String, Id)> {
        let finished = self.listings().filter(|listing| !is_unfinished(listing));
        finished
            .filter_map(|listing| Some((listing.name().strip_prefix(LISTING_NAME)?.to_owned(), target(listing, 0)?)))
            .collect()
    }

    /// The scene's copy, unless there is none or its root was deleted.
    pub fn find(&self, scene: &str) -> Result<Option<Location>> {
        let finished = self.listings_of(scene).filter(|listing| !is_unfinished(listing));
        match finished.filter_map(|listing| Some((target(listing, 0)?, target(listing, 1)))).next() {
            Some((root, Some(ledger))) => Ok(Some(Location { root, ledger })),
            Some((_, None)) => Err(Error::DamagedMarkers("were deleted".to_owned())),
            None => Ok(None),
        }
    }

    /// Adds an empty root with its ledger under `parent`.
    pub async fn create(&self, world: &World, scene: &str, name: &str, parent: &str) -> Result<Location> {
        const STEP: &str = "adding the scene's root";
        let prefix = random_prefix();
        let id = |suffix: &str| Id::from(format!("{prefix}_{suffix}"));
        let location = Location { root: id("root"), ledger: id("ledger") };
        let (listing, list) = self.new_listing(world, scene, name, &location, &prefix).await?;
        // The root starts inside its listing, so that a cut leaves nothing behind that cannot be found again.
        let ledger = new_slot(&location.ledger, &location.root, LEDGER_NAME, Some(LEDGER_TAG.to_owned()));
        let operations = vec![
            listing,
            Operation::AddSlot { data: new_slot(&location.root, &id("listing"), name, None) },
            Operation::AddSlot { data: ledger },
            Operation::AddComponent {
                container_slot_id: location.ledger.to_string(),
                data: Head::new().component(&id("head")),
            },
            list,
        ];
        world.write(STEP, operations).await?;
        world.write(STEP, vec![move_slot(&location.root, parent, Transform::IDENTITY)]).await?;
        Ok(location)
    }

    /// Makes the copy at `root` this scene's. Any earlier copy, and any other scene's claim on this one, is let go.
    pub async fn adopt(&self, world: &World, scene: &str, root: &str) -> Result<Location> {
        let slot = world.slot(root, 1, false).await?;
        let ledger = slot.iter().flat_map(|root| &root.children).find(|child| child.tag() == LEDGER_TAG);
        let (Some(slot), Some(ledger)) = (&slot, ledger) else {
            return Err(Error::BadTarget(format!(
                "the slot to adopt has no child {LEDGER_NAME:?}, so it is not the root of a scene that resobridge sent"
            )));
        };
        let location = Location { root: root.into(), ledger: ledger.id().into() };
        if self.find(scene).ok().flatten().as_ref() != Some(&location) {
            let (listing, list) = self.new_listing(world, scene, slot.name(), &location, &random_prefix()).await?;
            world.write("adopting the copy", vec![listing, list]).await?;
        }
        Ok(location)
    }

    /// Clears the way for a listing, and returns the operations that add its slot and its references.
    async fn new_listing(
        &self,
        world: &World,
        scene: &str,
        name: &str,
        location: &Location,
        prefix: &str,
    ) -> Result<(Operation, Operation)> {
        let rivals = self.listings().filter(|listing| {
            listing.tag().strip_prefix(SCENE_TAG) == Some(scene) || target(listing, 0).as_ref() == Some(&location.root)
        });
        let mut preparations: Vec<_> =
            rivals.map(|rival| Operation::RemoveSlot { slot_id: rival.id().to_owned() }).collect();
        let registry = self.slots.first().map_or_else(|| format!("{prefix}_registry"), |slot| slot.id().to_owned());
        if self.slots.is_empty() {
            let data = new_slot(&registry, ROOT_SLOT_ID, REGISTRY_NAME, Some(REGISTRY_TAG.to_owned()));
            preparations.push(Operation::AddSlot { data });
        }
        world.write("updating the registry", preparations).await?;
        let id = format!("{prefix}_listing");
        let data = new_slot(&id, &registry, &format!("{LISTING_NAME}{name}"), Some(format!("{SCENE_TAG}{scene}")));
        let targets = format::list_members([Some(&*location.root), Some(&*location.ledger)].into_iter());
        let list = format::list_component(&format!("{prefix}_list"), targets);
        Ok((Operation::AddSlot { data }, Operation::AddComponent { container_slot_id: id, data: list }))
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

fn target(listing: &Slot, position: usize) -> Option<Id> {
    format::read_list(&listing.components)?.1.get(position)?.clone()
}

fn is_unfinished(listing: &Slot) -> bool {
    target(listing, 0).is_none_or(|root| listing.children.iter().any(|child| child.id() == &*root))
}

/// The slot that a user means by an ID, or by a path of names from the world's root.
pub(crate) async fn find_slot(world: &World, wanted: &str) -> Result<Id> {
    if let Some(Ok(_)) = world.run("looking for a slot", vec![crate::world::get_slot(wanted, 0, false)]).await?.pop() {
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
