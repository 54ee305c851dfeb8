//! Checking imports, and what is kept of them.

mod files;
mod mesh;
mod procedural;

use std::fmt;

use hyper::body::Bytes;
use resobridge_link::{ColorProfile, Import};

use crate::Options;
use crate::error::{Error, Result, require};
pub use mesh::{Deltas, Mesh};
pub use procedural::provided_mesh;

const NO_MEMORY: &str = "the sandbox has not enough memory to hold it";

/// Something that was imported. It displays as a summary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Asset {
    /// For a `StaticMesh`.
    Mesh(Mesh),
    /// For a `StaticTexture2D`.
    Texture(Texture),
    /// For a `StaticCubemap`: the faces +X, +Y, +Z, -X, -Y, -Z at full size.
    Cubemap(Vec<Texture>),
    /// For a `StaticAudioClip`.
    #[non_exhaustive]
    AudioClip {
        /// Its length; unknown for a file.
        seconds: Option<f64>,
    },
}

/// An image.
#[derive(Clone)]
#[non_exhaustive]
pub struct Texture {
    /// In pixels; 0 for a file format that the sandbox does not decode.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// What a raw import said about its colours. Files and HDR data say nothing.
    pub profile: Option<ColorProfile>,
    /// Whether a channel is an `f32` rather than a byte.
    pub is_hdr: bool,
    data: Bytes,
}

impl Texture {
    /// RGBA pixels as a raw import has them, top row first. Empty if asset data is not kept.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// A pixel as it is encoded, with bytes scaled to 0..1. Row 0 is the top.
    pub fn pixel(&self, x: u32, y: u32) -> Option<[f32; 4]> {
        let index = (x < self.width && y < self.height).then(|| y as usize * self.width as usize + x as usize)?;
        if self.is_hdr {
            let (channels, _) = self.data.as_chunks::<16>().0.get(index)?.as_chunks();
            Some(std::array::from_fn(|channel| f32::from_le_bytes(channels[channel])))
        } else {
            Some(self.data.as_chunks::<4>().0.get(index)?.map(|byte| f32::from(byte) / 255.0))
        }
    }
}

/// The binary message that follows an import.
#[derive(Clone, Default)]
pub(crate) struct Payload {
    pub length: u64,
    /// Empty if it was not wanted, or there was no memory for it.
    pub data: Bytes,
}

impl Asset {
    pub(crate) const PROVIDERS: [&str; 4] = ["StaticMesh", "StaticTexture2D", "StaticCubemap", "StaticAudioClip"];

    /// The mesh, if it is one.
    pub fn mesh(&self) -> Option<&Mesh> {
        if let Self::Mesh(mesh) = self { Some(mesh) } else { None }
    }

    /// The texture, if it is one.
    pub fn texture(&self) -> Option<&Texture> {
        if let Self::Texture(texture) = self { Some(texture) } else { None }
    }

    pub(crate) fn provider(&self) -> &'static str {
        let [mesh, texture, cubemap, audio_clip] = Self::PROVIDERS;
        match self {
            Self::Mesh(_) => mesh,
            Self::Texture(_) => texture,
            Self::Cubemap(_) => cubemap,
            Self::AudioClip { .. } => audio_clip,
        }
    }

    /// Whether importing it takes the payload's data, and not only its length.
    pub(crate) fn reads_payload(import: &Import, options: &Options) -> bool {
        match import {
            Import::MeshRawData(_) => true,
            Import::AudioClipRawData { .. } => false,
            _ => options.keep_assets,
        }
    }

    /// Blocks while it reads files.
    pub(crate) fn import(import: &Import, payload: &Payload, options: &Options) -> Result<Self> {
        let (given, payload) = (payload.length, &payload.data);
        if let Some(expected) = import.payload_len() {
            require!(expected > 0, "the asset is empty");
            require!(given == expected, "the payload has {given} bytes, expected {expected}");
            if payload.is_empty() && Self::reads_payload(import, options) {
                return Err(Error::failure(NO_MEMORY));
            }
        }
        let texture = |width: u32, height: u32, profile: Option<ColorProfile>, index: usize| {
            require!(profile != Some(ColorProfile::SrgbAlpha), "colorProfile must be sRGB or Linear");
            let length = width as usize * height as usize * if profile.is_some() { 4 } else { 16 };
            let data = options.keep_assets.then(|| payload.slice(index * length..(index + 1) * length));
            Ok(Texture { width, height, profile, is_hdr: profile.is_none(), data: data.unwrap_or_default() })
        };
        let cube = |size: u32, profile| (0..6).map(|face| texture(size, size, profile, face)).collect::<Result<_>>();
        match import {
            Import::MeshRawData(layout) => Mesh::new(layout, payload, options.keep_assets).map(Self::Mesh),
            Import::Texture2DRawData { width, height, color_profile } => {
                texture(*width, *height, Some(*color_profile), 0).map(Self::Texture)
            }
            Import::Texture2DRawDataHdr { width, height } => texture(*width, *height, None, 0).map(Self::Texture),
            Import::CubemapRawData { size, color_profile, .. } => cube(*size, Some(*color_profile)).map(Self::Cubemap),
            Import::CubemapRawDataHdr { size, .. } => cube(*size, None).map(Self::Cubemap),
            Import::AudioClipRawData { sample_count, sample_rate, .. } => {
                require!(*sample_rate > 0, "sampleRate must be positive");
                Ok(Self::AudioClip { seconds: Some(f64::from(*sample_count) / f64::from(*sample_rate)) })
            }
            Import::Texture2DFile { file_path } => files::image(file_path, options).map(Self::Texture),
            Import::CubemapFiles {
                file_path_positive_x: right,
                file_path_positive_y: up,
                file_path_positive_z: front,
                file_path_negative_x: left,
                file_path_negative_y: down,
                file_path_negative_z: back,
            } => {
                let faces = [right, up, front, left, down, back].into_iter().map(|path| files::image(path, options));
                faces.collect::<Result<_>>().map(Self::Cubemap)
            }
            Import::AudioClipFile { file_path } => {
                files::check_audio(file_path, options).map(|()| Self::AudioClip { seconds: None })
            }
            _ => Err(Error::violation("this kind of import is broken in the engine; send raw data")),
        }
    }
}

/// A file and its raw pixels read the same, since a client may send either.
impl fmt::Display for Asset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mesh(mesh) => mesh.fmt(f),
            Self::Texture(texture) => write!(f, "texture {texture:?}"),
            Self::Cubemap(faces) => faces.iter().take(1).try_for_each(|face| write!(f, "cubemap {face:?}")),
            Self::AudioClip { .. } => f.write_str("audio clip"),
        }
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}{}", self.width, self.height, if self.is_hdr { " HDR" } else { "" })
    }
}
