//! Deleting something and undoing that.
//!
//! It comes back under new IDs, and references to it from outside stay null. Whether its own drives take hold again is
//! unknown, so they do not.

use super::{Element, Key, ROOT, World};
use crate::error::{Result, require};
use crate::{Error, Sandbox};

/// A deletion that can be undone, until the world is reloaded.
#[doc(hidden)]
pub struct Deletion {
    owner: Key,
    elements: Vec<(Key, Element)>,
}

#[doc(hidden)]
impl Sandbox {
    /// Deletes a slot or a component, as a user does.
    pub fn delete(&self, id: &str) -> Result<Deletion, Error> {
        self.edit(|world| world.delete(id))
    }

    /// Puts back what was deleted, and returns its new ID.
    pub fn undo(&self, deletion: Deletion) -> Result<String, Error> {
        self.edit(|world| world.undo(deletion))
    }

    /// Both at once.
    pub fn delete_and_undo(&self, id: &str) -> Result<String, Error> {
        self.undo(self.delete(id)?)
    }
}

impl World {
    fn delete(&mut self, id: &str) -> Result<Deletion> {
        let key = self.find_slot(id).or_else(|_| self.find_component(id))?;
        require!(key != ROOT, "Root cannot be removed");
        let elements = self.parts(key).into_iter().map(|part| (part, self.at(part).clone())).collect();
        let deletion = Deletion { owner: self.at(key).owner, elements };
        self.destroy(key);
        Ok(deletion)
    }

    fn undo(&mut self, Deletion { owner, elements }: Deletion) -> Result<String> {
        require!(self.is_alive(owner), "the slot that it was in is gone");
        let top = self.graft(elements, owner, true);
        if self.slot_body(top).is_none() {
            self.slot_body_mut(owner).into_iter().for_each(|slot| _ = slot.components.insert(top));
        }
        Ok(self.id_of(top))
    }
}
