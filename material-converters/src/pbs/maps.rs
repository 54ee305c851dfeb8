//! The five maps of a lit material, placed on UV channels and packed as its family reads them.

use std::sync::Arc;

use resobridge_bindings::Handle;
use resobridge_bindings::engine::StaticTexture2D;
use resobridge_bridge::{Channel, MaterialContext, Repack, TextureRole};
use resobridge_scene::{Image, Texture};

use super::Family;
use crate::look::{Finish, FinishMap, Look, Occlusion};
use crate::mapping::{Mapping, UvChannels, agree};

/// A map that is absent or dropped has no provider.
#[derive(Clone, Default)]
pub struct Map {
    pub provider: Option<Handle<StaticTexture2D>>,
    pub mapping: Mapping,
}

pub struct Maps {
    pub base: Map,
    pub finish: Map,
    pub normal: Map,
    pub emission: Map,
    pub occlusion: Map,
    /// For the families that have one mapping for all maps.
    pub shared: Mapping,
}

/// The most visible first, since the first one decides when they disagree.
fn sources(look: &Look) -> [(&'static str, Option<&Texture>); 5] {
    [
        ("base colour", look.base_map.as_ref()),
        ("metal or specular", look.finish_map.as_ref().map(|map| &map.texture)),
        ("normal", look.normal_map.as_ref()),
        ("emission", look.emission_map.as_ref()),
        ("occlusion", look.occlusion.as_ref().map(|map| &map.texture)),
    ]
}

fn leader(look: &Look) -> Option<&Texture> {
    sources(look).into_iter().find_map(|(_, texture)| texture)
}

pub fn share_a_mapping(look: &Look) -> bool {
    let mut textures = sources(look).into_iter().filter_map(|(_, texture)| texture);
    leader(look).is_none_or(|leader| textures.all(|texture| agree(leader, texture)))
}

pub fn declare(look: &Look, family: Family, context: &mut MaterialContext<'_>) -> Maps {
    let placed = place(look, family, context);
    let shared = placed.iter().flatten().next().map(|(_, mapping)| *mapping).unwrap_or_default();
    let [base, finish, normal, emission, occlusion] = placed;
    context.mesh_recipe().tangents_from = normal.map(|(_, mapping)| mapping.channel);

    let finish_map = look.finish_map.as_ref().filter(|_| finish.is_some());
    let occlusion_map = look.occlusion.as_ref().filter(|_| occlusion.is_some());
    let is_metallic = matches!(look.finish, Finish::Metallic { .. });
    // This family reads occlusion from the green that its metal map leaves free, which saves a texture.
    let rider = occlusion_map.filter(|Occlusion { texture, .. }| {
        let is_same =
            |map: &FinishMap| Arc::ptr_eq(&map.texture.image, &texture.image) && map.texture.sampler == texture.sampler;
        family == Family::Standard && is_metallic && finish_map.is_some_and(is_same)
    });
    let finish_image = finish_map.map(|map| pack_finish(map, is_metallic, rider, context));
    let occlusion_image = match rider {
        Some(_) => finish_image.clone(),
        None => occlusion_map.map(|map| pack_occlusion(map, family, context)),
    };

    let mut provide = |placed: Option<(&Texture, Mapping)>, packed: Option<Arc<Image>>, role: TextureRole| {
        placed.map_or_else(Map::default, |(texture, mapping)| {
            let image = packed.as_ref().unwrap_or(&texture.image);
            Map { provider: Some(context.texture(image, texture.sampler, role)), mapping }
        })
    };
    Maps {
        base: provide(base, None, TextureRole::Color),
        finish: provide(finish, finish_image, if is_metallic { TextureRole::Data } else { TextureRole::Color }),
        normal: provide(normal, None, TextureRole::Normal),
        emission: provide(emission, None, TextureRole::Color),
        occlusion: provide(occlusion, occlusion_image, TextureRole::Data),
        shared,
    }
}

fn place<'a>(look: &'a Look, family: Family, context: &mut MaterialContext<'_>) -> [Option<(&'a Texture, Mapping)>; 5] {
    let (leader, mut channels) = (leader(look), UvChannels::default());
    let placed = sources(look).map(|(name, texture)| {
        let texture = texture?;
        let fits = family == Family::MultiUv || leader.is_some_and(|leader| agree(leader, texture));
        let mapping = if fits { channels.place(texture) } else { None };
        if mapping.is_none() {
            context.lose(format!("the {name} map is dropped: its UV set or transform differs from the other maps'"));
        }
        Some((texture, mapping?))
    });
    channels.request(context.mesh_recipe());
    placed
}

fn pack_finish(
    map: &FinishMap,
    is_metallic: bool,
    occlusion: Option<&Occlusion>,
    context: &mut MaterialContext<'_>,
) -> Arc<Image> {
    let mut channels = map.channels.clone();
    if let Some(occlusion) = occlusion {
        channels[1] = occlusion.channel();
    }
    if channels == Channel::split(&map.texture.image) {
        return Arc::clone(&map.texture.image);
    }
    context.repack(Repack::new(if is_metallic { "metallic" } else { "specular" }, channels))
}

fn pack_occlusion(map: &Occlusion, family: Family, context: &mut MaterialContext<'_>) -> Arc<Image> {
    if map.strength == 1.0 && map.is_in_green == (family == Family::Standard) {
        return Arc::clone(&map.texture.image);
    }
    context.repack(Repack::new("occlusion", [map.channel(), map.channel(), map.channel(), Channel::constant(1.0)]))
}
