//! DirectDraw Surface files, as games keep their textures. The first image is read at its full size.

use std::io::Read;

use glam::UVec2;

use super::Reader;
use super::texels::{self, Layout, Sample};

pub const SIGNATURE: &[u8] = b"DDS ";
const HEADER_BYTES: usize = 128;
/// What follows the header if the format's code is `DX10`.
const EXTENSION_BYTES: usize = 20;
const HAS_ALPHA: u32 = 0x1;
const IS_ALPHA: u32 = 0x2;
const HAS_CODE: u32 = 0x4;
const IS_RGB: u32 = 0x40;
const IS_GREY: u32 = 0x2_0000;
const CUT_SHORT: &str = "it is cut short";

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().map(|word| u32::from_le_bytes(*word))
}

pub fn size(start: &[u8]) -> Option<UVec2> {
    Some(UVec2::new(word(start, 16)?, word(start, 12)?))
}

/// The layout, and where the pixels start.
fn layout(bytes: &[u8]) -> Option<(Layout, usize)> {
    let flags = word(bytes, 80)?;
    if flags & HAS_CODE == 0 {
        let step = word(bytes, 88).filter(|bits| [8, 16, 24, 32].contains(bits))? as usize / 8;
        let (red, alpha) = (word(bytes, 92)?, if flags & (HAS_ALPHA | IS_ALPHA) == 0 { 0 } else { word(bytes, 104)? });
        let masks = match flags & (IS_RGB | IS_GREY | IS_ALPHA) {
            0 => return None,
            IS_ALPHA => [0, 0, 0, alpha],
            // Some programs write a mask that lies outside the pixel.
            IS_GREY if step == 1 && red > 0xFF => [0xFF, 0xFF, 0xFF, 0],
            IS_GREY if step == 2 && red > 0xFFFF => [0xFF, 0xFF, 0xFF, 0xFF00],
            IS_GREY => [red, red, red, alpha],
            _ => [red, word(bytes, 96)?, word(bytes, 100)?, alpha],
        };
        return Some((Layout::Masked(step, masks), HEADER_BYTES));
    }
    let layout = match bytes.get(84..88)? {
        b"DXT1" => texels::BC1,
        b"DXT2" | b"DXT3" => texels::BC2,
        b"DXT4" | b"DXT5" => texels::BC3,
        b"ATI1" | b"BC4U" => texels::BC4,
        b"BC4S" => texels::BC4_SIGNED,
        b"ATI2" | b"BC5U" => texels::BC5,
        b"BC5S" => texels::BC5_SIGNED,
        // Direct3D 9's numbers for its wide formats.
        [36, 0, 0, 0] => Layout::Channels(4, Sample::Short),
        [111, 0, 0, 0] => Layout::Channels(1, Sample::Half),
        [113, 0, 0, 0] => Layout::Channels(4, Sample::Half),
        [114, 0, 0, 0] => Layout::Channels(1, Sample::Float),
        [116, 0, 0, 0] => Layout::Channels(4, Sample::Float),
        b"DX10" => return Some((dxgi_layout(word(bytes, HEADER_BYTES)?)?, HEADER_BYTES + EXTENSION_BYTES)),
        _ => return None,
    };
    Some((layout, HEADER_BYTES))
}

/// Each range has a format's typeless, plain and sRGB numbers.
fn dxgi_layout(format: u32) -> Option<Layout> {
    Some(match format {
        2 => Layout::Channels(4, Sample::Float),
        6 => Layout::Channels(3, Sample::Float),
        10 => Layout::Channels(4, Sample::Half),
        11 => Layout::Channels(4, Sample::Short),
        24 => texels::RGB_10,
        27..=29 => Layout::Channels(4, Sample::Byte),
        35 => Layout::Channels(2, Sample::Short),
        41 => Layout::Channels(1, Sample::Float),
        49 => Layout::Channels(2, Sample::Byte),
        54 => Layout::Channels(1, Sample::Half),
        56 => Layout::Channels(1, Sample::Short),
        61 => Layout::Channels(1, Sample::Byte),
        65 => Layout::Masked(1, [0, 0, 0, 0xFF]),
        70..=72 => texels::BC1,
        73..=75 => texels::BC2,
        76..=78 => texels::BC3,
        79 | 80 => texels::BC4,
        81 => texels::BC4_SIGNED,
        82 | 83 => texels::BC5,
        84 => texels::BC5_SIGNED,
        85 => texels::RGB_565,
        87 | 90 | 91 => texels::BGRA,
        88 | 92 | 93 => Layout::Masked(4, [0xFF_0000, 0xFF00, 0xFF, 0]),
        94 | 95 => texels::BC6,
        96 => texels::BC6_SIGNED,
        97..=99 => texels::BC7,
        _ => return None,
    })
}

pub fn decode(mut reader: Reader) -> Result<(UVec2, Vec<u8>), String> {
    let mut header = Vec::new();
    reader.by_ref().take((HEADER_BYTES + EXTENSION_BYTES) as u64).read_to_end(&mut header).map_err(|_| CUT_SHORT)?;
    let size = size(&header).ok_or(CUT_SHORT)?;
    let (layout, start) = layout(&header).ok_or("its kind of DDS is not read (save it as BC1 to BC7, or as PNG)")?;
    Ok((size, layout.decode(size, &mut header.get(start..).ok_or(CUT_SHORT)?.chain(reader))?))
}
