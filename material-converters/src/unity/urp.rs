//! The Universal Render Pipeline's Lit, Simple Lit and Unlit, and their particle and baked variants.
//!
//! Simple Lit's highlights become physically based ones. A clear coat is dropped and reported.

use glam::Vec3;
use resobridge_bridge::{
    ConvertError, MaterialContext, MaterialConverter, MaterialHandle, Rank, register_material_converter,
};
use resobridge_scene::Material;

use super::Reader;
use super::standard::{self, Gloss};
use crate::look::{Alpha, Finish, Look};

const PREFIXES: [&str; 2] = ["Universal Render Pipeline/", "Lightweight Render Pipeline/"];
const KINDS: [&str; 5] = ["Lit", "Complex Lit", "Simple Lit", "Baked Lit", "Unlit"];
const MAIN: &str = "_BaseMap";

struct UrpConverter;

register_material_converter!(UrpConverter, Rank::BuiltIn);

/// The last part of the shader's name, and whether it is for particles.
fn kind(material: &Material) -> Option<(&str, bool)> {
    let name = PREFIXES.iter().find_map(|prefix| material.shader.strip_prefix(prefix))?;
    let (kind, is_particle) = name.strip_prefix("Particles/").map_or((name, false), |kind| (kind, true));
    KINDS.contains(&kind).then_some((kind, is_particle))
}

impl MaterialConverter for UrpConverter {
    fn name(&self) -> &str {
        "unity-urp"
    }

    fn knows(&self, material: &Material) -> bool {
        kind(material).is_some()
    }

    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError> {
        let (source, (kind, is_particle)) = (Reader(material), kind(material).unwrap_or(("Lit", false)));
        let mut look = Look {
            is_lit: kind != "Unlit",
            base_color: source.color("_BaseColor", [1.0; 3]),
            base_map: source.map(MAIN),
            alpha: alpha(source, context),
            is_double_sided: source.is_double_sided("_Cull", context),
            ..Look::default()
        };
        let mut extras = source.extras();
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
                source.report_switches(&[("_ClearCoat", "the clear coat")], context);
                extras = standard::layers(source, context);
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
        extras.vertex_colors = Some(is_particle);
        Ok(look.declare_with(&extras, context))
    }
}

fn alpha(source: Reader<'_>, context: &mut MaterialContext<'_>) -> Alpha {
    if !source.is_on("_Surface") {
        return if source.is_on("_AlphaClip") { source.cutout() } else { Alpha::Opaque };
    }
    source.report_switches(&[("_AlphaClip", "the alpha cutoff of this blended surface")], context);
    match source.mode("_Blend", 0) {
        1 => Alpha::Glass,
        2 => Alpha::Additive,
        3 => Alpha::Multiply,
        // This is how newer versions keep highlights.
        _ if source.has_keyword("_ALPHAPREMULTIPLY_ON") => Alpha::Glass,
        _ => Alpha::Blend,
    }
}
