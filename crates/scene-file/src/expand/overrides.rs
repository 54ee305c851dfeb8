//! Finds the nodes that overrides are about.

use indexmap::IndexMap;
use resobridge_scene::{Diagnostic, NodeId};

use super::nodes::FileExpansion;
use crate::format::v1;
use crate::marks::Traits;
use crate::origin::{Origin, Tree};
use crate::path::Paths;
use crate::place::Place;

/// For each override that has followed its node: the top of its instance, its path, and the node.
#[derive(Default)]
pub(super) struct Followed(Vec<(NodeId, String, NodeId)>);

impl Followed {
    /// The node that a `parent` or a reference leads to. It may still go by the old path of an override.
    pub fn find(&self, tree: &Tree, from: NodeId, path: &str) -> Result<NodeId, String> {
        let by_old_path = |(top, old, node): &(NodeId, String, NodeId)| {
            let old = format!("{}/{old}", tree.path_between(NodeId::ROOT, *top));
            let rest = path.strip_prefix(old.trim_start_matches("./"))?;
            tree.find(*node, rest).ok().filter(|_| rest.is_empty() || rest.starts_with('/'))
        };
        tree.find(from, path).or_else(|cause| self.0.iter().find_map(by_old_path).ok_or(cause))
    }
}

impl FileExpansion<'_, '_> {
    /// For each override in the table at `place`, the node below `top` that its marks or else its path lead to.
    pub(super) fn find_overridden(
        &mut self,
        top: NodeId,
        overrides: &IndexMap<String, v1::Node>,
        place: &Place,
    ) -> Vec<Result<NodeId, String>> {
        let tree = &self.tree;
        let original_of = |id: NodeId| {
            let origin = tree[id].component::<Origin>().filter(|origin| origin.table.route == place.route)?;
            origin.copy_of.as_ref()
        };
        let has_marks = overrides.values().any(|table| table.follows.is_some());
        let source = original_of(top).filter(|_| has_marks);
        let traits = source.map(|original| Traits::of(original.source.as_deref().unwrap_or(tree), original.top));
        let find = |(path, table): (&String, &v1::Node)| {
            let by_path = tree.find(top, path);
            let Some((traits, marks)) = traits.as_ref().zip(table.follows.as_ref()) else { return by_path };
            let at_path = by_path.as_ref().ok().and_then(|&id| Some(original_of(id)?.node));
            let Some(moved) = traits.recognise(marks, path, at_path).filter(|&node| Some(node) != at_path) else {
                return by_path;
            };
            let is_its_copy = |&id: &NodeId| original_of(id).is_some_and(|original| original.node == moved);
            let Some(copy) = tree.subtree(top).into_iter().find(is_its_copy) else { return by_path };
            let message = format!("the override of {path:?} follows its node to {:?}", tree.path_between(top, copy));
            let note = Diagnostic::note("override-followed", message).remedy("write that path to make it plain");
            self.expander.diagnostics.push(note.about(place.key("override").key(path).to_string()));
            self.followed.0.push((top, path.clone(), copy));
            Ok(copy)
        };
        overrides.iter().map(find).collect()
    }
}
