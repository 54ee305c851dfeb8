//! A mesh with bones or blendshapes becomes a `SkinnedMeshRenderer`, under the key `renderer`.

use resobridge_bindings::engine::{self, SkinnedBounds};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::components::SkinnedMeshRenderer;

use crate::collider;
use crate::mesh_renderer::{RENDERER_KEY, one_each, prepare, with_drawing_options};

struct SkinnedMeshRendererConverter;

register_component_converter!(SkinnedMeshRendererConverter, Rank::BuiltIn);

impl ComponentConverter for SkinnedMeshRendererConverter {
    type Source = SkinnedMeshRenderer;

    fn name(&self) -> &str {
        "skinned-mesh-renderer"
    }

    fn convert(&self, source: &SkinnedMeshRenderer, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (mesh, has_bones) = (&source.renderer.mesh, !source.bones.is_empty());
        one_each(source.weights.len(), "weights", mesh.blend_shapes.len(), "blendshapes")?;
        if has_bones {
            one_each(source.bones.len(), "bone nodes", mesh.bones.len(), "bones")?;
        }
        let (provider, materials) = prepare(&source.renderer, context)?;
        // Bounds that are measured once get a skin culled when its bones move away.
        let bounds = if has_bones { SkinnedBounds::FastDisjointRootApproximate } else { SkinnedBounds::Static };
        let renderer = engine::SkinnedMeshRenderer::new()
            .mesh(&provider)
            .materials(materials)
            .bones(source.bones.iter().map(|&bone| context.slot_of(bone)))
            .blend_shape_weights(source.weights.iter().copied())
            .bounds_compute_method(bounds);
        let renderer = context.add(RENDERER_KEY, with_drawing_options!(renderer, &source.renderer));
        context.name_elements(&renderer, engine::SkinnedMeshRenderer::BLEND_SHAPE_WEIGHTS, &mesh.blend_shapes);
        context.name_elements(&renderer, engine::SkinnedMeshRenderer::BONES, &mesh.bones[..source.bones.len()]);
        if has_bones {
            collider::cover_bounds(source, context);
        } else {
            collider::cover_surface(&source.renderer, &provider.upcast(), context);
        }
        Ok(())
    }
}
