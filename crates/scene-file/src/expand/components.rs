//! From a node's tables to the scene model's components.

use glam::Vec3;
use resobridge_scene::components::{
    Beam, Brightness, Camera, Collider, Generic, Light, MeshRenderer, Projection, Shape, SkinnedMeshRenderer,
};
use resobridge_scene::{Node, NodeId, SourceComponent};

use super::nodes::FileExpansion;
use crate::error::Result;
use crate::format::components::{self as tables, ColliderShape, LightType};
use crate::format::v1;
use crate::format::values::{self, Number};
use crate::place::Place;

const DEFAULT_ANGLE_DEGREES: f32 = 60.0;

impl FileExpansion<'_, '_> {
    pub fn add_components(&mut self, id: NodeId, table: &v1::Node, place: &Place) -> Result<()> {
        let node = &mut self.draft.nodes[id];
        if let Some(table) = &table.light {
            put(node, light(table, node.component(), &place.key("light"))?);
        }
        if let Some(table) = &table.camera {
            put(node, camera(table, node.component(), &place.key("camera"))?);
        }
        if let Some(table) = &table.collider {
            match collider(table, node, &place.key("collider"))? {
                Some(collider) => put(node, collider),
                None if node.incomplete => {}
                None => {
                    let message = "this node has no mesh of its own for the collider; put it on the node that has";
                    self.expander.diagnostics.push(place.key("collider").warning("collider-without-mesh", message));
                }
            }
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
    node.components.retain(|old| old.downcast::<T>().is_none());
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

/// `None` if the shape needs a mesh that the node lacks.
fn collider(table: &tables::Collider, node: &Node, place: &Place) -> Result<Option<Collider>> {
    let is_long = matches!(table.shape, ColliderShape::Capsule | ColliderShape::Cylinder);
    let keys = [
        ("size", table.size.is_some() && table.shape != ColliderShape::Box),
        ("radius", table.radius.is_some() && !is_long && table.shape != ColliderShape::Sphere),
        ("height", table.height.is_some() && !is_long),
    ];
    refuse_unused(place, "this shape", &keys)?;
    let (radius, height) = (or(table.radius, 0.5), or(table.height, 2.0));
    let skinned = node.component::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
    let mesh = node.component::<MeshRenderer>().or(skinned).map(|renderer| renderer.mesh.clone());
    let shape = match table.shape {
        ColliderShape::Box => Some(Shape::Box { size: table.size.map_or(Vec3::ONE, |size| size.0.into()) }),
        ColliderShape::Sphere => Some(Shape::Sphere { radius }),
        ColliderShape::Capsule => Some(Shape::Capsule { radius, height }),
        ColliderShape::Cylinder => Some(Shape::Cylinder { radius, height }),
        ColliderShape::Mesh => mesh.map(Shape::Mesh),
        ColliderShape::Convex => mesh.map(Shape::Convex),
    };
    Ok(shape.map(|shape| {
        let mut collider = Collider::new(shape);
        collider.offset = table.offset.map_or(Vec3::ZERO, |offset| offset.0.into());
        collider.is_trigger = table.trigger;
        collider
    }))
}
