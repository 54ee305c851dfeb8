//! A surface's triangles or points as a mesh's parts.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, Vec4};
use indexmap::IndexSet;
use resobridge_scene::{Color, MeshPart, Topology};

use super::Surface;
use super::shading::Shading;
use crate::repair::{self, Repairs};

/// Each part that has something to draw, with the index of its texture.
pub fn of(surface: &Surface, positions: Vec<Vec3>, repairs: &Repairs) -> BTreeMap<usize, MeshPart> {
    let mut parts = if surface.triangles.is_empty() {
        BTreeMap::from([(0, points(surface, positions, repairs))])
    } else {
        triangles(surface, &positions, repairs)
    };
    parts.retain(|_, part| !part.indices.is_empty());
    parts
}

fn linear(color: Vec4) -> Vec4 {
    Color::Srgb(color.map(repair::finite).clamp(Vec4::ZERO, Vec4::ONE)).to_linear()
}

fn points(surface: &Surface, positions: Vec<Vec3>, repairs: &Repairs) -> MeshPart {
    let indices = (0..positions.len() as u32).collect();
    let mut part = MeshPart::triangles(positions, indices);
    part.topology = Topology::Points;
    part.colors = surface.colors.iter().copied().map(linear).collect();
    repair::faces(&mut part, repairs);
    part
}

/// A point, and the bits of its normal, colour and UV.
type Vertex = (u32, [u32; 3], [u32; 4], [u32; 2]);

/// A part being built. Corners that agree in everything share a vertex.
#[derive(Default)]
struct Draft {
    vertices: IndexSet<Vertex>,
    indices: Vec<u32>,
}

fn triangles(surface: &Surface, positions: &[Vec3], repairs: &Repairs) -> BTreeMap<usize, MeshPart> {
    let shading = Shading::new(&surface.triangles, positions);
    let mut drafts = BTreeMap::<usize, Draft>::new();
    for (index, &corners) in surface.triangles.iter().enumerate() {
        if !shading.is_placed(index) {
            repairs.note_if(true, repair::NO_POSITION);
            continue;
        }
        let texture = surface.triangle_textures.get(index).map_or(0, |&own| own as usize).min(surface.textures.len());
        let draft = drafts.entry(texture).or_default();
        // The mirror turns the winding round.
        for corner in [0, 2, 1] {
            let point = corners[corner] as usize;
            let given = surface.normals.get(point).and_then(|&normal| surface.direction(normal).try_normalize());
            let normal = given.unwrap_or_else(|| shading.normal(index, point));
            let color = surface.colors.get(point).or(surface.triangle_colors.get(index)).copied().unwrap_or_default();
            let uv = surface.triangle_uvs.get(index).map(|uvs| &uvs[corner]).or(surface.uvs.get(point));
            let uv = uv.copied().unwrap_or_default().map(|value| repairs.finite(value));
            let key = (point as u32, bytemuck::cast(normal + Vec3::ZERO), bytemuck::cast(color), bytemuck::cast(uv));
            draft.indices.push(draft.vertices.insert_full(key).0 as u32);
        }
    }
    let finish = |(texture, Draft { vertices, indices }): (usize, Draft)| {
        let mut part = MeshPart::triangles(vertices.iter().map(|own| positions[own.0 as usize]).collect(), indices);
        part.normals = vertices.iter().map(|own| bytemuck::cast(own.1)).collect();
        // A scan's texture shows the same colours as its vertices, in more detail.
        let has_colors = !surface.colors.is_empty() || !surface.triangle_colors.is_empty();
        if has_colors && texture >= surface.textures.len() {
            part.colors = vertices.iter().map(|own| linear(bytemuck::cast(own.2))).collect();
        }
        if !surface.uvs.is_empty() || !surface.triangle_uvs.is_empty() {
            part.uvs = vec![vertices.iter().map(|own| bytemuck::cast::<_, Vec2>(own.3)).collect()];
        }
        (texture, part)
    };
    drafts.into_iter().map(finish).collect()
}
