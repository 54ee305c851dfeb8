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

/// Events only say when and where to look. What has changed is told by the files' stamps, so a save by rename, a file
/// that appears, and a save during the import are all the same thing.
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
    /// What the last look saw, and when every file is to be looked at again.
    recent: RecentStamps,
    next_poll: Instant,
}

#[derive(Default)]
struct Events {
    /// The paths that events have named since the last look.
    named: BTreeSet<PathBuf>,
    /// Those of them that are news. `None` if there was no event.
    touched: Option<BTreeSet<PathBuf>>,
    /// Whether the system has failed to say what an event was about.
    has_gaps: bool,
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
            recent: RecentStamps::default(),
            next_poll: Instant::now(),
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
            self.next_poll = Instant::now();
            if self.unsettled.is_none() {
                self.next_look = self.next_poll;
            }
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
            let changes = self.look(files);
            let is_saved = self.unsettled.take().is_some_and(|previous| previous == changes);
            if is_saved || changes.is_empty() {
                lock(&self.events).renamed.clear();
                self.next_look = self.next_poll;
            } else {
                self.wait_out(changes);
            }
            if is_saved {
                return self.recent.clone();
            }
        }
    }

    /// The files that have changed. While events account for all that is known of a save, it spares the others a look.
    fn look(&mut self, files: &Files) -> Stamps {
        let (named, has_gaps) = lock(&self.events).take_named();
        // Any other path may be a folder that has moved, or a file under another spelling.
        let is_understood = |path: &PathBuf| {
            files.recorded_stamp(path).is_some()
                || !(path.exists() || self.folders.iter().any(|folder| folder.starts_with(path)))
        };
        let is_told = self.unsettled.as_ref().is_some_and(|changes| changes.keys().all(|path| named.contains(path)));
        if is_told && !has_gaps && Instant::now() < self.next_poll && named.iter().all(is_understood) {
            self.recent.forget(&named);
        } else {
            (self.recent, self.next_poll) = (RecentStamps::default(), Instant::now() + POLL);
        }
        let changes;
        (changes, self.recent) = files.changes(&self.recent);
        changes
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
    /// Also says whether there were gaps.
    fn take_named(&mut self) -> (BTreeSet<PathBuf>, bool) {
        self.touched = None;
        (std::mem::take(&mut self.named), std::mem::take(&mut self.has_gaps))
    }

    fn note(&mut self, mut event: notify::Event) {
        self.has_gaps |= event.paths.is_empty() || event.need_rescan();
        self.named.extend(event.paths.iter().cloned());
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

#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests {
    use std::fs;

    use super::*;

    /// A watcher of `scene.txt` and `textures/wood.txt`, which has had its first look.
    async fn watching() -> (tempfile::TempDir, Watcher, Files) {
        let (top, files) = (tempfile::tempdir().unwrap(), Files::default());
        fs::create_dir_all(top.path().join("project/textures")).unwrap();
        for name in ["project/scene.txt", "project/textures/wood.txt"] {
            fs::write(top.path().join(name), "old").unwrap();
        }
        fs::hard_link(top.path().join("project/textures/wood.txt"), top.path().join("elsewhere.txt")).unwrap();
        read_both(top.path(), &files);
        let mut watcher = Watcher::new(None).unwrap();
        watcher.follow(&files);
        timeout(QUIET, Watcher::next_save(Some(&mut watcher), &files)).await.unwrap_err();
        (top, watcher, files)
    }

    /// The sizes that they have by the stamps.
    fn read_both(top: &Path, files: &Files) -> [Option<u64>; 2] {
        ["scene.txt", "textures/wood.txt"].map(|name| Some(files.open(&top.join("project").join(name)).ok()?.size()))
    }

    async fn next_reading(watcher: &mut Watcher, files: &Files) -> Files {
        Files::default().after(timeout(POLL * 10, Watcher::next_save(Some(watcher), files)).await.unwrap().unwrap())
    }

    #[tokio::test]
    async fn a_write_without_an_event_is_found_although_other_saves_keep_coming() {
        let (top, mut watcher, mut files) = watching().await;
        fs::write(top.path().join("elsewhere.txt"), "newer").unwrap();
        let started = Instant::now();
        for length in 10.. {
            fs::write(top.path().join("project/scene.txt"), "x".repeat(length)).unwrap();
            files = next_reading(&mut watcher, &files).await;
            let [scene, wood] = read_both(top.path(), &files);
            assert_eq!(scene, Some(length as u64));
            if wood == Some(5) {
                break;
            }
            assert!(started.elapsed() < POLL * 10);
        }
    }

    #[tokio::test]
    async fn a_file_with_two_paths_is_saved_under_both() {
        let (top, mut watcher, files) = watching().await;
        let paths = ["project/scene.txt", "project/textures/../scene.txt"].map(|path| top.path().join(path));
        files.open(&paths[1]).unwrap();
        watcher.follow(&files);
        timeout(QUIET, Watcher::next_save(Some(&mut watcher), &files)).await.unwrap_err();
        fs::write(&paths[0], "newer").unwrap();
        let files = next_reading(&mut watcher, &files).await;
        assert_eq!(paths.map(|path| files.open(&path).unwrap().size()), [5, 5]);
    }

    #[tokio::test]
    async fn a_folder_that_moves_during_a_save_is_part_of_it() {
        let (top, mut watcher, files) = watching().await;
        fs::rename(top.path().join("project/textures"), top.path().join("away")).unwrap();
        fs::write(top.path().join("project/scene.txt"), "newer").unwrap();
        assert_eq!(read_both(top.path(), &next_reading(&mut watcher, &files).await), [Some(5), None]);
    }
}
