//! The components that stand for meshes, images and sounds in the world.

use std::sync::Arc;

use resobridge_bindings::Binding;
use resobridge_bindings::engine::{
    ColorProfile, StaticAudioClip, StaticCubemap, StaticMesh, StaticTexture2D, TextureFilterMode, TextureWrapMode,
};
use resobridge_scene::{AudioClip, Cubemap, Filter, Image, Mesh, Sampler, Wrap};

use super::address;
use super::builder::{Builder, Provider};
use crate::assets::{AssetJob, is_hdr};
use crate::snapshot::{Body, ComponentBody, ComponentExtras};
use crate::{PartRecipe, TextureRole};

pub(crate) const PROVIDER_KEY: &str = "provider";

impl Builder {
    pub fn mesh_provider(&mut self, mesh: &Arc<Mesh>, recipes: &[PartRecipe]) -> Provider {
        let plain = PartRecipe::default();
        let recipes = &recipes[..recipes.iter().rposition(|recipe| *recipe != plain).map_or(0, |last| last + 1)];
        let mut known = self.meshes.get(&address(mesh)).into_iter().flatten();
        if let Some((_, provider)) = known.find(|(prepared_with, _)| prepared_with == recipes) {
            return *provider;
        }
        let job = AssetJob::Mesh { mesh: Arc::clone(mesh), recipes: recipes.to_vec() };
        let provider = self.provider("Mesh", &mesh.name, address(mesh), StaticMesh::new().into(), job);
        self.meshes.entry(address(mesh)).or_default().push((recipes.to_vec(), provider));
        provider
    }

    pub fn texture_provider(
        &mut self,
        image: &Arc<Image>,
        sampler: Sampler,
        role: TextureRole,
        max_size: Option<u32>,
    ) -> Provider {
        let usage = (address(image), sampler, role);
        if let Some(provider) = self.textures.get(&usage) {
            return *provider;
        }
        let (stand_in, first_input) = self.stand_ins.get(&address(image)).cloned().unzip();
        let job = AssetJob::Texture { image: Arc::clone(image), role, max_size, stand_in };
        let component = texture_component(sampler, role, is_hdr(image, role));
        let provider =
            self.provider("Texture", &image.name, first_input.unwrap_or(address(image)), component.into(), job);
        self.textures.insert(usage, provider);
        provider
    }

    pub fn cubemap_provider(&mut self, cubemap: &Arc<Cubemap>, max_size: Option<u32>) -> Provider {
        let job = AssetJob::Cubemap { cubemap: Arc::clone(cubemap), max_size };
        self.plain_provider(address(cubemap), "Cubemap", StaticCubemap::new().into(), job)
    }

    pub fn audio_provider(&mut self, clip: &Arc<AudioClip>) -> Provider {
        self.plain_provider(address(clip), "Audio", StaticAudioClip::new().into(), AssetJob::Audio(Arc::clone(clip)))
    }

    fn plain_provider(&mut self, address: usize, kind: &str, binding: Binding, job: AssetJob) -> Provider {
        if let Some(provider) = self.plain_assets.get(&address) {
            return *provider;
        }
        let name = job.name().to_owned();
        let provider = self.provider(kind, &name, address, binding, job);
        self.plain_assets.insert(address, provider);
        provider
    }

    fn provider(&mut self, kind: &str, name: &str, origin: usize, binding: Binding, job: AssetJob) -> Provider {
        let owner = self.declare_shared(kind, name, origin, 0);
        let extras = Some(Box::new(ComponentExtras { asset: Some(job), element_names: Vec::new() }));
        let body = Body::Component(ComponentBody { slot: owner.index, binding: Arc::new(binding), extras });
        Provider { slot: owner.index, key: self.declare(owner, PROVIDER_KEY, body) }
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
