//! The components that stand for meshes, images and sounds in the world.

use std::sync::Arc;

use resobridge_bindings::engine::{
    ColorProfile, StaticAudioClip, StaticCubemap, StaticMesh, StaticTexture2D, TextureFilterMode, TextureWrapMode,
};
use resobridge_bindings::{Binding, Key};
use resobridge_scene::{AudioClip, Cubemap, Filter, Image, Mesh, Sampler, Wrap};

use super::address;
use super::builder::Builder;
use crate::assets::{AssetJob, is_hdr};
use crate::snapshot::{Body, ComponentBody, ComponentExtras};
use crate::{PartRecipe, TextureRole};

pub(crate) const PROVIDER_KEY: &str = "provider";

impl Builder {
    pub fn mesh_provider(&mut self, mesh: &Arc<Mesh>, recipes: &[PartRecipe]) -> Key {
        let plain = PartRecipe::default();
        let recipes = &recipes[..recipes.iter().rposition(|recipe| *recipe != plain).map_or(0, |last| last + 1)];
        let mut known = self.meshes.get(&address(mesh)).into_iter().flatten();
        if let Some((_, key)) = known.find(|(prepared_with, _)| prepared_with == recipes) {
            return *key;
        }
        let job = AssetJob::Mesh { mesh: Arc::clone(mesh), recipes: recipes.to_vec() };
        let key = self.provider("Mesh", &mesh.name, StaticMesh::new().into(), job);
        self.meshes.entry(address(mesh)).or_default().push((recipes.to_vec(), key));
        key
    }

    pub fn texture_provider(
        &mut self,
        image: &Arc<Image>,
        sampler: Sampler,
        role: TextureRole,
        max_size: Option<u32>,
    ) -> Key {
        let usage = (address(image), sampler, role);
        if let Some(key) = self.textures.get(&usage) {
            return *key;
        }
        let stand_in = self.stand_ins.get(&address(image)).cloned();
        let job = AssetJob::Texture { image: Arc::clone(image), role, max_size, stand_in };
        let key =
            self.provider("Texture", &image.name, texture_component(sampler, role, is_hdr(image, role)).into(), job);
        self.textures.insert(usage, key);
        key
    }

    pub fn cubemap_provider(&mut self, cubemap: &Arc<Cubemap>, max_size: Option<u32>) -> Key {
        let job = AssetJob::Cubemap { cubemap: Arc::clone(cubemap), max_size };
        self.plain_provider(address(cubemap), "Cubemap", StaticCubemap::new().into(), job)
    }

    pub fn audio_provider(&mut self, clip: &Arc<AudioClip>) -> Key {
        self.plain_provider(address(clip), "Audio", StaticAudioClip::new().into(), AssetJob::Audio(Arc::clone(clip)))
    }

    fn plain_provider(&mut self, address: usize, kind: &str, binding: Binding, job: AssetJob) -> Key {
        if let Some(key) = self.plain_assets.get(&address) {
            return *key;
        }
        let name = job.name().to_owned();
        let key = self.provider(kind, &name, binding, job);
        self.plain_assets.insert(address, key);
        key
    }

    fn provider(&mut self, kind: &str, name: &str, binding: Binding, job: AssetJob) -> Key {
        let owner = self.declare_shared(kind, name, 0);
        let extras = Some(Box::new(ComponentExtras { asset: Some(job), element_names: Vec::new() }));
        self.declare(owner, PROVIDER_KEY, Body::Component(ComponentBody { slot: owner.index, binding, extras }))
    }
}

fn texture_component(sampler: Sampler, role: TextureRole, is_hdr: bool) -> StaticTexture2D {
    let is_exact = role == TextureRole::Lookup || sampler.filter == Filter::Nearest;
    StaticTexture2D::new()
        .preferred_profile(Some(if role.is_color() && !is_hdr { ColorProfile::SRgb } else { ColorProfile::Linear }))
        .is_normal_map(role == TextureRole::Normal)
        .wrap_mode_u(wrap_mode(sampler.wrap_u))
        .wrap_mode_v(wrap_mode(sampler.wrap_v))
        .filter_mode((sampler.filter == Filter::Nearest).then_some(TextureFilterMode::Point))
        .mip_maps(sampler.mipmaps)
        .uncompressed(is_exact)
        // Crunch is a second lossy pass, which data does not survive.
        .crunch_compressed(role == TextureRole::Color && !is_exact && !is_hdr)
}

fn wrap_mode(wrap: Wrap) -> TextureWrapMode {
    match wrap {
        Wrap::Clamp => TextureWrapMode::Clamp,
        Wrap::Mirror => TextureWrapMode::Mirror,
        _ => TextureWrapMode::Repeat,
    }
}
