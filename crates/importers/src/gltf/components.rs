//! What a node carries: renderers, cameras, lights and data without a meaning here.

use std::f32::consts::{FRAC_PI_4, PI};

use glam::Vec3;
use resobridge_scene::components::{Beam, Brightness, Camera, Generic, Light, Projection, SkinnedMeshRenderer};
use resobridge_scene::{Color, Node, NodeId};
use serde::Deserialize;
use serde_json::Value;

use super::hierarchy::STABLE_ID;
use super::json::{self, Extensions, Int};
use super::meshes::Drawable;
use super::{Import, Result, extensions};
use crate::repair;

const LIGHTS: &str = "KHR_lights_punctual";

#[derive(Deserialize)]
struct PunctualLight {
    #[serde(rename = "type")]
    kind: String,
    color: Option<Vec<f32>>,
    intensity: Option<f32>,
    range: Option<f32>,
    spot: Option<Spot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spot {
    outer_cone_angle: Option<f32>,
}

impl Import<'_> {
    /// Fails only past a limit.
    pub(super) fn add_components(&mut self, index: usize, id: NodeId) -> Result<()> {
        let node = &self.document.nodes[index];
        if let Err(cause) = self.add_mesh(node, id) {
            self.budget.check()?;
            self.scene[id].incomplete = true;
            self.warn_node("mesh-skipped", id, format!("its mesh is left out: {cause}"));
        }
        if let Some(camera) = node.camera {
            self.add_camera(&self.document.cameras[camera.0], id);
        }
        if let Some(reference) = node.extensions.get(LIGHTS) {
            let lights = self.document.extensions.list(LIGHTS, "lights");
            let json = Int::of(&reference["light"]).and_then(|Int(light)| Some((light, lights.get(light)?)));
            let place = |light| format!("/extensions/{LIGHTS}/lights/{light}");
            match json.and_then(|(light, json)| self.odd_values.read(json, &place(light))) {
                Some(light) => self.add_light(light, id),
                None => self.warn_node("light-skipped", id, "its light is left out: it is invalid or does not exist"),
            }
        }
        self.add_colliders(index, id);
        self.add_omi_components(&node.extensions, id);
        self.add_emitters(&node.extensions, id);
        self.add_generic(id, &node.extensions, &node.extras);
        Ok(())
    }

    fn add_mesh(&mut self, node: &json::Node, id: NodeId) -> Result<()> {
        let Some(mesh) = node.mesh else { return Ok(()) };
        let Some(drawable) = self.drawable(mesh, node.skin)? else { return Ok(()) };
        let weights = node.weights.as_ref().unwrap_or(&self.document.meshes[mesh.0].weights);
        let show = |instance: &mut Node| add_renderer(instance, drawable.clone(), weights);
        if !self.add_instances(node, id, drawable.references(), show)? {
            add_renderer(&mut self.scene[id], drawable, weights);
        }
        Ok(())
    }

    pub(super) fn add_generic(&mut self, id: NodeId, extensions: &Extensions, extras: &Value) {
        let extras = match extras {
            Value::Null => None,
            Value::Object(fields) => {
                let mut others = fields.iter().filter(|(key, _)| *key != STABLE_ID).peekable();
                others.peek().is_some().then(|| others.map(|(key, value)| (key.clone(), value.clone())).collect())
            }
            other => Some(other.clone()),
        };
        if let Some(extras) = extras {
            self.scene[id].add(Generic::new("extras", extras));
        }
        for (name, fields) in extensions.iter().filter(|(name, _)| !extensions::is_known(name)) {
            self.scene[id].add(Generic::new(name, fields.clone()));
        }
    }

    fn add_camera(&mut self, json: &json::Camera, id: NodeId) {
        let (projection, lens) = match (json.kind.as_str(), &json.perspective, &json.orthographic) {
            ("perspective", Some(lens), _) if lens.yfov > 0.0 && lens.yfov < PI => {
                (Projection::Perspective { vertical_fov_radians: lens.yfov }, lens)
            }
            ("orthographic", _, Some(lens)) if lens.ymag.is_normal() => {
                (Projection::Orthographic { half_height: lens.ymag.abs() }, lens)
            }
            _ => return self.warn_node("camera-skipped", id, "its camera has no valid projection, so it is left out"),
        };
        let mut camera = Camera::new(projection, repair::finite(lens.znear).max(0.0));
        camera.far = lens.zfar.map(|far| far as f32).filter(|far| far.is_finite() && *far > camera.near);
        camera.aim = self.mirror.aim();
        self.scene[id].add(camera);
    }

    fn add_light(&mut self, json: PunctualLight, id: NodeId) {
        let half_angle = json.spot.and_then(|spot| spot.outer_cone_angle).unwrap_or(FRAC_PI_4);
        let beam = match json.kind.as_str() {
            "directional" => Beam::Directional,
            "point" => Beam::Point,
            "spot" => Beam::Spot { full_angle_radians: (2.0 * half_angle).clamp(0.0, PI) },
            other => return self.warn_node("light-skipped", id, format!("lights of type {other:?} are not supported")),
        };
        let intensity = json.intensity.unwrap_or(1.0);
        let color = json.color.and_then(|color| color.first_chunk().copied()).map_or(Vec3::ONE, Vec3::from);
        if !(color.is_finite() && intensity.is_finite() && intensity >= 0.0) {
            return self.warn_node("light-skipped", id, "its light is left out: it is negative or not finite");
        }
        let mut light = Light::new(beam, Brightness::Photometric(intensity));
        light.color = Color::Linear(color.extend(1.0));
        light.range = json.range.filter(|range| range.is_finite() && *range > 0.0 && beam != Beam::Directional);
        light.aim = self.mirror.aim();
        self.scene[id].add(light);
    }
}

fn add_renderer(node: &mut Node, Drawable { renderer, bones }: Drawable, weights: &[f32]) {
    if bones.is_empty() && renderer.mesh.blend_shapes.is_empty() {
        return node.add(renderer);
    }
    let mut skinned = SkinnedMeshRenderer::new(renderer, bones);
    skinned.weights.iter_mut().zip(weights).for_each(|(weight, given)| *weight = repair::finite(*given));
    node.add(skinned);
}
