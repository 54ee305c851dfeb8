//! Dependencies on which files a folder holds.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{FileStamp, Files, lock};
use crate::AssetError;

/// The entries of a folder that count. Hidden ones never do.
#[derive(Clone, Debug)]
pub(super) struct Listing {
    /// In any letter case.
    extensions: Vec<String>,
    has_folders: bool,
}

impl Listing {
    /// What it is called among the dependencies.
    fn pattern(&self, folder: &Path) -> io::Result<PathBuf> {
        let folders = if self.has_folders { " and folders" } else { "" };
        Ok(std::path::absolute(folder)?.join(format!("*.{}{folders}", self.extensions.join(","))))
    }

    fn matching(&self, pattern: &Path) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(pattern.parent().unwrap_or(pattern)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
            entries => entries?.collect::<io::Result<_>>()?,
        };
        let matches = |entry: &fs::DirEntry| {
            let name = PathBuf::from(entry.file_name());
            let is_hidden = name.as_os_str().as_encoded_bytes().starts_with(b".");
            let fits = |own| self.extensions.iter().any(|wanted| OsStr::eq_ignore_ascii_case(own, wanted));
            // The listing tells a plain file without a further question to the system.
            let is_folder = || !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir();
            let has_extension = name.extension().is_some_and(fits);
            !is_hidden && if self.has_folders { has_extension || is_folder() } else { has_extension && !is_folder() }
        };
        let mut paths: Vec<PathBuf> = entries.into_iter().filter(matches).map(|entry| entry.path()).collect();
        paths.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        Ok(paths)
    }

    pub fn stamp(&self, pattern: &Path) -> Option<FileStamp> {
        self.matching(pattern).as_deref().ok().map(FileStamp::of_listing)
    }
}

impl Files {
    /// The files in `folder` with this extension in any letter case, sorted, without hidden ones. Notes a dependency on
    /// which there are. An absent folder is an empty one.
    pub fn list(&self, folder: &Path, extension: &str) -> Result<Vec<PathBuf>, AssetError> {
        let listing = Listing { extensions: vec![extension.to_owned()], has_folders: false };
        self.observe(folder, move |files, folder| {
            files.refuse_remote(folder)?;
            let failed =
                |error: io::Error| AssetError::new(format!("cannot read the folder: {error}: {}", folder.display()));
            let pattern = listing.pattern(folder).map_err(failed)?;
            let paths = listing.matching(&pattern);
            files.record_listing(&pattern, &listing, paths.as_deref().ok().map(FileStamp::of_listing));
            paths.map_err(failed)
        })
    }

    /// For a search that has failed: notes a dependency on which folders, and files with these extensions, `folder` holds.
    #[doc(hidden)]
    pub fn watch_folder(&self, folder: &Path, extensions: &[&str]) {
        let listing = Listing { extensions: extensions.iter().map(ToString::to_string).collect(), has_folders: true };
        self.observe(&Path::new(".").join(folder), move |files, folder| {
            let pattern = listing.pattern(folder).ok().filter(|pattern| files.recorded_stamp(pattern).is_none());
            if let Some(pattern) = pattern.filter(|_| files.refuse_remote(folder).is_ok()) {
                files.record_listing(&pattern, &listing, listing.stamp(&pattern));
            }
        });
    }

    fn record_listing(&self, pattern: &Path, listing: &Listing, stamp: Option<FileStamp>) {
        lock(&self.listed).insert(pattern.into(), listing.clone());
        self.record(pattern, stamp);
    }
}
