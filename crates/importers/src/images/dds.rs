//! DirectDraw Surface files, as games keep their textures. The first image is read at its full size.

use glam::UVec2;

pub const SIGNATURE: &[u8] = b"DDS ";
const HEADER_BYTES: usize = 128;
/// What follows the header if the format's code is `DX10`.
const EXTENSION_BYTES: usize = 20;
const HAS_CODE: u32 = 0x4;
const HAS_ALPHA: u32 = 0x1;
const IS_RGB: u32 = 0x40;
const CUT_SHORT: &str = "it is cut short";

#[derive(Clone, Copy)]
enum Layout {
    /// Blocks of 4 x 4 pixels: the bytes of one, the channels that it decodes to, and its decoder.
    Blocks(usize, usize, fn(&[u8], &mut [u8], usize)),
    /// The bytes of a pixel, and the masks of its red, green, blue and alpha.
    Plain(usize, [u32; 4]),
}

const BC1: Layout = Layout::Blocks(8, 4, bcdec_rs::bc1);
const BC2: Layout = Layout::Blocks(16, 4, bcdec_rs::bc2);
const BC3: Layout = Layout::Blocks(16, 4, bcdec_rs::bc3);
const BC4: Layout = Layout::Blocks(8, 1, |block, pixels, pitch| bcdec_rs::bc4(block, pixels, pitch, false));
const BC5: Layout = Layout::Blocks(16, 2, |block, pixels, pitch| bcdec_rs::bc5(block, pixels, pitch, false));
const BC7: Layout = Layout::Blocks(16, 4, bcdec_rs::bc7);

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
        let alpha = if flags & HAS_ALPHA == 0 { 0 } else { word(bytes, 104)? };
        let masks = [word(bytes, 92)?, word(bytes, 96)?, word(bytes, 100)?, alpha];
        let bits = word(bytes, 88).filter(|bits| flags & IS_RGB != 0 && [16, 24, 32].contains(bits))?;
        return Some((Layout::Plain(bits as usize / 8, masks), HEADER_BYTES));
    }
    let layout = match bytes.get(84..88)? {
        b"DXT1" => BC1,
        b"DXT3" => BC2,
        b"DXT5" => BC3,
        b"ATI1" | b"BC4U" => BC4,
        b"ATI2" | b"BC5U" => BC5,
        b"DX10" => return Some((dxgi_layout(word(bytes, HEADER_BYTES)?)?, HEADER_BYTES + EXTENSION_BYTES)),
        _ => return None,
    };
    Some((layout, HEADER_BYTES))
}

/// Each range has a format's typeless, plain and sRGB numbers.
fn dxgi_layout(format: u32) -> Option<Layout> {
    Some(match format {
        27..=29 => Layout::Plain(4, [0xFF, 0xFF00, 0xFF_0000, 0xFF00_0000]),
        87 | 90 | 91 => Layout::Plain(4, [0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000]),
        70..=72 => BC1,
        73..=75 => BC2,
        76..=78 => BC3,
        79 | 80 => BC4,
        82 | 83 => BC5,
        97..=99 => BC7,
        _ => return None,
    })
}

/// The size must have been checked against the limits.
pub fn decode(bytes: &[u8]) -> Result<(UVec2, Vec<u8>), String> {
    let size = size(bytes).ok_or(CUT_SHORT)?;
    let (layout, start) = layout(bytes).ok_or("its kind of DDS is not read (save it as BC1 to BC5, BC7 or PNG)")?;
    let (width, height) = (size.x as usize, size.y as usize);
    let data = |length: usize| bytes.get(start..start + length).ok_or(CUT_SHORT);
    let rgba = match layout {
        Layout::Plain(step, masks) => {
            data(width * height * step)?.chunks(step).flat_map(|own| unmask(own, masks)).collect()
        }
        Layout::Blocks(step, channels, decode_block) => {
            let across = width.div_ceil(4);
            let blocks = data(across * height.div_ceil(4) * step)?.chunks(step);
            let (mut rgba, mut decoded) = (vec![[0; 4]; width * height], [0; 64]);
            for (index, block) in blocks.enumerate() {
                decode_block(block, &mut decoded, 4 * channels);
                for (place, pixel) in decoded.chunks(channels).take(16).enumerate() {
                    let (x, y) = (index % across * 4 + place % 4, index / across * 4 + place / 4);
                    if x < width && y < height {
                        rgba[y * width + x] = widen(pixel);
                    }
                }
            }
            rgba.into_flattened()
        }
    };
    Ok((size, rgba))
}

fn unmask(pixel: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let bits = pixel.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    masks.map(|mask| ((bits & u64::from(mask)) * 255).checked_div(mask.into()).unwrap_or(255) as u8)
}

/// Two channels are a normal map's, whose third follows from them.
fn widen(pixel: &[u8]) -> [u8; 4] {
    match *pixel {
        [red, green, blue, alpha] => [red, green, blue, alpha],
        [red, green] => {
            let [x, y] = [red, green].map(|value| f32::from(value) / 127.5 - 1.0);
            [red, green, ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 127.5).round() as u8, 255]
        }
        _ => [pixel[0], pixel[0], pixel[0], 255],
    }
}
