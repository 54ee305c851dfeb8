//! uGUI's canvases as widgets. Only those in world space are part of the scene.

mod controls;
pub(crate) mod graphics;

use resobridge_scene::NodeId;
use resobridge_scene::components::{Mask, Widget};

use super::Component;
use crate::hierarchy::Tree;
use crate::prefab::Expanded;

const WORLD_SPACE: i64 = 2;
const USUAL_UNITS_PER_METRE: f32 = 100.0;

pub(super) const WIDGET_SCRIPTS: [&str; 18] = [
    "Button",
    "Dropdown",
    "EventTrigger",
    "Image",
    "InputField",
    "Mask",
    "Outline",
    "RawImage",
    "RectMask2D",
    "ScrollRect",
    "Shadow",
    "Slider",
    "TMP_Dropdown",
    "TMP_InputField",
    "Text",
    "TextMeshProUGUI",
    "Toggle",
    "VRCUrlInputField",
];

/// The scripts that the layout has dealt with, and those that mean nothing without Unity's input.
pub(super) const PASSIVE_SCRIPTS: [&str; 18] = [
    "AspectRatioFitter",
    "CanvasScaler",
    "ContentSizeFitter",
    "EventSystem",
    "GraphicRaycaster",
    "GridLayoutGroup",
    "HorizontalLayoutGroup",
    "LayoutElement",
    "Scrollbar",
    "Selectable",
    "StandaloneInputModule",
    "TMP_SelectionCaret",
    "TMP_SubMesh",
    "TMP_SubMeshUI",
    "ToggleGroup",
    "TouchInputModule",
    "VRCUiShape",
    "VerticalLayoutGroup",
];

/// How many of a canvas's units a sprite of one metre takes.
pub(crate) fn units_per_metre(expanded: &Expanded, tree: &Tree, node: NodeId) -> f32 {
    let scaler = tree.scene.ancestors(node).filter_map(|above| tree.script(expanded, above, "CanvasScaler")).last();
    let stated = scaler.and_then(|id| expanded.objects[id].fields["m_ReferencePixelsPerUnit"].number());
    stated.filter(|units| units.is_normal() && *units > 0.0).unwrap_or(USUAL_UNITS_PER_METRE)
}

/// Gives each RectTransform on or below a canvas in world space an empty widget.
pub(super) fn add_widgets(expanded: &Expanded, tree: &mut Tree) {
    for index in 0..tree.rect_transforms.len() {
        let node = tree.rect_transforms[index].0;
        let outermost = tree.scene.ancestors(node).filter_map(|above| tree.of_class(expanded, above, "Canvas")).last();
        if outermost.is_some_and(|canvas| canvas["m_RenderMode"].int() == Some(WORLD_SPACE)) {
            let area = tree.rectangles.get(&node).copied().unwrap_or_default();
            tree.scene[node].add(Widget::new(area));
        }
    }
}

impl Component<'_> {
    pub(super) fn canvas(&mut self) {
        if self.widget_on(self.node).is_none() {
            self.not_converted("canvas on the screen");
        }
    }

    pub(super) fn widget_script(&mut self, name: &str) {
        if self.widget_on(self.node).is_none() {
            if !self.tree.scene.ancestors(self.node).any(|above| self.class_on(above, "Canvas").is_some()) {
                self.not_converted("UI element outside any canvas");
            }
            return;
        }
        match name {
            "Image" => self.image(),
            "RawImage" => self.raw_image(),
            "Text" => self.writing(graphics::Writing::of_text(self.fields)),
            "TextMeshProUGUI" => self.writing(graphics::Writing::of_text_mesh_pro(self.fields)),
            "Mask" => self.mask(Mask::Graphic { is_shown: self.fields["m_ShowMaskGraphic"].flag_or(true) }),
            "RectMask2D" => self.mask(Mask::Area),
            "Button" => self.ui_button(),
            "Toggle" => self.ui_toggle(),
            "Slider" => self.ui_slider(),
            "ScrollRect" => self.scroll_view(),
            _ => self.not_converted(&format!("{name} of a canvas")),
        }
    }

    fn widget_on(&mut self, node: NodeId) -> Option<&mut Widget> {
        self.tree.scene[node].components_of_mut().next()
    }

    fn mask(&mut self, mask: Mask) {
        let is_enabled = self.is_enabled();
        self.widget_on(self.node).filter(|_| is_enabled).into_iter().for_each(|widget| widget.mask = Some(mask));
    }
}
