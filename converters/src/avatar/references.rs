//! Where the wearer's head and hands meet the avatar in its rest pose.

use glam::{Affine3A, Mat3, Quat, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::Slot;
use resobridge_bridge::Context;
use resobridge_scene::avatar::{Avatar, Finger, HumanBone, Segment, Side};
use resobridge_scene::{NodeId, Transform};

use super::rig;

/// Offsets in metres, with +Z ahead.
const VIEW_FROM_EYES: Vec3 = Vec3::new(0.0, 0.0, 0.025);
const VIEW_FROM_HEAD: Vec3 = Vec3::new(0.0, 0.1, 0.05);
/// The engine looks for these names under a hand's reference.
const HAND_ANCHORS: [(&str, Vec3); 3] = [
    ("Tooltip", Vec3::new(0.0, 0.0, 0.15)),
    ("Grabber", Vec3::new(0.0, -0.02, 0.05)),
    ("Shelf", Vec3::new(0.0, 0.02, 0.02)),
];
/// The cosine of the largest angle between +Z and a body that still counts as facing it.
const FORWARD_ENOUGH: f32 = 0.9;

pub struct References {
    pub head: Handle<Slot>,
    pub left_hand: Handle<Slot>,
    pub right_hand: Handle<Slot>,
    /// Where `head` is, but on the head bone, so that it follows the wearer.
    pub view: Handle<Slot>,
    pub faces_forward: bool,
}

/// The bones' positions in the avatar's space.
struct Pose<'a> {
    avatar: &'a Avatar,
    avatar_from_node: &'a dyn Fn(NodeId) -> Affine3A,
    /// How long a metre is here.
    metre: f32,
}

impl References {
    /// Fails with the names of the missing bones.
    pub fn declare(avatar: &Avatar, context: &mut Context<'_>) -> Result<Self, String> {
        let missing = rig::missing_bones(avatar);
        let (Some(&head_bone), true) = (avatar.bones.get(&HumanBone::Head), missing.is_empty()) else {
            return Err(missing.join(", "));
        };
        let (scene, root) = (context.scene(), context.slot());
        let avatar_from_root = invert(scene.root_from_node(context.node_id()));
        let avatar_from_node = |node| avatar_from_root * scene.root_from_node(node);
        let pose = Pose { avatar, avatar_from_node: &avatar_from_node, metre: avatar_from_root.y_axis.length() };

        let forward = pose.forward();
        let view = pose.view(forward);
        let head = context.add_slot(&root, "avatar/head", "Head Reference", view);
        let [left_hand, right_hand] = [Side::Left, Side::Right].map(|side| {
            let key = format!("avatar/hand/{side:?}");
            let hand = context.add_slot(&root, &key, &format!("{side:?} Hand Reference"), pose.hand(side));
            for (name, offset) in HAND_ANCHORS {
                let transform = Transform::new(offset * pose.metre, Quat::IDENTITY, Vec3::ONE);
                context.add_slot(&hand, &format!("{key}/{name}"), name, transform);
            }
            hand
        });
        let on_head = Transform::from_matrix(invert(avatar_from_node(head_bone)) * view.matrix());
        let view = context.add_slot(&context.slot_of(head_bone), "avatar/view", "Avatar View", on_head);
        Ok(Self { head, left_hand, right_hand, view, faces_forward: forward.z > FORWARD_ENOUGH })
    }
}

impl Pose<'_> {
    fn at(&self, bone: HumanBone) -> Option<Vec3> {
        self.avatar.bones.get(&bone).map(|&node| (self.avatar_from_node)(node).translation.into())
    }

    fn direction(&self, from: HumanBone, to: HumanBone) -> Option<Vec3> {
        (self.at(to)? - self.at(from)?).try_normalize()
    }

    fn forward(&self) -> Vec3 {
        let right = self.direction(HumanBone::UpperArm(Side::Left), HumanBone::UpperArm(Side::Right));
        right.and_then(|right| right.cross(Vec3::Y).try_normalize()).unwrap_or(Vec3::Z)
    }

    fn view(&self, forward: Vec3) -> Transform {
        let rotation = aim(forward, Vec3::Y);
        let eyes = self.at(HumanBone::Eye(Side::Left)).zip(self.at(HumanBone::Eye(Side::Right)));
        let (origin, offset) = match eyes {
            Some((left, right)) => (left.midpoint(right), VIEW_FROM_EYES),
            None => (self.at(HumanBone::Head).unwrap_or_default(), VIEW_FROM_HEAD),
        };
        Transform::new(
            self.avatar.view_position.unwrap_or(origin + rotation * offset * self.metre),
            rotation,
            Vec3::ONE,
        )
    }

    /// At the wrist, with +Z toward the fingers and +Y out of the back of the hand.
    fn hand(&self, side: Side) -> Transform {
        let (wrist, knuckle) = (HumanBone::Hand(side), |finger| HumanBone::Finger(side, finger, Segment::First));
        let outward = if side == Side::Left { -1.0 } else { 1.0 };
        let along = self.direction(wrist, knuckle(Finger::Middle));
        let along = along.or_else(|| self.direction(HumanBone::LowerArm(side), wrist)).unwrap_or(Vec3::X * outward);
        // Without knuckles to tell, the thumb is taken to point forward, as it does in a T-pose and an A-pose.
        let across = self.direction(knuckle(Finger::Little), knuckle(Finger::Index)).unwrap_or_else(|| self.forward());
        Transform::new(self.at(wrist).unwrap_or_default(), aim(along, across.cross(along) * outward), Vec3::ONE)
    }
}

/// Turns +Z to `forward`, which has unit length, and +Y toward `up`.
fn aim(forward: Vec3, up: Vec3) -> Quat {
    let right = up.cross(forward).try_normalize().unwrap_or_else(|| forward.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(right, forward.cross(right), forward)).normalize()
}

/// A node that is scaled to nothing has no inverse.
fn invert(matrix: Affine3A) -> Affine3A {
    Some(matrix.inverse()).filter(Affine3A::is_finite).unwrap_or_default()
}
