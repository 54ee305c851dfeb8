//! Which nodes' converters have to do with other nodes.
//!
//! Nodes are *tied* if the converter of one has visited the other, as a skin does its bones. They wake and rest together.
//! A converter that has only *looked* at another node runs again when that one changes.

use resobridge_scene::NodeId;

use crate::convert::Footprints;

/// A node that has another ID after a save does not rest, so each ID here means the same in both scenes, or nothing.
#[derive(Default)]
pub(super) struct Ties {
    /// Each pair both ways round, sorted.
    tied: Vec<(NodeId, NodeId)>,
    /// A reader, and a node that it looked at.
    looks: Vec<(NodeId, NodeId)>,
}

impl Ties {
    /// Keeps those of the nodes that rest, and takes the others' from what their converters have just done.
    pub fn after(mut self, footprints: &Footprints, rests: impl Fn(NodeId) -> bool) -> Self {
        self.tied.retain(|&(node, _)| rests(node));
        self.tied.extend(footprints.visits.iter().flat_map(|&(one, other)| [(one, other), (other, one)]));
        self.tied.sort();
        self.looks.retain(|&(reader, _)| rests(reader));
        self.looks.extend(&footprints.looks);
        self
    }

    pub fn partners(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let own = &self.tied[self.tied.partition_point(|&(one, _)| one < node)..];
        own.iter().take_while(move |&&(one, _)| one == node).map(|&(_, other)| other)
    }

    /// The nodes that are tied to one that is not calm, or have looked at one that is not the same.
    pub fn disturbed(&self, is_calm: impl Fn(NodeId) -> bool, is_same: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let partners = self.tied.iter().filter(|&&(node, _)| !is_calm(node)).map(|&(_, other)| other);
        let readers = self.looks.iter().filter(|&&(reader, seen)| !is_calm(reader) || !is_same(seen));
        partners.chain(readers.map(|&(reader, _)| reader)).collect()
    }
}
