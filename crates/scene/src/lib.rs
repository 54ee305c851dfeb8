//! Local 3D content: nodes, typed components, materials and lazy assets.
//!
//! Everything is in Resonite's conventions: left-handed, +Y up, +Z forward, metres, clockwise front faces and the UV
//! origin at the bottom left. An importer deals with its format's conventions, and nothing after it knows the format.
//!
//! Meshes, images and materials are shared through [`Arc`](std::sync::Arc): two users of one `Arc` share one object
//! in the world.
//!
//! ```
//! use resobridge_scene::components::{Beam, Brightness, Light};
//! use resobridge_scene::{Node, NodeId, Scene};
//!
//! let mut scene = Scene::new("Room");
//! let desk = scene.add(NodeId::ROOT, Node::new("Desk"));
//! let lamp = scene.add(desk, Node::new("Lamp").with(Light::new(Beam::Point, Brightness::Engine(1.0))));
//! assert_eq!(scene.path(lamp), "Desk/Lamp");
//! ```

pub mod animation;
mod asset;
mod audio;
pub mod avatar;
pub mod behaviour;
mod choices;
mod comparison;
mod component;
pub mod components;
mod cubemap;
mod diagnostic;
mod edit;
mod files;
mod graph;
pub mod grouping;
mod hdr;
mod image;
mod likeness;
pub mod limits;
mod link;
mod material;
#[doc(hidden)]
pub mod memory;
mod mesh;
mod primitive;
mod shared_node;
mod summary;

pub use asset::{Asset, AssetError, AssetSource, ContentId};
pub use audio::{AudioClip, Samples};
pub use choices::find_variant;
pub use comparison::SameAssets;
pub use component::SourceComponent;
pub use cubemap::{Cubemap, CubemapLayout};
pub use diagnostic::{Diagnostic, Impact, Severity};
#[doc(hidden)]
pub use edit::Recording;
pub use edit::{EditError, Edited, Editor};
#[doc(hidden)]
pub use files::{
    FileHashes, FileStamp, ImportCache, RecentStamps, Version, Withheld, as_typed, is_remote, is_texture_folder,
};
pub use files::{Files, SourceFile};
pub use graph::{Node, NodeId, Scene, Transform};
pub use hdr::HdrPixels;
pub use image::{Filter, Image, Pixels, Sampler, Texture, Wrap};
pub use link::{Link, LinkMut};
pub use material::{Color, Material, Property};
pub use mesh::{BlendShapeDeltas, Bounds, Influence, Mesh, MeshData, MeshPart, Submesh, Topology};
pub use primitive::Primitive;
