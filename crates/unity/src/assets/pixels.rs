//! The pixels of a texture that Unity serialized itself.

use glam::UVec2;
use resobridge_scene::limits::IMAGE_SIDE;
use resobridge_scene::{Color, Pixels};

use crate::format::Value;

const BLOCK_SIDE: usize = 4;

/// How the bytes of one pixel, or of one block of 4 x 4, become RGBA.
enum Format {
    Plain(usize, fn(&[u8]) -> [u8; 4]),
    Blocks(usize, fn(&[u8], &mut [u8], usize)),
}

fn format(number: i64) -> Result<Format, String> {
    Ok(match number {
        1 => Format::Plain(1, |p| [255, 255, 255, p[0]]),
        3 => Format::Plain(3, |p| [p[0], p[1], p[2], 255]),
        4 => Format::Plain(4, |p| [p[0], p[1], p[2], p[3]]),
        5 => Format::Plain(4, |p| [p[1], p[2], p[3], p[0]]),
        10 => Format::Blocks(8, bcdec_rs::bc1),
        12 => Format::Blocks(16, bcdec_rs::bc3),
        14 => Format::Plain(4, |p| [p[2], p[1], p[0], p[3]]),
        17 => {
            Format::Plain(8, |p| from_linear(p.as_chunks().0.iter().map(|own| half::f16::from_le_bytes(*own).to_f32())))
        }
        20 => Format::Plain(16, |p| from_linear(p.as_chunks().0.iter().map(|own| f32::from_le_bytes(*own)))),
        25 => Format::Blocks(16, bcdec_rs::bc7),
        63 => Format::Plain(1, |p| [p[0], 0, 0, 255]),
        _ => return Err(format!("its pixels are in Unity's format {number}, which is not read (save it as PNG)")),
    })
}

fn from_linear(mut channels: impl Iterator<Item = f32>) -> [u8; 4] {
    let [red, green, blue, alpha] = [(); 4].map(|()| channels.next().unwrap_or(0.0));
    let [red, green, blue] = [red, green, blue].map(Color::srgb_from_linear);
    [red, green, blue, alpha].map(|own| (own * 255.0).round() as u8)
}

impl Format {
    fn bytes(&self, width: usize, height: usize) -> usize {
        match self {
            Self::Plain(size, _) => width * height * size,
            Self::Blocks(size, _) => width.div_ceil(BLOCK_SIDE) * height.div_ceil(BLOCK_SIDE) * size,
        }
    }

    /// In the order in which they are stored.
    fn rows(&self, bytes: &[u8], width: usize, height: usize) -> Vec<Vec<u8>> {
        let (size, decode) = match *self {
            Self::Plain(size, pixel) => {
                return bytes.chunks(width * size).map(|row| row.chunks(size).flat_map(pixel).collect()).collect();
            }
            Self::Blocks(size, decode) => (size, decode),
        };
        let (columns, pitch) = (width.div_ceil(BLOCK_SIDE), width.next_multiple_of(BLOCK_SIDE) * 4);
        let band = |blocks: &[u8]| {
            let mut band = vec![0; pitch * BLOCK_SIDE];
            blocks
                .chunks(size)
                .enumerate()
                .for_each(|(at, block)| decode(block, &mut band[at * BLOCK_SIDE * 4..], pitch));
            band.chunks(pitch).map(|row| row[..width * 4].to_vec()).collect::<Vec<_>>()
        };
        bytes.chunks(columns * size).flat_map(band).take(height).collect()
    }
}

/// A cubemap's faces come one below the other. Unlike other textures, they are stored top row first.
pub(super) fn serialized_pixels(fields: &Value, faces: usize) -> Result<Pixels, String> {
    let (width, height) = (fields["m_Width"].size(), fields["m_Height"].size());
    IMAGE_SIDE.check("it", width.max(height))?;
    let format = format(fields["m_TextureFormat"].int_or(0))?;
    let (bytes, face_size) = (fields["_typelessdata"].or(&fields["image data"]).bytes(), format.bytes(width, height));
    if face_size == 0 || bytes.len() / faces < face_size {
        return Err("its pixels are missing or cut short".into());
    }
    let stored = bytes.chunks_exact(bytes.len() / faces).take(faces);
    let mut rows: Vec<Vec<u8>> = stored.flat_map(|face| format.rows(&face[..face_size], width, height)).collect();
    if faces == 1 {
        rows.reverse();
    }
    Pixels::new(UVec2::new(width as u32, rows.len() as u32), rows.concat()).map_err(|error| error.to_string())
}
