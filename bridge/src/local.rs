//! What is kept on this machine. Nothing here is needed for a correct sync: identity lives in the world.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use resobridge_scene::{FileHashes, Files};
use same_file::Handle;

use crate::error::{Error, Result};

const LOCK_POLL: Duration = Duration::from_millis(50);

/// The hashes of a scene's files, so that a restart need not read them.
pub(crate) struct HashCache {
    path: Option<PathBuf>,
    hashes: FileHashes,
    saved: Vec<u8>,
}

impl HashCache {
    /// A cache that is missing or unreadable is an empty one.
    pub fn open(home: Option<&Path>, source_key: &str) -> Self {
        let path = home.map(|home| home.join("file-hashes-1").join(format!("{source_key}.json")));
        let saved = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Self { path, hashes: serde_json::from_slice(&saved).unwrap_or_default(), saved }
    }

    pub fn files(&self) -> Files {
        Files::with_hashes(self.hashes.clone())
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

fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path).map(drop).map_err(io::Error::from)
}

/// Keeps other processes on this machine away from one scene in one world. The system lets go of it if we are killed.
pub(crate) struct SceneLock {
    path: PathBuf,
    _file: Handle,
}

impl SceneLock {
    /// It is in the temporary folder because two processes need not share a home.
    pub async fn acquire(engine_port: u16, scene: &str, on_waiting: impl FnOnce()) -> Result<Self> {
        let path = std::env::temp_dir().join(format!("resobridge-{engine_port}-{scene}.lock"));
        let mut on_waiting = Some(on_waiting);
        loop {
            match try_lock(&path) {
                Ok(file) => return Ok(Self { path, _file: file }),
                Err(TryLockError::WouldBlock) => on_waiting.take().into_iter().for_each(|notify| notify()),
                Err(TryLockError::Error(source)) => {
                    return Err(Error::Local { action: "write a lock file in the temporary folder", source });
                }
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }
}

fn try_lock(path: &Path) -> std::result::Result<Handle, TryLockError> {
    // Another user's lock file can be locked, but not written.
    let file = File::options().append(true).create(true).open(path).or_else(|_| File::open(path));
    let file = file.and_then(Handle::from_file).map_err(TryLockError::Error)?;
    file.as_file().try_lock()?;
    // The last holder may have deleted the file between our opening and locking it.
    Handle::from_path(path).is_ok_and(|current| current == file).then_some(file).ok_or(TryLockError::WouldBlock)
}

impl Drop for SceneLock {
    fn drop(&mut self) {
        // Windows refuses to open a file whose deletion is pending, which a waiting process would take for an error.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
