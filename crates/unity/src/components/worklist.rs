//! Which components there are to convert, and in what order.

use resobridge_scene::NodeId;

use super::plain::PlainNodes;
use super::terrain::Grove;
use super::{Gathered, Pass, Stage, canvas, links, scripts};
use crate::assets::Assets;
use crate::hierarchy::Tree;
use crate::prefab::{Expanded, Object, ObjectId};
use crate::settings::ProjectSettings;

pub(crate) struct Worklist {
    stage: Stage,
    plain: PlainNodes,
    /// The nodes that have components and are not plain.
    other_nodes: Vec<NodeId>,
    /// Their components, and the scene's settings.
    others: Vec<(ObjectId, NodeId)>,
}

impl Worklist {
    pub fn new(expanded: &Expanded, tree: &Tree, settings: &ProjectSettings) -> Self {
        let (mut plain, on) = (PlainNodes::default(), |node: NodeId| &tree.components[node.index()]);
        let nodes = tree.scene.nodes().map(|(node, _)| node);
        let other_nodes: Vec<_> =
            nodes.filter(|&node| !plain.take(node, expanded, tree) && !on(node).is_empty()).collect();
        let placed = other_nodes.iter().flat_map(|&node| on(node).iter().map(move |&id| (id, node)));
        let is_settings =
            |id: &ObjectId| matches!(&*expanded.objects[*id].class, "RenderSettings" | "LightmapSettings");
        let scene_wide = expanded.outermost().filter(is_settings).map(|id| (id, NodeId::ROOT));
        let mut others: Vec<_> = placed.chain(scene_wide).collect();
        others.sort_by_cached_key(|&(id, _)| pass_of(&expanded.objects[id]));
        Self { stage: Stage::survey(expanded, tree, settings), plain, other_nodes, others }
    }

    /// Says that a field of the node, or of one of its components, has changed.
    pub fn outdate(&mut self, node: NodeId) {
        self.plain.outdate(node);
    }

    /// The plain nodes may have their components from an earlier reading.
    pub fn add_plain(&mut self, expanded: &Expanded, tree: &mut Tree, assets: &mut Assets) {
        self.plain.convert(expanded, &self.stage, tree, assets);
    }

    /// Gives the trees that are still to be planted.
    pub fn add_others(&self, expanded: &Expanded, tree: &mut Tree, assets: &mut Assets) -> Vec<Grove> {
        crate::layout::run(expanded, tree, assets);
        canvas::add_widgets(expanded, tree);
        let mut gathered = Gathered::new();
        self.others.iter().for_each(|&component| gathered.convert(component, expanded, &self.stage, tree, assets));
        gathered.wiring.finish(&mut tree.scene);
        crate::wardrobe::dress_all(&self.other_nodes, expanded, tree, assets);
        links::link_assets(gathered.asset_references, tree, assets);
        gathered.groves
    }
}

fn pass_of(component: &Object) -> Pass {
    match component.class.as_str() {
        "Animator" | "Animation" | "VideoPlayer" => Pass::Second,
        "LightmapSettings" => Pass::Third,
        "MonoBehaviour" => scripts::pass(&component.fields),
        _ => Pass::First,
    }
}
