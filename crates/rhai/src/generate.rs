//! Meshes, textures and materials that a script makes up.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec4};
use resobridge_scene::{Image, Material, Mesh, MeshData, MeshPart, Pixels, Property, Texture};
use resobridge_spelling::COLOR_FORMS;
use rhai::{Dynamic, Engine, Map};
use serde_json::Value;

use crate::limits::Outcome;
use crate::values::{read, read_color, to_json};

/// `bundle` lets the scripts that came with this one take the materials that it makes.
pub fn register(engine: &mut Engine, bundle: Option<PathBuf>) {
    engine.register_fn("new_mesh", mesh).register_fn("new_texture", texture);
    engine.register_fn("new_material", move |name: &str, shader: &str, properties: Map| -> Outcome<Arc<Material>> {
        let mut material = material(name, shader, properties)?;
        material.bundles.extend(bundle.clone());
        Ok(Arc::new(material))
    });
}

fn mesh(name: &str, lists: Map) -> Outcome<Arc<Mesh>> {
    let mut part = MeshPart::default();
    for (key, list) in &lists {
        let expected = |what: &str| format!("`{key}` is a list of {what}");
        let vectors = || -> Outcome<Vec<Vec3>> {
            Ok(read::<Vec<[f32; 3]>>(list, &expected("[x, y, z]"))?.into_iter().map(Vec3::from).collect())
        };
        match key.as_str() {
            "positions" => part.positions = vectors()?,
            "normals" => part.normals = vectors()?.into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect(),
            "uvs" => {
                part.uvs = vec![read::<Vec<[f32; 2]>>(list, &expected("[u, v]"))?.into_iter().map(Vec2::from).collect()]
            }
            "colors" => {
                part.colors =
                    read::<Vec<[f32; 4]>>(list, &expected("[r, g, b, a]"))?.into_iter().map(Vec4::from).collect();
            }
            "indices" => part.indices = read(list, &expected("whole numbers from 0"))?,
            _ => return Err(format!("a mesh has positions, indices, normals, uvs and colors, but no `{key}`").into()),
        }
    }
    let count = part.positions.len();
    if part.indices.is_empty() || !part.indices.len().is_multiple_of(3) {
        return Err("a mesh needs three `indices` for each triangle".into());
    }
    if let Some(index) = part.indices.iter().find(|index| **index as usize >= count) {
        return Err(format!("the index {index} is past the mesh's {count} positions").into());
    }
    let mut lengths = [part.normals.len(), part.colors.len()].into_iter().chain(part.uvs.iter().map(Vec::len));
    if lengths.any(|length| length != 0 && length != count) {
        return Err("normals, uvs and colors need one entry for each position".into());
    }
    Ok(Arc::new(Mesh::from_data(name, MeshData::new(vec![part]))))
}

fn texture(name: &str, width: i64, height: i64, rgba: Dynamic) -> Outcome<Texture> {
    let side = |pixels: i64| u32::try_from(pixels).map_err(|_| format!("{pixels} is not a number of pixels"));
    let rgba = read(&rgba, "a texture's pixels are one list of whole numbers from 0 to 255")?;
    let pixels = Pixels::new(UVec2::new(side(width)?, side(height)?), rgba).map_err(|error| error.to_string())?;
    Ok(Texture::new(Arc::new(Image::from_pixels(name, pixels))))
}

fn material(name: &str, shader: &str, properties: Map) -> Outcome<Material> {
    let mut material = Material::new(name, shader);
    for (name, value) in &properties {
        material
            .properties
            .insert(name.to_string(), property(name, value).map_err(|cause| format!("{name}: {cause}"))?);
    }
    Ok(material)
}

fn property(name: &str, value: &Dynamic) -> Result<Property, String> {
    const EXPECTED: &str = "expected a switch, a number, up to 4 numbers, a word, a colour or a texture";
    if let Some(texture) = value.read_lock::<Texture>() {
        return Ok(Property::Texture(texture.clone()));
    }
    let mut handles = 0;
    let json = to_json(value, &mut handles).ok().filter(|_| handles == 0).ok_or(EXPECTED)?;
    let lowercase = name.to_lowercase();
    let is_color = lowercase.ends_with("color") || lowercase.ends_with("colorfactor") || name == "emissiveFactor";
    if is_color || json.is_object() || json.as_str().is_some_and(|text| text.starts_with('#')) {
        return read_color(value).map(Property::Color).map_err(|_| COLOR_FORMS.to_owned());
    }
    Ok(match json {
        Value::Bool(flag) => Property::Bool(flag),
        Value::String(text) => Property::Text(text),
        Value::Number(number) => Property::Float(number.as_f64().unwrap_or_default() as f32),
        list => {
            let numbers = serde_json::from_value::<Vec<f32>>(list).ok().filter(|numbers| numbers.len() <= 4);
            let mut numbers = numbers.ok_or(EXPECTED)?;
            numbers.resize(4, 0.0);
            Property::Vector(Vec4::from_slice(&numbers))
        }
    })
}
