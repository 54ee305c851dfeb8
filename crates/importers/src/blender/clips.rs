//! From a description's samples to clips.

use std::sync::Arc;

use glam::Vec4;
use resobridge_scene::animation::{Clip, Curve, Interpolation, MaterialProperty, NodeProperty, Target, Track};
use resobridge_scene::limits::ANIMATION_KEYS;
use resobridge_scene::{Material, NodeId, Transform};

use super::description::{self, Description, OnMaterial, OnNode, Pose, entry};
use crate::repair;

pub fn read(description: &Description, ids: &[NodeId], materials: &[Arc<Material>]) -> Result<Vec<Clip>, String> {
    let keys = description.clips.iter().map(|clip| clip.times.len() * clip.tracks.len());
    ANIMATION_KEYS.check("it", keys.sum::<usize>())?;
    description.clips.iter().map(|clip| read_clip(clip, description, ids, materials)).collect()
}

fn read_clip(
    given: &description::Clip,
    description: &Description,
    ids: &[NodeId],
    materials: &[Arc<Material>],
) -> Result<Clip, String> {
    let mut tracks = Vec::new();
    for track in &given.tracks {
        let bytes = description.datum(&track.values)?.bytes.as_chunks().0;
        let numbers: Vec<f32> = bytes.iter().map(|own| repair::finite(f32::from_ne_bytes(*own))).collect();
        let mut add = |target: Target, values: Vec<Vec4>| {
            let is_switch = matches!(target, Target::Node(_, NodeProperty::Active));
            let interpolation = if is_switch { Interpolation::Step } else { Interpolation::Linear };
            let curve = Curve::new(interpolation, given.times.clone(), values).map_err(|error| error.to_string());
            curve.map(|curve| tracks.push(Track::new(target, curve)))
        };
        let target = match &track.target {
            description::Target::Material(index, property) => {
                Target::Material(Arc::clone(entry(materials, *index)?), on_material(property))
            }
            description::Target::Node(index, property) => {
                let id = *entry(ids, *index)?;
                let Some(property) = on_node(property) else {
                    let poses = numbers.as_chunks().0.iter().map(|own| Pose(*own).transform(description.unit));
                    let column = |part: fn(Transform) -> Vec4| poses.clone().map(part).collect();
                    add(Target::Node(id, NodeProperty::Position), column(|own| own.position.extend(0.0)))?;
                    add(Target::Node(id, NodeProperty::Rotation), column(|own| own.rotation.into()))?;
                    add(Target::Node(id, NodeProperty::Scale), column(|own| own.scale.extend(0.0)))?;
                    continue;
                };
                Target::Node(id, property)
            }
        };
        let rows = numbers.chunks((numbers.len() / given.times.len().max(1)).max(1));
        let padded =
            |row: &[f32]| Vec4::from_array(std::array::from_fn(|index| row.get(index).copied().unwrap_or(0.0)));
        add(target, rows.map(padded).collect())?;
    }
    let mut clip = Clip::new(&given.name, tracks);
    clip.duration = given.duration;
    Ok(clip)
}

/// `None` for a pose, which is three properties.
fn on_node(property: &OnNode) -> Option<NodeProperty> {
    Some(match property {
        OnNode::Pose => return None,
        OnNode::Active => NodeProperty::Active,
        OnNode::BlendShape(name) => NodeProperty::BlendShape(name.clone()),
        OnNode::LightColor => NodeProperty::LightColor,
        OnNode::LightStrength => NodeProperty::LightBrightness,
        OnNode::Cone => NodeProperty::SpotAngle,
        OnNode::FieldOfView => NodeProperty::FieldOfView,
        OnNode::HalfHeight => NodeProperty::HalfHeight,
    })
}

fn on_material(property: &OnMaterial) -> MaterialProperty {
    match property {
        OnMaterial::Value(name) => MaterialProperty::Value(name.clone()),
        OnMaterial::TextureOffset(name) => MaterialProperty::TextureOffset(name.clone()),
        OnMaterial::TextureScale(name) => MaterialProperty::TextureScale(name.clone()),
    }
}
