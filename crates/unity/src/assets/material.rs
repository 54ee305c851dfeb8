//! Materials, under Unity's own property names.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec4};
use resobridge_scene::{Color, Material, Property};

use super::{Assets, texture};
use crate::format::{Reference, Value};
use crate::project::Problem;
use crate::shader::{Shader, names};

const DEFAULT_MATERIAL: i64 = 10303;
/// How many variants may lie on one another.
const MAX_PARENTS: usize = 32;

impl Assets {
    /// An empty slot gets Unity's default material.
    pub fn material(&mut self, reference: Option<Reference>, user: &dyn Fn() -> String) -> Arc<Material> {
        let reference = reference.map(|reference| self.normalise(reference));
        if !self.materials.contains_key(&reference) {
            let material = match reference {
                Some(reference) if !reference.is_built_in() => self.read_material(reference).map_err(|problem| {
                    let name = self.name(reference);
                    (Material::unavailable(name.strip_suffix(".mat").unwrap_or(&name)), problem)
                }),
                _ => Ok(built_in(reference.map_or(DEFAULT_MATERIAL, |reference| reference.id))),
            };
            let (material, problem) = material.map_or_else(|(own, problem)| (own, Some(problem)), |own| (own, None));
            self.materials.insert(reference, (self.project.files.cached_material(material), problem));
        }
        let (material, problem) = &self.materials[&reference];
        problem.iter().for_each(|problem| self.report.problem("material", problem, &user()));
        Arc::clone(material)
    }

    fn read_material(&mut self, reference: Reference) -> Result<Material, Problem> {
        let file = self.file_of(reference)?;
        if let Some(model) = &file.model {
            let material = model.materials.get(&reference.id).ok_or_else(|| self.lacks(file.key, "Material"))?;
            return Ok(self.standard_from(material, file.key));
        }
        // A variant stores only how it differs from its parent.
        let mut layers = vec![self.material_fields(reference)?];
        let name = layers[0]["m_Name"].text().to_owned();
        while let Some(parent) = layers.last().and_then(|layer| layer["m_Parent"].reference()) {
            match self.material_fields(parent) {
                _ if layers.len() > MAX_PARENTS => return Err(self.project.broken(file.key, "it is its own parent")),
                Ok(parent) => layers.push(parent),
                // It may be in a package that the project lacks for good, and the variant's own values are better than none.
                Err(problem @ Problem::Unknown(_)) => {
                    self.report.problem("parent material", &problem, &name);
                    break;
                }
                Err(problem) => return Err(problem),
            }
        }
        let shader = layers.iter().find_map(|layer| layer["m_Shader"].reference());
        // Locking a Poiyomi material generates a shader for it alone.
        let locked_from = layers[0]["stringTagMap"].entries().find(|(tag, _)| *tag == "OriginalShader");
        let is_locked = layers[0]["m_SavedProperties"]["m_Floats"]
            .entries()
            .any(|(name, value)| name.starts_with("_ShaderOptimizer") && value.float_or(0.0) != 0.0);
        let program = match locked_from.map(|(_, name)| name.text()).filter(|name| !name.is_empty()) {
            Some(original) if is_locked => Shader::named(original),
            Some(original) if shader.is_none_or(|shader| !shader.is_built_in() && self.locate(shader).is_err()) => {
                Shader::named(original)
            }
            original => match (self.shader(shader, &name)?, original) {
                (found, Some(original)) if found.name.starts_with("Hidden/Locked/") => Shader::named(original),
                (found, _) => found,
            },
        };
        let mut material = Material::new(name, &program.name);
        let counts = |name: &str| program.source.as_ref().is_none_or(|source| source.declares(name));
        for layer in layers.iter().rev() {
            self.add_properties(&mut material, layer, &counts, shader.is_some_and(Reference::is_built_in));
        }
        add_switches(&mut material, &layers[0]);
        program.source.iter().for_each(|source| source.complete(&mut material));
        Ok(material)
    }

    /// Fails if the editor began the material and did not get to its colours, which it writes last.
    fn material_fields(&mut self, reference: Reference) -> Result<Value, Problem> {
        let fields = self.fields(reference, "Material")?;
        let has = |name| fields.get(name).is_some();
        let has_colors = matches!(fields["m_SavedProperties"]["m_Colors"], Value::List(_) | Value::Map(_));
        if has("m_ObjectHideFlags") && !has("m_SavedProperties") || has("m_LightmapFlags") && !has_colors {
            let file = self.locate(reference)?;
            return Err(self.project.broken(file, "the file is cut short"));
        }
        Ok(fields)
    }

    fn add_properties(
        &mut self,
        material: &mut Material,
        fields: &Value,
        counts: &dyn Fn(&str) -> bool,
        is_built_in: bool,
    ) {
        let saved = |list| fields["m_SavedProperties"][list].entries().filter(|(name, _)| counts(name));
        for (name, value) in saved("m_Ints").chain(saved("m_Floats")) {
            material.properties.insert(name.into(), Property::Float(value.float_or(0.0)));
        }
        for (name, value) in saved("m_Colors") {
            // Shaders outside the built-in ones mark emission as HDR, which Unity stores linear.
            let is_linear = !is_built_in && name.starts_with("_Emissi") && name.contains("Color");
            let rgba = value.rgba_or(Vec4::ONE);
            let color = if is_linear { Color::Linear(rgba) } else { Color::Srgb(rgba) };
            material.properties.insert(name.into(), Property::Color(color));
        }
        for (name, slot) in saved("m_TexEnvs") {
            let (scale, offset) = (slot["m_Scale"].vec2_or(Vec2::ONE), slot["m_Offset"].vec2_or(Vec2::ZERO));
            material.properties.remove(name);
            if let Some(reference) = slot["m_Texture"].reference() {
                let mut texture = self.texture(reference, &material.name);
                texture.transform = Affine2::from_scale_angle_translation(scale, 0.0, offset);
                material.properties.insert(name.into(), Property::Texture(texture));
            }
            // One map's tiling can drive others even while its own slot is empty.
            let tiling = format!("{name}_ST");
            material.properties.remove(&tiling);
            if (scale, offset) != (Vec2::ONE, Vec2::ZERO) {
                material.properties.insert(tiling, Property::Vector(scale.extend(offset.x).extend(offset.y)));
            }
        }
    }
}

fn add_switches(material: &mut Material, fields: &Value) {
    let listed = fields["m_ValidKeywords"].items().iter().chain(fields["m_InvalidKeywords"].items()).map(Value::text);
    let keywords = listed.chain(fields["m_ShaderKeywords"].text().split_whitespace());
    material.properties.extend(keywords.map(|keyword| (format!("keyword.{keyword}"), Property::Bool(true))));
    let tags = fields["stringTagMap"].entries();
    material.properties.extend(tags.map(|(tag, value)| (format!("tag.{tag}"), Property::Text(value.text().into()))));
    let queue = fields["m_CustomRenderQueue"].number().filter(|queue| *queue >= 0.0 && queue.is_finite());
    material.properties.extend(queue.map(|queue| ("renderQueue".into(), Property::Float(queue))));
}

fn built_in(id: i64) -> Material {
    let (name, shader) = match id {
        10301 => ("Default-Particle", 207),
        10302 => ("Default-Diffuse", 7),
        10304 => ("Default-Skybox", 106),
        10306 => ("Default-Line", 203),
        10308 => ("Default-ParticleSystem", 211),
        10754 => ("Sprites-Default", 10753),
        _ => ("Default-Material", 46),
    };
    let material = Material::new(name, names::built_in(shader).unwrap_or_default());
    match id {
        10301 | 10308 => {
            material.with("_MainTex", Property::Texture(texture::soft_dot())).with("_Mode", Property::Float(2.0))
        }
        10304 => material,
        _ => material.with("_Color", Property::Color(Color::Srgb(Vec4::ONE))).with("_Glossiness", Property::Float(0.5)),
    }
}
