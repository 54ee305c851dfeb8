//! KTX2 files, plain or with Basis Universal data. The first picture is read at its full size.

use std::io::{Read, Seek, SeekFrom};

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use glam::UVec2;
use ktx2::{Format, Header, KeyValueDataIterator, LevelIndex, SupercompressionScheme};

use super::texels::{self, Layout, Sample};
use super::{Reader, read_whole, rgba};

pub const SIGNATURE: &[u8] = b"\xABKTX 20\xBB\r\n\x1A\n";
const INFLATED_LENGTH_OFFSET: usize = 96;
const CUT_SHORT: &str = "it is damaged or cut short";

pub fn size(start: &[u8]) -> Option<UVec2> {
    let [_, _, _, _, _, width, height, ..] = start.as_chunks().0 else { return None };
    Some([*width, *height].map(u32::from_le_bytes).into())
}

pub fn decode(mut reader: Reader) -> Result<(UVec2, Vec<u8>), String> {
    let mut start = [0; Header::LENGTH + LevelIndex::LENGTH];
    reader.read_exact(&mut start).map_err(|_| CUT_SHORT)?;
    let size = size(&start).ok_or(CUT_SHORT)?;
    let has_no_format = start[SIGNATURE.len()..].starts_with(&[0; 4]);
    Ok((size, if has_no_format { transcode(&read_whole(reader)?, size)? } else { decode_plain(reader, &start, size)? }))
}

fn transcode(bytes: &[u8], size: UVec2) -> Result<Vec<u8>, String> {
    let explain = |error: basisu::Error| format!("its Basis Universal data is damaged ({error:?})");
    let length = rgba::length(size)?;
    // The transcoder allocates whatever size the first level claims to inflate to.
    let claimed = bytes.get(INFLATED_LENGTH_OFFSET..).and_then(<[u8]>::first_chunk).ok_or(CUT_SHORT)?;
    if u64::from_le_bytes(*claimed) > u64::from(size.x + 3) * u64::from(size.y + 3) * 4 {
        return Err("it is damaged, or holds more than one picture".into());
    }
    let transcoder = Transcoder::new(bytes).map_err(explain)?;
    rgba::check_room(length + u64::from_le_bytes(*claimed) as usize)?;
    transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(explain)
}

/// `ktx2::Reader` would also parse the format's descriptor, and overflows on a damaged one.
fn decode_plain(mut reader: Reader, start: &[u8], size: UVec2) -> Result<Vec<u8>, String> {
    let (header, rest) = start.split_first_chunk().ok_or(CUT_SHORT)?;
    let header = Header::from_bytes(header).map_err(|_| CUT_SHORT)?;
    let (format, level) = header.format.zip(rest.first_chunk().map(LevelIndex::from_bytes)).ok_or(CUT_SHORT)?;
    let layout = layout(format).ok_or_else(|| format!("its format, {format:?}, is not read (save it as PNG)"))?;
    let is_bottom_up = is_bottom_up(&mut reader, &header).unwrap_or(false);
    reader.seek(SeekFrom::Start(level.byte_offset)).map_err(|_| CUT_SHORT)?;
    let stored = reader.take(level.byte_length);
    let mut source: Box<dyn Read> = match header.supercompression_scheme {
        None => Box::new(stored),
        Some(SupercompressionScheme::Zstandard) => {
            Box::new(ruzstd::StreamingDecoder::new(stored).map_err(|_| CUT_SHORT)?)
        }
        Some(SupercompressionScheme::ZLIB) => Box::new(flate2::bufread::ZlibDecoder::new(stored)),
        Some(other) => return Err(format!("its compression, {other:?}, is not read (save it as PNG)")),
    };
    let (mut pixels, stride) = (layout.decode(size, &mut source)?, 4 * size.x as usize);
    if is_bottom_up {
        let (upper, lower) = pixels.split_at_mut(size.y as usize / 2 * stride);
        upper.chunks_mut(stride).zip(lower.rchunks_mut(stride)).for_each(|(high, low)| high.swap_with_slice(low));
    }
    Ok(pixels)
}

fn is_bottom_up(reader: &mut Reader, header: &Header) -> std::io::Result<bool> {
    let mut notes = Vec::new();
    reader.seek(SeekFrom::Start(header.index.kvd_byte_offset.into()))?;
    reader.take(header.index.kvd_byte_length.into()).read_to_end(&mut notes)?;
    Ok(KeyValueDataIterator::new(&notes).any(|(key, value)| key == "KTXorientation" && value.get(1) == Some(&b'u')))
}

fn layout(format: Format) -> Option<Layout> {
    Some(match format {
        Format::R8_UNORM | Format::R8_SRGB => Layout::Channels(1, Sample::Byte),
        Format::R8G8_UNORM | Format::R8G8_SRGB => Layout::Channels(2, Sample::Byte),
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Layout::Channels(3, Sample::Byte),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_UINT | Format::R8G8B8A8_SRGB => Layout::Channels(4, Sample::Byte),
        Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => texels::BGR,
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => texels::BGRA,
        Format::R5G6B5_UNORM_PACK16 => texels::RGB_565,
        Format::A2B10G10R10_UNORM_PACK32 => texels::RGB_10,
        Format::R16_UNORM => Layout::Channels(1, Sample::Short),
        Format::R16G16_UNORM => Layout::Channels(2, Sample::Short),
        Format::R16G16B16_UNORM => Layout::Channels(3, Sample::Short),
        Format::R16G16B16A16_UNORM => Layout::Channels(4, Sample::Short),
        Format::R16_SFLOAT => Layout::Channels(1, Sample::Half),
        Format::R16G16B16_SFLOAT => Layout::Channels(3, Sample::Half),
        Format::R16G16B16A16_SFLOAT => Layout::Channels(4, Sample::Half),
        Format::R32_SFLOAT => Layout::Channels(1, Sample::Float),
        Format::R32G32B32_SFLOAT => Layout::Channels(3, Sample::Float),
        Format::R32G32B32A32_SFLOAT => Layout::Channels(4, Sample::Float),
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => texels::BC1_OPAQUE,
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => texels::BC1,
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => texels::BC2,
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => texels::BC3,
        Format::BC4_UNORM_BLOCK => texels::BC4,
        Format::BC4_SNORM_BLOCK => texels::BC4_SIGNED,
        Format::BC5_UNORM_BLOCK => texels::BC5,
        Format::BC5_SNORM_BLOCK => texels::BC5_SIGNED,
        Format::BC6H_UFLOAT_BLOCK => texels::BC6,
        Format::BC6H_SFLOAT_BLOCK => texels::BC6_SIGNED,
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => texels::BC7,
        _ => return None,
    })
}
