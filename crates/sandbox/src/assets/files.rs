//! Imports that name a file.

use std::path::Path;

use hyper::body::Bytes;
use image::{ColorType, DynamicImage, ImageDecoder, ImageReader};
use resobridge_scene::limits::IMAGE_SIDE;
use resobridge_scene::memory;

use super::{NO_MEMORY, Texture};
use crate::Options;
use crate::error::{Error, Result, require};

const AUDIO_FORMATS: [&str; 4] = ["wav", "ogg", "flac", "aiff"];
/// The engine reads these, and the sandbox takes them on trust.
const UNDECODED_FORMATS: [&str; 5] = ["exr", "hdr", "psd", "tif", "tiff"];

pub(super) fn image(path: &str, options: &Options) -> Result<Texture> {
    let (width, height, data) = if UNDECODED_FORMATS.contains(&extension_of_file(path, options)?.as_str()) {
        Default::default()
    } else {
        decode(path, options.keep_assets)
            .map_err(|error| Error::Failure(format!("Could not decode '{path}': {error}")))?
    };
    Ok(Texture { width, height, profile: None, is_hdr: false, data })
}

pub(super) fn check_audio(path: &str, options: &Options) -> Result<()> {
    let extension = extension_of_file(path, options)?;
    require!(AUDIO_FORMATS.contains(&extension.as_str()), "'{path}' is not in an audio format that the link imports");
    Ok(())
}

fn decode(path: &str, with_pixels: bool) -> Result<(u32, u32, Bytes), Box<dyn std::error::Error>> {
    let decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let (width, height) = decoder.dimensions();
    if !with_pixels {
        return Ok((width, height, Bytes::new()));
    }
    IMAGE_SIDE.check("it", width.max(height))?;
    let converted = if decoder.color_type() == ColorType::Rgba8 { 0 } else { width as usize * height as usize * 4 };
    memory::check(decoder.total_bytes() as usize + converted).map_err(|_| NO_MEMORY)?;
    Ok((width, height, DynamicImage::from_decoder(decoder)?.into_rgba8().into_raw().into()))
}

/// In lower case. Fails unless the engine can open the file.
fn extension_of_file(path: &str, options: &Options) -> Result<String> {
    let file = Path::new(path);
    require!(file.is_absolute(), "the file path '{path}' is not absolute");
    if !options.files || !file.is_file() {
        return Err(Error::Failure(format!("Could not find file '{path}'.")));
    }
    Ok(file.extension().unwrap_or_default().to_string_lossy().to_lowercase())
}
