//! The `.meta` files that a scene used before. Unity, Git and file managers all take one away for a moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use resobridge_scene::{ContentId, Files};
use serde::{Deserialize, Serialize};

use super::index::meta_path;
use crate::format::Guid;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Meta {
    guid: Option<String>,
    /// Only for a file whose import settings matter.
    text: Option<String>,
}

/// A cache: without it, a file that has no `.meta` is a missing one.
#[derive(Default)]
pub(super) struct Remembered {
    path: Option<PathBuf>,
    /// By the asset's path.
    metas: BTreeMap<PathBuf, Meta>,
    saved: BTreeMap<PathBuf, Meta>,
}

impl Remembered {
    pub fn open(entry: &Path, files: &Files) -> Self {
        let hash = u128::from_be_bytes(*ContentId::of(entry.as_os_str().as_encoded_bytes()).as_bytes());
        let path = files.cache_folder().map(|folder| folder.join("unity-metas-1").join(format!("{hash:032x}.json")));
        let json = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let saved: BTreeMap<PathBuf, Meta> = serde_json::from_slice(&json).unwrap_or_default();
        Self { path, metas: saved.clone(), saved }
    }

    pub fn note_guid(&mut self, asset: &Path, guid: Guid) {
        self.metas.entry(asset.into()).or_default().guid = Some(guid.to_string());
    }

    pub fn note_text(&mut self, asset: &Path, text: &[u8]) {
        self.metas.entry(asset.into()).or_default().text = Some(String::from_utf8_lossy(text).into());
    }

    pub fn note(&mut self, asset: &Path) {
        self.metas.entry(asset.into()).or_default();
    }

    pub fn with_guid(&self, guid: Guid) -> Option<PathBuf> {
        let guid = Some(guid.to_string());
        self.metas.iter().find(|(path, meta)| meta.guid == guid && lacks_meta(path)).map(|(path, _)| path.clone())
    }

    pub fn find(&self, fits: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.metas.keys().filter(|path| fits(path) && lacks_meta(path)).cloned().collect()
    }

    pub fn text(&self, asset: &Path) -> Option<String> {
        self.metas.get(asset)?.text.clone()
    }

    /// Failing to only means that a later gap is not bridged.
    pub fn save(&self) {
        let Some(path) = self.path.as_ref().filter(|_| self.metas != self.saved) else { return };
        if let Ok(json) = serde_json::to_vec(&self.metas) {
            let _ = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, json));
        }
    }
}

/// Whether the file is there, and its `.meta` is absent or empty.
pub(super) fn lacks_meta(asset: &Path) -> bool {
    asset.is_file() && !meta_path(asset).metadata().is_ok_and(|meta| meta.len() > 0)
}
