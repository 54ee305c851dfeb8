//! IDs belong to the world, outlive connections and are never given out twice.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use resobridge_link::{Content, Member, Operation, ROOT_SLOT_ID};

use super::{Form, Key, NOTHING, ROOT, World};
use crate::error::{Error, Result, require};

const ENGINE_PREFIX: &str = "Reso_";

#[derive(Default)]
pub(super) struct Ids {
    from_clients: HashMap<Arc<str>, Key>,
    /// In the order of their `Reso_` numbers. Merely looking at something hands one out.
    seen: RefCell<Vec<Key>>,
}

impl World {
    pub(crate) fn reset_ids(&mut self) {
        for element in &mut self.elements {
            element.client_id = None;
            element.seen_as.set(0);
        }
        self.ids = Ids::default();
        self.ids.from_clients.insert(ROOT_SLOT_ID.into(), ROOT);
        self.at_mut(ROOT).client_id = Some(ROOT_SLOT_ID.into());
    }

    pub(super) fn id_of(&self, key: Key) -> String {
        let element = self.at(key);
        if let Some(id) = &element.client_id {
            return id.to_string();
        }
        if element.seen_as.get() == 0 {
            let mut seen = self.ids.seen.borrow_mut();
            seen.push(key);
            element.seen_as.set(seen.len());
        }
        format!("{ENGINE_PREFIX}{:X}", element.seen_as.get())
    }

    /// What has, or once had, this ID.
    pub(super) fn lookup(&self, id: &str) -> Option<Key> {
        let seen = id.strip_prefix(ENGINE_PREFIX).and_then(|digits| {
            let number = usize::from_str_radix(digits, 16).ok().filter(|number| format!("{number:X}") == digits)?;
            self.ids.seen.borrow().get(number.checked_sub(1)?).copied()
        });
        seen.or_else(|| self.ids.from_clients.get(id).copied())
    }

    pub(super) fn find_element(&self, id: &str) -> Result<Key> {
        self.lookup(id).filter(|key| self.is_alive(*key)).ok_or_else(|| Error::not_found("Element", id))
    }

    pub(super) fn find_slot(&self, id: &str) -> Result<Key> {
        self.lookup(id).filter(|key| self.slot_body(*key).is_some()).ok_or_else(|| Error::not_found("Slot", id))
    }

    pub(super) fn find_component(&self, id: &str) -> Result<Key> {
        let is_component = |key: &Key| self.is_alive(*key) && matches!(self.at(*key).facts.form, Form::Component);
        self.lookup(id).filter(is_component).ok_or_else(|| Error::not_found("Component", id))
    }

    pub(super) fn claim(&mut self, key: Key, wanted: Option<&str>) -> Result<()> {
        let Some(wanted) = wanted else { return Ok(()) };
        let element = self.at(key);
        if element.client_id.is_some() || element.seen_as.get() != 0 {
            require!(self.id_of(key) == wanted, "One of the dictionaries already contains one of the elements");
            return Ok(());
        }
        require!(!wanted.is_empty() && !wanted.starts_with(ENGINE_PREFIX), "ID {wanted:?} is not allowed");
        let id: Arc<str> = wanted.into();
        require!(*self.ids.from_clients.entry(id.clone()).or_insert(key) == key, "ID '{wanted}' is already in use");
        self.at_mut(key).client_id = Some(id);
        Ok(())
    }

    /// Uses up an ID that a failed write would have given out, so that what refers to it is merely not found.
    pub(crate) fn spend(&mut self, id: &str) {
        self.ids.from_clients.entry(id.into()).or_insert(NOTHING);
    }

    pub(crate) fn spend_ids_of(&mut self, operation: &Operation) {
        let (own_id, members) = match operation {
            Operation::AddSlot { data } => (&data.id, &data.members()),
            Operation::UpdateSlot { data } => (&None, &data.members()),
            Operation::AddComponent { data, .. } => (&data.id, &data.members),
            Operation::UpdateComponent { data } => (&None, &data.members),
            _ => return,
        };
        own_id.iter().for_each(|id| self.spend(id));
        let mut pending: Vec<&Member> = members.values().collect();
        while let Some(member) = pending.pop() {
            member.id.iter().for_each(|id| self.spend(id));
            match &member.content {
                Content::List(elements) => pending.extend(elements),
                Content::SyncObject(elements) | Content::Dictionary { elements, .. } => {
                    pending.extend(elements.values());
                }
                _ => {}
            }
        }
    }

    pub(crate) fn member_id(&mut self, owner_id: &str, name: &str) -> Result<String> {
        let member = self.touch_named(self.find_element(owner_id)?, name)?;
        Ok(self.id_of(member))
    }
}
