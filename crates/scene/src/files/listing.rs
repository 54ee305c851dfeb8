//! Dependencies on which files a folder holds.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, io};

use super::{FileStamp, Files, lock};
use crate::AssetError;

/// Says which entries of a folder count. Hidden ones never do. Among the dependencies it goes by `folder/label`.
#[derive(Clone)]
pub(super) struct Listing(Arc<dyn Fn(&fs::DirEntry) -> bool + Send + Sync>);

impl Listing {
    fn matching(&self, pattern: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(pattern.parent().unwrap_or(pattern)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let counts = |entry: &fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".") && self.0(entry);
        let mut paths: Vec<PathBuf> = entries.into_iter().filter(counts).map(|entry| entry.path()).collect();
        paths.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Ok(paths)
    }

    pub fn stamp(&self, pattern: &Path) -> Option<FileStamp> {
        self.matching(pattern).as_deref().ok().map(FileStamp::of_listing)
    }
}

impl fmt::Debug for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listing").finish_non_exhaustive()
    }
}

impl Files {
    /// The files in `folder` with this extension in any letter case, sorted, without hidden ones. Notes a dependency on
    /// which there are. An absent folder is an empty one.
    pub fn list(&self, folder: &Path, extension: &str) -> Result<Vec<PathBuf>, AssetError> {
        let (label, wanted) = (format!("*.{extension}"), extension.to_owned());
        let listing = Listing(Arc::new(move |entry| {
            let fits = Path::new(&entry.file_name()).extension().is_some_and(|own| own.eq_ignore_ascii_case(&wanted));
            // The listing tells a plain file without a further question to the system.
            fits && (entry.file_type().is_ok_and(|kind| kind.is_file()) || !entry.path().is_dir())
        }));
        self.observe(folder, move |files, folder| {
            files.refuse_remote(folder)?;
            let failed =
                |error: io::Error| AssetError::new(format!("cannot read the folder: {error}: {}", folder.display()));
            let pattern = std::path::absolute(folder).map_err(failed)?.join(&label);
            let paths = listing.matching(&pattern);
            files.record_listing(&pattern, &listing, paths.as_deref().ok().map(FileStamp::of_listing));
            paths.map_err(failed)
        })
    }

    /// For a search that has failed: notes a dependency on which entries that `count` there are in `folder`. Each way
    /// of counting has a `label` of its own.
    #[doc(hidden)]
    pub fn watch_entries(
        &self,
        folder: &Path,
        label: &str,
        count: impl Fn(&fs::DirEntry) -> bool + Send + Sync + 'static,
    ) {
        let listing = Listing(Arc::new(count));
        let Ok(pattern) = std::path::absolute(folder.join(format!("*{label}*"))) else { return };
        self.observe(&pattern, move |files, pattern| {
            if files.recorded_stamp(pattern).is_none() && files.refuse_remote(pattern).is_ok() {
                files.record_listing(pattern, &listing, listing.stamp(pattern));
            }
        });
    }

    fn record_listing(&self, pattern: &Path, listing: &Listing, stamp: Option<FileStamp>) {
        lock(&self.listed).insert(pattern.into(), listing.clone());
        self.record(pattern, stamp);
    }
}
