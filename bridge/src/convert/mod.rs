//! Phase 1: runs the converters over a scene. Assets are named here, never decoded.

mod addresses;
mod amend;
mod asset_list;
mod builder;
mod context;
mod converter;
mod cost;
mod drives;
mod effect;
mod flux;
mod footprints;
mod inspection;
mod materials;
mod merge_block;
mod node_facts;
mod provenance;
mod providers;
mod reads;
mod registry;
mod selection;
mod shared_bindings;
mod site;
mod unconverted;

use std::sync::{Arc, OnceLock};

use resobridge_scene::{Diagnostic, NodeId, Scene, Severity, SourceComponent, Transform, grouping};

pub use self::asset_list::{ListedAsset, list_assets};
pub(crate) use self::builder::scope_of;
use self::builder::{Builder, Owner};
pub use self::context::{Context, Declared};
pub use self::converter::{
    ComponentConverter, ConvertError, MaterialConverter, MaterialHandle, SceneRoot, Stage, Surface,
};
pub use self::cost::Cost;
pub(crate) use self::cost::{VideoMemory, video_memory_bytes};
pub use self::drives::Precedence;
pub(crate) use self::effect::{Amendment, ForeignComponent, SetUpTerms};
pub use self::effect::{Effect, FollowUp, Found};
pub use self::flux::Flux;
pub(crate) use self::footprints::{Footprint, Footprints, helper_name_hash, paired_with};
pub use self::inspection::{AssetSummary, ComponentChoice, Inspection, MaterialChoice, inspect};
pub use self::materials::{Lightmapped, MaterialContext, PreparedMaterial};
pub(crate) use self::merge_block::is_merge_block;
pub(crate) use self::node_facts::NodeFacts;
pub use self::provenance::{Provenance, provenance};
use self::reads::Reads;
use self::registry::AnyConverter;
pub use self::registry::{Rank, Registration, Registry};
pub(crate) use self::selection::Selection;
pub use self::site::Site;
use self::unconverted::Unconverted;
pub(crate) use self::{builder::local_hash, providers::PROVIDER_KEY};
use crate::SceneOptions;
use crate::snapshot::{Body, Index, ROOT, Snapshot};

const MAX_ATTACHING_ROUNDS: usize = 3;

#[derive(Clone, Copy)]
struct Inputs<'a> {
    scene: &'a Scene,
    shared_scene: &'a OnceLock<Arc<Scene>>,
    registry: &'a Registry,
    options: &'a SceneOptions,
    selection: &'a Selection,
    reads: &'a Reads,
}

/// The result of phase 1.
pub(crate) struct Conversion {
    pub snapshot: Snapshot,
    /// What the importer and the converters reported.
    pub diagnostics: Vec<Diagnostic>,
    pub footprints: Footprints,
}

impl From<Builder> for Conversion {
    fn from(Builder { snapshot, diagnostics, footprints, .. }: Builder) -> Self {
        Self { snapshot, diagnostics, footprints }
    }
}

/// One source component and the converter that takes it.
#[derive(Clone, Copy)]
struct Task<'a> {
    node: NodeId,
    source: &'a dyn SourceComponent,
    converter: Option<&'a dyn AnyConverter>,
    ordinal: u64,
}

fn address<T>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// What should exist for `scene`.
pub(crate) fn convert(scene: &Scene, registry: &Registry, options: &SceneOptions) -> Conversion {
    convert_with(scene, registry, options, None).into()
}

/// What should exist for some of its nodes. That holds only if the footprints lead to no other, and nothing is attached.
pub(crate) fn convert_some(
    scene: &Scene,
    registry: &Registry,
    options: &SceneOptions,
    selection: &Selection,
) -> Conversion {
    convert_once(scene, registry, options, selection, None).into()
}

/// What converters attach can concern any other converter, so a scene that has gained components is converted again.
fn convert_with(
    scene: &Scene,
    registry: &Registry,
    options: &SceneOptions,
    mut choices: Option<&mut Vec<ComponentChoice>>,
) -> Builder {
    let all = &Selection::all(scene);
    let (mut builder, mut attached) = (convert_once(scene, registry, options, all, choices.as_deref_mut()), 0);
    for _ in 0..MAX_ATTACHING_ROUNDS {
        if builder.attachments.len() <= attached {
            return builder;
        }
        let mut extended = scene.clone();
        attached = builder.attachments.len();
        builder.attachments.into_iter().for_each(|(node, component)| extended[node].components.push(component));
        choices.iter_mut().for_each(|choices| choices.clear());
        builder = convert_once(&extended, registry, options, all, choices.as_deref_mut());
        builder.footprints.has_attachments = true;
    }
    if builder.attachments.len() > attached {
        let message = "converters keep attaching components to what they attached, so the last of those are left out";
        builder.diagnostics.push(Diagnostic::new(Severity::Error, "converter-failed", message));
    }
    builder
}

fn convert_once(
    scene: &Scene,
    registry: &Registry,
    options: &SceneOptions,
    selection: &Selection,
    mut choices: Option<&mut Vec<ComponentChoice>>,
) -> Builder {
    let reads = Reads::default();
    let inputs = Inputs { scene, shared_scene: &OnceLock::new(), registry, options, selection, reads: &reads };
    let mut builder = Builder::new(scene, selection);
    builder.diagnostics.clone_from(&scene.diagnostics);
    if let Body::Slot(root) = &mut builder.snapshot.objects[ROOT].body {
        root.transform = Transform::IDENTITY;
        root.transform.position = options.position.unwrap_or_default().into();
        root.transform.scale *= options.scale.unwrap_or(1.0);
    }
    let (mut tasks, mut late, mut unconverted) = (Vec::new(), Vec::new(), Unconverted::default());
    for (place, &id) in selection.nodes.iter().enumerate() {
        let (interrupted, requests) = (reads.begin(), builder.footprints.requests.len());
        tasks_of(inputs, id, &mut tasks);
        for (position, task) in tasks.iter().enumerate() {
            let suppressor = suppressor_of(position, &tasks);
            if let Some(choices) = choices.as_mut().filter(|_| task.source.downcast::<SceneRoot>().is_none()) {
                choices.push(ComponentChoice {
                    node: scene.path(id),
                    kind: task.source.kind().to_owned(),
                    converter: task.converter.filter(|_| suppressor.is_none()).map(|taker| taker.name().to_owned()),
                    suppressed_by: suppressor.map(str::to_owned),
                });
            }
            match task.converter {
                _ if suppressor.is_some() => {}
                Some(converter) if converter.stage() == Stage::Main => run(&mut builder, inputs, task, converter),
                Some(converter) => late.push((*task, converter)),
                None => {
                    unconverted.add(id, task.source);
                    builder.footprints.of_mut(place).has_unconverted = true;
                }
            }
        }
        // A watch takes an asset's first user in the nodes' order for the first to ask. That fails if one asks for another.
        let is_other_node = |asker: Index| asker != place && asker < selection.nodes.len();
        if builder.footprints.requests[requests..].iter().any(|&(asker, _)| is_other_node(asker as Index)) {
            reads.reach_out();
        }
        reads.end(interrupted, place, selection, &mut builder.footprints);
    }
    late.sort_by_key(|(_, converter)| converter.stage());
    for (task, converter) in &late {
        let (interrupted, requests) = (reads.begin(), builder.footprints.requests.len());
        run(&mut builder, inputs, task, *converter);
        // It also fails if one asks in a later stage.
        if builder.footprints.requests.len() > requests {
            reads.reach_out();
        }
        reads.end(interrupted, selection.place_of(task.node), selection, &mut builder.footprints);
    }
    for &id in &selection.with_unconverted {
        tasks_of(inputs, id, &mut tasks);
        let left = tasks
            .iter()
            .enumerate()
            .filter(|(at, own)| own.converter.is_none() && suppressor_of(*at, &tasks).is_none());
        left.for_each(|(_, task)| unconverted.add(id, task.source));
    }
    builder.diagnostics.extend(unconverted.report(scene));
    reads.finish(selection, &mut builder.footprints);
    builder.finish(scene);
    let precedences = registry.precedences().map(|(name, precedence)| (scope_of(name), precedence)).collect();
    builder.diagnostics.extend(drives::settle(&mut builder.snapshot, &precedences));
    builder.diagnostics.extend(addresses::report(&mut builder.snapshot));
    builder
}

fn tasks_of<'a>(inputs: Inputs<'a>, node: NodeId, tasks: &mut Vec<Task<'a>>) {
    tasks.clear();
    let takers = |source| inputs.registry.converters_for(source, Site::new(inputs, node));
    for source in inputs.scene[node].components.iter().map(Box::as_ref).filter(|source| !grouping::is_mark(*source)) {
        if inputs.registry.has_passing_taker_for(source) {
            inputs.reads.reach_out();
        }
        let ordinal = tasks.iter().filter(|earlier| earlier.source.kind() == source.kind()).count() as u64;
        tasks.push(Task { node, source, converter: takers(source).next(), ordinal });
    }
    if node == NodeId::ROOT {
        let task = |converter| Task { node, source: &SceneRoot, converter: Some(converter), ordinal: 0 };
        tasks.extend(takers(&SceneRoot).map(task));
    }
}

fn suppressor_of<'a>(position: usize, tasks: &[Task<'a>]) -> Option<&'a str> {
    let others = tasks.iter().enumerate().filter(|(other, _)| *other != position);
    others
        .filter_map(|(_, other)| other.converter.filter(|taker| taker.suppresses(other.source, tasks[position].source)))
        .map(AnyConverter::name)
        .next()
}

fn run(builder: &mut Builder, inputs: Inputs<'_>, task: &Task<'_>, converter: &dyn AnyConverter) {
    let owner = Owner::node(inputs.selection.place_of(task.node), scope_of(converter.name()), task.ordinal);
    let result = builder.attempt(owner.scope, |builder| {
        converter.convert(task.source, &mut Context { builder, inputs, node: task.node, owner })
    });
    if let Err(error) = result {
        let message = format!("{} failed: {error}", converter.name());
        let diagnostic =
            Diagnostic::new(error.severity(), "converter-failed", message).remedy("what it made before stays");
        builder.diagnostics.push(diagnostic.about(inputs.scene.path(task.node)));
        builder.footprints.of_mut(owner.index).is_always_needed = true;
    } else {
        builder.credit(owner.index, converter.name());
    }
}
