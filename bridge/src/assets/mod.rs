//! Turns lazy meshes, images and sounds into the payloads that the engine imports.

mod cubemap;
mod faces;
mod mesh;
mod payload;
mod picture;
mod recipe;
mod repack;
#[cfg(test)]
mod tests;
mod texture;
mod validate;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bytes::Bytes;
use resobridge_link::Import;
use resobridge_scene::{AssetError, AudioClip, ContentId, Cubemap, Diagnostic, Image, Mesh, SourceFile, memory};
use serde::Serialize;

pub use self::recipe::{PartRecipe, UvSource};
pub use self::repack::{Channel, Repack};
pub use self::texture::TextureRole;
pub(crate) use self::texture::is_hdr;

/// What an asset is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AssetKind {
    /// Geometry.
    Mesh,
    /// An image.
    Texture,
    /// Six images around a point.
    Cubemap,
    /// A sound.
    Audio,
}

/// The data behind one provider, and how to prepare it.
#[derive(Clone, Debug)]
pub(crate) enum AssetJob {
    Mesh {
        mesh: Arc<Mesh>,
        /// One for each submesh. Missing ones are the default.
        recipes: Vec<PartRecipe>,
    },
    Texture {
        image: Arc<Image>,
        role: TextureRole,
        max_size: Option<u32>,
        /// The colour of its placeholder, if that is known better than the role tells.
        stand_in: Option<Arc<Image>>,
    },
    Cubemap {
        cubemap: Arc<Cubemap>,
        max_size: Option<u32>,
    },
    Audio(Arc<AudioClip>),
}

impl AssetJob {
    pub fn name(&self) -> &str {
        match self {
            Self::Mesh { mesh, .. } => &mesh.name,
            Self::Texture { image, .. } => &image.name,
            Self::Cubemap { cubemap, .. } => &cubemap.name,
            Self::Audio(clip) => &clip.name,
        }
    }

    pub fn kind(&self) -> AssetKind {
        match self {
            Self::Mesh { .. } => AssetKind::Mesh,
            Self::Texture { .. } => AssetKind::Texture,
            Self::Cubemap { .. } => AssetKind::Cubemap,
            Self::Audio(_) => AssetKind::Audio,
        }
    }

    pub fn is_baked(&self) -> bool {
        match self {
            Self::Texture { image, .. } => image.is_baked,
            Self::Cubemap { cubemap, .. } => cubemap.images().iter().any(|image| image.is_baked),
            Self::Mesh { .. } | Self::Audio(_) => false,
        }
    }

    /// Identifies what [`load`](Self::load) gives, without decoding anything.
    pub fn content_id(&self) -> Result<ContentId, AssetError> {
        without_panic(|| match self {
            Self::Mesh { mesh, recipes } => mesh::content_id(mesh, recipes),
            Self::Texture { image, role, max_size, .. } => texture::content_id(image, *role, *max_size),
            Self::Cubemap { cubemap, max_size } => cubemap::content_id(cubemap, *max_size),
            Self::Audio(clip) => clip.data.content_id(),
        })
    }

    /// An estimate of what a raw import sends.
    pub fn payload_bytes(&self) -> u64 {
        match self {
            Self::Mesh { mesh, recipes } => mesh::payload_bytes(mesh, recipes),
            Self::Texture { image, role, max_size, .. } => texture::rgba_bytes(texture::fit(image.size, *max_size))
                .saturating_mul(if is_hdr(image, *role) { 4 } else { 1 }),
            Self::Cubemap { cubemap, max_size } => cubemap::payload_bytes(cubemap, *max_size),
            Self::Audio(clip) => clip.value_count.saturating_mul(4),
        }
    }

    /// An estimate of the most memory that loading takes.
    pub fn decoded_bytes(&self) -> u64 {
        match self {
            // The decoded parts, the work of splitting their vertices, and the payload.
            Self::Mesh { .. } => self.payload_bytes().saturating_mul(3),
            // The floats as decoded, and the decoder's own or the reduced ones.
            Self::Texture { image, .. } if image.hdr.is_some() => texture::rgba_bytes(image.size).saturating_mul(8),
            // The RGBA, and what some decoders and all combined images hold beside it.
            Self::Texture { image, .. } => texture::rgba_bytes(image.size).saturating_mul(2),
            Self::Cubemap { cubemap, .. } => {
                let depth = if cubemap::is_hdr(cubemap) { 4 } else { 1 };
                let sources =
                    cubemap.images().iter().map(|image| texture::rgba_bytes(image.size).saturating_mul(depth));
                sources.fold(self.payload_bytes() * 3, u64::saturating_add)
            }
            Self::Audio(_) => self.payload_bytes().saturating_mul(2),
        }
    }

    pub fn video_memory_bytes(&self) -> u64 {
        match self {
            Self::Mesh { .. } => self.payload_bytes(),
            Self::Texture { role: TextureRole::Lookup, .. } => self.payload_bytes(),
            // Block compression leaves at most a quarter, and mipmaps add a third to that.
            Self::Texture { .. } => self.payload_bytes() / 3,
            Self::Cubemap { .. } => self.payload_bytes() / 4,
            Self::Audio(_) => 0,
        }
    }

    pub fn unreadable(&self, error: &AssetError) -> Diagnostic {
        let code = match self.kind() {
            AssetKind::Mesh => "mesh-unreadable",
            AssetKind::Texture => "texture-unreadable",
            AssetKind::Cubemap => "cubemap-unreadable",
            AssetKind::Audio => "audio-unreadable",
        };
        Diagnostic::warning(code, error.to_string()).about(self.label()).remedy("it is sent once it is repaired")
    }

    /// A warning for each thing that [`load`](Self::load) mended.
    pub fn repaired(&self, repairs: Vec<String>) -> impl Iterator<Item = Diagnostic> {
        repairs.into_iter().map(|repair| Diagnostic::warning("mesh-repaired", repair).about(self.label()))
    }

    fn label(&self) -> String {
        if self.name().is_empty() {
            format!("{:?}", self.kind())
        } else {
            format!("{:?}: {}", self.kind(), self.name())
        }
    }

    /// A file from which the engine would get the same data that [`load`](Self::load) gives.
    pub fn file(&self) -> Option<&SourceFile> {
        match self {
            Self::Mesh { .. } | Self::Cubemap { .. } => None,
            Self::Audio(clip) => clip.data.file(),
            Self::Texture { image, role, max_size, .. } => texture::file(image, *role, *max_size),
        }
    }

    /// Decodes and prepares the data, and adds to `repairs`. This is slow, so it belongs on a worker thread.
    pub fn load(&self, repairs: &mut Vec<String>) -> Result<(Import, Bytes), AssetError> {
        without_panic(|| match self {
            Self::Mesh { mesh, recipes } => {
                // A mesh is read into many lists, none of which can fail. One that is unreadable says why instead.
                if mesh.data.content_id().is_ok() {
                    memory::check(self.decoded_bytes().try_into().unwrap_or(usize::MAX))?;
                }
                mesh::load(mesh, recipes, repairs)
            }
            Self::Texture { image, role, max_size, .. } => texture::load(image, *role, *max_size),
            Self::Cubemap { cubemap, max_size } => cubemap::load(cubemap, *max_size),
            Self::Audio(clip) => load_audio(clip),
        })
    }

    /// What to show for a texture that has never been readable.
    pub fn placeholder(&self) -> Option<Self> {
        let Self::Texture { role, ref stand_in, max_size, .. } = *self else { return None };
        let (image, max_size) =
            stand_in.clone().map_or_else(|| (Arc::new(texture::missing(role)), None), |own| (own, max_size));
        Some(Self::Texture { image, role, max_size, stand_in: None })
    }
}

fn load_audio(clip: &AudioClip) -> Result<(Import, Bytes), AssetError> {
    let samples = clip.data.load()?;
    let (sample_rate, channel_count) = (samples.rate(), samples.channels());
    let frames = samples.values().len() / channel_count as usize;
    let sample_count = u32::try_from(frames).map_err(|_| AssetError::new("the sound is too long"))?;
    Ok((Import::AudioClipRawData { sample_count, sample_rate, channel_count }, float_payload(samples.into_values())))
}

/// The values' own bytes, without a copy.
fn float_payload(values: Vec<f32>) -> Bytes {
    struct Floats(Vec<f32>);
    impl AsRef<[u8]> for Floats {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Floats(values))
}

/// Sources can be anyone's code, and one bad asset must not stop the rest.
fn without_panic<T>(work: impl FnOnce() -> Result<T, AssetError>) -> Result<T, AssetError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(AssetError::new("the decoder panicked")))
}
