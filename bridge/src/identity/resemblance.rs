//! Whether two scenes are versions of one.
//!
//! Names alone prove nothing, since a download site gives every model the same ones. Meshes alone prove nothing either,
//! since two levels can be built from one kit. Versions of one scene share most of both.

use resobridge_bindings::EngineType;
use resobridge_bindings::engine::StaticMesh;
use rustc_hash::FxHashMap;

use super::nodes::hash;
use super::outline::Outline;
use crate::ledger::digest::{Digest, POSE, hash_text};
use crate::ledger::{Entry, Kind, Origin, State};

/// How much of two scenes' features must be common to both.
const MOST: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Resemblance {
    Unrelated,
    /// The same things in another hierarchy, and how much of them.
    Loose(f32),
    /// The same things under the same paths, and how much of them.
    Close(f32),
}

/// How often a scene has each of some kind of feature.
#[derive(Default)]
struct Features {
    counts: FxHashMap<u64, usize>,
    total: usize,
}

impl Features {
    fn add(&mut self, feature: u64) {
        *self.counts.entry(feature).or_default() += 1;
        self.total += 1;
    }

    /// From 0 to 1. `None` if neither has any.
    fn overlap(&self, other: &Self) -> Option<f32> {
        let common = |(feature, count): (&u64, &usize)| other.counts.get(feature).map_or(0, |own| *own.min(count));
        let (common, total) = (self.counts.iter().map(common).sum::<usize>(), self.total + other.total);
        (total > 0).then(|| 2.0 * common as f32 / total as f32)
    }
}

/// What a scene consists of, leaving out its root's name.
#[derive(Default)]
pub(crate) struct Portrait {
    names: Features,
    paths: Features,
    ids: Features,
    meshes: Features,
    /// Each node's pose with its components' values, for scenes without meshes.
    values: Features,
}

impl Portrait {
    pub fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let outline = Outline::new(entries.filter(|entry| entry.state == State::Current).map(Some).collect());
        let mut portrait = Self::default();
        let mesh_type = hash_text(&StaticMesh::type_name());
        for entry in outline.indices().map(|index| outline.entry(index)) {
            if let (Kind::Component { type_hash, .. }, Some(upload)) = (entry.kind, entry.upload)
                && type_hash == mesh_type
            {
                portrait.meshes.add(hash(upload.content));
            }
        }
        let root =
            outline.indices().find(|&index| outline.is_node(index) && outline.entry(index).container().is_none());
        let mut pending = Vec::from_iter(root.map(|root| (root, 0)));
        while let Some((parent, path)) = pending.pop() {
            for &node in outline.children(parent) {
                let entry = outline.entry(node);
                let path = hash((path, entry.name()));
                portrait.names.add(hash(entry.name()));
                portrait.paths.add(path);
                if let Origin::Node { stable_id: Some(id) } = entry.origin {
                    portrait.ids.add(hash(id));
                }
                let members = outline.parts(node).iter().flat_map(|&part| &outline.entry(part).members);
                let values = members.filter(|(_, digest)| matches!(digest, Digest::Value(_))).map(hash);
                portrait.values.add(values.fold(hash(entry.members.get(POSE)), u64::wrapping_add));
                pending.push((node, path));
            }
        }
        portrait
    }

    pub fn resemblance(&self, other: &Self) -> Resemblance {
        let substance = self.meshes.overlap(&other.meshes).or_else(|| self.values.overlap(&other.values));
        // Where most nodes have IDs, those outlast any remodelling.
        let has_ids = |portrait: &Self| portrait.ids.total * 2 > portrait.names.total;
        let by_ids = self.ids.overlap(&other.ids).filter(|_| has_ids(self) && has_ids(other));
        let substance = substance.unwrap_or(0.0).max(by_ids.unwrap_or(0.0));
        let [names, paths] =
            [self.names.overlap(&other.names), self.paths.overlap(&other.paths)].map(|share| share.unwrap_or(1.0));
        if substance < MOST || names < MOST {
            Resemblance::Unrelated
        } else if paths < MOST {
            Resemblance::Loose(substance + names)
        } else {
            Resemblance::Close(substance + paths)
        }
    }
}
