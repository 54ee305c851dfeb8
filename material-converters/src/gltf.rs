//! glTF's three shading models.
//!
//! | glTF | Engine |
//! | --- | --- |
//! | Metalness (blue) and roughness (green) | One map with the factors baked in: metalness in red, smoothness in alpha |
//! | Specular-glossiness | The family's specular twin |
//! | Emissive strength | Multiplied into the emissive colour |
//! | Transmission | Transparency, without refraction or tint |
//!
//! Other extensions are dropped and reported.

use glam::{Vec3, Vec4};
use resobridge_bridge::Channel;
use resobridge_scene::{Color, Material, Property};

use crate::look::{Alpha, BaseAlpha, Finish, FinishMap, Look, Occlusion, red};
use crate::mapping::agree;
use crate::reading::{Losses, Reading, register_reading};

const METALLIC_ROUGHNESS: &str = "glTF/pbrMetallicRoughness";
const SPECULAR_GLOSSINESS: &str = "glTF/pbrSpecularGlossiness";
const UNLIT: &str = "glTF/unlit";

/// How much of a fully transmissive surface is see-through. The rest keeps its colour visible.
const CLEAREST_GLASS: f32 = 0.9;

const CONVERTED_EXTENSIONS: [&str; 4] = [
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
];

/// Extensions without an equivalent: their name, what to call them, and the factor with the value at which they do
/// nothing.
const LOST_EXTENSIONS: [(&str, &str, &str, f32); 7] = [
    ("KHR_materials_anisotropy", "anisotropy", "anisotropyStrength", 0.0),
    ("KHR_materials_clearcoat", "clearcoat", "clearcoatFactor", 0.0),
    ("KHR_materials_diffuse_transmission", "diffuse transmission", "diffuseTransmissionFactor", 0.0),
    ("KHR_materials_dispersion", "dispersion", "dispersion", 0.0),
    ("KHR_materials_ior", "the index of refraction", "ior", 1.5),
    ("KHR_materials_iridescence", "iridescence", "iridescenceFactor", 0.0),
    ("KHR_materials_volume", "volume", "thicknessFactor", 0.0),
];

struct Gltf;

register_reading!(Gltf);

impl Reading for Gltf {
    fn name(&self) -> &str {
        "gltf"
    }

    fn shaders(&self) -> Vec<&str> {
        vec![METALLIC_ROUGHNESS, SPECULAR_GLOSSINESS, UNLIT]
    }

    fn reads_gltf_names(&self, material: &Material) -> bool {
        material.shader != SPECULAR_GLOSSINESS
    }

    fn read(&self, material: &Material, losses: &mut Losses) -> Look {
        let mut look = read_core(material);
        if material.shader == SPECULAR_GLOSSINESS {
            read_specular_glossiness(material, &mut look);
        }
        if look.is_lit {
            approximate_transmission(material, &mut look, losses);
        }
        lost_extensions(material).for_each(|what| losses.lose(format!("{what} is dropped")));
        look
    }
}

pub fn read_core(material: &Material) -> Look {
    let (metallic, roughness) = (fraction(material, "metallicFactor"), fraction(material, "roughnessFactor"));
    let finish_map = material.texture("metallicRoughnessTexture").map(|texture| {
        let [_, green, blue, _] = Channel::split(&texture.image);
        FinishMap::metallic(texture, blue.times(metallic), green.times(-roughness).plus(1.0))
    });
    let occlusion = material.texture("occlusionTexture").map(|texture| Occlusion {
        texture: texture.clone(),
        is_in_green: false,
        strength: fraction(material, "occlusionTexture.strength"),
    });
    let strength = material.float("KHR_materials_emissive_strength.emissiveStrength");
    Look {
        is_lit: material.shader != UNLIT,
        base_color: material.color("baseColorFactor").unwrap_or(Color::WHITE),
        base_map: material.texture("baseColorTexture").cloned(),
        finish: Finish::Metallic { metallic, smoothness: 1.0 - roughness },
        finish_map,
        normal_map: material.texture("normalTexture").cloned(),
        normal_scale: material.float("normalTexture.scale").unwrap_or(1.0),
        occlusion,
        emission: emission(material.color("emissiveFactor"), strength),
        emission_map: material.texture("emissiveTexture").cloned(),
        alpha: Alpha::of_gltf(material),
        is_double_sided: material.flag("doubleSided").unwrap_or(false),
        ..Look::default()
    }
}

/// A factor from 0 to 1 that is 1 unless given.
fn fraction(material: &Material, name: &str) -> f32 {
    material.float(name).unwrap_or(1.0).clamp(0.0, 1.0)
}

fn emission(factor: Option<Color>, strength: Option<f32>) -> Vec3 {
    let color = factor.map_or(Vec3::ZERO, |factor| factor.to_linear().truncate()) * strength.unwrap_or(1.0);
    color.clamp(Vec3::ZERO, Vec3::MAX)
}

fn read_specular_glossiness(material: &Material, look: &mut Look) {
    let field = |name: &str| format!("KHR_materials_pbrSpecularGlossiness.{name}");
    let color = material.color(&field("specularFactor")).unwrap_or(Color::WHITE).to_linear().truncate();
    let smoothness = fraction(material, &field("glossinessFactor"));
    let texture = material.texture(&field("specularGlossinessTexture"));
    (look.origins.base_color, look.origins.base_map) = (field("diffuseFactor").into(), field("diffuseTexture").into());
    look.base_color = material.color(&look.origins.base_color).unwrap_or(Color::WHITE);
    look.base_map = material.texture(&look.origins.base_map).cloned();
    look.finish = Finish::Specular { color, smoothness };
    look.finish_map = texture.map(|texture| FinishMap::specular(texture, color, smoothness));
}

fn approximate_transmission(material: &Material, look: &mut Look, losses: &mut Losses) {
    let factor = material.float("KHR_materials_transmission.transmissionFactor").unwrap_or(0.0);
    let clearness = CLEAREST_GLASS * factor.clamp(0.0, 1.0);
    if clearness == 0.0 {
        return;
    }
    losses.lose("transmission becomes plain transparency, without refraction");
    if matches!(look.alpha, Alpha::Cutout(_)) {
        losses.lose("the alpha cutoff is dropped, since the surface blends");
    }
    let mut rgba = look.base_color.to_linear();
    let mut map = material.texture("KHR_materials_transmission.transmissionTexture");
    let mut opacity = 1.0 - clearness;
    if look.alpha == Alpha::Opaque {
        // An opaque material's alpha means nothing, so it must not show now, and the map can take its place.
        rgba.w = 1.0;
        let mask = map.take_if(|map| look.base_map.as_ref().is_none_or(|base| agree(base, map)));
        let alpha = mask.map_or(Channel::constant(1.0), |mask| red(mask).times(-clearness).plus(1.0));
        look.base_alpha = Some(BaseAlpha { purpose: "glass", mask: mask.cloned(), alpha });
        if mask.is_some() {
            opacity = 1.0;
        }
    }
    if map.is_some() {
        losses.lose("the transmission map is dropped");
    }
    look.base_color = Color::Linear(rgba * Vec4::ONE.with_w(opacity));
    look.alpha = Alpha::Glass;
}

/// The extensions that change the look and are not converted.
fn lost_extensions(material: &Material) -> impl Iterator<Item = &str> {
    let is_extension = |name: &str| name.starts_with(char::is_uppercase) && name.contains('_') && !name.contains('.');
    let switches = material.properties.iter().filter(|(_, value)| matches!(value, Property::Bool(true)));
    let extensions = switches.map(|(name, _)| name.as_str()).filter(move |name| is_extension(name));
    extensions.filter(|name| !CONVERTED_EXTENSIONS.contains(name)).filter_map(|name| {
        match LOST_EXTENSIONS.iter().find(|(extension, ..)| *extension == name) {
            Some((_, what, factor, neutral)) => {
                material.float(&format!("{name}.{factor}")).is_some_and(|value| value != *neutral).then_some(*what)
            }
            None if name == "KHR_materials_sheen" => Some("sheen"),
            None if name == "KHR_materials_specular" => Some("specular strength and colour"),
            None => Some(name),
        }
    })
}
