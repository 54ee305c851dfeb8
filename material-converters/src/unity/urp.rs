//! The Universal Render Pipeline's Lit, Simple Lit and Unlit, and their particle and baked variants.
//!
//! Simple Lit's highlights become physically based ones. A clear coat is dropped and reported.

use glam::Vec3;
use resobridge_scene::Material;

use super::Reader;
use super::standard::{self, Gloss};
use crate::look::{Alpha, Finish, Look};
use crate::reading::{Losses, Reading, register_reading};

const PREFIXES: [&str; 2] = ["Universal Render Pipeline/", "Lightweight Render Pipeline/"];
const KINDS: [&str; 5] = ["Lit", "Complex Lit", "Simple Lit", "Baked Lit", "Unlit"];
const MAIN: &str = "_BaseMap";

struct Urp;

register_reading!(Urp);

/// The last part of the shader's name, and whether it is for particles.
fn kind(material: &Material) -> Option<(&str, bool)> {
    let name = PREFIXES.iter().find_map(|prefix| material.shader.strip_prefix(prefix))?;
    let (kind, is_particle) = name.strip_prefix("Particles/").map_or((name, false), |kind| (kind, true));
    KINDS.contains(&kind).then_some((kind, is_particle))
}

impl Reading for Urp {
    fn name(&self) -> &str {
        "unity-urp"
    }

    fn knows(&self, material: &Material) -> bool {
        kind(material).is_some()
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let (source, (kind, is_particle)) = (Reader(material), kind(material).unwrap_or(("Lit", false)));
        let mut look = Look {
            is_lit: kind != "Unlit",
            alpha: alpha(source, losses),
            is_double_sided: source.is_double_sided("_Cull", losses),
            vertex_colors: Some(is_particle),
            ..source.look_of("_BaseColor", MAIN)
        };
        let smoothness = source.number("_Smoothness", 0.5);
        let gloss = Gloss { plain: smoothness, of_map: smoothness };
        if !matches!(kind, "Unlit" | "Baked Lit") {
            look = standard::lit_look(source, MAIN, look, source.hdr("_EmissionColor"));
        }
        match kind {
            "Lit" | "Complex Lit" => {
                match source.mode("_WorkflowMode", 1) {
                    0 => gloss.specular(source, MAIN, &mut look),
                    _ => gloss.metallic(source, MAIN, source.number("_Metallic", 0.0), &mut look),
                }
                source.report_switches(&[("_ClearCoat", "the clear coat")], losses);
                look = standard::with_layers(source, look, losses);
            }
            "Simple Lit" => {
                look.occlusion = None;
                if source.has_keyword("_SPECULAR_COLOR") || source.has_keyword("_SPECGLOSSMAP") {
                    gloss.specular(source, MAIN, &mut look);
                } else {
                    look.finish = Finish::Specular { color: Vec3::ZERO, smoothness: 0.0 };
                }
            }
            _ => {}
        }
        look
    }
}

fn alpha(source: Reader<'_>, losses: &mut Losses) -> Alpha {
    if !source.is_on("_Surface") {
        return if source.is_on("_AlphaClip") { source.cutout() } else { Alpha::Opaque };
    }
    source.report_switches(&[("_AlphaClip", "the alpha cutoff of this blended surface")], losses);
    match source.mode("_Blend", 0) {
        1 => Alpha::Glass,
        2 => Alpha::Additive,
        3 => Alpha::Multiply,
        // This is how newer versions keep highlights.
        _ if source.has_keyword("_ALPHAPREMULTIPLY_ON") => Alpha::Glass,
        _ => Alpha::Blend,
    }
}
