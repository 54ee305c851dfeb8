//! One round of a pull: from the world as it was read to new contents for files.
//!
//! The edits are first made to a copy of the tree, because paths in a file describe the finished tree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use resobridge_bridge::pull::{Claim, LiveObject, WorldCopy};
use resobridge_scene::{Diagnostic, NodeId};

use super::Destination;
use super::sites::Site;
use super::slots::is_passing;
use super::unsaved::{Ties, subtrees};
use crate::edit::Changes;
use crate::edit::document::{Document, Route};
use crate::error::{Error, Result};
use crate::expand::Composed;
use crate::origin::Tree;
use crate::path::Paths;

#[derive(Default)]
pub struct Round {
    pub changes: Changes,
    pub claims: Vec<Claim>,
    pub pulled: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub has_duplicates: bool,
    pub is_last: bool,
}

impl Round {
    /// `written` holds the added objects that earlier rounds have given tables.
    pub fn next(
        before: &Composed,
        copy: &WorldCopy,
        (scene, destination): (&Path, Destination),
        written: &mut BTreeSet<String>,
    ) -> Result<Self> {
        let start = || Puller::new(before, copy, destination);
        let duplicates = || copy.duplicates.iter().filter(|duplicate| !is_passing(&duplicate.slot));
        let mut puller = start();
        for duplicate in duplicates() {
            if let Some(&parent) = puller.nodes.get(duplicate.slot.container.as_str())
                && written.insert(duplicate.slot.id.clone())
            {
                puller.write_duplicate(duplicate, parent)?;
            }
        }
        if !puller.pull.claims.is_empty() {
            return Ok(Self { has_duplicates: true, ..puller.finish(scene)? });
        }
        let ids = copy.added.iter().map(|object| object.id.as_str());
        let done: Vec<&str> = ids.filter(|id| written.contains(*id)).collect();
        let waiting: Vec<&str> =
            duplicates().map(|it| it.slot.id.as_str()).filter(|id| !written.contains(*id)).collect();
        if !waiting.is_empty() {
            // They are under slots that were added too, and that have to become nodes first.
            let puller = pull_all_but(start, subtrees(&copy.added, [&done[..], &waiting].concat()))?;
            if !puller.new_sites.is_empty() {
                written.extend(puller.added().into_iter().map(|object| object.id.clone()));
                return puller.finish(scene);
            }
        }
        Ok(Self { is_last: true, ..pull_all_but(start, subtrees(&copy.added, done))?.finish(scene)? })
    }
}

/// Starts again without each added object that turns out not to fit a file, and without what is tied to it.
fn pull_all_but<'a>(start: impl Fn() -> Puller<'a>, postponed: BTreeSet<&'a str>) -> Result<Puller<'a>> {
    let copy = start().copy;
    let (ties, mut unsaved) = (Ties::of(copy), BTreeMap::new());
    loop {
        let left = ties.spread(unsaved.keys().copied());
        let mut puller = Puller { left: &left | &postponed, ..start() };
        puller.pull_slots()?;
        puller.pull_components()?;
        if puller.unsaved.is_empty() {
            puller.report_unsaved(&unsaved, &left);
            return Ok(puller);
        }
        unsaved.append(&mut puller.unsaved);
    }
}

pub struct Puller<'a> {
    pub before: &'a Composed,
    pub copy: &'a WorldCopy,
    pub destination: Destination,
    /// The tree as the world has it.
    pub tree: Tree,
    /// The tree's node for each slot's ID.
    pub nodes: BTreeMap<&'a str, NodeId>,
    /// The tables of the nodes that this round adds.
    pub new_sites: BTreeMap<NodeId, Site>,
    pub documents: BTreeMap<PathBuf, Document>,
    /// What this round has set, so that two instances cannot write different values to one base.
    pub written: BTreeMap<(PathBuf, Route), String>,
    /// The overrides that this round has written to.
    pub overrides: BTreeMap<(PathBuf, Route), Site>,
    /// Nodes whose pose and place the result is checked against.
    pub touched: BTreeSet<NodeId>,
    pub pull: Round,
    /// The added objects that this round passes over.
    left: BTreeSet<&'a str>,
    /// Why each further added object cannot be saved.
    unsaved: BTreeMap<&'a str, String>,
}

impl<'a> Puller<'a> {
    fn new(before: &'a Composed, copy: &'a WorldCopy, destination: Destination) -> Self {
        let slots = copy.declared.iter().filter(|object| object.is_node);
        let nodes = slots.filter_map(|object| Some((object.id.as_deref()?, before.tree_ids[object.node?.index()])));
        let (new_sites, documents, written, overrides, touched, pull, left, unsaved) = Default::default();
        let (tree, nodes) = (Tree::clone(&before.tree), nodes.collect());
        Self {
            before,
            copy,
            destination,
            tree,
            nodes,
            new_sites,
            documents,
            written,
            overrides,
            touched,
            pull,
            left,
            unsaved,
        }
    }

    /// The added objects that this round is to save.
    pub fn added(&self) -> Vec<&'a LiveObject> {
        self.copy.added.iter().filter(|object| !self.left.contains(object.id.as_str())).collect()
    }

    fn finish(mut self, scene: &Path) -> Result<Round> {
        self.mark_overrides()?;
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

    /// An edit to something of the scene's has no place in a file.
    pub fn skip(&mut self, object: &str, message: impl Into<String>) {
        let warning = Diagnostic::warning("not-pulled", message).about(object).remedy("it stays in this world only");
        self.pull.diagnostics.push(warning);
    }

    /// An added object cannot be saved whole, so this attempt is void.
    pub fn leave(&mut self, object: &'a LiveObject, cause: impl Into<String>) {
        self.unsaved.entry(&object.id).or_insert_with(|| cause.into());
    }

    fn report_unsaved(&mut self, causes: &BTreeMap<&str, String>, left: &BTreeSet<&str>) {
        for object in self.copy.added.iter().filter(|object| left.contains(object.id.as_str())) {
            let cause = match causes.get(object.id.as_str()) {
                Some(cause) => cause,
                None if left.contains(object.container.as_str()) => continue,
                None => "it belongs with something that cannot be saved",
            };
            let warning = Diagnostic::warning("not-pulled", cause).about(&object.label);
            self.pull.diagnostics.push(warning.remedy("it stays yours, in this world only"));
        }
    }
}
