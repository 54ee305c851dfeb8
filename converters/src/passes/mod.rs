//! The built-in passes.

mod animated_materials;
mod colliders;
mod reacting_materials;
mod sharing;
