//! Blender's files, exported by an installed Blender with the scripts in them switched off.

mod cache;
mod locate;
mod run;

use std::path::Path;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use resobridge_scene::{Diagnostic, Files, Scene};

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
        Ok(scene)
    }
}

fn export(path: &Path, files: &Files, options: &ImportOptions, format: Format) -> Result<Export, ImportFailure> {
    let file = files.open(path)?;
    crate::lfs::refuse_stub(&file.start()?).map_err(ImportFailure::Broken)?;
    let source = file.path().to_owned();
    let blender = locate::blender(options.blender.as_deref()).map_err(ImportFailure::Broken)?;
    let job = run::Job { blender, source, format };
    if let Some(export) = cache::find(&job, files) {
        return Ok(export);
    }
    // Which files Blender reads is only known afterwards, so a save during the export has to be looked for.
    for _ in 0..ATTEMPTS {
        let started = SystemTime::now();
        let (mut inputs, outcome) = job.run(TIME_LIMIT);
        inputs.retain(|input| files.check_local(input).is_ok());
        inputs.push(job.source.clone());
        let stamps = cache::watch(inputs.iter(), files);
        if !inputs.iter().any(|input| was_saved_since(input, started)) {
            let export = outcome.map_err(ImportFailure::Broken)?;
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
