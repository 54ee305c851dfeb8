//! The commonest edit, moving one node, cannot change who is who. So it keeps the last pairing.

use super::Pairing;
use super::describe::slot_digests;
use crate::ledger::digest::{Digest, POSE};
use crate::snapshot::{Body, ComponentBody, Object, Snapshot};

impl Pairing {
    /// This pairing of `previous` as one of `snapshot`, if they differ by at most one slot's pose.
    pub fn carried_over(mut self, previous: &Snapshot, snapshot: &Snapshot) -> Option<Self> {
        let is_whole = |snapshot: &Snapshot| {
            snapshot.failed_scopes.is_empty() && snapshot.incomplete.is_empty() && snapshot.placeholders.is_empty()
        };
        if !(is_whole(previous)
            && is_whole(snapshot)
            && self.frozen.is_empty()
            && previous.states == snapshot.states
            && previous.objects.len() == snapshot.objects.len())
        {
            return None;
        }
        let mut changed =
            previous.objects.iter().zip(&snapshot.objects).enumerate().filter(|(_, (old, new))| !is_same(old, new));
        let Some((index, (old, new))) = changed.next() else { return Some(self) };
        let (Body::Slot(before), Body::Slot(slot), None) = (&old.body, &new.body, changed.next()) else { return None };
        if (old.identity, before.parent, &before.name, before.active)
            != (new.identity, slot.parent, &slot.name, slot.active)
        {
            return None;
        }
        let (wanted, moved) = (self.wanted[index].as_mut()?, slot_digests(slot));
        for member in POSE {
            let (digest, moved) = (&mut wanted.members[member].1, moved[member].1.clone());
            match digest {
                Digest::Driven => {}
                Digest::Initial(_) => *digest = moved.into_initial(),
                _ => *digest = moved,
            }
        }
        Some(self)
    }
}

fn is_same(old: &Object, new: &Object) -> bool {
    let content = |component: &ComponentBody| component.asset().map(|job| job.content_id().ok());
    old.identity == new.identity
        && match (&old.body, &new.body) {
            (Body::Slot(old), Body::Slot(new)) => old == new,
            (Body::Component(old), Body::Component(new)) => {
                let names = [old, new].map(|component| component.extras.as_ref().map(|extras| &extras.element_names));
                old.slot == new.slot
                    && old.binding == new.binding
                    && names[0] == names[1]
                    && content(old) == content(new)
            }
            // A set-up goes by poses.
            (Body::Effect(old), Body::Effect(new)) => old.set_up.is_none() && new.set_up.is_none(),
            (Body::Withdrawn, Body::Withdrawn) => true,
            _ => false,
        }
}
