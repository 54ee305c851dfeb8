//! Particle systems.

use std::sync::Arc;

use glam::{UVec2, Vec3};

use crate::link::linked_component;
use crate::{Color, LinkMut, Material, Mesh, SameAssets, Transform};

/// Where particles are born, and which way they set off.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Emitter {
    /// In a ball, outwards.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// In a box, along +Z.
    Box {
        /// The full extent.
        size: Vec3,
    },
    /// On a disc in the XY plane, spreading around +Z.
    Cone {
        /// The disc's, in metres.
        radius: f32,
        /// From the axis to the cone's side.
        half_angle_radians: f32,
    },
    /// On a disc in the XY plane, outwards in that plane.
    Circle {
        /// In metres.
        radius: f32,
    },
}

/// Emits and draws particles. Each particle gets a random value between the two of a pair, unless the pair says otherwise.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Particles {
    /// Where they are born.
    pub emitter: Emitter,
    /// The emitter's pose in the node's space.
    pub emitter_transform: Transform,
    /// Whether they are born only on the emitter's surface or rim.
    pub from_shell: bool,
    /// Particles per second.
    pub rate: f32,
    /// How many are emitted at once when the system starts.
    pub burst: [f32; 2],
    /// The most that are alive at a time.
    pub max_count: u32,
    /// In seconds.
    pub lifetime: [f32; 2],
    /// In metres per second.
    pub speed: [f32; 2],
    /// In metres.
    pub size: [f32; 2],
    /// About the line of sight.
    pub rotation_radians: [f32; 2],
    /// Multiplies the material's colour.
    pub color: [Color; 2],
    /// Multiplies the colour, going from the first at birth to the second at death.
    pub color_over_lifetime: Option<[Color; 2]>,
    /// Multiplies the alpha: pairs of the fraction of the lifetime and the factor, in order. May be empty.
    pub alpha_over_lifetime: Vec<[f32; 2]>,
    /// Multiplies the size, going from the first at birth to the second at death.
    pub size_over_lifetime: Option<[f32; 2]>,
    /// Downwards, in metres per second squared.
    pub gravity: f32,
    /// Whether they stay behind when the node moves.
    pub world_space: bool,
    /// Without one, they are soft dots.
    pub material: Option<Arc<Material>>,
    /// Without one, they are squares that face the viewer.
    pub mesh: Option<Arc<Mesh>>,
    /// The columns and rows of frames in the texture, played once in a lifetime.
    pub sheet: Option<UVec2>,
    /// They are joined into one band, as wide as they are large.
    pub is_ribbon: bool,
    /// Whether they are emitted and drawn.
    pub enabled: bool,
}

impl Default for Particles {
    fn default() -> Self {
        Self {
            emitter: Emitter::Sphere { radius: 0.1 },
            emitter_transform: Transform::IDENTITY,
            from_shell: false,
            rate: 10.0,
            burst: [0.0; 2],
            max_count: 1000,
            lifetime: [5.0; 2],
            speed: [1.0; 2],
            size: [0.1; 2],
            rotation_radians: [0.0; 2],
            color: [Color::WHITE; 2],
            color_over_lifetime: None,
            alpha_over_lifetime: Vec::new(),
            size_over_lifetime: None,
            gravity: 0.0,
            world_space: false,
            material: None,
            mesh: None,
            sheet: None,
            is_ribbon: false,
            enabled: true,
        }
    }
}

linked_component!(
    Particles,
    |particles, visit| {
        let material = particles.material.iter_mut().map(LinkMut::Material);
        material.chain(particles.mesh.iter_mut().map(LinkMut::Mesh)).for_each(visit);
    },
    is_same_particles
);

fn is_same_particles(now: &Particles, earlier: &Particles, assets: &mut SameAssets<'_>) -> bool {
    let Particles {
        emitter,
        emitter_transform,
        from_shell,
        rate,
        burst,
        max_count,
        lifetime,
        speed,
        size,
        rotation_radians,
        color,
        color_over_lifetime,
        alpha_over_lifetime,
        size_over_lifetime,
        gravity,
        world_space,
        material,
        mesh,
        sheet,
        is_ribbon,
        enabled,
    } = now;
    (emitter, emitter_transform, from_shell) == (&earlier.emitter, &earlier.emitter_transform, &earlier.from_shell)
        && (rate, burst, max_count, lifetime) == (&earlier.rate, &earlier.burst, &earlier.max_count, &earlier.lifetime)
        && (speed, size, rotation_radians) == (&earlier.speed, &earlier.size, &earlier.rotation_radians)
        && (color, color_over_lifetime) == (&earlier.color, &earlier.color_over_lifetime)
        && (alpha_over_lifetime, size_over_lifetime) == (&earlier.alpha_over_lifetime, &earlier.size_over_lifetime)
        && (gravity, world_space, sheet) == (&earlier.gravity, &earlier.world_space, &earlier.sheet)
        && (is_ribbon, enabled) == (&earlier.is_ribbon, &earlier.enabled)
        && (material.is_some(), mesh.is_some()) == (earlier.material.is_some(), earlier.mesh.is_some())
        && material.iter().zip(&earlier.material).all(|(own, other)| assets.material(own, other))
        && mesh.iter().zip(&earlier.mesh).all(|(own, other)| assets.mesh(own, other))
}
