//! Reading the GUIDs of many `.meta` files. A watch opens only those that have changed.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use memchr::memmem;
use resobridge_scene::{FileStamp, Files};

use crate::format::Guid;

/// Fewer files are not worth a thread.
const LEAST_SHARE: usize = 256;

/// What one `.meta` said, and its stamp at that time.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub guid: Option<Guid>,
    pub stamp: Option<FileStamp>,
}

type Known = HashMap<OsString, Reading>;

/// What the last search of each group of folders found.
#[derive(Default)]
struct Searches(Mutex<HashMap<Vec<PathBuf>, Known>>);

/// The GUID in each of `metas`, which are all that lie below `folders`.
pub(super) fn read_all(metas: &[PathBuf], folders: Vec<PathBuf>, files: &Files) -> Vec<Reading> {
    let Some(searches) = files.kept::<Searches>() else { return on_all_cores(metas, read) };
    let mut searches = searches.0.lock().unwrap_or_else(PoisonError::into_inner);
    let known = searches.entry(folders).or_default();
    // Each comes with whether it is news, and its stamp can be trusted.
    let found = on_all_cores(metas, |meta| match known.get(meta.as_os_str()) {
        Some(seen) if seen.stamp == files.stamp_of(meta).ok() => (*seen, false),
        _ => {
            let reading = read(meta);
            (reading, reading.guid.and(reading.stamp).is_some_and(|stamp| files.can_cache_by(&stamp)))
        }
    });
    let news = metas.iter().zip(&found).filter(|(_, (_, is_news))| *is_news);
    known.extend(news.map(|(meta, (reading, _))| (meta.into(), *reading)));
    if known.len() > metas.len() {
        *known = metas.iter().filter_map(|meta| known.remove_entry(meta.as_os_str())).collect();
    }
    found.into_iter().map(|(reading, _)| reading).collect()
}

fn on_all_cores<T: Clone + Default + Send>(metas: &[PathBuf], work: impl Fn(&Path) -> T + Sync) -> Vec<T> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let share = metas.len().div_ceil(threads).max(LEAST_SHARE);
    let (mut results, work) = (vec![T::default(); metas.len()], &work);
    std::thread::scope(|scope| {
        for (metas, results) in metas.chunks(share).zip(results.chunks_mut(share)) {
            scope.spawn(move || metas.iter().zip(results).for_each(|(meta, result)| *result = work(meta)));
        }
    });
    results
}

fn read(meta: &Path) -> Reading {
    let Ok(file) = File::open(meta) else { return Reading { guid: None, stamp: FileStamp::of(meta).ok() } };
    let stamp = file.metadata().and_then(|metadata| FileStamp::from_metadata(&metadata)).ok();
    Reading { guid: guid_in(file), stamp }
}

fn guid_in(mut meta: File) -> Option<Guid> {
    let mut start = [0; 256];
    let length = meta.read(&mut start).ok()?;
    let value = &start[memmem::find(&start[..length], b"guid:")? + 5..];
    Guid::parse(value.trim_ascii_start().get(..32)?)
}
