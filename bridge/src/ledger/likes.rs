//! Recognises an object in the world by its entry, when no reference leads to it any more.

use std::collections::VecDeque;

use resobridge_link::{Component, Content, Field, Member, Members, Slot, Value};
use rustc_hash::FxHashMap;

use super::digest::{self, Digest, Digests, Hash32, NAME, ORDER, POSE, SLOT_MEMBERS, Serial, hash_text};
use super::{Entry, Kind};
use crate::members::{named_parts, text_of};
use crate::world::{Id, SlotExt};

/// Of many slots that fit one clue, only the next few in order are compared.
const RIVALS: usize = 16;

/// The objects that are known to be there, by their serials.
pub(super) type Known = FxHashMap<Serial, Id>;

/// A slot to look for.
pub(super) struct Sought<'a> {
    pub slot: &'a Entry,
    pub components: Vec<&'a Entry>,
}

/// What a slot must have in common with its entry.
#[derive(Clone, Copy)]
pub(super) enum Clue {
    NameAndUrl,
    NameAndPosition,
    NameAndOrder,
    Name,
    /// For a slot that may have been renamed.
    PositionAndOrder,
}

/// The strongest first.
pub(super) const BY_NAME: &[Clue] = &[Clue::NameAndUrl, Clue::NameAndPosition, Clue::NameAndOrder, Clue::Name];

/// What clues are made of.
struct Marks {
    name: Digest,
    position: Digest,
    order: Digest,
    url: Option<Hash32>,
}

impl Marks {
    fn sought(sought: &Sought<'_>) -> Self {
        let [name, position, order] = [NAME, POSE.start, ORDER].map(|member| sought.slot.members[member].1.clone());
        Self { name, position, order, url: sought.components.iter().find_map(|own| Some(own.upload?.url)) }
    }

    fn seen(slot: &Slot) -> Self {
        let url = slot.components.iter().find_map(|own| text_of(&own.members, "URL")).map(hash_text);
        Self { name: name_of(slot), position: Digest::of(&slot.pose().position.into()), order: order_of(slot), url }
    }

    fn key(&self, clue: Clue) -> Option<(Digest, Digest)> {
        let name = self.name.clone();
        Some(match clue {
            Clue::NameAndUrl => (name, Digest::Value(self.url?)),
            Clue::NameAndPosition => (name, self.position.clone()),
            Clue::NameAndOrder => (name, self.order.clone()),
            Clue::Name => (name, Digest::Null),
            Clue::PositionAndOrder => (self.position.clone(), self.order.clone()),
        })
    }
}

pub(super) fn name_of(slot: &Slot) -> Digest {
    Digest::of(&Field::Value(Value::String(Some(slot.name().to_owned()))))
}

pub(super) fn order_of(slot: &Slot) -> Digest {
    Digest::Order(slot.order_offset.as_ref().map_or(0, |order| order.value))
}

pub(super) fn is_of_type(entry: &Entry, component: &Component) -> bool {
    let own = hash_text(component.component_type.as_deref().unwrap_or_default());
    matches!(entry.kind, Kind::Component { type_hash, .. } if type_hash == own)
}

/// Calls `visit` with each plain value or reference in `digests`, and the member that is in its place.
pub(super) fn side_by_side<'a>(
    digests: &mut Digests,
    live: &'a Members,
    visit: &mut impl FnMut(&mut Digest, &'a Member),
) {
    fn descend<'a>(digest: &mut Digest, live: &'a Member, visit: &mut impl FnMut(&mut Digest, &'a Member)) {
        match (digest, &live.content) {
            (Digest::List(parts), Content::List(elements)) => {
                parts.iter_mut().zip(elements).for_each(|((_, part), element)| descend(part, element, visit));
            }
            (Digest::Object(parts), content) if let Some(members) = named_parts(content) => {
                side_by_side(parts, members, visit)
            }
            (leaf, _) => visit(leaf, live),
        }
    }
    for (label, digest) in digests {
        digest::find_live(live, *label).into_iter().for_each(|(_, member)| descend(digest, member, visit));
    }
}

/// How many of an entry's values an object holds, and how many it does not.
#[derive(Clone, Copy, Default)]
pub(super) struct Agreement {
    pub same: usize,
    pub different: usize,
}

impl Agreement {
    pub fn of(entry: &Entry, live: &Members, known: &Known) -> Self {
        let mut agreement = Self::default();
        side_by_side(&mut entry.members.clone(), live, &mut |digest, member| {
            let is_same = match (&*digest, &member.content) {
                (Digest::Value(_) | Digest::Bulk(..), _) => digest.describes(member, &|_| None),
                (Digest::Link(serial), Content::Reference(Some(target))) if let Some(id) = known.get(serial) => {
                    **id == **target
                }
                _ => return,
            };
            *(if is_same { &mut agreement.same } else { &mut agreement.different }) += 1;
        });
        agreement
    }

    /// It may have been edited, but a component that a user made from scratch differs in more.
    fn is_close(self) -> bool {
        self.different == 0 || (self.different == 1 && self.same == 1) || self.different * 2 <= self.same
    }
}

/// What a component must have in common with its entry.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Type,
    TypeAndValues,
}

/// Takes the component that is most like `entry` out of `free`.
pub(super) fn take_component<'a>(
    entry: &Entry,
    free: &mut Vec<&'a Component>,
    likeness: Likeness,
    known: &Known,
) -> Option<&'a Component> {
    let of_type = free.iter().enumerate().filter(|(_, component)| is_of_type(entry, component));
    let rated = of_type.map(|(position, component)| (position, Agreement::of(entry, &component.members, known)));
    let alike = rated.filter(|(_, agreement)| likeness == Likeness::Type || agreement.is_close());
    let (position, _) = alike.min_by_key(|(_, agreement)| agreement.different)?;
    Some(free.remove(position))
}

/// How many values differ. `None` if the slot is something else, such as a user's own of the same name.
fn distance(sought: &Sought<'_>, slot: &Slot, known: &Known) -> Option<usize> {
    let members = slot.members();
    let differs = |&member: &usize| {
        members.get(SLOT_MEMBERS[member]).is_some_and(|live| !sought.slot.members[member].1.describes(live, &|_| None))
    };
    let (moves, reorders) = (POSE.filter(differs).count(), usize::from(differs(&ORDER)));
    let (mut free, mut found, mut different) = (slot.components.iter().collect(), 0, 0);
    for entry in &sought.components {
        let like = take_component(entry, &mut free, Likeness::TypeAndValues, known);
        found += usize::from(like.is_some());
        different += like.map_or(entry.members.len() + 1, |like| Agreement::of(entry, &like.members, known).different);
    }
    let is_in_place = if sought.components.is_empty() {
        moves == 0 || reorders == 0
    } else {
        moves == 0 && reorders == 0 && slot.components.is_empty()
    };
    (found > 0 || is_in_place).then_some(moves + reorders + different)
}

/// Pairs slots with those that are sought, by one clue after another. Returns their positions in `sought`.
pub(super) fn pair_slots<'a>(
    sought: &[Sought<'_>],
    slots: &[&'a Slot],
    clues: &[Clue],
    known: &Known,
) -> Vec<(usize, &'a Slot)> {
    let mut missing: Vec<(usize, Marks)> = sought.iter().map(Marks::sought).enumerate().collect();
    let mut free: Vec<Option<Marks>> = slots.iter().map(|slot| Some(Marks::seen(slot))).collect();
    let mut pairs = Vec::new();
    for &clue in clues {
        let mut fitting = FxHashMap::<_, VecDeque<usize>>::default();
        for (position, key) in
            free.iter().enumerate().filter_map(|(position, marks)| Some((position, marks.as_ref()?.key(clue)?)))
        {
            fitting.entry(key).or_default().push_back(position);
        }
        missing.retain(|(index, marks)| {
            let Some(rivals) = marks.key(clue).and_then(|key| fitting.get_mut(&key)) else { return true };
            let rate = |(rank, &slot): (usize, &usize)| Some((distance(&sought[*index], slots[slot], known)?, rank));
            let best = rivals.iter().take(RIVALS).enumerate().filter_map(rate).min();
            let Some(slot) = best.and_then(|(_, rank)| rivals.remove(rank)) else { return true };
            free[slot] = None;
            pairs.push((*index, slots[slot]));
            false
        });
    }
    pairs
}
