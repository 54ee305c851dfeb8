//! Mesh renderers, skinned ones and LOD groups.

use std::sync::Arc;

use resobridge_scene::components::{LodGroup, LodLevel, MeshRenderer, ShadowMode, SkinnedMeshRenderer};
use resobridge_scene::{Material, Mesh};

use super::{Component, scripts};
use crate::assets::mesh::first_submeshes;
use crate::assets::pro_builder::pro_builder_mesh;
use crate::format::Value;
use crate::project::Problem;

impl Component<'_> {
    pub(super) fn material(&mut self, slot: &Value) -> Arc<Material> {
        self.assets.material(slot.reference(), &|| self.tree.scene.path(self.node))
    }

    pub(super) fn mesh_renderer(&mut self) {
        let is_text = |(class, fields): (&str, &Value)| {
            class == "TextMesh" || class == "MonoBehaviour" && scripts::is_text(fields)
        };
        if !self.components_on(self.node).any(is_text)
            && let Some(renderer) = self.sibling("MeshFilter").and_then(|filter| self.renderer(&filter["m_Mesh"]))
        {
            self.add(renderer);
        }
    }

    fn renderer(&mut self, mesh: &Value) -> Option<MeshRenderer> {
        // Unity does not draw the submeshes that have no slot.
        let slots = self.fields["m_Materials"].items();
        let mesh = self.mesh_at(mesh, slots.len())?;
        let mesh = self.or_report("mesh", mesh).filter(|mesh| !mesh.submeshes.is_empty())?;
        let (slots, extra) = slots.split_at(mesh.submeshes.len());
        if extra.iter().any(|slot| slot.reference().is_some() && Some(slot) != slots.last()) {
            self.approximated("materials beyond the last submesh, which Unity draws over it, are left out");
        }
        let materials = slots.iter().map(|slot| self.material(slot)).collect();
        Some(self.drawing(mesh, materials))
    }

    /// The mesh in a field, with at most its first `submeshes`. An empty field stands for ProBuilder's, if there is one.
    pub(super) fn mesh_at(&mut self, field: &Value, submeshes: usize) -> Option<Result<Arc<Mesh>, Problem>> {
        if let Some(mesh) = field.reference() {
            return Some(self.assets.mesh(mesh, submeshes));
        }
        let is_it = |(_, fields): &(&str, &Value)| scripts::well_known(fields) == Some("ProBuilderMesh");
        let ((_, fields), name) = (self.components_on(self.node).find(is_it)?, &self.tree.scene[self.node].name);
        let [faces, positions] = ["m_Faces", "m_Positions"].map(|list| fields[list].items().as_ptr().addr());
        let build =
            || pro_builder_mesh(name, fields).map(Arc::new).map_err(|cause| Problem::Broken(name.clone(), cause));
        let mesh = self.assets.built_meshes.entry((faces, positions)).or_insert_with(build).clone();
        Some(mesh.map(|mesh| first_submeshes(mesh, submeshes)))
    }

    /// With the settings that all kinds of renderer have.
    pub(super) fn drawing(&mut self, mesh: Arc<Mesh>, materials: Vec<Arc<Material>>) -> MeshRenderer {
        let mut renderer = MeshRenderer::new(mesh, materials);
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
        renderer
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
