//! What a member was set to, in a few bytes.
//!
//! Digests are stored in worlds. Never reorder the variants or change a hash.

use std::cell::{Cell, RefCell};

use resobridge_bindings::Setting;
use resobridge_link::{Content, Field, Member, Members};
use serde::{Deserialize, Deserializer, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub(crate) use super::digests::Digests;
use crate::members::named_parts;

/// Names an object for as long as the scene has it, also through a replacement or a world reload.
pub(crate) type Serial = u32;

/// Stands for a member's name, a dictionary's key, or a list element's name or position.
pub(crate) type Label = u32;

pub(crate) type Hash32 = [u8; 4];

/// The members that every slot of ours has set. Their labels are their positions here.
pub(crate) const SLOT_MEMBERS: [&str; 7] =
    ["parent", "name", "position", "rotation", "scale", "isActive", "orderOffset"];
pub(crate) const PARENT: usize = 0;
pub(crate) const NAME: usize = 1;
pub(crate) const POSE: std::ops::Range<usize> = 2..5;
pub(crate) const ORDER: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Digest {
    Value(Hash32),
    /// A slot's place among its siblings. It is kept whole, so that a new sibling can go between two others.
    Order(i64),
    /// A reference to nothing.
    Null,
    /// A reference to a slot or component.
    Link(Serial),
    /// A reference to a member, with the hash of its path.
    MemberLink(Serial, Hash32),
    /// A reference that is waiting for its target. It is filled in unless someone has set it meanwhile.
    Unlinked,
    /// One of our drives writes this field, so its value means nothing.
    Driven,
    /// The world's value is not known to be ours, so the source's is written.
    Stale,
    List(#[serde(deserialize_with = "nested")] Box<Digests>),
    /// A sync object or a dictionary.
    Object(#[serde(deserialize_with = "nested")] Box<Digests>),
    /// A long list without references, as one value: its length and hash.
    Bulk(u32, Hash32),
    /// The first value of a field that users, or the world's own logic, write. No later value is an edit.
    Initial(Hash32),
}

/// Anyone in a world can edit a marker, and postcard would follow any depth until the stack ends.
fn nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<Digests>, D::Error> {
    const MAX_DEPTH: usize = 128;
    thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
    let outer = DEPTH.replace(DEPTH.get() + 1);
    let parts = if outer < MAX_DEPTH { Box::deserialize(deserializer) } else { Err(serde::de::Error::custom("")) };
    DEPTH.set(outer);
    parts
}

/// 28 bits, which take four bytes as a varint.
pub(crate) fn label_of(name: &str) -> Label {
    match SLOT_MEMBERS.iter().position(|member| *member == name) {
        Some(position) => position as Label,
        None => (xxh3_64(name.as_bytes()) >> 36) as Label,
    }
}

/// A label for each named element. They differ from positions, and from each other even if names repeat.
pub(crate) fn element_labels(names: &[String]) -> Vec<Label> {
    let mut seen = rustc_hash::FxHashSet::default();
    let unique = |name: &String| {
        let mut candidates = (0..).map(|repeat| (xxh3_64_with_seed(name.as_bytes(), repeat) >> 37) as Label | 1 << 27);
        candidates.find(|label| seen.insert(*label)).unwrap_or_default()
    };
    names.iter().map(unique).collect()
}

pub(crate) fn hash32(hash: u64) -> Hash32 {
    (hash as u32).to_le_bytes()
}

pub(crate) fn hash_text(text: &str) -> Hash32 {
    hash32(xxh3_64(text.as_bytes()))
}

pub(crate) fn mix(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

pub(crate) fn hash_field(field: &Field) -> u64 {
    thread_local!(static BYTES: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    BYTES.with_borrow_mut(|bytes| {
        bytes.clear();
        field.write_canonical(bytes);
        xxh3_64(bytes)
    })
}

/// The hash in a [`Digest::Bulk`]. [`hash_live`] gives the same for the same data.
pub(crate) fn hash_setting(setting: &Setting) -> u64 {
    match setting {
        Setting::Field(field) => hash_field(field),
        Setting::List(elements) => elements.iter().map(hash_setting).fold(0, mix),
        Setting::Object(parts) | Setting::Dictionary { entries: parts, .. } => {
            parts.iter().map(|(name, part)| mix(label_of(name).into(), hash_setting(part))).fold(0, u64::wrapping_add)
        }
        _ => 0,
    }
}

fn hash_live(member: &Member) -> u64 {
    match &member.content {
        Content::Field(field) => hash_field(field),
        Content::List(elements) => elements.iter().map(hash_live).fold(0, mix),
        content => {
            let parts = named_parts(content).into_iter().flatten();
            parts.map(|(name, part)| mix(label_of(name).into(), hash_live(part))).fold(0, u64::wrapping_add)
        }
    }
}

pub(crate) fn find(digests: &[(Label, Digest)], label: Label) -> Option<&Digest> {
    digests.iter().find(|(own, _)| *own == label).map(|(_, digest)| digest)
}

/// The member of `members` that has this label.
pub(crate) fn find_live(members: &Members, label: Label) -> Option<(&std::borrow::Cow<'static, str>, &Member)> {
    members.iter().find(|(name, _)| label_of(name) == label)
}

impl Digest {
    pub fn of(field: &Field) -> Self {
        Self::Value(hash32(hash_field(field)))
    }

    /// This value as the first of a state.
    pub fn into_initial(self) -> Self {
        if let Self::Value(hash) = self { Self::Initial(hash) } else { self }
    }

    /// Whether `live` has moved on from the value that this recorded.
    pub fn is_outdated_by(&self, live: &Member) -> bool {
        let (Self::Value(hash) | Self::Initial(hash)) = self else { return false };
        matches!(&live.content, Content::Field(field) if *hash != hash32(hash_field(field)))
    }

    pub fn parts(&self) -> &[(Label, Digest)] {
        if let Self::List(parts) | Self::Object(parts) = self { parts } else { &[] }
    }

    /// Whether `test` holds for this digest or one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|(_, part)| part.any(test))
    }

    pub fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(parts) | Self::Object(parts) => parts.iter_mut().for_each(|(_, part)| part.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// The object that this reference leads to.
    pub fn target(&self) -> Option<Serial> {
        if let Self::Link(serial) | Self::MemberLink(serial, _) = self { Some(*serial) } else { None }
    }

    pub fn for_each_target(&self, visit: &mut impl FnMut(Serial)) {
        self.target().into_iter().for_each(&mut *visit);
        self.parts().iter().for_each(|(_, part)| part.for_each_target(visit));
    }

    /// Whether `live` can still be what this digest recorded. `serial_of` knows the IDs of our objects.
    pub fn describes(&self, live: &Member, serial_of: &impl Fn(&str) -> Option<Serial>) -> bool {
        self.describes_with(live, &|id, serial| serial_of(id) == Some(serial))
    }

    /// `leads_to` says whether a reference to an ID is one to the object of a serial.
    pub fn describes_with(&self, live: &Member, leads_to: &impl Fn(&str, Serial) -> bool) -> bool {
        match (self, &live.content) {
            (Self::Unlinked | Self::Driven | Self::Stale | Self::Initial(_), _)
            | (_, Content::Field(Field::Playback(_))) => true,
            (Self::Value(_), Content::Field(field)) => *self == Self::of(field),
            (Self::Order(order), Content::Field(field)) => *field == Field::from(*order),
            (Self::Null, Content::Reference(target)) => target.is_none(),
            (Self::Link(serial), Content::Reference(target)) => {
                target.as_deref().is_some_and(|id| leads_to(id, *serial))
            }
            (Self::MemberLink(..), Content::Reference(target)) => target.is_some(),
            (Self::Bulk(_, hash), _) => *hash == hash32(hash_live(live)),
            (Self::List(parts), Content::List(elements)) => {
                parts.len() == elements.len()
                    && parts.iter().zip(elements).all(|((_, part), element)| part.describes_with(element, leads_to))
            }
            (Self::Object(parts), content) => named_parts(content).is_some_and(|members| {
                let described = |(label, part): &(Label, Digest)| {
                    find_live(members, *label).is_some_and(|(_, member)| part.describes_with(member, leads_to))
                };
                parts.iter().all(described)
            }),
            _ => false,
        }
    }
}
