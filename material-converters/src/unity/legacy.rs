//! The Legacy and Mobile families, whose names list their features, as in `Transparent/Cutout/Bumped Specular`.
//!
//! Their lighting becomes physically based. Reflection cubemaps, decals, lightmaps and the glow mask are dropped and
//! reported.

use glam::Vec3;
use resobridge_scene::{Color, Material};

use super::{Reader, smoothness_from_shininess};
use crate::common_names::has_source;
use crate::look::{Alpha, Finish, Look};
use crate::reading::{Losses, Reading, register_reading};

struct Legacy;

register_reading!(Legacy);

impl Reading for Legacy {
    fn name(&self) -> &str {
        "unity-legacy"
    }

    fn knows(&self, material: &Material) -> bool {
        let name = material.shader.strip_prefix("Legacy Shaders/").or(material.shader.strip_prefix("Mobile/"));
        name.is_some_and(|name| !name.starts_with("Particles/") && name != "Skybox") && !has_source(material)
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let (source, has) = (Reader(material), |word: &str| material.shader.contains(word));
        let mut look = Look { is_lit: !has("Unlit"), ..source.main_look() };
        if has("Mobile/") {
            look.base_color = Color::WHITE;
        }
        look.is_double_sided = has("Soft Edge");
        if has("Cutout") {
            look.alpha = source.cutout();
        } else if has("Transparent") {
            look.alpha = Alpha::Blend;
        }
        if has("Bumped") || has("Parallax") {
            look.normal_map =
                if has("Mobile/") { source.map_tiled_like("_BumpMap", "_MainTex") } else { source.map("_BumpMap") };
        }
        if has("Specular") {
            let smoothness = smoothness_from_shininess(source);
            look.finish = match has("Mobile/") {
                true => Finish::Metallic { metallic: 0.0, smoothness },
                false => Finish::Specular { color: source.rgb("_SpecColor", [0.5; 3]), smoothness },
            };
        }
        if has("Self-Illumin") {
            look.emission = look.base_color.to_linear().truncate() * source.number("_Emission", 1.0);
            look.emission_map = look.base_map.clone();
        } else if has("VertexLit") && !has("Mobile/") {
            look.emission = source.rgb("_Emission", [0.0; 3]);
            look.emission_map = look.base_map.clone().filter(|_| look.emission != Vec3::ZERO);
        }
        look.detail_albedo = source.map("_Detail").filter(|_| has("Detail"));
        let maps = [
            ("Self-Illumin", "_Illum"),
            ("Parallax", "_ParallaxMap"),
            ("Decal", "_DecalTex"),
            ("Lightmapped", "_LightMap"),
        ];
        maps.iter().filter(|(word, _)| has(word)).for_each(|(_, map)| source.report_maps(&[map], losses));
        if has("Reflective") {
            losses.lose("its reflection cubemap is dropped");
        }
        look
    }
}
