//! The slot that turns a light or camera the way its source points.

use glam::{Quat, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::Slot;
use resobridge_bridge::Context;
use resobridge_scene::Transform;
use resobridge_scene::components::Aim;

const HALF_TURN: Transform = Transform::new(Vec3::ZERO, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0), Vec3::ONE);

/// A slot whose +Z points along `aim`. It is a child, so that the node's own children and animation stay as they are.
pub fn aimed_slot(context: &mut Context<'_>, aim: Aim, key: &str, name: &str) -> Handle<Slot> {
    let node = context.slot();
    if aim == Aim::Backward { context.add_slot(&node, key, name, HALF_TURN) } else { node }
}
