//! Telling image formats apart, and decoding them.

use std::io::{BufRead, Read, Seek, SeekFrom};
use std::path::Path;

use glam::UVec2;
use image::{ImageFormat, ImageReader};
use resobridge_scene::limits::{HDR_PIXELS, IMAGE_SIDE};
use resobridge_scene::{HdrPixels, Pixels};

use super::raster::{self, JPEG_END};
use super::{Reader, dds, ktx, png, psd, tiff};

const PNG_END: &[u8] = b"IEND\xAE\x42\x60\x82";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Raster(ImageFormat),
    Ktx2,
    Psd,
    Dds,
    Tiff,
}

/// The format and size. The bytes decide; `name` only matters for TGA.
pub(super) fn read_header(reader: &mut (impl BufRead + Seek), name: &Path) -> Result<(Format, UVec2), String> {
    let mut start = Vec::new();
    let length = reader.by_ref().take(32).read_to_end(&mut start).and_then(|_| reader.seek(SeekFrom::End(0)));
    let length = length.and_then(|length| reader.rewind().map(|()| length)).map_err(|error| error.to_string())?;
    crate::lfs::refuse_stub(&start)?;
    let format = match (image::guess_format(&start), ImageFormat::from_path(name)) {
        _ if start.is_empty() => return Err("the file is empty".into()),
        _ if start.starts_with(ktx::SIGNATURE) => Format::Ktx2,
        _ if tiff::SIGNATURES.iter().any(|signature| start.starts_with(signature)) => Format::Tiff,
        _ if start.starts_with(psd::SIGNATURE) => Format::Psd,
        _ if start.starts_with(dds::SIGNATURE) => Format::Dds,
        (Ok(format), _) if format.reading_enabled() => Format::Raster(format),
        (_, Ok(format @ ImageFormat::Tga)) => Format::Raster(format),
        _ => {
            return Err(
                "it is not PNG, JPEG, WebP, KTX2, TGA, BMP, GIF, TIFF, DDS, PSD, HDR or EXR (save it as one of these)"
                    .into(),
            );
        }
    };
    let size = match format {
        Format::Psd => psd::size(&start),
        Format::Dds => dds::size(&start),
        Format::Tiff => tiff::size(reader),
        Format::Ktx2 => ktx::size(&start),
        // The JPEG decoder would read the whole file for this.
        Format::Raster(ImageFormat::Jpeg) => {
            imagesize::reader_size(reader).ok().map(|size| UVec2::new(size.width as u32, size.height as u32))
        }
        Format::Raster(format) => ImageReader::with_format(reader, format).into_dimensions().ok().map(UVec2::from),
    };
    let size = size.filter(|size| size.min_element() > 0).ok_or("its header is damaged or cut short")?;
    check_size(format, size, &start, length)
        .map_err(|cause| format!("it is {} x {} pixels: {cause}", size.x, size.y))?;
    Ok((format, size))
}

/// Decoders allocate what the header says, so it must be within the limits and possible for a file of this length.
fn check_size(format: Format, size: UVec2, start: &[u8], length: u64) -> Result<(), String> {
    /// An image of this many pixels costs too little to be doubted.
    const SMALL: u64 = 1 << 20;
    let pixels = size.as_u64vec2().element_product();
    if u64::from(size.max_element()) > IMAGE_SIDE.most() {
        return Err(IMAGE_SIDE.refusal("that"));
    }
    if format.is_hdr() && pixels > HDR_PIXELS.most() {
        return Err(HDR_PIXELS.refusal("that"));
    }
    if pixels > SMALL && format.most_pixels_per_byte(start).is_some_and(|most| pixels / most > length) {
        return Err(format!("{length} bytes cannot hold as many, so it is damaged or cut short"));
    }
    Ok(())
}

impl Format {
    /// At the format's best compression. `None` if a few bytes can describe a plain picture of any size.
    fn most_pixels_per_byte(self, start: &[u8]) -> Option<u64> {
        const DEFLATED_BITS_PER_BYTE: u64 = 1032 * 8;
        const PNG_BIT_DEPTH_OFFSET: usize = 24;
        match self {
            Self::Raster(ImageFormat::Png) => {
                let &[depth, color_type] = start.get(PNG_BIT_DEPTH_OFFSET..)?.first_chunk()?;
                let channels = [1, 1, 3, 1, 2, 1, 4].get(usize::from(color_type))?;
                DEFLATED_BITS_PER_BYTE.checked_div(u64::from(depth) * channels).filter(|most| *most > 0)
            }
            Self::Raster(ImageFormat::Gif) | Self::Tiff => Some(4 * DEFLATED_BITS_PER_BYTE),
            Self::Raster(ImageFormat::Jpeg | ImageFormat::Bmp | ImageFormat::Tga) | Self::Psd => Some(512),
            _ => None,
        }
    }

    pub(super) fn is_hdr(self) -> bool {
        matches!(self, Self::Raster(ImageFormat::Hdr | ImageFormat::OpenExr))
    }

    pub(super) fn decode_hdr(self, reader: Reader) -> Result<HdrPixels, String> {
        let Self::Raster(format) = self else { return Err("it is not an HDR image".into()) };
        let (size, rgba) = raster::decode_floats(reader, format)?;
        HdrPixels::new(size, rgba).map_err(|error| error.to_string())
    }

    /// How a complete file ends, if the engine would open one of this format under this name.
    pub(super) fn end_marker(self, name: &Path) -> Option<&'static [u8]> {
        match (self, name.extension()?.to_ascii_lowercase().to_str()?) {
            (Self::Raster(ImageFormat::Png), "png") => Some(PNG_END),
            (Self::Raster(ImageFormat::Jpeg), "jpg" | "jpeg") => Some(JPEG_END),
            _ => None,
        }
    }

    pub(super) fn decode(self, reader: Reader) -> Result<Pixels, String> {
        let (size, rgba) = match self {
            Self::Raster(ImageFormat::Png) => png::decode(reader),
            Self::Raster(format) => raster::decode(reader, format),
            Self::Tiff => tiff::decode(reader),
            Self::Ktx2 => ktx::decode(reader),
            Self::Psd => psd::decode(reader),
            Self::Dds => dds::decode(reader),
        }?;
        Pixels::new(size, rgba).map_err(|error| error.to_string())
    }
}
