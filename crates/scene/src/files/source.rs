//! Reading one version of a file.

use std::fs::File;
use std::io::{self, Read, Take};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::cache::Spoiled;
use super::{FileHashes, FileStamp, Unpacked, lock, unreadable};
use crate::{AssetError, ContentId};

/// Windows' error for a file that another program has open and does not share.
const SHARING_VIOLATION: i32 = 32;
const WAIT_FOR_WRITER: Duration = Duration::from_secs(5);

/// Closing a file need not change its stamp, so a watch that gave up on one would never look again.
fn open_when_free(path: &Path) -> io::Result<File> {
    let started = Instant::now();
    loop {
        let file = File::open(path);
        let is_held =
            cfg!(windows) && file.as_ref().is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION));
        if !is_held || started.elapsed() > WAIT_FOR_WRITER {
            return file;
        }
        std::thread::sleep(WAIT_FOR_WRITER / 100);
    }
}

/// One version of a file, not read yet.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub(super) path: PathBuf,
    pub(super) stamp: FileStamp,
    pub(super) hashes: FileHashes,
    pub(super) _unpacked: Option<Unpacked>,
    /// Of the cached result that it belongs to.
    pub(super) spoiled: Option<Spoiled>,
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
            Ok(_) => Err(self.failure(&"it changed while being read")),
            Err(error) => Err(self.failure(&error)),
        }
    }

    fn failure(&self, cause: &dyn std::fmt::Display) -> AssetError {
        self.note_failure();
        unreadable(&self.path, cause)
    }

    /// The cause may pass without a change of the stamp, so nothing that was made of the file is used again.
    #[doc(hidden)]
    pub fn note_failure(&self) {
        self.spoiled.iter().for_each(Spoiled::set);
    }

    /// For a file too large to read at once. Call [`check_unchanged`](Self::check_unchanged) afterwards.
    ///
    /// Ends at [`size`](Self::size), since some of the system's files claim to be empty and never end.
    pub fn reader(&self) -> io::Result<Take<File>> {
        Ok(open_when_free(&self.path).inspect_err(|_| self.note_failure())?.take(self.size()))
    }

    /// The first 64 bytes, which say what kind of file it is.
    pub fn start(&self) -> Result<Vec<u8>, AssetError> {
        self.read_up_to(64)
    }

    /// The path with links followed. Its name is the only evidence for a format that has no signature.
    #[doc(hidden)]
    pub fn real_path(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    fn read_up_to(&self, length: u64) -> Result<Vec<u8>, AssetError> {
        let read = || -> io::Result<Vec<u8>> {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(length.try_into().unwrap_or(usize::MAX))?;
            self.reader()?.take(length).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(|error| self.failure(&error))
    }

    /// The whole file.
    pub fn read(&self) -> Result<Bytes, AssetError> {
        let bytes = self.read_up_to(self.size())?;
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
        self.reader().and_then(|file| hasher.update_reader(file).map(drop)).map_err(|error| self.failure(&error))?;
        self.check_unchanged()?;
        let id = ContentId::from_hasher(&hasher);
        if settled {
            lock(&self.hashes.0).insert(self.path.clone(), (self.stamp, id));
        }
        Ok(id)
    }
}
