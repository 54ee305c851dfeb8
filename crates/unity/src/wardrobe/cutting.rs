//! Takes the polygons that blendshapes move out of a mesh, or makes submeshes of them so that they can be hidden.

use std::collections::BTreeMap;
use std::sync::Arc;

use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Mesh, MeshPart, Topology};

use crate::limits::CUT_PIECES;

pub(super) struct Cut {
    pub shape: String,
    /// In the mesh's own units.
    pub threshold: f32,
    pub is_for_good: bool,
}

/// A submesh of the result.
pub(super) struct Piece {
    /// The one that it was part of.
    pub submesh: usize,
    /// Any of these hides it.
    pub shapes: Vec<String>,
}

pub(super) fn cut(renderer: &mut MeshRenderer, cuts: &[Cut]) -> Result<Vec<Piece>, String> {
    let mesh = Arc::clone(&renderer.mesh);
    let mut data = mesh.data.load().map_err(|error| error.to_string())?;
    let numbered = |cut| Some((cut, mesh.blend_shapes.iter().position(|name| *name == Cut::name(cut))?));
    let cuts: Vec<(&Cut, usize)> = cuts.iter().filter_map(numbered).collect();
    let mut groups = BTreeMap::<(Vec<&str>, usize), Vec<u32>>::new();
    for (submesh, part) in data.parts.iter().enumerate() {
        for corners in part.indices.chunks(if part.topology == Topology::Points { 1 } else { 3 }) {
            let moves = |(cut, shape): &&(&Cut, usize)| {
                let deltas = part.blend_shapes.get(*shape).map_or(&[][..], |own| &own.positions);
                corners
                    .iter()
                    .any(|corner| deltas.get(*corner as usize).is_some_and(|own| own.length() > cut.threshold))
            };
            let reaching = || cuts.iter().filter(moves).map(|(cut, _)| *cut);
            if !reaching().any(|cut| cut.is_for_good) {
                groups.entry((reaching().map(Cut::name).collect(), submesh)).or_default().extend(corners);
            }
        }
    }
    CUT_PIECES.check("the mesh", groups.len())?;
    let piece = |(shapes, submesh): &(Vec<&str>, usize)| Piece {
        submesh: *submesh,
        shapes: shapes.iter().map(|own| (*own).into()).collect(),
    };
    let pieces: Vec<Piece> = groups.keys().map(piece).collect();
    if pieces.is_empty() {
        renderer.enabled = false;
        return Ok(pieces);
    }
    data.parts = groups.iter().map(|((_, submesh), indices)| only(&data.parts[*submesh], indices)).collect();
    let mut rest = Mesh::from_data(&mesh.name, data);
    (rest.blend_shapes, rest.bones) = (mesh.blend_shapes.clone(), mesh.bones.clone());
    renderer.mesh = Arc::new(rest);
    renderer.materials = pieces.iter().filter_map(|piece| renderer.materials.get(piece.submesh)).cloned().collect();
    Ok(pieces)
}

impl Cut {
    fn name(&self) -> &str {
        &self.shape
    }
}

/// With only the vertices that `indices` use.
fn only(part: &MeshPart, indices: &[u32]) -> MeshPart {
    let mut kept = indices.to_vec();
    kept.sort_unstable();
    kept.dedup();
    fn picked<T: Copy>(all: &[T], kept: &[u32]) -> Vec<T> {
        kept.iter().filter_map(|index| all.get(*index as usize)).copied().collect()
    }
    let renumbered = indices.iter().map(|index| kept.partition_point(|own| own < index) as u32).collect();
    let mut piece = MeshPart::triangles(picked(&part.positions, &kept), renumbered);
    (piece.topology, piece.normals, piece.tangents) =
        (part.topology, picked(&part.normals, &kept), picked(&part.tangents, &kept));
    (piece.colors, piece.influences) = (picked(&part.colors, &kept), picked(&part.influences, &kept));
    piece.uvs = part.uvs.iter().map(|set| picked(set, &kept)).collect();
    piece.blend_shapes = vec![Default::default(); part.blend_shapes.len()];
    for (own, whole) in piece.blend_shapes.iter_mut().zip(&part.blend_shapes) {
        [own.positions, own.normals, own.tangents] =
            [&whole.positions, &whole.normals, &whole.tangents].map(|all| picked(all, &kept));
    }
    piece
}
