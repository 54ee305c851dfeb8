//! How scene files and scripts spell values, engine components, behaviour and ProtoFlux.
//!
//! An empty table stands for null.

mod address;
pub mod behaviour;
mod calls;
pub mod flux;
mod members;
mod values;

pub use address::{Address, Hop, short};
pub use calls::method_call;
pub use members::{Misspelt, Turn, component, member_value, part_names, set_targets};
pub use values::{COLOR_FORMS, color, json, number, numbers, rotation, rotation_from_degrees};
