//! A scene that an importer reads from a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_bridge::{Registry, SceneOptions, Source, SourceError};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Scene};

use crate::video_server::VideoServer;
use crate::wrong_path;

/// The folder beside a scene in which scripts are found.
pub(crate) const SCRIPTS_FOLDER: &str = "converters";

/// A file in any format that a registered importer takes, with the scripts in the folder `converters` beside it.
#[derive(Clone, Debug)]
pub struct FileSource {
    path: PathBuf,
    /// The path that identifies the scene.
    original: PathBuf,
    blender: Option<PathBuf>,
    script_folders: Vec<PathBuf>,
    videos: Option<VideoServer>,
}

impl FileSource {
    /// The file need not exist yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = absolute(path.as_ref());
        Self { original: path.clone(), path, blender: None, script_folders: Vec::new(), videos: None }
    }

    /// Reads `.blend` files with this Blender, rather than one that is found.
    #[must_use]
    pub fn with_blender(self, program: impl Into<PathBuf>) -> Self {
        Self { blender: Some(program.into()), ..self }
    }

    /// Also runs the scripts in this folder. Of two scripts with one name, the one whose folder was given first counts.
    #[must_use]
    pub fn with_scripts(mut self, folder: impl Into<PathBuf>) -> Self {
        self.script_folders.push(folder.into());
        self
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
        let path = resolved.as_ref().unwrap_or(&self.original).to_string_lossy();
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        if ignores_case { path.to_lowercase() } else { path.into_owned() }.into_bytes()
    }

    fn load(&self, files: &Files, options: &SceneOptions, registry: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let mut import_options = ImportOptions::default();
        import_options.blender.clone_from(&self.blender);
        import_options.variant = options.variant.clone().filter(|name| !name.is_empty());
        import_options.entry.clone_from(&options.entry);
        // A copy belongs to its original's project.
        let folder = self.original.parent().filter(|_| self.path != self.original);
        let for_copy = folder.and_then(|folder| files.for_project(&self.path, folder));
        let mut scene = import(&self.path, for_copy.as_ref().unwrap_or(files), &import_options).map_err(|error| {
            wrong_path::explain(&self.path).map_or_else(|| SourceError::from(error), SourceError::from)
        })?;
        scene.diagnostics.extend(for_copy.iter().flat_map(Files::outside_references));
        self.videos.iter().for_each(|server| server.publish(&mut scene));
        let folders = [self.script_folders.as_slice(), &[self.original.with_file_name(SCRIPTS_FOLDER)]].concat();
        resobridge_rhai::load(&folders, &mut scene, files, registry)?;
        Ok(Arc::new(scene))
    }
}
