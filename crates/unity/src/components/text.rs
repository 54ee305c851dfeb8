//! TextMesh and TextMeshPro.

use glam::{Quat, Vec2, Vec3};
use resobridge_scene::Transform;
use resobridge_scene::components::{Align, Text};

use super::Component;
use super::canvas::graphics::Writing;
use crate::format::Value;

/// What Unity's built-in font has when the size is left at 0.
const DEFAULT_FONT_SIZE: f32 = 13.0;
pub(super) const ALIGNMENTS: [Align; 3] = [Align::Start, Align::Center, Align::End];

/// `style` has a bit each for bold and italic.
pub(super) fn styled(content: &Value, is_rich: bool, style: &Value) -> Text {
    let mut text = Text::new(content.text());
    text.rich = is_rich || !text.text.contains('<');
    for (_, tag) in [(1, 'b'), (2, 'i')].into_iter().filter(|(bit, _)| style.size() & bit != 0 && text.rich) {
        text.text = format!("<{tag}>{}</{tag}>", text.text);
    }
    text
}

/// From 0 at the start to 1 at the end.
pub(super) fn share_of(align: Align) -> f32 {
    ALIGNMENTS.iter().position(|known| *known == align).unwrap_or(0) as f32 / 2.0
}

pub(super) fn text_mesh_pro_alignment(fields: &Value) -> (Align, Align) {
    let alignment = match fields["m_textAlignment"].int_or(0xFFFF) {
        0xFFFF => fields["m_HorizontalAlignment"].int_or(1) | fields["m_VerticalAlignment"].int_or(256),
        both => both,
    };
    let side = |bits: i64| ALIGNMENTS[[0, 1, 2, 0, 0, 1].get(bits.trailing_zeros() as usize).copied().unwrap_or(0)];
    (side(alignment & 0xFF), side(alignment >> 8))
}

impl Component<'_> {
    fn is_drawn(&self) -> bool {
        self.is_enabled() && self.sibling("MeshRenderer").is_none_or(|renderer| renderer["m_Enabled"].flag_or(true))
    }

    pub(super) fn text_mesh(&mut self) {
        let fields = self.fields;
        let mut text = styled(&fields["m_Text"], fields["m_RichText"].flag_or(true), &fields["m_FontStyle"]);
        let font_size =
            Some(fields["m_FontSize"].float_or(0.0)).filter(|size| *size > 0.0).unwrap_or(DEFAULT_FONT_SIZE);
        let anchor = fields["m_Anchor"].size().min(8);
        text.size = fields["m_CharacterSize"].float_or(1.0) * font_size / 10.0;
        text.color = fields["m_Color"].color();
        (text.horizontal, text.vertical) = (ALIGNMENTS[anchor % 3], ALIGNMENTS[anchor / 3]);
        text.line_spacing = fields["m_LineSpacing"].float_or(1.0);
        text.enabled = self.is_drawn();
        self.add(text);
        if fields["m_Font"].reference().is_some_and(|font| !font.is_built_in()) {
            self.not_converted("font");
        }
    }

    pub(super) fn text_mesh_pro(&mut self) {
        let writing = Writing::of_text_mesh_pro(self.fields);
        let area = writing.area(self.tree.rectangles.get(&self.node).copied().unwrap_or_default());
        let mut text = writing.text;
        (text.size, text.enabled) = (text.size / 10.0, self.is_drawn());
        text.bounds = Some(area.size).filter(|size| writing.wraps && size.min_element() > 0.0);
        // Boxed text is centred on its node, and other text starts at it.
        let corner = Vec2::new(share_of(text.horizontal), 1.0 - share_of(text.vertical));
        let origin = area.min + area.size * if text.bounds.is_some() { Vec2::splat(0.5) } else { corner };
        if origin == Vec2::ZERO {
            self.add(text);
        } else {
            self.add_child("Text box", Transform::new(origin.extend(0.0), Quat::IDENTITY, Vec3::ONE), text);
        }
    }
}
