//! Which nodes the tools move onto the avatar's bones. A pass does the moving.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Quat, Vec3};
use resobridge_scene::avatar::{Avatar, Finger, HumanBone, Segment, Side, SpringChain};
use resobridge_scene::behaviour::Constraint;
use resobridge_scene::components::{Attachment, SkinnedMeshRenderer};
use resobridge_scene::{Node, NodeId, Transform};

use super::{Script, Wardrobe};

const NO_BONE: i64 = 55;
/// An outfit's chain that is this near to the avatar's is a copy of it.
const SAME_WITHIN_METRES: f32 = 0.001;

/// By Unity's number.
fn human_bone(number: usize) -> Option<HumanBone> {
    use HumanBone::{Eye, Foot, Hand, LowerArm, LowerLeg, Shoulder, Toes, UpperArm, UpperLeg};
    let side = if number % 2 == 1 { Side::Left } else { Side::Right };
    Some(match number {
        0 => HumanBone::Hips,
        1..=6 => [UpperLeg, LowerLeg, Foot][(number - 1) / 2](side),
        7..=10 => [HumanBone::Spine, HumanBone::Chest, HumanBone::Neck, HumanBone::Head][number - 7],
        11..=22 => [Shoulder, UpperArm, LowerArm, Hand, Toes, Eye][(number - 11) / 2](side),
        23 => HumanBone::Jaw,
        24..=53 => {
            let (side, index) = ([Side::Left, Side::Right][(number - 24) / 15], (number - 24) % 15);
            let finger = [Finger::Thumb, Finger::Index, Finger::Middle, Finger::Ring, Finger::Little][index / 3];
            HumanBone::Finger(side, finger, [Segment::First, Segment::Second, Segment::Third][index % 3])
        }
        54 => HumanBone::UpperChest,
        _ => return None,
    })
}

impl Wardrobe<'_> {
    pub(super) fn bone(&self, number: usize) -> Option<NodeId> {
        self.tree.scene[self.root].component::<Avatar>()?.bones.get(&human_bone(number)?).copied()
    }

    pub(super) fn bone_proxy(&mut self, script: Script<'_>) {
        let (fields, path) = (script.fields, script.fields["subPath"].text());
        let top = match fields["boneReference"].int_or(NO_BONE) {
            NO_BONE => Some(self.root).filter(|_| !path.trim().is_empty()),
            _ => self.bone(fields["boneReference"].size()),
        };
        let Some(parent) = top.and_then(|top| self.tree.descendant(top, path.trim_start_matches("$$AVATAR"))) else {
            return self.not_converted("Bone Proxy whose target is not found", script.node);
        };
        let (mut attachment, mode) = (Attachment::to(parent), fields["attachmentMode"].int_or(0));
        (attachment.snaps_position, attachment.snaps_rotation) = (!matches!(mode, 2 | 4), !matches!(mode, 2 | 3));
        attachment.snaps_scale = fields["matchScale"].flag_or(false);
        self.tree.scene[script.node].add(attachment);
    }

    pub(super) fn merge_armature(&mut self, script: Script<'_>) {
        let Some(target) = self.referred(script, &script.fields["mergeTarget"]) else {
            return self.not_converted("Merge Armature whose target is not found", script.node);
        };
        let [prefix, suffix] = ["prefix", "suffix"].map(|name| script.fields[name].text());
        let bare = |name: &str| Some(name.strip_prefix(prefix)?.strip_suffix(suffix)?.to_owned());
        let mut partners = self.merge(script.node, &Attachment::to(target), &bare);
        self.merged.append(&mut partners);
    }

    /// A Scale Adjuster stretches what is skinned to its bone, but not the bones below. So skins get a stretched child.
    pub(super) fn adjust_scales(&mut self) {
        let mut stretched = BTreeMap::new();
        for script in self.named("ModularAvatarScaleAdjuster") {
            let (scene, scale) = (&mut self.tree.scene, script.fields["m_Scale"].vec3_or(Vec3::ONE));
            let mut child = Node::new("Adjusted scale").at(Transform::new(Vec3::ZERO, Quat::IDENTITY, scale));
            child.stable_id = Some(self.expanded.stable_id(script.id));
            stretched.insert(script.node, scene.add(script.node, child));
        }
        for node in self.tree.scene.subtree(self.root) {
            let bones =
                self.tree.scene[node].components_of_mut::<SkinnedMeshRenderer>().flat_map(|skin| &mut skin.bones);
            bones.for_each(|bone| *bone = stretched.get(bone).copied().unwrap_or(*bone));
        }
    }

    /// Attaches `top` as `first` says, and each bone below it likewise to the child of its parent's partner whose name
    /// `bare` gives. Returns each one's partner.
    pub(super) fn merge(
        &mut self,
        top: NodeId,
        first: &Attachment,
        bare: &dyn Fn(&str) -> Option<String>,
    ) -> BTreeMap<NodeId, NodeId> {
        let Some(target) = first.parent else { return BTreeMap::new() };
        let mut partners = self.partners(top, target, bare);
        let swinging = self.settle_chains(top, &partners);
        let scene = &self.tree.scene;
        let has_own_ways = |node: NodeId| {
            swinging.contains(&node)
                || scene[node].parent().is_some_and(|parent| scene[parent].component::<Constraint>().is_some())
                || ["ModularAvatarMergeArmature", "ModularAvatarBoneProxy"]
                    .iter()
                    .any(|name| self.script_on(node, name).is_some())
        };
        partners.retain(|node, _| !scene.ancestors(*node).take_while(|above| *above != top).any(has_own_ways));
        for (&node, &partner) in &partners {
            let scene = &self.tree.scene;
            let staying = scene[node].children().iter().filter(|child| !partners.contains_key(child));
            let mut carried = staying.flat_map(|child| scene.subtree(*child)).chain([node]);
            if carried.any(|own| !scene[own].components.is_empty()) {
                let is_left = |above: &NodeId| scene.ancestors(partner).all(|own| own != *above);
                self.former_parents.insert(node, self.lineage(node).skip(1).filter(is_left).collect());
            }
            let mut attachment = first.clone();
            attachment.parent = Some(partner);
            self.tree.scene[node].add(attachment);
        }
        partners
    }

    fn partners(&self, top: NodeId, target: NodeId, bare: &dyn Fn(&str) -> Option<String>) -> BTreeMap<NodeId, NodeId> {
        let (scene, mut partners) = (&self.tree.scene, BTreeMap::from([(top, target)]));
        for node in scene.subtree(top).into_iter().skip(1) {
            let (outer, name) =
                (scene[node].parent().and_then(|parent| partners.get(&parent)), bare(&scene[node].name));
            let mut candidates = outer.into_iter().flat_map(|outer| scene[*outer].children());
            let partner = candidates.find(|own| **own != node && Some(&scene[**own].name) == name.as_ref());
            partners.extend(partner.map(|partner| (node, *partner)));
        }
        partners
    }

    /// Drops the outfit's chains that copy the avatar's, or that would take its skeleton apart. Returns the bones that
    /// the others swing.
    fn settle_chains(&mut self, top: NodeId, partners: &BTreeMap<NodeId, NodeId>) -> BTreeSet<NodeId> {
        let scene = &self.tree.scene;
        let (outfit, holders) = (BTreeSet::from_iter(scene.subtree(top)), scene.subtree(self.root));
        let chains = || holders.iter().flat_map(|holder| scene[*holder].components_of::<SpringChain>());
        let swung: BTreeSet<NodeId> = chains().flat_map(|chain| &chain.joints).map(|joint| joint.node).collect();
        let skeleton = scene[self.root].component::<Avatar>().into_iter().flat_map(|avatar| avatar.bones.values());
        let skeleton: BTreeSet<NodeId> = skeleton.copied().collect();
        let place = |node: NodeId| scene.root_from_node(node).translation;
        let is_copied = |node: NodeId| {
            partners
                .get(&node)
                .is_some_and(|own| swung.contains(own) && place(*own).distance(place(node)) <= SAME_WITHIN_METRES)
        };
        let (mut swinging, mut dropped, mut clashes) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
        for chain in chains() {
            let bones: Vec<NodeId> = chain.joints.iter().map(|joint| joint.node).collect();
            let Some(root) = bones.first().filter(|root| outfit.contains(root)) else { continue };
            // A root that branches stays still, and is not among the bones.
            let has_root = bones.iter().all(|bone| scene.ancestors(*bone).any(|above| above == *root));
            let rest = &bones[usize::from(has_root)..];
            let clashes_with_body =
                rest.iter().any(|bone| partners.get(bone).is_some_and(|own| skeleton.contains(own)));
            clashes.extend(clashes_with_body.then_some(*root));
            if clashes_with_body || bones.iter().copied().all(is_copied) {
                dropped.insert(*root);
            } else {
                swinging.extend(rest);
            }
        }
        for holder in holders.into_iter().filter(|_| !dropped.is_empty()) {
            let is_dropped =
                |chain: &SpringChain| chain.joints.first().is_some_and(|root| dropped.contains(&root.node));
            self.tree.scene[holder].components.retain(|own| !own.downcast().is_some_and(is_dropped));
        }
        clashes
            .into_iter()
            .for_each(|root| self.not_converted("PhysBone of an outfit that runs along the body's bones", root));
        swinging
    }
}
