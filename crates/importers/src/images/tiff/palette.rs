//! TIFF files with a palette, which the decoder does not know. It is handed their indices as a grey image.

use super::directory::{BITS_PER_SAMPLE, Directory, INTERPRETATION, WIDTH};

/// As an interpretation.
pub const PALETTE: u32 = 3;
const GREY: u32 = 1;
const COLOR_MAP: u32 = 320;

pub struct Palette {
    colors: Vec<[u8; 4]>,
    bits: u32,
}

impl Palette {
    /// Makes each byte of the file's indices one grey pixel. `None` for any other TIFF file.
    pub fn take(file: &mut Directory) -> Option<Result<Self, &'static str>> {
        file.value(INTERPRETATION).filter(|&kind| kind == PALETTE)?;
        let bits = Some(file.value(BITS_PER_SAMPLE).unwrap_or(1)).filter(|bits| [1, 2, 4, 8].contains(bits))?;
        // The map lists all reds, greens and blues, in 16 bits.
        let (map, count) = (file.values(COLOR_MAP).unwrap_or_default(), 1 << bits);
        if map.len() < 3 * count {
            return Some(Err("its palette is missing or cut short"));
        }
        let color =
            |index| [map[index], map[count + index], map[2 * count + index], 0xFFFF].map(|own| (own >> 8) as u8);
        for (tag, value) in
            [(WIDTH, file.value(WIDTH)?.div_ceil(8 / bits)), (INTERPRETATION, GREY), (BITS_PER_SAMPLE, 8)]
        {
            file.set(tag, &[value]);
        }
        Some(Ok(Self { colors: (0..count).map(color).collect(), bits }))
    }

    /// The columns and colours of the pixels that the grey one in column `x` stands for.
    pub fn pixels(&self, x: u32, grey: u8) -> impl Iterator<Item = (u32, [u8; 4])> {
        let count = 8 / self.bits;
        let index = move |place: u32| usize::from(grey >> (8 - self.bits * (place + 1))) % self.colors.len();
        (0..count).map(move |place| (x * count + place, self.colors[index(place)]))
    }
}
