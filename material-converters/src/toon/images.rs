//! The images that toon materials need made.

use std::sync::Arc;

use glam::{UVec2, Vec3};
use resobridge_scene::{Asset, AssetError, AssetSource, Color, ContentId, Image, Pixels, Texture};

use super::Shade;

const RAMP_WIDTH: u32 = 256;

/// The light's tint from facing away, on the left, to facing it.
pub fn ramp(material_name: &str, shades: &[Shade]) -> Arc<Image> {
    let pixels = Pixels::from_fn(UVec2::new(RAMP_WIDTH, 1), |x, _| {
        let position = (x as f32 + 0.5) / RAMP_WIDTH as f32;
        let tint = shades.iter().fold(Vec3::ONE, |tint, shade| {
            let lit = (position - shade.full_below) / (shade.gone_above - shade.full_below).max(f32::EPSILON);
            tint.lerp(shade.color, shade.strength * (1.0 - lit.clamp(0.0, 1.0)))
        });
        tint.map(Color::srgb_from_linear).extend(1.0).to_array().map(byte)
    });
    Arc::new(Image::from_pixels(format!("{material_name} (shadow ramp)"), pixels))
}

/// The engine's matcap ignores alpha, so it is multiplied in.
pub fn premultiplied(mut texture: Texture) -> Texture {
    let Image { name, size, data, .. } = &*texture.image;
    let data = Asset::new(Premultiplied(data.clone()));
    texture.image = Arc::new(Image::new(format!("{name} (premultiplied)"), *size, data));
    texture
}

struct Premultiplied(Asset<Pixels>);

impl AssetSource<Pixels> for Premultiplied {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(self.0.content_id()?.and(b"premultiplied"))
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let pixels = self.0.load()?;
        let (size, mut rgba) = (pixels.size(), pixels.into_rgba());
        for [red, green, blue, alpha] in rgba.as_chunks_mut::<4>().0.iter_mut().filter(|[.., alpha]| *alpha < u8::MAX) {
            for channel in [red, green, blue] {
                let linear = Color::linear_from_srgb(f32::from(*channel) / 255.0) * f32::from(*alpha) / 255.0;
                *channel = byte(Color::srgb_from_linear(linear));
            }
            *alpha = u8::MAX;
        }
        Pixels::new(size, rgba)
    }
}

fn byte(value: f32) -> u8 {
    (value * 255.0).round() as u8
}
