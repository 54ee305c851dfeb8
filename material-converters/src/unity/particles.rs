//! The standard, legacy and mobile particle shaders. All are tinted by vertex colours.
//!
//! Soft particles, distortion and subtractive blending have no equivalent, and are reported.

use glam::Vec4;
use resobridge_scene::{Color, Material};

use super::Reader;
use super::standard::{self, Gloss};
use crate::common_names::has_source;
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};

const PREFIXES: [&str; 4] =
    ["Particles/", "Legacy Shaders/Particles/", "Mobile/Particles/", "VRChat/Mobile/Particles/"];
/// The legacy shaders that double `_TintColor`. The others have no tint.
const TINTED: [&str; 4] = ["Additive", "Alpha Blended", "Anim Alpha Blended", "~Additive-Multiply"];
const DROPPED: [(&str, &str); 4] = [
    ("_SoftParticlesEnabled", "fading near surfaces"),
    ("_CameraFadingEnabled", "fading near the camera"),
    ("_DistortionEnabled", "distortion"),
    ("_ColorMode", "its way of mixing particle colours"),
];

struct Particles;

register_reading!(Particles);

fn kind(material: &Material) -> Option<&str> {
    PREFIXES.iter().find_map(|prefix| material.shader.strip_prefix(prefix))
}

impl Reading for Particles {
    fn name(&self) -> &str {
        "unity-particles"
    }

    fn knows(&self, material: &Material) -> bool {
        kind(material).is_some() && !has_source(material)
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let (source, kind) = (Reader(material), kind(material).unwrap_or_default());
        let look = match kind {
            "Standard Unlit" | "Standard Surface" => read_standard(source, kind == "Standard Surface", losses),
            _ => read_legacy(source, kind),
        };
        Look { vertex_colors: Some(true), ..look }
    }
}

fn read_standard(source: Reader<'_>, is_lit: bool, losses: &mut Losses) -> Look {
    source.report_switches(&DROPPED, losses);
    let alpha = match source.mode("_Mode", 0) {
        1 => source.cutout(),
        2 => Alpha::Blend,
        3 => Alpha::Glass,
        4 => Alpha::Additive,
        5 => {
            losses.lose("subtractive blending becomes multiplication");
            Alpha::Multiply
        }
        6 => Alpha::Multiply,
        _ => Alpha::Opaque,
    };
    let base = Look { is_lit, alpha, is_double_sided: source.is_double_sided("_Cull", losses), ..source.main_look() };
    if !is_lit {
        source.report_switches(&[("_EmissionEnabled", "emission")], losses);
        return base;
    }
    let mut look = standard::lit_look(source, "_MainTex", base, source.rgb("_EmissionColor", [0.0; 3]));
    let (smoothness, metallic) = (source.number("_Glossiness", 0.5), source.number("_Metallic", 0.0));
    Gloss { plain: smoothness, of_map: smoothness }.metallic(
        source,
        "_MainTex",
        Color::linear_from_srgb(metallic),
        &mut look,
    );
    Look { occlusion: None, ..look }
}

fn read_legacy(source: Reader<'_>, kind: &str) -> Look {
    let is_tinted = TINTED.contains(&kind) && !source.0.shader.contains("Mobile/");
    let tint = source.0.color("_TintColor").unwrap_or(Color::Srgb(Vec4::splat(0.5))).to_linear() * 2.0;
    Look {
        is_lit: kind.contains("VertexLit"),
        base_color: if is_tinted { Color::Linear(tint.with_w(tint.w.min(1.0))) } else { Color::WHITE },
        alpha: match kind {
            _ if kind.contains("Additive") => Alpha::Additive,
            _ if kind.contains("Premultiply") => Alpha::Glass,
            _ if kind.contains("Multiply") => Alpha::Multiply,
            _ => Alpha::Blend,
        },
        is_double_sided: true,
        ..source.main_look()
    }
}
