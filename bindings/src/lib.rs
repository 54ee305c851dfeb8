//! Typed Resonite components, generated from the engine's reflection.

use std::sync::LazyLock;

use resobridge_schema::Schema;

/// Every type of the Resonite version that these bindings come from. Definitions are unpacked as they are asked for.
pub fn schema() -> &'static Schema {
    static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/schema.packed"));
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::from_packed(PACKED));
    &SCHEMA
}
