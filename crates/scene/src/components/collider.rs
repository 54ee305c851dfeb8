//! What can be touched.

use std::sync::Arc;

use glam::Vec3;

use crate::link::linked_component;
use crate::{LinkMut, Mesh, SameAssets};

/// A collider's form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// A box.
    Box {
        /// The full extent.
        size: Vec3,
    },
    /// A ball.
    Sphere {
        /// In metres.
        radius: f32,
    },
    /// A capsule along Y.
    Capsule {
        /// In metres.
        radius: f32,
        /// From tip to tip.
        height: f32,
    },
    /// A cylinder along Y.
    Cylinder {
        /// In metres.
        radius: f32,
        /// From end to end.
        height: f32,
    },
    /// The mesh's triangles.
    Mesh(Arc<Mesh>),
    /// The mesh's convex hull.
    Convex(Arc<Mesh>),
}

/// Something that users, hands and lasers can touch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Collider {
    /// Its form.
    pub shape: Shape,
    /// Its centre in the node's space.
    pub offset: Vec3,
    /// It notices what enters it, and blocks nothing.
    pub is_trigger: bool,
    /// Whether it keeps users from walking through it in a world. Hands and lasers hit it either way.
    pub stops_users: bool,
    /// Whether it has any effect.
    pub enabled: bool,
    /// It was added to its source, as a scene file's are. It then stands only for its node's mesh, or for those below
    /// a node without one, and the source's other meshes still get colliders made for them.
    pub is_added: bool,
}

impl Collider {
    /// A solid collider around the node's origin.
    pub fn new(shape: Shape) -> Self {
        Self { shape, offset: Vec3::ZERO, is_trigger: false, stops_users: true, enabled: true, is_added: false }
    }
}

linked_component!(
    Collider,
    |collider, visit| {
        if let Shape::Mesh(mesh) | Shape::Convex(mesh) = &mut collider.shape {
            visit(LinkMut::Mesh(mesh));
        }
    },
    is_same_collider
);

fn is_same_collider(now: &Collider, earlier: &Collider, assets: &mut SameAssets<'_>) -> bool {
    let settings = |&Collider { shape: _, offset, is_trigger, stops_users, enabled, is_added }: &Collider| {
        (offset, is_trigger, stops_users, enabled, is_added)
    };
    let has_same_shape = match (&now.shape, &earlier.shape) {
        (Shape::Box { size }, Shape::Box { size: other }) => size == other,
        (Shape::Sphere { radius }, Shape::Sphere { radius: other }) => radius == other,
        (Shape::Capsule { radius, height }, Shape::Capsule { radius: other_radius, height: other_height })
        | (Shape::Cylinder { radius, height }, Shape::Cylinder { radius: other_radius, height: other_height }) => {
            (radius, height) == (other_radius, other_height)
        }
        (Shape::Mesh(mesh), Shape::Mesh(other)) | (Shape::Convex(mesh), Shape::Convex(other)) => {
            assets.mesh(mesh, other)
        }
        _ => false,
    };
    has_same_shape && settings(now) == settings(earlier)
}
