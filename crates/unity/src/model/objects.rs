//! A model's nodes as GameObjects and components.

use std::collections::HashMap;
use std::sync::Arc;

use resobridge_scene::animation::Animation;
use resobridge_scene::components::{Beam, Brightness, Camera, Light, MeshRenderer, Projection, SkinnedMeshRenderer};
use resobridge_scene::{Color, Material, Node, NodeId, Scene};

use super::ids::{Ids, ROOT_NAME};
use super::{Model, materials};
use crate::assets::Assets;
use crate::format::{Document, FileKey, Target, Value};

const AVATAR: i64 = 9_000_000;
/// Lamps from Blender are in watts, which would white out everything.
const MAX_INTENSITY: f32 = 8.0;

/// How a node is named in IDs, and its own IDs.
#[derive(Clone, Default)]
struct Place {
    name: String,
    path: String,
    game_object: i64,
    transform: i64,
}

struct Builder<'a> {
    assets: &'a mut Assets,
    file: FileKey,
    ids: &'a mut Ids,
    model: &'a mut Model,
    names_meshes: bool,
    places: Vec<Place>,
    slots: HashMap<*const Material, Value>,
    documents: Vec<Document>,
}

/// `root` is the node that becomes the root object, which is named after the file. It comes with its path in IDs.
pub(super) fn build(
    assets: &mut Assets,
    file: FileKey,
    scene: &Scene,
    (root, root_path): (NodeId, &str),
    ids: &mut Ids,
    model: &mut Model,
) -> Vec<Document> {
    for mut finding in scene.diagnostics.iter().cloned() {
        let part = finding.object.take();
        assets.report.add(finding, assets.project.label(file), part);
    }
    let places = vec![Place::default(); scene.node_count()];
    let names_meshes = model.is_scripted || assets.project.extension(file) == "dae";
    let mut builder =
        Builder { assets, file, ids, model, names_meshes, places, slots: HashMap::new(), documents: Vec::new() };
    let (mut order, mut pending) = (Vec::new(), vec![root]);
    while let Some(id) = pending.pop() {
        let (name, path) = match scene[id].parent().filter(|_| id != root) {
            Some(parent) => (&*scene[id].name, format!("{}/{}", builder.places[parent.index()].path, scene[id].name)),
            None => (ROOT_NAME, root_path.into()),
        };
        let [game_object, transform] = ["GameObject", "Transform"].map(|class| builder.id(class, name, &path));
        builder.places[id.index()] = Place { name: name.into(), path, game_object, transform };
        order.push(id);
        pending.extend(scene[id].children().iter().rev());
    }
    for id in order {
        builder.add_node(&scene[id], id, id == root);
    }
    let settings = &builder.model.settings;
    if settings["animationType"].int_or(0) >= 2 && settings["avatarSetup"].flag_or(true) {
        builder.add("Animator", root, [("m_Avatar", builder.pointer(AVATAR))]);
    }
    builder.documents
}

impl Builder<'_> {
    fn pointer(&self, id: i64) -> Value {
        Value::pointer(id, Target::Local(self.file))
    }

    fn transforms(&self, nodes: &[NodeId]) -> Value {
        Value::List(nodes.iter().map(|node| self.pointer(self.places[node.index()].transform)).collect())
    }

    fn imports(&self, setting: &str) -> bool {
        self.model.settings["meshes"][setting].flag_or(true)
    }

    fn id(&mut self, class: &str, name: &str, path: &str) -> i64 {
        let ids = self.ids.next(class, name, Some(path));
        self.model.aliases.extend(ids[1..].iter().map(|alias| (*alias, ids[0])));
        ids[0]
    }

    fn add<'a>(&mut self, class: &str, node: NodeId, fields: impl IntoIterator<Item = (&'a str, Value)>) {
        let place = self.places[node.index()].clone();
        let id = match class {
            "GameObject" => place.game_object,
            "Transform" => place.transform,
            _ => self.id(class, &place.name, &place.path),
        };
        let fields = Value::map(fields.into_iter().chain([("m_GameObject", self.pointer(place.game_object))]));
        self.documents.push(Document { class: class.into(), id, stripped: false, fields });
    }

    fn add_node(&mut self, node: &Node, id: NodeId, is_root: bool) {
        let name = if is_root { self.assets.project.stem(self.file) } else { &node.name };
        self.add("GameObject", id, [("m_Name", Value::Text(name.into()))]);
        let father = node.parent().filter(|_| !is_root).map_or(0, |parent| self.places[parent.index()].transform);
        let fields = [
            ("m_LocalPosition", Value::from_axes(&node.transform.position.to_array())),
            ("m_LocalRotation", Value::from_axes(&node.transform.rotation.to_array())),
            ("m_LocalScale", Value::from_axes(&node.transform.scale.to_array())),
            ("m_Children", self.transforms(node.children())),
            ("m_Father", self.pointer(father)),
        ];
        self.add("Transform", id, fields);
        let skinned = node.component::<SkinnedMeshRenderer>();
        if let Some(renderer) = skinned.map(|skinned| &skinned.renderer).or(node.component()) {
            self.add_renderer(node, id, renderer, skinned);
        }
        if node.component::<Animation>().is_some() {
            self.assets.report.not_converted("animation of a glTF model", self.assets.project.label(self.file));
        }
        if let Some(light) = node.component().filter(|_| self.imports("importLights")) {
            self.add_light(id, light);
        }
        if let Some(camera) = node.component::<Camera>().filter(|_| self.imports("importCameras")) {
            let lens = match camera.projection {
                Projection::Perspective { vertical_fov_radians } => vertical_fov_radians.to_degrees(),
                _ => 60.0,
            };
            self.add("Camera", id, [("field of view", Value::Float(lens))]);
        }
    }

    fn add_renderer(
        &mut self,
        node: &Node,
        id: NodeId,
        renderer: &MeshRenderer,
        skinned: Option<&SkinnedMeshRenderer>,
    ) {
        let mut ids = self.ids.next("Mesh", &node.name, None);
        // Other formats than FBX name a mesh for itself.
        let own_name =
            if self.model.is_scripted { format!("meshes/{}", renderer.mesh.name) } else { renderer.mesh.name.clone() };
        if own_name != node.name && self.names_meshes {
            ids.extend(self.ids.next("Mesh", &own_name, None));
        }
        self.model.meshes.extend(ids.iter().map(|id| (*id, Arc::clone(&renderer.mesh))));
        let mesh = ("m_Mesh", self.pointer(ids[0]));
        let mut fields = vec![
            ("m_Materials", Value::List(renderer.materials.iter().map(|material| self.slot(material)).collect())),
            ("m_Enabled", Value::Int((node.active || !self.imports("importVisibility")).into())),
        ];
        match skinned.filter(|skinned| !skinned.bones.is_empty() || self.imports("importBlendShapes")) {
            Some(skinned) => {
                let weights = skinned.weights.iter().map(|weight| Value::Float(weight * 100.0)).collect();
                fields.extend([
                    mesh,
                    ("m_Bones", self.transforms(&skinned.bones)),
                    ("m_BlendShapeWeights", Value::List(weights)),
                ]);
                self.add("SkinnedMeshRenderer", id, fields);
            }
            None => {
                self.add("MeshFilter", id, [mesh.clone()]);
                self.add("MeshRenderer", id, fields);
                if self.model.settings["meshes"]["addColliders"].flag_or(false) {
                    self.add("MeshCollider", id, [mesh]);
                }
            }
        }
    }

    fn slot(&mut self, material: &Arc<Material>) -> Value {
        if let Some(known) = self.slots.get(&Arc::as_ptr(material)) {
            return known.clone();
        }
        let mut ids = self.ids.next("Material", materials::name_of(material), None);
        if self.model.is_scripted {
            ids.extend(self.ids.next("Material", &format!("materials/{}", material.name), None));
        }
        self.model.materials.extend(ids.iter().map(|id| (*id, Arc::clone(material))));
        let replacement = self.assets.replacement(material, self.file, &self.model.settings);
        let slot = replacement.unwrap_or_else(|| self.pointer(ids[0]));
        self.slots.entry(Arc::as_ptr(material)).or_insert(slot).clone()
    }

    fn add_light(&mut self, id: NodeId, light: &Light) {
        let (kind, angle) = match light.beam {
            Beam::Spot { full_angle_radians } => (0, full_angle_radians.to_degrees()),
            Beam::Directional => (1, 30.0),
            _ => (2, 30.0),
        };
        let intensity = match light.brightness {
            Brightness::Engine(value) | Brightness::Photometric(value) => value.min(MAX_INTENSITY),
            _ => 1.0,
        };
        let color = light.color.to_linear().to_array().map(|channel| Value::Float(Color::srgb_from_linear(channel)));
        let fields = [
            ("m_Type", Value::Int(kind)),
            ("m_SpotAngle", Value::Float(angle)),
            ("m_Intensity", Value::Float(intensity)),
            ("m_Color", Value::map(["r", "g", "b", "a"].into_iter().zip(color))),
        ];
        self.add("Light", id, fields);
    }
}
