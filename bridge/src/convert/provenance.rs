//! Where each slot of a converted scene came from.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use resobridge_scene::Scene;

use super::{Registry, convert_with, scope_of};
use crate::SceneOptions;
use crate::snapshot::Identity;
use crate::staging::Staged;

/// What made the slots with one path.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Provenance {
    /// The file of the node that it is or belongs to. An asset has none.
    pub file: Option<Arc<Path>>,
    /// The converters that declared it or its components.
    pub converters: BTreeSet<String>,
    /// A material's shader in the source.
    pub shader: Option<String>,
}

/// Runs the passes and the converters. Slots go by their names from below the root, and the root by an empty path.
pub fn provenance(scene: &Scene, registry: &Registry, options: &SceneOptions) -> HashMap<String, Provenance> {
    let mut options = options.clone();
    let staged = Staged::offline(scene, registry, &mut options);
    let builder = convert_with(&staged.scene, registry, &options, None);
    let snapshot = &builder.snapshot;
    let names: HashMap<_, _> = snapshot.converters.iter().map(|name| (scope_of(name), name)).collect();
    let shaders: HashMap<_, _> =
        builder.material_choices.iter().map(|choice| (format!("Material: {}", choice.name), &choice.shader)).collect();
    let files: Vec<_> = staged.scene.nodes().map(|(_, node)| &node.source).collect();
    let mut found: HashMap<String, Provenance> = HashMap::new();
    for (index, object) in snapshot.objects.iter().enumerate() {
        let Some(slot) = snapshot.slot(index).map(|_| index).or(snapshot.container(index)) else { continue };
        let path = if slot == crate::snapshot::ROOT { String::new() } else { snapshot.path(slot) };
        let own = found.entry(path).or_default();
        if let Identity::Part { scope, .. } = object.identity {
            own.converters.extend(names.get(&scope).copied().cloned());
        }
        if let Some(body) = snapshot.slot(index) {
            own.file = files.get(snapshot.owner(index)).copied().cloned().flatten();
            own.shader = shaders.get(&body.name).copied().cloned().filter(|_| object.identity == Identity::Shared);
        }
    }
    found
}
