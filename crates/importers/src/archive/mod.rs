//! A `.zip` as model sites hand them out. It is unpacked into a temporary folder, and one model in it is imported.

mod choice;
mod folder;
mod unpack;

use std::path::Path;

use resobridge_scene::{Files, NodeId, Scene};

pub use self::unpack::remove_all;
use crate::{ImportError, ImportFailure, ImportOptions, Importer, Registration};

struct Zip;

inventory::submit! { Registration { importer: &Zip, built_in: true } }

impl Importer for Zip {
    fn name(&self) -> &str {
        "ZIP"
    }

    fn extensions(&self) -> &[&str] {
        &["zip"]
    }

    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure> {
        let unpacked = unpack::once(&files.open(path)?).map_err(ImportFailure::Broken)?;
        let chosen = choice::choose(&unpacked.names, options.entry.as_deref())?;
        let own_files = files.for_unpacked(&unpacked.folder, unpacked.clone());
        let options = ImportOptions { entry: chosen.inner_entry, ..options.clone() };
        let name = chosen.name;
        let mut scene =
            crate::import(&unpacked.folder.join(name), &own_files, &options).map_err(|error| match error {
                ImportError::WrongEntry { cause, .. } => ImportFailure::WrongEntry(format!("{cause} {name}")),
                ImportError::Broken { cause, .. } => ImportFailure::Broken(format!("{name}: {cause}")),
                other => ImportFailure::Broken(other.to_string()),
            })?;
        scene[NodeId::ROOT].name = path.file_name().unwrap_or_default().to_string_lossy().into();
        // The archive is their source. Nothing in it is a converter's script, or can be written to.
        let nodes: Vec<NodeId> = scene.nodes().map(|(id, _)| id).collect();
        nodes.into_iter().for_each(|id| scene[id].source = None);
        scene
            .diagnostics
            .extend(chosen.note.into_iter().chain(unpacked.finding()).chain(own_files.outside_references()));
        Ok(scene)
    }
}
