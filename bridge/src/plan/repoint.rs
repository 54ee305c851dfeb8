//! Points references at what has taken their targets' place.

use resobridge_link::{Component, Content, Member, Members, Operation};
use rustc_hash::FxHashMap;

use super::merge::counterpart;
use crate::ledger::Entry;
use crate::ledger::digest::{self, Digest, Label};
use crate::members::{for_each_reference, named_parts, writable_with};
use crate::world::update_component;

/// For the ID of something that is going or has shifted: the ID to use instead, if there is one.
pub(super) type Successors = FxHashMap<String, Option<String>>;

/// The order of a list's elements that references to them assume.
pub(super) fn labels_of(entry: &Entry, member: Label) -> Option<Vec<Label>> {
    let Digest::List(parts) = digest::find(&entry.members, member)? else { return None };
    Some(parts.iter().map(|(label, _)| *label).collect())
}

pub(super) fn pair_members(
    old: &Member,
    new: Option<&Member>,
    labels: Option<(Vec<Label>, Vec<Label>)>,
    successors: &mut Successors,
) {
    let new = new.filter(|new| new.content.kind() == old.content.kind());
    successors.extend(old.id.clone().map(|id| (id, new.and_then(|new| new.id.clone()))));
    if let Content::List(elements) = &old.content {
        let new_elements =
            if let Some(Content::List(elements)) = new.map(|new| &new.content) { elements.as_slice() } else { &[] };
        for (position, element) in elements.iter().enumerate() {
            let successor =
                labels.as_ref().map_or(Some(position), |(former, current)| new_position(position, former, current));
            pair_members(element, successor.and_then(|position| new_elements.get(position)), None, successors);
        }
    }
    for (name, part) in named_parts(&old.content).into_iter().flatten() {
        pair_members(part, new.and_then(|new| named_parts(&new.content)?.get(name)), None, successors);
    }
}

fn new_position(position: usize, former: &[Label], current: &[Label]) -> Option<usize> {
    match position.checked_sub(former.len()) {
        Some(beyond_ours) => Some(current.len() + beyond_ours),
        None => counterpart(position, former, current),
    }
}

pub(super) fn update(component: &Component, members: Members) -> Option<Operation> {
    (!members.is_empty()).then(|| update_component(component.id.as_deref().unwrap_or_default(), members))
}

/// The members of `component` that refer to something in `successors`, retargeted.
pub(super) fn rewritten(
    component: &Component,
    successors: &Successors,
    retarget: &impl Fn(&Member, &str) -> Option<String>,
) -> Members {
    let affected = component.members.iter().filter(|(_, member)| {
        let mut found = false;
        for_each_reference(member, |target| found |= successors.contains_key(target));
        found
    });
    affected.filter_map(|(name, member)| Some((name.clone(), writable_with(member, retarget)?))).collect()
}
