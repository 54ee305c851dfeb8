//! What makes a model wearable, and the parts that avatars share with other models: springs and terms of use.

mod face;
mod licence;
mod skeleton;
mod springs;

use std::collections::BTreeMap;

use glam::Vec3;

pub use self::face::{Blink, Expression, Gaze, ShapeWeight, Viseme};
pub use self::licence::Licence;
pub use self::skeleton::{Finger, HumanBone, Segment, Side};
pub use self::springs::{SpringChain, SpringCollider, SpringJoint};
use crate::link::linked_component;
use crate::{LinkMut, NodeId};

/// Makes its node a wearable avatar. The skeleton is below that node, upright, and faces the node's +Z.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Avatar {
    /// The humanoid skeleton.
    pub bones: BTreeMap<HumanBone, NodeId>,
    /// Where the wearer's eyes are, in this node's space. Without it, the eye or head bones decide.
    pub view_position: Option<Vec3>,
    /// The shapes that speech moves.
    pub visemes: BTreeMap<Viseme, Vec<ShapeWeight>>,
    /// The shapes that blinking moves.
    pub blink: Blink,
    /// How the eyes move.
    pub gaze: Gaze,
    /// The faces to choose from.
    pub expressions: Vec<Expression>,
}

impl Avatar {
    /// An avatar with this skeleton and a still face.
    pub fn new(bones: BTreeMap<HumanBone, NodeId>) -> Self {
        Self { bones, ..Self::default() }
    }
}

linked_component!(Avatar, |avatar, visit| {
    let (Blink { both, left, right }, gaze) = (&mut avatar.blink, &mut avatar.gaze);
    let eyes = [both, left, right, &mut gaze.up, &mut gaze.down, &mut gaze.left, &mut gaze.right];
    let expressions = avatar.expressions.iter_mut().map(|expression| &mut expression.shapes);
    let shapes = avatar.visemes.values_mut().chain(eyes).chain(expressions).flatten();
    avatar.bones.values_mut().chain(shapes.map(|shape| &mut shape.node)).map(LinkMut::Node).for_each(visit);
});
