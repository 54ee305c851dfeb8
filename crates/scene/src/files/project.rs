//! Where a scene's references may lead: within its project, and into the folders that the user allowed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::bounds::{Bounds, is_too_wide};
use super::links::{Links, absolute, real};
use super::{FileStamp, Files, Unpacked, lock, shares, unreadable};
use crate::{AssetError, Diagnostic};

/// How many of a folder's files a message names.
const NAMED_FILES: usize = 5;

#[derive(Debug)]
pub(super) struct Project {
    /// The scene's folder as the user spelt it, and with links followed.
    own_folders: [PathBuf; 2],
    key: PathBuf,
    places: Vec<PathBuf>,
    /// By folder, the names of the files that were asked for.
    withheld: Mutex<BTreeMap<PathBuf, BTreeSet<PathBuf>>>,
    links: Links,
}

/// A folder outside the project, from which a scene asked for something and did not get it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Withheld {
    /// With links followed.
    pub folder: PathBuf,
    /// The files in it. There are none if the folder was to be searched.
    pub names: BTreeSet<PathBuf>,
}

impl Withheld {
    /// What to allow when the user agrees: the folder, but of a home folder or a drive only these files.
    pub fn places(&self) -> Vec<PathBuf> {
        if is_too_wide(&self.folder) && !self.names.is_empty() {
            self.names.iter().map(|name| self.folder.join(name)).collect()
        } else {
            vec![self.folder.clone()]
        }
    }

    /// The folder, as a user would type it.
    pub fn shown_folder(&self) -> String {
        as_typed(&self.folder)
    }

    fn diagnostic(&self) -> Diagnostic {
        let names: Vec<_> = self.names.iter().take(NAMED_FILES).map(|name| name.to_string_lossy()).collect();
        let (names, folder) = (names.join(", "), self.shown_folder());
        let message = match self.names.len() {
            0 => format!("a folder outside the scene's project was not searched: {folder}"),
            1..=NAMED_FILES => format!("not read, being outside the scene's project: {names} in {folder}"),
            count => {
                format!(
                    "not read, being outside the scene's project: {names} and {} more in {folder}",
                    count - NAMED_FILES
                )
            }
        };
        Diagnostic::warning("outside-project", message).remedy(remedy(&self.folder))
    }
}

/// Without the prefix that Windows puts before a path whose links were followed.
pub fn as_typed(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text.strip_prefix(r"\\?\") {
        Some(rest) => rest.strip_prefix(r"UNC\").map_or_else(|| rest.to_owned(), |share| format!(r"\\{share}")),
        None => text.into_owned(),
    }
}

fn remedy(folder: &Path) -> String {
    let text = as_typed(folder);
    let argument = if text.chars().all(|own| own.is_alphanumeric() || "/._-".contains(own)) {
        text
    } else if cfg!(windows) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    };
    format!("if everyone in the world may have it, give --allow-folder {argument}")
}

impl Files {
    /// Lets scenes also read what is in and below `folder`, as `--allow-folder` does. The record stays shared.
    #[must_use]
    pub fn allowing(self, folder: impl AsRef<Path>) -> Self {
        self.allowing_places([real(folder.as_ref())])
    }
}

#[doc(hidden)]
impl Files {
    /// The same record, for the references of the scene at `scene`, which its importer places in `folder`. `None` if
    /// this already serves a scene, as when one includes another.
    pub fn for_project(&self, scene: &Path, folder: &Path) -> Option<Self> {
        self.project.is_none().then(|| {
            self.forbid_caching();
            let (real_scene, real_folder) = (real(scene), real(folder));
            let Bounds { key, mut places } = Bounds::around(&real_scene, &real_folder);
            // The user named a link to the scene, whose own files lie where the link leads.
            if let Some(folder) = real_scene.parent().filter(|_| !real_scene.starts_with(&real_folder)) {
                places.extend(Bounds::around(&real_scene, folder).places);
            }
            let own_folders = [absolute(folder), real_folder];
            let links = Links::after(&self.recent);
            let project = Project { own_folders, key, places, withheld: Mutex::default(), links };
            Self { project: Some(Arc::new(project)), cleared_folders: Arc::default(), ..self.clone() }
        })
    }

    /// For the contents of an archive, which are a project of their own in `folder`, and are neither watched nor remembered.
    #[must_use]
    pub fn for_unpacked(&self, folder: &Path, owner: Unpacked) -> Self {
        self.forbid_caching();
        lock(&self.archives).push(Arc::clone(&owner));
        let (own_folders, key) = ([absolute(folder), real(folder)], real(folder));
        let project = Project {
            own_folders,
            places: vec![key.clone()],
            key,
            withheld: Mutex::default(),
            links: Links::default(),
        };
        let (allowed, cache_folder) = (Arc::clone(&self.allowed), self.cache_folder.clone());
        Self { project: Some(Arc::new(project)), allowed, cache_folder, unpacked: Some(owner), ..Self::default() }
    }

    /// As [`allowing`](Self::allowing), for files and folders whose links were followed earlier. One that has become a
    /// link since allows nothing.
    #[must_use]
    pub fn allowing_places(mut self, places: impl IntoIterator<Item = PathBuf>) -> Self {
        self.forbid_caching();
        Arc::make_mut(&mut self.allowed).extend(places);
        Self { cleared_folders: Arc::default(), ..self }
    }

    /// What the user's answers are remembered under: the project's root, or the scene's file if there is no root.
    pub fn project_key(&self) -> Option<&Path> {
        self.project.as_ref().map(|project| project.key.as_path())
    }

    /// Every file and folder that may be read, with links followed. `None` if anything may.
    pub fn readable_places(&self) -> Option<Vec<PathBuf>> {
        self.forbid_caching();
        Some([self.project.as_ref()?.places.as_slice(), &self.allowed].concat())
    }

    /// Fails if `path` leads to another computer or a device. Ask before touching a scene's path in any other way.
    pub fn check_local(&self, path: &Path) -> Result<(), AssetError> {
        self.observe(path, Self::refuse_remote)
    }

    /// Whether `path` is a link. Ask [`check_local`](Self::check_local) first.
    pub fn is_link(&self, path: &Path) -> bool {
        self.project.as_ref().map_or_else(|| path.is_symlink(), |project| project.links.target(path).is_some())
    }

    pub(super) fn refuse_remote(&self, path: &Path) -> Result<(), AssetError> {
        let Some(project) = &self.project else { return Ok(()) };
        let absolute = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        let own: Vec<&Path> = project.own_folders.iter().chain(self.allowed.iter()).map(PathBuf::as_path).collect();
        shares::check_local(&absolute, &own, &project.links).map_err(|cause| unreadable(path, &cause))
    }

    /// Whether a file or folder is in the project or allowed. Nothing is reported.
    pub fn may_read(&self, path: &Path) -> bool {
        self.observe(path, |files, path| files.refuse_remote(path).is_ok() && files.outside(path).is_none())
    }

    /// Fails unless a file or folder is in the project or allowed, and then has it reported.
    pub fn check_allowed(&self, path: &Path) -> Result<(), AssetError> {
        self.observe(path, Self::refuse_outside)
    }

    pub(super) fn refuse_outside(&self, path: &Path) -> Result<(), AssetError> {
        let Some((project, real)) = self.outside(path) else { return Ok(()) };
        let (folder, name) = match real.parent().zip(real.file_name()) {
            Some((folder, name)) if !real.is_dir() => (folder, Some(name.into())),
            _ => (real.as_path(), None),
        };
        lock(&project.withheld).entry(folder.into()).or_default().extend(name);
        Err(unreadable(path, &format_args!("it is outside the scene's project ({})", remedy(folder))).reported())
    }

    /// The stamp of a file that was just seen to be no link, if its folder is local and may be read.
    pub(super) fn cleared_stamp(&self, path: &Path) -> Option<FileStamp> {
        let (stamp, folder) = (self.recent.stamp(path)?, path.parent()?);
        let known = lock(&self.cleared_folders).get(folder.as_os_str()).copied();
        let is_cleared = known.unwrap_or_else(|| {
            let is_cleared = self.refuse_remote(folder).is_ok() && self.outside(folder).is_none();
            *lock(&self.cleared_folders).entry(folder.into()).or_insert(is_cleared)
        });
        is_cleared.then_some(stamp)
    }

    /// Where `path` really leads, if that may not be read.
    fn outside(&self, path: &Path) -> Option<(&Project, PathBuf)> {
        let project = self.project.as_ref()?;
        let is_inside = |real: &Path| project.places.iter().chain(self.allowed.iter()).any(|own| real.starts_with(own));
        if project.links.real_folder_of(path).is_some_and(|folder| is_inside(&folder)) {
            return None;
        }
        Some(real(path)).filter(|real| !is_inside(real)).map(|real| (&**project, real))
    }

    /// What has been refused so far.
    pub fn withheld(&self) -> Vec<Withheld> {
        let folders = self.project.iter().flat_map(|project| lock(&project.withheld).clone());
        folders.map(|(folder, names)| Withheld { folder, names }).collect()
    }

    /// One warning for each folder of [`withheld`](Self::withheld).
    pub fn outside_references(&self) -> Vec<Diagnostic> {
        self.withheld().iter().map(Withheld::diagnostic).collect()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn recent_stamps_open_nothing_outside_the_project() {
        let top = tempfile::tempdir().unwrap();
        let [own, other] = ["own", "other"].map(|name| top.path().join(name));
        for folder in [&own, &other] {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("wood.png"), "oak").unwrap();
        }
        std::os::unix::fs::symlink(other.join("wood.png"), own.join("link.png")).unwrap();
        std::os::unix::fs::symlink(&other, own.join("linked")).unwrap();
        let paths = [own.join("wood.png"), other.join("wood.png"), own.join("link.png"), own.join("linked/wood.png")];
        let in_project = |files: Files| files.for_project(&own.join("room.gltf"), &own).unwrap();
        let opened = |files: &Files| paths.each_ref().map(|path| files.open(path).is_ok());
        let first = in_project(Files::default().allowing(&other));
        assert_eq!(opened(&first), [true; 4]);
        let second = in_project(Files::default().after(first.changes(&Default::default()).1));
        assert_eq!(opened(&second.clone().allowing(&other)), [true; 4]);
        assert_eq!(opened(&second), [true, false, false, false]);
    }
}
