//! Merges a mesh's prepared parts into one raw import.

use bytemuck::Pod;
use bytes::Bytes;
use glam::{Vec2, Vec3, Vec4};
use resobridge_link::{Blendshape, BlendshapeFrame, Bone, Import, RawMesh, Submesh};
use resobridge_scene::{AssetError, BlendShapeDeltas, Influence, Mesh, MeshData, MeshPart, Topology, limits, memory};

/// For a vertex of a skin that no bone moves.
const FIRST_BONE: Influence = [(0, 1.0), (0, 0.0), (0, 0.0), (0, 0.0)];

const _: () = assert!(cfg!(target_endian = "little"), "payloads are written in the machine's byte order");

pub(super) fn write(mesh: &Mesh, data: &MeshData) -> Result<(Import, Bytes), AssetError> {
    let header = describe(mesh, data);
    let import = Import::MeshRawData(header.clone());
    let length = import.payload_len().filter(|&length| length < limits::MESH.most());
    let length = length.ok_or_else(|| AssetError::new(limits::MESH.refusal("the mesh") + " (split it)"))?;
    let mut blocks = Blocks { parts: &data.parts, bytes: memory::reserved(length as usize)? };
    blocks.attribute(Vec3::ZERO, |part| Some(&part.positions));
    blocks.attribute(Vec3::Y, |part| Some(&part.normals));
    if header.has_tangents {
        blocks.mapped(Vec4::X, |part| &part.tangents, |tangent| tangent.with_w(1f32.copysign(tangent.w)));
    }
    if header.has_colors {
        blocks.attribute(Vec4::ONE, |part| Some(&part.colors));
    }
    for channel in 0..header.uv_channel_dimensions.len() {
        blocks.attribute(Vec2::ZERO, |part| part.uvs.get(channel));
    }
    if header.bone_weight_count > 0 {
        blocks.mapped(FIRST_BONE, |part| &part.influences, bone_weights);
    }
    blocks.indices();
    for (index, shape) in header.blendshapes.iter().enumerate() {
        blocks.attribute(Vec3::ZERO, |part| Some(&part.blend_shapes.get(index)?.positions));
        if shape.has_normal_deltas {
            blocks.attribute(Vec3::ZERO, |part| Some(&part.blend_shapes.get(index)?.normals));
        }
        if shape.has_tangent_deltas {
            blocks.attribute(Vec3::ZERO, |part| Some(&part.blend_shapes.get(index)?.tangents));
        }
    }
    Ok((import, blocks.bytes.into()))
}

fn describe(mesh: &Mesh, data: &MeshData) -> RawMesh {
    let parts = || data.parts.iter();
    let count = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
    let mut header = RawMesh::default();
    header.vertex_count = count(parts().map(|part| part.positions.len()).sum());
    header.has_normals = true;
    header.has_tangents = parts().any(|part| !part.tangents.is_empty());
    header.has_colors = parts().any(|part| !part.colors.is_empty());
    header.bone_weight_count = if mesh.bones.is_empty() { 0 } else { count(FIRST_BONE.len()) };
    header.uv_channel_dimensions = vec![2; parts().map(|part| part.uvs.len()).max().unwrap_or(0)];
    header.submeshes.extend(parts().map(|part| match part.topology {
        Topology::Points => Submesh::Points { point_count: count(part.indices.len()) },
        _ => Submesh::Triangles { triangle_count: count(part.indices.len() / 3) },
    }));
    for (index, name) in mesh.blend_shapes.iter().enumerate() {
        let any = |has: fn(&BlendShapeDeltas) -> bool| parts().filter_map(|part| part.blend_shapes.get(index)).any(has);
        let normals = any(|shape| !shape.normals.is_empty());
        let tangents = header.has_tangents && any(|shape| !shape.tangents.is_empty());
        header.blendshapes.push(Blendshape::new(name.clone(), normals, tangents, vec![BlendshapeFrame::new(1.0)]));
    }
    header.bones.extend(mesh.bones.iter().zip(&data.bind_poses).map(|(name, pose)| Bone::new(name.clone(), *pose)));
    header
}

/// Pairs of a bone's index and the bits of its weight: largest first, and summing to 1.
fn bone_weights(mut influence: Influence) -> [[u32; 2]; 4] {
    influence.sort_by(|(_, first), (_, second)| second.total_cmp(first));
    let total: f32 = influence.iter().map(|(_, weight)| weight).sum();
    let (influence, total) = if total.is_normal() { (influence, total) } else { (FIRST_BONE, 1.0) };
    influence.map(|(bone, weight)| if weight > 0.0 { [bone, (weight / total).to_bits()] } else { [0, 0] })
}

/// Each block holds one attribute of every part. A part that lacks it is filled with `absent`.
struct Blocks<'a> {
    parts: &'a [MeshPart],
    bytes: Vec<u8>,
}

impl<'a> Blocks<'a> {
    fn attribute<T: Pod>(&mut self, absent: T, of: impl Fn(&'a MeshPart) -> Option<&'a Vec<T>>) {
        for part in self.parts {
            match of(part).filter(|values| !values.is_empty()) {
                Some(values) => self.bytes.extend_from_slice(bytemuck::cast_slice(values)),
                None => part.positions.iter().for_each(|_| self.push(absent)),
            }
        }
    }

    fn mapped<T: Copy + 'a, U: Pod>(&mut self, absent: T, of: impl Fn(&'a MeshPart) -> &'a Vec<T>, map: fn(T) -> U) {
        for part in self.parts {
            (0..part.positions.len()).for_each(|vertex| self.push(map(*of(part).get(vertex).unwrap_or(&absent))));
        }
    }

    fn indices(&mut self) {
        let mut first_vertex = 0;
        for part in self.parts {
            part.indices.iter().for_each(|index| self.push(index + first_vertex));
            first_vertex += part.positions.len() as u32;
        }
    }

    fn push(&mut self, value: impl Pod) {
        self.bytes.extend_from_slice(bytemuck::bytes_of(&value));
    }
}
