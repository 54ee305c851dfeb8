//! Dumping and generating, through the public API.

mod dump;
mod extension;
mod folder;
mod generated;
mod reference;

use std::path::{Path, PathBuf};

use resobridge_bindings_gen::Options;
use resobridge_schema::Schema;

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The types of the built-in bindings, and `extra`.
fn schema_with(extra: &str) -> Schema {
    let built_in = include_str!("../../../crates/bindings/src/engine/bindings.schema");
    format!("{built_in}\n{extra}").parse().expect("the test's schema is valid")
}

fn options(out: &Path, components: &[&str]) -> Options {
    let mut options = Options::new(out);
    options.components = components.iter().map(ToString::to_string).collect();
    options
}

fn check(out: &Path) -> Options {
    let mut options = Options::new(out);
    options.check = true;
    options
}
