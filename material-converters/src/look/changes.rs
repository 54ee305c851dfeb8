//! A user's changes under glTF's core names mean the same on every shader.

use resobridge_bridge::Channel;
use resobridge_scene::Material;

use super::{Alpha, Look};
use crate::gltf;

/// The core names whose value is a texture.
pub const CORE_MAPS: [&str; 5] =
    ["baseColorTexture", "metallicRoughnessTexture", "normalTexture", "occlusionTexture", "emissiveTexture"];

impl Look {
    pub(crate) fn follow_changes(&mut self, material: &Material) {
        let mut changes = Material::new("", "");
        let changed = material.changed.iter().filter_map(|name| material.properties.get_key_value(name));
        changes.properties.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
        let wanted = gltf::read_core(&changes);

        self.base_color = changes.color("baseColorFactor").unwrap_or(self.base_color);
        self.base_map = wanted.base_map.or(self.base_map.take());
        self.normal_map = wanted.normal_map.or(self.normal_map.take());
        self.normal_scale = changes.float("normalTexture.scale").unwrap_or(self.normal_scale);
        self.occlusion = wanted.occlusion.or(self.occlusion.take());
        self.emission_map = wanted.emission_map.or(self.emission_map.take());
        if changes.color("emissiveFactor").is_some() {
            self.emission = wanted.emission;
        }
        if wanted.finish_map.is_some() {
            (self.finish, self.finish_map) = (wanted.finish, wanted.finish_map);
        } else {
            self.follow_finish_factors(&changes);
        }
        self.follow_alpha(&changes);
        if let Some(is_double_sided) = changes.flag("doubleSided") {
            self.is_double_sided = is_double_sided;
        }
    }

    /// As in glTF, a factor multiplies what a map says, and is the value where there is none.
    fn follow_finish_factors(&mut self, changes: &Material) {
        let factor = |name| changes.float(name).map(|factor| factor.clamp(0.0, 1.0));
        if let Some(metallic) = factor("metallicFactor") {
            let mapped = self.mapped_channel(0).filter(|_| self.metallic().is_some());
            self.replace_metallic(metallic, mapped.map(|channel| channel.times(metallic)));
        }
        if let Some(roughness) = factor("roughnessFactor") {
            let mapped = self.mapped_channel(3).map(|channel| channel.times(roughness).plus(1.0 - roughness));
            self.replace_smoothness(1.0 - roughness, mapped);
        }
    }

    fn mapped_channel(&self, index: usize) -> Option<Channel> {
        Some(self.finish_map.as_ref()?.channels[index].clone()).filter(|channel| !channel.is_constant())
    }

    fn follow_alpha(&mut self, changes: &Material) {
        let cutoff = changes.float("alphaCutoff").unwrap_or(self.alpha.cutoff());
        match changes.text("alphaMode").map_or(self.alpha, |_| Alpha::of_gltf(changes)) {
            Alpha::Cutout(_) => self.set_alpha(Alpha::Cutout(cutoff)),
            other => self.set_alpha(other),
        }
    }
}
