//! Numbers for the preview and the export. Unlike asking for an ID, asking for one leaves no trace in the world.

use super::{ComponentView, Key, MemberView, SlotView, Target, World};
use crate::error::{Error, Result};

impl World {
    pub(crate) fn by_serial(&self, serial: usize) -> Option<Target<'_>> {
        self.target_view((serial < self.elements.len()).then_some(Key(serial))?)
    }

    pub(crate) fn key_of(&self, serial: usize) -> Result<Key> {
        self.by_serial(serial).map(|_| Key(serial)).ok_or_else(|| Error::failure("it is no longer in the world"))
    }
}

impl SlotView<'_> {
    #[doc(hidden)]
    pub fn serial(self) -> usize {
        self.key.0
    }
}

impl ComponentView<'_> {
    #[doc(hidden)]
    pub fn serial(self) -> usize {
        self.key.0
    }
}

impl MemberView<'_> {
    /// Nothing until the member is first touched.
    #[doc(hidden)]
    pub fn serial(self) -> Option<usize> {
        self.key.map(|key| key.0)
    }
}

impl Target<'_> {
    #[doc(hidden)]
    pub fn serial(self) -> Option<usize> {
        match self {
            Self::Slot(slot) => Some(slot.serial()),
            Self::Component(component) => Some(component.serial()),
            Self::Member(member) => member.serial(),
        }
    }
}
