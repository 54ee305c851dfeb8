//! What the ledger says of the nodes that the world has, as far as staging needs it.

use resobridge_scene::Node;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::ledger::digest::{Digest, NAME, POSE};
use crate::ledger::{Ledger, Origin};

/// The digest of a position.
pub(super) type Place = Digest;

#[derive(Default)]
pub(super) struct SentNodes {
    /// By the hash of a stable ID.
    places: FxHashMap<[u8; 8], Place>,
    /// The digests of each node's name, position and scale.
    looks: FxHashSet<[Digest; 3]>,
}

pub(super) fn place_of(node: &Node) -> Place {
    Digest::of(&node.transform.position.into())
}

impl SentNodes {
    pub fn of(ledger: &Ledger) -> Self {
        let mut sent = Self::default();
        for (_, record) in ledger.records() {
            let Origin::Node { stable_id } = record.entry.origin else { continue };
            let members = &record.entry.members;
            let (Some((_, name)), Some([(_, position), _, (_, scale)])) = (members.get(NAME), members.get(POSE)) else {
                continue;
            };
            sent.places.extend(stable_id.map(|id| (id, position.clone())));
            sent.looks.insert([name.clone(), position.clone(), scale.clone()]);
        }
        sent
    }

    /// Where the source last put the node with this stable ID.
    pub fn place(&self, stable_id: &str) -> Option<&Place> {
        self.places.get(&xxh3_64(stable_id.as_bytes()).to_le_bytes())
    }

    /// Whether a node was sent with this name, position and scale. Those that a clip moves are not recorded.
    pub fn has(&self, node: &Node) -> bool {
        let name = Digest::of(&resobridge_link::Value::String(Some(node.name.clone())).into());
        let scales = [Digest::of(&node.transform.scale.into()), Digest::Driven];
        let is_sent =
            |position: &Place, scale: &Digest| self.looks.contains(&[name.clone(), position.clone(), scale.clone()]);
        [place_of(node), Digest::Driven].iter().any(|position| scales.iter().any(|scale| is_sent(position, scale)))
    }
}
