//! Models that another format places in its scenes, with the file's own split between node scale and vertices.

use std::path::Path;
use std::sync::Arc;

use resobridge_scene::animation::Clip;
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Files, Mesh, MeshData, NodeId, Scene};
use ufbx::CoordinateAxis::{NegativeY, PositiveY, PositiveZ};

use super::load::names_an_obj;
use super::{Model, Source, Space};
use crate::ImportFailure;

/// The ways in which engines differ when they read a model. The default is what the importers of FBX and OBJ do.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelLayout {
    /// Multiplies lengths.
    pub scale: f64,
    /// Whether an FBX's unit multiplies them too.
    pub uses_file_unit: bool,
    /// An FBX's right, up and front become +X, +Y and -Z in every node and vertex, and no node is turned.
    pub bakes_axes: bool,
    /// An OBJ has a node for each group, and its objects mean nothing.
    pub splits_by_group: bool,
    /// Otherwise the vertices that a skin leaves out follow the mesh's node.
    pub loose_vertices_follow_first_bone: bool,
    /// Otherwise vertex colours are sRGB.
    pub has_linear_colors: bool,
}

impl Default for ModelLayout {
    fn default() -> Self {
        Self {
            scale: 1.0,
            uses_file_unit: true,
            bakes_axes: false,
            splits_by_group: false,
            loose_vertices_follow_first_bone: false,
            has_linear_colors: false,
        }
    }
}

/// An FBX or OBJ file. Only embedded images are available; the others carry just their file names.
pub struct EmbeddedModel {
    /// The file's nodes, without clips. A node whose mesh has no faces gets a mesh without submeshes.
    pub scene: Scene,
    /// Whether its top nodes were turned by something else than the usual quarter turn from Z-up.
    pub has_odd_axes: bool,
    source: Source,
    space: Space,
    ids: Vec<Option<NodeId>>,
}

impl EmbeddedModel {
    /// An OBJ's material libraries are read only if there are `files` to read them through.
    pub fn read(bytes: &[u8], path: &Path, files: Option<&Files>, layout: ModelLayout) -> Result<Self, ImportFailure> {
        let mut options = ufbx::LoadOpts {
            space_conversion: ufbx::SpaceConversion::AdjustTransforms,
            target_axes: ufbx::axes_right_handed_y_up(),
            pivot_handling: ufbx::PivotHandling::AdjustToRotationPivot,
            inherit_mode_handling: ufbx::InheritModeHandling::Preserve,
            obj_merge_objects: layout.splits_by_group,
            obj_split_groups: layout.splits_by_group,
            ..Source::options()
        };
        let mut space = Space::new(layout.scale);
        let file_axes = if layout.bakes_axes { fbx_axes(bytes, path)? } else { None };
        let baked = file_axes.and_then(|axes| Some((axes, space.along(axes)?)));
        if let Some((axes, baked)) = baked {
            (options.target_axes, options.target_light_axes, options.target_camera_axes) = (axes, axes, axes);
            space = baked;
        }
        let source = Source::parse(bytes, path, files, options)?;
        let (settings, is_fbx) = (&source.scene.settings, source.scene.metadata.file_format == ufbx::FileFormat::Fbx);
        let is_usual = matches!((settings.axes.up, settings.axes.front), (PositiveY, _) | (PositiveZ, NegativeY));
        let has_odd_axes = is_fbx && baked.is_none() && !is_usual;
        if layout.uses_file_unit && is_fbx {
            space.scale *= settings.unit_meters;
        }
        let unused = Files::default();
        let mut model = Model { layout, ..Model::new(&source, &unused, space) };
        let (mut scene, ids) = model.hierarchy();
        for node in source.scene.nodes.iter().filter(|node| node.mesh.as_ref().is_some_and(|m| m.num_triangles == 0)) {
            if let Some(id) = ids[node.element.typed_id as usize] {
                let mesh = Mesh::from_data(&*node.element.name, MeshData::default());
                scene[id].add(MeshRenderer::new(Arc::new(mesh), Vec::new()));
            }
        }
        scene.diagnostics = model.diagnostics;
        Ok(Self { scene, has_odd_axes, source, space, ids })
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

/// `None` for an OBJ.
fn fbx_axes(bytes: &[u8], path: &Path) -> Result<Option<ufbx::CoordinateAxes>, ImportFailure> {
    if names_an_obj(path) {
        return Ok(None);
    }
    let outline = Source::parse(bytes, path, None, ufbx::LoadOpts { ignore_all_content: true, ..Default::default() })?;
    Ok(Some(outline.scene.settings.axes))
}
