//! Finds the nodes of a scene in its earlier version, as far as that is beyond doubt. `identity` decides on the rest.

use std::cell::LazyCell;
use std::hash::Hash;
use std::ptr;

use resobridge_scene::{Node, NodeId, SameAssets, Scene};
use rustc_hash::FxHashMap;

pub(super) struct Alignment {
    /// For each node, the one that it was.
    pub earlier: Vec<Option<NodeId>>,
    /// Whether nothing about the node itself differs.
    pub is_same: Vec<bool>,
}

/// A node and all that is below it.
#[derive(Clone, Copy)]
struct Subtree {
    nodes: u32,
    /// How many of them are the same, with everything below.
    unchanged: u32,
}

impl Subtree {
    fn is_unchanged(self) -> bool {
        self.unchanged == self.nodes
    }
}

impl Alignment {
    pub fn of(now: &Scene, before: &Scene, assets: &mut SameAssets<'_>) -> Self {
        let mut alignment = Self { earlier: vec![None; now.node_count()], is_same: vec![false; now.node_count()] };
        alignment.earlier[NodeId::ROOT.index()] = Some(NodeId::ROOT);
        let mut parents = Vec::with_capacity(now.node_count());
        for (id, node) in now.nodes() {
            parents.push(node.parent());
            if let Some(earlier) = alignment.earlier[id.index()].map(|earlier| &before[earlier]) {
                let is_in_order = alignment.guess_children((now, node.children()), (before, earlier.children()));
                alignment.is_same[id.index()] = is_in_order && is_same(node, earlier, assets);
            }
        }
        let subtrees = alignment.subtrees(&parents);
        alignment.drop_doubtful(now, before, &subtrees);
        alignment
    }

    /// Returns whether those that it found are in their earlier order.
    fn guess_children(&mut self, (now, all): (&Scene, &[NodeId]), (before, mut theirs): (&Scene, &[NodeId])) -> bool {
        let mut ours = all;
        let mut join_if_in_place = |one: NodeId, other: NodeId| {
            let is_in_place = ptr::eq(&now[one], &before[other]) || place(&now[one]) == place(&before[other]);
            self.earlier[one.index()] = is_in_place.then_some(other);
            is_in_place
        };
        while let ([first, rest @ ..], [old_first, old_rest @ ..]) = (ours, theirs)
            && join_if_in_place(*first, *old_first)
        {
            (ours, theirs) = (rest, old_rest);
        }
        while let ([rest @ .., last], [old_rest @ .., old_last]) = (ours, theirs)
            && join_if_in_place(*last, *old_last)
        {
            (ours, theirs) = (rest, old_rest);
        }
        if ours.is_empty() || theirs.is_empty() {
            return true;
        }
        let (mut new, mut old) = (ours.to_vec(), theirs.to_vec());
        self.join_by((now, &mut new), (before, &mut old), place);
        self.join_by((now, &mut new), (before, &mut old), |node| node.stable_id.as_ref().ok_or(&node.name));
        if (new.len(), old.len()) == (1, 1) {
            self.join_by((now, &mut new), (before, &mut old), |node| &node.stable_id);
        }
        ours.iter().filter_map(|child| self.earlier[child.index()]).is_sorted()
    }

    /// Joins nodes of equal keys in their order, and leaves the others.
    fn join_by<'a, K: Hash + Eq>(
        &mut self,
        (now, new): (&'a Scene, &mut Vec<NodeId>),
        (before, old): (&'a Scene, &mut Vec<NodeId>),
        key: impl Fn(&'a Node) -> K,
    ) {
        let mut candidates = FxHashMap::<K, Vec<NodeId>>::default();
        old.iter().rev().for_each(|&node| candidates.entry(key(&before[node])).or_default().push(node));
        new.retain(|&node| {
            self.earlier[node.index()] = candidates.get_mut(&key(&now[node])).and_then(Vec::pop);
            self.earlier[node.index()].is_none()
        });
        *old = candidates.into_values().flatten().collect();
        old.sort_unstable();
    }

    /// A node with a change on or below it stays joined only if something can rest below it, and it has no rival.
    fn drop_doubtful(&mut self, now: &Scene, before: &Scene, subtrees: &[Subtree]) {
        let old_sizes = LazyCell::new(|| sizes(before));
        let mut pending = vec![NodeId::ROOT];
        while let Some(parent) = pending.pop() {
            let (unchanged, changed): (Vec<NodeId>, Vec<NodeId>) =
                now[parent].children().iter().partition(|child| subtrees[child.index()].is_unchanged());
            let mut taken: Vec<NodeId> = unchanged.iter().filter_map(|child| self.earlier[child.index()]).collect();
            taken.sort_unstable();
            let old_children = self.earlier[parent.index()].map_or(&[][..], |earlier| before[earlier].children());
            let old_changed: Vec<_> = old_children.iter().filter(|old| taken.binary_search(old).is_err()).collect();
            let mut namesakes = FxHashMap::<&str, usize>::default();
            let names =
                changed.iter().map(|&new| &now[new].name).chain(old_changed.iter().map(|&&old| &before[old].name));
            names.for_each(|name| *namesakes.entry(name).or_default() += 1);
            for &child in &changed {
                let Some(earlier) = self.earlier[child.index()] else { continue };
                let (node, subtree) = (&now[child], subtrees[child.index()]);
                let has_own_name = node.name == before[earlier].name && namesakes[node.name.as_str()] == 2;
                let is_the_only_change = (changed.len(), old_changed.len()) == (1, 1);
                let is_mostly_unchanged = || subtree.unchanged * 2 > subtree.nodes.max(old_sizes[earlier.index()]);
                let is_sure = || {
                    node.stable_id.is_some()
                        || (has_own_name && !node.name.is_empty())
                        || ((has_own_name || is_the_only_change) && is_mostly_unchanged())
                };
                if subtree.unchanged > 0 && is_sure() {
                    pending.push(child);
                } else {
                    self.part(now, child);
                }
            }
        }
    }

    fn part(&mut self, now: &Scene, top: NodeId) {
        for node in now.subtree(top) {
            (self.earlier[node.index()], self.is_same[node.index()]) = (None, false);
        }
    }

    fn subtrees(&self, parents: &[Option<NodeId>]) -> Vec<Subtree> {
        let mut subtrees = vec![Subtree { nodes: 0, unchanged: 0 }; parents.len()];
        for (node, parent) in parents.iter().enumerate().rev() {
            let below = subtrees[node];
            let is_unchanged = self.is_same[node] && below.is_unchanged();
            let own = Subtree { nodes: below.nodes + 1, unchanged: below.unchanged + u32::from(is_unchanged) };
            subtrees[node] = own;
            if let Some(parent) = parent.map(|parent| &mut subtrees[parent.index()]) {
                (parent.nodes, parent.unchanged) = (parent.nodes + own.nodes, parent.unchanged + own.unchanged);
            }
        }
        subtrees
    }
}

fn sizes(scene: &Scene) -> Vec<u32> {
    let mut sizes = vec![1; scene.node_count()];
    for (id, node) in scene.nodes().rev() {
        node.parent().into_iter().for_each(|parent| sizes[parent.index()] += sizes[id.index()]);
    }
    sizes
}

fn place(node: &Node) -> impl Hash + Eq {
    (&node.stable_id, &node.name, node.transform.to_bits())
}

fn is_same(now: &Node, earlier: &Node, assets: &mut SameAssets<'_>) -> bool {
    // A node that both scenes share is still asked about its assets, which ties each of those to itself.
    (ptr::eq(now, earlier) || has_same_fields(now, earlier))
        && now.components.iter().zip(&earlier.components).all(|(own, other)| own.is_same_as(other.as_ref(), assets))
}

fn has_same_fields(now: &Node, earlier: &Node) -> bool {
    let outline =
        |node: &Node| (node.active, node.incomplete, node.unreliable, node.children().len(), node.components.len());
    let has_same_source = match (&now.source, &earlier.source) {
        (Some(own), Some(other)) => own.as_os_str() == other.as_os_str(),
        (own, other) => own.is_none() && other.is_none(),
    };
    place(now) == place(earlier) && outline(now) == outline(earlier) && has_same_source
}
