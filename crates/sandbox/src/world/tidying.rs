//! What the engine does to assets whenever a world is saved: it merges equal ones, and frees unused ones.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use super::{Body, ComponentView, Key, SlotView, World};

impl World {
    /// Whether merging reaches beyond the `Assets` slot is unknown, so here it does. The first in the hierarchy survives.
    pub(crate) fn merge_equal_assets(&mut self, repoints: fn(SlotView<'_>) -> bool) {
        // Materials can only be equal once their textures are one.
        for is_of_kind in [is_static_provider, is_unblocked_material] {
            let components = self.root().walk().flat_map(|slot| slot.components());
            let keys: Vec<Key> = components.filter(|own| is_of_kind(*own)).map(|own| own.key).collect();
            let (mut firsts, mut survivors) = (HashMap::new(), HashMap::new());
            for &key in &keys {
                let first = *firsts.entry(self.contents_of(key)).or_insert(key);
                survivors.extend((first != key).then_some((key, first)));
            }
            for reference in (0..self.elements.len()).map(Key) {
                let survivor = self.target_of(reference).and_then(|target| survivors.get(&target));
                if survivor.is_some() && self.target_view(reference).is_some_and(|own| repoints(own.slot())) {
                    self.at_mut(reference).body = Body::Reference(survivor.copied());
                }
            }
            keys.into_iter().filter(|key| survivors.contains_key(key)).for_each(|key| self.destroy(key));
        }
    }

    /// Destroys the providers and materials below the world's `Assets` slot that nothing refers to.
    pub(crate) fn free_unused_assets(&mut self) {
        loop {
            let is_user = |key: &Key| self.is_alive(*key) && !self.is_in_marker(*key);
            let users = (0..self.elements.len()).map(Key).filter(|key| self.target_of(*key).is_some()).filter(is_user);
            let used: HashSet<Key> = users.filter_map(|key| self.target_of(key)).collect();
            let below =
                self.find("Assets").into_iter().flat_map(|assets| assets.walk()).flat_map(|slot| slot.components());
            let assets = below.filter(|own| is_static_provider(*own) || is_material(*own));
            let unused: Vec<Key> = assets.map(|own| own.key).filter(|key| !used.contains(key)).collect();
            if unused.is_empty() {
                return;
            }
            unused.into_iter().for_each(|key| self.destroy(key));
        }
    }

    /// The engine counts the references that load an asset, which a marker's are not.
    fn is_in_marker(&self, key: Key) -> bool {
        self.target_view(key).is_some_and(|target| target.slot().is_marker())
    }

    /// Equal for equal components.
    fn contents_of(&self, component: Key) -> String {
        let mut parts: Vec<String> = Vec::new();
        for part in self.parts(component) {
            let element = self.at(part);
            let mut text = format!("{} ", element.facts.identity());
            let _ = match &element.body {
                Body::Field(field) if element.is_written => write!(text, "{field:?}"),
                Body::Reference(_) if self.target_of(part).is_some() => write!(text, "{:?}", self.target_of(part)),
                _ if part == component => Ok(()),
                _ => continue,
            };
            parts.push(text);
        }
        parts.sort();
        parts.join("\n")
    }
}

fn is_static_provider(component: ComponentView<'_>) -> bool {
    component.type_name().starts_with("Static") && component.asset().is_some()
}

fn is_material(component: ComponentView<'_>) -> bool {
    component.member("_shader").is_some() || component.member("RenderQueue").is_some()
}

fn is_unblocked_material(component: ComponentView<'_>) -> bool {
    is_material(component) && component.slot().component("AssetOptimizationBlock").is_none()
}
