//! Rays against the stage's triangles.

use std::sync::Arc;
use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::BvhBuildParams;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::builder::build_bvh2;
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;
use resobridge_scene::{MeshData, Topology};
use rustc_hash::FxHashMap;

use crate::layout::is_sound;
use crate::{Body, Lamp};

/// A ray starts this far above its surface, plus a share of its distance from the origin for rounding.
const LIFT_METRES: f32 = 0.002;
const LIFT_SHARE: f32 = 2e-6;
/// Nothing further out is in a ray's way, which keeps the tree's sums finite.
const FARTHEST_METRES: f32 = 1e7;

pub(crate) struct Tracer {
    tree: Bvh2,
    /// In the tree's order, clockwise from the front.
    triangles: Vec<Triangle>,
    /// Each one's body and submesh.
    owners: Vec<[u32; 2]>,
}

pub(crate) struct Hit {
    pub body: usize,
    pub submesh: usize,
    pub point: Vec3,
    /// Out of the triangle's front.
    pub face: Vec3,
}

pub(crate) fn lifted(point: Vec3, face: Vec3) -> Vec3 {
    point + face * (LIFT_METRES + LIFT_SHARE * point.abs().max_element())
}

impl Tracer {
    /// A mesh that cannot be read is in nothing's way. Its own upload reports it.
    pub fn new(bodies: &[Body], counts: impl Fn(&Body) -> bool) -> Self {
        let (mut triangles, mut owners, mut decoded) = (Vec::new(), Vec::new(), FxHashMap::default());
        let blocks = |body: &Body| counts(body) && body.finishes.iter().any(Option::is_some);
        for (number, body) in bodies.iter().enumerate().filter(|(_, body)| blocks(body)) {
            let data: &MeshData =
                decoded.entry(Arc::as_ptr(&body.mesh)).or_insert_with(|| body.mesh.data.load().unwrap_or_default());
            let is_mirrored = body.stage_from_mesh.matrix3.determinant() < 0.0;
            for (submesh, (part, finish)) in data.parts.iter().zip(&body.finishes).enumerate() {
                let is_solid = finish.is_some() && part.topology == Topology::Triangles && is_sound(part);
                for three in part.indices.as_chunks::<3>().0.iter().filter(|_| is_solid) {
                    let [a, b, c] = three
                        .map(|index| body.stage_from_mesh.transform_point3a(part.positions[index as usize].into()));
                    if [a, b, c].iter().all(|corner| corner.abs().cmplt(Vec3A::splat(FARTHEST_METRES)).all()) {
                        let (v1, v2) = if is_mirrored { (c, b) } else { (b, c) };
                        triangles.push(Triangle { v0: a, v1, v2 });
                        owners.push([number as u32, submesh as u32]);
                    }
                }
            }
        }
        let tree = build_bvh2(&triangles, BvhBuildParams::fast_build(), &mut Duration::default());
        let order = || tree.primitive_indices.iter().map(|index| *index as usize);
        Self {
            triangles: order().map(|index| triangles[index]).collect(),
            owners: order().map(|index| owners[index]).collect(),
            tree,
        }
    }

    pub fn first_hit(&self, from: Vec3, direction: Vec3) -> Option<Hit> {
        let (ray, mut hit) = (self.ray(from, direction, f32::INFINITY)?, RayHit::none());
        let index = self
            .tree
            .ray_traverse(ray, &mut hit, |ray, index| self.triangles[index].intersect(ray))
            .then_some(hit.primitive_id as usize)?;
        let (Triangle { v0, v1, v2 }, [body, submesh]) =
            (self.triangles[index], self.owners[index].map(|own| own as usize));
        Some(Hit {
            body,
            submesh,
            point: from + direction * hit.t,
            face: (v1 - v0).cross(v2 - v0).normalize_or_zero().into(),
        })
    }

    /// What `lamp` gives a surface, shadows included.
    pub fn direct(&self, lamp: &Lamp, point: Vec3, normal: Vec3) -> Vec3 {
        let Some((towards, distance, light)) = lamp.seen_from(point, normal) else { return Vec3::ZERO };
        let is_blocked = |ray| !self.tree.ray_traverse_miss(ray, |ray, index| self.triangles[index].intersect(ray));
        let is_shaded = lamp.shadow_strength > 0.0 && self.ray(point, towards, distance).is_some_and(is_blocked);
        if is_shaded { light * (1.0 - lamp.shadow_strength) } else { light }
    }

    fn ray(&self, from: Vec3, direction: Vec3, length: f32) -> Option<Ray> {
        let can_hit = !self.triangles.is_empty() && from.is_finite() && direction.is_normalized();
        can_hit.then(|| Ray::new(from.into(), direction.into(), 0.0, length))
    }
}
