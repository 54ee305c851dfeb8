//! What many steps ask about a whole scene. One walk answers them all, until a node changes.

use std::any::{Any, TypeId};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashSet;

use crate::{NodeId, Scene};

#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// The types of the components.
    pub kinds: Vec<TypeId>,
    /// Each once, in the order of their first nodes.
    pub sources: Vec<Arc<Path>>,
    pub lacks_a_source: bool,
    /// How many levels lie below the root. It means nothing while an editor has moved nodes.
    pub depth: u32,
    /// Whether each node comes right before its descendants, going by their parents.
    pub is_depth_first: bool,
}

impl Summary {
    pub fn of(scene: &Scene) -> Self {
        let mut summary = Self { is_depth_first: true, ..Self::default() };
        let (mut depths, mut way_down) = (Vec::with_capacity(scene.node_count()), Vec::<NodeId>::new());
        let (mut seen_sources, mut last_source) = (HashSet::default(), None);
        for (id, node) in scene.nodes() {
            for component in &node.components {
                let kind = (component.as_ref() as &dyn Any).type_id();
                if !summary.kinds.contains(&kind) {
                    summary.kinds.push(kind);
                }
            }
            // Hashing a path is slow, and neighbours mostly share theirs.
            match &node.source {
                Some(source) if last_source.replace(source).is_some_and(|last| Arc::ptr_eq(last, source)) => {}
                Some(source) => summary.sources.extend(seen_sources.insert(source).then(|| Arc::clone(source))),
                None => summary.lacks_a_source = true,
            }
            let depth = node.parent().and_then(|parent| depths.get(parent.index())).map_or(0, |above| above + 1);
            depths.push(depth);
            summary.depth = summary.depth.max(depth);
            way_down.truncate(depth as usize);
            summary.is_depth_first &= way_down.last().copied() == node.parent();
            way_down.push(id);
        }
        summary
    }
}
