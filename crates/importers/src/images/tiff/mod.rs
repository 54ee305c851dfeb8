//! TIFF files. The `tiff` crate gives their samples, of which `image` would turn only the commonest kinds into pixels.

mod directory;
mod old_lzw;
mod palette;

use std::io::{Cursor, Read, Seek};

use glam::{UVec2, Vec3, Vec4};
use resobridge_scene::limits::IMAGE_SIDE;
use tiff::decoder::{BufferLayoutPreference, Decoder, DecodingResult, Limits, TiffCodingUnit};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::{Reader, read_whole, rgba};
use directory::Directory;
use palette::{PALETTE, Palette};

pub const SIGNATURES: [&[u8]; 4] = [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"];
/// In `ExtraSamples`: alpha that the colours have been multiplied by, and alpha that they have not.
const PREMULTIPLIED: u16 = 1;
const STRAIGHT: u16 = 2;
const CUT_SHORT: &str = "it is damaged or cut short";

/// Where the stored pixels go in the picture.
struct Placement {
    stored_size: UVec2,
    /// As Exif numbers them. From 5 on, rows are columns.
    orientation: u32,
}

impl Placement {
    fn of(decoder: &mut Decoder<impl Read + Seek>) -> Result<Self, TiffError> {
        let orientation = decoder.get_tag_u32(Tag::Orientation).ok().filter(|kind| *kind <= 8).unwrap_or(1);
        Ok(Self { stored_size: decoder.dimensions()?.into(), orientation })
    }

    fn size(&self) -> UVec2 {
        if self.orientation < 5 { self.stored_size } else { UVec2::new(self.stored_size.y, self.stored_size.x) }
    }

    /// `None` for padding.
    fn index(&self, x: u32, y: u32) -> Option<usize> {
        let (from_right, from_bottom) =
            (self.stored_size.x.checked_sub(x + 1)?, self.stored_size.y.checked_sub(y + 1)?);
        let (column, row) = match self.orientation {
            2 => (from_right, y),
            3 => (from_right, from_bottom),
            4 => (x, from_bottom),
            5 => (y, x),
            6 => (from_bottom, x),
            7 => (from_bottom, from_right),
            8 => (y, from_right),
            _ => (x, y),
        };
        Some(row as usize * self.size().x as usize + column as usize)
    }
}

pub fn size(reader: impl Read + Seek) -> Option<UVec2> {
    Some(Placement::of(&mut Decoder::new(reader).ok()?).ok()?.size())
}

pub fn decode(mut reader: Reader) -> Result<(UVec2, Vec<u8>), String> {
    let length = reader.seek(std::io::SeekFrom::End(0)).and_then(|length| reader.rewind().map(|()| length));
    let most_bytes = crate::expansion::most_bytes(16 * length.map_err(|_| CUT_SHORT)? as usize);
    let most_bytes = most_bytes.min(IMAGE_SIDE.most().pow(2) as usize * 8);
    let mut decoder = Decoder::new(&mut reader).map_err(explain)?;
    let (placement, is_old_lzw) = (Placement::of(&mut decoder).map_err(explain)?, old_lzw::is_used(&mut decoder));
    let mut palette = None;
    if is_old_lzw || decoder.get_tag_u32(Tag::PhotometricInterpretation).is_ok_and(|kind| kind == PALETTE) {
        let mut file = Directory { bytes: read_whole(reader)? };
        if is_old_lzw {
            old_lzw::unpack(&mut file, most_bytes)?;
        }
        palette = Palette::take(&mut file).transpose()?;
        reader = super::reader(Cursor::new(file.bytes));
    }
    reader.rewind().map_err(|_| CUT_SHORT)?;
    let mut pixels = rgba::blank(placement.size())?;
    let mut put = |x: u32, y: u32, pixel: [u8; 4]| {
        if let Some(index) = placement.index(x, y) {
            pixels.as_chunks_mut().0[index] = pixel;
        }
    };
    read_pixels(reader, most_bytes, |x, y, pixel| match &palette {
        Some(palette) => palette.pixels(x, pixel[0]).for_each(|(x, color)| put(x, y, color)),
        None => put(x, y, pixel),
    })?;
    Ok((placement.size(), pixels))
}

fn explain(error: TiffError) -> String {
    match error {
        TiffError::UnsupportedError(cause) => format!("its kind of TIFF is not read: {cause} (save it as PNG)"),
        other => format!("{CUT_SHORT} ({other})"),
    }
}

/// Calls `put` with each pixel's stored column and row, holding one strip or tile at a time.
fn read_pixels(reader: Reader, most_bytes: usize, mut put: impl FnMut(u32, u32, [u8; 4])) -> Result<(), String> {
    let mut limits = Limits::default();
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (most_bytes, most_bytes);
    let mut decoder = Decoder::new(reader).map_err(explain)?.with_limits(limits.clone());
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
    if decoder.image_buffer_layout().map_err(explain)?.complete_len > most_bytes {
        return Err(explain(TiffError::LimitsExceeded));
    }
    let step = UVec2::from(decoder.chunk_dimensions()).max(UVec2::ONE);
    let corners = (0..size.y)
        .step_by(step.y as usize)
        .flat_map(|top| (0..size.x).step_by(step.x as usize).map(move |left| (left, top)));
    for (index, (left, top)) in (0..).zip(corners) {
        let layout = decoder.image_coding_unit_layout(TiffCodingUnit(index)).map_err(explain)?;
        rgba::check_room(layout.complete_len)?;
        let mut data = DecodingResult::U8(Vec::new());
        data.resize_to(&layout, &limits).map_err(explain)?;
        decoder.read_coding_unit_bytes(TiffCodingUnit(index), data.as_buffer(0).as_bytes_mut()).map_err(explain)?;
        let samples = Samples { data, layout, channels, bits: kind.bit_depth().into() };
        let (width, height) = decoder.chunk_data_dimensions(index);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let sample = |channel| samples.at(x as usize, y as usize, channel).ok_or(CUT_SHORT);
            let mut stored = [0.0; 4];
            for (channel, value) in stored.iter_mut().enumerate().take(colors) {
                *value = sample(channel)?;
            }
            let alpha = if has_alpha { sample(colors)? } else { 1.0 };
            let factor = if extra == Some(PREMULTIPLIED) && alpha > 0.0 { alpha } else { 1.0 };
            let pixel = (color(stored.into()) / factor).extend(alpha) * 255.0 + 0.5;
            put(left + x, top + y, pixel.as_u8vec4().to_array());
        }
    }
    Ok(())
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
