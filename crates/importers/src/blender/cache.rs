//! Recent exports: an unchanged file is not exported again, and of a changed one only the new meshes are.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use resobridge_scene::{FileStamp, Files};

use super::Export;
use super::description::Datum;
use super::run::Job;

/// The latest export is kept whatever its size.
const MAX_BYTES: usize = 512 << 20;

pub type Stamps = Vec<(PathBuf, Option<FileStamp>)>;

/// The oldest comes first.
static EXPORTS: Mutex<VecDeque<(Job, Stamps, Export)>> = Mutex::new(VecDeque::new());

/// Makes `paths` dependencies, present or not, and gives their stamps.
pub fn watch<'a>(paths: impl Iterator<Item = &'a PathBuf>, files: &Files) -> Stamps {
    paths.inspect(|path| _ = files.watch(path)).map(|path| (path.clone(), FileStamp::of(path).ok())).collect()
}

/// The job's last export, if none of the files that went into it has changed.
pub fn find(job: &Job, files: &Files) -> Option<(Export, Stamps)> {
    let exports = EXPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, stamps, export) = exports.iter().find(|(known, ..)| known == job)?;
    (watch(stamps.iter().map(|(path, _)| path), files) == *stamps).then(|| (export.clone(), stamps.clone()))
}

/// The data of the job's last export that the next may use again.
pub fn known_data(job: &Job) -> BTreeMap<String, Arc<Datum>> {
    let exports = EXPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(scene) = exports.iter().find(|(known, ..)| known == job).and_then(|(.., export)| export.scene.as_ref())
    else {
        return BTreeMap::new();
    };
    let mut data = scene.held.clone();
    scene.flawed.iter().for_each(|key| drop(data.remove(key)));
    data
}

pub fn keep(job: Job, stamps: Stamps, export: Export) {
    let size = |export: &Export| {
        let data = export.scene.iter().flat_map(|scene| scene.held.values());
        export.bytes.len() + data.map(|datum| datum.bytes.len()).sum::<usize>()
    };
    let mut exports = EXPORTS.lock().unwrap_or_else(PoisonError::into_inner);
    exports.retain(|(known, ..)| *known != job);
    exports.push_back((job, stamps, export));
    while exports.len() > 1 && exports.iter().map(|(.., export)| size(export)).sum::<usize>() > MAX_BYTES {
        exports.pop_front();
    }
}
