//! One connection's work on one scene: finds its copy, and runs the three phases until the world has caught up.

mod absence;
mod assets;
mod baseline;
mod copy;
mod dry_run;
mod edits;
mod effects;
mod engine;
mod goal;
mod pull;
mod recognise;
mod relist;
mod restructured;
mod setbacks;
mod status;
mod undo;

use resobridge_bindings::Support;
use resobridge_link::{Client, Timeouts};
use resobridge_scene::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::{Instrument, info_span};

use self::absence::Absence;
use self::assets::Waiting;
use self::goal::Reading;
use crate::error::Result;
use crate::ledger::{Failure, Ledger, find_slot};
use crate::origins::Origins;
use crate::plan::{self, Defaults, Goal, Progressed, Tally, Writer};
use crate::report::Report;
use crate::rest::{Memo, Pass};
use crate::snapshot::{Index, ROOT};
use crate::source::Loaded;
use crate::staging::{Recordings, finish_resets};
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
    pub origins: Origins,
    /// Whether a scene in the world that may or may not be this one is taken for another.
    pub is_separate: bool,
    /// The path to revert, empty for everything.
    pub revert: Option<String>,
    /// Whether nodes may rest.
    pub only_changes: bool,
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
    goal: Option<Goal>,
    /// How the goal came about, if nodes may rest at the next.
    pass: Option<Box<Pass>>,
    /// It holds only for the very mirror of the ledger that it was made with.
    memo: Option<Box<Memo>>,
    recordings: Recordings,
    /// Those of the goal, and of the last one that was reached.
    last_reading: Option<Box<Reading>>,
    reached: Option<Box<Reading>>,
    waiting: Waiting,
    defaults: Defaults,
    support: Support,
    tally: Tally,
}

impl Session {
    pub fn new(client: Client, timeouts: &Timeouts, try_files: bool) -> Self {
        let warning =
            client.session().version_warning().map(|warning| Diagnostic::warning("protocol-version", warning));
        Self {
            uploads: Uploads::new(client.clone(), timeouts.clone(), try_files),
            tally: Tally { diagnostics: Vec::from_iter(warning), ..Tally::default() },
            world: World { client, turn: None },
            ledger: None,
            absence: Absence::default(),
            is_fresh: false,
            failure: None,
            setbacks: 0,
            objections: FxHashMap::default(),
            goal: None,
            pass: None,
            memo: None,
            recordings: Recordings::default(),
            last_reading: None,
            reached: None,
            waiting: Waiting::default(),
            defaults: Defaults::default(),
            support: Support::default(),
        }
    }

    /// Phases 1 and 2, and the start of phase 3. Call [`Self::find_copy`] first.
    pub async fn send_structure(&mut self, request: &Request, loaded: &Loaded, options: &SceneOptions) -> Result<()> {
        self.objections.clear();
        self.waiting.forget_failures();
        let outcome = Box::pin(self.try_structure(request, loaded, options.clone())).await;
        self.persevere(outcome, request, loaded, options).await
    }

    async fn try_structure(&mut self, request: &Request, loaded: &Loaded, mut options: SceneOptions) -> Progressed<()> {
        self.goal.take().into_iter().for_each(|unfinished| self.leave_goal(unfinished));
        let mut ledger = match self.ledger.take() {
            Some(ledger) => ledger,
            None => {
                self.tally.is_first_sync = true;
                self.create_copy(request, loaded, &options).await?
            }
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
        let mut goal = Box::pin(self.convert(request, loaded.clone(), &mut options, &mut ledger)).await?;
        self.last_reading = Some(Box::new(Reading { loaded: loaded.clone(), options: options.clone() }));
        ledger.repair(&self.world).await?;
        ledger.close_offers(&self.world).await?;
        let (has_new_options, revision) = (ledger.head.options != options, ledger.head.revision);
        ledger.head.options = options;
        self.freeze_refused(&mut goal);
        let goal = self.goal.insert(goal);
        let mut writer = Writer { world: &self.world, ledger: &mut ledger, tally: &mut self.tally };
        if request.revert.is_some() {
            undo::forget_for_revert(goal, &mut writer).await?;
        }
        effects::take_down_outdated(goal, &mut writer).await?;
        assets::unload_meshes_with_fewer_shapes(&mut writer, goal).await?;
        plan::reconcile(goal, &mut writer, &mut self.defaults, self.is_fresh).instrument(info_span!("send")).await?;
        let head = &mut writer.ledger.head;
        if finish_resets(&mut head.options.pools) || (has_new_options && head.revision == revision) {
            writer.ledger.write_head(&self.world).await?;
        }
        self.waiting.schedule(&mut writer, goal, &mut self.uploads).instrument(info_span!("assets")).await?;
        self.ledger = Some(ledger);
        Ok(())
    }

    /// The token of the scene's copy, once that is found or made.
    pub fn token(&self) -> Option<&str> {
        self.ledger.as_ref().map(|ledger| ledger.head.token.as_str())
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
        let (Some(ledger), Some(goal)) = (&mut self.ledger, &mut self.goal) else { return Ok(()) };
        let mut writer = Writer { world: &self.world, ledger, tally: &mut self.tally };
        let outcome =
            self.waiting.receive(&mut writer, goal, &mut self.uploads, arrivals).instrument(info_span!("assets")).await;
        self.persevere(outcome, request, loaded, options).await
    }

    /// Runs the effects, once everything has arrived. `None` if a setback has made further uploads necessary.
    pub async fn finish(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        options: &SceneOptions,
    ) -> Result<Option<Report>> {
        if let (Some(ledger), Some(goal)) = (&mut self.ledger, &mut self.goal) {
            let mut writer = Writer { world: &self.world, ledger, tally: &mut self.tally };
            if let Err(halt) = effects::run(goal, &mut writer).instrument(info_span!("effects")).await {
                return self.persevere(Err(halt), request, loaded, options).await.map(|()| None);
            }
        }
        Ok(Some(self.report()))
    }

    fn report(&mut self) -> Report {
        let Tally { is_first_sync, counts, diagnostics } = std::mem::take(&mut self.tally);
        let mut report = Report { is_first_sync, counts, diagnostics, ..Report::default() };
        report.root_id = self.ledger.as_ref().map(|ledger| ledger.location.root.to_string());
        if let Some(mut goal) = self.goal.take() {
            report.scene = goal.snapshot.path(ROOT);
            report.converters = goal.snapshot.converters.iter().cloned().collect();
            report.converters.sort();
            report.video_memory_bytes = convert::video_memory_bytes(&goal.snapshot);
            report.diagnostics.append(&mut goal.diagnostics);
            self.leave_goal(goal);
            std::mem::replace(&mut self.reached, self.last_reading.take()).into_iter().for_each(discard);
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
