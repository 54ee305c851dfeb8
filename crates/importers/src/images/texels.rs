//! Pixels as graphics cards store them, which is what DDS and KTX2 files hold.

use std::io::Read;

use glam::UVec2;
use half::f16;
use resobridge_scene::Color;

use super::rgba;

#[derive(Clone, Copy)]
pub enum Layout {
    /// Blocks of 4 x 4 pixels: the bytes of one, the channels that it decodes to, and its decoder.
    Blocks(usize, usize, fn(&[u8], &mut [u8], usize)),
    /// The bytes of a pixel, and the masks of its red, green, blue and alpha. What has no mask is full.
    Masked(usize, [u32; 4]),
    /// This many channels of one kind.
    Channels(usize, Sample),
}

#[derive(Clone, Copy)]
pub enum Sample {
    Byte,
    Short,
    Half,
    Float,
}

pub const BC1: Layout = Layout::Blocks(8, 4, bcdec_rs::bc1);
pub const BC1_OPAQUE: Layout = Layout::Blocks(8, 4, |block, pixels, pitch| {
    bcdec_rs::bc1(block, pixels, pitch);
    pixels.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = u8::MAX);
});
pub const BC2: Layout = Layout::Blocks(16, 4, bcdec_rs::bc2);
pub const BC3: Layout = Layout::Blocks(16, 4, bcdec_rs::bc3);
pub const BC4: Layout = Layout::Blocks(8, 1, |block, pixels, pitch| bcdec_rs::bc4(block, pixels, pitch, false));
pub const BC5: Layout = Layout::Blocks(16, 2, |block, pixels, pitch| bcdec_rs::bc5(block, pixels, pitch, false));
pub const BC4_SIGNED: Layout =
    Layout::Blocks(8, 1, |block, pixels, pitch| signed(bcdec_rs::bc4_float, block, pixels, pitch));
pub const BC5_SIGNED: Layout =
    Layout::Blocks(16, 2, |block, pixels, pitch| signed(bcdec_rs::bc5_float, block, pixels, pitch));
pub const BC6: Layout = Layout::Blocks(16, 3, |block, pixels, pitch| bc6(block, pixels, pitch, false));
pub const BC6_SIGNED: Layout = Layout::Blocks(16, 3, |block, pixels, pitch| bc6(block, pixels, pitch, true));
pub const BC7: Layout = Layout::Blocks(16, 4, bcdec_rs::bc7);
pub const BGR: Layout = Layout::Masked(3, [0xFF_0000, 0xFF00, 0xFF, 0]);
pub const BGRA: Layout = Layout::Masked(4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]);
pub const RGB_565: Layout = Layout::Masked(2, [0xF800, 0x7E0, 0x1F, 0]);
pub const RGB_10: Layout = Layout::Masked(4, [0x3FF, 0xF_FC00, 0x3FF0_0000, 0xC000_0000]);

fn signed(decode: fn(&[u8], &mut [f32], usize, bool), block: &[u8], pixels: &mut [u8], pitch: usize) {
    let mut numbers = [0.0; 64];
    decode(block, &mut numbers, pitch, true);
    pixels.iter_mut().zip(numbers).for_each(|(byte, number)| *byte = (number * 127.5 + 127.5).round() as u8);
}

fn bc6(block: &[u8], pixels: &mut [u8], pitch: usize, is_signed: bool) {
    let mut numbers = [0.0; 64];
    bcdec_rs::bc6h_float(block, &mut numbers, pitch, is_signed);
    pixels
        .iter_mut()
        .zip(numbers)
        .for_each(|(byte, light)| *byte = (Color::srgb_from_linear(light) * 255.0).round() as u8);
}

impl Sample {
    fn bytes(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Short | Self::Half => 2,
            Self::Float => 4,
        }
    }

    /// Floating-point colours are linear light.
    fn read(self, bytes: &[u8], is_color: bool) -> u8 {
        let number = match (self, bytes) {
            (Self::Short, &[low, high]) => return rgba::byte_from_short(u16::from_le_bytes([low, high])),
            (Self::Half, &[low, high]) => f16::from_le_bytes([low, high]).to_f32(),
            (Self::Float, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]),
            _ => return bytes[0],
        };
        (if is_color { Color::srgb_from_linear(number) } else { number } * 255.0).round() as u8
    }
}

impl Layout {
    fn bytes(self, width: usize, height: usize) -> usize {
        match self {
            Self::Blocks(step, ..) => width.div_ceil(4) * height.div_ceil(4) * step,
            Self::Masked(step, _) => width * height * step,
            Self::Channels(count, sample) => width * height * count * sample.bytes(),
        }
    }

    /// RGBA.
    pub fn decode(self, size: UVec2, source: &mut dyn Read) -> Result<Vec<u8>, String> {
        let (width, mut pixels, mut data) = (size.x as usize, rgba::blank(size)?, Vec::new());
        for band in pixels.as_chunks_mut().0.chunks_mut(4 * width.max(1)) {
            data.resize(self.bytes(width, band.len() / width), 0);
            source.read_exact(&mut data).map_err(|_| "it is damaged or cut short")?;
            self.decode_band(&data, width, band);
        }
        Ok(pixels)
    }

    /// Fills up to four rows.
    fn decode_band(self, data: &[u8], width: usize, band: &mut [[u8; 4]]) {
        match self {
            Self::Masked(step, masks) => {
                band.iter_mut().zip(data.chunks(step)).for_each(|(pixel, stored)| *pixel = unmask(stored, masks));
            }
            Self::Channels(count, sample) => {
                for (pixel, stored) in band.iter_mut().zip(data.chunks(count * sample.bytes())) {
                    let mut channels = [0; 4];
                    for (index, bytes) in stored.chunks(sample.bytes()).enumerate() {
                        channels[index] = sample.read(bytes, count >= 3 && index < 3);
                    }
                    *pixel = widen(&channels[..count]);
                }
            }
            Self::Blocks(step, channels, decode_block) => {
                let mut decoded = [0; 64];
                for (index, block) in data.chunks(step).enumerate() {
                    decode_block(block, &mut decoded, 4 * channels);
                    for (place, stored) in decoded.chunks(channels).take(16).enumerate() {
                        let (x, y) = (index * 4 + place % 4, place / 4);
                        if let Some(pixel) = band.get_mut(y * width + x).filter(|_| x < width) {
                            *pixel = widen(stored);
                        }
                    }
                }
            }
        }
    }
}

fn unmask(pixel: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let bits = pixel.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    masks.map(|mask| ((bits & u64::from(mask)) * 255).checked_div(mask.into()).unwrap_or(255) as u8)
}

/// Two channels are a normal map's, whose third follows from them.
fn widen(pixel: &[u8]) -> [u8; 4] {
    match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green, blue] => [red, green, blue, 255],
        [red, green] => {
            let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
            [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 127.5).round() as u8, 255]
        }
        _ => [pixel[0], pixel[0], pixel[0], 255],
    }
}
