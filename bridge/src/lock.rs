//! Keeps other processes on this machine away from one scene in one world.
//!
//! While a claim of ours may be in the world, the file names its holder and outlives us. So the next sync on this
//! machine knows that claim for a dead one, and need not wait for it to expire.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use same_file::Handle;

use crate::error::{Error, Result};

const LOCK_POLL: Duration = Duration::from_millis(50);
const HOLDER_LETTERS: usize = 8;

/// The system lets go of it if we are killed.
pub(crate) struct SceneLock {
    path: PathBuf,
    file: Handle,
    holder: String,
    may_have_claim: AtomicBool,
}

impl SceneLock {
    /// It is in the temporary folder because two processes need not share a home.
    pub async fn acquire(engine_port: u16, scene: &str, on_waiting: impl FnOnce()) -> Result<Self> {
        let path = std::env::temp_dir().join(format!("resobridge-{engine_port}-{scene}.lock"));
        let mut on_waiting = Some(on_waiting);
        loop {
            match try_lock(&path) {
                Ok(file) => return Ok(Self::new(path, file)),
                Err(TryLockError::WouldBlock) => on_waiting.take().into_iter().for_each(|notify| notify()),
                Err(TryLockError::Error(source)) => {
                    return Err(Error::Local { action: "write a lock file in the temporary folder", source });
                }
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    fn new(path: PathBuf, file: Handle) -> Self {
        let mut holder = String::new();
        let length = file.as_file().take(HOLDER_LETTERS as u64).read_to_string(&mut holder);
        let is_inherited = length.is_ok_and(|length| length == HOLDER_LETTERS);
        if !is_inherited {
            holder = std::iter::repeat_with(fastrand::alphanumeric).take(HOLDER_LETTERS).collect();
        }
        Self { path, file, holder, may_have_claim: is_inherited.into() }
    }

    /// Random, so it tells nothing about this machine.
    pub fn holder(&self) -> &str {
        &self.holder
    }

    pub fn may_have_claim(&self) -> bool {
        self.may_have_claim.load(Ordering::Relaxed)
    }

    /// If the file is another user's, a claim that we leave has to expire.
    pub fn note_claim(&self) {
        if !self.may_have_claim.swap(true, Ordering::Relaxed) {
            let _ = self.file.as_file().write_all(self.holder.as_bytes());
        }
    }

    pub fn note_no_claim(&self) {
        if self.may_have_claim.swap(false, Ordering::Relaxed) {
            let _ = self.file.as_file().set_len(0);
        }
    }
}

fn try_lock(path: &Path) -> std::result::Result<Handle, TryLockError> {
    // Another user's lock file can be locked, but not written.
    let file =
        File::options().read(true).write(true).create(true).truncate(false).open(path).or_else(|_| File::open(path));
    let file = file.and_then(Handle::from_file).map_err(TryLockError::Error)?;
    file.as_file().try_lock()?;
    // The last holder may have deleted the file between our opening and locking it.
    Handle::from_path(path).is_ok_and(|current| current == file).then_some(file).ok_or(TryLockError::WouldBlock)
}

impl Drop for SceneLock {
    fn drop(&mut self) {
        // Windows refuses to open a file whose deletion is pending, which a waiting process would take for an error.
        if cfg!(unix) && !self.may_have_claim() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
