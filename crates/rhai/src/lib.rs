//! Converters written as [Rhai](https://rhai.rs) scripts, found in folders without registration.
//!
//! A script never touches the bridge. It runs on a thread of its own, within limits, and leaves a list of requests,
//! which are then checked against the schema and declared like any other converter's.

mod api;
mod attach;
mod converters;
mod declare;
mod explain;
mod generate;
mod header;
mod limits;
mod look;
mod pass;
mod reach;
mod script;
mod sources;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_bridge::{Rank, Registry};
use resobridge_scene::{AssetError, Diagnostic, Files, Scene};

use self::pass::PrepareForScripts;
use self::reach::Reach;
use self::script::Script;

/// The folder beside a scene or a model in which scripts are found.
pub const FOLDER: &str = "converters";

/// The extension of a script's file. A script's converter is named after its file, extension included.
#[doc(hidden)]
pub const EXTENSION: &str = "rhai";

/// Adds to `registry` the scripts in `folders`, and those beside what `scene`, which was read from `path`, instances.
///
/// Of two scripts with one name, the one in the earlier folder counts. An absent folder is an empty one. A script that
/// cannot be read becomes a converter that fails, so that what it made earlier stays.
pub fn load(
    folders: &[PathBuf],
    path: &Path,
    scene: &Scene,
    files: &Files,
    registry: &mut Registry,
) -> Result<(), AssetError> {
    let mut own = BTreeMap::new();
    for folder in folders {
        for path in files.list(folder, EXTENSION)? {
            own.entry(script::name_of(&path)).or_insert(path);
        }
    }
    let everywhere = Arc::new(Reach::Everywhere);
    let mut scripts: Vec<_> = own.values().map(|path| Arc::new(Script::read(path, &everywhere, files))).collect();
    let mut diagnostics = Vec::new();
    for (folder, reach) in bundles(folders, path, scene) {
        // One outside the project is reported as any such file is.
        for path in files.list(&folder, EXTENSION)?.iter().filter(|path| files.check_allowed(path).is_ok()) {
            if own.contains_key(&script::name_of(path)) {
                let note = Diagnostic::note("script-replaced", "the scene's own script of that name runs in its place");
                diagnostics.push(note.about(script::label_of(path, &reach)));
            } else {
                scripts.push(Arc::new(Script::read(path, &reach, files)));
            }
        }
    }
    scripts.iter().for_each(|script| converters::register(script, registry));
    if !scripts.is_empty() {
        registry.add_scene_pass(PrepareForScripts { scripts, diagnostics }, Rank::BuiltIn);
    }
    Ok(())
}

/// The folders beside the scene's other sources, outer instances' first, without those that are the scene's own.
fn bundles(own_folders: &[PathBuf], path: &Path, scene: &Scene) -> Vec<(PathBuf, Arc<Reach>)> {
    let real = |folder: &Path| folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let own_folders: BTreeSet<PathBuf> = own_folders.iter().map(|folder| real(folder)).collect();
    let (mut found, mut places) = (Vec::<(PathBuf, BTreeSet<PathBuf>)>::new(), HashMap::new());
    for source in scene.sources().into_iter().filter(|source| *source != path) {
        let beside = source.parent().unwrap_or(source);
        let place = *places.entry(beside.as_os_str()).or_insert_with(|| {
            let folder = real(beside).join(FOLDER);
            found.iter().position(|(known, _)| *known == folder).unwrap_or_else(|| {
                found.push((folder, BTreeSet::new()));
                found.len() - 1
            })
        });
        found[place].1.insert(source.to_owned());
    }
    found.retain(|(folder, _)| !own_folders.contains(&real(folder)));
    found.into_iter().map(|(folder, sources)| (folder.clone(), Arc::new(Reach::Bundled { folder, sources }))).collect()
}
