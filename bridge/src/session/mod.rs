//! One connection's work on one scene: finds its copy, and runs the three phases until the world has caught up.

mod absence;
mod assets;
mod dry_run;
mod effects;
mod engine;
mod pull;
mod restructured;
mod setbacks;
mod status;
mod undo;

use resobridge_bindings::Support;
use resobridge_link::{Client, ROOT_SLOT_ID, Timeouts};
use resobridge_scene::{Diagnostic, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::absence::Absence;
use self::assets::Waiting;
use crate::error::{Error, Result};
use crate::ledger::{Failure, Ledger, Registry, find_slot};
use crate::plan::{Defaults, Pass, Progressed};
use crate::report::{Counts, Report};
use crate::snapshot::{Body, Index, ROOT};
use crate::source::Loaded;
use crate::staging::{Staged, finish_resets};
use crate::uploads::{Arrival, Uploads};
use crate::world::{SlotExt, World, move_slot};
use crate::{SceneOptions, convert};

/// Which copy to work on, and how.
#[derive(Clone)]
pub(crate) struct Request {
    pub scene: String,
    /// The root's name, if not the source's.
    pub name: Option<String>,
    pub options: SceneOptions,
    pub adopt: Option<String>,
    /// The path to revert, empty for everything.
    pub revert: Option<String>,
}

pub(crate) struct Session {
    pub world: World,
    uploads: Uploads,
    ledger: Option<Ledger>,
    absence: Absence,
    /// Whether the ledger has just been read, and knows of every deletion.
    is_fresh: bool,
    failure: Option<Box<Failure>>,
    setbacks: usize,
    objections: FxHashMap<Index, (usize, String)>,
    pass: Option<Pass>,
    finished: Option<Pass>,
    waiting: Waiting,
    defaults: Defaults,
    support: Support,
    /// From passes that a newer save cut short.
    counts: Counts,
    notes: Vec<Diagnostic>,
}

impl Session {
    pub fn new(client: Client, timeouts: &Timeouts, try_files: bool) -> Self {
        Self {
            uploads: Uploads::new(client.clone(), timeouts.clone(), try_files),
            notes: client
                .session()
                .version_warning()
                .map(|warning| Diagnostic::warning("protocol-version", warning))
                .into_iter()
                .collect(),
            world: World { client },
            ledger: None,
            absence: Absence::default(),
            is_fresh: false,
            failure: None,
            setbacks: 0,
            objections: FxHashMap::default(),
            pass: None,
            finished: None,
            waiting: Waiting::default(),
            defaults: Defaults::default(),
            support: Support::default(),
            counts: Counts::default(),
        }
    }

    /// Finds the scene's copy, if it has one, and returns the options that apply to it.
    pub async fn find_copy(&mut self, request: &mut Request) -> Result<SceneOptions> {
        if let Some(slot) = &request.adopt {
            let root = find_slot(&self.world, slot).await?;
            Registry::read(&self.world).await?.adopt(&self.world, &request.scene, &root).await?;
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
            self.notes.push(note.remedy("to keep both, give each its own --name"));
        }
        Ok(request.options.clone().or(remembered))
    }

    pub fn has_copy(&self) -> bool {
        self.ledger.is_some()
    }

    pub fn check_once_sent(&self) -> Result<()> {
        if self.absence.was_sent { Ok(()) } else { Err(self.absence.error()) }
    }

    async fn load_ledger(&mut self, scene: &str) -> Result<()> {
        (self.ledger, self.is_fresh) = (None, true);
        let registry = Registry::read(&self.world).await?;
        self.absence = Absence::of(scene, &registry);
        if let Some(location) = registry.find(scene)? {
            self.ledger = Ledger::load(&self.world, location, self.failure.as_deref()).await?;
        }
        Ok(())
    }

    /// Phase 1, for a dry run or a real one.
    async fn convert(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        options: &mut SceneOptions,
        ledger: &mut Ledger,
    ) -> Result<Pass> {
        self.notes.extend(options.settle_usage(&loaded.scene));
        let staged = Staged::new(&loaded.scene, options);
        let (mut snapshot, mut diagnostics) = convert::convert(&staged.scene, &loaded.registry, options);
        if let (Some(name), Body::Slot(root)) = (&request.name, &mut snapshot.objects[ROOT].body) {
            root.name.clone_from(name);
        }
        diagnostics.extend(engine::prune(&mut self.support, &self.world.client, &mut snapshot).await?);
        assets::hash_sources(&snapshot);
        let mut pass = Pass::new(snapshot, ledger, diagnostics, self.finished.take().filter(|_| !self.is_fresh));
        pass.reverting =
            request.revert.as_ref().map_or(Ok(FxHashSet::default()), |path| undo::scope(&pass.snapshot, path))?;
        pass.reverting.extend(staged.objects_to_reset(&pass.snapshot));
        Ok(pass)
    }

    /// Phases 1 and 2, and the start of phase 3. Call [`Self::find_copy`] first.
    pub async fn send_structure(&mut self, request: &Request, loaded: &Loaded, options: &SceneOptions) -> Result<()> {
        self.objections.clear();
        self.waiting.forget_failures();
        let outcome = self.try_structure(request, loaded, options.clone()).await;
        self.persevere(outcome, request, loaded, options).await
    }

    async fn try_structure(&mut self, request: &Request, loaded: &Loaded, mut options: SceneOptions) -> Progressed<()> {
        self.retire_pass();
        let mut ledger = match self.ledger.take() {
            Some(ledger) => ledger,
            None => self.create_copy(request, loaded, &options).await?,
        };
        ledger.repair(&self.world).await?;
        self.failure = None;
        if let Some(parent) = options.parent.as_ref().filter(|_| options.parent != ledger.head.options.parent) {
            let (parent, root) = (find_slot(&self.world, parent).await?, &ledger.location.root);
            let moved = self.world.slot(root, 0, false).await?.filter(|slot| slot.parent_id() != Some(&parent));
            self.world
                .write(
                    "moving the scene",
                    moved.map(|slot| move_slot(root, &parent, slot.pose())).into_iter().collect(),
                )
                .await?;
        }
        let mut pass = self.convert(request, loaded, &mut options, &mut ledger).await?;
        let (has_new_options, revision) = (ledger.head.options != options, ledger.head.revision);
        ledger.head.options = options;
        self.freeze_refused(&mut pass);
        let pass = self.pass.insert(pass);
        if request.revert.is_some() {
            pass.forget_for_revert(&self.world, &mut ledger).await?;
        }
        pass.reconcile(&self.world, &mut ledger, &mut self.defaults, self.is_fresh).await?;
        if finish_resets(&mut ledger.head.options.pools) || (has_new_options && ledger.head.revision == revision) {
            ledger.write_head(&self.world).await?;
        }
        self.waiting.schedule(&self.world, &mut ledger, pass, &mut self.uploads).await?;
        self.ledger = Some(ledger);
        Ok(())
    }

    /// Keeps what a pass that is being superseded did. What its conversion found is found again by the next one.
    fn retire_pass(&mut self) {
        if let Some(mut pass) = self.pass.take() {
            self.counts += std::mem::take(&mut pass.counts);
            let is_about_a_write = |diagnostic: &Diagnostic| {
                ["conflict", "slot-kept", "asset-kept", "slot-moved-up", "call-refused"].contains(&&*diagnostic.code)
            };
            self.notes.extend(pass.diagnostics.drain(..).filter(is_about_a_write));
            discard(pass);
        }
    }

    async fn create_copy(&mut self, request: &Request, loaded: &Loaded, options: &SceneOptions) -> Result<Ledger> {
        let parent = match &options.parent {
            Some(parent) => find_slot(&self.world, parent).await?,
            None => ROOT_SLOT_ID.into(),
        };
        let name = request.name.as_ref().unwrap_or(&loaded.scene[NodeId::ROOT].name);
        self.notes.extend(self.absence.namesake(&loaded.scene[NodeId::ROOT].name));
        let location = Registry::read(&self.world).await?.create(&self.world, &request.scene, name, &parent).await?;
        (self.failure, self.is_fresh) = (None, true);
        Ledger::load(&self.world, location, None)
            .await?
            .ok_or_else(|| Error::refused("adding the scene's root", "it vanished"))
    }

    /// How many assets have arrived, and how many there are. `None` if none is outstanding.
    pub fn upload_progress(&self) -> Option<(usize, usize)> {
        (!self.waiting.is_empty()).then(|| (self.waiting.done, self.waiting.total()))
    }

    /// Waits for assets. Nothing is lost if the wait is cancelled.
    pub async fn arrivals(&mut self) -> Result<Vec<Arrival>> {
        tokio::select! {
            arrivals = self.uploads.arrivals() => Ok(arrivals),
            error = self.world.client.closed() => Err(error.into()),
        }
    }

    pub async fn receive(
        &mut self,
        arrivals: Vec<Arrival>,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<()> {
        let (Some(ledger), Some(pass)) = (&mut self.ledger, &mut self.pass) else { return Ok(()) };
        let outcome = self.waiting.receive(&self.world, ledger, pass, &mut self.uploads, arrivals).await;
        self.persevere(outcome, request, loaded, options).await
    }

    /// Runs the effects, once everything has arrived. `None` if a setback has made further uploads necessary.
    pub async fn finish(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<Option<Report>> {
        if let (Some(ledger), Some(pass)) = (&mut self.ledger, &mut self.pass)
            && let Err(halt) = pass.run_effects(&self.world, ledger).await
        {
            return self.persevere(Err(halt), request, loaded, options).await.map(|()| None);
        }
        Ok(Some(self.report()))
    }

    fn report(&mut self) -> Report {
        let mut report = Report {
            counts: std::mem::take(&mut self.counts),
            diagnostics: std::mem::take(&mut self.notes),
            ..Report::default()
        };
        report.root_id = self.ledger.as_ref().map(|ledger| ledger.location.root.to_string());
        if let Some(mut pass) = self.pass.take() {
            report.scene = pass.snapshot.path(ROOT);
            report.counts += pass.counts;
            report.converters = pass.snapshot.converters.iter().cloned().collect();
            report.converters.sort();
            report.video_memory_bytes = assets::jobs(&pass.snapshot).map(|(_, job)| job.video_memory_bytes()).sum();
            report.diagnostics.append(&mut pass.diagnostics);
            self.finished = Some(pass);
        }
        let mut seen = FxHashSet::default();
        report.diagnostics.retain(|diagnostic| seen.insert(diagnostic.clone()));
        (self.setbacks, self.waiting) = (0, Waiting::default());
        report
    }
}

/// Frees something large without making the user wait for it.
pub(crate) fn discard(value: impl Send + 'static) {
    tokio::task::spawn_blocking(move || drop(value));
}
