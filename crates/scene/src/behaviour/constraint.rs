//! Nodes that follow other nodes, or the viewer.

use glam::Vec3;

use super::visit_optional;
use crate::components::Aim;
use crate::link::linked_component;
use crate::{NodeId, SourceComponent, Transform};

/// Keeps its node's pose, or a part of it, tied to other nodes'.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Constraint {
    /// What is tied.
    pub kind: ConstraintKind,
    /// `Turn`, `Roll` and `Point` go by the first alone, and without its offset.
    ///
    /// They are mixed by their weights. Where those add up to less than 1, the node's own pose makes up the rest.
    pub sources: Vec<ConstraintSource>,
    /// From 0, the node's own pose, to 1.
    pub weight: f32,
}

/// What a [`Constraint`] ties.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ConstraintKind {
    /// Position and rotation, as if the node were the source's child.
    Parent,
    /// Position alone.
    Position,
    /// Rotation alone.
    Rotation,
    /// Scale alone.
    Scale,
    /// The node turns towards the sources.
    Aim {
        /// The node's direction that points at them.
        axis: Vec3,
        /// The node's direction that stays as close to the world's up as it can.
        up: Vec3,
    },
    /// The node turns from its own pose as the source has turned from its, each around its own axes.
    Turn,
    /// The node turns around this axis of its own by as much as the source has, as a twist bone does.
    Roll(Vec3),
    /// This axis of the node points at the source, by the least turn from its own pose.
    Point(Vec3),
}

/// One node that a [`Constraint`] follows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ConstraintSource {
    /// What is followed.
    pub node: NodeId,
    /// Its share.
    pub weight: f32,
    /// The pose in that node's space that stands for it. For a position constraint it is a shift in the space of the
    /// constrained node's parent. `None` keeps the two as they stand to each other in the scene.
    pub offset: Option<Transform>,
}

impl ConstraintSource {
    /// `node` itself, with this weight.
    pub fn new(node: NodeId, weight: f32) -> Self {
        Self { node, weight, offset: Some(Transform::IDENTITY) }
    }
}

impl Constraint {
    /// A constraint at full weight.
    pub fn new(kind: ConstraintKind, sources: impl IntoIterator<Item = ConstraintSource>) -> Self {
        Self { kind, sources: sources.into_iter().collect(), weight: 1.0 }
    }
}

linked_component!(Constraint, |constraint, visit| {
    constraint.sources.retain_mut(|source| visit_optional(&mut source.node, visit));
});

/// Turns its node to face each viewer.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Billboard {
    /// The side that faces them. That of a quad or a text is backward.
    pub front: Aim,
    /// It only turns around the vertical.
    pub is_upright: bool,
}

impl SourceComponent for Billboard {
    fn kind(&self) -> &str {
        "Billboard"
    }
}
