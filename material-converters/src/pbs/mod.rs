//! A lit look as one of the engine's PBS materials.
//!
//! The first family that applies is used:
//!
//! | Look | Family |
//! | --- | --- |
//! | On vertex colours | `PBS_VertexColor…` |
//! | Maps differ in UV set or transform, and it does not blend | `PBS_MultiUV_…` |
//! | Double-sided | `PBS_DualSided…` |
//! | Any other | `PBS_Metallic`, `PBS_Specular` |

mod layers;
mod maps;

use glam::{Vec3, Vec4};
use resobridge_bindings::engine::{
    ColorProfile, Culling, PbsDualSidedMetallic, PbsDualSidedSpecular, PbsMetallic, PbsMultiUvMetallic,
    PbsMultiUvSpecular, PbsSpecular, PbsVertexColorMetallic, PbsVertexColorMetallicColorTarget, PbsVertexColorSpecular,
    PbsVertexColorSpecularColorTarget,
};
use resobridge_bindings::{Binding, ColorX};
use resobridge_bridge::{MaterialContext, MaterialHandle};
use resobridge_scene::Color;

use self::maps::Maps;
use crate::look::{Alpha, Finish, Look, engine_color, linear_color};

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Standard,
    DualSided,
    VertexColor,
    /// Draws neither back faces nor blending.
    MultiUv,
}

/// Sets the members that the metallic and specular twins of a family share. The bindings have no trait for them.
macro_rules! shared_members {
    (Any, $material:ty, $look:ident, $maps:ident) => {
        <$material>::new()
            .albedo_color(engine_color($look.base_color))
            .albedo_texture(&$maps.base.provider)
            .emissive_color(linear_color($look.emission.extend(1.0)))
            .emissive_map(&$maps.emission.provider)
            .normal_map(&$maps.normal.provider)
            .normal_scale($look.normal_scale)
            .occlusion_map(&$maps.occlusion.provider)
    };
    (Standard, $material:ty, $look:ident, $maps:ident) => {
        shared_members!(Any, $material, $look, $maps)
            .texture_scale($maps.shared.scale)
            .texture_offset($maps.shared.offset)
            .blend_mode($look.alpha.blend_mode())
            .alpha_cutoff($look.alpha.cutoff())
    };
    (WithCulling, $material:ty, $look:ident, $maps:ident) => {
        shared_members!(Any, $material, $look, $maps)
            .texture_scale($maps.shared.scale)
            .texture_offset($maps.shared.offset)
            .alpha_handling($look.alpha.handling())
            .alpha_clip($look.alpha.cutoff())
            .culling(if $look.is_double_sided { Culling::Off } else { Culling::Back })
    };
    (MultiUv, $material:ty, $look:ident, $maps:ident) => {
        shared_members!(Any, $material, $look, $maps)
            .albedo_uv($maps.base.mapping.channel as i32)
            .albedo_scale($maps.base.mapping.scale)
            .albedo_offset($maps.base.mapping.offset)
            .emission_map_uv($maps.emission.mapping.channel as i32)
            .emission_map_scale($maps.emission.mapping.scale)
            .emission_map_offset($maps.emission.mapping.offset)
            .normal_map_uv($maps.normal.mapping.channel as i32)
            .normal_map_scale($maps.normal.mapping.scale)
            .normal_map_offset($maps.normal.mapping.offset)
            .occlusion_map_uv($maps.occlusion.mapping.channel as i32)
            .occlusion_map_scale($maps.occlusion.mapping.scale)
            .occlusion_map_offset($maps.occlusion.mapping.offset)
            .alpha_handling($look.alpha.handling())
            .alpha_clip($look.alpha.cutoff())
            .culling(Culling::Back)
    };
}

pub fn declare(mut look: Look, context: &mut MaterialContext<'_>) -> MaterialHandle {
    let family = if look.uses_vertex_colors(context) {
        Family::VertexColor
    } else if !maps::share_a_mapping(&look) && !look.alpha.blends() {
        Family::MultiUv
    } else if look.is_double_sided {
        Family::DualSided
    } else {
        Family::Standard
    };
    context.mesh_recipe().add_back_faces = family == Family::MultiUv && look.is_double_sided;
    let maps = maps::declare(&look, family, context);
    if look.emission_map.is_some() && maps.emission.provider.is_none() {
        // Without the map that confines it, the whole surface would glow.
        look.emission = Vec3::ZERO;
    }
    let layers = layers::declare(&look, family, context);
    if family != Family::Standard && matches!(look.alpha, Alpha::Additive | Alpha::Multiply) {
        context.lose("its blend mode becomes plain transparency");
    }
    // A map has the factors baked in. Ones are right whether the engine ignores them or multiplies by them.
    let is_baked = maps.finish.provider.is_some();
    let mut material = match look.finish {
        Finish::Metallic { metallic, smoothness } => {
            let factors = if is_baked { (1.0, 1.0) } else { (metallic, smoothness) };
            declare_metallic(&look, family, &maps, factors)
        }
        Finish::Specular { color, smoothness } => {
            let factors = if is_baked { Vec4::ONE } else { color.extend(smoothness) };
            declare_specular(&look, family, &maps, linear_color(factors))
        }
    };
    material.members.extend(layers.members);
    look.add(material, context)
}

/// `PBS_Metallic` alone declares its scalar as gamma-encoded.
fn metallic_scalar(metallic: f32, family: Family) -> f32 {
    if family == Family::Standard { Color::srgb_from_linear(metallic) } else { metallic }
}

fn declare_metallic(look: &Look, family: Family, maps: &Maps, (metallic, smoothness): (f32, f32)) -> Binding {
    let metallic = metallic_scalar(metallic, family);
    macro_rules! add {
        ($material:expr) => {{
            let material = $material.metallic(metallic).smoothness(smoothness).metallic_map(&maps.finish.provider);
            material.into()
        }};
    }
    match family {
        Family::Standard => add!(shared_members!(Standard, PbsMetallic, look, maps)),
        Family::DualSided => add!(shared_members!(WithCulling, PbsDualSidedMetallic, look, maps)),
        Family::VertexColor => add!(
            shared_members!(WithCulling, PbsVertexColorMetallic, look, maps)
                .vertex_color_target(PbsVertexColorMetallicColorTarget::Albedo)
                .vertex_color_interpolation_space(ColorProfile::Linear)
        ),
        Family::MultiUv => add!(
            shared_members!(MultiUv, PbsMultiUvMetallic, look, maps)
                .metallic_map_uv(maps.finish.mapping.channel as i32)
                .metallic_map_scale(maps.finish.mapping.scale)
                .metallic_map_offset(maps.finish.mapping.offset)
        ),
    }
}

fn declare_specular(look: &Look, family: Family, maps: &Maps, color_and_smoothness: ColorX) -> Binding {
    macro_rules! add {
        ($material:expr) => {{
            let material = $material.specular_color(color_and_smoothness).specular_map(&maps.finish.provider);
            material.into()
        }};
    }
    match family {
        Family::Standard => add!(shared_members!(Standard, PbsSpecular, look, maps)),
        Family::DualSided => add!(shared_members!(WithCulling, PbsDualSidedSpecular, look, maps)),
        Family::VertexColor => add!(
            shared_members!(WithCulling, PbsVertexColorSpecular, look, maps)
                .vertex_color_target(PbsVertexColorSpecularColorTarget::Albedo)
                .vertex_color_interpolation_space(ColorProfile::Linear)
        ),
        Family::MultiUv => add!(
            shared_members!(MultiUv, PbsMultiUvSpecular, look, maps)
                .specular_map_uv(maps.finish.mapping.channel as i32)
                .specular_map_scale(maps.finish.mapping.scale)
                .specular_map_offset(maps.finish.mapping.offset)
        ),
    }
}
