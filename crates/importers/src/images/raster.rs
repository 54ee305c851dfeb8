//! The formats that `image` decodes. It writes into our buffer, where the pixels are then widened.

use std::io::{Cursor, Seek};

use glam::UVec2;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use image_webp::WebPDecoder;
use resobridge_scene::memory;

use super::{Reader, read_whole, rgba};

pub const JPEG_END: &[u8] = b"\xFF\xD9";

/// For formats with a byte to a channel.
pub fn decode(mut reader: Reader, format: ImageFormat) -> Result<(UVec2, Vec<u8>), String> {
    let scratch_per_pixel = match format {
        ImageFormat::WebP => webp_scratch(&mut reader)?,
        ImageFormat::Gif => 1.0,
        _ => 0.0,
    };
    if format == ImageFormat::Jpeg {
        let bytes = read_whole(reader)?;
        // The decoder would fill the rest with grey and say nothing.
        if is_cut_short_jpeg(&bytes) {
            return Err("it is cut short".into());
        }
        reader = super::reader(Cursor::new(bytes));
    }
    let (size, channels, mut pixels) = read(reader, format, scratch_per_pixel)?;
    rgba::widen_in_place(&mut pixels, size.x as usize, channels, |row, wide| rgba::widen(row, channels, wide));
    Ok((size, pixels))
}

/// For Radiance HDR and OpenEXR.
pub fn decode_floats(reader: Reader, format: ImageFormat) -> Result<(UVec2, Vec<f32>), String> {
    let (size, channels, mut pixels) = read(reader, format, if format == ImageFormat::OpenExr { 16.0 } else { 0.0 })?;
    rgba::widen_in_place(&mut pixels, size.x as usize, channels, |row, wide| {
        for (to, &[red, green, blue]) in wide.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
            *to = [red, green, blue, 1.0];
        }
    });
    Ok((size, pixels))
}

/// The size, the number of channels, and room for RGBA that starts with the pixels.
///
/// `scratch_per_pixel` is the bytes that the decoder allocates for itself with no way to fail.
fn read<T: bytemuck::Pod>(
    reader: Reader,
    format: ImageFormat,
    scratch_per_pixel: f32,
) -> Result<(UVec2, usize, Vec<T>), String> {
    let mut opener = ImageReader::with_format(reader, format);
    opener.no_limits();
    let mut decoder = opener.into_decoder().map_err(explain)?;
    let (size, color) = (UVec2::from(decoder.dimensions()), decoder.color_type());
    let channels = usize::from(color.channel_count());
    if usize::from(color.bytes_per_pixel()) != channels * size_of::<T>() {
        return Err(format!("its colours, {color:?}, are not read (save it as PNG)"));
    }
    let mut pixels = rgba::blank::<T>(size)?;
    let count = pixels.len() / 4;
    rgba::check_room((count as f32 * scratch_per_pixel) as usize)?;
    if format == ImageFormat::Gif {
        // A frame that is narrower than its picture gets a buffer of its own, if the limit allows.
        let mut limits = Limits::default();
        limits.max_alloc = Some(if memory::check(5 * count).is_ok() { (4 * count as u64).max(1 << 24) } else { 0 });
        decoder.set_limits(limits).map_err(explain)?;
    }
    decoder.read_image(bytemuck::cast_slice_mut(&mut pixels[..count * channels])).map_err(explain)?;
    Ok((size, channels, pixels))
}

fn explain(error: ImageError) -> String {
    // The JPEG decoder has no kind of error for this.
    let is_refused = matches!(error, ImageError::Limits(_)) || error.to_string().contains("Could not allocate");
    if is_refused { memory::refusal().to_string() } else { error.to_string() }
}

fn webp_scratch(reader: &mut Reader) -> Result<f32, String> {
    let mut file = WebPDecoder::new(&mut *reader).map_err(|error| error.to_string())?;
    let bytes = match (file.is_lossy(), file.has_alpha()) {
        _ if file.is_animated() => 11.0,
        (true, true) => 7.0,
        (true, false) => 2.0,
        (false, true) => 0.75,
        (false, false) => 4.75,
    };
    reader.rewind().map(|()| bytes).map_err(|error| error.to_string())
}

/// Looks for the end marker after the first scan: a thumbnail before it has its own, and cameras append data after it.
fn is_cut_short_jpeg(bytes: &[u8]) -> bool {
    let mut rest = bytes.get(2..).unwrap_or_default();
    while let [0xFF, marker @ ..=0xFE, high, low, ..] = *rest
        && marker != 0xDA
    {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    !rest.windows(2).rev().any(|pair| pair == JPEG_END)
}
