//! `bindings.lock`: how a folder is set up, and the Rust names that it has given out.

use std::collections::BTreeMap;
use std::fmt;

use super::folder::NOTICE;
use super::identifiers::is_path;
use crate::Error;

const FORMAT: &str = "resobridge-bindings 1";
const DEFAULT_RUNTIME: &str = "resobridge::bindings";

pub struct Lock {
    /// The path of the bindings crate.
    pub runtime: String,
    /// Whether the folder defines every type itself, rather than building on the built-in bindings.
    pub is_standalone: bool,
    /// The Rust path of each type, by its engine name.
    pub types: BTreeMap<String, String>,
    /// The Rust names of members, methods and enum values that would otherwise clash, by type and engine name.
    pub items: BTreeMap<(String, String), String>,
}

impl Default for Lock {
    fn default() -> Self {
        Self { runtime: DEFAULT_RUNTIME.into(), is_standalone: false, types: BTreeMap::new(), items: BTreeMap::new() }
    }
}

impl Lock {
    pub fn parse(text: &str, place: &str) -> Result<Self, Error> {
        let mut lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        if lines.next().is_none_or(|(_, first)| first.trim() != FORMAT) {
            return Err(Error::invalid(place, format!("expected `{FORMAT}`; a newer resobridge may have written it")));
        }
        let mut lock = Self::default();
        for (number, line) in lines {
            let place = format!("{place}, line {number}");
            match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                ["runtime", path] => lock.set_runtime(path, &place)?,
                ["standalone"] => lock.is_standalone = true,
                ["type", name, rust] if is_path(rust, 2) => drop(lock.types.insert(name.into(), rust.into())),
                ["item", owner, name, rust] if is_path(rust, 1) => {
                    lock.items.insert((owner.into(), name.into()), rust.into());
                }
                _ => return Err(Error::invalid(place, "cannot read this line; restore the file from version control")),
            }
        }
        Ok(lock)
    }

    pub fn for_another_crate(self) -> Self {
        Self { runtime: DEFAULT_RUNTIME.into(), ..self }
    }

    pub fn set_runtime(&mut self, path: &str, place: &str) -> Result<(), Error> {
        if !is_path(path, usize::MAX) {
            return Err(Error::invalid(place, format!("{path:?} is not a Rust path such as {DEFAULT_RUNTIME}")));
        }
        path.clone_into(&mut self.runtime);
        Ok(())
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# {NOTICE}\n{FORMAT}\nruntime {}", self.runtime)?;
        if self.is_standalone {
            writeln!(f, "standalone")?;
        }
        self.types.iter().try_for_each(|(name, rust)| writeln!(f, "type {name} {rust}"))?;
        self.items.iter().try_for_each(|((owner, name), rust)| writeln!(f, "item {owner} {name} {rust}"))
    }
}
