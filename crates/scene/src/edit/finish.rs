//! From an edited tree to a scene whose nodes are numbered parents first.

use super::Editor;
use crate::{LinkMut, NodeId, Scene};

/// What an [`Editor`] gives when it finishes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Edited {
    /// The scene as it is now.
    pub scene: Scene,
    /// For each of its nodes, the ID that it had in the editor.
    pub former_ids: Vec<NodeId>,
    new_ids: Vec<Option<NodeId>>,
}

impl Edited {
    /// The node that had this ID in the editor, unless it is gone.
    pub fn new_id(&self, former: NodeId) -> Option<NodeId> {
        *self.new_ids.get(former.index())?
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Whole,
    /// Removed, but needed by a component or by a node below it.
    Emptied,
    Gone,
}

impl Editor<'_> {
    /// Drops what was removed. If any node was added, moved or removed, all are numbered anew, depth first.
    pub fn finish(mut self) -> Edited {
        self.note_whole_scene();
        let is_as_built = !self.has_moves && self.removed.is_empty() && self.node_count() == self.first_added;
        if is_as_built || self.is_in_order() {
            let former_ids: Vec<NodeId> = self.scene.nodes().map(|(id, _)| id).collect();
            let (mut scene, new_ids) = (self.scene.into_owned(), former_ids.iter().copied().map(Some).collect());
            if !is_as_built {
                cut_loose_links(&mut scene);
            }
            return Edited { scene, former_ids, new_ids };
        }
        let mut former_ids = self.scene.subtree(NodeId::ROOT);
        let fates = self.fates();
        former_ids.retain(|id| fates[id.index()] != Fate::Gone);
        let mut new_ids = vec![None; fates.len()];
        for (index, former) in former_ids.iter().enumerate() {
            new_ids[former.index()] = Some(NodeId::at(index));
        }
        let new_id = |former: NodeId| new_ids.get(former.index()).copied().flatten();
        let is_whole = |former: &NodeId| fates.get(former.index()) == Some(&Fate::Whole);

        let mut scene = self.scene.into_owned();
        scene.forget_summary();
        let mut nodes: Vec<_> = std::mem::take(&mut scene.nodes).into_iter().map(Some).collect();
        let renumbered = |&former: &NodeId| {
            let mut shared = nodes[former.index()].take()?;
            let node = shared.to_mut();
            if !is_whole(&former) {
                node.components.clear();
                node.active = false;
            }
            node.parent = node.parent.and_then(new_id);
            node.children = node.children.iter().copied().filter_map(new_id).collect();
            node.visit_links(|link| match link {
                LinkMut::OptionalNode(target) => *target = target.filter(is_whole).and_then(new_id),
                link => link.map_node(|target| new_id(target).unwrap_or(NodeId::ROOT)),
            });
            Some(shared)
        };
        scene.nodes = former_ids.iter().filter_map(renumbered).collect();
        Edited { scene, former_ids, new_ids }
    }

    fn fates(&mut self) -> Vec<Fate> {
        let (mut fates, remaining) = (vec![Fate::Gone; self.node_count()], self.subtree(NodeId::ROOT));
        remaining.iter().for_each(|id| fates[id.index()] = Fate::Whole);
        let is_gone = |fates: &[Fate], id: NodeId| fates.get(id.index()) == Some(&Fate::Gone);
        let mut needed = Vec::new();
        for id in remaining {
            self[id].visit_links(|link| match link {
                LinkMut::Node(target) if is_gone(&fates, *target) => needed.push(*target),
                _ => {}
            });
        }
        while let Some(id) = needed.pop() {
            if is_gone(&fates, id) {
                fates[id.index()] = Fate::Emptied;
                needed.extend(self[id].parent);
            }
        }
        fates
    }
}

/// Mends the links that lead to no node.
fn cut_loose_links(scene: &mut Scene) {
    let count = scene.node_count();
    let exists = |id: &NodeId| id.index() < count;
    // One that is shared was not touched.
    for node in scene.nodes.iter_mut().filter(|node| !node.is_shared()) {
        node.to_mut().visit_links(|link| match link {
            LinkMut::OptionalNode(target) => *target = target.filter(exists),
            link => link.map_node(|target| Some(target).filter(exists).unwrap_or(NodeId::ROOT)),
        });
    }
}
