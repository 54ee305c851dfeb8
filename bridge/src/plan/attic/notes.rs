//! Where a slot was before we moved it, if its entry cannot say: it is a user's, or a user had put it there.
//!
//! A note holds for as long as its slot is where we put it. So it can be written ahead of the move, and it lapses by
//! itself once the slot is back, or a user has placed it anew.

use glam::{Quat, Vec3};
use resobridge_link::{Operation, Slot};
use resobridge_scene::Transform;

use super::shelves::{Attic, Shelf};
use crate::ledger::{NOTE_TAG, list_component, list_members, read_list};
use crate::world::{Id, SlotExt, new_slot, random_prefix};

pub(super) const NOTE_NAME: &str = "resobridge note";

/// The engine may round a pose that we set.
const POSE_TOLERANCE: f32 = 1e-4;

/// A parent, unless it is gone, and a pose below it.
#[derive(Clone)]
pub(super) struct Place {
    pub parent: Option<Id>,
    pub pose: Transform,
}

impl Place {
    pub fn of(slot: &Slot) -> Self {
        Self { parent: slot.parent_id().map(Id::from), pose: slot.pose() }
    }
}

/// A slot in the attic with the home's pose. Its tag has the other pose, and its references the three slots.
pub(super) struct Note {
    pub id: Id,
    pub slot: Option<Id>,
    pub home: Place,
    put: Place,
}

impl Note {
    pub fn read(note: &Slot) -> Option<Self> {
        let (position, rotation, scale): ([f32; 3], [f32; 4], [f32; 3]) =
            serde_json::from_str(note.tag().strip_prefix(NOTE_TAG)?).ok()?;
        let pose = Transform::new(Vec3::from(position), Quat::from_array(rotation), Vec3::from(scale));
        let mut slots = read_list(&note.components).map(|(_, slots)| slots).unwrap_or_default().into_iter();
        let mut next = || slots.next().flatten();
        let (slot, home, put) = (next(), Place { parent: next(), pose: note.pose() }, Place { parent: next(), pose });
        Some(Self { id: note.id().into(), slot, home, put })
    }

    pub fn holds_for(&self, slot: &Slot) -> bool {
        let (pose, put) = (slot.pose(), self.put.pose);
        self.slot.as_deref() == Some(slot.id())
            && self.put.parent.as_deref() == slot.parent_id()
            && pose.position.abs_diff_eq(put.position, POSE_TOLERANCE)
            && pose.rotation.abs_diff_eq(put.rotation, POSE_TOLERANCE)
            && pose.scale.abs_diff_eq(put.scale, POSE_TOLERANCE)
    }
}

impl Attic {
    /// Where a slot was before we moved it, if it is still where we put it.
    pub fn home_of(&self, slot: &Slot) -> Option<Place> {
        self.notes.iter().find(|note| note.holds_for(slot)).map(|note| note.home.clone())
    }

    pub fn add_note(&mut self, slot: &Slot, home: &Place, put: &Place) {
        let (id, pose) = (random_prefix(), put.pose);
        let text = serde_json::json!([pose.position.to_array(), pose.rotation.to_array(), pose.scale.to_array()]);
        let mut data = new_slot(&id, &self.id(Shelf::Saved), NOTE_NAME, Some(format!("{NOTE_TAG}{text}")));
        (data.position, data.rotation, data.scale) =
            (Some(home.pose.position.into()), Some(home.pose.rotation.into()), Some(home.pose.scale.into()));
        let slots = [Some(slot.id()), home.parent.as_deref(), put.parent.as_deref()];
        let list = list_component(&random_prefix(), list_members(slots.into_iter()));
        self.additions
            .extend([Operation::AddSlot { data }, Operation::AddComponent { container_slot_id: id, data: list }]);
    }
}
