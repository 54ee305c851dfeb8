//! Colliders from `OMI_physics_body` with `OMI_physics_shape`, from the older `OMI_collider`, and from
//! `KHR_physics_rigid_bodies` with `KHR_implicit_shapes`.

use glam::Vec3;
use resobridge_scene::NodeId;
use resobridge_scene::components::{Collider, Shape};
use serde::Deserialize;
use serde_json::Value;

use super::json::Int;
use super::{Import, Result, entry};

const OMI_BODY: &str = "OMI_physics_body";
const KHR_BODY: &str = "KHR_physics_rigid_bodies";

/// An extension that lists shapes, and its defaults in metres.
#[derive(Clone, Copy)]
struct Dialect {
    extension: &'static str,
    list: &'static str,
    round_radius: f32,
    capsule_mid_height: f32,
    cylinder_height: f32,
}

const OMI_SHAPES: Dialect = Dialect {
    extension: "OMI_physics_shape",
    list: "shapes",
    round_radius: 0.5,
    capsule_mid_height: 1.0,
    cylinder_height: 2.0,
};
const OMI_COLLIDERS: Dialect = Dialect { extension: "OMI_collider", list: "colliders", ..OMI_SHAPES };
const KHR_SHAPES: Dialect = Dialect {
    extension: "KHR_implicit_shapes",
    list: "shapes",
    round_radius: 0.25,
    capsule_mid_height: 0.5,
    cylinder_height: 0.5,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Measures {
    size: Option<[f32; 3]>,
    /// Half the size, in early drafts.
    extents: Option<[f32; 3]>,
    radius: Option<f32>,
    radius_top: Option<f32>,
    radius_bottom: Option<f32>,
    height: Option<f32>,
    mesh: Option<Int>,
}

impl Import<'_> {
    pub(super) fn add_colliders(&mut self, index: usize, id: NodeId) {
        let node = &self.document.nodes[index];
        for (extension, dialect) in [(OMI_BODY, OMI_SHAPES), (KHR_BODY, KHR_SHAPES)] {
            let Some(body) = node.extensions.get(extension) else { continue };
            for (role, is_trigger) in [("collider", false), ("trigger", true)] {
                let geometry = body[role].get("geometry").unwrap_or(&body[role]);
                self.add_collider(id, dialect, geometry, "shape", is_trigger);
            }
            let motion = body["motion"]["type"].as_str().or(body["type"].as_str());
            let is_free = extension == KHR_BODY && body["motion"].is_object() && body["motion"]["isKinematic"] != true;
            if is_free || matches!(motion, Some("dynamic" | "rigid" | "vehicle")) {
                self.warn_node("motion-ignored", id, "Resonite does not simulate rigid bodies, so it stays in place");
            }
        }
        // In earlier drafts the node names its shape, and it or its parent says whether that is a trigger.
        for (dialect, key) in [(OMI_SHAPES, "shape"), (OMI_COLLIDERS, "collider")] {
            let Some(reference) = node.extensions.get(dialect.extension) else { continue };
            let parent = self.parents[index].map(|parent| &self.document.nodes[parent]);
            let mut bodies = std::iter::once(node).chain(parent).filter_map(|node| node.extensions.get(OMI_BODY));
            let is_trigger = bodies.next().is_some_and(|body| body["type"] == "trigger");
            self.add_collider(id, dialect, reference, key, is_trigger);
        }
    }

    fn add_collider(&mut self, id: NodeId, dialect: Dialect, reference: &Value, key: &str, mut is_trigger: bool) {
        let mesh_of_node = || self.document.nodes.get(Int::of(&reference["node"])?.0)?.mesh;
        let shape = if let Some(index) = Int::of(&reference[key]) {
            entry(self.document.extensions.list(dialect.extension, dialect.list), index, "shape").and_then(|json| {
                is_trigger |= json["isTrigger"] == true;
                self.shape(json, dialect, id)
            })
        } else if reference.get("mesh").or(reference.get("node")).is_some() {
            self.mesh_shape(Int::of(&reference["mesh"]).or_else(mesh_of_node), reference["convexHull"] == true)
        } else {
            return;
        };
        match shape {
            Ok(shape) => {
                let mut collider = Collider::new(shape);
                collider.is_trigger = is_trigger;
                self.scene[id].add(collider);
            }
            Err(cause) => self.warn_node("collider-skipped", id, format!("its collider is left out: {cause}")),
        }
    }

    fn shape(&mut self, json: &Value, dialect: Dialect, id: NodeId) -> Result<Shape> {
        let kind = json["type"].as_str().ok_or("the shape has no type")?;
        let given = Measures::deserialize(json.get(kind).unwrap_or(json)).map_err(|error| error.to_string())?;
        let size = given.size.map(Vec3::from).or(given.extents.map(|half| Vec3::from(half) * 2.0)).unwrap_or(Vec3::ONE);
        let radii = [given.radius_top, given.radius_bottom].map(|r| r.or(given.radius).unwrap_or(dialect.round_radius));
        let mut lengths = size.to_array().into_iter().chain(radii).chain(given.height);
        if !lengths.all(|length| length.is_finite() && length >= 0.0) {
            return Err("a length is negative or not finite".into());
        }
        if radii[0] != radii[1] {
            self.warn_node("collider-approximated", id, "its tapered collider gets the larger radius at both ends");
        }
        let radius = radii[0].max(radii[1]);
        // The drafts with a single radius measure a capsule from tip to tip, later ones between its spheres' centres.
        let includes_caps = given.radius.is_some() || dialect.extension == OMI_COLLIDERS.extension;
        Ok(match kind {
            "box" => Shape::Box { size },
            "sphere" => Shape::Sphere { radius: given.radius.unwrap_or(0.5) },
            "capsule" if includes_caps => Shape::Capsule { radius, height: given.height.unwrap_or(2.0) },
            "capsule" => Shape::Capsule {
                radius,
                height: given.height.unwrap_or(dialect.capsule_mid_height) + radii[0] + radii[1],
            },
            "cylinder" => Shape::Cylinder { radius, height: given.height.unwrap_or(dialect.cylinder_height) },
            "convex" | "hull" => self.mesh_shape(given.mesh, true)?,
            "trimesh" | "mesh" => self.mesh_shape(given.mesh, false)?,
            other => return Err(format!("shapes of type {other:?} are not supported")),
        })
    }

    fn mesh_shape(&mut self, mesh: Option<Int>, is_convex: bool) -> Result<Shape> {
        let drawable = self.drawable(mesh.ok_or("it names no mesh")?, None)?;
        let mesh = drawable.ok_or("its mesh is empty")?.renderer.mesh;
        Ok(if is_convex { Shape::Convex(mesh) } else { Shape::Mesh(mesh) })
    }
}
