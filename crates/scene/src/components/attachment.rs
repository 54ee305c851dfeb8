//! A node that belongs under another than its source has it.

use crate::link::linked_component;
use crate::{LinkMut, NodeId};

/// Has the pass `attachments` move its node under another, as an outfit's bones go under an avatar's.
///
/// It stays where it is in the scene, but for the parts of its pose that snap to the new parent's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Attachment {
    /// `None` once that node is gone.
    pub parent: Option<NodeId>,
    pub snaps_position: bool,
    pub snaps_rotation: bool,
    pub snaps_scale: bool,
    /// With a prefix and a suffix, each bone below it goes under its namesake too, whose name lacks those.
    pub affixes: Option<[String; 2]>,
}

impl Attachment {
    /// Nothing snaps.
    pub fn to(parent: NodeId) -> Self {
        Self { parent: Some(parent), snaps_position: false, snaps_rotation: false, snaps_scale: false, affixes: None }
    }
}

linked_component!(Attachment, |attachment, visit| visit(LinkMut::OptionalNode(&mut attachment.parent)));
