//! What was added in the world is saved whole or not at all.
//!
//! What a pull saves becomes the scene's, and leaves the world with it. So whatever a file cannot hold stays the
//! user's, together with all that it needs and all that needs it.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_bridge::pull::{LiveObject, WorldCopy};
use resobridge_link::{Content, Member};

use super::slots::is_passing;
use super::targets::references;

/// The added objects that must stay the user's if another does.
pub struct Ties<'a>(BTreeMap<&'a str, Vec<&'a str>>);

impl<'a> Ties<'a> {
    pub fn of(copy: &'a WorldCopy) -> Self {
        let mut owners = BTreeMap::new();
        for object in &copy.added {
            owners.insert(object.id.as_str(), object.id.as_str());
            object.members.values().flat_map(member_ids).for_each(|id| _ = owners.insert(id, &object.id));
        }
        let (mut ties, mut passing) = (BTreeMap::<&str, Vec<&str>>::new(), BTreeSet::new());
        let mut tie = |from: &'a str, to: &'a str| ties.entry(from).or_default().push(to);
        for object in &copy.added {
            tie(&object.container, &object.id);
            // Somebody's gizmo does not hold back what it is attached to.
            if is_passing(object) || passing.contains(&object.container) {
                passing.insert(&object.id);
            } else if object.type_name.is_some() {
                owners.get(object.container.as_str()).into_iter().for_each(|slot| tie(&object.id, slot));
                for target in object.members.values().flat_map(references).filter_map(|id| owners.get(id)) {
                    tie(&object.id, target);
                    tie(target, &object.id);
                }
            }
        }
        Self(ties)
    }

    /// These objects and all that are tied to them.
    pub fn spread(&self, objects: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(objects));
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.0.get(id).into_iter().flatten());
            }
        }
        reached
    }
}

/// These slots, with their components and everything below.
pub fn subtrees<'a>(added: &'a [LiveObject], tops: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let mut inside = BTreeSet::from_iter(tops);
    for object in added {
        if inside.contains(object.container.as_str()) {
            inside.insert(&object.id);
        }
    }
    inside
}

fn member_ids(member: &Member) -> Vec<&str> {
    let inner = match &member.content {
        Content::List(elements) => elements.iter().flat_map(member_ids).collect(),
        Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. } => {
            parts.values().flat_map(member_ids).collect()
        }
        _ => Vec::new(),
    };
    member.id.as_deref().into_iter().chain(inner).collect()
}
