//! From a description's images, materials and sky to a scene's.

use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, UVec2, Vec3, Vec4};
use resobridge_scene::components::{AmbientLight, Skybox};
use resobridge_scene::{
    Asset, Color, ContentId, Cubemap, Diagnostic, Files, Filter, HdrPixels, Image, Material, Node, Property, Texture,
    Wrap,
};
use serde_json::Value;

use super::bakes::Bakery;
use super::channels;
use super::description::{self, Description, ImageSource, NamedImage, Sky, SkyLook, entry};
use crate::{images, search};

const PLAIN_SKY_SIZE: UVec2 = UVec2::new(16, 8);

#[derive(Default)]
pub struct Looks {
    images: Vec<Arc<Image>>,
    pub materials: Vec<Arc<Material>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Looks {
    /// `path` is the file beside which missing images are looked for.
    pub fn read(description: &Description, bakery: &Arc<Bakery>, path: &Path, files: &Files) -> Result<Self, String> {
        let mut looks = Self::default();
        for NamedImage { name, source } in &description.images {
            let mut image = match source {
                ImageSource::File(file) => from_file(file, path, files),
                ImageSource::Packed(key, file_name) => {
                    let datum = description.datum(key)?;
                    datum.image.get_or_init(|| images::from_bytes(file_name, datum.bytes.clone())).clone()
                }
                ImageSource::Channels(own) => channels::combine(own, &looks.images, &mut looks.diagnostics)?,
                ImageSource::Baked(bake) => bakery.image(name, bake),
            };
            image.name.clone_from(name);
            looks.images.push(Arc::new(image));
        }
        looks.materials = description.materials.iter().map(|own| looks.material(own)).collect::<Result<_, _>>()?;
        Ok(looks)
    }

    fn material(&self, given: &description::Material) -> Result<Arc<Material>, String> {
        let shader = if given.is_unlit { "glTF/unlit" } else { "glTF/pbrMetallicRoughness" };
        let mut material = Material::new(&given.name, shader);
        for (name, value) in &given.properties {
            add_property(&mut material, name, value);
        }
        for (name, texture) in &given.textures {
            material.properties.insert(name.clone(), Property::Texture(self.texture(texture)?));
        }
        Ok(Arc::new(material))
    }

    pub fn texture(&self, given: &description::Texture) -> Result<Texture, String> {
        let mut texture = Texture::new(Arc::clone(entry(&self.images, given.image)?));
        let wrap = match given.extension.as_str() {
            "REPEAT" => Wrap::Repeat,
            "MIRROR" => Wrap::Mirror,
            _ => Wrap::Clamp,
        };
        (texture.sampler.wrap_u, texture.sampler.wrap_v) = (wrap, wrap);
        texture.sampler.filter = if given.is_nearest { Filter::Nearest } else { Filter::Smooth };
        (texture.uv_set, texture.transform) = (given.uv_set, Affine2::from_cols_array(&given.transform));
        Ok(texture)
    }

    pub fn add_sky(&self, sky: &Sky, root: &mut Node) -> Result<(), String> {
        let (panorama, ambient) = match sky.look {
            SkyLook::Image(index) => (Arc::clone(entry(&self.images, index)?), AmbientLight::Sky { intensity: 1.0 }),
            SkyLook::Color(color) => {
                let rgba = Vec3::from(color).extend(1.0);
                let pixels = move || {
                    HdrPixels::new(PLAIN_SKY_SIZE, rgba.to_array().repeat(PLAIN_SKY_SIZE.element_product() as usize))
                };
                let data = Asset::computed(ContentId::of(b"plain sky").and(bytemuck::bytes_of(&rgba)), pixels);
                (Arc::new(Image::from_hdr(&sky.name, PLAIN_SKY_SIZE, data)), AmbientLight::Flat(Color::Linear(rgba)))
            }
        };
        let cubemap = Property::Cubemap(Arc::new(Cubemap::from_image(panorama)));
        root.add(Skybox::new(Arc::new(Material::new(&sky.name, "Skybox/Cubemap").with("_Tex", cubemap))));
        root.add(ambient);
        Ok(())
    }
}

fn from_file(file: &Path, scene: &Path, files: &Files) -> Image {
    let is_missing = files.watch(file).is_err() && files.check_local(file).is_ok() && !file.is_symlink();
    let folder = scene.parent().unwrap_or(Path::new("")).to_owned();
    let search = || search::find(&[&file.to_string_lossy()], &[folder], &search::TEXTURE_FOLDERS, files).ok();
    images::from_file(is_missing.then(search).flatten().as_deref().unwrap_or(file), files)
}

fn add_property(material: &mut Material, name: &str, value: &Value) {
    let number = |value: &Value| value.as_f64().map(|number| number as f32).filter(|number| number.is_finite());
    let property = match value {
        Value::Bool(flag) => Some(Property::Bool(*flag)),
        Value::String(text) => Some(Property::Text(text.clone())),
        Value::Array(list) if list.len() <= 4 => {
            let is_color = list.len() >= 3 && (name.ends_with("Factor") || name.ends_with("Color"));
            let mut vector = if is_color { Vec4::W } else { Vec4::ZERO };
            let filled =
                list.iter().enumerate().try_for_each(|(index, own)| number(own).map(|own| vector[index] = own));
            filled.map(|()| if is_color { Property::Color(Color::Linear(vector)) } else { Property::Vector(vector) })
        }
        Value::Object(fields) => {
            return fields.iter().for_each(|(field, value)| add_property(material, &format!("{name}.{field}"), value));
        }
        other => number(other).map(Property::Float),
    };
    material.properties.extend(property.map(|property| (name.to_owned(), property)));
}
