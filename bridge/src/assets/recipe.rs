//! What a material needs of the mesh that it is drawn on.

use glam::Affine2;
use resobridge_scene::ContentId;

/// Where one uploaded UV channel comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct UvSource {
    /// The mesh's UV set. One that the mesh lacks counts as all zeros.
    pub set: usize,
    /// Applied to every coordinate, for mappings that no material can express.
    pub transform: Affine2,
}

impl UvSource {
    /// The UV set `set` after `transform`.
    pub fn new(set: usize, transform: Affine2) -> Self {
        Self { set, transform }
    }
}

/// How one submesh is prepared. The default sends it as it is, with flat normals if it has none.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PartRecipe {
    /// The UV channels to upload. If this is empty, they are the mesh's own sets.
    pub uv_channels: Vec<UvSource>,
    /// The uploaded UV channel from which tangents are generated, if they are needed and the mesh has none.
    pub tangents_from: Option<usize>,
    /// Adds a reversed copy of every face, for materials that cannot draw back faces.
    pub add_back_faces: bool,
}

impl PartRecipe {
    /// How many UV channels the engine's materials can read.
    pub const MAX_UV_CHANNELS: usize = 4;

    pub(super) fn extend_id(&self, id: ContentId) -> ContentId {
        let tangents = self.tangents_from.map_or(u64::MAX, |channel| channel as u64);
        let mut words = vec![tangents, self.add_back_faces.into()];
        for source in &self.uv_channels {
            words.push(source.set as u64);
            words.extend(source.transform.to_cols_array().map(|number| u64::from(number.to_bits())));
        }
        id.and(bytemuck::cast_slice(&words))
    }
}
