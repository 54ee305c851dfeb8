//! Buffers and their views, each read once and only if something uses it.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use resobridge_scene::Files;

use super::json::{Document, Int};
use super::meshopt::Compression;
use super::uri::{self, Resource};
use super::{Result, entry};

/// Exporters disagree on whether a buffer's length includes its padding.
const MAX_PADDING: usize = 3;
/// Those that glTF names, and Draco's.
const EXTENSIONS: [&str; 4] = ["bin", "glbin", "glbuf", "drc"];

pub struct Buffers<'a> {
    pub document: &'a Document,
    binary_chunk: Option<Bytes>,
    pub scene: &'a Path,
    files: &'a Files,
    buffers: Vec<OnceCell<Result<Bytes>>>,
    views: Vec<OnceCell<Result<Arc<View>>>>,
    /// By their real paths, since many buffers may name one file.
    read_files: RefCell<HashMap<PathBuf, Bytes>>,
    /// Of all files so far.
    stored_bytes: Cell<usize>,
    decompressed_bytes: Cell<usize>,
}

/// A buffer view, which is decompressed when first read.
pub struct View {
    stored: Bytes,
    compression: Option<Compression>,
    decompressed: OnceLock<Result<Bytes>>,
    /// From one element to the next, or 0 if they are packed.
    pub stride: usize,
}

impl View {
    pub fn length(&self) -> usize {
        self.compression.as_ref().map_or(self.stored.len(), Compression::decoded_length)
    }

    pub fn bytes(&self) -> Result<Bytes> {
        match &self.compression {
            None => Ok(self.stored.clone()),
            Some(compression) => self.decompressed.get_or_init(|| compression.decode(&self.stored)).clone(),
        }
    }
}

impl<'a> Buffers<'a> {
    pub fn new(
        document: &'a Document,
        binary_chunk: Option<Bytes>,
        scene: &'a Path,
        scene_bytes: usize,
        files: &'a Files,
    ) -> Self {
        let buffers = vec![OnceCell::new(); document.buffers.len()];
        Self {
            document,
            binary_chunk,
            scene,
            read_files: RefCell::default(),
            stored_bytes: scene_bytes.into(),
            decompressed_bytes: 0.into(),
            files,
            buffers,
            views: vec![OnceCell::new(); document.buffer_views.len()],
        }
    }

    pub fn view(&self, index: Int) -> Result<Arc<View>> {
        entry(&self.views, index, "buffer view")?.get_or_init(|| self.read_view(index)).clone()
    }

    fn read_view(&self, index: Int) -> Result<Arc<View>> {
        let view = &self.document.buffer_views[index.0];
        let compression = Compression::of(view).map_err(|cause| format!("buffer view {}: {cause}", index.0))?;
        let (buffer, Int(offset), Int(length)) = match &compression {
            Some(packed) => (packed.buffer, packed.byte_offset, packed.byte_length),
            None => (view.buffer, view.byte_offset, view.byte_length),
        };
        let bytes = entry(&self.buffers, buffer, "buffer")?.get_or_init(|| self.read_buffer(buffer)).clone()?;
        let end = offset.saturating_add(length);
        if end > bytes.len() {
            return Err(format!("buffer view {} ends at byte {end} of a buffer of {}", index.0, bytes.len()));
        }
        if let Some(compression) = &compression {
            let total = self.decompressed_bytes.get().saturating_add(compression.decoded_length());
            if total > crate::expansion::most_bytes(self.stored_bytes.get()) {
                return Err(format!("{}: {}", crate::expansion::refusal("its meshopt data"), self.scene.display()));
            }
            self.decompressed_bytes.set(total);
        }
        let stored = bytes.slice(offset..end);
        Ok(Arc::new(View { stored, compression, decompressed: OnceLock::new(), stride: view.byte_stride.0 }))
    }

    /// Any bytes can pass for vertices, so the file's name must show that it is a buffer.
    fn read_file(&self, path: &Path) -> Result<Bytes> {
        let file = self.files.open(path).map_err(|error| error.to_string())?;
        let real = file.real_path();
        if !EXTENSIONS.iter().any(|known| real.extension().is_some_and(|end| end.eq_ignore_ascii_case(known))) {
            return Err(format!(
                "a buffer is only read from a .bin file (export the scene as GLB): {}",
                path.display()
            ));
        }
        if let Some(known) = self.read_files.borrow().get(&real) {
            return Ok(known.clone());
        }
        let bytes = file.read().map_err(|error| error.to_string())?;
        self.stored_bytes.update(|stored| stored + bytes.len());
        self.read_files.borrow_mut().insert(real, bytes.clone());
        Ok(bytes)
    }

    fn read_buffer(&self, Int(index): Int) -> Result<Bytes> {
        let buffer = &self.document.buffers[index];
        let resource = match (&buffer.uri, &self.binary_chunk) {
            (Some(uri), _) => {
                uri::resolve(uri, self.scene, self.files).map_err(|cause| format!("buffer {index}: {cause}"))?
            }
            (None, Some(chunk)) if index == 0 => Resource::Embedded(chunk.clone()),
            (None, _) => return Err(format!("buffer {index} has neither a URI nor a binary chunk")),
        };
        let (bytes, place) = match resource {
            Resource::Embedded(bytes) => (bytes, format!("buffer {index}")),
            Resource::File(path) => (self.read_file(&path)?, path.display().to_string()),
        };
        crate::lfs::refuse_stub(&bytes).map_err(|cause| format!("{cause}: {place}"))?;
        // None of a short buffer is used: it may be left from an earlier save, with another layout.
        if bytes.len() + MAX_PADDING < buffer.byte_length.0 {
            return Err(format!(
                "the buffer is cut short, at {} of {} bytes: {place}",
                bytes.len(),
                buffer.byte_length.0
            ));
        }
        Ok(bytes)
    }
}
