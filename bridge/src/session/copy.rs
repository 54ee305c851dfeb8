//! Finds a scene's copy in the world, or starts one.

use resobridge_link::ROOT_SLOT_ID;
use resobridge_scene::{Diagnostic, NodeId};

use super::absence::Absence;
use super::{Request, Session};
use crate::SceneOptions;
use crate::error::{Error, Result};
use crate::identity::{Known, Pairing};
use crate::ledger::{Ledger, Listings, find_slot};
use crate::report::Report;
use crate::snapshot::Snapshot;
use crate::source::Loaded;

/// How many objects a message names.
const NAMED_OBJECTS: usize = 5;

impl Session {
    /// Finds the scene's copy, if it has one, and returns the options that apply to it.
    pub async fn find_copy(&mut self, request: &mut Request, loaded: &Loaded) -> Result<SceneOptions> {
        if let Some(slot) = &request.adopt {
            self.adopt(request, slot).await?;
            (request.adopt, self.ledger) = (None, None);
        }
        let is_current = match &mut self.ledger {
            Some(ledger) => ledger.is_current(&self.world).await? && !ledger.find_undone(&self.world).await?,
            None => false,
        };
        if is_current {
            self.is_fresh = false;
        } else {
            self.load_ledger(request, loaded).await?;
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

    pub(super) async fn load_ledger(&mut self, request: &Request, loaded: &Loaded) -> Result<()> {
        self.open(request, Some(loaded), Purpose::Sync).await
    }

    async fn open(&mut self, request: &Request, loaded: Option<&Loaded>, purpose: Purpose) -> Result<()> {
        (self.ledger, self.is_fresh) = (None, true);
        (self.pass, self.memo) = (None, None);
        self.world.rely_on(None);
        let mut listings = Listings::read(&self.world).await?;
        let mut location = listings.get(&request.scene).and_then(|listing| listing.location());
        if location.is_none() {
            location = Box::pin(self.find_unlisted(&mut listings, request, loaded, purpose)).await?;
        }
        self.absence = Absence::of(&request.scene, &listings);
        let Some(location) = location else {
            self.world.rely_on(None);
            return Ok(());
        };
        self.ledger = Ledger::load(&self.world, location, self.failure.as_deref()).await?;
        let id = loaded.and_then(|loaded| loaded.scene.id.as_ref()).filter(|_| request.name.is_none());
        if let Some((id, ledger)) = id.zip(self.ledger.as_ref())
            && let Some(original) = request.origins.other_holder(&request.scene, &ledger.head.token, id)
        {
            return Err(Error::CopiedId { id: id.clone(), original, root: ledger.location.root.to_string() });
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
        self.world.take_turn().await?;
        let mut listings = Listings::read(&self.world).await?;
        if listings.get(&request.scene).is_some() {
            return Err(Error::Overtaken);
        }
        listings.include(&self.world, &self.absence.registries).await?;
        self.tally.diagnostics.extend(self.absence.namesake(&loaded.scene[NodeId::ROOT].name));
        let location = listings.create(&self.world, &request.scene, request.root_name(loaded), &parent).await?;
        (self.failure, self.is_fresh) = (None, true);
        Ledger::load(&self.world, location, None)
            .await?
            .ok_or_else(|| Error::refused("adding the scene's root", "it vanished"))
    }

    /// Gives the objects of lost pages their records back, so that they are not sent a second time.
    pub(super) async fn replace_lost_pages(&mut self, snapshot: &Snapshot, ledger: &mut Ledger) -> Result<Pairing> {
        let pairing = Pairing::find(snapshot, ledger, &Known::default(), &self.world).await?;
        if !ledger.lacks_records(&pairing) {
            return Ok(pairing);
        }
        let rebuilt = ledger.rebuild(&self.world, &pairing).await?;
        if rebuilt.recorded == 0 {
            return Ok(pairing);
        }
        let message =
            format!("markers were deleted in the world, and {} objects are recognised again", rebuilt.recorded);
        self.tally.diagnostics.push(Diagnostic::note("markers-rebuilt", message));
        if !rebuilt.differing.is_empty() {
            let names: Vec<_> =
                rebuilt.differing.iter().take(NAMED_OBJECTS).map(|&index| snapshot.describe(index)).collect();
            let (count, names) = (rebuilt.differing.len(), names.join(", "));
            let message =
                format!("{count} of them differ from the source, and are kept as edited in the world: {names}");
            let remedy = "`resobridge status` lists the values, and `resobridge revert` takes the source's";
            self.tally.diagnostics.push(Diagnostic::warning("markers-rebuilt", message).remedy(remedy));
        }
        Pairing::find(snapshot, ledger, &Known::default(), &self.world).await
    }

    /// Has this machine remember which file the copy is from.
    pub fn note_origin(&self, request: &Request) {
        if let Some(ledger) = self.ledger.as_ref().filter(|_| self.is_fresh) {
            request.origins.note_synced(&request.scene, &ledger.head.token);
        }
    }

    pub async fn update_label(&mut self, scene: &str) -> Result<()> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        match ledger.update_label(&self.world, scene).await {
            Err(Error::Refused { .. }) => ledger.update_label(&self.world, scene).await,
            outcome => outcome,
        }
    }

    /// The source need not exist, but what was on a lost page is only recognised with it.
    pub async fn find_and_unload(&mut self, request: &Request, loaded: Option<&Loaded>) -> Result<Report> {
        self.open(request, loaded, Purpose::Unload).await?;
        let Some(mut ledger) = self.ledger.take() else { return self.unload(&request.scene).await };
        if let Some(loaded) = loaded.filter(|_| ledger.may_have_lost_pages()) {
            self.convert(request, loaded.clone(), &mut ledger.head.options.clone(), &mut ledger).await?;
            ledger.repair(&self.world).await?;
            self.tally.diagnostics.clear();
        }
        let report = self.unload(&request.scene).await?;
        request.origins.note_unloaded(&request.scene, &ledger.head.token);
        Ok(report)
    }
}

/// What a copy is looked for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Sync,
    /// Nothing is taken for the scene that could be a user's duplicate of it.
    Unload,
}

impl Request {
    pub(super) fn root_name<'a>(&'a self, loaded: &'a Loaded) -> &'a str {
        self.name.as_ref().unwrap_or(&loaded.scene[NodeId::ROOT].name)
    }
}
