//! A rigid mesh becomes a `MeshRenderer`, under the key `renderer`.

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{self, IAssetProvider, ShadowCastMode, StaticMesh};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, MaterialHandle, PartRecipe, PreparedMaterial, Rank,
    register_component_converter,
};
use resobridge_scene::components::{Lightmap, MeshRenderer, ShadowMode, SkinnedMeshRenderer};
use resobridge_scene::{Diagnostic, Node};

use crate::behaviour::survey;
use crate::{collider, lightmap};

/// Both kinds of renderer use it, so that references hold when a mesh gains or loses its bones.
pub const RENDERER_KEY: &str = "renderer";

/// Refers to an uploaded or a procedural mesh.
pub type MeshHandle = Handle<IAssetProvider<engine::Mesh>>;

/// Sets what both kinds of renderer take from their source, where that differs from the engine's default.
macro_rules! with_drawing_options {
    ($renderer:expr, $source:expr) => {{
        let (mut renderer, source) = ($renderer, $source);
        if !source.enabled {
            renderer = renderer.enabled(false);
        }
        if let Some(mode) = $crate::mesh_renderer::unusual_shadows(source.shadows) {
            renderer = renderer.shadow_cast_mode(mode);
        }
        if source.sorting_order != 0 {
            renderer = renderer.sorting_order(source.sorting_order);
        }
        renderer
    }};
}
pub(crate) use with_drawing_options;

struct MeshRendererConverter;

register_component_converter!(MeshRendererConverter, Rank::BuiltIn);

impl ComponentConverter for MeshRendererConverter {
    type Source = MeshRenderer;

    fn name(&self) -> &str {
        "mesh-renderer"
    }

    fn accepts(&self, source: &MeshRenderer) -> bool {
        source.mesh.primitive.is_none()
    }

    fn convert(&self, source: &MeshRenderer, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (mesh, materials) = prepare(source, context)?;
        declare(source, &mesh.upcast(), materials, context);
        if context.node().component::<Lightmap>().is_some() {
            lightmap::cover(source, &prepared(source, context), context);
        }
        Ok(())
    }
}

/// Declares the renderer, and its collider if it needs one.
pub fn declare(
    source: &MeshRenderer,
    mesh: &MeshHandle,
    materials: Vec<MaterialHandle>,
    context: &mut Context<'_>,
) -> Handle<engine::MeshRenderer> {
    let renderer = with_drawing_options!(engine::MeshRenderer::new().mesh(mesh).materials(materials), source);
    let renderer = context.add(RENDERER_KEY, renderer);
    collider::cover_surface(source, mesh, context);
    renderer
}

pub fn has_mesh(node: &Node) -> bool {
    node.component::<MeshRenderer>().is_some() || node.component::<SkinnedMeshRenderer>().is_some()
}

pub fn unusual_shadows(mode: ShadowMode) -> Option<ShadowCastMode> {
    match mode {
        ShadowMode::Off => Some(ShadowCastMode::Off),
        ShadowMode::TwoSided => Some(ShadowCastMode::DoubleSided),
        ShadowMode::ShadowsOnly => Some(ShadowCastMode::ShadowOnly),
        _ => None,
    }
}

/// The materials, and the provider of the mesh as they need it.
pub fn prepare(
    source: &MeshRenderer,
    context: &mut Context<'_>,
) -> Result<(Handle<StaticMesh>, Vec<MaterialHandle>), ConvertError> {
    let (materials, recipes) = prepare_materials(source, context)?;
    Ok((context.mesh(&source.mesh, &recipes), materials))
}

/// The materials, and what each needs of its submesh.
pub fn prepare_materials(
    source: &MeshRenderer,
    context: &mut Context<'_>,
) -> Result<(Vec<MaterialHandle>, Vec<PartRecipe>), ConvertError> {
    let submeshes = &source.mesh.submeshes;
    one_each(source.materials.len(), "materials", submeshes.len(), "submeshes")?;
    let prepared = prepared(source, context).into_iter();
    let (materials, mut recipes): (_, Vec<_>) = prepared.map(|material| (material.handle, material.recipe)).unzip();
    allow_for_swaps(source, &mut recipes, context);
    Ok((materials, recipes))
}

fn prepared(source: &MeshRenderer, context: &mut Context<'_>) -> Vec<PreparedMaterial> {
    let parts = source.materials.iter().zip(&source.mesh.submeshes);
    let prepare = |(material, part)| {
        let surface = lightmap::surface(part, context);
        context.material(material, surface)
    };
    parts.map(prepare).collect()
}

/// A mesh is uploaded once, so it also has to suit the materials that reactions give it.
fn allow_for_swaps(source: &MeshRenderer, recipes: &mut [PartRecipe], context: &mut Context<'_>) {
    if !survey::has_swaps(context) {
        return;
    }
    let behaviour = survey::of(context);
    for (submesh, material) in behaviour.swaps.get(&context.node_id()).into_iter().flatten() {
        let parts = source.mesh.submeshes.iter().zip(&mut *recipes).enumerate();
        for (_, (part, recipe)) in parts.filter(|(index, _)| submesh.is_none_or(|own| own == *index)) {
            let wanted = context.material(material, part.into()).recipe;
            recipe.tangents_from = recipe.tangents_from.or(wanted.tangents_from);
            if recipe.uv_channels != wanted.uv_channels || recipe.add_back_faces != wanted.add_back_faces {
                let message =
                    format!("{:?} is drawn with the UV sets and sides of the material that it replaces", material.name);
                context.report(Diagnostic::warning("material-loss", message));
            }
        }
    }
}

pub fn one_each(given: usize, things: &str, wanted: usize, users: &str) -> Result<(), ConvertError> {
    if given == wanted {
        Ok(())
    } else {
        Err(ConvertError::new(format!("it has {given} {things} for {wanted} {users}")))
    }
}
