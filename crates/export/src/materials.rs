//! The PBS, unlit and toon families become glTF materials.

use glam::{Vec2, Vec3, Vec4};
use resobridge_sandbox::ComponentView;
use resobridge_scene::Color;
use serde_json::{Value, json};

use crate::textures::Role;
use crate::{Exporter, Settings, axes};

const DIELECTRIC: Vec4 = Vec4::new(0.04, 0.04, 0.04, 0.25);
const MAX_UV_CHANNEL: i32 = 3;
const DROPPED_MAPS: [&str; 6] = [
    "SecondaryAlbedoTexture",
    "SecondaryEmissiveMap",
    "DetailAlbedoTexture",
    "DetailNormalMap",
    "HeightMap",
    "MaskTexture",
];

/// A material in the file, and what it needs of a mesh.
#[derive(Clone, Copy, Default)]
pub(crate) struct Written {
    pub index: usize,
    pub uv_channels: usize,
    pub has_vertex_colors: bool,
}

impl Exporter {
    pub(crate) fn material(&mut self, provider: ComponentView<'_>) -> Written {
        if let Some(written) = self.materials.get(&provider.serial()) {
            return *written;
        }
        let (kind, settings) = (provider.type_name(), Settings(provider));
        let json = json!({ "name": provider.slot().name().trim_start_matches("Material: ") });
        let mut draft = Draft { exporter: self, settings, json, uv_channels: 0 };
        match kind {
            "UnlitMaterial" => draft.unlit(),
            "XiexeToonMaterial" => draft.toon(),
            "PBS_ColorSplatMetallic" => draft.splat(),
            _ if kind.starts_with("PBS_") => draft.pbs(),
            _ => {
                draft.json["pbrMetallicRoughness"]["metallicFactor"] = 0.into();
                draft.lose(format!("glTF has no {kind}, so it is plain white"));
            }
        }
        draft.faces_and_alpha();
        for name in DROPPED_MAPS.into_iter().filter(|name| settings.component(name).is_some()) {
            draft.lose(format!("its {name} is left out"));
        }
        let Draft { json, uv_channels, .. } = draft;
        let has_vertex_colors =
            settings.get("UseVertexColors").unwrap_or(kind == "UnlitMaterial" || kind.contains("VertexColor"));
        let written = Written { index: self.document.add("materials", json), uv_channels, has_vertex_colors };
        self.materials.insert(provider.serial(), written);
        written
    }
}

struct Draft<'e, 'w> {
    exporter: &'e mut Exporter,
    settings: Settings<'w>,
    json: Value,
    uv_channels: usize,
}

impl Draft<'_, '_> {
    /// A surface that is no metal, from the members with its colour and its map.
    fn matt(&mut self, color: &str, map: &str) {
        let mut block = json!({ "baseColorFactor": self.factor(color), "metallicFactor": 0 });
        self.map(&mut block, "baseColorTexture", map, Role::Color);
        self.json["pbrMetallicRoughness"] = block;
    }

    fn unlit(&mut self) {
        self.matt("TintColor", "Texture");
        self.extend("KHR_materials_unlit", json!({}));
    }

    fn toon(&mut self) {
        self.matt("Color", "MainTexture");
        self.lit_maps("EmissionMap", Role::Data);
        if self.json.get("emissiveTexture").is_some() {
            self.emission("EmissionColor");
        }
        self.lose("toon shading becomes a matt surface, without ramp, rim, matcap or outline".to_owned());
    }

    fn splat(&mut self) {
        self.matt("AlbedoColor0", "AlbedoTexture0");
        self.lose("painted ground keeps only the colour of its first layer".to_owned());
    }

    fn pbs(&mut self) {
        let (settings, kind) = (self.settings, self.settings.0.type_name());
        let is_standard = matches!(kind, "PBS_Metallic" | "PBS_Specular");
        // A map replaces the scalars, and glTF's are 1 unless given.
        if kind.ends_with("Specular") {
            let mut block = json!({ "diffuseFactor": self.factor("AlbedoColor") });
            self.map(&mut block, "diffuseTexture", "AlbedoTexture", Role::Color);
            // For readers without the extension.
            let mut plain = json!({ "baseColorFactor": block["diffuseFactor"], "metallicFactor": 0 });
            self.map(&mut plain, "baseColorTexture", "AlbedoTexture", Role::Color);
            self.json["pbrMetallicRoughness"] = plain;
            if !self.map(&mut block, "specularGlossinessTexture", "SpecularMap", Role::Color) {
                let specular = settings.linear_color("SpecularColor").unwrap_or(DIELECTRIC).min(Vec4::ONE);
                block["specularFactor"] = json!(specular.truncate().to_array());
                block["glossinessFactor"] = specular.w.into();
            }
            self.extend("KHR_materials_pbrSpecularGlossiness", block);
        } else {
            let mut block = json!({ "baseColorFactor": self.factor("AlbedoColor") });
            self.map(&mut block, "baseColorTexture", "AlbedoTexture", Role::Color);
            if !self.map(&mut block, "metallicRoughnessTexture", "MetallicMap", Role::Metallic) {
                let metallic = settings.get("Metallic").unwrap_or(0_f32);
                let metallic = if is_standard { Color::linear_from_srgb(metallic) } else { metallic };
                block["metallicFactor"] = metallic.clamp(0.0, 1.0).into();
                block["roughnessFactor"] =
                    (1.0 - settings.get("Smoothness").unwrap_or(0.25_f32).clamp(0.0, 1.0)).into();
            }
            self.json["pbrMetallicRoughness"] = block;
        }
        self.lit_maps("EmissiveMap", if is_standard { Role::GreenOcclusion } else { Role::Data });
        self.emission("EmissiveColor");
    }

    fn lit_maps(&mut self, emission_map: &str, occlusion: Role) {
        let mut json = self.json.take();
        if self.map(&mut json, "normalTexture", "NormalMap", Role::Data) {
            json["normalTexture"]["scale"] = self.settings.get("NormalScale").unwrap_or(1_f32).into();
        }
        self.map(&mut json, "occlusionTexture", "OcclusionMap", occlusion);
        self.map(&mut json, "emissiveTexture", emission_map, Role::Color);
        self.json = json;
    }

    fn emission(&mut self, member: &str) {
        let color = self.settings.linear_color(member).unwrap_or_default().truncate();
        let strength = color.max_element().max(1.0);
        if color != Vec3::ZERO {
            self.json["emissiveFactor"] = json!((color / strength).to_array());
        }
        if strength > 1.0 {
            self.extend("KHR_materials_emissive_strength", json!({ "emissiveStrength": strength }));
        }
    }

    fn faces_and_alpha(&mut self) {
        let (settings, kind) = (self.settings, self.settings.0.type_name());
        // That family neither blends nor draws back faces, whatever its members say.
        let is_limited = kind.contains("MultiUV");
        let shows_backs = settings.text("Culling").map_or(kind.contains("DualSided"), |hidden| hidden != "Back")
            || matches!(settings.text("Sidedness"), Some("Double" | "Back"));
        if shows_backs && !is_limited {
            self.json["doubleSided"] = true.into();
        }
        match settings.text("BlendMode").or(settings.text("AlphaHandling")).unwrap_or("Opaque") {
            "Cutout" | "AlphaClip" => {
                let cutoff = settings.get("AlphaCutoff").or(settings.get("AlphaClip")).unwrap_or(0.5_f32);
                self.json["alphaMode"] = "MASK".into();
                self.json["alphaCutoff"] = cutoff.max(0.0).into();
            }
            mode if mode == "Opaque" || is_limited => {}
            mode => {
                self.json["alphaMode"] = "BLEND".into();
                if matches!(mode, "Additive" | "Multiply") {
                    self.lose(format!("the blend mode {mode} becomes alpha blending"));
                }
            }
        }
    }

    fn factor(&mut self, member: &str) -> [f32; 4] {
        let color = self.settings.linear_color(member).unwrap_or(Vec4::ONE);
        if color.max_element() > 1.0 {
            self.lose(format!("its {member} is limited to 1"));
        }
        color.min(Vec4::ONE).to_array()
    }

    /// Sets `block[key]` to the texture in `member`, and tells whether there is one.
    fn map(&mut self, block: &mut Value, key: &str, member: &str, role: Role) -> bool {
        let settings = self.settings;
        let Some(index) = settings.component(member).and_then(|provider| self.exporter.texture(provider, role)) else {
            return false;
        };
        let (prefix, channel) = mapping_members(settings.0.type_name(), member);
        let scale = settings.get(&format!("{prefix}Scale")).unwrap_or(Vec2::ONE);
        let offset = axes::uv_offset(scale, settings.get(&format!("{prefix}Offset")).unwrap_or(Vec2::ZERO));
        let channel = settings.get(&channel).unwrap_or(0).clamp(0, MAX_UV_CHANNEL);
        self.uv_channels = self.uv_channels.max(channel as usize + 1);
        block[key] = json!({ "index": index, "texCoord": channel });
        if (scale, offset) != (Vec2::ONE, Vec2::ZERO) {
            let extension = self.exporter.document.extension("KHR_texture_transform");
            block[key]["extensions"][extension] = json!({ "scale": scale.to_array(), "offset": offset.to_array() });
        }
        true
    }

    fn extend(&mut self, extension: &'static str, content: Value) {
        self.json["extensions"][self.exporter.document.extension(extension)] = content;
    }

    fn lose(&mut self, message: String) {
        self.exporter.lose(self.settings.0, message);
    }
}

/// What the names of a map's scale and offset begin with, and the name of its UV channel.
fn mapping_members<'n>(material: &str, map: &'n str) -> (&'n str, String) {
    match map {
        "MainTexture" => (map, "AlbedoUV".to_owned()),
        _ if material == "XiexeToonMaterial" => (map, map.replace("Map", "UV")),
        _ if !material.contains("MultiUV") => ("Texture", String::new()),
        "AlbedoTexture" => ("Albedo", "AlbedoUV".to_owned()),
        "EmissiveMap" => ("EmissionMap", "EmissionMapUV".to_owned()),
        _ => (map, format!("{map}UV")),
    }
}
