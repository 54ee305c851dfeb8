//! What an Animator's controller plays at the start, and how fast.

use std::rc::Rc;

use resobridge_scene::animation::{Curve, Interpolation};

use super::Assets;
use super::clip::Motion;
use crate::format::{Reference, Value};
use crate::project::Problem;

/// Slower than this, a clip of a second would take a day.
const SLOWEST: f32 = 1e-5;

/// How a state goes through its clip.
#[derive(Clone, Copy)]
pub(crate) enum Pace {
    /// A negative one plays backwards.
    Speed(f32),
    /// It stays at this share of the clip.
    Held(f32),
}

impl Assets {
    /// The first layer's default state, if that has a clip.
    pub fn default_motion(&mut self, mut controller: Reference) -> Result<Option<(Rc<Motion>, Pace)>, Problem> {
        let overrides = self.fields(controller, "AnimatorOverrideController").unwrap_or_default();
        controller = overrides["m_Controller"].reference().unwrap_or(controller);
        let layers = self.fields(controller, "AnimatorController")?;
        let mut state = layers["m_AnimatorLayers"].items().first().cloned().unwrap_or_default();
        for (field, class) in [("m_StateMachine", "AnimatorStateMachine"), ("m_DefaultState", "AnimatorState")] {
            let Some(next) = state[field].reference() else { return Ok(None) };
            state = self.fields(next, class)?;
        }
        let Some(mut clip) = state["m_Motion"].reference() else { return Ok(None) };
        let mut speed = state["m_Speed"].float_or(1.0);
        // A blend tree's first child is what it plays at rest.
        if let Some(child) = self.fields(clip, "BlendTree").unwrap_or_default()["m_Childs"].items().first() {
            clip = child["m_Motion"].reference().unwrap_or(clip);
            speed *= child["m_TimeScale"].float_or(1.0);
        }
        let replaced =
            overrides["m_Clips"].items().iter().find(|pair| pair["m_OriginalClip"].reference() == Some(clip));
        let motion = self.motion(replaced.and_then(|pair| pair["m_OverrideClip"].reference()).unwrap_or(clip))?;
        Ok(Some((motion, pace(&state, speed, &layers["m_AnimatorParameters"]))))
    }
}

fn pace(state: &Value, speed: f32, parameters: &Value) -> Pace {
    let parameter = |field: &str| {
        let name = state[field].text();
        let parameter = parameters.items().iter().find(|parameter| parameter["m_Name"].text() == name)?;
        state[&format!("{field}Active")].flag_or(false).then(|| parameter["m_DefaultFloat"].float_or(0.0))
    };
    let speed = speed * parameter("m_SpeedParameter").unwrap_or(1.0);
    match parameter("m_TimeParameter") {
        Some(share) => Pace::Held(share),
        None if speed.abs() >= SLOWEST && speed.is_finite() => Pace::Speed(speed),
        None => Pace::Held(parameter("m_CycleOffsetParameter").unwrap_or(state["m_CycleOffset"].float_or(0.0))),
    }
}

impl Pace {
    /// How long a clip of `duration` seconds takes.
    pub fn stretch(self, duration: f32) -> f32 {
        if let Self::Speed(speed) = self { duration / speed.abs() } else { 0.0 }
    }

    /// The course of `curve`, which is part of a clip of `duration` seconds.
    pub fn retime(self, curve: &Curve, duration: f32) -> Option<Curve> {
        let keys = curve.times().iter().map(|time| (*time, curve.value_at(*time)));
        let keys: Vec<_> = match self {
            Self::Speed(1.0) => return Some(curve.clone()),
            Self::Held(share) => vec![(0.0, curve.value_at(share * duration))],
            Self::Speed(0.0..) => keys.collect(),
            // Going backwards, a step leads to the value before its key.
            Self::Speed(_) if curve.interpolation() == Interpolation::Step => {
                let times = curve.times().iter().skip(1).copied().chain([duration]);
                let reversed = times.zip(keys).map(|(end, (_, value))| ((duration - end).max(0.0), value));
                reversed.collect::<Vec<_>>().into_iter().rev().collect()
            }
            Self::Speed(_) => keys.rev().map(|(time, value)| (duration - time, value)).collect(),
        };
        let (times, values) = keys.into_iter().map(|(time, value)| (self.stretch(time), value)).unzip();
        Curve::new(curve.interpolation(), times, values).ok()
    }
}
