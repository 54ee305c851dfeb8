//! What a pointer can hit, and who stands in a trigger.

use glam::{Mat4, Vec3, Vec3Swizzles};

use super::{Datum, Reader, UserId};

/// A user is an upright line of this length, tried at this many points. Unless it is given a radius, it has
/// no width, which is the least forgiving.
const BODY_HEIGHT: f32 = 1.75;
const BODY_POINTS: u8 = 176;

/// The colliders on a slot, or on a component's slot.
pub(super) fn on(slot: Reader<'_>) -> impl Iterator<Item = Reader<'_>> {
    slot.components().filter(|own| own.type_name().ends_with("Collider") && !own.datum("Type").is_null())
}

/// What keeps a pointer from hitting a collider, if anything does.
pub(super) fn hindrance(collider: Reader<'_>) -> Option<&'static str> {
    let is_empty = match collider.type_name() {
        "BoxCollider" => collider.get::<Vec3>("Size").to_array().iter().filter(|side| **side != 0.0).count() < 2,
        "MeshCollider" | "ConvexHullCollider" => collider.target("Mesh").is_none(),
        _ => collider.datum("Radius") == Datum::from(0_f32),
    };
    match collider.datum("Type").text() {
        _ if !collider.is_active() => Some("is on an inactive slot"),
        _ if !collider.flag("Enabled") => Some("is disabled"),
        _ if collider.flag("IgnoreRaycasts") => Some("ignores raycasts"),
        _ if is_empty => Some("has no size"),
        "Static" | "Active" | "CharacterController" => None,
        _ => Some("is a trigger, or has no collision"),
    }
}

/// Whether a user is in a trigger on this component's slot. Triggers that are meshes hold nobody.
pub(super) fn holds(component: Reader<'_>, user: UserId) -> bool {
    let frame = component.frame;
    let mut triggers = on(component).filter(|own| own.says("Type", "Trigger") && own.runs());
    frame.world.user(user).has_body
        && triggers.any(|trigger| {
            let (local_from_global, feet) = (trigger.global_matrix().inverse(), frame.user_pose(user).position);
            let feet = feet + towards(trigger, feet).with_y(0.0).clamp_length_max(frame.world.user(user).radius);
            let ends = [feet, feet + Vec3::Y * BODY_HEIGHT];
            let [feet, head] = ends.map(|end| local_from_global.transform_point3(end) - trigger.get::<Vec3>("Offset"));
            let mut points =
                (0..BODY_POINTS).map(|index| feet.lerp(head, f32::from(index) / f32::from(BODY_POINTS - 1)));
            let (radius, half_height) = (trigger.get::<f32>("Radius"), trigger.get::<f32>("Height") / 2.0);
            let half_size = trigger.get::<Vec3>("Size").abs() / 2.0;
            match trigger.type_name() {
                "BoxCollider" => half_size != Vec3::ZERO && points.any(|point| point.abs().cmple(half_size).all()),
                "SphereCollider" => points.any(|point| point.length() < radius),
                "CylinderCollider" => points.any(|point| point.xz().length() < radius && point.y.abs() <= half_height),
                "CapsuleCollider" => {
                    let half_axis = (half_height - radius).max(0.0);
                    points.any(|point| point.with_y((point.y.abs() - half_axis).max(0.0)).length() < radius)
                }
                _ => false,
            }
        })
}

/// From a point to the nearest one just inside a box, or to the middle of another shape.
fn towards(trigger: Reader<'_>, point: Vec3) -> Vec3 {
    let global_from_local = trigger.global_matrix() * Mat4::from_translation(trigger.get("Offset"));
    let inside = trigger.get::<Vec3>("Size").abs() * 0.49;
    let nearest = global_from_local.inverse().transform_point3(point).min(inside).max(-inside);
    global_from_local.transform_point3(nearest) - point
}

/// An output of a `ColliderUserTracker`.
pub(super) fn tracked(tracker: Reader<'_>) -> Option<Datum> {
    let count = || tracker.frame.world.users().filter(|user| holds(tracker, *user)).count();
    match tracker.port {
        "IsLocalUserInside" => Some(holds(tracker, tracker.frame.user).into()),
        "IsAnyUserInside" => Some((count() > 0).into()),
        "NumberOfUsersInside" => Some((count() as i32).into()),
        _ => None,
    }
}
