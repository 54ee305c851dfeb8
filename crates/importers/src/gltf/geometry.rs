//! A mesh's lazy vertices, in Resonite's axes.

use std::path::PathBuf;

use glam::{Mat4, Vec2, Vec3, Vec4};
use resobridge_scene::{AssetError, AssetSource, BlendShapeDeltas, ContentId, Influence, MeshData, MeshPart, limits};

use super::Result;
use super::accessor::Accessor;
use super::axes::{FLIP_V, Mirror};
use super::primitive::{Primitive, Semantic, Vertices};
use crate::repair::{self, Repairs};

/// How far quantisation may take the sum of a vertex's weights from 1.
const WEIGHT_TOLERANCE: f32 = 0.02;

pub struct Geometry {
    /// How errors refer to the mesh.
    pub label: String,
    pub file: PathBuf,
    pub mirror: Mirror,
    pub primitives: Vec<Primitive>,
    pub blend_shape_count: usize,
    pub bone_count: usize,
    /// The bones whose nodes do not exist.
    pub absent_joints: Vec<usize>,
    pub inverse_bind_matrices: Option<Accessor>,
}

impl AssetSource<MeshData> for Geometry {
    fn content_id(&self) -> std::result::Result<ContentId, AssetError> {
        self.hash().map_err(|cause| unreadable(&self.label, &cause))
    }

    fn load(&self) -> std::result::Result<MeshData, AssetError> {
        self.decode().map_err(|cause| unreadable(&self.label, &cause))
    }
}

pub fn unreadable(label: &str, cause: &str) -> AssetError {
    AssetError::new(format!("cannot read {label}: {cause}"))
}

impl Geometry {
    fn hash(&self) -> Result<ContentId> {
        self.check_size()?;
        let id = ContentId::of(b"glTF mesh")
            .and(&self.mirror.signs())
            .and(&(self.blend_shape_count as u64).to_le_bytes())
            .and(bytemuck::cast_slice(&self.bind_poses()?));
        let usable = self.usable_bones()?;
        let id = if usable.contains(&false) { id.and(bytemuck::cast_slice(&usable)) } else { id };
        self.primitives.iter().try_fold(id, |id, primitive| primitive.hash(id))
    }

    fn decode(&self) -> Result<MeshData> {
        self.check_size()?;
        let (mut data, repairs) = (MeshData::default(), Repairs::default());
        let (mut vertex_count, mut triangle_count, usable) = (0, 0, self.usable_bones()?);
        for primitive in &self.primitives {
            let (indices, vertices) = primitive.open().map_err(|cause| self.in_file(cause))?;
            // Draco data may hold more than its accessors say.
            vertex_count += vertices.count as u64;
            triangle_count += indices.len() as u64 / 3;
            self.check(vertex_count, triangle_count)?;
            data.parts.push(self.part(primitive, indices, &vertices, &usable, &repairs)?);
        }
        data.bind_poses = self.bind_poses()?;
        if vertex_count > 0 && !repairs.is_empty() && data.parts.iter().all(|part| part.indices.is_empty()) {
            return Err("each of its faces has a vertex that does not exist or is not a finite number".into());
        }
        data.repairs = repairs.into_list();
        Ok(data)
    }

    /// About how much is read to hash it.
    pub fn data_bytes(&self) -> u64 {
        let bytes = |primitive: &Primitive| {
            let lists = primitive.targets.iter().chain([&primitive.attributes]).map(Vec::len).sum::<usize>() as u64;
            (primitive.most_vertices().saturating_mul(lists))
                .saturating_add(primitive.triangle_count())
                .saturating_mul(12)
        };
        self.primitives.iter().map(bytes).fold(0, u64::saturating_add).min(limits::MESH.most())
    }

    fn check_size(&self) -> Result<()> {
        let triangles = self.primitives.iter().map(Primitive::triangle_count).sum();
        if self.check(self.primitives.iter().map(Primitive::most_vertices).sum(), triangles).is_ok() {
            return Ok(());
        }
        // Primitives that share one list of vertices each draw a part of it, which only their indices tell.
        self.check(0, triangles)?;
        self.check(self.primitives.iter().map(Primitive::drawn_vertices).sum::<Result<_>>()?, triangles)
    }

    fn check(&self, vertices: u64, triangles: u64) -> Result<()> {
        let shapes = self.blend_shape_count as u64;
        let lists = (self.primitives.len() as u64).saturating_mul(shapes);
        limits::check_mesh(vertices, triangles, shapes)
            .and_then(|()| limits::REFERENCES.check("it", lists))
            .map_err(|cause| self.in_file(cause))
    }

    fn in_file(&self, cause: String) -> String {
        format!("{cause}: {}", self.file.display())
    }

    pub fn bind_poses(&self) -> Result<Vec<Mat4>> {
        Ok(self.given_bind_poses()?.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// `None` for a matrix that is missing or not finite.
    fn given_bind_poses(&self) -> Result<Vec<Option<Mat4>>> {
        let Some(accessor) = &self.inverse_bind_matrices else {
            return Ok(vec![Some(Mat4::IDENTITY); self.bone_count]);
        };
        let given = self.bone_count.min(accessor.count) as u32;
        let matrices = accessor.read_rows(Some(&Vec::from_iter(0..given)))?.vectors::<16>()?;
        let poses = matrices
            .iter()
            .map(|matrix| Some(self.mirror.matrix(Mat4::from_cols_array(matrix))).filter(Mat4::is_finite));
        Ok(poses.chain(std::iter::repeat(None)).take(self.bone_count).collect())
    }

    /// Whether each bone can move vertices.
    fn usable_bones(&self) -> Result<Vec<bool>> {
        let mut usable: Vec<bool> = self.given_bind_poses()?.iter().map(Option::is_some).collect();
        self.absent_joints.iter().for_each(|&bone| usable[bone] = false);
        Ok(usable)
    }

    fn part(
        &self,
        primitive: &Primitive,
        indices: Vec<u32>,
        vertices: &Vertices,
        usable_bones: &[bool],
        repairs: &Repairs,
    ) -> Result<MeshPart> {
        let finite = |value| repairs.finite(value);
        let attributes = &primitive.attributes;
        let vector = |v: &[f32]| self.mirror.vector(Vec3::from_slice(v));
        let mut part = MeshPart::triangles(vertices.read(attributes, Semantic::Position, vector)?, indices);
        part.topology = primitive.mode.topology();
        repair::faces(&mut part, repairs);
        part.normals = vertices.read(attributes, Semantic::Normal, vector)?;
        part.tangents = vertices.read(attributes, Semantic::Tangent, |v| self.mirror.tangent(Vec4::from_slice(v)))?;
        repair::directions(&mut part, repairs);
        part.colors = vertices.read(attributes, Semantic::Color, |v| {
            Vec3::from_slice(v).extend(v.get(3).copied().unwrap_or(1.0)).map(finite)
        })?;
        for set in 0..=u8::MAX {
            let uv = |v: &[f32]| FLIP_V.transform_point2(Vec2::from_slice(v).map(finite));
            match vertices.read(attributes, Semantic::Uv(set), uv)? {
                uvs if uvs.is_empty() => break,
                uvs => part.uvs.push(uvs),
            }
        }
        if self.bone_count > 0 {
            part.influences = self.influences(primitive, vertices, usable_bones, repairs)?;
        }
        for target in &primitive.targets {
            let read = |semantic| vertices.read(target, semantic, |v| vector(v).map(finite));
            let mut deltas = BlendShapeDeltas::default();
            deltas.positions = read(Semantic::Position)?;
            deltas.normals = read(Semantic::Normal)?;
            deltas.tangents = read(Semantic::Tangent)?;
            part.blend_shapes.push(deltas);
        }
        part.blend_shapes.resize_with(self.blend_shape_count, BlendShapeDeltas::default);
        Ok(part)
    }

    /// The four strongest of each vertex's joints, from all sets.
    fn influences(
        &self,
        primitive: &Primitive,
        vertices: &Vertices,
        usable_bones: &[bool],
        repairs: &Repairs,
    ) -> Result<Vec<Influence>> {
        let mut influences: Vec<Influence> = vec![[(0, 0.0); 4]; vertices.count];
        let mut totals = Vec::new();
        for set in 0..=u8::MAX {
            let read = |semantic| vertices.read(&primitive.attributes, semantic, |v| Vec4::from_slice(v).to_array());
            let (joints, weights) = (read(Semantic::Joints(set))?, read(Semantic::Weights(set))?);
            if joints.is_empty() {
                break;
            }
            repairs.note_if(weights.as_flattened().iter().any(|weight| *weight < 0.0), repair::BAD_WEIGHTS);
            totals.resize(vertices.count, 0.0);
            totals.iter_mut().zip(&weights).for_each(|(total, weights)| *total += weights.iter().sum::<f32>());
            for (strongest, (joints, weights)) in influences.iter_mut().zip(joints.into_iter().zip(weights)) {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|(_, w)| w.is_finite() && *w > 0.0) {
                    if usable_bones.get(joint as usize) != Some(&true) {
                        repairs.note_if(true, "joints that lack a node or a finite bind matrix lose their weights");
                        continue;
                    }
                    if let Some(rank) = strongest.iter().position(|(_, other)| weight > *other) {
                        strongest[rank..].rotate_right(1);
                        strongest[rank] = (joint as u32, weight);
                    }
                }
            }
        }
        repairs.note_if(!totals.iter().all(|total| (total - 1.0).abs() < WEIGHT_TOLERANCE), repair::BAD_WEIGHTS);
        let first_usable = usable_bones.iter().position(|&is_usable| is_usable).unwrap_or(0) as u32;
        for influence in &mut influences {
            if influence[0].1 == 0.0 {
                influence[0] = (first_usable, 1.0);
            }
            repair::weights(influence);
        }
        Ok(influences)
    }
}
