//! Telling whether a file has changed without reading it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::ContentId;

/// A file younger than this could be written again without its time changing, so its hash is not remembered.
pub(super) const CLOCK_RESOLUTION: Duration = Duration::from_secs(2);

/// What the file system says about a file. A save changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    pub(super) length: u64,
    modified: Option<SystemTime>,
    /// Tells apart files that a copy gave the same modification time.
    changed: Option<SystemTime>,
}

/// The stamps that some files had a moment ago. None of those is a link.
#[derive(Clone, Debug, Default)]
pub struct RecentStamps(Arc<HashMap<OsString, FileStamp>>);

impl RecentStamps {
    pub(super) fn new(stamps: Vec<(OsString, FileStamp)>) -> Self {
        Self(Arc::new(stamps.into_iter().collect()))
    }

    /// Leaves out files that may have changed since, and their namesakes: `..` and links give one file many paths.
    pub fn forget(&mut self, paths: &BTreeSet<PathBuf>) {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_ascii_lowercase();
        let names: HashSet<OsString> = paths.iter().map(|path| name(path)).collect();
        Arc::make_mut(&mut self.0).retain(|path, _| !names.contains(&name(path.as_ref())));
    }

    pub(super) fn stamp(&self, path: &Path) -> Option<FileStamp> {
        self.0.get(path.as_os_str()).copied()
    }
}

impl FileStamp {
    /// The stamp of the regular file at `path`.
    pub fn of(path: &Path) -> io::Result<Self> {
        Self::from_metadata(&fs::metadata(path)?)
    }

    /// `None` for a link too.
    pub(super) fn of_plain_file(path: &Path) -> Option<Self> {
        Self::from_metadata(&fs::symlink_metadata(path).ok()?).ok()
    }

    /// Fails unless it describes a regular file.
    pub fn from_metadata(metadata: &fs::Metadata) -> io::Result<Self> {
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Self { length: metadata.len(), modified: metadata.modified().ok(), changed: change_time(metadata) })
    }

    /// A hash of the names stands in for the length.
    pub(super) fn of_listing(paths: &[PathBuf]) -> Self {
        let hash = paths.iter().fold(ContentId::of(&[]), |hash, path| hash.and(path.as_os_str().as_encoded_bytes()));
        Self { length: u128::from_le_bytes(*hash.as_bytes()) as u64, modified: None, changed: None }
    }

    pub(super) fn is_settled(&self) -> bool {
        self.is_older_than(CLOCK_RESOLUTION)
    }

    pub(super) fn is_older_than(&self, least: Duration) -> bool {
        self.modified.max(self.changed).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > least)
    }
}

#[cfg(unix)]
fn change_time(metadata: &fs::Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
fn change_time(metadata: &fs::Metadata) -> Option<SystemTime> {
    metadata.created().ok()
}
