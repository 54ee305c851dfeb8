//! What phase 1 decides, for people: which converter takes what, and at what cost.

use resobridge_scene::{Diagnostic, Scene};
use serde::Serialize;

use super::{Cost, Registry, convert_with};
use crate::snapshot::Snapshot;
use crate::staging::Staged;
use crate::{AssetKind, PassRun, SceneOptions};

/// What happens to one source component.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ComponentChoice {
    /// Its node's path.
    pub node: String,
    /// Its kind.
    pub kind: String,
    /// The converter that takes it, if any does.
    pub converter: Option<String>,
    /// The converter that keeps it from being converted.
    pub suppressed_by: Option<String>,
}

/// What happens to one material.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MaterialChoice {
    /// Its name.
    pub name: String,
    /// Its shader.
    pub shader: String,
    /// The winner, if any converter wants it.
    pub converter: Option<String>,
    /// Whether the winner names the shader, rather than guessing.
    pub exact: bool,
    /// The heuristics' scores, highest first.
    pub scores: Vec<(String, f32)>,
    /// What is dropped or approximated.
    pub losses: Vec<String>,
}

/// One mesh or texture.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AssetSummary {
    /// Its name in the source.
    pub name: String,
    /// What it is.
    pub kind: AssetKind,
    /// An estimate of its decoded size, which is what a raw import sends.
    pub decoded_bytes: u64,
    /// An estimate of the video memory that it takes.
    pub video_memory_bytes: u64,
}

/// The outcome of converting a scene without a world.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// How many slots the scene needs.
    pub slots: usize,
    /// How many components it needs.
    pub components: usize,
    /// What they cost the world.
    pub cost: Cost,
    /// The passes that ran, in order.
    pub passes: Vec<PassRun>,
    /// Every source component.
    pub sources: Vec<ComponentChoice>,
    /// Every material that is drawn.
    pub materials: Vec<MaterialChoice>,
    /// Every mesh and texture.
    pub assets: Vec<AssetSummary>,
    /// What the importer and the converters reported, and which assets are unreadable.
    pub diagnostics: Vec<Diagnostic>,
}

/// Runs the passes and the converters, and reports their choices. Nothing is decoded or sent.
pub fn inspect(scene: &Scene, registry: &Registry, options: &SceneOptions) -> Inspection {
    let (mut options, mut sources) = (options.clone(), Vec::new());
    let staged = Staged::offline(scene, registry, &mut options);
    let builder = convert_with(&staged.scene, registry, &options, Some(&mut sources));
    let snapshot: &Snapshot = &builder.snapshot;
    let indices = || 0..snapshot.objects.len();
    let jobs: Vec<_> = indices().filter_map(|index| snapshot.component(index)?.asset()).collect();
    let unreadable = jobs
        .iter()
        .filter_map(|job| Some(job.unreadable(&job.content_id().err().filter(|error| !error.is_reported())?)));
    Inspection {
        slots: indices().filter_map(|index| snapshot.slot(index)).count(),
        components: indices().filter_map(|index| snapshot.component(index)).count(),
        cost: Cost::of(snapshot),
        passes: staged.passes,
        sources,
        assets: jobs.iter().map(|job| job.summary()).collect(),
        diagnostics: staged
            .usage_note
            .into_iter()
            .chain(staged.diagnostics)
            .chain(builder.diagnostics)
            .chain(unreadable)
            .collect(),
        materials: builder.material_choices,
    }
}

impl crate::assets::AssetJob {
    fn summary(&self) -> AssetSummary {
        AssetSummary {
            name: self.name().to_owned(),
            kind: self.kind(),
            decoded_bytes: self.payload_bytes(),
            video_memory_bytes: self.video_memory_bytes(),
        }
    }
}
