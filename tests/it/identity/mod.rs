//! One scene has one copy, and one node has one slot.

mod nodes;

use resobridge::link::{Member, Operation, Slot};

use crate::support::Studio;

#[track_caller]
fn slot(studio: &Studio, path: &str) -> String {
    studio.world.slot_id(path).unwrap_or_else(|| panic!("no {path} in\n{}", studio.world.tree()))
}

#[track_caller]
fn set_slot(studio: &Studio, id: &str, name: &str, value: impl Into<Member>) {
    let mut data = Slot::new(id);
    data.set_member(name, value.into()).unwrap();
    studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
}
