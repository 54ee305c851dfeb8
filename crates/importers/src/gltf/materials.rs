//! Materials as flat properties under glTF's own names, and their variants.

use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::{Color, Diagnostic, Material, Property};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::json::{self, Int};
use super::{Import, Result, entry, label};

const VARIANTS: &str = "KHR_materials_variants";
const METALLIC_ROUGHNESS: &str = "glTF/pbrMetallicRoughness";

#[derive(Deserialize)]
struct Variants {
    mappings: Vec<Mapping>,
}

#[derive(Deserialize)]
struct Mapping {
    material: Int,
    variants: Vec<Int>,
}

pub fn default_material() -> Arc<Material> {
    Arc::new(Material::new("", METALLIC_ROUGHNESS))
}

/// A material being read.
struct Draft {
    material: Material,
    label: String,
}

impl Import<'_> {
    pub(super) fn choose_variant(&mut self, wanted: Option<&str>) {
        let variants = self.document.extensions.list(VARIANTS, "variants");
        let names: Vec<String> =
            variants.iter().map(|variant| variant["name"].as_str().unwrap_or_default().into()).collect();
        let choices = match names.as_slice() {
            [] => "the file has no material variants".into(),
            names => format!("the file's material variants are {names:?}"),
        };
        self.variant = wanted.and_then(|wanted| resobridge_scene::find_variant(&names, wanted));
        match (wanted, self.variant) {
            (Some(wanted), None) => {
                let message = format!("there is no variant {wanted:?}, so the default materials are shown; {choices}");
                self.report(Diagnostic::warning("unknown-variant", message).remedy("--variant= goes back to none"));
            }
            _ if names.is_empty() => {}
            _ => self.report(Diagnostic::note("material-variants", choices)),
        }
        self.scene.variants = Some(names);
    }

    pub(super) fn material_of(&mut self, primitive: &json::Primitive) -> Result<Arc<Material>> {
        let mut index = primitive.material;
        if let Some(variant) = self.variant
            && let Some(Variants { mappings }) = primitive.extensions.parse(VARIANTS)?
            && let Some(mapping) = mappings.iter().find(|mapping| mapping.variants.contains(&Int(variant)))
        {
            index = Some(mapping.material);
        }
        index.map_or(Ok(Arc::clone(&self.default_material)), |index| self.material(index))
    }

    pub(super) fn material(&mut self, index: Int) -> Result<Arc<Material>> {
        if let Some(known) = entry(&self.materials, index, "material")? {
            return Ok(Arc::clone(known));
        }
        let json = &self.document.materials[index.0];
        let name = json.get("name").and_then(Value::as_str).map(str::to_owned);
        let label = label("material", index.0, &name);
        let mut draft = Draft { material: Material::new(name.unwrap_or_default(), METALLIC_ROUGHNESS), label };
        self.add_core_properties(&mut draft, json);
        let mut material = draft.material;
        if material.flag("KHR_materials_unlit").is_some() {
            material.shader = "glTF/unlit".into();
        } else if material.flag("KHR_materials_pbrSpecularGlossiness").is_some() {
            material.shader = "glTF/pbrSpecularGlossiness".into();
        }
        for property in material.properties.values_mut() {
            if let Property::Texture(texture) = property {
                self.texture_files.join_tiles(texture, |set| Self::uvs_under(self.document, &self.buffers, index, set));
            }
        }
        self.apply_vrm_material(index, &mut material, &draft.label);
        Ok(Arc::clone(self.materials[index.0].insert(Arc::new(material))))
    }

    fn add_core_properties(&mut self, draft: &mut Draft, fields: &Map<String, Value>) {
        for (key, value) in fields {
            match (key.as_str(), value) {
                ("name", _) => {}
                ("pbrMetallicRoughness", Value::Object(fields)) => self.add_core_properties(draft, fields),
                ("extensions", Value::Object(extensions)) => {
                    for (name, fields) in extensions {
                        for (field, value) in fields.as_object().into_iter().flatten() {
                            self.add_property(draft, format!("{name}.{field}"), value);
                        }
                        draft.material.properties.insert(name.clone(), Property::Bool(true));
                    }
                }
                _ => self.add_property(draft, key.clone(), value),
            }
        }
    }

    fn add_property(&mut self, draft: &mut Draft, name: String, value: &Value) {
        if self.budget.add_name(&name).is_err() {
            return;
        }
        let is_extra = name.starts_with("extras");
        let property = match value {
            Value::Null => return,
            Value::Bool(flag) => Some(Property::Bool(*flag)),
            Value::Number(_) => number(value).map(Property::Float),
            Value::String(text) => Some(Property::Text(text.clone())),
            Value::Array(numbers) => vector(&name, numbers),
            Value::Object(fields) => {
                let is_texture =
                    fields.contains_key("index") && (!is_extra || name.to_lowercase().ends_with("texture"));
                if is_texture && (fields["index"] == -1 || fields["index"].is_null()) {
                    return;
                }
                let is_mapping = |field: &str| is_texture && matches!(field, "index" | "texCoord" | "extensions");
                for (field, value) in fields.iter().filter(|(field, _)| !is_mapping(field)) {
                    self.add_property(draft, format!("{name}.{field}"), value);
                }
                if !is_texture {
                    return;
                }
                self.texture(value, &format!("{}: {name}", draft.label)).map(Property::Texture)
            }
        };
        match property.filter(|property| fits_core_type(&name, property)) {
            Some(property) => drop(draft.material.properties.insert(name, property)),
            None if is_extra => {}
            None => self.warn("property-ignored", &draft.label, format!("{name} has an unusable value and is ignored")),
        }
    }
}

fn fits_core_type(name: &str, property: &Property) -> bool {
    match name {
        "baseColorFactor" | "emissiveFactor" => matches!(property, Property::Color(_)),
        "metallicFactor" | "roughnessFactor" | "alphaCutoff" => matches!(property, Property::Float(_)),
        "doubleSided" => matches!(property, Property::Bool(_)),
        "alphaMode" => matches!(property, Property::Text(mode) if ["OPAQUE", "MASK", "BLEND"].contains(&mode.as_str())),
        _ => true,
    }
}

fn number(value: &Value) -> Option<f32> {
    Some(value.as_f64()? as f32).filter(|number| number.is_finite())
}

fn vector(name: &str, numbers: &[Value]) -> Option<Property> {
    const COLOR_ENDINGS: [&str; 5] = ["ColorFactor", "Color", "emissiveFactor", ".diffuseFactor", ".specularFactor"];
    if !(1..=4).contains(&numbers.len()) {
        return None;
    }
    let is_color = numbers.len() >= 3 && COLOR_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let mut vector = if is_color { Vec4::W } else { Vec4::ZERO };
    for (index, value) in numbers.iter().enumerate() {
        vector[index] = number(value)?;
    }
    Some(if is_color { Property::Color(Color::Linear(vector)) } else { Property::Vector(vector) })
}
