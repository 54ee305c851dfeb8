//! The sizes that a node asks of a layout group or a fitter.

use resobridge_scene::NodeId;

use super::Layout;
use crate::components::canvas::{graphics, units_per_metre};

/// Of Unity's usual fonts, as a multiple of the font size.
pub(crate) const LINE_HEIGHT: f32 = 1.15;

#[derive(Clone, Copy, Default)]
pub(super) struct Wish {
    pub min: f32,
    pub preferred: f32,
    /// Its share of the room that is left over.
    pub flexible: f32,
}

impl Layout<'_> {
    /// The largest that its group and graphic ask for, unless a LayoutElement says otherwise.
    pub(super) fn wish(&mut self, node: NodeId, axis: usize) -> Wish {
        let mut wish = self.group_wish(node, axis);
        wish.preferred = wish.preferred.max(self.graphic_size(node, axis).unwrap_or(0.0));
        if let Some(element) = self.script(node, "LayoutElement") {
            let side = ["Width", "Height"][axis];
            for (own, name) in
                [(&mut wish.min, "Min"), (&mut wish.preferred, "Preferred"), (&mut wish.flexible, "Flexible")]
            {
                *own =
                    Some(element[&*format!("m_{name}{side}")].float_or(-1.0)).filter(|set| *set >= 0.0).unwrap_or(*own);
            }
        }
        Wish { preferred: wish.preferred.max(wish.min), ..wish }
    }

    fn graphic_size(&mut self, node: NodeId, axis: usize) -> Option<f32> {
        if let Some(image) = self.script(node, "Image") {
            let picture = self.assets.sprite(image["m_Sprite"].reference()?, &|| self.tree.scene.path(node)).picture;
            let is_sliced = matches!(image["m_Type"].int(), Some(graphics::SLICED | graphics::TILED));
            let share = if is_sliced { picture.borders[axis] + picture.borders[axis + 2] } else { 1.0 };
            return Some(share * picture.natural_size[axis] * units_per_metre(self.expanded, self.tree, node));
        }
        let legacy = self.script(node, "Text").map(graphics::Writing::of_text);
        let writing =
            legacy.or_else(|| self.script(node, "TextMeshProUGUI").map(graphics::Writing::of_text_mesh_pro))?;
        let (text, margins) = (&writing.text, writing.margins[0] + writing.margins[1]);
        let widths = text.text.split('\n').map(|line| text_width(line, text.rich) * text.size);
        if axis == 0 {
            return Some(widths.fold(0.0, f32::max) + margins.x);
        }
        let room = Some(self.frames.get(&node)?.size.x - margins.x).filter(|room| writing.wraps && *room > 0.0);
        let lines: f32 = widths.map(|width| room.map_or(1.0, |room| (width / room - 1e-3).ceil().max(1.0))).sum();
        Some((1.0 + (lines - 1.0) * text.line_spacing) * LINE_HEIGHT * text.size + margins.y)
    }
}

/// About how wide a line is in a sans-serif font, as a multiple of the font size. Fonts themselves are not read.
pub(crate) fn text_width(line: &str, is_rich: bool) -> f32 {
    let mut is_in_tag = false;
    let shown = line.chars().filter(|letter| {
        let is_hidden = is_rich && (is_in_tag || *letter == '<');
        is_in_tag = is_hidden && *letter != '>';
        !is_hidden
    });
    let width = |letter: char| match letter {
        _ if " !'(),-./:;I[]fijlrt|".contains(letter) => 0.28,
        _ if "%@MWmw".contains(letter) => 0.85,
        'A'..='Z' => 0.68,
        '\u{1100}'.. => 1.0,
        _ => 0.55,
    };
    shown.map(width).sum()
}
