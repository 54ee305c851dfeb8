//! Scene files: text that composes a world from models, other scene files and engine components.
//!
//! Linking this crate registers the importer for `*.scene.toml` and the converters for the engine components in them.
//! [`extract`], [`detach`] and [`Pull`] give [`Changes`] to scene files, which keep their comments and layout.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let (room, lamp) = (folder.path().join("room.scene.toml"), folder.path().join("lamp.scene.toml"));
//! std::fs::write(&room, "version = 1\n[[node]]\nname = 'Lamp'\nlight.type = 'point'\n")?;
//! resobridge_scene_file::extract(&room, "Lamp", &lamp)?.save()?;
//! assert!(std::fs::read_to_string(&room)?.contains("lamp.scene.toml"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edit;
mod engine;
mod error;
mod expand;
mod format;
mod importer;
mod marks;
mod origin;
mod path;
mod place;

pub use edit::{Changes, Destination, Pull, PullOptions, detach, extract};
pub use error::Error;
pub use importer::is_scene_file;

/// Describes every key of a scene file, for editors.
pub const JSON_SCHEMA: &str = include_str!("../scene.schema.json");

/// Parses a file and does nothing else. The benchmark compares a save with this.
#[doc(hidden)]
pub fn parses(bytes: Vec<u8>) -> bool {
    String::from_utf8(bytes).is_ok_and(|text| format::parse(&place::Text::new(Default::default(), text)).is_ok())
}
