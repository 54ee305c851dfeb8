//! The schema's public API, against a small hand-written schema.

mod file;
mod names;
mod relations;

use resobridge_schema::{Schema, TypeRef};

const SAMPLE: &str = include_str!("sample.schema");

fn sample() -> Schema {
    SAMPLE.parse().expect("the sample is a valid schema")
}

fn resolve(schema: &Schema, text: &str) -> TypeRef {
    schema.resolve(text).expect("the sample has this type")
}
