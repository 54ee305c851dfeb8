//! Images, raw images and both kinds of text.

use glam::{Vec2, Vec4};
use resobridge_scene::Color;
use resobridge_scene::components::{Content, Graphic, Picture, Rectangle, Text};

use super::units_per_metre;
use crate::assets::sprite::rectangle;
use crate::components::Component;
use crate::components::text::{ALIGNMENTS, share_of, styled, text_mesh_pro_alignment};
use crate::format::Value;
use crate::layout::{LINE_HEIGHT, text_width};

pub(crate) const SLICED: i64 = 1;
pub(crate) const TILED: i64 = 2;
const FILLED: i64 = 3;
const COLOR_TINT: i64 = 1;
/// Resonite's font may run wider than Unity's. A line that must not wrap gets this much more room than it should need.
const SPARE_WIDTH: f32 = 1.5;
/// A text that Unity would cut off shrinks instead, down to this share of its size.
const LEAST_SHARE: f32 = 0.5;

/// A text of either kind.
pub(crate) struct Writing {
    pub text: Text,
    pub wraps: bool,
    /// Left and bottom, then right and top.
    pub margins: [Vec2; 2],
    /// The range that its size is chosen from.
    best_fit: Option<[f32; 2]>,
    is_cut_off: bool,
    has_own_font: bool,
}

impl Writing {
    pub fn of_text(fields: &Value) -> Self {
        let font = &fields["m_FontData"];
        let mut text = styled(&fields["m_Text"], font["m_RichText"].flag_or(true), &font["m_FontStyle"]);
        let cell = font["m_Alignment"].size().min(8);
        (text.horizontal, text.vertical) = (ALIGNMENTS[cell % 3], ALIGNMENTS[cell / 3]);
        (text.size, text.line_spacing) = (font["m_FontSize"].float_or(14.0), font["m_LineSpacing"].float_or(1.0));
        text.color = fields["m_Color"].color();
        let range = [font["m_MinSize"].float_or(10.0), font["m_MaxSize"].float_or(40.0)];
        Self {
            text,
            wraps: !font["m_HorizontalOverflow"].flag_or(false),
            margins: [Vec2::ZERO; 2],
            best_fit: font["m_BestFit"].flag_or(false).then_some(range),
            is_cut_off: !font["m_VerticalOverflow"].flag_or(false),
            has_own_font: font["m_Font"].reference().is_some_and(|font| !font.is_built_in()),
        }
    }

    pub fn of_text_mesh_pro(fields: &Value) -> Self {
        let mut text = styled(&fields["m_text"], fields["m_isRichText"].flag_or(true), &fields["m_fontStyle"]);
        (text.horizontal, text.vertical) = text_mesh_pro_alignment(fields);
        (text.size, text.color) = (fields["m_fontSize"].float_or(36.0), fields["m_fontColor"].color());
        let [left, top, right, bottom] = fields["m_margin"].vec4().into();
        // It saves the size that it chose.
        let range = [fields["m_fontSizeMin"].float_or(18.0), text.size];
        Self {
            text,
            wraps: fields["m_enableWordWrapping"].or(&fields["m_TextWrappingMode"]).flag_or(true),
            margins: [Vec2::new(left, bottom), Vec2::new(right, top)],
            best_fit: fields["m_enableAutoSizing"].flag_or(false).then_some(range),
            is_cut_off: fields["m_overflowMode"].flag_or(false),
            has_own_font: false,
        }
    }

    /// Within its margins.
    pub fn area(&self, outer: Rectangle) -> Rectangle {
        Rectangle { min: outer.min + self.margins[0], size: outer.size - self.margins[0] - self.margins[1] }
    }

    /// UIX always wraps, so the area grows around the point that the text is aligned to.
    fn with_room(&self, area: Rectangle) -> Rectangle {
        let text = &self.text;
        let widest = text.text.split('\n').map(|line| text_width(line, text.rich)).fold(0.0, f32::max) * text.size;
        let is_free = self.best_fit.is_none() && (!self.wraps || widest <= area.size.x && !self.is_cut_off);
        let least = Vec2::new(if is_free { widest * SPARE_WIDTH } else { 0.0 }, text.size * LINE_HEIGHT);
        let least = if self.best_fit.is_some() { Vec2::ZERO } else { least };
        let size = area.size.max(least);
        let fixed_point = Vec2::new(share_of(text.horizontal), 1.0 - share_of(text.vertical));
        Rectangle { min: area.min - (size - area.size) * fixed_point, size }
    }
}

impl Component<'_> {
    fn area(&self) -> Rectangle {
        self.tree.rectangles.get(&self.node).copied().unwrap_or_default()
    }

    pub(super) fn writing(&mut self, writing: Writing) {
        let (area, mut text) = (writing.with_room(writing.area(self.area())), writing.text);
        let shrinking = writing.is_cut_off.then_some([text.size * LEAST_SHARE, text.size]);
        let least_size = writing.best_fit.or(shrinking).map(|[least, most]| {
            text.size = most;
            least.min(most)
        });
        let color = text.color;
        self.show(area, Content::Text { text, least_size }, color);
        if writing.has_own_font {
            self.not_converted("font");
        }
    }

    pub(super) fn raw_image(&mut self) {
        let path = self.tree.scene.path(self.node);
        let mut picture = Picture::new(self.fields["m_Texture"].reference().map(|own| self.assets.texture(own, &path)));
        picture.region = rectangle(&self.fields["m_UVRect"], Vec2::ONE);
        self.show(self.area(), Content::Picture(picture), self.fields["m_Color"].color());
    }

    pub(super) fn image(&mut self) {
        let (fields, mut area) = (self.fields, self.area());
        let sprite =
            fields["m_Sprite"].reference().map(|own| self.assets.sprite(own, &|| self.tree.scene.path(self.node)));
        let mut picture = sprite.map_or_else(|| Picture::new(None), |sprite| sprite.picture);
        let kind = fields["m_Type"].int().filter(|_| picture.texture.is_some());
        let density = fields["m_PixelsPerUnitMultiplier"].float_or(1.0).max(0.01);
        picture.natural_size *= units_per_metre(self.expanded, self.tree, self.node) / density;
        picture.is_tiled = kind == Some(TILED) && picture.borders == Vec4::ZERO && picture.region == Rectangle::UNIT;
        if kind == Some(TILED) && !picture.is_tiled {
            self.approximated("a tiled image with borders, or from a sheet, is stretched");
        }
        if !matches!(kind, Some(SLICED | TILED)) {
            picture.borders = Vec4::ZERO;
            picture.keeps_aspect = kind.is_some() && fields["m_PreserveAspect"].flag_or(false);
        } else if picture.borders != Vec4::ZERO && !fields["m_FillCenter"].flag_or(true) {
            picture.texture = picture.texture.take().map(|texture| crate::assets::sprite::hollow(texture, &picture));
        }
        if let Some(part) = self.filled_part().filter(|_| kind == Some(FILLED)) {
            (area, picture.region) = (area.part(part), picture.region.part(part));
        }
        self.show(area, Content::Picture(picture), fields["m_Color"].color());
    }

    /// `None` for all of it. A slider's fill is cut by the slider.
    fn filled_part(&mut self) -> Option<Rectangle> {
        let amount = self.fields["m_FillAmount"].float_or(1.0).max(0.0);
        let mut sliders = self.tree.scene.ancestors(self.node).filter_map(|above| self.script_on(above, "Slider"));
        let is_fill = sliders.any(|id| self.node_from(id, "m_FillRect") == Some(self.node));
        drop(sliders);
        if amount >= 1.0 || is_fill || self.fields["m_Type"].int() != Some(FILLED) {
            return None;
        }
        let (mut part, method) = (Rectangle::UNIT, self.fields["m_FillMethod"].size());
        if method > 1 && amount > 0.0 {
            self.approximated("an image that is filled round its centre is shown whole");
            return None;
        }
        part.size[method % 2] = amount;
        part.min[method % 2] = if self.fields["m_FillOrigin"].flag_or(false) { 1.0 - amount } else { 0.0 };
        Some(part)
    }

    fn show(&mut self, area: Rectangle, content: Content, color: Color) {
        let (Color::Srgb(own) | Color::Linear(own)) = color else { return };
        let above = || self.tree.scene.ancestors(self.node);
        let is_canvas_on =
            above().filter_map(|id| self.class_on(id, "Canvas")).all(|own| own["m_Enabled"].flag_or(true));
        let mut graphic = Graphic::new(area, content);
        graphic.color = Color::Srgb(own * self.control_tint() * Vec4::ONE.with_w(self.group_alpha()));
        graphic.is_touchable = self.fields["m_RaycastTarget"].flag_or(true);
        // Unity draws nothing in a rectangle that is flat or inside out.
        graphic.enabled = self.is_enabled() && is_canvas_on && area.size.min_element() >= 0.0;
        if self.fields["m_Material"].reference().is_some_and(|material| !material.is_built_in()) {
            self.approximated("a UI element is drawn without its material");
        }
        self.widget_on(self.node).into_iter().for_each(|widget| widget.graphic = Some(graphic.clone()));
    }

    fn group_alpha(&self) -> f32 {
        let groups = self.tree.scene.ancestors(self.node).filter_map(|above| self.class_on(above, "CanvasGroup"));
        let mut alpha = 1.0;
        for group in groups.filter(|group| group["m_Enabled"].flag_or(true)) {
            alpha *= group["m_Alpha"].float_or(1.0);
            if group["m_IgnoreParentGroups"].flag_or(false) {
                break;
            }
        }
        alpha
    }

    /// The colour that a control at rest gives its graphic.
    fn control_tint(&self) -> Vec4 {
        let scripts = self.tree.scene.ancestors(self.node).flat_map(|above| &self.tree.components[above.index()]);
        let tint = scripts.copied().find_map(|id| {
            let control = &self.expanded.objects[id].fields;
            let is_ours = self.expanded.follow(id, &control["m_TargetGraphic"]) == Some(self.id);
            let name = if control["m_Interactable"].flag_or(true) { "m_NormalColor" } else { "m_DisabledColor" };
            let tints =
                is_ours && control["m_Transition"].int() == Some(COLOR_TINT) && control["m_Enabled"].flag_or(true);
            let colors = &control["m_Colors"];
            tints.then(|| (colors[name].rgba_or(Vec4::ONE) * colors["m_ColorMultiplier"].float_or(1.0)).min(Vec4::ONE))
        });
        tint.unwrap_or(Vec4::ONE)
    }
}
