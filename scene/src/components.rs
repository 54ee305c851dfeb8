//! The components that the built-in importers produce.

mod environment;
mod interaction;
mod lod;
mod media;
mod particles;
mod text;

use std::sync::Arc;

use glam::Vec3;

pub use self::environment::{AmbientLight, Mirror, ProbeSource, ReflectionProbe, Skybox};
pub use self::interaction::{Grabbable, SpawnPoint};
pub use self::lod::{LodGroup, LodLevel};
pub use self::media::{AudioSource, Playback, Rolloff, Speaker, Video, VideoLocation};
pub use self::particles::{Emitter, Particles};
pub use self::text::{Align, Text};
use crate::{Color, Material, Mesh, NodeId, SourceComponent};

macro_rules! named_after_type {
    ($($component:ident),*) => {$(
        impl SourceComponent for $component {
            fn kind(&self) -> &str {
                stringify!($component)
            }
        }
    )*};
}

named_after_type!(MeshRenderer, Light, Camera, Collider);
named_after_type!(AmbientLight, AudioSource, Grabbable, Mirror, Particles, ReflectionProbe, SpawnPoint, Text, Video);

/// Whether a renderer casts shadows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShadowMode {
    /// It casts none.
    Off,
    /// Its front faces do.
    #[default]
    On,
    /// Both sides of its faces do.
    TwoSided,
    /// It is seen only by its shadow.
    ShadowsOnly,
}

/// Draws a rigid mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MeshRenderer {
    /// What is drawn.
    pub mesh: Arc<Mesh>,
    /// One for each submesh.
    pub materials: Vec<Arc<Material>>,
    /// Whether it casts shadows.
    pub shadows: ShadowMode,
    /// Among transparent things, a higher one is drawn later.
    pub sorting_order: i32,
    /// Whether it is drawn.
    pub enabled: bool,
}

impl MeshRenderer {
    /// Draws submesh `i` with `materials[i]`.
    pub fn new(mesh: Arc<Mesh>, materials: Vec<Arc<Material>>) -> Self {
        Self { mesh, materials, shadows: ShadowMode::On, sorting_order: 0, enabled: true }
    }
}

/// Draws a mesh that bones or blendshapes deform.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkinnedMeshRenderer {
    /// The mesh and its materials.
    pub renderer: MeshRenderer,
    /// The node for each of the mesh's bones. With bones, the renderer's own pose moves nothing.
    pub bones: Vec<NodeId>,
    /// The weight of each of the mesh's blendshapes, 1 being full.
    pub weights: Vec<f32>,
}

impl SkinnedMeshRenderer {
    /// With every blendshape at rest.
    pub fn new(renderer: MeshRenderer, bones: Vec<NodeId>) -> Self {
        Self { weights: vec![0.0; renderer.mesh.blend_shapes.len()], renderer, bones }
    }
}

impl SourceComponent for SkinnedMeshRenderer {
    fn kind(&self) -> &str {
        "SkinnedMeshRenderer"
    }

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.bones.iter_mut().for_each(|bone| *bone = new_id(*bone));
    }
}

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

/// A source of light.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Its shape.
    pub beam: Beam,
    /// Its strength.
    pub brightness: Brightness,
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
}

impl Light {
    /// A white light that points forward.
    pub fn new(beam: Beam, brightness: Brightness) -> Self {
        Self {
            beam,
            brightness,
            color: Color::WHITE,
            range: None,
            shadows: None,
            hard_shadows: false,
            shadow_strength: 1.0,
            enabled: true,
            aim: Aim::Forward,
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

/// A collider's form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Box {
        /// The full extent.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// A capsule along Y.
    Capsule {
        /// In metres.
        radius: f32,
        /// From tip to tip.
        height: f32,
    },
    /// A cylinder along Y.
    Cylinder {
        /// In metres.
        radius: f32,
        /// From end to end.
        height: f32,
    },
    /// The mesh's triangles.
    Mesh(Arc<Mesh>),
    /// The mesh's convex hull.
    Convex(Arc<Mesh>),
}

/// Something that users, hands and lasers can touch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Collider {
    /// Its form.
    pub shape: Shape,
    /// Its centre in the node's space.
    pub offset: Vec3,
    /// It notices what enters it, and blocks nothing.
    pub is_trigger: bool,
    /// Whether it has any effect.
    pub enabled: bool,
}

impl Collider {
    /// A solid collider around the node's origin.
    pub fn new(shape: Shape) -> Self {
        Self { shape, offset: Vec3::ZERO, is_trigger: false, enabled: true }
    }
}

/// Data that the importer gives no meaning, such as glTF extras or an unknown extension.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Generic {
    /// `extras`, or the name of the extension or script.
    pub name: String,
    /// The data as the source has it.
    pub fields: serde_json::Value,
}

impl Generic {
    /// Data under this name.
    pub fn new(name: impl Into<String>, fields: serde_json::Value) -> Self {
        Self { name: name.into(), fields }
    }
}

impl SourceComponent for Generic {
    fn kind(&self) -> &str {
        &self.name
    }
}
