//! Works out the rectangles of RectTransforms as uGUI does. Unity saves zeros for whatever a script drives.
//!
//! Widths are settled before heights, since a text's height depends on its width. For each, the sizes that nodes ask
//! for are gathered upwards, and then room is handed out downwards.

mod controls;
mod groups;
mod wishes;

use std::collections::BTreeMap;

use glam::Vec2;
use resobridge_scene::NodeId;
use resobridge_scene::components::Rectangle;

use self::wishes::Wish;
pub(crate) use self::wishes::{LINE_HEIGHT, text_width};
use crate::assets::Assets;
use crate::format::Value;
use crate::hierarchy::Tree;
use crate::prefab::Expanded;

const PREFERRED_SIZE: i64 = 2;

/// A RectTransform.
#[derive(Clone, Copy)]
struct Frame {
    anchor_min: Vec2,
    anchor_max: Vec2,
    pivot: Vec2,
    position: Vec2,
    size_delta: Vec2,
    /// Once it is settled.
    size: Vec2,
    /// Along the axis that is being laid out.
    wish: Wish,
}

struct Layout<'a> {
    expanded: &'a Expanded,
    tree: &'a Tree,
    assets: &'a mut Assets,
    frames: BTreeMap<NodeId, Frame>,
}

/// Fills in the tree's rectangles, and the positions that follow from them.
pub(crate) fn run(expanded: &Expanded, tree: &mut Tree, assets: &mut Assets) {
    let frames = tree.rect_transforms.iter().map(|(node, fields)| (*node, Frame::read(fields))).collect();
    let mut layout = Layout { expanded, tree, assets, frames };
    let nodes: Vec<NodeId> = layout.frames.keys().copied().collect();
    nodes.iter().for_each(|node| layout.drive_parts(*node));
    for axis in 0..2 {
        for &node in nodes.iter().rev() {
            let wish = layout.wish(node, axis);
            layout.change(node, |frame| frame.wish = wish);
            // A parent's group reads this before the parent has a size.
            layout.fit(node, axis, 0.0);
        }
        nodes.iter().for_each(|node| layout.settle(*node, axis));
    }
    for (node, frame) in layout.frames {
        let outer = tree.scene[node].parent().and_then(|parent| tree.rectangles.get(&parent)).copied();
        let anchor = frame.anchor_min + (frame.anchor_max - frame.anchor_min) * frame.pivot;
        let outer = outer.unwrap_or_default();
        let (place, size) = (outer.min + outer.size * anchor + frame.position, frame.size);
        let is_sound = place.is_finite() && (size * frame.pivot).is_finite();
        let (place, size) = if is_sound { (place, size) } else { (Vec2::ZERO, Vec2::ZERO) };
        let position = &mut tree.scene[node].transform.position;
        *position = place.extend(position.z);
        tree.rectangles.insert(node, Rectangle { min: -size * frame.pivot, size });
    }
}

impl Frame {
    fn read(fields: &Value) -> Self {
        let [anchor_min, anchor_max, pivot] =
            ["m_AnchorMin", "m_AnchorMax", "m_Pivot"].map(|name| fields[name].vec2_or(Vec2::splat(0.5)));
        let [position, size_delta] = ["m_AnchoredPosition", "m_SizeDelta"].map(|name| fields[name].vec2_or(Vec2::ZERO));
        Self { anchor_min, anchor_max, pivot, position, size_delta, size: size_delta, wish: Wish::default() }
    }

    fn span(&self, axis: usize, outer: f32) -> f32 {
        (self.anchor_max[axis] - self.anchor_min[axis]) * outer
    }

    fn resize(&mut self, axis: usize, outer: f32, size: f32) {
        self.size_delta[axis] = size - self.span(axis, outer);
    }
}

impl<'a> Layout<'a> {
    /// The node's first enabled script of this name.
    fn script(&self, node: NodeId, name: &str) -> Option<&'a Value> {
        self.tree.script(self.expanded, node, name).map(|id| &self.expanded.objects[id].fields)
    }

    fn change(&mut self, node: NodeId, change: impl FnOnce(&mut Frame)) {
        self.frames.get_mut(&node).map(change);
    }

    fn outer_size(&self, node: NodeId) -> Vec2 {
        let parent = self.tree.scene[node].parent().and_then(|parent| self.frames.get(&parent));
        parent.map_or(Vec2::ZERO, |frame| frame.size)
    }

    fn settle(&mut self, node: NodeId, axis: usize) {
        let outer = self.outer_size(node);
        self.fit(node, axis, outer[axis]);
        self.change(node, |frame| frame.size[axis] = frame.span(axis, outer[axis]) + frame.size_delta[axis]);
        if let Some(fitter) = self.script(node, "AspectRatioFitter").filter(|_| axis == 1) {
            self.change(node, |frame| keep_aspect(frame, fitter, outer));
        }
        self.arrange_children(node, axis);
    }

    fn fit(&mut self, node: NodeId, axis: usize, outer: f32) {
        let fitter = self.script(node, "ContentSizeFitter");
        if let Some(mode @ 1..) = fitter.and_then(|fitter| fitter[["m_HorizontalFit", "m_VerticalFit"][axis]].int()) {
            self.change(node, |frame| {
                frame.resize(axis, outer, if mode == PREFERRED_SIZE { frame.wish.preferred } else { frame.wish.min });
            });
        }
    }
}

fn keep_aspect(frame: &mut Frame, fitter: &Value, outer: Vec2) {
    let shape = Vec2::new(fitter["m_AspectRatio"].float_or(1.0).max(1e-3), 1.0);
    let mode = fitter["m_AspectMode"].int_or(0);
    let height = match mode {
        1 => frame.size.x / shape.x,
        2 => frame.size.y,
        3 => (outer / shape).min_element(),
        4 => (outer / shape).max_element(),
        _ => return,
    };
    frame.size = shape * height;
    if mode >= 3 {
        (frame.anchor_min, frame.anchor_max, frame.position) = (Vec2::ZERO, Vec2::ONE, Vec2::ZERO);
    }
}
