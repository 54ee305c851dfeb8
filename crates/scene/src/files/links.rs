//! Where paths really lead. One reading of a scene asks the system once about each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::HashMap;

use super::{RecentStamps, lock};

#[derive(Debug, Default)]
pub(super) struct Links {
    recent: RecentStamps,
    targets: Mutex<HashMap<OsString, Option<PathBuf>>>,
    real_folders: Mutex<HashMap<OsString, PathBuf>>,
}

impl Links {
    pub fn after(recent: &RecentStamps) -> Self {
        Self { recent: recent.clone(), ..Self::default() }
    }

    /// What `path` points to, if it is a link.
    pub fn target(&self, path: &Path) -> Option<PathBuf> {
        if self.recent.stamp(path).is_some() {
            return None;
        }
        remembered(&self.targets, path, |path| path.read_link().ok())
    }

    /// Where the folder of `path` really is, if `path` itself is no link.
    pub fn real_folder_of(&self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent().filter(|_| path.file_name().is_some() && path.is_absolute())?;
        // A separator at the end makes the system follow the link that it is asked about.
        let is_plain = path.as_os_str().as_encoded_bytes().ends_with(path.file_name()?.as_encoded_bytes());
        (is_plain && self.target(path).is_none()).then(|| remembered(&self.real_folders, folder, real))
    }
}

fn remembered<T: Clone>(answers: &Mutex<HashMap<OsString, T>>, path: &Path, ask: fn(&Path) -> T) -> T {
    let mut answers = lock(answers);
    match answers.get(path.as_os_str()) {
        Some(known) => known.clone(),
        None => answers.entry(path.into()).or_insert(ask(path)).clone(),
    }
}

pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into())
}

/// With links followed, as far as the path exists.
pub(super) fn real(path: &Path) -> PathBuf {
    let path = absolute(path);
    let resolved = |start: &Path| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone()).components().collect()
}
