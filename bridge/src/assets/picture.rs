//! Decoded pixels of either depth, read and resampled as floats.

use glam::{UVec2, Vec2, Vec4};
use resobridge_scene::{AssetError, Color, HdrPixels, Image, Pixels};

pub(super) enum Picture {
    /// Read as they are encoded, from 0 to 1.
    Encoded(Pixels),
    /// sRGB bytes that are read as linear light.
    Decoded(Pixels),
    Hdr(HdrPixels),
}

impl Picture {
    pub fn load(image: &Image, as_linear: bool) -> Result<Self, AssetError> {
        match &image.hdr {
            Some(hdr) if as_linear => hdr.load().map(Self::Hdr),
            _ => image.data.load().map(if as_linear { Self::Decoded } else { Self::Encoded }),
        }
    }

    pub fn size(&self) -> UVec2 {
        match self {
            Self::Encoded(pixels) | Self::Decoded(pixels) => pixels.size(),
            Self::Hdr(pixels) => pixels.size(),
        }
    }

    /// `place` is within the picture.
    pub fn pixel(&self, place: UVec2) -> Vec4 {
        let index = place.y as usize * self.size().x as usize + place.x as usize;
        let fractions = |pixels: &Pixels| Vec4::from(pixels.rgba().as_chunks().0[index].map(f32::from)) / 255.0;
        match self {
            Self::Encoded(pixels) => fractions(pixels),
            Self::Decoded(pixels) => Color::Srgb(fractions(pixels)).to_linear(),
            Self::Hdr(pixels) => pixels.rgba().as_chunks().0[index].into(),
        }
    }

    /// Blends the four pixels around `point`, which is in pixels. The left and right edges meet.
    pub fn blend_around(&self, point: Vec2) -> Vec4 {
        let (size, corner) = (self.size().as_ivec2(), (point - 0.5).floor());
        let at = |right: i32, down: i32| {
            let x = (corner.x as i32 + right).rem_euclid(size.x);
            self.pixel(UVec2::new(x as u32, (corner.y as i32 + down).clamp(0, size.y - 1) as u32))
        };
        let weight = point - 0.5 - corner;
        at(0, 0).lerp(at(1, 0), weight.x).lerp(at(0, 1).lerp(at(1, 1), weight.x), weight.y)
    }
}

/// A picture of `from` pixels at the size `to`, row by row. Each pixel is the mean of those that it covers.
pub(super) fn resample(from: UVec2, to: UVec2, pixel: impl Fn(UVec2) -> Vec4) -> impl Iterator<Item = Vec4> {
    let edge = move |place: UVec2| (place.as_u64vec2() * from.as_u64vec2() / to.as_u64vec2()).as_uvec2();
    let mean = move |place: UVec2| {
        let (start, end) = (edge(place), edge(place + 1).max(edge(place) + 1));
        let covered = (start.y..end.y).flat_map(|y| (start.x..end.x).map(move |x| UVec2::new(x, y)));
        covered.map(&pixel).sum::<Vec4>() / (end - start).element_product() as f32
    };
    (0..to.y).flat_map(move |y| (0..to.x).map(move |x| UVec2::new(x, y))).map(mean)
}

/// Writes `pixels` to the start of `payload` as the link wants them: floats, or else bytes.
pub(super) fn encode(pixels: impl Iterator<Item = Vec4>, as_floats: bool, payload: &mut [u8]) {
    if as_floats {
        pixels.zip(payload.as_chunks_mut::<16>().0).for_each(|(pixel, place)| *place = bytemuck::cast(pixel));
    } else {
        let bytes = |pixel: Vec4| (pixel * 255.0).round().as_u8vec4().to_array();
        pixels.zip(payload.as_chunks_mut().0).for_each(|(pixel, place)| *place = bytes(pixel));
    }
}
