//! Finding a file by a path that was written on another machine.

use std::path::{Path, PathBuf};

use resobridge_scene::Files;

/// How many of a path's last folders are tried below the model's.
const MAX_TAIL: usize = 3;

/// Tries each path as written, then its last parts, then its file name in each of `subfolders`, all below each of
/// `folders` and in any letter case. An absolute path comes last, so that a copied project uses its own files.
///
/// Every place tried below `folders` is watched. The error is the place where the file is best put.
pub(super) fn find(
    paths: &[&str],
    folders: &[PathBuf],
    subfolders: &[&str],
    files: &Files,
) -> Result<PathBuf, PathBuf> {
    let paths: Vec<String> = paths.iter().filter(|path| !path.is_empty()).map(|path| path.replace('\\', "/")).collect();
    let is_relative = |path: &&String| !path.starts_with('/') && !path.contains(':');
    let mut places: Vec<String> = paths.iter().filter(is_relative).cloned().collect();
    for path in &paths {
        let parts: Vec<&str> = path.split(['/', ':']).filter(|part| !["", ".", ".."].contains(part)).collect();
        let tails = (1..=parts.len().min(MAX_TAIL)).map(|length| parts[parts.len() - length..].join("/"));
        places.extend(tails);
        places.extend(
            parts.last().into_iter().flat_map(|name| subfolders.iter().map(move |sub| format!("{sub}/{name}"))),
        );
    }
    let candidates = || places.iter().flat_map(|place| folders.iter().map(move |folder| (folder, place)));
    // A path that starts with two slashes names another computer.
    let mut absolute = paths.iter().filter(|path| !path.starts_with("//")).map(PathBuf::from);
    candidates()
        .find_map(|(folder, place)| {
            let exact = folder.join(place);
            if files.open(&exact).is_ok() { Some(exact) } else { in_any_case(folder, place) }
        })
        .or_else(|| absolute.find(|path| path.is_absolute() && path.is_file()))
        .ok_or_else(|| candidates().next().map(|(folder, place)| folder.join(place)).unwrap_or_default())
}

fn in_any_case(folder: &Path, place: &str) -> Option<PathBuf> {
    let found = place.split('/').try_fold(folder.to_owned(), |folder, part| {
        if folder.join(part).exists() {
            return Some(folder.join(part));
        }
        let names = std::fs::read_dir(Path::new(".").join(&folder)).ok()?.flatten().map(|entry| entry.file_name());
        let name = names.filter(|name| name.to_string_lossy().to_lowercase() == part.to_lowercase()).min()?;
        Some(folder.join(name))
    });
    found.filter(|path| path.is_file())
}
