//! A widget becomes a UIX `RectTransform`, under the key `widget/rect`, with its graphic under `widget/graphic`.
//!
//! The order counts: the engine adds a `RectTransform` of its own to a slot that has none yet, and a button takes over
//! the tint of an image that is there before it.

mod graphic;
pub mod placement;

use glam::Vec2;
use resobridge_bindings::Handle;
use resobridge_bindings::engine::{
    self, Canvas, Culling, LayoutHorizontalAlignment, LayoutVerticalAlignment, RectTransform, ScrollRect,
};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, register_component_converter};
use resobridge_scene::behaviour::Button;
use resobridge_scene::components::{Content, Graphic, Mask, Rectangle, Widget};
use resobridge_scene::{Diagnostic, Transform};

use self::placement::{Place, Sheet};
use crate::behaviour::touch;

pub const RECT_KEY: &str = "widget/rect";
/// A canvas that lies on another is sorted this much later, which leaves room for the other's own draws.
const SORTING_STEP: i32 = 1000;
const MOST_SORTING_STEPS: i32 = 30;

struct WidgetConverter;

register_component_converter!(WidgetConverter, Rank::BuiltIn);

impl ComponentConverter for WidgetConverter {
    type Source = Widget;

    fn name(&self) -> &str {
        "widget"
    }

    fn convert(&self, source: &Widget, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (placement, scene, node) = (placement::of(context), context.scene(), context.node_id());
        let place = placement.places.get(&node).filter(|place| place.is_needed);
        let Some((place, frame)) = place.zip(placement.frame(scene, node)) else { return Ok(()) };
        match placement.canvases.get(&node) {
            Some(sheet) => begin_canvas(sheet, context),
            None => {
                let outer = scene[node].parent().and_then(|parent| placement.frame(scene, parent));
                context.add(RECT_KEY, rect_within(frame, outer.unwrap_or_default()));
            }
        }
        if context.node().component::<Button>().is_some() {
            touch::widget_button(context);
        }
        declare_graphics(source, place, frame, context);
        if source.scrolls {
            let scroll = ScrollRect::new().normalized_position(Vec2::ZERO);
            let scroll = scroll.horizontal_align(LayoutHorizontalAlignment::Left);
            let scroll = context.add("widget/scroll", scroll.vertical_align(LayoutVerticalAlignment::Top));
            context.mark_as_state(&scroll.member(ScrollRect::NORMALIZED_POSITION));
        }
        Ok(())
    }
}

fn rect_within(area: Rectangle, outer: Rectangle) -> RectTransform {
    let rect = RectTransform::new().anchor_min(Vec2::ZERO).anchor_max(Vec2::ZERO);
    rect.offset_min(area.min - outer.min).offset_max(area.max() - outer.min)
}

fn begin_canvas(sheet: &Sheet, context: &mut Context<'_>) {
    let whole = RectTransform::new().anchor_min(Vec2::ZERO).anchor_max(Vec2::ONE);
    context.add(RECT_KEY, whole.offset_min(Vec2::ZERO).offset_max(Vec2::ZERO));
    let mut canvas = Canvas::new()
        .size(2.0 * sheet.half_size)
        .default_culling(Culling::Off)
        .accept_remote_touch(sheet.has_controls)
        .accept_physical_touch(sheet.has_controls)
        .laser_pass_through(!sheet.has_controls);
    if sheet.depth > 0 {
        canvas = canvas.starting_offset(sheet.depth.min(MOST_SORTING_STEPS) * SORTING_STEP);
    }
    context.add("widget/canvas", canvas);
    if sheet.leaves_mask {
        let message = "it is turned or moves, so the mask around it does not cut it and it does not scroll";
        context.report(Diagnostic::warning("widget-unmasked", message));
    }
}

/// A graphic fills its slot's rectangle, and a slot has only one. Any other goes on a child.
fn declare_graphics(source: &Widget, place: &Place, frame: Rectangle, context: &mut Context<'_>) {
    let fills = |graphic: &Graphic| {
        let area = place.on_canvas(graphic.area);
        area.min.abs_diff_eq(frame.min, 1e-3) && area.size.abs_diff_eq(frame.size, 1e-3)
    };
    let is_shape = |graphic: &Graphic| match source.mask {
        None => true,
        Some(Mask::Graphic { .. }) => graphic.enabled && matches!(graphic.content, Content::Picture(_)),
        Some(_) => false,
    };
    let is_shown = source.mask != Some(Mask::Graphic { is_shown: false });
    let on_own_slot = source.graphic.as_ref().filter(|graphic| fills(graphic) && is_shape(graphic));
    match (on_own_slot, &source.graphic) {
        (Some(graphic), _) => graphic::declare(graphic, place, &context.slot(), context),
        (None, Some(graphic)) if is_shown => {
            let slot = add_first_child(rect_within(place.on_canvas(graphic.area), frame), context);
            graphic::declare(graphic, place, &slot, context);
        }
        _ => {}
    }
    if source.mask.is_some() {
        if on_own_slot.is_none() {
            context.add("widget/mask/shape", engine::Image::new());
        }
        context.add("widget/mask", engine::Mask::new().show_mask_graphic(is_shown && on_own_slot.is_some()));
    }
}

fn add_first_child(rect: RectTransform, context: &mut Context<'_>) -> Handle<engine::Slot> {
    let slot = context.add_slot(&context.slot(), "widget/inner", "Graphic", Transform::IDENTITY);
    context.sort_first(&slot);
    context.add_to(&slot, "widget/inner/rect", rect);
    slot
}
