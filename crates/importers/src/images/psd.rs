//! The flattened picture at the end of a Photoshop file. `zune-psd` misreads uncompressed and 16-bit ones.

use std::io::{self, Read};

use glam::UVec2;

use super::{Reader, rgba};

pub(super) const SIGNATURE: &[u8] = b"8BPS\0\x01";
const HEADER_BYTES: usize = 26;
const GREY: usize = 1;
const RGB: usize = 3;
const CUT_SHORT: &str = "it is damaged or cut short";

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..)?.get(..length)?.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

pub(super) fn size(header: &[u8]) -> Option<UVec2> {
    Some(UVec2::new(number(header, 18, 4)? as u32, number(header, 14, 4)? as u32))
}

/// The channel after the colours is taken as alpha.
pub(super) fn decode(mut reader: Reader) -> Result<(UVec2, Vec<u8>), String> {
    let header: [u8; HEADER_BYTES] = next(&mut reader).map_err(|_| CUT_SHORT)?;
    let (Some(depth @ (8 | 16)), Some(colors @ (GREY | RGB))) = (number(&header, 22, 2), number(&header, 24, 2)) else {
        return Err("it is not RGB or greyscale with 8 or 16 bits (save it as such)".into());
    };
    let (size, stored) = size(&header).zip(number(&header, 12, 2).filter(|all| *all >= colors)).ok_or(CUT_SHORT)?;
    let is_packed = skip_to_picture(&mut reader, stored * size.y as usize).map_err(|_| CUT_SHORT)?;
    let (width, step, mut pixels) = (size.x as usize, depth / 8, rgba::blank(size)?);
    pixels.fill(u8::MAX);
    let planes: &[_] = if colors == RGB { &[0..1, 1..2, 2..3, 3..4] } else { &[0..3, 3..4] };
    let mut unused = Vec::new();
    for channels in planes.iter().take(stored) {
        for row in pixels.as_chunks_mut::<4>().0.chunks_mut(width.max(1)) {
            fill(&mut unused, width * step, &mut reader, is_packed).map_err(|_| CUT_SHORT)?;
            for (pixel, sample) in row.iter_mut().zip(unused.chunks(step)) {
                pixel[channels.clone()].fill(sample[0]);
            }
            unused.drain(..width * step);
        }
    }
    Ok((size, pixels))
}

fn next<const N: usize>(reader: &mut Reader) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

/// Returns whether the picture is packed.
fn skip_to_picture(reader: &mut Reader, rows: usize) -> io::Result<bool> {
    // Colour tables, resources and layers come first, each after its length.
    for _ in 0..3 {
        let length = u32::from_be_bytes(next(reader)?);
        reader.seek_relative(length.into())?;
    }
    match u16::from_be_bytes(next(reader)?) {
        0 => Ok(false),
        1 => reader.seek_relative(2 * rows as i64).map(|()| true),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

/// Reads on until there are at least `length` bytes, undoing PackBits run-length coding.
fn fill(bytes: &mut Vec<u8>, length: usize, reader: &mut Reader, is_packed: bool) -> io::Result<()> {
    while bytes.len() < length {
        let start = bytes.len();
        match if is_packed { Some(usize::from(u8::from_be_bytes(next(reader)?))) } else { None } {
            Some(128) => {}
            Some(run @ 129..) => bytes.resize(start + 257 - run, u8::from_be_bytes(next(reader)?)),
            literal => {
                bytes.resize(literal.map_or(length, |count| start + count + 1), 0);
                reader.read_exact(&mut bytes[start..])?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Two pixels in a row.
    fn file(channels: u8, depth: u8, mode: u8, picture: &[u8]) -> Vec<u8> {
        let header = [0, channels, 0, 0, 0, 1, 0, 0, 0, 2, 0, depth, 0, mode];
        [SIGNATURE, &[0; 6], &header, &[0; 4], &[0, 0, 0, 1, 99], &[0; 4], picture].concat()
    }

    #[test]
    fn planes_become_pixels() {
        let pixels = |file: Vec<u8>| decode(super::super::reader(io::Cursor::new(file))).map(|(_, rgba)| rgba);
        assert_eq!(pixels(file(3, 8, 3, &[0, 0, 1, 2, 3, 4, 5, 6])), Ok(vec![1, 3, 5, 255, 2, 4, 6, 255]));
        assert_eq!(pixels(file(1, 16, 1, &[0, 0, 7, 1, 9, 1])), Ok(vec![7, 7, 7, 255, 9, 9, 9, 255]));
        let packed = [0, 1, 0, 2, 0, 3, 255, 8, 1, 10, 20];
        assert_eq!(pixels(file(2, 8, 1, &packed)), Ok(vec![8, 8, 8, 10, 8, 8, 8, 20]));
        assert_eq!(pixels(file(2, 8, 1, &packed[..10])), Err(CUT_SHORT.into()));
    }
}
