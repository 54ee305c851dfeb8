//! From a node's `collider` key to its collider, or to a mark for the meshes on and below it.

use glam::Vec3;
use resobridge_scene::components::{Collider, MeshColliders, MeshRenderer, Shape, SkinnedMeshRenderer};
use resobridge_scene::{Node, NodeId};

use super::components::{or, put, refuse_unused};
use super::nodes::FileExpansion;
use crate::error::Result;
use crate::format::components::{self as tables, ColliderChoice, ColliderShape};
use crate::format::v1;
use crate::place::Place;

impl FileExpansion<'_, '_> {
    pub fn set_collider(&mut self, id: NodeId, table: &v1::Node, place: &Place) -> Result<()> {
        match &table.collider {
            None => {}
            Some(ColliderChoice::ForMeshes(true)) => self.mark_meshes(id, MeshColliders::On),
            Some(ColliderChoice::ForMeshes(false)) => {
                self.tree.subtree(id).into_iter().for_each(|below| drop(self.tree[below].take::<Collider>()));
                self.mark_meshes(id, MeshColliders::Off);
            }
            Some(ColliderChoice::Own(own)) => {
                let has_nodes_below = self.tree.children(id).next().is_some() || !table.node.is_empty();
                let is_plain_mesh = own.shape == ColliderShape::Mesh && own.offset.is_none() && !own.trigger;
                match collider(own, &self.tree[id], &place.key("collider"))? {
                    Some(collider) => put(&mut self.tree[id], collider),
                    None if is_plain_mesh && has_nodes_below => self.mark_meshes(id, MeshColliders::On),
                    None if self.tree[id].incomplete => {}
                    None => {
                        let message = "this node has no mesh of its own for the collider; put it on the node that has";
                        self.warn(&place.key("collider"), "collider-without-mesh", message.to_owned());
                    }
                }
            }
        }
        Ok(())
    }

    /// What the source's own files say gives way to it. The tables of children and overrides come later, and win.
    fn mark_meshes(&mut self, id: NodeId, mark: MeshColliders) {
        self.tree.subtree(id).into_iter().for_each(|below| drop(self.tree[below].take::<MeshColliders>()));
        self.tree[id].add(mark);
    }
}

/// `None` if the shape needs a mesh that the node lacks.
fn collider(table: &tables::Collider, node: &Node, place: &Place) -> Result<Option<Collider>> {
    let is_long = matches!(table.shape, ColliderShape::Capsule | ColliderShape::Cylinder);
    let keys = [
        ("size", table.size.is_some() && table.shape != ColliderShape::Box),
        ("radius", table.radius.is_some() && !is_long && table.shape != ColliderShape::Sphere),
        ("height", table.height.is_some() && !is_long),
    ];
    refuse_unused(place, "this shape", &keys)?;
    let (radius, height) = (or(table.radius, 0.5), or(table.height, 2.0));
    let skinned = node.component::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
    let mesh = node.component::<MeshRenderer>().or(skinned).map(|renderer| renderer.mesh.clone());
    let shape = match table.shape {
        ColliderShape::Box => Some(Shape::Box { size: table.size.map_or(Vec3::ONE, |size| size.0.into()) }),
        ColliderShape::Sphere => Some(Shape::Sphere { radius }),
        ColliderShape::Capsule => Some(Shape::Capsule { radius, height }),
        ColliderShape::Cylinder => Some(Shape::Cylinder { radius, height }),
        ColliderShape::Mesh => mesh.map(Shape::Mesh),
        ColliderShape::Convex => mesh.map(Shape::Convex),
    };
    Ok(shape.map(|shape| {
        let mut collider = Collider::new(shape);
        collider.offset = table.offset.map_or(Vec3::ZERO, |offset| offset.0.into());
        collider.is_trigger = table.trigger;
        collider.is_added = true;
        collider
    }))
}
