//! VRChat's mobile toon shaders. Toon Lit and MatCap Lit are lit evenly, and Toon Standard through a ramp.

use glam::{Vec2, Vec3};
use resobridge_bindings::engine::Culling;
use resobridge_scene::{Color, Material};

use super::{Depth, Outline, Ramp, Rim, Toon};
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::Reader;

const TOON_LIT: &str = "VRChat/Mobile/Toon Lit";
const MATCAP_LIT: &str = "VRChat/Mobile/MatCap Lit";
const STANDARD: &str = "VRChat/Mobile/Toon Standard";
const OUTLINED: &str = "VRChat/Mobile/Toon Standard (Outline)";

const DROPPED: [(&str, &str); 4] = [
    ("keyword.USE_SPECULAR", "reflection"),
    ("keyword.USE_OCCLUSION_MAP", "occlusion"),
    ("keyword.USE_DETAIL_MAPS", "the detail layer"),
    ("keyword.USE_HUE_SHIFT", "the hue shift"),
];

struct VrchatToon;

register_reading!(VrchatToon);

impl Reading for VrchatToon {
    fn name(&self) -> &str {
        "vrchat-toon"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![TOON_LIT, MATCAP_LIT, STANDARD, OUTLINED]
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        let even = Toon {
            hides_front: false,
            depth: Depth::stated(true, Alpha::Opaque),
            ramp: Ramp::Shades(Vec::new()),
            outline: None,
            rim: None,
            matcap: None,
            scroll: Vec2::ZERO,
        };
        if material.shader.starts_with(STANDARD) {
            return toon_standard(source, even, losses);
        }
        if material.shader == MATCAP_LIT && source.has_map("_MatCap") {
            losses.lose("the matcap is dropped, since it does not add");
        }
        Look { base_color: Color::WHITE, vertex_colors: Some(true), toon: Some(even), ..source.main_look() }
    }
}

fn toon_standard(source: Reader<'_>, even: Toon, losses: &mut Losses) -> Look {
    source.report_switches(&DROPPED, losses);
    let matcap = source.map("_Matcap").filter(|_| source.has_keyword("USE_MATCAP"));
    let adds = source.mode("_MatcapType", 0) == 0 && !source.has_map("_MatcapMask");
    if matcap.is_some() && !adds {
        losses.lose("the matcap is dropped, since it is masked or does not add");
    }
    let toon = Toon {
        hides_front: source.culling("_Culling") == Culling::Front,
        // The stock ramps are in the SDK, which most projects come without.
        ramp: source.map("_Ramp").filter(|ramp| ramp.image.size.x > 0).map_or(even.ramp.clone(), Ramp::Image),
        outline: (source.0.shader == OUTLINED).then(|| Outline {
            centimetres: source.number("_OutlineThickness", 0.05),
            color: source.color("_OutlineColor", [0.0; 3]),
            is_lit: false,
            mask: source.map("_OutlineMask"),
            is_mask_in_green: source.mode("_OutlineMaskChannel", 0) == 1,
        }),
        rim: source.has_keyword("USE_RIMLIGHT").then(|| Rim {
            color: source.rgb("_RimColor", [1.0; 3]) * source.number("_RimIntensity", 0.5),
            range: 1.0 - source.number("_RimRange", 0.3),
            softness: source.number("_RimSharpness", 0.1),
        }),
        matcap: matcap.filter(|_| adds).map(|map| (map, Vec3::splat(source.number("_MatcapStrength", 1.0)))),
        ..even
    };
    Look {
        normal_map: source.map("_BumpMap").filter(|_| source.has_keyword("USE_NORMAL_MAPS")),
        normal_scale: source.number("_BumpScale", 1.0),
        emission: source.rgb("_EmissionColor", [0.0; 3]) * source.number("_EmissionStrength", 1.0),
        emission_map: source.map("_EmissionMap"),
        is_double_sided: source.culling("_Culling") == Culling::Off,
        vertex_colors: Some(source.is_on("_VertexColor")),
        toon: Some(toon),
        ..source.main_look()
    }
}
