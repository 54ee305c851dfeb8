//! LZW from before TIFF 5, whose codes have their lowest bit first. The decoder is handed the data uncompressed.

use std::io::{Read, Seek};

use tiff::decoder::Decoder;
use tiff::tags::Tag;
use weezl::{BitOrder, LzwStatus};

use super::CUT_SHORT;
use super::directory::{COMPRESSION, Directory};

const LZW: u32 = 5;
const UNCOMPRESSED: u32 = 1;
/// The tags for where the strips are and how long, and the same for tiles.
const PIECES: [[u16; 2]; 2] = [[273, 279], [324, 325]];

/// It starts with the code that clears the table, which in the other order of bits starts with a 1.
pub fn is_used(decoder: &mut Decoder<impl Read + Seek>) -> bool {
    let mut first =
        |[offsets, _]: [u16; 2]| decoder.get_tag_u64_vec(Tag::from_u16_exhaustive(offsets)).ok()?.first().copied();
    let Some(start) = PIECES.into_iter().find_map(&mut first) else { return false };
    decoder.get_tag_u32(Tag::Compression).is_ok_and(|kind| kind == LZW)
        && decoder.goto_offset_u64(start).is_ok()
        && decoder.read_byte().is_ok_and(|byte| byte == 0)
        && decoder.read_byte().is_ok_and(|byte| byte & 1 == 1)
}

/// Appends the strips or tiles uncompressed, and points the file at those.
pub fn unpack(file: &mut Directory, most_bytes: usize) -> Result<(), String> {
    let listed = |tags: [u16; 2]| Some((tags, file.values(tags[0].into())?, file.values(tags[1].into())?));
    let (tags, mut offsets, mut lengths) = PIECES.into_iter().find_map(listed).ok_or(CUT_SHORT)?;
    let (end, mut buffer) = (file.bytes.len().saturating_add(most_bytes).min(u32::MAX as usize), vec![0; 1 << 16]);
    for (offset, length) in offsets.iter_mut().zip(&mut lengths) {
        let (start, mut packed) = (file.bytes.len(), *offset as usize..*offset as usize + *length as usize);
        let mut decoder = weezl::decode::Decoder::new(BitOrder::Lsb, 8);
        loop {
            let step = decoder.decode_bytes(file.bytes.get(packed.clone()).ok_or(CUT_SHORT)?, &mut buffer);
            packed.start += step.consumed_in;
            if file.bytes.len() + step.consumed_out > end {
                return Err(CUT_SHORT.into());
            }
            file.bytes.try_reserve(step.consumed_out).map_err(|_| resobridge_scene::memory::refusal().to_string())?;
            file.bytes.extend(&buffer[..step.consumed_out]);
            if !matches!(step.status.map_err(|_| CUT_SHORT)?, LzwStatus::Ok) {
                break;
            }
        }
        (*offset, *length) = (start as u32, (file.bytes.len() - start) as u32);
    }
    let changes = [(tags[0].into(), offsets), (tags[1].into(), lengths), (COMPRESSION, vec![UNCOMPRESSED])];
    Ok(changes.iter().try_for_each(|(tag, values)| file.set(*tag, values)).ok_or(CUT_SHORT)?)
}
