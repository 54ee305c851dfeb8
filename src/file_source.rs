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
    /// The path that identifies the scene.
    original: PathBuf,
    blender: Option<PathBuf>,
    videos: Option<VideoServer>,
}

impl FileSource {
    /// The file need not exist yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = absolute(path.as_ref());
        Self { original: path.clone(), path, blender: None, videos: None }
    }

    /// Reads `.blend` files with this Blender, rather than one that is found.
    #[must_use]
    pub fn with_blender(self, blender: Option<PathBuf>) -> Self {
        Self { blender, ..self }
    }

    pub(crate) fn copy_of(self, original: Option<&Path>) -> Self {
        Self { original: original.map_or(self.original, absolute), ..self }
    }

    pub(crate) fn serving(self, videos: Option<VideoServer>) -> Self {
        Self { videos, ..self }
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

impl Source for FileSource {
    /// However the path is spelt, and also once the file is gone.
    fn key(&self) -> Vec<u8> {
        let resolved = self.original.ancestors().find_map(|existing| {
            let rest = self.original.strip_prefix(existing).ok()?;
            Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
        });
        resolved.as_ref().unwrap_or(&self.original).to_string_lossy().into_owned().into_bytes()
    }

    fn load(&self, files: &Files, options: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let mut import_options = ImportOptions::default();
        import_options.blender.clone_from(&self.blender);
        import_options.variant.clone_from(&options.variant);
        import_options.entry.clone_from(&options.entry);
        let mut scene = import(&self.path, files, &import_options)?;
        self.videos.iter().for_each(|server| server.publish(&mut scene));
        Ok(Arc::new(scene))
    }
}
