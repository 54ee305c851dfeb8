//! The scene's own file, and the models and scene files that it is composed of.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_bridge::ListedAsset;
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Scene};
use resobridge_scene_file::is_scene_file;

pub struct Model {
    /// Its size is that of its file, and its dependencies are the files that it reads, directly or not.
    pub entry: ListedAsset,
    pub scene: Arc<Scene>,
}

/// The scene at the absolute `path`, which was read through `files`, comes first.
pub fn list(path: &Path, scene: &Arc<Scene>, files: &Files) -> Vec<Model> {
    let path = resolved(path);
    let mut found = vec![(path.clone(), Arc::clone(scene), opened(files, &path))];
    for part in if is_scene_file(&path) { opened(files, &path) } else { BTreeSet::new() } {
        // What cannot be imported is no model, or was reported when the scene was read.
        let files = files.with_new_record();
        if let Ok(scene) = import(&part, &files, &ImportOptions::default()) {
            let needs = opened(&files, &part);
            found.push((part, Arc::new(scene), needs));
        }
    }
    let folder = path.parent().unwrap_or(&path);
    // The sheet gets passed on, so it tells nothing about the rest of the disk.
    let elsewhere = |path: &Path| Path::new("…").join(path.file_name().unwrap_or_default());
    let relative = |path: &PathBuf| {
        path.strip_prefix(folder).map_or_else(|_| elsewhere(path), Path::to_owned).display().to_string()
    };
    let name = |path: &PathBuf| format!("Model: {}", relative(path));
    let model = |(path, scene, needs): &(PathBuf, Arc<Scene>, BTreeSet<PathBuf>)| {
        let mut entry = ListedAsset::default();
        (entry.name, entry.kind) = (name(path), "model".to_owned());
        entry.bytes = path.metadata().map_or(0, |metadata| metadata.len());
        entry.dependencies = needs.iter().map(relative).collect();
        entry.users = found.iter().filter(|(_, _, needs)| needs.contains(path)).map(|(user, ..)| name(user)).collect();
        Model { entry, scene: Arc::clone(scene) }
    };
    found.iter().map(model).collect()
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Those that exist and may be read, other than `own`.
fn opened(files: &Files, own: &Path) -> BTreeSet<PathBuf> {
    files
        .dependencies()
        .keys()
        .filter(|path| files.may_read(path))
        .map(|path| resolved(path))
        .filter(|path| path.is_file() && path != own)
        .collect()
}
