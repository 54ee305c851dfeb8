//! The entry point: one scene, one world, and the commands that connect them.

use std::sync::Arc;
use std::time::Instant;

use resobridge_link::Client;
use resobridge_scene::{Files, RecentStamps, Scene};

use crate::error::{Error, Result};
use crate::hash_cache::HashCache;
use crate::last_world::LastWorld;
use crate::origins::Origins;
use crate::pull::{Claim, WorldCopy};
use crate::report::{Event, Report, Status};
use crate::session::{Request, Session, discard};
use crate::source::{Loaded, identity_hash};
use crate::staging::settle_storages;
use crate::turn::Turn;
use crate::watch::Watcher;
use crate::{SceneOptions, Settings, Source};

/// A world that takes longer than this to answer is said to be waited for.
const SLOW_ANSWER: std::time::Duration = std::time::Duration::from_secs(2);

/// What to do about a scene in the world that may or may not be this one.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    TakeOver,
    KeepBoth,
}

/// Gets that scene's name, and what speaks against its being this one.
type Ask = fn(&str, &str) -> Option<Answer>;

/// What a sync looks at.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent<'a> {
    Whole,
    Changes,
    /// The whole scene, with the path to revert.
    Reverting(&'a str),
}

/// Keeps one scene in one world.
///
/// Any of its futures can be dropped at any point: the next sync converges.
pub struct Bridge {
    pub(crate) source: Arc<dyn Source>,
    /// Asked once, since a path may resolve differently while an editor is saving.
    source_identity: String,
    pub(crate) settings: Settings,
    observer: Box<dyn FnMut(Event<'_>) + Send>,
    ask: Option<Ask>,
    pub(crate) hashes: HashCache,
    /// What the last reading of the source opened.
    pub(crate) files: Files,
    /// Taken while a command runs, so that one that fails or is dropped leaves no half-updated mirror behind.
    pub(crate) session: Option<(String, Session)>,
}

impl Bridge {
    /// Nothing is read or connected to yet.
    pub fn new(source: impl Source, settings: Settings) -> Self {
        let source_identity = identity_hash("source", &source.key());
        let hashes = HashCache::open(settings.home.as_deref(), &source_identity);
        Self {
            source: Arc::new(source),
            source_identity,
            settings,
            observer: Box::new(|_| {}),
            ask: None,
            files: hashes.files(),
            hashes,
            session: None,
        }
    }

    /// Has `observer` told what is going on.
    #[must_use]
    pub fn observe(mut self, observer: impl FnMut(Event<'_>) + Send + 'static) -> Self {
        self.observer = Box::new(observer);
        self
    }

    /// Has a sync ask, where it would otherwise fail with [`Error::Unclear`].
    #[doc(hidden)]
    #[must_use]
    pub fn asking(self, ask: Ask) -> Self {
        Self { ask: Some(ask), ..self }
    }

    /// Reads the source and brings the world in line with it.
    pub async fn sync(&mut self) -> Result<Report> {
        self.sync_with(Extent::Whole).await
    }

    /// Like [`Self::sync`], but reads and converts only what has changed since the last call, as a watch does.
    ///
    /// It keeps the scene to compare with, and relies on what [`Context`](crate::Context) asks of converters.
    pub async fn sync_changes(&mut self) -> Result<Report> {
        self.hashes.keep_imports();
        self.sync_with(Extent::Changes).await
    }

    /// Syncs, and undoes what was edited or deleted in the world: everywhere, or on and below a node's path. What was
    /// added in the world stays.
    pub async fn revert(&mut self, path: Option<&str>) -> Result<Report> {
        self.sync_with(Extent::Reverting(path.unwrap_or_default())).await
    }

    /// What [`Self::sync`] would do. Nothing is written.
    pub async fn dry_run(&mut self) -> Result<Report> {
        let (mut session, request, loaded, options) = self.open_to_read().await?;
        session.dry_run(&request, loaded, options).await
    }

    /// What was edited in the world, and what the next sync would do. Nothing changes: to learn the engine's defaults,
    /// a scratch component of each type is added and removed in one step.
    pub async fn status(&mut self) -> Result<Status> {
        let (mut session, request, loaded, options) = self.open_to_read().await?;
        session.status(&request, loaded, options).await
    }

    /// The scene's copy as data, to write back the edits on and below a node's path, or all if that is empty.
    #[doc(hidden)]
    pub async fn read_copy(&mut self, path: &str) -> Result<(Arc<Scene>, WorldCopy)> {
        let (mut session, request, loaded, options) = self.open_to_read().await?;
        let copy = session.read_copy(&request, &loaded, options, path).await?;
        Ok((loaded.scene, copy))
    }

    /// Calls `save`, which changes the source to describe these objects. They are ours exactly if it did.
    #[doc(hidden)]
    pub async fn claim(
        &mut self,
        claims: &[Claim],
        save: impl FnOnce() -> std::result::Result<(), crate::SourceError>,
    ) -> Result<()> {
        let mut loaded = self.load(self.settings.options.clone()).await?;
        let mut request = Request { is_separate: true, ..self.request(Some(&loaded), Extent::Whole) };
        let mut session = self.begin(&request.scene).await?;
        let outcome = async {
            while let Err(error) = session.world.take_turn().await {
                self.after_overtaking(&mut session, error).await?;
            }
            let options = self.find_copy(&mut session, &mut request, &mut loaded).await?;
            session.offer(&request, &loaded, options, claims).await?;
            save().map_err(Error::Source)
        };
        let outcome = outcome.await;
        Self::end(&mut session, outcome).await
    }

    /// Removes the scene and its assets. What is not ours stays, with whatever it uses. The source need not exist.
    pub async fn unload(&mut self) -> Result<Report> {
        let started = Instant::now();
        let loaded = self.load(self.settings.options.clone()).await;
        let request = Request { is_separate: true, ..self.request(loaded.as_ref().ok(), Extent::Whole) };
        // A file that is there but broken may state an ID that we could not read.
        let is_there = self.files.dependencies().values().any(Option::is_some);
        let (loaded, mut broken) = match loaded {
            Ok(loaded) => (Some(loaded), None),
            Err(error) => (None, Some(error).filter(|_| is_there && self.settings.name.is_none())),
        };
        let mut attempt = 0;
        loop {
            let outcome = async {
                let mut session = self.begin(&request.scene).await?;
                let outcome = loop {
                    match session.find_and_unload(&request, loaded.as_ref()).await {
                        Err(error @ Error::Overtaken) => self.after_overtaking(&mut session, error).await?,
                        outcome => break outcome,
                    }
                };
                Self::end(&mut session, outcome).await
            };
            match outcome.await {
                // The reply to the last removal was lost.
                Err(Error::NotInWorld { .. }) if attempt > 0 => return Ok(Report::default()),
                Err(error @ Error::NotInWorld { .. }) => return Err(broken.take().unwrap_or(error)),
                Err(error) => self.pause_before_retry(error, &mut attempt).await?,
                Ok(report) => return Ok(Report { duration: started.elapsed(), ..report }),
            }
        }
    }

    async fn sync_with(&mut self, extent: Extent<'_>) -> Result<Report> {
        let started = Instant::now();
        let mut loaded = self.load(self.settings.options.clone()).await?;
        let mut attempt = 0;
        loop {
            match self.catch_up(&mut loaded, extent, None).await {
                Ok(report) => {
                    discard(loaded);
                    return Ok(Report { duration: started.elapsed(), ..report });
                }
                Err(error) => self.pause_before_retry(error, &mut attempt).await?,
            }
        }
    }

    /// Only a lost connection is worth another try. A world that is silent or was never there stays so.
    async fn pause_before_retry(&mut self, error: Error, attempt: &mut u32) -> Result<()> {
        let is_passing = match &error {
            Error::Link(resobridge_link::Error::Disconnected { .. }) => true,
            Error::Link(resobridge_link::Error::Connect { .. }) => *attempt > 0,
            _ => false,
        };
        if !is_passing || *attempt == self.settings.retries {
            return Err(error);
        }
        self.tell(Event::Disconnected(&error));
        *attempt += 1;
        tokio::time::sleep(self.settings.retry_pause * *attempt).await;
        Ok(())
    }

    /// Runs the three phases. A save that `watcher` notices meanwhile is sent at once, ahead of the remaining assets.
    pub(crate) async fn catch_up(
        &mut self,
        loaded: &mut Loaded,
        extent: Extent<'_>,
        mut watcher: Option<&mut Watcher>,
    ) -> Result<Report> {
        let mut request = self.request(Some(loaded), extent);
        let mut session = self.begin(&request.scene).await?;
        let outcome = loop {
            // A debug build copies a future into the frame of each that awaits it, so the large ones are boxed.
            match Box::pin(self.run_phases(&mut session, &mut request, loaded, watcher.as_deref_mut())).await {
                Err(error @ Error::Overtaken) => self.after_overtaking(&mut session, error).await?,
                outcome => break outcome,
            }
        };
        let report = Self::end(&mut session, outcome).await?;
        self.hashes.save(&self.files);
        self.session = Some((request.scene, session));
        Ok(report)
    }

    async fn run_phases(
        &mut self,
        session: &mut Session,
        request: &mut Request,
        loaded: &mut Loaded,
        mut watcher: Option<&mut Watcher>,
    ) -> Result<Report> {
        let mut options = self.send_structure(session, request, loaded).await?;
        if let (Some(home), Some(name), Some(token)) = (&self.settings.home, &self.settings.world_name, session.token())
        {
            LastWorld::remember(home, name, self.settings.endpoint.port(), token);
        }
        let report = loop {
            let Some((done, total)) = session.upload_progress() else {
                match session.finish(request, loaded, &options).await? {
                    Some(report) => break report,
                    None => continue,
                }
            };
            self.tell(Event::Uploading { done, total });
            tokio::select! {
                arrivals = session.arrivals() => session.receive(arrivals?, request, loaded, &options).await?,
                Some(recent) = Watcher::next_save(watcher.as_deref_mut(), &self.files) => {
                    if let Some(newer) = self.reload(options.clone(), recent, watcher.as_deref_mut()).await {
                        discard(std::mem::replace(loaded, newer));
                        options = self.send_structure(session, request, loaded).await?;
                    }
                }
            }
        };
        session.update_label(&request.scene).await?;
        Ok(report)
    }

    async fn send_structure(
        &mut self,
        session: &mut Session,
        request: &mut Request,
        loaded: &mut Loaded,
    ) -> Result<SceneOptions> {
        let options = self.find_copy(session, request, loaded).await?;
        if request.revert.is_some() && !session.has_copy() {
            session.check_once_sent()?;
            request.revert = None;
        }
        session.send_structure(request, loaded, &options).await?;
        session.note_origin(request);
        // What the world lacks may be on its way from another machine.
        if let Some(turn) = session.world.turn.as_ref().filter(|_| session.upload_progress().is_some()) {
            turn.give_way().await?;
        }
        self.tell(Event::StructureSent);
        Ok(options)
    }

    /// The world may remember an option that changes how the source is read.
    async fn find_copy(
        &mut self,
        session: &mut Session,
        request: &mut Request,
        loaded: &mut Loaded,
    ) -> Result<SceneOptions> {
        let mut options = match session.find_copy(request, loaded).await {
            Err(unclear @ Error::Unclear { .. }) if session.world.turn.is_some() => {
                self.settle_doubt(request, unclear).await?;
                session.find_copy(request, loaded).await?
            }
            outcome => outcome?,
        };
        self.settings.adopt = None;
        if !loaded.suits(&options) {
            *loaded = self.load(options.clone()).await?;
        }
        settle_storages(&mut options, &loaded.scene, session.has_copy())?;
        Ok(options)
    }

    async fn settle_doubt(&mut self, request: &mut Request, unclear: Error) -> Result<()> {
        let (Some(ask), Error::Unclear { name, root, doubt }) = (self.ask, &unclear) else { return Err(unclear) };
        self.tell(Event::Asking);
        let (name, doubt) = (name.clone(), doubt.clone());
        match tokio::task::spawn_blocking(move || ask(&name, &doubt)).await.ok().flatten() {
            Some(Answer::TakeOver) => request.adopt = Some(root.clone()),
            Some(Answer::KeepBoth) => request.is_separate = true,
            None => return Err(unclear),
        }
        Ok(())
    }

    async fn open_to_read(&mut self) -> Result<(Session, Request, Loaded, SceneOptions)> {
        if self.settings.adopt.is_some() {
            return Err(Error::BadTarget("adopting a copy changes the world, so it takes a real sync".to_owned()));
        }
        let mut loaded = self.load(self.settings.options.clone()).await?;
        let mut request = self.request(Some(&loaded), Extent::Whole);
        let mut session = self.connect().await?;
        let options = self.find_copy(&mut session, &mut request, &mut loaded).await?;
        Ok((session, request, loaded, options))
    }

    /// Reads the source after a save. If that fails the observer is told, and the world stays as it is.
    pub(crate) async fn reload(
        &mut self,
        options: SceneOptions,
        recent: RecentStamps,
        watcher: Option<&mut Watcher>,
    ) -> Option<Loaded> {
        self.tell(Event::SourceChanged);
        let loaded = self.load_after(options, recent).await;
        watcher.into_iter().for_each(|watcher| watcher.follow(&self.files));
        loaded.inspect_err(|error| self.tell(Event::SourceUnreadable(error))).ok()
    }

    pub(crate) async fn load(&mut self, options: SceneOptions) -> Result<Loaded> {
        self.load_after(options, RecentStamps::default()).await
    }

    async fn load_after(&mut self, options: SceneOptions, recent: RecentStamps) -> Result<Loaded> {
        self.files = self.hashes.files().after(recent);
        let (source, files, mut registry) =
            (Arc::clone(&self.source), self.files.clone(), self.settings.registry.for_one_reading());
        let loading = tokio::task::spawn_blocking(move || {
            let _span = tracing::info_span!("import").entered();
            Ok(Loaded { scene: source.load(&files, &options, &mut registry)?, registry, options })
        });
        let loaded = loading.await.unwrap_or_else(|_| Err("the importer panicked".into())).map_err(Error::Source)?;
        crate::check_names(&self.settings.options, &loaded.scene)?;
        Ok(loaded)
    }

    fn identity(&self, loaded: Option<&Loaded>) -> String {
        match self.settings.name.as_ref().or(loaded.and_then(|loaded| loaded.scene.id.as_ref())) {
            Some(name) => identity_hash("name", name.as_bytes()),
            None => self.source_identity.clone(),
        }
    }

    fn request(&self, loaded: Option<&Loaded>, extent: Extent<'_>) -> Request {
        let Settings { name, options, adopt, home, .. } = self.settings.clone();
        let (source, identity) = (self.source.source_path(), self.source_identity.clone());
        let origins = Origins { home, source, identity, files: self.files.clone() };
        let revert = if let Extent::Reverting(path) = extent { Some(path.to_owned()) } else { None };
        let (is_separate, only_changes) = (revert.is_some(), extent == Extent::Changes);
        Request { scene: self.identity(loaded), name, options, adopt, origins, is_separate, revert, only_changes }
    }

    async fn take_session(&mut self, scene: &str) -> Result<Session> {
        match self.session.take() {
            Some((own, session)) if own == scene && !session.world.client.is_closed() => Ok(session),
            _ => self.connect().await,
        }
    }

    async fn connect(&mut self) -> Result<Session> {
        let (endpoint, timeouts) = (self.settings.endpoint.clone(), self.settings.timeouts.clone());
        let mut connecting = std::pin::pin!(Client::connect(&endpoint, &timeouts));
        let client = match tokio::time::timeout(SLOW_ANSWER.min(timeouts.greeting / 2), &mut connecting).await {
            Ok(client) => client?,
            Err(_) => {
                self.tell(Event::WaitingForWorld {
                    endpoint: &endpoint,
                    at_most: timeouts.greeting * timeouts.attempts,
                });
                connecting.await?
            }
        };
        self.tell(Event::Connected { endpoint: client.endpoint(), engine_version: &client.session().resonite_version });
        Ok(Session::new(client, &self.settings.timeouts, self.settings.file_imports))
    }

    /// A session that may write the scene, and takes turns with other processes and machines to do so.
    async fn begin(&mut self, scene: &str) -> Result<Session> {
        let mut session = self.take_session(scene).await?;
        let turn = Turn::begin(&session.world.client, scene, || (self.observer)(Event::WaitingForLock)).await?;
        session.world.turn = Some(Arc::new(turn));
        Ok(session)
    }

    /// Waits for the machine that came first, and forgets what was read before. Any other error is passed on.
    async fn after_overtaking(&mut self, session: &mut Session, error: Error) -> Result<()> {
        let (Error::Overtaken, Some(turn)) = (&error, session.world.turn.take()) else { return Err(error) };
        if turn.has_to_wait() {
            self.tell(Event::WaitingForLock);
            turn.wait().await?;
        }
        *session = Session::new(session.world.client.clone(), &self.settings.timeouts, self.settings.file_imports);
        session.world.turn = Some(turn);
        Ok(())
    }

    async fn end<T>(session: &mut Session, outcome: Result<T>) -> Result<T> {
        if let Some(turn) = session.world.turn.take() { turn.end_with(outcome).await } else { outcome }
    }

    pub(crate) fn tell(&mut self, event: Event<'_>) {
        (self.observer)(event);
    }
}
