//! What the world remembers about one of our objects.
//!
//! Entries are stored in worlds, as postcard. Never reorder fields or variants.

use resobridge_scene::ContentId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::digest::{Digest, Digests, Hash32, Label, NAME, PARENT, SLOT_MEMBERS, Serial, hash_text};
use super::format::MAX_COUNTER;
use crate::snapshot::Scope;

/// When an object was added. No two of a scene's objects share one, and a replacement's is greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Birth {
    pub revision: u32,
    /// The end of the ID that it was given.
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub serial: Serial,
    pub birth: Birth,
    pub origin: Origin,
    pub kind: Kind,
    pub state: State,
    pub members: Digests,
    /// For a provider: what its `URL` leads to.
    pub upload: Option<Upload>,
    /// For lists whose named elements have shifted: the order that references to them still assume.
    pub shifted: ThinVec<(Label, Vec<Label>)>,
}

/// The stored form of [`Identity`](crate::snapshot::Identity).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Origin {
    Node {
        stable_id: Option<[u8; 8]>,
    },
    Shared,
    Part {
        owner: Serial,
        local: [u8; 8],
        scope: Scope,
    },
    /// We added it, but its entry was never written. It is only ever removed.
    Stray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    Slot,
    Component { slot: Serial, type_hash: Hash32 },
    Effect(Progress),
}

/// How far a once-only effect has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Progress {
    Waiting,
    Called,
    Done,
    Refused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Current,
    /// The source has dropped it, but it stays for the sake of something that is not ours.
    Retired,
    /// A user deleted it, and it is to come back.
    Restoring,
    /// It is being replaced, and edits made to it in the world are not to be carried across.
    Reverted,
    /// The source has dropped it, and it waits in the attic or among the world's assets. It may vanish from there.
    Parked,
    /// A copy, in the attic, of a component that the source has dropped from a slot that stays.
    Boxed,
    /// The source has dropped it after a user had deleted it. If it returns, it stays deleted.
    Buried,
    /// A slot that has returned, but is still to be moved under its parent.
    Displaced,
}

impl State {
    /// Whether the source had dropped the object when the entry was written.
    pub fn has_left(self) -> bool {
        matches!(self, Self::Retired | Self::Parked | Self::Boxed | Self::Buried)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Upload {
    /// The start of the content's ID.
    pub content: [u8; 8],
    /// Saving the world changes URLs, so a mismatch proves nothing. A match proves that the URL is still ours.
    pub url: Hash32,
    /// Whether it only stands in for the asset: a placeholder, or what a provider had when it was found again.
    pub is_placeholder: bool,
}

impl Upload {
    pub fn new(content: ContentId, url: &str) -> Self {
        let content = std::array::from_fn(|position| content.as_bytes()[position]);
        Self { content, url: hash_text(url), is_placeholder: false }
    }

    pub fn holds(&self, content: ContentId) -> bool {
        !self.is_placeholder && content.as_bytes().starts_with(&self.content)
    }
}

impl Entry {
    pub fn new(serial: Serial, origin: Origin, kind: Kind, members: Digests) -> Self {
        let (birth, state) = (Birth::default(), State::Current);
        Self { serial, birth, origin, kind, state, members, upload: None, shifted: ThinVec::new() }
    }

    /// Whether we could have written it. The sync relies on this much.
    pub fn is_sound(&self) -> bool {
        let (is_node, is_slot) = (matches!(self.origin, Origin::Node { .. }), self.kind == Kind::Slot);
        let has_members = !is_slot || self.origin == Origin::Stray || self.members.len() == SLOT_MEMBERS.len();
        let fits_root = self.serial != super::ROOT_SERIAL || is_node && self.container().is_none();
        has_members && (is_slot || !is_node) && fits_root && self.serial.max(self.birth.revision) <= MAX_COUNTER
    }

    /// The node or shared slot that this belongs to, which may be itself.
    pub fn owner(&self) -> Serial {
        if let Origin::Part { owner, .. } = self.origin { owner } else { self.serial }
    }

    /// The slot that we put it in.
    pub fn container(&self) -> Option<Serial> {
        match self.kind {
            Kind::Slot => self.members.get(PARENT)?.1.target(),
            Kind::Component { slot, .. } => Some(slot),
            Kind::Effect(_) => None,
        }
    }

    /// A slot's name.
    pub fn name(&self) -> Option<&Digest> {
        self.members.get(NAME).map(|(_, digest)| digest)
    }

    pub fn is_component(&self) -> bool {
        matches!(self.kind, Kind::Component { .. })
    }

    pub fn is_effect(&self) -> bool {
        matches!(self.kind, Kind::Effect(_))
    }

    pub fn any_digest(&self, mut test: impl FnMut(&Digest) -> bool) -> bool {
        self.members.iter().any(|(_, digest)| digest.any(&mut test))
    }

    /// Calls `visit` with every object that a component refers to.
    pub fn for_each_target(&self, mut visit: impl FnMut(Serial)) {
        if self.is_component() {
            self.members.iter().for_each(|(_, digest)| digest.for_each_target(&mut visit));
        }
    }

    /// The entry with its references to these objects waiting for their targets.
    pub fn unlinked_from(&self, targets: &FxHashSet<Serial>) -> Self {
        let mut entry = self.clone();
        entry.for_each_leaf(|digest| {
            if digest.target().is_some_and(|target| targets.contains(&target)) {
                *digest = Digest::Unlinked;
            }
        });
        entry
    }

    /// Translates every serial in them. Those that share their members go on doing so.
    pub fn renumber_all<'a>(entries: impl IntoIterator<Item = &'a mut Self>, new: impl Fn(Serial) -> Serial) {
        let renumber = |entry: &mut Self| {
            entry.for_each_leaf(|digest| {
                if let Digest::Link(target) | Digest::MemberLink(target, _) = digest {
                    *target = new(*target);
                }
            });
        };
        // Each list is kept with its translation, so that no other gets its address.
        let mut translated = FxHashMap::<usize, [Digests; 2]>::default();
        for entry in entries {
            entry.serial = new(entry.serial);
            if let Origin::Part { owner, .. } = &mut entry.origin {
                *owner = new(*owner);
            }
            if let Kind::Component { slot, .. } = &mut entry.kind {
                *slot = new(*slot);
            }
            let Some(address) = entry.members.shared_address() else {
                renumber(entry);
                continue;
            };
            let [_, members] = translated.entry(address).or_insert_with(|| {
                let before = entry.members.clone();
                renumber(entry);
                [before, entry.members.clone()]
            });
            entry.members.clone_from(members);
        }
    }

    pub fn for_each_leaf(&mut self, mut visit: impl FnMut(&mut Digest)) {
        self.members.iter_mut().for_each(|(_, digest)| digest.for_each_leaf(&mut visit));
    }
}
