//! TIFF files. The `tiff` crate gives their samples, of which `image` would turn only the commonest kinds into pixels.

mod palette;

use std::io::{Cursor, Read, Seek};

use glam::{UVec2, Vec3, Vec4};
use image::metadata::Orientation;
use image::{DynamicImage, RgbaImage};
use resobridge_scene::limits::IMAGE_SIDE;
use tiff::decoder::{BufferLayoutPreference, Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use palette::Paletted;

pub const SIGNATURES: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
/// In `ExtraSamples`: alpha that the colours have been multiplied by, and alpha that they have not.
const PREMULTIPLIED: u16 = 1;
const STRAIGHT: u16 = 2;
const CUT_SHORT: &str = "it is damaged or cut short";

fn orientation(decoder: &mut Decoder<impl Read + Seek>) -> Orientation {
    decoder
        .get_tag_unsigned(Tag::Orientation)
        .ok()
        .and_then(Orientation::from_exif)
        .unwrap_or(Orientation::NoTransforms)
}

pub fn size(reader: impl Read + Seek) -> Option<UVec2> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    let mut decoder = Decoder::new(reader).ok()?;
    let (width, height) = decoder.dimensions().ok()?;
    let is_turned = matches!(orientation(&mut decoder), Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    Some(if is_turned { UVec2::new(height, width) } else { UVec2::new(width, height) })
}

/// The size must have been checked against the limits.
pub fn decode(bytes: &[u8]) -> Result<(UVec2, Vec<u8>), String> {
    let orientation = orientation(&mut Decoder::new(Cursor::new(bytes)).map_err(explain)?);
    let (size, rgba) = match Paletted::of(bytes) {
        Some(file) => {
            let indices: Vec<u8> = decode_as_stored(&file.as_grey())?.1.into_iter().step_by(4).collect();
            (file.size, file.colors(&indices).ok_or("its palette is missing or cut short")?)
        }
        None => decode_as_stored(bytes)?,
    };
    let mut image = DynamicImage::from(RgbaImage::from_raw(size.x, size.y, rgba).ok_or(CUT_SHORT)?);
    image.apply_orientation(orientation);
    Ok((UVec2::new(image.width(), image.height()), image.into_bytes()))
}

fn explain(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(cause) => format!("its kind of TIFF is not read: {cause} (save it as PNG)"),
        other => format!("{CUT_SHORT} ({other})"),
    }
}

fn decode_as_stored(bytes: &[u8]) -> Result<(UVec2, Vec<u8>), String> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size =
        crate::expansion::most_bytes(16 * bytes.len()).min(IMAGE_SIDE.most().pow(2) as usize * 8);
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
    let (size, kind) = (UVec2::from(decoder.dimensions().map_err(explain)?), decoder.colortype().map_err(explain)?);
    let extra = decoder.get_tag_u16_vec(Tag::ExtraSamples).ok().and_then(|kinds| kinds.first().copied());
    let (colors, color): (usize, fn(Vec4) -> Vec3) = match kind {
        ColorType::Gray(_) | ColorType::GrayA(_) | ColorType::Multiband { .. } => (1, |grey| Vec3::splat(grey.x)),
        ColorType::RGB(_) | ColorType::RGBA(_) => (3, Vec4::truncate),
        ColorType::CMYK(_) | ColorType::CMYKA(_) => (4, |inks| (1.0 - inks.truncate()) * (1.0 - inks.w)),
        ColorType::YCbCr(_) => (3, rgb_from_ycbcr),
        other => return Err(format!("its colours, {other:?}, are not read (save it as RGB)")),
    };
    let channels = usize::from(kind.num_samples());
    let has_alpha = channels > colors && (colors > 1 || matches!(extra, Some(PREMULTIPLIED | STRAIGHT)));
    let mut data = DecodingResult::U8(Vec::new());
    let layout = decoder.read_image_to_buffer(&mut data).map_err(explain)?;
    let samples = Samples { data, layout, channels, bits: kind.bit_depth().into() };
    let mut rgba = Vec::with_capacity(size.x as usize * size.y as usize * 4);
    for (x, y) in (0..size.y as usize).flat_map(|y| (0..size.x as usize).map(move |x| (x, y))) {
        let (mut stored, sample) = (Vec4::ZERO, |channel| samples.at(x, y, channel).ok_or(CUT_SHORT));
        for channel in 0..colors {
            stored[channel] = sample(channel)?;
        }
        let alpha = if has_alpha { sample(colors)? } else { 1.0 };
        let factor = if extra == Some(PREMULTIPLIED) && alpha > 0.0 { alpha } else { 1.0 };
        rgba.extend(((color(stored) / factor).extend(alpha) * 255.0).round().to_array().map(|value| value as u8));
    }
    Ok((size, rgba))
}

/// As JPEG defines it.
fn rgb_from_ycbcr(stored: Vec4) -> Vec3 {
    let (luma, blue, red) = (stored.x, stored.y - 128.0 / 255.0, stored.z - 128.0 / 255.0);
    luma + Vec3::new(1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue)
}

struct Samples {
    data: DecodingResult,
    layout: BufferLayoutPreference,
    channels: usize,
    bits: usize,
}

impl Samples {
    /// From 0 to 1.
    fn at(&self, x: usize, y: usize, channel: usize) -> Option<f32> {
        let (plane, column) = if self.layout.planes > 1 { (channel, x) } else { (0, x * self.channels + channel) };
        let row = plane * self.layout.plane_stride.map_or(0, usize::from) + y * self.layout.row_stride?.get();
        let (bit, index) = (8 * row + column * self.bits, 8 * row / self.bits + column);
        Some(match &self.data {
            DecodingResult::U8(bytes) if self.bits == 8 => f32::from(*bytes.get(index)?) / 255.0,
            DecodingResult::U8(bytes) => packed(bytes, bit, self.bits)?,
            DecodingResult::U16(words) if self.bits == 16 => f32::from(*words.get(index)?) / 65_535.0,
            DecodingResult::U64(words) if self.bits == 64 => *words.get(index)? as f32 / u64::MAX as f32,
            DecodingResult::U32(words) if self.bits == 32 => *words.get(index)? as f32 / u32::MAX as f32,
            DecodingResult::I8(bytes) => f32::from(*bytes.get(index)?) / 127.0,
            DecodingResult::I16(words) => f32::from(*words.get(index)?) / 32_767.0,
            DecodingResult::F16(numbers) => numbers.get(index)?.to_f32(),
            DecodingResult::F32(numbers) => *numbers.get(index)?,
            DecodingResult::F64(numbers) => *numbers.get(index)? as f32,
            _ => return None,
        })
    }
}

/// A sample that does not fill whole bytes, with its highest bit first.
fn packed(bytes: &[u8], start: usize, bits: usize) -> Option<f32> {
    let append = |value: u32, bit: usize| Some(value << 1 | u32::from(bytes.get(bit / 8)? >> (7 - bit % 8) & 1));
    Some((start..start + bits).try_fold(0, append)? as f32 / ((1 << bits) - 1) as f32)
}
