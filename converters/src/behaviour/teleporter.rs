//! A teleporter becomes a `CharacterTeleporter` on a trigger, or ProtoFlux that moves whoever clicks it.

use glam::{Vec2, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{
    ButtonEvents, CharacterTeleporter, CharacterTeleporterExit, GlobalTransform, IButton, LocalUserSlot,
    SetGlobalPositionRotation, Slot,
};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::NodeId;
use resobridge_scene::behaviour::Teleporter;

use super::parts::{Bench, ordinal};
use super::space::{Frame, waits_for_model};
use super::{report_skipped, touch};

/// Someone who arrives this far from a teleporter is not sent straight back.
const CLEARANCE_METRES: f32 = 0.6;
const ANY_DIRECTION_DEGREES: f32 = 180.0;

struct TeleporterConverter;

register_component_converter!(TeleporterConverter, Rank::BuiltIn);

impl ComponentConverter for TeleporterConverter {
    type Source = Teleporter;

    fn name(&self) -> &str {
        "teleporter"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Teleporter, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (scene, node) = (context.scene(), context.node_id());
        let Some(destination) = source.to else {
            report_skipped(node, "the node that it teleports to is not in the scene", context);
            return Ok(());
        };
        if waits_for_model(node, context) || waits_for_model(destination, context) {
            return Ok(());
        }
        let (key, pose) = (format!("teleport {}", ordinal(source, context)), arrival(destination, context));
        let there = Bench::new(node, context.slot_of(destination), &key);
        let exit = there.below("exit", "Arrival", pose.below(scene, destination), context).slot;
        if source.is_clicked {
            on_click(&key, &exit, context);
        } else {
            let exit = CharacterTeleporterExit::new().weight(1.0).teleport_exit(&exit).relative_exit_point(false);
            let teleporter = CharacterTeleporter::new()
                .triggers_only(true)
                .minimum_velocity(0.0)
                .max_direction_angle(ANY_DIRECTION_DEGREES)
                .exits([exit.transform_rotation(false).transform_scale(false)]);
            touch::volume(node, context).add(&key, teleporter, context);
        }
        Ok(())
    }
}

/// Where feet arrive: in front of another teleporter, on top of a mesh, or else at the node itself.
fn arrival(node: NodeId, context: &mut Context<'_>) -> Frame {
    let scene = context.scene();
    let (own, frame) = (Frame::of(scene, node), Frame::of(scene, node).upright());
    if scene[node].components_of::<Teleporter>().any(|other| !other.is_clicked) {
        let turn = glam::Affine3A::from_quat(frame.rotation.inverse() * own.rotation);
        let front = touch::volume_bounds(scene, node).map_or(0.0, |volume| volume.transformed(turn).max.z);
        let foot = frame.bounds(scene, &scene.subtree(node)).map_or(0.0, |bounds| bounds.min.y);
        return frame.shifted(Vec3::new(0.0, foot, front + CLEARANCE_METRES));
    }
    frame.shifted(Vec3::Y * frame.surfaces(&[node], Vec2::ZERO, context).into_iter().reduce(f32::max).unwrap_or(0.0))
}

fn on_click(key: &str, exit: &Handle<Slot>, context: &mut Context<'_>) {
    let surfaces = touch::surfaces(context.node_id(), context);
    let buttons: Vec<_> = surfaces.iter().map(|surface| touch::button(surface, context)).collect();
    let mut flux = context.flux(&context.slot(), key);
    let (exit, user) = (flux.object(exit), flux.add(LocalUserSlot::new()));
    let pose = flux.add(GlobalTransform::new().instance(&exit));
    let travel = SetGlobalPositionRotation::new()
        .instance(&user)
        .position(pose.member(GlobalTransform::GLOBAL_POSITION))
        .rotation(pose.member(GlobalTransform::GLOBAL_ROTATION));
    let travel = flux.add(travel);
    for button in buttons {
        let button = flux.global::<IButton>(&button.upcast());
        flux.add(ButtonEvents::new().button(&button).pressed(&travel));
    }
}
