//! A field's course through one clip, as few points as keep it within its tolerance.

use glam::{Quat, Vec4};
use resobridge_scene::animation::Interpolation;

use super::budget::{MAX_POINTS, TooManyPoints};
use super::clock::Lane;
use super::field::{Field, Kind};
use super::thinning::{MAX_TURN_CHORD, Sample, Thinning};

/// The share of the tolerance that sampling may use. Thinning gets what it leaves of the usable share.
const SAMPLING_SHARE: f32 = 0.2;
const USABLE_SHARE: f32 = 0.95;
/// A curve may stray this many times as far between the places where it was probed.
const BETWEEN_PROBES: f32 = 1.4;
/// How long a jump takes in a driver that interpolates.
const JUMP_SECONDS: f32 = 0.001;
const MAX_HALVINGS: u32 = 9;
/// A long clip is thinned this many samples at a time, which bounds the memory for it.
const STRETCH_SAMPLES: usize = 4096;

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
    samples.dedup_by(|sample, held| error(field, held.value, sample.value) <= USABLE_SHARE);
    samples.push(at(duration));
    samples
}

/// Samples to blend between, the first at 0 and the last at `duration`.
///
/// A clip that stays as good as `before` gets exactly that, so that it can share the points of the clip before it.
pub fn lines(
    field: &Field<'_>,
    clip: usize,
    duration: f32,
    lane: &Lane,
    before: Vec4,
) -> Result<Vec<Sample>, TooManyPoints> {
    let at = |time| Sample { time, value: field.value_at(clip, time) };
    let (mut points, mut stays) = (vec![at(0.0)], true);
    let mut dense = Dense { samples: points.clone(), strayed: 0.0 };
    for pair in key_times(field, clip, duration).windows(2) {
        let (from, to) = (at(pair[0]), at(pair[1]));
        if is_near(field, at(to.time.next_down()).value, to.value) {
            dense.refine(field, &at, [from, to], MAX_HALVINGS);
        } else {
            let before_jump = at(to.time - JUMP_SECONDS.min((to.time - from.time) / 2.0));
            dense.refine(field, &at, [from, before_jump], MAX_HALVINGS);
            dense.samples.push(to);
        }
        if dense.samples.len() >= STRETCH_SAMPLES || to.time == duration {
            let stretch = std::mem::replace(&mut dense, Dense { samples: vec![to], strayed: 0.0 });
            stays &= stretch.samples.iter().all(|sample| is_near(field, before, sample.value));
            points.extend(&stretch.thinned(field, lane.rounding() * duration)[1..]);
            if points.len() > MAX_POINTS {
                return Err(TooManyPoints);
            }
        }
    }
    Ok(if stays { [0.0, duration].map(|time| Sample { time, value: before }).into() } else { points })
}

/// Gives each rotation the sign that is nearer to the one before.
pub fn take_the_short_way<'a>(rotations: impl Iterator<Item = &'a mut Vec4>) {
    let mut previous = Vec4::ZERO;
    for rotation in rotations {
        if rotation.dot(previous) < 0.0 {
            *rotation = -*rotation;
        }
        previous = *rotation;
    }
}

fn key_times(field: &Field<'_>, clip: usize, duration: f32) -> Vec<f32> {
    let keys = field.tracks(clip).flat_map(|track| track.curve.times()).copied();
    let mut times: Vec<f32> = keys.filter(|&time| time > 0.0 && time < duration).chain([0.0, duration]).collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    times
}

/// Samples so close that straight lines follow the curve.
struct Dense {
    samples: Vec<Sample>,
    /// The most that they miss it by, in tolerances.
    strayed: f32,
}

impl Dense {
    fn thinned(mut self, field: &Field<'_>, rounding_seconds: f32) -> Vec<Sample> {
        let tolerance = if field.kind == Kind::Rotation {
            take_the_short_way(self.samples.iter_mut().map(|sample| &mut sample.value));
            field.tolerance / 2.0
        } else {
            self.samples.iter().map(|sample| tolerance_at(field, sample.value)).fold(f32::MAX, f32::min)
        };
        let distance = tolerance * (USABLE_SHARE - BETWEEN_PROBES * self.strayed.min(SAMPLING_SHARE));
        Thinning { samples: &self.samples, kind: field.kind, distance, rounding_seconds }.points()
    }

    /// Adds samples after `from`, up to and including `to`.
    fn refine(&mut self, field: &Field<'_>, at: &impl Fn(f32) -> Sample, [from, to]: [Sample; 2], halvings: u32) {
        let probes = [0.25, 0.5, 0.75].map(|share| at(from.time + (to.time - from.time) * share));
        let strayed = probes.iter().map(|&probe| deviation(field, [from, to], probe)).fold(0.0, f32::max);
        let turns_too_far = field.kind == Kind::Rotation && chord(from.value, to.value) > MAX_TURN_CHORD;
        if halvings == 0 || !(turns_too_far || strayed > SAMPLING_SHARE) {
            self.strayed = self.strayed.max(strayed);
            return self.samples.push(to);
        }
        self.refine(field, at, [from, probes[1]], halvings - 1);
        self.refine(field, at, [probes[1], to], halvings - 1);
    }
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
        // From the chord, which unlike the dot product is precise for small angles.
        Kind::Rotation => 4.0 * (chord(a, b) / 2.0).asin() / field.tolerance,
        _ => a.distance(b) / tolerance_at(field, b),
    }
}

/// Large numbers cannot be told apart as finely.
fn tolerance_at(field: &Field<'_>, value: Vec4) -> f32 {
    field.tolerance.max(value.abs().max_element() * 16.0 * f32::EPSILON)
}

/// Between two rotations, whatever their signs.
fn chord(a: Vec4, b: Vec4) -> f32 {
    a.distance(b).min(a.distance(-b))
}
