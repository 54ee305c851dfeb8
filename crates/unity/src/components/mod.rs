//! Unity's components as the scene model's.

mod animator;
mod avatar;
mod colliders;
mod environment;
mod links;
mod media;
mod particles;
mod renderers;
mod script_names;
mod scripts;
mod springs;
mod stage;
pub(crate) mod terrain;
mod text;

use std::collections::HashMap;

use resobridge_scene::limits::NODES;
use resobridge_scene::{Node, NodeId, SourceComponent, Transform};

use crate::assets::Assets;
use crate::format::Value;
use crate::hierarchy::Tree;
use crate::limits::Budget;
use crate::prefab::{Expanded, ObjectId};
use crate::project::Problem;
use stage::Stage;

/// One component that is being converted.
struct Component<'a> {
    expanded: &'a Expanded,
    stage: &'a Stage,
    tree: &'a mut Tree,
    assets: &'a mut Assets,
    /// Where each PhysBone collider went: a node, and its index among that node's.
    spring_colliders: &'a mut HashMap<ObjectId, (NodeId, usize)>,
    /// PhysBones may overlap, so each could take the whole scene.
    spring_joints: &'a mut Budget,
    asset_references: &'a mut Vec<links::AssetReferences>,
    groves: &'a mut Vec<terrain::Grove>,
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

/// Gives the trees that are still to be planted.
pub(crate) fn add_all(expanded: &Expanded, tree: &mut Tree, assets: &mut Assets) -> Vec<terrain::Grove> {
    let pass = |id: ObjectId| match expanded.objects[id].class.as_str() {
        "Animator" | "Animation" => Pass::Second,
        "MonoBehaviour" => scripts::pass(&expanded.objects[id].fields),
        _ => Pass::First,
    };
    let placed =
        tree.scene.nodes().flat_map(|(node, _)| tree.components[node.index()].iter().map(move |id| (*id, node)));
    let is_settings = |id: &ObjectId| {
        expanded.is_outermost(*id)
            && matches!(expanded.objects[*id].class.as_str(), "RenderSettings" | "LightmapSettings")
    };
    let settings = (0..expanded.objects.len()).filter(is_settings).map(|id| (id, NodeId::ROOT));
    let mut all: Vec<_> = placed.chain(settings).map(|(id, node)| (pass(id), id, node)).collect();
    all.sort_by_key(|(pass, ..)| *pass);
    let (spring_colliders, spring_joints) = (&mut HashMap::new(), &mut Budget::new(NODES));
    let (stage, mut scripts) = (&Stage::survey(expanded, tree, &assets.project_settings), Vec::new());
    let mut all_groves = Vec::new();
    for (_, id, node) in all {
        let (asset_references, groves) = (&mut scripts, &mut all_groves);
        let fields = &expanded.objects[id].fields;
        Component {
            expanded,
            stage,
            tree,
            assets,
            spring_colliders,
            spring_joints,
            asset_references,
            groves,
            id,
            node,
            fields,
        }
        .convert();
    }
    links::link_assets(scripts, tree, assets);
    all_groves
}

impl<'a> Component<'a> {
    fn convert(&mut self) {
        match self.expanded.objects[self.id].class.as_str() {
            "MeshRenderer" => self.mesh_renderer(),
            "SkinnedMeshRenderer" => self.skinned_mesh_renderer(),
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
            // These serve another component, or do nothing that can be seen or heard.
            "MeshFilter"
            | "ParticleSystemRenderer"
            | "CanvasRenderer"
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
        self.components_on(self.node).find(|(found, _)| *found == class).map(|(_, fields)| fields)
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
