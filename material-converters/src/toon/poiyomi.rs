//! Poiyomi Toon and Pro, locked or not.
//!
//! | Poiyomi | Engine |
//! | --- | --- |
//! | Texture ramp lighting | That ramp |
//! | Multilayer, wrapped, shade map and flat lighting | A generated ramp |
//! | Realistic and cloth lighting | A PBS material, without outline, rim or matcap |
//! | Main colour and its panning, normal map, first emission, outline, rim | The same |
//! | Colour adjustment, decals, the masks of alpha and emission | Baked into the textures |
//! | Matcap | Added, over a texture that is darkened by as much as it replaces |
//!
//! Other features that are switched on are dropped and reported.

use glam::{Vec3, Vec4Swizzles};
use resobridge_bindings::engine::Culling;
use resobridge_bridge::Channel;
use resobridge_scene::Material;

use super::poiyomi_layers::{Matcap, painted};
use super::{Depth, Outline, Ramp, Rim, Shade, Toon, liltoon};
use crate::look::{Alpha, Finish, FinishMap, Look};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::{self, Reader};

const TEXTURE_RAMP: i32 = 0;
const MULTILAYER: i32 = 1;
const WRAPPED: i32 = 2;
const SHADE_MAP: i32 = 4;
const FLAT: i32 = 5;
const REALISTIC: i32 = 6;
const CLOTH: i32 = 7;

/// Panning goes by Unity's slow clock.
const SECONDS_PER_PAN: f32 = 20.0;

const DROPPED: &[(&str, &str)] = &[
    ("_DetailEnabled", "the detail texture"),
    ("_EnableEmission1", "the second emission"),
    ("_EnableEmission2", "the third emission"),
    ("_Matcap2Enable", "the second matcap"),
    ("_CubeMapEnabled", "the cubemap"),
    ("_ClearCoatBRDF", "the clear coat"),
    ("_GlitterEnable", "glitter"),
    ("_EnableDissolve", "dissolving"),
    ("_EnableFlipbook", "the flipbook"),
    ("_EnableAudioLink", "AudioLink"),
    ("_PoiParallax", "parallax"),
    ("_Matcap3Enable", "the third matcap"),
    ("_Matcap4Enable", "the fourth matcap"),
    ("_BackFaceEnabled", "the back face's look"),
    ("_BacklightEnabled", "the backlight"),
    ("_BlackLightMaskingEnabled", "black light masking"),
    ("_ColorGradingToggle", "colour grading"),
    ("_LTCGIEnabled", "LTCGI"),
    ("_MainVertexColoringEnabled", "vertex colouring"),
    ("_RGBMaskEnabled", "colour masking"),
    ("_StylizedSpecular", "the stylised highlight"),
    ("_SubsurfaceScattering", "subsurface scattering"),
    ("_TextEnabled", "the text overlay"),
    ("_VertexGlitchingEnabled", "vertex glitching"),
    ("_VideoEffectsEnable", "the video effect"),
    ("_VoronoiEnabled", "the Voronoi pattern"),
];
/// Most modules have a switch that starts so, and is off in a new material.
const SWITCH_PREFIX: &str = "_Enable";
const TOON_ONLY: [(&str, &str); 3] =
    [("_EnableOutlines", "the outline"), ("_EnableRimLighting", "the rim light"), ("_MatcapEnable", "the matcap")];

struct Poiyomi;

register_reading!(Poiyomi);

impl Reading for Poiyomi {
    fn name(&self) -> &str {
        "poiyomi"
    }

    /// Locking gives a material a shader of its own. The tag stays behind if another is chosen later.
    fn knows(&self, material: &Material) -> bool {
        let is_poiyomi = |name: &str| name.to_lowercase().contains("poiyomi");
        let is_locked =
            material.shader.starts_with("Hidden/Locked/") || material.flag("_ShaderOptimizerEnabled") == Some(true);
        is_poiyomi(&material.shader) || is_locked && material.text("tag.OriginalShader").is_some_and(is_poiyomi)
    }

    fn score(&self, material: &Material) -> Option<f32> {
        material.float("shader_master_label").map(|_| unity::TELLTALE_SCORE)
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let source = Reader(material);
        source.report_switches(DROPPED, losses);
        report_other_modules(source, losses);
        let glows = source.is_on("_EnableEmission");
        let glow = source.vector("_EmissionColor").map_or(Vec3::ONE, |hdr| hdr.xyz())
            * source.number("_EmissionStrength", 0.0);
        let look = Look {
            normal_map: source.map("_BumpMap"),
            normal_scale: source.number("_BumpScale", 1.0),
            emission: if glows { glow } else { Vec3::ZERO },
            emission_map: glows.then(|| liltoon::masked_emission(source, "_EmissionMask", losses)).flatten(),
            alpha: alpha(source),
            ..source.main_look()
        };
        let lighting = if source.mode("_ShadingEnabled", 1) == 0 { FLAT } else { source.mode("_LightingMode", FLAT) };
        let is_realistic = matches!(lighting, REALISTIC | CLOTH);
        let matcap = if is_realistic { None } else { Matcap::read(source, losses) };
        let look = painted(look, source, matcap.as_ref(), losses);
        if is_realistic {
            source.report_switches(&TOON_ONLY, losses);
            return realistic(source, look);
        }
        source.report_switches(&[("_MochieBRDF", "its metal and gloss")], losses);
        let outline = source.is_on("_EnableOutlines").then(|| Outline {
            centimetres: source.number("_LineWidth", 1.0),
            color: source.color("_LineColor", [1.0; 3]),
            is_lit: source.mode("_OutlineLit", 1) != 0,
            mask: source.map("_OutlineMask"),
            is_mask_in_green: false,
        });
        let rim = source.is_on("_EnableRimLighting").then(|| Rim {
            color: source.rgb("_RimLightColor", [1.0; 3]) * source.number("_RimBrightness", 1.0),
            range: 1.0 - source.number("_RimWidth", 0.8) / 2.0,
            softness: (1.0 - source.number("_RimSharpness", 0.25)) / 2.0,
        });
        let toon = Toon {
            hides_front: source.culling("_Cull") == Culling::Front,
            depth: Depth::stated(source.mode("_ZWrite", 1) != 0, look.alpha),
            ramp: ramp(source, lighting, losses),
            outline,
            rim,
            matcap: matcap.map(Matcap::added),
            scroll: source.vector("_MainTexPan").unwrap_or_default().xy() / SECONDS_PER_PAN,
        };
        Look { toon: Some(toon), is_double_sided: source.culling("_Cull") == Culling::Off, ..look }
    }
}

fn report_other_modules(source: Reader<'_>, losses: &mut Losses) {
    let is_listed =
        |name: &str| name == "_EnableEmission" || DROPPED.iter().chain(&TOON_ONLY).any(|(known, _)| *known == name);
    for name in source.0.properties.keys().filter(|name| source.is_on(name) && !is_listed(name)) {
        name.strip_prefix(SWITCH_PREFIX)
            .into_iter()
            .for_each(|module| losses.lose(format!("the module {module} is dropped")));
    }
}

/// By Unity's blend factors, which every preset sets.
fn alpha(source: Reader<'_>) -> Alpha {
    const ZERO: i32 = 0;
    const ONE: i32 = 1;
    const DESTINATION_COLOR: i32 = 2;
    const SOURCE_COLOR: i32 = 3;
    match (source.mode("_SrcBlend", ONE), source.mode("_DstBlend", ZERO)) {
        (DESTINATION_COLOR, _) | (ZERO, SOURCE_COLOR) => Alpha::Multiply,
        (_, ZERO) if source.mode("_Mode", 0) == 1 => source.cutout(),
        (_, ZERO) => Alpha::Opaque,
        (_, ONE) => Alpha::Additive,
        (ONE, _) => Alpha::Glass,
        _ => Alpha::Blend,
    }
}

fn ramp(source: Reader<'_>, lighting: i32, losses: &mut Losses) -> Ramp {
    let strength = source.number("_ShadowStrength", 1.0);
    let shadow = source.rgb("_LightingShadowColor", [1.0; 3]);
    Ramp::Shades(match lighting {
        TEXTURE_RAMP => return source.map("_ToonRamp").map_or(Ramp::Shades(Vec::new()), Ramp::Image),
        MULTILAYER => liltoon::shades(source),
        WRAPPED => {
            let (start, end) =
                (source.number("_LightingGradientStart", 0.0), source.number("_LightingGradientEnd", 0.5));
            // Its shadow has ambient light only.
            vec![Shade { color: Vec3::ZERO, strength, full_below: start.midpoint(1.0), gone_above: end.midpoint(1.0) }]
        }
        SHADE_MAP => {
            let shade = |color, step, feather| {
                let (step, feather) = (source.number(step, 0.0), source.number(feather, 0.0));
                Shade { color: source.rgb(color, [1.0; 3]), strength, full_below: step - feather, gone_above: step }
            };
            vec![
                shade("_1st_ShadeColor", "_BaseColor_Step", "_BaseShade_Feather"),
                shade("_2nd_ShadeColor", "_ShadeColor_Step", "_1st2nd_Shades_Feather"),
            ]
        }
        FLAT => Vec::new(),
        _ => {
            losses.lose("its lighting mode becomes a soft ramp");
            vec![Shade::around(0.5, 0.5, shadow * 0.5, strength)]
        }
    })
}

fn realistic(source: Reader<'_>, look: Look) -> Look {
    let look = Look { is_double_sided: source.culling("_Cull") != Culling::Back, ..look };
    if !source.is_on("_MochieBRDF") {
        return look;
    }
    // Despite its name, the second is smoothness.
    let (metallic, smoothness) =
        (source.number("_MochieMetallicMultiplier", 0.0), source.number("_MochieRoughnessMultiplier", 1.0));
    let finish_map = source.map("_MochieMetallicMaps").map(|map| {
        let channel = |name: &str, default, invert: &str| {
            let channel = Channel::split(&map.image).into_iter().nth(source.mode(name, default) as usize);
            let channel = channel.unwrap_or(Channel::constant(1.0));
            if source.is_on(invert) { channel.times(-1.0).plus(1.0) } else { channel }
        };
        let metal = channel("_MochieMetallicMapsMetallicChannel", 0, "_MochieMetallicMapInvert");
        let gloss = channel("_MochieMetallicMapsRoughnessChannel", 1, "_MochieRoughnessMapInvert");
        FinishMap::metallic(&map, metal.times(metallic), gloss.times(smoothness))
    });
    Look { finish: Finish::Metallic { metallic, smoothness }, finish_map, ..look }
}
