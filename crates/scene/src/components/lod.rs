//! Levels of detail.

use crate::link::linked_component;
use crate::{LinkMut, NodeId, SameAssets};

/// One version of an object.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodLevel {
    /// It is drawn while the object fills at least this fraction of the view's height.
    pub screen_height: f32,
    /// The nodes whose renderers draw it.
    pub renderers: Vec<NodeId>,
}

impl LodLevel {
    /// The renderers of these nodes, down to this size.
    pub fn new(screen_height: f32, renderers: Vec<NodeId>) -> Self {
        Self { screen_height, renderers }
    }
}

/// Draws one of several versions of an object, by how large it appears.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LodGroup {
    /// The finest first. Below the last one's size, nothing is drawn.
    pub levels: Vec<LodLevel>,
    /// Whether one level fades into the next.
    pub cross_fade: bool,
    /// If not, every level is drawn.
    pub enabled: bool,
}

impl LodGroup {
    /// Switches between these levels without fading.
    pub fn new(levels: Vec<LodLevel>) -> Self {
        Self { levels, cross_fade: false, enabled: true }
    }
}

linked_component!(
    LodGroup,
    |group, visit| {
        group.levels.iter_mut().flat_map(|level| &mut level.renderers).map(LinkMut::Node).for_each(visit);
    },
    is_same_group
);

fn is_same_group(now: &LodGroup, earlier: &LodGroup, _: &mut SameAssets<'_>) -> bool {
    now == earlier
}
