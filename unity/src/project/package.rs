//! A `.unitypackage`: a gzipped tar with one folder per GUID. It is read into memory, and nothing is written.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use indexmap::IndexMap;

use crate::format::Guid;

const MAX_ENTRIES: usize = 1_000_000;
const MAX_UNPACKED_BYTES: u64 = 8 << 30;
/// A package may unpack to this many times its size, plus [`FREE_BYTES`].
const MAX_RATIO: u64 = 100;
const FREE_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Packed {
    /// Where Unity would put it. It is only ever a label.
    pub path: String,
    /// `None` for a folder.
    pub asset: Option<Bytes>,
    pub meta: Option<Bytes>,
}

/// The package's assets, sorted by path.
pub(super) fn unpack(package: &[u8]) -> Result<IndexMap<Guid, Packed>, String> {
    let damaged = |error: io::Error| format!("the package is damaged or cut short ({error})");
    let limit = (package.len() as u64 * MAX_RATIO + FREE_BYTES).min(MAX_UNPACKED_BYTES);
    let mut archive = tar::Archive::new(MultiGzDecoder::new(package).take(limit));
    let mut assets: IndexMap<Guid, Packed> = IndexMap::new();
    for (count, entry) in archive.entries().map_err(damaged)?.enumerate() {
        let mut entry = entry.map_err(damaged)?;
        if entry.raw_file_position().saturating_add(entry.size()) >= limit {
            return Err(format!("the package unpacks to more than the limit of {} MiB for its size", limit >> 20));
        }
        if count >= MAX_ENTRIES {
            return Err(format!("the package has more than the limit of {MAX_ENTRIES} entries"));
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some((folder, part)) = name.trim_start_matches("./").split_once(['/', '\\']) else { continue };
        let is_wanted = entry.header().entry_type().is_file() && matches!(part, "asset" | "asset.meta" | "pathname");
        let Some(guid) = Guid::parse(folder).filter(|_| is_wanted) else { continue };
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).map_err(damaged)?;
        let packed = assets.entry(guid).or_default();
        match part {
            "asset" => packed.asset = Some(bytes.into()),
            "asset.meta" => packed.meta = Some(bytes.into()),
            _ => packed.path = String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().replace('\\', "/"),
        }
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    assets.sort_by(|_, a, _, b| a.path.cmp(&b.path));
    Ok(assets)
}
