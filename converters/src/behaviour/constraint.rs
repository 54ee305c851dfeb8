//! A constraint's node copies its pose from a sibling that follows the source. Several sources are mixed by ProtoFlux.
//!
//! The engine's own components always drive their whole slot, and have no weight.

use glam::{Mat3, Quat, Vec3};
use resobridge_bindings::engine::{
    CopyGlobalScale, CopyGlobalTransform, INodeValueOutput, LocalTransform, LookAt, SlerpFloatQ, Slot, ValueLerp,
};
use resobridge_bindings::{Handle, Target};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Flux, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::{Constraint, ConstraintKind, ConstraintSource};
use resobridge_scene::{NodeId, Scene, Transform};

use super::parts::{Bench, ordinal};
use super::space::Frame;
use super::{report_skipped, turning};

/// A share of less than this is rounding.
const LEAST_SHARE: f32 = 1e-4;
const ANY_ANGLE_DEGREES: f32 = 180.0;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Position,
    Rotation,
    Scale,
}

struct ConstraintConverter;

register_component_converter!(ConstraintConverter, Rank::BuiltIn);

impl ComponentConverter for ConstraintConverter {
    type Source = Constraint;

    fn name(&self) -> &str {
        "constraint"
    }

    fn stage(&self) -> Stage {
        Stage::Main
    }

    fn convert(&self, source: &Constraint, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (scene, node) = (context.scene(), context.node_id());
        let key = format!("constraint {}", ordinal(source, context));
        let Some(bench) = bench_beside(key.clone(), context) else { return Ok(()) };
        let is_local = matches!(source.kind, ConstraintKind::Turn | ConstraintKind::Roll(_));
        let moves_along = |other: NodeId| other == node || !is_local && scene.ancestors(other).any(|id| id == node);
        if let Some(inner) = source.sources.iter().find(|own| moves_along(own.node)) {
            report_skipped(
                node,
                format!("it cannot follow {:?}, which moves with it", scene.path(inner.node)),
                context,
            );
            return Ok(());
        }
        if let Some(first) = source.sources.first().filter(|_| turning::takes(source.kind)) {
            let weight = (source.weight * first.weight).clamp(0.0, 1.0);
            turning::declare(source.kind, first.node, weight, &mut context.flux(&bench.slot, &format!("{key}/turn")));
            return Ok(());
        }
        let total: f32 = source.sources.iter().map(|own| own.weight.max(0.0)).sum();
        let mut followers = Vec::new();
        for (index, own) in source.sources.iter().enumerate() {
            let share = source.weight.clamp(0.0, 1.0) * own.weight / total.max(1.0);
            if share >= LEAST_SHARE {
                followers.push((follower(source.kind, own, &bench.part(index), context), share));
            }
        }
        let parts: &[Part] = match source.kind {
            ConstraintKind::Parent => &[Part::Position, Part::Rotation],
            ConstraintKind::Position => &[Part::Position],
            ConstraintKind::Scale => &[Part::Scale],
            _ => &[Part::Rotation],
        };
        match &followers[..] {
            [] => {}
            [(only, share)] if *share > 1.0 - LEAST_SHARE => {
                parts.iter().for_each(|part| part.copy(only, &context.slot(), context));
            }
            _ => mix(parts, &followers, &mut context.flux(&bench.slot, &format!("{key}/mix"))),
        }
        Ok(())
    }
}

/// A bench on the parent of the node that is being converted.
pub fn bench_beside(key: String, context: &mut Context<'_>) -> Option<Bench> {
    let (node, parent) = (context.node_id(), context.node().parent());
    if parent.is_none() {
        report_skipped(node, "the scene's root is the user's to place, so it follows nothing", context);
    }
    Some(Bench::new(node, context.slot_of(parent?), key))
}

/// A slot for the engine to move. Its pose is never written again, and is no edit.
fn moved_slot(bench: &Bench, purpose: &str, context: &mut Context<'_>) -> Bench {
    let moved = bench.below("moved", &format!("{purpose}: {}", context.node().name), Transform::IDENTITY, context);
    for part in [Part::Position, Part::Rotation, Part::Scale] {
        context.mark_as_state(&Handle::<()>::new(part.of(&moved.slot)));
    }
    moved
}

/// A sibling that stays where the node is, for the engine to turn.
pub fn stand_in(bench: &Bench, purpose: &str, context: &mut Context<'_>) -> Bench {
    let moved = moved_slot(bench, purpose, context);
    moved.copy("position", "float3", (&Part::Position.of(&context.slot()), &Part::Position.of(&moved.slot)), context);
    moved
}

/// A slot whose own pose is the one that this source alone would give the node.
fn follower(kind: ConstraintKind, source: &ConstraintSource, bench: &Bench, context: &mut Context<'_>) -> Bench {
    let (scene, node) = (context.scene(), context.node_id());
    let offset = source.offset.unwrap_or_else(|| standing_offset(kind, scene, node, source.node));
    let source_slot = context.slot_of(source.node);
    let offset_slot = |context: &mut Context<'_>| {
        let mut there = bench.clone();
        there.slot = source_slot.clone();
        let name = format!("Offset: {}", context.node().name);
        if offset == Transform::IDENTITY { there.slot } else { there.below("offset", &name, offset, context).slot }
    };
    match kind {
        ConstraintKind::Aim { axis, up } => {
            let turn = look_rotation(axis, up).inverse() * offset.rotation;
            let look = LookAt::new().target(&source_slot).up(Vec3::Y).rotation_offset(turn);
            let moved = stand_in(bench, "Aiming", context);
            moved.add("look", look.max_swing(ANY_ANGLE_DEGREES).max_twist(ANY_ANGLE_DEGREES), context);
            moved
        }
        ConstraintKind::Scale => {
            let (followed, moved) = (offset_slot(context), moved_slot(bench, "Following", context));
            moved.add("scale", CopyGlobalScale::new().source(followed).non_uniform(true), context);
            moved
        }
        ConstraintKind::Position => {
            // Seen from a parent that is shifted one way, the source stands shifted the other.
            let shift = Transform::new(-offset.position, Quat::IDENTITY, Vec3::ONE);
            let shifted = bench.below("shift", &format!("Offset: {}", context.node().name), shift, context);
            let moved = moved_slot(&shifted, "Following", context);
            moved.add("pose", CopyGlobalTransform::new().source(&source_slot), context);
            moved
        }
        _ => {
            let (followed, moved) = (offset_slot(context), moved_slot(bench, "Following", context));
            moved.add("pose", CopyGlobalTransform::new().source(followed), context);
            moved
        }
    }
}

/// The offset that leaves `node` as it stands in the scene.
fn standing_offset(kind: ConstraintKind, scene: &Scene, node: NodeId, source: NodeId) -> Transform {
    let (own, other) = (Frame::of(scene, node), Frame::of(scene, source));
    let inside = |space: NodeId, point: Vec3| scene.root_from_node(space).inverse().transform_point3(point);
    let size = |id: NodeId| Transform::from_matrix(scene.root_from_node(id)).scale;
    let mut offset = Transform::IDENTITY;
    match kind {
        ConstraintKind::Aim { axis, up } => {
            let aimed = look_rotation(other.position - own.position, Vec3::Y) * look_rotation(axis, up).inverse();
            offset.rotation = aimed.inverse() * own.rotation;
        }
        ConstraintKind::Scale => offset.scale = size(node) / size(source),
        ConstraintKind::Position => {
            let parent = scene[node].parent().unwrap_or(NodeId::ROOT);
            offset.position = scene[node].transform.position - inside(parent, other.position);
        }
        _ => {
            (offset.position, offset.rotation) = (inside(source, own.position), other.rotation.inverse() * own.rotation)
        }
    }
    if offset.matrix().is_finite() { offset } else { Transform::IDENTITY }
}

/// Turns +Z to `forward`, and +Y as close to `up` as that allows.
fn look_rotation(forward: Vec3, up: Vec3) -> Quat {
    let z = forward.normalize_or(Vec3::Z);
    let x = up.cross(z).try_normalize().unwrap_or_else(|| z.any_orthonormal_vector());
    Quat::from_mat3(&Mat3::from_cols(x, z.cross(x), z))
}

impl Part {
    fn of(self, slot: &Handle<Slot>) -> Target {
        match self {
            Self::Position => slot.member(Slot::POSITION).into_target(),
            Self::Rotation => slot.member(Slot::ROTATION).into_target(),
            Self::Scale => slot.member(Slot::SCALE).into_target(),
        }
    }

    fn copy(self, from: &Bench, into: &Handle<Slot>, context: &mut Context<'_>) {
        let (name, held) = match self {
            Self::Position => ("copy position", "float3"),
            Self::Rotation => ("copy rotation", "floatQ"),
            Self::Scale => ("copy scale", "float3"),
        };
        from.copy(name, held, (&self.of(&from.slot), &self.of(into)), context);
    }
}

/// Starts from the node's own pose, and moves towards each follower by its part of the shares so far.
fn mix(parts: &[Part], followers: &[(Bench, f32)], flux: &mut Flux<'_, '_>) {
    let (slot, rest) = (flux.context().slot(), flux.context().node().transform);
    let mut so_far = (1.0 - followers.iter().map(|(_, share)| share).sum::<f32>()).max(0.0);
    let mut steps = Vec::new();
    for (follower, share) in followers {
        so_far += share;
        let followed = flux.object(&follower.slot);
        steps.push((flux.add(LocalTransform::new().instance(&followed)), flux.constant(share / so_far)));
    }
    for &part in parts {
        if part == Part::Rotation {
            let mut mixed: Handle<INodeValueOutput<Quat>> = flux.constant(rest.rotation).upcast();
            for (pose, share) in &steps {
                let step = SlerpFloatQ::new().from(&mixed).to(pose.member(LocalTransform::LOCAL_ROTATION));
                mixed = flux.add(step.lerp(share)).upcast();
            }
            flux.drive::<Quat>(&mixed, &Handle::new(part.of(&slot)));
        } else {
            let (own, output) = match part {
                Part::Position => (rest.position, LocalTransform::LOCAL_POSITION),
                _ => (rest.scale, LocalTransform::LOCAL_SCALE),
            };
            let mut mixed: Handle<INodeValueOutput<Vec3>> = flux.constant(own).upcast();
            for (pose, share) in &steps {
                mixed = flux.add(ValueLerp::<Vec3>::new().from(&mixed).to(pose.member(output)).lerp(share)).upcast();
            }
            flux.drive::<Vec3>(&mixed, &Handle::new(part.of(&slot)));
        }
    }
}
