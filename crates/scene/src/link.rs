//! What components refer to: nodes, materials and assets.

use std::sync::Arc;

use crate::components::MeshRenderer;
use crate::{AudioClip, Cubemap, Image, Material, Mesh, Node, NodeId, SourceComponent};

/// Something that a component refers to. Two links are equal if they lead to the same node or the same [`Arc`].
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Link {
    Node(NodeId),
    Material(Arc<Material>),
    Mesh(Arc<Mesh>),
    Image(Arc<Image>),
    Cubemap(Arc<Cubemap>),
    AudioClip(Arc<AudioClip>),
}

/// A component's field that holds a link. See [`SourceComponent::visit_links`].
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LinkMut<'a> {
    /// A node that the component cannot do without, such as a bone. If it is removed it stays, empty and inactive.
    Node(&'a mut NodeId),
    /// A node that may go. If it is removed this becomes `None`.
    OptionalNode(&'a mut Option<NodeId>),
    Material(&'a mut Arc<Material>),
    Mesh(&'a mut Arc<Mesh>),
    Image(&'a mut Arc<Image>),
    Cubemap(&'a mut Arc<Cubemap>),
    AudioClip(&'a mut Arc<AudioClip>),
}

impl PartialEq for Link {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Node(ours), Self::Node(theirs)) => ours == theirs,
            (Self::Material(ours), Self::Material(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::Mesh(ours), Self::Mesh(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::Image(ours), Self::Image(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::Cubemap(ours), Self::Cubemap(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::AudioClip(ours), Self::AudioClip(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }
}

impl LinkMut<'_> {
    /// What it leads to, if anything.
    pub fn get(&self) -> Option<Link> {
        Some(match self {
            Self::Node(node) => Link::Node(**node),
            Self::OptionalNode(node) => Link::Node((**node)?),
            Self::Material(material) => Link::Material(Arc::clone(material)),
            Self::Mesh(mesh) => Link::Mesh(Arc::clone(mesh)),
            Self::Image(image) => Link::Image(Arc::clone(image)),
            Self::Cubemap(cubemap) => Link::Cubemap(Arc::clone(cubemap)),
            Self::AudioClip(clip) => Link::AudioClip(Arc::clone(clip)),
        })
    }

    /// If it leads to a node, makes it lead to the one that `new_id` gives.
    pub fn map_node(self, new_id: impl FnOnce(NodeId) -> NodeId) {
        if let Self::Node(node) | Self::OptionalNode(Some(node)) = self {
            *node = new_id(*node);
        }
    }
}

impl dyn SourceComponent {
    /// Everything that this component refers to.
    pub fn links(&self) -> Vec<Link> {
        let mut found = Vec::new();
        dyn_clone::clone_box(self).visit_links(&mut |link| found.extend(link.get()));
        found
    }
}

impl Node {
    /// Everything that its components refer to.
    pub fn links(&self) -> impl Iterator<Item = Link> {
        self.components.iter().flat_map(|component| component.links())
    }

    /// The nodes that its components refer to.
    pub fn linked_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.links().filter_map(|link| if let Link::Node(node) = link { Some(node) } else { None })
    }

    /// The materials that its components refer to, repeats included.
    pub fn linked_materials(&self) -> impl Iterator<Item = Arc<Material>> {
        let mut materials = Vec::new();
        self.for_each_material(|material| materials.push(Arc::clone(material)));
        materials.into_iter()
    }

    /// Calls `visit` with each of the [`linked_materials`](Self::linked_materials).
    pub fn for_each_material(&self, mut visit: impl FnMut(&Arc<Material>)) {
        for component in &self.components {
            // Asking a component for its links copies it, which the commonest kind is spared.
            if let Some(renderer) = component.downcast::<MeshRenderer>() {
                renderer.materials.iter().for_each(&mut visit);
                continue;
            }
            for link in component.links() {
                if let Link::Material(material) = link {
                    visit(&material);
                }
            }
        }
    }

    /// Offers each link of each of its components for change.
    pub fn visit_links(&mut self, mut visit: impl FnMut(LinkMut<'_>)) {
        self.components.iter_mut().for_each(|component| component.visit_links(&mut visit));
    }
}

/// Implements [`SourceComponent`] for a component with links, so that both of the trait's ways to reach nodes work.
macro_rules! linked_component {
    ($component:ident, |$this:ident, $visit:ident| $body:expr $(, $is_same:ident)?) => {
        $crate::link::linked_component!($component, |_this| stringify!($component), |$this, $visit| $body $(, $is_same)?);
    };
    ($component:ident, |$named:ident| $kind:expr, |$this:ident, $visit:ident| $body:expr $(, $is_same:ident)?) => {
        impl $crate::SourceComponent for $component {
            fn kind(&self) -> &str {
                let $named = self;
                $kind
            }

            fn visit_links(&mut self, $visit: &mut dyn FnMut($crate::LinkMut<'_>)) {
                let $this = self;
                $body;
            }

            fn remap_nodes(&mut self, new_id: &dyn Fn($crate::NodeId) -> $crate::NodeId) {
                self.visit_links(&mut |link| link.map_node(new_id));
            }

            $(fn is_same_as(&self, earlier: &dyn $crate::SourceComponent, assets: &mut $crate::SameAssets<'_>) -> bool {
                earlier.downcast().is_some_and(|earlier| $is_same(self, earlier, assets))
            })?
        }
    };
}
pub(crate) use linked_component;
