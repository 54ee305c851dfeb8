//! Images that Cycles bakes when a world lacks them, and that are kept in the cache folder from then on.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use resobridge_scene::{Asset, AssetError, ContentId, FileStamp, Files, Image};

use super::cache::Stamps;
use super::description::Bake;
use super::run::Job;
use crate::images;

const FOLDER: &str = "blender-bakes-1";
/// Beyond this, the bakes that were used longest ago are removed.
const MAX_BYTES: u64 = 2 << 30;

pub struct Bakery {
    job: Job,
    /// The files that the keys were worked out from.
    inputs: Stamps,
    folder: Option<PathBuf>,
}

impl Bakery {
    pub fn new(job: Job, inputs: Stamps, files: &Files) -> Arc<Self> {
        Arc::new(Self { job, inputs, folder: files.cache_folder().map(|folder| folder.join(FOLDER)) })
    }

    pub fn image(self: &Arc<Self>, name: &str, bake: &Bake) -> Image {
        let (id, bakery, own) =
            (ContentId::of(b"Blender's bake").and(bake.key.as_bytes()), Arc::clone(self), bake.clone());
        let baked = move || bakery.baked(&own).map_err(AssetError::new);
        let mut image = if bake.is_hdr {
            let load = move || baked()?.hdr.ok_or_else(|| AssetError::new("its bake is damaged"))?.load();
            Image::from_hdr(name, bake.size.into(), Asset::computed(id, load))
        } else {
            Image::new(name, bake.size.into(), Asset::computed(id, move || baked()?.data.load()))
        };
        image.is_baked = true;
        image
    }

    fn baked(&self, bake: &Bake) -> Result<Image, String> {
        let path = self.folder.as_ref().map(|folder| folder.join(&bake.key));
        let kept = path.as_deref().and_then(|path| recall(path).ok()).map(|bytes| images::from_bytes("", bytes));
        if let Some(image) = kept.filter(|image| image.data.content_id().is_ok()) {
            return Ok(image);
        }
        let bytes = self.job.bake(bake)?;
        // Cycles reads images as it bakes. The scene's own file was read when the key was checked.
        let mut others = self.inputs.iter().filter(|(input, _)| *input != self.job.source);
        if let Some((changed, _)) = others.find(|(input, stamp)| FileStamp::of(input).ok() != *stamp) {
            return Err(format!("{} was saved meanwhile", changed.display()));
        }
        // Without the cache, it is only baked again.
        path.iter().for_each(|path| _ = keep(path, &bytes));
        Ok(images::from_bytes("", bytes))
    }
}

fn recall(path: &Path) -> io::Result<Bytes> {
    File::options().write(true).open(path)?.set_modified(SystemTime::now())?;
    Ok(fs::read(path)?.into())
}

fn keep(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    let describe =
        |entry: fs::DirEntry| entry.metadata().and_then(|own| Ok((own.modified()?, own.len(), entry.path())));
    let mut kept: Vec<_> = fs::read_dir(folder)?.flatten().flat_map(describe).collect();
    kept.sort();
    let mut total = 0;
    kept.iter().rev().try_for_each(|(_, size, path)| {
        total += size;
        if total > MAX_BYTES { fs::remove_file(path) } else { Ok(()) }
    })
}
