//! Keeps the points of a model's clips within what a sync and a world can hold.

use resobridge_bridge::Context;
use resobridge_scene::Diagnostic;
use resobridge_scene::animation::Clip;

use super::drivers::{self, Gradient};
use super::field::Field;

/// Each point is an object that the engine synchronises, so more than this make a world slow to join and to save.
const POINT_BUDGET: usize = 20_000;
/// Reading this many back from a world takes a third of the largest reply.
pub const MAX_POINTS: usize = 250_000;
/// The factors on all tolerances that are tried in turn.
const COARSENINGS: [u8; 6] = [1, 2, 4, 8, 16, 32];

/// The gradients would need more points than there is room for.
pub struct TooManyPoints;

/// A field, and the clips that its timeline has.
pub type Course<'a, 'b> = (Field<'a>, Vec<&'b Clip>);

pub struct Fitted<'a> {
    /// Of the fields that leave their rest.
    pub gradients: Vec<(Field<'a>, Gradient)>,
    pub cost: Cost,
}

pub struct Cost {
    pub points: usize,
    coarsening: u8,
}

/// The most exact gradients that have at most `room` points together.
pub fn fit<'a>(mut courses: Vec<Course<'a, '_>>, room: usize) -> Result<Fitted<'a>, TooManyPoints> {
    let tolerances: Vec<f32> = courses.iter().map(|(field, _)| field.tolerance).collect();
    for coarsening in COARSENINGS {
        let mut points = 0;
        let attempt = courses.iter_mut().zip(&tolerances).map(|((field, clips), tolerance)| {
            field.tolerance = tolerance * f32::from(coarsening);
            let gradient = drivers::gradient(field, clips)?;
            points += gradient.as_ref().map_or(0, |own| own.points.len());
            if points > room { Err(TooManyPoints) } else { Ok(gradient) }
        });
        if let Ok(gradients) = attempt.collect::<Result<Vec<_>, _>>() {
            let moving = courses.into_iter().zip(gradients).filter_map(|((field, _), own)| Some((field, own?)));
            return Ok(Fitted { gradients: moving.collect(), cost: Cost { points, coarsening } });
        }
    }
    Err(TooManyPoints)
}

impl Cost {
    pub fn report(&self, context: &mut Context<'_>) {
        let message = match *self {
            Self { points: ..=POINT_BUDGET, coarsening: 1 } => return,
            Self { points, coarsening: 1 } => {
                format!("the clips need {points} points; over {POINT_BUDGET} make a world slow to join and save")
            }
            Self { points, coarsening } => format!(
                "the clips need over the limit of {MAX_POINTS} points, so they get {points}, \
                 and may stray {coarsening} times as far as usual"
            ),
        };
        context.report(Diagnostic::warning("animation-over-budget", message).remedy("choose fewer with --clip"));
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec4;
    use resobridge_bindings::{Handle, Key};
    use resobridge_scene::NodeId;
    use resobridge_scene::animation::{Curve, Interpolation, NodeProperty, Target, Track};

    use super::super::field::Kind;
    use super::*;

    /// The points and the coarsening of one number with a tolerance of 0.001, which has these keys in one second.
    fn cost(interpolation: Interpolation, keys: usize, value: fn(f32) -> f32, room: usize) -> Option<(usize, u8)> {
        let times: Vec<f32> = (0..keys).map(|key| key as f32 / (keys - 1) as f32).collect();
        let values = times.iter().map(|&time| Vec4::X * value(time)).collect();
        let curve = Curve::new(interpolation, times, values).unwrap();
        let clip = Clip::new("", vec![Track::new(Target::Node(NodeId::ROOT, NodeProperty::Position), curve)]);
        let field = Field {
            owner: NodeId::ROOT,
            key: String::new(),
            member: Handle::new(Key(0).into()),
            kind: Kind::Float,
            tolerance: 0.001,
            inputs: vec![vec![clip.tracks.first()]],
            formula: Box::new(|values| values[0].unwrap_or_default()),
        };
        fit(vec![(field, vec![&clip])], room).ok().map(|fitted| (fitted.cost.points, fitted.cost.coarsening))
    }

    /// A chord of length h misses t^2 by h^2 / 4, so an error of 0.00095 takes 17 lines, and four times that takes 9.
    #[test]
    fn tolerances_widen_only_as_far_as_the_room_needs() {
        let parabola = |room| cost(Interpolation::Linear, 1001, |time| time * time, room);
        assert_eq!([parabola(18), parabola(10), parabola(3)], [Some((18, 1)), Some((10, 4)), None]);
    }

    /// Of steps of 0.01, every fourth is needed once an error of 0.03 is allowed.
    #[test]
    fn small_steps_are_joined() {
        let stairs = |room| cost(Interpolation::Step, 101, |time| time, room);
        assert_eq!([stairs(101), stairs(26), stairs(25)], [Some((101, 1)), Some((26, 32)), None]);
    }

    #[test]
    fn a_long_straight_clip_keeps_a_point_for_each_stretch() {
        assert_eq!(cost(Interpolation::Linear, 10_000, |time| time, 100), Some((4, 1)));
    }
}
