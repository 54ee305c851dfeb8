//! Gives each instance of a model its own copy of the materials that its clips change, since a field has one writer.

use std::collections::BTreeSet;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::animation::{Animation, Clip};
use resobridge_scene::{Editor, Material};

use crate::animation::selection::{Circumstances, sent_clips};
use crate::avatar::worn_nodes;
use crate::behaviour::survey::Survey;

struct SeparateAnimatedMaterials;

register_scene_pass!(SeparateAnimatedMaterials, Rank::BuiltIn);

impl ScenePass for SeparateAnimatedMaterials {
    fn name(&self) -> &str {
        "animated-materials"
    }

    fn phase(&self) -> Phase {
        Phase::Last
    }

    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        let animators = scene.nodes_with::<Animation>();
        if animators.len() < 2 {
            return Ok(());
        }
        let (is_worn, behaviour, mut taken) = (worn_nodes(scene), Survey::of(scene), BTreeSet::new());
        for id in animators {
            let animations = scene[id].components_of::<Animation>();
            let around = Circumstances { is_worn: is_worn[id.index()], played_clips: &behaviour.clips_played_on(id) };
            let clips = animations.flat_map(|own| {
                sent_clips(own, context.options(), around)
                    .into_iter()
                    .chain(own.clips.iter().filter(|clip| around.plays(clip)))
            });
            let mut contested: BTreeSet<*const Material> = clips.flat_map(Clip::materials).map(Arc::as_ptr).collect();
            contested.retain(|&material| !taken.insert(material));
            if !contested.is_empty() {
                contested = &contested & &scene.materials_in_use(id);
                let copy = |material: &Arc<Material>| Arc::new(Material::clone(material));
                scene.replace_materials(id, |material| {
                    contested.contains(&Arc::as_ptr(material)).then(|| copy(material))
                });
            }
        }
        Ok(())
    }
}
