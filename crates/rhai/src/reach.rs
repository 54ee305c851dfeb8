//! Which part of a scene a script works on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use resobridge_scene::{Material, NodeId, Scene};

#[derive(Debug)]
pub enum Reach {
    /// For the scene's own scripts.
    Everywhere,
    /// For those that came with something that the scene instances. They see each instance as if it were the scene.
    Bundled {
        /// Where the scripts are.
        folder: PathBuf,
        /// The files beside that folder, as nodes name them.
        sources: BTreeSet<PathBuf>,
    },
}

impl Reach {
    pub fn bundle(&self) -> Option<&PathBuf> {
        if let Self::Bundled { folder, .. } = self { Some(folder) } else { None }
    }

    /// What is the root to a script that works on `node`. `None` if the node is out of reach.
    pub fn top_of(&self, scene: &Scene, node: NodeId) -> Option<NodeId> {
        let Self::Bundled { sources, .. } = self else { return Some(NodeId::ROOT) };
        scene.ancestors(node).filter(|&id| scene[id].source.as_deref().is_some_and(|own| sources.contains(own))).last()
    }

    pub fn tops(&self, scene: &Scene) -> Vec<NodeId> {
        let Self::Bundled { sources, .. } = self else { return vec![NodeId::ROOT] };
        let (mut tops, mut pending) = (Vec::new(), vec![NodeId::ROOT]);
        while let Some(id) = pending.pop() {
            if scene[id].source.as_deref().is_some_and(|own| sources.contains(own)) {
                tops.push(id);
            } else {
                pending.extend(scene[id].children().iter().rev());
            }
        }
        tops
    }

    pub fn has(&self, material: &Material) -> bool {
        self.bundle().is_none_or(|folder| material.bundles.contains(folder))
    }
}
