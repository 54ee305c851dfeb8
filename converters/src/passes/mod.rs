//! The built-in passes.

mod animated_materials;
mod colliders;
mod sharing;
