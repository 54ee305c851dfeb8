//! What gives light, and what is in its way.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use resobridge_scene::components::{Baking, Beam};
use resobridge_scene::{Bounds, Mesh, Texture};

/// A spot's light fades over this outer share of its cone.
const SPOT_FADE: f32 = 0.2;

/// A scene as rays see it, in one space. Light is linear, and 1 makes a white surface white.
#[derive(Debug, Default)]
pub struct Stage {
    /// Its meshes.
    pub bodies: Vec<Body>,
    /// Its lights.
    pub lamps: Vec<Lamp>,
    /// What comes from straight below and from straight above, where nothing is in the way.
    pub sky: [Vec3; 2],
    /// How many rays each texel sends out for the light that comes from other surfaces.
    pub rays: u32,
}

/// One mesh in its place.
#[derive(Debug)]
pub struct Body {
    /// Its shape.
    pub mesh: Arc<Mesh>,
    /// Its place.
    pub stage_from_mesh: Affine3A,
    /// One for each submesh. Light passes through those without.
    pub finishes: Vec<Option<Finish>>,
    /// It was part of the bake. Others shade only real-time lamps.
    pub is_static: bool,
    /// The part of the source's bake that is its own.
    pub lightmap: Option<Texture>,
    /// The paths of the nodes at and above it that are switched off.
    pub hidden_by: Vec<String>,
}

/// What a surface gives back, on average.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finish {
    /// Of the light that falls on it.
    pub albedo: Vec3,
    /// By itself.
    pub emission: Vec3,
}

/// A light that fades with distance as the engine's and Unity's do.
#[derive(Clone, Debug)]
pub struct Lamp {
    /// Its shape.
    pub beam: Beam,
    /// Where it is.
    pub position: Vec3,
    /// Where it points, as a unit vector.
    pub direction: Vec3,
    /// Times its brightness.
    pub color: Vec3,
    /// Nothing further away is lit, unless it is directional.
    pub range: f32,
    /// How much of it a shadow takes away.
    pub shadow_strength: f32,
    /// How much of it the source's bake holds.
    pub baking: Baking,
    /// The path of the nearest node at or above it that is switched off. It then shines only on what comes on with it.
    pub hidden_by: Option<String>,
}

impl Lamp {
    pub(crate) fn reaches(&self, body: &Body, bounds: Option<Bounds>) -> bool {
        let is_near =
            |bounds: Bounds| self.position.max(bounds.min).min(bounds.max).distance(self.position) < self.range;
        let is_on = self.hidden_by.as_ref().is_none_or(|path| body.hidden_by.contains(path));
        is_on && (self.beam == Beam::Directional || bounds.is_none_or(is_near))
    }

    /// The direction and the distance to it, and what it gives a surface with nothing in between. `None` for nothing.
    pub(crate) fn seen_from(&self, point: Vec3, normal: Vec3) -> Option<(Vec3, f32, Vec3)> {
        let (towards, distance, share) = if self.beam == Beam::Directional {
            (-self.direction, f32::INFINITY, 1.0)
        } else {
            let (towards, distance) = (self.position - point).normalize_and_length();
            let squared = (distance / self.range).powi(2);
            // It goes to nothing over the last fifth of its range.
            (towards, distance, ((1.0 - squared) / 0.36).clamp(0.0, 1.0) / (1.0 + 25.0 * squared))
        };
        let share = share * normal.dot(towards).max(0.0);
        (share > 0.0)
            .then(|| share * self.within_cone(-towards))
            .filter(|share| *share > 0.0)
            .map(|share| (towards, distance, self.color * share))
    }

    fn within_cone(&self, direction: Vec3) -> f32 {
        let Beam::Spot { full_angle_radians } = self.beam else { return 1.0 };
        let outwards = self.direction.dot(direction).clamp(-1.0, 1.0).acos() / (full_angle_radians / 2.0);
        ((1.0 - outwards) / SPOT_FADE).clamp(0.0, 1.0)
    }
}

impl Body {
    pub(crate) fn bounds(&self) -> Option<Bounds> {
        self.mesh.bounds.map(|bounds| bounds.transformed(self.stage_from_mesh))
    }
}
