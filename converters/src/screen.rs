//! The surface on which a video or a reflection is shown.

use glam::{Quat, Vec2};
use resobridge_bindings::Handle;
use resobridge_bindings::engine;
use resobridge_bridge::{Context, MaterialHandle, PartRecipe};
use resobridge_scene::components::MeshRenderer;

use crate::mesh_renderer::{self, RENDERER_KEY};
use crate::primitive::quad;

/// Draws the node's mesh with `material` in place of its first one. A node without a mesh gets `fallback`, a
/// rectangle's size and rotation.
pub fn declare(
    material: MaterialHandle,
    fallback: Option<(Vec2, Quat)>,
    context: &mut Context<'_>,
) -> Option<Handle<engine::MeshRenderer>> {
    let Some(source) = context.node().component::<MeshRenderer>() else {
        let (size, rotation) = fallback?;
        let mesh = context.add("renderer/mesh", quad(size, rotation));
        return Some(context.add(RENDERER_KEY, engine::MeshRenderer::new().mesh(&mesh).materials([material])));
    };
    let (mut materials, mut recipes) = (vec![material], vec![PartRecipe::default()]);
    for (material, submesh) in source.materials.iter().zip(&source.mesh.submeshes).skip(1) {
        let prepared = context.material(material, submesh.into());
        materials.push(prepared.handle);
        recipes.push(prepared.recipe);
    }
    let mesh = context.mesh(&source.mesh, &recipes).upcast();
    Some(mesh_renderer::declare(source, &mesh, materials, context))
}
