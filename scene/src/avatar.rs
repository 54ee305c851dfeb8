//! What makes a model wearable, and the parts that avatars share with other models: springs and terms of use.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::{NodeId, SourceComponent};

/// The wearer's left or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Side {
    Left,
    Right,
}

/// One finger of a hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Finger {
    Thumb,
    Index,
    Middle,
    Ring,
    Little,
}

/// One of a finger's three bones, counted from the palm. Formats disagree on their anatomical names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Segment {
    First,
    Second,
    Third,
}

/// A bone's role in a humanoid skeleton.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum HumanBone {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Jaw,
    Eye(Side),
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
    Finger(Side, Finger, Segment),
}

impl HumanBone {
    /// Reads a name such as `Hips`, `leftUpperArm` or `Left Index Proximal`, in any case and with any spacing.
    ///
    /// Every finger's bones are `Proximal`, `Intermediate` and `Distal`, the thumb's too.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.replace([' ', '_'], "").to_ascii_lowercase();
        let sided = |prefix, side| name.strip_prefix(prefix).map(|rest| (Some(side), rest));
        Some(match sided("left", Side::Left).or(sided("right", Side::Right)).unwrap_or((None, &name)) {
            (None, "hips") => Self::Hips,
            (None, "spine") => Self::Spine,
            (None, "chest") => Self::Chest,
            (None, "upperchest") => Self::UpperChest,
            (None, "neck") => Self::Neck,
            (None, "head") => Self::Head,
            (None, "jaw") => Self::Jaw,
            (None, _) => return None,
            (Some(side), "eye") => Self::Eye(side),
            (Some(side), "shoulder") => Self::Shoulder(side),
            (Some(side), "upperarm") => Self::UpperArm(side),
            (Some(side), "lowerarm") => Self::LowerArm(side),
            (Some(side), "hand") => Self::Hand(side),
            (Some(side), "upperleg") => Self::UpperLeg(side),
            (Some(side), "lowerleg") => Self::LowerLeg(side),
            (Some(side), "foot") => Self::Foot(side),
            (Some(side), "toes") => Self::Toes(side),
            (Some(side), part) => {
                use Finger::{Index, Little, Middle, Ring, Thumb};
                let fingers =
                    [("thumb", Thumb), ("index", Index), ("middle", Middle), ("ring", Ring), ("little", Little)];
                match fingers.into_iter().find_map(|(word, finger)| Some((finger, part.strip_prefix(word)?)))? {
                    (finger, "proximal") => Self::Finger(side, finger, Segment::First),
                    (finger, "intermediate") => Self::Finger(side, finger, Segment::Second),
                    (finger, "distal") => Self::Finger(side, finger, Segment::Third),
                    _ => return None,
                }
            }
        })
    }
}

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
}

impl ShapeWeight {
    /// Applies blendshape number `shape` of `node`'s renderer.
    pub fn new(node: NodeId, shape: usize, weight: f32) -> Self {
        Self { node, shape, weight }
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

impl SourceComponent for Avatar {
    fn kind(&self) -> &str {
        "Avatar"
    }

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.bones.values_mut().for_each(|node| *node = new_id(*node));
        let (Blink { both, left, right }, gaze) = (&mut self.blink, &mut self.gaze);
        let eyes = [both, left, right, &mut gaze.up, &mut gaze.down, &mut gaze.left, &mut gaze.right];
        let expressions = self.expressions.iter_mut().map(|expression| &mut expression.shapes);
        for shape in self.visemes.values_mut().chain(eyes).chain(expressions).flatten() {
            shape.node = new_id(shape.node);
        }
    }
}

/// Who made a model, and what others may do with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Licence {
    /// The work's title. May be empty.
    pub title: String,
    /// Its makers.
    pub authors: Vec<String>,
    /// Whether its makers must be named.
    pub requires_credit: bool,
    /// Whether copies may be passed on.
    pub allows_redistribution: bool,
    /// Every term as a label and its value, in words for people.
    pub terms: Vec<(String, String)>,
}

impl SourceComponent for Licence {
    fn kind(&self) -> &str {
        "Licence"
    }
}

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

impl SourceComponent for SpringChain {
    fn kind(&self) -> &str {
        "SpringChain"
    }

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.joints.iter_mut().for_each(|joint| joint.node = new_id(joint.node));
        self.colliders.iter_mut().for_each(|(node, _)| *node = new_id(*node));
    }
}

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
