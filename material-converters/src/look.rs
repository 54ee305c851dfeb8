//! A material in no source's terms. Converters read one, and this picks the engine's family for it.

use glam::{Vec3, Vec4};
use resobridge_bindings::engine::{AlphaHandling, BlendMode};
use resobridge_bindings::{Binding, ColorX};
use resobridge_bridge::{Channel, MaterialContext, MaterialHandle, Repack};
use resobridge_scene::{Color, Texture, Topology};

use crate::{pbs, unlit};

/// Every family is declared under it, so that references hold when an edit changes the family.
pub const MATERIAL_KEY: &str = "material";

pub struct Look {
    pub is_lit: bool,
    pub base_color: Color,
    pub base_map: Option<Texture>,
    pub finish: Finish,
    /// Replaces the numbers of `finish`, which are baked into it.
    pub finish_map: Option<FinishMap>,
    pub normal_map: Option<Texture>,
    pub normal_scale: f32,
    pub occlusion: Option<Occlusion>,
    /// Linear, and may exceed 1.
    pub emission: Vec3,
    pub emission_map: Option<Texture>,
    pub alpha: Alpha,
    pub is_double_sided: bool,
}

#[derive(Clone, Copy)]
pub enum Finish {
    Metallic {
        metallic: f32,
        smoothness: f32,
    },
    /// The colour is linear.
    Specular {
        color: Vec3,
        smoothness: f32,
    },
}

/// Metalness in red, or the specular colour, with smoothness in alpha.
pub struct FinishMap {
    /// Gives the sampler and the mapping.
    pub texture: Texture,
    pub channels: [Channel; 4],
}

pub struct Occlusion {
    pub texture: Texture,
    /// Otherwise it is in red.
    pub is_in_green: bool,
    pub strength: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    Opaque,
    Cutout(f32),
    /// Everything fades.
    Blend,
    /// Highlights stay.
    Glass,
    Additive,
    Multiply,
}

/// What only some sources say.
#[derive(Default)]
pub struct Extras {
    /// Whether vertex colours tint it. Without this, they do where the mesh has them.
    pub vertex_colors: Option<bool>,
    pub render_queue: Option<i32>,
    /// With its strength.
    pub height: Option<(Texture, f32)>,
    pub detail_albedo: Option<Texture>,
    /// With its strength.
    pub detail_normal: Option<(Texture, f32)>,
}

impl Extras {
    pub fn uses_vertex_colors(&self, context: &MaterialContext<'_>) -> bool {
        self.vertex_colors.unwrap_or(context.surface().has_colors)
    }

    /// Declares the material. Its queue is only sent if the source chose one.
    pub fn add(&self, material: impl Into<Binding>, context: &mut MaterialContext<'_>) -> MaterialHandle {
        let mut material = material.into();
        self.render_queue.into_iter().for_each(|queue| material.insert("RenderQueue", queue));
        context.add(MATERIAL_KEY, material).cast_unchecked()
    }
}

/// White, matt and opaque.
impl Default for Look {
    fn default() -> Self {
        Self {
            is_lit: true,
            base_color: Color::WHITE,
            base_map: None,
            finish: Finish::Metallic { metallic: 0.0, smoothness: 0.0 },
            finish_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion: None,
            emission: Vec3::ZERO,
            emission_map: None,
            alpha: Alpha::Opaque,
            is_double_sided: false,
        }
    }
}

impl Look {
    /// Replaces the base map's alpha. Without a base map, a white one is made that is mapped like `mask`.
    pub fn set_base_alpha(
        &mut self,
        purpose: &str,
        mask: Option<&Texture>,
        alpha: Channel,
        context: &mut MaterialContext<'_>,
    ) {
        let white = || [1.0; 4].map(Channel::constant);
        let [r, g, b, _] = self.base_map.as_ref().map_or_else(white, |base| Channel::split(&base.image));
        self.base_map = self.base_map.take().or(mask.cloned());
        if let Some(base) = &mut self.base_map {
            base.image = context.repack(Repack::new(purpose, [r, g, b, alpha]));
        }
    }

    pub fn declare(self, context: &mut MaterialContext<'_>) -> MaterialHandle {
        self.declare_with(&Extras::default(), context)
    }

    pub fn declare_with(self, extras: &Extras, context: &mut MaterialContext<'_>) -> MaterialHandle {
        let is_points = context.surface().topology == Topology::Points;
        if self.is_lit && is_points {
            context.lose("points are drawn unlit");
        }
        if self.is_lit && !is_points {
            pbs::declare(self, extras, context)
        } else {
            unlit::declare(self, extras, context)
        }
    }
}

impl FinishMap {
    pub fn metallic(texture: &Texture, metallic: Channel, smoothness: Channel) -> Self {
        let channels = [metallic, Channel::constant(1.0), Channel::constant(0.0), smoothness];
        Self { texture: texture.clone(), channels }
    }

    /// From an sRGB colour with smoothness in alpha, and their linear factors.
    pub fn specular(texture: &Texture, color: Vec3, smoothness: f32) -> Self {
        let [r, g, b, a] = Channel::split(&texture.image);
        let channels = [r.srgb().times(color.x), g.srgb().times(color.y), b.srgb().times(color.z), a.times(smoothness)];
        Self { texture: texture.clone(), channels }
    }
}

impl Occlusion {
    /// No family has a strength, so it is baked: 1 + strength x (value - 1).
    pub fn channel(&self) -> Channel {
        let [red, green, ..] = Channel::split(&self.texture.image);
        (if self.is_in_green { green } else { red }).times(self.strength).plus(1.0 - self.strength)
    }
}

impl Alpha {
    pub const DEFAULT_CUTOFF: f32 = 0.5;

    pub fn of_gltf(material: &resobridge_scene::Material) -> Self {
        match material.text("alphaMode") {
            Some("MASK") => Self::Cutout(material.float("alphaCutoff").unwrap_or(Self::DEFAULT_CUTOFF)),
            Some("BLEND") => Self::Blend,
            _ => Self::Opaque,
        }
    }

    pub fn blends(self) -> bool {
        !matches!(self, Self::Opaque | Self::Cutout(_))
    }

    pub fn cutoff(self) -> f32 {
        if let Self::Cutout(cutoff) = self { cutoff } else { Self::DEFAULT_CUTOFF }
    }

    pub fn blend_mode(self) -> BlendMode {
        match self {
            Self::Opaque => BlendMode::Opaque,
            Self::Cutout(_) => BlendMode::Cutout,
            Self::Blend => BlendMode::Alpha,
            Self::Glass => BlendMode::Transparent,
            Self::Additive => BlendMode::Additive,
            Self::Multiply => BlendMode::Multiply,
        }
    }

    pub fn handling(self) -> AlphaHandling {
        match self {
            Self::Opaque => AlphaHandling::Opaque,
            Self::Cutout(_) => AlphaHandling::AlphaClip,
            _ => AlphaHandling::AlphaBlend,
        }
    }
}

pub fn red(texture: &Texture) -> Channel {
    let [red, ..] = Channel::split(&texture.image);
    red
}

/// The same numbers, with their encoding named.
pub fn engine_color(color: Color) -> ColorX {
    match color {
        Color::Srgb(rgba) => ColorX::srgb(rgba.x, rgba.y, rgba.z, rgba.w),
        other => linear_color(other.to_linear()),
    }
}

pub fn linear_color(rgba: Vec4) -> ColorX {
    ColorX::linear(rgba.x, rgba.y, rgba.z, rgba.w)
}
