//! A seat becomes an `AvatarAnchor` on a slot at the sitter's hips, with a touch trigger on each of its surfaces.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{
    AvatarAnchor, AvatarAnchorLocomotionRelease, AvatarAnchorRestoreMode, AvatarAnchorTouchTrigger, RootSpace,
    UserRootUserNode,
};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::Seat;
use resobridge_scene::{Bounds, NodeId, Transform};

use super::parts::{Bench, ordinal};
use super::space::{Frame, waits_for_model};
use super::{report_skipped, touch};

/// From what is sat on to the joint.
const HIPS_ABOVE_METRES: f32 = 0.1;
/// A surface that is further above the seat's foot is a roof or a canopy.
const HIGHEST_SEAT_METRES: f32 = 1.2;
/// For a seat that has no mesh to measure.
const USUAL_HIPS_METRES: f32 = 0.55;
const EXIT_CLEARANCE_METRES: f32 = 0.4;
/// Where to look for the surface, from the middle. The median outvotes a gap between slats, or a pillow.
const SPOTS_METRES: [Vec2; 3] = [Vec2::ZERO, Vec2::splat(0.035), Vec2::new(-0.03, 0.08)];
/// As a template in use has them.
const SITTER_SCALES: [f32; 2] = [0.25, 4.0];

struct SeatConverter;

register_component_converter!(SeatConverter, Rank::BuiltIn);

impl ComponentConverter for SeatConverter {
    type Source = Seat;

    fn name(&self) -> &str {
        "seat"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Seat, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (scene, node) = (context.scene(), context.node_id());
        if ordinal(source, context) > 0 {
            report_skipped(node, "a node has one seat; give each of the others a node of its own", context);
            return Ok(());
        }
        if waits_for_model(node, context) {
            return Ok(());
        }
        let (own, nodes) = (Frame::of(scene, node), scene.subtree(node));
        let frame = Frame { rotation: own.rotation * source.rotation, ..own }.upright();
        let bounds = frame.bounds(scene, &nodes);
        let hips = match source.hips {
            Some(hips) => frame.measuring(scene, node).transform_point3(hips),
            None => bounds.map_or(Vec3::ZERO, |own| sat_on(frame, &nodes, own, context)) + Vec3::Y * HIPS_ABOVE_METRES,
        };
        let (floor, front) = bounds.map_or((hips.y - USUAL_HIPS_METRES, hips.z), |own| (own.min.y, own.max.z));
        let exit = Vec3::new(0.0, floor - hips.y, front - hips.z + EXIT_CLEARANCE_METRES);

        let seat = Bench::new(node, context.slot(), "seat").below(
            "slot",
            "Seat",
            frame.shifted(hips).below(scene, node),
            context,
        );
        let exit = seat.below("exit", "Seat exit", Transform::new(exit, Quat::IDENTITY, Vec3::ONE), context);
        let anchor = declare_anchor(&seat, &exit, context);
        let trigger = AvatarAnchorTouchTrigger::new().anchor(&anchor).enter(true).exit(true);
        let trigger = trigger.enter_text("Sit down").exit_text("Get up").accept_remote_touch(true);
        for surface in touch::surfaces(node, context) {
            // A hand that brushes the seat must not sit its owner down.
            surface.add("seat", trigger.clone().accept_physical_touch(false), context);
        }
        Ok(())
    }
}

fn sat_on(frame: Frame, nodes: &[NodeId], bounds: Bounds, context: &mut Context<'_>) -> Vec3 {
    let usual = bounds.min.y + HIPS_ABOVE_METRES..=bounds.min.y + HIGHEST_SEAT_METRES;
    let top_at = |spot: &Vec2| {
        let heights = frame.surfaces(nodes, bounds.centre().xz() + spot, context).into_iter();
        heights.clone().filter(|height| usual.contains(height)).reduce(f32::max).or(heights.reduce(f32::max))
    };
    let mut tops: Vec<f32> = SPOTS_METRES.iter().filter_map(top_at).collect();
    tops.sort_by(f32::total_cmp);
    let unmeasured = bounds.max.y.min(bounds.min.y + USUAL_HIPS_METRES);
    bounds.centre().with_y(tops.get(tops.len() / 2).copied().unwrap_or(unmeasured))
}

fn declare_anchor(seat: &Bench, exit: &Bench, context: &mut Context<'_>) -> Handle<AvatarAnchor> {
    let anchor = AvatarAnchor::new()
        .parent_space(RootSpace::new().local_space(&seat.slot).use_parent_space(false))
        .min_scale(SITTER_SCALES[0])
        .max_scale(SITTER_SCALES[1])
        .position_node(UserRootUserNode::Hips)
        .position_reference(&seat.slot)
        .rotation_node(UserRootUserNode::GroundProjectedHead)
        .rotation_reference(&seat.slot)
        .preserve_up_on_exit(true)
        .unparent_everything_on_destroy(true)
        .transform_restore_mode(AvatarAnchorRestoreMode::Reference)
        .restore_node(UserRootUserNode::GroundProjectedHead)
        .restore_reference(&exit.slot)
        .highlight(false)
        .original_position(Vec3::ZERO)
        .original_rotation(Quat::IDENTITY)
        .original_scale(1.0);
    let anchor = seat.add("anchor", anchor, context);
    // The engine writes these whenever someone points at the seat or sits down.
    context.mark_as_state(&anchor.member(AvatarAnchor::HIGHLIGHT));
    context.mark_as_state(&anchor.member(AvatarAnchor::ORIGINAL_POSITION));
    context.mark_as_state(&anchor.member(AvatarAnchor::ORIGINAL_ROTATION));
    context.mark_as_state(&anchor.member(AvatarAnchor::ORIGINAL_SCALE));
    seat.add("release", AvatarAnchorLocomotionRelease::new().release_on_binary_action(true), context);
    anchor
}
