//! A mesh's lazy vertices, in Resonite's axes.

use glam::{Mat4, Vec2, Vec3, Vec4};
use resobridge_scene::{AssetError, AssetSource, BlendShapeDeltas, ContentId, Influence, MeshData, MeshPart};

use super::Result;
use super::accessor::Accessor;
use super::axes::{FLIP_V, Mirror};
use super::primitive::{Primitive, Semantic, Vertices};
use crate::repair;

pub struct Geometry {
    /// How errors refer to the mesh.
    pub label: String,
    pub mirror: Mirror,
    pub primitives: Vec<Primitive>,
    pub blend_shape_count: usize,
    pub bone_count: usize,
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
        let id = ContentId::of(b"glTF mesh")
            .and(&self.mirror.signs())
            .and(&(self.blend_shape_count as u64).to_le_bytes())
            .and(bytemuck::cast_slice(&self.bind_poses()?));
        self.primitives.iter().try_fold(id, |id, primitive| primitive.hash(id))
    }

    fn decode(&self) -> Result<MeshData> {
        let parts = self.primitives.iter().map(|primitive| self.part(primitive));
        let mut data = MeshData::new(parts.collect::<Result<_>>()?);
        data.bind_poses = self.bind_poses()?;
        Ok(data)
    }

    fn bind_poses(&self) -> Result<Vec<Mat4>> {
        let Some(accessor) = &self.inverse_bind_matrices else { return Ok(vec![Mat4::IDENTITY; self.bone_count]) };
        let matrices = accessor.read()?.vectors::<16>()?;
        let used = matrices.get(..self.bone_count).ok_or("its skin has fewer inverse bind matrices than joints")?;
        if !used.as_flattened().iter().all(|value| value.is_finite()) {
            return Err("an inverse bind matrix of its skin is not finite".into());
        }
        Ok(used.iter().map(|matrix| self.mirror.matrix(Mat4::from_cols_array(matrix))).collect())
    }

    fn part(&self, primitive: &Primitive) -> Result<MeshPart> {
        let (indices, vertices) = primitive.open()?;
        let attributes = &primitive.attributes;
        let vector = |v: &[f32]| self.mirror.vector(Vec3::from_slice(v));
        let mut part = MeshPart::triangles(vertices.read(attributes, Semantic::Position, vector)?, indices);
        if !part.positions.iter().all(|position| position.is_finite()) {
            return Err("a vertex position is not a finite number".into());
        }
        part.topology = primitive.mode.topology();
        part.normals = vertices.read(attributes, Semantic::Normal, vector)?;
        part.tangents = vertices.read(attributes, Semantic::Tangent, |v| self.mirror.tangent(Vec4::from_slice(v)))?;
        repair::directions(&mut part);
        part.colors = vertices.read(attributes, Semantic::Color, |v| {
            Vec3::from_slice(v).extend(v.get(3).copied().unwrap_or(1.0)).map(repair::finite)
        })?;
        for set in 0..=u8::MAX {
            let uv = |v: &[f32]| FLIP_V.transform_point2(Vec2::from_slice(v).map(repair::finite));
            match vertices.read(attributes, Semantic::Uv(set), uv)? {
                uvs if uvs.is_empty() => break,
                uvs => part.uvs.push(uvs),
            }
        }
        if self.bone_count > 0 {
            part.influences = self.influences(primitive, &vertices)?;
        }
        for target in &primitive.targets {
            let read = |semantic| vertices.read(target, semantic, |v| vector(v).map(repair::finite));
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
    fn influences(&self, primitive: &Primitive, vertices: &Vertices) -> Result<Vec<Influence>> {
        let mut influences: Vec<Influence> = vec![[(0, 0.0); 4]; vertices.count];
        for set in 0..=u8::MAX {
            let read = |semantic| vertices.read(&primitive.attributes, semantic, |v| Vec4::from_slice(v).to_array());
            let (joints, weights) = (read(Semantic::Joints(set))?, read(Semantic::Weights(set))?);
            if joints.is_empty() {
                break;
            }
            for (strongest, (joints, weights)) in influences.iter_mut().zip(joints.into_iter().zip(weights)) {
                for (joint, weight) in joints.into_iter().zip(weights).filter(|(_, w)| w.is_finite() && *w > 0.0) {
                    if joint as usize >= self.bone_count {
                        return Err(format!("a vertex follows joint {joint} of a skin with {}", self.bone_count));
                    }
                    if let Some(rank) = strongest.iter().position(|(_, other)| weight > *other) {
                        strongest[rank..].rotate_right(1);
                        strongest[rank] = (joint as u32, weight);
                    }
                }
            }
        }
        influences.iter_mut().for_each(repair::weights);
        Ok(influences)
    }
}
