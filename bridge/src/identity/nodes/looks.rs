//! What each node looks like, as hashes that can be worked out from entries alone.

use resobridge_link::{Field, Value};
use resobridge_scene::Transform;
use rustc_hash::FxHashMap;

use super::{has_left, hash};
use crate::identity::outline::Outline;
use crate::identity::shared;
use crate::ledger::Kind;
use crate::ledger::digest::{Digest, POSE};

/// Zero means "nothing".
#[derive(Clone, Copy, Default)]
pub(super) struct Looks {
    pub name: u64,
    pub pose: u64,
    /// Whether it is away from its parent's origin. Very many nodes are not, so that pose tells little.
    pub is_offset: bool,
    /// The types of its components, and the assets that they use.
    pub own: u64,
    /// `own`, and the names and content of everything below.
    pub deep: u64,
    /// `deep`, and the poses of everything below.
    pub exact: u64,
}

/// By the nodes' indices. Most other entries come after those, and take no room.
pub(super) fn of(outline: &Outline<'_>) -> Vec<Looks> {
    let unnamed = Digest::of(&Field::Value(Value::String(Some(String::new()))));
    let origin = Digest::of(&Transform::IDENTITY.position.into());
    let mut looks = vec![Looks::default(); super::nodes(outline).last().map_or(0, |last| last + 1)];
    let mut asset_looks = FxHashMap::default();
    for node in parents_first(outline).into_iter().rev() {
        let entry = outline.entry(node);
        // What left with a node is still part of it. What left a node that stayed is not.
        let belongs = |&&other: &&usize| !has_left(outline, other) || has_left(outline, node);
        let mut own = 0u64;
        for part in outline.parts(node).iter().filter(belongs).map(|&part| outline.entry(part)) {
            let Kind::Component { type_hash, .. } = part.kind else { continue };
            own = own.wrapping_add(hash(type_hash));
            part.for_each_target(|target| {
                own = own.wrapping_add(*asset_looks.entry(target).or_insert_with(|| {
                    let asset = outline.find(target).and_then(|target| outline.shared_owner(target));
                    asset.map_or(0, |asset| of_asset(outline, asset))
                }));
            });
        }
        let (mut deep, mut exact) = (own, own);
        for &child in outline.children(node).iter().filter(belongs) {
            let child = looks[child];
            deep = deep.wrapping_add(hash([child.name, child.deep]));
            exact = exact.wrapping_add(hash([child.name, child.pose, child.exact]));
        }
        let name = entry.name().filter(|name| **name != unnamed).map_or(0, hash);
        let is_offset = entry.members.get(POSE.start).is_some_and(|(_, position)| *position != origin);
        looks[node] = Looks { name, pose: hash(entry.members.get(POSE)), is_offset, own, deep, exact };
    }
    looks
}

/// A mesh goes by its data alone, since editors rename it along with its node.
fn of_asset(outline: &Outline<'_>, asset: usize) -> u64 {
    let has_data = outline.parts(asset).iter().any(|&part| outline.entry(part).upload.is_some());
    hash((outline.entry(asset).name().filter(|_| !has_data), shared::content(outline, asset)))
}

fn parents_first(outline: &Outline<'_>) -> Vec<usize> {
    let is_top =
        |&node: &usize| outline.is_node(node) && outline.container(node).is_none_or(|parent| !outline.is_node(parent));
    let mut nodes: Vec<usize> = outline.indices().filter(is_top).collect();
    let mut next = 0;
    while let Some(&node) = nodes.get(next) {
        nodes.extend(outline.children(node));
        next += 1;
    }
    nodes
}
