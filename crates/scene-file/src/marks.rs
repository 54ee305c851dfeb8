//! Marks by which an override recognises its node after the source has renamed or moved it.
//!
//! A mark is the hash of a trait that no other node of the source had when the mark was made. The override's path goes
//! into each hash, so marks stop counting when someone points the override at another node. They are stored in scene
//! files, as `follows`, so the hashes must stay as they are.

use std::collections::BTreeMap;

use glam::Affine3A;
use resobridge_scene::components::{Camera, Light, MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Mesh, Node, NodeId};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::origin::{Origin, Tree};

/// The key of an override that holds its marks.
pub const KEY: &str = "follows";

/// Lengths are compared to the millimetre, which outlasts an exporter's rounding.
const STEPS_PER_METRE: f32 = 1000.0;

#[derive(Clone, Copy)]
enum Trait {
    Id,
    /// What it and those below it draw, and where it is.
    ShapeInPlace,
    Name,
    Shape,
    /// What sort of node it is, and where.
    SortInPlace,
}

const TRAITS: [Trait; 5] = [Trait::Id, Trait::ShapeInPlace, Trait::Name, Trait::Shape, Trait::SortInPlace];

/// The traits of the nodes below the top of a source.
pub struct Traits(BTreeMap<NodeId, [Option<u64>; TRAITS.len()]>);

impl Traits {
    pub fn of(source: &Tree, top: NodeId) -> Self {
        let nodes = source.subtree(top);
        let mut places = BTreeMap::from([(top, Affine3A::IDENTITY)]);
        for &id in nodes.iter().skip(1) {
            let above = source[id].parent().and_then(|parent| places.get(&parent)).copied().unwrap_or_default();
            places.insert(id, above * source[id].transform.matrix());
        }
        let (mut traits, mut shapes) = (BTreeMap::new(), BTreeMap::<NodeId, Option<u64>>::new());
        for &id in nodes.iter().skip(1).rev() {
            let (node, place) = (&source[id], hash(places[&id].to_cols_array().map(steps)));
            let below = source.children(id).filter_map(|child| *shapes.get(&child)?);
            let shape = mesh_of(node).map(shape_of).into_iter().chain(below).reduce(u64::wrapping_add);
            shapes.insert(id, shape);
            let has =
                [mesh_of(node).is_some(), node.component::<Light>().is_some(), node.component::<Camera>().is_some()];
            let sort = hash(has.map(u64::from).into_iter().chain([source.children(id).count() as u64]));
            let value = |which| match which {
                Trait::Id => own_id(source, id).map(|id| xxh3_64(id.as_bytes())),
                Trait::ShapeInPlace => shape.map(|shape| hash([shape, sort, place])),
                Trait::Name => Some(xxh3_64(node.name.as_bytes())),
                Trait::Shape => shape.map(|shape| hash([shape, sort])),
                Trait::SortInPlace => Some(hash([sort, place])),
            };
            traits.insert(id, TRAITS.map(value));
        }
        Self(traits)
    }

    /// The marks of `node`, for the override at `path`.
    pub fn marks(&self, node: NodeId, path: &str) -> Option<String> {
        let own = self.0.get(&node)?;
        let is_unique = |&which: &Trait| {
            self.0.values().filter(|other| other[which as usize] == own[which as usize]).nth(1).is_none()
        };
        let marks = TRAITS.into_iter().filter(is_unique).filter_map(|which| self.mark(node, which, path));
        let marks: Vec<String> = marks.map(|mark| format!("{mark:08x}")).collect();
        (!marks.is_empty()).then(|| marks.join(" "))
    }

    /// The node that `marks` were made for. `at_path` is the one that the override's path leads to now.
    ///
    /// As in a sync, an ID counts for more than a name, and a name for more than looks. Only among namesakes do looks
    /// overrule the path.
    pub fn recognise(&self, marks: &str, path: &str, at_path: Option<NodeId>) -> Option<NodeId> {
        let marks: Vec<u32> = marks.split(' ').filter_map(|mark| u32::from_str_radix(mark, 16).ok()).collect();
        let bears = |node: NodeId, which| self.mark(node, which, path).is_some_and(|mark| marks.contains(&mark));
        let bearer = |which: Trait| {
            let mut bearers = self.0.keys().copied().filter(|&node| bears(node, which));
            at_path.filter(|&node| bears(node, which)).or_else(|| bearers.next().filter(|_| bearers.next().is_none()))
        };
        match at_path {
            Some(node) if bears(node, Trait::Name) => bearer(Trait::Id).or(at_path),
            Some(_) => [Trait::Id, Trait::ShapeInPlace, Trait::SortInPlace].into_iter().find_map(bearer).or(at_path),
            None => [Trait::Id, Trait::Name, Trait::ShapeInPlace, Trait::Shape, Trait::SortInPlace]
                .into_iter()
                .find_map(bearer),
        }
    }

    fn mark(&self, node: NodeId, which: Trait, path: &str) -> Option<u32> {
        let value = self.0.get(&node)?[which as usize]?;
        Some(xxh3_64_with_seed(path.as_bytes(), hash([which as u64, value])) as u32)
    }
}

/// The ID that the file which defines a node gives it. A copy's has its instance's before it, or is gone.
fn own_id(mut tree: &Tree, mut id: NodeId) -> Option<&str> {
    while let Some(origin) = tree[id].component::<Origin>().filter(|origin| origin.is_inside_copy()) {
        let original = origin.copy_of.as_ref()?;
        (tree, id) = (original.source.as_deref().unwrap_or(tree), original.node);
    }
    tree[id].stable_id.as_deref()
}

fn mesh_of(node: &Node) -> Option<&Mesh> {
    let skinned = || node.component::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
    node.component::<MeshRenderer>().or_else(skinned).map(|renderer| &*renderer.mesh)
}

fn shape_of(mesh: &Mesh) -> u64 {
    let corners = mesh.bounds.iter().flat_map(|bounds| [bounds.min, bounds.max]).flat_map(|corner| corner.to_array());
    hash(corners.map(steps).chain(mesh.submeshes.iter().map(|part| part.index_count as u64)))
}

fn steps(length: f32) -> u64 {
    (length * STEPS_PER_METRE).round() as i64 as u64
}

fn hash(values: impl IntoIterator<Item = u64>) -> u64 {
    values.into_iter().fold(0, |seed, value| xxh3_64_with_seed(&value.to_le_bytes(), seed))
}
