//! What counts as a scene's project. Every path here has had its links followed.

use std::path::{Path, PathBuf};

/// Folders that a download has beside its model's, as do those with "texture" in their names.
const SIBLINGS: [&str; 5] = ["tex", "maps", "material", "materials", "sourceimages"];
/// What exporters write beside a model, under its name.
const COMPANIONS: [&str; 3] = ["bin", "mtl", "fbm"];
/// Where systems attach further drives.
const MOUNTS: [&str; 4] = ["/mnt", "/media", "/run/media", "/Volumes"];

pub(super) struct Bounds {
    /// The root of the Unity project or git work tree, or else the scene's own file.
    pub key: PathBuf,
    /// The files and folders that belong to the project. None is followed if it is a link.
    pub places: Vec<PathBuf>,
}

impl Bounds {
    /// `folder` is the one that the scene's importer names.
    pub fn around(scene: &Path, folder: &Path) -> Self {
        let own_folders = || scene.ancestors().skip(1).take_while(|folder| !is_too_wide(folder));
        let unity = own_folders().find(|folder| is_unity_project(folder, scene));
        let work_tree = own_folders().find(|folder| folder.join(".git").exists());
        let mut places: Vec<PathBuf> = [scene].into_iter().chain(unity).chain(work_tree).map(PathBuf::from).collect();
        if is_too_wide(folder) {
            places.extend(own_folders().last().map(PathBuf::from));
            places.extend(COMPANIONS.map(|extension| scene.with_extension(extension)));
        } else {
            places.push(folder.into());
            places.extend(siblings(folder));
        }
        Self { key: unity.or(work_tree).unwrap_or(scene).into(), places }
    }
}

fn is_unity_project(folder: &Path, scene: &Path) -> bool {
    let holds_scene = ["Assets", "Packages"].iter().any(|name| scene.starts_with(folder.join(name)));
    holds_scene && (folder.join("ProjectSettings").is_dir() || scene.with_added_extension("meta").is_file())
}

fn siblings(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.parent().filter(|parent| !is_too_wide(parent)).and_then(|parent| parent.read_dir().ok());
    let mut found: Vec<PathBuf> = entries
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| is_texture_folder(path))
        .collect();
    found.sort();
    found
}

/// Whether it is a folder with a name under which downloads keep their textures.
pub fn is_texture_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    (name.contains("texture") || SIBLINGS.contains(&name.as_str())) && path.is_dir()
}

/// Whether the folder is a drive, is someone's home folder, or holds one.
pub(super) fn is_too_wide(folder: &Path) -> bool {
    let holds_homes = |folder: &Path| {
        let is_named = |name| folder.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        (is_named("home") || is_named("Users")) && folder.parent().is_some_and(is_drive)
    };
    let own_home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
    own_home.is_some_and(|home| home.starts_with(folder))
        || is_drive(folder)
        || folder.ancestors().take(2).any(holds_homes)
}

fn is_drive(folder: &Path) -> bool {
    let Some(parent) = folder.parent() else { return true };
    MOUNTS.iter().map(Path::new).any(|mounts| {
        mounts.starts_with(folder) || folder.starts_with(mounts) && device_of(folder) != device_of(parent)
    })
}

#[cfg(unix)]
fn device_of(folder: &Path) -> Option<u64> {
    folder.metadata().ok().as_ref().map(std::os::unix::fs::MetadataExt::dev)
}

#[cfg(not(unix))]
fn device_of(_: &Path) -> Option<u64> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn drives_and_everyones_home_folder_are_too_wide() {
        for folder in ["/", "/home", "/home/someone", "/Users/someone", "/mnt", "/Volumes"] {
            assert!(is_too_wide(Path::new(folder)), "{folder}");
        }
        for folder in ["/home/someone/chair", "/srv/home/chair"] {
            assert!(!is_too_wide(Path::new(folder)), "{folder}");
        }
    }
}
