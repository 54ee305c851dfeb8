//! Which widgets share a canvas, and where each lies on it.
//!
//! UIX ignores the poses of the slots within a canvas. Position and scale are folded into a widget's rectangle, and one
//! that is turned, mirrored, lifted or moving begins a canvas of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Quat, Vec2};
use resobridge_bridge::Context;
use resobridge_scene::animation::{Animation, NodeProperty, Target};
use resobridge_scene::behaviour::{Billboard, Button, Constraint, Slider};
use resobridge_scene::components::{Content, Grabbable, Graphic, Rectangle, Widget};
use resobridge_scene::{NodeId, Scene};

/// Less depth than this is only there to settle the order of drawing.
const FLAT_WITHIN_METRES: f32 = 0.005;
const UNTURNED_WITHIN_RADIANS: f32 = 0.005;
/// Letters keep their proportions, so a text that is stretched by more than this needs its slot's scale.
const MOST_STRETCH: f32 = 1.1;
/// Looking for overlaps stops here, which leaves the later pictures without a backing.
const MOST_BACKINGS: usize = 64;

#[derive(Clone, Copy)]
pub struct Place {
    pub canvas: NodeId,
    /// Of its node's units, in the canvas's.
    pub scale: Vec2,
    origin: Vec2,
    is_masked: bool,
    /// Something is drawn on or below it, on this canvas.
    pub is_needed: bool,
    /// It is a solid picture with nothing behind it.
    pub is_backing: bool,
    /// Other graphics are drawn over it.
    pub is_covered: bool,
}

impl Place {
    pub fn on_canvas(&self, area: Rectangle) -> Rectangle {
        Rectangle { min: self.origin + area.min * self.scale, size: area.size * self.scale }
    }
}

#[derive(Default)]
pub struct Sheet {
    /// The engine centres a canvas on its slot.
    pub half_size: Vec2,
    /// How many canvases it lies on.
    pub depth: i32,
    pub has_controls: bool,
    /// It begins within another's mask, which does not reach it.
    pub leaves_mask: bool,
    backings: Vec<(NodeId, Rectangle)>,
}

#[derive(Default)]
pub struct Placement {
    pub places: BTreeMap<NodeId, Place>,
    pub canvases: BTreeMap<NodeId, Sheet>,
}

pub fn of(context: &mut Context<'_>) -> Arc<Placement> {
    context.scene_fact(|scene| Arc::new(Placement::of(scene)))
}

impl Placement {
    fn of(scene: &Scene) -> Self {
        let (mut placement, mut covered, moving) = (Self::default(), BTreeSet::new(), moving_nodes(scene));
        let widgets = || scene.nodes().filter_map(|(id, node)| Some((id, node.component::<Widget>()?)));
        for (id, widget) in widgets() {
            let outer = scene[id].parent().and_then(|parent| placement.places.get(&parent)).copied();
            let joined = outer.filter(|_| !moving.contains(&id)).and_then(|outer| within(outer, scene, id, widget));
            let mut place = joined.unwrap_or_else(|| placement.begin(id, outer));
            let sheet = placement.canvases.entry(place.canvas).or_default();
            let is_control = scene[id].component::<Button>().is_some() || scene[id].component::<Slider>().is_some();
            sheet.has_controls |= is_control || widget.scrolls;
            place.is_needed = widget.graphic.is_some() || is_control;
            let own = (widget.mask.is_some() || is_control).then_some(widget.area);
            for area in widget.graphic.iter().map(|graphic| graphic.area).chain(own).filter(|_| !place.is_masked) {
                let area = place.on_canvas(area);
                sheet.half_size = sheet.half_size.max(area.min.abs()).max(area.max().abs());
            }
            place.is_backing = false;
            if let Some(graphic) = &widget.graphic {
                let (area, may_back) = (place.on_canvas(graphic.area), !place.is_masked && is_solid(graphic));
                let behind = sheet.backings_behind(area);
                place.is_backing = may_back && behind.is_empty() && sheet.backings.len() < MOST_BACKINGS;
                sheet.backings.extend(place.is_backing.then_some((id, area)));
                covered.extend(behind);
            }
            if let Some(outer) = outer.filter(|_| place.canvas == id) {
                covered.extend(placement.canvases[&outer.canvas].backings.iter().map(|(node, _)| *node));
            }
            place.is_masked |= widget.mask.is_some();
            placement.places.insert(id, place);
        }
        placement.places.iter_mut().for_each(|(node, place)| place.is_covered = covered.contains(node));
        for (id, _) in widgets().rev() {
            let Place { canvas, is_needed, .. } = placement.places[&id];
            let outer = scene[id].parent().filter(|_| canvas != id).and_then(|up| placement.places.get_mut(&up));
            outer.into_iter().for_each(|outer| outer.is_needed |= is_needed);
        }
        placement
    }

    fn begin(&mut self, canvas: NodeId, outer: Option<Place>) -> Place {
        let depth = outer.map_or(0, |outer| self.canvases[&outer.canvas].depth + 1);
        let leaves_mask = outer.is_some_and(|outer| outer.is_masked);
        self.canvases.insert(canvas, Sheet { depth, leaves_mask, ..Sheet::default() });
        let (is_masked, is_needed, is_backing, is_covered) = Default::default();
        Place { canvas, scale: Vec2::ONE, origin: Vec2::ZERO, is_masked, is_needed, is_backing, is_covered }
    }

    /// The rectangle of the widget's own slot, on its canvas.
    pub fn frame(&self, scene: &Scene, node: NodeId) -> Option<Rectangle> {
        Some(match self.canvases.get(&node) {
            Some(sheet) => Rectangle { min: -sheet.half_size, size: 2.0 * sheet.half_size },
            None => self.places.get(&node)?.on_canvas(scene[node].component::<Widget>()?.area),
        })
    }
}

impl Sheet {
    fn backings_behind(&self, area: Rectangle) -> Vec<NodeId> {
        let overlaps = |other: &Rectangle| area.min.cmplt(other.max()).all() && other.min.cmplt(area.max()).all();
        self.backings.iter().filter(|(_, other)| overlaps(other)).map(|(node, _)| *node).collect()
    }
}

fn is_solid(graphic: &Graphic) -> bool {
    matches!(graphic.content, Content::Picture(_)) && graphic.color.to_linear().w >= 0.5
}

/// Its place on its parent's canvas, if a rectangle there can stand for it.
fn within(outer: Place, scene: &Scene, node: NodeId, widget: &Widget) -> Option<Place> {
    let pose = scene[node].transform;
    let scale = outer.scale * pose.scale.truncate();
    let has_text = widget.graphic.as_ref().is_some_and(|graphic| matches!(graphic.content, Content::Text { .. }));
    let is_stretched = has_text && scale.max_element() > MOST_STRETCH * scale.min_element();
    let depth = || scene.root_from_node(scene[node].parent().unwrap_or(node)).z_axis.length() * pose.position.z.abs();
    let is_lifted = pose.position.z != 0.0 && depth() > FLAT_WITHIN_METRES;
    let is_turned = pose.rotation.angle_between(Quat::IDENTITY) > UNTURNED_WITHIN_RADIANS;
    // Staying inside a mask matters more than depth or proportions.
    let fits = !is_turned && scale.min_element() > 0.0 && (outer.is_masked || !is_stretched && !is_lifted);
    fits.then(|| Place { scale, origin: outer.origin + pose.position.truncate() * outer.scale, ..outer })
}

fn moving_nodes(scene: &Scene) -> BTreeSet<NodeId> {
    let mut moving = BTreeSet::new();
    for (id, node) in scene.nodes() {
        let clips = node.components_of::<Animation>().flat_map(|animation| &animation.clips);
        moving.extend(clips.flat_map(|clip| &clip.tracks).filter_map(|track| match track.target {
            Target::Node(node, NodeProperty::Position | NodeProperty::Rotation | NodeProperty::Scale) => Some(node),
            _ => None,
        }));
        let follows = node.component::<Constraint>().is_some() || node.component::<Billboard>().is_some();
        moving.extend((follows || node.component::<Grabbable>().is_some()).then_some(id));
    }
    moving
}
