//! What lies above some slots in the world, so that no move puts a slot below itself.

use resobridge_link::ROOT_SLOT_ID;
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::world::{Id, SlotExt, World};

pub(super) struct Hierarchy {
    parents: FxHashMap<Id, Option<Id>>,
}

impl Hierarchy {
    /// Reads the parents of `slots`, theirs, and so on.
    pub async fn above(world: &World, mut slots: Vec<Id>) -> Result<Self> {
        let mut parents = FxHashMap::from_iter([(Id::from(ROOT_SLOT_ID), None)]);
        loop {
            slots.sort_unstable();
            slots.dedup();
            slots.retain(|id| !parents.contains_key(id));
            if slots.is_empty() {
                return Ok(Self { parents });
            }
            let read = world.slots(&slots, 0, false).await?;
            let found: Vec<Option<Id>> = read.iter().map(|slot| Some(slot.as_ref()?.parent_id()?.into())).collect();
            parents.extend(slots.into_iter().zip(found.iter().cloned()));
            slots = found.into_iter().flatten().collect();
        }
    }

    pub fn parent(&self, slot: &str) -> Option<&Id> {
        self.parents.get(slot)?.as_ref()
    }

    /// Notes the move, unless `parent` is the slot or lies below it.
    pub fn try_move(&mut self, slot: &str, parent: &Id) -> bool {
        let chain = std::iter::successors(Some(parent), |id| self.parent(id));
        let is_possible = chain.take(self.parents.len() + 1).all(|ancestor| &**ancestor != slot);
        if is_possible {
            self.parents.insert(slot.into(), Some(Id::clone(parent)));
        }
        is_possible
    }
}
