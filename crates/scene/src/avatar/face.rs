//! What blendshapes do for a face.

use crate::NodeId;

/// The mouth's shape for one sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Viseme {
    Silence,
    Pp,
    Ff,
    Th,
    Dd,
    Kk,
    Ch,
    Ss,
    Nn,
    Rr,
    Aa,
    E,
    Ih,
    Oh,
    Ou,
}

impl Viseme {
    /// All of them, in the order that lip-sync tools list them.
    pub const ALL: [Self; 15] = {
        use Viseme::*;
        [Silence, Pp, Ff, Th, Dd, Kk, Ch, Ss, Nn, Rr, Aa, E, Ih, Oh, Ou]
    };
}

/// One blendshape of one renderer, and how far it is applied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapeWeight {
    /// The node with the [`SkinnedMeshRenderer`](crate::components::SkinnedMeshRenderer).
    pub node: NodeId,
    /// An index into its mesh's blendshapes.
    pub shape: usize,
    /// 1 is full.
    pub weight: f32,
    /// Whether `shape` is an index into the node's [`State`](crate::behaviour::State)s instead. That number is moved
    /// like a blendshape, and reactions to it change anything else, such as a material.
    pub is_state: bool,
}

impl ShapeWeight {
    /// Applies blendshape number `shape` of `node`'s renderer.
    pub fn new(node: NodeId, shape: usize, weight: f32) -> Self {
        Self { node, shape, weight, is_state: false }
    }

    /// Takes state number `index` of `node`, a number, from 0 to 1.
    pub fn of_state(node: NodeId, index: usize) -> Self {
        Self { node, shape: index, weight: 1.0, is_state: true }
    }
}

/// A face that the wearer can choose.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Expression {
    /// What the wearer sees in the menu.
    pub name: String,
    /// What it does.
    pub shapes: Vec<ShapeWeight>,
}

impl Expression {
    /// An expression that applies these shapes.
    pub fn new(name: impl Into<String>, shapes: Vec<ShapeWeight>) -> Self {
        Self { name: name.into(), shapes }
    }
}

/// The shapes that close the eyes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Blink {
    /// Both eyes. Used unless each eye has shapes of its own.
    pub both: Vec<ShapeWeight>,
    /// The left eye alone.
    pub left: Vec<ShapeWeight>,
    /// The right eye alone.
    pub right: Vec<ShapeWeight>,
}

/// How the eyes follow what the wearer looks at. Eye bones turn if the skeleton has them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gaze {
    /// How far an eye bone may turn, if the source says.
    pub max_swing_degrees: Option<f32>,
    /// The shapes for looking up, on a face whose eyes move by blendshapes.
    pub up: Vec<ShapeWeight>,
    /// Likewise down.
    pub down: Vec<ShapeWeight>,
    /// Likewise to the wearer's left.
    pub left: Vec<ShapeWeight>,
    /// Likewise to the wearer's right.
    pub right: Vec<ShapeWeight>,
}
