//! Wearable avatars: the skeleton from a humanoid Animator, the face from VRChat's descriptor.

use std::collections::{BTreeMap, HashMap};

use glam::Vec3;
use resobridge_scene::avatar::{Avatar, HumanBone, ShapeWeight, Side, Viseme};
use resobridge_scene::components::SkinnedMeshRenderer;
use resobridge_scene::{Diagnostic, NodeId};

use super::{Component, scripts};
use crate::format::{Reference, Value};
use crate::project::Problem;

const HUMANOID: i64 = 3;
const JAW_FLAP_SHAPE: i64 = 2;
const VISEME_SHAPES: i64 = 3;
const EYELID_SHAPES: i64 = 2;

/// Pairs of a role and a node's name.
type Mapping = Vec<(HumanBone, String)>;

/// The role that a bone's name suggests, in Unity's, Mixamo's or VRoid's spelling.
fn guess_role(name: &str) -> Option<HumanBone> {
    let name = name.rsplit(':').next()?.to_lowercase();
    let name = name.replace("j_bip_c_", "").replace("j_bip_l_", "left").replace("j_bip_r_", "right");
    let renames = [("forearm", "lowerarm"), ("upleg", "upperleg"), ("toebase", "toes"), ("spine1", "chest")];
    let name = renames.into_iter().fold(name, |name, (theirs, unitys)| name.replace(theirs, unitys));
    HumanBone::from_name(&match name
        .strip_suffix("arm")
        .zip(Some("upperarm"))
        .or(name.strip_suffix("leg").zip(Some("lowerleg")))
    {
        Some((side @ ("left" | "right"), part)) => format!("{side}{part}"),
        _ => name,
    })
}

impl Component<'_> {
    /// `None` if the avatar asset is not a humanoid's. It is empty if Unity mapped the bones without saving the result.
    fn mapping(&mut self, avatar: Reference) -> Result<Option<Mapping>, Problem> {
        let pairs = |list: &Value, role: &str, bone: &str| -> Mapping {
            let pair = |item: &Value| Some((HumanBone::from_name(item[role].text())?, item[bone].text().into()));
            list.items().iter().filter_map(pair).collect()
        };
        let file = self.assets.locate(avatar)?;
        if crate::model::EXTENSIONS.contains(&self.assets.project.extension(file).as_str()) {
            let settings = self.assets.settings(file, "ModelImporter");
            let is_humanoid = settings["animationType"].int() == Some(HUMANOID);
            return Ok(is_humanoid.then(|| pairs(&settings["humanDescription"]["human"], "humanName", "boneName")));
        }
        let fields = self.assets.fields(avatar, "Avatar")?;
        let is_humanoid = !fields["m_Avatar"]["m_Human"]["data"]["m_Skeleton"]["data"]["m_Node"].items().is_empty();
        let mapping = pairs(&fields["m_HumanDescription"]["m_Human"], "m_HumanName", "m_BoneName");
        Ok((is_humanoid || !mapping.is_empty()).then_some(mapping))
    }

    /// Where names repeat, as in an outfit's own armature, the node nearest to the top wins.
    fn skeleton(&self, mapping: &Mapping) -> BTreeMap<HumanBone, NodeId> {
        let scene = &self.tree.scene;
        let mut below = vec![self.node];
        let mut next = 0;
        while let Some(node) = below.get(next) {
            below.extend(scene[*node].children());
            next += 1;
        }
        let farthest_first = below.into_iter().rev().map(|node| (scene[node].name.as_str(), node));
        if mapping.is_empty() {
            return farthest_first.filter_map(|(name, node)| Some((guess_role(name)?, node))).collect();
        }
        let by_name: HashMap<&str, NodeId> = farthest_first.collect();
        mapping.iter().filter_map(|(role, name)| Some((*role, *by_name.get(name.as_str())?))).collect()
    }

    /// Adds an avatar if this Animator's is a humanoid, and may be worn, and says whether it is.
    pub(super) fn humanoid(&mut self) -> bool {
        let Some(mapping) = self.fields["m_Avatar"].reference().map(|avatar| self.mapping(avatar)) else {
            return false;
        };
        let Some(mapping) = self.or_report("rig", mapping).flatten() else { return false };
        let is_descriptor = |(_, fields): (&str, &Value)| scripts::well_known(fields) == Some("VRCAvatarDescriptor");
        if self.stage.is_world && !self.components_on(self.node).any(is_descriptor) {
            let note =
                Diagnostic::note("unity-scenery", "a humanoid without an avatar descriptor is part of the world");
            let note = note.remedy("to wear it, sync its prefab");
            self.assets.report.add(note, &self.tree.scene.path(self.node), None);
            return false;
        }
        let bones = self.skeleton(&mapping);
        if bones.contains_key(&HumanBone::Hips) {
            self.add(Avatar::new(bones));
        } else {
            self.not_converted("humanoid whose bones are not found");
        }
        true
    }

    pub(super) fn avatar_descriptor(&mut self) {
        let (fields, node) = (self.fields, &mut self.tree.scene[self.node]);
        let known = node.component::<Avatar>().cloned();
        node.components.retain(|component| component.downcast::<Avatar>().is_none());
        let mut avatar = known.unwrap_or_else(|| Avatar::new(self.skeleton(&Vec::new())));
        if !avatar.bones.contains_key(&HumanBone::Hips) {
            return self.not_converted("avatar descriptor without a humanoid skeleton");
        }
        // VRChat gives the view in metres, whatever the root's scale.
        let view = fields["ViewPosition"].vec3_or(Vec3::NAN) / self.tree.scene[self.node].transform.scale;
        avatar.view_position = Some(view).filter(|view| view.is_finite());

        let named =
            |name: &Value| self.shape(&fields["VisemeSkinnedMesh"], |all| all.iter().position(|n| n == name.text()));
        match fields["lipSync"].int_or(0) {
            VISEME_SHAPES => avatar
                .visemes
                .extend(Viseme::ALL.into_iter().zip(fields["VisemeBlendShapes"].items().iter().map(named))),
            JAW_FLAP_SHAPE => avatar.visemes.extend([(Viseme::Aa, named(&fields["MouthOpenBlendShapeName"]))]),
            _ => {}
        }
        avatar.visemes.retain(|_, shapes| !shapes.is_empty());
        if fields["enableEyeLook"].flag_or(false) {
            self.eyes(&fields["customEyeLookSettings"], &mut avatar);
        } else {
            // VRChat leaves them still, so nobody notices when Unity has taken the ears for the eyes.
            avatar.bones.retain(|bone, _| !matches!(bone, HumanBone::Eye(_)));
        }
        self.add(avatar);
        let layers = ["baseAnimationLayers", "specialAnimationLayers"].iter().flat_map(|list| fields[*list].items());
        let mut of_the_body = layers.filter(|layer| layer["type"].int() != Some(crate::wardrobe::FX));
        if of_the_body
            .any(|layer| layer["animatorController"].reference().is_some() && !layer["isDefault"].flag_or(false))
        {
            self.not_converted("an avatar's animation layers other than FX");
        }
    }

    fn eyes(&self, settings: &Value, avatar: &mut Avatar) {
        for (side, field) in [(Side::Left, "leftEye"), (Side::Right, "rightEye")] {
            avatar.bones.extend(self.node_at(&settings[field]).map(|eye| (HumanBone::Eye(side), eye)));
        }
        if settings["eyelidType"].int() == Some(EYELID_SHAPES) {
            let blink = settings["eyelidsBlendshapes"].ints().first().and_then(|index| usize::try_from(*index).ok());
            avatar.blink.both =
                self.shape(&settings["eyelidsSkinnedMesh"], |all| blink.filter(|index| *index < all.len()));
        }
    }

    /// The blendshape that `choose` picks among a renderer's, or nothing.
    fn shape(&self, renderer: &Value, choose: impl Fn(&[String]) -> Option<usize>) -> Vec<ShapeWeight> {
        let shape = self.node_at(renderer).and_then(|node| {
            let mesh = &self.tree.scene[node].component::<SkinnedMeshRenderer>()?.renderer.mesh;
            Some(ShapeWeight::new(node, choose(&mesh.blend_shapes)?, 1.0))
        });
        shape.into_iter().collect()
    }
}
