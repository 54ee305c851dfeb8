//! The flattened picture at the end of a Photoshop file. `zune-psd` misreads uncompressed and 16-bit ones.

use glam::UVec2;

pub(super) const SIGNATURE: &[u8] = b"8BPS\0\x01";
const HEADER_BYTES: usize = 26;
const GREY: usize = 1;
const RGB: usize = 3;

fn number(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..)?.get(..length)?.iter().fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

pub(super) fn size(header: &[u8]) -> Option<UVec2> {
    Some(UVec2::new(number(header, 18, 4)? as u32, number(header, 14, 4)? as u32))
}

/// The channel after the colours is taken as alpha.
pub(super) fn decode(bytes: &[u8]) -> Result<(UVec2, Vec<u8>), &'static str> {
    let (Some(depth @ (8 | 16)), Some(colors @ (GREY | RGB))) = (number(bytes, 22, 2), number(bytes, 24, 2)) else {
        return Err("it is not RGB or greyscale with 8 or 16 bits (save it as such)");
    };
    let read = || {
        let (size, stored) = (size(bytes)?, number(bytes, 12, 2).filter(|channels| *channels >= colors)?);
        let (count, step) = (size.x as usize * size.y as usize, depth / 8);
        let channels = stored.min(colors + 1);
        // Colour tables, resources and layers come first, each after its length.
        let start = (0..3).try_fold(HEADER_BYTES, |at, _| number(bytes, at, 4)?.checked_add(at + 4))?;
        let planes = match number(bytes, start, 2)? {
            0 => bytes[start + 2..].get(..count * step * channels)?.to_vec(),
            1 => unpack(bytes.get(start + 2 + 2 * stored * size.y as usize..)?, count * step * channels)?,
            _ => return None,
        };
        let order = if colors == RGB { [0, 1, 2, 3] } else { [0, 0, 0, 1] };
        let pixel = |at| order.map(|plane| if plane < channels { planes[(plane * count + at) * step] } else { 255 });
        Some((size, (0..count).flat_map(pixel).collect()))
    };
    read().ok_or("it is damaged or cut short")
}

/// Undoes PackBits run-length coding.
fn unpack(mut packed: &[u8], length: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        let (&control, rest) = packed.split_first()?;
        let used = match usize::from(control) {
            128 => 0,
            literal @ ..128 => {
                bytes.extend(rest.get(..=literal)?);
                literal + 1
            }
            run => {
                bytes.extend(std::iter::repeat_n(rest.first()?, 257 - run));
                1
            }
        };
        packed = &rest[used..];
    }
    Some(bytes)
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
        let pixels = |file: Vec<u8>| decode(&file).map(|(_, rgba)| rgba);
        assert_eq!(pixels(file(3, 8, 3, &[0, 0, 1, 2, 3, 4, 5, 6])), Ok(vec![1, 3, 5, 255, 2, 4, 6, 255]));
        assert_eq!(pixels(file(1, 16, 1, &[0, 0, 7, 1, 9, 1])), Ok(vec![7, 7, 7, 255, 9, 9, 9, 255]));
        let packed = [0, 1, 0, 2, 0, 3, 255, 8, 1, 10, 20];
        assert_eq!(pixels(file(2, 8, 1, &packed)), Ok(vec![8, 8, 8, 10, 8, 8, 8, 20]));
        assert_eq!(pixels(file(2, 8, 1, &packed[..10])), Err("it is damaged or cut short"));
    }
}
