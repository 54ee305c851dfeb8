//! Which extensions are understood.

use std::collections::BTreeSet;

use resobridge_scene::Diagnostic;

use super::{Import, Result, vrm};

/// Those whose data becomes part of the scene, or that say nothing about its look.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_audio_emitter",
    "KHR_draco_mesh_compression",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_lights_punctual",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_physics_rigid_bodies",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MOZ_hubs_components",
    "OMI_audio_ogg_vorbis",
    "OMI_collider",
    "OMI_link",
    "OMI_physics_body",
    "OMI_physics_shape",
    "OMI_seat",
    "OMI_spawn_point",
    // Material converters report what they lose of these.
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
];

/// Whether the importer knows what this extension means. Others are kept as generic components.
pub fn is_known(name: &str) -> bool {
    SUPPORTED.contains(&name) || vrm::EXTENSIONS.contains(&name)
}

impl Import<'_> {
    pub(super) fn check_extensions(&mut self) -> Result<()> {
        let required = self.document.extensions_required.iter().map(String::as_str);
        let missing: Vec<&str> = required.clone().filter(|name| !name.is_empty() && !is_known(name)).collect();
        if !missing.is_empty() {
            return Err(format!("it requires the unsupported extension {} (export it without)", missing.join(", ")));
        }
        let used: BTreeSet<&str> = required.chain(self.document.extensions_used.iter().map(String::as_str)).collect();
        for name in used.iter().filter(|name| !name.is_empty() && !is_known(name)) {
            self.report(Diagnostic::warning("unknown-extension", format!("the extension {name} is not supported")));
        }
        Ok(())
    }
}
