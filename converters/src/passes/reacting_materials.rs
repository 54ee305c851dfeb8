//! Gives a node its own copy of the materials that a reaction changes through it, so that no other node changes too.

use std::collections::BTreeSet;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::behaviour::{Change, Reaction};
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Editor, Material, NodeId};

struct SeparateReactingMaterials;

register_scene_pass!(SeparateReactingMaterials, Rank::BuiltIn);

impl ScenePass for SeparateReactingMaterials {
    fn name(&self) -> &str {
        "reacting-materials"
    }

    fn phase(&self) -> Phase {
        Phase::Last
    }

    fn run(&self, scene: &mut Editor<'_>, _: &mut PassContext<'_>) -> Result<(), ConvertError> {
        let reactions = scene.nodes_with::<Reaction>().into_iter().flat_map(|id| scene[id].components_of::<Reaction>());
        let changed = reactions.flat_map(|reaction| &reaction.changes).filter_map(|change| match change {
            Change::Member { node, address, .. } if address.contains("->") => Some(*node),
            _ => None,
        });
        for id in changed.collect::<BTreeSet<NodeId>>() {
            let copy = |renderer: &mut MeshRenderer| {
                renderer.materials.iter_mut().for_each(|material| *material = Arc::new(Material::clone(material)));
            };
            scene[id].components_of_mut::<MeshRenderer>().for_each(copy);
            scene[id].components_of_mut::<SkinnedMeshRenderer>().for_each(|skin| copy(&mut skin.renderer));
        }
        Ok(())
    }
}
