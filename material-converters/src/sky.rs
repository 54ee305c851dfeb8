//! Skies, by the names and properties of Unity's skybox shaders.
//!
//! | Shader | Properties | Engine |
//! | --- | --- | --- |
//! | `Skybox/Panoramic` | `_MainTex` | `Projection360Material` |
//! | `Skybox/Cubemap`, `VRChat/Mobile/Skybox` | `_Tex` | The same, with a cubemap |
//! | `Skybox/6 Sided`, `Mobile/Skybox` | `_FrontTex` (+Z), `_BackTex`, `_LeftTex` (+X), `_RightTex`, `_UpTex`, `_DownTex` | Likewise |
//! | `Skybox/Procedural` | `_SkyTint`, `_GroundColor`, `_AtmosphereThickness`, `_SunDisk`, `_SunSize` | `ProceduralSkyMaterial` |
//!
//! Pictures take `_Rotation` in degrees. All but the mobile ones take `_Exposure`, and their pictures `_Tint`, of which
//! mid grey changes nothing.

use std::sync::Arc;

use glam::{Vec2, Vec4};
use resobridge_bindings::engine::{
    Light, ProceduralSkyMaterial, ProceduralSkyMaterialSunType as SunType, Projection360Material,
    Projection360MaterialMode,
};
use resobridge_bridge::{ConvertError, MaterialContext, MaterialHandle, TextureRole};
use resobridge_scene::components::Skybox;
use resobridge_scene::{Color, Cubemap, Image, Material, Pixels, Texture, Wrap};

use crate::look::{Look, MATERIAL_KEY, engine_color, linear_color};
use crate::reading::{Losses, Reading, register_reading};

const PANORAMIC: &str = "Skybox/Panoramic";
const CUBEMAP: &str = "Skybox/Cubemap";
const VRCHAT_CUBEMAP: &str = "VRChat/Mobile/Skybox";
const PROCEDURAL: &str = "Skybox/Procedural";

/// In the order of a cubemap's faces.
const SIDES: [&str; 6] = ["_LeftTex", "_RightTex", "_UpTex", "_DownTex", "_FrontTex", "_BackTex"];

struct Sky;

register_reading!(Sky);

impl Reading for Sky {
    fn name(&self) -> &str {
        "sky"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![PANORAMIC, CUBEMAP, VRCHAT_CUBEMAP, "Skybox/6 Sided", "Mobile/Skybox", PROCEDURAL]
    }

    fn read(&self, source: &Material, _: &mut Losses) -> Look {
        let base_map = source.texture("_MainTex").cloned();
        Look { is_lit: false, base_map, sky: Some(Box::new(source.clone())), ..Look::default() }
    }

    fn check(&self, source: &Material, _: &mut MaterialContext<'_>) -> Result<(), ConvertError> {
        let needed = match source.shader.as_str() {
            PANORAMIC => "_MainTex",
            CUBEMAP | VRCHAT_CUBEMAP if source.cubemap("_Tex").is_none() => "_Tex",
            _ => return Ok(()),
        };
        source.texture(needed).map(drop).ok_or_else(|| ConvertError::unsuitable(format!("it has no {needed}")))
    }
}

pub fn declare(source: &Material, context: &mut MaterialContext<'_>) -> MaterialHandle {
    if source.shader == PROCEDURAL {
        return procedural(source, context);
    }
    // The mobile shaders have neither, whatever a material has kept.
    let is_adjustable = !source.shader.contains("Mobile/");
    let tint = source
        .color("_Tint")
        .filter(|_| is_adjustable)
        .map_or(Vec4::ONE, |tint| tint.to_linear() / Color::linear_from_srgb(0.5));
    let sky = Projection360Material::new()
        .projection(Projection360MaterialMode::View)
        .field_of_view(Vec2::new(if source.flag("_ImageType") == Some(true) { 180.0 } else { 360.0 }, 180.0))
        .angle_offset(Vec2::X * source.float("_Rotation").unwrap_or(0.0))
        .tint(linear_color(tint.with_w(1.0)))
        .exposure(source.float("_Exposure").filter(|_| is_adjustable).unwrap_or(1.0));
    let image = |name: &str| source.texture(name).cloned().unwrap_or_else(|| Texture::new(grey()));
    let sky = match (source.shader.as_str(), source.cubemap("_Tex")) {
        (PANORAMIC, _) => {
            let panorama = image("_MainTex");
            // Mipmaps would draw a line where the panorama's ends meet.
            let mut sampler = panorama.sampler;
            (sampler.wrap_u, sampler.wrap_v, sampler.mipmaps) = (Wrap::Repeat, Wrap::Clamp, false);
            sky.texture(context.texture(&panorama.image, sampler, TextureRole::Color))
        }
        (CUBEMAP | VRCHAT_CUBEMAP, Some(cubemap)) => sky.cubemap(context.cubemap(cubemap)),
        (CUBEMAP | VRCHAT_CUBEMAP, None) => {
            sky.cubemap(context.cubemap(&Arc::new(Cubemap::from_image(image("_Tex").image))))
        }
        _ => {
            let faces = SIDES.map(|side| source.texture(side).map_or_else(grey, |face| face.image.clone()));
            sky.cubemap(context.cubemap(&Arc::new(Cubemap::from_faces(&source.name, faces))))
        }
    };
    context.add(MATERIAL_KEY, sky).upcast()
}

/// What Unity shows on a side without a texture.
fn grey() -> Arc<Image> {
    Arc::new(Image::from_pixels("", Pixels::from_fn(glam::UVec2::ONE, |_, _| [128, 128, 128, 255])))
}

/// Absent properties have Unity's defaults.
fn procedural(source: &Material, context: &mut MaterialContext<'_>) -> MaterialHandle {
    let (scene, nodes) = (context.scene(), context.nodes_with::<Skybox>());
    let skyboxes = nodes.iter().flat_map(|&node| scene[node].components_of::<Skybox>());
    let is_own = |skybox: &&Skybox| skybox.material.name == source.name && skybox.material.shader == source.shader;
    let sun = skyboxes.filter(is_own).find_map(|skybox| skybox.sun);
    let color = |name, default: [f32; 4]| engine_color(source.color(name).unwrap_or(Color::Srgb(default.into())));
    let sky = ProceduralSkyMaterial::new()
        .sun(sun.and_then(|node| context.declared(node, "light")?.handle::<Light>()))
        .sun_quality(match source.float("_SunDisk") {
            Some(0.0) => SunType::None,
            Some(1.0) => SunType::Simple,
            _ => SunType::HighQuality,
        })
        .sun_size(source.float("_SunSize").unwrap_or(0.04))
        .atmosphere_thickness(source.float("_AtmosphereThickness").unwrap_or(1.0))
        .sky_tint(color("_SkyTint", [0.5, 0.5, 0.5, 1.0]))
        .ground_color(color("_GroundColor", [0.369, 0.349, 0.341, 1.0]))
        .exposure(source.float("_Exposure").unwrap_or(1.3));
    context.add(MATERIAL_KEY, sky).upcast()
}
