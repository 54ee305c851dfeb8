//! Telling equal materials by a key that is quick to make.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{Color, Material, Property, Texture};

/// Keeps everything that is hashed into it.
struct Transcript(Vec<u8>);

impl Hasher for Transcript {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl Material {
    /// Equal for materials that are the same in every field, name included. Images count by their addresses, so it only
    /// means something while the material lives.
    pub fn likeness(&self) -> Vec<u8> {
        let Self { name, shader, properties, changed, bundles, is_available } = self;
        let out = &mut Transcript(Vec::with_capacity(64 + 48 * properties.len()));
        (name, shader, changed, is_available, bundles.len()).hash(out);
        bundles.iter().for_each(|folder| folder.as_os_str().hash(out));
        for (name, property) in properties {
            (name, std::mem::discriminant(property)).hash(out);
            match property {
                Property::Bool(flag) => flag.hash(out),
                Property::Float(number) => number.to_bits().hash(out),
                Property::Vector(vector) => out.write(bytemuck::bytes_of(vector)),
                Property::Color(color @ (Color::Linear(rgba) | Color::Srgb(rgba))) => {
                    (std::mem::discriminant(color), rgba.to_array().map(f32::to_bits)).hash(out);
                }
                Property::Text(text) => text.hash(out),
                Property::Texture(Texture { image, sampler, uv_set, transform }) => {
                    (Arc::as_ptr(image), sampler, uv_set, transform.to_cols_array().map(f32::to_bits)).hash(out);
                }
                Property::Cubemap(cubemap) => Arc::as_ptr(cubemap).hash(out),
            }
        }
        std::mem::take(&mut out.0)
    }
}
