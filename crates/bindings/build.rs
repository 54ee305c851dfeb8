//! Compresses the schema for embedding, so that only its reviewable text is committed.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use resobridge_schema::{Schema, pack};

const SCHEMA_FILE: &str = "resonite.schema";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SCHEMA_FILE}");
    let schema: Schema = fs::read_to_string(SCHEMA_FILE)?.parse().map_err(|error| format!("{SCHEMA_FILE}: {error}"))?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    Ok(fs::write(out.join("schema.packed"), pack(&schema)?)?)
}
