//! Saving, reloading and copying, as the engine does them.

use std::collections::HashMap;
use std::sync::Arc;

use resobridge_link::Value;

use super::{Body, Element, Form, Key, ROOT, SAVED_URL, World, fresh_url};
use crate::Asset;
use crate::error::{Result, require};

/// A slot with all that it owns, owners first, under the keys of the world that it comes from.
pub(crate) struct Subtree {
    elements: Vec<(Key, Element)>,
    assets: HashMap<String, Arc<Asset>>,
}

impl World {
    /// Every ID and asset URL changes, and what is not persistent or not used is lost.
    pub(crate) fn reload(&mut self) {
        let assets = std::mem::take(&mut self.assets);
        self.save(ROOT, &assets);
        self.reset_ids();
        // Every URL is new.
        (0..self.elements.len()).for_each(|index| _ = self.at_mut(Key(index)));
        self.restart_session();
    }

    pub(crate) fn duplicate(&mut self, slot_id: &str) -> Result<String> {
        let subtree = self.extract(slot_id)?;
        let parent = self.at(self.find_slot(slot_id)?).owner;
        let copy = self.graft(subtree.elements, parent, true);
        Ok(self.id_of(copy))
    }

    pub(crate) fn extract(&self, slot_id: &str) -> Result<Subtree> {
        let slot = self.find_slot(slot_id)?;
        require!(slot != ROOT, "Root cannot be copied");
        let elements = self.parts(slot).into_iter().map(|key| (key, self.at(key).clone())).collect();
        Ok(Subtree { elements, assets: self.assets.clone() })
    }

    pub(crate) fn spawn(&mut self, subtree: Subtree) -> String {
        let slot = self.graft(subtree.elements, ROOT, false);
        self.save(slot, &subtree.assets);
        self.id_of(slot)
    }

    /// Removes what is not persistent below `top`, and keeps under new URLs those `assets` that the rest uses.
    fn save(&mut self, top: Key, assets: &HashMap<String, Arc<Asset>>) {
        let mut renamed: HashMap<String, String> = HashMap::new();
        for key in self.parts(top).into_iter().skip(1) {
            let flag = match self.at(key).facts.form {
                Form::Slot => "isPersistent",
                Form::Component => "persistent",
                _ => "",
            };
            if self.is_alive(key) && self.member_view(key, flag).and_then(|flag| flag.get()) == Some(false) {
                self.destroy(key);
            }
            if let Body::Field(resobridge_link::Field::Value(Value::Uri(Some(url)))) = &mut self.elements[key.0].body
                && let Some(asset) = assets.get(url)
            {
                *url = renamed.entry(url.clone()).or_insert_with(|| fresh_url(SAVED_URL)).clone();
                self.assets.insert(url.clone(), asset.clone());
            }
        }
    }

    pub(super) fn graft(&mut self, elements: Vec<(Key, Element)>, parent: Key, is_same_world: bool) -> Key {
        let top = Key(self.elements.len());
        let copies: HashMap<Key, Key> = elements.iter().zip(top.0..).map(|((key, _), new)| (*key, Key(new))).collect();
        let copy_of = |key: Key| copies.get(&key).copied().unwrap_or(parent);
        for (key, mut element) in elements {
            element.owner = copy_of(element.owner);
            element.client_id = None;
            element.seen_as.set(0);
            match &mut element.body {
                Body::Slot(slot) => {
                    slot.members.iter_mut().for_each(|(_, member)| *member = copy_of(*member));
                    slot.components = slot.components.iter().copied().map(copy_of).collect();
                    slot.children.clear();
                }
                Body::Worker(members) => members.iter_mut().for_each(|(_, member)| *member = copy_of(*member)),
                Body::List(items) => items.iter_mut().for_each(|item| *item = copy_of(*item)),
                Body::Dictionary(items) => items.values_mut().for_each(|item| *item = copy_of(*item)),
                Body::Reference(target) => {
                    let is_drive = matches!(element.facts.form, Form::Reference { is_drive: true, .. });
                    let inside = target.and_then(|target| copies.get(&target).copied());
                    self.drivers.extend(inside.filter(|_| is_drive).map(|driven| (driven, copy_of(key))));
                    *target = inside.or(target.filter(|_| is_same_world && !is_drive));
                }
                Body::Gone | Body::Field(_) | Body::Empty => {}
            }
            let (owner, is_slot) = (element.owner, matches!(element.body, Body::Slot(_)));
            self.elements.push(element);
            self.enlist(copy_of(key));
            if is_slot {
                self.attach(copy_of(key), owner);
            }
        }
        self.mark_stale();
        top
    }
}
