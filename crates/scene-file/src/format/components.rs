//! The tables that stand for the scene model's components.

use super::values::{Color, Number, Vector};

words! {
    pub enum LightType { Point, Spot, Directional }
    pub enum ColliderShape { Box, Sphere, Capsule, Cylinder, Mesh, Convex }
    pub enum Wrap { Repeat, Clamp, Mirror }
    pub enum Filter { Smooth, Nearest }
}

record! {
    /// An image as a material's property.
    pub struct Texture {
        /// The image file.
        texture: String,
        /// What lies outside UV 0 to 1.
        wrap: Option<Wrap>,
        /// How it is magnified.
        filter: Option<Filter>,
        /// How often it repeats along u and v.
        scale: Option<Vector<2>>,
        /// Added to the UVs after scaling.
        offset: Option<Vector<2>>,
        /// Which of the mesh's UV sets it follows.
        #[serde(default)]
        uv_set: u8,
    }

    /// Shines along +Z. In an override, what is left out stays as the source has it.
    pub struct Light {
        /// Without it, a point light.
        #[serde(rename = "type")]
        kind: Option<LightType>,
        /// Without it, white.
        color: Option<Color>,
        /// In Resonite's own unit. Without it, 1.
        intensity: Option<Number>,
        /// How far it reaches, in metres.
        range: Option<Number>,
        /// A spot light's cone from side to side, in degrees. Without it, 60.
        angle: Option<Number>,
        /// Whether it casts shadows.
        shadows: Option<bool>,
    }

    /// Looks along +Z. In an override, what is left out stays as the source has it.
    pub struct Camera {
        /// From the bottom of the view to its top, in degrees. Without it, 60.
        field_of_view: Option<Number>,
        /// Makes the camera orthographic, with a view this many metres high.
        height: Option<Number>,
        /// The nearest visible distance.
        near: Option<Number>,
        /// The farthest visible distance.
        far: Option<Number>,
    }

    /// Replaces any collider that the node has.
    pub struct Collider {
        /// `mesh` and `convex` use the node's own mesh.
        shape: ColliderShape,
        /// A box's full extent. Without it, 1 each way.
        size: Option<Vector<3>>,
        /// Of a sphere, capsule or cylinder. Without it, 0.5.
        radius: Option<Number>,
        /// Of a capsule or cylinder, from end to end along Y. Without it, 2.
        height: Option<Number>,
        /// Its centre.
        offset: Option<Vector<3>>,
        /// It notices what enters it, and blocks nothing.
        #[serde(default)]
        trigger: bool,
    }
}
