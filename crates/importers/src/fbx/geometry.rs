//! A mesh's vertices: hashed when the file is read, triangulated and welded when they are to be sent.

use std::path::PathBuf;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use glam::{DVec2, Mat4, Vec2, Vec3, Vec4};
use resobridge_scene::{
    AssetError, AssetSource, BlendShapeDeltas, Color, ContentId, Influence, MeshData, MeshPart, limits,
};
use ufbx::VertexStream;

use super::meshes::{channels, drawn_parts, has_bone_for_loose_vertices, skin, uv_sets};
use super::space::{Space, vec4};
use super::{ModelLayout, subdivision};
use crate::repair::{self, Repairs};

pub(super) struct Geometry {
    pub scene: Arc<ufbx::SceneRoot>,
    pub file: PathBuf,
    pub mesh_index: usize,
    pub space: Space,
    pub layout: ModelLayout,
    /// How often it is subdivided.
    pub level: u32,
    /// See [`white`].
    pub white: f32,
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
        id = and(id, corners().filter_map(|corner| self.normal(mesh, corner)));
        id = and(id, corners().filter_map(|corner| self.color(mesh, corner)));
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
        if self.level > 0 {
            id = and(
                id,
                [self.level, mesh.subdivision_boundary as u32, mesh.subdivision_uv_boundary as u32].into_iter(),
            );
            id = and(id, mesh.edges.iter().map(|edge| [edge.a, edge.b])).and(cast_slice(&mesh.edge_crease));
            id = id.and(cast_slice(&mesh.vertex_crease.values)).and(cast_slice(&mesh.vertex_crease.indices));
        }
        Ok(id.and(cast_slice(&self.bind_poses())))
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        self.check_size()?;
        let (mesh, repairs) = (self.mesh(), Repairs::default());
        let smooth = (self.level > 0).then(|| subdivision::subdivide(mesh, self.level));
        let smooth = smooth.transpose().map_err(|cause| self.broken(&cause))?;
        let drawn = smooth.as_deref().unwrap_or(mesh);
        let parts = drawn_parts(mesh)
            .map(|part| drawn.material_parts.get(part.index as usize).ok_or("it cannot be subdivided"));
        let parts: Result<_, String> = parts.map(|part| self.part(drawn, part?, &repairs)).collect();
        let mut data = MeshData::new(parts.map_err(|cause| self.broken(&cause))?);
        data.bind_poses = self.bind_poses();
        if data.parts.iter().all(|part| part.indices.is_empty()) {
            return Err(self.broken("its vertices have no finite positions"));
        }
        let mut clusters = skin(mesh).into_iter().flat_map(|skin| &skin.clusters);
        let lacks_pose = clusters.any(|cluster| !self.space.matrix(&cluster.geometry_to_bone).is_finite());
        repairs.note_if(lacks_pose, "bones whose bind pose is not finite are bound where they stand");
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

    /// `mesh` is the file's, or that subdivided.
    fn part(&self, mesh: &ufbx::Mesh, source: &ufbx::MeshPart, repairs: &Repairs) -> Result<MeshPart, String> {
        let mut corners = triangulate(mesh, source);
        let is_placed = |&corner: &u32| {
            let vertex = mesh.vertices.get(mesh.vertex_indices[corner as usize] as usize);
            vertex.is_some_and(|&vertex| self.space.vertex(vertex).is_finite())
        };
        if !corners.iter().all(is_placed) {
            corners = corners.chunks(3).filter(|triangle| triangle.iter().all(is_placed)).flatten().copied().collect();
            repairs.note_if(true, repair::NO_POSITION);
        }
        if corners.is_empty() {
            return Ok(MeshPart::default());
        }
        let corners = || corners.iter().map(|&corner| corner as usize);
        let mut part = MeshPart::triangles(Vec::new(), vec![0; corners().len()]);
        let mut vertices: Vec<u32> = corners().map(|corner| mesh.vertex_indices[corner]).collect();
        part.normals = corners().filter_map(|corner| self.normal(mesh, corner)).collect();
        part.colors = corners().filter_map(|corner| self.color(mesh, corner)).collect();
        part.uvs = uv_sets(mesh).map(|set| corners().map(|corner| uv(set, corner)).collect()).collect();
        weld(&mut part, &mut vertices)?;

        let position = |&vertex: &u32| mesh.vertices.get(vertex as usize).map(|&vertex| self.space.vertex(vertex));
        let positions = vertices.iter().map(|vertex| position(vertex).filter(|position| position.is_finite()));
        part.positions = positions.collect::<Option<_>>().ok_or("a vertex has no finite position")?;
        if let Some(skin) = skin(self.mesh()) {
            let on_cage = |vertex| influence(skin, vertex, self.layout);
            part.influences =
                vertices.iter().map(|&vertex| subdivision::influence(mesh, vertex as usize, on_cage)).collect();
        }
        part.blend_shapes = channels(self.mesh()).map(|channel| self.deltas(channel, mesh, &vertices)).collect();
        repair::directions(&mut part, repairs);
        Ok(part)
    }

    fn color(&self, mesh: &ufbx::Mesh, corner: usize) -> Option<Vec4> {
        let (colors, encoded) =
            (&mesh.vertex_color, if self.layout.has_linear_colors { Color::Linear } else { Color::Srgb });
        let stored = colors.exists.then(|| vec4(at(&colors.values, &colors.indices, corner)))?;
        Some(encoded((stored / self.white).with_w(stored.w.min(1.0))).to_linear().map(repair::finite))
    }

    fn normal(&self, mesh: &ufbx::Mesh, corner: usize) -> Option<Vec3> {
        let normals = &mesh.vertex_normal;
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

    fn deltas(&self, channel: &ufbx::BlendChannel, mesh: &ufbx::Mesh, vertices: &[u32]) -> BlendShapeDeltas {
        let mut by_vertex = vec![(Vec3::ZERO, Vec3::ZERO); self.mesh().vertices.len()];
        for (vertex, position, normal) in self.offsets(channel) {
            by_vertex.get_mut(vertex as usize).into_iter().for_each(|offsets| *offsets = (position, normal));
        }
        let mut deltas = BlendShapeDeltas::default();
        let on_cage = |vertex: usize| by_vertex.get(vertex).copied().unwrap_or_default();
        for vertex in vertices.iter().map(|&vertex| vertex as usize) {
            deltas.positions.push(subdivision::offset(mesh, vertex, |source| on_cage(source).0));
            deltas.normals.push(subdivision::offset(mesh, vertex, |source| on_cage(source).1));
        }
        for list in [&mut deltas.positions, &mut deltas.normals] {
            if list.iter().all(|&delta| delta == Vec3::ZERO) {
                *list = Vec::new();
            }
        }
        deltas
    }

    pub fn bind_poses(&self) -> Vec<Mat4> {
        let clusters = skin(self.mesh()).into_iter().flat_map(|skin| &skin.clusters);
        let as_it_stands = |cluster: &ufbx::SkinCluster| {
            let (bone, node) = (cluster.bone_node.as_deref()?, self.mesh().element.instances.first()?);
            Some(self.space.matrix(&bone.node_to_world).inverse() * self.space.matrix(&node.node_to_world))
        };
        let poses = clusters.map(|cluster| {
            let given = Some(self.space.matrix(&cluster.geometry_to_bone)).filter(Mat4::is_finite);
            given.or_else(|| as_it_stands(cluster)).filter(Mat4::is_finite).unwrap_or_default()
        });
        poses.chain(has_bone_for_loose_vertices(self.mesh(), self.layout).then_some(Mat4::IDENTITY)).collect()
    }
}

pub(super) fn faces(mesh: &ufbx::Mesh, part: &ufbx::MeshPart) -> impl Iterator<Item = ufbx::Face> {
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

pub(super) fn uv(set: &ufbx::VertexVec2, corner: usize) -> Vec2 {
    let uv = at(&set.values, &set.indices, corner);
    DVec2::new(uv.x, uv.y).as_vec2().map(repair::finite)
}

/// The number that stands for white. Some scanners write an OBJ's colours from 0 to 255.
pub(super) fn white(mesh: &ufbx::Mesh) -> f32 {
    let mut numbers = mesh.vertex_color.values.iter().flat_map(|color| [color.x, color.y, color.z]);
    let are_bytes =
        numbers.clone().all(|number| number.fract() == 0.0 && number <= 255.0) && numbers.any(|number| number > 1.0);
    if are_bytes { 255.0 } else { 1.0 }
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
