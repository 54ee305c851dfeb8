//! Standard, its specular setup and Autodesk Interactive. The engine's PBS materials are the same shader.
//!
//! A smoothness multiplier, smoothness from the albedo's alpha, a roughness map and occlusion strength are baked into
//! the maps. The detail mask and a second UV set for details are dropped and reported.

use glam::Vec3;
use resobridge_bridge::Channel;
use resobridge_scene::{Color, Material, Texture};

use super::Reader;
use crate::look::{Alpha, Finish, FinishMap, Look, Occlusion};
use crate::reading::{Losses, Reading, register_reading};

const SPECULAR: &str = "Standard (Specular setup)";
const ROUGHNESS: [&str; 2] = ["Autodesk Interactive", "Standard (Roughness setup)"];
const MAIN: &str = "_MainTex";

struct Standard;

register_reading!(Standard);

impl Reading for Standard {
    fn name(&self) -> &str {
        "unity-standard"
    }

    fn shaders(&self) -> Vec<&str> {
        [["Standard", SPECULAR], ROUGHNESS].concat()
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        let mut look = lit_look(source, MAIN, source.main_look(), source.rgb("_EmissionColor", [0.0; 3]));
        look.alpha = match source.mode("_Mode", 0) {
            1 => source.cutout(),
            2 => Alpha::Blend,
            3 => Alpha::Glass,
            _ => Alpha::Opaque,
        };
        let gloss = Gloss { plain: source.number("_Glossiness", 0.5), of_map: source.number("_GlossMapScale", 1.0) };
        // The shader marks this number as gamma-encoded.
        let metallic = Color::linear_from_srgb(source.number("_Metallic", 0.0));
        match material.shader.as_str() {
            SPECULAR => gloss.specular(source, MAIN, &mut look),
            name if ROUGHNESS.contains(&name) => read_roughness(source, metallic, &mut look),
            _ => gloss.metallic(source, MAIN, metallic, &mut look),
        }
        if source.mode("_SpecularHighlights", 1) == 0 || source.mode("_GlossyReflections", 1) == 0 {
            losses.lose("highlights and reflections cannot be switched off");
        }
        with_layers(source, look, losses)
    }
}

/// Adds the maps that Standard and URP Lit name alike. All follow the tiling of `main`.
pub fn lit_look(source: Reader<'_>, main: &str, base: Look, emission: Vec3) -> Look {
    let (map, glows) = (|name| source.map_tiled_like(name, main), source.has_keyword("_EMISSION"));
    let strength = source.number("_OcclusionStrength", 1.0);
    Look {
        normal_map: map("_BumpMap"),
        normal_scale: source.number("_BumpScale", 1.0),
        occlusion: map("_OcclusionMap").map(|texture| Occlusion { texture, is_in_green: true, strength }),
        emission: if glows { emission } else { Vec3::ZERO },
        emission_map: map("_EmissionMap").filter(|_| glows),
        ..base
    }
}

pub fn with_layers(source: Reader<'_>, look: Look, losses: &mut Losses) -> Look {
    let detail_normal = source.map_tiled_like("_DetailNormalMap", "_DetailAlbedoMap");
    if detail_normal.is_some() || source.has_map("_DetailAlbedoMap") {
        source.report_maps(&["_DetailMask"], losses);
        source.report_switches(&[("_UVSec", "the details' own UV set")], losses);
    }
    Look {
        height: source.map("_ParallaxMap").map(|map| (map, source.number("_Parallax", 0.02))),
        detail_albedo: source.map("_DetailAlbedoMap"),
        detail_normal: detail_normal.map(|map| (map, source.number("_DetailNormalMapScale", 1.0))),
        ..look
    }
}

/// Smoothness without a map, and what multiplies a map's.
#[derive(Clone, Copy)]
pub struct Gloss {
    pub plain: f32,
    pub of_map: f32,
}

impl Gloss {
    pub fn metallic(self, source: Reader<'_>, main: &str, metallic: f32, look: &mut Look) {
        let map = source.map_tiled_like("_MetallicGlossMap", main);
        let constants = [metallic, 1.0, 0.0, self.plain].map(Channel::constant);
        look.finish = Finish::Metallic { metallic, smoothness: self.plain };
        look.finish_map = self.finish_map(source, map, constants, look);
    }

    pub fn specular(self, source: Reader<'_>, main: &str, look: &mut Look) {
        let (map, color) = (source.map_tiled_like("_SpecGlossMap", main), source.rgb("_SpecColor", [0.2; 3]));
        let constants = color.extend(self.plain).to_array().map(|value| Channel::constant(value).srgb());
        look.finish = Finish::Specular { color, smoothness: self.plain };
        look.finish_map = self.finish_map(source, map, constants, look);
    }

    fn finish_map(
        self,
        source: Reader<'_>,
        map: Option<Texture>,
        constants: [Channel; 4],
        look: &Look,
    ) -> Option<FinishMap> {
        let albedo = look.base_map.as_ref().filter(|_| source.is_on("_SmoothnessTextureChannel"));
        let [.., smoothness] = Channel::split(&albedo.or(map.as_ref())?.image);
        let mut channels = map.as_ref().map_or(constants, |map| Channel::split(&map.image));
        channels[3] = smoothness.times(self.of_map);
        Some(FinishMap { texture: map.or(albedo.cloned())?, channels })
    }
}

/// `_Glossiness` and the red of `_SpecGlossMap` are roughness here.
fn read_roughness(source: Reader<'_>, metallic: f32, look: &mut Look) {
    let [metal_map, rough_map] = ["_MetallicGlossMap", "_SpecGlossMap"].map(|name| source.map_tiled_like(name, MAIN));
    let red_or = |map: &Option<Texture>, value| {
        let Some([red, ..]) = map.as_ref().map(|map| Channel::split(&map.image)) else {
            return Channel::constant(value);
        };
        red
    };
    let roughness = source.number("_Glossiness", 0.5);
    let (metal, smoothness) = (red_or(&metal_map, metallic), red_or(&rough_map, roughness).times(-1.0).plus(1.0));
    look.finish = Finish::Metallic { metallic, smoothness: 1.0 - roughness };
    look.finish_map = metal_map.or(rough_map).map(|map| FinishMap::metallic(&map, metal, smoothness));
}
