//! Which materials are MToon.
//!
//! MToon 1.0 keeps glTF's property names. MToon 0.x is a dump of a Unity material, and arrives as one.

use glam::{Affine2, Vec2, Vec4};
use resobridge_scene::{Color, Material, Property};
use serde_json::Value;

use super::super::json::Int;
use super::{Import, Vrm, fields, list, number, text};

pub const MTOON: &str = "VRMC_materials_mtoon";
pub const EMISSIVE_MULTIPLIER: &str = "VRMC_materials_hdr_emissiveMultiplier";

impl Import<'_> {
    /// Replaces glTF's fallback for material number `index` with what VRM says about it.
    pub(in crate::gltf) fn apply_vrm_material(&mut self, index: Int, material: &mut Material, label: &str) {
        if let Some(strength) = material.float(&format!("{EMISSIVE_MULTIPLIER}.emissiveMultiplier")) {
            let name = "KHR_materials_emissive_strength.emissiveStrength";
            material.properties.entry(name.into()).or_insert(Property::Float(strength));
        }
        if material.flag(MTOON).is_some() {
            material.shader = "glTF/mtoon".into();
        }
        let Some(Vrm::V0(vrm)) = Vrm::of(self.document) else { return };
        let json = &vrm["materialProperties"][index.0];
        let alpha_mode = match text(&json["shader"]) {
            "VRM/MToon" => return *material = self.unity_material(&material.name, json, label),
            "VRM/UnlitTexture" => "OPAQUE",
            "VRM/UnlitCutout" => "MASK",
            "VRM/UnlitTransparent" | "VRM/UnlitTransparentZWrite" => "BLEND",
            _ => return,
        };
        material.shader = "glTF/unlit".into();
        material.properties.insert("alphaMode".into(), Property::Text(alpha_mode.into()));
    }

    fn unity_material(&mut self, name: &str, json: &Value, label: &str) -> Material {
        let mut material = Material::new(name, text(&json["shader"]));
        let mut set = |name: &str, property| drop(material.properties.insert(name.into(), property));
        for (name, value) in fields(&json["floatProperties"]).chain([("renderQueue", &json["renderQueue"])]) {
            number(value).into_iter().for_each(|value| set(name, Property::Float(value)));
        }
        for (name, _) in fields(&json["keywordMap"]).filter(|(_, is_on)| **is_on == true) {
            set(&format!("keyword.{name}"), Property::Bool(true));
        }
        for (name, value) in fields(&json["vectorProperties"]).filter(|(name, _)| name.ends_with("Color")) {
            vector(value).into_iter().for_each(|rgba| set(name, Property::Color(Color::Srgb(rgba))));
        }
        for (name, index) in fields(&json["textureProperties"]).filter(|(_, index)| **index != -1) {
            let index = Int::of(index).ok_or_else(|| format!("{index} is not a texture's index"));
            match index.and_then(|index| self.sampled_image(index)) {
                Ok(mut texture) => {
                    // The offset comes first, and both are in Unity's UVs already.
                    if let Some([x, y, width, height]) = vector(&json["vectorProperties"][name]).map(|v| v.to_array()) {
                        let (scale, offset) = (Vec2::new(width, height), Vec2::new(x, y));
                        texture.transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
                    }
                    set(name, Property::Texture(texture));
                }
                Err(cause) => self.leave_out(&format!("{name} of {label}"), &cause),
            }
        }
        material
    }
}

fn vector(json: &Value) -> Option<Vec4> {
    let numbers: Vec<f32> = list(json).iter().map(number).collect::<Option<_>>()?;
    numbers.first_chunk().copied().map(Vec4::from_array)
}
