//! Reads 3D file formats into a [`Scene`](resobridge_scene::Scene).
//!
//! [`import`] picks an [`Importer`] by the file's extension. Any crate can add one with [`register_importer!`].
//!
//! ```
//! use std::path::Path;
//!
//! use resobridge_importers::{ImportFailure, ImportOptions, Importer, import, register_importer};
//! use resobridge_scene::{Files, Node, NodeId, Scene};
//!
//! /// One node for each line.
//! struct Names;
//! register_importer!(Names);
//!
//! impl Importer for Names {
//!     fn name(&self) -> &str {
//!         "names"
//!     }
//!
//!     fn extensions(&self) -> &[&str] {
//!         &["names"]
//!     }
//!
//!     fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
//!         let mut scene = Scene::new("Names");
//!         for line in String::from_utf8_lossy(&files.read(path)?).lines() {
//!             scene.add(NodeId::ROOT, Node::new(line));
//!         }
//!         Ok(scene)
//!     }
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("room.names");
//! std::fs::write(&path, "Desk\nLamp")?;
//! assert_eq!(import(&path, &Files::default(), &ImportOptions::default())?.node_count(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The built-in importers' tools are there for yours: [`limits`](resobridge_scene::limits) to refuse oversized input,
//! [`search`] to find a file by another machine's path, [`images`] and [`audio`] to read what is found, [`import`] for a
//! model in a file of its own, and [`EmbeddedModel`] for an FBX or OBJ model that your format lays out itself.

mod archive;
pub mod audio;
pub mod blender;
mod expansion;
mod far_off;
mod fbx;
mod gltf;
pub mod images;
mod importer;
mod lfs;
mod names;
mod repair;
pub mod search;
mod surface;
mod textures;

#[doc(hidden)]
pub use archive::remove_all as remove_unpacked_archives;
pub use fbx::{EmbeddedModel, ModelLayout};
#[doc(hidden)]
pub use gltf::parses as parses_gltf;
pub use importer::{ImportError, ImportFailure, ImportOptions, Importer, import, importers};
#[doc(hidden)]
pub use importer::{Registration, import_by_others, project_files};
#[doc(hidden)]
pub use inventory as __inventory;
pub use lfs::is_stub as is_lfs_stub;
pub use names::unique as unique_names;
#[doc(hidden)]
pub use search::below as find_in_any_case;
