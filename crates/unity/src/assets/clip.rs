//! Animation clips, from `.anim` files and from models. They name what they move by its path below the Animator.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glam::{EulerRot, Quat, Vec3, Vec4};
use resobridge_scene::Color;
use resobridge_scene::animation::{Curve, Interpolation, NodeProperty};

use super::Assets;
use crate::format::{Reference, Value};
use crate::limits::Budget;
use crate::project::Problem;

pub(crate) const ALL_ANIMATION: &str = "the scene's animation";
const SAMPLES_PER_SECOND: f32 = 30.0;
const MAX_SAMPLES_BETWEEN_KEYS: f32 = 256.0;

/// From Unity's numbers to the scene model's.
type Conversion = fn(Vec4) -> Vec4;

#[derive(Default)]
pub(crate) struct Motion {
    pub name: String,
    pub duration: f32,
    pub loops: bool,
    pub tracks: Vec<(String, NodeProperty, Curve)>,
    /// Only an avatar's menu can use these and the swaps. They are among the losses too.
    pub others: Vec<FloatCurve>,
    pub swaps: Vec<Swap>,
    pub losses: BTreeSet<String>,
}

pub(crate) struct FloatCurve {
    pub path: String,
    pub class: i64,
    pub attribute: String,
    pub curve: Curve,
}

/// The materials of one slot, each from its time on.
pub(crate) struct Swap {
    pub path: String,
    pub slot: usize,
    pub keys: Vec<(f32, Option<Reference>)>,
}

impl Assets {
    pub fn motion(&mut self, clip: Reference) -> Result<Rc<Motion>, Problem> {
        if let Some(known) = self.clips.get(&clip) {
            return known.clone();
        }
        let motion = self.file_of(clip).and_then(|file| match &file.model {
            Some(model) => model.motion(clip.id).ok_or_else(|| self.lacks(file.key, "AnimationClip")),
            None => {
                let fields = self.fields(clip, "AnimationClip")?;
                serialized(&fields, &mut self.keys).map_err(|cause| self.project.broken(file.key, cause))
            }
        });
        self.clips.entry(clip).or_insert(motion.map(Rc::new)).clone()
    }
}

pub(crate) fn rotation_from_euler(degrees: Vec3) -> Quat {
    let radians = degrees.map(f32::to_radians);
    Quat::from_euler(EulerRot::YXZ, radians.y, radians.x, radians.z)
}

fn serialized(fields: &Value, budget: &mut Budget) -> Result<Motion, String> {
    let settings = &fields["m_AnimationClipSettings"];
    let (name, loops) = (fields["m_Name"].text().into(), settings["m_LoopTime"].flag_or(false));
    let loops = loops || fields["m_WrapMode"].int() == Some(2);
    let mut motion = Motion { name, loops, duration: settings["m_StopTime"].float_or(0.0), ..Motion::default() };
    let curves = fields.fields().iter().flat_map(|(_, list)| list.items());
    let pairs = curves.flat_map(|curve| curve["curve"]["m_Curve"].items().array_windows());
    let spans = pairs.map(|[from, to]| to["time"].float_or(0.0) - from["time"].float_or(0.0));
    budget.spend(ALL_ANIMATION, spans.map(|span| sample_count(span) as usize).sum())?;
    let keep = |value| value;
    let from_euler = |value: Vec4| rotation_from_euler(value.truncate()).into();
    let transforms: [(_, _, Conversion); 4] = [
        ("m_PositionCurves", NodeProperty::Position, keep),
        ("m_RotationCurves", NodeProperty::Rotation, keep),
        ("m_EulerCurves", NodeProperty::Rotation, from_euler),
        ("m_ScaleCurves", NodeProperty::Scale, keep),
    ];
    for (list, property, convert) in transforms {
        fields[list].items().iter().for_each(|curve| motion.add(curve, property.clone(), convert));
    }
    let floats = fields["m_FloatCurves"].items();
    let colors = light_colors(floats);
    colors.values().for_each(|curve| motion.add(curve, NodeProperty::LightColor, |rgb| Color::Srgb(rgb).to_linear()));
    for curve in floats {
        match (curve["classID"].int_or(0), curve["attribute"].text()) {
            (108, channel) if channel.starts_with("m_Color.") && colors.contains_key(curve["path"].text()) => {}
            (1, "m_IsActive") => motion.add(curve, NodeProperty::Active, keep),
            (108, "m_Intensity") => motion.add(curve, NodeProperty::LightBrightness, keep),
            (108, "m_Range") => motion.add(curve, NodeProperty::LightRange, keep),
            (108, "m_SpotAngle") => motion.add(curve, NodeProperty::SpotAngle, |angle| angle.map(f32::to_radians)),
            (95, _) => drop(motion.losses.insert("humanoid muscles and Animator parameters".into())),
            (class, attribute) => match attribute.strip_prefix("blendShape.") {
                Some(shape) => motion.add(curve, NodeProperty::BlendShape(shape.into()), |weight| weight / 100.0),
                None => {
                    let path = curve["path"].text();
                    motion.losses.insert(format!("{attribute} of {path:?}"));
                    let other = |curve| FloatCurve { path: path.into(), class, attribute: attribute.into(), curve };
                    let sampled = motion.sampled(curve, attribute == "m_Enabled", keep);
                    motion.others.extend(sampled.map(other));
                }
            },
        }
    }
    motion.swaps = fields["m_PPtrCurves"].items().iter().filter_map(swap).collect();
    motion.duration = motion.swaps.iter().flat_map(|swap| &swap.keys).fold(motion.duration, |end, key| end.max(key.0));
    for (list, what) in [("m_PPtrCurves", "swapped assets"), ("m_CompressedRotationCurves", "compressed rotations")] {
        motion.losses.extend((!fields[list].items().is_empty()).then(|| what.into()));
    }
    Ok(motion)
}

fn swap(curve: &Value) -> Option<Swap> {
    let slot = curve["attribute"].text().strip_prefix("m_Materials.Array.data[")?.strip_suffix(']')?.parse().ok()?;
    let keys = curve["curve"].items().iter().map(|key| (key["time"].float_or(0.0), key["value"].reference())).collect();
    Some(Swap { path: curve["path"].text().into(), slot, keys })
}

/// Unity has a curve for each channel. These are joined, by their path, where their keys are at the same times.
fn light_colors(curves: &[Value]) -> BTreeMap<&str, Value> {
    let lights = curves.iter().filter(|curve| curve["classID"].int() == Some(108));
    let keys: BTreeMap<_, _> =
        lights.map(|own| ((own["path"].text(), own["attribute"].text()), own["curve"]["m_Curve"].items())).collect();
    let joined = |path: &str| {
        let [red, green, blue] = ["m_Color.r", "m_Color.g", "m_Color.b"].map(|name| keys.get(&(path, name)).copied());
        let channels = [red?, green?, blue?];
        let times = channels.map(|keys| keys.iter().map(|key| key["time"].number()).collect::<Vec<_>>());
        let key = |index: usize| {
            let rgb = |name| (name, Value::from_axes(&channels.map(|keys| keys[index][name].number().unwrap_or(0.0))));
            Value::map([("time", channels[0][index]["time"].clone()), rgb("inSlope"), rgb("value"), rgb("outSlope")])
        };
        let keys = times.iter().all(|own| *own == times[0]).then(|| (0..times[0].len()).map(key).collect())?;
        Some(Value::map([("path", Value::Text(path.into())), ("curve", Value::map([("m_Curve", Value::List(keys))]))]))
    };
    keys.keys().filter(|(_, name)| *name == "m_Color.r").filter_map(|(path, _)| Some((*path, joined(path)?))).collect()
}

fn sample_count(span: f32) -> f32 {
    (span * SAMPLES_PER_SECOND).ceil().clamp(1.0, MAX_SAMPLES_BETWEEN_KEYS)
}

impl Motion {
    fn add(&mut self, source: &Value, property: NodeProperty, convert: Conversion) {
        let curve = self.sampled(source, property == NodeProperty::Active, convert);
        self.tracks.extend(curve.map(|curve| (source["path"].text().into(), property, curve)));
    }

    /// Samples the Hermite keys: one axis can step while another glides, and Euler angles must be mixed as angles.
    fn sampled(&mut self, source: &Value, is_switch: bool, convert: Conversion) -> Option<Curve> {
        let numbers = |value: &Value| match value.number() {
            Some(number) => Vec4::new(number, 0.0, 0.0, 0.0),
            None => ["x", "y", "z", "w"].map(|axis| value[axis].number().unwrap_or(0.0)).into(),
        };
        let keys = source["curve"]["m_Curve"].items().iter();
        let keys: Vec<_> = keys
            .map(|key| (key["time"].float_or(0.0), ["inSlope", "value", "outSlope"].map(|n| numbers(&key[n]))))
            .collect();
        let mut samples = Vec::new();
        for pair in keys.windows(2) {
            let ((start, [_, from, leaving]), (end, [arriving, to, _])) = (pair[0], pair[1]);
            let (span, glides) = (end - start, (leaving + arriving).is_finite_mask());
            let count = if is_switch { 1.0 } else { sample_count(span) };
            let last = count as usize + usize::from(!glides.all() && !is_switch);
            for t in (0..last).map(|sample| sample as f32 / count) {
                let bend = span * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t);
                let value = Vec4::select(glides, from.lerp(to, t * t * (3.0 - 2.0 * t)) + bend, from);
                samples.push(((start + span * t).min(end), convert(value)));
            }
        }
        samples.extend(keys.last().map(|(time, [_, value, _])| (*time, convert(*value))));
        let (times, values): (Vec<f32>, _) = samples.into_iter().unzip();
        let (path, end) = (source["path"].text(), times.last().copied().unwrap_or(0.0));
        match Curve::new(if is_switch { Interpolation::Step } else { Interpolation::Linear }, times, values) {
            Ok(curve) => {
                self.duration = self.duration.max(end);
                Some(curve)
            }
            Err(cause) => {
                self.losses.insert(format!("a curve of {path:?} ({cause})"));
                None
            }
        }
    }
}
