//! A `.unitypackage`: a gzipped tar with one folder per GUID.
//!
//! Its files go one after another into a nameless temporary file, so the paths that it gives never reach the disk.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use indexmap::IndexMap;
use resobridge_scene::limits::{PACKAGE_ENTRIES, PACKED_FILE, check_package};
use resobridge_scene::{Asset, AssetError, SourceFile};
use tempfile::SpooledTempFile;

use crate::format::Guid;

/// A package that unpacks to less needs no temporary file.
const IN_MEMORY_BYTES: usize = 64 << 20;
const MAX_PATH_BYTES: u64 = 1024;

#[derive(Default)]
pub(super) struct Packed {
    /// Where Unity would put it. It is only ever a label.
    pub path: String,
    /// `None` for a folder.
    pub asset: Option<Stored>,
    pub meta: Option<Stored>,
}

/// One unpacked file.
#[derive(Clone)]
pub(crate) struct Stored {
    store: Arc<Mutex<SpooledTempFile>>,
    start: u64,
    pub size: u64,
}

impl Stored {
    pub fn read(&self) -> Result<Bytes, AssetError> {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = vec![0; self.size as usize];
        let read = store.seek(SeekFrom::Start(self.start)).and_then(|_| store.read_exact(&mut bytes));
        read.map(|()| bytes.into()).map_err(|error| AssetError::new(format!("cannot read what was unpacked ({error})")))
    }

    /// `asset`, which `open` made of this file, without the file staying in memory until it is decoded.
    pub fn release<T: 'static>(
        &self,
        asset: &Asset<T>,
        open: impl Fn(Bytes) -> Asset<T> + Send + Sync + 'static,
    ) -> Asset<T> {
        let stored = self.clone();
        let reopened = |id| Asset::computed(id, move || open(stored.read()?).load());
        asset.content_id().map_or_else(Asset::unavailable, reopened)
    }
}

/// The package's assets, sorted by path.
pub(super) fn unpack(package: &SourceFile) -> Result<IndexMap<Guid, Packed>, String> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::FileTooLarge => error.to_string(),
        io::ErrorKind::StorageFull => format!("there is no room to unpack it in the temporary folder ({error})"),
        _ => format!("the package is damaged or cut short ({error})"),
    };
    let (packed_bytes, file) = (Cell::new(0), File::open(package.path()).map_err(|error| error.to_string())?);
    let packed = BufReader::new(Counted {
        inner: file,
        total: 0,
        check: |total| {
            packed_bytes.set(total);
            Ok(())
        },
    });
    let check = |total| check_package(total, packed_bytes.get());
    let mut archive = tar::Archive::new(Counted { inner: MultiGzDecoder::new(packed), total: 0, check });
    let store = Arc::new(Mutex::new(SpooledTempFile::new(IN_MEMORY_BYTES)));
    let (mut assets, mut start) = (IndexMap::<Guid, Packed>::new(), 0);
    // Otherwise a long name is read into memory, however long it is. Those that matter here are short.
    for (count, entry) in archive.entries().map_err(failed)?.raw(true).enumerate() {
        let mut entry = entry.map_err(failed)?;
        check_package(entry.raw_file_position().saturating_add(entry.size()), package.size())?;
        if count as u64 >= PACKAGE_ENTRIES.most() {
            return Err(PACKAGE_ENTRIES.refusal("the package"));
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let Some((folder, part)) = name.trim_start_matches("./").split_once(['/', '\\']) else { continue };
        let is_wanted = entry.header().entry_type().is_file() && matches!(part, "asset" | "asset.meta" | "pathname");
        let Some(guid) = Guid::parse(folder).filter(|_| is_wanted) else { continue };
        let packed = assets.entry(guid).or_default();
        if part == "pathname" {
            let mut bytes = Vec::new();
            entry.take(MAX_PATH_BYTES).read_to_end(&mut bytes).map_err(failed)?;
            packed.path = String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().replace('\\', "/");
            continue;
        }
        PACKED_FILE.check(&format!("the package's {name}"), entry.size())?;
        let size = io::copy(&mut entry, &mut *store.lock().unwrap_or_else(PoisonError::into_inner)).map_err(failed)?;
        *if part == "asset" { &mut packed.asset } else { &mut packed.meta } =
            Some(Stored { store: Arc::clone(&store), start, size });
        start += size;
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(failed)?;
    package.check_unchanged().map_err(|error| error.to_string())?;
    assets.sort_by(|_, a, _, b| a.path.cmp(&b.path));
    Ok(assets)
}

/// Shows `check` how much has been read so far.
struct Counted<R, F> {
    inner: R,
    total: u64,
    check: F,
}

impl<R: Read, F: Fn(u64) -> Result<(), String>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.total += length as u64;
        (self.check)(self.total).map(|()| length).map_err(|cause| io::Error::new(io::ErrorKind::FileTooLarge, cause))
    }
}
