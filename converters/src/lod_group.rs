//! A LOD group becomes a `LODGroup`, under the key `lod-group`.

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{self, LodGroupLod};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::components::LodGroup;
use resobridge_scene::{Diagnostic, NodeId};

use crate::lightmap;
use crate::mesh_renderer::RENDERER_KEY;

struct LodGroupConverter;

register_component_converter!(LodGroupConverter, Rank::BuiltIn);

impl ComponentConverter for LodGroupConverter {
    type Source = LodGroup;

    fn name(&self) -> &str {
        "lod-group"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &LodGroup, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !source.levels.is_sorted_by(|finer, coarser| finer.screen_height > coarser.screen_height) {
            return Err(ConvertError::new("each level's screen height must be less than the one before"));
        }
        let mut levels = Vec::new();
        for level in &source.levels {
            let mut renderers: Vec<_> = level.renderers.iter().filter_map(|&node| renderer(node, context)).collect();
            let overlays = level.renderers.iter().flat_map(|&node| lightmap::RENDERER_KEYS.map(|key| (node, key)));
            renderers.extend(overlays.filter_map(|(node, key)| context.declared(node, key)?.handle()));
            levels.push(LodGroupLod::new().screen_relative_transition_height(level.screen_height).renderers(renderers));
        }
        let group = engine::LodGroup::new().enabled(source.enabled).lo_ds(levels);
        context.add("lod-group", group.cross_fade(source.cross_fade).animate_cross_fading(source.cross_fade));
        Ok(())
    }
}

fn renderer(node: NodeId, context: &mut Context<'_>) -> Option<Handle<engine::MeshRenderer>> {
    let found = context.declared(node, RENDERER_KEY).and_then(|declared| {
        declared.handle().or_else(|| Some(declared.handle::<engine::SkinnedMeshRenderer>()?.upcast()))
    });
    if found.is_none() {
        let message = format!("{:?} draws no mesh, so no level can switch it", context.path_of(node));
        context.report(Diagnostic::warning("lod-without-renderer", message));
    }
    found
}
