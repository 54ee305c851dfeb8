//! Changing a scene's structure while every reference stays right.

mod finish;
mod graft;
mod materials;
mod merge;
mod pose;
mod recording;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::Arc;

use glam::Affine3A;

pub use self::finish::Edited;
use self::recording::Notes;
pub use self::recording::Recording;
use crate::{Node, NodeId, Scene, SourceComponent};

/// Why an [`Editor`] refused an edit. Nodes are named by their paths.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The new parent is the node itself or is below it. Any is, for the root.
    #[error("{0:?} cannot go under itself")]
    UnderItself(String),
    /// The new parent has a scale of zero, so no pose under it is the one that the node has now.
    #[error("{0:?} has a scale of zero, so nothing under it can keep its pose")]
    Flat(String),
}

/// A [`Scene`] whose nodes can move and go. Everything that a scene offers works on it too.
///
/// Each [`NodeId`] keeps its meaning until [`finish`](Self::finish), which numbers the nodes anew and updates every
/// component's links. Until then, walk the tree with the editor's own [`nodes`](Self::nodes),
/// [`subtree`](Self::subtree) and [`children`](Self::children), which know what has moved and gone.
///
/// ```
/// use resobridge_scene::{Editor, Node, NodeId, Scene};
///
/// let mut scene = Scene::new("Room");
/// let lamp = scene.add(NodeId::ROOT, Node::new("Lamp"));
/// let desk = scene.add(NodeId::ROOT, Node::new("Desk"));
/// let mut editor = Editor::new(scene);
/// editor.reparent(lamp, desk)?;
/// let edited = editor.finish();
/// assert_eq!(edited.scene.path(edited.new_id(lamp).unwrap()), "Desk/Lamp");
/// # Ok::<(), resobridge_scene::EditError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Editor<'a> {
    scene: Cow<'a, Scene>,
    has_own_scene: bool,
    first_added: usize,
    has_moves: bool,
    /// Only the tops of removed subtrees.
    removed: BTreeSet<NodeId>,
    lifted: BTreeSet<NodeId>,
    /// Set while a pass is being recorded.
    notes: Option<Arc<Notes>>,
}

impl<'a> Editor<'a> {
    /// Edits this scene.
    pub fn new(scene: Scene) -> Self {
        Self { has_own_scene: true, ..Self::of(Cow::Owned(scene)) }
    }

    /// Edits a copy of this scene, which is only made on the first change.
    pub fn on_copy_of(scene: &'a Scene) -> Self {
        Self::of(Cow::Borrowed(scene))
    }

    /// As [`on_copy_of`](Self::on_copy_of), but an owned scene serves as that copy.
    #[doc(hidden)]
    pub fn of(scene: Cow<'a, Scene>) -> Self {
        let (removed, lifted, notes) = Default::default();
        Self { first_added: scene.node_count(), scene, has_own_scene: false, has_moves: false, removed, lifted, notes }
    }

    /// Gives back what [`of`](Self::of) took. Only for an editor without a scene of its own.
    #[doc(hidden)]
    pub fn into_unchanged(self) -> Cow<'a, Scene> {
        self.scene
    }

    /// Whether it has a scene of its own, which it may have changed.
    pub fn has_own_scene(&self) -> bool {
        self.has_own_scene
    }

    /// Every node that has not been removed, each right before its descendants.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> + ExactSizeIterator {
        self.subtree(NodeId::ROOT).into_iter().map(|id| (id, &self.scene[id]))
    }

    /// Whether any node carries a `T`.
    pub fn has<T: SourceComponent>(&self) -> bool {
        self.note_whether_any::<T>();
        self.scene.has::<T>()
    }

    /// The nodes that carry a `T`, each before its descendants.
    pub fn nodes_with<T: SourceComponent>(&self) -> Vec<NodeId> {
        self.note_carriers::<T>();
        let mut nodes = if self.scene.has::<T>() { self.walk(NodeId::ROOT) } else { Vec::new() };
        nodes.retain(|&id| self.scene[id].component::<T>().is_some());
        nodes
    }

    /// `top` and everything below it that has not been removed, each node right before its descendants.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let nodes = self.walk(top);
        if top == NodeId::ROOT {
            self.note_whole_scene();
        } else {
            nodes.iter().for_each(|&id| self.note_node(id));
        }
        nodes
    }

    /// [`Self::subtree`], without noting what it reads.
    fn walk(&self, top: NodeId) -> Vec<NodeId> {
        if top == NodeId::ROOT && self.is_in_order() {
            return self.scene.nodes().map(|(id, _)| id).collect();
        }
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(id) = pending.pop() {
            found.push(id);
            pending.extend(self.scene[id].children().iter().rev().filter(|child| !self.removed.contains(child)));
        }
        found
    }

    /// Whether the nodes are all there, and numbered depth first.
    fn is_in_order(&self) -> bool {
        !self.has_moves && self.removed.is_empty() && self.scene.summary().is_depth_first
    }

    /// The children that have not been removed, in order.
    pub fn children(&self, parent: NodeId) -> impl DoubleEndedIterator<Item = NodeId> {
        self[parent].children().iter().copied().filter(|child| !self.removed.contains(child))
    }

    /// `node`, its parent, and so on up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.scene.ancestors(node).inspect(|&id| self.note_node(id))
    }

    /// See [`Scene::path`].
    pub fn path(&self, node: NodeId) -> String {
        self.note_ancestors(node);
        self.scene.path(node)
    }

    /// See [`Scene::root_from_node`].
    pub fn root_from_node(&self, node: NodeId) -> Affine3A {
        self.note_ancestors(node);
        self.scene.root_from_node(node)
    }

    /// Adds `node` as the last child of `parent`.
    pub fn add(&mut self, parent: NodeId, node: Node) -> NodeId {
        self.note_node(parent);
        self.own_scene().add(parent, node)
    }

    /// See [`Scene::replace`].
    pub fn replace(&mut self, id: NodeId, node: Node) {
        self.note_node(id);
        self.own_scene().replace(id, node);
    }

    /// Leaves out `node` and whatever is below it when the editor finishes. The root cannot be removed.
    ///
    /// A node that a remaining component needs, such as a bone, stays: empty and inactive.
    pub fn remove(&mut self, node: NodeId) {
        if node != NodeId::ROOT {
            self.note_node(node);
            self.own_scene();
            self.removed.insert(node);
        }
    }

    /// Whether `node`, or a node above it, has been removed.
    pub fn is_removed(&self, node: NodeId) -> bool {
        !self.removed.is_empty() && self.ancestors(node).any(|id| self.removed.contains(&id))
    }

    /// Makes `node` the last child of `parent` with its transform as it is, so that it moves in the scene.
    /// [`reparent`](Self::reparent) leaves it where it is.
    pub fn set_parent(&mut self, node: NodeId, parent: NodeId) -> Result<(), EditError> {
        self.check_is_outside(node, parent)?;
        self.lift(node);
        self.lifted.remove(&node);
        self[node].parent = Some(parent);
        self[parent].children.push(node);
        Ok(())
    }

    /// Takes `node` out of its parent's children until [`set_parent`](Self::set_parent), which must follow.
    #[doc(hidden)]
    pub fn lift(&mut self, node: NodeId) {
        if let Some(parent) = self[node].parent.filter(|_| self.lifted.insert(node)) {
            let siblings = &mut self[parent].children;
            siblings.iter().rposition(|&sibling| sibling == node).map(|place| siblings.remove(place));
            self.has_moves = true;
        }
    }

    fn check_is_outside(&self, node: NodeId, parent: NodeId) -> Result<(), EditError> {
        if self.ancestors(parent).any(|above| above == node) {
            return Err(EditError::UnderItself(self.path(node)));
        }
        Ok(())
    }

    fn own_scene(&mut self) -> &mut Scene {
        self.has_own_scene = true;
        self.scene.to_mut()
    }
}

impl Index<NodeId> for Editor<'_> {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.note_node(id);
        &self.scene[id]
    }
}

impl IndexMut<NodeId> for Editor<'_> {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.note_node(id);
        &mut self.own_scene()[id]
    }
}

impl Deref for Editor<'_> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        self.note_whole_scene();
        &self.scene
    }
}

impl DerefMut for Editor<'_> {
    fn deref_mut(&mut self) -> &mut Scene {
        self.note_whole_scene();
        self.own_scene()
    }
}
