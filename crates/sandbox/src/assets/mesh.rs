//! Raw meshes.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};
use hyper::body::Bytes;
use resobridge_link::{RawMesh, Submesh};

use crate::error::{Result, require};

const WEIGHT_SUM_TOLERANCE: f32 = 0.01;

type Word = [u8; 4];
/// A range of words in the payload.
type Block = Range<usize>;

/// An imported mesh. Each list is decoded when asked for, and is empty if the mesh lacks it or data is not kept.
#[derive(Clone)]
pub struct Mesh {
    layout: RawMesh,
    blocks: Box<Blocks>,
    data: Bytes,
}

/// How far a blendshape's last frame moves each vertex.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Deltas {
    /// Added to positions.
    pub positions: Vec<Vec3>,
    /// Added to normals.
    pub normals: Vec<Vec3>,
    /// Added to tangents.
    pub tangents: Vec<Vec3>,
}

#[derive(Clone)]
struct Blocks {
    positions: Block,
    normals: Block,
    tangents: Block,
    colors: Block,
    uvs: Vec<Block>,
    weights: Block,
    submeshes: Vec<Block>,
    last_frames: Vec<[Block; 3]>,
}

impl Blocks {
    fn of(layout: &RawMesh) -> Self {
        let vertices = layout.vertex_count as usize;
        let mut end = 0;
        let mut take = |words: usize| {
            end += words;
            end - words..end
        };
        Self {
            positions: take(vertices * 3),
            normals: take(vertices * 3 * usize::from(layout.has_normals)),
            tangents: take(vertices * 4 * usize::from(layout.has_tangents)),
            colors: take(vertices * 4 * usize::from(layout.has_colors)),
            uvs: layout.uv_channel_dimensions.iter().map(|width| take(vertices * *width as usize)).collect(),
            weights: take(vertices * 2 * layout.bone_weight_count as usize),
            submeshes: layout.submeshes.iter().map(|submesh| take(index_count(*submesh))).collect(),
            last_frames: (layout.blendshapes.iter())
                .filter_map(|shape| {
                    let widths = [true, shape.has_normal_deltas, shape.has_tangent_deltas].map(usize::from);
                    shape.frames.iter().fold(None, |_, _| Some(widths.map(|present| take(vertices * 3 * present))))
                })
                .collect(),
        }
    }
}

fn index_count(submesh: Submesh) -> usize {
    match submesh {
        Submesh::Triangles { triangle_count } => triangle_count as usize * 3,
        Submesh::Points { point_count } => point_count as usize,
        _ => 0,
    }
}

impl Mesh {
    /// `payload` must have the length that `layout` asks for.
    pub(super) fn new(layout: &RawMesh, payload: &Bytes, keep_data: bool) -> Result<Self> {
        check_layout(layout)?;
        let mesh = Self { layout: layout.clone(), blocks: Blocks::of(layout).into(), data: payload.clone() };
        mesh.check_data()?;
        Ok(if keep_data { mesh } else { Self { data: Bytes::new(), ..mesh } })
    }

    /// The request that described it: counts, submeshes, blendshape names, and bones with their bind poses.
    pub fn layout(&self) -> &RawMesh {
        &self.layout
    }

    /// Each vertex's position.
    pub fn positions(&self) -> Vec<Vec3> {
        self.vectors(&self.blocks.positions, 3).map(Vec4::truncate).collect()
    }

    /// Each vertex's normal.
    pub fn normals(&self) -> Vec<Vec3> {
        self.vectors(&self.blocks.normals, 3).map(Vec4::truncate).collect()
    }

    /// Each vertex's tangent.
    pub fn tangents(&self) -> Vec<Vec4> {
        self.vectors(&self.blocks.tangents, 4).collect()
    }

    /// Each vertex's RGBA colour.
    pub fn colors(&self) -> Vec<Vec4> {
        self.vectors(&self.blocks.colors, 4).collect()
    }

    /// Each vertex's first two coordinates in a UV channel.
    pub fn uvs(&self, channel: usize) -> Vec<Vec2> {
        let Some(block) = self.blocks.uvs.get(channel) else { return Vec::new() };
        let width = self.layout.uv_channel_dimensions[channel] as usize;
        self.vectors(block, width).map(|uv| Vec2::new(uv.x, uv.y)).collect()
    }

    /// Pairs of bone index and weight, `bone_weight_count` for each vertex in turn.
    pub fn bone_weights(&self) -> Vec<(i32, f32)> {
        self.words(&self.blocks.weights).as_chunks().0.iter().map(bone_weight).collect()
    }

    /// A submesh's vertex indices: three for each triangle, or one for each point.
    pub fn indices(&self, submesh: usize) -> Vec<u32> {
        let words = self.blocks.submeshes.get(submesh).into_iter().flat_map(|block| self.words(block));
        words.copied().map(u32::from_le_bytes).collect()
    }

    /// What a blendshape does at full weight.
    pub fn deltas(&self, blendshape: usize) -> Deltas {
        let Some(blocks) = self.blocks.last_frames.get(blendshape) else { return Deltas::default() };
        let [positions, normals, tangents] =
            blocks.each_ref().map(|block| self.vectors(block, 3).map(Vec4::truncate).collect());
        Deltas { positions, normals, tangents }
    }

    fn words(&self, block: &Block) -> &[Word] {
        self.data.as_chunks().0.get(block.clone()).unwrap_or_default()
    }

    fn vectors(&self, block: &Block, width: usize) -> impl Iterator<Item = Vec4> {
        self.words(block).chunks_exact(width).map(|parts| {
            Vec4::from_array(std::array::from_fn(|axis| parts.get(axis).copied().map_or(0.0, f32::from_le_bytes)))
        })
    }

    fn check_data(&self) -> Result<()> {
        let Blocks { tangents, weights, submeshes, .. } = &*self.blocks;
        let indices = weights.end..submeshes.last().map_or(weights.end, |last| last.end);
        // Folding, unlike `all`, lets the compiler check many words at a time.
        let is_finite =
            |block| self.words(&block).iter().fold(true, |all, word| all & f32::from_le_bytes(*word).is_finite());
        require!(is_finite(0..weights.start) && is_finite(indices.end..self.data.len() / 4), "mesh data is not finite");
        let highest = self.words(&indices).iter().copied().map(u32::from_le_bytes).max();
        require!(highest < Some(self.layout.vertex_count), "a vertex index is out of range");
        let is_signed = |[.., w]: &[Word; 4]| f32::from_le_bytes(*w).abs() == 1.0;
        require!(self.words(tangents).as_chunks().0.iter().all(is_signed), "tangent w must be 1 or -1");

        let is_bone = |index: i32| usize::try_from(index).is_ok_and(|index| index < self.layout.bones.len());
        for vertex in self.words(weights).as_chunks().0.chunks(self.layout.bone_weight_count.max(1) as usize) {
            let pairs = || vertex.iter().map(bone_weight);
            require!(pairs().all(|(index, weight)| weight == 0.0 || is_bone(index)), "a bone index is out of range");
            let sum: f32 = pairs().map(|(_, weight)| weight).sum();
            require!((sum - 1.0).abs() <= WEIGHT_SUM_TOLERANCE, "bone weights must sum to 1");
        }
        Ok(())
    }
}

fn bone_weight([index, weight]: &[Word; 2]) -> (i32, f32) {
    (i32::from_le_bytes(*index), f32::from_le_bytes(*weight))
}

fn check_layout(layout: &RawMesh) -> Result<()> {
    require!(layout.vertex_count > 0, "the mesh has no vertices");
    let widths = &layout.uv_channel_dimensions;
    require!(widths.iter().all(|width| (2..=4).contains(width)), "a UV channel has 2 to 4 dimensions");
    let mut names = HashSet::new();
    for shape in &layout.blendshapes {
        require!(!shape.name.is_empty() && names.insert(&shape.name), "blendshape names must be unique and not empty");
        require!(!shape.frames.is_empty(), "a blendshape needs a frame");
        if let [only] = shape.frames.as_slice() {
            require!(only.position == 1.0, "a blendshape's only frame must be at position 1");
        }
    }
    Ok(())
}

impl fmt::Display for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = &self.layout;
        let mut parts = vec![format!("{} vertices", layout.vertex_count)];
        parts.extend(layout.submeshes.iter().map(|submesh| match submesh {
            Submesh::Triangles { triangle_count } => format!("{triangle_count} triangles"),
            other => format!("{} points", index_count(*other)),
        }));
        let attributes =
            [("normals", layout.has_normals), ("tangents", layout.has_tangents), ("colours", layout.has_colors)];
        parts.extend(attributes.into_iter().filter(|(_, present)| *present).map(|(name, _)| name.to_owned()));
        parts.extend((0..layout.uv_channel_dimensions.len()).map(|channel| format!("uv{channel}")));
        parts.extend((!layout.bones.is_empty()).then(|| format!("{} bones", layout.bones.len())));
        parts.extend(layout.blendshapes.iter().map(|shape| format!("blendshape {:?}", shape.name)));
        write!(f, "mesh: {}", parts.join(", "))
    }
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
