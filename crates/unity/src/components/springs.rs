//! VRChat's PhysBones and their colliders.

use glam::Vec3;
use resobridge_scene::NodeId;
use resobridge_scene::avatar::{SpringChain, SpringCollider, SpringJoint};

use super::Component;
use crate::format::Value;

const CAPSULE: i64 = 1;
const PLANE: i64 = 2;
/// A bone with several children stays still.
const IGNORE_BRANCHES: i64 = 0;

/// A curve's value at `time`, with straight lines between its keys. It is 1 without keys.
fn factor(curve: &Value, time: f32) -> f32 {
    let keys = curve["m_Curve"].items().iter().map(|key| (key["time"].float_or(0.0), key["value"].float_or(1.0)));
    match (keys.clone().rfind(|key| key.0 <= time), keys.clone().find(|key| key.0 > time)) {
        (Some(before), Some(after)) => before.1 + (after.1 - before.1) * (time - before.0) / (after.0 - before.0),
        (before, after) => before.or(after).map_or(1.0, |key| key.1),
    }
}

impl Component<'_> {
    fn spring_root(&self) -> NodeId {
        self.node_at(&self.fields["rootTransform"]).unwrap_or(self.node)
    }

    /// Bones that are switched off together with the component will be switched on with it too.
    fn acts_on_its_root(&self) -> bool {
        let scene = &self.tree.scene;
        let is_above_root = |node| scene.ancestors(self.spring_root()).any(|above| above == node);
        self.is_enabled() && scene.ancestors(self.node).all(|node| scene[node].active || is_above_root(node))
    }

    pub(super) fn phys_bone_collider(&mut self) {
        let fields = self.fields;
        if fields["shapeType"].int() == Some(PLANE) || fields["insideBounds"].flag_or(false) {
            return self.not_converted("plane or inside-out PhysBone collider");
        }
        let (centre, radius) = (fields["position"].vec3_or(Vec3::ZERO), fields["radius"].float_or(0.5));
        let height = if fields["shapeType"].int() == Some(CAPSULE) { fields["height"].float_or(2.0) } else { 0.0 };
        let half_axis = fields["rotation"].rotation() * Vec3::Y * (height / 2.0 - radius).max(0.0);
        let root = self.spring_root();
        if self.acts_on_its_root() {
            self.gathered
                .spring_colliders
                .insert(self.id, (root, self.tree.scene[root].components_of::<SpringCollider>().count()));
            self.tree.scene[root].add(SpringCollider::capsule(centre - half_axis, centre + half_axis, radius));
        }
    }

    pub(super) fn phys_bone(&mut self) {
        let (fields, scene) = (self.fields, &self.tree.scene);
        if !self.acts_on_its_root() {
            return self.not_converted("disabled or inactive PhysBone");
        }
        let ignored: Vec<NodeId> = fields["ignoreTransforms"].items().iter().filter_map(|t| self.node_at(t)).collect();
        // Nodes that only hold a component of their parent are not bones.
        let is_bone = |node: &&NodeId| {
            let is_blocked = self.tree.script(self.expanded, **node, "ModularAvatarPBBlocker").is_some();
            !ignored.contains(node) && !is_blocked && node.index() < self.tree.components.len()
        };
        let (mut bones, mut pending) = (Vec::new(), vec![(self.spring_root(), 0_u16)]);
        while let Some((bone, depth)) = pending.pop() {
            if let Err(cause) = self.gathered.spring_joints.spend("what all PhysBones move", 1) {
                return self.not_converted(&format!("PhysBone, as {cause}"));
            }
            let children = || scene[bone].children().iter().rev().filter(is_bone);
            let is_still = children().count() > 1 && fields["multiChildType"].int_or(0) == IGNORE_BRANCHES;
            bones.extend((!is_still).then_some((bone, depth)));
            pending.extend(children().map(|child| (*child, depth + 1)));
        }
        let length = bones.iter().map(|(_, depth)| *depth).max().unwrap_or(0).max(1);
        let joint = |(bone, depth): (NodeId, u16)| {
            let scale = scene.root_from_node(bone).transform_vector3(Vec3::X).length();
            let taper = factor(&fields["radiusCurve"], f32::from(depth) / f32::from(length));
            SpringJoint::new(bone, fields["radius"].float_or(0.0) * taper * scale)
        };
        let mut chain = SpringChain::new(bones.into_iter().map(joint).collect());
        chain.tip = Some(fields["endpointPosition"].vec3_or(Vec3::ZERO)).filter(|tip| *tip != Vec3::ZERO);
        chain.pull = fields["pull"].float_or(0.2);
        chain.spring = fields["spring"].float_or(0.2);
        chain.immobile = fields["immobile"].float_or(0.0);
        chain.gravity = Vec3::NEG_Y * fields["gravity"].float_or(0.0);
        chain.is_grabbable = fields["allowGrabbing"].flag_or(true);
        let colliders =
            fields["colliders"].items().iter().filter_map(|collider| self.expanded.follow(self.id, collider));
        chain.colliders =
            colliders.filter_map(|collider| self.gathered.spring_colliders.get(&collider).copied()).collect();
        self.add(chain);
        if fields["limitType"].flag_or(false) {
            self.not_converted("angle limit of a PhysBone");
        }
    }
}
