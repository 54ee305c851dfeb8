//! Reflection gives no default values, so a scratch component reveals them.

use resobridge_link::{Component, Members, Operation};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::ledger::{Ledger, SCRATCH_TAG};
use crate::world::{self, World, new_slot, random_prefix};

/// The members of a fresh component, by type.
#[derive(Default)]
pub(crate) struct Defaults(FxHashMap<String, Members>);

impl Defaults {
    pub fn of(&self, type_name: &str) -> Option<&Members> {
        self.0.get(type_name)
    }

    /// Adds, reads and removes one of each unknown type in one batch, so that no frame ever shows them.
    pub async fn learn(&mut self, world: &World, ledger: &Ledger, mut types: Vec<&str>) -> Result<()> {
        types.sort_unstable();
        types.dedup();
        types.retain(|type_name| !self.0.contains_key(*type_name));
        let mut operations = Vec::new();
        for type_name in &types {
            let (slot_id, component_id) = (random_prefix(), random_prefix());
            let mut slot =
                new_slot(&slot_id, &ledger.location.ledger, "resobridge scratch", Some(SCRATCH_TAG.to_owned()));
            (slot.is_active, slot.is_persistent) = (Some(false.into()), Some(false.into()));
            let data = Component::new(&component_id, *type_name, Members::new());
            operations.extend([
                Operation::AddSlot { data: slot },
                Operation::AddComponent { container_slot_id: slot_id.clone(), data },
                world::get_component(&component_id),
                Operation::RemoveSlot { slot_id },
            ]);
        }
        let read = world
            .write("finding out default values", operations)
            .await?
            .into_iter()
            .filter_map(resobridge_link::ReplyBody::into_component);
        self.0.extend(types.into_iter().map(str::to_owned).zip(read.map(|component| component.members)));
        Ok(())
    }
}
