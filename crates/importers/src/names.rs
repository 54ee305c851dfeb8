//! The names in a file.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// Numbers each repeat of a name, without taking a name that another entry has.
pub fn unique(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<String> = names.collect();
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for name in &mut names {
        let number = repeats.entry(name.clone()).and_modify(|number| *number += 1).or_insert(1);
        if *number > 1 {
            while !taken.insert(format!("{name} {number}")) {
                *number += 1;
            }
            *name = format!("{name} {number}");
        }
    }
    names
}

/// For formats that have no encoding. Latin-1 is right for many names that are not UTF-8, and keeps the rest apart.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), Cow::Borrowed)
}
