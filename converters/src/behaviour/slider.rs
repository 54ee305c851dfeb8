//! A slider becomes a UIX `Slider<float>` that is kept in step with the state both ways. Unless it is a widget, it gets
//! a small canvas.

use glam::{Quat, Vec2, Vec3};
use resobridge_bindings::engine::{
    Canvas, IField, IValue, Image, LinearMapper2D, RectTransform, SliderDirection, UiUnlitMaterial, ValueCopy, ZWrite,
    uix,
};
use resobridge_bindings::{Binding, ColorX, Handle};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::{Slider, SliderParts};
use resobridge_scene::{NodeId, Transform};

use super::parts::{Bench, ordinal};
use super::report_skipped;
use super::states::Held;
use crate::canvas::{RECT_KEY, placement};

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
            Ok((range, state)) => match &source.parts {
                Some(parts) => declare_on_widget(parts, &state, range, context),
                None => declare(source, &state, range, context),
            },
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

    let slider = with_handle(uix::Slider::new().anchor_offset(Vec2::new(0.0, 0.5)), &handle_rect);
    let slider = add_slider(slider, [min, max, first], &track, context);
    // Only what is drawn can be pointed at, so the track gets a picture that shows nothing.
    track.add("image", Image::new().tint(ColorX::linear(0.0, 0.0, 0.0, 0.0)).interaction_target(true), context);
    tie(&slider, state, &track, context);
}

fn with_handle(slider: uix::Slider<f32>, handle: &Handle<RectTransform>) -> uix::Slider<f32> {
    let slider = slider.handle_anchor_min_drive(handle.member(RectTransform::ANCHOR_MIN));
    slider.handle_anchor_max_drive(handle.member(RectTransform::ANCHOR_MAX))
}

fn add_slider(
    slider: uix::Slider<f32>,
    [min, max, first]: [f32; 3],
    bench: &Bench,
    context: &mut Context<'_>,
) -> Handle<uix::Slider<f32>> {
    let slider = slider.value(first).min(min).max(max).power(1.0).clamp(true).is_pressed(false).is_hovering(false);
    let slider = bench.add("slider", slider, context);
    context.mark_as_state(&slider.member(uix::Slider::<f32>::IS_PRESSED));
    context.mark_as_state(&slider.member(uix::Slider::<f32>::IS_HOVERING));
    slider
}

fn tie(slider: &Handle<uix::Slider<f32>>, state: &Held, bench: &Bench, context: &mut Context<'_>) {
    let both_ways = ValueCopy::<f32>::new().source(Handle::<IField<f32>>::new(state.field.clone())).write_back(true);
    bench.add("copy", both_ways.target(slider.member(uix::Slider::<f32>::VALUE)), context);
}

fn declare_on_widget(parts: &SliderParts, state: &Held, [min, max, first]: [f32; 3], context: &mut Context<'_>) {
    let (along, direction) = match parts.is_vertical {
        true => (Vec2::Y, SliderDirection::Vertical),
        false => (Vec2::X, SliderDirection::Horizontal),
    };
    let middle = (Vec2::ONE - along) / 2.0;
    let at_value = middle + along * (first - min) / (max - min);
    let mut slider =
        uix::Slider::<f32>::new().anchor_offset(middle).slide_direction(direction).integers(parts.is_whole);
    if let Some(handle) = parts.handle.and_then(|handle| anchor(handle, [at_value; 2], context)) {
        slider = with_handle(slider, &handle);
    }
    let bench = Bench::new(context.node_id(), context.slot(), "slider");
    let slider = add_slider(slider, [min, max, first], &bench, context);
    tie(&slider, state, &bench, context);
    // What the engine's own drive for a fill gives across the slider is not known, so a mapper does it.
    if let Some(fill) = parts.fill.and_then(|fill| anchor(fill, [Vec2::ZERO, at_value + middle], context)) {
        let mapper = LinearMapper2D::new().source(Handle::<IValue<f32>>::new(state.field.clone()));
        let mapper = mapper.source_min(min).source_max(max).target_min(2.0 * middle).target_max(Vec2::ONE);
        let mapper = mapper.clamp(true).allow_reverse_mapping(false).target(fill.member(RectTransform::ANCHOR_MAX));
        bench.add("fill", mapper, context);
    }
}

/// Gives a widget these anchors, and the offsets that leave it where it is.
fn anchor(node: NodeId, [min, max]: [Vec2; 2], context: &mut Context<'_>) -> Option<Handle<RectTransform>> {
    let (placement, scene) = (placement::of(context), context.scene());
    let rect = context.declared(node, RECT_KEY)?.handle().filter(|_| !placement.canvases.contains_key(&node))?;
    let (own, outer) = (placement.frame(scene, node)?, placement.frame(scene, scene[node].parent()?)?);
    let anchored = RectTransform::new().anchor_min(min).anchor_max(max);
    let anchored = anchored.offset_min(own.min - outer.min - outer.size * min);
    for (member, setting) in Binding::from(anchored.offset_max(own.max() - outer.min - outer.size * max)).members {
        context.amend(rect.target(), member, setting);
    }
    Some(rect)
}
