//! Dumps a world's reflection to a schema, and turns a schema into Rust.

mod error;
mod generate;

pub use error::Error;
pub use generate::{Generated, Options, generate};
