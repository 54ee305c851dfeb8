//! Spring chains become `DynamicBoneChain`s, and their colliders spheres.
//!
//! The solvers differ, so a chain's feel is an approximation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{FloatExt, Quat, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{DynamicBoneChain, DynamicBoneChainBone, DynamicBoneSphereCollider, Slot};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::avatar::{Avatar, SpringChain, SpringCollider, SpringJoint};
use resobridge_scene::{Diagnostic, NodeId, Scene, Transform};

const EARTH_GRAVITY: f32 = 9.81;
/// Radii are sent as multiples of the thickest bone's, which therefore cannot be zero.
const THINNEST_BONE_METRES: f32 = 0.001;
const MOST_SPHERES_PER_CAPSULE: usize = 8;

struct SpringColliderConverter;

register_component_converter!(SpringColliderConverter, Rank::BuiltIn);

impl ComponentConverter for SpringColliderConverter {
    type Source = SpringCollider;

    fn name(&self) -> &str {
        "spring-collider"
    }

    /// The first collider of a node declares them all, so that chains can find them by their index.
    fn convert(&self, source: &SpringCollider, context: &mut Context<'_>) -> Result<(), ConvertError> {
        if !context.node().component().is_some_and(|first| std::ptr::eq(first, source)) {
            return Ok(());
        }
        for (index, collider) in context.node().components_of::<SpringCollider>().enumerate() {
            for (sphere, centre) in sphere_centres(collider).enumerate() {
                let key = sphere_key(index, sphere);
                let slot = context.add_slot(&context.slot(), &format!("{key}/slot"), "Spring Collider", at(centre));
                context.add_to(&slot, &key, DynamicBoneSphereCollider::new().radius(collider.radius.max(0.0)));
            }
        }
        Ok(())
    }
}

fn sphere_key(collider: usize, sphere: usize) -> String {
    format!("spring-collider/{collider}/{sphere}")
}

/// The engine has only spheres, so a capsule is a row of them, a radius apart if there can be that many.
fn sphere_centres(collider: &SpringCollider) -> impl Iterator<Item = Vec3> {
    let gaps = (collider.start.distance(collider.end) / collider.radius).ceil() as usize;
    let gaps = gaps.min(MOST_SPHERES_PER_CAPSULE - 1);
    (0..=gaps).map(move |step| collider.start.lerp(collider.end, step as f32 / gaps.max(1) as f32))
}

fn at(position: Vec3) -> Transform {
    Transform::new(position, Quat::IDENTITY, Vec3::ONE)
}

struct SpringChainConverter;

register_component_converter!(SpringChainConverter, Rank::BuiltIn);

impl ComponentConverter for SpringChainConverter {
    type Source = SpringChain;

    fn name(&self) -> &str {
        "spring-chain"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, chain: &SpringChain, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (scene, owners) = (context.scene(), context.scene_fact(Owners::of));
        let is_ours = |joint: &&SpringJoint| owners.0.get(&joint.node) == Some(&address(chain));
        let joints: Vec<SpringJoint> = chain.joints.iter().filter(is_ours).copied().collect();
        // Losing only the root or the end is how chains usually meet the body and each other.
        let lost = chain.joints.iter().skip(1).rev().skip(1).filter(|joint| !is_ours(joint));
        if let count @ 1.. = lost.count() {
            let message = format!("{count} of its bones are left to the humanoid rig or to another chain");
            context.report(Diagnostic::warning("spring-bones-shared", message));
        }
        for (root, joints) in trees(&joints, scene) {
            declare_tree(chain, &joints, &mut context.on(root));
        }
        Ok(())
    }
}

/// The address of the chain that moves each node, since a field accepts one drive.
#[derive(Clone)]
struct Owners(Arc<BTreeMap<NodeId, usize>>);

impl Owners {
    /// Humanoid bones belong to no chain. Otherwise the chain whose root is deepest wins, and then the first.
    fn of(scene: &Scene) -> Self {
        let mut chains: Vec<&SpringChain> = scene.nodes().flat_map(|(_, node)| node.components_of()).collect();
        chains.reverse();
        chains.sort_by_key(|chain| chain.joints.first().map(|root| root.node));
        let claims = chains.iter().flat_map(|chain| chain.joints.iter().map(|joint| (joint.node, address(chain))));
        let mut owners = BTreeMap::new();
        owners.extend(claims);
        for avatar in scene.nodes().flat_map(|(_, node)| node.components_of::<Avatar>()) {
            for bone in avatar.bones.values() {
                owners.remove(bone);
            }
        }
        Self(Arc::new(owners))
    }
}

fn address(chain: &SpringChain) -> usize {
    std::ptr::from_ref(chain).addr()
}

/// The joints by their topmost ancestor among them.
fn trees(joints: &[SpringJoint], scene: &Scene) -> BTreeMap<NodeId, Vec<SpringJoint>> {
    let (mut root_of, mut trees) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for joint in joints {
        let root = scene.ancestors(joint.node).find_map(|above| root_of.get(&above).copied()).unwrap_or(joint.node);
        if root_of.insert(joint.node, root).is_none() {
            trees.entry(root).or_default().push(*joint);
        }
    }
    trees
}

fn declare_tree(chain: &SpringChain, joints: &[SpringJoint], context: &mut Context<'_>) {
    let scene = context.scene();
    let thickest = joints.iter().map(|joint| joint.radius).fold(THINNEST_BONE_METRES, f32::max);
    let bone = |slot: &Handle<Slot>, rest: Transform, radius: f32| {
        DynamicBoneChainBone::new()
            .bone_slot(slot)
            .orig_position(rest.position)
            .orig_rotation(rest.rotation)
            .radius_modifier(radius / thickest)
            .collide(true)
            // If the engine links these itself, it is to the same fields.
            .pos_drive(slot.member(Slot::POSITION))
            .rot_drive(slot.member(Slot::ROTATION))
    };
    let listed = |joint: &SpringJoint| bone(&context.slot_of(joint.node), scene[joint.node].transform, joint.radius);
    let mut bones: Vec<_> = joints.iter().map(listed).collect();
    if let Some(tip) = chain.tip {
        let parents: BTreeSet<NodeId> = chain.joints.iter().filter_map(|joint| scene[joint.node].parent()).collect();
        for leaf in joints.iter().filter(|joint| !parents.contains(&joint.node)) {
            let mut context = context.on(leaf.node);
            bones.push(bone(
                &context.add_slot(&context.slot(), "spring/tip", "Spring Tip", at(tip)),
                at(tip),
                leaf.radius,
            ));
        }
    }
    let colliders = chain.colliders.iter().flat_map(|&(node, index)| {
        let context = &*context;
        (0..).map_while(move |sphere| context.declared(node, &sphere_key(index, sphere)))
    });
    let colliders = colliders.filter_map(|sphere| sphere.handle::<DynamicBoneSphereCollider>());
    let scale = scene.root_from_node(context.node_id()).matrix3.determinant().abs().cbrt();
    let dynamic = DynamicBoneChain::new()
        .bones(bones)
        .static_colliders(colliders)
        .base_bone_radius(if scale.is_normal() { thickest / scale } else { thickest })
        .elasticity(10.0.lerp(300.0, chain.pull))
        .damping(10.0.lerp(1.0, chain.spring))
        // Inertia is the share by which bones are carried along with their root.
        .inertia(0.2.lerp(1.0, chain.immobile))
        .inertia_force(2.0 * (1.0 - chain.immobile))
        // The source's last bones, or their tips, are where the chain ends.
        .simulate_terminal_bones(false)
        .gravity(chain.gravity * EARTH_GRAVITY)
        .is_grabbable(chain.is_grabbable);
    context.add("spring", dynamic);
}
