//! TIFF files with a palette, which the decoder does not know. It is handed their indices as a grey image.

use glam::UVec2;

const WIDTH: u32 = 256;
const HEIGHT: u32 = 257;
const BITS_PER_SAMPLE: u32 = 258;
const INTERPRETATION: u32 = 262;
const COLOR_MAP: u32 = 320;
const GREY: u32 = 1;
const PALETTE: u32 = 3;
const SHORT: u32 = 3;
const ENTRY_BYTES: usize = 12;

pub struct Paletted<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
    pub size: UVec2,
    bits: u32,
}

impl<'a> Paletted<'a> {
    /// `None` for any other TIFF file.
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        let file = Self { bytes, is_big_endian: bytes.starts_with(b"MM"), size: UVec2::ZERO, bits: 0 };
        file.value(INTERPRETATION).filter(|&kind| kind == PALETTE)?;
        let bits = Some(file.value(BITS_PER_SAMPLE).unwrap_or(1)).filter(|bits| [1, 2, 4, 8].contains(bits))?;
        Some(Self { size: UVec2::new(file.value(WIDTH)?, file.value(HEIGHT)?), bits, ..file })
    }

    fn number(&self, at: usize, length: usize) -> Option<u32> {
        let (digits, append) =
            (self.bytes.get(at..)?.get(..length)?, |value: u32, &byte: &u8| value << 8 | u32::from(byte));
        Some(if self.is_big_endian { digits.iter().fold(0, append) } else { digits.iter().rfold(0, append) })
    }

    /// Where the first image's entry for `tag` has its value or its offset, and in how many bytes a single value is.
    fn place(&self, tag: u32) -> Option<(usize, usize)> {
        let directory = self.number(4, 4)? as usize;
        let mut entries = (0..self.number(directory, 2)? as usize).map(|index| directory + 2 + index * ENTRY_BYTES);
        let entry = entries.find(|&entry| self.number(entry, 2) == Some(tag))?;
        self.number(entry + 8, 4)?;
        Some((entry + 8, if self.number(entry + 2, 2)? == SHORT { 2 } else { 4 }))
    }

    fn value(&self, tag: u32) -> Option<u32> {
        self.place(tag).and_then(|(at, length)| self.number(at, length))
    }

    fn row_bytes(&self) -> u32 {
        self.size.x.div_ceil(8 / self.bits)
    }

    /// The same file, with each byte of indices as one grey pixel.
    pub fn as_grey(&self) -> Vec<u8> {
        let mut grey = self.bytes.to_vec();
        for (tag, value) in [(INTERPRETATION, GREY), (BITS_PER_SAMPLE, 8), (WIDTH, self.row_bytes())] {
            let Some((at, length)) = self.place(tag) else { continue };
            grey[at..at + length].copy_from_slice(&value.to_le_bytes()[..length]);
            if self.is_big_endian {
                grey[at..at + length].reverse();
            }
        }
        grey
    }

    /// RGBA for the pixels of [`as_grey`](Self::as_grey). The map lists all reds, greens and blues, in 16 bits.
    pub fn colors(&self, grey: &[u8]) -> Option<Vec<u8>> {
        let (map, count, bits) =
            (self.number(self.place(COLOR_MAP)?.0, 4)? as usize, 1 << self.bits, self.bits as usize);
        let channel =
            |index: usize, channel: usize| Some((self.number(map + 2 * (channel * count + index), 2)? >> 8) as u8);
        let color = |index| Some([channel(index, 0)?, channel(index, 1)?, channel(index, 2)?, u8::MAX]);
        let palette: Vec<[u8; 4]> = (0..count).map(color).collect::<Option<_>>()?;
        let index = move |row: &[u8], x: usize| usize::from(row[x * bits / 8] >> (8 - bits - x * bits % 8)) % count;
        let rows = grey.chunks_exact(self.row_bytes() as usize);
        Some(
            rows.flat_map(|row| (0..self.size.x as usize).map(move |x| index(row, x)))
                .flat_map(|own| palette[own])
                .collect(),
        )
    }
}
