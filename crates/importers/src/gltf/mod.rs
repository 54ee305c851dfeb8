//! glTF 2.0, as `.gltf`, `.glb` or `.vrm`.
//!
//! An odd value costs only what it is on. A fault in a buffer or an image only makes the assets that need it
//! unavailable. Vertices and pixels are not decoded here.

mod accessor;
mod animation;
mod audio;
mod axes;
mod budget;
mod buffers;
mod components;
mod container;
mod draco;
mod extensions;
mod geometry;
mod hierarchy;
mod hubs;
mod instancing;
mod interactivity;
mod json;
mod materials;
mod meshes;
mod meshopt;
mod odd_values;
mod omi;
mod physics;
mod primitive;
mod references;
mod textures;
mod uri;
mod vrm;

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use resobridge_scene::{AudioClip, Diagnostic, Files, Image, Material, NodeId, Scene};

use crate::textures::TextureFiles;
use crate::{ImportFailure, ImportOptions, Importer, Registration};
use axes::Mirror;
use budget::Budget;
use buffers::Buffers;
use json::{Document, Int};
use odd_values::OddValues;

/// The error says what is wrong and where in the file.
type Result<T> = std::result::Result<T, String>;

struct Gltf;

inventory::submit! { Registration { importer: &Gltf, built_in: true } }

impl Importer for Gltf {
    fn name(&self) -> &str {
        "glTF"
    }

    fn extensions(&self) -> &[&str] {
        &["gltf", "glb", "vrm"]
    }

    fn import(&self, path: &Path, files: &Files, options: &ImportOptions) -> std::result::Result<Scene, ImportFailure> {
        read(&files.read(path)?, path, files, options)
    }
}

/// Parses a file and does nothing else. The benchmark compares a save with this.
pub fn parses(bytes: Vec<u8>) -> bool {
    container::parse(&bytes.into(), &mut OddValues::default()).is_ok()
}

/// Reads `bytes` as if they were the file at `path`.
pub(crate) fn read(
    bytes: &Bytes,
    path: &Path,
    files: &Files,
    options: &ImportOptions,
) -> std::result::Result<Scene, ImportFailure> {
    let mut odd_values = OddValues::default();
    let (mut document, binary) = container::parse(bytes, &mut odd_values).map_err(ImportFailure::Broken)?;
    let parents = references::prune(&mut document, &mut odd_values);
    let mut scene = Scene::new(path.file_name().unwrap_or_default().to_string_lossy());
    // Each node takes it over as it is added, which spares a walk.
    scene[NodeId::ROOT].source = std::path::absolute(path).ok().map(Into::into);
    let import = Import {
        document: &document,
        path,
        files,
        buffers: Buffers::new(&document, binary, path, bytes.len(), files),
        budget: Budget::default(),
        odd_values,
        texture_files: TextureFiles::new(path, Vec::new(), files),
        mirror: vrm::mirror_for(&document, &parents),
        scene,
        parents,
        node_ids: vec![None; document.nodes.len()],
        materials: vec![None; document.materials.len()],
        default_material: materials::default_material(),
        images: vec![None; document.images.len()],
        sounds: HashMap::default(),
        renderers: HashMap::default(),
        variant: None,
    };
    import.run(options).map_err(ImportFailure::Broken)
}

/// One import under way. Its lists go by glTF index, and are filled in as the scene needs their entries.
struct Import<'a> {
    document: &'a Document,
    path: &'a Path,
    files: &'a Files,
    buffers: Buffers<'a>,
    budget: Budget,
    odd_values: OddValues,
    texture_files: TextureFiles<'a>,
    mirror: Mirror,
    scene: Scene,
    parents: Vec<Option<usize>>,
    node_ids: Vec<Option<NodeId>>,
    materials: Vec<Option<Arc<Material>>>,
    default_material: Arc<Material>,
    images: Vec<Option<Arc<Image>>>,
    sounds: HashMap<Int, Arc<AudioClip>>,
    /// By mesh and skin.
    renderers: HashMap<(Int, Option<Int>), Option<meshes::Drawable>>,
    variant: Option<usize>,
}

impl Import<'_> {
    fn run(mut self, options: &ImportOptions) -> Result<Scene> {
        self.check_extensions()?;
        self.choose_variant(options.variant.as_deref());
        let nodes = self.add_hierarchy()?;
        for &(index, id) in &nodes {
            self.add_components(index, id)?;
        }
        self.add_vrm();
        self.budget.check()?;
        self.add_animation();
        self.add_scene_emitters();
        self.add_program();
        self.add_hubs_components(&nodes);
        self.budget.check()?;
        self.scene.diagnostics.extend(self.odd_values.into_diagnostic());
        self.scene.diagnostics.extend(self.texture_files.into_diagnostics());
        self.scene.diagnostics.extend(crate::far_off::finding(&self.scene));
        Ok(self.scene)
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.scene.diagnostics.push(diagnostic);
    }

    fn warn(&mut self, code: &'static str, object: &str, message: impl Into<String>) {
        self.report(Diagnostic::warning(code, message).about(object));
    }

    fn warn_node(&mut self, code: &'static str, node: NodeId, message: impl Into<String>) {
        let object = format!("node {:?}", self.scene[node].name);
        self.warn(code, &object, message);
    }
}

/// How messages refer to an entry of one of the file's lists.
fn label(kind: &str, index: usize, name: &Option<String>) -> String {
    match name.as_deref() {
        None | Some("") => format!("{kind} {index}"),
        Some(name) => format!("{kind} {name:?}"),
    }
}

/// The entry that `index` refers to.
fn entry<'a, T>(list: &'a [T], index: Int, kind: &str) -> Result<&'a T> {
    list.get(index.0).ok_or_else(|| format!("{kind} {} does not exist (the file has {})", index.0, list.len()))
}
