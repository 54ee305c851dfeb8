//! Checks what a mesh source supplied, since that can be anyone's code.

use resobridge_scene::{Mesh, MeshData, MeshPart, Topology};
use rustc_hash::FxHashSet;

pub(super) fn mesh(mesh: &Mesh, data: &MeshData) -> Result<(), String> {
    if data.parts.len() != mesh.submeshes.len() {
        return Err(format!("it has {} parts for {} submeshes", data.parts.len(), mesh.submeshes.len()));
    }
    if data.parts.iter().all(|part| part.positions.is_empty()) {
        return Err("it has no vertices".into());
    }
    if data.bind_poses.len() != mesh.bones.len() {
        return Err(format!("it has {} bind poses for {} bones", data.bind_poses.len(), mesh.bones.len()));
    }
    if !data.bind_poses.iter().all(|pose| pose.is_finite()) {
        return Err("a bind pose is not finite".into());
    }
    let mut seen = FxHashSet::default();
    match mesh.blend_shapes.iter().find(|name| name.is_empty() || !seen.insert(*name)) {
        Some(name) => Err(format!("the blendshape name {name:?} is empty or repeated")),
        None => Ok(()),
    }
}

pub(super) fn part(part: &MeshPart, mesh: &Mesh) -> Result<(), String> {
    let count = part.positions.len();
    attribute("positions", &part.positions, count)?;
    attribute("normals", &part.normals, count)?;
    attribute("tangents", &part.tangents, count)?;
    attribute("colours", &part.colors, count)?;
    part.uvs.iter().try_for_each(|uvs| attribute("UVs", uvs, count))?;
    if ![0, mesh.blend_shapes.len()].contains(&part.blend_shapes.len()) {
        return Err(format!("has {} blendshapes for {} names", part.blend_shapes.len(), mesh.blend_shapes.len()));
    }
    let mut deltas = part.blend_shapes.iter().flat_map(|shape| [&shape.positions, &shape.normals, &shape.tangents]);
    deltas.try_for_each(|deltas| attribute("blendshape deltas", deltas, count))?;
    if part.topology == Topology::Triangles && !part.indices.len().is_multiple_of(3) {
        return Err(format!("has {} indices, which do not make whole triangles", part.indices.len()));
    }
    if let Some(index) = part.indices.iter().find(|&&index| index as usize >= count) {
        return Err(format!("uses vertex {index} but has only {count}"));
    }
    skin_weights(part, mesh.bones.len())
}

fn attribute<T: bytemuck::Pod>(name: &str, values: &[T], count: usize) -> Result<(), String> {
    if ![0, count].contains(&values.len()) {
        return Err(format!("has {} {name} for {count} vertices", values.len()));
    }
    let is_finite = bytemuck::cast_slice::<T, f32>(values).iter().all(|number| number.is_finite());
    if is_finite { Ok(()) } else { Err(format!("has {name} that are not finite")) }
}

fn skin_weights(part: &MeshPart, bones: usize) -> Result<(), String> {
    if ![0, part.positions.len()].contains(&part.influences.len()) {
        return Err(format!("has {} skin weights for {} vertices", part.influences.len(), part.positions.len()));
    }
    for &(bone, weight) in part.influences.iter().flatten().filter(|_| bones > 0) {
        if !(weight.is_finite() && weight >= 0.0) {
            return Err("has a skin weight that is negative or not finite".into());
        }
        if weight > 0.0 && bone as usize >= bones {
            return Err(format!("uses bone {bone} but the mesh has only {bones}"));
        }
    }
    Ok(())
}
