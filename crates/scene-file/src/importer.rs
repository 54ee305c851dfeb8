//! Scene files as one more format.

use std::path::Path;

use resobridge_importers::{ImportFailure, ImportOptions, Importer, register_built_in_importer};
use resobridge_scene::{Files, Scene};

use crate::expand::Expander;

/// Whether `path` is read as a scene file.
pub fn is_scene_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

struct SceneFileImporter;

register_built_in_importer!(SceneFileImporter);

impl Importer for SceneFileImporter {
    fn name(&self) -> &str {
        "scene file"
    }

    fn extensions(&self) -> &[&str] {
        &["toml"]
    }

    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure> {
        Expander::new(files, options).scene(path).map_err(|error| ImportFailure::Broken(error.to_string()))
    }
}
