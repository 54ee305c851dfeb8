//! Blender's files, exported by an installed Blender with the scripts in them switched off.

mod cache;
mod locate;
mod run;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Diagnostic, Files, NodeId, Scene};

use crate::{ImportFailure, ImportOptions, Importer, Registration};

const TIME_LIMIT: Duration = Duration::from_secs(600);
/// How often an export is tried while the files that it reads keep changing.
const ATTEMPTS: usize = 3;

/// What Blender made of a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// The exported file.
    pub bytes: Bytes,
    /// What is missing from it.
    pub diagnostics: Vec<Diagnostic>,
    /// The fonts, caches and images outside the project that give objects their shape.
    withheld: Vec<PathBuf>,
    /// The names of those objects.
    misshapen: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Glb,
    UnityFbx,
}

/// The `.blend` file at `path` as the FBX file that Unity imports in its place.
pub fn export_as_unity(path: &Path, files: &Files, options: &ImportOptions) -> Result<Export, ImportFailure> {
    export(path, files, options, Format::UnityFbx)
}

struct Blend;

inventory::submit! { Registration { importer: &Blend, built_in: true } }

impl Importer for Blend {
    fn name(&self) -> &str {
        "Blender"
    }

    fn extensions(&self) -> &[&str] {
        &["blend"]
    }

    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> Result<Scene, ImportFailure> {
        let export = export(path, files, options, Format::Glb)?;
        let mut scene = crate::gltf::read(&export.bytes, path, files, options)?;
        scene.diagnostics.extend(export.diagnostics);
        // This has them reported.
        export.withheld.iter().for_each(|file| _ = files.check_allowed(file));
        leave_out_shapes(&mut scene, &export.misshapen);
        Ok(scene)
    }
}

/// The world keeps the shapes that it has.
fn leave_out_shapes(scene: &mut Scene, names: &[String]) {
    let ids: Vec<NodeId> = scene.nodes().filter(|(_, node)| names.contains(&node.name)).map(|(id, _)| id).collect();
    for id in ids {
        scene[id].incomplete = true;
        scene[id].components.retain(|component| {
            component.downcast::<MeshRenderer>().is_none() && component.downcast::<SkinnedMeshRenderer>().is_none()
        });
    }
}

fn export(path: &Path, files: &Files, options: &ImportOptions, format: Format) -> Result<Export, ImportFailure> {
    let file = files.open(path)?;
    crate::lfs::refuse_stub(&file.start()?).map_err(ImportFailure::Broken)?;
    let source = file.path().to_owned();
    let blender = locate::blender(options.blender.as_deref()).map_err(ImportFailure::Broken)?;
    let job = run::Job { blender, source, format, places: files.readable_places() };
    if let Some(export) = cache::find(&job, files) {
        return Ok(export);
    }
    // Which files Blender reads is only known afterwards, so a save during the export has to be looked for.
    for _ in 0..ATTEMPTS {
        let started = SystemTime::now();
        let (run::Used { mut inputs, withheld }, outcome) = job.run(TIME_LIMIT);
        inputs.extend(withheld.iter().cloned());
        inputs.retain(|input| files.check_local(input).is_ok());
        inputs.push(job.source.clone());
        let stamps = cache::watch(inputs.iter(), files);
        if !inputs.iter().any(|input| was_saved_since(input, started)) {
            let export = outcome.map_err(|cause| {
                let refusals: Vec<_> = withheld.iter().filter_map(|file| files.check_allowed(file).err()).collect();
                refusals.into_iter().next().map_or(ImportFailure::Broken(cause), ImportFailure::Unreadable)
            })?;
            cache::keep(job, stamps, export.clone());
            return Ok(export);
        }
    }
    Err(ImportFailure::Broken("it or its images kept changing while Blender read them (save it again)".into()))
}

fn was_saved_since(path: &Path, time: SystemTime) -> bool {
    let modified = std::fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|modified| (time..=SystemTime::now()).contains(&modified))
}
