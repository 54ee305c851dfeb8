//! The pass that readies a scene for its scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, ScenePass};
use resobridge_scene::components::Generic;
use resobridge_scene::{Diagnostic, Editor, Material, Node, NodeId};

use crate::converters::{Trigger, WHOLE_SCENE};
use crate::script::{Script, UNTIL_REPAIRED};
use crate::sources::is_built_in;

pub struct PrepareForScripts {
    pub scripts: Vec<Arc<Script>>,
    /// What there is to say about the scripts that were found.
    pub diagnostics: Vec<Diagnostic>,
}

impl ScenePass for PrepareForScripts {
    fn name(&self) -> &str {
        "scripts"
    }

    fn phase(&self) -> Phase {
        Phase::Early
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        self.diagnostics.iter().for_each(|diagnostic| context.report(diagnostic.clone()));
        let mut marked = BTreeSet::new();
        for script in &self.scripts {
            if let Some(fault) = script.fault().filter(|_| context.is_update() && !script.header.can_fail_alone) {
                return Err(ConvertError::new(format!("{fault}; {UNTIL_REPAIRED}")));
            }
            let tops = script.reach.tops(scene);
            tops.iter().for_each(|&top| add_entries(script, top, scene, context));
            let bundle = script.reach.bundle().filter(|_| script.header.takes_materials());
            if let Some(folder) = bundle.filter(|folder| marked.insert(*folder)) {
                mark_materials(folder, tops, scene);
            }
        }
        Ok(())
    }
}

/// Gives the nodes on and below `top` the components that `script` enters by.
fn add_entries(script: &Script, top: NodeId, scene: &mut Editor<'_>, context: &mut PassContext<'_>) {
    let entry = script.header.entry.as_deref();
    if entry == Some(WHOLE_SCENE) || script.fault().is_some() {
        scene[top].add(Trigger::of(script));
    }
    let Some(entry) = entry.filter(|entry| *entry != WHOLE_SCENE) else { return };
    let mut is_unreadable = false;
    for id in scene.subtree(top) {
        if !is_built_in(entry) && scene[id].components_of::<Generic>().any(|own| has_extra(own, entry)) {
            split_extras(&mut scene[id], entry);
        }
        let Some(source) = scene[id].components.iter().find(|source| source.kind() == entry) else { continue };
        is_unreadable |= !is_built_in(entry) && source.downcast::<Generic>().is_none();
        if script.fault().is_some() {
            // Whether it would have accepted this node is unknown, so what other converters made here must stay too.
            scene[id].incomplete = true;
        }
    }
    if is_unreadable {
        let warning = Diagnostic::warning("script-entry-unsupported", format!("a script cannot take {entry:?}"));
        context.report(warning.about(&script.label).remedy("a converter in Rust can"));
    }
}

fn has_extra(generic: &Generic, property: &str) -> bool {
    generic.name == "extras" && generic.fields.get(property).is_some()
}

/// Makes a custom property a component of its own, so that each of a node's properties can have its own script.
fn split_extras(node: &mut Node, property: &str) {
    let mut value = None;
    node.components.retain_mut(|component| {
        let generic = component.downcast_mut::<Generic>().filter(|generic| has_extra(generic, property));
        let Some(extras) = generic.and_then(|generic| generic.fields.as_object_mut()) else { return true };
        value = extras.remove(property);
        !extras.is_empty()
    });
    // A scene file's data overrides the model's.
    if let Some(value) = value.filter(|_| node.components.iter().all(|other| other.kind() != property)) {
        node.add(Generic::new(property, value));
    }
}

/// A material converter is not told where a material is used, so the material has to say it.
fn mark_materials(folder: &Path, tops: Vec<NodeId>, scene: &mut Editor<'_>) {
    // Instances go on sharing their materials. The entry keeps the old one's address from being reused.
    let mut copies = BTreeMap::new();
    for top in tops {
        scene.replace_materials(top, |old| {
            let [_, marked] = copies.entry(Arc::as_ptr(old)).or_insert_with(|| {
                let mut marked = Material::clone(old);
                marked.bundles.insert(folder.to_owned());
                [Arc::clone(old), Arc::new(marked)]
            });
            Some(Arc::clone(marked))
        });
    }
}
