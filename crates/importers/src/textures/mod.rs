//! The one search for the textures that a model names.

mod nearby;
mod tiles;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec2;
use resobridge_scene::{Diagnostic, Files, Image, Texture};

use crate::{images, search};
use nearby::Nearby;
use tiles::TileSet;

/// The texture files of one model.
pub struct TextureFiles<'a> {
    model: &'a Path,
    files: &'a Files,
    /// Where its paths start.
    folders: Vec<PathBuf>,
    nearby: OnceCell<Arc<Nearby>>,
    images: HashMap<PathBuf, Arc<Image>>,
    /// By the address of the image that may be one of their tiles.
    tile_sets: HashMap<*const Image, TileSet>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> TextureFiles<'a> {
    /// `folders` are tried before the model's own.
    pub fn new(model: &'a Path, mut folders: Vec<PathBuf>, files: &'a Files) -> Self {
        folders.push(model.parent().unwrap_or(Path::new("")).into());
        folders.dedup();
        let (nearby, images, tile_sets, diagnostics) = Default::default();
        Self { model, files, folders, nearby, images, tile_sets, diagnostics }
    }

    /// The image at `path`, or if nothing is there, the one that `written` means.
    pub fn open_or_find(&mut self, path: &Path, written: &str) -> Arc<Image> {
        let is_absent = self.files.watch(path).is_err()
            && self.files.check_local(path).is_ok()
            && !self.files.observe(path, |_, path| path.is_symlink());
        let found = is_absent.then(|| self.locate(&[written]).ok()).flatten();
        self.open(found.unwrap_or_else(|| path.into()), &[written])
    }

    /// The image that a model means by any of these paths. One that is not found is unavailable.
    pub fn find(&mut self, written: &[&str]) -> Arc<Image> {
        let (Ok(path) | Err(path)) = self.locate(written);
        self.open(path, written)
    }

    fn open(&mut self, path: PathBuf, written: &[&str]) -> Arc<Image> {
        let read =
            || self.files.cached(&path, self.model.to_owned(), |files| Arc::new(images::from_file(&path, files)));
        let image = Arc::clone(self.images.entry(path.clone()).or_insert_with(read));
        if let Some(set) = TileSet::around(&path, written.iter().any(|path| tiles::has_token(path))) {
            self.tile_sets.entry(Arc::as_ptr(&image)).or_insert(set);
        }
        image
    }

    /// The error is the place where the file is best put.
    fn locate(&mut self, written: &[&str]) -> Result<PathBuf, PathBuf> {
        let first_tiles: Vec<String> = written.iter().map(|path| tiles::first_tile(path)).collect();
        let paths: Vec<&str> = first_tiles.iter().map(String::as_str).collect();
        let unpacked = format!("{}.fbm", self.model.file_stem().unwrap_or_default().to_string_lossy());
        let subfolders = [&[unpacked.as_str()][..], &search::TEXTURE_FOLDERS].concat();
        search::find(&paths, &self.folders, &subfolders, self.files).or_else(|expected| {
            let (name, found) = self.closest(written).ok_or(expected)?;
            let own_name = found.file_name().unwrap_or_default().to_string_lossy();
            if own_name.to_lowercase() != name.to_lowercase() && !tiles::has_token(&name) {
                let message = "a texture is not there under its name, so one of a like name is used";
                self.diagnostics
                    .push(Diagnostic::note("texture-renamed", message).about(format!("{own_name} for {name}")));
            }
            Ok(found)
        })
    }

    /// See [`Nearby::closest`].
    fn closest(&self, written: &[&str]) -> Option<(String, PathBuf)> {
        let nearby = Arc::clone(self.nearby.get_or_init(|| {
            let folders = self.folders.clone();
            self.files.observe(self.model, move |files, model| Arc::new(Nearby::list(model, &folders, files)))
        }));
        let (written, folders) = (Vec::from_iter(written.iter().map(ToString::to_string)), self.folders.clone());
        self.files.observe(self.model, move |files, _| nearby.closest(&written, &folders, files))
    }

    /// If the texture is one of a set of UDIM tiles, it becomes one image of those that its material shows. `uvs` gives
    /// the material's UVs in a set.
    pub fn join_tiles(&mut self, texture: &mut Texture, uvs: impl FnOnce(usize) -> Vec<Vec2>) {
        if let Some(set) = self.tile_sets.get_mut(&Arc::as_ptr(&texture.image)) {
            set.join(texture, uvs, self.files, &mut self.diagnostics);
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        self.diagnostics
    }
}
