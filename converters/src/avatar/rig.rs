//! The skeleton under the engine's names.

use resobridge_bindings::Handle;
use resobridge_bindings::engine::{BipedRig, BodyNode};
use resobridge_bridge::Context;
use resobridge_scene::avatar::{Avatar, Finger, HumanBone, Segment, Side};

pub fn declare(avatar: &Avatar, context: &mut Context<'_>) -> Handle<BipedRig> {
    let bones = avatar.bones.iter().filter_map(|(&bone, &node)| Some((body_node(bone)?, context.slot_of(node))));
    context.add("avatar/rig", BipedRig::new().bones(bones))
}

/// The engine's names for those bones that inverse kinematics needs and the avatar lacks.
pub fn missing_bones(avatar: &Avatar) -> Vec<&'static str> {
    use HumanBone::{Foot, Hand, Head, Hips, LowerArm, LowerLeg, Spine, UpperArm, UpperLeg};
    let limbs = [UpperArm, LowerArm, Hand, UpperLeg, LowerLeg, Foot].map(|bone| [Side::Left, Side::Right].map(bone));
    let needed = [Hips, Spine, Head].into_iter().chain(limbs.into_iter().flatten());
    needed.filter(|bone| !avatar.bones.contains_key(bone)).filter_map(body_node).map(BodyNode::name).collect()
}

fn body_node(bone: HumanBone) -> Option<BodyNode> {
    let name = match bone {
        HumanBone::Hips => return Some(BodyNode::Hips),
        HumanBone::Spine => return Some(BodyNode::Spine),
        HumanBone::Chest => return Some(BodyNode::Chest),
        HumanBone::UpperChest => return Some(BodyNode::UpperChest),
        HumanBone::Neck => return Some(BodyNode::Neck),
        HumanBone::Head => return Some(BodyNode::Head),
        HumanBone::Jaw => return Some(BodyNode::Jaw),
        HumanBone::Eye(side) => format!("{side:?}Eye"),
        HumanBone::Shoulder(side) => format!("{side:?}Shoulder"),
        HumanBone::UpperArm(side) => format!("{side:?}UpperArm"),
        HumanBone::LowerArm(side) => format!("{side:?}LowerArm"),
        HumanBone::Hand(side) => format!("{side:?}Hand"),
        HumanBone::UpperLeg(side) => format!("{side:?}UpperLeg"),
        HumanBone::LowerLeg(side) => format!("{side:?}LowerLeg"),
        HumanBone::Foot(side) => format!("{side:?}Foot"),
        HumanBone::Toes(side) => format!("{side:?}Toes"),
        HumanBone::Finger(side, finger, segment) => {
            let segment = match (finger, segment) {
                (Finger::Thumb, Segment::First) => "Metacarpal",
                (Finger::Thumb, Segment::Second) | (_, Segment::First) => "Proximal",
                (_, Segment::Second) => "Intermediate",
                (_, Segment::Third) => "Distal",
            };
            match finger {
                Finger::Thumb => format!("{side:?}Thumb_{segment}"),
                Finger::Little => format!("{side:?}Pinky_{segment}"),
                _ => format!("{side:?}{finger:?}Finger_{segment}"),
            }
        }
        _ => return None,
    };
    BodyNode::from_name(&name)
}
