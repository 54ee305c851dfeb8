//! The point of a mesh that each texel of its lightmap stands for.

use glam::{Affine3A, Mat3, UVec2, Vec2, Vec3};
use resobridge_scene::MeshPart;

/// Filtering reads a texel from anywhere that is less than this far along both axes.
const REACH: f32 = 0.995;
/// A point on a triangle's edge is also on the wall that meets it there, so it is moved this far in, in texels.
const INSET: f32 = 0.1;

#[derive(Clone, Copy)]
pub(crate) struct Texel {
    /// In the image, counted from the bottom row.
    pub index: usize,
    pub point: Vec3,
    /// For shading.
    pub normal: Vec3,
    /// Of the triangle itself.
    pub face: Vec3,
    /// Its centre is on the mesh. The others are margins.
    pub is_inside: bool,
}

/// The texels that drawing the mesh can read, and the mesh's area.
pub(crate) fn texels(parts: &[MeshPart], stage_from_mesh: Affine3A, size: UVec2) -> (Vec<Texel>, f32) {
    let turn = Mat3::from(stage_from_mesh.matrix3).inverse().transpose();
    let handedness = stage_from_mesh.matrix3.determinant().signum();
    let (mut nearest, mut area) = (vec![(f32::INFINITY, None); size.element_product() as usize], 0.0);
    for part in parts {
        for indices in part.indices.as_chunks::<3>().0.iter().map(|three| three.map(|index| index as usize)) {
            let flat = indices.map(|index| part.uvs[0][index] * size.as_vec2() - 0.5);
            let points = indices.map(|index| stage_from_mesh.transform_point3(part.positions[index]));
            let across = (points[1] - points[0]).cross(points[2] - points[0]) * handedness;
            let Some(face) = across.try_normalize() else { continue };
            let normals =
                indices.map(|index| part.normals.get(index).map_or(face, |own| (turn * *own).normalize_or(face)));
            area += across.length() / 2.0;
            for place in reached(flat, size) {
                let (index, (weights, distance)) =
                    ((place.y * size.x + place.x) as usize, closest(flat, place.as_vec2()));
                if distance < nearest[index].0 {
                    let [point, normal] = [points, normals].map(|[a, b, c]| Mat3::from_cols(a, b, c) * weights);
                    let (normal, is_inside) = (normal.normalize_or(face), distance < 1e-3);
                    nearest[index] = (distance, Some(Texel { index, point, normal, face, is_inside }));
                }
            }
        }
    }
    (nearest.into_iter().filter_map(|(_, texel)| texel).collect(), area)
}

fn edges(corners: [Vec2; 3]) -> impl Iterator<Item = (usize, Vec2, Vec2)> {
    (0..3).map(move |edge| (edge, corners[edge], corners[(edge + 1) % 3]))
}

/// Row by row, so that a long sliver costs its length and not the box around it.
fn reached(corners: [Vec2; 3], size: UVec2) -> impl Iterator<Item = UVec2> {
    let within = |low: f32, high: f32, count: u32| {
        (low - REACH).ceil().max(0.0) as u32..((high + REACH + 1.0) as u32).min(count)
    };
    let [a, b, c] = corners;
    within(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y), size.y).flat_map(move |y| {
        let (bottom, top) = (y as f32 - REACH, y as f32 + REACH);
        let crossing = edges(corners).filter(|(_, from, to)| from.y.min(to.y) <= top && bottom <= from.y.max(to.y));
        let ends = crossing.flat_map(|(_, from, to)| {
            let at = |end: Vec2| end.x + (end.y.clamp(bottom, top) - end.y) * (to.x - from.x) / (to.y - from.y);
            [from, to].map(|end| if from.y == to.y { end.x } else { at(end) })
        });
        let (left, right) = ends.fold((f32::MAX, f32::MIN), |(left, right), x| (left.min(x), right.max(x)));
        within(left, right, size.x).map(move |x| UVec2::new(x, y))
    })
}

/// The corners' weights at the triangle's nearest point, and how far that is.
fn closest(corners: [Vec2; 3], place: Vec2) -> (Vec3, f32) {
    let [a, b, c] = corners.map(|corner| corner - place);
    let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
    let inside =
        Some(areas / areas.element_sum()).filter(|weights| weights.cmpge(Vec3::ZERO).all() && weights.is_finite());
    let on_edge = |(edge, from, to): (usize, Vec2, Vec2)| {
        let share = (-from.dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        (Vec3::AXES[edge].lerp(Vec3::AXES[(edge + 1) % 3], share), from.lerp(to, share).length())
    };
    let nearest_edge = || edges([a, b, c]).map(on_edge).min_by(|first, second| first.1.total_cmp(&second.1));
    let (weights, distance) = inside.map(|weights| (weights, 0.0)).or_else(nearest_edge).unwrap_or_default();
    let to_middle = ((a + b + c) / 3.0).length().max(2.0 * INSET);
    (weights.lerp(Vec3::splat(1.0 / 3.0), INSET / to_middle), distance)
}
