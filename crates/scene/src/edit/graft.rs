//! Copying nodes, from another scene or within one.

use std::collections::BTreeMap;

use super::Editor;
use crate::{Node, NodeId, Scene};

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
        let originals = other.map_or(&*self.scene, |other| &other.scene).subtree(top);
        self.copy_nodes(onto, other, &originals, scope)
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
