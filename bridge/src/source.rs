//! Where a scene comes from.

use std::sync::Arc;

use resobridge_scene::{ContentId, Files, Scene};
use tokio::sync::Notify;

use crate::{Registry, SceneOptions};

/// Why a source cannot be read.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// Something that gives a scene, and gives it again when its files change.
pub trait Source: Send + Sync + 'static {
    /// Tells this source from others, such as by its absolute path. It is the scene's identity in the world unless the
    /// scene has an ID or is given a name.
    fn key(&self) -> Vec<u8>;

    /// The file that [`Self::key`] stands for, by which a scene that was moved is recognised.
    #[doc(hidden)]
    fn source_path(&self) -> Option<crate::SourcePath> {
        None
    }

    /// What is notified when the source has changed in a way that its files do not tell. A watch then reads it at once.
    #[doc(hidden)]
    fn edits(&self) -> Option<Arc<Notify>> {
        None
    }

    /// Reads the scene. Whatever is opened through `files` is watched. The source may add its own converters to
    /// `registry`, for this reading only.
    fn load(&self, files: &Files, options: &SceneOptions, registry: &mut Registry) -> Result<Arc<Scene>, SourceError>;
}

/// A scene built in code, identified by its root's name.
impl Source for Arc<Scene> {
    fn key(&self) -> Vec<u8> {
        self.path(resobridge_scene::NodeId::ROOT).into_bytes()
    }

    fn load(&self, _: &Files, _: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        Ok(Arc::clone(self))
    }
}

/// One reading of a source.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub scene: Arc<Scene>,
    pub registry: Registry,
    /// What it was read with.
    pub options: SceneOptions,
}

impl Loaded {
    /// Whether reading with `options` would give the same scene.
    pub fn suits(&self, options: &SceneOptions) -> bool {
        let own = &self.options;
        (&own.variant, &own.entry, &own.packages, &own.outfits)
            == (&options.variant, &options.entry, &options.packages, &options.outfits)
            && own.bake_light.unwrap_or(false) == options.bake_light.unwrap_or(false)
    }
}

/// What the registry in the world calls a scene. It is a hash so that other users cannot see our paths.
pub(crate) fn identity_hash(kind: &str, key: &[u8]) -> String {
    let hash = ContentId::of(kind.as_bytes()).and(key);
    format!("{:032x}", u128::from_be_bytes(*hash.as_bytes()))
}
