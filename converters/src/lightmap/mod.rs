//! A lightmap becomes a second renderer, under the key `lightmap`, that multiplies it over the mesh's unlit colours.
//!
//! The engine has no lightmaps. Drawn this way a surface takes no light from the world, so no light counts twice, and
//! all of them can stay on for avatars. Emission is added by a third renderer, under the key `lightmap/glow`.

mod survey;

use std::sync::{Arc, PoisonError};

use glam::{Affine2, Vec2};
use resobridge_bindings::ColorX;
use resobridge_bindings::engine::{self, BlendMode, ShadowCastMode, Sidedness, UnlitMaterial, ZWrite};
use resobridge_bridge::{
    ComponentConverter, Context, ConvertError, Lightmapped, MaterialHandle, PartRecipe, PreparedMaterial, Rank,
    Surface, TextureRole, UvSource, register_component_converter,
};
use resobridge_lightmaps::Layout;
use resobridge_scene::components::{Lightmap, MeshRenderer, ShadowMode};
use resobridge_scene::{Diagnostic, Mesh, Sampler, Submesh, Texture, Wrap};

use self::survey::{BLOCKING_TRIANGLES, Survey, UNWRAPPED_TRIANGLES};
use crate::behaviour;

pub const RENDERER_KEYS: [&str; 2] = ["lightmap", "lightmap/glow"];

/// The mesh's own converter draws it. This one only says what does not fit.
struct LightmapConverter;

register_component_converter!(LightmapConverter, Rank::BuiltIn);

impl ComponentConverter for LightmapConverter {
    type Source = Lightmap;

    fn name(&self) -> &str {
        "lightmap"
    }

    fn convert(&self, source: &Lightmap, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !is_wanted(context) {
            return Ok(());
        }
        let (survey, node) = (survey::of(context), context.node_id());
        let has_mesh = context.node().component::<MeshRenderer>().is_some();
        if source.texture.is_some() && has_mesh && !survey.shown.contains_key(&node) {
            let cause = UNWRAPPED_TRIANGLES.refusal("what needs lightmap UVs");
            context.report(Diagnostic::warning("lightmap-limited", format!("it is lit in real time: {cause}")));
        }
        if survey.unblocking.contains(&node) {
            let cause = BLOCKING_TRIANGLES.refusal("the scene");
            context.report(Diagnostic::warning(
                "lightmap-limited",
                format!("it shades no lightmap that is made: {cause}"),
            ));
        }
        Ok(())
    }
}

pub fn is_wanted(context: &Context<'_>) -> bool {
    context.options().lightmaps != Some(false)
}

/// What one of the node's submeshes is, for its material.
pub fn surface(submesh: &Submesh, context: &mut Context<'_>) -> Surface {
    let (mut surface, own) = (Surface::from(submesh), context.node());
    let is_seen =
        |renderer: &MeshRenderer| renderer.shadows != ShadowMode::ShadowsOnly && renderer.mesh.primitive.is_none();
    let is_plain = own.component().is_some_and(is_seen);
    // A swap could bring a material that is lit, or leave one unlit that waits for the lightmap.
    let has_one = own.component::<Lightmap>().is_some() && is_plain && !behaviour::survey::has_swaps(context);
    surface.has_lightmap = has_one && is_wanted(context) && survey::of(context).shown.contains_key(&context.node_id());
    surface
}

/// Draws the light over the submeshes whose materials wait for it.
pub fn cover(source: &MeshRenderer, materials: &[PreparedMaterial], context: &mut Context<'_>) {
    let waiting = || materials.iter().enumerate().filter_map(|(index, own)| Some((index, own.lightmapped.as_ref()?)));
    let lightmap = context.node().component::<Lightmap>().filter(|_| waiting().next().is_some());
    let Some((lightmap, texture)) = lightmap.and_then(|own| Some((own, own.texture.as_ref()?))) else { return };
    let survey = survey::of(context);
    let Some(&(body, side)) = survey.shown.get(&context.node_id()) else { return };
    let mut recipe = PartRecipe::default();
    let submeshes: Vec<usize> = waiting().map(|(index, _)| index).collect();
    let (mesh, texture) = if lightmap.has_uvs && !survey.baker.lacks_light(body) {
        recipe.uv_channels = vec![UvSource::new(texture.uv_set, Affine2::IDENTITY)];
        (survey.part_of(&source.mesh, submeshes), texture.clone())
    } else {
        let layout = Layout { submeshes, uv_set: lightmap.has_uvs.then_some(texture.uv_set), side };
        let image = survey.baker.lightmap(body, &layout, &format!("{} (lightmap)", context.node().name));
        // A mesh's own UVs do not depend on the map's size.
        let layout = Layout { side: if lightmap.has_uvs { 0 } else { side }, ..layout };
        (survey.shared(&source.mesh, layout.clone(), || layout.mesh(&source.mesh)), Texture::new(Arc::new(image)))
    };
    let material = multiplier(&texture, context);
    let sided = |(_, finish): (usize, &Lightmapped)| {
        let mut recipe = recipe.clone();
        recipe.add_back_faces = finish.is_double_sided;
        (material.clone(), recipe)
    };
    add_renderer(RENDERER_KEYS[0], source, &mesh, waiting().map(sided).collect(), context);

    let (glowing, glows): (Vec<_>, _) = waiting().filter_map(|(index, own)| Some((index, own.glow.clone()?))).unzip();
    if !glowing.is_empty() {
        add_renderer(RENDERER_KEYS[1], source, &survey.part_of(&source.mesh, glowing), glows, context);
    }
}

fn multiplier(texture: &Texture, context: &mut Context<'_>) -> MaterialHandle {
    let mut sampler = Sampler::default();
    // A smaller copy would mix neighbouring charts.
    (sampler.wrap_u, sampler.wrap_v, sampler.mipmaps) = (Wrap::Clamp, Wrap::Clamp, false);
    let material = UnlitMaterial::new()
        .texture(context.texture(&texture.image, sampler, TextureRole::Color))
        .texture_scale(texture.transform.transform_vector2(Vec2::ONE))
        .texture_offset(texture.transform.translation)
        .tint_color(ColorX::linear(1.0, 1.0, 1.0, 1.0))
        .use_vertex_colors(false)
        .sidedness(Sidedness::Front)
        .blend_mode(BlendMode::Multiply)
        .z_write(ZWrite::Off)
        // The shader's depth test may be one that equal depths fail.
        .offset_factor(-1.0)
        .offset_units(-1.0)
        .render_queue(Lightmapped::QUEUE);
    context.add("lightmap/material", material).upcast()
}

fn add_renderer(
    key: &str,
    source: &MeshRenderer,
    mesh: &Arc<Mesh>,
    parts: Vec<(MaterialHandle, PartRecipe)>,
    context: &mut Context<'_>,
) {
    let (materials, recipes): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let renderer = engine::MeshRenderer::new().mesh(context.mesh(mesh, &recipes)).materials(materials);
    let renderer = renderer.enabled(source.enabled).sorting_order(source.sorting_order);
    context.add(key, renderer.shadow_cast_mode(ShadowCastMode::Off));
}

impl Survey {
    fn shared(&self, mesh: &Arc<Mesh>, layout: Layout, make: impl FnOnce() -> Mesh) -> Arc<Mesh> {
        let mut known = self.meshes.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(known.entry((Arc::as_ptr(mesh).addr(), layout)).or_insert_with(|| Arc::new(make())))
    }

    fn part_of(&self, mesh: &Arc<Mesh>, submeshes: Vec<usize>) -> Arc<Mesh> {
        if submeshes.len() == mesh.submeshes.len() {
            return Arc::clone(mesh);
        }
        self.shared(mesh, Layout { submeshes: submeshes.clone(), uv_set: None, side: 0 }, || mesh.only(submeshes))
    }
}
