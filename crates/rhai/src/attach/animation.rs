//! Clips that a script makes.

use glam::Vec4;
use resobridge_scene::animation::{Animation, Clip, Curve, Interpolation, NodeProperty, Target, Track};
use resobridge_spelling::behaviour::Several;
use resobridge_spelling::{COLOR_FORMS, color, number, numbers, rotation};
use serde::Deserialize;

use super::Names;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClipTable {
    name: String,
    tracks: Vec<TrackTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TrackTable {
    on: Option<String>,
    property: Option<Property>,
    shape: Option<String>,
    times: Vec<f32>,
    values: Vec<toml::Value>,
    #[serde(default)]
    step: bool,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Property {
    Position,
    Rotation,
    Scale,
    Active,
    LightColor,
    LightIntensity,
}

pub fn build(clips: Several<ClipTable>, names: &Names<'_>) -> Result<Animation, String> {
    let clip = |(_, table): (_, &ClipTable)| {
        let tracks = table.tracks.iter().map(|own| track(own, names)).collect::<Result<_, _>>();
        tracks.map(|tracks| Clip::new(&table.name, tracks)).map_err(|cause| format!("clip {:?}: {cause}", table.name))
    };
    clips.each().into_iter().map(clip).collect::<Result<_, _>>().map(Animation::new)
}

fn track(table: &TrackTable, names: &Names<'_>) -> Result<Track, String> {
    let property = match (table.property, &table.shape) {
        (Some(Property::Position), None) => NodeProperty::Position,
        (Some(Property::Rotation), None) => NodeProperty::Rotation,
        (Some(Property::Scale), None) => NodeProperty::Scale,
        (Some(Property::Active), None) => NodeProperty::Active,
        (Some(Property::LightColor), None) => NodeProperty::LightColor,
        (Some(Property::LightIntensity), None) => NodeProperty::LightBrightness,
        (None, Some(name)) => NodeProperty::BlendShape(name.clone()),
        _ => return Err("a track has either a `property` or a `shape`".to_owned()),
    };
    let values = table.values.iter().map(|value| key(&property, value)).collect::<Result<_, _>>()?;
    let interpolation =
        if table.step || property == NodeProperty::Active { Interpolation::Step } else { Interpolation::Linear };
    let curve = Curve::new(interpolation, table.times.clone(), values).map_err(|cause| format!("a track: {cause}"))?;
    Ok(Track::new(Target::Node(names.find(table.on.as_deref().unwrap_or("."))?, property), curve))
}

fn key(property: &NodeProperty, value: &toml::Value) -> Result<Vec4, &'static str> {
    let vector =
        || numbers(value).and_then(|own| <[f32; 3]>::try_from(own).ok()).map(|[x, y, z]| Vec4::new(x, y, z, 0.0));
    match property {
        NodeProperty::Position => vector().ok_or("a position is [x, y, z]"),
        NodeProperty::Rotation => rotation(&numbers(value).unwrap_or_default()).map(Vec4::from),
        NodeProperty::Scale => vector()
            .or(number(value).map(|own| Vec4::splat(own).with_w(0.0)))
            .ok_or("a scale is a number, or [x, y, z]"),
        NodeProperty::Active => value.as_bool().map(|is_on| Vec4::X * f32::from(is_on)).ok_or("expected true or false"),
        NodeProperty::LightColor => color(value).map(|own| own.to_linear()).ok_or(COLOR_FORMS),
        _ => number(value).map(|own| Vec4::X * own).ok_or("expected a number"),
    }
}
