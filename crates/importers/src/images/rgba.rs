//! The one buffer that an image is decoded into. The largest takes 1 GiB, so there is no room for a second.

use glam::UVec2;
use resobridge_scene::limits::IMAGE_SIDE;
use resobridge_scene::memory;

/// Zeros for the four channels of each pixel.
pub fn blank<T: bytemuck::Zeroable>(size: UVec2) -> Result<Vec<T>, String> {
    memory::zeroed(length(size)?).map_err(|error| error.to_string())
}

/// The number of channels in all.
pub fn length(size: UVec2) -> Result<usize, String> {
    IMAGE_SIDE.check("it", size.max_element())?;
    Ok(size.x as usize * size.y as usize * 4)
}

/// See [`memory::check`].
pub fn check_room(bytes: usize) -> Result<(), String> {
    memory::check(bytes).map_err(|error| error.to_string())
}

/// Fills `rgba` from pixels of grey, grey and alpha, RGB or RGBA.
pub fn widen(stored: &[u8], channels: usize, rgba: &mut [u8]) {
    fn each<const N: usize>(stored: &[u8], rgba: &mut [u8], widened: impl Fn([u8; N]) -> [u8; 4]) {
        rgba.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0).for_each(|(to, from)| *to = widened(*from));
    }
    match channels {
        1 => each(stored, rgba, |[grey]| [grey, grey, grey, u8::MAX]),
        2 => each(stored, rgba, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => {
            // Four pixels as whole words take a third of the time.
            let ((fours, rest), (wide_fours, wide_rest)) = (stored.as_chunks::<12>(), rgba.as_chunks_mut::<16>());
            for (to, from) in wide_fours.iter_mut().zip(fours) {
                let word = |at: usize| u32::from_le_bytes([from[at], from[at + 1], from[at + 2], from[at + 3]]);
                *to = bytemuck::cast([word(0), word(3), word(6), word(8) >> 8].map(|own| (own | 0xFF << 24).to_le()));
            }
            each(rest, wide_rest, |[red, green, blue]| [red, green, blue, u8::MAX]);
        }
        _ => rgba.copy_from_slice(stored),
    }
}

/// Spreads narrower pixels, which lie packed at the start of `rgba`, over all of it.
pub fn widen_in_place<T: Copy>(rgba: &mut [T], width: usize, channels: usize, widen: impl Fn(&[T], &mut [T])) {
    if channels == 4 || width == 0 {
        return;
    }
    let mut stored = Vec::new();
    for row in (0..rgba.len() / (4 * width)).rev() {
        rgba[row * width * channels..][..width * channels].clone_into(&mut stored);
        widen(&stored, &mut rgba[row * width * 4..][..width * 4]);
    }
}

/// The nearest of 256 levels.
pub fn byte_from_short(value: u16) -> u8 {
    ((u32::from(value) + 128) / 257) as u8
}
