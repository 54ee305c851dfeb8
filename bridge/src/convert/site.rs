//! Where a source component is.

use std::sync::{Arc, OnceLock};

use resobridge_scene::{Node, NodeId, Scene};

use super::{Context, Inputs, Reads};

/// A node in its scene, for a converter that decides by more than the component itself.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    scene: &'a Scene,
    shared_scene: &'a OnceLock<Arc<Scene>>,
    node: NodeId,
    reads: &'a Reads,
}

impl<'a> Site<'a> {
    pub(super) fn new(inputs: Inputs<'a>, node: NodeId) -> Self {
        Self { scene: inputs.scene, shared_scene: inputs.shared_scene, node, reads: inputs.reads }
    }

    /// The whole scene.
    pub fn scene(&self) -> &'a Scene {
        self.reads.reach_out();
        self.scene
    }

    /// The whole scene, for a value that cannot borrow it. It is copied once for all converters.
    pub fn shared_scene(&self) -> Arc<Scene> {
        self.reads.reach_out();
        Arc::clone(self.shared_scene.get_or_init(|| Arc::new(self.scene.clone())))
    }

    /// The node that has the component.
    pub fn node_id(&self) -> NodeId {
        self.reads.learn_id();
        self.node
    }

    /// The node that has the component, with its others.
    pub fn node(&self) -> &'a Node {
        &self.scene[self.node]
    }
}

impl<'a> Context<'a> {
    /// The node being converted, in its scene.
    pub fn site(&self) -> Site<'a> {
        self.note_own_node_read();
        Site::new(self.inputs, self.node)
    }
}
