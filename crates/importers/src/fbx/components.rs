//! What a node carries: a renderer, a light, a camera and user properties.

use std::f32::consts::PI;

use resobridge_scene::components::{Beam, Brightness, Camera, Generic, Light, Projection, SkinnedMeshRenderer};
use resobridge_scene::{Color, Node};
use serde_json::{Map, Value, json};
use ufbx::{LightType, PropType};

use super::space::vec3;
use super::{Model, NodeMap, meshes};
use crate::repair::finite;

impl Model<'_> {
    /// Gives `node` everything that `source` carries.
    pub fn add_components(&mut self, source: &ufbx::Node, node: &mut Node, node_map: NodeMap<'_>) {
        if let Some((renderer, mesh)) = self.renderer(source).zip(source.mesh.as_deref()) {
            if renderer.mesh.bones.is_empty() && renderer.mesh.blend_shapes.is_empty() {
                node.add(renderer);
            } else {
                let mut skinned = SkinnedMeshRenderer::new(renderer, meshes::bones(source, node_map, self.layout));
                skinned.weights = meshes::channels(mesh).map(|channel| finite(channel.weight as f32)).collect();
                node.add(skinned);
            }
        }
        if let Some(light) = source.light.as_deref().filter(|light| light.cast_light) {
            node.add(self.light(light, source));
        }
        if let Some(camera) = source.camera.as_deref() {
            node.add(self.camera(camera));
        }
        let properties = user_properties(source);
        if !properties.is_empty() {
            node.add(Generic::new("extras", Value::Object(properties)));
        }
    }

    fn light(&mut self, source: &ufbx::Light, node: &ufbx::Node) -> Light {
        let beam = match source.type_ {
            LightType::Directional => Beam::Directional,
            LightType::Spot => Beam::Spot { full_angle_radians: angle_radians(source.outer_angle) },
            LightType::Point => Beam::Point,
            LightType::Area | LightType::Volume => {
                self.warn(
                    "light-approximated",
                    "node",
                    &node.element,
                    "its area or volume light becomes a point light",
                );
                Beam::Point
            }
        };
        let brightness = finite(source.intensity as f32 * self.brightness_per_intensity(source)).max(0.0);
        let unit = if self.is_from_blender() { Brightness::Photometric } else { Brightness::Engine };
        let mut light = Light::new(beam, unit(brightness));
        light.color = Color::Linear(vec3(source.color).map(finite).extend(1.0));
        light.shadows = Some(source.cast_shadows);
        light
    }

    /// FBX's intensity has no unit, but Blender stores its lamps' watts there, which spread over a whole sphere.
    pub(super) fn brightness_per_intensity(&self, light: &ufbx::Light) -> f32 {
        if self.is_from_blender() && light.type_ != LightType::Directional { 1.0 / (4.0 * PI) } else { 1.0 }
    }

    fn camera(&self, source: &ufbx::Camera) -> Camera {
        let metres = |length: f64| finite((length * self.space.scale) as f32).max(0.0);
        let projection = match source.projection_mode {
            ufbx::ProjectionMode::Perspective => {
                Projection::Perspective { vertical_fov_radians: angle_radians(source.field_of_view_deg.y) }
            }
            ufbx::ProjectionMode::Orthographic => {
                Projection::Orthographic { half_height: metres(source.orthographic_size.y / 2.0) }
            }
        };
        let unit = self.source.scene.metadata.root_scale;
        let mut camera = Camera::new(projection, metres(source.near_plane * unit));
        camera.far = Some(metres(source.far_plane * unit)).filter(|&far| far > camera.near);
        camera
    }
}

pub(super) fn angle_radians(degrees: f64) -> f32 {
    finite(degrees.to_radians() as f32).clamp(0.0, PI)
}

fn user_properties(node: &ufbx::Node) -> Map<String, Value> {
    // Maya and 3ds Max add these to nodes by themselves.
    const BOOKKEEPING: [&str; 5] = ["currentUVSet", "lockInfluenceWeights", "filmboxTypeID", "MaxHandle", "mr "];
    let is_users = |property: &&ufbx::Prop| {
        property.flags.has_any(ufbx::PropFlags::USER_DEFINED)
            && !BOOKKEEPING.iter().any(|start| property.name.starts_with(start))
    };
    let field = |property: &ufbx::Prop| {
        let ufbx::Vec4 { x, y, z, .. } = property.value_vec4;
        let value = match property.type_ {
            PropType::Boolean => json!(property.value_int != 0),
            PropType::Integer => json!(property.value_int),
            PropType::Number => json!(x),
            PropType::Vector | PropType::Color => json!([x, y, z]),
            _ => json!(&*property.value_str),
        };
        (property.name.to_string(), value)
    };
    node.element.props.props.iter().filter(is_users).map(field).collect()
}
