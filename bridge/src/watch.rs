//! Follows a scene's files and its world for as long as it is asked to.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use resobridge_link::{AnnouncedWorld, Discovery};
use resobridge_scene::{FileStamp, Files};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::error::{Error, Result};
use crate::report::{Event, Report};
use crate::session::discard;
use crate::source::Loaded;
use crate::{Bridge, Settings};

/// Files must stand still for this long to count as saved.
const QUIET: Duration = Duration::from_millis(100);

/// Network drives and some containers send no events.
const POLL: Duration = Duration::from_secs(2);

const RECONNECT: Duration = Duration::from_secs(1);

/// Events only say when to look. What has changed is told by the files' stamps, so a save by rename, a file that
/// appears, and a save during the import are all the same thing.
pub(crate) struct Watcher {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    stirred: Arc<Notify>,
    /// Stamps that differ from the last reading's, and may still be changing.
    unsettled: Option<Stamps>,
    next_look: Instant,
}

type Stamps = Vec<Option<FileStamp>>;

impl Watcher {
    fn new() -> Result<Self> {
        let stirred = Arc::new(Notify::new());
        let signal = stirred.clone();
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                signal.notify_one();
            }
        });
        let watcher =
            watcher.map_err(|error| Error::Local { action: "watch files", source: std::io::Error::other(error) })?;
        Ok(Self { watcher, folders: BTreeSet::new(), stirred, unsettled: None, next_look: Instant::now() })
    }

    /// A folder that cannot be watched is still polled.
    pub fn follow(&mut self, files: &Files) {
        let folder_of = |path: &Path| path.ancestors().skip(1).find(|folder| folder.is_dir()).map(Path::to_owned);
        let folders: BTreeSet<PathBuf> = files.dependencies().keys().filter_map(|path| folder_of(path)).collect();
        self.folders.difference(&folders).for_each(|folder| _ = self.watcher.unwatch(folder));
        folders
            .difference(&self.folders)
            .for_each(|folder| _ = self.watcher.watch(folder, RecursiveMode::NonRecursive));
        self.folders = folders;
        self.stirred.notify_one();
    }

    /// Waits until a file differs from what `files` saw, and has stopped changing. Gives `None` at once without a watcher.
    /// A wait that is cancelled goes on where it was.
    pub async fn next_save(watcher: Option<&mut Self>, files: &Files) -> Option<()> {
        let watcher = watcher?;
        loop {
            if watcher.unsettled.is_some() {
                sleep_until(watcher.next_look).await;
            } else {
                let _ = timeout_at(watcher.next_look, watcher.stirred.notified()).await;
            }
            let (paths, seen): (Vec<PathBuf>, Stamps) = files.dependencies().into_iter().unzip();
            let current: Stamps = paths.iter().map(|path| files.current_stamp(path)).collect();
            let is_saved = watcher.unsettled.take().is_some_and(|previous| previous == current) && current != seen;
            watcher.unsettled = (!is_saved && current != seen).then_some(current);
            watcher.next_look = Instant::now() + if watcher.unsettled.is_some() { QUIET } else { POLL };
            if is_saved {
                return Some(());
            }
        }
    }
}

/// Finds a world again that has come back on another port.
struct Finder {
    discovery: Option<Discovery>,
    /// The announcement for the port in use, once one was heard.
    ours: Option<AnnouncedWorld>,
    /// The sessions that were open beside it.
    others: BTreeSet<String>,
}

impl Finder {
    fn new(settings: &Settings) -> Self {
        let address = settings.discovery.filter(|_| !settings.endpoint.may_be_tunnelled());
        Self {
            discovery: address.and_then(|address| Discovery::bind(address).ok()),
            ours: None,
            others: BTreeSet::new(),
        }
    }

    /// Listens until the world in use is announced on another port, and returns its new address.
    async fn moved(&mut self, settings: &Settings, is_connected: bool) -> resobridge_link::Endpoint {
        while let Some(discovery) = &mut self.discovery
            && discovery.heard().await.is_ok()
        {
            let (here, elsewhere): (Vec<_>, Vec<_>) =
                discovery.worlds().into_iter().partition(|world| world.endpoint.port() == settings.endpoint.port());
            self.ours = here.into_iter().next().or(self.ours.take());
            let name = self.ours.as_ref().map(|world| &world.name).or(settings.world_name.as_ref());
            let same_session = elsewhere
                .iter()
                .find(|world| self.ours.as_ref().is_some_and(|ours| ours.session_id == world.session_id));
            // A namesake that was open beside ours is another world.
            let mut namesakes = elsewhere.iter().filter(|world| Some(&world.name) == name);
            if is_connected {
                self.others.extend(elsewhere.iter().map(|world| world.session_id.clone()));
            } else if let Some(world) =
                same_session.or_else(|| namesakes.find(|world| !self.others.contains(&world.session_id)))
            {
                return world.endpoint.clone();
            }
        }
        std::future::pending().await
    }
}

impl Bridge {
    /// Syncs now and after every save, through lost connections and restarted worlds, until the future is dropped.
    ///
    /// Each sync is reported to the observer as [`Event::Synced`]. Only an error that waiting cannot cure ends it.
    pub async fn watch(&mut self) -> Result<Infallible> {
        let (mut watcher, mut finder) = (Watcher::new()?, Finder::new(&self.settings));
        let mut started = Instant::now();
        let first = self.load(self.settings.options.clone()).await;
        let mut loaded: Option<Loaded> = first.inspect_err(|error| self.tell(Event::SourceUnreadable(error))).ok();
        let (mut is_behind, mut is_disconnected) = (true, false);
        loop {
            if let Some(loaded) = loaded.as_mut().filter(|_| is_behind) {
                watcher.follow(&self.files);
                match self.catch_up(loaded, None, Some(&mut watcher)).await {
                    Ok(report) => {
                        (is_behind, is_disconnected) = (false, false);
                        self.tell(Event::Synced(&Report { duration: started.elapsed(), ..report }));
                    }
                    Err(error @ Error::Link(_)) if !is_disconnected => {
                        is_disconnected = true;
                        self.tell(Event::Disconnected(&error));
                    }
                    Err(Error::Link(_)) => {}
                    Err(error @ Error::Refused { .. }) => {
                        (is_behind, is_disconnected) = (false, false);
                        self.tell(Event::Refused(&error));
                    }
                    Err(error @ Error::Source(_)) => {
                        is_behind = false;
                        self.tell(Event::SourceUnreadable(&error));
                    }
                    Err(error) => return Err(error),
                }
            }
            watcher.follow(&self.files);
            let client = self.session.as_ref().map(|(_, session)| session.world.client.clone());
            tokio::select! {
                Some(()) = Watcher::next_save(Some(&mut watcher), &self.files) => {
                    started = Instant::now();
                    let options = loaded.as_ref().map_or(&self.settings.options, |loaded| &loaded.options).clone();
                    if let Some(newer) = self.reload(options, Some(&mut watcher)).await {
                        discard(loaded.replace(newer));
                        is_behind = true;
                    }
                }
                Some(error) = async { Some(client.as_ref()?.closed().await) } => {
                    (self.session, is_behind, is_disconnected) = (None, true, true);
                    self.tell(Event::Disconnected(&error.into()));
                }
                endpoint = finder.moved(&self.settings, !is_disconnected) => self.settings.endpoint = endpoint,
                () = sleep(RECONNECT), if is_disconnected => started = Instant::now(),
            }
        }
    }
}
