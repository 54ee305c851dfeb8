//! How scene files and scripts spell values and engine components. An empty table stands for null.

mod members;
mod values;

pub use members::{Misspelt, Turn, component, part_names};
pub use values::{COLOR_FORMS, color, json, number, numbers, rotation, rotation_from_degrees};
