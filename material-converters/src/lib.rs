//! The built-in material converters of resobridge, and the [`Look`] that they read from a material.
//!
//! They register themselves, so a program only has to link this crate: `use resobridge_material_converters as _;`.

mod common_names;
mod gltf;
mod lightmapped;
pub mod look;
mod mapping;
mod panning;
mod pbs;
mod reading;
mod sky;
mod splat;
mod toon;
mod unity;
mod unlit;

pub use look::Look;
