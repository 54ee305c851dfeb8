//! MToon 1.0 from glTF or Unity, and MToon 0.x from VRM 0.x or Unity.
//!
//! | MToon | Engine |
//! | --- | --- |
//! | Shade colour, shift and toony | A generated ramp from shade / base colour to white |
//! | Parametric rim | The rim light whose edge matches at half strength |
//! | Outline, matcap, emission | The same |
//! | UV scrolling | A `Panner2D` on each map |
//!
//! Textures for shade, shift and rim, the scrolling mask and UV rotation are dropped and reported.

use glam::{Vec2, Vec3, Vec4};
use resobridge_bindings::engine::Culling;
use resobridge_scene::{Color, Material, Texture};

use super::{Depth, Outline, Ramp, Rim, Shade, Toon};
use crate::gltf;
use crate::look::{Alpha, Look};
use crate::reading::{Losses, Reading, register_reading};
use crate::unity::{self, Reader};

const GLTF: &str = "glTF/mtoon";
const UNITY_0: &str = "VRM/MToon";
const BLEND_QUEUE: i32 = 3000;
const BLEND_WITH_DEPTH_QUEUE: i32 = 2501;

struct MToonShaders;

register_reading!(MToonShaders);

impl Reading for MToonShaders {
    fn name(&self) -> &str {
        "mtoon"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![GLTF, UNITY_0, "VRM10/MToon10", "VRM10/Universal Render Pipeline/MToon10"]
    }

    fn score(&self, material: &Material) -> Option<f32> {
        material.float("_MToonVersion").map(|_| unity::TELLTALE_SCORE)
    }

    fn reads_gltf_names(&self, material: &Material) -> bool {
        material.shader == GLTF
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let mtoon = match material.shader.as_str() {
            GLTF => from_gltf(material),
            name if name.starts_with("VRM10/") => from_unity_1(Reader(material)),
            _ => from_unity_0(Reader(material)),
        };
        mtoon.into_look(losses)
    }
}

/// A material in the terms of MToon 1.0. Colours are linear.
struct MToon<'a> {
    look: Look,
    culling: Culling,
    blends_with_depth: bool,
    queue_offset: i32,
    /// Beats `queue_offset`.
    queue: Option<i32>,
    shade: Vec3,
    shade_map: Option<&'a Texture>,
    shift: f32,
    toony: f32,
    has_shift_map: bool,
    matcap: Option<(Texture, Vec3)>,
    rim: Vec3,
    rim_power: f32,
    rim_lift: f32,
    has_rim_map: bool,
    outline: Option<Outline>,
    has_screen_outline: bool,
    scroll: Vec2,
    has_scroll_mask: bool,
    rotates: bool,
}

fn from_gltf(material: &Material) -> MToon<'_> {
    let field = |name: &str| format!("VRMC_materials_mtoon.{name}");
    let number = |name, default| material.float(&field(name)).unwrap_or(default);
    let map = |name| material.texture(&field(name));
    let rgb = |name, default| material.color(&field(name)).map_or(default, |color| color.to_linear().truncate());
    let (look, mode) = (gltf::read_core(material), material.text(&field("outlineWidthMode")).unwrap_or("none"));
    let matcap_tint = material.vector(&field("matcapFactor")).map_or(Vec3::ONE, Vec4::truncate);
    // glTF's v points down, and scrolling comes before the texture's own transform.
    let scroll =
        Vec2::new(number("uvAnimationScrollXSpeedFactor", 0.0), 0.0 - number("uvAnimationScrollYSpeedFactor", 0.0));
    MToon {
        culling: if look.is_double_sided { Culling::Off } else { Culling::Back },
        blends_with_depth: material.flag(&field("transparentWithZWrite")).unwrap_or(false),
        queue_offset: number("renderQueueOffsetNumber", 0.0) as i32,
        queue: None,
        shade: rgb("shadeColorFactor", Vec3::ONE),
        shade_map: map("shadeMultiplyTexture"),
        shift: number("shadingShiftFactor", 0.0),
        toony: number("shadingToonyFactor", 0.9),
        has_shift_map: map("shadingShiftTexture").is_some(),
        matcap: map("matcapTexture").map(|map| (map.clone(), matcap_tint)),
        rim: rgb("parametricRimColorFactor", Vec3::ZERO),
        rim_power: number("parametricRimFresnelPowerFactor", 5.0),
        rim_lift: number("parametricRimLiftFactor", 0.0),
        has_rim_map: map("rimMultiplyTexture").is_some(),
        outline: (mode != "none").then(|| Outline {
            centimetres: number("outlineWidthFactor", 0.0) * 100.0,
            color: Color::Linear(rgb("outlineColorFactor", Vec3::ZERO).extend(1.0)),
            is_lit: number("outlineLightingMixFactor", 1.0) >= 0.5,
            mask: map("outlineWidthMultiplyTexture").cloned(),
            is_mask_in_green: true,
        }),
        has_screen_outline: mode == "screenCoordinates",
        scroll: look.base_map.as_ref().map_or(scroll, |map| map.transform.transform_vector2(scroll)),
        has_scroll_mask: map("uvAnimationMaskTexture").is_some(),
        rotates: number("uvAnimationRotationSpeedFactor", 0.0) != 0.0,
        look,
    }
}

fn from_unity_0(source: Reader<'_>) -> MToon<'_> {
    let (blend, outline_mode) = (source.mode("_BlendMode", 0), source.mode("_OutlineWidthMode", 0));
    let low = source.number("_ShadeShift", 0.0);
    let high = 1.0 + (low - 1.0) * source.number("_ShadeToony", 0.9);
    MToon {
        look: unity_look(source, blend),
        culling: source.culling("_CullMode"),
        blends_with_depth: blend == 3,
        queue_offset: 0,
        queue: source.queue(),
        shade: source.rgb("_ShadeColor", [0.97, 0.81, 0.86]),
        shade_map: source.0.texture("_ShadeTexture"),
        shift: -(high + low) / 2.0,
        toony: 1.0 - (high - low) / 2.0,
        has_shift_map: source.has_map("_ShadingGradeTexture") || source.has_map("_ReceiveShadowTexture"),
        matcap: source.map("_SphereAdd").map(|map| (map, Vec3::ONE)),
        rim: source.rgb("_RimColor", [0.0; 3]),
        rim_power: source.number("_RimFresnelPower", 1.0),
        rim_lift: source.number("_RimLift", 0.0),
        has_rim_map: source.has_map("_RimTexture"),
        outline: (outline_mode != 0).then(|| Outline {
            centimetres: source.number("_OutlineWidth", 0.5),
            color: source.color("_OutlineColor", [0.0; 3]),
            is_lit: source.is_on("_OutlineColorMode") && source.number("_OutlineLightingMix", 1.0) >= 0.5,
            mask: source.map("_OutlineWidthTexture"),
            is_mask_in_green: false,
        }),
        has_screen_outline: outline_mode == 2,
        scroll: Vec2::new(source.number("_UvAnimScrollX", 0.0), source.number("_UvAnimScrollY", 0.0)),
        has_scroll_mask: source.has_map("_UvAnimMaskTexture"),
        rotates: source.is_on("_UvAnimRotation"),
    }
}

fn from_unity_1(source: Reader<'_>) -> MToon<'_> {
    let outline_mode = source.mode("_OutlineWidthMode", 0);
    MToon {
        look: unity_look(source, source.mode("_AlphaMode", 0)),
        culling: if source.is_on("_DoubleSided") { Culling::Off } else { Culling::Back },
        blends_with_depth: source.is_on("_TransparentWithZWrite"),
        queue_offset: source.mode("_RenderQueueOffset", 0),
        queue: None,
        shade: source.rgb("_ShadeColor", [1.0; 3]),
        shade_map: source.0.texture("_ShadeTex"),
        shift: source.number("_ShadingShiftFactor", -0.05),
        toony: source.number("_ShadingToonyFactor", 0.95),
        has_shift_map: source.has_map("_ShadingShiftTex"),
        matcap: source.map("_MatcapTex").map(|map| (map, source.rgb("_MatcapColor", [1.0; 3]))),
        rim: source.rgb("_RimColor", [0.0; 3]),
        rim_power: source.number("_RimFresnelPower", 5.0),
        rim_lift: source.number("_RimLift", 0.0),
        has_rim_map: source.has_map("_RimTex"),
        outline: (outline_mode != 0).then(|| Outline {
            centimetres: source.number("_OutlineWidth", 0.0) * 100.0,
            color: source.color("_OutlineColor", [0.0; 3]),
            is_lit: source.number("_OutlineLightingMix", 1.0) >= 0.5,
            mask: source.map("_OutlineWidthTex"),
            is_mask_in_green: true,
        }),
        has_screen_outline: outline_mode == 2,
        scroll: Vec2::new(source.number("_UvAnimScrollXSpeed", 0.0), source.number("_UvAnimScrollYSpeed", 0.0)),
        has_scroll_mask: source.has_map("_UvAnimMaskTex"),
        rotates: source.is_on("_UvAnimRotationSpeed"),
    }
}

/// What both versions name alike in Unity.
fn unity_look(source: Reader<'_>, alpha_mode: i32) -> Look {
    Look {
        normal_map: source.map_tiled_like("_BumpMap", "_MainTex"),
        normal_scale: source.number("_BumpScale", 1.0),
        emission: source.hdr("_EmissionColor"),
        emission_map: source.map_tiled_like("_EmissionMap", "_MainTex"),
        alpha: match alpha_mode {
            1 => source.cutout(),
            2 | 3 => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        ..source.main_look()
    }
}

impl MToon<'_> {
    fn into_look(self, losses: &mut Losses) -> Look {
        self.report_losses(losses);
        // The ramp multiplies the base colour, and can only darken it.
        let base = self.look.base_color.to_linear().truncate();
        let tint = Vec3::select(base.cmpgt(Vec3::ZERO), self.shade / base, Vec3::ONE).min(Vec3::ONE);
        let shade = Shade::around(0.5 - self.shift / 2.0, 1.0 - self.toony, tint, 1.0);
        let power = self.rim_power.max(0.01);
        let rim = Rim {
            color: self.rim,
            range: 0.5_f32.powf(1.0 / power) - self.rim_lift,
            softness: 0.75 / (power * 0.5_f32.powf(1.0 - 1.0 / power)),
        };
        let blends = self.look.alpha.blends();
        let first_queue = if self.blends_with_depth { BLEND_WITH_DEPTH_QUEUE } else { BLEND_QUEUE };
        let toon = Toon {
            hides_front: self.culling == Culling::Front,
            depth: Depth { when_solid: true, when_blending: self.blends_with_depth },
            ramp: Ramp::Shades(vec![shade]),
            outline: self.outline,
            rim: Some(rim),
            matcap: self.matcap,
            scroll: self.scroll,
        };
        Look {
            toon: Some(toon),
            is_double_sided: self.culling == Culling::Off,
            render_queue: self.queue.or(blends.then_some(first_queue + self.queue_offset.clamp(-9, 9))),
            ..self.look
        }
    }

    fn report_losses(&self, losses: &mut Losses) {
        let content = |map: &Texture| map.image.data.content_id().ok();
        let differs = |shade: &Texture| self.look.base_map.as_ref().is_none_or(|base| content(base) != content(shade));
        let features = [
            (self.shade_map.is_some_and(differs), "the shade texture is dropped: shade darkens the base texture"),
            (self.has_shift_map, "the textures that shift the shade are dropped"),
            (self.has_rim_map && self.rim != Vec3::ZERO, "the rim texture is dropped"),
            (self.has_screen_outline, "the outline's width is measured on the model, not on the screen"),
            (
                self.has_scroll_mask && self.scroll != Vec2::ZERO,
                "the UV animation mask is dropped, so all of it scrolls",
            ),
            (self.rotates, "UV rotation is dropped"),
        ];
        features.into_iter().filter(|(applies, _)| *applies).for_each(|(_, loss)| losses.lose(loss));
    }
}
