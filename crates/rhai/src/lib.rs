//! Converters written as [Rhai](https://rhai.rs) scripts, found in folders without registration.
//!
//! A script never touches the bridge. It runs on a thread of its own, within limits, and leaves a list of requests,
//! which are then checked against the schema and declared like any other converter's.

mod api;
mod converters;
mod declare;
mod generate;
mod limits;
mod script;
mod sources;
mod values;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use resobridge_bridge::Registry;
use resobridge_scene::{AssetError, Files, Scene};

use self::script::Script;

/// The extension of a script's file. A script's converter is named after its file, extension included.
#[doc(hidden)]
pub const EXTENSION: &str = "rhai";

/// Adds the scripts in `folders` to `registry`, and readies `scene` for them.
///
/// Of two scripts with one name, the one in the earlier folder counts. An absent folder is an empty one. A script that
/// cannot be read becomes a converter that fails, so that what it made earlier stays.
pub fn load(folders: &[PathBuf], scene: &mut Scene, files: &Files, registry: &mut Registry) -> Result<(), AssetError> {
    let mut paths = BTreeMap::new();
    for folder in folders {
        for path in files.list(folder, EXTENSION)? {
            paths.entry(path.file_name().unwrap_or_default().to_string_lossy().into_owned()).or_insert(path);
        }
    }
    let scripts: Vec<_> = paths.into_iter().map(|(name, path)| Arc::new(Script::read(name, &path, files))).collect();
    for script in &scripts {
        converters::prepare(script, scene);
        converters::register(script, registry);
    }
    Ok(())
}
