//! Converts a scene and keeps a Resonite world in sync with it.
//!
//! Converters declare what should exist; the bridge works out what has to be sent. A converter never sees a socket,
//! an engine ID or the previous state, so updating and cleaning up cannot be forgotten.

mod assets;
mod bridge;
mod clean;
mod convert;
mod error;
mod hash_cache;
mod identity;
mod last_world;
mod ledger;
mod lock;
mod members;
mod names;
mod options;
mod origins;
mod passes;
mod plan;
#[doc(hidden)]
pub mod pull;
mod report;
mod rest;
mod session;
mod settings;
mod snapshot;
mod source;
mod staging;
mod turn;
mod uploads;
mod watch;
mod world;

pub use assets::{AssetKind, Channel, PartRecipe, Repack, TextureRole, UvSource};
pub use bridge::Bridge;
pub use clean::clean;
pub use convert::{
    AssetSummary, ComponentChoice, ComponentConverter, Context, ConvertError, Declared, Inspection, MaterialChoice,
    MaterialContext, MaterialConverter, MaterialHandle, Precedence, PreparedMaterial, Rank, Registry, SceneRoot, Site,
    Stage, Surface, inspect,
};
pub use convert::{Cost, Effect, Flux, FollowUp, Found, Lightmapped};
#[doc(hidden)]
pub use convert::{ListedAsset, Provenance, list_assets, provenance};
pub use error::Error;
#[doc(hidden)]
pub use names::check_names;
pub use options::{SceneOptions, Usage};
pub use passes::{PassContext, PassRun, Phase, ScenePass};
pub use report::{Action, Counts, Edit, EditKind, Event, PlannedChange, Report, Status};
pub use settings::Settings;
pub use source::{Source, SourceError};
#[doc(hidden)]
pub use {bridge::Answer, last_world::LastWorld, origins::SourcePath};

#[doc(hidden)]
pub mod macro_support {
    pub use crate::convert::Registration;
    pub use inventory::submit;
}
