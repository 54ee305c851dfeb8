//! A scene that an importer reads from a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_bridge::{Registry, SceneOptions, Source, SourceError};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Scene};

use crate::video_server::VideoServer;

/// A file in any format that a registered importer takes.
#[derive(Clone, Debug)]
pub struct FileSource {
    path: PathBuf,
    videos: Option<VideoServer>,
}

impl FileSource {
    /// The file need not exist yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().to_owned()), videos: None }
    }

    pub(crate) fn serving(self, videos: Option<VideoServer>) -> Self {
        Self { videos, ..self }
    }
}

impl Source for FileSource {
    /// However the path is spelt, and also once the file is gone.
    fn key(&self) -> Vec<u8> {
        let resolved = self.path.ancestors().find_map(|existing| {
            let rest = self.path.strip_prefix(existing).ok()?;
            Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
        });
        resolved.as_ref().unwrap_or(&self.path).to_string_lossy().into_owned().into_bytes()
    }

    fn load(&self, files: &Files, options: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let mut import_options = ImportOptions::default();
        import_options.variant.clone_from(&options.variant);
        let mut scene = import(&self.path, files, &import_options)?;
        self.videos.iter().for_each(|server| server.publish(&mut scene));
        Ok(Arc::new(scene))
    }
}
