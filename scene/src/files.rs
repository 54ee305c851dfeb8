//! File access that records what a scene depends on, so that a watcher knows what to follow.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{AssetError, ContentId};

/// A file younger than this could be written again without its time changing, so its hash is not remembered.
const CLOCK_RESOLUTION: Duration = Duration::from_secs(2);

/// What the file system says about a file. A save changes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileStamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Tells apart files that a copy gave the same modification time.
    changed: Option<SystemTime>,
}

impl FileStamp {
    /// The stamp of the regular file at `path`.
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        Ok(Self { length: metadata.len(), modified: metadata.modified().ok(), changed: change_time(&metadata) })
    }

    /// A hash of the names stands in for the length.
    fn of_listing(paths: &[PathBuf]) -> Self {
        let hash = paths.iter().fold(ContentId::of(&[]), |hash, path| hash.and(path.as_os_str().as_encoded_bytes()));
        Self { length: u128::from_le_bytes(*hash.as_bytes()) as u64, modified: None, changed: None }
    }

    fn is_settled(&self) -> bool {
        self.modified.max(self.changed).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > CLOCK_RESOLUTION)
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

fn matching(pattern: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = match fs::read_dir(pattern.parent().unwrap_or(pattern)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        entries => entries?.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<_>>()?,
    };
    paths.retain(|path| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        let fits =
            path.extension().zip(pattern.extension()).is_some_and(|(own, wanted)| own.eq_ignore_ascii_case(wanted));
        fits && !is_hidden && !path.is_dir()
    });
    paths.sort();
    Ok(paths)
}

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

/// The way importers reach files. Clones share their record.
#[derive(Clone, Debug, Default)]
pub struct Files {
    opened: Arc<Mutex<BTreeMap<PathBuf, Option<FileStamp>>>>,
    /// Those of `opened` that stand for a listing, as `folder/*.extension`.
    listed: Arc<Mutex<BTreeSet<PathBuf>>>,
    hashes: FileHashes,
}

impl Files {
    /// The largest file that is read, in bytes.
    pub const MAX_FILE_BYTES: u64 = 4 << 30;

    /// An empty record that looks hashes up in `hashes`, and adds to them.
    pub fn with_hashes(hashes: FileHashes) -> Self {
        Self { hashes, ..Self::default() }
    }

    /// Notes a dependency on `path`, also if it is absent, without reading it yet.
    pub fn open(&self, path: &Path) -> Result<SourceFile, AssetError> {
        let path = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        let stamp = FileStamp::of(&path);
        lock(&self.opened).entry(path.clone()).or_insert(stamp.as_ref().ok().copied());
        let stamp = stamp.map_err(|error| unreadable(&path, &error))?;
        if stamp.length > Self::MAX_FILE_BYTES {
            return Err(unreadable(&path, &format!("it is over the limit of {} GiB", Self::MAX_FILE_BYTES >> 30)));
        }
        Ok(SourceFile { path, stamp, hashes: self.hashes.clone() })
    }

    /// Notes a dependency on `path` and reads it.
    pub fn read(&self, path: &Path) -> Result<Bytes, AssetError> {
        self.open(path)?.read()
    }

    /// The files in `folder` with this extension in any letter case, sorted, without hidden ones. Notes a dependency on
    /// which there are. An absent folder is an empty one.
    pub fn list(&self, folder: &Path, extension: &str) -> Result<Vec<PathBuf>, AssetError> {
        let failed =
            |error: io::Error| AssetError::new(format!("cannot read the folder: {error}: {}", folder.display()));
        let pattern = std::path::absolute(folder).map_err(failed)?.join(format!("*.{extension}"));
        let paths = matching(&pattern);
        lock(&self.listed).insert(pattern.clone());
        lock(&self.opened).entry(pattern).or_insert(paths.as_deref().ok().map(FileStamp::of_listing));
        paths.map_err(failed)
    }

    /// The stamp that one of the [`dependencies`](Self::dependencies) has now.
    pub fn current_stamp(&self, path: &Path) -> Option<FileStamp> {
        let is_listing = lock(&self.listed).contains(path);
        if is_listing { matching(path).as_deref().ok().map(FileStamp::of_listing) } else { FileStamp::of(path).ok() }
    }

    /// Every absolute path asked for, with its stamp at that time, or `None` if it was absent. A listing is
    /// `folder/*.extension`.
    pub fn dependencies(&self) -> BTreeMap<PathBuf, Option<FileStamp>> {
        lock(&self.opened).clone()
    }
}

/// One version of a file, not read yet.
#[derive(Clone, Debug)]
pub struct SourceFile {
    path: PathBuf,
    stamp: FileStamp,
    hashes: FileHashes,
}

impl SourceFile {
    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.stamp.length
    }

    /// Fails if the file was saved again since it was opened.
    pub fn check_unchanged(&self) -> Result<(), AssetError> {
        match FileStamp::of(&self.path) {
            Ok(stamp) if stamp == self.stamp => Ok(()),
            Ok(_) => Err(unreadable(&self.path, &"it changed while being read")),
            Err(error) => Err(unreadable(&self.path, &error)),
        }
    }

    /// The whole file.
    pub fn read(&self) -> Result<Bytes, AssetError> {
        let bytes = fs::read(&self.path).map_err(|error| unreadable(&self.path, &error))?;
        self.check_unchanged()?;
        Ok(bytes.into())
    }

    /// Equals [`ContentId::of`] the file's bytes, which are only read if the file is new or changed.
    pub fn content_id(&self) -> Result<ContentId, AssetError> {
        if let Some((_, id)) = lock(&self.hashes.0).get(&self.path).filter(|(stamp, _)| *stamp == self.stamp) {
            return Ok(*id);
        }
        let settled = self.stamp.is_settled();
        let mut hasher = blake3::Hasher::new();
        fs::File::open(&self.path)
            .and_then(|file| hasher.update_reader(file).map(drop))
            .map_err(|error| unreadable(&self.path, &error))?;
        self.check_unchanged()?;
        let id = ContentId::from_hasher(&hasher);
        if settled {
            lock(&self.hashes.0).insert(self.path.clone(), (self.stamp, id));
        }
        Ok(id)
    }
}

fn unreadable(path: &Path, cause: &dyn std::fmt::Display) -> AssetError {
    AssetError::new(format!("cannot read the file: {cause}: {}", path.display()))
}

#[cfg(test)]
mod tests {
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
