//! A temporary folder that goes even if its process is killed: the next one to unpack something removes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "resobridge-unpacked-";
/// Locked while the folder is in use, and empty until then.
const LOCK: &str = "in-use";

#[derive(Debug)]
pub struct Temporary {
    // Windows cannot remove the folder while this is open, so it comes first.
    _lock: File,
    folder: TempDir,
}

impl Temporary {
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        let mut lock = File::create_new(folder.path().join(LOCK))?;
        lock.lock()?;
        lock.write_all(b"\n")?;
        folder.path().parent().into_iter().for_each(remove_abandoned);
        Ok(Self { _lock: lock, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let lock = entry.path().join(LOCK);
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && lock.symlink_metadata().is_ok_and(|about| about.is_file() && about.len() > 0);
        if is_ours && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok()) {
            // Another user's cannot be removed, and is theirs to keep.
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_nobody_holds_is_removed() {
        let (held, Temporary { _lock: lock, folder: abandoned }) =
            (Temporary::new().unwrap(), Temporary::new().unwrap());
        drop(lock);
        Temporary::new().unwrap();
        assert_eq!((held.path().exists(), abandoned.path().exists()), (true, false));
    }
}
