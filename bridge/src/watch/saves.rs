//! Notices when a scene's files are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use notify::event::{EventKind, ModifyKind, RenameMode};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use resobridge_scene::{FileStamp, Files};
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
    /// The files that were renamed into place, and not written since.
    renamed: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Stamps that differ from the last reading's, and may still be changing.
    unsettled: Option<Stamps>,
    next_look: Instant,
}

type Stamps = BTreeMap<PathBuf, Option<FileStamp>>;

impl Watcher {
    pub fn new(edits: Option<Arc<Notify>>) -> Result<Self> {
        let stirred = Arc::new(Notify::new());
        let renamed = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let (signal, noted) = (stirred.clone(), renamed.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if !event.as_ref().is_ok_and(|event| event.kind.is_access()) {
                event
                    .into_iter()
                    .for_each(|event| note_renames(event, &mut noted.lock().unwrap_or_else(PoisonError::into_inner)));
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
            renamed,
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
        if !folders.is_subset(&self.folders) {
            self.stirred.notify_one();
        }
        self.folders = folders;
    }

    /// Waits until a file differs from what `files` saw, and has stopped changing. Gives `None` at once without a watcher.
    /// A wait that is cancelled goes on where it was.
    pub async fn next_save(watcher: Option<&mut Self>, files: &Files) -> Option<()> {
        let watcher = watcher?;
        let edits = Arc::clone(&watcher.edits);
        tokio::select! {
            biased;
            () = edits.notified() => watcher.unsettled = None,
            () = watcher.settled_change(files) => {}
        }
        Some(())
    }

    async fn settled_change(&mut self, files: &Files) {
        loop {
            if self.unsettled.is_some() {
                sleep_until(self.next_look).await;
            } else {
                let _ = timeout_at(self.next_look, self.stirred.notified()).await;
                // On Windows even a look at a file makes replacing it fail, so an editor must have finished first.
                let latest = Instant::now() + POLL;
                while cfg!(windows) && timeout(QUIET, self.stirred.notified()).await.is_ok() && Instant::now() < latest
                {
                }
            }
            let previous = self.unsettled.take();
            // The look that ends a wait takes in every file, so the one that starts it need not.
            let first_sign = previous.is_none().then(|| self.changes_by_rename(files)).filter(|own| !own.is_empty());
            let changes = first_sign.unwrap_or_else(|| files.changes());
            let is_saved = previous.is_some_and(|previous| previous == changes);
            let mut renamed = self.renamed.lock().unwrap_or_else(PoisonError::into_inner);
            let quiet = if changes.keys().all(|path| renamed.contains(path)) { QUIET_AFTER_RENAME } else { QUIET };
            if is_saved || changes.is_empty() {
                renamed.clear();
            } else {
                self.unsettled = Some(changes);
            }
            self.next_look = Instant::now() + if self.unsettled.is_some() { quiet } else { POLL };
            if is_saved {
                return;
            }
        }
    }

    fn changes_by_rename(&self, files: &Files) -> Stamps {
        let change = |path: PathBuf| {
            let (seen, now) = (files.recorded_stamp(&path)?, files.current_stamp(&path));
            (seen != now).then_some((path, now))
        };
        let renamed = self.renamed.lock().unwrap_or_else(PoisonError::into_inner).clone();
        renamed.into_iter().filter_map(change).collect()
    }
}

fn note_renames(mut event: notify::Event, renamed: &mut BTreeSet<PathBuf>) {
    match event.kind {
        EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => renamed.extend(event.paths.pop()),
        _ => event.paths.iter().for_each(|path| _ = renamed.remove(path)),
    }
}
