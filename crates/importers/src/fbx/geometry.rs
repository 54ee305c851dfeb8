//! A mesh's vertices: hashed when the file is read, triangulated and welded when they are to be sent.

use std::path::PathBuf;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use glam::{DVec2, Mat4, Vec2, Vec3, Vec4};
use resobridge_scene::{
    AssetError, AssetSource, BlendShapeDeltas, Color, ContentId, Influence, MeshData, MeshPart, limits,
};
use ufbx::VertexStream;

use super::ModelLayout;
use super::meshes::{channels, drawn_parts, has_bone_for_loose_vertices, skin, uv_sets};
use super::space::{Space, vec4};
use crate::repair::{self, Repairs};

pub(super) struct Geometry {
    pub scene: Arc<ufbx::SceneRoot>,
    pub file: PathBuf,
    pub mesh_index: usize,
    pub space: Space,
    pub layout: ModelLayout,
}

impl AssetSource<MeshData> for Geometry {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        fn and<T: Pod>(id: ContentId, values: impl Iterator<Item = T>) -> ContentId {
            id.and(cast_slice(&values.collect::<Vec<T>>()))
        }
        self.check_size()?;
        let mesh = self.mesh();
        let corners = || 0..mesh.num_indices;
        let counts = [drawn_parts(mesh).count(), uv_sets(mesh).count(), channels(mesh).count()];
        let mut id = and(ContentId::of(b"ufbx mesh 1"), counts.map(|count| count as u32).into_iter());
        id = and(id, mesh.vertices.iter().map(|&vertex| self.space.vertex(vertex)))
            .and(cast_slice(&mesh.vertex_indices));
        id = and(id, corners().filter_map(|corner| self.normal(corner)));
        id = and(id, corners().filter_map(|corner| color(mesh, corner, self.layout)));
        for part in drawn_parts(mesh) {
            id = and(id, faces(mesh, part).map(|face| [face.index_begin, face.num_indices]));
        }
        for set in uv_sets(mesh) {
            id = and(id, corners().map(|corner| uv(set, corner)));
        }
        for channel in channels(mesh) {
            id = and(id, self.offsets(channel).map(|(vertex, ..)| vertex));
            id = and(id, self.offsets(channel).map(|(_, position, normal)| [position, normal]));
        }
        if let Some(skin) = skin(mesh) {
            let weights = (0..mesh.num_vertices).flat_map(|vertex| influence(skin, vertex, self.layout));
            id = and(id, weights.map(|(bone, weight)| [bone, weight.to_bits()]));
        }
        Ok(id.and(cast_slice(&self.bind_poses())))
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        self.check_size()?;
        let (mesh, repairs) = (self.mesh(), Repairs::default());
        let parts: Result<_, String> = drawn_parts(mesh).map(|part| self.part(part, &repairs)).collect();
        let mut data = MeshData::new(parts.map_err(|cause| self.broken(&cause))?);
        data.bind_poses = self.bind_poses();
        if !data.bind_poses.iter().all(Mat4::is_finite) {
            return Err(self.broken("a bind pose is not finite"));
        }
        let uvs = uv_sets(mesh).flat_map(|set| &set.values).map(|uv| uv.x + uv.y);
        let colors = mesh.vertex_color.values.iter().map(|color| color.x + color.y + color.z + color.w);
        let offsets =
            channels(mesh).flat_map(|channel| &channel.target_shape).flat_map(|shape| &shape.position_offsets);
        let mut sums = uvs.chain(colors).chain(offsets.map(|offset| offset.x + offset.y + offset.z));
        repairs.note_if(sums.any(|sum| !(sum as f32).is_finite()), repair::NOT_FINITE);
        let mut weights = skin(mesh).into_iter().flat_map(|skin| &skin.clusters).flat_map(|cluster| &cluster.weights);
        repairs.note_if(weights.any(|weight| !(0.0..f64::INFINITY).contains(weight)), repair::BAD_WEIGHTS);
        data.repairs = repairs.into_list();
        Ok(data)
    }
}

impl Geometry {
    fn check_size(&self) -> Result<(), AssetError> {
        let mesh = self.mesh();
        let checked =
            limits::check_mesh(mesh.num_vertices as u64, mesh.num_triangles as u64, channels(mesh).count() as u64);
        checked.map_err(|cause| self.broken(&cause))
    }

    fn broken(&self, cause: &str) -> AssetError {
        AssetError::new(format!(
            "cannot read the mesh {:?}: {cause}: {}",
            self.mesh().element.name,
            self.file.display()
        ))
    }

    fn mesh(&self) -> &ufbx::Mesh {
        &self.scene.meshes[self.mesh_index]
    }

    fn part(&self, source: &ufbx::MeshPart, repairs: &Repairs) -> Result<MeshPart, String> {
        let mesh = self.mesh();
        let mut corners = triangulate(mesh, source);
        let is_placed = |&corner: &u32| {
            let vertex = mesh.vertices.get(mesh.vertex_indices[corner as usize] as usize);
            vertex.is_some_and(|&vertex| self.space.vertex(vertex).is_finite())
        };
        if !corners.iter().all(is_placed) {
            corners = corners.chunks(3).filter(|triangle| triangle.iter().all(is_placed)).flatten().copied().collect();
            corners.first().ok_or("its vertices have no finite positions")?;
            repairs.note_if(true, "faces with a vertex that has no finite position are left out");
        }
        let corners = || corners.iter().map(|&corner| corner as usize);
        let mut part = MeshPart::triangles(Vec::new(), vec![0; corners().len()]);
        let mut vertices: Vec<u32> = corners().map(|corner| mesh.vertex_indices[corner]).collect();
        part.normals = corners().filter_map(|corner| self.normal(corner)).collect();
        part.colors = corners().filter_map(|corner| color(mesh, corner, self.layout)).collect();
        part.uvs = uv_sets(mesh).map(|set| corners().map(|corner| uv(set, corner)).collect()).collect();
        weld(&mut part, &mut vertices)?;

        let position = |&vertex: &u32| mesh.vertices.get(vertex as usize).map(|&vertex| self.space.vertex(vertex));
        let positions = vertices.iter().map(|vertex| position(vertex).filter(|position| position.is_finite()));
        part.positions = positions.collect::<Option<_>>().ok_or("a vertex has no finite position")?;
        if let Some(skin) = skin(mesh) {
            part.influences = vertices.iter().map(|&vertex| influence(skin, vertex as usize, self.layout)).collect();
        }
        part.blend_shapes = channels(mesh).map(|channel| self.deltas(channel, &vertices)).collect();
        repair::directions(&mut part, repairs);
        Ok(part)
    }

    fn normal(&self, corner: usize) -> Option<Vec3> {
        let normals = &self.mesh().vertex_normal;
        normals.exists.then(|| self.space.direction(at(&normals.values, &normals.indices, corner)))
    }

    /// Each moved vertex, with the change of its position and of its normal.
    fn offsets(&self, channel: &ufbx::BlendChannel) -> impl Iterator<Item = (u32, Vec3, Vec3)> {
        channel.target_shape.iter().flat_map(move |shape| {
            let offsets = shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate();
            offsets.map(move |(index, (&vertex, &position))| {
                let weight = shape.offset_weights.get(index).map_or(1.0, |&weight| weight as f32);
                let normal = shape.normal_offsets.get(index).map_or(Vec3::ZERO, |&normal| self.space.direction(normal));
                let weighted = |offset: Vec3| (offset * weight).map(repair::finite);
                (vertex, weighted(self.space.point(position)), weighted(normal))
            })
        })
    }

    fn deltas(&self, channel: &ufbx::BlendChannel, vertices: &[u32]) -> BlendShapeDeltas {
        let mut by_vertex = vec![(Vec3::ZERO, Vec3::ZERO); self.mesh().vertices.len()];
        for (vertex, position, normal) in self.offsets(channel) {
            by_vertex.get_mut(vertex as usize).into_iter().for_each(|offsets| *offsets = (position, normal));
        }
        let mut deltas = BlendShapeDeltas::default();
        (deltas.positions, deltas.normals) = vertices.iter().map(|&vertex| by_vertex[vertex as usize]).unzip();
        for list in [&mut deltas.positions, &mut deltas.normals] {
            if list.iter().all(|&delta| delta == Vec3::ZERO) {
                *list = Vec::new();
            }
        }
        deltas
    }

    pub fn bind_poses(&self) -> Vec<Mat4> {
        let clusters = skin(self.mesh()).into_iter().flat_map(|skin| &skin.clusters);
        let poses = clusters.map(|cluster| self.space.matrix(&cluster.geometry_to_bone));
        poses.chain(has_bone_for_loose_vertices(self.mesh(), self.layout).then_some(Mat4::IDENTITY)).collect()
    }
}

fn faces(mesh: &ufbx::Mesh, part: &ufbx::MeshPart) -> impl Iterator<Item = ufbx::Face> {
    part.face_indices.iter().map(|&face| mesh.faces[face as usize]).filter(|face| face.num_indices >= 3)
}

/// Three of the mesh's corners for each triangle, wound for the mirror.
fn triangulate(mesh: &ufbx::Mesh, part: &ufbx::MeshPart) -> Vec<u32> {
    let mut corners = Vec::with_capacity(part.num_triangles * 3);
    let mut scratch = vec![0; mesh.max_face_triangles * 3];
    for face in faces(mesh, part) {
        let count = ufbx::triangulate_face(&mut scratch, mesh, face) as usize;
        corners.extend(scratch.as_chunks().0[..count].iter().flat_map(|&[a, b, c]| [a, c, b]));
    }
    corners
}

/// Merges the corners that agree in everything, and fills in the indices.
fn weld(part: &mut MeshPart, vertices: &mut Vec<u32>) -> Result<(), String> {
    let mut streams = vec![VertexStream::new(vertices)];
    streams.extend((!part.normals.is_empty()).then(|| VertexStream::new(&mut part.normals)));
    streams.extend((!part.colors.is_empty()).then(|| VertexStream::new(&mut part.colors)));
    streams.extend(part.uvs.iter_mut().map(|set| VertexStream::new(set)));
    let count = ufbx::generate_indices(&mut streams, &mut part.indices, ufbx::AllocatorOpts::default())
        .map_err(|error| error.description.to_string())?;
    vertices.truncate(count);
    part.normals.truncate(count);
    part.colors.truncate(count);
    part.uvs.iter_mut().for_each(|set| set.truncate(count));
    Ok(())
}

fn at<T: Copy + Default>(values: &[T], indices: &[u32], corner: usize) -> T {
    indices.get(corner).and_then(|&index| values.get(index as usize)).copied().unwrap_or_default()
}

fn uv(set: &ufbx::VertexVec2, corner: usize) -> Vec2 {
    let uv = at(&set.values, &set.indices, corner);
    DVec2::new(uv.x, uv.y).as_vec2().map(repair::finite)
}

fn color(mesh: &ufbx::Mesh, corner: usize, layout: ModelLayout) -> Option<Vec4> {
    let (colors, encoded) = (&mesh.vertex_color, if layout.has_linear_colors { Color::Linear } else { Color::Srgb });
    colors.exists.then(|| encoded(vec4(at(&colors.values, &colors.indices, corner))).to_linear().map(repair::finite))
}

/// A vertex that no bone holds follows the first bone, or else the mesh's own node, which comes after the bones.
fn influence(skin: &ufbx::SkinDeformer, vertex: usize, layout: ModelLayout) -> Influence {
    let mut influence = [(0, 0.0); 4];
    match skin.vertices.get(vertex).filter(|vertex| vertex.num_weights > 0) {
        None if layout.loose_vertices_follow_first_bone => influence[0] = (0, 1.0),
        None => influence[0] = (skin.clusters.len() as u32, 1.0),
        Some(vertex) => {
            let largest_first =
                skin.weights.iter().skip(vertex.weight_begin as usize).take(vertex.num_weights as usize);
            for (pair, weight) in influence.iter_mut().zip(largest_first) {
                *pair = (weight.cluster_index, weight.weight as f32);
            }
        }
    }
    repair::weights(&mut influence);
    influence
}
