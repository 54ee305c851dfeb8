//! TextMesh and TextMeshPro.

use glam::{Quat, Vec2, Vec3};
use resobridge_scene::Transform;
use resobridge_scene::components::{Align, Text};

use super::Component;
use crate::format::Value;

/// What Unity's built-in font has when the size is left at 0.
const DEFAULT_FONT_SIZE: f32 = 13.0;
const WORLD_SPACE: i64 = 2;
const ALIGNMENTS: [Align; 3] = [Align::Start, Align::Center, Align::End];

impl Component<'_> {
    /// `style` has a bit each for bold and italic.
    fn text(&self, content: &Value, is_rich: bool, style: &Value) -> Text {
        let mut text = Text::new(content.text());
        text.rich = is_rich || !text.text.contains('<');
        for (_, tag) in [(1, 'b'), (2, 'i')].into_iter().filter(|(bit, _)| style.size() & bit != 0 && text.rich) {
            text.text = format!("<{tag}>{}</{tag}>", text.text);
        }
        let is_drawn = self.sibling("MeshRenderer").is_none_or(|renderer| renderer["m_Enabled"].flag_or(true));
        text.enabled = self.is_enabled() && is_drawn;
        text
    }

    pub(super) fn text_mesh(&mut self) {
        let fields = self.fields;
        let mut text = self.text(&fields["m_Text"], fields["m_RichText"].flag_or(true), &fields["m_FontStyle"]);
        let font_size =
            Some(fields["m_FontSize"].float_or(0.0)).filter(|size| *size > 0.0).unwrap_or(DEFAULT_FONT_SIZE);
        let anchor = fields["m_Anchor"].size().min(8);
        text.size = fields["m_CharacterSize"].float_or(1.0) * font_size / 10.0;
        text.color = fields["m_Color"].color();
        (text.horizontal, text.vertical) = (ALIGNMENTS[anchor % 3], ALIGNMENTS[anchor / 3]);
        text.line_spacing = fields["m_LineSpacing"].float_or(1.0);
        self.add(text);
        if fields["m_Font"].reference().is_some_and(|font| !font.is_built_in()) {
            self.not_converted("font");
        }
    }

    pub(super) fn text_mesh_pro(&mut self, is_on_canvas: bool) {
        let fields = self.fields;
        let above = self.tree.scene.ancestors(self.node).flat_map(|node| self.components_on(node));
        let canvases: Vec<_> = above.filter(|(class, _)| is_on_canvas && *class == "Canvas").collect();
        if is_on_canvas && canvases.last().is_none_or(|(_, canvas)| canvas["m_RenderMode"].int() != Some(WORLD_SPACE)) {
            return self.not_converted("text on a screen canvas");
        }
        let mut text = self.text(&fields["m_text"], fields["m_isRichText"].flag_or(true), &fields["m_fontStyle"]);
        text.enabled &= canvases.iter().all(|(_, canvas)| canvas["m_Enabled"].flag_or(true));
        let alignment = match fields["m_textAlignment"].int_or(0xFFFF) {
            0xFFFF => fields["m_HorizontalAlignment"].int_or(1) | fields["m_VerticalAlignment"].int_or(256),
            both => both,
        };
        let side = |bits: i64| ALIGNMENTS[[0, 1, 2, 0, 0, 1].get(bits.trailing_zeros() as usize).copied().unwrap_or(0)];
        (text.horizontal, text.vertical) = (side(alignment & 0xFF), side(alignment >> 8));
        text.size = fields["m_fontSize"].float_or(36.0) / if is_on_canvas { 1.0 } else { 10.0 };
        text.color = fields["m_fontColor"].color();
        let mut rectangle = self.tree.rectangles.get(&self.node).copied().unwrap_or_default();
        let [left, top, right, bottom] = ["x", "y", "z", "w"].map(|side| fields["m_margin"][side].float_or(0.0));
        rectangle.min += Vec2::new(left, bottom);
        rectangle.size -= Vec2::new(left + right, top + bottom);
        let wraps = fields["m_enableWordWrapping"].or(&fields["m_TextWrappingMode"]).flag_or(true);
        text.bounds = Some(rectangle.size).filter(|size| wraps && size.min_element() > 0.0);
        // Boxed text is centred on its node, and other text starts at it.
        let share = |align| ALIGNMENTS.iter().position(|known| *known == align).unwrap_or(0) as f32 / 2.0;
        let corner = Vec2::new(share(text.horizontal), 1.0 - share(text.vertical));
        let origin = rectangle.min + rectangle.size * if text.bounds.is_some() { Vec2::splat(0.5) } else { corner };
        if origin == Vec2::ZERO {
            self.add(text);
        } else {
            self.add_child("Text box", Transform::new(origin.extend(0.0), Quat::IDENTITY, Vec3::ONE), text);
        }
    }
}
