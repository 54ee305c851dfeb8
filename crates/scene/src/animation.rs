//! Clips that change nodes, blendshapes, materials, lights and cameras over time.

use std::sync::Arc;

use glam::{Quat, Vec4};

use crate::link::linked_component;
use crate::{LinkMut, Material, NodeId, SameAssets};

/// The clips of one model. They share a clock, so one plays at a time. Usually on the model's root.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Animation {
    /// In the source's order.
    pub clips: Vec<Clip>,
    /// The names of the clips that play by themselves, whatever the sync's options say. See [`Self::find`].
    pub chosen: Option<Vec<String>>,
}

impl Animation {
    /// These clips.
    pub fn new(clips: Vec<Clip>) -> Self {
        Self { clips, chosen: None }
    }

    /// The materials that its clips change, repeats included.
    pub fn materials(&self) -> impl Iterator<Item = &Arc<Material>> {
        self.clips.iter().flat_map(Clip::materials)
    }
}

linked_component!(
    Animation,
    |animation, visit| {
        for track in animation.clips.iter_mut().flat_map(|clip| &mut clip.tracks) {
            visit(match &mut track.target {
                Target::Node(node, _) => LinkMut::Node(node),
                Target::Material(material, _) => LinkMut::Material(material),
            });
        }
    },
    is_same_animation
);

fn is_same_animation(
    Animation { clips, chosen }: &Animation,
    earlier: &Animation,
    assets: &mut SameAssets<'_>,
) -> bool {
    (chosen, clips.len()) == (&earlier.chosen, earlier.clips.len())
        && clips.iter().zip(&earlier.clips).all(|(own, other)| is_same_clip(own, other, assets))
}

fn is_same_clip(Clip { name, duration, tracks, losses }: &Clip, earlier: &Clip, assets: &mut SameAssets<'_>) -> bool {
    let is_same_track = |(Track { target, curve }, earlier): (&Track, &Track)| {
        let has_same_target = match (target, &earlier.target) {
            (Target::Node(node, property), Target::Node(other, its)) => (node, property) == (other, its),
            (Target::Material(own, property), Target::Material(other, its)) => {
                property == its && assets.material(own, other)
            }
            _ => false,
        };
        has_same_target && (curve.is_clone_of(&earlier.curve) || *curve == earlier.curve)
    };
    (name, duration, losses, tracks.len()) == (&earlier.name, &earlier.duration, &earlier.losses, earlier.tracks.len())
        && tracks.iter().zip(&earlier.tracks).all(is_same_track)
}

/// One motion, such as a walk. It starts at time 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clip {
    /// May be empty, and need not be unique.
    pub name: String,
    /// In seconds.
    pub duration: f32,
    /// At most one for each target. Whatever has none stays at rest.
    pub tracks: Vec<Track>,
    /// What the source animates that these tracks do not. It is reported if the clip is sent.
    pub losses: Vec<String>,
}

impl Clip {
    /// A clip that lasts until its last key.
    pub fn new(name: impl Into<String>, tracks: Vec<Track>) -> Self {
        let duration = tracks.iter().filter_map(|track| track.curve.times.last().copied()).fold(0.0, f32::max);
        Self { name: name.into(), duration, tracks, losses: Vec::new() }
    }

    /// The materials that it changes, repeats included.
    pub fn materials(&self) -> impl Iterator<Item = &Arc<Material>> {
        self.tracks.iter().filter_map(|track| match &track.target {
            Target::Material(material, _) => Some(material),
            Target::Node(..) => None,
        })
    }
}

/// One value's course through a clip.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Track {
    /// What changes.
    pub target: Target,
    /// How it changes.
    pub curve: Curve,
}

impl Track {
    /// `target` follows `curve`.
    pub fn new(target: Target, curve: Curve) -> Self {
        Self { target, curve }
    }

    /// The value at a time in seconds. Rotations turn the short way at a steady rate, and have unit length.
    pub fn value_at(&self, time: f32) -> Vec4 {
        if !matches!(self.target, Target::Node(_, NodeProperty::Rotation)) {
            return self.curve.value_at(time);
        }
        let unit = |value: Vec4| Quat::from_vec4(value.normalize_or(Vec4::W));
        unit(self.curve.evaluate(time, |from, to, share| unit(from).slerp(unit(to), share).into())).into()
    }
}

/// What a track changes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// Something on a node.
    Node(NodeId, NodeProperty),
    /// Something in a material, wherever it is used.
    Material(Arc<Material>, MaterialProperty),
}

/// What can change on a node. A value fills as many of a key's four numbers as it needs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum NodeProperty {
    /// In metres, relative to the parent.
    Position,
    /// A quaternion, relative to the parent.
    Rotation,
    /// Along each axis.
    Scale,
    /// 0 is off, anything else is on.
    Active,
    /// The weight of the blendshape with this name, 1 being full.
    BlendShape(String),
    /// Linear RGB.
    LightColor,
    /// In the unit of the light's own [`Brightness`](crate::components::Brightness).
    LightBrightness,
    /// In metres.
    LightRange,
    /// From one side of the cone to the other, in radians.
    SpotAngle,
    /// From the bottom of a camera's view to its top, in radians.
    FieldOfView,
    /// From the middle of an orthographic camera's view to its top, in metres.
    HalfHeight,
    /// A camera's nearest visible distance.
    NearClip,
    /// A camera's farthest visible distance.
    FarClip,
}

/// What can change in a material.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MaterialProperty {
    /// The number, vector or linear colour with this name.
    Value(String),
    /// The translation in the transform of the texture with this name.
    TextureOffset(String),
    /// The scale in the transform of the texture with this name.
    TextureScale(String),
}

/// How a value gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interpolation {
    /// It holds until the next key.
    Step,
    /// It changes at a steady rate.
    Linear,
    /// A Hermite spline. Each key has three values: the incoming slope per second, the value and the outgoing slope.
    CubicSpline,
}

/// Why keys do not make a [`Curve`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CurveError(String);

/// Values at times. Before the first key and after the last, that key's value holds. Clones share their keys.
#[derive(Clone, Debug, PartialEq)]
pub struct Curve {
    interpolation: Interpolation,
    times: Arc<[f32]>,
    values: Arc<[Vec4]>,
}

impl Curve {
    /// Fails unless there is a key, the times in seconds never go back, all is finite and the counts agree.
    pub fn new(interpolation: Interpolation, times: Vec<f32>, values: Vec<Vec4>) -> Result<Self, CurveError> {
        let expected = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let fault = if times.is_empty() {
            "it has no keys".into()
        } else if values.len() != expected {
            format!("its {} keys need {expected} values, but there are {}", times.len(), values.len())
        } else if !(times.iter().all(|time| time.is_finite()) && values.iter().all(|value| value.is_finite())) {
            "a key is not a finite number".into()
        } else if !times.is_sorted() {
            "its keys are not in order of time".into()
        } else {
            return Ok(Self { interpolation, times: times.into(), values: values.into() });
        };
        Err(CurveError(fault))
    }

    /// What happens between keys.
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation
    }

    /// When the keys are, in seconds.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The value at a time in seconds. For rotations, use [`Track::value_at`].
    pub fn value_at(&self, time: f32) -> Vec4 {
        self.evaluate(time, Vec4::lerp)
    }

    fn is_clone_of(&self, other: &Self) -> bool {
        self.interpolation == other.interpolation
            && Arc::ptr_eq(&self.times, &other.times)
            && Arc::ptr_eq(&self.values, &other.values)
    }

    /// The curve with `linear` applied to its values and slopes, and `offset` added to its values.
    pub(crate) fn mapped(&self, linear: impl Fn(Vec4) -> Vec4, offset: Vec4) -> Self {
        let is_slope = |index: usize| self.interpolation == Interpolation::CubicSpline && index % 3 != 1;
        let map = |(index, &value)| if is_slope(index) { linear(value) } else { linear(value) + offset };
        Self { values: self.values.iter().enumerate().map(map).collect(), ..self.clone() }
    }

    fn evaluate(&self, time: f32, mix: impl Fn(Vec4, Vec4, f32) -> Vec4) -> Vec4 {
        let is_cubic = self.interpolation == Interpolation::CubicSpline;
        let value = |key: usize| self.values[if is_cubic { 3 * key + 1 } else { key }];
        let next = self.times.partition_point(|&key_time| key_time <= time);
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(key);
        }
        let span = self.times[next] - self.times[key];
        let t = (time - self.times[key]) / span;
        if !is_cubic {
            return mix(value(key), value(next), t);
        }
        let (leaving, arriving) = (self.values[3 * key + 2], self.values[3 * next]);
        value(key).lerp(value(next), t * t * (3.0 - 2.0 * t))
            + span * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(interpolation: Interpolation, times: &[f32], values: &[f32]) -> Result<Curve, CurveError> {
        Curve::new(interpolation, times.to_vec(), values.iter().map(|&value| Vec4::splat(value)).collect())
    }

    #[test]
    fn steps_and_lines_hold_their_ends() {
        let sample = |interpolation| {
            let curve = curve(interpolation, &[1.0, 3.0, 3.0], &[10.0, 20.0, 50.0]).unwrap();
            [0.0, 1.0, 2.0, 3.0, 4.0].map(|time| curve.value_at(time).x)
        };
        assert_eq!(sample(Interpolation::Step), [10.0, 10.0, 10.0, 50.0, 50.0]);
        assert_eq!(sample(Interpolation::Linear), [10.0, 10.0, 15.0, 50.0, 50.0]);
    }

    #[test]
    fn a_spline_with_the_slopes_of_a_cubic_is_that_cubic() {
        let cube = curve(Interpolation::CubicSpline, &[1.0, 3.0], &[0.0, 1.0, 3.0, 27.0, 27.0, 0.0]).unwrap();
        for time in [1.25, 2.0, 2.9_f32] {
            assert!((cube.value_at(time).x - time.powi(3)).abs() < 1e-4);
        }
    }

    #[test]
    fn rotations_turn_the_short_way_at_a_steady_rate() {
        let keys = vec![Vec4::W, -Vec4::from(Quat::from_rotation_y(2.0))];
        let curve = Curve::new(Interpolation::Linear, vec![0.0, 1.0], keys).unwrap();
        let turned = Track::new(Target::Node(NodeId::ROOT, NodeProperty::Rotation), curve).value_at(0.25);
        assert!(turned.abs_diff_eq(Quat::from_rotation_y(0.5).into(), 1e-5));
    }

    #[test]
    fn unusable_keys_are_refused() {
        let fault = |times, values| curve(Interpolation::Linear, times, values).unwrap_err().to_string();
        assert!(fault(&[], &[]).contains("no keys"));
        assert!(fault(&[0.0, 1.0], &[0.0]).contains("need 2 values"));
        assert!(fault(&[0.0], &[f32::NAN]).contains("finite"));
        assert!(fault(&[1.0, 0.0], &[0.0, 0.0]).contains("order"));
    }
}
