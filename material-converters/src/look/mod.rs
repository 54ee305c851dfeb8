//! A material in no source's terms.

mod changes;

use std::borrow::Cow;

use glam::{Vec2, Vec3, Vec4};
use resobridge_bindings::engine::{AlphaHandling, BlendMode};
use resobridge_bindings::{Binding, ColorX};
use resobridge_bridge::{Channel, MaterialContext, MaterialHandle, Repack};
use resobridge_scene::{Color, Material, Texture, Topology};

pub(crate) use self::changes::CORE_MAPS;
use crate::reading::BuiltIn;
use crate::splat::Splat;
pub use crate::toon::Toon;
use crate::{lightmapped, panning, pbs, sky, unlit};

/// Every family is declared under it, so that references hold when an edit changes the family.
pub(crate) const MATERIAL_KEY: &str = "material";

/// How a surface looks, whichever shader said so.
///
/// [`Look::of`] reads a material as the built-in converters do, and [`Look::declare`] picks the engine's family for
/// it. Change what you like in between.
///
/// ```
/// use resobridge_material_converters::Look;
/// use resobridge_scene::{Color, Material, Property};
///
/// let red = Color::Linear([1.0, 0.0, 0.0, 1.0].into());
/// for (shader, name) in [("glTF/unlit", "baseColorFactor"), ("Standard", "_Color"), ("OBJ/MTL", "Kd")] {
///     assert_eq!(Look::of(&Material::new("Paint", shader).with(name, Property::Color(red))).base_color, red);
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Look {
    /// Whether lights affect it. Without them, only the base colour and its map are drawn.
    pub is_lit: bool,
    /// Multiplies the base map.
    pub base_color: Color,
    /// The colour, with opacity in alpha.
    pub base_map: Option<Texture>,
    /// How it reflects.
    pub finish: Finish,
    /// Replaces the numbers of `finish`, which are baked into it.
    pub finish_map: Option<FinishMap>,
    /// In tangent space.
    pub normal_map: Option<Texture>,
    /// The normal map's strength.
    pub normal_scale: f32,
    /// Where ambient light is kept out.
    pub occlusion: Option<Occlusion>,
    /// Linear, and may exceed 1.
    pub emission: Vec3,
    /// Multiplies the emission.
    pub emission_map: Option<Texture>,
    /// What the base colour's alpha does.
    pub alpha: Alpha,
    /// Whether back faces are drawn too.
    pub is_double_sided: bool,
    /// Whether vertex colours tint it. Without this, they do where the mesh has them.
    pub vertex_colors: Option<bool>,
    /// Without this, the engine chooses.
    pub render_queue: Option<i32>,
    /// A height map, with its strength.
    pub height: Option<(Texture, f32)>,
    /// Fine colour, tiled over the base map.
    pub detail_albedo: Option<Texture>,
    /// Fine normals, with their strength.
    pub detail_normal: Option<(Texture, f32)>,
    /// Toon shading, which has no finish, occlusion, height or details. Take it away for physically based shading.
    pub toon: Option<Toon>,
    /// What the source has and this lacks. `declare` reports each.
    pub losses: Vec<String>,
    /// The properties that it was read from.
    pub origins: Origins,
    /// For the images that are made for it.
    pub(crate) name: String,
    pub(crate) base_alpha: Option<BaseAlpha>,
    /// Repeats of the base map per second, for the shader `Panning`.
    pub(crate) panning: Option<Vec2>,
    /// The further layers of painted ground.
    pub(crate) splat: Option<Box<Splat>>,
    /// A sky is no surface, and is declared from its own properties.
    pub(crate) sky: Option<Box<Material>>,
}

/// How a surface reflects. Numbers go from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Finish {
    /// Metal reflects in its base colour.
    Metallic {
        /// Linear.
        metallic: f32,
        /// 1 - roughness.
        smoothness: f32,
    },
    /// Reflections have a colour of their own.
    Specular {
        /// Linear.
        color: Vec3,
        /// 1 - roughness.
        smoothness: f32,
    },
}

/// A finish that varies over the surface.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FinishMap {
    /// Gives the sampler and the mapping.
    pub texture: Texture,
    /// Metalness in red, or the specular colour, with smoothness in alpha.
    pub channels: [Channel; 4],
}

/// A map of where ambient light is kept out.
#[derive(Clone, Debug)]
pub struct Occlusion {
    /// White lets all of it in.
    pub texture: Texture,
    /// Otherwise it is in red.
    pub is_in_green: bool,
    /// From 0 to 1.
    pub strength: f32,
}

/// How a surface mixes with what is behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// It hides it.
    Opaque,
    /// It has holes where its alpha is below this.
    Cutout(f32),
    /// Everything fades.
    Blend,
    /// It fades, but highlights stay.
    Glass,
    /// It brightens it.
    Additive,
    /// It darkens it.
    Multiply,
}

/// The names under which a material keeps, or would keep, parts of its look. Animation tracks go by them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origins {
    /// Of [`Look::base_color`].
    pub base_color: Cow<'static, str>,
    /// Of [`Look::base_map`].
    pub base_map: Cow<'static, str>,
    /// Of the colour in [`Look::emission`].
    pub emission: Cow<'static, str>,
}

/// glTF's names.
impl Default for Origins {
    fn default() -> Self {
        Self {
            base_color: "baseColorFactor".into(),
            base_map: "baseColorTexture".into(),
            emission: "emissiveFactor".into(),
        }
    }
}

/// Replaces the base map's alpha, the only place from which the engine reads opacity.
#[derive(Clone, Debug)]
pub(crate) struct BaseAlpha {
    /// Part of the new image's name.
    pub purpose: &'static str,
    /// Without a base map, a white one is made that is mapped like this.
    pub mask: Option<Texture>,
    pub alpha: Channel,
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
            vertex_colors: None,
            render_queue: None,
            height: None,
            detail_albedo: None,
            detail_normal: None,
            toon: None,
            losses: Vec::new(),
            origins: Origins::default(),
            name: String::new(),
            base_alpha: None,
            panning: None,
            splat: None,
            sky: None,
        }
    }
}

impl Look {
    /// What the built-in converters see in `material`, with a user's [changes](Material::change) to it.
    ///
    /// An unknown shader is read by the names that materials commonly use. A sky is no surface: its look is declared as the
    /// sky that it was, whatever is changed.
    pub fn of(material: &Material) -> Self {
        BuiltIn::winner(material).look(material)
    }

    /// Declares the engine material that comes closest, under the key `material`, and reports what is lost.
    pub fn declare(mut self, context: &mut MaterialContext<'_>) -> MaterialHandle {
        self.losses.drain(..).for_each(|loss| context.lose(loss));
        if let Some(sky) = &self.sky {
            return sky::declare(sky, context);
        }
        if let Some(splat) = self.splat.as_ref().filter(|splat| splat.fits(&self)) {
            return splat.declare(&self, context);
        }
        self.merge_base_alpha(context);
        if let (Some(speed), Some(map)) = (self.panning, &self.base_map) {
            return panning::declare(&self, map, speed, context);
        }
        let is_points = context.surface().topology == Topology::Points;
        if self.is_lit && is_points {
            context.lose("points are drawn unlit");
        }
        if context.surface().has_lightmap && !is_points && lightmapped::suits(&self) {
            return lightmapped::declare(self, context);
        }
        match self.toon.take() {
            // These two were chosen for the toon shader, which points do not get.
            Some(_) if is_points => unlit::declare(&Self { vertex_colors: None, render_queue: None, ..self }, context),
            _ if is_points || !self.is_lit => unlit::declare(&self, context),
            Some(toon) => toon.declare(&self, context),
            None => pbs::declare(self, context),
        }
    }

    /// The number in `finish`, which a specular one lacks.
    pub fn metallic(&self) -> Option<f32> {
        if let Finish::Metallic { metallic, .. } = self.finish { Some(metallic) } else { None }
    }

    /// The number in `finish`.
    pub fn smoothness(&self) -> f32 {
        let (Finish::Metallic { smoothness, .. } | Finish::Specular { smoothness, .. }) = self.finish;
        smoothness
    }

    /// Makes it this metallic everywhere, whatever its map says. A specular finish becomes a metallic one.
    pub fn set_metallic(&mut self, metallic: f32) {
        self.replace_metallic(metallic, None);
    }

    /// Makes it this smooth everywhere, whatever its map says.
    pub fn set_smoothness(&mut self, smoothness: f32) {
        self.replace_smoothness(smoothness, None);
    }

    /// Sets `alpha`, and gives up a queue that was chosen for the other way of drawing.
    pub fn set_alpha(&mut self, alpha: Alpha) {
        self.render_queue = self.render_queue.filter(|_| alpha.blends() == self.alpha.blends());
        self.alpha = alpha;
    }

    fn replace_metallic(&mut self, metallic: f32, mapped: Option<Channel>) {
        self.finish = Finish::Metallic { metallic, smoothness: self.smoothness() };
        self.finish_map = self.finish_map.take().and_then(|FinishMap { texture, channels: [.., smoothness] }| {
            FinishMap::metallic(&texture, mapped.unwrap_or(Channel::constant(metallic)), smoothness).if_it_varies()
        });
    }

    fn replace_smoothness(&mut self, new: f32, mapped: Option<Channel>) {
        let (Finish::Metallic { smoothness, .. } | Finish::Specular { smoothness, .. }) = &mut self.finish;
        *smoothness = new;
        self.finish_map = self.finish_map.take().and_then(|mut map| {
            map.channels[3] = mapped.unwrap_or(Channel::constant(new));
            map.if_it_varies()
        });
    }

    fn merge_base_alpha(&mut self, context: &mut MaterialContext<'_>) {
        let Some(BaseAlpha { purpose, mask, alpha }) = self.base_alpha.take() else { return };
        let white = || [1.0; 4].map(Channel::constant);
        let [r, g, b, _] = self.base_map.as_ref().map_or_else(white, |base| Channel::split(&base.image));
        self.base_map = self.base_map.take().or(mask);
        if let Some(base) = &mut self.base_map {
            base.image = context.repack(Repack::new(purpose, [r, g, b, alpha]));
        }
    }

    pub(crate) fn uses_vertex_colors(&self, context: &MaterialContext<'_>) -> bool {
        self.vertex_colors.unwrap_or(context.surface().has_colors)
    }

    /// Declares the material. Its queue is only sent if the source chose one.
    pub(crate) fn add(&self, material: impl Into<Binding>, context: &mut MaterialContext<'_>) -> MaterialHandle {
        let mut material = material.into();
        self.render_queue.into_iter().for_each(|queue| material.insert("RenderQueue", queue));
        context.add(MATERIAL_KEY, material).cast_unchecked()
    }
}

impl FinishMap {
    /// From two channels, mapped like `texture`.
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

    fn if_it_varies(self) -> Option<Self> {
        (!self.channels.iter().all(Channel::is_constant)).then_some(self)
    }
}

impl Occlusion {
    /// No family has a strength, so it is baked: 1 + strength x (value - 1).
    pub(crate) fn channel(&self) -> Channel {
        let [red, green, ..] = Channel::split(&self.texture.image);
        (if self.is_in_green { green } else { red }).times(self.strength).plus(1.0 - self.strength)
    }
}

impl Alpha {
    pub(crate) const DEFAULT_CUTOFF: f32 = 0.5;

    pub(crate) fn of_gltf(material: &Material) -> Self {
        match material.text("alphaMode") {
            Some("MASK") => Self::Cutout(material.float("alphaCutoff").unwrap_or(Self::DEFAULT_CUTOFF)),
            Some("BLEND") => Self::Blend,
            _ => Self::Opaque,
        }
    }

    /// Whether what is behind it shows through.
    pub fn blends(self) -> bool {
        !matches!(self, Self::Opaque | Self::Cutout(_))
    }

    /// A cutout's threshold, or else the usual one.
    pub fn cutoff(self) -> f32 {
        if let Self::Cutout(cutoff) = self { cutoff } else { Self::DEFAULT_CUTOFF }
    }

    pub(crate) fn blend_mode(self) -> BlendMode {
        match self {
            Self::Opaque => BlendMode::Opaque,
            Self::Cutout(_) => BlendMode::Cutout,
            Self::Blend => BlendMode::Alpha,
            Self::Glass => BlendMode::Transparent,
            Self::Additive => BlendMode::Additive,
            Self::Multiply => BlendMode::Multiply,
        }
    }

    pub(crate) fn handling(self) -> AlphaHandling {
        match self {
            Self::Opaque => AlphaHandling::Opaque,
            Self::Cutout(_) => AlphaHandling::AlphaClip,
            _ => AlphaHandling::AlphaBlend,
        }
    }
}

pub(crate) fn red(texture: &Texture) -> Channel {
    let [red, ..] = Channel::split(&texture.image);
    red
}

/// The same numbers, with their encoding named.
pub(crate) fn engine_color(color: Color) -> ColorX {
    match color {
        Color::Srgb(rgba) => ColorX::srgb(rgba.x, rgba.y, rgba.z, rgba.w),
        other => linear_color(other.to_linear()),
    }
}

pub(crate) fn linear_color(rgba: Vec4) -> ColorX {
    ColorX::linear(rgba.x, rgba.y, rgba.z, rgba.w)
}

/// The roughness whose highlight is as wide as a Blinn-Phong exponent's.
pub(crate) fn roughness_from_exponent(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25)
}
