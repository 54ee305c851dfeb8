//! FBX and Wavefront OBJ, read by `ufbx`.
//!
//! [`Model`] converts the parts of a loaded file. It leaves the load options, the scale and the hierarchy to its
//! caller, so that formats which embed models can lay them out in their own way.

mod components;
mod cut;
mod dialects;
mod embedded;
mod geometry;
mod libraries;
mod load;
mod materials;
mod meshes;
mod origins;
mod space;
mod subdivision;
mod takes;
mod textures;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use resobridge_scene::animation::Animation;
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Diagnostic, Files, Image, Material, Mesh, Node, NodeId, Scene};

use crate::textures::TextureFiles;
use crate::{ImportFailure, ImportOptions, Importer, Registration, far_off};
pub use embedded::{EmbeddedModel, ModelLayout};
pub(crate) use load::Source;
use origins::Origins;
pub(crate) use space::Space;

/// The scene's node for one of the file's, if it has one.
pub(crate) type NodeMap<'a> = &'a dyn Fn(&ufbx::Node) -> Option<NodeId>;

/// The parts of one file, each converted when first asked for.
pub(crate) struct Model<'a> {
    source: &'a Source,
    texture_files: TextureFiles<'a>,
    /// Otherwise another engine reads it, which finds its own textures and draws only plain polygons.
    is_standalone: bool,
    origins: Origins,
    pub space: Space,
    pub layout: ModelLayout,
    /// What was dropped so far.
    pub diagnostics: Vec<Diagnostic>,
    meshes: HashMap<u32, Option<Arc<Mesh>>>,
    clouds: HashMap<u32, Option<MeshRenderer>>,
    materials: HashMap<Option<u32>, Arc<Material>>,
    /// For faces that have vertex colours and no material.
    white: Arc<Material>,
    /// By the address of the image in a bump slot.
    normal_maps: HashMap<*const Image, Arc<Image>>,
    /// By `ufbx`'s index of distinct files.
    images: HashMap<u32, Arc<Image>>,
    /// Of all takes so far.
    key_count: usize,
    subdivided_triangles: usize,
}

impl<'a> Model<'a> {
    pub fn new(source: &'a Source, files: &'a Files, space: Space) -> Self {
        let (meshes, clouds, materials, normal_maps, images) = Default::default();
        let (diagnostics, white) = (source.diagnostics.clone(), Arc::new(materials::plain(1.0)));
        Self {
            source,
            texture_files: TextureFiles::new(&source.path, source.folders.clone(), files),
            is_standalone: false,
            origins: Origins::default(),
            space,
            layout: ModelLayout::default(),
            diagnostics,
            meshes,
            clouds,
            materials,
            white,
            normal_maps,
            images,
            key_count: 0,
            subdivided_triangles: 0,
        }
    }

    fn warn(&mut self, code: &'static str, kind: &str, element: &ufbx::Element, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(code, message).about(format!("{kind} {:?}", element.name)));
    }

    fn is_from_blender(&self) -> bool {
        is_from_blender(&self.source.scene)
    }
}

fn is_from_blender(scene: &ufbx::Scene) -> bool {
    matches!(scene.metadata.exporter, ufbx::Exporter::BlenderBinary | ufbx::Exporter::BlenderAscii)
}

struct Fbx;
struct Obj;

inventory::submit! { Registration { importer: &Fbx, built_in: true } }
inventory::submit! { Registration { importer: &Obj, built_in: true } }

impl Importer for Fbx {
    fn name(&self) -> &str {
        "FBX"
    }

    fn extensions(&self) -> &[&str] {
        &["fbx"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        // Blender gets to centimetres by scaling its top nodes by 100, which is best undone in the same place.
        let outline = Source::load(path, files, ufbx::LoadOpts { ignore_all_content: true, ..Default::default() })?;
        let space_conversion = if is_from_blender(&outline.scene) {
            ufbx::SpaceConversion::AdjustTransforms
        } else {
            ufbx::SpaceConversion::ModifyGeometry
        };
        let options = ufbx::LoadOpts {
            space_conversion,
            target_unit_meters: 1.0,
            target_axes: ufbx::axes_right_handed_y_up(),
            pivot_handling: ufbx::PivotHandling::AdjustToPivot,
            ..Source::options()
        };
        Ok(scene(&Source::load(path, files, options)?, files))
    }
}

impl Importer for Obj {
    fn name(&self) -> &str {
        "OBJ"
    }

    fn extensions(&self) -> &[&str] {
        &["obj"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        Ok(scene(&Source::load(path, files, Source::options())?, files))
    }
}

impl Model<'_> {
    /// Every node with what it carries, and the scene's node for each of the file's.
    fn hierarchy(&mut self) -> (Scene, Vec<Option<NodeId>>) {
        let source = self.source;
        let mut scene = Scene::new(source.path.file_name().unwrap_or_default().to_string_lossy());
        (scene[NodeId::ROOT].incomplete, scene[NodeId::ROOT].unreliable) = (source.ends_early, source.ends_early);
        scene.variants = Some(Vec::new());
        let mut ids = vec![None; source.scene.nodes.len()];
        let mut pending = vec![(source.scene.root_node.as_ref(), NodeId::ROOT)];
        while let Some((parent, id)) = pending.pop() {
            ids[parent.element.typed_id as usize] = Some(id);
            for child in &parent.children {
                let pose = self.space.transform(&self.origins.moved(child, child.local_transform));
                let mut node = Node::new(&*child.element.name).at(pose);
                node.active = child.visible;
                pending.push((child, scene.add(id, node)));
            }
        }
        let node_map = |node: &ufbx::Node| ids[node.element.typed_id as usize];
        for node in &source.scene.nodes {
            if let Some(id) = node_map(node) {
                self.add_components(node, &mut scene[id], &node_map);
            }
        }
        (scene, ids)
    }
}

fn scene(source: &Source, files: &Files) -> Scene {
    let mut model = Model {
        is_standalone: true,
        origins: Origins::of(&source.scene),
        ..Model::new(source, files, Space::new(1.0))
    };
    model.diagnostics.extend(model.origins.model.map(far_off::moved));
    let (mut scene, ids) = model.hierarchy();
    let node_map = |node: &ufbx::Node| ids[node.element.typed_id as usize];
    let clips: Vec<_> = source.scene.anim_stacks.iter().filter_map(|take| model.clip(take, &node_map)).collect();
    if !clips.is_empty() {
        scene[NodeId::ROOT].add(Animation::new(clips));
    }
    scene.diagnostics = model.diagnostics;
    scene.diagnostics.extend(model.texture_files.into_diagnostics());
    scene.diagnostics.extend(far_off::finding(&scene));
    scene
}
