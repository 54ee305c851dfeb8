//! Lights and cameras.

use crate::Color;

/// Which way along its node's Z axis a light or camera points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aim {
    /// +Z, as in Resonite.
    #[default]
    Forward,
    /// -Z, as in glTF.
    Backward,
}

/// The shape of a light's beam.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Beam {
    /// Parallel, from far away.
    Directional,
    /// In all directions.
    Point,
    /// A cone.
    Spot {
        /// From one side of the cone to the other.
        full_angle_radians: f32,
    },
}

/// How bright a light is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Brightness {
    /// Lux for a directional light, candela for others.
    Photometric(f32),
    /// The engine's own unitless intensity.
    Engine(f32),
}

impl Brightness {
    /// The renderer raises `Intensity` to about this power.
    const INTENSITY_GAMMA: f32 = 2.2;

    /// The engine's intensity for a light that is `linear` times as bright as one of intensity 1.
    pub fn intensity_from_linear(linear: f32) -> f32 {
        linear.powf(Self::INTENSITY_GAMMA.recip())
    }

    /// The other way round.
    pub fn linear_from_intensity(intensity: f32) -> f32 {
        intensity.powf(Self::INTENSITY_GAMMA)
    }
}

/// How much of a light is in the scene's [`Lightmap`](super::Lightmap)s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Baking {
    /// Nothing.
    #[default]
    None,
    /// Only what surfaces throw back.
    Bounce,
    /// All of it.
    Whole,
}

/// A source of light.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Its shape.
    pub beam: Beam,
    /// Its strength.
    pub brightness: Brightness,
    /// Whether that is known to be in the units in which 1 is white, so that no exposure is guessed for it.
    pub is_exposed: bool,
    /// Its colour.
    pub color: Color,
    /// How far it reaches, in metres, if the source says.
    pub range: Option<f32>,
    /// Whether it casts shadows, if the source says.
    pub shadows: Option<bool>,
    /// Whether its shadows have sharp edges.
    pub hard_shadows: bool,
    /// How dark its shadows are, from 0 to 1.
    pub shadow_strength: f32,
    /// Whether it shines.
    pub enabled: bool,
    /// Where it points.
    pub aim: Aim,
    /// It still shines on whatever has no lightmap, such as avatars.
    pub baking: Baking,
}

impl Light {
    /// A white light that points forward.
    pub fn new(beam: Beam, brightness: Brightness) -> Self {
        Self {
            beam,
            brightness,
            is_exposed: false,
            color: Color::WHITE,
            range: None,
            shadows: None,
            hard_shadows: false,
            shadow_strength: 1.0,
            enabled: true,
            aim: Aim::Forward,
            baking: Baking::None,
        }
    }
}

/// How a camera flattens the scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Distant things are smaller.
    Perspective {
        /// From the bottom of the view to its top.
        vertical_fov_radians: f32,
    },
    /// Sizes are kept.
    Orthographic {
        /// From the middle of the view to its top, in metres.
        half_height: f32,
    },
}

/// A point of view.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Its lens.
    pub projection: Projection,
    /// The nearest visible distance.
    pub near: f32,
    /// The farthest visible distance, if there is one.
    pub far: Option<f32>,
    /// What it shows in place of the sky.
    pub background: Option<Color>,
    /// Where it looks.
    pub aim: Aim,
}

impl Camera {
    /// A camera that looks forward without a far limit.
    pub fn new(projection: Projection, near: f32) -> Self {
        Self { projection, near, far: None, background: None, aim: Aim::Forward }
    }
}
