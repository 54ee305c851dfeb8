//! Textures, samplers and images.

use std::sync::Arc;

use glam::{Affine2, Vec2};
use resobridge_scene::{AssetError, Filter, Image, Sampler, Texture, Wrap};
use serde::Deserialize;
use serde_json::Value;

use super::axes::FLIP_V;
use super::json::{self, Extensions, Int};
use super::uri::{self, Resource};
use super::{Import, Result, entry, label};
use crate::images;

const NEAREST: Int = Int(9728);
const LINEAR: Int = Int(9729);
const CLAMP_TO_EDGE: Int = Int(33071);
const MIRRORED_REPEAT: Int = Int(33648);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureInfo {
    index: Int,
    #[serde(default)]
    tex_coord: Int,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<Int>,
}

impl Import<'_> {
    /// `None` if `info` is not a valid `textureInfo`. A texture that leads nowhere has an unavailable image.
    pub(super) fn texture(&mut self, info: &Value, place: &str) -> Option<Texture> {
        let info: TextureInfo = self.odd_values.read(info, place)?;
        let mapping = info.extensions.get("KHR_texture_transform").and_then(|own| self.odd_values.read(own, place));
        let mapping: TextureTransform = mapping.unwrap_or_default();
        let mut texture = self.sampled_image(info.index).unwrap_or_else(|cause| {
            Texture::new(Arc::new(Image::unavailable("", AssetError::new(format!("cannot read a texture: {cause}")))))
        });
        texture.uv_set = mapping.tex_coord.unwrap_or(info.tex_coord).0;
        let scale = mapping.scale.map_or(Vec2::ONE, Vec2::from);
        texture.transform =
            FLIP_V * Affine2::from_scale_angle_translation(scale, -mapping.rotation, mapping.offset.into()) * FLIP_V;
        texture.transform.is_finite().then_some(texture)
    }

    /// The glTF texture at `index`, on the first UV set.
    pub(super) fn sampled_image(&mut self, index: Int) -> Result<Texture> {
        let json = entry(&self.document.textures, index, "texture")?;
        let preferred = |extension| Int::of(&json.extensions.get(extension)?["source"]);
        let source = preferred("EXT_texture_webp").or_else(|| preferred("KHR_texture_basisu")).or(json.source);
        let mut texture = Texture::new(self.image(source.ok_or_else(|| format!("texture {} has no image", index.0))?)?);
        if let Some(index) = json.sampler {
            texture.sampler = sampler(entry(&self.document.samplers, index, "sampler")?);
        }
        Ok(texture)
    }

    fn image(&mut self, index: Int) -> Result<Arc<Image>> {
        if let Some(known) = entry(&self.images, index, "image")? {
            return Ok(Arc::clone(known));
        }
        let json = &self.document.images[index.0];
        let name = json.name.as_deref().unwrap_or_default();
        let resource = match (json.buffer_view, &json.uri) {
            (Some(view), _) => self.buffers.view(view).and_then(|view| view.bytes()).map(Resource::Embedded),
            (None, Some(uri)) => uri::resolve(uri, self.path, self.files),
            (None, None) => Err("it has neither a URI nor a buffer view".into()),
        };
        let image = match resource {
            Ok(Resource::Embedded(bytes)) => {
                self.budget.add_data(bytes.len() as u64);
                Arc::new(images::from_bytes(name, bytes))
            }
            Ok(Resource::File(path)) => self.texture_files.open_or_find(&path, json.uri.as_deref().unwrap_or_default()),
            Err(cause) => {
                let message = format!("cannot read {}: {cause}", label("image", index.0, &json.name));
                Arc::new(Image::unavailable(name, AssetError::new(message)))
            }
        };
        Ok(Arc::clone(self.images[index.0].insert(image)))
    }
}

fn sampler(json: &json::Sampler) -> Sampler {
    let wrap = |code| match code {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let mut sampler = Sampler::default();
    sampler.wrap_u = wrap(json.wrap_s);
    sampler.wrap_v = wrap(json.wrap_t);
    sampler.filter = if json.mag_filter == NEAREST { Filter::Nearest } else { Filter::Smooth };
    sampler.mipmaps = !matches!(json.min_filter, NEAREST | LINEAR);
    sampler
}
