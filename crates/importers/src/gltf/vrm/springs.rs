//! Spring bones and their colliders. Each chain goes on its root joint.

use glam::Vec3;
use resobridge_scene::NodeId;
use resobridge_scene::avatar::{SpringChain, SpringCollider, SpringJoint};
use serde_json::Value;

use super::super::json::Int;
use super::{Import, list, number};

pub const EXTENDED_COLLIDER: &str = "VRMC_springBone_extended_collider";
/// The stiffest setting that VRM's editors offer.
const FULL_STIFFNESS: f32 = 4.0;
/// How far VRM 0.x extends a chain beyond its last bone.
const TIP_METRES: f32 = 0.07;

/// A node, and an index among its colliders.
type ColliderId = (NodeId, usize);

impl Import<'_> {
    /// VRM 1.0 lists every joint, each with its own settings.
    pub(super) fn add_springs(&mut self, json: &Value) {
        let colliders = list(&json["colliders"]).iter().enumerate();
        let colliders: Vec<Vec<ColliderId>> =
            colliders.map(|(index, json)| Vec::from_iter(self.add_spring_collider(json, index))).collect();
        let groups = list(&json["colliderGroups"]).iter();
        let groups: Vec<_> = groups.map(|group| self.gather(&group["colliders"], &colliders, "collider")).collect();
        for (index, spring) in list(&json["springs"]).iter().enumerate() {
            let (label, settings) = (format!("spring {index}"), list(&spring["joints"]));
            let joints = settings
                .iter()
                .map(|joint| Some(SpringJoint::new(self.vrm_node(&joint["node"], &label)?, radius(joint))));
            let Some(mut joints) = joints.collect::<Option<Vec<_>>>().filter(|joints| joints.len() > 1) else {
                continue;
            };
            let descends =
                |pair: &[SpringJoint]| self.scene.ancestors(pair[1].node).skip(1).any(|up| up == pair[0].node);
            if !joints.windows(2).all(descends) {
                self.leave_out(&label, "each joint must be below the one before it");
                continue;
            }
            // A joint's settings are for the stretch to the next one, so the last has none.
            let settings = &settings[..settings.len() - 1];
            joints[settings.len()].radius = joints[settings.len() - 1].radius;
            let mut chain = SpringChain::new(joints);
            let mean = |field: &str, default: f32| {
                settings
                    .iter()
                    .map(|joint| number(&joint[field]).unwrap_or(default) / settings.len() as f32)
                    .sum::<f32>()
            };
            let down = self.vrm1_vector(&settings[0]["gravityDir"]).unwrap_or(Vec3::NEG_Y);
            tune(&mut chain, mean("stiffness", 1.0), mean("dragForce", 0.5), down * mean("gravityPower", 0.0));
            self.add_chain(chain, spring, &groups);
        }
    }

    /// VRM 0.x names roots, and everything below one swings.
    pub(super) fn add_bone_groups(&mut self, json: &Value) {
        let groups = list(&json["colliderGroups"]).iter().enumerate();
        let groups: Vec<_> = groups.map(|(index, group)| self.add_collider_group(group, index)).collect();
        for (index, group) in list(&json["boneGroups"]).iter().enumerate() {
            let setting = |field: &str, default| number(&group[field]).unwrap_or(default);
            let gravity = self.vrm0_vector(&group["gravityDir"]).unwrap_or(Vec3::NEG_Y) * setting("gravityPower", 0.0);
            for root in list(&group["bones"]).iter().filter(|root| **root != -1) {
                let Some(root) = self.vrm_node(root, &format!("a root of spring {index}")) else { continue };
                let (mut nodes, mut next) = (vec![root], 0);
                while let Some(&node) = nodes.get(next) {
                    nodes.extend(self.scene[node].children());
                    next += 1;
                }
                if self.budget.add_references(nodes.len()).is_err() {
                    return;
                }
                let last = self.scene[nodes[next - 1]].transform;
                let mut chain =
                    SpringChain::new(nodes.iter().map(|&node| SpringJoint::new(node, radius(group))).collect());
                chain.tip = (last.rotation.inverse() * last.position).try_normalize().map(|along| along * TIP_METRES);
                // The misspelling is the format's own.
                tune(&mut chain, setting("stiffiness", 1.0), setting("dragForce", 0.4), gravity);
                self.add_chain(chain, group, &groups);
            }
        }
    }

    fn add_chain(&mut self, mut chain: SpringChain, json: &Value, groups: &[Vec<ColliderId>]) {
        chain.colliders = self.gather(&json["colliderGroups"], groups, "collider group");
        // With a centre, only movement relative to that node swings the chain.
        chain.immobile = if Int::of(&json["center"]).is_some() { 1.0 } else { 0.0 };
        self.scene[chain.joints[0].node].add(chain);
    }

    /// The colliders of those `sets` that `indices` picks, each once.
    fn gather(&mut self, indices: &Value, sets: &[Vec<ColliderId>], kind: &str) -> Vec<ColliderId> {
        let mut gathered = std::collections::BTreeSet::new();
        for index in list(indices) {
            if self.budget.add_references(1).is_err() {
                break;
            }
            match Int::of(index).and_then(|index| sets.get(index.0)) {
                Some(set) if self.budget.add_references(set.len()).is_err() => break,
                Some(set) => gathered.extend(set),
                None => self.leave_out(&format!("spring {kind} {index}"), "it does not exist"),
            }
        }
        gathered.into_iter().collect()
    }

    fn add_spring_collider(&mut self, json: &Value, index: usize) -> Option<ColliderId> {
        let label = format!("spring collider {index}");
        let node = self.vrm_node(&json["node"], &label)?;
        let shape = json["extensions"][EXTENDED_COLLIDER].get("shape").unwrap_or(&json["shape"]);
        let Some(form) = shape.get("sphere").or(shape.get("capsule")).filter(|form| form["inside"] != true) else {
            self.leave_out(&label, "Resonite's dynamic bones only stay outside of spheres and capsules");
            return None;
        };
        let point = |field: &str| self.vrm1_vector(&form[field]).unwrap_or_default();
        let end = if shape.get("sphere").is_some() { "offset" } else { "tail" };
        let collider = SpringCollider::capsule(point("offset"), point(end), number(&form["radius"]).unwrap_or(0.0));
        Some(self.attach(node, collider))
    }

    fn add_collider_group(&mut self, json: &Value, index: usize) -> Vec<ColliderId> {
        let Some(node) = self.vrm_node(&json["node"], &format!("spring collider group {index}")) else {
            return Vec::new();
        };
        let add = |sphere: &Value| {
            let centre = self.vrm0_vector(&sphere["offset"]).unwrap_or_default();
            self.attach(node, SpringCollider::sphere(centre, number(&sphere["radius"]).unwrap_or(0.0)))
        };
        list(&json["colliders"]).iter().map(add).collect()
    }

    fn attach(&mut self, node: NodeId, collider: SpringCollider) -> ColliderId {
        if self.budget.add_search(self.scene[node].components.len()).is_err() {
            return (node, 0);
        }
        let index = self.scene[node].components_of::<SpringCollider>().count();
        self.scene[node].add(collider);
        (node, index)
    }
}

fn radius(json: &Value) -> f32 {
    number(&json["hitRadius"]).unwrap_or(0.0).max(0.0)
}

fn tune(chain: &mut SpringChain, stiffness: f32, drag: f32, gravity: Vec3) {
    chain.pull = (stiffness / FULL_STIFFNESS).clamp(0.0, 1.0);
    chain.spring = (1.0 - drag).clamp(0.0, 1.0);
    chain.gravity = if gravity.is_finite() { gravity } else { Vec3::ZERO };
}
