//! The images around a model, by name. Model sites move textures to other folders, and convert and rename them.

use std::collections::HashMap;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use resobridge_scene::{Files, is_texture_folder};
use walkdir::WalkDir;

use super::tiles;
use crate::{names, search};

/// Of several images with one name, the earlier is taken.
const EXTENSIONS: [&str; 14] =
    ["png", "tga", "tif", "tiff", "jpg", "jpeg", "webp", "bmp", "dds", "ktx2", "gif", "exr", "hdr", "psd"];
/// Those of textures that are not read, and so often come with a copy that is.
const UNREAD_EXTENSIONS: [&str; 5] = ["tx", "tex", "ktx", "avif", "vtf"];
const DEPTH_IN_TEXTURE_FOLDERS: usize = 3;
const MOST_ENTRIES: usize = 50_000;

#[derive(Default, PartialEq)]
pub struct Nearby {
    /// By their names' [`key`], the nearest first.
    images: HashMap<String, Vec<PathBuf>>,
    /// Where a new image, or a new folder of them, would count.
    folders: Vec<PathBuf>,
    /// Where only a new texture folder would.
    above: Vec<PathBuf>,
}

impl Nearby {
    /// Other folders are left alone, since they may be other downloads with a `diffuse.png` of their own.
    pub fn list(model: &Path, folders: &[PathBuf], files: &Files) -> Self {
        let stem = model.file_stem().unwrap_or_default();
        let is_models = |path: &Path| {
            let is_named = path
                .file_stem()
                .is_some_and(|own| own.eq_ignore_ascii_case(stem) || own.eq_ignore_ascii_case("images"));
            is_named && path.is_dir()
        };
        let folders: Vec<PathBuf> = folders.iter().map(|folder| Path::new(".").join(folder)).collect();
        let above: Vec<PathBuf> = folders.iter().map(|folder| folder.join("..")).collect();
        let mut nearby = Self { above: above.clone(), ..Self::default() };
        folders.iter().for_each(|folder| nearby.add(folder, 1, files));
        let below = folders.iter().flat_map(|folder| entries(folder, 1));
        let beside = above.iter().flat_map(|folder| entries(folder, 1));
        for folder in below
            .filter(|path| is_texture_folder(path) || is_models(path))
            .chain(beside.filter(|path| is_texture_folder(path)))
        {
            nearby.add(&folder, DEPTH_IN_TEXTURE_FOLDERS, files);
        }
        nearby
    }

    fn add(&mut self, folder: &Path, depth: usize, files: &Files) {
        if files.may_read(folder) {
            self.folders.push(folder.into());
            for path in entries(folder, depth) {
                if rank(&path).is_some() {
                    self.images.entry(key(&file_name(&path))).or_default().push(path);
                } else if depth > 1 && path.is_dir() {
                    self.folders.push(path);
                }
            }
        }
    }

    /// The file name that was asked for, and the image that comes closest to it. If there is none, a watch looks again
    /// when there may be.
    pub fn closest(&self, written: &[String], folders: &[PathBuf], files: &Files) -> Option<(String, PathBuf)> {
        let spellings = written.iter().flat_map(|path| [path.into(), percent_decode_str(path).decode_utf8_lossy()]);
        let mut written_folders = Vec::new();
        let closest = spellings.map(|path| path.replace('\\', "/")).find_map(|path| {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
            let mut own = Self::default();
            if !folder.is_empty() && search::is_relative(&path) {
                folders.iter().for_each(|start| own.add(&start.join(folder), 1, files));
            }
            written_folders.append(&mut own.folders);
            let found = tiles::spellings(name).find_map(|name| {
                let candidates = [&own, self].into_iter().filter_map(|list| list.images.get(&key(&name))).flatten();
                let last_folder = folder.rsplit('/').next().unwrap_or_default();
                candidates.filter(|path| path.is_file()).min_by_key(|path| {
                    let is_renamed = file_name(path).to_lowercase() != name.to_lowercase();
                    let is_moved = !path
                        .parent()
                        .and_then(Path::file_name)
                        .is_some_and(|own| own.eq_ignore_ascii_case(last_folder));
                    (is_moved, is_renamed, rank(path))
                })
            });
            Some((name.to_owned(), found?.clone()))
        });
        if closest.is_none() {
            self.watch(&written_folders, files);
        }
        closest
    }

    fn watch(&self, further_folders: &[PathBuf], files: &Files) {
        let is_folder = |entry: &DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        for folder in self.folders.iter().chain(further_folders) {
            files.watch_entries(folder, "images", move |entry| rank(&entry.path()).is_some() || is_folder(entry));
        }
        for folder in &self.above {
            files.watch_entries(folder, "texture folders", |entry| is_texture_folder(&entry.path()));
        }
    }
}

fn entries(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).sort_by_file_name();
    walk.into_iter().take(MOST_ENTRIES).flatten().map(walkdir::DirEntry::into_path)
}

fn file_name(path: &Path) -> String {
    names::text(path.file_name().unwrap_or_default().as_encoded_bytes()).into_owned()
}

fn rank(path: &Path) -> Option<usize> {
    EXTENSIONS.iter().position(|known| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))
}

/// `Old Oak.tga` and `old_oak.tga.png` have the same.
fn key(name: &str) -> String {
    let mut key = name.trim().to_lowercase().replace(' ', "_");
    while let Some((stem, extension)) = key.rsplit_once('.')
        && (EXTENSIONS.contains(&extension) || UNREAD_EXTENSIONS.contains(&extension))
    {
        key.truncate(stem.len());
    }
    key
}
