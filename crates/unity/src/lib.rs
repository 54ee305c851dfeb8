//! Reads Unity scenes, prefabs and packages without the Unity editor.
//!
//! Linking this crate (`use resobridge_unity as _;`) adds `.unity`, `.prefab` and `.unitypackage` to
//! [`resobridge_importers::import`]. Unity's axes and units are Resonite's, so only models are converted.
//!
//! ```no_run
//! use resobridge_unity as _;
//!
//! let scene = resobridge_importers::import("Assets/World.unity".as_ref(), &Default::default(), &Default::default())?;
//! # Ok::<(), resobridge_importers::ImportError>(())
//! ```

mod assets;
mod components;
mod entry;
mod format;
mod groundwork;
mod hierarchy;
mod layout;
mod limits;
mod model;
mod outfits;
mod prefab;
mod project;
mod report;
mod settings;
mod shader;
mod terrain;
mod udon;
mod wardrobe;

#[cfg(test)]
mod samples;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use resobridge_importers::{ImportFailure, ImportOptions, Importer, register_built_in_importer};
use resobridge_scene::{Files, Scene};

use crate::assets::{AssetFile, Assets};
use crate::components::terrain::Grove;
use crate::format::FileKey;
use crate::groundwork::Groundwork;
use crate::project::{Problem, Project};

struct Unity;

register_built_in_importer!(Unity);

impl Importer for Unity {
    fn name(&self) -> &str {
        "Unity"
    }

    fn extensions(&self) -> &[&str] {
        &["unity", "prefab", "unitypackage"]
    }

    fn project_folder(&self, path: &Path) -> PathBuf {
        project::root_of(path)
    }

    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure> {
        // Which file has a GUID is not asked of `files`, so only what is made of single files can be cached.
        files.forbid_caching();
        if path.extension().is_some_and(|end| end.eq_ignore_ascii_case("unitypackage")) {
            let mut project = Project::empty(files);
            project.add_package(&files.open(path)?).map_err(ImportFailure::Broken)?;
            let entry = entry::choose(&project, options.entry.as_deref())?;
            return read(project, (entry, path), options);
        }
        let (project, entry) = Project::around(path, files);
        let scene = read(project, (entry, path), options)?;
        match options.entry.as_deref().filter(|wanted| !wanted.trim().is_empty()) {
            Some(wanted) => entry::only_object(scene, wanted),
            None => Ok(scene),
        }
    }
}

/// Whether the file's name is that of a Unity scene, prefab or package.
#[doc(hidden)]
pub fn reads(path: &Path) -> bool {
    path.extension().is_some_and(|end| Unity.extensions().iter().any(|own| end.eq_ignore_ascii_case(own)))
}

fn read(
    mut project: Project,
    (entry, path): (FileKey, &Path),
    options: &ImportOptions,
) -> Result<Scene, ImportFailure> {
    outfits::add_packages(&mut project, &options.packages)?;
    let is_packed = project.disk_path(entry).is_none();
    let mut assets = Assets::new(project);
    assets.options = options.clone();
    let file = assets.file(entry).map_err(|problem| match problem {
        Problem::Broken(_, cause) if !is_packed => ImportFailure::Broken(cause),
        problem => ImportFailure::Broken(problem.to_string()),
    })?;
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let built = if options.outfits.is_empty() {
        groundwork::read(&file, &path, &mut assets)
    } else {
        let expanded = prefab::expand(&mut assets, &file).map_err(ImportFailure::Broken)?;
        let dressed = outfits::put_on(expanded, &mut assets, options)?;
        Groundwork::lay(dressed, &file, None, &mut assets).map(|mut own| own.furnish(&mut assets))
    };
    let (scene, groves) = built.map_err(ImportFailure::Broken)?;
    let mut scene = components::terrain::plant(groves, scene, &mut assets);
    scene.variants = Some(Vec::new());
    scene.diagnostics = assets.finish();
    Ok(scene)
}

/// A scene or prefab, and the trees that are still to be planted in it.
fn scene_of(file: &Rc<AssetFile>, assets: &mut Assets) -> Result<(Scene, Vec<Grove>), String> {
    Ok(Groundwork::lay(prefab::expand(assets, file)?, file, None, assets)?.furnish(assets))
}

/// Parses a serialized or `.meta` file and does nothing else. The benchmark compares an import with this.
#[doc(hidden)]
pub fn parses(bytes: &[u8]) -> bool {
    match bytes.first() {
        Some(b'%' | 0) => format::parse(bytes, FileKey(0)).is_ok(),
        _ => format::parse_meta(bytes, FileKey(0)).is_ok(),
    }
}
