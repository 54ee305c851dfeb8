//! What follows states.

use std::sync::Arc;

use glam::Vec4;

use super::{StateRef, StateValue, visit_optional};
use crate::animation::{NodeProperty, Target};
use crate::link::linked_component;
use crate::{LinkMut, Material, NodeId};

/// Changes that hold while states have certain values. Otherwise things are as the scene has them.
///
/// Where several change one thing, the last whose conditions hold wins, in the order of nodes and then of components.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reaction {
    /// All must hold. With none, it always applies.
    pub when: Vec<Condition>,
    /// A number by which the changes apply: not at all at its least, and fully at its greatest. What cannot be blended
    /// changes half way.
    pub by: Option<StateRef>,
    /// How long it takes to come and to go. Without it, no time, or a clip's own length.
    pub seconds: Option<f32>,
    /// What it does.
    pub changes: Vec<Change>,
    /// What it switches on or off is the other way while it does not apply, unless an earlier reaction switches that.
    pub switches_both_ways: bool,
}

impl Reaction {
    /// `changes` hold while `condition` does.
    pub fn when(condition: Condition, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { when: vec![condition], changes: changes.into_iter().collect(), ..Self::default() }
    }

    /// `changes` follow the number `state`.
    pub fn by(state: StateRef, changes: impl IntoIterator<Item = Change>) -> Self {
        Self { by: Some(state), changes: changes.into_iter().collect(), ..Self::default() }
    }
}

linked_component!(Reaction, |reaction, visit| {
    let states = reaction.when.iter_mut().map(|condition| &mut condition.state).chain(&mut reaction.by);
    let gone = states.map(|state| state.visit(visit)).filter(|is_there| !is_there).count();
    if gone > 0 {
        *reaction = Reaction::default();
    }
    reaction.changes.retain_mut(|change| change.visit(visit));
});

/// Something that is true of a state.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Condition {
    /// What is looked at.
    pub state: StateRef,
    /// What must be true of it.
    pub test: Test,
}

/// What a [`Condition`] asks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Test {
    /// It has this value.
    Is(StateValue),
    /// It has any other.
    IsNot(StateValue),
    /// A number is this much or more.
    AtLeast(f32),
    /// A number is less than this.
    Below(f32),
}

impl Condition {
    /// `state` passes `test`.
    pub fn new(state: StateRef, test: Test) -> Self {
        Self { state, test }
    }

    /// `state` has this value.
    pub fn is(state: StateRef, value: impl Into<StateValue>) -> Self {
        Self::new(state, Test::Is(value.into()))
    }
}

/// One thing that a [`Reaction`] changes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change {
    /// Anything that a clip can change, with a value as a key has it: activity, a pose, a blendshape, a light, a camera
    /// or a material's property.
    Value(Target, Vec4),
    /// Whether a node's engine components of one type are on.
    Enabled {
        /// Whose they are.
        node: NodeId,
        /// Such as `Light`, or `Collider` for every kind of it.
        component: String,
        /// Whether they are on.
        is_on: bool,
    },
    /// Any member of an engine component.
    Member {
        /// Whose it is.
        node: NodeId,
        /// As in a scene file: `Light.Intensity`, `MeshRenderer.Materials[0]->AlbedoColor`.
        address: String,
        /// As in a scene file: `2.5`, `"#ff8000"`, `[0, 90, 0]`.
        value: serde_json::Value,
    },
    /// Which material a node's mesh is drawn with.
    Material {
        /// The node with the mesh.
        node: NodeId,
        /// `None` for all.
        submesh: Option<usize>,
        /// What it is drawn with.
        material: Arc<Material>,
    },
    /// A clip stands as far into its course as the reaction applies. It no longer plays by itself.
    ///
    /// With both `when` and `by`, the number alone says how far, and the conditions say whether the clip has any effect.
    Clip {
        /// The model is on, below or above it.
        node: NodeId,
        /// The clip's name.
        name: String,
    },
}

impl Change {
    /// Switches `node` and what is below it on or off.
    pub fn active(node: NodeId, is_on: bool) -> Self {
        Self::Value(Target::Node(node, NodeProperty::Active), Vec4::X * f32::from(is_on))
    }

    /// Gives a blendshape of `node` this weight, 1 being full.
    pub fn blend_shape(node: NodeId, name: impl Into<String>, weight: f32) -> Self {
        Self::Value(Target::Node(node, NodeProperty::BlendShape(name.into())), Vec4::X * weight)
    }

    /// The node that it changes, unless it changes a material.
    pub fn node(&self) -> Option<NodeId> {
        match self {
            Self::Value(Target::Material(..), _) => None,
            Self::Value(Target::Node(node, _), _)
            | Self::Enabled { node, .. }
            | Self::Member { node, .. }
            | Self::Material { node, .. }
            | Self::Clip { node, .. } => Some(*node),
        }
    }

    fn visit(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) -> bool {
        if let Self::Value(Target::Material(material, _), _) | Self::Material { material, .. } = self {
            visit(LinkMut::Material(material));
        }
        match self {
            Self::Value(Target::Material(..), _) => true,
            Self::Value(Target::Node(node, _), _)
            | Self::Enabled { node, .. }
            | Self::Member { node, .. }
            | Self::Material { node, .. }
            | Self::Clip { node, .. } => visit_optional(node, visit),
        }
    }
}
