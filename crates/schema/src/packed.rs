//! The form in which a program embeds a schema: its text in separately compressed pages, so that a process pays
//! only for the few types that it asks about.
//!
//! The bytes are a series of length-prefixed records: the two versions, all names (compressed), and then for each
//! page its first name and its text (compressed). They are made at build time and are never input.

use std::io::{self, Write};
use std::sync::OnceLock;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use crate::schema::Store;
use crate::{Schema, TypeDef, text};

const TYPES_PER_PAGE: usize = 32;
const INTACT: &str = "the embedded schema was packed at build time";

/// Compresses a schema for [`Schema::from_packed`].
pub fn pack(schema: &Schema) -> io::Result<Vec<u8>> {
    let mut records: Vec<Vec<u8>> = vec![schema.resonite_version().into(), schema.link_version().into()];
    records.push(deflate(&schema.names().collect::<Vec<_>>().join("\n"))?);
    for page in schema.types().collect::<Vec<_>>().chunks(TYPES_PER_PAGE) {
        records.push(page[0].name.clone().into());
        records.push(deflate(&page.iter().map(ToString::to_string).collect::<String>())?);
    }
    let mut packed = Vec::new();
    for record in records {
        packed.extend((record.len() as u64).to_le_bytes());
        packed.extend(record);
    }
    Ok(packed)
}

impl Schema {
    /// Opens what [`pack`] made. Panics, at once or later, on anything else.
    #[doc(hidden)]
    pub fn from_packed(mut bytes: &'static [u8]) -> Self {
        let records: Vec<&[u8]> = std::iter::from_fn(|| {
            let (length, rest) = bytes.split_first_chunk()?;
            let (record, rest) = rest.split_at(u64::from_le_bytes(*length) as usize);
            bytes = rest;
            Some(record)
        })
        .collect();
        let text = |record| str::from_utf8(record).expect(INTACT);
        let page = |pair: &[&'static [u8]]| Page { first: text(pair[0]), text: pair[1], types: OnceLock::new() };
        let packed = Packed { names: records[2], pages: records[3..].chunks(2).map(page).collect() };
        Self::with_store(text(records[0]), text(records[1]), Store::Packed(packed))
    }
}

pub(crate) struct Packed {
    names: &'static [u8],
    pages: Vec<Page>,
}

struct Page {
    first: &'static str,
    text: &'static [u8],
    types: OnceLock<Vec<TypeDef>>,
}

impl Packed {
    pub(crate) fn page_for(&self, name: &str) -> &[TypeDef] {
        let not_after = self.pages.partition_point(|page| page.first <= name);
        self.pages[..not_after].last().map_or(&[], Page::types)
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &TypeDef> {
        self.pages.iter().flat_map(Page::types)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        inflate(self.names).lines().map(str::to_owned).collect()
    }
}

impl Page {
    fn types(&self) -> &[TypeDef] {
        self.types.get_or_init(|| text::read_types(text::lines(&inflate(self.text))).expect(INTACT))
    }
}

fn deflate(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}

fn inflate(bytes: &[u8]) -> String {
    io::read_to_string(DeflateDecoder::new(bytes)).expect(INTACT)
}
