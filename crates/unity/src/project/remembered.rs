//! The `.meta` files that a scene used before. Unity, Git and file managers all take one away for a moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_scene::{ContentId, Files};
use serde::{Deserialize, Serialize};

use super::index::meta_path;
use crate::format::Guid;

#[derive(Clone, Default, Serialize, Deserialize)]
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
    metas: Arc<BTreeMap<String, Meta>>,
    has_news: bool,
}

impl Remembered {
    pub fn open(entry: &Path, files: &Files) -> Self {
        let hash = u128::from_be_bytes(*ContentId::of(entry.as_os_str().as_encoded_bytes()).as_bytes());
        let path = files.cache_folder().map(|folder| folder.join("unity-metas-1").join(format!("{hash:032x}.json")));
        let json = path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        // A watch parses it again only when it has changed.
        let metas = files.cached(entry, json.clone(), |_| Arc::new(serde_json::from_slice(&json).unwrap_or_default()));
        Self { path, metas, has_news: false }
    }

    pub fn note_guid(&mut self, asset: &Path, guid: Guid) {
        if self.of(asset).and_then(|meta| Guid::parse(meta.guid.as_ref()?)) != Some(guid) {
            self.change(asset).guid = Some(guid.to_string());
        }
    }

    pub fn note_text(&mut self, asset: &Path, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        if self.of(asset).and_then(|meta| meta.text.as_deref()) != Some(&text) {
            self.change(asset).text = Some(text.into());
        }
    }

    pub fn note(&mut self, asset: &Path) {
        if self.of(asset).is_none() {
            self.change(asset);
        }
    }

    fn of(&self, asset: &Path) -> Option<&Meta> {
        self.metas.get(&*asset.to_string_lossy())
    }

    fn change(&mut self, asset: &Path) -> &mut Meta {
        self.has_news = true;
        Arc::make_mut(&mut self.metas).entry(asset.to_string_lossy().into()).or_default()
    }

    pub fn with_guid(&self, guid: Guid) -> Option<PathBuf> {
        let guid = Some(guid.to_string());
        self.metas
            .iter()
            .find(|(path, meta)| meta.guid == guid && lacks_meta(path.as_ref()))
            .map(|(path, _)| path.into())
    }

    pub fn find(&self, fits: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.metas.keys().map(Path::new).filter(|path| fits(path) && lacks_meta(path)).map(Path::to_owned).collect()
    }

    pub fn text(&self, asset: &Path) -> Option<String> {
        self.of(asset)?.text.clone()
    }

    /// Failing to only means that a later gap is not bridged.
    pub fn save(&self) {
        let Some(path) = self.path.as_ref().filter(|_| self.has_news) else { return };
        if let Ok(json) = serde_json::to_vec(&self.metas) {
            let _ = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, json));
        }
    }
}

/// Whether the file is there, and its `.meta` is absent or empty.
pub(super) fn lacks_meta(asset: &Path) -> bool {
    asset.is_file() && !meta_path(asset).metadata().is_ok_and(|meta| meta.len() > 0)
}
