//! A PLY file's header and numbers. `ply-rs-bw` reads the header. It would refuse a file for one `nan` in the rest.

use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::{DefaultElement, ElementDef, Encoding, Header, PropertyType, ScalarType};
use resobridge_scene::limits::Limit;

use crate::names;

const HEADER: Limit = Limit::bytes(1 << 20);
const LIST: Limit = Limit::new(64_000_000, "numbers in one list");
const KEYWORDS: [&str; 5] = ["ply", "format", "element", "property", "end_header"];
const CUT_SHORT: &str = "the file is cut short (export it again)";

/// What follows the header.
pub struct Rows<'a> {
    rest: &'a [u8],
    encoding: Encoding,
}

/// The header's comments are all of its lines that declare nothing, whole.
pub fn open(bytes: &[u8]) -> Result<(Header, Rows<'_>), String> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start();
    if !bytes.get(..3).is_some_and(|word| word.eq_ignore_ascii_case(b"ply")) {
        return Err("it does not start with `ply`, so it is not PLY, or not in UTF-8".into());
    }
    // Binary data may start with the other one.
    let line_end = if bytes.get(3) == Some(&b'\r') && bytes.get(4) != Some(&b'\n') { b'\r' } else { b'\n' };
    let (mut declarations, mut comments, mut length) = (String::new(), Vec::new(), 0);
    for line in bytes.split_inclusive(|&byte| byte == line_end) {
        length += line.len();
        HEADER.check("its header", length)?;
        let line = names::text(line.trim_ascii());
        let keyword = line.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        if !KEYWORDS.contains(&keyword.as_str()) {
            comments.push(line.into_owned());
            continue;
        }
        // The parser knows no names with other signs, and none of those are read.
        let plain = |letter: char| {
            if letter.is_ascii_alphanumeric() || letter.is_ascii_whitespace() || keyword == "format" {
                letter.to_ascii_lowercase()
            } else {
                '_'
            }
        };
        declarations.extend(line.chars().map(plain).chain(['\n']));
        if keyword == "end_header" {
            let parsed = Parser::<DefaultElement>::new().read_header(&mut Reader::new(declarations.as_bytes()));
            let explain = |error: String| {
                format!("its header is invalid: {}", error.lines().take(2).collect::<String>().replace('\t', " "))
            };
            let header = Header { comments, ..parsed.map_err(|error| explain(error.to_string()))? };
            let rows = Rows { rest: &bytes[length..], encoding: header.encoding };
            return Ok((header, rows));
        }
    }
    Err(CUT_SHORT.into())
}

impl Rows<'_> {
    /// Shows `take` each row of the element: for each property, its number or its list.
    pub fn read(
        &mut self,
        element: &ElementDef,
        mut take: impl FnMut(&[Vec<f64>]) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut row = vec![Vec::new(); element.properties.len()];
        for number in (1..=element.count).take_while(|_| !element.properties.is_empty()) {
            let place = |cause: String| format!("at {} {number} of {}, {cause}", element.name, element.count);
            for (property, values) in element.properties.values().zip(&mut row) {
                self.property(&property.data_type, values).map_err(place)?;
            }
            take(&row)?;
        }
        Ok(())
    }

    fn property(&mut self, kind: &PropertyType, values: &mut Vec<f64>) -> Result<(), String> {
        let (count, kind) = match kind {
            PropertyType::Scalar(kind) => (1, kind),
            PropertyType::List(length, kind) => (self.number(length).ok_or(CUT_SHORT)? as usize, kind),
        };
        LIST.check("it", count)?;
        values.clear();
        for _ in 0..count {
            values.push(self.number(kind).ok_or(CUT_SHORT)?);
        }
        Ok(())
    }

    fn number(&mut self, kind: &ScalarType) -> Option<f64> {
        if self.encoding == Encoding::Ascii {
            let text = self.rest.trim_ascii_start();
            let word;
            (word, self.rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
            let parse = |word: &str| word.parse().or_else(|_| word.replace(',', ".").parse()).ok();
            return (!word.is_empty()).then(|| str::from_utf8(word).ok().and_then(parse).unwrap_or(f64::NAN));
        }
        Some(match kind {
            ScalarType::Char => i8::from_le_bytes(self.bytes()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.bytes()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.bytes()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.bytes()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.bytes()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.bytes()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.bytes()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.bytes()?),
        })
    }

    /// The lowest first.
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut bytes), rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        if self.encoding == Encoding::BinaryBigEndian {
            bytes.reverse();
        }
        Some(bytes)
    }
}
