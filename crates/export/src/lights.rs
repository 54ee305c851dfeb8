//! Lights and cameras. They aim along +Z in the engine and -Z in glTF, so each gets a child node that is turned.

use std::f32::consts::PI;

use glam::Vec4;
use resobridge_sandbox::ComponentView;
use serde_json::json;

use crate::document::append;
use crate::{Exporter, Settings};

const HALF_TURN: [f32; 4] = [0.0, 1.0, 0.0, 0.0];
/// The renderer raises `Intensity` to about this power.
const INTENSITY_GAMMA: f32 = 2.2;
/// With this, inverse-square falloff meets the engine's at a quarter of the range.
const FALLOFF_MATCH: f32 = 41.0;
/// glTF wants lengths and angles above zero.
const LEAST: f32 = 1e-4;

impl Exporter {
    pub(crate) fn add_light(&mut self, component: ComponentView<'_>, node: usize) {
        let settings = Settings(component);
        let color = settings.linear_color("Color").unwrap_or(Vec4::ONE).truncate();
        let peak = color.max_element().max(1.0);
        let lux = PI * peak * settings.get("Intensity").unwrap_or(1_f32).max(0.0).powf(INTENSITY_GAMMA);
        let range = settings.get("Range").unwrap_or(10_f32).max(LEAST);
        let candela = lux * range * range / FALLOFF_MATCH;
        let mut light = match settings.text("LightType") {
            Some("Directional") => json!({ "type": "directional", "intensity": lux }),
            Some("Spot") => {
                let outer = settings.get("SpotAngle").unwrap_or(60_f32).clamp(LEAST, 179.0).to_radians() / 2.0;
                json!({ "type": "spot", "intensity": candela, "range": range, "spot": { "outerConeAngle": outer } })
            }
            _ => json!({ "type": "point", "intensity": candela, "range": range }),
        };
        light["color"] = json!((color / peak).to_array());
        let extension = self.document.extension("KHR_lights_punctual");
        let index = append(&mut self.document.json["extensions"][extension]["lights"], light);
        let extensions = json!({ extension: { "light": index } });
        self.add_node(Some(node), json!({ "name": "Light", "rotation": HALF_TURN, "extensions": extensions }));
    }

    pub(crate) fn add_camera(&mut self, component: ComponentView<'_>, node: usize) {
        let settings = Settings(component);
        let near = settings.get("NearClipping").unwrap_or(0.1_f32).max(LEAST);
        let far = settings.get("FarClipping").unwrap_or(4096_f32).max(near.next_up());
        let camera = if settings.text("Projection") == Some("Orthographic") {
            let size = settings.get("OrthographicSize").unwrap_or(1_f32).max(LEAST);
            json!({ "type": "orthographic", "orthographic": { "xmag": size, "ymag": size, "znear": near, "zfar": far } })
        } else {
            let angle = settings.get("FieldOfView").unwrap_or(60_f32).clamp(LEAST, 179.0).to_radians();
            json!({ "type": "perspective", "perspective": { "yfov": angle, "znear": near, "zfar": far } })
        };
        let index = self.document.add("cameras", camera);
        self.add_node(Some(node), json!({ "name": "Camera", "rotation": HALF_TURN, "camera": index }));
    }
}
