//! Unity's components as the scene model's.

mod animator;
mod avatar;
mod baked;
pub(crate) mod canvas;
mod colliders;
mod constraints;
mod environment;
mod events;
mod lines;
mod links;
mod media;
mod particles;
mod plain;
mod renderers;
mod script_names;
mod scripts;
mod springs;
mod sprites;
mod stage;
pub(crate) mod terrain;
mod text;
mod udon;
mod video;
mod wiring;
mod worklist;

use std::collections::HashMap;

use resobridge_scene::limits::NODES;
use resobridge_scene::{Node, NodeId, SourceComponent, Transform};

use crate::assets::Assets;
use crate::format::Value;
use crate::hierarchy::Tree;
use crate::limits::Budget;
use crate::prefab::{Expanded, Object, ObjectId};
use crate::project::Problem;
use stage::Stage;
pub(crate) use worklist::Worklist;

/// One component that is being converted.
struct Component<'a> {
    expanded: &'a Expanded,
    stage: &'a Stage,
    tree: &'a mut Tree,
    assets: &'a mut Assets,
    gathered: &'a mut Gathered,
    id: ObjectId,
    node: NodeId,
    fields: &'a Value,
}

/// Components that read what others made come in a later pass.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pass {
    First,
    Second,
    Third,
}

/// What converters leave for later ones, and for the end.
struct Gathered {
    /// Where each PhysBone collider went: a node, and its index among that node's.
    spring_colliders: HashMap<ObjectId, (NodeId, usize)>,
    /// PhysBones may overlap, so each could take the whole scene.
    spring_joints: Budget,
    asset_references: Vec<links::AssetReferences>,
    groves: Vec<terrain::Grove>,
    wiring: wiring::Wiring,
}

impl Gathered {
    fn new() -> Self {
        let (spring_colliders, asset_references, groves, wiring) = Default::default();
        Self { spring_colliders, spring_joints: Budget::new(NODES), asset_references, groves, wiring }
    }

    fn convert(
        &mut self,
        (id, node): (ObjectId, NodeId),
        expanded: &Expanded,
        stage: &Stage,
        tree: &mut Tree,
        assets: &mut Assets,
    ) {
        let fields = &expanded.objects[id].fields;
        Component { expanded, stage, tree, assets, gathered: self, id, node, fields }.convert();
    }
}

impl<'a> Component<'a> {
    fn convert(&mut self) {
        match self.expanded.objects[self.id].class.as_str() {
            "MeshRenderer" => self.mesh_renderer(),
            "SkinnedMeshRenderer" => self.skinned_mesh_renderer(),
            "SpriteRenderer" => self.sprite_renderer(),
            "LineRenderer" => self.line_renderer(),
            "TrailRenderer" => self.trail_renderer(),
            "LODGroup" => self.lod_group(),
            "BoxCollider" => self.box_collider(),
            "SphereCollider" => self.sphere_collider(),
            "CapsuleCollider" | "CharacterController" => self.capsule_collider(),
            "MeshCollider" => self.mesh_collider(),
            "Light" => self.light(),
            "Camera" => self.camera(),
            "ReflectionProbe" => self.reflection_probe(),
            "RenderSettings" => self.render_settings(),
            "LightmapSettings" => self.lightmap_settings(),
            "TextMesh" => self.text_mesh(),
            "AudioSource" => self.audio_source(),
            "VideoPlayer" => self.video_player(),
            "ParticleSystem" => self.particle_system(),
            "Animator" => self.animator(),
            "Animation" => self.legacy_animation(),
            "MonoBehaviour" => self.script(),
            "Terrain" => self.terrain(),
            "TerrainCollider" => self.terrain_collider(),
            "Canvas" => self.canvas(),
            class if class.ends_with("Constraint") => self.constraint(class),
            // These serve another component, or do nothing that can be seen or heard.
            "MeshFilter"
            | "ParticleSystemRenderer"
            | "CanvasRenderer"
            | "CanvasGroup"
            | "LightProbeGroup"
            | "AudioListener"
            | "FlareLayer"
            | "GUILayer"
            | "Tree"
            | "Behaviour" => {}
            class => self.not_converted(class),
        }
    }

    fn add(&mut self, component: impl SourceComponent) {
        self.tree.scene[self.node].add(component);
    }

    /// A child for a component that needs a pose of its own.
    fn add_child(&mut self, name: &str, transform: Transform, component: impl SourceComponent) {
        let child = self.add_empty_child(name, transform);
        self.tree.scene[child].add(component);
    }

    fn add_empty_child(&mut self, name: &str, transform: Transform) -> NodeId {
        let mut child = Node::new(name).at(transform);
        child.stable_id = Some(self.expanded.stable_id(self.id));
        self.tree.scene.add(self.node, child)
    }

    fn is_enabled(&self) -> bool {
        self.fields["m_Enabled"].flag_or(true)
    }

    fn layer(&self) -> usize {
        self.tree.layer(self.node)
    }

    /// The node of the GameObject or component that a field points to.
    fn node_at(&self, field: &Value) -> Option<NodeId> {
        self.tree.node_of[self.expanded.follow(self.id, field)?]
    }

    /// The fields of the components on a node.
    fn components_on(&self, node: NodeId) -> impl Iterator<Item = (&'a str, &'a Value)> {
        let objects = &self.expanded.objects;
        let ids = self.tree.components.get(node.index()).into_iter().flatten();
        ids.map(move |id| (objects[*id].class.as_str(), &objects[*id].fields))
    }

    /// The first component of this class on the same GameObject.
    fn sibling(&self, class: &str) -> Option<&'a Value> {
        self.class_on(self.node, class)
    }

    fn class_on(&self, node: NodeId, class: &str) -> Option<&'a Value> {
        self.tree.of_class(self.expanded, node, class)
    }

    fn script_on(&self, node: NodeId, name: &str) -> Option<ObjectId> {
        self.tree.script(self.expanded, node, name)
    }

    fn node_from(&self, holder: ObjectId, field: &str) -> Option<NodeId> {
        self.tree.node_from(self.expanded, holder, field)
    }

    fn not_converted(&mut self, what: &str) {
        self.assets.report.not_converted(what, &self.tree.scene.path(self.node));
    }

    fn approximated(&mut self, message: &str) {
        self.assets.report.approximated(message, &self.tree.scene.path(self.node));
    }

    /// Reports a failure, and has the world keep what the node had.
    fn or_report<T>(&mut self, what: &str, result: Result<T, Problem>) -> Option<T> {
        let problem = match result {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        self.assets.report.problem(what, &problem, &self.tree.scene.path(self.node));
        self.tree.scene[self.node].incomplete = true;
        None
    }
}

impl Object {
    /// Most objects are no scripts, and their class says so sooner than their fields.
    fn well_known_script(&self) -> Option<&'static str> {
        (self.class == "MonoBehaviour").then(|| scripts::well_known(&self.fields)).flatten()
    }
}

impl Tree {
    /// By a path of names, as clips have them.
    pub(crate) fn descendant(&self, top: NodeId, path: &str) -> Option<NodeId> {
        let scene = &self.scene;
        let child = |node: NodeId, name| scene[node].children().iter().copied().find(|own| scene[*own].name == name);
        path.split('/').filter(|name| !name.is_empty()).try_fold(top, child)
    }

    /// The node that a field of a component points to.
    pub(crate) fn node_from(&self, expanded: &Expanded, holder: ObjectId, field: &str) -> Option<NodeId> {
        self.node_of[expanded.follow(holder, &expanded.objects[holder].fields[field])?]
    }

    /// The fields of the node's first component of this class.
    pub(crate) fn of_class<'a>(&self, expanded: &'a Expanded, node: NodeId, class: &str) -> Option<&'a Value> {
        let mut objects = self.components.get(node.index())?.iter().map(|id| &expanded.objects[*id]);
        objects.find(|object| object.class == class).map(|object| &object.fields)
    }

    /// The node's well-known scripts, enabled or not.
    pub(crate) fn scripts<'a>(
        &'a self,
        expanded: &'a Expanded,
        node: NodeId,
    ) -> impl Iterator<Item = (&'static str, ObjectId)> {
        let all = self.components.get(node.index()).into_iter().flatten();
        all.filter_map(|id| Some((expanded.objects[*id].well_known_script()?, *id)))
    }

    /// The node's first enabled script of this well-known name.
    pub(crate) fn script(&self, expanded: &Expanded, node: NodeId, name: &str) -> Option<ObjectId> {
        self.components.get(node.index())?.iter().copied().find(|id| {
            let fields = &expanded.objects[*id].fields;
            scripts::well_known(fields) == Some(name) && fields["m_Enabled"].flag_or(true)
        })
    }
}
