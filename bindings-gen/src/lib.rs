//! Dumps a world's reflection to a schema, and turns a schema into Rust.
