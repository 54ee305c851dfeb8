//! How scene files and scripts spell values and engine components. An empty table stands for null.

mod address;
mod members;
mod values;

pub use address::{Address, Hop, short};
pub use members::{Misspelt, Turn, component, member_value, part_names};
pub use values::{COLOR_FORMS, color, json, number, numbers, rotation, rotation_from_degrees};
