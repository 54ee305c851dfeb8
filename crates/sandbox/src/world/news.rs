//! Which slots have changed since some moment, so that the preview is sent only those.

use std::collections::BTreeSet;

use super::{Body, Form, Key, ROOT, SlotView, Target, World, is_marker_tag};

/// Markers count as not being there.
#[derive(Default)]
pub(crate) struct News<'w> {
    /// Slots that are new, or of which a member or a component may differ.
    pub changed: Vec<SlotView<'w>>,
    /// The serial numbers of slots that have gone, with whatever is still below them.
    pub gone: Vec<usize>,
}

impl World {
    /// A moment for [`Self::news_since`].
    pub(crate) fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Without a moment, every slot is new.
    pub(crate) fn news_since(&self, ticks: Option<u64>) -> News<'_> {
        let (mut changed, mut gone) = (BTreeSet::new(), Vec::new());
        let mut arrived = Vec::from_iter(ticks.is_none().then_some(ROOT));
        for (slot, has_arrived) in ticks.into_iter().flat_map(|ticks| self.touched_slots(ticks)) {
            match self.slot_view(slot).filter(|view| view.ancestors().last() == Some(self.root()) && !view.is_marker())
            {
                None => gone.push(slot.0),
                Some(_) if has_arrived => arrived.push(slot),
                Some(_) => drop(changed.insert(slot)),
            }
        }
        let mut visited = BTreeSet::new();
        while let Some(slot) = arrived.pop() {
            if self.slot_view(slot).is_some_and(|view| !view.tag().is_some_and(is_marker_tag)) && visited.insert(slot) {
                arrived
                    .extend(self.slot_body(slot).into_iter().flat_map(|body| &body.children).map(|(_, child)| child));
            }
        }
        News { changed: changed.union(&visited).filter_map(|slot| self.slot_view(*slot)).collect(), gone }
    }

    /// Each with whether it may have come out from among the markers, which a move or a new tag can do.
    fn touched_slots(&self, ticks: u64) -> impl Iterator<Item = (Key, bool)> {
        let is_slot = |key: &Key| matches!(self.at(*key).facts.form, Form::Slot);
        let touched = self.elements.iter().enumerate().filter(|(_, element)| element.changed_at > ticks);
        let slots: BTreeSet<Key> = touched.filter_map(|(index, _)| self.owners(Key(index)).find(is_slot)).collect();
        slots.into_iter().map(move |slot| {
            let Body::Slot(body) = &self.at(slot).body else { return (slot, false) };
            let tag = self.member_view(slot, "tag").and_then(|tag| tag.key);
            (slot, body.arrival > ticks || tag.is_some_and(|tag| self.at(tag).changed_at > ticks))
        })
    }

    fn slot_view(&self, key: Key) -> Option<SlotView<'_>> {
        self.target_view(key).map(Target::slot)
    }
}

impl SlotView<'_> {
    /// Siblings with one `orderOffset` are in the order of these numbers.
    pub(crate) fn arrival(self) -> u64 {
        self.world().slot_body(self.key).map_or(0, |body| body.arrival)
    }
}
