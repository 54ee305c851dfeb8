//! What converters read and ask for, so that a later pass can tell whose result cannot have changed.

use resobridge_scene::{Diagnostic, NodeId};
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::NodeFacts;
use crate::snapshot::Index;

pub(super) const HELPER_SUFFIX: &str = " (helper)";

/// What the converters of one node, or of one asset, did besides declaring things.
#[derive(Clone, Copy, Default)]
pub(crate) struct Footprint {
    /// A bit for each of [`Footprints::converters`] that succeeded.
    pub converters: u64,
    /// They read the whole scene, or more than can be followed, so any save may change their result.
    pub reaches_out: bool,
    /// They read the node's ID, which an insertion shifts.
    pub knows_id: bool,
    /// Each sync has to convert it: it has failed, or a converter that reaches out visits it.
    pub is_always_needed: bool,
    /// It has a component that no converter takes.
    pub has_unconverted: bool,
}

#[derive(Default)]
pub(crate) struct Footprints {
    by_owner: Vec<Footprint>,
    /// A node or an asset, and an asset that it asked for. Sorted by the first, once the pass is over.
    pub requests: Vec<(u32, u32)>,
    /// Each asset, and the address of what it is made from.
    pub origins: Vec<(Index, usize)>,
    /// The addresses of the materials that a converter looked for.
    pub sought: Vec<usize>,
    /// A node, and another that its converters [use](super::reads::Use) in that way.
    pub looks: Vec<(NodeId, NodeId)>,
    pub visits: Vec<(NodeId, NodeId)>,
    /// By converters that reach out.
    pub always_visited: Vec<NodeId>,
    /// What converters reported, each with its node or asset.
    pub reports: Vec<(Index, Diagnostic)>,
    pub converters: Vec<String>,
    /// See [`helper_name_hash`].
    pub helper_names: FxHashSet<u64>,
    pub facts: NodeFacts,
    pub has_attachments: bool,
}

impl Footprints {
    pub fn of(&self, owner: Index) -> Footprint {
        self.by_owner.get(owner).copied().unwrap_or_default()
    }

    pub fn requests_of(&self, asker: Index) -> impl Iterator<Item = Index> {
        paired_with(&self.requests, asker)
    }

    pub(super) fn of_mut(&mut self, owner: Index) -> &mut Footprint {
        if owner >= self.by_owner.len() {
            self.by_owner.resize(owner + 1, Footprint::default());
        }
        &mut self.by_owner[owner]
    }

    pub(super) fn credit(&mut self, owner: Index, converter: &str) {
        let position = self.converters.iter().position(|known| known == converter).unwrap_or_else(|| {
            self.converters.push(converter.to_owned());
            self.converters.len() - 1
        });
        match 1_u64.checked_shl(position as u32) {
            Some(bit) => self.of_mut(owner).converters |= bit,
            None => self.of_mut(owner).is_always_needed = true,
        }
    }
}

/// The second of each pair whose first is `first`. The pairs are sorted by that.
pub(crate) fn paired_with(pairs: &[(u32, u32)], first: Index) -> impl Iterator<Item = Index> {
    let own = &pairs[pairs.partition_point(|&(own, _)| (own as Index) < first)..];
    own.iter().take_while(move |&&(own, _)| own as Index == first).map(|&(_, second)| second as Index)
}

/// Equal for a helper slot and any node that could make it take a suffix.
pub(crate) fn helper_name_hash(name: &str) -> u64 {
    let shorter = std::iter::successors(Some(name), |name| name.strip_suffix(HELPER_SUFFIX));
    xxh3_64(shorter.last().unwrap_or(name).as_bytes())
}
