//! Height and detail maps, which only the standard family has.

use glam::Vec2;
use resobridge_bindings::Binding;
use resobridge_bindings::engine::PbsMetallic;
use resobridge_bridge::{MaterialContext, TextureRole};
use resobridge_scene::Texture;

use super::Family;
use crate::look::Look;

/// The members to add. The specular twin has the same ones.
pub fn declare(look: &Look, family: Family, context: &mut MaterialContext<'_>) -> Binding {
    let mut layers = PbsMetallic::new();
    let detail = look.detail_albedo.as_ref().or(look.detail_normal.as_ref().map(|(map, _)| map));
    if family != Family::Standard {
        if detail.is_some() || look.height.is_some() {
            context.lose("its height and detail maps are dropped");
        }
        return layers.into();
    }
    if look.height.is_some() || look.detail_normal.is_some() {
        context.mesh_recipe().tangents_from.get_or_insert(0);
    }
    let mut provide = |map: &Texture, role| context.texture(&map.image, map.sampler, role);
    if let Some((map, strength)) = &look.height {
        layers = layers.height_map(provide(map, TextureRole::Data)).height_scale(*strength);
    }
    if let Some(map) = &look.detail_albedo {
        layers = layers.detail_albedo_texture(provide(map, TextureRole::Color));
    }
    if let Some((map, strength)) = &look.detail_normal {
        layers = layers.detail_normal_map(provide(map, TextureRole::Normal)).detail_normal_scale(*strength);
    }
    if let Some(Texture { transform, .. }) = detail {
        let scale = Vec2::new(transform.x_axis.x, transform.y_axis.y);
        layers = layers.detail_texture_scale(scale).detail_texture_offset(transform.translation);
    }
    layers.into()
}
