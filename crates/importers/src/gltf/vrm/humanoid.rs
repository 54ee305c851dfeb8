//! The skeleton, which way it faces, and where its eyes are.

use glam::Vec3;
use resobridge_scene::avatar::{Avatar, Finger, HumanBone, Segment, Side};
use serde_json::Value;

use super::super::axes::Mirror;
use super::super::hierarchy::pose;
use super::super::json::{Document, Int};
use super::{Import, Vrm, fields, list, text};

impl<'a> Vrm<'a> {
    /// Each bone's name and the index of its node.
    fn bones(self) -> Vec<(&'a str, &'a Value)> {
        match self {
            Self::V0(vrm) => {
                list(&vrm["humanoid"]["humanBones"]).iter().map(|bone| (text(&bone["bone"]), &bone["node"])).collect()
            }
            Self::V1(vrm) => fields(&vrm["humanoid"]["humanBones"]).map(|(name, bone)| (name, &bone["node"])).collect(),
        }
    }

    fn role(self, name: &str) -> Option<HumanBone> {
        let thumb = |side, segment| Some(HumanBone::Finger(side, Finger::Thumb, segment));
        match (self, name) {
            (Self::V1(_), "leftThumbMetacarpal") => thumb(Side::Left, Segment::First),
            (Self::V1(_), "leftThumbProximal") => thumb(Side::Left, Segment::Second),
            (Self::V1(_), "rightThumbMetacarpal") => thumb(Side::Right, Segment::First),
            (Self::V1(_), "rightThumbProximal") => thumb(Side::Right, Segment::Second),
            _ => HumanBone::from_name(name),
        }
    }
}

/// The mirror that leaves the model facing +Z.
///
/// VRM 0.x should face -Z and 1.0 +Z, but some exports come out reversed, so the arms have the last word.
pub fn mirror_for(document: &Document, parents: &[Option<usize>]) -> Mirror {
    let Some(vrm) = Vrm::of(document) else { return Mirror::X };
    let bones = vrm.bones();
    let position = |wanted: &str| {
        let (_, index) = bones.iter().find(|(name, _)| *name == wanted)?;
        let index = Int::of(index).filter(|index| index.0 < parents.len())?;
        let line = std::iter::successors(Some(index.0), |&index| parents[index]);
        Some(line.fold(Vec3::ZERO, |point, index| pose(&document.nodes[index]).0.matrix().transform_point3(point)))
    };
    let to_left = position("leftUpperArm").zip(position("rightUpperArm")).map(|(left, right)| left - right);
    let faces_back = match to_left {
        Some(to_left) if to_left.x.abs() > to_left.z.abs() => to_left.x < 0.0,
        _ => matches!(vrm, Vrm::V0(_)),
    };
    if faces_back { Mirror::Z } else { Mirror::X }
}

impl Import<'_> {
    pub(super) fn humanoid(&mut self, vrm: Vrm<'_>) -> Avatar {
        let mut avatar = Avatar::default();
        // VRM 0.x exporters list the bones that a model lacks with the index -1.
        for (name, index) in vrm.bones().into_iter().filter(|(_, index)| **index != -1) {
            let label = format!("humanoid bone {name:?}");
            match vrm.role(name) {
                Some(role) => avatar.bones.extend(self.vrm_node(index, &label).map(|node| (role, node))),
                None => self.leave_out(&label, "VRM has no such bone"),
            }
        }
        avatar.view_position = self.view_position(vrm, &avatar);
        self.report_first_person_meshes(vrm);
        avatar
    }

    /// Exporters' default offsets lie in the middle of the head, so eye bones are the better guide.
    fn view_position(&self, vrm: Vrm<'_>, avatar: &Avatar) -> Option<Vec3> {
        if [Side::Left, Side::Right].iter().all(|&side| avatar.bones.contains_key(&HumanBone::Eye(side))) {
            return None;
        }
        let head = avatar.bones.get(&HumanBone::Head).copied();
        let (bone, offset) = match vrm {
            Vrm::V0(vrm) => {
                let chosen =
                    Int::of(&vrm["firstPerson"]["firstPersonBone"]).and_then(|bone| *self.node_ids.get(bone.0)?);
                (chosen.or(head)?, self.vrm0_vector(&vrm["firstPerson"]["firstPersonBoneOffset"])?)
            }
            Vrm::V1(vrm) => (head?, self.vrm1_vector(&vrm["lookAt"]["offsetFromHeadBone"])?),
        };
        (offset != Vec3::ZERO).then(|| self.scene.root_from_node(bone).transform_point3(offset))
    }

    fn report_first_person_meshes(&mut self, vrm: Vrm<'_>) {
        let (json, field) = match vrm {
            Vrm::V0(json) => (json, "firstPersonFlag"),
            Vrm::V1(json) => (json, "type"),
        };
        let annotations = list(&json["firstPerson"]["meshAnnotations"]);
        if annotations.iter().any(|mesh| text(&mesh[field]).eq_ignore_ascii_case("firstPersonOnly")) {
            self.warn("first-person-ignored", "avatar", "meshes meant only for the wearer are shown to everyone");
        }
    }
}
