//! Meshes: what is known without decoding, and the decoded data.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec4};

use crate::{Asset, AssetError, AssetSource, ContentId, Primitive};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The smallest box around these points, if there are any.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// The smallest box around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest box around this one after a transform.
    #[must_use]
    pub fn transformed(self, matrix: Affine3A) -> Self {
        let centre = matrix.transform_point3(self.centre());
        let extent = matrix.matrix3.abs() * (self.size() / 2.0);
        Self { min: centre - extent, max: centre + extent }
    }

    /// The middle.
    pub fn centre(self) -> Vec3 {
        (self.min + self.max) / 2.0
    }

    /// The full extent.
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }
}

/// The two things that the engine draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Three indices each; `(b - a) x (c - a)` points out of the front.
    #[default]
    Triangles,
    /// One index each.
    Points,
}

/// What is known about one material's part of a mesh without decoding it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Submesh {
    /// Triangles or points.
    pub topology: Topology,
    /// Whether its vertices have colours.
    pub has_colors: bool,
    /// How many UV sets it has.
    pub uv_sets: usize,
    /// Roughly, for memory estimates.
    pub vertex_count: usize,
    /// Roughly, for memory estimates.
    pub index_count: usize,
}

/// A mesh that is decoded only when it has to be sent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mesh {
    /// May be empty, and need not be unique.
    pub name: String,
    /// One for each of the data's parts.
    pub submeshes: Vec<Submesh>,
    /// Unique, non-empty names, one for each blendshape.
    pub blend_shapes: Vec<String>,
    /// One name for each of the data's bind poses.
    pub bones: Vec<String>,
    /// The data's bind poses if they are known without decoding, or none. They say where the bones put `bounds`.
    pub bind_poses: Vec<Mat4>,
    /// Around the undeformed vertices, if known.
    pub bounds: Option<Bounds>,
    /// The lazy vertices.
    pub data: Asset<MeshData>,
    /// The shape that the data is, if the engine may generate it instead.
    pub primitive: Option<Primitive>,
}

impl Mesh {
    /// A mesh without bones or blendshapes.
    pub fn new(name: impl Into<String>, submeshes: Vec<Submesh>, data: Asset<MeshData>) -> Self {
        Self {
            name: name.into(),
            submeshes,
            blend_shapes: Vec::new(),
            bones: Vec::new(),
            bind_poses: Vec::new(),
            bounds: None,
            data,
            primitive: None,
        }
    }

    /// A mesh that is already in memory. Name its bones and blendshapes afterwards.
    pub fn from_data(name: impl Into<String>, data: MeshData) -> Self {
        let submeshes = data.parts.iter().map(MeshPart::describe).collect();
        let bounds = Bounds::around(data.parts.iter().flat_map(|part| part.positions.iter().copied()));
        let bind_poses = data.bind_poses.clone();
        let asset = Asset::computed(data.content_id(), move || Ok(data.clone()));
        Self { bind_poses, bounds, ..Self::new(name, submeshes, asset) }
    }

    /// The mesh with only these of its submeshes, which are in rising order.
    #[must_use]
    pub fn only(&self, submeshes: Vec<usize>) -> Self {
        let kept = submeshes.iter().filter_map(|index| self.submeshes.get(*index)).copied().collect();
        Self { submeshes: kept, data: Asset::new(Only(self.data.clone(), submeshes)), primitive: None, ..self.clone() }
    }
}

struct Only(Asset<MeshData>, Vec<usize>);

impl AssetSource<MeshData> for Only {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let are_first = self.1.iter().copied().eq(0..self.1.len());
        let recipe = if are_first { format!("first {} submeshes", self.1.len()) } else { format!("{:?}", self.1) };
        Ok(self.0.content_id()?.and(recipe.as_bytes()))
    }

    fn load(&self) -> Result<MeshData, AssetError> {
        let mut data = self.0.load()?;
        let numbered = std::mem::take(&mut data.parts).into_iter().enumerate();
        data.parts = numbered.filter(|(index, _)| self.1.binary_search(index).is_ok()).map(|(_, part)| part).collect();
        Ok(data)
    }
}

/// The bones that move one vertex: pairs of a bone's index and its weight, largest first, summing to 1.
pub type Influence = [(u32, f32); 4];

/// How one blendshape at full weight moves a part's vertices. An empty list means no change.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BlendShapeDeltas {
    /// Added to positions.
    pub positions: Vec<Vec3>,
    /// Added to normals.
    pub normals: Vec<Vec3>,
    /// Added to tangents.
    pub tangents: Vec<Vec3>,
}

/// One submesh with its own vertices. Each vertex list is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshPart {
    /// What the indices describe.
    pub topology: Topology,
    /// Into this part's vertices.
    pub indices: Vec<u32>,
    /// In metres.
    pub positions: Vec<Vec3>,
    /// Unit length. Triangles without them are shaded flat.
    pub normals: Vec<Vec3>,
    /// The bitangent is `normal x tangent * w`. They are generated if a material needs them.
    pub tangents: Vec<Vec4>,
    /// Linear RGBA.
    pub colors: Vec<Vec4>,
    /// One list for each UV set.
    pub uvs: Vec<Vec<Vec2>>,
    /// Skin weights.
    pub influences: Vec<Influence>,
    /// One for each of the mesh's blendshapes, or none.
    pub blend_shapes: Vec<BlendShapeDeltas>,
}

impl MeshPart {
    /// Triangles with positions only.
    pub fn triangles(positions: Vec<Vec3>, indices: Vec<u32>) -> Self {
        Self { positions, indices, ..Self::default() }
    }

    fn describe(&self) -> Submesh {
        Submesh {
            topology: self.topology,
            has_colors: !self.colors.is_empty(),
            uv_sets: self.uvs.len(),
            vertex_count: self.positions.len(),
            index_count: self.indices.len(),
        }
    }
}

/// A decoded mesh.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MeshData {
    /// One for each material.
    pub parts: Vec<MeshPart>,
    /// For each bone, the matrix from mesh space to that bone's space.
    pub bind_poses: Vec<Mat4>,
    /// What had to be mended while decoding, such as "normals without a direction are replaced". Each becomes a warning.
    pub repairs: Vec<String>,
}

impl MeshData {
    /// A mesh without bones.
    pub fn new(parts: Vec<MeshPart>) -> Self {
        Self { parts, ..Self::default() }
    }

    fn content_id(&self) -> ContentId {
        use bytemuck::cast_slice as bytes;
        let mut id = ContentId::of(bytes(&self.bind_poses));
        for part in &self.parts {
            let weights: Vec<[u32; 2]> =
                part.influences.iter().flatten().map(|(bone, w)| [*bone, w.to_bits()]).collect();
            let layout = [part.topology as u32, part.uvs.len() as u32, part.blend_shapes.len() as u32];
            let vertices = [bytes(&part.positions), bytes(&part.normals), bytes(&part.tangents), bytes(&part.colors)];
            let shapes = part.blend_shapes.iter().flat_map(|shape| [&shape.positions, &shape.normals, &shape.tangents]);
            id = [bytes(&layout), bytes(&part.indices), bytes(&weights)]
                .into_iter()
                .chain(vertices)
                .chain(part.uvs.iter().map(|uvs| bytes(uvs)))
                .chain(shapes.map(|deltas| bytes(deltas)))
                .fold(id, ContentId::and);
        }
        id
    }
}
