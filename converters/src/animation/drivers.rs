//! One `ValueGradientDriver` for each field.

use glam::{Quat, Vec4, Vec4Swizzles};
use resobridge_bindings::engine::{IField, ValueGradientDriver, ValueGradientDriverPoint};
use resobridge_bindings::{ColorX, EngineType, FieldValue, Handle};
use resobridge_bridge::Context;
use resobridge_scene::animation::Clip;

use super::clock::{Lane, duration};
use super::field::{Field, Kind};
use super::sampling;

/// A field's values over the whole timeline.
pub struct Gradient {
    is_stepped: bool,
    /// Positions from 0 to 1, each greater than the one before.
    pub points: Vec<(f32, Vec4)>,
}

/// `None` if every clip leaves the field at rest.
pub fn gradient(field: &Field<'_>, clips: &[&Clip]) -> Option<Gradient> {
    let is_stepped = sampling::is_stepped(field);
    let sample = if is_stepped { sampling::steps } else { sampling::lines };
    let mut points: Vec<(f32, Vec4)> = Vec::new();
    for (index, clip) in clips.iter().enumerate() {
        let lane = Lane::of(index, clips.len());
        let samples = sample(field, index, duration(clip));
        points.extend(samples.iter().map(|sample| (lane.position(sample.time / duration(clip)), sample.value)));
    }
    let rest = field.rest();
    if points.iter().all(|(_, value)| sampling::is_near(field, *value, rest)) {
        return None;
    }
    drop_repeats(&mut points);
    // Should rounding have brought two points together, the later one keeps its place.
    for index in (1..points.len()).rev() {
        points[index - 1].0 = points[index - 1].0.min(points[index].0.next_down());
    }
    points.retain(|(position, _)| *position >= 0.0);
    if let Some(&(_, value)) = points.last().filter(|(position, _)| *position < 1.0) {
        points.push((1.0, value));
    }
    if field.kind == Kind::Rotation {
        take_the_short_way(&mut points);
    }
    Some(Gradient { is_stepped, points })
}

/// Drops each point between two of the same value, as where clip after clip leaves a field at rest.
fn drop_repeats(points: &mut Vec<(f32, Vec4)>) {
    let value = |index: usize| points.get(index).map(|point| point.1);
    let is_needed = |&index: &usize| index == 0 || value(index - 1) != value(index) || value(index + 1) != value(index);
    *points = (0..points.len()).filter(is_needed).map(|index| points[index]).collect();
}

fn take_the_short_way(points: &mut [(f32, Vec4)]) {
    let mut previous = Vec4::ZERO;
    for (_, rotation) in points {
        if rotation.dot(previous) < 0.0 {
            *rotation = -*rotation;
        }
        previous = *rotation;
    }
}

/// Returns the driver's `Progress`.
pub fn declare(field: &Field<'_>, gradient: &Gradient, context: &mut Context<'_>) -> Handle<IField<f32>> {
    match field.kind {
        Kind::Bool => declare_as(field, gradient, context, |value| value.x != 0.0),
        Kind::Float => declare_as(field, gradient, context, |value| value.x),
        Kind::Float2 => declare_as(field, gradient, context, Vec4::xy),
        Kind::Float3 => declare_as(field, gradient, context, Vec4::xyz),
        Kind::Rotation => declare_as(field, gradient, context, Quat::from_vec4),
        Kind::LinearColor => declare_as(field, gradient, context, |c| ColorX::linear(c.x, c.y, c.z, c.w)),
    }
}

fn declare_as<T: EngineType + FieldValue>(
    field: &Field<'_>,
    gradient: &Gradient,
    context: &mut Context<'_>,
    convert: fn(Vec4) -> T,
) -> Handle<IField<f32>> {
    let point =
        |&(position, value): &(f32, Vec4)| ValueGradientDriverPoint::new().position(position).value(convert(value));
    let driver = ValueGradientDriver::<T>::new()
        .interpolate(!gradient.is_stepped)
        .points(gradient.points.iter().map(point))
        .target(field.member.cast_unchecked::<IField<T>>());
    context.on(field.owner).add(&field.key, driver).member(ValueGradientDriver::<T>::PROGRESS).upcast()
}
