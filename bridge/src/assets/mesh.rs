//! Meshes on their way to the engine.

use bytes::Bytes;
use glam::Vec2;
use resobridge_link::Import;
use resobridge_scene::{AssetError, ContentId, Mesh, MeshPart, Submesh, Topology, limits};

use super::{PartRecipe, UvSource, faces, payload, validate};

pub(super) fn content_id(mesh: &Mesh, recipes: &[PartRecipe]) -> Result<ContentId, AssetError> {
    let source = mesh.data.content_id()?.and(&(mesh.bones.len() as u64).to_le_bytes());
    let named = mesh.bones.iter().chain(&mesh.blend_shapes).fold(source, |id, name| id.and(name.as_bytes()));
    Ok(recipes.iter().fold(named, |id, recipe| recipe.extend_id(id)))
}

pub(super) fn payload_bytes(mesh: &Mesh, recipes: &[PartRecipe]) -> u64 {
    let any = |has: fn(&Submesh) -> bool| u64::from(mesh.submeshes.iter().any(has));
    let tangents = u64::from(recipes.iter().any(|recipe| recipe.tangents_from.is_some()));
    let uv_sets = mesh.submeshes.iter().map(|submesh| submesh.uv_sets).max().unwrap_or(0);
    let rigid = 24 + 16 * tangents + 16 * any(|submesh| submesh.has_colors);
    let deforming = 32 * u64::from(!mesh.bones.is_empty()) + 24 * mesh.blend_shapes.len() as u64;
    let per_vertex = rigid + 8 * uv_sets.min(PartRecipe::MAX_UV_CHANNELS) as u64 + deforming;
    let parts = mesh.submeshes.iter().enumerate().map(|(index, submesh)| {
        let copies = 1 + u64::from(recipes.get(index).is_some_and(|recipe| recipe.add_back_faces));
        let vertices = (submesh.vertex_count as u64).saturating_mul(per_vertex);
        vertices.saturating_add((submesh.index_count as u64).saturating_mul(4)).saturating_mul(copies)
    });
    parts.fold(0, u64::saturating_add)
}

pub(super) fn load(
    mesh: &Mesh,
    recipes: &[PartRecipe],
    repairs: &mut Vec<String>,
) -> Result<(Import, Bytes), AssetError> {
    let invalid = |cause: String| AssetError::new(format!("the mesh is invalid: {cause}"));
    let mut data = mesh.data.load()?;
    validate::mesh(mesh, &data).map_err(invalid)?;
    check_size(mesh, &data.parts).map_err(AssetError::new)?;
    repairs.append(&mut data.repairs);
    let plain = PartRecipe::default();
    for (index, part) in data.parts.iter_mut().enumerate() {
        let recipe = recipes.get(index).unwrap_or(&plain);
        choose_uv_channels(part, &recipe.uv_channels);
        validate::part(part, mesh).map_err(|cause| invalid(format!("submesh {index} {cause}")))?;
        if part.topology == Topology::Triangles {
            prepare_faces(part, recipe);
        }
    }
    payload::write(mesh, &data)
}

fn check_size(mesh: &Mesh, parts: &[MeshPart]) -> Result<(), String> {
    let vertices = |part: &MeshPart| {
        // Flat shading gives each corner of a face that can deform a vertex of its own.
        let is_split = part.normals.is_empty() && !part.blend_shapes.is_empty();
        part.positions.len().max(if is_split { part.indices.len() } else { 0 }) as u64
    };
    let triangles = parts.iter().map(|part| part.indices.len() as u64 / 3).sum();
    limits::check_mesh(parts.iter().map(vertices).sum(), triangles, mesh.blend_shapes.len() as u64)
}

fn choose_uv_channels(part: &mut MeshPart, sources: &[UvSource]) {
    let channel = |source: &UvSource| match part.uvs.get(source.set).filter(|set| !set.is_empty()) {
        Some(set) => set.iter().map(|&uv| source.transform.transform_point2(uv)).collect(),
        None => vec![source.transform.transform_point2(Vec2::ZERO); part.positions.len()],
    };
    if !sources.is_empty() {
        part.uvs = sources.iter().map(channel).collect();
    }
    part.uvs.truncate(PartRecipe::MAX_UV_CHANNELS);
}

fn prepare_faces(part: &mut MeshPart, recipe: &PartRecipe) {
    if part.normals.is_empty() {
        faces::shade_flat(part);
    }
    if let Some(channel) = recipe.tangents_from.filter(|_| part.tangents.is_empty()) {
        faces::generate_tangents(part, channel);
    }
    if recipe.add_back_faces {
        faces::add_back_faces(part);
    }
}
