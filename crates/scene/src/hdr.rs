//! Pixels that can be brighter than white.

use glam::UVec2;

use crate::{AssetError, Color, Pixels};

/// Decoded linear RGBA with straight alpha, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct HdrPixels {
    size: UVec2,
    rgba: Vec<f32>,
}

impl HdrPixels {
    /// The largest value that the engine's half floats hold.
    const BRIGHTEST: f32 = 65_504.0;

    /// Fails unless there are four values for each of at least one pixel. Values that a GPU cannot hold are clamped.
    pub fn new(size: UVec2, mut rgba: Vec<f32>) -> Result<Self, AssetError> {
        if rgba.is_empty() || u128::from(size.x) * u128::from(size.y) * 4 != rgba.len() as u128 {
            return Err(AssetError::new(format!("{} values are not an image of {} x {}", rgba.len(), size.x, size.y)));
        }
        for value in &mut rgba {
            *value = if value.is_nan() { 0.0 } else { value.clamp(0.0, Self::BRIGHTEST) };
        }
        Ok(Self { size, rgba })
    }

    /// Width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The values.
    pub fn rgba(&self) -> &[f32] {
        &self.rgba
    }

    /// The values, without a copy.
    pub fn into_rgba(self) -> Vec<f32> {
        self.rgba
    }

    /// The same picture in sRGB bytes, cut off at white.
    pub(crate) fn to_srgb(&self) -> Result<Pixels, AssetError> {
        Pixels::try_from_fn(self.size, |x, y| {
            let [red, green, blue, alpha] = self.rgba.as_chunks().0[y as usize * self.size.x as usize + x as usize];
            let [red, green, blue] = [red, green, blue].map(Color::srgb_from_linear);
            [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8)
        })
    }
}
