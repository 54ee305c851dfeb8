//! How a scene file names each of a world's objects and members.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use resobridge_bindings::{Key, Setting};
use resobridge_bridge::pull::{DeclaredObject, LiveObject};
use resobridge_link::{Content, Member};
use resobridge_scene::NodeId;

use super::Puller;
use resobridge_spelling::{Address, Hop, short};

/// A node, and the way on from it unless its slot is meant.
pub type Name = (NodeId, Option<Address>);

#[derive(Default)]
pub struct Targets<'a> {
    /// By engine ID.
    pub by_id: BTreeMap<&'a str, Name>,
    pub by_key: BTreeMap<Key, (NodeId, Address)>,
    /// Sources share equal materials only until one is edited, so an edit needs a way from each.
    pub in_other_sources: BTreeMap<Key, Vec<(NodeId, Address)>>,
    counts: BTreeMap<(NodeId, String), usize>,
}

impl<'a> Targets<'a> {
    pub fn new(puller: &Puller<'a>, added: &[(NodeId, &'a LiveObject)]) -> Self {
        let (mut targets, declared) = (Self::default(), &puller.copy.declared);
        let mut pending = VecDeque::new();
        for object in declared {
            if let (Some(node), Some(binding)) = (object.node, &object.binding) {
                let node = puller.before.tree_ids[node.index()];
                let address = targets.next_address(node, &binding.type_name);
                targets.by_key.insert(object.key, (node, address));
                // What is in the world goes first, so that no asset is named by way of something that is gone.
                if object.id.is_some() {
                    pending.push_back(object);
                }
            }
        }
        // Assets belong to no node, so they go by the references that lead to them.
        let by_key: BTreeMap<Key, &DeclaredObject> = declared.iter().map(|object| (object.key, object)).collect();
        let mut sources = BTreeSet::new();
        while let Some(object) = pending.pop_front() {
            let (node, mut address) = targets.by_key[&object.key].clone();
            for (name, setting) in object.binding.iter().flat_map(|binding| &binding.members) {
                walk_setting(Hop::Member(name.to_string()), setting, &mut address, &mut |key, address| {
                    let Some(asset) = by_key.get(&key).filter(|asset| asset.binding.is_some()) else { return };
                    let is_new_source = sources.insert((key, &puller.before.tree[node].source));
                    match targets.by_key.entry(key) {
                        Entry::Vacant(first) => {
                            first.insert((node, address.then(Hop::Follow)));
                            pending.push_back(asset);
                        }
                        Entry::Occupied(_) if is_new_source && asset.node.is_none() && object.node.is_some() => {
                            targets.in_other_sources.entry(key).or_default().push((node, address.then(Hop::Follow)));
                        }
                        Entry::Occupied(_) => {}
                    }
                });
            }
        }

        let edited = declared.iter().filter_map(|object| object.live.as_deref()).chain(&puller.copy.added);
        let edited = edited.flat_map(|object| object.edited.iter().filter_map(|name| object.members.get(name)));
        let wanted: BTreeSet<&str> = edited.flat_map(references).collect();
        for object in declared {
            let Some(id) = object.id.as_deref().filter(|id| object.live.is_some() || wanted.contains(id)) else {
                continue;
            };
            let of_component = targets.by_key.get(&object.key).map(|(node, address)| (*node, Some(address.clone())));
            if let Some(name) = of_component.or_else(|| Some((*puller.nodes.get(id)?, None))) {
                targets.add(id, object.live.as_deref(), name, &wanted);
            }
        }
        for &(node, live) in added {
            let address = targets.next_address(node, live.type_name.as_deref().unwrap_or_default());
            targets.add(&live.id, Some(live), (node, Some(address)), &wanted);
        }
        for live in &puller.copy.added {
            if let Some(&node) = puller.nodes.get(live.id.as_str()) {
                targets.add(&live.id, Some(live), (node, None), &wanted);
            }
        }
        targets
    }

    /// Names an object, and those of its members that are wanted.
    fn add(&mut self, id: &'a str, live: Option<&'a LiveObject>, (node, address): Name, wanted: &BTreeSet<&str>) {
        let mut inner = address.clone().unwrap_or_else(|| Address::new("Slot".into(), 1));
        for (name, member) in live.into_iter().flat_map(|live| &live.members) {
            walk_member(Hop::Member(name.to_string()), member, &mut inner, &mut |id, address| {
                self.by_id.extend(wanted.contains(id).then(|| (id, (node, Some(address.clone())))));
            });
        }
        self.by_id.insert(id, (node, address));
    }

    fn next_address(&mut self, node: NodeId, type_name: &str) -> Address {
        let name = short(type_name);
        let count = self.counts.entry((node, name.clone())).or_default();
        *count += 1;
        Address::new(name, *count)
    }
}

/// The IDs that `member`, and the members inside it, refer to.
pub fn references(member: &Member) -> Vec<&str> {
    match &member.content {
        Content::Reference(target) => target.as_deref().into_iter().collect(),
        Content::List(elements) => elements.iter().flat_map(references).collect(),
        Content::SyncObject(parts) | Content::Dictionary { elements: parts, .. } => {
            parts.values().flat_map(references).collect()
        }
        _ => Vec::new(),
    }
}

fn walk_setting(hop: Hop, setting: &Setting, address: &mut Address, visit: &mut impl FnMut(Key, &Address)) {
    address.hops.push(hop);
    let mut inner = |hop, setting| walk_setting(hop, setting, address, visit);
    match setting {
        Setting::Reference(Some(target)) if target.path.is_empty() => visit(target.object, address),
        Setting::List(elements) => {
            (0..).zip(elements).for_each(|(index, it): (usize, _)| inner(Hop::Element(index.to_string()), it))
        }
        Setting::Object(members) => members.iter().for_each(|(name, it)| inner(Hop::Member(name.to_string()), it)),
        Setting::Dictionary { entries, .. } => {
            entries.iter().for_each(|(key, it)| inner(Hop::Element(key.to_string()), it))
        }
        _ => {}
    }
    address.hops.pop();
}

fn walk_member<'a>(hop: Hop, member: &'a Member, address: &mut Address, visit: &mut impl FnMut(&'a str, &Address)) {
    address.hops.push(hop);
    member.id.iter().for_each(|id| visit(id, address));
    let mut inner = |hop, member| walk_member(hop, member, address, visit);
    match &member.content {
        Content::List(elements) => {
            (0..).zip(elements).for_each(|(index, it): (usize, _)| inner(Hop::Element(index.to_string()), it))
        }
        Content::SyncObject(members) => members.iter().for_each(|(name, it)| inner(Hop::Member(name.to_string()), it)),
        Content::Dictionary { elements, .. } => {
            elements.iter().for_each(|(key, it)| inner(Hop::Element(key.to_string()), it))
        }
        _ => {}
    }
    address.hops.pop();
}
