//! Models as Unity imports them. Their nodes become the same objects as a prefab's, so that overrides apply to both.

mod collada;
mod gltf;
pub(crate) mod ids;
mod materials;
mod objects;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use resobridge_importers::blender::export_as_unity;
use resobridge_importers::{EmbeddedModel, ModelLayout};
use resobridge_scene::animation::{Curve, Interpolation, Target};
use resobridge_scene::{Material, Mesh, NodeId, Scene};

use crate::assets::Assets;
use crate::assets::clip::Motion;
use crate::format::{Document, FileKey, Value};
use crate::limits::SERIALIZED_FILE;
use crate::project::Problem;
use crate::settings::ProjectSettings;
use ids::Ids;

pub(crate) const EXTENSIONS: [&str; 12] =
    ["fbx", "obj", "blend", "dae", "3ds", "dxf", "max", "ma", "mb", "glb", "gltf", "vrm"];

/// What a model has beside its objects.
#[derive(Default)]
pub(crate) struct Model {
    /// Further IDs of objects, each with the one that its document has.
    pub aliases: Vec<(i64, i64)>,
    pub meshes: HashMap<i64, Arc<Mesh>>,
    pub materials: HashMap<i64, Arc<Material>>,
    pub settings: Value,
    /// A package imports it, and each of those numbers its objects in its own way.
    pub is_scripted: bool,
    /// The take and its settings, by clip ID.
    clips: HashMap<i64, (String, Value)>,
    source: Option<(Arc<EmbeddedModel>, NodeId)>,
}

pub(crate) fn read(assets: &mut Assets, file: FileKey) -> Result<(Vec<Document>, Model), Problem> {
    let extension = assets.project.extension(file);
    let is_scripted = gltf::EXTENSIONS.contains(&extension.as_str());
    let settings = assets.settings(file, if is_scripted { "ScriptedImporter" } else { "ModelImporter" });
    let (mut ids, meshes) = (Ids::new(&settings, is_scripted), &settings["meshes"].clone());
    let mut model = Model { settings, is_scripted, ..Model::default() };
    let root_of = |scene: &Scene| match scene[NodeId::ROOT].children() {
        [only] if extension != "obj" && !meshes["preserveHierarchy"].flag_or(false) => *only,
        _ => NodeId::ROOT,
    };
    assets.project.check(file)?;
    let documents = match extension.as_str() {
        _ if is_scripted => {
            let (scene, root, path) = gltf::read(assets, file, &model.settings)?;
            objects::build(assets, file, &scene, (root, &path), &mut ids, &mut model)
        }
        "dae" => {
            let (scale, uses_unit) = (meshes["globalScale"].float_or(1.0), meshes["useFileScale"].flag_or(true));
            let scene = assets.project.cached(file, (scale, uses_unit), |file| {
                let scene = collada::read(&file.read_within(SERIALIZED_FILE)?, scale, uses_unit);
                scene.map(Arc::new).map_err(|cause| file.broken(cause))
            })?;
            objects::build(assets, file, &scene, (root_of(&scene), ids::ROOT_PATH), &mut ids, &mut model)
        }
        _ => {
            let source = read_with_ufbx(assets, file, &model.settings)?;
            let root = root_of(&source.scene);
            let documents = objects::build(assets, file, &source.scene, (root, ids::ROOT_PATH), &mut ids, &mut model);
            model.list_clips(&source, &mut ids);
            model.source = Some((source, root));
            documents
        }
    };
    Ok((documents, model))
}

fn read_with_ufbx(assets: &mut Assets, file: FileKey, settings: &Value) -> Result<Arc<EmbeddedModel>, Problem> {
    let (project, meshes, extension) = (&assets.project, &settings["meshes"], assets.project.extension(file));
    let label = project.label(file).to_owned();
    let (path, layout) = (project.disk_path(file), layout(meshes, &assets.project_settings));
    let (source, has_namesakes) = project.cached(file, layout, |file| {
        let (bytes, export_findings) = match (extension.as_str(), path) {
            ("fbx" | "obj", _) => (file.read()?, Vec::new()),
            ("blend", Some(path)) => {
                let export = export_as_unity(path, file.files, &assets.options);
                export.map(|export| (export.bytes, export.diagnostics)).map_err(|cause| file.broken(cause))?
            }
            ("blend", None) => return Err(file.broken("Blender needs it as a file (unpack the package)")),
            _ => return Err(file.broken(format!("models in .{extension} files are not read (export it as FBX)"))),
        };
        let source = EmbeddedModel::read(&bytes, path.unwrap_or(Path::new(&label)), path.map(|_| file.files), layout);
        let mut source = source.map_err(|cause| file.broken(cause))?;
        let has_namesakes = extension == "obj" && !name_groups(&mut source.scene);
        source.scene.diagnostics.extend(export_findings);
        Ok((Arc::new(source), has_namesakes))
    })?;
    if has_namesakes {
        assets.report.approximated("groups of one name stay separate meshes, which Unity may join", &label);
    }
    if source.has_odd_axes {
        assets.report.approximated("the model has unusual axes, so parts may be turned", &label);
    }
    if meshes["swapUVChannels"].flag_or(false) || settings["tangentSpace"]["normalImportMode"].int_or(0) != 0 {
        assets.report.approximated("the model keeps its own normals and order of UV sets", &label);
    }
    Ok(source)
}

fn layout(meshes: &Value, project: &ProjectSettings) -> ModelLayout {
    let mut layout = ModelLayout::default();
    layout.scale = meshes["globalScale"].float_or(1.0).into();
    layout.uses_file_unit = meshes["useFileScale"].flag_or(true);
    layout.bakes_axes = meshes["bakeAxisConversion"].flag_or(false);
    layout.splits_by_group = true;
    layout.loose_vertices_follow_first_bone = true;
    // Unity hands vertex colours to shaders as they are stored.
    layout.has_linear_colors = !project.is_gamma;
    layout
}

/// As Unity names the groups of an OBJ. Says whether all names differ.
fn name_groups(scene: &mut Scene) -> bool {
    let mut names = HashSet::new();
    for id in scene[NodeId::ROOT].children().to_vec() {
        let name = scene[id].name.split_whitespace().collect::<Vec<_>>().join("_");
        scene[id].name = if name.is_empty() { "default".into() } else { name };
        names.insert(scene[id].name.clone());
    }
    names.len() == scene[NodeId::ROOT].children().len()
}

impl Model {
    pub fn ends_early(&self) -> bool {
        self.source.as_ref().is_some_and(|(source, _)| source.scene[NodeId::ROOT].unreliable)
    }

    fn list_clips(&mut self, source: &EmbeddedModel, ids: &mut Ids) {
        let cut = self.settings["animations"]["clipAnimations"].items().iter();
        let cut = cut.map(|clip| (clip["name"].text(), clip["takeName"].text(), clip.clone()));
        for (name, take, clip) in cut.chain(source.take_names().map(|take| (take, take, Value::Null))) {
            for id in ids.next("AnimationClip", name, None).into_iter().chain(clip["internalID"].int()) {
                self.clips.entry(id).or_insert_with(|| (take.into(), clip.clone()));
            }
        }
    }

    pub fn motion(&self, id: i64) -> Option<Motion> {
        let ((source, root), (take, settings)) = (self.source.as_ref()?, self.clips.get(&id)?);
        let (clip, range) =
            source.take(take, ["firstFrame", "lastFrame"].map(|frame| settings[frame].float_or(0.0)))?;
        let [start, end] = if range[0] < range[1] { range } else { [0.0, clip.duration] };
        let tracks = clip.tracks.iter().filter_map(|track| {
            let Target::Node(node, property) = &track.target else { return None };
            let inside = track.curve.times().iter().copied().filter(|time| start < *time && *time < end);
            let keys = [start].into_iter().chain(inside).chain([end]).map(|time| (time - start, track.value_at(time)));
            let (times, values) = keys.unzip();
            let is_step = track.curve.interpolation() == Interpolation::Step;
            let curve = Curve::new(if is_step { Interpolation::Step } else { Interpolation::Linear }, times, values);
            Some((path_below(&source.scene, *root, *node), property.clone(), curve.ok()?))
        });
        Some(Motion {
            name: Some(settings["name"].text()).filter(|name| !name.is_empty()).unwrap_or(take).into(),
            duration: end - start,
            loops: settings["loopTime"].flag_or(false),
            tracks: tracks.collect(),
            losses: clip.losses.iter().cloned().collect(),
            ..Motion::default()
        })
    }
}

fn path_below(scene: &Scene, root: NodeId, node: NodeId) -> String {
    let mut names: Vec<&str> = scene.ancestors(node).take_while(|id| *id != root).map(|id| &*scene[id].name).collect();
    names.reverse();
    names.join("/")
}
