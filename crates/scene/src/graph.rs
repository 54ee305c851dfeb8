//! The node hierarchy.

use std::any::TypeId;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Quat, Vec3};
use thin_vec::ThinVec;

use crate::shared_node::SharedNode;
use crate::summary::Summary;
use crate::{Diagnostic, SourceComponent};

/// A node's place in its [`Scene`]. It says nothing about the node's identity between imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The node that stands for the whole scene. It carries scene-wide components; the user places it.
    pub const ROOT: Self = Self(0);

    /// A dense index, below [`Scene::node_count`]. A parent's is lower than its children's.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn at(index: usize) -> Self {
        Self(index as u32)
    }
}

/// A pose relative to the parent.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transform {
    /// In metres.
    pub position: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// Negative for a mirror.
    pub scale: Vec3,
}

impl Transform {
    /// No change.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY, Vec3::ONE);

    /// Scales, then rotates, then moves.
    pub const fn new(position: Vec3, rotation: Quat, scale: Vec3) -> Self {
        Self { position, rotation, scale }
    }

    /// Decomposes a matrix, putting any reflection in the x scale and dropping shear.
    pub fn from_matrix(parent_from_local: Affine3A) -> Self {
        let (scale, rotation, position) = parent_from_local.to_scale_rotation_translation();
        let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
        Self { position, rotation, scale }
    }

    /// For comparing poses as their digests do.
    #[doc(hidden)]
    #[inline]
    pub fn to_bits(&self) -> ([u32; 3], [u32; 4], [u32; 3]) {
        let [position, scale] = [self.position, self.scale].map(|vector| vector.to_array().map(f32::to_bits));
        (position, self.rotation.to_array().map(f32::to_bits), scale)
    }

    /// The parent-from-local matrix.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// One object of the hierarchy. It becomes one slot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// May be empty, and need not be unique. An importer must not make one up from an index, which an insertion shifts.
    pub name: String,
    /// An ID that the source keeps through edits. Without one, the node is recognised by name, place and content.
    pub stable_id: Option<String>,
    /// The pose relative to the parent.
    pub transform: Transform,
    /// Whether the node and what is below it are switched on.
    pub active: bool,
    /// Part of this node could not be read, so nothing that the world holds on or below it is removed.
    pub incomplete: bool,
    /// What was read of it may be wrong, as in a file that is cut short. If the world has more on or below it than the
    /// source, all of that stays as it is.
    pub unreliable: bool,
    /// What the node carries.
    pub components: Vec<Box<dyn SourceComponent>>,
    /// The file that it comes from: a model, or the scene file that declares it. An instance's top has its source's.
    /// A node that is added without one gets its parent's.
    pub source: Option<Arc<Path>>,
    pub(crate) parent: Option<NodeId>,
    pub(crate) children: ThinVec<NodeId>,
}

impl Node {
    /// An active, empty node at its parent's origin.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            stable_id: None,
            transform: Transform::IDENTITY,
            active: true,
            incomplete: false,
            unreliable: false,
            components: Vec::new(),
            source: None,
            parent: None,
            children: ThinVec::new(),
        }
    }

    /// Sets the pose.
    #[must_use]
    pub fn at(mut self, transform: Transform) -> Self {
        self.transform = transform;
        self
    }

    /// Adds a component.
    #[must_use]
    pub fn with(mut self, component: impl SourceComponent) -> Self {
        self.add(component);
        self
    }

    /// Adds a component.
    pub fn add(&mut self, component: impl SourceComponent) {
        self.components.reserve_exact(1);
        self.components.push(Box::new(component));
    }

    /// The first component of type `T`.
    pub fn component<T: SourceComponent>(&self) -> Option<&T> {
        self.components_of().next()
    }

    /// Every component of type `T`.
    pub fn components_of<T: SourceComponent>(&self) -> impl Iterator<Item = &T> {
        self.components.iter().filter_map(|component| component.downcast())
    }

    /// Every component of type `T`, to change.
    pub fn components_of_mut<T: SourceComponent>(&mut self) -> impl Iterator<Item = &mut T> {
        self.components.iter_mut().filter_map(|component| component.downcast_mut())
    }

    /// Takes every component of type `T` off the node, and returns them.
    pub fn take<T: SourceComponent>(&mut self) -> Vec<T> {
        let taken = self.components.extract_if(.., |component| component.downcast::<T>().is_some());
        taken.filter_map(|component| (component as Box<dyn std::any::Any>).downcast().ok()).map(|own| *own).collect()
    }

    /// `None` for the root.
    #[inline]
    pub fn parent(&self) -> Option<NodeId> {
        self.parent
    }

    /// In the source's order.
    #[inline]
    pub fn children(&self) -> &[NodeId] {
        &self.children
    }
}

/// A tree of nodes under [`NodeId::ROOT`], indexed by [`NodeId`]. An [`Editor`](crate::Editor) moves and removes them.
///
/// A clone shares each node with the original until one of them changes it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// The identity that the source gives itself, if any.
    pub id: Option<String>,
    /// What the importer dropped or could not read.
    pub diagnostics: Vec<Diagnostic>,
    /// The names of the material variants that the source has, so that any other is refused. `None` if that is not known.
    pub variants: Option<Vec<String>>,
    pub(crate) nodes: Vec<SharedNode>,
    summary: LazySummary,
}

/// It is made when first asked for, and forgotten when a node may change.
#[derive(Clone, Default)]
struct LazySummary(OnceLock<Arc<Summary>>);

impl std::fmt::Debug for LazySummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LazySummary").finish_non_exhaustive()
    }
}

impl Scene {
    /// A scene whose root has this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            id: None,
            diagnostics: Vec::new(),
            variants: None,
            nodes: vec![SharedNode::new(Node::new(name))],
            summary: LazySummary::default(),
        }
    }

    /// Adds `node` as the last child of `parent`.
    pub fn add(&mut self, parent: NodeId, mut node: Node) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        node.parent = Some(parent);
        node.children.clear();
        node.source = node.source.or_else(|| self[parent].source.clone());
        self[parent].children.push(id);
        self.nodes.push(SharedNode::new(node));
        id
    }

    /// Puts `node` in the place of another, whose parent and children it takes over.
    pub fn replace(&mut self, id: NodeId, mut node: Node) {
        node.parent = self[id].parent;
        node.source = node.source.or_else(|| self[id].source.take());
        node.children = std::mem::take(&mut self[id].children);
        self[id] = node;
    }

    /// How many nodes there are, the root included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Whether any node carries a `T`. Only the first question after a change walks the scene.
    pub fn has<T: SourceComponent>(&self) -> bool {
        self.summary().kinds.contains(&TypeId::of::<T>())
    }

    /// How many levels of nodes lie below the root.
    pub fn depth(&self) -> u32 {
        self.summary().depth
    }

    pub(crate) fn summary(&self) -> &Summary {
        self.summary.0.get_or_init(|| Arc::new(Summary::of(self)))
    }

    pub(crate) fn forget_summary(&mut self) {
        self.summary.0.take();
    }

    /// Adds nodes as they are, which know their parents and children already.
    pub(crate) fn extend_shared(&mut self, nodes: &[SharedNode]) {
        self.forget_summary();
        self.nodes.extend_from_slice(nodes);
    }

    /// Makes room for this many further nodes.
    #[doc(hidden)]
    pub fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
    }

    /// Every node, parents before their children.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (NodeId(index as u32), &**node))
    }

    /// `top` and everything below it, each node right before its descendants.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(id) = pending.pop() {
            found.push(id);
            pending.extend(self[id].children().iter().rev());
        }
        found
    }

    /// The files that its nodes come from, each once, in the order of their first nodes.
    pub fn sources(&self) -> Vec<&Path> {
        self.summary().sources.iter().map(|source| &**source).collect()
    }

    /// Records `file` as the source of each node that has none.
    pub fn set_source(&mut self, file: &Path) {
        if self[NodeId::ROOT].source.is_some() && !self.summary().lacks_a_source {
            return;
        }
        self.forget_summary();
        let file = Arc::<Path>::from(file);
        let without = self.nodes.iter_mut().filter(|node| node.source.is_none());
        without.for_each(|node| node.to_mut().source = Some(Arc::clone(&file)));
    }

    /// `node`, its parent, and so on up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&id| self[id].parent)
    }

    /// The names from below the root down to `node`, joined by slashes. The root's path is its name.
    pub fn path(&self, node: NodeId) -> String {
        let below_root = self.ancestors(node).filter(|&id| id != NodeId::ROOT || node == NodeId::ROOT);
        let mut names: Vec<&str> = below_root.map(|id| self[id].name.as_str()).collect();
        names.reverse();
        names.join("/")
    }

    /// The matrix from `node`'s space to the root's.
    pub fn root_from_node(&self, node: NodeId) -> Affine3A {
        let below_root = self.ancestors(node).filter(|&id| id != NodeId::ROOT);
        below_root.fold(Affine3A::IDENTITY, |matrix, id| self[id].transform.matrix() * matrix)
    }
}

impl std::ops::Index<NodeId> for Scene {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl std::ops::IndexMut<NodeId> for Scene {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        self.forget_summary();
        self.nodes[id.index()].to_mut()
    }
}
