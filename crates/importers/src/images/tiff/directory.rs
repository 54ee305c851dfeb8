//! The tags of a TIFF file's first image. What the decoder does not know is rewritten here as something that it does.

pub const WIDTH: u32 = 256;
pub const BITS_PER_SAMPLE: u32 = 258;
pub const COMPRESSION: u32 = 259;
pub const INTERPRETATION: u32 = 262;
const SHORT: u32 = 3;
const LONG: u32 = 4;
const ENTRY_BYTES: usize = 12;

/// A whole file, other than a BigTIFF.
pub struct Directory {
    pub bytes: Vec<u8>,
}

impl Directory {
    fn is_big_endian(&self) -> bool {
        self.bytes.starts_with(b"MM")
    }

    fn number(&self, at: usize, length: usize) -> Option<u32> {
        let (digits, append) =
            (self.bytes.get(at..)?.get(..length)?, |value: u32, &byte: &u8| value << 8 | u32::from(byte));
        Some(if self.is_big_endian() { digits.iter().fold(0, append) } else { digits.iter().rfold(0, append) })
    }

    fn digits(&self, value: u32, length: usize) -> Vec<u8> {
        if self.is_big_endian() {
            value.to_be_bytes()[4 - length..].into()
        } else {
            value.to_le_bytes()[..length].into()
        }
    }

    fn entry(&self, tag: u32) -> Option<usize> {
        let directory = self.number(4, 4)? as usize;
        let mut entries = (0..self.number(directory, 2)? as usize).map(|index| directory + 2 + index * ENTRY_BYTES);
        entries
            .find(|&entry| self.number(entry, 2) == Some(tag))
            .filter(|entry| entry + ENTRY_BYTES <= self.bytes.len())
    }

    pub fn values(&self, tag: u32) -> Option<Vec<u32>> {
        let entry = self.entry(tag)?;
        let (length, count) = (if self.number(entry + 2, 2)? == SHORT { 2 } else { 4 }, self.number(entry + 4, 4)?);
        let start = if count as usize <= 4 / length { entry + 8 } else { self.number(entry + 8, 4)? as usize };
        (0..count as usize).map(|index| self.number(start + index * length, length)).collect()
    }

    pub fn value(&self, tag: u32) -> Option<u32> {
        self.values(tag)?.first().copied()
    }

    /// Replaces the values of a tag that the file has.
    pub fn set(&mut self, tag: u32, values: &[u32]) -> Option<()> {
        let (entry, end) = (self.entry(tag)?, u32::try_from(self.bytes.len()).ok()?);
        let (kind, field) = match *values {
            [short @ ..=0xFFFF] => (SHORT, [self.digits(short, 2), vec![0; 2]].concat()),
            [long] => (LONG, self.digits(long, 4)),
            _ => {
                let list: Vec<u8> = values.iter().flat_map(|&value| self.digits(value, 4)).collect();
                self.bytes.try_reserve_exact(list.len()).ok()?;
                self.bytes.extend(list);
                (LONG, self.digits(end, 4))
            }
        };
        let fields = [self.digits(kind, 2), self.digits(values.len() as u32, 4), field].concat();
        self.bytes[entry + 2..entry + ENTRY_BYTES].copy_from_slice(&fields);
        Some(())
    }
}
