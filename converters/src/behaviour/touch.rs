//! The colliders by which a node is clicked or walked into. What reacts has to be on a collider's own slot.

use glam::{Vec2, Vec3};
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{self, BoxCollider, ColliderType, TouchButton};
use resobridge_bridge::Context;
use resobridge_scene::behaviour::{Button, Seat, Slider, Teleporter, WebLink};
use resobridge_scene::components::{Collider, Widget};
use resobridge_scene::{Bounds, Node, NodeId, Scene};

use super::parts::Bench;
use super::space::{Frame, collider_bounds, waits_for_model};
use crate::collider::{COLLIDER_KEY, RENDERER_COLLIDER_KEY};

/// With more, one box around them all saves a button on each.
const MOST_SURFACES: usize = 64;
/// Puts a box just in front of the surfaces that it stands for.
const CLICK_MARGIN_METRES: f32 = 0.005;
/// For a node that shows nothing.
const BARE_CLICK_BOX_METRES: f32 = 0.3;
/// Reaches those who stand on a solid pad, or against a solid gate.
const WALK_MARGIN_METRES: f32 = 0.25;
const BARE_VOLUME_METRES: Vec3 = Vec3::new(1.0, 2.0, 1.0);

/// A bench on each slot by which `node` is clicked. What lies under another clickable node is left to that.
pub fn surfaces(node: NodeId, context: &mut Context<'_>) -> Vec<Bench> {
    let scene = context.scene();
    if scene[node].component::<Widget>().is_some() && scene[node].component::<Button>().is_some() {
        return vec![Bench::new(node, context.slot_of(node), "touch")];
    }
    surfaces_until(node, |below| is_clickable(&scene[below]), context)
}

/// Likewise, down to the nodes that `takes_over` picks.
pub fn surfaces_until(node: NodeId, takes_over: impl Fn(NodeId) -> bool, context: &mut Context<'_>) -> Vec<Bench> {
    let (scene, mut nodes, mut pending) = (context.scene(), Vec::new(), vec![node]);
    while let Some(id) = pending.pop() {
        nodes.push(id);
        pending.extend(scene[id].children().iter().rev().filter(|&&child| !takes_over(child)));
    }
    surfaces_among(node, &nodes, context)
}

/// The surface's one button, which everything on its slot listens to.
pub fn button(surface: &Bench, context: &mut Context<'_>) -> Handle<TouchButton> {
    if surface.has("button", context) {
        return surface.handle("button", context);
    }
    let button = TouchButton::new().accept_remote_touch(true).accept_physical_touch(true);
    let button = surface.add("button", button.is_pressed(false).is_hovering(false), context);
    context.mark_as_state(&button.member(TouchButton::IS_PRESSED));
    context.mark_as_state(&button.member(TouchButton::IS_HOVERING));
    button
}

/// Makes a UIX button the one [`button`] of the context's node.
pub fn widget_button(context: &mut Context<'_>) {
    let button = engine::Button::new().is_pressed(false).is_hovering(false).press_point(Vec2::ZERO);
    let button = Bench::new(context.node_id(), context.slot(), "touch").add("button", button, context);
    context.mark_as_state(&button.member(engine::Button::IS_PRESSED));
    context.mark_as_state(&button.member(engine::Button::IS_HOVERING));
    context.mark_as_state(&button.member(engine::Button::PRESS_POINT));
}

fn is_clickable(node: &Node) -> bool {
    node.component::<Button>().is_some()
        || node.component::<Seat>().is_some()
        || node.component::<WebLink>().is_some()
        || node.component::<Slider>().is_some()
        || node.components_of::<Teleporter>().any(|teleporter| teleporter.is_clicked)
}

fn surfaces_among(top: NodeId, nodes: &[NodeId], context: &mut Context<'_>) -> Vec<Bench> {
    let scene = context.scene();
    let is_solid = |&id: &NodeId| {
        scene[id].components_of::<Collider>().any(|own| own.enabled && !own.is_trigger)
            || context.declared(id, RENDERER_COLLIDER_KEY).is_some()
    };
    let solid: Vec<NodeId> = nodes.iter().copied().filter(is_solid).collect();
    if (1..=MOST_SURFACES).contains(&solid.len()) {
        return solid.into_iter().map(|id| Bench::new(id, context.slot_of(id), "touch")).collect();
    }
    if waits_for_model(top, context) {
        return Vec::new();
    }
    let bare = || Bounds::around([-0.5, 0.5].map(|side| Vec3::splat(side * BARE_CLICK_BOX_METRES)));
    let bounds = Frame::of(scene, top).bounds(scene, nodes).or_else(bare).map(|own| grown(own, CLICK_MARGIN_METRES));
    vec![boxed(top, ("touch box", "Click area"), bounds, ColliderType::Static, context)]
}

/// The bench on the slot that notices users who walk into `node`.
pub fn volume(node: NodeId, context: &mut Context<'_>) -> Bench {
    let scene = context.scene();
    let Some(index) = scene[node].components_of::<Collider>().position(|own| own.is_trigger) else {
        let bounds = volume_bounds(scene, node).filter(|_| !waits_for_model(node, context));
        return boxed(node, ("volume", "Trigger"), bounds, ColliderType::Trigger, context);
    };
    if let Some(own) = context.declared(node, COLLIDER_KEY).filter(|_| index == 0).map(|own| own.target()) {
        context.amend(&own, BoxCollider::CHARACTER_COLLIDER, true.into());
    }
    Bench::new(node, context.slot_of(node), "volume")
}

/// Around the [`volume`] of `node`, in its [`Frame`].
pub fn volume_bounds(scene: &Scene, node: NodeId) -> Option<Bounds> {
    let frame = Frame::of(scene, node);
    if let Some(own) = scene[node].components_of::<Collider>().find(|own| own.is_trigger) {
        return collider_bounds(own).map(|bounds| bounds.transformed(frame.measuring(scene, node)));
    }
    let half = BARE_VOLUME_METRES / 2.0;
    let around_meshes = frame.bounds(scene, &scene.subtree(node)).map(|bounds| grown(bounds, WALK_MARGIN_METRES));
    around_meshes.or_else(|| Bounds::around([-half, half].map(|corner| corner + Vec3::Y * half.y)))
}

fn grown(mut bounds: Bounds, metres: f32) -> Bounds {
    (bounds.min, bounds.max) = (bounds.min - metres, bounds.max + metres);
    bounds
}

fn boxed(
    node: NodeId,
    (key, name): (&str, &str),
    bounds: Option<Bounds>,
    kind: ColliderType,
    context: &mut Context<'_>,
) -> Bench {
    let (scene, own) = (context.scene(), Bench::new(node, context.slot_of(node), key));
    if own.has("slot", context) {
        return Bench::new(node, own.handle("slot", context), format!("{key}/slot"));
    }
    let bench = own.below("slot", name, Frame::of(scene, node).below(scene, node), context);
    // The engine's manual asks for this flag on a teleporter's trigger. A trigger blocks nobody either way.
    let collider = BoxCollider::new().type_(kind).character_collider(kind == ColliderType::Trigger);
    if let Some(bounds) = bounds {
        bench.add("collider", collider.size(bounds.size()).offset(bounds.centre()), context);
    }
    bench
}
