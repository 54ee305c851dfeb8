//! The two traits that map a scene onto engine components.

use std::fmt;

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{self, IAssetProvider};
use resobridge_scene::{Material, Severity, SourceComponent, Topology};

use super::{Context, MaterialContext, Precedence, Site};

/// Refers to a material component of any family.
pub type MaterialHandle = Handle<IAssetProvider<engine::Material>>;

/// Why one component or material could not be converted. What the world already holds for it stays.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ConvertError {
    message: String,
    severity: Severity,
}

impl ConvertError {
    /// An error with this message, which makes the sync a failed one. The bridge adds the object and the converter.
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), severity: Severity::Error }
    }

    /// For a sound source that has no counterpart in the world, such as an avatar without legs. It is only a warning.
    pub fn unsuitable(message: impl fmt::Display) -> Self {
        Self { severity: Severity::Warning, ..Self::new(message) }
    }

    pub(crate) fn severity(&self) -> Severity {
        self.severity
    }
}

/// When a component converter runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Node by node, parents first.
    #[default]
    Main,
    /// After every main converter, so that it can look at what they declared.
    Late,
    /// After every late converter, for changes to what others declared.
    Last,
    /// After all of those changes, for what has to start from the values that will be sent.
    Final,
}

/// The component that the bridge puts on every scene's root, for converters that concern the whole scene. Unlike any
/// other, it goes to each converter that accepts it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneRoot;

impl SourceComponent for SceneRoot {
    fn kind(&self) -> &str {
        "SceneRoot"
    }
}

/// Declares the engine components that stand for one kind of source component.
///
/// Each source component goes to one converter: the highest ranked one that accepts it.
pub trait ComponentConverter: Send + Sync + 'static {
    /// The entry point.
    type Source: SourceComponent;

    /// The name that reports use. Worlds remember it, so keep it the same from one version to the next.
    fn name(&self) -> &str;

    /// Whether to take this one. Declining leaves it to the next converter.
    fn accepts(&self, _source: &Self::Source) -> bool {
        true
    }

    /// Whether to take it where it is. This is asked about those that [`accepts`](Self::accepts) has let through.
    fn accepts_at(&self, _source: &Self::Source, _site: Site<'_>) -> bool {
        true
    }

    /// Whether `other`, on the same node, must not be converted.
    fn suppresses(&self, _source: &Self::Source, _other: &dyn SourceComponent) -> bool {
        false
    }

    /// When to run.
    fn stage(&self) -> Stage {
        Stage::Main
    }

    /// How its drives rank against others of the same field. Without one, a user's converter beats a built-in one.
    fn precedence(&self) -> Option<Precedence> {
        None
    }

    /// Declares everything that should exist for `source` now.
    fn convert(&self, source: &Self::Source, context: &mut Context<'_>) -> Result<(), ConvertError>;
}

/// What a material is drawn on, as far as that decides which engine material suits it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Surface {
    /// Whether the vertices have colours.
    pub has_colors: bool,
    /// Triangles or points.
    pub topology: Topology,
    /// Whether baked light can be multiplied over it. See [`MaterialContext::take_lightmap`].
    pub has_lightmap: bool,
}

impl From<&resobridge_scene::Submesh> for Surface {
    fn from(submesh: &resobridge_scene::Submesh) -> Self {
        Self { has_colors: submesh.has_colors, topology: submesh.topology, has_lightmap: false }
    }
}

/// Declares the engine material that stands for a source material.
///
/// An exact shader match wins, then the highest score. Ties go to the higher rank, then to the first name.
pub trait MaterialConverter: Send + Sync + 'static {
    /// The name that reports use. Worlds remember it, so keep it the same from one version to the next.
    fn name(&self) -> &str;

    /// The shader names that this converter was written for.
    fn shaders(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Whether this is an exact match. Override it for a family of shaders with too many names to list.
    fn knows(&self, material: &Material) -> bool {
        self.shaders().contains(&material.shader.as_str())
    }

    /// How well this converter would do with any other material, from 0 to 1. `None` declines it.
    fn score(&self, _material: &Material) -> Option<f32> {
        None
    }

    /// Declares the material and anything that goes with it, and returns the material.
    fn convert(&self, material: &Material, context: &mut MaterialContext<'_>) -> Result<MaterialHandle, ConvertError>;
}
