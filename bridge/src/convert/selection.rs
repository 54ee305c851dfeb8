//! Which of a scene's nodes a pass converts.

use resobridge_scene::{NodeId, Scene};

use super::NodeFacts;
use crate::snapshot::{Index, ROOT};

#[derive(Default)]
pub(crate) struct Selection {
    /// In the scene's order, with every node above them. A node's place here is its slot's in the snapshot.
    pub nodes: Vec<NodeId>,
    pub(super) scene_size: usize,
    /// Empty if all are selected.
    places: Vec<u32>,
    /// The other nodes that have a component which no converter takes.
    pub with_unconverted: Vec<NodeId>,
    /// Whether the other nodes have assets, which need the slot that all assets are in.
    pub leaves_out_assets: bool,
    /// Those that are worked out already.
    pub facts: NodeFacts,
    /// The names that [`Footprint::converters`](super::Footprint::converters) has bits for already.
    pub converters: Vec<String>,
}

impl Selection {
    pub fn all(scene: &Scene) -> Self {
        Self { nodes: scene.nodes().map(|(id, _)| id).collect(), scene_size: scene.node_count(), ..Self::default() }
    }

    pub fn of(scene: &Scene, is_selected: &[bool]) -> Self {
        let nodes: Vec<NodeId> = scene.nodes().map(|(id, _)| id).filter(|id| is_selected[id.index()]).collect();
        let mut places = vec![ROOT as u32; scene.node_count()];
        nodes.iter().zip(0..).for_each(|(node, place)| places[node.index()] = place);
        Self { nodes, scene_size: scene.node_count(), places, ..Self::default() }
    }

    /// The root stands in for a node that is not selected. A pass that asks for one is made again, with that one.
    pub fn place_of(&self, node: NodeId) -> Index {
        self.places.get(node.index()).map_or(node.index(), |&place| place as Index)
    }
}
