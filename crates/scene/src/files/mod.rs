//! File access that records what a scene depends on, so that a watcher knows what to follow.

mod bounds;
mod cache;
mod links;
mod listing;
mod project;
mod shares;
mod source;
mod stamp;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub use self::bounds::is_texture_folder;
pub use self::cache::{ImportCache, Version};
use self::cache::{Journal, Reading};
use self::listing::Listing;
use self::project::Project;
pub use self::project::{Withheld, as_typed};
pub use self::shares::is_remote;
pub use self::source::SourceFile;
pub use self::stamp::{FileStamp, RecentStamps};
use crate::{AssetError, ContentId, limits};

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Hashes of files seen before, so that an unchanged file is not read again. Clones share their contents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileHashes(Arc<Mutex<BTreeMap<PathBuf, (FileStamp, ContentId)>>>);

impl FileHashes {
    /// Forgets every file that `keep` declines.
    pub fn retain(&self, keep: impl Fn(&Path) -> bool) {
        lock(&self.0).retain(|path, _| keep(path));
    }
}

/// A file's absolute path, and its stamp.
type Stamped = Result<(PathBuf, FileStamp), AssetError>;

/// Owns a temporary folder, which goes when the last file that was opened in it does.
type Unpacked = Arc<dyn std::fmt::Debug + Send + Sync + std::panic::RefUnwindSafe>;

/// The way importers reach files. Clones share their record.
///
/// Only regular files within the size limit are opened. During an import, a file outside the scene's project is refused
/// and reported unless its folder is [allowed](Self::allowing). So is a path to another computer or to a device.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// By absolute paths, as strings since those are quicker to compare.
    opened: Arc<Mutex<HashMap<OsString, Option<FileStamp>>>>,
    /// Those of `opened` that stand for a listing.
    listed: Arc<Mutex<HashMap<OsString, Listing>>>,
    hashes: FileHashes,
    /// Set for the paths that a scene asks for, as against those that the user gives.
    project: Option<Arc<Project>>,
    /// What may be read beside the project, with links followed.
    allowed: Arc<Vec<PathBuf>>,
    /// For each folder that was asked about, whether it is local and may be read.
    cleared_folders: Arc<Mutex<HashMap<OsString, bool>>>,
    cache_folder: Option<Arc<Path>>,
    unpacked: Option<Unpacked>,
    /// They stay as long as the record, for importers that hand a path to another program later.
    archives: Arc<Mutex<Vec<Unpacked>>>,
    reading: Option<Reading>,
    recent: RecentStamps,
    /// Set within work whose result is to be cached.
    journal: Option<Arc<Journal>>,
}

impl Files {
    /// An empty record that looks hashes up in `hashes`, and adds to them.
    #[doc(hidden)]
    pub fn with_hashes(hashes: FileHashes, cache_folder: Option<&Path>) -> Self {
        Self { hashes, cache_folder: cache_folder.map(Arc::from), ..Self::default() }
    }

    /// Where an importer may keep things between runs, in a folder of its own. They may be gone at any time.
    pub fn cache_folder(&self) -> Option<&Path> {
        self.cache_folder.as_deref()
    }

    /// The same, with an empty record.
    #[doc(hidden)]
    #[must_use]
    pub fn with_new_record(&self) -> Self {
        Self { opened: Arc::default(), listed: Arc::default(), archives: Arc::default(), ..self.clone() }
    }

    /// Notes a dependency on `path`, also if it is absent, without reading it yet.
    pub fn open(&self, path: &Path) -> Result<SourceFile, AssetError> {
        let (path, stamp) = self.observe_stamp(path, Self::record_allowed_stamp)?;
        limits::FILE.check("it", stamp.length).map_err(|cause| unreadable(&path, &cause))?;
        let spoiled = self.journal.as_ref().map(|journal| journal.spoiled.clone());
        Ok(SourceFile { path, stamp, hashes: self.hashes.clone(), _unpacked: self.unpacked.clone(), spoiled })
    }

    /// Notes a dependency on a file that may not be needed. Gives its absolute path and its stamp if it is there.
    #[doc(hidden)]
    pub fn watch(&self, path: &Path) -> Result<(PathBuf, FileStamp), AssetError> {
        self.observe_stamp(path, Self::record_stamp)
    }

    fn observe_stamp(&self, path: &Path, record: fn(&Self, &Path) -> Stamped) -> Stamped {
        let (path, stamp) = self.observe(path, record)?;
        if self.journal.is_some() && !self.can_cache_by(&stamp) {
            self.forbid_caching();
        }
        Ok((path, stamp))
    }

    /// For a reading that starts right after those stamps were taken, and so need not ask for them again.
    #[doc(hidden)]
    #[must_use]
    pub fn after(self, recent: RecentStamps) -> Self {
        Self { recent, ..self }
    }

    /// The stamp of the file at the absolute `path`. No dependency is noted.
    #[doc(hidden)]
    pub fn stamp_of(&self, path: &Path) -> io::Result<FileStamp> {
        self.recent.stamp(path).map_or_else(|| FileStamp::of(path), Ok)
    }

    fn record_allowed_stamp(&self, path: &Path) -> Stamped {
        if let Some(stamp) = self.cleared_stamp(path) {
            self.record(path, Some(stamp));
            return Ok((path.into(), stamp));
        }
        let (path, stamp) = self.record_stamp(path)?;
        self.refuse_outside(&path).map(|()| (path, stamp))
    }

    /// Notes a dependency on the file at the absolute `path`, which was read in another way while it had this stamp.
    #[doc(hidden)]
    pub fn note_read(&self, path: &Path, stamp: Option<FileStamp>) {
        self.forbid_caching();
        self.record(path, stamp);
    }

    fn record(&self, path: &Path, stamp: Option<FileStamp>) {
        lock(&self.opened).entry(path.into()).or_insert(stamp);
    }

    fn record_stamp(&self, path: &Path) -> Stamped {
        let path = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        self.refuse_remote(&path)?;
        let stamp = self.stamp_of(&path);
        self.record(&path, stamp.as_ref().ok().copied());
        let stamp = stamp.map_err(|error| unreadable(&path, &error))?;
        Ok((path, stamp))
    }

    /// Notes a dependency on `path` and reads it.
    pub fn read(&self, path: &Path) -> Result<Bytes, AssetError> {
        self.open(path)?.read()
    }

    /// The stamp that one of the [`dependencies`](Self::dependencies) has now.
    #[doc(hidden)]
    pub fn current_stamp(&self, path: &Path) -> Option<FileStamp> {
        let listing = lock(&self.listed).get(path.as_os_str()).cloned();
        listing.map_or_else(|| FileStamp::of(path).ok(), |listing| listing.stamp(path))
    }

    /// Every absolute path asked for, with its stamp at that time, or `None` if it was absent. A listing is
    /// its folder and a name that starts with `*`.
    #[doc(hidden)]
    pub fn dependencies(&self) -> BTreeMap<PathBuf, Option<FileStamp>> {
        lock(&self.opened).iter().map(|(path, stamp)| (path.into(), *stamp)).collect()
    }

    /// The stamp that `path` had, if it is one of the [`dependencies`](Self::dependencies) and spelt as that is.
    #[doc(hidden)]
    pub fn recorded_stamp(&self, path: &Path) -> Option<Option<FileStamp>> {
        lock(&self.opened).get(path.as_os_str()).copied()
    }

    /// The dependencies that have changed, with the stamps that they have now; and what was seen of the others. The
    /// file system is not asked about those that `trusted` shows unchanged.
    #[doc(hidden)]
    pub fn changes(&self, trusted: &RecentStamps) -> (BTreeMap<PathBuf, Option<FileStamp>>, RecentStamps) {
        let (mut changes, mut unchanged) = (BTreeMap::new(), Vec::new());
        #[expect(clippy::iter_over_hash_type, reason = "both results are maps")]
        for (path, &seen) in &*lock(&self.opened) {
            let known = trusted.stamp(path.as_ref()).filter(|&stamp| Some(stamp) == seen);
            let plain = known.or_else(|| FileStamp::of_plain_file(path.as_ref()));
            let now = plain.or_else(|| self.current_stamp(path.as_ref()));
            if now == seen {
                unchanged.extend(plain.map(|stamp| (path.clone(), stamp)));
            } else {
                changes.insert(path.into(), now);
            }
        }
        (changes, RecentStamps::new(unchanged))
    }

    /// The folders that the dependencies are in, or would be in.
    #[doc(hidden)]
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let opened = lock(&self.opened);
        let folders = opened.keys().filter_map(|path| Path::new(path).parent());
        folders.map(Path::as_os_str).collect::<HashSet<_>>().into_iter().map(PathBuf::from).collect()
    }
}

fn unreadable(path: &Path, cause: &dyn std::fmt::Display) -> AssetError {
    AssetError::new(format!("cannot read the file: {cause}: {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn absent_files_are_dependencies_too() {
        let folder = tempfile::tempdir().unwrap();
        let files = Files::default();
        let error = files.read(&folder.path().join("wood.png")).unwrap_err();
        assert!(error.to_string().ends_with("wood.png"));
        assert_eq!(files.dependencies(), BTreeMap::from([(folder.path().join("wood.png"), None)]));
    }

    #[test]
    fn a_file_saved_after_it_was_opened_is_not_read_as_the_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("wood.png");
        fs::write(&path, "oak").unwrap();
        let file = Files::default().open(&path).unwrap();
        assert_eq!(file.content_id(), Ok(ContentId::of(b"oak")));
        fs::write(&path, "birch").unwrap();
        assert!(file.read().unwrap_err().to_string().contains("changed while being read"));
    }
}
