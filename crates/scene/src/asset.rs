//! Data that is named now and decoded later.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::SourceFile;

/// A hash of everything that an asset's data is made from. Equal IDs mean equal data.
///
/// Worlds remember these, so an ID that changes between releases costs users an upload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContentId([u8; 16]);

impl ContentId {
    /// The ID of these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self::from_hasher(blake3::Hasher::new().update(bytes))
    }

    /// The ID of this content combined with further input, such as a recipe or another ID's bytes.
    #[must_use]
    pub fn and(self, bytes: &[u8]) -> Self {
        Self::from_hasher(blake3::Hasher::new().update(&self.0).update(bytes))
    }

    /// The hash itself.
    pub fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }

    pub(crate) fn from_hasher(hasher: &blake3::Hasher) -> Self {
        let mut id = [0; 16];
        hasher.finalize_xof().fill(&mut id);
        Self(id)
    }
}

/// Why an asset's data cannot be had. The message names the cause and the file.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct AssetError {
    message: String,
    is_reported: bool,
}

impl AssetError {
    /// An error with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), is_reported: false }
    }

    /// Marks it as being among the scene's diagnostics already, so that a sync does not repeat it.
    #[must_use]
    pub fn reported(self) -> Self {
        Self { is_reported: true, ..self }
    }

    /// See [`reported`](Self::reported).
    #[doc(hidden)]
    pub fn is_reported(&self) -> bool {
        self.is_reported
    }
}

/// Where an asset's data comes from. Implement it to supply generated meshes or images.
pub trait AssetSource<T>: Send + Sync {
    /// Identifies the data without decoding it.
    fn content_id(&self) -> Result<ContentId, AssetError>;

    /// Decodes the data. Runs on a worker thread, and only if the world lacks this content.
    fn load(&self) -> Result<T, AssetError>;

    /// A PNG, JPEG, WAV, OGG or FLAC file that holds exactly this data and looks complete, so that the engine may open it itself.
    fn file(&self) -> Option<&SourceFile> {
        None
    }
}

/// A shared, lazy piece of data.
pub struct Asset<T> {
    source: Arc<dyn AssetSource<T>>,
    content_id: Arc<OnceLock<Result<ContentId, AssetError>>>,
}

impl<T: 'static> Asset<T> {
    /// An asset that `source` supplies.
    pub fn new(source: impl AssetSource<T> + 'static) -> Self {
        Self { source: Arc::new(source), content_id: Arc::default() }
    }

    /// An asset that `load` computes. `content_id` must cover everything that the result depends on.
    pub fn computed(content_id: ContentId, load: impl Fn() -> Result<T, AssetError> + Send + Sync + 'static) -> Self {
        Self::new(Computed { content_id: Ok(content_id), load })
    }

    /// An asset that is missing or broken. What the world already holds for it stays.
    pub fn unavailable(error: AssetError) -> Self {
        Self::new(Computed { content_id: Err(error.clone()), load: move || Err(error.clone()) })
    }

    /// See [`AssetSource::content_id`]. It is worked out once.
    pub fn content_id(&self) -> Result<ContentId, AssetError> {
        self.content_id.get_or_init(|| self.source.content_id()).clone()
    }

    /// See [`AssetSource::load`].
    pub fn load(&self) -> Result<T, AssetError> {
        self.source.load()
    }

    /// See [`AssetSource::file`].
    pub fn file(&self) -> Option<&SourceFile> {
        self.source.file()
    }

    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.content_id, &other.content_id)
    }
}

impl<T> Clone for Asset<T> {
    fn clone(&self) -> Self {
        Self { source: Arc::clone(&self.source), content_id: Arc::clone(&self.content_id) }
    }
}

impl<T> fmt::Debug for Asset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Asset").finish_non_exhaustive()
    }
}

struct Computed<F> {
    content_id: Result<ContentId, AssetError>,
    load: F,
}

impl<T, F: Fn() -> Result<T, AssetError> + Send + Sync> AssetSource<T> for Computed<F> {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.content_id.clone()
    }

    fn load(&self) -> Result<T, AssetError> {
        (self.load)()
    }
}
