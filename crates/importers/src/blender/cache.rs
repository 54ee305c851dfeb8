//! Recent exports, so that saving a scene does not start Blender again for each model that it uses.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use resobridge_scene::{FileStamp, Files};

use super::Export;
use super::run::Job;

const MAX_BYTES: usize = 512 << 20;

type Stamps = Vec<(PathBuf, Option<FileStamp>)>;

/// The oldest comes first.
static EXPORTS: Mutex<VecDeque<(Job, Stamps, Export)>> = Mutex::new(VecDeque::new());

/// Makes `paths` dependencies, present or not, and gives their stamps.
pub fn watch<'a>(paths: impl Iterator<Item = &'a PathBuf>, files: &Files) -> Stamps {
    paths.inspect(|path| _ = files.watch(path)).map(|path| (path.clone(), FileStamp::of(path).ok())).collect()
}

/// The job's last export, if none of the files that went into it has changed.
pub fn find(job: &Job, files: &Files) -> Option<Export> {
    let exports = EXPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, stamps, export) = exports.iter().find(|(known, ..)| known == job)?;
    (watch(stamps.iter().map(|(path, _)| path), files) == *stamps).then(|| export.clone())
}

pub fn keep(job: Job, stamps: Stamps, export: Export) {
    let mut exports = EXPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    exports.retain(|(known, ..)| *known != job);
    exports.push_back((job, stamps, export));
    while exports.iter().map(|(.., export)| export.bytes.len()).sum::<usize>() > MAX_BYTES {
        exports.pop_front();
    }
}
