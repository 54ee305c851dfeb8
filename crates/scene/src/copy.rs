//! Copying and leaving out nodes, while what their components refer to stays right.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::{Node, NodeId, Scene};

impl Node {
    /// The nodes that its components refer to.
    #[doc(hidden)]
    pub fn referred_nodes(&self) -> Vec<NodeId> {
        let found = RefCell::new(Vec::new());
        for component in &self.components {
            component.clone().remap_nodes(&|id| {
                found.borrow_mut().push(id);
                id
            });
        }
        found.into_inner()
    }
}

impl Scene {
    /// `top` and everything below it, each node right before its descendants.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(id) = pending.pop() {
            found.push(id);
            pending.extend(self[id].children().iter().rev());
        }
        found
    }

    /// Adds a copy of `top` and everything below it to `parent`, and returns each node's copy. References between the
    /// copied nodes go to the copies. The copies have no stable IDs.
    pub(crate) fn duplicate(&mut self, top: NodeId, parent: NodeId) -> BTreeMap<NodeId, NodeId> {
        let mut copies = BTreeMap::new();
        for id in self.subtree(top) {
            let mut node = self[id].clone();
            node.stable_id = None;
            let parent = node.parent().and_then(|above| copies.get(&above).copied()).unwrap_or(parent);
            copies.insert(id, self.add(parent, node));
        }
        for &copy in copies.values() {
            for component in &mut self[copy].components {
                component.remap_nodes(&|id| copies.get(&id).copied().unwrap_or(id));
            }
        }
        copies
    }

    /// The scene without the nodes that `is_left_out` picks and those below them, and for each of its nodes the ID that
    /// it has here. A node that a remaining component refers to, such as a bone, stays: empty and inactive.
    #[doc(hidden)]
    pub fn without(&self, is_left_out: impl Fn(NodeId) -> bool) -> (Self, Vec<NodeId>) {
        let mut is_whole = vec![true; self.node_count()];
        for (id, node) in self.nodes() {
            is_whole[id.index()] = node.parent().is_none_or(|parent| is_whole[parent.index()] && !is_left_out(id));
        }
        let mut stays = is_whole.clone();
        let remaining = self.nodes().filter(|(id, _)| is_whole[id.index()]);
        for needed in remaining.flat_map(|(_, node)| node.referred_nodes()).filter(|id| !is_whole[id.index()]) {
            self.ancestors(needed).for_each(|id| stays[id.index()] = true);
        }
        let mut scene = Self::new("");
        (scene.id, scene.diagnostics) = (self.id.clone(), self.diagnostics.clone());
        let (mut new_ids, mut old_ids) = (vec![NodeId::ROOT; self.node_count()], Vec::new());
        for (id, node) in self.nodes().filter(|(id, _)| stays[id.index()]) {
            let mut node = node.clone();
            if !is_whole[id.index()] {
                node.components.clear();
                node.active = false;
            }
            match node.parent() {
                Some(parent) => new_ids[id.index()] = scene.add(new_ids[parent.index()], node),
                None => scene.replace(NodeId::ROOT, node),
            }
            old_ids.push(id);
        }
        for old in &old_ids {
            for component in &mut scene[new_ids[old.index()]].components {
                component.remap_nodes(&|id| new_ids[id.index()]);
            }
        }
        (scene, old_ids)
    }
}
