//! The anchors that sliders, scrollbars and scroll views drive.

use glam::Vec2;
use resobridge_scene::NodeId;

use super::Layout;
use crate::format::Value;

/// The scroll view stretches its viewport and this scrollbar.
const EXPANDS_VIEWPORT: i64 = 2;

impl Layout<'_> {
    pub(super) fn drive_parts(&mut self, node: NodeId) {
        if let Some(slider) = self.script(node, "Slider") {
            let [min, max, value] = ["m_MinValue", "m_MaxValue", "m_Value"].map(|name| slider[name].float_or(0.0));
            let share = if min < max { ((value - min) / (max - min)).clamp(0.0, 1.0) } else { 0.0 };
            self.span_part(node, "Slider", "m_FillRect", [0.0, share]);
            self.span_part(node, "Slider", "m_HandleRect", [share; 2]);
        }
        if let Some(bar) = self.script(node, "Scrollbar") {
            let size = bar["m_Size"].float_or(0.2).clamp(0.0, 1.0);
            let start = bar["m_Value"].float_or(0.0).clamp(0.0, 1.0) * (1.0 - size);
            self.span_part(node, "Scrollbar", "m_HandleRect", [start, start + size]);
        }
        if let Some(view) = self.script(node, "ScrollRect") {
            self.stretch_viewport(node, view);
        }
    }

    fn part(&self, node: NodeId, script: &str, field: &str) -> Option<NodeId> {
        let id = self.tree.script(self.expanded, node, script)?;
        self.tree.node_from(self.expanded, id, field)
    }

    /// Directions are rightwards, leftwards, upwards and downwards.
    fn span_part(&mut self, node: NodeId, script: &str, field: &str, [from, to]: [f32; 2]) {
        let direction = self.script(node, script).map_or(0, |fields| fields["m_Direction"].size().min(3));
        let (axis, ends) = (direction / 2, if direction % 2 == 1 { [1.0 - to, 1.0 - from] } else { [from, to] });
        if let Some(part) = self.part(node, script, field) {
            self.change(part, |frame| {
                (frame.anchor_min, frame.anchor_max) = (Vec2::ZERO, Vec2::ONE);
                [frame.anchor_min[axis], frame.anchor_max[axis]] = ends;
            });
        }
    }

    /// As if its scrollbars were hidden, which they are, since they would not move.
    fn stretch_viewport(&mut self, node: NodeId, view: &Value) {
        let expands = |bar: &str| {
            view[&*format!("m_{bar}ScrollbarVisibility")].int() == Some(EXPANDS_VIEWPORT)
                && view[&*format!("m_{bar}Scrollbar")].reference().is_some()
        };
        let viewport = self.part(node, "ScrollRect", "m_Viewport").filter(|viewport| *viewport != node);
        if let Some(viewport) = viewport.filter(|_| expands("Horizontal") || expands("Vertical")) {
            self.change(viewport, |frame| {
                (frame.anchor_min, frame.anchor_max) = (Vec2::ZERO, Vec2::ONE);
                (frame.position, frame.size_delta) = (Vec2::ZERO, Vec2::ZERO);
            });
        }
    }
}
