//! The importers, through their public API.
#![allow(clippy::unwrap_used, reason = "a failed step should fail the test")]

mod archives;
mod audio;
mod fbx;
mod gltf;
mod images;
mod registry;
mod support;
mod surfaces;
mod textures;
