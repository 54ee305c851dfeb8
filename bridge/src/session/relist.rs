//! Finds a copy that the registry does not list under the scene's identity, and lists it so.

use std::cmp::Reverse;

use resobridge_link::ROOT_SLOT_ID;
use resobridge_scene::Diagnostic;

use super::copy::Purpose;
use super::{Request, Session};
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Listing, Listings, Location, Markers, Reach, Search, find_slot};
use crate::source::Loaded;
use crate::world::Id;

impl Session {
    /// A command that only reads leaves the registry as it is.
    pub(super) async fn find_unlisted(
        &mut self,
        listings: &mut Listings,
        request: &Request,
        loaded: Option<&Loaded>,
        purpose: Purpose,
    ) -> Result<Option<Location>> {
        let scene = &request.scene;
        let mut unlisted = Vec::new();
        if listings.get(scene).is_none() {
            unlisted = self.search(listings, request).await?;
        }
        let (location, name, note) = if let Some(listing) = listings.get(scene) {
            let location = match listing.location() {
                Some(location) => location,
                None => self.markers_for(&listing, loaded).await?,
            };
            (location, listing.name, None)
        } else {
            // Only an object's first ID proves that it is no duplicate.
            unlisted.retain(|markers| purpose == Purpose::Sync || markers.is_original());
            let wanted_name = loaded.map(|loaded| request.root_name(loaded));
            let (own, others) = unlisted.into_iter().partition(|markers| markers.scene.as_ref() == Some(scene));
            match (choose_own(own, listings, request, wanted_name)?, loaded) {
                (Some(markers), _) => (markers.location, wanted_name.map_or(markers.root_name, str::to_owned), None),
                (None, Some(loaded))
                    if let Some((location, former)) = self.recognise(listings, others, request, loaded).await? =>
                {
                    (location, request.root_name(loaded).to_owned(), Some(former))
                }
                (None, _) => return Ok(None),
            }
        };
        if self.world.turn.is_some() {
            let listed = listings.get(scene).and_then(|listing| listing.location());
            self.world.rely_on(None);
            self.world.take_turn().await?;
            let mut current = Listings::read(&self.world).await?;
            current.include(&self.world, &listings.registries()).await?;
            if current.get(scene).and_then(|listing| listing.location()) != listed {
                return Err(Error::Overtaken);
            }
            self.take_over(&current, scene, &name, &location).await?;
        }
        self.tally.diagnostics.push(match note {
            Some(former) => {
                Diagnostic::note("scene-recognised", format!("this is the scene that was sent as {former:?}"))
            }
            None => Diagnostic::note(
                "scene-found",
                "the registry had lost track of this scene, and its copy is found again",
            ),
        });
        Ok(Some(location))
    }

    /// Adds the registries that it finds to `listings`, and returns the markers that none of them accounts for.
    async fn search(&self, listings: &mut Listings, request: &Request) -> Result<Vec<Markers>> {
        let may_be_lost = listings.name_of(&request.scene).is_some() || request.origins.has_synced(&request.scene);
        let (reach, skipped): (Reach, Vec<Id>) = match may_be_lost {
            true => (Reach::Everywhere, Vec::new()),
            false => (Reach::Nearby, listings.scenes().map(|listing| listing.root).collect()),
        };
        let search = Search::below(&self.world, ROOT_SLOT_ID, &skipped, reach).await?;
        listings.include(&self.world, &search.registries).await?;
        let listed: Vec<Listing> = listings.scenes().collect();
        let mut unlisted = Vec::new();
        for ledger in search.ledgers.iter().filter(|&id| listed.iter().all(|own| own.ledger.as_ref() != Some(id))) {
            unlisted.extend(Markers::read(&self.world, ledger).await?);
        }
        unlisted.retain(|markers| {
            !request.origins.has_unloaded(markers.scene.as_ref().unwrap_or(&request.scene), &markers.head.token)
        });
        // A duplicate has the token of its original.
        for ledger in listed.iter().filter_map(|listing| listing.ledger.as_ref()) {
            if !unlisted.is_empty()
                && let Some(original) = Markers::read(&self.world, ledger).await?
            {
                unlisted.retain(|markers| markers.head.token != original.head.token);
            }
        }
        Ok(unlisted)
    }

    /// For a root whose markers were deleted: those that Undo has brought back, or else new ones.
    async fn markers_for(&self, listing: &Listing, loaded: Option<&Loaded>) -> Result<Location> {
        let is_writing = self.world.turn.is_some() && loaded.is_some();
        if is_writing {
            self.world.take_turn().await?;
        }
        match Markers::of_root(&self.world, &listing.root).await? {
            Some(markers) => Ok(markers.location),
            None if is_writing => Ledger::replace(&self.world, listing).await,
            None => Err(Error::BadTarget(
                "this scene's markers were deleted in the world; a sync writes them anew".to_owned(),
            )),
        }
    }

    /// Makes the copy whose root the user has named this scene's.
    pub(super) async fn adopt(&mut self, request: &Request, slot: &str) -> Result<()> {
        self.world.rely_on(None);
        let root = find_slot(&self.world, slot).await?;
        let Some(markers) = Markers::of_root(&self.world, &root).await? else {
            return Err(Error::BadTarget(
                "the slot to adopt has no \"resobridge markers\" of its own, so it is not the root of a scene that \
                 resobridge sent"
                    .to_owned(),
            ));
        };
        if Listings::read(&self.world).await?.get(&request.scene).and_then(|own| own.location()).as_ref()
            != Some(&markers.location)
        {
            self.world.take_turn().await?;
            let (listings, name) =
                (Listings::read(&self.world).await?, request.name.as_ref().unwrap_or(&markers.root_name));
            self.take_over(&listings, &request.scene, name, &markers.location).await?;
        }
        request.origins.note_synced(&request.scene, &markers.head.token);
        Ok(())
    }

    /// Call it with the turn. If the copy is listed as another scene, this waits for that one's turn too.
    async fn take_over(&self, listings: &Listings, scene: &str, name: &str, location: &Location) -> Result<()> {
        let former = listings.scenes().find(|listing| listing.root == location.root && listing.scene != scene);
        let Some((former, turn)) = former.zip(self.world.turn.as_ref()) else {
            return self.relist(listings, scene, name, location).await;
        };
        let turn = turn.also(&former.scene).await?;
        turn.end_with(self.relist(listings, scene, name, location).await).await
    }

    /// The label comes first, since a search goes by it if the rest is cut off.
    async fn relist(&self, listings: &Listings, scene: &str, name: &str, location: &Location) -> Result<()> {
        let ledger = Ledger::load(&self.world, location.clone(), None).await?;
        let mut ledger = ledger.ok_or_else(|| Error::refused("taking the copy over", "it vanished"))?;
        ledger.relink_attic(&self.world).await?;
        ledger.relabel(&self.world, scene).await?;
        listings.list(&self.world, scene, name, location).await?;
        ledger.label_listing(&self.world, scene).await
    }
}

/// Which of the unlisted copies that bear the scene's identity is the scene, and no user's duplicate of it.
fn choose_own(
    mut own: Vec<Markers>,
    listings: &Listings,
    request: &Request,
    name: Option<&str>,
) -> Result<Option<Markers>> {
    let listed_name = listings.name_of(&request.scene);
    let has_its_name = |markers: &Markers| [name, listed_name].contains(&Some(&markers.root_name));
    // A listing without a root says that the original was deleted. Undo would have kept its name.
    own.retain(|markers| listed_name.is_none() || has_its_name(markers) || markers.is_original());
    let rank = |markers: &Markers| {
        let age = request.origins.age_of(&request.scene, &markers.head.token);
        (age, Reverse(markers.head.revision), !markers.is_original(), !has_its_name(markers))
    };
    own.sort_by_cached_key(rank);
    match &own[..] {
        [first, second, ..] if rank(first) == rank(second) && request.is_separate => Ok(None),
        [first, second, ..] if rank(first) == rank(second) => Err(Error::Unclear {
            name: first.root_name.clone(),
            root: first.location.root.to_string(),
            doubt: format!("so does the slot {}, and the registry lists neither", second.location.root),
        }),
        _ => Ok(own.into_iter().next()),
    }
}
