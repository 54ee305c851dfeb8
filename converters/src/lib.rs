//! The built-in component converters of resobridge.
//!
//! They register themselves, so a program only has to link this crate: `use resobridge_converters as _;`.

mod aim;
mod animation;
mod camera;
mod collider;
mod light;
mod mesh_renderer;
mod skinned_mesh_renderer;
mod usage;
