//! Scene files: text that composes a world from models, other scene files and engine components.
//!
//! Linking this crate registers the importer for `*.scene.toml` and the converters for the engine components in them.

mod draft;
mod edit;
mod engine;
mod error;
mod expand;
mod format;
mod importer;
mod path;
mod place;
pub mod spelling;

pub use edit::{Changes, Destination, Pull, detach, extract};
pub use error::Error;
pub use importer::is_scene_file;
