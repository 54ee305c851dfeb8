//! What lets the markers be mended when a part of them is deleted.
//!
//! The ledger's slot and the scene's listing each carry a label, so either can stand in for the other. It is apart from
//! the head, which every edit rewrites.

use resobridge_link::{Component, Members, Operation, Value};
use serde::{Deserialize, Serialize};

use super::format::{self, HEAD_TYPE};
use super::registry::new_markers;
use super::{Head, Ledger, Listing, Listings, Location};
use crate::SceneOptions;
use crate::error::Result;
use crate::members::text_of;
use crate::world::{Id, World, random_prefix, update_component};

const STEP: &str = "labelling the markers";

/// More pages than any ledger has, so that some count as lost until a sync has finished.
pub(super) const PAGES_ARE_MISSING: u32 = u32::MAX;

/// JSON in a text field, and a stored format. Markers from release 0.1 have none until they are next written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Label {
    /// The scene's identity.
    pub scene: String,
    token: String,
    /// Only the ledger's own label keeps this up to date.
    pub(super) pages: u32,
    #[serde(serialize_with = "format::without_nulls")]
    options: SceneOptions,
}

impl Label {
    pub(super) fn new(scene: &str, head: &Head, pages: u32) -> Self {
        Self { scene: scene.to_owned(), token: head.token.clone(), pages, options: head.options.clone() }
    }

    pub(super) fn find(components: &[Component]) -> Option<(Id, Self)> {
        components.iter().find_map(|component| {
            let label = serde_json::from_str(text_of(&component.members, "Value")?).ok()?;
            Some((component.id.as_deref()?.into(), label))
        })
    }

    fn members(&self) -> Members {
        Members::from_iter([("Value".into(), Value::String(serde_json::to_string(self).ok()).into())])
    }

    pub(super) fn component(&self, id: &str) -> Component {
        Component::new(id, HEAD_TYPE, self.members())
    }

    fn is_like(&self, other: &Self) -> bool {
        self.members() == other.members()
    }

    /// Puts it on `slot` in the place of `old`, and returns its ID.
    async fn write(&self, world: &World, slot: &str, old: Option<&(Id, Self)>) -> Result<Id> {
        if let Some((id, old)) = old
            && (self.is_like(old)
                || world.run(STEP, vec![update_component(id, self.members())]).await?.iter().all(|own| own.is_ok()))
        {
            return Ok(Id::clone(id));
        }
        let (id, removal) =
            (random_prefix(), old.map(|(id, _)| Operation::RemoveComponent { component_id: id.to_string() }));
        let add = Operation::AddComponent { container_slot_id: slot.to_owned(), data: self.component(&id) };
        world.read(STEP, removal.into_iter().chain([add]).collect()).await?;
        Ok(id.into())
    }
}

impl Ledger {
    /// Brings both labels up to date, once a sync is through. A sync that wrote nothing else adds none.
    pub async fn update_label(&mut self, world: &World, scene: &str) -> Result<()> {
        let label = Label::new(scene, &self.head, self.pages.len() as u32);
        let has_written = world.turn.as_ref().is_some_and(|turn| turn.is_claimed());
        let old = self.label.as_ref().map(|(_, old)| old);
        if old.map_or(!has_written, |old| old.is_like(&label)) {
            return Ok(());
        }
        let has_only_grown = |old: &Label| old.pages > 0 && old.is_like(&Label { pages: old.pages, ..label.clone() });
        if !old.is_some_and(has_only_grown) {
            self.label_listing(world, scene).await?;
        }
        self.set_label(world, label).await
    }

    pub async fn label_listing(&self, world: &World, scene: &str) -> Result<()> {
        if let Some(listing) = Listings::read(world).await?.get(scene) {
            Label::new(scene, &self.head, 0).write(world, &listing.id, listing.label.as_ref()).await?;
        }
        Ok(())
    }

    /// Makes the markers another scene's. Whoever has a mirror of them sees that it is out of date.
    pub async fn relabel(&mut self, world: &World, scene: &str) -> Result<()> {
        if self.label.as_ref().is_some_and(|(_, label)| label.scene == scene) {
            return Ok(());
        }
        let pages = if self.may_have_lost_pages() { PAGES_ARE_MISSING } else { self.pages.len() as u32 };
        self.repair(world).await?;
        self.write_head(world).await?;
        self.set_label(world, Label::new(scene, &self.head, pages)).await
    }

    pub(super) async fn set_label(&mut self, world: &World, label: Label) -> Result<()> {
        self.label = Some((label.write(world, &self.location.ledger, self.label.as_ref()).await?, label));
        Ok(())
    }

    /// Adds markers without pages in the place of deleted ones.
    pub async fn replace(world: &World, listing: &Listing) -> Result<Location> {
        let mut head = Head::new();
        if let Some((_, label)) = &listing.label {
            (head.token, head.options) = (label.token.clone(), label.options.clone());
        }
        let location = Location { root: Id::clone(&listing.root), ledger: random_prefix().into() };
        let markers = new_markers(&location, &head, &Label::new(&listing.scene, &head, PAGES_ARE_MISSING));
        if let Err(error) = world.write("replacing the markers", markers.into()).await {
            world.run(STEP, vec![Operation::RemoveSlot { slot_id: location.ledger.to_string() }]).await?;
            return Err(error);
        }
        Ok(location)
    }
}
