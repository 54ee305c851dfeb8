//! Dumping and generating, through the public API.

mod dump;
mod extension;
mod folder;
mod generated;
mod reference;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use resobridge_bindings_gen::Options;
use resobridge_schema::{Kind, Schema};

fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The embedded schema without the components that have no built-in binding, and with `extra`.
fn schema_with(extra: &str) -> Schema {
    let (full, lock) = (resobridge_bindings::schema(), resobridge_bindings::generated::LOCK);
    let built_in: BTreeSet<&str> =
        lock.lines().filter_map(|line| line.strip_prefix("type ")?.split(' ').next()).collect();
    let kept = full.types().filter(|own| own.kind != Kind::Component || built_in.contains(own.name.as_str()));
    let base = Schema::new(full.resonite_version(), full.link_version(), kept.cloned());
    format!("{base}\n{extra}").parse().expect("the test's schema is valid")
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
