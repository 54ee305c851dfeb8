//! Ground painted with up to four layers, by the names of Unity's terrain shader.
//!
//! `_Control` has the weights of `_Splat0` to `_Splat3`. The engine tiles all layers alike, as `_MainTex_ST` says.
//! A single layer is an ordinary surface.

use std::sync::Arc;

use glam::{Vec2, Vec4, Vec4Swizzles};
use resobridge_bindings::engine::PbsColorSplatMetallic;
use resobridge_bindings::{Binding, Setting};
use resobridge_bridge::{Channel, MaterialContext, MaterialHandle, Repack, TextureRole};
use resobridge_scene::{Material, Texture};

use crate::look::{Alpha, Finish, Look, engine_color};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::Reader;

/// A layer that repeats more or less often than this, relative to the others, is seen to change.
const NOTICED_TILING: f32 = 1.25;

#[derive(Clone, Debug)]
pub(crate) struct Splat {
    control: Texture,
    tiling: Vec4,
    layers: [Layer; 4],
}

#[derive(Clone, Debug)]
struct Layer {
    color: Option<Texture>,
    normals: Option<Texture>,
    normal_scale: f32,
    metallic: f32,
    smoothness: f32,
}

struct Terrain;

register_reading!(Terrain);

impl Reading for Terrain {
    fn name(&self) -> &str {
        "terrain"
    }

    fn shaders(&self) -> Vec<&str> {
        vec!["Nature/Terrain/Standard"]
    }

    fn read(&self, material: &Material, _: &mut Losses) -> Look {
        let source = Reader(material);
        let layers = [0, 1, 2, 3].map(|slot| Layer {
            color: source.map(&format!("_Splat{slot}")),
            normals: source.map(&format!("_Normal{slot}")),
            normal_scale: source.number(&format!("_NormalScale{slot}"), 1.0),
            metallic: source.number(&format!("_Metallic{slot}"), 0.0),
            smoothness: source.number(&format!("_Smoothness{slot}"), 0.0),
        });
        let Layer { normals, normal_scale, metallic, smoothness, .. } = layers[0].clone();
        let tiling = source.vector("_MainTex_ST").unwrap_or(Vec4::new(1.0, 1.0, 0.0, 0.0));
        Look {
            normal_map: normals,
            normal_scale,
            finish: Finish::Metallic { metallic, smoothness },
            splat: source.map("_Control").map(|control| Box::new(Splat { control, tiling, layers })),
            ..source.look_of("_Color", "_Splat0")
        }
    }
}

fn scale_of(texture: &Texture) -> Vec2 {
    Vec2::new(texture.transform.x_axis.x, texture.transform.y_axis.y)
}

impl Splat {
    /// A look that was given another picture or way of drawing is an ordinary surface.
    pub fn fits(&self, look: &Look) -> bool {
        let image = |map: &Option<Texture>| map.as_ref().map(|map| Arc::as_ptr(&map.image));
        image(&look.base_map) == image(&self.layers[0].color)
            && look.is_lit
            && look.alpha == Alpha::Opaque
            && !look.is_double_sided
    }

    pub fn declare(&self, look: &Look, context: &mut MaterialContext<'_>) -> MaterialHandle {
        let material = PbsColorSplatMetallic::new()
            .multi_value(false)
            .alpha_clip(0.0)
            .color_map(context.texture(&self.control.image, self.control.sampler, TextureRole::Data))
            .color_map_scale(scale_of(&self.control))
            .color_map_offset(self.control.transform.translation)
            .texture_scale(self.tiling.xy())
            .texture_offset(self.tiling.zw());
        let mut material = Binding::from(material);
        // A finish that a user chose is for the whole ground.
        let first = &self.layers[0];
        let metallic = look.metallic().filter(|metallic| *metallic != first.metallic);
        let smoothness = Some(look.smoothness()).filter(|smoothness| *smoothness != first.smoothness);
        for (slot, layer) in self.layers.iter().enumerate() {
            let map = layer.color.as_ref().map(|map| context.texture(&map.image, map.sampler, TextureRole::Color));
            material.insert(format!("AlbedoTexture{slot}"), Setting::Reference(map.map(|map| map.target().clone())));
            material.insert(format!("AlbedoColor{slot}"), engine_color(look.base_color));
            material.insert(format!("NormalScale{slot}"), layer.normal_scale);
            material.insert(format!("Metallic{slot}"), metallic.unwrap_or(layer.metallic));
            material.insert(format!("Smoothness{slot}"), smoothness.unwrap_or(layer.smoothness));
        }
        for (member, pair) in ["PackedNormalMap01", "PackedNormalMap23"].into_iter().zip(self.layers.as_chunks::<2>().0)
        {
            let Some(mapped) = pair.iter().find_map(|layer| layer.normals.as_ref()) else { continue };
            let [[x0, y0, ..], [x1, y1, ..]] = pair.each_ref().map(|layer| match &layer.normals {
                Some(map) => Channel::split(&map.image),
                None => [0.5; 4].map(Channel::constant),
            });
            let packed = context.repack(Repack::new("normals", [x0, y0, x1, y1]));
            material.insert(
                member,
                Setting::Reference(Some(context.texture(&packed, mapped.sampler, TextureRole::Data).target().clone())),
            );
            context.mesh_recipe().tangents_from = Some(0);
        }
        let ratios =
            self.layers.iter().filter_map(|layer| Some((scale_of(layer.color.as_ref()?) / self.tiling.xy()).abs()));
        if ratios.into_iter().any(|ratio| ratio.max(ratio.recip()).max_element() > NOTICED_TILING) {
            context.lose("all layers repeat as often as the most used one");
        }
        if look.emission != glam::Vec3::ZERO {
            context.lose("painted ground does not glow");
        }
        look.add(material, context)
    }
}
