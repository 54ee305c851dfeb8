//! Recognises users' duplicates of our nodes.
//!
//! Nothing in a world says what a slot was duplicated from. An added slot counts as a duplicate of the node that it is
//! most like, if it has over half of that node's objects, and its name, one of its meshes or all of its values.

use std::cmp::Reverse;
use std::collections::{BTreeSet, VecDeque};

use resobridge_link::Content;
use resobridge_scene::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ledger::digest::{self, Digest, POSE, SLOT_MEMBERS, Serial};
use crate::ledger::{Entry, Ledger, Links, Origin};
use crate::members::text_of;
use crate::plan::Goal;
use crate::pull::{Duplicate, LiveObject};
use crate::session::edits::Findings;
use crate::snapshot::{Index, ROOT};
use crate::world::Id;

/// Something that a duplicate is likely to share with its original, so that few nodes have to be compared.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Name(&'a str),
    Child(&'a str),
    Asset(Serial),
    /// Of a component on a node that uses no asset.
    Type(&'a str),
}

#[derive(Default)]
struct Likeness<'a> {
    pairs: Vec<(Index, &'a LiveObject)>,
    equal_values: usize,
    other_values: usize,
    shares_an_asset: bool,
}

struct Finder<'a> {
    goal: &'a Goal,
    ledger: &'a Ledger,
    findings: &'a Findings,
    links: Links,
    serials: FxHashMap<Id, Serial>,
    assets: FxHashSet<Serial>,
    /// What sits in each declared slot, and in each added one.
    declared_in: Vec<Vec<Index>>,
    added_in: FxHashMap<&'a str, Vec<&'a LiveObject>>,
    /// How many objects each declared slot's subtree has.
    sizes: Vec<usize>,
}

/// The topmost duplicates among `added`.
pub(super) fn find(
    added: &[LiveObject],
    findings: &Findings,
    goal: &Goal,
    ledger: &Ledger,
    source_ids: &[Option<NodeId>],
) -> Vec<Duplicate> {
    if added.iter().all(|object| object.type_name.is_some()) {
        return Vec::new();
    }
    let finder = Finder::new(added, findings, goal, ledger);
    let mut nodes: FxHashMap<Clue<'_>, Vec<Index>> = FxHashMap::default();
    let sent = (ROOT + 1..source_ids.len()).filter(|&node| source_ids[node].and(goal.record(ledger, node)).is_some());
    sent.for_each(|node| {
        finder.clues_of_node(node).into_iter().for_each(|clue| nodes.entry(clue).or_default().push(node))
    });

    let (mut duplicates, mut taken) = (Vec::new(), FxHashSet::default());
    for slot in added.iter().filter(|object| object.type_name.is_none()) {
        if taken.contains(&slot.container) {
            taken.insert(&slot.id);
            continue;
        }
        let clues = finder.clues_of_added(slot);
        let candidates: BTreeSet<Index> = clues.iter().filter_map(|clue| nodes.get(clue)).flatten().copied().collect();
        let Some((node, likeness)) = finder.most_alike(slot, candidates) else { continue };
        let counterpart =
            |(index, object): (Index, &LiveObject)| Some((finder.entry(index)?.clone(), object.id.clone()));
        let counterparts = likeness.pairs.into_iter().filter_map(counterpart).collect();
        duplicates.extend(source_ids[node].map(|original| Duplicate { slot: slot.clone(), original, counterparts }));
        taken.insert(&slot.id);
    }
    duplicates
}

fn name_of(slot: &LiveObject) -> &str {
    text_of(&slot.members, "name").unwrap_or_default()
}

impl<'a> Finder<'a> {
    fn new(added: &'a [LiveObject], findings: &'a Findings, goal: &'a Goal, ledger: &'a Ledger) -> Self {
        let count = goal.snapshot.objects.len();
        let (mut declared_in, mut sizes) = (vec![Vec::new(); count], vec![1; count]);
        let contained = || (0..count).filter_map(|index| Some((index, goal.snapshot.container(index)?)));
        contained().for_each(|(index, container)| declared_in[container].push(index));
        contained().rev().for_each(|(index, container)| sizes[container] += sizes[index]);
        let mut added_in: FxHashMap<&str, Vec<&LiveObject>> = FxHashMap::default();
        added.iter().for_each(|object| added_in.entry(&object.container).or_default().push(object));
        let entries = || goal.pairing.wanted.iter().flatten();
        let shared: FxHashSet<Serial> =
            entries().filter(|entry| entry.origin == Origin::Shared).map(|entry| entry.serial).collect();
        let assets = entries().filter(|entry| shared.contains(&entry.owner())).map(|entry| entry.serial).collect();
        let (links, serials) = (Links::of(ledger), ledger.serials_by_id());
        Self { goal, ledger, findings, links, serials, assets, declared_in, added_in, sizes }
    }

    fn entry(&self, index: Index) -> Option<&'a Entry> {
        self.goal.pairing.wanted[index].as_ref()
    }

    fn contents(&self, slot: &LiveObject) -> impl Iterator<Item = &'a LiveObject> {
        self.added_in.get(slot.id.as_str()).into_iter().flatten().copied()
    }

    /// What a declared slot is called in the source, and in the world.
    fn names(&self, slot: Index) -> impl Iterator<Item = &'a str> + use<'a> {
        let in_world = self.findings.name(self.goal, self.ledger, slot);
        self.goal.snapshot.slot(slot).map(|slot| slot.name.as_str()).into_iter().chain(in_world)
    }

    /// The asset that a member refers to by itself, as a renderer's `Mesh` does.
    fn asset_in(&self, digest: &Digest) -> Option<Serial> {
        digest.target().filter(|target| self.assets.contains(target))
    }

    fn clues_of_node(&self, node: Index) -> Vec<Clue<'a>> {
        let inside = || self.declared_in[node].iter().copied();
        let members = inside().filter_map(|index| self.entry(index)).flat_map(|entry| &entry.members);
        let mut clues: Vec<_> = members.filter_map(|(_, digest)| self.asset_in(digest)).map(Clue::Asset).collect();
        if clues.is_empty() {
            let components = inside().filter_map(|index| self.goal.snapshot.component(index));
            clues.extend(components.map(|component| Clue::Type(&component.binding.type_name)));
        }
        clues.extend(self.names(node).map(Clue::Name));
        clues.extend(inside().flat_map(|index| self.names(index)).map(Clue::Child));
        clues
    }

    fn clues_of_added(&self, slot: &'a LiveObject) -> Vec<Clue<'a>> {
        let mut clues = vec![Clue::Name(name_of(slot))];
        for object in self.contents(slot) {
            clues.push(object.type_name.as_deref().map_or_else(|| Clue::Child(name_of(object)), Clue::Type));
            clues.extend(object.members.values().filter_map(|member| match &member.content {
                Content::Reference(Some(id)) => self.serials.get(id.as_str()).copied().map(Clue::Asset),
                _ => None,
            }));
        }
        clues
    }

    fn most_alike(&self, slot: &'a LiveObject, candidates: BTreeSet<Index>) -> Option<(Index, Likeness<'a>)> {
        let has_its_name = |node: Index| self.names(node).any(|name| name == name_of(slot));
        let is_duplicate = |(node, likeness): &(Index, Likeness<'_>)| {
            let (found, size) = (likeness.pairs.len(), self.sizes[*node]);
            let has_its_values = found == size && likeness.other_values == 0 && likeness.equal_values > 1;
            found > 1 && 2 * found > size && (likeness.shares_an_asset || has_its_values || has_its_name(*node))
        };
        let duplicates = candidates.into_iter().map(|node| (node, self.compare(slot, node))).filter(is_duplicate);
        duplicates.max_by_key(|(node, likeness)| {
            let alike = likeness.pairs.len() + likeness.equal_values;
            let unlike = self.sizes[*node] - likeness.pairs.len() + likeness.other_values;
            (alike as i64 - unlike as i64, has_its_name(*node), Reverse(*node))
        })
    }

    fn compare(&self, top: &'a LiveObject, node: Index) -> Likeness<'a> {
        let (mut likeness, mut pending) = (Likeness::default(), VecDeque::from([(node, top)]));
        while let Some((declared, slot)) = pending.pop_front() {
            likeness.pairs.push((declared, slot));
            let (mut components, children): (Vec<_>, Vec<_>) =
                self.contents(slot).partition(|it| it.type_name.is_some());
            for &index in &self.declared_in[declared] {
                let (Some(component), Some(entry)) = (self.goal.snapshot.component(index), self.entry(index)) else {
                    continue;
                };
                let is_of_its_type =
                    |&at: &usize| components[at].type_name.as_deref() == Some(&component.binding.type_name);
                let of_its_type = (0..components.len()).rev().filter(is_of_its_type);
                let Some(best) = of_its_type.max_by_key(|&at| self.equal_members(entry, components[at]).count()) else {
                    continue;
                };
                let object = components.remove(best);
                // References within a duplicate lead to the copies, and say nothing.
                let is_value = |digest: &&Digest| !digest.any(&mut |part| part.target() != self.asset_in(part));
                let values = entry.members.iter().map(|(_, digest)| digest).filter(is_value).count();
                let equal = self.equal_members(entry, object).filter(is_value).count();
                likeness.shares_an_asset |= self.equal_members(entry, object).any(|it| self.asset_in(it).is_some());
                (likeness.equal_values, likeness.other_values) =
                    (likeness.equal_values + equal, likeness.other_values + values - equal);
                likeness.pairs.push((index, object));
            }
            pending.extend(self.pair_children(declared, children));
        }
        likeness
    }

    fn equal_members(&self, entry: &'a Entry, object: &'a LiveObject) -> impl Iterator<Item = &'a Digest> {
        let is_equal = move |(label, digest): &&(_, Digest)| {
            digest::find_live(&object.members, *label).is_some_and(|(_, live)| self.links.bear_out(digest, live))
        };
        entry.members.iter().filter(is_equal).map(|(_, digest)| digest)
    }

    /// By name and by place, which is the position and the number of things inside. Then by either.
    fn pair_children(&self, declared: Index, mut children: Vec<&'a LiveObject>) -> Vec<(Index, &'a LiveObject)> {
        let is_namesake = |index: Index, child: &LiveObject| self.names(index).any(|name| name == name_of(child));
        let is_in_its_place = |index: Index, child: &LiveObject| {
            let position = self.entry(index).zip(child.members.get(SLOT_MEMBERS[POSE.start]));
            position.is_some_and(|(entry, live)| self.links.bear_out(&entry.members[POSE.start].1, live))
                && self.contents(child).count() == self.declared_in[index].len()
        };
        let mut slots: Vec<Index> = self.declared_in[declared].clone();
        slots.retain(|&index| self.goal.snapshot.slot(index).is_some());
        let mut pairs = Vec::new();
        let is_unchanged =
            |index: Index, child: &LiveObject| is_namesake(index, child) && is_in_its_place(index, child);
        for rule in [&is_unchanged as &dyn Fn(Index, &LiveObject) -> bool, &is_namesake, &is_in_its_place] {
            slots.retain(|&index| {
                let found = children.iter().position(|child| rule(index, child));
                pairs.extend(found.map(|position| (index, children.remove(position))));
                found.is_none()
            });
        }
        pairs.sort_by_key(|(index, _)| *index);
        pairs
    }
}
