//! The files of a project, whether they lie in a folder or in a package.

mod guids;
mod index;
mod package;
mod reader;
mod remembered;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use resobridge_scene::{Files, SourceFile};

use crate::format::{FileKey, Guid, Value, parse_meta};
use crate::limits::SERIALIZED_FILE;
use index::Index;
use package::Stored;
pub(crate) use reader::Reader;
use remembered::{Remembered, lacks_meta};

/// Why a file cannot be used. Findings with equal causes are reported together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    /// No `.meta` file has this GUID.
    Unknown(Guid),
    /// Only the `.meta` of this file is there.
    Absent(String),
    LfsStub(String),
    /// A file, and what is wrong with it.
    Broken(String, String),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Unknown(guid) => write!(f, "no file in the project has the GUID {guid}"),
            Self::Absent(path) => write!(f, "the file is missing: {path}"),
            Self::LfsStub(path) => write!(f, "the file is a Git LFS stub (run `git lfs pull`): {path}"),
            Self::Broken(path, cause) => write!(f, "{cause}: {path}"),
        }
    }
}

enum Content {
    Disk(PathBuf),
    Packed { asset: Stored, meta: Option<Stored> },
}

struct ProjectFile {
    /// From the project's root, with forward slashes.
    label: String,
    content: Content,
}

pub(crate) struct Project {
    pub files: Files,
    /// `None` for a package.
    folder: Option<(PathBuf, Index)>,
    known: IndexMap<FileKey, ProjectFile, RandomState>,
    by_guid: HashMap<Guid, FileKey>,
    by_label: HashMap<String, FileKey>,
    /// Files that were passed over because another has their GUID.
    pub duplicates: Vec<String>,
    remembered: Remembered,
    /// Files that are used as they were while they had a `.meta`.
    pub without_meta: Vec<String>,
}

/// Absolute, and without `..`.
fn plain_path(entry: &Path) -> PathBuf {
    let entry = std::path::absolute(entry).unwrap_or_else(|_| entry.into());
    let has_dots = entry.components().any(|part| part == std::path::Component::ParentDir);
    entry.canonicalize().ok().filter(|_| has_dots).unwrap_or(entry)
}

/// The folder of the project that `entry` lies in.
pub(crate) fn root_of(entry: &Path) -> PathBuf {
    index::project_root(&plain_path(entry)).into()
}

impl Project {
    pub fn empty(files: &Files) -> Self {
        let (folder, known, by_guid, by_label, duplicates, remembered, without_meta) = Default::default();
        Self { files: files.clone(), folder, known, by_guid, by_label, duplicates, remembered, without_meta }
    }

    /// The project that `entry` lies in.
    pub fn around(entry: &Path, files: &Files) -> (Self, FileKey) {
        let entry = plain_path(entry);
        let root = index::project_root(&entry);
        let mut project = Self { folder: Some((root.into(), Index::new(root, &entry, files))), ..Self::empty(files) };
        project.remembered = Remembered::open(&entry, files);
        let key = project.add_path(entry);
        (project, key)
    }

    /// Its assets take the place of those that have their GUIDs, as when Unity imports it.
    pub fn add_package(&mut self, package: &SourceFile) -> Result<(), String> {
        for (guid, packed) in package::unpack(package)? {
            if let Some(asset) = packed.asset {
                let key = self.add(packed.path, Content::Packed { asset, meta: packed.meta });
                self.by_guid.insert(guid, key);
            }
        }
        Ok(())
    }

    fn add(&mut self, label: String, content: Content) -> FileKey {
        // The highest key is left for what lies in no file.
        let mut key = FileKey(xxhash_rust::xxh64::xxh64(label.as_bytes(), 0) as usize >> 1);
        while self.known.contains_key(&key) {
            key.0 += 1;
        }
        self.by_label.insert(label.clone(), key);
        self.known.insert(key, ProjectFile { label, content });
        key
    }

    fn label_of(&self, path: &Path) -> String {
        let inside = self.folder.as_ref().and_then(|(root, _)| path.strip_prefix(root).ok());
        inside.unwrap_or(path).to_string_lossy().replace('\\', "/")
    }

    fn add_path(&mut self, path: PathBuf) -> FileKey {
        let label = self.label_of(&path);
        self.by_label.get(&label).copied().unwrap_or_else(|| self.add(label, Content::Disk(path)))
    }

    pub fn find(&mut self, guid: Guid) -> Result<FileKey, Problem> {
        if let Some(key) = self.by_guid.get(&guid) {
            return Ok(*key);
        }
        let mut paths = self.folder.as_mut().map_or(Vec::new(), |(_, index)| index.find(guid));
        if paths.len() > 1 && paths.iter().any(|path| path.exists()) {
            paths.retain(|path| path.exists());
            let others: Vec<String> = paths.iter().skip(1).map(|path| self.label_of(path)).collect();
            self.duplicates.extend(others);
        }
        if paths.is_empty() {
            self.folder.iter_mut().for_each(|(_, index)| index.note_missing_file());
            paths.extend(self.remembered.with_guid(guid));
            let labels: Vec<String> = paths.iter().map(|path| self.label_of(path)).collect();
            self.without_meta.extend(labels);
        }
        let path = paths.into_iter().next().ok_or(Problem::Unknown(guid))?;
        self.remembered.note_guid(&path, guid);
        let key = self.add_path(path);
        self.by_guid.insert(guid, key);
        Ok(key)
    }

    /// The file at this path from the project's root, if there is one.
    pub fn find_path(&mut self, label: &str) -> Option<FileKey> {
        let packed = self.by_label.get(label).copied().filter(|file| self.stored(*file).is_some());
        let (Some((root, _)), None) = (&self.folder, packed) else { return packed };
        let path = root.join(label);
        self.files.open(&path).ok().map(|_| self.add_path(path))
    }

    /// The file called `name`, in any letter case, that lies nearest to `beside`.
    pub fn find_named(&mut self, name: &str, beside: FileKey) -> Option<FileKey> {
        let here = PathBuf::from(self.label(beside));
        let has_name = |path: &Path| path.file_name().is_some_and(|found| found.eq_ignore_ascii_case(name));
        let labels: Vec<String> = match &mut self.folder {
            Some((_, index)) => {
                let mut paths: Vec<PathBuf> = index.assets().filter(|path| has_name(path)).collect();
                paths.extend(self.remembered.find(has_name));
                paths.iter().map(|path| self.label_of(path)).collect()
            }
            None => {
                self.known.values().map(|file| file.label.clone()).filter(|label| has_name(label.as_ref())).collect()
            }
        };
        let shared = |label: &str| Path::new(label).iter().zip(&here).take_while(|(a, b)| a == b).count();
        if labels.is_empty() {
            self.folder.iter_mut().for_each(|(_, index)| index.note_missing_file());
        }
        let nearest = labels.into_iter().min_by_key(|label| (std::cmp::Reverse(shared(label)), label.clone()))?;
        let file = self.find_path(&nearest)?;
        if let Content::Disk(path) = &self.known[&file].content {
            self.remembered.note(path);
            self.without_meta.extend(lacks_meta(path).then_some(nearest));
        }
        Some(file)
    }

    /// The path of every prefab, in order.
    pub fn prefabs(&mut self) -> Vec<String> {
        let on_disk: Vec<PathBuf> = self.folder.iter_mut().flat_map(|(_, index)| index.assets()).collect();
        let labels = on_disk.iter().map(|path| self.label_of(path)).chain(self.by_label.keys().cloned());
        BTreeSet::from_iter(labels.filter(|label| label.to_lowercase().ends_with(".prefab"))).into_iter().collect()
    }

    /// Keeps what the `.meta` files said, for a later import that finds one missing.
    pub fn remember(&self) {
        self.remembered.save();
    }

    /// The files met so far, which for a package is all of them.
    pub fn keys(&self) -> impl Iterator<Item = FileKey> + use<> {
        Vec::from_iter(self.known.keys().copied()).into_iter()
    }

    pub fn label(&self, file: FileKey) -> &str {
        &self.known[&file].label
    }

    pub fn file_name(&self, file: FileKey) -> &str {
        self.label(file).rsplit('/').next().unwrap_or_default()
    }

    /// The file's name without its extension.
    pub fn stem(&self, file: FileKey) -> &str {
        Path::new(self.label(file)).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// In lower case.
    pub fn extension(&self, file: FileKey) -> String {
        Path::new(self.label(file)).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// `None` for a file in a package.
    pub fn disk_path(&self, file: FileKey) -> Option<&Path> {
        if let Content::Disk(path) = &self.known[&file].content { Some(path) } else { None }
    }

    /// `None` for a file in a folder.
    pub fn stored(&self, file: FileKey) -> Option<&Stored> {
        if let Content::Packed { asset, .. } = &self.known[&file].content { Some(asset) } else { None }
    }

    pub fn broken(&self, file: FileKey, cause: impl ToString) -> Problem {
        Problem::Broken(self.label(file).into(), cause.to_string())
    }

    /// Fails if the file is absent or a stub, without reading a large one.
    pub fn check(&self, file: FileKey) -> Result<(), Problem> {
        let is_large = |file: Reader<'_>| file.size().is_some_and(|size| size > 1024);
        self.cached(file, (), |file| if is_large(file) { Ok(()) } else { file.read().map(drop) })
    }

    pub fn read(&self, file: FileKey) -> Result<Bytes, Problem> {
        Reader { file: &self.known[&file], files: &self.files }.read()
    }

    /// What `work` makes of the file, perhaps from an earlier import. It may go by the file's key and label too.
    pub fn cached<S, T>(
        &self,
        key: FileKey,
        settings: S,
        work: impl FnOnce(Reader<'_>) -> Result<T, Problem>,
    ) -> Result<T, Problem>
    where
        S: PartialEq + Send + Sync + 'static,
        T: Clone + Send + Sync + 'static,
    {
        let file = &self.known[&key];
        let Content::Disk(path) = &file.content else { return work(Reader { file, files: &self.files }) };
        self.files.cached(path, (key, file.label.clone(), settings), |files| {
            // A failure may pass without a change to the file.
            work(Reader { file, files }).inspect_err(|_| files.forbid_caching())
        })
    }

    /// The file's `.meta` and whether it has a merge conflict, or `None` if there is none.
    pub fn read_meta(&mut self, file: FileKey) -> Option<Result<(Value, bool), String>> {
        let within = |size| SERIALIZED_FILE.check("the file", size);
        let path = match &self.known[&file].content {
            Content::Disk(path) => path,
            Content::Packed { meta, .. } => {
                let meta = meta.as_ref()?;
                let text = within(meta.size).and_then(|()| meta.read().map_err(|error| error.to_string()));
                return Some(text.and_then(|text| parse_meta(&text, file)));
            }
        };
        let meta_path = index::meta_path(path);
        let read = self.files.cached(&meta_path, file, |files| {
            let meta = files.open(&meta_path).ok().filter(|meta| meta.size() > 0)?;
            let text = within(meta.size()).and_then(|()| meta.read().map_err(|error| error.to_string()));
            Some(text.map(|text| (parse_meta(&text, file), text)))
        });
        let Some(read) = read else { return self.remembered.text(path).map(|text| parse_meta(text.as_bytes(), file)) };
        Some(read.and_then(|(parsed, text)| {
            self.remembered.note_text(path, &text);
            parsed
        }))
    }
}
