//! Notices when a scene's files are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::event::{EventKind, ModifyKind, RenameMode};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use resobridge_scene::{FileStamp, Files, RecentStamps};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::error::{Error, Result};

/// Files must stand still for this long to count as saved.
const QUIET: Duration = Duration::from_millis(100);

/// A file that was renamed into place is whole. This only lets the other files of the same save follow.
const QUIET_AFTER_RENAME: Duration = Duration::from_millis(8);

/// Network drives and some containers send no events.
const POLL: Duration = Duration::from_secs(2);

/// Events only say when to look. What has changed is told by the files' stamps, so a save by rename, a file that
/// appears, and a save during the import are all the same thing.
pub(crate) struct Watcher {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    stirred: Arc<Notify>,
    /// Tells of edits that are complete, and so are not waited out.
    edits: Arc<Notify>,
    events: Arc<Mutex<Events>>,
    /// Stamps that differ from the last reading's, and may still be changing.
    unsettled: Option<Stamps>,
    next_look: Instant,
}

#[derive(Default)]
struct Events {
    /// The paths that events have named since the last look at every file. `None` if there was no event.
    touched: Option<BTreeSet<PathBuf>>,
    /// The files that were renamed into place, and not written since.
    renamed: BTreeSet<PathBuf>,
}

type Stamps = BTreeMap<PathBuf, Option<FileStamp>>;

impl Watcher {
    pub fn new(edits: Option<Arc<Notify>>) -> Result<Self> {
        let stirred = Arc::new(Notify::new());
        let events = Arc::<Mutex<Events>>::default();
        let (signal, noted) = (stirred.clone(), events.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.as_ref().is_ok_and(|event| event.kind.is_access()) {
                lock(&noted).note(event.unwrap_or_default());
                signal.notify_one();
            }
        });
        let watcher =
            watcher.map_err(|error| Error::Local { action: "watch files", source: std::io::Error::other(error) })?;
        Ok(Self {
            watcher,
            folders: BTreeSet::new(),
            stirred,
            edits: edits.unwrap_or_default(),
            events,
            unsettled: None,
            next_look: Instant::now(),
        })
    }

    /// A folder that cannot be watched is still polled.
    pub fn follow(&mut self, files: &Files) {
        let nearest = |wanted: &PathBuf| wanted.ancestors().find(|folder| folder.is_dir()).map(Path::to_owned);
        let folders: BTreeSet<PathBuf> = files.folders().iter().filter_map(nearest).collect();
        self.folders.difference(&folders).for_each(|folder| _ = self.watcher.unwatch(folder));
        folders
            .difference(&self.folders)
            .for_each(|folder| _ = self.watcher.watch(folder, RecursiveMode::NonRecursive));
        // A save during the import sent no event if its folder is new here.
        if !folders.is_subset(&self.folders) && self.unsettled.is_none() {
            self.next_look = Instant::now();
        }
        self.folders = folders;
    }

    /// Waits until a file differs from what `files` saw, and has stopped changing. Gives `None` at once without a watcher.
    /// A wait that is cancelled goes on where it was.
    pub async fn next_save(watcher: Option<&mut Self>, files: &Files) -> Option<RecentStamps> {
        let watcher = watcher?;
        let edits = Arc::clone(&watcher.edits);
        tokio::select! {
            biased;
            () = edits.notified() => {
                watcher.unsettled = None;
                Some(RecentStamps::default())
            }
            recent = watcher.settled_change(files) => Some(recent),
        }
    }

    async fn settled_change(&mut self, files: &Files) -> RecentStamps {
        loop {
            if self.unsettled.is_some() {
                sleep_until(self.next_look).await;
            } else if let Some(changes) = self.first_sign(files).await {
                self.wait_out(changes);
                continue;
            }
            lock(&self.events).touched = None;
            let (previous, (changes, recent)) = (self.unsettled.take(), files.changes());
            let is_saved = previous.is_some_and(|previous| previous == changes);
            if is_saved || changes.is_empty() {
                lock(&self.events).renamed.clear();
                self.next_look = Instant::now() + POLL;
            } else {
                self.wait_out(changes);
            }
            if is_saved {
                return recent;
            }
        }
    }

    /// Waits for an event that names a changed file. `None` once it is time to look at every file, which takes long in a
    /// large project.
    async fn first_sign(&mut self, files: &Files) -> Option<Stamps> {
        let change = |path: PathBuf| {
            let (seen, now) = (files.recorded_stamp(&path)?, files.current_stamp(&path));
            (seen != now).then_some((path, now))
        };
        loop {
            let _ = timeout_at(self.next_look, self.stirred.notified()).await;
            // On Windows even a look at a file makes replacing it fail, so an editor must have finished first.
            let latest = Instant::now() + POLL;
            while cfg!(windows) && timeout(QUIET, self.stirred.notified()).await.is_ok() && Instant::now() < latest {}
            if Instant::now() >= self.next_look {
                return None;
            }
            let Some(touched) = lock(&self.events).touched.take() else { continue };
            let changes: Stamps = touched.into_iter().filter_map(change).collect();
            if !changes.is_empty() {
                return Some(changes);
            }
            // The event may be about a folder, or spell the file another way.
            self.next_look = self.next_look.min(Instant::now() + QUIET);
        }
    }

    fn wait_out(&mut self, changes: Stamps) {
        let events = lock(&self.events);
        let are_whole = changes.keys().all(|path| events.renamed.contains(path));
        self.next_look = Instant::now() + if are_whole { QUIET_AFTER_RENAME } else { QUIET };
        self.unsettled = Some(changes);
    }
}

impl Events {
    fn note(&mut self, mut event: notify::Event) {
        self.touched.get_or_insert_default().extend(event.paths.iter().cloned());
        match event.kind {
            EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => {
                self.renamed.extend(event.paths.pop());
            }
            _ => event.paths.iter().for_each(|path| _ = self.renamed.remove(path)),
        }
    }
}

fn lock(events: &Mutex<Events>) -> MutexGuard<'_, Events> {
    events.lock().unwrap_or_else(PoisonError::into_inner)
}
