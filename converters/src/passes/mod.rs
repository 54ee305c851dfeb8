//! The built-in passes.

mod animated_materials;
mod attachments;
mod colliders;
mod program_materials;
mod reacting_materials;
mod sharing;
