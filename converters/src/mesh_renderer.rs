//! A rigid mesh becomes a `MeshRenderer`, under the key `renderer`.

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{self, StaticMesh};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, MaterialHandle, Rank, register_component_converter,
};
use resobridge_scene::components::MeshRenderer;

use crate::collider;

/// Both kinds of renderer use it, so that references hold when a mesh gains or loses its bones.
pub const RENDERER_KEY: &str = "renderer";

struct MeshRendererConverter;

register_component_converter!(MeshRendererConverter, Rank::BuiltIn);

impl ComponentConverter for MeshRendererConverter {
    type Source = MeshRenderer;

    fn name(&self) -> &str {
        "mesh-renderer"
    }

    fn convert(&self, source: &MeshRenderer, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (mesh, materials) = prepare(source, context)?;
        context.add(RENDERER_KEY, engine::MeshRenderer::new().mesh(&mesh).materials(materials));
        collider::cover_surface(&source.mesh, &mesh, context);
        Ok(())
    }
}

/// The materials, and the provider of the mesh as they need it.
pub fn prepare(
    source: &MeshRenderer,
    context: &mut Context<'_>,
) -> Result<(Handle<StaticMesh>, Vec<MaterialHandle>), ConvertError> {
    let submeshes = &source.mesh.submeshes;
    one_each(source.materials.len(), "materials", submeshes.len(), "submeshes")?;
    let prepared =
        source.materials.iter().zip(submeshes).map(|(material, part)| context.material(material, part.into()));
    let (materials, recipes): (Vec<_>, Vec<_>) = prepared.map(|material| (material.handle, material.recipe)).unzip();
    Ok((context.mesh(&source.mesh, &recipes), materials))
}

pub fn one_each(given: usize, things: &str, wanted: usize, users: &str) -> Result<(), ConvertError> {
    if given == wanted {
        Ok(())
    } else {
        Err(ConvertError::new(format!("it has {given} {things} for {wanted} {users}")))
    }
}
