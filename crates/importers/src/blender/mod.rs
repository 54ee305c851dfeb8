//! Blender's files, as an installed Blender renders them, with the scripts in them switched off.
//!
//! A worker that runs `scripts/` describes the scene. It sends only the meshes that the last export did not have, and
//! names the images that have to be baked, which a second worker does once a world asks for them.

mod bakes;
mod cache;
mod channels;
mod clips;
mod description;
mod locate;
mod looks;
mod nodes;
mod run;
mod unsaved;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use resobridge_scene::animation::Animation;
use resobridge_scene::components::Generic;
use resobridge_scene::{Diagnostic, Files, NodeId, Scene};
use serde_json::Value;

use self::bakes::Bakery;
use self::cache::Stamps;
use self::description::Description;
use self::looks::Looks;
use self::run::{Format, Job};
#[doc(hidden)]
pub use self::unsaved::{Unsaved, WorldMatrix};
use crate::{ImportFailure, ImportOptions, Importer, Registration};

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
    scene: Option<Arc<Description>>,
}

/// The `.blend` file at `path` as the FBX file that Unity imports in its place.
pub fn export_as_unity(path: &Path, files: &Files, options: &ImportOptions) -> Result<Export, ImportFailure> {
    Ok(export(&job(path, files, options, Format::UnityFbx)?, files)?.0)
}

/// Applies the custom properties `resobridge`, each of which is a table or its text. The crate that reads scene files
/// registers it, since that depends on this one.
#[doc(hidden)]
pub struct TableReader(pub ReadTables);

type ReadTables = fn(Scene, &[(NodeId, &Value)], &Path, &Files, &ImportOptions) -> Result<Scene, String>;

inventory::collect!(TableReader);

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
        let job = job(path, files, options, Format::Scene { bake_light: options.bake_light })?;
        let (export, stamps) = export(&job, files)?;
        // This has them reported.
        export.withheld.iter().for_each(|file| _ = files.check_allowed(file));
        build(export, &Bakery::new(job, stamps, files), path, files, options).map_err(ImportFailure::Broken)
    }
}

fn build(
    export: Export,
    bakery: &Arc<Bakery>,
    path: &Path,
    files: &Files,
    options: &ImportOptions,
) -> Result<Scene, String> {
    let (description, path) =
        (export.scene.ok_or("Blender described no scene")?, options.unsaved.original.as_deref().unwrap_or(path));
    let mut scene = Scene::new(path.file_name().unwrap_or_default().to_string_lossy());
    let mut looks = Looks::read(&description, bakery, path, files)?;
    (scene.id, scene.variants, scene.diagnostics) = (description.id.clone(), Some(Vec::new()), export.diagnostics);
    scene.diagnostics.append(&mut looks.diagnostics);
    let ids = nodes::add_all(&description, &looks, path, &mut scene)?;
    unsaved::apply_moves(&options.unsaved.moves, &description, &ids, &mut scene);
    let (root, clips) = (&mut scene[NodeId::ROOT], clips::read(&description, &ids, &looks.materials)?);
    description.extras.iter().for_each(|own| root.add(Generic::new("extras", own.clone())));
    description.sky.iter().try_for_each(|sky| looks.add_sky(sky, root))?;
    if !clips.is_empty() {
        root.add(Animation::new(clips));
    }
    let of_nodes = ids.into_iter().zip(&description.nodes).map(|(id, node)| (id, &node.tables));
    let tables = [(NodeId::ROOT, &description.tables)].into_iter().chain(of_nodes);
    let tables: Vec<_> = tables.filter_map(|(id, own)| Some((id, own.as_ref()?))).collect();
    match inventory::iter::<TableReader>().next().filter(|_| !tables.is_empty()) {
        Some(TableReader(read)) => {
            read(scene, &tables, path, files, &ImportOptions { unsaved: Unsaved::default(), ..options.clone() })
        }
        None => Ok(scene),
    }
}

fn job(path: &Path, files: &Files, options: &ImportOptions, format: Format) -> Result<Job, ImportFailure> {
    // What Blender makes of a file has a cache of its own, which knows which Blender that was.
    files.forbid_caching();
    let file = files.open(path)?;
    crate::lfs::refuse_stub(&file.start()?).map_err(ImportFailure::Broken)?;
    let blender = locate::blender(options.blender.as_deref()).map_err(ImportFailure::Broken)?;
    Ok(Job { blender, source: file.path().to_owned(), format, places: files.readable_places() })
}

fn export(job: &Job, files: &Files) -> Result<(Export, Stamps), ImportFailure> {
    if let Some(found) = cache::find(job, files) {
        return Ok(found);
    }
    // Which files Blender reads is only known afterwards, so a save during the export has to be looked for.
    for _ in 0..ATTEMPTS {
        let started = SystemTime::now();
        let (run::Used { mut inputs, withheld }, outcome) = job.run(&cache::known_data(job));
        inputs.extend(withheld.iter().cloned());
        inputs.retain(|input| files.check_local(input).is_ok());
        inputs.push(job.source.clone());
        let stamps = cache::watch(inputs.iter(), files);
        if !inputs.iter().any(|input| was_saved_since(input, started)) {
            let export = outcome.map_err(|cause| {
                let refusals: Vec<_> = withheld.iter().filter_map(|file| files.check_allowed(file).err()).collect();
                refusals.into_iter().next().map_or(ImportFailure::Broken(cause), ImportFailure::Unreadable)
            })?;
            cache::keep(job.clone(), stamps.clone(), export.clone());
            return Ok((export, stamps));
        }
    }
    Err(ImportFailure::Broken("it or its images kept changing while Blender read them (save it again)".into()))
}

fn was_saved_since(path: &Path, time: SystemTime) -> bool {
    let modified = std::fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|modified| (time..=SystemTime::now()).contains(&modified))
}
