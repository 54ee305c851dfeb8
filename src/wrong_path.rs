//! Tells a user who named the wrong thing as a scene what they may have meant.

use std::path::{Path, PathBuf};

use resobridge_importers::importers;

const ARCHIVES: [&str; 5] = ["rar", "7z", "tar", "gz", "tgz"];

/// Deep enough for a Unity project's `Assets/Pack/Scenes/Level.unity`.
const SEARCH_DEPTH: usize = 4;
const SEARCHED_ENTRIES: usize = 20_000;
const LISTED_SCENES: usize = 8;

/// `None` if `path` is a file that could be a scene, or if there is nothing to suggest.
pub(crate) fn explain(path: &Path) -> Option<String> {
    let (shown, folder) = (path.display(), path.parent()?);
    if path.is_dir() {
        let mut found = scenes_in(path, SEARCH_DEPTH);
        found.truncate(LISTED_SCENES);
        let found: String = found.iter().map(|scene| format!("\n  {}", scene.display())).collect();
        return Some(format!("this is a folder; name a scene's file in it: {shown}{found}"));
    }
    let exists = path.try_exists().ok()?;
    if exists && is_scene(path) {
        return None;
    }
    let siblings = scenes_in(folder, 1);
    let names = siblings.iter().filter_map(|sibling| sibling.file_name()?.to_str());
    let name = path.file_name()?.to_str()?;
    if !exists {
        return Some(format!("there is no such file{}: {shown}", resobridge_schema::nearest(name, names)));
    }
    if has_extension(path, &ARCHIVES) {
        return Some(format!("this is an archive; unpack it, and name the scene's file in it: {shown}"));
    }
    let stem = |name: &str| name.split('.').next().map(str::to_lowercase);
    let meant = names.into_iter().find(|sibling| stem(sibling) == stem(name))?;
    Some(format!("not a kind of scene that can be imported (did you mean {meant}?): {shown}"))
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

fn is_scene(path: &Path) -> bool {
    importers().iter().any(|importer| has_extension(path, importer.extensions()))
}

/// The shallowest first.
fn scenes_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name().into_iter();
    // Unity's cache is large, and holds only other people's samples.
    let entries = walk.filter_entry(|entry| entry.file_name() != "Library").flatten().take(SEARCHED_ENTRIES);
    let mut scenes: Vec<PathBuf> =
        entries.map(walkdir::DirEntry::into_path).filter(|path| is_scene(path) && path.is_file()).collect();
    scenes.sort_by_key(|path| path.components().count());
    scenes
}
