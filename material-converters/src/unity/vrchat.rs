//! VRChat's mobile shaders with ordinary lighting. All are opaque, and all but Lightmapped use vertex colours.

use resobridge_bridge::Channel;
use resobridge_scene::{Color, Material};

use super::{Reader, smoothness_from_shininess, standard};
use crate::look::{Finish, FinishMap, Look};
use crate::reading::{Losses, Reading, register_reading};

const STANDARD_LITE: &str = "VRChat/Mobile/Standard Lite";
const DIFFUSE: &str = "VRChat/Mobile/Diffuse";
const BUMPED: &str = "VRChat/Mobile/Bumped Diffuse";
const SPECULAR: &str = "VRChat/Mobile/Bumped Mapped Specular";
const LIGHTMAPPED: &str = "VRChat/Mobile/Lightmapped";
const MAIN: &str = "_MainTex";

struct VrchatMobile;

register_reading!(VrchatMobile);

impl Reading for VrchatMobile {
    fn name(&self) -> &str {
        "vrchat-mobile"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![STANDARD_LITE, DIFFUSE, BUMPED, SPECULAR, LIGHTMAPPED]
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        let tinted = Look { vertex_colors: None, ..source.main_look() };
        let plain = Look { base_color: Color::WHITE, ..tinted.clone() };
        let bumped = Look { normal_map: source.map_tiled_like("_BumpMap", MAIN), ..plain.clone() };
        match material.shader.as_str() {
            STANDARD_LITE => standard_lite(source, tinted, losses),
            LIGHTMAPPED => Look { vertex_colors: Some(false), ..plain },
            BUMPED => bumped,
            SPECULAR => {
                let smoothness = smoothness_from_shininess(source);
                Look { finish: Finish::Metallic { metallic: 0.0, smoothness }, ..bumped }
            }
            _ => plain,
        }
    }
}

/// Unlike in Standard, the numbers multiply the map.
fn standard_lite(source: Reader<'_>, base: Look, losses: &mut Losses) -> Look {
    let mut look = standard::lit_look(source, MAIN, base, source.rgb("_EmissionColor", [1.0; 3]));
    let metallic = Color::linear_from_srgb(source.number("_Metallic", 1.0));
    let smoothness = source.number("_Glossiness", 1.0);
    look.finish = Finish::Metallic { metallic, smoothness };
    look.finish_map = source.map_tiled_like("_MetallicGlossMap", MAIN).map(|map| {
        let [metal, _, _, gloss] = Channel::split(&map.image);
        FinishMap::metallic(&map, metal.times(metallic), gloss.times(smoothness))
    });
    source.report_maps(&["_DetailAlbedoMap", "_DetailNormalMap"], losses);
    look
}
