//! One `ValueGradientDriver` for each field.

use std::collections::BTreeMap;

use glam::Vec4;
use resobridge_bindings::engine::{IField, ValueGradientDriver};
use resobridge_bindings::{Binding, Handle, Setting, Target};
use resobridge_bridge::Context;
use resobridge_scene::animation::{Animation, Clip};

use super::budget::{MAX_POINTS, TooManyPoints};
use super::clock::{Lane, PROGRESS_KEY, duration};
use super::field::{Field, Kind};
use super::sampling;
use crate::behaviour::parts::{generic, to};

/// A field's values over the whole timeline.
pub struct Gradient {
    pub is_stepped: bool,
    /// Positions from 0 to 1, each greater than the one before.
    pub points: Vec<(f32, Vec4)>,
}

/// `None` if every clip leaves the field at rest.
pub fn gradient(field: &Field<'_>, clips: &[&Clip]) -> Result<Option<Gradient>, TooManyPoints> {
    let is_stepped = sampling::is_stepped(field);
    let rest = field.rest();
    let mut points: Vec<(f32, Vec4)> = Vec::new();
    for (index, clip) in clips.iter().enumerate() {
        let lane = Lane::of(index, clips.len());
        let samples = if is_stepped {
            sampling::steps(field, index, duration(clip))
        } else {
            let before = points.last().map_or(rest, |(_, value)| *value);
            sampling::lines(field, index, duration(clip), &lane, before)?
        };
        points.extend(samples.iter().map(|sample| (lane.position(sample.time / duration(clip)), sample.value)));
        // So that clip after clip cannot fill the memory.
        if points.len() > 2 * MAX_POINTS {
            return Err(TooManyPoints);
        }
    }
    if points.iter().all(|(_, value)| sampling::is_near(field, *value, rest)) {
        return Ok(None);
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
        sampling::take_the_short_way(points.iter_mut().map(|(_, value)| value));
    }
    Ok(Some(Gradient { is_stepped, points }))
}

/// Drops each point between two of the same value, as where clip after clip leaves a field at rest.
fn drop_repeats(points: &mut Vec<(f32, Vec4)>) {
    let value = |index: usize| points.get(index).map(|point| point.1);
    let is_needed = |&index: &usize| index == 0 || value(index - 1) != value(index) || value(index + 1) != value(index);
    *points = (0..points.len()).filter(is_needed).map(|index| points[index]).collect();
}

/// Returns the driver's `Progress`.
pub fn declare(field: &Field<'_>, gradient: &Gradient, context: &mut Context<'_>) -> Handle<IField<f32>> {
    let points = gradient.points.iter().map(|&(position, value)| (position, field.kind.setting(value)));
    let driver = binding((field.kind.type_name(), field.member.target()), points, gradient.is_stepped);
    let slot = context.slot_of(field.home(context));
    context.on(field.owner).add_to(&slot, &field.key, driver).member_named("Progress").cast_unchecked()
}

/// A driver of `target`, which holds values of the type `held`.
pub fn binding(
    (held, target): (&str, &Target),
    points: impl IntoIterator<Item = (f32, Setting)>,
    is_stepped: bool,
) -> Binding {
    let point = |(position, value): (f32, Setting)| {
        Setting::Object(vec![("Position".into(), position.into()), ("Value".into(), value)])
    };
    let points = Setting::List(points.into_iter().map(point).collect());
    generic::<ValueGradientDriver<f32>, _>(
        held,
        [("Interpolate", (!is_stepped).into()), ("Points", points), ("Target", to(target))],
    )
}

/// The drivers of the clips that play by themselves, by the field that each drives.
pub fn drivers_by_field(context: &mut Context<'_>) -> BTreeMap<Target, Target> {
    let mut drivers = BTreeMap::new();
    for &node in context.nodes_with::<Animation>().iter() {
        let fan_out = context.declared(node, PROGRESS_KEY).and_then(|declared| declared.binding().get("Drives"));
        let Some(Setting::List(drives)) = fan_out else { continue };
        for drive in drives {
            let Setting::Reference(Some(progress)) = drive else { continue };
            let Some(driver) = context.declared_as(progress) else { continue };
            if let Some(Setting::Reference(Some(field))) = driver.binding().get("Target") {
                drivers.insert(field.clone(), driver.target());
            }
        }
    }
    drivers
}
