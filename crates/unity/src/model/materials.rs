//! Which material a model's slot gets, and the Standard material that Unity makes when the project has none for it.

use std::path::Path;

use glam::Vec4;
use resobridge_scene::{Color, Material, Property};

use crate::assets::{Assets, MAIN_MATERIAL, MAIN_TEXTURE};
use crate::format::{FileKey, Reference, Target, Value};

pub(super) fn name_of(material: &Material) -> &str {
    if material.name.is_empty() { "No Name" } else { &material.name }
}

impl Assets {
    /// The project's material that takes the place of a model's own. `Null` is Unity's default material.
    pub(super) fn replacement(&mut self, material: &Material, model: FileKey, settings: &Value) -> Option<Value> {
        let (name, options) = (name_of(material), &settings["materials"]);
        let is_it = |key: &Value| key["name"].text() == name && key["type"].text().ends_with("Material");
        let mut remapped = settings["externalObjects"].items().iter().filter(|entry| is_it(&entry["first"]));
        if let Some(reference) = remapped.find_map(|entry| entry["second"].reference()) {
            return Some(Value::Reference(reference));
        }
        if !options["materialImportMode"].or(&options["importMaterials"]).flag_or(true) {
            return Some(Value::Null);
        }
        // Files from before Unity 2017.2 have no such setting, and always use separate materials.
        if options["materialLocation"].flag_or(options.fields().is_empty()) {
            return None;
        }
        let texture =
            material.texture("baseColorTexture").and_then(|map| Path::new(&map.image.name).file_stem()?.to_str());
        let stem = match options["materialName"].int_or(0) {
            0 => texture.unwrap_or(name).to_owned(),
            1 => name.to_owned(),
            _ => format!("{}-{name}", self.project.stem(model)),
        };
        let file = self.project.find_named(&format!("{stem}.mat"), model)?;
        Some(Value::pointer(MAIN_MATERIAL, Target::Local(file)))
    }

    /// As in Unity, textures are found in the project by file name, and one that is not there is left out.
    pub(crate) fn standard_from(&mut self, source: &Material, model: FileKey) -> Material {
        if !source.shader.starts_with("FBX/") && !source.shader.starts_with("OBJ/") {
            return source.clone();
        }
        let stored = |name| match source.color(name) {
            Some(Color::Linear(rgba) | Color::Srgb(rgba)) => rgba,
            _ => Vec4::W,
        };
        let mut material = Material::new(name_of(source), "Standard")
            .with("_Color", Property::Color(Color::Srgb(stored("baseColor"))))
            .with("_EmissionColor", Property::Color(Color::Srgb(stored("emissiveColor"))))
            .with("_Glossiness", Property::Float(1.0 - source.float("roughness").unwrap_or(0.5)))
            .with("_Mode", Property::Float(if source.flag("transparent") == Some(true) { 3.0 } else { 0.0 }));
        if stored("emissiveColor").truncate().max_element() > 0.0 {
            material = material.with("keyword._EMISSION", Property::Bool(true));
        }
        for (own, unity) in
            [("baseColorTexture", "_MainTex"), ("normalMap", "_BumpMap"), ("emissiveMap", "_EmissionMap")]
        {
            let Some(map) = source.texture(own) else { continue };
            let mut texture = match self.project.find_named(&map.image.name, model) {
                Some(file) => self.texture(Reference { id: MAIN_TEXTURE, target: Target::Local(file) }, &material.name),
                None if map.image.size.x > 0 => map.clone(),
                None => {
                    let message = "the project has no file with the name of a model's texture, so it is left out";
                    let finding = resobridge_scene::Diagnostic::warning("unity-missing-file", message)
                        .impact(resobridge_scene::Impact::Appearance);
                    self.report.add(finding, &material.name, Some(map.image.name.clone()));
                    continue;
                }
            };
            texture.transform = map.transform;
            material = material.with(unity, Property::Texture(texture));
        }
        material
    }
}
