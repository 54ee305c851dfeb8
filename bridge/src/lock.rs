//! Keeps other processes on this machine away from one scene in one world.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

use crate::error::{Error, Result};

const LOCK_POLL: Duration = Duration::from_millis(50);

/// The system lets go of it if we are killed.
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
    // Another user's lock file can be locked, but not written. Windows cannot lock a file opened only to append.
    let file = File::options().read(true).append(true).create(true).open(path).or_else(|_| File::open(path));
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
