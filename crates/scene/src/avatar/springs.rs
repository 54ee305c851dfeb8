//! Bones that swing.

use glam::Vec3;

use crate::link::linked_component;
use crate::{LinkMut, NodeId, SourceComponent};

/// One bone of a [`SpringChain`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringJoint {
    /// The bone.
    pub node: NodeId,
    /// Its thickness in collisions, in metres.
    pub radius: f32,
}

impl SpringJoint {
    /// A joint of this thickness.
    pub fn new(node: NodeId, radius: f32) -> Self {
        Self { node, radius }
    }
}

/// Bones that swing, such as hair or a tail. It may sit on any node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringChain {
    /// The root first, and parents before their children. It may branch.
    pub joints: Vec<SpringJoint>,
    /// Where the chain ends beyond each bone without children, in that bone's space.
    pub tip: Option<Vec3>,
    /// How strongly it returns to its rest pose, from 0 to 1.
    pub pull: f32,
    /// How long it keeps swinging, from 0 to 1.
    pub spring: f32,
    /// How little the model's own movement swings it, from 0 to 1.
    pub immobile: f32,
    /// In the world's axes, as a multiple of the Earth's.
    pub gravity: Vec3,
    /// Whether users can grab it.
    pub is_grabbable: bool,
    /// What it bumps into: each a node, and the index among that node's [`SpringCollider`]s.
    pub colliders: Vec<(NodeId, usize)>,
}

impl SpringChain {
    /// A weightless chain that swings like hair.
    pub fn new(joints: Vec<SpringJoint>) -> Self {
        let (gravity, colliders) = (Vec3::ZERO, Vec::new());
        Self { joints, tip: None, pull: 0.25, spring: 0.5, immobile: 0.0, gravity, is_grabbable: false, colliders }
    }
}

linked_component!(SpringChain, |chain, visit| {
    let joints = chain.joints.iter_mut().map(|joint| &mut joint.node);
    joints.chain(chain.colliders.iter_mut().map(|(node, _)| node)).map(LinkMut::Node).for_each(visit);
});

/// A sphere or capsule that [`SpringChain`]s stay out of, in the space of the node that it follows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpringCollider {
    /// The centre of the sphere, or of one of the capsule's caps.
    pub start: Vec3,
    /// The centre of the other cap. For a sphere it equals `start`.
    pub end: Vec3,
    /// In the node's units.
    pub radius: f32,
}

impl SpringCollider {
    /// A ball.
    pub fn sphere(centre: Vec3, radius: f32) -> Self {
        Self::capsule(centre, centre, radius)
    }

    /// Everything within `radius` of the line from `start` to `end`.
    pub fn capsule(start: Vec3, end: Vec3, radius: f32) -> Self {
        Self { start, end, radius }
    }
}

impl SourceComponent for SpringCollider {
    fn kind(&self) -> &str {
        "SpringCollider"
    }
}
