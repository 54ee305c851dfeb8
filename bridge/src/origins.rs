//! Which file on this machine a scene in the world was sent from.
//!
//! The world holds only a hash of that path. So this machine keeps a note of it, and without one a few likely paths are
//! tried against the hash. Knowing nothing is safe: what would have been recognised is then asked about.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use resobridge_scene::Files;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::SourceError;
use crate::hash_cache::{HashCache, replace_file};
use crate::source::identity_hash;

/// How many worlds' copies of one scene are remembered.
const MAX_NOTES: usize = 32;

/// How many folders above a file, and how many entries of each, are tried.
const NEARBY_LEVELS: usize = 3;
const NEARBY_ENTRIES: usize = 500;

/// The file that a source reads.
#[doc(hidden)]
#[derive(Clone)]
pub struct SourcePath {
    pub path: PathBuf,
    /// The scene's ID that another such file states.
    pub id_of: fn(&Path) -> Result<Option<String>, SourceError>,
}

impl SourcePath {
    /// The same however the path is spelt, and also once the file is gone.
    pub fn key_of(path: &Path) -> Vec<u8> {
        let resolved = path.ancestors().find_map(|existing| {
            let rest = path.strip_prefix(existing).ok()?;
            Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
        });
        let path = resolved.as_deref().unwrap_or(path).to_string_lossy();
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        if ignores_case { path.to_lowercase() } else { path.into_owned() }.into_bytes()
    }
}

fn identity_of(path: &Path) -> String {
    identity_hash("source", &SourcePath::key_of(path))
}

/// What became of the file that another scene was sent from.
#[derive(Debug, PartialEq)]
pub(crate) enum Fate {
    /// It is the file that is being synced.
    SameFile,
    Gone,
    /// One of the two files is made from the other.
    Ingredient,
    Exists(PathBuf),
    Unknown,
}

/// One copy of a scene, by its ledger's token. Its JSON is a stored format.
#[derive(PartialEq, Serialize, Deserialize)]
struct Note {
    token: String,
    /// `None` once it was unloaded.
    path: Option<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Origins {
    pub home: Option<PathBuf>,
    pub source: Option<SourcePath>,
    /// The identity that the source has without a name or an ID.
    pub identity: String,
    /// What the source opened.
    pub files: Files,
}

impl Origins {
    pub fn note_synced(&self, scene: &str, token: &str) {
        self.source.iter().for_each(|source| self.note(scene, token, Some(source.path.clone())));
    }

    pub fn note_unloaded(&self, scene: &str, token: &str) {
        self.note(scene, token, None);
    }

    fn note(&self, scene: &str, token: &str, path: Option<PathBuf>) {
        let (mut notes, note) = (self.notes(scene), Note { token: token.to_owned(), path });
        let Some(file) = self.notes_path(scene).filter(|_| notes.first() != Some(&note)) else { return };
        notes.retain(|other| other.token != token);
        notes.insert(0, note);
        notes.truncate(MAX_NOTES);
        if let Err(error) = serde_json::to_vec(&notes).map_err(Into::into).and_then(|json| replace_file(&file, &json)) {
            tracing::debug!(%error, "cannot note the scene's path");
        }
    }

    fn notes_path(&self, scene: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join("origins-1").join(format!("{scene}.json")))
    }

    /// The latest first.
    fn notes(&self, scene: &str) -> Vec<Note> {
        read_json(self.notes_path(scene))
    }

    fn noted_path(&self, scene: &str, token: &str) -> Option<PathBuf> {
        self.notes(scene).into_iter().find(|note| note.token == token)?.path
    }

    fn has_hashes(&self, identity: &str) -> bool {
        self.home.as_ref().is_some_and(|home| HashCache::path(home, identity).exists())
    }

    /// Whether this machine has sent the scene to any world.
    pub fn has_synced(&self, scene: &str) -> bool {
        !self.notes(scene).is_empty() || self.has_hashes(&self.identity)
    }

    /// Markers with this token that are still in a world are then a user's duplicate.
    pub fn has_unloaded(&self, scene: &str, token: &str) -> bool {
        self.notes(scene).iter().any(|note| note.token == token && note.path.is_none())
    }

    /// Lower for the copy that was synced more recently.
    pub fn age_of(&self, scene: &str, token: &str) -> usize {
        self.notes(scene).iter().position(|note| note.token == token).unwrap_or(MAX_NOTES)
    }

    pub fn is_same_file(&self, scene: &str, token: &str) -> bool {
        scene == self.identity || self.noted_path(scene, token).is_some_and(|path| identity_of(&path) == self.identity)
    }

    /// `name` is what the other scene is listed as, which is its file's name unless the file states one.
    pub fn fate_of(&self, scene: &str, token: &str, name: &str) -> Fate {
        if self.is_same_file(scene, token) {
            return Fate::SameFile;
        }
        let Some(path) = self.noted_path(scene, token).or_else(|| self.guess(scene, name)) else {
            return Fate::Unknown;
        };
        let is_same = |opened: &PathBuf| same_file::is_same_file(opened, &path).unwrap_or(false);
        match path.try_exists() {
            Ok(false) => Fate::Gone,
            _ if self.files.dependencies().keys().any(is_same) => Fate::Ingredient,
            _ if self.source.as_ref().is_some_and(|own| is_package(&own.path) != is_package(&path)) => Fate::Ingredient,
            _ => Fate::Exists(path),
        }
    }

    /// The path whose hash is `scene`, if it is near this file, or near the files whose hashes that scene left here.
    fn guess(&self, scene: &str, name: &str) -> Option<PathBuf> {
        let own = &self.source.as_ref()?.path;
        let hashed: BTreeMap<PathBuf, IgnoredAny> =
            read_json(self.home.as_ref().map(|home| HashCache::path(home, scene)));
        let mut folders = nearby_folders(own);
        folders.extend(hashed.keys().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned));
        // The name comes from the world, and must not lead elsewhere.
        let names = [Path::new(name).file_name(), own.file_name()];
        let named = folders.iter().flat_map(|folder| names.iter().flatten().map(|name| folder.join(name)));
        let mut paths = named.chain(entries(own.parent()?)).chain(self.files.dependencies().into_keys());
        paths.find(|path| identity_of(path) == scene)
    }

    /// Another file on this machine that the copy was sent from, and that still states `id`.
    pub fn other_holder(&self, scene: &str, token: &str, id: &str) -> Option<PathBuf> {
        let source = self.source.as_ref()?;
        if let Some(path) = self.noted_path(scene, token) {
            // One that is broken for the moment has not given its ID up.
            let holds_id = |path: &Path| (source.id_of)(path).map_or(true, |own| own.as_deref() == Some(id));
            return Some(path).filter(|path| identity_of(path) != self.identity && path.exists() && holds_id(path));
        }
        if self.has_synced(scene) {
            return None;
        }
        // Release 0.1 left no notes, but it left the hashes of each file that it synced.
        let namesakes = nearby_folders(&source.path)
            .into_iter()
            .map(|folder| folder.join(source.path.file_name().unwrap_or_default()));
        let mut paths =
            entries(source.path.parent()?).chain(namesakes).filter(|path| path.extension() == source.path.extension());
        paths.find(|path| {
            self.has_hashes(&identity_of(path)) && (source.id_of)(path).is_ok_and(|own| own.as_deref() == Some(id))
        })
    }
}

/// A file that is missing or unreadable is an empty one.
fn read_json<T: DeserializeOwned + Default>(path: Option<PathBuf>) -> T {
    path.and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).unwrap_or_default()
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().take(NEARBY_ENTRIES).map(|entry| entry.path())
}

/// The folders above a file, and those in them.
fn nearby_folders(file: &Path) -> BTreeSet<PathBuf> {
    let above = file.ancestors().skip(1).take(NEARBY_LEVELS);
    above.flat_map(|folder| entries(folder).filter(|path| path.is_dir()).chain([folder.to_owned()])).collect()
}

/// Nobody saves a scene as a package, or a package as a scene, in order to go on working in it.
fn is_package(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["unitypackage", "zip"].iter().any(|own| extension.eq_ignore_ascii_case(own)))
}
