//! Makes the lightmaps that a source's bake cannot supply as they are.
//!
//! A bake lacks the direct light of real-time lamps, and is often laid out on UVs that the source did not keep. A
//! [`Baker`] traces rays through a [`Stage`] to add the first, and to light a mesh again on UVs of its own.

mod baker;
mod layout;
mod patch;
mod raster;
mod smoothing;
mod stage;
#[cfg(test)]
mod tests;
mod tracer;

pub use baker::Baker;
pub use layout::Layout;
pub use stage::{Body, Finish, Lamp, Stage};
