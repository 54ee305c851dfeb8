//! Copying nodes, from another scene or within one.

use std::collections::BTreeMap;

use super::Editor;
use crate::shared_node::SharedNode;
use crate::{Node, NodeId, Scene};

/// What [`Editor::copy_onto`] made, for a later reading of the source that makes the same copy at the same IDs.
#[doc(hidden)]
pub struct Copied {
    top: SharedNode,
    below: Vec<SharedNode>,
}

impl Editor<'_> {
    /// Adds a copy of `other` as the last child of `parent`, and returns each of its nodes' copy, the root's too.
    ///
    /// The copies refer to each other, share the originals' materials and assets, and remember their source. Their
    /// stable IDs are the originals' within `scope`, which no other graft may use. Without a scope they have none.
    pub fn graft(&mut self, parent: NodeId, other: &Scene, scope: Option<&str>) -> BTreeMap<NodeId, NodeId> {
        let top = self.add(parent, Node::new(""));
        self.diagnostics.extend(other.diagnostics.iter().cloned());
        let copies = self.copy_onto(top, Some(&Editor::on_copy_of(other)), NodeId::ROOT, scope);
        self[top].stable_id = scope.map(str::to_owned);
        copies
    }

    /// Adds a copy of `top` and everything below it as the last child of `parent`, and returns each node's copy.
    ///
    /// References between the copied nodes go to the copies, and others stay. The copies have no stable IDs.
    pub fn duplicate(&mut self, top: NodeId, parent: NodeId) -> BTreeMap<NodeId, NodeId> {
        let originals = self.scene.subtree(top);
        originals.iter().for_each(|&id| self.note_node(id));
        let onto = self.add(parent, Node::new(""));
        self.copy_nodes(onto, None, &originals, None)
    }

    /// Makes `onto`, which is not below `top`, a copy of `top` in `other` or else in this scene.
    #[doc(hidden)]
    pub fn copy_onto(
        &mut self,
        onto: NodeId,
        other: Option<&Editor<'_>>,
        top: NodeId,
        scope: Option<&str>,
    ) -> BTreeMap<NodeId, NodeId> {
        self.note_whole_scene();
        let originals = other.map_or(&*self.scene, |other| &other.scene).subtree(top);
        self.copy_nodes(onto, other, &originals, scope)
    }

    /// `onto` and the nodes from the index `first` on, unless any is removed.
    #[doc(hidden)]
    pub fn copied(&self, onto: NodeId, first: usize) -> Option<Copied> {
        let is_whole = !self.removed.contains(&onto) && self.removed.last().is_none_or(|last| last.index() < first);
        is_whole.then(|| Copied { top: self.nodes[onto.index()].clone(), below: self.nodes[first..].to_vec() })
    }

    /// `onto` must have the parent, and the scene the number of nodes, that they had before the first copy.
    #[doc(hidden)]
    pub fn copy_again(&mut self, onto: NodeId, copied: &Copied) {
        self.nodes[onto.index()] = copied.top.clone();
        self.extend_shared(&copied.below);
    }

    /// Removed nodes are copied as removed, since a copied component may need them.
    fn copy_nodes(
        &mut self,
        onto: NodeId,
        other: Option<&Editor<'_>>,
        originals: &[NodeId],
        scope: Option<&str>,
    ) -> BTreeMap<NodeId, NodeId> {
        // Each original comes right before its descendants, so its parent is on the way down to the one before it.
        let (mut copies, mut way_down) = (Vec::with_capacity(originals.len()), Vec::<(NodeId, NodeId)>::new());
        for &id in originals {
            let (from, removed) = other.map_or((&*self.scene, &self.removed), |other| (&other.scene, &other.removed));
            let (mut node, is_removed) = (from[id].clone(), removed.contains(&id));
            while way_down.pop_if(|(above, _)| Some(*above) != node.parent).is_some() {}
            let parent = way_down.last().map(|(_, copy)| *copy);
            node.stable_id =
                scope.zip(node.stable_id).filter(|_| parent.is_some()).map(|(scope, inner)| format!("{scope}/{inner}"));
            let copy = match parent {
                Some(parent) => self.add(parent, node),
                None => {
                    self.replace(onto, node);
                    onto
                }
            };
            if is_removed {
                self.remove(copy);
            }
            copies.push((id, copy));
            way_down.push((id, copy));
        }
        let copies = BTreeMap::from_iter(copies);
        for &copy in copies.values() {
            self[copy].visit_links(|link| link.map_node(|id| copies.get(&id).copied().unwrap_or(id)));
        }
        copies
    }
}
