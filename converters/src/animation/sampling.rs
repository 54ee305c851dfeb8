//! A field's course through one clip, as few points as keep it within its tolerance.

use glam::{Quat, Vec4};
use resobridge_scene::animation::Interpolation;

use super::field::{Field, Kind};

/// The shares of the tolerance that sampling and thinning may each use. The rest allows for the engine blending
/// rotations in a straight line rather than along the arc.
const SAMPLING_SHARE: f32 = 0.2;
const THINNING_SHARE: f32 = 0.55;
/// Up to this turn between points, those two ways of blending differ by less than 0.04 degrees.
const MAX_TURN_RADIANS: f32 = 30.0_f32.to_radians();
/// How long a jump takes in a driver that interpolates.
const JUMP_SECONDS: f32 = 0.001;
const MAX_HALVINGS: u32 = 9;
/// Thinning takes quadratic time at worst, so it works on stretches of this many samples.
const THINNING_STRETCH: usize = 1024;

#[derive(Clone, Copy)]
pub struct Sample {
    pub time: f32,
    pub value: Vec4,
}

/// Whether the field only ever jumps from one value to the next.
pub fn is_stepped(field: &Field<'_>) -> bool {
    let mut curves = field.inputs.iter().flatten().flatten().map(|track| &track.curve);
    field.kind == Kind::Bool || curves.all(|curve| curve.interpolation() == Interpolation::Step)
}

/// Whether `value` is as good as `wanted`.
pub fn is_near(field: &Field<'_>, value: Vec4, wanted: Vec4) -> bool {
    error(field, value, wanted) <= SAMPLING_SHARE
}

/// Samples to hold until the next, the first at 0 and the last at `duration`.
pub fn steps(field: &Field<'_>, clip: usize, duration: f32) -> Vec<Sample> {
    let at = |time| Sample { time, value: field.value_at(clip, time) };
    let mut samples: Vec<Sample> = key_times(field, clip, duration).into_iter().map(at).collect();
    samples.pop();
    samples.dedup_by_key(|sample| sample.value);
    samples.push(at(duration));
    samples
}

/// Samples to blend between, the first at 0 and the last at `duration`.
pub fn lines(field: &Field<'_>, clip: usize, duration: f32) -> Vec<Sample> {
    let at = |time| Sample { time, value: field.value_at(clip, time) };
    let mut samples = vec![at(0.0)];
    for pair in key_times(field, clip, duration).windows(2) {
        let (from, to) = (at(pair[0]), at(pair[1]));
        if is_near(field, at(to.time.next_down()).value, to.value) {
            refine(field, &at, [from, to], MAX_HALVINGS, &mut samples);
        } else {
            let before_jump = at(to.time - JUMP_SECONDS.min((to.time - from.time) / 2.0));
            refine(field, &at, [from, before_jump], MAX_HALVINGS, &mut samples);
            samples.push(to);
        }
    }
    thin(field, &samples)
}

fn key_times(field: &Field<'_>, clip: usize, duration: f32) -> Vec<f32> {
    let keys = field.tracks(clip).flat_map(|track| track.curve.times()).copied();
    let mut times: Vec<f32> = keys.filter(|&time| time > 0.0 && time < duration).chain([0.0, duration]).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// Adds samples after `from`, up to and including `to`, until straight lines follow the curve.
fn refine(
    field: &Field<'_>,
    at: &impl Fn(f32) -> Sample,
    [from, to]: [Sample; 2],
    halvings: u32,
    out: &mut Vec<Sample>,
) {
    let probes = [0.25, 0.5, 0.75].map(|share| at(from.time + (to.time - from.time) * share));
    let strays = || probes.iter().any(|&probe| deviation(field, [from, to], probe) > SAMPLING_SHARE);
    if halvings == 0 || !(turns_too_far(field, from, to) || strays()) {
        return out.push(to);
    }
    refine(field, at, [from, probes[1]], halvings - 1, out);
    refine(field, at, [probes[1], to], halvings - 1, out);
}

/// The Ramer-Douglas-Peucker algorithm.
fn thin(field: &Field<'_>, samples: &[Sample]) -> Vec<Sample> {
    let last = samples.len() - 1;
    let starts = (0..last).step_by(THINNING_STRETCH).rev();
    let mut pending: Vec<_> = starts.map(|start| (start, last.min(start + THINNING_STRETCH))).collect();
    let mut kept = vec![samples[0]];
    while let Some((start, end)) = pending.pop() {
        let ends = [samples[start], samples[end]];
        let deviations = (start + 1..end).map(|index| (deviation(field, ends, samples[index]), index));
        let split = match deviations.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((worst, index)) if worst > THINNING_SHARE => index,
            Some(_) if turns_too_far(field, ends[0], ends[1]) => start.midpoint(end),
            _ => {
                kept.push(samples[end]);
                continue;
            }
        };
        pending.extend([(split, end), (start, split)]);
    }
    kept
}

/// How far the line between two samples misses a third, in tolerances.
fn deviation(field: &Field<'_>, [from, to]: [Sample; 2], sample: Sample) -> f32 {
    let share = (sample.time - from.time) / (to.time - from.time).max(f32::MIN_POSITIVE);
    let blended = match field.kind {
        Kind::Rotation => Quat::from_vec4(from.value).slerp(Quat::from_vec4(to.value), share).normalize().into(),
        _ => from.value.lerp(to.value, share),
    };
    error(field, blended, sample.value)
}

/// In tolerances.
fn error(field: &Field<'_>, a: Vec4, b: Vec4) -> f32 {
    match field.kind {
        Kind::Rotation => angle_radians(a, b) / field.tolerance,
        // Large numbers cannot be told apart as finely.
        _ => a.distance(b) / field.tolerance.max(b.abs().max_element() * 16.0 * f32::EPSILON),
    }
}

fn turns_too_far(field: &Field<'_>, from: Sample, to: Sample) -> bool {
    field.kind == Kind::Rotation && angle_radians(from.value, to.value) > MAX_TURN_RADIANS
}

/// From the chord, which unlike the dot product is precise for small angles.
fn angle_radians(a: Vec4, b: Vec4) -> f32 {
    4.0 * (a.distance(b).min(a.distance(-b)) / 2.0).asin()
}
