//! PNG files, a row at a time. `image` would hold the whole picture at its own depth first.

use glam::UVec2;
use png::{BitDepth, Decoder, DecodingError, InterlaceInfo, Transformations};
use resobridge_scene::memory;

use super::{Reader, rgba};

pub fn decode(reader: Reader) -> Result<(UVec2, Vec<u8>), String> {
    let mut decoder = Decoder::new(reader);
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let mut rows = decoder.read_info().map_err(explain)?;
    let (size, (color, depth)) = (UVec2::from(rows.info().size()), rows.output_color_type());
    let (channels, stride) = (color.samples(), 4 * size.x as usize);
    let mut pixels = memory::reserved(rgba::length(size)?).map_err(|error| error.to_string())?;
    let (mut bytes, mut widened) = (Vec::new(), Vec::new());
    while let Some(row) = rows.next_interlaced_row().map_err(explain)? {
        let stored = if depth == BitDepth::Sixteen {
            bytes.clear();
            bytes.extend(row.data().as_chunks().0.iter().map(|pair| rgba::byte_from_short(u16::from_be_bytes(*pair))));
            &bytes
        } else {
            row.data()
        };
        widened.resize(stored.len() / channels * 4, 0);
        rgba::widen(stored, channels, &mut widened);
        if let InterlaceInfo::Adam7(pass) = row.interlace() {
            pixels.resize(stride * size.y as usize, 0);
            png::expand_interlaced_row(&mut pixels, stride, &widened, pass, 32);
        } else {
            pixels.extend_from_slice(&widened);
        }
    }
    Ok((size, pixels))
}

fn explain(error: DecodingError) -> String {
    format!("it is damaged or cut short ({error})")
}
