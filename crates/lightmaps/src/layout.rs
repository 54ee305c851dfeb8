//! Where a mesh's triangles lie in its lightmap.
//!
//! Charts are laid out in whole texels, each with just the margin that filtering reads. Unwrapping crates work in UVs,
//! which wastes most of a small map or lets charts bleed.

use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2, Vec3, Vec3Swizzles};
use resobridge_scene::{Asset, AssetError, AssetSource, ContentId, Mesh, MeshData, MeshPart};
use rustc_hash::FxHashMap;

/// A mesh's submeshes, with a lightmap's UVs from 0 to 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    /// Their indices.
    pub submeshes: Vec<usize>,
    /// The mesh's own set. Without it, UVs are made.
    pub uv_set: Option<usize>,
    /// Made UVs cover about this many texels squared, and their margins more.
    pub side: u32,
}

pub(crate) struct Laid {
    /// With positions, any normals, and one set of UVs.
    pub parts: Vec<MeshPart>,
    /// Of made UVs.
    pub size: UVec2,
    /// From these UVs to the mesh's own.
    pub own_from_laid: Affine2,
}

impl Layout {
    /// Those submeshes of `mesh`, with the lightmap's UVs as their only set.
    pub fn mesh(&self, mesh: &Arc<Mesh>) -> Mesh {
        let mut submeshes: Vec<_> =
            self.submeshes.iter().filter_map(|index| mesh.submeshes.get(*index)).copied().collect();
        submeshes.iter_mut().for_each(|submesh| (submesh.has_colors, submesh.uv_sets) = (false, 1));
        let data = Asset::new(LaidMesh(Arc::clone(mesh), self.clone()));
        let mut laid = Mesh::new(format!("{} (lightmap)", mesh.name), submeshes, data);
        laid.bounds = mesh.bounds;
        laid
    }

    pub(crate) fn content_id(&self, mesh: &Mesh) -> Result<ContentId, AssetError> {
        Ok(mesh.data.content_id()?.and(format!("{self:?}").as_bytes()))
    }

    pub(crate) fn apply(&self, data: &MeshData) -> Result<Laid, AssetError> {
        let parts = self.submeshes.iter().map(|index| data.parts.get(*index).filter(|part| is_sound(part)));
        let parts: Vec<&MeshPart> =
            parts.collect::<Option<_>>().ok_or_else(|| AssetError::new("the mesh is invalid"))?;
        Ok(match self.uv_set {
            Some(set) => stretched(&parts, set),
            None => unwrapped(&parts, self.side),
        })
    }
}

struct LaidMesh(Arc<Mesh>, Layout);

impl AssetSource<MeshData> for LaidMesh {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        self.1.content_id(&self.0)
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        Ok(MeshData::new(self.1.apply(&self.0.data.load()?)?.parts))
    }
}

pub(crate) fn is_sound(part: &MeshPart) -> bool {
    let count = part.positions.len();
    part.indices.iter().all(|index| (*index as usize) < count)
        && part.positions.iter().all(|position| position.is_finite())
        && [0, count].contains(&part.normals.len())
}

fn stretched(parts: &[&MeshPart], set: usize) -> Laid {
    let uv = |part: &MeshPart, vertex: usize| {
        part.uvs.get(set).and_then(|uvs| uvs.get(vertex)).copied().filter(|uv| uv.is_finite()).unwrap_or_default()
    };
    let all = || parts.iter().flat_map(|part| (0..part.positions.len()).map(|vertex| uv(part, vertex)));
    let min = all().reduce(Vec2::min).unwrap_or_default();
    let size = (all().fold(min, Vec2::max) - min).max(Vec2::splat(1e-6));
    let laid = |part: &&MeshPart| {
        let mut laid = MeshPart::triangles(part.positions.clone(), part.indices.clone());
        laid.normals.clone_from(&part.normals);
        laid.uvs = vec![(0..part.positions.len()).map(|vertex| (uv(part, vertex) - min) / size).collect()];
        laid
    };
    let own_from_laid = Affine2::from_scale_angle_translation(size, 0.0, min);
    Laid { parts: parts.iter().map(laid).collect(), size: UVec2::ZERO, own_from_laid }
}

/// Triangles that touch and face the same of six ways.
#[derive(Clone, Copy)]
struct Chart {
    min: Vec2,
    max: Vec2,
}

fn facing(corners: [Vec3; 3]) -> usize {
    let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
    let axis = normal.abs().max_position();
    2 * axis + usize::from(normal[axis] < 0.0)
}

fn flattened(position: Vec3, facing: usize) -> Vec2 {
    [position.zy(), position.xz(), position.xy()][facing / 2]
}

fn triangles(part: &MeshPart) -> impl Iterator<Item = ([u32; 3], [Vec3; 3])> {
    part.indices.as_chunks().0.iter().map(|three| (*three, three.map(|index| part.positions[index as usize])))
}

/// The charts, and each triangle's.
fn charts(parts: &[&MeshPart]) -> (Vec<Chart>, Vec<usize>) {
    fn leader(leaders: &mut [usize], mut member: usize) -> usize {
        while leaders[member] != member {
            leaders[member] = leaders[leaders[member]];
            member = leaders[member];
        }
        member
    }
    let all = || parts.iter().flat_map(|part| triangles(part)).map(|(_, corners)| corners).enumerate();
    let (mut leaders, mut first_at) = (Vec::new(), FxHashMap::default());
    for (triangle, corners) in all() {
        leaders.push(triangle);
        for corner in corners {
            let place = ((corner + Vec3::ZERO).to_array().map(f32::to_bits), facing(corners));
            let (own, other) = (leader(&mut leaders, triangle), *first_at.entry(place).or_insert(triangle));
            leaders[own] = leader(&mut leaders, other);
        }
    }
    let (mut charts, mut numbers, mut chart_of) = (Vec::<Chart>::new(), FxHashMap::default(), Vec::new());
    for (triangle, corners) in all() {
        let flat = corners.map(|corner| flattened(corner, facing(corners)));
        let number = *numbers.entry(leader(&mut leaders, triangle)).or_insert_with(|| {
            charts.push(Chart { min: flat[0], max: flat[0] });
            charts.len() - 1
        });
        let chart = &mut charts[number];
        flat.iter().for_each(|point| (chart.min, chart.max) = (chart.min.min(*point), chart.max.max(*point)));
        chart_of.push(number);
    }
    (charts, chart_of)
}

/// The corner of each cell, in rows of falling height, and the size of the whole.
fn shelves(cells: &[UVec2]) -> (Vec<UVec2>, UVec2) {
    let area: u64 = cells.iter().map(|cell| cell.as_u64vec2().element_product()).sum();
    let width = cells.iter().map(|cell| cell.x).fold(area.isqrt() as u32 + 1, u32::max);
    let mut order: Vec<usize> = (0..cells.len()).collect();
    order.sort_by_key(|index| std::cmp::Reverse(cells[*index].y));
    let (mut corners, mut next, mut top) = (vec![UVec2::ZERO; cells.len()], UVec2::ZERO, 1);
    for index in order {
        if next.x + cells[index].x > width {
            next = UVec2::new(0, top);
        }
        corners[index] = next;
        (next.x, top) = (next.x + cells[index].x, top.max(next.y + cells[index].y));
    }
    // Block compression needs multiples of four.
    (corners, UVec2::new(width, top).map(|side| side.next_multiple_of(4)))
}

fn unwrapped(parts: &[&MeshPart], side: u32) -> Laid {
    let (charts, chart_of) = charts(parts);
    let extents = || charts.iter().map(|chart| chart.max - chart.min);
    let (area, longest) = (
        extents().map(Vec2::element_product).sum::<f32>(),
        extents().fold(0.0, |most, own| own.max_element().max(most)),
    );
    // Thin charts have little area, and must not grow without end.
    let outline: f32 = extents().map(Vec2::element_sum).sum();
    let side = side as f32;
    let density = (side / area.sqrt()).min(2.0 * side / longest).min(side * side / outline);
    let density = if density.is_finite() { density } else { 0.0 };
    let spans: Vec<UVec2> = extents().map(|extent| (extent * density).ceil().as_uvec2().max(UVec2::ONE)).collect();
    let (corners, size) = shelves(&spans.iter().map(|span| span + 1).collect::<Vec<_>>());
    let mut chart_of = chart_of.into_iter();
    let laid = |part: &&MeshPart| {
        let (mut laid, mut uvs, mut known) = (MeshPart::default(), Vec::new(), FxHashMap::default());
        for ((indices, points), number) in triangles(part).zip(&mut chart_of) {
            let Chart { min, max } = charts[number];
            for (index, point) in indices.into_iter().zip(points) {
                let index = *known.entry((index, number)).or_insert_with(|| {
                    // A chart runs from the centre of its cell's first texel to that of its last.
                    let share =
                        (flattened(point, facing(points)) - min) / (max - min).max(Vec2::splat(f32::MIN_POSITIVE));
                    uvs.push((corners[number].as_vec2() + 0.5 + share * spans[number].as_vec2()) / size.as_vec2());
                    laid.positions.push(point);
                    laid.normals.extend(part.normals.get(index as usize));
                    laid.positions.len() as u32 - 1
                });
                laid.indices.push(index);
            }
        }
        laid.uvs = vec![uvs];
        laid
    };
    Laid { parts: parts.iter().map(laid).collect(), size, own_from_laid: Affine2::IDENTITY }
}
