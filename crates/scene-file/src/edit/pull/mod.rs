//! Writes what was edited in a world into scene files.
//!
//! The edits are first made to a copy of the tree, because paths in a file describe the finished tree.

mod components;
mod sites;
mod slots;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use resobridge_bridge::pull::{Claim, WorldCopy};
use resobridge_bridge::{Bridge, Report};
use resobridge_scene::{Diagnostic, NodeId, Scene};

use self::sites::Site;
use super::Changes;
use super::document::{Document, Route};
use crate::error::{Error, Result};
use crate::expand::Composed;
use crate::origin::Tree;
use crate::path::Paths;

/// Where an instance's edits go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// Into the scene's own file, as overrides.
    #[default]
    Scene,
    /// Into the scene file or prototype that it is an instance of. Those of a model's instance stay overrides.
    Base,
}

/// The edits in a world, ready to [`apply`](Self::apply).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pull {
    /// Empty if there is nothing to pull.
    pub changes: Changes,
    /// A line for each edit.
    pub pulled: Vec<String>,
    /// What cannot be pulled, and so stays only in the world.
    pub diagnostics: Vec<Diagnostic>,
    claims: Vec<Claim>,
}

impl Pull {
    /// Reads the edits from the world of `bridge`, whose source is the scene file `scene`.
    pub async fn read(bridge: &mut Bridge, scene: &Path, destination: Destination) -> std::result::Result<Self, Error> {
        super::check_is_scene_file(scene)?;
        let (synced, copy) = bridge.read_copy().await.map_err(Error::new)?;
        if !copy.conflicts.is_empty() {
            return Err(Error::new(format_args!(
                "these changed both in the world and in the source, so nothing was pulled; undo the change in the \
                 source, or sync to let the source win: {}",
                copy.conflicts.join(", ")
            )));
        }
        let before = Changes::default().compose(scene)?;
        let outline =
            |scene: &Scene| scene.nodes().map(|(_, node)| (node.name.clone(), node.parent())).collect::<Vec<_>>();
        if outline(&before.scene) != outline(&synced) {
            return Err(Error::new(format_args!("the scene changed meanwhile; try again: {}", scene.display())));
        }
        Puller::new(&before, &copy, destination).run(scene)
    }

    /// Saves the files, and makes what was pulled part of the scene's copy, so that no sync adds it again. This includes
    /// a sync.
    pub async fn apply(&self, bridge: &mut Bridge) -> std::result::Result<Report, Error> {
        let mut is_saved = false;
        let save = || {
            self.changes.save()?;
            is_saved = true;
            Ok(())
        };
        bridge.claim(&self.claims, save).await.map_err(|cause| match is_saved {
            true => Error::new(format_args!(
                "the edits are saved, but a sync may double what was added in the world: {cause}"
            )),
            false => Error::new(cause),
        })
    }
}

struct Puller<'a> {
    before: &'a Composed,
    copy: &'a WorldCopy,
    destination: Destination,
    /// The tree as the world has it.
    tree: Tree,
    /// The tree's node for each slot's ID.
    nodes: BTreeMap<&'a str, NodeId>,
    /// The tables of the nodes that this pull adds.
    new_sites: BTreeMap<NodeId, Site>,
    documents: BTreeMap<PathBuf, Document>,
    /// What this pull has set, so that two instances cannot write different values to one base.
    written: BTreeMap<(PathBuf, Route), String>,
    /// Nodes whose pose and place the result is checked against.
    touched: BTreeSet<NodeId>,
    pull: Pull,
}

impl<'a> Puller<'a> {
    fn new(before: &'a Composed, copy: &'a WorldCopy, destination: Destination) -> Self {
        let slots = copy.declared.iter().filter(|object| object.is_node);
        let nodes =
            slots.filter_map(|object| Some((object.live.as_ref()?.id.as_str(), before.tree_ids[object.node?.index()])));
        let (new_sites, documents, written, touched, pull) = Default::default();
        let tree = Tree::clone(&before.tree);
        Self { before, copy, destination, tree, nodes: nodes.collect(), new_sites, documents, written, touched, pull }
    }

    fn run(mut self, scene: &Path) -> Result<Pull> {
        self.pull_slots()?;
        self.pull_components()?;
        self.documents.values().for_each(|document| document.add_to(&mut self.pull.changes));
        let refusal =
            |cause| Error::new(format_args!("the edits cannot be written faithfully, so nothing was pulled: {cause}"));
        let after = self.pull.changes.compose(scene).map_err(|error| refusal(error.to_string()))?;
        for &id in &self.touched {
            let path = self.tree.path_between(NodeId::ROOT, id);
            let found = after.tree.find(NodeId::ROOT, &path).map_err(refusal)?;
            let (wanted, found) = (&self.tree[id], &after.tree[found]);
            if !wanted.transform.matrix().abs_diff_eq(found.transform.matrix(), 1e-4) || wanted.active != found.active {
                return Err(refusal(format!("{path:?} would not be as it is in the world")));
            }
        }
        Ok(self.pull)
    }

    fn skip(&mut self, object: &str, message: impl Into<String>) {
        let warning = Diagnostic::warning("not-pulled", message).about(object).remedy("it stays in this world only");
        self.pull.diagnostics.push(warning);
    }
}
