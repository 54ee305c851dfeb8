//! SpeedTree and Unity's own tree shaders. Their vertex colours steer wind and shade, and tint nothing.

use resobridge_bridge::Channel;
use resobridge_scene::Material;

use super::Reader;
use crate::look::{Alpha, Finish, FinishMap, Look};
use crate::reading::{Losses, Reading, register_reading};

/// The threshold that SpeedTree 8 has built in, and the default of SpeedTree 7.
const SPEED_TREE_CUTOFF: f32 = 0.333;

struct Nature;

register_reading!(Nature);

fn kind(material: &Material) -> Option<&str> {
    let name = material.shader.trim_start_matches("Hidden/").strip_prefix("Nature/")?;
    ["SpeedTree", "Tree Creator ", "Tree Soft Occlusion "].iter().any(|family| name.starts_with(family)).then_some(name)
}

impl Reading for Nature {
    fn name(&self) -> &str {
        "unity-nature"
    }

    fn knows(&self, material: &Material) -> bool {
        kind(material).is_some()
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let (source, kind) = (Reader(material), kind(material).unwrap_or_default());
        let cutout = |default| Alpha::Cutout(source.number("_Cutoff", default));
        let (mut look, normal_map) = (source.main_look(), source.map_tiled_like("_BumpMap", "_MainTex"));
        if kind.starts_with("SpeedTree") {
            look.normal_map = normal_map.filter(|_| source.has_keyword("EFFECT_BUMP"));
            let effects = [("_WindQuality", "wind"), ("keyword.EFFECT_HUE_VARIATION", "hue variation")];
            source.report_switches(&effects, losses);
        } else if matches!(kind, "Tree Creator Bark" | "Tree Creator Leaves") {
            look.normal_map = normal_map;
        } else if kind.ends_with("Optimized") {
            source.report_maps(&["_BumpSpecMap"], losses);
        }
        match kind {
            "SpeedTree" => {
                let has_holes = ["GEOM_TYPE_LEAF", "GEOM_TYPE_FROND"].iter().any(|part| source.has_keyword(part));
                look.alpha = if has_holes { cutout(SPEED_TREE_CUTOFF) } else { Alpha::Opaque };
                look.is_double_sided = source.is_double_sided("_Cull", losses);
            }
            "SpeedTree Billboard" => look.alpha = cutout(0.5),
            "Tree Soft Occlusion Leaves" => (look.alpha, look.is_double_sided) = (cutout(0.5), true),
            _ if kind.starts_with("SpeedTree") => read_speed_tree_8(source, &mut look, losses),
            _ if kind.contains("Leaves") => look.alpha = cutout(0.3),
            _ => {}
        }
        look
    }
}

fn read_speed_tree_8(source: Reader<'_>, look: &mut Look, losses: &mut Losses) {
    look.alpha = Alpha::Cutout(SPEED_TREE_CUTOFF);
    look.is_double_sided = source.is_double_sided("_TwoSided", losses);
    look.finish =
        Finish::Metallic { metallic: source.number("_Metallic", 0.0), smoothness: source.number("_Glossiness", 0.5) };
    let extra = source.map_tiled_like("_ExtraTex", "_MainTex").filter(|_| source.has_keyword("EFFECT_EXTRA_TEX"));
    look.finish_map = extra.map(|map| {
        let [smoothness, metallic, ..] = Channel::split(&map.image);
        FinishMap::metallic(&map, metallic, smoothness)
    });
    source.report_switches(&[("keyword.EFFECT_SUBSURFACE", "light through the leaves")], losses);
}
