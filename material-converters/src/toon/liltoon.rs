//! lilToon, whose shader's name says how it blends and whether it has an outline.
//!
//! | lilToon | Engine |
//! | --- | --- |
//! | Up to three shadow colours, with their borders and blurs | A generated ramp |
//! | Main colour and its scrolling, normal map, first emission, outline | The same |
//! | Tone correction, second and third layers, the alpha mask, the emission's mask | Baked into the textures |
//! | Matcap | The same, if it adds or screens and has no mask |
//!
//! Other features that are switched on are dropped and reported.

use glam::{Affine2, Vec3, Vec4, Vec4Swizzles};
use resobridge_bindings::engine::Culling;
use resobridge_scene::{Color, Material, Texture};

use super::painting::{Painting, Stroke, is_there};
use super::{Depth, Outline, Ramp, Shade, Toon, images};
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::{self, Reader};

const DROPPED: [(&str, &str); 13] = [
    ("_MainGradationStrength", "the gradation map"),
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
        // These only add to another material's surface.
        let is_extra = ["fakeshadow", "outlineonly", "furonly"].into_iter().any(is);
        if is_extra
            || source.is_on("_Invisible")
            || !self.knows(material) && source.vector("_FakeShadowVector").is_some()
        {
            return unity::invisible(losses);
        }
        source.report_switches(&DROPPED, losses);
        source.report_maps(&["_ShadowColorTex", "_ShadowStrengthMask"], losses);
        for variant in ["fur", "gem", "refraction"].into_iter().filter(|variant| is(variant)) {
            losses.lose(format!("its {variant} effect is dropped"));
        }
        // The Multi shader, like one whose name is unknown, keeps its variant in properties.
        let goes_by_name = self.knows(material) && !is("multi");
        let alpha = match (goes_by_name, source.mode("_TransparentMode", 0)) {
            (false, 1) => source.cutout(),
            (false, 2..) => Alpha::Blend,
            (false, _) if !self.knows(material) && source.mode("_DstBlend", 0) != 0 => Alpha::Blend,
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
            emission_map: glows.then(|| masked_emission(source, "_EmissionBlendMask", losses)).flatten(),
            alpha,
            ..source.main_look()
        };
        let look = painted(look, source, losses);
        let outline = (is("outline") || !goes_by_name && source.is_on("_UseOutline")).then(|| Outline {
            centimetres: source.number("_OutlineWidth", 0.08),
            color: source.color("_OutlineColor", [0.6, 0.56, 0.73]),
            is_lit: source.number("_OutlineEnableLighting", 1.0) >= 0.5,
            mask: source.map("_OutlineWidthMask"),
            is_mask_in_green: false,
        });
        let matcap = source.map("_MatCapTex").filter(|_| source.is_on("_UseMatCap"));
        let adds = matches!(source.mode("_MatCapBlendMode", 1), 1 | 2) && !source.has_map("_MatCapBlendMask");
        if matcap.is_some() && !adds {
            losses.lose("the matcap is dropped, since it does not add to the whole surface");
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

/// A mask that follows the main texture's UVs.
fn on_main(source: Reader<'_>, name: &str) -> Option<Texture> {
    let mut mask = source.map(name)?;
    mask.transform = Affine2::IDENTITY;
    Some(mask)
}

fn painted(mut look: Look, source: Reader<'_>, losses: &mut Losses) -> Look {
    let mut painting = Painting::on(look.base_map.take());
    if let Some(tone) = source.vector("_MainTexHSVG").filter(|tone| tone.to_array() != [0.0, 1.0, 1.0, 1.0]) {
        painting.add(Stroke::Tone(tone), None, on_main(source, "_MainColorAdjustMask"));
    }
    for (layer, ordinal) in [("2nd", "second"), ("3rd", "third")] {
        let name = |rest: &str| format!("_Main{layer}{rest}");
        if !source.is_on(&format!("_UseMain{layer}Tex")) {
            continue;
        }
        let is_plain = ["TexIsDecal", "Tex_UVMode", "TexAngle", "TexIsMSDF"]
            .iter()
            .all(|rest| source.number(&name(rest), 0.0) == 0.0);
        let Some(picture) =
            source.map(&name("Tex")).map_or(Some(None), |map| painting.placed(map).map(Some)).filter(|_| is_plain)
        else {
            losses.lose(format!(
                "the {ordinal} main texture is dropped, since it is a decal or has a mapping of its own"
            ));
            continue;
        };
        painting.add(Stroke::Tint(std::mem::replace(&mut look.base_color, Color::WHITE).to_linear()), None, None);
        let color =
            source.rgb(&format!("_Color{layer}"), [1.0; 3]).extend(source.alpha(&format!("_Color{layer}"), 1.0));
        let [blend, alpha_mode] = ["TexBlendMode", "TexAlphaMode"].map(|rest| source.mode(&name(rest), 0));
        painting.add(Stroke::Layer { color, blend, alpha_mode }, picture, on_main(source, &name("BlendMask")));
    }
    let (scale, offset) = (source.number("_AlphaMaskScale", 1.0), source.number("_AlphaMaskValue", 0.0));
    if let mode @ 1.. = source.mode("_AlphaMaskMode", 0) {
        mask_alpha(&mut look, &mut painting, Stroke::Alpha { scale, offset, mode }, source.map("_AlphaMask"));
    }
    Look { base_map: painting.finish(&format!("{} (painted)", source.0.name)), ..look }
}

/// The colour's own alpha comes before the mask, so it is baked in too.
pub(super) fn mask_alpha(look: &mut Look, painting: &mut Painting, stroke: Stroke, mask: Option<Texture>) {
    if look.alpha != Alpha::Opaque {
        let color = look.base_color.to_linear();
        look.base_color = Color::Linear(color.with_w(1.0));
        painting.add(Stroke::Tint(Vec4::ONE.with_w(color.w)), None, None);
        painting.add(stroke, mask, None);
    }
}

/// Poiyomi confines its emission in the same way.
pub(super) fn masked_emission(source: Reader<'_>, mask: &str, losses: &mut Losses) -> Option<Texture> {
    let (map, Some(mask)) = (source.map("_EmissionMap"), source.map(mask).filter(is_there)) else {
        return source.map("_EmissionMap");
    };
    let (mut painting, name) = (Painting::on(map.clone()), format!("{} (emission)", source.0.name));
    match painting.placed(mask.clone()).filter(|_| map.is_some()) {
        Some(mask) => painting.add(Stroke::Mask, Some(mask), None),
        // Where it glows matters more than the pattern that it glows in.
        None => {
            map.into_iter()
                .for_each(|_| losses.lose("the emission's pattern is dropped, since it repeats under a mask"));
            painting = Painting::on(Some(mask));
            painting.add(Stroke::Opacity, None, None);
        }
    }
    painting.finish(&name)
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
