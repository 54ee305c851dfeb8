//! Lazy images from files or embedded bytes: PNG, JPEG, WebP, KTX2, TGA, BMP, GIF, TIFF, DDS, PSD, HDR and OpenEXR.
//!
//! Only the header is read here. An image that is missing or broken is [`Image::unavailable`].

pub(crate) mod bump;
mod dds;
mod format;
mod ktx;
mod png;
mod psd;
mod raster;
mod rgba;
pub(crate) mod survey;
mod texels;
mod tiff;

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

use bytes::Bytes;
use glam::UVec2;
use image::{RgbaImage, imageops};
use resobridge_scene::{
    Asset, AssetError, AssetSource, ContentId, Files, HdrPixels, Image, Pixels, SourceFile, memory,
};

use format::Format;

/// Decoders read a file as they go, since it can be as large as its pixels.
type Reader = BufReader<Box<dyn Stored>>;

trait Stored: Read + Seek {}

impl<T: Read + Seek> Stored for T {}

fn reader(stored: impl Stored + 'static) -> Reader {
    BufReader::with_capacity(64 << 10, Box::new(stored))
}

/// For a decoder that needs all of the file at once.
fn read_whole(mut reader: Reader) -> Result<Vec<u8>, String> {
    let length = reader.seek(SeekFrom::End(0)).map_err(|error| error.to_string())?;
    let mut bytes = memory::reserved(length as usize).map_err(|error| error.to_string())?;
    reader.rewind().and_then(|()| reader.read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
    Ok(bytes)
}

/// The image in the file at `path`, named after the file.
pub fn from_file(path: &Path, files: &Files) -> Image {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match files.open(path).and_then(FileImage::open) {
        Ok((size, source)) if source.format.is_hdr() => Image::from_hdr(name, size, Asset::new(source)),
        Ok((size, source)) => Image::new(name, size, Asset::new(source)),
        Err(error) => Image::unavailable(name, error),
    }
}

/// The image whose file is `bytes`. TGA has no signature, so it is only recognised if `name` ends in `.tga`.
pub fn from_bytes(name: &str, bytes: Bytes) -> Image {
    let name = without_folders(name);
    match format::read_header(&mut Cursor::new(&bytes), Path::new(name)) {
        Ok((format, size)) => {
            let source = EmbeddedImage { name: name.into(), bytes, format };
            if format.is_hdr() {
                Image::from_hdr(name, size, Asset::new(source))
            } else {
                Image::new(name, size, Asset::new(source))
            }
        }
        Err(cause) => Image::unavailable(name, broken_embedded(&cause, name)),
    }
}

/// `pixels` at `size`, smoothly.
pub(crate) fn resized(pixels: Pixels, size: UVec2) -> Result<RgbaImage, AssetError> {
    // The filter works in floats, at four times the memory, so it only enlarges.
    let pixels = pixels.reduced(size);
    let own = pixels.size();
    let picture = RgbaImage::from_raw(own.x, own.y, pixels.into_rgba()).unwrap_or_default();
    if own == size {
        return Ok(picture);
    }
    memory::check((16 * own.x as usize + 4 * size.x as usize) * size.y as usize)?;
    Ok(imageops::resize(&picture, size.x, size.y, imageops::Triangle))
}

/// Exporters name an embedded image by its path on their machine, which is not for the world to see.
fn without_folders(name: &str) -> &str {
    let is_path = name.starts_with(['/', '\\']) || matches!(name.get(1..3), Some(":/" | ":\\"));
    name.rsplit(['/', '\\']).next().filter(|_| is_path).unwrap_or(name)
}

struct FileImage {
    file: SourceFile,
    format: Format,
    engine_can_open: bool,
}

impl FileImage {
    fn open(file: SourceFile) -> Result<(UVec2, Self), AssetError> {
        let path = file.path();
        let mut reader = BufReader::new(file.reader().map_err(|error| broken_file(&error.to_string(), path))?);
        let (format, size) =
            format::read_header(&mut reader, &file.real_path()).map_err(|cause| broken_file(&cause, path))?;
        let engine_can_open =
            format.end_marker(path).is_some_and(|marker| ends_with(&mut reader, marker).unwrap_or(false));
        Ok((size, Self { file, format, engine_can_open }))
    }

    fn decode<T>(&self, decode: fn(Format, Reader) -> Result<T, String>) -> Result<T, AssetError> {
        self.file.check_unchanged()?;
        let opened = self.file.reader().map_err(|error| error.to_string());
        let decoded = opened.and_then(|file| decode(self.format, reader(file)));
        self.file.check_unchanged()?;
        decoded.map_err(|cause| broken_file(&cause, self.file.path()))
    }
}

impl AssetSource<Pixels> for FileImage {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.file.content_id()
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        self.decode(Format::decode)
    }

    fn file(&self) -> Option<&SourceFile> {
        self.engine_can_open.then_some(&self.file)
    }
}

impl AssetSource<HdrPixels> for FileImage {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.file.content_id()
    }

    fn load(&self) -> Result<HdrPixels, AssetError> {
        self.decode(Format::decode_hdr)
    }
}

struct EmbeddedImage {
    name: String,
    bytes: Bytes,
    format: Format,
}

impl AssetSource<Pixels> for EmbeddedImage {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(ContentId::of(&self.bytes))
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        self.format.decode(reader(Cursor::new(self.bytes.clone()))).map_err(|cause| broken_embedded(&cause, &self.name))
    }
}

impl AssetSource<HdrPixels> for EmbeddedImage {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(ContentId::of(&self.bytes))
    }

    fn load(&self) -> Result<HdrPixels, AssetError> {
        self.format
            .decode_hdr(reader(Cursor::new(self.bytes.clone())))
            .map_err(|cause| broken_embedded(&cause, &self.name))
    }
}

fn ends_with(reader: &mut (impl Read + Seek), marker: &[u8]) -> io::Result<bool> {
    let mut end = vec![0; marker.len()];
    reader.seek(SeekFrom::End(-(marker.len() as i64)))?;
    reader.read_exact(&mut end)?;
    Ok(end == marker)
}

fn broken_file(cause: &str, path: &Path) -> AssetError {
    AssetError::new(format!("cannot read the image: {}: {}", cause.trim_end(), path.display()))
}

fn broken_embedded(cause: &str, name: &str) -> AssetError {
    AssetError::new(format!("cannot read the embedded image {name:?}: {}", cause.trim_end()))
}
