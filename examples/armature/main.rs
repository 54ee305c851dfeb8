//! The whole command line, with a pass that dresses a figure: an outfit's bones give way to the figure's.
//!
//! `cargo run --example armature -- sync examples/armature/dressed.scene.toml --sandbox`

use std::collections::BTreeMap;

use resobridge::scene::components::Generic;
use resobridge::scene::{Diagnostic, Editor, NodeId};
use resobridge::{ConvertError, PassContext, ScenePass, register_scene_pass};

fn main() -> std::process::ExitCode {
    resobridge::run()
}

/// The data on an outfit's armature. Its field `into` leads to the figure's.
const REQUEST: &str = "merge_armature";

/// Merges each armature that asks for it.
pub struct MergeArmatures;

register_scene_pass!(MergeArmatures);

impl ScenePass for MergeArmatures {
    fn name(&self) -> &str {
        "merge-armatures"
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        for armature in scene.nodes_with::<Generic>() {
            let Some(request) = take_request(scene, armature) else { continue };
            let merged = match target(scene, &request) {
                Some(into) => scene.merge(twins(scene, armature, into)).map_err(|refusal| refusal.to_string()),
                None => Err("`into` names no node".to_owned()),
            };
            if let Err(cause) = merged {
                context.report(Diagnostic::warning("armature-not-merged", cause).about(scene.path(armature)));
            }
        }
        Ok(())
    }
}

/// Taken off the node, since no converter is to see it.
fn take_request(scene: &mut Editor<'_>, node: NodeId) -> Option<Generic> {
    let place = scene[node].components.iter().position(|component| component.kind() == REQUEST)?;
    scene[node].components.remove(place).downcast().cloned()
}

/// A Unity script's reference is a link. A scene file gives a path.
fn target(scene: &Editor<'_>, request: &Generic) -> Option<NodeId> {
    let path = request.fields["into"].as_str();
    request.node("into").or_else(|| scene.nodes().map(|(id, _)| id).find(|&id| Some(scene.path(id).as_str()) == path))
}

/// Pairs the two armatures, and then each bone with the one of its name under its parent's twin.
fn twins(scene: &Editor<'_>, armature: NodeId, into: NodeId) -> BTreeMap<NodeId, NodeId> {
    let (mut twins, mut pending) = (BTreeMap::new(), vec![(armature, into)]);
    while let Some((bone, twin)) = pending.pop() {
        twins.insert(bone, twin);
        for child in scene.children(bone) {
            let namesake = scene.children(twin).find(|&other| scene[other].name == scene[child].name);
            pending.extend(namesake.map(|namesake| (child, namesake)));
        }
    }
    twins
}
