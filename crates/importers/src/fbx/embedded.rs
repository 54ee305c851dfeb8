//! Models that another format places in its scenes, with the file's own split between node scale and vertices.

use std::path::Path;
use std::sync::Arc;

use resobridge_scene::animation::Clip;
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Files, Mesh, MeshData, NodeId, Scene};

use super::{Model, Source, Space};
use crate::ImportFailure;

/// An FBX or OBJ file. Only embedded images are available; the others carry just their file names.
pub struct EmbeddedModel {
    /// The file's nodes, without clips. A node whose mesh has no faces gets a mesh without submeshes.
    pub scene: Scene,
    /// If not, its top nodes were turned upright.
    pub is_y_up: bool,
    source: Source,
    space: Space,
    ids: Vec<Option<NodeId>>,
}

impl EmbeddedModel {
    /// Lengths are multiplied by `scale`, and by the file's unit if `use_file_unit`. An OBJ's material libraries are
    /// read only if there are `files` to read them through.
    pub fn read(
        bytes: &[u8],
        path: &Path,
        files: Option<&Files>,
        scale: f64,
        use_file_unit: bool,
    ) -> Result<Self, ImportFailure> {
        let options = ufbx::LoadOpts {
            space_conversion: ufbx::SpaceConversion::AdjustTransforms,
            target_axes: ufbx::axes_right_handed_y_up(),
            pivot_handling: ufbx::PivotHandling::AdjustToRotationPivot,
            inherit_mode_handling: ufbx::InheritModeHandling::Preserve,
            ..Source::options()
        };
        let mut source = Source::parse(bytes, path, files, options)?;
        source.folders.clear();
        let (settings, is_fbx) = (&source.scene.settings, source.scene.metadata.file_format == ufbx::FileFormat::Fbx);
        let is_y_up = !is_fbx || settings.axes.up == ufbx::CoordinateAxis::PositiveY;
        let space = Space::new(if use_file_unit && is_fbx { scale * settings.unit_meters } else { scale });
        let unused = Files::default();
        let mut model = Model::new(&source, &unused, space);
        let (mut scene, ids) = model.hierarchy();
        for node in source.scene.nodes.iter().filter(|node| node.mesh.as_ref().is_some_and(|m| m.num_triangles == 0)) {
            if let Some(id) = ids[node.element.typed_id as usize] {
                let mesh = Mesh::from_data(&*node.element.name, MeshData::default());
                scene[id].add(MeshRenderer::new(Arc::new(mesh), Vec::new()));
            }
        }
        scene.diagnostics = model.diagnostics;
        Ok(Self { scene, is_y_up, source, space, ids })
    }

    /// In the order of the file.
    pub fn take_names(&self) -> impl Iterator<Item = &str> {
        self.source.scene.anim_stacks.iter().map(|take| &*take.element.name)
    }

    /// The take with this name, and the time in it of each of the file's frame numbers `frames`.
    pub fn take(&self, name: &str, frames: [f32; 2]) -> Option<(Clip, [f32; 2])> {
        let take = self.source.scene.anim_stacks.iter().find(|take| take.element.name == name)?;
        let unused = Files::default();
        let node_map = |node: &ufbx::Node| self.ids[node.element.typed_id as usize];
        let clip = Model::new(&self.source, &unused, self.space).clip(take, &node_map)?;
        let rate = self.source.scene.settings.frames_per_second.max(1.0);
        Some((clip, frames.map(|frame| (f64::from(frame) / rate - take.time_begin) as f32)))
    }
}
