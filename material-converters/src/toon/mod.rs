//! Toon shaders as `XiexeToonMaterial`, whose colour is its texture x (a ramp x direct light + ambient light).

mod images;
mod liltoon;
mod mtoon;
mod poiyomi;

use glam::{Vec2, Vec3};
use resobridge_bindings::engine::{
    Culling, Panner2D, StaticTexture2D, XiexeToonMaterial, XiexeToonMaterialOutlineStyle as OutlineStyle, ZWrite,
};
use resobridge_bindings::{ColorX, Handle};
use resobridge_bridge::{Channel, MaterialContext, MaterialHandle, Repack, TextureRole};
use resobridge_scene::{Color, Sampler, Texture, Topology, Wrap};

use crate::look::{Extras, Look, engine_color, linear_color};
use crate::mapping::{Mapping, UvChannels};

/// How many UV channels the shader reads.
const UV_CHANNELS: usize = 2;

struct Toon {
    /// Its finish, occlusion and sides are not used.
    look: Look,
    culling: Culling,
    writes_depth: bool,
    render_queue: Option<i32>,
    ramp: Ramp,
    outline: Option<Outline>,
    rim: Option<Rim>,
    /// Added to the colour, with a linear tint.
    matcap: Option<(Texture, Vec3)>,
    /// Repeats of the maps per second.
    scroll: Vec2,
}

enum Ramp {
    /// Later shades lie over earlier ones. Without any, the surface is evenly lit.
    Shades(Vec<Shade>),
    Image(Texture),
}

/// A tint on the side that faces away from the light. Positions go from 0, facing away, to 1, facing it.
#[derive(Clone, Copy)]
struct Shade {
    /// Linear.
    color: Vec3,
    strength: f32,
    full_below: f32,
    gone_above: f32,
}

impl Shade {
    fn around(border: f32, blur: f32, color: Vec3, strength: f32) -> Self {
        Self { color, strength, full_below: border - blur / 2.0, gone_above: border + blur / 2.0 }
    }
}

struct Outline {
    centimetres: f32,
    color: Color,
    is_lit: bool,
    /// Multiplies the width by its red.
    mask: Option<Texture>,
}

struct Rim {
    /// Linear, and may exceed 1.
    color: Vec3,
    /// Where it starts, from 0, facing the viewer, to 1, the silhouette.
    range: f32,
    /// How far its edge is spread.
    softness: f32,
}

type Placed = (Option<Handle<StaticTexture2D>>, Mapping);

impl Toon {
    fn declare(self, name: &str, context: &mut MaterialContext<'_>) -> MaterialHandle {
        if context.surface().topology == Topology::Points {
            return self.look.declare(context);
        }
        let [main, normal, emission] = self.place_maps(context);
        let ramp = match &self.ramp {
            Ramp::Shades(shades) => images::ramp(name, shades),
            Ramp::Image(texture) => texture.image.clone(),
        };
        let mut clamped = Sampler::default();
        (clamped.wrap_u, clamped.wrap_v, clamped.mipmaps) = (Wrap::Clamp, Wrap::Clamp, false);
        let material = neutral()
            .color(engine_color(self.look.base_color))
            .main_texture(&main.0)
            .albedo_uv(main.1.channel as i32)
            .main_texture_scale(main.1.scale)
            .main_texture_offset(main.1.offset)
            .normal_map(&normal.0)
            .normal_scale(self.look.normal_scale)
            .normal_uv(normal.1.channel as i32)
            .normal_map_scale(normal.1.scale)
            .normal_map_offset(normal.1.offset)
            .emission_color(linear_color(self.look.emission.extend(1.0)))
            .emission_map(emission.0.clone().or_else(|| self.plain_glow(context)))
            .emission_uv(emission.1.channel as i32)
            .emission_map_scale(emission.1.scale)
            .emission_map_offset(emission.1.offset)
            .shadow_ramp(context.texture(&ramp, clamped, TextureRole::Lookup))
            .blend_mode(self.look.alpha.blend_mode())
            .alpha_clip(self.look.alpha.cutoff())
            .z_write(if self.writes_depth { ZWrite::On } else { ZWrite::Off })
            .culling(self.culling);
        let material = self.with_trimmings(material, context);
        let handle = Extras { render_queue: self.render_queue, ..Extras::default() }.add(material, context);

        let toon: Handle<XiexeToonMaterial> = handle.cast_unchecked();
        let mirrors = |wrap| if wrap == Wrap::Mirror { 2.0 } else { 1.0 };
        for (key, (provider, mapping), map, member) in [
            ("scroll/main", main, &self.look.base_map, XiexeToonMaterial::MAIN_TEXTURE_OFFSET),
            ("scroll/normal", normal, &self.look.normal_map, XiexeToonMaterial::NORMAL_MAP_OFFSET),
            ("scroll/emission", emission, &self.look.emission_map, XiexeToonMaterial::EMISSION_MAP_OFFSET),
        ] {
            let Some(map) = map.as_ref().filter(|_| provider.is_some() && self.scroll != Vec2::ZERO) else { continue };
            let period = Vec2::new(mirrors(map.sampler.wrap_u), mirrors(map.sampler.wrap_v));
            let panner = Panner2D::new().target(toon.member(member)).speed(self.scroll);
            context.add(key, panner.repeat(period).offset(mapping.offset));
        }
        handle
    }

    /// The main, normal and emission maps.
    fn place_maps(&self, context: &mut MaterialContext<'_>) -> [Placed; 3] {
        let mut channels = UvChannels::default();
        let maps = [
            (&self.look.base_map, TextureRole::Color),
            (&self.look.normal_map, TextureRole::Normal),
            (&self.look.emission_map, TextureRole::Color),
        ];
        let placed = maps.map(|(map, role)| {
            let Some(map) = map else { return Placed::default() };
            let Some(mapping) = channels.place(map).filter(|mapping| mapping.channel < UV_CHANNELS) else {
                context.lose("emission is dropped: its map needs a third UV set");
                return Placed::default();
            };
            (Some(context.texture(&map.image, map.sampler, role)), mapping)
        });
        channels.request(context.mesh_recipe());
        context.mesh_recipe().tangents_from = placed[1].0.as_ref().map(|_| placed[1].1.channel);
        placed
    }

    /// Nothing glows without a map.
    fn plain_glow(&self, context: &mut MaterialContext<'_>) -> Option<Handle<StaticTexture2D>> {
        (self.look.emission != Vec3::ZERO && self.look.emission_map.is_none()).then(|| {
            let white = context.repack(Repack::new("white", [1.0; 4].map(Channel::constant)));
            context.texture(&white, Sampler::default(), TextureRole::Color)
        })
    }

    fn with_trimmings(&self, mut material: XiexeToonMaterial, context: &mut MaterialContext<'_>) -> XiexeToonMaterial {
        if let Some(outline) = self.outline.as_ref().filter(|outline| outline.centimetres > 0.0) {
            material = material
                .outline(if outline.is_lit { OutlineStyle::Lit } else { OutlineStyle::Emissive })
                .outline_width(outline.centimetres)
                .outline_color(engine_color(outline.color))
                .outline_albedo_tint(false)
                .outline_mask(
                    outline.mask.as_ref().map(|mask| context.texture(&mask.image, mask.sampler, TextureRole::Data)),
                );
        }
        if let Some(rim) = self.rim.as_ref().filter(|rim| rim.color.max_element() > 0.0) {
            material = material
                .rim_color(linear_color((rim.color / rim.color.max_element()).extend(1.0)))
                .rim_intensity(rim.color.max_element())
                .rim_range(rim.range.clamp(0.0, 1.0))
                .rim_sharpness(rim.softness.clamp(0.0, 1.0))
                .rim_threshold(0.0)
                .rim_albedo_tint(0.0);
        }
        if let Some((map, tint)) = &self.matcap {
            let matcap = context.texture(&map.image, map.sampler, TextureRole::Color);
            material = material.matcap(matcap).matcap_tint(linear_color(tint.extend(1.0)));
        }
        material
    }
}

/// Switches off what the engine's defaults would add.
fn neutral() -> XiexeToonMaterial {
    XiexeToonMaterial::new()
        .saturation(1.0)
        .shadow_rim(ColorX::linear(1.0, 1.0, 1.0, 1.0))
        .metallic(0.0)
        .glossiness(0.0)
        .specular_intensity(0.0)
        .rim_intensity(0.0)
        .shadow_sharpness(0.0)
        .outline(OutlineStyle::None)
        .use_vertex_colors(false)
}
