//! The built-in material converters of resobridge.
//!
//! They register themselves, so a program only has to link this crate: `use resobridge_material_converters as _;`.

mod common_names;
mod gltf;
mod look;
mod mapping;
mod panning;
mod pbs;
mod sky;
mod toon;
mod unity;
mod unlit;
