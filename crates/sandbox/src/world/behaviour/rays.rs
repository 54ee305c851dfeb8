//! Finding the collider that a ray meets first.

use glam::Vec3;
use resobridge_link::Submesh;

use super::{Reader, UserId, colliders};
use crate::assets::provided_mesh;
use crate::world::{Key, ROOT, World};

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    direction: Vec3,
}

impl World {
    /// The slot of the nearest collider that stops a pointer, with the world as it is at that time.
    pub(crate) fn slot_along(&self, user: UserId, seconds: f64, [origin, direction]: [Vec3; 2]) -> Option<Key> {
        let mut frame = self.frame(user);
        frame.seconds = seconds;
        let solid = frame.at(ROOT).walk().flat_map(colliders::on).filter(|own| colliders::hindrance(*own).is_none());
        let hits = solid.filter_map(|collider| {
            let local_from_global = collider.global_matrix().inverse();
            let origin = local_from_global.transform_point3(origin) - collider.get::<Vec3>("Offset");
            let ray = Ray { origin, direction: local_from_global.transform_vector3(direction) };
            Some((ray.reach(collider)?, collider.slot().key))
        });
        hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, slot)| slot)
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
