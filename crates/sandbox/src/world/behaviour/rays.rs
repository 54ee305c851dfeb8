//! Finding what a ray meets first.

use glam::Vec3;
use resobridge_link::Submesh;

use super::{Aim, Reader, UserId, canvases, colliders};
use crate::assets::provided_mesh;
use crate::world::{ROOT, World};

/// A canvas that lies on a wall is met first.
const CANVAS_LEAD: f32 = 0.9999;

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

impl World {
    /// The nearest collider or part of a canvas that stops a pointer, with the world as it is at that time.
    pub(crate) fn aim_along(&self, user: UserId, seconds: f64, [origin, direction]: [Vec3; 2]) -> Option<Aim> {
        let mut frame = self.frame(user);
        (frame.seconds, frame.eye) = (seconds, Some(origin));
        let hits = frame.at(ROOT).walk().flat_map(|slot| {
            let canvas = slot.running("UIX.Canvas");
            let on_canvas = canvas.and_then(|canvas| canvases::along(canvas, [origin, direction]));
            let solid = colliders::on(slot).filter(move |own| canvas.is_none() && colliders::hindrance(*own).is_none());
            let on_colliders = solid.filter_map(move |collider| {
                let local_from_global = collider.global_matrix().inverse();
                let origin = local_from_global.transform_point3(origin) - collider.get::<Vec3>("Offset");
                let ray = Ray { origin, direction: local_from_global.transform_vector3(direction) };
                Some((ray.reach(collider)?, Aim::Slot(slot.key)))
            });
            on_colliders.chain(on_canvas.map(|(reach, aim)| (reach * CANVAS_LEAD, aim)))
        });
        // Of canvases in one plane, the later is on top.
        hits.reduce(|nearest, next| if next.0 <= nearest.0 { next } else { nearest }).map(|(_, aim)| aim)
    }
}

/// Each gives how many times `direction` lies between the origin and the surface. From inside, a shape is not hit.
impl Ray {
    /// Capsules, cylinders and cones count as the boxes around them, and a hull as its mesh.
    fn reach(self, collider: Reader<'_>) -> Option<f32> {
        let radius: f32 = collider.get("Radius");
        match collider.type_name() {
            "BoxCollider" => self.reach_box(collider.get::<Vec3>("Size").abs() / 2.0),
            "SphereCollider" => self.reach_sphere(radius),
            "MeshCollider" | "ConvexHullCollider" => self.reach_mesh(collider.target("Mesh")?),
            _ => self.reach_box(Vec3::new(radius, collider.get::<f32>("Height") / 2.0, radius)),
        }
    }

    fn reach_box(self, half_size: Vec3) -> Option<f32> {
        let [low, high] = [-half_size, half_size].map(|corner| (corner - self.origin) / self.direction);
        let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
        (0.0 <= enters && enters <= leaves).then_some(enters)
    }

    fn reach_sphere(self, radius: f32) -> Option<f32> {
        let nearest = -self.origin.dot(self.direction) / self.direction.length_squared();
        let miss = (self.origin + self.direction * nearest).length_squared();
        let enters = nearest - ((radius * radius - miss) / self.direction.length_squared()).sqrt();
        (enters >= 0.0).then_some(enters)
    }

    fn reach_mesh(self, provider: Reader<'_>) -> Option<f32> {
        let mesh = provided_mesh(provider.frame.world.component_view(provider.key))?;
        let positions = mesh.positions();
        let surfaces = mesh.layout().submeshes.iter().enumerate();
        let surfaces = surfaces.filter(|(_, submesh)| !matches!(submesh, Submesh::Points { .. }));
        let indices: Vec<_> = surfaces.flat_map(|(index, _)| mesh.indices(index)).collect();
        let hits = indices.as_chunks::<3>().0.iter().filter_map(|triangle| {
            let [a, b, c] = triangle.map(|index| positions.get(index as usize).copied());
            self.reach_triangle([a?, b?, c?])
        });
        hits.min_by(f32::total_cmp)
    }

    fn reach_triangle(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let normal = (b - a).cross(c - a);
        let reach = normal.dot(a - self.origin) / normal.dot(self.direction);
        let point = self.origin + self.direction * reach;
        let is_within =
            [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0);
        (reach >= 0.0 && is_within).then_some(reach)
    }
}
