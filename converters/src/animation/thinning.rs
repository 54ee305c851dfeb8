//! Close to the fewest points whose straight lines stay near a list of samples.
//!
//! The search goes one point at a time, and keeps the few ends that get furthest with that many points. A point may lie
//! a little outside a bend, so that its lines cross the curve and reach further than chords would.

use glam::Vec4;

use super::field::Kind;

/// How many ends are kept. More would save under 1% of the points.
const ENDS: usize = 6;
/// A line that misses is no proof that longer ones do, so this many more samples are tried.
const SAMPLES_PAST_A_MISS: usize = 2;
/// How far outside a bend a point lies, of what is allowed.
const LEAN: f32 = 0.95;
/// The chord between two unit quaternions that are 30 degrees apart. Wider turns are not known to blend well.
pub const MAX_TURN_CHORD: f32 = 0.261;
/// Times a chord's cube, the most that blending rotations along the chord differs from following the arc.
const BLEND_ERROR: f32 = 0.0165;
/// In a long timeline, rounding alone can be over the tolerance. More points would not help with that.
const MOST_FOR_ROUNDING: f32 = 0.25;

#[derive(Clone, Copy)]
pub struct Sample {
    pub time: f32,
    pub value: Vec4,
}

pub struct Thinning<'a> {
    /// Rotations have the sign that is nearer to the one before.
    pub samples: &'a [Sample],
    pub kind: Kind,
    /// How far a line may be from a sample. For rotations it is a chord.
    pub distance: f32,
    /// By how much the engine's clock and the points' positions may be off.
    pub rounding_seconds: f32,
}

/// The last point of a path.
#[derive(Clone, Copy)]
struct End {
    index: usize,
    value: Vec4,
    /// How many of the path's points are off the curve. Of equal paths, the more exact one wins.
    leaning: u32,
    /// Its place among the ends that have one point less.
    previous: u8,
}

impl Thinning<'_> {
    /// The first and last samples are kept as they are.
    pub fn points(&self) -> Vec<Sample> {
        let mut levels = vec![vec![End { index: 0, value: self.samples[0].value, leaning: 0, previous: 0 }]];
        while let Some(ends) = levels.last().filter(|ends| ends[0].index + 1 < self.samples.len()) {
            levels.push(self.next_ends(ends));
        }
        let mut place = 0;
        let step_back = |ends: &Vec<End>| {
            let end = ends[place];
            place = end.previous.into();
            Sample { time: self.samples[end.index].time, value: end.value }
        };
        let mut points: Vec<Sample> = levels.iter().rev().map(step_back).collect();
        points.reverse();
        points
    }

    /// Those that one more line leads to, furthest first.
    fn next_ends(&self, ends: &[End]) -> Vec<End> {
        let reach = ends.iter().fold(ends[0].index + 1, |known, end| self.reach(end, known));
        let indices = (ends[0].index..self.samples.len().min(reach + 1 + SAMPLES_PAST_A_MISS)).rev().take(2 * ENDS);
        let candidates =
            indices.flat_map(|index| self.values(index).enumerate().map(move |(leans, to)| (index, leans, to)));
        let reached = candidates.filter_map(|(index, leans, value)| {
            let starts = (0..).zip(ends).filter(|(_, from)| self.fits(from, index, value));
            let (previous, from) = starts.min_by_key(|(_, from)| from.leaning)?;
            Some(End { index, value, leaning: from.leaning + leans as u32, previous })
        });
        reached.take(ENDS).collect()
    }

    /// A sample that a line from `from` gets to although the next is missed, or `known` if that is further.
    fn reach(&self, from: &End, mut known: usize) -> usize {
        let gets_to = |index| index < self.samples.len() && self.values(index).any(|to| self.fits(from, index, to));
        let mut step = 1;
        while gets_to(known + step) {
            (known, step) = (known + step, 2 * step);
        }
        while step > 1 {
            step /= 2;
            if gets_to(known + step) {
                known += step;
            }
        }
        known
    }

    /// What a point at a sample may hold: its value, then one outside the bend.
    fn values(&self, index: usize) -> impl Iterator<Item = Vec4> {
        // Weights, colours and the like have ranges that they must not leave.
        let may_lean = matches!(self.kind, Kind::Float3 | Kind::Rotation);
        let leaning = std::iter::once_with(move || {
            let &[before, own, after] =
                self.samples.get(index.checked_sub(1).filter(|_| may_lean)?..)?.first_chunk()?;
            let outwards = (own.value - self.blend(before, after, own.time)).try_normalize()?;
            let room = self.allowed(before, own).min(self.allowed(own, after));
            Some(self.settled(own.value + outwards * room * LEAN))
        });
        std::iter::once(self.samples[index].value).chain(leaning.flatten())
    }

    /// Whether the line from `from` to `value` at the sample `index` is near every sample on its way.
    fn fits(&self, from: &End, index: usize, value: Vec4) -> bool {
        if index <= from.index + 1 {
            return index > from.index;
        }
        let start = Sample { value: from.value, ..self.samples[from.index] };
        let end = Sample { value, ..self.samples[index] };
        if self.kind == Kind::Rotation && start.value.distance(value) > MAX_TURN_CHORD {
            return false;
        }
        let allowed = self.allowed(start, end);
        let is_near = |own: &Sample| self.blend(start, end, own.time).distance(own.value) <= allowed;
        // A line is most often furthest off in its middle.
        is_near(&self.samples[from.index.midpoint(index)]) && self.samples[from.index..=index].iter().all(is_near)
    }

    /// What is left of the distance on the line between two points.
    fn allowed(&self, from: Sample, to: Sample) -> f32 {
        let chord = from.value.distance(to.value);
        let rounding = (chord * self.rounding_seconds / (to.time - from.time)).min(MOST_FOR_ROUNDING * self.distance);
        let blending = if self.kind == Kind::Rotation { BLEND_ERROR * chord * chord * chord } else { 0.0 };
        (self.distance - rounding - blending).max(0.0)
    }

    fn blend(&self, from: Sample, to: Sample, time: f32) -> Vec4 {
        let share = (time - from.time) / (to.time - from.time).max(f32::MIN_POSITIVE);
        self.settled(from.value + (to.value - from.value) * share)
    }

    fn settled(&self, value: Vec4) -> Vec4 {
        if self.kind == Kind::Rotation { value.normalize_or(Vec4::W) } else { value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thinned(kind: Kind, count: usize, height: impl Fn(f32) -> f32) -> Vec<Sample> {
        let sample = |time: f32| Sample { time, value: Vec4::Y * height(time) };
        let samples: Vec<Sample> = (0..=count).map(|index| sample(index as f32 / count as f32)).collect();
        Thinning { samples: &samples, kind, distance: 0.001, rounding_seconds: 0.0 }.points()
    }

    #[test]
    fn straight_stretches_keep_their_exact_ends() {
        let points = thinned(Kind::Float3, 10, |time| (time - 0.5).abs());
        let points: Vec<_> = points.iter().map(|point| (point.time, point.value.y)).collect();
        assert_eq!(points, [(0.0, 0.5), (0.5, 0.0), (1.0, 0.5)]);
    }

    /// A chord of length h misses the parabola t^2 by h^2 / 4, and the best line of that length by half as much.
    #[test]
    fn a_parabola_takes_as_few_lines_as_theory_allows() {
        let lines = |kind| thinned(kind, 1000, |time| time * time).len() - 1;
        assert_eq!((lines(Kind::Float), lines(Kind::Float3)), (16, 12));
    }
}
