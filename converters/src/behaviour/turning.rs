//! Constraints that turn a node away from its rest pose, as VRM's do. No component does that, so they are ProtoFlux.

use glam::{Quat, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{
    FromToRotationFloatQ, GlobalTransform, INodeValueOutput, InverseRotationFloatQ, LocalTransform, MulFloatQFloat3,
    NormalizedFloat3, SlerpFloatQ, Slot, ValueMul, ValueSub,
};
use resobridge_bridge::Flux;
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::ConstraintKind;

type Rotation = Handle<INodeValueOutput<Quat>>;

pub fn takes(kind: ConstraintKind) -> bool {
    matches!(kind, ConstraintKind::Turn | ConstraintKind::Roll(_) | ConstraintKind::Point(_))
}

pub fn declare(kind: ConstraintKind, source: NodeId, weight: f32, flux: &mut Flux<'_, '_>) {
    let (slot, rest) = (flux.context().slot(), flux.context().node().transform.rotation);
    let source_rest = flux.context().scene()[source].transform.rotation;
    let turned = match kind {
        ConstraintKind::Point(axis) => {
            let arc = arc(rest * axis, &direction_to(source, flux), flux);
            product(&arc, &constant(rest, flux), flux)
        }
        ConstraintKind::Roll(axis) => {
            let followed = product(&local_rotation(source, flux), &constant(source_rest.inverse() * rest, flux), flux);
            // What is left of the source's turn once its swing of the axis is taken back.
            let own_axis = flux.constant(axis);
            let swung = flux.add(MulFloatQFloat3::new().a(&followed).b(&own_axis)).upcast();
            let swing = arc(rest * axis, &swung, flux);
            product(&flux.add(InverseRotationFloatQ::new().q(&swing)).upcast(), &followed, flux)
        }
        _ => product(&constant(rest * source_rest.inverse(), flux), &local_rotation(source, flux), flux),
    };
    let (rest, weight) = (constant(rest, flux), flux.constant(weight));
    let mixed = flux.add(SlerpFloatQ::new().from(&rest).to(&turned).lerp(&weight));
    flux.drive::<Quat>(&mixed, &slot.member(Slot::ROTATION).upcast());
}

fn constant(rotation: Quat, flux: &mut Flux<'_, '_>) -> Rotation {
    flux.constant(rotation).upcast()
}

fn product(outer: &Rotation, inner: &Rotation, flux: &mut Flux<'_, '_>) -> Rotation {
    flux.add(ValueMul::<Quat>::new().a(outer).b(inner)).upcast()
}

fn arc(from: Vec3, to: &Handle<INodeValueOutput<Vec3>>, flux: &mut Flux<'_, '_>) -> Rotation {
    let from = flux.constant(from);
    flux.add(FromToRotationFloatQ::new().from(&from).to(to)).upcast()
}

fn local_rotation(node: NodeId, flux: &mut Flux<'_, '_>) -> Rotation {
    let slot = flux.context().slot_of(node);
    let slot = flux.object(&slot);
    flux.add(LocalTransform::new().instance(&slot)).member(LocalTransform::LOCAL_ROTATION).upcast()
}

/// From the constrained node, in its parent's axes.
fn direction_to(source: NodeId, flux: &mut Flux<'_, '_>) -> Handle<INodeValueOutput<Vec3>> {
    let (node, parent) = (flux.context().node_id(), flux.context().node().parent().unwrap_or(NodeId::ROOT));
    let [source, node, parent] = [source, node, parent].map(|id| {
        let slot = flux.context().slot_of(id);
        let slot = flux.object(&slot);
        flux.add(GlobalTransform::new().instance(&slot))
    });
    let [there, here] = [source, node].map(|pose| pose.member(GlobalTransform::GLOBAL_POSITION));
    let way = flux.add(ValueSub::<Vec3>::new().a(there).b(here));
    let direction = flux.add(NormalizedFloat3::new().a(&way));
    let parent_from_world = flux.add(InverseRotationFloatQ::new().q(parent.member(GlobalTransform::GLOBAL_ROTATION)));
    flux.add(MulFloatQFloat3::new().a(&parent_from_world).b(&direction)).upcast()
}
