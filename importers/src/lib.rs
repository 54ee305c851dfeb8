//! Reads 3D file formats into a [`Scene`](resobridge_scene::Scene).
//!
//! [`import`] picks an [`Importer`] by the file's extension. Any crate can add one with [`register_importer!`].

pub mod audio;
pub mod blender;
mod fbx;
mod gltf;
pub mod images;
mod importer;
mod lfs;
mod names;
mod repair;

#[doc(hidden)]
pub use fbx::EmbeddedModel;
pub use importer::{ImportError, ImportFailure, ImportOptions, Importer, Registration, import, importers};
#[doc(hidden)]
pub use inventory as __inventory;
#[doc(hidden)]
pub use names::unique as unique_names;
