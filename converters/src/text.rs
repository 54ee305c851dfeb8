//! Text becomes a `TextRenderer`, under the key `text`, in the world's default font.

use resobridge_bindings::engine::{TextHorizontalAlignment, TextRenderer, TextVerticalAlignment};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::SourceComponent;
use resobridge_scene::components::{Align, MeshRenderer, Text};

use crate::color::engine_color;

/// About how tall a line of `Size` 1 is.
const LINE_METRES: f32 = 0.1;

struct TextConverter;

register_component_converter!(TextConverter, Rank::BuiltIn);

impl ComponentConverter for TextConverter {
    type Source = Text;

    fn name(&self) -> &str {
        "text"
    }

    fn suppresses(&self, _source: &Text, other: &dyn SourceComponent) -> bool {
        other.downcast::<MeshRenderer>().is_some()
    }

    fn convert(&self, source: &Text, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let mut text = TextRenderer::new()
            .enabled(source.enabled)
            .text(source.text.as_str())
            .parse_rich_text(source.rich)
            .size(source.size / LINE_METRES)
            .color(engine_color(source.color))
            .horizontal_align(horizontal_alignment(source.horizontal))
            .vertical_align(vertical_alignment(source.vertical))
            .line_height(source.line_spacing)
            .bounded(source.bounds.is_some());
        if let Some(size) = source.bounds {
            text = text.bounds_size(size);
        }
        context.add("text", text);
        Ok(())
    }
}

pub fn horizontal_alignment(side: Align) -> TextHorizontalAlignment {
    match side {
        Align::Start => TextHorizontalAlignment::Left,
        Align::End => TextHorizontalAlignment::Right,
        _ => TextHorizontalAlignment::Center,
    }
}

pub fn vertical_alignment(side: Align) -> TextVerticalAlignment {
    match side {
        Align::Start => TextVerticalAlignment::Top,
        Align::End => TextVerticalAlignment::Bottom,
        _ => TextVerticalAlignment::Middle,
    }
}
