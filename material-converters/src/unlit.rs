//! A look without lighting, or on points, as an `UnlitMaterial`.

use glam::Vec2;
use resobridge_bindings::engine::{ColorProfile, Sidedness, UnlitMaterial};
use resobridge_bridge::{MaterialContext, MaterialHandle, TextureRole};
use resobridge_scene::Topology;

use crate::look::{Look, engine_color};
use crate::mapping::UvChannels;

/// Sources give points no size.
const POINT_SIZE_METRES: f32 = 0.01;

pub fn declare(look: &Look, context: &mut MaterialContext<'_>) -> MaterialHandle {
    let is_points = context.surface().topology == Topology::Points;
    if is_points && look.base_map.is_some() {
        context.lose("the base colour map is dropped on points");
    }
    let (map, mut channels) = (look.base_map.as_ref().filter(|_| !is_points), UvChannels::default());
    let mapping = map.and_then(|map| channels.place(map)).unwrap_or_default();
    channels.request(context.mesh_recipe());
    let mut material = UnlitMaterial::new()
        .tint_color(engine_color(look.base_color))
        .texture(map.map(|map| context.texture(&map.image, map.sampler, TextureRole::Color)))
        .texture_scale(mapping.scale)
        .texture_offset(mapping.offset)
        .blend_mode(look.alpha.blend_mode())
        .alpha_cutoff(look.alpha.cutoff())
        .sidedness(if look.is_double_sided || is_points { Sidedness::Double } else { Sidedness::Front })
        .use_vertex_colors(look.uses_vertex_colors(context))
        .vertex_color_interpolation_space(ColorProfile::Linear);
    if is_points {
        material = material.use_billboard_geometry(true).billboard_size(Vec2::splat(POINT_SIZE_METRES));
    }
    look.add(material, context)
}
