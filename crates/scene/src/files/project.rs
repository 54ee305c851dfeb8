//! Where a scene's references may lead: never to another computer, and not out of its project folder unnoticed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Files, lock, unreadable};
use crate::{AssetError, Diagnostic};

/// More than any system follows for one path.
const MAX_LINKS: usize = 64;

#[derive(Debug)]
pub(super) struct Project {
    /// Absolute, as the user spelt it.
    folder: PathBuf,
    /// With links followed.
    real_folder: PathBuf,
    entry: PathBuf,
    /// The files that were opened, but for the entry.
    used: Mutex<BTreeSet<PathBuf>>,
}

impl Project {
    pub fn note(&self, path: &Path) {
        if path != self.entry {
            lock(&self.used).insert(path.to_owned());
        }
    }

    /// Links are read rather than followed, since merely looking at a share makes Windows log in to it.
    fn check_local(&self, path: &Path, links_left: &mut usize) -> Result<(), &'static str> {
        let is_own =
            |share: &String| [&self.folder, &self.real_folder].iter().any(|own| share_of(own).as_ref() == Some(share));
        if share_of(path).is_some_and(|share| !is_own(&share)) {
            return Err("a scene may not refer to another computer or a device (copy the file beside the scene)");
        }
        let unknown: Vec<&Path> = path.ancestors().take_while(|place| !self.folder.starts_with(place)).collect();
        for place in unknown.into_iter().rev() {
            if let Ok(target) = place.read_link() {
                *links_left = links_left.checked_sub(1).ok_or("its links go round in a circle")?;
                self.check_local(&place.parent().unwrap_or(place).join(target), links_left)?;
            }
        }
        Ok(())
    }
}

/// Whether Windows would take this for a path to another computer or to a device.
pub fn is_remote(path: &Path) -> bool {
    share_of(path).is_some()
}

/// The `host/share` or device that a path starts with. It is the same on every system, so that a scene is too.
fn share_of(path: &Path) -> Option<String> {
    let text = path.to_string_lossy().replace('\\', "/").to_lowercase();
    let rest = match text.strip_prefix("//?/").or(text.strip_prefix("/??/")) {
        Some(local) if local.get(1..2) == Some(":") || local.starts_with("volume{") => return None,
        Some(other) => other.strip_prefix("unc/").unwrap_or(&text),
        None => text.strip_prefix("//")?,
    };
    Some(rest.split('/').filter(|part| !part.is_empty()).take(2).collect::<Vec<_>>().join("/"))
}

#[doc(hidden)]
impl Files {
    /// The same record, for the references of the scene at `entry`. `None` if this already serves a scene, as when one
    /// includes another.
    pub fn for_project(&self, entry: &Path, folder: &Path) -> Option<Self> {
        let absolute = |path: &Path| std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
        self.project.is_none().then(|| {
            let folder = absolute(folder);
            let real_folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
            let project = Project { folder, real_folder, entry: absolute(entry), used: Mutex::default() };
            Self { project: Some(Arc::new(project)), ..self.clone() }
        })
    }

    /// Fails if `path` leads to another computer or a device. Ask before touching a scene's path in any other way.
    pub fn check_local(&self, path: &Path) -> Result<(), AssetError> {
        let Some(project) = &self.project else { return Ok(()) };
        let absolute = std::path::absolute(path).map_err(|error| unreadable(path, &error))?;
        project.check_local(&absolute, &mut { MAX_LINKS }).map_err(|cause| unreadable(path, &cause))
    }

    /// Whether a path whose links have been followed is within the project folder.
    pub fn is_in_project(&self, real_path: &Path) -> bool {
        self.project.as_ref().is_some_and(|project| real_path.starts_with(&project.real_folder))
    }

    /// One warning for each folder outside the project from which files were opened.
    pub fn outside_references(&self) -> Vec<Diagnostic> {
        let Some(project) = &self.project else { return Vec::new() };
        let real_entry = project.entry.canonicalize().ok();
        let mut names = BTreeMap::<PathBuf, BTreeSet<String>>::new();
        for real in lock(&project.used).iter().filter_map(|path| path.canonicalize().ok()) {
            if let Some((folder, name)) = real.parent().zip(real.file_name())
                && !self.is_in_project(&real)
                && Some(&real) != real_entry.as_ref()
            {
                names.entry(folder.into()).or_default().insert(name.to_string_lossy().into());
            }
        }
        let report = |(folder, names): (PathBuf, BTreeSet<String>)| {
            let (names, folder) = (Vec::from_iter(names).join(", "), folder.to_string_lossy());
            let folder = folder.strip_prefix(r"\\?\").unwrap_or(&folder);
            Diagnostic::warning(
                "outside-project",
                format!("the scene uses {names} from outside its folder, in {folder}"),
            )
            .remedy("check that you mean to share this; a scene file in a folder above both makes them one project")
        };
        names.into_iter().map(report).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_share_or_device_is_recognised() {
        let share = |path: &str| share_of(Path::new(path));
        for path in [r"\\nas\art\a.png", "//NAS/Art/a.png", r"/\nas/art", r"\\?\UNC\nas\art\a", r"\??\UNC\nas\art\a"] {
            assert_eq!(share(path).as_deref(), Some("nas/art"), "{path}");
        }
        for path in [r"\\.\pipe\a", r"\\.\COM1", r"\\.\C:\a", r"\\?\GLOBALROOT\Device\Mup\nas\art"] {
            assert!(share(path).is_some_and(|share| share != "nas/art"), "{path}");
        }
        for path in [r"C:\art\a.png", r"\\?\C:\art\a.png", "/art//a.png", "a.png"] {
            assert_eq!(share(path), None, "{path}");
        }
    }
}
