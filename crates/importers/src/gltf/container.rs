//! From a file's bytes to its JSON and binary chunk.

use bytes::Bytes;

use super::json::{Asset, Document};
use super::odd_values::{self, OddValues};
use super::{Result, budget};

const HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

/// The content decides between text and GLB, since downloads are often misnamed.
pub fn parse(file: &Bytes, odd: &mut OddValues) -> Result<(Document, Option<Bytes>)> {
    crate::lfs::refuse_stub(file)?;
    if file.is_empty() {
        return Err("the file is empty".into());
    }
    let (json, binary) = if file.starts_with(b"glTF") { split_glb(file)? } else { (file.clone(), None) };
    Ok((parse_json(&json, odd)?, binary))
}

#[derive(serde::Deserialize)]
struct Outline {
    asset: Asset,
}

fn parse_json(json: &[u8], odd: &mut OddValues) -> Result<Document> {
    budget::check_json(json)?;
    let text = match str::from_utf8(json) {
        Ok(text) => text.into(),
        // Some exporters write names in their system's encoding.
        Err(_) if json.trim_ascii_start().starts_with(b"{") && json.get(1) != Some(&0) => String::from_utf8_lossy(json),
        Err(error) => {
            let offset = error.valid_up_to();
            return Err(format!("it is neither GLB nor JSON in UTF-8, as glTF requires (see offset {offset})"));
        }
    };
    // Some exporters pad the JSON chunk with zeros instead of spaces.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
    let document = serde_json::from_str(text).or_else(|error| read_around_faults(text, &error, odd))?;
    check_version(&document.asset.as_ref().ok_or("the JSON has no \"asset\", so it is not glTF 2.0")?.version)?;
    Ok(document)
}

fn read_around_faults(text: &str, error: &serde_json::Error, odd: &mut OddValues) -> Result<Document> {
    let text = odd_values::tidy(text);
    // glTF 1.0 has objects where 2.0 has arrays, so it fails before its version is seen.
    let outline: Outline = serde_json::from_str(&text).map_err(|_| format!("invalid glTF JSON: {error}"))?;
    check_version(&outline.asset.version)?;
    odd.document(&text)
}

fn check_version(version: &serde_json::Value) -> Result<()> {
    let version = version.as_str().map_or_else(|| version.to_string(), str::to_owned);
    if version.split('.').next() == Some("2") { Ok(()) } else { Err(wrong_version(&version)) }
}

fn wrong_version(version: &str) -> String {
    format!("it is glTF version {version}, and only version 2 is supported (export it again as glTF 2.0)")
}

fn split_glb(file: &Bytes) -> Result<(Bytes, Option<Bytes>)> {
    let cut_short = |needed: usize| format!("the GLB is cut short: it ends at offset {} of {needed}", file.len());
    let word = |offset: usize| {
        let bytes = file.get(offset..).and_then(<[u8]>::first_chunk).ok_or_else(|| cut_short(offset + 4));
        bytes.map(|bytes| u32::from_le_bytes(*bytes) as usize)
    };
    let (version, length) = (word(4)?, word(8)?);
    if version != 2 {
        return Err(wrong_version(&version.to_string()));
    }
    if length > file.len() {
        return Err(cut_short(length));
    }
    let (mut json, mut binary, mut offset) = (None, None, HEADER_BYTES);
    while offset + CHUNK_HEADER_BYTES <= length {
        let start = offset + CHUNK_HEADER_BYTES;
        let end = start.saturating_add(word(offset)?);
        if end > file.len() {
            return Err(format!("the GLB chunk at offset {offset} runs past the end of the file"));
        }
        match &file[offset + 4..start] {
            b"JSON" if json.is_none() => json = Some(file.slice(start..end)),
            b"BIN\0" if binary.is_none() => binary = Some(file.slice(start..end)),
            _ => {}
        }
        offset = end;
    }
    Ok((json.ok_or_else(|| format!("the GLB has no JSON chunk at offset {HEADER_BYTES}"))?, binary))
}
