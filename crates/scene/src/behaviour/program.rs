//! Logic that states and reactions cannot express: variables, calculations, and steps that events set off.

mod order;
mod values;

use std::sync::Arc;

use glam::Vec4;

pub use self::values::{Constant, Expression, Form, Function, Kind};
use super::visit_optional;
use crate::animation::Target;
use crate::link::linked_component;
use crate::{LinkMut, Material, NodeId};

/// An index into [`Program::variables`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(pub usize);

/// An index into [`Program::places`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaceId(pub usize);

/// An index into [`Program::expressions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExpressionId(pub usize);

/// An index into [`Program::steps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(pub usize);

/// A model's logic, on the model's root. Its steps run for one user, and all users see what they write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Program {
    /// Their values belong to users, as those of states do.
    pub variables: Vec<Variable>,
    /// What it reads and changes in the scene.
    pub places: Vec<Place>,
    /// Each refers only to earlier ones.
    pub expressions: Vec<Expression>,
    /// A step may lead back to itself only through a [`Step::Wait`].
    pub steps: Vec<Step>,
    /// What sets steps off. A node has at most one for each kind of event.
    pub handlers: Vec<Handler>,
    /// The clips that it plays, of the [`Animation`](crate::animation::Animation) on its node.
    pub playheads: Vec<Playhead>,
    /// Parts of nodes that are on only while a condition holds.
    pub switches: Vec<Switch>,
}

/// A value that steps change.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Unique in its program. The world remembers the value by it.
    pub name: String,
    /// What it starts as, and so its kind.
    pub initial: Constant,
}

/// Anything that a clip could change.
#[derive(Clone, Debug)]
pub struct Place {
    /// What it is.
    pub target: Target,
    /// Its value in the scene, as a key has it.
    pub rest: Vec4,
}

/// One thing that a program does.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant documents its fields")]
pub enum Step {
    /// Each of these in turn. With none, nothing.
    Sequence(Vec<StepId>),
    /// One step or the other.
    If { condition: ExpressionId, then: StepId, otherwise: StepId },
    /// Repeats `body` for as long as `condition` holds.
    While { condition: ExpressionId, body: StepId },
    /// Changes a variable.
    Assign(VariableId, ExpressionId),
    /// Changes the scene.
    Set(PlaceId, ExpressionId),
    /// Returns at once, and runs `then` later, unless the whole number `unless_changed` has changed by then.
    Wait { seconds: ExpressionId, unless_changed: Option<ExpressionId>, then: StepId },
}

/// A step, and when it runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Handler {
    /// When.
    pub event: Event,
    /// What.
    pub step: StepId,
}

/// What can set a step off.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The program has arrived in a world, or the world was opened. It runs for the host.
    Start,
    /// Each of the host's frames.
    Tick,
    /// A user does something to a node, or to one below it that has no such handler of its own.
    Touch {
        /// What is touched.
        node: NodeId,
        /// How.
        gesture: Gesture,
        /// Is given the point, in the space of the program's node.
        point: Option<VariableId>,
    },
}

/// What a hand or a laser does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Gesture {
    Click,
    Enter,
    Leave,
}

/// Where a clip stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Playhead {
    /// An index into the animation's clips.
    pub clip: usize,
    /// From 0 to its duration.
    pub seconds: ExpressionId,
    /// A whole number. Of the clips that change one thing, that with the greatest does. At 0, a clip has no effect.
    pub precedence: ExpressionId,
}

/// Switches a part of a node, and leaves the rest of it on.
#[derive(Clone, Debug, PartialEq)]
pub struct Switch {
    /// Whose part it is.
    pub node: NodeId,
    /// What is switched.
    pub part: Part,
    /// When it is on.
    pub condition: ExpressionId,
}

/// What a [`Switch`] switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Its renderer and its light.
    Looks,
    /// Its colliders.
    Colliders,
}

impl Program {
    /// The materials that its steps change, repeats included.
    pub fn materials(&self) -> impl Iterator<Item = &Arc<Material>> {
        self.places.iter().filter_map(|place| match &place.target {
            Target::Material(material, _) => Some(material),
            Target::Node(..) => None,
        })
    }
}

linked_component!(Program, |program, visit| {
    for place in &mut program.places {
        visit(match &mut place.target {
            Target::Node(node, _) => LinkMut::Node(node),
            Target::Material(material, _) => LinkMut::Material(material),
        });
    }
    program.switches.retain_mut(|switch| visit_optional(&mut switch.node, visit));
    program.handlers.retain_mut(|handler| match &mut handler.event {
        Event::Touch { node, .. } => visit_optional(node, visit),
        Event::Start | Event::Tick => true,
    });
});
