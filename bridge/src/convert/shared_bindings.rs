//! Keeps equal components, such as the renderers of a forest, in memory once.

use std::sync::Arc;

use resobridge_bindings::{Binding, Setting};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::ledger::digest::{hash_field, mix};

/// A component with a longer list, such as a clip's keys, is hardly ever repeated.
const LONGEST_LIST: usize = 8;

#[derive(Default)]
pub(super) struct SharedBindings(FxHashMap<u64, Arc<Binding>>);

impl SharedBindings {
    pub fn share(&mut self, binding: Binding) -> Arc<Binding> {
        let settings = binding.members.iter().map(|(_, setting)| setting);
        let Some(hash) = hash_all(xxh3_64(binding.type_name.as_bytes()), settings) else { return Arc::new(binding) };
        match self.0.get(&hash).filter(|known| ***known == binding) {
            Some(known) => Arc::clone(known),
            None => Arc::clone(self.0.entry(hash).insert_entry(Arc::new(binding)).get()),
        }
    }
}

fn hash_all<'a>(seed: u64, mut settings: impl Iterator<Item = &'a Setting>) -> Option<u64> {
    settings.try_fold(seed, |hash, setting| match setting {
        Setting::Field(field) => Some(mix(hash, hash_field(field))),
        Setting::Reference(target) => Some(mix(hash, target.as_ref().map_or(0, |target| target.object.0))),
        Setting::List(elements) if elements.len() <= LONGEST_LIST => hash_all(hash, elements.iter()),
        _ => None,
    })
}
