//! From a node's tables to the scene model's components.

use resobridge_scene::components::{Beam, Brightness, Camera, Generic, Light, Projection};
use resobridge_scene::{Node, NodeId, SourceComponent};

use super::nodes::FileExpansion;
use crate::error::Result;
use crate::format::components::{self as tables, LightType};
use crate::format::v1;
use crate::format::values::{self, Number};
use crate::place::Place;

const DEFAULT_ANGLE_DEGREES: f32 = 60.0;

impl FileExpansion<'_, '_> {
    pub fn add_components(&mut self, id: NodeId, table: &v1::Node, place: &Place) -> Result<()> {
        let node = &mut self.tree[id];
        if let Some(table) = &table.light {
            put(node, light(table, node.component(), &place.key("light"))?);
        }
        if let Some(table) = &table.camera {
            put(node, camera(table, node.component(), &place.key("camera"))?);
        }
        for (name, fields) in &table.data {
            node.components.retain(|old| old.downcast::<Generic>().is_none_or(|old| old.name != *name));
            node.add(Generic::new(name, values::json(&fields.0)));
        }
        Ok(())
    }
}

/// Adds `component` in the place of any others of its type.
pub(super) fn put<T: SourceComponent>(node: &mut Node, component: T) {
    node.take::<T>();
    node.add(component);
}

pub(super) fn or(number: Option<Number>, default: f32) -> f32 {
    number.map_or(default, |number| number.0)
}

/// Refuses the first key that is given although it would have no effect.
pub(super) fn refuse_unused(place: &Place, owner: &str, keys: &[(&str, bool)]) -> Result<()> {
    let unused = keys.iter().find(|(_, is_unused)| *is_unused);
    unused.map_or(Ok(()), |(key, _)| Err(place.key(key).error(format_args!("{owner} has no `{key}`"))))
}

fn light(table: &tables::Light, old: Option<&Light>, place: &Place) -> Result<Light> {
    let mut light = old.cloned().unwrap_or_else(|| Light::new(Beam::Point, Brightness::Engine(1.0)));
    light.beam = match (table.kind, light.beam) {
        (Some(LightType::Point), _) => Beam::Point,
        (Some(LightType::Directional), _) => Beam::Directional,
        (_, beam @ Beam::Spot { .. }) | (None, beam) => beam,
        (Some(LightType::Spot), _) => Beam::Spot { full_angle_radians: DEFAULT_ANGLE_DEGREES.to_radians() },
    };
    match (&mut light.beam, table.angle) {
        (Beam::Spot { full_angle_radians }, Some(degrees)) => *full_angle_radians = degrees.0.to_radians(),
        (_, angle) => refuse_unused(place, "a light without `type = \"spot\"`", &[("angle", angle.is_some())])?,
    }
    light.brightness = table.intensity.map_or(light.brightness, |intensity| Brightness::Engine(intensity.0));
    light.color = table.color.map_or(light.color, |color| color.0);
    light.range = table.range.map(|range| range.0).or(light.range);
    light.shadows = table.shadows.or(light.shadows);
    Ok(light)
}

fn camera(table: &tables::Camera, old: Option<&Camera>, place: &Place) -> Result<Camera> {
    let perspective = |degrees: f32| Projection::Perspective { vertical_fov_radians: degrees.to_radians() };
    let mut camera = old.cloned().unwrap_or_else(|| Camera::new(perspective(DEFAULT_ANGLE_DEGREES), 0.1));
    camera.projection = table.field_of_view.map_or(camera.projection, |degrees| perspective(degrees.0));
    if let Some(height) = table.height {
        refuse_unused(place, "a camera with a `height`", &[("field_of_view", table.field_of_view.is_some())])?;
        camera.projection = Projection::Orthographic { half_height: height.0 / 2.0 };
    }
    camera.near = or(table.near, camera.near);
    camera.far = table.far.map(|far| far.0).or(camera.far);
    Ok(camera)
}
