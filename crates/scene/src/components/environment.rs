//! The sky, ambient light and reflections.

use std::sync::Arc;

use glam::Vec3;

use crate::link::linked_component;
use crate::{Color, Cubemap, LinkMut, Material, NodeId};

/// The world's sky. It changes the whole world, so it is only sent on request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skybox {
    /// The built-in converters take these shaders, with Unity's property names: `Skybox/Panoramic`, `Skybox/Cubemap`,
    /// `Skybox/6 Sided` and `Skybox/Procedural`.
    pub material: Arc<Material>,
    /// The node whose light is a procedural sky's sun.
    pub sun: Option<NodeId>,
}

impl Skybox {
    /// A sky without a sun.
    pub fn new(material: Arc<Material>) -> Self {
        Self { material, sun: None }
    }
}

linked_component!(Skybox, |skybox, visit| {
    visit(LinkMut::Material(&mut skybox.material));
    skybox.sun.iter_mut().map(LinkMut::Node).for_each(visit);
});

/// The light that comes from all around. It changes the whole world, so it is only sent on request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum AmbientLight {
    /// Taken from the sky.
    Sky {
        /// 1 is as bright as the sky suggests.
        intensity: f32,
    },
    /// The same from every side.
    Flat(Color),
    /// Blended by height.
    Gradient {
        /// From above.
        sky: Color,
        /// From the sides.
        horizon: Color,
        /// From below.
        ground: Color,
    },
}

/// Haze throughout the scene. Like the sky, it is only sent on request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fog {
    /// What far things fade to.
    pub color: Color,
    /// How they fade with distance.
    pub falloff: FogFalloff,
}

impl Fog {
    /// Fog of this colour.
    pub fn new(color: Color, falloff: FogFalloff) -> Self {
        Self { color, falloff }
    }
}

/// How much of a thing is left to see at a distance d, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum FogFalloff {
    /// All at `start`, and nothing at `end`.
    Linear { start: f32, end: f32 },
    /// exp(-density x d)
    Exponential { density: f32 },
    /// exp(-(density x d)²)
    ExponentialSquared { density: f32 },
}

/// Where a reflection probe's picture comes from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum ProbeSource {
    /// The engine renders it when the probe changes.
    #[default]
    OnChanges,
    /// The engine renders it all the time, which is costly.
    Realtime,
    /// It was made beforehand.
    Baked(Arc<Cubemap>),
}

/// What shiny things inside a box reflect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReflectionProbe {
    /// Where its picture comes from.
    pub source: ProbeSource,
    /// The box's full extent.
    pub size: Vec3,
    /// The box's centre in the node's space.
    pub offset: Vec3,
    /// Whether reflections line up with the box's walls.
    pub box_projection: bool,
    /// How far it fades into its neighbours, in metres.
    pub blend_distance: f32,
    /// The higher one wins where boxes overlap.
    pub importance: i32,
    /// Multiplies its brightness.
    pub intensity: f32,
    /// The side of a rendered face, in pixels.
    pub resolution: u32,
    /// Whether a rendered picture keeps values above 1.
    pub hdr: bool,
    /// The nearest distance that is rendered.
    pub near: f32,
    /// The farthest distance that is rendered.
    pub far: f32,
    /// What is rendered in place of the sky.
    pub background: Option<Color>,
    /// Whether it has any effect.
    pub enabled: bool,
}

linked_component!(ReflectionProbe, |probe, visit| {
    if let ProbeSource::Baked(cubemap) = &mut probe.source {
        visit(LinkMut::Cubemap(cubemap));
    }
});

impl Default for ReflectionProbe {
    fn default() -> Self {
        Self {
            source: ProbeSource::OnChanges,
            size: Vec3::splat(10.0),
            offset: Vec3::ZERO,
            box_projection: false,
            blend_distance: 1.0,
            importance: 1,
            intensity: 1.0,
            resolution: 128,
            hdr: true,
            near: 0.3,
            far: 1000.0,
            background: None,
            enabled: true,
        }
    }
}

/// Turns its node's mesh renderer into a flat mirror. A node without one gets a square metre that faces -Z.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mirror {
    /// The way that the glass faces, in the node's space.
    pub normal: Vec3,
    /// The side of the reflection's texture, in pixels.
    pub resolution: u32,
    /// Multiplies the reflection.
    pub tint: Color,
    /// Whether the reflection shows lights at full quality.
    pub pixel_lights: bool,
    /// Whether it reflects.
    pub enabled: bool,
}

impl Default for Mirror {
    fn default() -> Self {
        Self { normal: Vec3::NEG_Z, resolution: 1024, tint: Color::WHITE, pixel_lights: true, enabled: true }
    }
}
