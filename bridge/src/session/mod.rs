//! One connection's work on one scene: finds its copy, and runs the three phases until the world has caught up.
//!
//! There is one way to deal with anything that goes wrong: forget the mirror, load the ledger again, and go on.

mod assets;
mod effects;
mod engine;
mod pull;
mod restructured;
mod status;
mod undo;

use resobridge_bindings::Support;
use resobridge_link::{Client, ROOT_SLOT_ID, Timeouts};
use resobridge_scene::{Diagnostic, NodeId, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

use self::assets::Waiting;
use crate::error::{Error, Result};
use crate::ledger::{Failure, Ledger, Registry, find_slot};
use crate::plan::{Defaults, Halt, Pass, Progressed};
use crate::report::{Action, Counts, PlannedChange, Report, Status};
use crate::snapshot::{Body, Index, ROOT};
use crate::source::Loaded;
use crate::staging::{Staged, finish_resets};
use crate::uploads::{Arrival, Uploads};
use crate::world::{SlotExt, World, move_slot};
use crate::{SceneOptions, convert};

/// How many refusals in a row end a sync.
const MAX_SETBACKS: usize = 8;

/// How often the engine may object to one object before the rest is synced without it.
const MAX_OBJECTIONS: usize = 2;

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
        Ok(request.options.clone().or(remembered))
    }

    pub fn has_copy(&self) -> bool {
        self.ledger.is_some()
    }

    async fn load_ledger(&mut self, scene: &str) -> Result<()> {
        (self.ledger, self.is_fresh) = (None, true);
        if let Some(location) = Registry::read(&self.world).await?.find(scene)? {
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

    /// Starts the pass again for as long as there is hope.
    async fn persevere(
        &mut self,
        mut outcome: Progressed<()>,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<()> {
        while let Err(halt) = outcome {
            self.note_setback(halt)?;
            outcome = match self.load_ledger(&request.scene).await {
                Ok(()) => self.try_structure(request, loaded, options.clone()).await,
                Err(error) => Err(error.into()),
            };
        }
        Ok(())
    }

    fn note_setback(&mut self, halt: Halt) -> Result<()> {
        self.ledger = None;
        self.setbacks += 1;
        match halt {
            Halt::Refused(failure) => {
                tracing::debug!(cause = failure.cause, "the world refused an operation");
                for (index, cause) in &failure.objections {
                    let (count, last_cause) = self.objections.entry(*index).or_default();
                    (*count, *last_cause) = (*count + 1, cause.clone());
                    // Giving up on an object is progress.
                    self.setbacks *= usize::from(*count != MAX_OBJECTIONS);
                }
                let error = Error::refused("sending changes", &failure.cause);
                self.failure = Some(failure);
                if self.setbacks < MAX_SETBACKS { Ok(()) } else { Err(error) }
            }
            Halt::Error(Error::Refused { .. }) if self.setbacks < MAX_SETBACKS => Ok(()),
            Halt::Error(error) => Err(error),
        }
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
        let refused: std::collections::BTreeMap<_, _> =
            self.objections.iter().filter(|(_, (count, _))| *count >= MAX_OBJECTIONS).collect();
        for (&index, (_, cause)) in refused {
            pass.pairing.frozen.insert(index);
            pass.diagnostics.push(
                Diagnostic::new(Severity::Error, "refused", format!("the world refuses it: {cause}"))
                    .about(pass.snapshot.describe(index)),
            );
        }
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

    /// What a sync would do. Call [`Self::find_copy`] first.
    pub async fn dry_run(&mut self, request: &Request, loaded: &Loaded, mut options: SceneOptions) -> Result<Report> {
        let mut ledger = self.ledger.take().unwrap_or_else(Ledger::imagined);
        let mut pass = self.convert(request, loaded, &mut options, &mut ledger).await?;
        let plan = self.preview(&mut pass, &mut ledger).await?;
        self.pass = Some(pass);
        Ok(Report { plan: Some(plan), ..self.report() })
    }

    async fn preview(&self, pass: &mut Pass, ledger: &mut Ledger) -> Result<Vec<PlannedChange>> {
        let mut plan = pass.preview(&self.world, ledger).await?;
        let mut unreadable = Vec::new();
        for (index, job, content) in pass.outdated(ledger) {
            match content {
                Ok(_) => plan.push(PlannedChange {
                    action: Action::Upload,
                    object: pass.snapshot.path(index),
                    members: Vec::new(),
                }),
                Err(error) if error.is_reported() => {}
                Err(error) => unreadable.push(job.unreadable(&error)),
            }
        }
        pass.diagnostics.append(&mut unreadable);
        Ok(plan)
    }

    /// Call [`Self::find_copy`] first.
    pub async fn status(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        mut options: SceneOptions,
        is_thorough: bool,
    ) -> Result<Status> {
        let mut ledger = self.ledger.take().ok_or(Error::NotInWorld)?;
        let mut pass = self.convert(request, loaded, &mut options, &mut ledger).await?;
        if is_thorough {
            let components = (0..pass.snapshot.objects.len()).filter_map(|index| pass.snapshot.component(index));
            self.defaults
                .learn(&self.world, &ledger, components.map(|component| &*component.binding.type_name).collect())
                .await?;
        }
        let edits = pass.edits(&self.world, &mut ledger, &self.defaults).await?;
        self.notes.clear();
        Ok(Status { edits, pending: self.preview(&mut pass, &mut ledger).await? })
    }

    pub async fn unload(&mut self, scene: &str) -> Result<Report> {
        while let Err(halt) = self.unload_once(scene).await {
            self.note_setback(halt)?;
            self.retire_pass();
        }
        Ok(self.report())
    }
}

/// Frees something large without making the user wait for it.
pub(crate) fn discard(value: impl Send + 'static) {
    tokio::task::spawn_blocking(move || drop(value));
}
