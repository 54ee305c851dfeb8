//! From a schema to a folder of Rust: choose the types, name them, render them, then write or compare.
//!
//! In the folder, `components.txt` lists what was chosen, and `bindings.lock` the names that were given out.

mod catalog;
mod folder;
mod identifiers;
mod lock;
mod names;
mod render;
mod selection;

use std::path::PathBuf;

use resobridge_bindings::generated::{COMPONENTS, LOCK};
use resobridge_schema::{Kind, Schema};

use self::catalog::Catalog;
use self::folder::{Folder, LIST_FILE, LOCK_FILE};
use self::identifiers::hand_written;
use self::lock::Lock;
use crate::Error;

/// What to generate, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The folder of the generated module. What earlier runs chose for it stays chosen.
    pub out: PathBuf,
    /// Choose every component.
    pub all: bool,
    /// Write nothing, and fail with [`Error::Drift`] if a file would change.
    pub check: bool,
    /// Components to add: names, or `category PATH`.
    ///
    /// A new folder with some chosen (or `all`) builds on the built-in bindings. With none it gets a copy of them.
    pub components: Vec<String>,
    /// The path by which the generated code reaches the bindings crate, if not `resobridge::bindings`.
    pub runtime: Option<String>,
}

impl Options {
    /// Regenerates what `out` holds.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), all: false, check: false, components: Vec::new(), runtime: None }
    }
}

/// What the folder holds now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    /// How many components can be built, not counting reused ones.
    pub components: usize,
    /// How many types it defines, those components included.
    pub types: usize,
    /// How many more it takes from the built-in bindings.
    pub reused: usize,
    /// The files that were written or removed.
    pub changed: Vec<String>,
    /// What the list names and the schema lacks, and what the schema mentions without defining.
    pub warnings: Vec<String>,
}

/// Writes Rust bindings for `schema`, or checks that they are up to date.
pub fn generate(schema: &Schema, options: &Options) -> Result<Generated, Error> {
    let folder = Folder::new(&options.out);
    let saved_list = folder.read(LIST_FILE)?;
    let is_copy = saved_list.is_none() && !options.all && options.components.is_empty();
    let mut lock = match folder.read(LOCK_FILE)? {
        Some(text) => Lock::parse(&text, &folder.place(LOCK_FILE))?,
        None if is_copy => Lock::parse(LOCK, LOCK_FILE)?.for_another_crate(),
        None => Lock::default(),
    };
    if let Some(runtime) = &options.runtime {
        lock.set_runtime(runtime, "the runtime path")?;
    }
    let base = if lock.is_standalone { Lock::default() } else { Lock::parse(LOCK, LOCK_FILE)? };

    let catalog = Catalog::new(schema)?;
    let list = saved_list.unwrap_or_else(|| if is_copy { COMPONENTS } else { selection::NEW_LIST }.to_owned());
    let additions = options.components.iter().map(String::as_str).chain(options.all.then_some("all"));
    let list = selection::extended(list, additions, &catalog, &lock)?;
    let (chosen, mut warnings) = selection::chosen(&list, &folder.place(LIST_FILE), &catalog, &lock)?;
    let is_built_in = |name: &str| base.types.contains_key(name) || !lock.is_standalone && hand_written(name).is_some();
    let (reused, own): (Vec<_>, Vec<_>) = catalog.closure(chosen).into_iter().partition(|own| is_built_in(&own.name));

    let undefined = own.iter().filter(|own| catalog.is_stand_in(own)).map(|own| own.self_type().short());
    warnings.extend(undefined.map(|name| format!("the schema does not define {name}, so its binding is empty")));

    names::name_types(&own, &base, &mut lock);
    let mut files = render::files(&own, &catalog, &base, &mut lock);
    files.insert(LOCK_FILE.to_owned(), lock.to_string());
    files.insert(LIST_FILE.to_owned(), list);

    let changes = folder.changes(files)?;
    let changed: Vec<_> = changes.keys().cloned().collect();
    if options.check && !changed.is_empty() {
        return Err(Error::Drift { files: changed });
    }
    folder.apply(&changes)?;
    Ok(Generated {
        components: own.iter().filter(|own| own.kind == Kind::Component && !own.is_abstract).count(),
        types: own.len(),
        reused: reused.len(),
        changed,
        warnings,
    })
}
