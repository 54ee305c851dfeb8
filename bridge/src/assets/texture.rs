//! Images on their way to the engine.

use bytes::Bytes;
use glam::UVec2;
use image::{ImageDecoder, ImageReader};
use resobridge_link::{ColorProfile, Import};
use resobridge_scene::{AssetError, ContentId, Image, Pixels, SourceFile, memory};

use super::float_payload;
use super::picture::{Picture, encode, resample};

/// What an image's numbers mean, which decides how the engine decodes and compresses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TextureRole {
    /// sRGB colours: albedo, emission, specular colour.
    Color,
    /// Linear numbers: metalness, occlusion, masks.
    Data,
    /// A tangent-space normal map, green up.
    Normal,
    /// sRGB colours that are looked up exactly, such as a shadow ramp. They stay uncompressed.
    Lookup,
}

impl TextureRole {
    /// Whether the image is sRGB.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Lookup)
    }
}

/// `size`, reduced in proportion until its longer side is within `max_size`.
pub(super) fn fit(size: UVec2, max_size: Option<u32>) -> UVec2 {
    match max_size.filter(|&limit| size.max_element() > limit) {
        Some(limit) => {
            let factor = f64::from(limit) / f64::from(size.max_element());
            (size.as_dvec2() * factor).round().as_uvec2().max(UVec2::ONE)
        }
        None => size,
    }
}

pub(super) fn rgba_bytes(size: UVec2) -> u64 {
    size.as_u64vec2().element_product().saturating_mul(4)
}

/// Whether it is sent as floats. Data needs no more than bytes.
pub(crate) fn is_hdr(image: &Image, role: TextureRole) -> bool {
    image.hdr.is_some() && role == TextureRole::Color
}

/// The limit, unless the image is known to be within it.
fn binding_limit(image: &Image, max_size: Option<u32>) -> Option<u32> {
    max_size.filter(|&limit| image.size == UVec2::ZERO || image.size.max_element() > limit)
}

pub(super) fn content_id(image: &Image, role: TextureRole, max_size: Option<u32>) -> Result<ContentId, AssetError> {
    let treatment = [u8::from(role.is_color()) + u8::from(is_hdr(image, role)), u8::from(role == TextureRole::Normal)];
    let limit = binding_limit(image, max_size).unwrap_or(0);
    Ok(image.data.content_id()?.and(&treatment).and(&limit.to_le_bytes()))
}

pub(super) fn file(image: &Image, role: TextureRole, max_size: Option<u32>) -> Option<&SourceFile> {
    let file = image.data.file().filter(|_| binding_limit(image, max_size).is_none())?;
    let has_alpha = || Some(ImageReader::open(file.path()).ok()?.into_decoder().ok()?.color_type().has_alpha());
    (role != TextureRole::Normal || has_alpha() == Some(false)).then_some(file)
}

pub(super) fn load(image: &Image, role: TextureRole, max_size: Option<u32>) -> Result<(Import, Bytes), AssetError> {
    if image.hdr.is_some() && role != TextureRole::Lookup {
        return load_linear(image, role, max_size);
    }
    let pixels = image.data.load()?;
    let size = fit(pixels.size(), max_size);
    let mut rgba = pixels.reduced(size).into_rgba();
    if role == TextureRole::Normal {
        // The renderer multiplies a normal map's red by its alpha.
        rgba.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    }
    let color_profile = if role.is_color() { ColorProfile::Srgb } else { ColorProfile::Linear };
    Ok((Import::Texture2DRawData { width: size.x, height: size.y, color_profile }, rgba.into()))
}

/// An HDR image's plain pixels are sRGB, which suits neither bright colours nor data.
fn load_linear(image: &Image, role: TextureRole, max_size: Option<u32>) -> Result<(Import, Bytes), AssetError> {
    let picture = Picture::load(image, true)?;
    let size = fit(picture.size(), max_size);
    let import = if is_hdr(image, role) {
        Import::Texture2DRawDataHdr { width: size.x, height: size.y }
    } else {
        Import::Texture2DRawData { width: size.x, height: size.y, color_profile: ColorProfile::Linear }
    };
    if is_hdr(image, role)
        && size == picture.size()
        && let Picture::Hdr(pixels) = picture
    {
        return Ok((import, float_payload(pixels.into_rgba())));
    }
    let pixel =
        |place| if role == TextureRole::Normal { picture.pixel(place).with_w(1.0) } else { picture.pixel(place) };
    let mut payload = memory::zeroed(import.payload_len().unwrap_or(0) as usize)?;
    encode(resample(picture.size(), size, pixel), is_hdr(image, role), &mut payload);
    Ok((import, payload.into()))
}

/// A checker where a colour is missing, so that it is noticed. Other maps get a value that changes nothing.
pub(super) fn missing(role: TextureRole) -> Image {
    let plain = |pixel: [u8; 4]| Pixels::from_fn(UVec2::splat(4), move |_, _| pixel);
    let checker =
        |x: u32, y: u32| if (x / 8 + y / 8).is_multiple_of(2) { [255, 0, 255, 255] } else { [32, 32, 32, 255] };
    let pixels = match role {
        TextureRole::Color => Pixels::from_fn(UVec2::splat(64), checker),
        TextureRole::Normal => plain([128, 128, 255, 255]),
        TextureRole::Data | TextureRole::Lookup => plain([255; 4]),
    };
    Image::from_pixels("missing texture", pixels)
}
