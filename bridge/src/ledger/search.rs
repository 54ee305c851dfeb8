//! Looks through the world for registries and markers that are not where a sync expects them.

use std::collections::VecDeque;

use resobridge_link::{ReplyBody, Slot};

use super::format::{self, LEDGER_NAME, LEDGER_TAG, PAGE_TAG, REGISTRY_TAG};
use super::{Entry, Head, Label, Location, ROOT_SERIAL};
use crate::error::Result;
use crate::world::{Id, SlotExt, World, get_slot, is_from_this_load};

/// How many slots one batch reads, each without what is below it.
pub(super) const BATCH_SLOTS: usize = 500;

const NEARBY_SLOTS: usize = 2000;

/// How far a search goes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// The slots nearest to the top, when nothing suggests that anything is lost.
    Nearby,
    Everywhere,
}

/// A ledger that was found by its tag. A user's duplicate has that too.
pub(crate) struct Markers {
    pub location: Location,
    pub root_name: String,
    pub head: Head,
    /// The identity on its label.
    pub scene: Option<String>,
}

#[derive(Default)]
pub(crate) struct Search {
    pub registries: Vec<Id>,
    pub ledgers: Vec<Id>,
}

impl Search {
    /// Reads the slots below `top`, the nearest first, but not those below `skipped`.
    pub async fn below(world: &World, top: &str, skipped: &[Id], reach: Reach) -> Result<Self> {
        let (mut search, mut unread, mut count) = (Self::default(), VecDeque::from([Id::from(top)]), 0);
        while !unread.is_empty() && (reach == Reach::Everywhere || count < NEARBY_SLOTS) {
            let reads: Vec<_> =
                unread.drain(..unread.len().min(BATCH_SLOTS)).map(|id| get_slot(&id, 0, false)).collect();
            count += reads.len();
            // Some slots, such as those of a protected avatar, cannot be read.
            for slot in
                world.run("looking for the scene", reads).await?.into_iter().flatten().filter_map(ReplyBody::into_slot)
            {
                match slot.tag() {
                    REGISTRY_TAG => search.registries.push(slot.id().into()),
                    LEDGER_TAG => search.ledgers.push(slot.id().into()),
                    _ => {
                        for child in slot.children.iter().filter(|child| skipped.iter().all(|id| **id != *child.id())) {
                            match child.name() {
                                LEDGER_NAME => unread.push_front(child.id().into()),
                                _ => unread.push_back(child.id().into()),
                            }
                        }
                    }
                }
            }
        }
        Ok(search)
    }
}

impl Markers {
    /// Whether the root still has the ID that we gave it. A duplicate never does, and nothing does after a reload.
    pub fn is_original(&self) -> bool {
        is_from_this_load(&self.location.root)
    }

    /// `None` for markers that cannot be used, such as edited ones.
    pub async fn read(world: &World, ledger: &str) -> Result<Option<Self>> {
        let Some(slot) = world.slot(ledger, 0, true).await? else { return Ok(None) };
        let head = slot.components.iter().find(|component| Head::is_head(component));
        let Some(head) = head.and_then(|head| Head::read(head).ok()) else { return Ok(None) };
        // An avatar's set-up puts a slot between the root and its markers.
        let root = root_on_pages(world, &slot).await?.or(slot.parent_id().map(Id::from)).unwrap_or_default();
        let Some(root_slot) = world.slot(&root, 0, false).await? else { return Ok(None) };
        let scene = Label::find(&slot.components).map(|(_, label)| label.scene);
        let location = Location { root, ledger: ledger.into() };
        Ok(Some(Self { location, root_name: root_slot.name().to_owned(), head, scene }))
    }

    /// The markers of the scene whose root this is.
    pub async fn of_root(world: &World, root: &str) -> Result<Option<Self>> {
        for reach in [Reach::Nearby, Reach::Everywhere] {
            for ledger in Search::below(world, root, &[], reach).await?.ledgers {
                if let Some(markers) = Self::read(world, &ledger).await?.filter(|own| *own.location.root == *root) {
                    return Ok(Some(markers));
                }
            }
        }
        Ok(None)
    }
}

async fn root_on_pages(world: &World, ledger: &Slot) -> Result<Option<Id>> {
    for pages in ledger.children.chunks(BATCH_SLOTS) {
        let ids: Vec<Id> = pages.iter().map(|page| page.id().into()).collect();
        if let Some(root) = world.slots(&ids, 0, true).await?.iter().flatten().find_map(root_on_page) {
            return Ok(Some(root));
        }
    }
    Ok(None)
}

fn root_on_page(page: &Slot) -> Option<Id> {
    let (_, entries): (u32, Vec<Option<Entry>>) = format::decode(page.tag().strip_prefix(PAGE_TAG)?).ok()?;
    let cell = entries.iter().position(|entry| entry.as_ref().is_some_and(|entry| entry.serial == ROOT_SERIAL))?;
    format::read_list(&page.components)?.1.get(cell)?.clone()
}
