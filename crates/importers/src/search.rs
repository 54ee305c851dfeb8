//! Finding a file by a path that was written on another machine.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use resobridge_scene::Files;

/// How many of a path's last folders are tried below the model's.
const MAX_TAIL: usize = 3;

/// Where downloads keep their textures, from the model's folder.
pub const TEXTURE_FOLDERS: [&str; 2] = ["textures", "../textures"];

/// Tries each path as written, then its last parts, then its file name in each of `subfolders`, all below each of
/// `folders` and in any letter case. An absolute path comes last, so that a copied project uses its own files.
///
/// Every place tried is watched. The error is the place where the file is best put.
pub fn find(paths: &[&str], folders: &[PathBuf], subfolders: &[&str], files: &Files) -> Result<PathBuf, PathBuf> {
    let written = paths.iter().filter(|path| !path.is_empty());
    let decoded = written.clone().map(|path| percent_decode_str(path).decode_utf8_lossy().replace('\\', "/"));
    let mut paths: Vec<String> = written.map(|path| path.replace('\\', "/")).chain(decoded).collect();
    paths.dedup();
    let mut places: Vec<String> = paths.iter().filter(|path| is_relative(path)).cloned().collect();
    for path in &paths {
        let parts: Vec<&str> = path.split(['/', ':']).filter(|part| !["", ".", ".."].contains(part)).collect();
        let tails = (1..=parts.len().min(MAX_TAIL)).map(|length| parts[parts.len() - length..].join("/"));
        places.extend(tails);
        places.extend(
            parts.last().into_iter().flat_map(|name| subfolders.iter().map(move |sub| format!("{sub}/{name}"))),
        );
    }
    let candidates = || places.iter().flat_map(|place| folders.iter().map(move |folder| (folder, place)));
    let mut absolute = paths.iter().map(PathBuf::from).filter(|path| path.is_absolute());
    let mut dead_ends = Vec::new();
    candidates()
        .find_map(|(folder, place)| look_below(folder, place, files).map_err(|end| dead_ends.push(end)).ok())
        .or_else(|| absolute.find(|path| files.watch(path).is_ok()))
        .ok_or_else(|| {
            dead_ends.iter().for_each(|end| watch_for(end, files));
            candidates().next().map(|(folder, place)| folder.join(place)).unwrap_or_default()
        })
}

/// Whether a path with forward slashes starts at no root, drive or scheme.
pub(crate) fn is_relative(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(':')
}

/// The file at the relative path `place`, in any letter case. If there is none, a watch looks again when there may be.
pub fn below(folder: &Path, place: &str, files: &Files) -> Option<PathBuf> {
    look_below(folder, place, files).inspect_err(|dead_end| watch_for(dead_end, files)).ok()
}

/// The place as written is watched. The error is the first step on the way that does not exist.
fn look_below(folder: &Path, place: &str, files: &Files) -> Result<PathBuf, PathBuf> {
    let exact = folder.join(place);
    if files.open(&exact).is_ok() {
        return Ok(exact);
    }
    let place = place.to_owned();
    files.observe(folder, move |files, folder| in_any_case(folder, &place, files))
}

/// All that have one extension share a dependency, so that many missing files cost one look at their folder.
fn watch_for(missing: &Path, files: &Files) {
    let Some(folder) = missing.parent() else { return };
    let ending = |path: &Path| Some(path.extension().or(path.file_name())?.to_string_lossy().to_lowercase());
    if let Some(wanted) = ending(missing) {
        let label = format!("ending in {wanted}");
        files.watch_entries(folder, &label, move |entry| ending(&entry.path()).as_ref() == Some(&wanted));
    }
}

fn in_any_case(folder: &Path, place: &str, files: &Files) -> Result<PathBuf, PathBuf> {
    let local = |path: PathBuf| files.check_local(&Path::new(".").join(&path)).is_ok().then_some(path);
    let entry = |folder: &Path, part: &str| {
        if local(folder.join(part))?.exists() {
            return Some(folder.join(part));
        }
        let names = std::fs::read_dir(Path::new(".").join(folder)).ok()?.flatten().map(|entry| entry.file_name());
        let name = names.filter(|name| name.to_string_lossy().to_lowercase() == part.to_lowercase()).min()?;
        local(folder.join(name))
    };
    let found = place
        .split('/')
        .try_fold(folder.to_owned(), |folder, part| entry(&folder, part).ok_or_else(|| folder.join(part)))?;
    if found.is_file() { Ok(found) } else { Err(found) }
}
