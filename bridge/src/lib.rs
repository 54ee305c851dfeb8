//! Converts a scene and keeps a Resonite world in sync with it.
//!
//! Converters declare what should exist; the bridge works out what has to be sent. A converter never sees a socket,
//! an engine ID or the previous state, so updating and cleaning up cannot be forgotten.

#![allow(dead_code, unused_imports)]

mod assets;
mod convert;
mod options;
mod snapshot;

pub use assets::{AssetKind, Channel, PartRecipe, Repack, TextureRole, UvSource};
pub use convert::{
    AssetSummary, ComponentChoice, ComponentConverter, Context, ConvertError, Declared, Inspection, MaterialChoice,
    MaterialContext, MaterialConverter, MaterialHandle, PreparedMaterial, Rank, Registry, SceneRoot, Stage, Surface,
    inspect,
};
pub use convert::{Effect, FollowUp, Found};
pub use options::{SceneOptions, Usage};

#[doc(hidden)]
pub mod macro_support {
    pub use crate::convert::Registration;
    pub use inventory::submit;
}
