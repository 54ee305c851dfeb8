//! Texture providers become PNG images, with their channels where glTF expects them.

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use resobridge_sandbox::{Asset, ComponentView, Texture};
use resobridge_scene::Color;
use serde_json::{Value, json};

use crate::{Exporter, Settings};

const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const NEAREST_MIPMAP_NEAREST: u32 = 9984;
const LINEAR_MIPMAP_LINEAR: u32 = 9987;
const REPEAT: u32 = 10497;
const CLAMP: u32 = 33071;
const MIRROR: u32 = 33648;

/// What a material reads from an image. glTF has colours in sRGB and all else linear.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Color,
    Data,
    /// Metal in red and smoothness in alpha, to become roughness in green and metal in blue.
    Metallic,
    /// To be moved to red.
    GreenOcclusion,
}

impl Exporter {
    pub(crate) fn texture(&mut self, provider: ComponentView<'_>, role: Role) -> Option<usize> {
        let Some(source) = self.image(provider, role) else {
            self.lose(provider, format!("the pixels of its {} are not known, so it is left out", provider.type_name()));
            return None;
        };
        let sampler = self.add_once("samplers", sampler(Settings(provider)));
        Some(self.add_once("textures", json!({ "source": source, "sampler": sampler })))
    }

    fn add_once(&mut self, list: &str, item: Value) -> usize {
        let known = self.document.json.get(list).and_then(|all| all.as_array()?.iter().position(|old| *old == item));
        known.unwrap_or_else(|| self.document.add(list, item))
    }

    fn image(&mut self, provider: ComponentView<'_>, role: Role) -> Option<usize> {
        let texture = provider.asset().and_then(Asset::texture).filter(|texture| !texture.data().is_empty())?;
        let settings = Settings(provider);
        let is_linear = texture.is_hdr
            || settings.text("PreferredProfile") == Some("Linear")
            || settings.get("IsNormalMap") == Some(true);
        let key = (provider.url()?.to_owned(), role, is_linear);
        if let Some(index) = self.images.get(&key) {
            return Some(*index);
        }
        if texture.is_hdr {
            self.lose(provider, "its high dynamic range is cut to 8 bits");
        }
        let (mut png, pixels) = (Vec::new(), repack(texture, role, is_linear));
        PngEncoder::new(&mut png).write_image(&pixels, texture.width, texture.height, ExtendedColorType::Rgba8).ok()?;
        let view = self.document.add_view(&png, None);
        let name = provider.slot().name().trim_start_matches("Texture: ");
        let index = self.document.add("images", json!({ "name": name, "mimeType": "image/png", "bufferView": view }));
        self.images.insert(key, index);
        Some(index)
    }
}

fn repack(texture: &Texture, role: Role, is_linear: bool) -> Vec<u8> {
    let byte = |value: f32| (value * 255.0).round() as u8;
    let mut pixels = if texture.is_hdr {
        texture.data().as_chunks().0.iter().map(|word| byte(f32::from_le_bytes(*word))).collect()
    } else {
        texture.data().to_vec()
    };
    let recode: fn(f32) -> f32 = match (role == Role::Color, is_linear) {
        (true, true) => Color::srgb_from_linear,
        (false, false) => Color::linear_from_srgb,
        _ if matches!(role, Role::Color | Role::Data) => return pixels,
        _ => |value| value,
    };
    let recoded: [u8; 256] = std::array::from_fn(|value| byte(recode(value as f32 / 255.0)));
    for pixel in pixels.as_chunks_mut().0 {
        let [r, g, b, a] = *pixel;
        let (r, g, b) = (recoded[r as usize], recoded[g as usize], recoded[b as usize]);
        *pixel = match role {
            Role::Color | Role::Data => [r, g, b, a],
            Role::Metallic => [u8::MAX, u8::MAX - a, r, u8::MAX],
            Role::GreenOcclusion => [g, g, g, u8::MAX],
        };
    }
    pixels
}

fn sampler(settings: Settings<'_>) -> Value {
    let wrap = |member| match settings.text(member) {
        None | Some("Repeat") => REPEAT,
        Some("Mirror") => MIRROR,
        Some(_) => CLAMP,
    };
    let is_point = settings.text("FilterMode") == Some("Point");
    let (near, mipmapped) = if is_point { (NEAREST, NEAREST_MIPMAP_NEAREST) } else { (LINEAR, LINEAR_MIPMAP_LINEAR) };
    let far = if settings.get("MipMaps").unwrap_or(true) { mipmapped } else { near };
    json!({ "wrapS": wrap("WrapModeU"), "wrapT": wrap("WrapModeV"), "magFilter": near, "minFilter": far })
}
