//! A slider becomes a small UIX canvas, whose `Slider<float>` is kept in step with the state both ways.

use glam::{Quat, Vec2, Vec3};
use resobridge_bindings::engine::{Canvas, IField, Image, RectTransform, UiUnlitMaterial, ValueCopy, ZWrite, uix};
use resobridge_bindings::{ColorX, Handle};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::Transform;
use resobridge_scene::behaviour::Slider;

use super::parts::{Bench, ordinal};
use super::report_skipped;
use super::states::Held;

/// In the canvas's own units.
const SIZE: Vec2 = Vec2::new(300.0, 40.0);
const HANDLE_SIZE: Vec2 = Vec2::new(20.0, 36.0);
const BAR_COLOR: ColorX = ColorX::linear(0.02, 0.02, 0.025, 1.0);
const HANDLE_COLOR: ColorX = ColorX::linear(0.9, 0.9, 0.9, 1.0);

struct SliderConverter;

register_component_converter!(SliderConverter, Rank::BuiltIn);

impl ComponentConverter for SliderConverter {
    type Source = Slider;

    fn name(&self) -> &str {
        "slider"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn convert(&self, source: &Slider, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let state = source.state.as_ref().ok_or_else(|| "its state is not in the scene".to_owned());
        let state = state.and_then(|state| Held::one(state, context));
        match state.and_then(|state| Ok((state.range("cannot have a slider")?, state))) {
            Ok((range, state)) => declare(source, &state, range, context),
            Err(cause) => report_skipped(context.node_id(), cause, context),
        }
        Ok(())
    }
}

/// Each slot's `RectTransform` comes first, or the engine would add one and drop ours.
fn declare(source: &Slider, state: &Held, [min, max, first]: [f32; 3], context: &mut Context<'_>) {
    let own = Bench::new(context.node_id(), context.slot(), format!("slider {}", ordinal(source, context)));
    let pose = Transform::new(Vec3::ZERO, Quat::IDENTITY, Vec3::splat(source.width / SIZE.x));
    let rect = |anchors: [Vec2; 2], reach: Vec2| {
        RectTransform::new().anchor_min(anchors[0]).anchor_max(anchors[1]).offset_min(-reach).offset_max(reach)
    };
    let whole = [Vec2::ZERO, Vec2::ONE];

    let canvas = own.below("canvas", "Slider", pose, context);
    canvas.add("rect", rect(whole, Vec2::ZERO), context);
    canvas.add("canvas", Canvas::new().size(SIZE).accept_remote_touch(true).accept_physical_touch(true), context);
    // Without this, what lies behind the canvas shows through it.
    let backing = UiUnlitMaterial::new().z_write(ZWrite::On).offset_factor(1.0).offset_units(100.0);
    let backing = canvas.add("material", backing, context);
    canvas.add("image", Image::new().tint(BAR_COLOR).material(&backing), context);

    let track = canvas.below("track", "Slider track", Transform::IDENTITY, context);
    track.add("rect", rect(whole, -Vec2::X * HANDLE_SIZE.x / 2.0), context);
    let handle = track.below("handle", "Slider handle", Transform::IDENTITY, context);
    let place = Vec2::new((first - min) / (max - min), 0.5);
    let handle_rect = handle.add("rect", rect([place; 2], HANDLE_SIZE / 2.0), context);
    handle.add("image", Image::new().tint(HANDLE_COLOR), context);

    let slider = uix::Slider::<f32>::new()
        .value(first)
        .min(min)
        .max(max)
        .power(1.0)
        .clamp(true)
        .anchor_offset(Vec2::new(0.0, 0.5))
        .handle_anchor_min_drive(handle_rect.member(RectTransform::ANCHOR_MIN))
        .handle_anchor_max_drive(handle_rect.member(RectTransform::ANCHOR_MAX))
        .is_pressed(false)
        .is_hovering(false);
    let slider = track.add("slider", slider, context);
    context.mark_as_state(&slider.member(uix::Slider::<f32>::IS_PRESSED));
    context.mark_as_state(&slider.member(uix::Slider::<f32>::IS_HOVERING));
    // Only what is drawn can be pointed at, so the track gets a picture that shows nothing.
    track.add("image", Image::new().tint(ColorX::linear(0.0, 0.0, 0.0, 0.0)).interaction_target(true), context);
    let both_ways = ValueCopy::<f32>::new().source(Handle::<IField<f32>>::new(state.field.clone())).write_back(true);
    track.add("copy", both_ways.target(slider.member(uix::Slider::<f32>::VALUE)), context);
}
