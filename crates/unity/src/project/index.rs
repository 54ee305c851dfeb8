//! Finding a file by its GUID. Folders are searched only until the GUID turns up, and anew for each import.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use resobridge_scene::{FileStamp, Files};

use super::guids;
use crate::format::Guid;

/// Symbolic links are followed, as Unity follows them, but not from inside more than this many others.
const MAX_LINK_DEPTH: usize = 2;

pub(super) struct Index {
    /// Where assets are, with the most trusted first. A `.meta` may outlive its file.
    found: HashMap<Guid, Vec<Meta>>,
    /// The `.meta` files that have no GUID, or one that a more trusted file has.
    passed_over: Vec<Meta>,
    /// Groups of folders that have not been searched yet.
    pending: VecDeque<Vec<PathBuf>>,
    /// The folders that were searched and that users put files in.
    unwatched: Vec<PathBuf>,
    package_cache: PathBuf,
    files: Files,
    /// Linked folders and local packages that may not be read.
    outside: Vec<PathBuf>,
}

/// A `.meta` file, as it was when its GUID was read.
struct Meta {
    path: PathBuf,
    stamp: Option<FileStamp>,
}

impl Meta {
    fn asset(&self) -> PathBuf {
        self.path.with_extension("")
    }

    fn watch(&self, files: &Files) {
        files.note_read(&self.path, self.stamp);
    }
}

/// The nearest folder above `file` that holds `Assets`. For a bare folder of assets, the top of that.
pub(super) fn project_root(file: &Path) -> &Path {
    let folders = || file.ancestors().skip(1);
    let holds_assets = |folder: &&Path| {
        let top = file.strip_prefix(folder).ok().and_then(|inside| inside.iter().next()).unwrap_or_default();
        ["Assets", "Packages", "Library"].iter().any(|name| top.eq_ignore_ascii_case(name))
            && folder.join("Assets").is_dir()
    };
    let is_inside_assets =
        |folder: &&Path| meta_path(folder).is_file() || is_hidden(folder) && has_metas_beside(folder);
    folders().find(holds_assets).or_else(|| folders().find(|folder| !is_inside_assets(folder))).unwrap_or(file)
}

fn has_metas_beside(folder: &Path) -> bool {
    let siblings = folder.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten();
    siblings.into_iter().any(|entry| is_meta(&entry.path()))
}

pub(super) fn meta_path(asset: &Path) -> PathBuf {
    asset.with_added_extension("meta")
}

fn is_meta(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("meta"))
}

/// Unity does not look into these.
fn is_hidden(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    name.starts_with(b".") || name.ends_with(b"~")
}

impl Index {
    pub fn new(root: &Path, entry: &Path, files: &Files) -> Self {
        let package_cache = root.join("Library/PackageCache");
        let pending = if ["Assets", "Packages", "Library"].iter().any(|name| entry.starts_with(root.join(name))) {
            let mut packages = vec![root.join("Packages")];
            packages.extend(local_packages(&root.join("Packages"), files));
            vec![vec![root.join("Assets")], packages, vec![package_cache.clone()]]
        } else {
            vec![vec![root.to_owned()]]
        };
        Self {
            found: HashMap::default(),
            passed_over: Vec::new(),
            pending: pending.into(),
            unwatched: Vec::new(),
            package_cache,
            files: files.clone(),
            outside: Vec::new(),
        }
    }

    /// The paths of the assets found so far, in no order. They include all of `Assets`.
    pub fn assets(&mut self) -> impl Iterator<Item = PathBuf> {
        if self.found.is_empty() {
            self.search_next();
        }
        self.found.values().flatten().map(Meta::asset)
    }

    /// Every path whose `.meta` claims this GUID, in the first group of folders that has any. Those `.meta` files are watched.
    pub fn find(&mut self, guid: Guid) -> Vec<PathBuf> {
        while !self.found.contains_key(&guid) && !self.pending.is_empty() {
            self.search_next();
        }
        let metas = self.found.get(&guid).into_iter().flatten();
        metas.inspect(|meta| meta.watch(&self.files)).map(Meta::asset).collect()
    }

    /// Makes the scene depend on all `.meta` files, since a new or repaired one may have a GUID that is missing. A new
    /// folder comes with one too. Has the folders reported that could not be searched for it.
    pub fn note_missing_file(&mut self) {
        if !self.unwatched.is_empty() {
            let metas = self.found.values().flatten().chain(&self.passed_over);
            metas.filter(|meta| !meta.path.starts_with(&self.package_cache)).for_each(|meta| meta.watch(&self.files));
        }
        self.unwatched.drain(..).for_each(|folder| drop(self.files.list(&folder, "meta")));
        self.outside.drain(..).for_each(|path| drop(self.files.check_allowed(&path)));
    }

    fn search_next(&mut self) {
        let folders = self.pending.pop_front().unwrap_or_default();
        let Listing { mut metas, searched, hidden, outside } = list_metas(folders.clone(), &self.files);
        self.outside.extend(outside);
        self.unwatched.extend(searched.into_iter().filter(|folder| !folder.starts_with(&self.package_cache)));
        self.pending.extend((!hidden.is_empty()).then_some(hidden));
        metas.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let mut found: HashMap<Guid, Vec<Meta>> = HashMap::default();
        for (reading, path) in guids::read_all(&metas, folders, &self.files).into_iter().zip(metas) {
            let meta = Meta { path, stamp: reading.stamp };
            match reading.guid.filter(|guid| !self.found.contains_key(guid)) {
                Some(guid) => found.entry(guid).or_default().push(meta),
                None => self.passed_over.push(meta),
            }
        }
        self.found.extend(found);
    }
}

/// The packages that the manifest names by a path.
fn local_packages(packages: &Path, files: &Files) -> Vec<PathBuf> {
    let manifest = files.read(&packages.join("manifest.json")).unwrap_or_default();
    let manifest = manifest.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&manifest);
    let manifest: serde_json::Value = serde_json::from_slice(manifest).unwrap_or_default();
    let sources = manifest["dependencies"].as_object().into_iter().flat_map(|packages| packages.values());
    let folders = sources.filter_map(|source| Some(packages.join(source.as_str()?.strip_prefix("file:")?)));
    folders.filter(|folder| files.check_local(folder).is_ok() && folder.join("package.json").is_file()).collect()
}

/// What lies below some folders.
struct Listing {
    metas: Vec<PathBuf>,
    searched: Vec<PathBuf>,
    /// The folders ending in `~`, which were passed over.
    hidden: Vec<PathBuf>,
    /// What may not be read.
    outside: Vec<PathBuf>,
}

fn list_metas(folders: Vec<PathBuf>, files: &Files) -> Listing {
    let local = folders.into_iter().filter(|folder| files.check_local(folder).is_ok());
    let (folders, mut outside): (Vec<_>, Vec<_>) = local.partition(|folder| files.may_read(folder) || !folder.exists());
    let (mut metas, mut searched, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
    let mut pending: Vec<(PathBuf, usize)> = folders.into_iter().map(|folder| (folder, 0)).collect();
    while let Some((folder, links)) = pending.pop() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
            let leads_elsewhere = || {
                let ends = path.canonicalize().ok().zip(folder.canonicalize().ok());
                links < MAX_LINK_DEPTH
                    && ends.is_some_and(|(target, here)| target.is_dir() && !here.starts_with(target))
            };
            if kind.is_symlink() && !files.may_read(&path) {
                let matters =
                    files.check_local(&path).is_ok() && (is_meta(&path) || !is_hidden(&path) && path.is_dir());
                outside.extend(matters.then_some(path));
            } else if is_meta(&path) && (kind.is_file() || path.is_file()) {
                metas.push(path);
            } else if kind.is_dir() || kind.is_symlink() && leads_elsewhere() {
                match entry.file_name().as_encoded_bytes() {
                    [b'.', ..] => {}
                    [.., b'~'] => hidden.extend((!kind.is_symlink()).then_some(path)),
                    _ => pending.push((path, links + usize::from(kind.is_symlink()))),
                }
            }
        }
        searched.push(folder);
    }
    Listing { metas, searched, hidden, outside }
}
