//! What is kept on this machine. Nothing here is needed for a correct sync: identity lives in the world.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use resobridge_scene::{FileHashes, Files};

/// The hashes of a scene's files, so that a restart need not read them.
pub(crate) struct HashCache {
    home: Option<PathBuf>,
    path: Option<PathBuf>,
    hashes: FileHashes,
    saved: Vec<u8>,
}

impl HashCache {
    /// A cache that is missing or unreadable is an empty one.
    pub fn open(home: Option<&Path>, source_key: &str) -> Self {
        let path = home.map(|home| Self::path(home, source_key));
        let saved = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Self { home: home.map(Path::to_owned), path, hashes: serde_json::from_slice(&saved).unwrap_or_default(), saved }
    }

    pub fn path(home: &Path, source_key: &str) -> PathBuf {
        home.join("file-hashes-1").join(format!("{source_key}.json"))
    }

    pub fn files(&self) -> Files {
        Files::with_hashes(self.hashes.clone(), self.home.as_deref())
    }

    /// Keeps the hashes of the files in use. Failing to only makes the next start slower.
    pub fn save(&mut self, in_use: &Files) {
        let dependencies = in_use.dependencies();
        self.hashes.retain(|path| dependencies.contains_key(path));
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
