//! Which file a path means. Many tables name the same few files, so each path is looked into once.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use resobridge_scene::{Files, is_remote};

use crate::place::Text;

#[derive(Default)]
pub(super) struct Locations {
    /// By the scene file and what it says.
    resolved: HashMap<(OsString, String), PathBuf>,
    identities: HashMap<OsString, PathBuf>,
}

impl Locations {
    /// See [`Text::resolve`].
    pub fn resolve(&mut self, text: &Text, written: &str, files: &Files) -> PathBuf {
        let key = (text.path.clone().into(), written.to_owned());
        self.resolved.entry(key).or_insert_with(|| text.resolve(written, files)).clone()
    }

    /// See [`identity`].
    pub fn identity(&mut self, path: &Path, files: &Files) -> PathBuf {
        if let Some(known) = self.identities.get(path.as_os_str()) {
            return known.clone();
        }
        let found = match path.parent().zip(path.file_name()).filter(|_| path.is_absolute() && !is_remote(path)) {
            Some((folder, name)) => {
                let own = self.identity(folder, files).join(name);
                // Other systems also settle the name's letter case.
                if cfg!(target_os = "linux") && !files.is_link(&own) { own } else { followed(own) }
            }
            None => identity(path),
        };
        self.identities.entry(path.into()).or_insert(found).clone()
    }
}

/// One spelling for all the ways to name a file.
pub fn identity(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // The file, or a folder on the way, may not exist yet. Merely looking at a share makes Windows log in to it.
    absolute.components().fold(PathBuf::new(), |mut known, part| {
        if part == Component::ParentDir {
            known.pop();
        } else {
            known.push(part);
        }
        if part == Component::RootDir || !known.has_root() || is_remote(&absolute) { known } else { followed(known) }
    })
}

fn followed(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or(path)
}
