//! Requests that create assets.

use glam::{Mat4, Vec2, Vec3, Vec4};

use super::{Color, ColorProfile, Rect};

tagged! {
    /// A request that creates an asset and is answered with its URL.
    ///
    /// Payloads are little-endian and tightly packed. File paths are opened by the engine, on its own machine.
    pub enum Import {
        Texture2DFile = "importTexture2DFile" { file_path: String = "filePath", },
        /// The payload is RGBA bytes, top row first.
        Texture2DRawData = "importTexture2DRawData" {
            width: u32 = "width",
            height: u32 = "height",
            color_profile: ColorProfile = "colorProfile",
        },
        /// The payload is RGBA `f32`s, top row first.
        Texture2DRawDataHdr = "importTexture2DRawDataHDR" { width: u32 = "width", height: u32 = "height", },
        CubemapFiles = "importCubemapFiles" {
            file_path_positive_x: String = "filePathPositiveX",
            file_path_positive_y: String = "filePathPositiveY",
            file_path_positive_z: String = "filePathPositiveZ",
            file_path_negative_x: String = "filePathNegativeX",
            file_path_negative_y: String = "filePathNegativeY",
            file_path_negative_z: String = "filePathNegativeZ",
        },
        /// Reported always to fail in Resonite 2026.9.18.
        CubemapFileWithRegions = "importCubemapFileWithRegions" {
            file_path: String = "filePath",
            positive_x_region: Rect = "positiveXregion",
            positive_y_region: Rect = "positiveYregion",
            positive_z_region: Rect = "positiveZregion",
            negative_x_region: Rect = "negativeXregion",
            negative_y_region: Rect = "negativeYregion",
            negative_z_region: Rect = "negativeZregion",
        },
        /// The payload is, for each mip level from the largest, the faces +X, +Y, +Z, -X, -Y, -Z as RGBA bytes.
        CubemapRawData = "importCubemapRawData" {
            size: u32 = "size",
            mip_maps: bool = "mipMaps",
            color_profile: ColorProfile = "colorProfile",
        },
        /// The payload is as for [`Import::CubemapRawData`], in `f32`s.
        CubemapRawDataHdr = "importCubemapRawDataHDR" { size: u32 = "size", mip_maps: bool = "mipMaps", },
        AudioClipFile = "importAudioClipFile" { file_path: String = "filePath", },
        /// The payload is interleaved `f32`s.
        AudioClipRawData = "importAudioClipRawData" {
            /// Per channel.
            sample_count: u32 = "sampleCount",
            sample_rate: u32 = "sampleRate",
            channel_count: u32 = "channelCount",
        },
        MeshRawData = "importMeshRawData" (mesh: RawMesh),
        /// Reported to fail in Resonite 2026.9.18 if a vertex has UVs.
        MeshJson = "importMeshJSON" {
            vertices: Vec<Vertex> = "vertices",
            submeshes: Vec<JsonSubmesh> = "submeshes",
            bones: Vec<Bone> = "bones",
            blendshapes: Vec<JsonBlendshape> = "blendshapes",
        },
    }

    /// The part of a raw mesh that one material draws.
    #[derive(Copy)]
    pub enum Submesh {
        Triangles = "triangles" { triangle_count: u32 = "triangleCount", },
        Points = "points" { point_count: u32 = "pointCount", },
    }

    /// The part of a JSON mesh that one material draws.
    pub enum JsonSubmesh {
        Points = "points" { vertex_indices: Vec<u32> = "vertexIndices", },
        TrianglesFlat = "trianglesFlat" { vertex_indices: Vec<u32> = "vertexIndices", },
        Triangles = "triangles" { triangles: Vec<Triangle> = "triangles", },
    }

    /// A JSON mesh vertex's coordinates in one UV channel.
    pub enum Uv {
        Two = "2D" { uv: Vec2 = "uv", },
        Three = "3D" { uv: Vec3 = "uv", },
        Four = "4D" { uv: Vec4 = "uv", },
    }
}

records! {
    /// Describes a payload of these blocks: positions, normals, tangents, colours, each UV channel, bone weights
    /// (`i32` index, `f32` weight), each submesh's `i32` indices, then each blendshape frame's deltas.
    pub struct RawMesh {
        vertex_count: u32 = "vertexCount",
        has_normals: bool = "hasNormals",
        has_tangents: bool = "hasTangents",
        has_colors: bool = "hasColors",
        /// Per vertex.
        bone_weight_count: u32 = "boneWeightCount",
        /// 2, 3 or 4 for each channel.
        uv_channel_dimensions: Vec<u32> = "uvChannelDimensions",
        submeshes: Vec<Submesh> = "submeshes",
        blendshapes: Vec<Blendshape> = "blendshapes",
        bones: Vec<Bone> = "bones",
    }

    /// A blendshape of a raw mesh. Every delta is three `f32`s.
    pub struct Blendshape with new {
        name: String = "name",
        has_normal_deltas: bool = "hasNormalDeltas",
        has_tangent_deltas: bool = "hasTangentDeltas",
        frames: Vec<BlendshapeFrame> = "frames",
    }

    /// A step of a raw mesh's blendshape.
    pub struct BlendshapeFrame with new {
        /// The weight at which it applies in full: 1 for an only frame.
        position: f32 = "position",
    }

    /// A bone of a mesh.
    pub struct Bone with new {
        name: String = "name",
        /// From mesh space to bone space: the inverse bind matrix.
        bind_pose: Mat4 = "bindPose",
    }

    /// A vertex of a JSON mesh.
    pub struct Vertex {
        position: Vec3 = "position",
        normal: Option<Vec3> = "normal",
        tangent: Option<Vec4> = "tangent",
        color: Option<Color> = "color",
        uvs: Vec<Uv> = "uvs",
        bone_weights: Vec<BoneWeight> = "boneWeights",
    }

    /// How much a bone moves a vertex of a JSON mesh.
    pub struct BoneWeight with new {
        bone_index: i32 = "boneIndex",
        weight: f32 = "weight",
    }

    /// A triangle of a JSON mesh, clockwise from the front.
    pub struct Triangle with new {
        vertex0_index: u32 = "vertex0Index",
        vertex1_index: u32 = "vertex1Index",
        vertex2_index: u32 = "vertex2Index",
    }

    /// A blendshape of a JSON mesh.
    pub struct JsonBlendshape with new {
        name: String = "name",
        frames: Vec<JsonBlendshapeFrame> = "frames",
    }

    /// A step of a JSON mesh's blendshape.
    pub struct JsonBlendshapeFrame with new {
        position: f32 = "position",
        position_deltas: Vec<Vec3> = "positionDeltas",
        normal_deltas: Vec<Vec3> = "normalDeltas",
        tangent_deltas: Vec<Vec3> = "tangentDeltas",
    }
}

impl Import {
    /// The exact size in bytes of the binary message that follows, or `None` if none does.
    #[doc(hidden)]
    pub fn payload_len(&self) -> Option<u64> {
        let wide = |count: &u32| u128::from(*count);
        let cube_pixels = |size: &u32, mip_maps: bool| {
            let levels = if mip_maps { u32::BITS } else { 1 };
            (0..levels).map(|level| 6 * (wide(size) >> level).pow(2)).sum::<u128>()
        };
        let bytes = match self {
            Self::Texture2DRawData { width, height, .. } => wide(width) * wide(height) * 4,
            Self::Texture2DRawDataHdr { width, height } => wide(width) * wide(height) * 16,
            Self::CubemapRawData { size, mip_maps, .. } => cube_pixels(size, *mip_maps) * 4,
            Self::CubemapRawDataHdr { size, mip_maps } => cube_pixels(size, *mip_maps) * 16,
            Self::AudioClipRawData { sample_count, channel_count, .. } => wide(sample_count) * wide(channel_count) * 4,
            Self::MeshRawData(mesh) => mesh.payload_words() * 4,
            _ => return None,
        };
        Some(bytes.try_into().unwrap_or(u64::MAX))
    }
}

impl RawMesh {
    fn payload_words(&self) -> u128 {
        let attributes = 3 + 3 * u128::from(self.has_normals) + 4 * u128::from(self.has_tangents);
        let colors_and_weights = 4 * u128::from(self.has_colors) + 2 * u128::from(self.bone_weight_count);
        let uvs: u128 = self.uv_channel_dimensions.iter().copied().map(u128::from).sum();
        let deltas = self.blendshapes.iter().map(|shape| {
            let blocks = 1 + u128::from(shape.has_normal_deltas) + u128::from(shape.has_tangent_deltas);
            3 * blocks * shape.frames.len() as u128
        });
        let indices = self.submeshes.iter().map(|submesh| match *submesh {
            Submesh::Triangles { triangle_count } => 3 * u128::from(triangle_count),
            Submesh::Points { point_count } => u128::from(point_count),
        });
        let per_vertex = attributes + colors_and_weights + uvs + deltas.sum::<u128>();
        u128::from(self.vertex_count) * per_vertex + indices.sum::<u128>()
    }
}
