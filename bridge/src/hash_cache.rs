//! What is kept on this machine. Nothing here is needed for a correct sync: identity lives in the world.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use resobridge_scene::{FileHashes, Files, ImportCache};

/// The hashes of a scene's files, so that a restart need not read them.
pub(crate) struct HashCache {
    home: Option<PathBuf>,
    path: Option<PathBuf>,
    hashes: FileHashes,
    saved: Vec<u8>,
    /// Only in memory, and only for a scene that is going to be read again.
    imports: Option<ImportCache>,
}

impl HashCache {
    /// A cache that is missing or unreadable is an empty one.
    pub fn open(home: Option<&Path>, source_key: &str) -> Self {
        let path = home.map(|home| Self::path(home, source_key));
        let saved = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let hashes = serde_json::from_slice(&saved).unwrap_or_default();
        Self { home: home.map(Path::to_owned), path, hashes, saved, imports: None }
    }

    pub fn path(home: &Path, source_key: &str) -> PathBuf {
        home.join("file-hashes-1").join(format!("{source_key}.json"))
    }

    /// From now on, what importers make of each file is kept for the next reading.
    pub fn keep_imports(&mut self) {
        self.imports.get_or_insert_default();
    }

    pub fn files(&self) -> Files {
        self.imports.iter().fold(Files::with_hashes(self.hashes.clone(), self.home.as_deref()), Files::with_cache)
    }

    /// Keeps the hashes of the files in use. Failing to only makes the next start slower.
    pub fn save(&mut self, in_use: &Files) {
        in_use.trim_cache();
        self.hashes.retain(|path| in_use.recorded_stamp(path).is_some());
        let json = serde_json::to_vec(&self.hashes).unwrap_or_default();
        if let Some(path) = self.path.as_ref().filter(|_| json != self.saved) {
            match replace_file(path, &json) {
                Ok(()) => self.saved = json,
                Err(error) => tracing::debug!(%error, "cannot save the file hashes"),
            }
        }
    }
}

pub(crate) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path).map(drop).map_err(io::Error::from)
}
