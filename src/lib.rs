//! Puts local 3D content into a running Resonite world and keeps it in sync.
//!
//! This is the one crate to depend on. [`run`] is the whole command line, with every converter and importer that the
//! program links. [`Bridge`] does the same from code:
//!
//! ```
//! use resobridge::sandbox::{Options, Sandbox};
//! use resobridge::{Bridge, FileSource, Settings};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let world = Sandbox::start(Options::default())?;
//! let mut bridge = Bridge::new(FileSource::new("test-scenes/showcase/showcase.gltf"), Settings::new(world.url().parse()?));
//! assert!(bridge.sync().await?.counts.uploads > 0);
//! assert_eq!(bridge.sync().await?.counts.uploads, 0);
//! # Ok(())
//! # }
//! ```

mod cli;
mod consent;
mod editor;
mod file_source;
pub mod testing;
mod video_server;
mod wrong_path;

pub use glam;
#[doc(inline)]
pub use resobridge_bindings as bindings;
pub use resobridge_bridge::{
    Action, AssetKind, AssetSummary, Bridge, Channel, ComponentChoice, ComponentConverter, Context, ConvertError, Cost,
    Counts, Declared, Edit, EditKind, Effect, Error, Event, Flux, FollowUp, Found, Inspection, MaterialChoice,
    MaterialContext, MaterialConverter, MaterialHandle, PartRecipe, PassContext, PassRun, Phase, PlannedChange,
    Precedence, PreparedMaterial, Rank, Registry, Repack, Report, SceneOptions, ScenePass, SceneRoot, Settings, Site,
    Source, SourceError, Stage, Status, Surface, TextureRole, Usage, UvSource, clean, inspect,
    register_component_converter, register_material_converter, register_scene_pass,
};
#[doc(inline)]
pub use resobridge_export as export;
#[doc(inline)]
pub use resobridge_importers as importers;
#[doc(inline)]
pub use resobridge_link as link;
#[doc(inline)]
pub use resobridge_material_converters::{Look, look};
#[doc(inline)]
pub use resobridge_sandbox as sandbox;
#[doc(inline)]
pub use resobridge_scene as scene;
#[doc(inline)]
pub use resobridge_schema as schema;
// A crate that is never named is not linked, and registers nothing.
use {resobridge_converters as _, resobridge_unity as _};

pub use self::cli::run;
pub use self::file_source::FileSource;

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/bindings.md")]
    struct Bindings;
    #[doc = include_str!("../docs/converters.md")]
    struct Converters;
    #[doc = include_str!("../docs/materials.md")]
    struct Materials;
}
