//! The components that drive members, and what they do with a write to those.

use glam::{Quat, Vec2, Vec3, Vec4};
use resobridge_link::Value;

use super::kinds::Output;
use super::numbers::{blend, clamp, distance, partwise, unit, wrapped};
use super::{Change, Datum, Reader, canvases, constraints, playback, space, variables};

/// What `UseApproximateComparison` lets pass. The engine's own margin is unknown.
const NEARLY_ZERO: f64 = 1e-6;

/// From the distance that is left and `Speed` times the seconds that passed, the share of that distance to go.
pub(super) type Ease = fn(f64, f64) -> f64;

pub(super) fn driver(name: &str) -> Option<Output> {
    Some(match name {
        "Panner1D" | "Panner2D" | "Panner3D" | "Panner4D" => pan,
        "Spinner" => spin,
        "ValueGradientDriver" => |own| gradient(own, own.get("Progress")),
        "ValueMultiDriver" => |own| Some(own.datum("Value")),
        "ReferenceMultiDriver" => |own| Some(own.datum("Reference")),
        "ValueCopy" | "ReferenceCopy" => |own| Some(own.target("Source")?.value()),
        "ValueDriver" => |own| Some(own.target("ValueSource")?.value()),
        "BooleanValueDriver" => |own| Some(own.datum(if own.flag("State") { "TrueValue" } else { "FalseValue" })),
        "BooleanReferenceDriver" | "BooleanAssetDriver" => {
            |own| Some(own.datum(if own.flag("State") { "TrueTarget" } else { "FalseTarget" }))
        }
        "ValueMultiplexer" => |own| Some(chosen(own, "Values")?.value()),
        "ReferenceMultiplexer" => |own| Some(chosen(own, "References")?.value()),
        "AssetMultiplexer" => |own| Some(chosen(own, "Assets")?.value()),
        "ValueEqualityDriver" => |own| equality(own, "TargetValue"),
        "ReferenceEqualityDriver" => |own| equality(own, "TargetReference"),
        "MultiBoolConditionDriver" => conditions,
        "LinearMapper1D" | "LinearMapper2D" | "LinearMapper3D" | "LinearMapper4D" => map,
        "Float2Driver" => |own| Some(Vec2::from(gather(own, ["X", "Y"])).into()),
        "Float3Driver" => |own| Some(Vec3::from(gather(own, ["X", "Y", "Z"])).into()),
        "Float4Driver" => |own| Some(Vec4::from(gather(own, ["X", "Y", "Z", "W"])).into()),
        "ValueUserOverride" => {
            |own| Some(own.frame.own().overrides.get(&own.key).cloned().unwrap_or_else(|| own.datum("Default")))
        }
        "PlaybackPositionDriver" => playback::driven_position,
        "DynamicValueVariableDriver" => |own| Some(variables::read(own).unwrap_or_else(|| own.datum("DefaultValue"))),
        "UIX.Slider" => canvases::handle_anchor,
        "VirtualParent" => constraints::virtual_parent,
        "CopyGlobalTransform" | "CopyGlobalScale" => constraints::copy_global,
        "LookAt" => constraints::look_at,
        "LookAtUser" => constraints::look_at_user,
        _ => return None,
    })
}

pub(super) fn easer(name: &str) -> Option<Ease> {
    Some(match name {
        "ConstantLerpValue" => |left, pace| pace / left,
        "SmoothValue" => |_, pace| 1.0 - (-pace).exp(),
        _ => return None,
    })
}

/// What becomes of a write to a member that `own` drives. With most drivers it is lost.
pub(super) fn write_back(own: Reader<'_>, datum: Datum) -> Option<Change> {
    match own.type_name() {
        "ValueCopy" | "ReferenceCopy" if own.flag("WriteBack") => Some(Change::Set(own.target("Source")?.key, datum)),
        "ValueMultiplexer" if own.flag("AllowWriteBack") => Some(Change::Set(chosen(own, "Values")?.key, datum)),
        "ConstantLerpValue" | "SmoothValue" if own.flag("WriteBack") => {
            Some(Change::SetMember(own.key, "TargetValue", datum))
        }
        "LinearMapper1D" if own.flag("AllowReverseMapping") => {
            let share = share_of(own, datum.get::<f32>().into(), ["TargetMin", "TargetMax"]);
            Some(Change::Set(own.target("Source")?.key, blend(own.datum("SourceMin"), own.datum("SourceMax"), share)))
        }
        "ValueUserOverride" if own.flag("CreateOverrideOnWrite") => Some(Change::Override(own.key, datum)),
        "PlaybackPositionDriver" if own.flag("WriteBack") => {
            playback::seek(own.target("Source")?, datum.get::<f32>().into(), own.flag("UseNormalizedPosition"))
        }
        _ => None,
    }
}

fn pan(own: Reader<'_>) -> Option<Datum> {
    let turns_back = own.flag("PingPong");
    let settings = ["_speed", "_preOffset", "_repeat", "_offset"].map(|name| own.datum(name));
    partwise(settings, |[speed, phase, repeat, offset]| {
        let travelled = own.frame.seconds * speed + phase;
        if !(repeat > 0.0 && repeat.is_finite()) {
            return travelled + offset;
        }
        let within = travelled.rem_euclid(repeat);
        let is_returning = turns_back && travelled.rem_euclid(2.0 * repeat) >= repeat;
        offset + if is_returning { repeat - within } else { within }
    })
}

fn spin(own: Reader<'_>) -> Option<Datum> {
    let degrees = own.get::<Vec3>("_speed").as_dvec3() * own.frame.seconds % 360.0;
    Some((own.rotation("_offset") * space::from_euler(degrees.as_vec3())).into())
}

/// The points must be in order.
pub(super) fn gradient(own: Reader<'_>, progress: f32) -> Option<Datum> {
    let points = own.list_keys("Points");
    let point = |index: usize| points.get(index).map(|key| own.frame.at(*key));
    let passed = points.partition_point(|key| own.frame.at(*key).get::<f32>("Position") <= progress);
    let before = point(passed.saturating_sub(1))?;
    let Some(after) = point(passed).filter(|_| passed > 0 && own.flag("Interpolate")) else {
        return Some(before.datum("Value"));
    };
    let start = before.number("Position");
    let share = (f64::from(progress) - start) / (after.number("Position") - start);
    let (from, to) = (before.datum("Value"), after.datum("Value"));
    if own.frame.blends_linearly && matches!(from.value(), Some(Value::FloatQ(_))) {
        let line = partwise([from, to], |[from, to]| from + (to - from) * share)?;
        return Some(unit(line.get::<Quat>()).into());
    }
    Some(blend(from, to, share))
}

fn chosen<'a>(own: Reader<'a>, list: &str) -> Option<Reader<'a>> {
    wrapped(own.list(list), own.get("Index"))
}

fn equality(own: Reader<'_>, compared: &str) -> Option<Datum> {
    let (value, reference) = (own.target(compared)?.value(), own.datum("Reference"));
    let is_near =
        own.flag("UseApproximateComparison") && distance(&value, &reference).is_some_and(|by| by < NEARLY_ZERO);
    Some(((value == reference || is_near) != own.flag("Invert")).into())
}

fn conditions(own: Reader<'_>) -> Option<Datum> {
    let holds = |condition: Reader<'_>| {
        condition.target("Field").is_some_and(|field| field.value().get::<bool>() != condition.flag("Invert"))
    };
    let mut conditions = own.list("Conditions").into_iter();
    let outcome = match own.datum("Mode").text() {
        "All" => conditions.all(holds),
        "Any" => conditions.any(holds),
        _ => !conditions.any(holds),
    };
    Some(outcome.into())
}

fn map(own: Reader<'_>) -> Option<Datum> {
    let share = share_of(own, own.target("Source")?.value().get::<f32>().into(), ["SourceMin", "SourceMax"]);
    Some(blend(own.datum("TargetMin"), own.datum("TargetMax"), share))
}

fn share_of(mapper: Reader<'_>, number: f64, range: [&str; 2]) -> f64 {
    let [min, max] = range.map(|name| mapper.number(name));
    let share = if min == max { 0.0 } else { (number - min) / (max - min) };
    if mapper.flag("Clamp") { clamp(share, 0.0, 1.0) } else { share }
}

fn gather<const N: usize>(own: Reader<'_>, names: [&str; N]) -> [f32; N] {
    names.map(|name| own.target(name).map_or(0.0, |part| part.value().get()))
}
