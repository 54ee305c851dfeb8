//! Dumps a world's reflection to a schema, and turns a schema into Rust.
//!
//! [`dump`] needs a running world; [`generate`] works offline from the schema.

mod dump;
mod error;
mod generate;
mod soundness;

pub use dump::{Dump, dump};
pub use error::Error;
pub use generate::{Generated, Options, generate};
