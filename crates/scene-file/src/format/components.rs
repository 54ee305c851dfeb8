//! The tables that stand for the scene model's components.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};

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

    /// Replaces any collider that the node has. It stands for the node's mesh, or for those below a node without one.
    pub struct Collider {
        /// `mesh` and `convex` use the node's own mesh. On a node without one, `mesh` is like `collider = true`.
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

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(untagged))]
pub enum ColliderChoice {
    /// `true` makes every mesh on and below the node solid. `false` leaves nothing there solid.
    ForMeshes(bool),
    Own(Collider),
}

/// Written out, since a derived one would not say which key of a table is wrong.
impl<'de> Deserialize<'de> for ColliderChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Choice;

        impl<'de> Visitor<'de> for Choice {
            type Value = ColliderChoice;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("true, false or a table")
            }

            fn visit_bool<E>(self, is_solid: bool) -> Result<ColliderChoice, E> {
                Ok(ColliderChoice::ForMeshes(is_solid))
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<ColliderChoice, A::Error> {
                Collider::deserialize(MapAccessDeserializer::new(table)).map(ColliderChoice::Own)
            }
        }

        deserializer.deserialize_any(Choice)
    }
}
