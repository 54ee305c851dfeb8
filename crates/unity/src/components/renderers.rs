//! Mesh renderers, skinned ones and LOD groups.

use std::sync::Arc;

use resobridge_scene::Material;
use resobridge_scene::components::{LodGroup, LodLevel, MeshRenderer, ShadowMode, SkinnedMeshRenderer};

use super::{Component, scripts};
use crate::format::Value;

impl Component<'_> {
    pub(super) fn material(&mut self, slot: &Value) -> Arc<Material> {
        self.assets.material(slot.reference(), &|| self.tree.scene.path(self.node))
    }

    pub(super) fn mesh_renderer(&mut self) {
        let is_text = |(class, fields): (&str, &Value)| class == "TextMesh" || scripts::is_text(fields);
        if !self.components_on(self.node).any(is_text)
            && let Some(renderer) = self.sibling("MeshFilter").and_then(|filter| self.renderer(&filter["m_Mesh"]))
        {
            self.add(renderer);
        }
    }

    fn renderer(&mut self, mesh: &Value) -> Option<MeshRenderer> {
        // Unity does not draw the submeshes that have no slot.
        let slots = self.fields["m_Materials"].items();
        let mesh = self.assets.mesh(mesh.reference()?, slots.len());
        let mesh = self.or_report("mesh", mesh).filter(|mesh| !mesh.submeshes.is_empty())?;
        let (slots, extra) = slots.split_at(mesh.submeshes.len());
        if extra.iter().any(|slot| slot.reference().is_some() && Some(slot) != slots.last()) {
            self.approximated("materials beyond the last submesh, which Unity draws over it, are left out");
        }
        let mut renderer = MeshRenderer::new(mesh, slots.iter().map(|slot| self.material(slot)).collect());
        renderer.enabled = self.is_enabled();
        if renderer.enabled && self.stage.is_only_in_mirrors(self.layer()) {
            renderer.enabled = false;
            self.approximated("what only mirrors show is hidden");
        }
        renderer.sorting_order = self.fields["m_SortingOrder"].int_or(0) as i32;
        renderer.shadows = match self.fields["m_CastShadows"].int_or(1) {
            0 => ShadowMode::Off,
            2 => ShadowMode::TwoSided,
            3 => ShadowMode::ShadowsOnly,
            _ => ShadowMode::On,
        };
        Some(renderer)
    }

    pub(super) fn skinned_mesh_renderer(&mut self) {
        let fields = self.fields;
        let Some(renderer) = self.renderer(&fields["m_Mesh"]) else { return };
        let listed = fields["m_Bones"].items().iter().take(renderer.mesh.bones.len());
        let mut bones: Vec<_> = listed.map(|bone| self.node_at(bone)).collect();
        if bones.contains(&None) || bones.len() < renderer.mesh.bones.len() {
            self.approximated("bones that are not in the scene are replaced by the renderer's own object");
        }
        bones.resize(renderer.mesh.bones.len(), None);
        let mut skinned =
            SkinnedMeshRenderer::new(renderer, bones.iter().map(|bone| bone.unwrap_or(self.node)).collect());
        for (weight, percent) in skinned.weights.iter_mut().zip(fields["m_BlendShapeWeights"].items()) {
            *weight = percent.float_or(0.0) / 100.0;
        }
        self.add(skinned);
    }

    pub(super) fn lod_group(&mut self) {
        let level = |level: &Value| {
            let renderers = level["renderers"].items().iter().filter_map(|entry| self.node_at(&entry["renderer"]));
            LodLevel::new(level["screenRelativeHeight"].float_or(0.0), renderers.collect())
        };
        let mut group = LodGroup::new(self.fields["m_LODs"].items().iter().map(level).collect());
        group.cross_fade = self.fields["m_FadeMode"].flag_or(false);
        group.enabled = self.is_enabled();
        self.add(group);
    }
}
