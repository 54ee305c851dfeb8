//! Toon shaders as `XiexeToonMaterial`, whose colour is its texture x (a ramp x direct light + ambient light).

mod images;
mod liltoon;
mod mtoon;
mod painting;
mod poiyomi;
mod poiyomi_layers;
mod retouch;
mod vrchat;

use glam::{Vec2, Vec3};
use resobridge_bindings::engine::{
    Culling, Panner2D, StaticTexture2D, XiexeToonMaterial, XiexeToonMaterialOutlineStyle as OutlineStyle, ZWrite,
};
use resobridge_bindings::{ColorX, Handle};
use resobridge_bridge::{Channel, MaterialContext, MaterialHandle, Repack, TextureRole};
use resobridge_scene::{Color, Sampler, Texture, Wrap};

use crate::look::{Alpha, Look, engine_color, linear_color};
use crate::mapping::{Mapping, UvChannels};

/// How many UV channels the shader reads.
const UV_CHANNELS: usize = 2;

/// What only toon shaders have: a ramp, an outline, a rim, a matcap and scrolling.
#[derive(Clone, Debug)]
pub struct Toon {
    /// Which side is hidden unless the look is double-sided.
    hides_front: bool,
    depth: Depth,
    ramp: Ramp,
    outline: Option<Outline>,
    rim: Option<Rim>,
    /// Added to the colour, with a linear tint.
    matcap: Option<(Texture, Vec3)>,
    /// Repeats of the maps per second.
    scroll: Vec2,
}

/// Whether it writes depth, for either way of drawing it.
#[derive(Clone, Copy, Debug)]
struct Depth {
    when_solid: bool,
    when_blending: bool,
}

impl Depth {
    /// The source only speaks of the way in which it draws.
    fn stated(writes: bool, alpha: Alpha) -> Self {
        Self { when_solid: writes || alpha.blends(), when_blending: writes && alpha.blends() }
    }
}

#[derive(Clone, Debug)]
enum Ramp {
    /// Later shades lie over earlier ones. Without any, the surface is evenly lit.
    Shades(Vec<Shade>),
    Image(Texture),
}

/// A tint on the side that faces away from the light. Positions go from 0, facing away, to 1, facing it.
#[derive(Clone, Copy, Debug)]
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

#[derive(Clone, Debug)]
struct Outline {
    centimetres: f32,
    color: Color,
    is_lit: bool,
    /// Multiplies the width.
    mask: Option<Texture>,
    /// Otherwise it is in red, where the engine reads it.
    is_mask_in_green: bool,
}

impl Outline {
    fn mask_provider(&self, context: &mut MaterialContext<'_>) -> Option<Handle<StaticTexture2D>> {
        let mask = self.mask.as_ref()?;
        let mut image = mask.image.clone();
        if self.is_mask_in_green {
            let [_, green, ..] = Channel::split(&image);
            image =
                context.repack(Repack::new("outline", [green.clone(), green.clone(), green, Channel::constant(1.0)]));
        }
        Some(context.texture(&image, mask.sampler, TextureRole::Data))
    }
}

#[derive(Clone, Debug)]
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
    pub(crate) fn declare(self, look: &Look, context: &mut MaterialContext<'_>) -> MaterialHandle {
        let writes_depth = if look.alpha.blends() { self.depth.when_blending } else { self.depth.when_solid };
        let hidden_side = if self.hides_front { Culling::Front } else { Culling::Back };
        let [main, normal, emission] = Self::place_maps(look, context);
        let ramp = match &self.ramp {
            Ramp::Shades(shades) => images::ramp(&look.name, shades),
            Ramp::Image(texture) => texture.image.clone(),
        };
        let mut clamped = Sampler::default();
        (clamped.wrap_u, clamped.wrap_v, clamped.mipmaps) = (Wrap::Clamp, Wrap::Clamp, false);
        let material = neutral()
            .color(engine_color(look.base_color))
            .use_vertex_colors(look.vertex_colors == Some(true) && context.surface().has_colors)
            .main_texture(&main.0)
            .albedo_uv(main.1.channel as i32)
            .main_texture_scale(main.1.scale)
            .main_texture_offset(main.1.offset)
            .normal_map(&normal.0)
            .normal_scale(look.normal_scale)
            .normal_uv(normal.1.channel as i32)
            .normal_map_scale(normal.1.scale)
            .normal_map_offset(normal.1.offset)
            .emission_color(linear_color(look.emission.extend(1.0)))
            .emission_map(emission.0.clone().or_else(|| Self::plain_glow(look, context)))
            .emission_uv(emission.1.channel as i32)
            .emission_map_scale(emission.1.scale)
            .emission_map_offset(emission.1.offset)
            .shadow_ramp(context.texture(&ramp, clamped, TextureRole::Lookup))
            .blend_mode(look.alpha.blend_mode())
            .alpha_clip(look.alpha.cutoff())
            .z_write(if writes_depth { ZWrite::On } else { ZWrite::Off })
            .culling(if look.is_double_sided { Culling::Off } else { hidden_side });
        let material = self.with_trimmings(material, context);
        let handle = look.add(material, context);

        let toon: Handle<XiexeToonMaterial> = handle.cast_unchecked();
        let mirrors = |wrap| if wrap == Wrap::Mirror { 2.0 } else { 1.0 };
        for (key, (provider, mapping), map, member) in [
            ("scroll/main", main, &look.base_map, XiexeToonMaterial::MAIN_TEXTURE_OFFSET),
            ("scroll/normal", normal, &look.normal_map, XiexeToonMaterial::NORMAL_MAP_OFFSET),
            ("scroll/emission", emission, &look.emission_map, XiexeToonMaterial::EMISSION_MAP_OFFSET),
        ] {
            let Some(map) = map.as_ref().filter(|_| provider.is_some() && self.scroll != Vec2::ZERO) else { continue };
            let period = Vec2::new(mirrors(map.sampler.wrap_u), mirrors(map.sampler.wrap_v));
            let panner = Panner2D::new().target(toon.member(member)).speed(self.scroll);
            context.add(key, panner.repeat(period).offset(mapping.offset));
        }
        handle
    }

    /// The main, normal and emission maps.
    fn place_maps(look: &Look, context: &mut MaterialContext<'_>) -> [Placed; 3] {
        let mut channels = UvChannels::default();
        let maps = [
            (&look.base_map, TextureRole::Color),
            (&look.normal_map, TextureRole::Normal),
            (&look.emission_map, TextureRole::Color),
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
    fn plain_glow(look: &Look, context: &mut MaterialContext<'_>) -> Option<Handle<StaticTexture2D>> {
        (look.emission != Vec3::ZERO && look.emission_map.is_none()).then(|| {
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
                .outline_mask(outline.mask_provider(context));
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
}
