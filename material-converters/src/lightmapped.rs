//! A lit look under a lightmap: its colour as an `UnlitMaterial`, and its emission as a second that is added on top.

use resobridge_bindings::engine::{BlendMode, Sidedness, UnlitMaterial, ZWrite};
use resobridge_bridge::{Lightmapped, MaterialContext, MaterialHandle, PartRecipe, TextureRole};
use resobridge_scene::Color;

use crate::look::{Alpha, Finish, Look, linear_color};
use crate::mapping::UvChannels;
use crate::unlit;

const OPAQUE_QUEUE: i32 = 2000;
/// From here on a surface shows more of its surroundings than of its own colour, which a lightmap cannot give.
const MIRRORING: f32 = 0.5;

/// The share of light that it does not mirror. A map says that for each place, and is taken to be mostly plain.
fn diffuse_share(look: &Look) -> f32 {
    match look.finish {
        _ if look.finish_map.is_some() => 1.0,
        Finish::Metallic { metallic, .. } => 1.0 - metallic,
        Finish::Specular { color, .. } => 1.0 - color.max_element(),
    }
}

/// A lightmap would also darken what is seen through a surface.
pub fn suits(look: &Look) -> bool {
    look.is_lit && look.toon.is_none() && look.alpha == Alpha::Opaque && diffuse_share(look) >= MIRRORING
}

pub fn declare(look: Look, context: &mut MaterialContext<'_>) -> MaterialHandle {
    let mut finish = Lightmapped::default();
    finish.is_double_sided = look.is_double_sided;
    finish.glow = (look.emission.max_element() > 0.0).then(|| glow(&look, context));
    context.take_lightmap(finish);
    let base_color = match diffuse_share(&look) {
        1.0 => look.base_color,
        share => Color::Linear((look.base_color.to_linear() * share).with_w(1.0)),
    };
    unlit::declare(&Look { base_color, render_queue: Some(OPAQUE_QUEUE), ..look }, context)
}

fn glow(look: &Look, context: &mut MaterialContext<'_>) -> (MaterialHandle, PartRecipe) {
    let (map, mut channels, mut recipe) = (look.emission_map.as_ref(), UvChannels::default(), PartRecipe::default());
    let mapping = map.and_then(|map| channels.place(map)).unwrap_or_default();
    channels.request(&mut recipe);
    let material = UnlitMaterial::new()
        .tint_color(linear_color(look.emission.extend(1.0)))
        .texture(map.map(|map| context.texture(&map.image, map.sampler, TextureRole::Color)))
        .texture_scale(mapping.scale)
        .texture_offset(mapping.offset)
        .use_vertex_colors(false)
        .sidedness(if look.is_double_sided { Sidedness::Double } else { Sidedness::Front })
        .blend_mode(BlendMode::Additive)
        .z_write(ZWrite::Off)
        .offset_factor(-1.0)
        .offset_units(-1.0)
        .render_queue(Lightmapped::QUEUE + 1);
    (context.add("glow", material).upcast(), recipe)
}
