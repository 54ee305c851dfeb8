//! Materials of any shading model, under the common property names that the heuristic material converter knows.

use std::sync::Arc;

use glam::Vec3;
use resobridge_scene::{Color, Material, Property};
use ufbx::{MaterialMap, ShaderType};

use super::Model;
use super::libraries::is_undefined;
use super::space::vec4;
use super::textures::mtl_option;
use crate::repair::finite;

const BASE_COLOR: &str = "baseColor";
const BASE_TEXTURE: &str = "baseColorTexture";
const EMISSIVE_COLOR: &str = "emissiveColor";

impl Model<'_> {
    /// The material, or the plain one for faces that have none.
    pub fn material(&mut self, source: Option<&ufbx::Material>) -> Arc<Material> {
        let key = source.map(|source| source.element.typed_id);
        if let Some(known) = self.materials.get(&key) {
            return Arc::clone(known);
        }
        let material = match source {
            Some(source) if self.source.lacks_library && is_undefined(source) => {
                Material::unavailable(&*source.element.name)
            }
            Some(source) => self.read_material(source),
            None => plain(0.8),
        };
        Arc::clone(self.materials.entry(key).or_insert(Arc::new(material)))
    }

    fn read_material(&mut self, source: &ufbx::Material) -> Material {
        let (pbr, fbx) = (&source.pbr, &source.fbx);
        let mut material = Material::new(&*source.element.name, shader_name(source.shader_type));
        let opacity_maps = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
        let maps = [
            (BASE_TEXTURE, Some(&pbr.base_color)),
            ("normalMap", Some(&pbr.normal_map)),
            ("emissiveMap", Some(&pbr.emission_color)),
            ("metallicMap", Some(&pbr.metalness)),
            ("roughnessMap", Some(&pbr.roughness).filter(|_| !has_shininess_map(source))),
            ("glossinessMap", Some(if has_shininess_map(source) { &pbr.roughness } else { &pbr.glossiness })),
            ("occlusionMap", Some(&pbr.ambient_occlusion)),
            ("specularMap", Some(&pbr.specular_color)),
            ("opacityMap", opacity_maps.into_iter().find(|map| map.texture.is_some())),
            ("heightMap", Some(&fbx.bump).filter(|_| pbr.normal_map.texture.is_none())),
        ];
        for (name, map) in maps {
            if let Some(texture) = map.and_then(|map| self.texture(map, source)) {
                material = material.with(name, Property::Texture(texture));
            }
        }

        let bump = fbx
            .bump
            .texture
            .as_deref()
            .filter(|&bump| pbr.normal_map.texture.as_deref().is_some_and(|own| std::ptr::eq(own, bump)));
        if let Some((bump, texture)) = bump.zip(material.texture("normalMap").cloned()) {
            material = material.with("normalMap", Property::Texture(self.as_normal_map(texture)));
            let strength = mtl_option(bump, "bm").map(|option| finite(option.value_vec4.x as f32));
            material.properties.extend(strength.map(|strength| ("normalScale".into(), Property::Float(strength))));
        }
        // FBX does not say whether a material uses its mesh's colours, which are often masks. One that does is left grey.
        let own_color = tint(&pbr.base_color, &pbr.base_factor, Vec3::ONE);
        let has_own_look =
            material.texture(BASE_TEXTURE).is_some() || own_color.max_element() - own_color.min_element() > 0.01;
        if has_own_look && source.shader_type != ShaderType::WavefrontMtl {
            material = material.with("vertexColors", Property::Bool(false));
        }

        // The same image as both colour and opacity means its alpha channel.
        let both = material.texture(BASE_TEXTURE).zip(material.texture("opacityMap"));
        let uses_alpha = both.is_some_and(|(base, mask)| Arc::ptr_eq(&base.image, &mask.image));
        let opacity = if material.texture("opacityMap").is_some() { 1.0 } else { opacity(source) };
        if uses_alpha {
            material.properties.remove("opacityMap");
        }
        let metallic = number(&pbr.metalness).filter(|_| pbr.metalness.texture.is_none());
        let roughness = roughness(source).filter(|_| pbr.roughness.texture.is_none());
        let unset = |map: &MaterialMap, default| if map.texture.is_some() { 1.0 } else { default };
        let default_roughness = if source.shader_type == ShaderType::FbxLambert { 1.0 } else { 0.5 };
        let numbers = [
            ("metallic", metallic.unwrap_or(unset(&pbr.metalness, 0.0))),
            ("roughness", roughness.unwrap_or(unset(&pbr.roughness, default_roughness))),
        ];
        material.properties.extend(numbers.map(|(name, value)| (name.into(), Property::Float(value.clamp(0.0, 1.0)))));
        material
            .with(BASE_COLOR, color(tint(&pbr.base_color, &pbr.base_factor, Vec3::splat(0.8)), opacity))
            .with(EMISSIVE_COLOR, color(tint(&pbr.emission_color, &pbr.emission_factor, Vec3::ZERO), 1.0))
            .with("transparent", Property::Bool(uses_alpha || opacity < 1.0))
            .with("doubleSided", Property::Bool(source.features.double_sided.enabled))
    }
}

/// For faces that have no material.
pub(super) fn plain(grey: f32) -> Material {
    Material::new("", "FBX/default").with(BASE_COLOR, color(Vec3::splat(grey), 1.0))
}

/// The property that an animated colour of the file's stands for, and what its keys are multiplied by.
pub(super) fn animated_color(source: &ufbx::Material, name: &str) -> Option<(&'static str, f32)> {
    let (property, color, factor) = match name {
        "DiffuseColor" => (BASE_COLOR, &source.pbr.base_color, &source.pbr.base_factor),
        "EmissiveColor" => (EMISSIVE_COLOR, &source.pbr.emission_color, &source.pbr.emission_factor),
        _ => return None,
    };
    color.texture.is_none().then(|| (property, number(factor).unwrap_or(1.0)))
}

fn shader_name(shader: ShaderType) -> &'static str {
    match shader {
        ShaderType::FbxLambert => "FBX/Lambert",
        ShaderType::FbxPhong => "FBX/Phong",
        ShaderType::BlenderPhong => "FBX/Blender Principled",
        ShaderType::OslStandardSurface | ShaderType::ArnoldStandardSurface => "FBX/Standard Surface",
        ShaderType::E3DsMaxPhysicalMaterial => "FBX/3ds Max Physical",
        ShaderType::E3DsMaxPbrMetalRough | ShaderType::E3DsMaxPbrSpecGloss => "FBX/3ds Max PBR",
        ShaderType::GltfMaterial => "FBX/glTF",
        ShaderType::OpenpbrMaterial => "FBX/OpenPBR",
        ShaderType::ShaderfxGraph => "FBX/Stingray PBS",
        ShaderType::WavefrontMtl => "OBJ/MTL",
        ShaderType::Unknown => "FBX/unknown",
    }
}

/// Phong's map is bright where the surface is smooth. Blender puts its roughness map in the same place.
fn has_shininess_map(source: &ufbx::Material) -> bool {
    source.shader_type == ShaderType::FbxPhong && source.pbr.roughness.texture.is_some()
}

fn number(map: &MaterialMap) -> Option<f32> {
    map.has_value.then(|| finite(map.value_vec4.x as f32))
}

fn rgb(map: &MaterialMap) -> Option<Vec3> {
    map.has_value.then(|| vec4(map.value_vec4).truncate().map(finite))
}

/// A texture takes the place of its colour, which exporters leave at any value.
fn tint(color: &MaterialMap, factor: &MaterialMap, default: Vec3) -> Vec3 {
    let color = if color.texture.is_some() { Vec3::ONE } else { rgb(color).unwrap_or(default) };
    color * number(factor).unwrap_or(1.0)
}

fn color(rgb: Vec3, alpha: f32) -> Property {
    Property::Color(Color::Linear(rgb.max(Vec3::ZERO).extend(alpha)))
}

fn stated(source: &ufbx::Material, name: &str) -> Option<f32> {
    ufbx::find_prop(&source.element.props, name).map(|prop| finite(prop.value_vec4.x as f32))
}

fn roughness(source: &ufbx::Material) -> Option<f32> {
    if source.shader_type != ShaderType::WavefrontMtl {
        return number(&source.pbr.roughness);
    }
    // MTL's shininess runs to 1000, where `ufbx` expects FBX's 100.
    stated(source, "Pr").or_else(|| Some(1.0 - (stated(source, "Ns")?.max(0.0) / 1000.0).sqrt()))
}

fn opacity(source: &ufbx::Material) -> f32 {
    let from_transparency = || {
        let (color, factor) = (&source.fbx.transparency_color, &source.fbx.transparency_factor);
        let opacity = 1.0 - number(factor)? * rgb(color).map_or(1.0, |rgb| rgb.element_sum() / 3.0);
        // Exporters disagree on which end is clear, and nobody means a surface to be invisible.
        Some(opacity).filter(|&opacity| opacity > 0.0)
    };
    number(&source.pbr.opacity)
        .or_else(|| stated(source, "Opacity"))
        .or_else(|| stated(source, "Tr").map(|clear| 1.0 - clear).filter(|&opacity| opacity > 0.0))
        .or_else(from_transparency)
        .unwrap_or(1.0)
        .clamp(0.0, 1.0)
}
