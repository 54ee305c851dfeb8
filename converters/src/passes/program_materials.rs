//! Gives each instance of a model its own copy of the materials that its program changes, itself or through clips.

use std::collections::BTreeSet;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::animation::{Animation, Clip};
use resobridge_scene::behaviour::program::Program;
use resobridge_scene::{Editor, Material, Node};

struct SeparateProgramMaterials;

register_scene_pass!(SeparateProgramMaterials, Rank::BuiltIn);

impl ScenePass for SeparateProgramMaterials {
    fn name(&self) -> &str {
        "program-materials"
    }

    fn phase(&self) -> Phase {
        Phase::Last
    }

    fn run(&self, scene: &mut Editor<'_>, _: &mut PassContext<'_>) -> Result<(), ConvertError> {
        let mut taken = BTreeSet::new();
        for id in scene.nodes_with::<Program>() {
            let mut contested = changed_materials(&scene[id]);
            contested.retain(|&material| !taken.insert(material));
            if !contested.is_empty() {
                let copy = |material: &Arc<Material>| Arc::new(Material::clone(material));
                scene.replace_materials(id, |material| {
                    contested.contains(&Arc::as_ptr(material)).then(|| copy(material))
                });
            }
        }
        Ok(())
    }
}

fn changed_materials(node: &Node) -> BTreeSet<*const Material> {
    let playheads = node.components_of::<Program>().flat_map(|program| &program.playheads);
    let clips = playheads.filter_map(|playhead| node.component::<Animation>()?.clips.get(playhead.clip));
    let written = node.components_of::<Program>().flat_map(Program::materials);
    written.chain(clips.flat_map(Clip::materials)).map(Arc::as_ptr).collect()
}
