//! Fits the maps' UV sets and transforms to what a material can express, and bakes the rest into the mesh.

use glam::{Affine2, Mat2, Vec2};
use resobridge_bridge::{PartRecipe, UvSource};
use resobridge_scene::Texture;

/// A material's members for one map, or for all of them.
#[derive(Clone, Copy)]
pub struct Mapping {
    pub channel: usize,
    pub scale: Vec2,
    pub offset: Vec2,
}

impl Default for Mapping {
    fn default() -> Self {
        Self { channel: 0, scale: Vec2::ONE, offset: Vec2::ZERO }
    }
}

pub fn agree(first: &Texture, second: &Texture) -> bool {
    first.uv_set == second.uv_set && first.transform == second.transform
}

/// The UV channels that a material reads.
#[derive(Default)]
pub struct UvChannels(Vec<UvSource>);

impl UvChannels {
    /// Finds or adds the channel for `texture`. `None` if the engine has no more.
    pub fn place(&mut self, texture: &Texture) -> Option<Mapping> {
        let (baked, scale) = split(texture.transform.matrix2);
        let source = UvSource::new(texture.uv_set, Affine2::from_mat2(baked));
        let channel = self.0.iter().position(|known| *known == source).unwrap_or(self.0.len());
        if channel == PartRecipe::MAX_UV_CHANNELS {
            return None;
        }
        if channel == self.0.len() {
            self.0.push(source);
        }
        Some(Mapping { channel, scale, offset: texture.transform.translation })
    }

    /// Asks for these channels, unless the mesh has them anyway.
    pub fn request(self, recipe: &mut PartRecipe) {
        if self.0.iter().enumerate().any(|(channel, source)| *source != UvSource::new(channel, Affine2::IDENTITY)) {
            recipe.uv_channels = self.0;
        }
    }
}

/// What the mesh has to do and what the material can: no material rotates UVs.
fn split(matrix: Mat2) -> (Mat2, Vec2) {
    let is_scale = matrix.x_axis.y == 0.0 && matrix.y_axis.x == 0.0;
    if is_scale { (Mat2::IDENTITY, Vec2::new(matrix.x_axis.x, matrix.y_axis.y)) } else { (matrix, Vec2::ONE) }
}
