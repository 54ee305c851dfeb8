//! Finds a scene's copy in the world, or starts one.

use resobridge_link::ROOT_SLOT_ID;
use resobridge_scene::{Diagnostic, NodeId};

use super::absence::Absence;
use super::{Request, Session};
use crate::SceneOptions;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Listings, find_slot};
use crate::source::Loaded;

impl Session {
    /// Finds the scene's copy, if it has one, and returns the options that apply to it.
    pub async fn find_copy(&mut self, request: &mut Request) -> Result<SceneOptions> {
        if let Some(slot) = &request.adopt {
            let root = find_slot(&self.world, slot).await?;
            Listings::read(&self.world).await?.adopt(&self.world, &request.scene, &root).await?;
            (request.adopt, self.ledger) = (None, None);
        }
        match &self.ledger {
            Some(ledger) if ledger.is_current(&self.world).await? => self.is_fresh = false,
            _ => self.load_ledger(&request.scene).await?,
        }
        let remembered = self.ledger.as_ref().map(|ledger| ledger.head.options.clone()).unwrap_or_default();
        if let Some((old, new)) = remembered.entry.as_ref().zip(request.options.entry.as_ref())
            && old != new
        {
            let note = Diagnostic::note("entry-replaced", format!("{new:?} takes the place of {old:?}"));
            self.tally.diagnostics.push(note.remedy("to keep both, give each its own --name"));
        }
        Ok(request.options.clone().or(remembered))
    }

    pub fn has_copy(&self) -> bool {
        self.ledger.is_some()
    }

    pub fn check_once_sent(&self) -> Result<()> {
        if self.absence.was_sent { Ok(()) } else { Err(self.absence.error()) }
    }

    pub(super) async fn load_ledger(&mut self, scene: &str) -> Result<()> {
        (self.ledger, self.is_fresh) = (None, true);
        let registry = Listings::read(&self.world).await?;
        self.absence = Absence::of(scene, &registry);
        if let Some(location) = registry.find(scene)? {
            self.ledger = Ledger::load(&self.world, location, self.failure.as_deref()).await?;
        }
        Ok(())
    }

    pub(super) async fn create_copy(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<Ledger> {
        let parent = match &options.parent {
            Some(parent) => find_slot(&self.world, parent).await?,
            None => ROOT_SLOT_ID.into(),
        };
        let name = request.name.as_ref().unwrap_or(&loaded.scene[NodeId::ROOT].name);
        self.tally.diagnostics.extend(self.absence.namesake(&loaded.scene[NodeId::ROOT].name));
        let location = Listings::read(&self.world).await?.create(&self.world, &request.scene, name, &parent).await?;
        (self.failure, self.is_fresh) = (None, true);
        Ledger::load(&self.world, location, None)
            .await?
            .ok_or_else(|| Error::refused("adding the scene's root", "it vanished"))
    }
}
