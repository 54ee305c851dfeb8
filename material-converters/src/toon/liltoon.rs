//! lilToon, whose shader's name says how it blends and whether it has an outline.
//!
//! | lilToon | Engine |
//! | --- | --- |
//! | Up to three shadow colours, with their borders and blurs | A generated ramp |
//! | Main colour and its scrolling, normal map, first emission, outline | The same |
//! | Matcap | The same, if it adds or screens |
//!
//! Other features that are switched on are dropped and reported.

use glam::{Vec3, Vec4Swizzles};
use resobridge_bindings::engine::Culling;
use resobridge_scene::Material;

use super::{Depth, Outline, Ramp, Shade, Toon, images};
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::{self, Reader};

const DROPPED: [(&str, &str); 15] = [
    ("_UseMain2ndTex", "the second main texture"),
    ("_UseMain3rdTex", "the third main texture"),
    ("_AlphaMaskMode", "the alpha mask"),
    ("_UseBump2ndMap", "the second normal map"),
    ("_UseEmission2nd", "the second emission"),
    ("_UseMatCap2nd", "the second matcap"),
    ("_UseRim", "the rim light"),
    ("_UseRimShade", "the rim shade"),
    ("_UseReflection", "reflection"),
    ("_UseBacklight", "the backlight"),
    ("_UseAnisotropy", "anisotropy"),
    ("_UseGlitter", "glitter"),
    ("_UseParallax", "parallax"),
    ("_UseAudioLink", "AudioLink"),
    ("_AsUnlit", "unlit shading"),
];

struct LilToon;

register_reading!(LilToon);

impl Reading for LilToon {
    fn name(&self) -> &str {
        "liltoon"
    }

    fn knows(&self, material: &Material) -> bool {
        let name = material.shader.as_str();
        name.starts_with("lilToon")
            || (name.starts_with("Hidden/") || name.starts_with("_lil/")) && name.contains("lilToon")
    }

    fn score(&self, material: &Material) -> Option<f32> {
        material.float("_lilToonVersion").map(|_| unity::TELLTALE_SCORE)
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        let is = |variant: &str| material.shader.to_lowercase().contains(variant);
        source.report_switches(&DROPPED, losses);
        source
            .report_maps(&["_ShadowColorTex", "_ShadowStrengthMask", "_EmissionBlendMask", "_MatCapBlendMask"], losses);
        for variant in ["fur", "gem", "refraction"].into_iter().filter(|variant| is(variant)) {
            losses.lose(format!("its {variant} effect is dropped"));
        }
        if source.vector("_MainTexHSVG").is_some_and(|tone| tone.to_array() != [0.0, 1.0, 1.0, 1.0]) {
            losses.lose("its tone correction is dropped");
        }
        // The Multi shader, like one whose name is unknown, keeps its variant in properties.
        let goes_by_name = self.knows(material) && !is("multi");
        let alpha = match (goes_by_name, source.mode("_TransparentMode", 0)) {
            (false, 1) => source.cutout(),
            (false, 2..) => Alpha::Blend,
            _ if is("cutout") => source.cutout(),
            _ if ["transparent", "gem", "refraction", "overlay"].into_iter().any(is) => Alpha::Blend,
            _ => Alpha::Opaque,
        };
        let glows = source.is_on("_UseEmission");
        let glow = source.number("_EmissionBlend", 1.0) * source.alpha("_EmissionColor", 1.0);
        let look = Look {
            normal_map: source.map("_BumpMap").filter(|_| source.is_on("_UseBumpMap")),
            normal_scale: source.number("_BumpScale", 1.0),
            emission: if glows {
                source.vector("_EmissionColor").map_or(Vec3::ONE, |hdr| hdr.xyz()) * glow
            } else {
                Vec3::ZERO
            },
            emission_map: source.map("_EmissionMap").filter(|_| glows),
            alpha,
            ..source.main_look()
        };
        let outline = (is("outline") || !goes_by_name && source.is_on("_UseOutline")).then(|| Outline {
            centimetres: source.number("_OutlineWidth", 0.08),
            color: source.color("_OutlineColor", [0.6, 0.56, 0.73]),
            is_lit: source.number("_OutlineEnableLighting", 1.0) >= 0.5,
            mask: source.map("_OutlineWidthMask"),
            is_mask_in_green: false,
        });
        let matcap = source.map("_MatCapTex").filter(|_| source.is_on("_UseMatCap"));
        let adds = matches!(source.mode("_MatCapBlendMode", 1), 1 | 2);
        if matcap.is_some() && !adds {
            losses.lose("the matcap is dropped, since it does not add");
        }
        let tint = source.rgb("_MatCapColor", [1.0; 3])
            * source.alpha("_MatCapColor", 1.0)
            * source.number("_MatCapBlend", 1.0);
        let toon = Toon {
            hides_front: source.culling("_Cull") == Culling::Front,
            depth: Depth::stated(source.mode("_ZWrite", 1) != 0, look.alpha),
            ramp: Ramp::Shades(if source.is_on("_UseShadow") { shades(source) } else { Vec::new() }),
            outline,
            rim: None,
            matcap: matcap.filter(|_| adds).map(|map| (images::premultiplied(map), tint)),
            scroll: source.vector("_MainTex_ScrollRotate").unwrap_or_default().xy(),
        };
        Look { toon: Some(toon), is_double_sided: source.culling("_Cull") == Culling::Off, ..look }
    }
}

/// Poiyomi's multilayer lighting has the same properties.
pub(super) fn shades(source: Reader<'_>) -> Vec<Shade> {
    let strength = source.number("_ShadowStrength", 1.0);
    let shade = |layer: &str, default_border| {
        let number = |name: &str, default| source.number(&format!("_Shadow{layer}{name}"), default);
        let name = format!("_Shadow{layer}Color");
        let color = Vec3::ONE.lerp(source.rgb(&name, [0.82, 0.76, 0.85]), strength);
        let opacity = if layer.is_empty() { 1.0 } else { source.alpha(&name, 0.0) };
        Shade::around(number("Border", default_border), number("Blur", 0.1), color, opacity)
    };
    vec![shade("", 0.5), shade("2nd", 0.15), shade("3rd", 0.25)]
}
