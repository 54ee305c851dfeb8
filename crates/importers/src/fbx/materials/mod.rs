//! Materials of any shading model, under the common property names that the heuristic material converter knows.

mod maps;

use std::sync::Arc;

use glam::Vec3;
use resobridge_scene::{Color, Material, Property};
use ufbx::{MaterialMap, ShaderType};

use super::Model;
use super::libraries::is_undefined;
use super::space::vec4;
use crate::repair::finite;

const BASE_COLOR: &str = "baseColor";
const BASE_TEXTURE: &str = "baseColorTexture";
const EMISSIVE_COLOR: &str = "emissiveColor";
/// How much of a surface that lets all light through is see-through. The rest keeps its colour visible.
const CLEAREST_GLASS: f32 = 0.9;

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
        let pbr = &source.pbr;
        let mut material = Material::new(&*source.element.name, shader_name(source));
        let uses_alpha = maps::add(self, source, &mut material);
        let has = |name| material.texture(name).is_some();
        let base = tint(has(BASE_TEXTURE), &pbr.base_color, &pbr.base_factor, Vec3::splat(0.8));
        let emission = tint(has("emissiveMap"), &pbr.emission_color, &pbr.emission_factor, Vec3::ZERO);
        let metallic = if has("metallicMap") { 1.0 } else { number(&pbr.metalness).unwrap_or(0.0) };
        let default_roughness = if source.shader_type == ShaderType::FbxLambert { 1.0 } else { 0.5 };
        let roughness = if has("roughnessMap") { 1.0 } else { roughness(source).unwrap_or(default_roughness) };
        let opacity = match opacity(source) {
            // A map takes the place of the number, but for MTL, which multiplies them.
            stated if has("opacityMap") && (stated == 0.0 || source.shader_type != ShaderType::WavefrontMtl) => 1.0,
            0.0 if uses_alpha => 1.0,
            stated => stated * (1.0 - CLEAREST_GLASS * self.transmission(source)),
        };
        if source.shader_type != ShaderType::WavefrontMtl && !self.shows_vertex_colors(source, base, has(BASE_TEXTURE))
        {
            material = material.with("vertexColors", Property::Bool(false));
        }
        material
            .with("metallic", Property::Float(metallic.clamp(0.0, 1.0)))
            .with("roughness", Property::Float(roughness.clamp(0.0, 1.0)))
            .with(BASE_COLOR, color(base, opacity))
            .with(EMISSIVE_COLOR, color(emission, 1.0))
            .with("transparent", Property::Bool(uses_alpha || opacity < 1.0))
            .with("doubleSided", Property::Bool(source.features.double_sided.enabled))
    }

    /// FBX does not say whether a material uses its mesh's colours, which are often masks. One that does is left grey, in
    /// Blender at the grey that it starts with. A mask that was never painted is black.
    fn shows_vertex_colors(&self, source: &ufbx::Material, base: Vec3, has_map: bool) -> bool {
        let is_grey = base.max_element() - base.min_element() <= 0.01;
        let is_unchanged = !self.is_from_blender() || [0.8, 0.64].iter().any(|grey| (base.x - grey).abs() < 0.01);
        let users = source.element.connections_src.iter().filter_map(|connection| ufbx::as_node(&connection.dst));
        let mut colors =
            users.filter_map(|node| node.mesh.as_deref()).flat_map(|mesh| &mesh.vertex_color.values).peekable();
        !has_map
            && is_grey
            && is_unchanged
            && (colors.peek().is_none() || colors.any(|own| own.x + own.y + own.z > 0.0))
    }

    /// Of the shading models that have glass apart from opacity.
    fn transmission(&mut self, source: &ufbx::Material) -> f32 {
        use ShaderType::{FbxLambert, FbxPhong, Unknown, WavefrontMtl};
        let has_glass = !matches!(source.shader_type, FbxLambert | FbxPhong | Unknown | WavefrontMtl)
            && stated(source, "3dsMax|extension|enableTransmission") != Some(0.0);
        let factor = number(&source.pbr.transmission_factor).filter(|_| has_glass).unwrap_or(0.0).clamp(0.0, 1.0);
        if factor > 0.0 {
            self.warn(
                "material-loss",
                "material",
                &source.element,
                "transmission becomes plain transparency, without refraction",
            );
        }
        factor
    }
}

/// Whether the material says nothing of its colour, so that a mesh's own are all there is.
pub(super) fn is_blank(source: &ufbx::Material) -> bool {
    source.shader_type == ShaderType::WavefrontMtl
        && !source.pbr.base_color.has_value
        && source.textures.is_empty()
        && opacity(source) == 1.0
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

fn shader_name(source: &ufbx::Material) -> &'static str {
    // A renderer's own material has its properties under a prefix, such as `3dsMax|`.
    let is_classic = || source.element.props.props.iter().all(|property| !property.name.contains('|'));
    match source.shader_type {
        ShaderType::Unknown if is_classic() => "FBX/Phong",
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

fn number(map: &MaterialMap) -> Option<f32> {
    map.has_value.then(|| finite(map.value_vec4.x as f32))
}

fn rgb(map: &MaterialMap) -> Option<Vec3> {
    map.has_value.then(|| vec4(map.value_vec4).truncate().map(finite))
}

/// A texture takes the place of its colour, which exporters leave at any value.
fn tint(has_map: bool, color: &MaterialMap, factor: &MaterialMap, default: Vec3) -> Vec3 {
    let color = if has_map { Vec3::ONE } else { rgb(color).unwrap_or(default) };
    color * number(factor).filter(|_| !has_map || factor.texture.is_none()).unwrap_or(1.0)
}

fn color(rgb: Vec3, alpha: f32) -> Property {
    Property::Color(Color::Linear(rgb.max(Vec3::ZERO).extend(alpha)))
}

fn stated(source: &ufbx::Material, name: &str) -> Option<f32> {
    ufbx::find_prop(&source.element.props, name).map(|prop| finite(prop.value_vec4.x as f32))
}

fn roughness(source: &ufbx::Material) -> Option<f32> {
    if source.shader_type != ShaderType::WavefrontMtl {
        return number(&source.pbr.roughness).or(number(&source.pbr.glossiness).map(|gloss| 1.0 - gloss));
    }
    // MTL's shininess runs to 1000, where `ufbx` expects FBX's 100.
    stated(source, "Pr").or_else(|| Some(1.0 - (stated(source, "Ns")?.max(0.0) / 1000.0).sqrt()))
}

fn opacity(source: &ufbx::Material) -> f32 {
    let mean = |map| rgb(map).map(|rgb| rgb.element_sum() / 3.0);
    let transparency = match (number(&source.fbx.transparency_factor), mean(&source.fbx.transparency_color)) {
        // The colour was left at its default.
        (Some(factor @ ..1.0), Some(0.0)) => Some(factor),
        (Some(factor), color) => Some(factor * color.unwrap_or(1.0)),
        (None, color) => color,
    };
    // Maya writes only this into an MTL file, with white for opaque.
    let filter = mean(&source.pbr.transmission_color).filter(|_| source.shader_type == ShaderType::WavefrontMtl);
    // Exporters disagree on which end is clear, and nobody means a surface to be invisible.
    let implied = stated(source, "Tr").or(transparency).map(|clear| 1.0 - clear).or(filter).filter(|&own| own > 0.0);
    let direct = number(&source.pbr.opacity).or(stated(source, "Maya|opacity")).or(stated(source, "Opacity"));
    direct.or(implied).unwrap_or(1.0).clamp(0.0, 1.0)
}
