//! Writes a user's duplicate as its original is written: as another instance of the same source or prototype.
//!
//! The table need only come close. Whatever else differs is an edit in the world, which the next round pulls.

use resobridge_bridge::pull::{Claim, Duplicate};
use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{Node, NodeId, Transform};
use toml_edit::{ArrayOfTables, Item, Table};

use super::Puller;
use super::sites::Site;
use super::slots::node_like;
use crate::edit::detach::forget_ids;
use crate::edit::document::{Document, below};
use crate::edit::{relative, spell};
use crate::error::{Error, Result};
use crate::expand::Mentioned;
use crate::origin::{Origin, Tree};
use crate::path::Paths;
use crate::place::{Place, Turn};

/// As deep as a scene file's tables can nest.
const MAX_DEPTH: usize = 64;

/// What a node's own pose and name stand in for.
const PLACEMENT: [&str; 6] = ["name", "position", "rotation", "scale", "active", "parent"];

/// What only the original can have.
const UNIQUE: [&str; 3] = ["id", "prototype", "instance"];

/// Where a node's content is written down.
struct Definition<'a> {
    tree: &'a Tree,
    node: NodeId,
    /// Its own table, or for a model's node the table that names the model.
    table: &'a Place,
    is_in_model: bool,
}

fn definition(mut tree: &Tree, mut node: NodeId) -> Option<Definition<'_>> {
    let mut table = None;
    while let Some(origin) = tree[node].component::<Origin>() {
        table = Some(&origin.table);
        match origin.copy_of.as_ref().filter(|original| origin.is_inside_copy() || original.source.is_none()) {
            Some(original) => (tree, node) = (original.source.as_deref().unwrap_or(tree), original.node),
            None => return Some(Definition { tree, node, table: &origin.table, is_in_model: false }),
        }
    }
    Some(Definition { tree, node, table: table?, is_in_model: true })
}

impl Puller<'_> {
    pub fn write_duplicate(&mut self, duplicate: &Duplicate, parent: NodeId) -> Result<()> {
        let (before, original) = (&*self.before.tree, self.before.tree_ids[duplicate.original.index()]);
        let site = self.site_for_children(parent)?;
        let id = self.tree.add(parent, node_like(&duplicate.slot));
        let path = self.path_from(&site, id).unwrap_or_default();
        let (list, key, table) = match self.prototype_to_join(original, &site) {
            Some((prototype, place)) => {
                let own = before[original].component::<Origin>().filter(|_| original != prototype);
                let own =
                    own.map(|own| Definition { tree: before, node: original, table: &own.table, is_in_model: false });
                let own = own.map(|own| self.copy_of_table(&own, &site, &path)).transpose()?.flatten();
                let mut table = placed(&self.tree[id], before[prototype].transform, own.unwrap_or_default());
                if before[prototype].parent() != Some(parent) {
                    table.insert("parent", self.path_from(&site, parent).unwrap_or_default().into());
                }
                (site.with_route(place.route.to_vec()), "instance", table)
            }
            None => (site.clone(), "node", self.table_like(&self.tree[id], original, (&site, &path), 0)?),
        };
        self.document_at(&list)?.push(&list.route, key, table)?;
        let original = before.path_between(NodeId::ROOT, original);
        self.pull.pulled.push(format!("{}: added, as a copy of {original}", self.tree.path_between(NodeId::ROOT, id)));
        self.pull.claims.push(Claim::Duplicate(duplicate.clone()));
        Ok(())
    }

    /// The prototype that a copy of `original` can be another instance of, and its table.
    fn prototype_to_join(&self, original: NodeId, site: &Site) -> Option<(NodeId, Place)> {
        let before = &self.before.tree;
        let prototype = before[original].component::<Instance>().map_or(original, |instance| instance.prototype);
        before[prototype].component::<Prototype>()?;
        let origin = before[prototype].component::<Origin>().filter(|origin| !origin.is_inside_copy())?;
        // A new instance would get the slots that wait in a pool, and the duplicate would be left over.
        let has_pool = self.copy.declared.iter().any(|object| object.is_node && object.node.is_none());
        (!has_pool && !site.is_in_base()).then(|| (prototype, origin.table.clone()))
    }

    /// A table for `site` that gives a node like `original` the name and pose of `node`. `path` is where it will be.
    fn table_like(&self, node: &Node, original: NodeId, (site, path): (&Site, &str), depth: usize) -> Result<Table> {
        let before = &*self.before.tree;
        let found = definition(before, original).filter(|_| depth < MAX_DEPTH);
        let found = found.ok_or_else(|| Error::new(format_args!("a scene file cannot nest as deep as {path:?}")))?;
        let own = &found.tree[found.node];
        let source = own.component::<Origin>().and_then(|origin| origin.copy_of.as_ref());
        let inherited = source.and_then(|it| Some(it.source.as_ref()?[it.top].transform)).unwrap_or_default();
        if !found.is_in_model
            && let Some(table) = self.copy_of_table(&found, site, path)?
        {
            return Ok(placed(node, inherited, table));
        }
        let mut table = placed(node, inherited, Table::new());
        let is_part = found.is_in_model && self.is_part(&found);
        if is_part || !found.is_in_model {
            table.extend(self.source_keys(found.table, site)?);
        }
        if is_part {
            table.insert("part", found.tree.path_between(NodeId::ROOT, found.node).into());
        }
        // An instance gets its children from its source.
        let children = before.children(original).filter(|_| source.is_none()).map(|child| {
            let path = format!("{path}/{}", before.path_between(original, child));
            self.table_like(&before[child], child, (site, &path), depth + 1)
        });
        let children = children.collect::<Result<ArrayOfTables>>()?;
        table.extend((!children.is_empty()).then_some(("node", Item::ArrayOfTables(children))));
        Ok(table)
    }

    /// Whether a model's node carries something, or is a bone or the like of one that does.
    fn is_part(&self, found: &Definition<'_>) -> bool {
        let is_linked = || found.tree.nodes().any(|(_, other)| other.linked_nodes().any(|id| id == found.node));
        !found.tree[found.node].components.is_empty() || is_linked()
    }

    /// The keys by which the file of `site` names what the table at `place` is an instance of.
    fn source_keys(&self, place: &Place, site: &Site) -> Result<Vec<(&'static str, Item)>> {
        let routes = ["source", "base"].map(|key| place.key(key).route);
        let file = self.before.mentions_in(place).find_map(|mention| match &mention.of {
            Mentioned::File(file) if routes.contains(&mention.place.route) => Some(relative(site.text.folder(), file)),
            _ => None,
        });
        let document = Document::open(&place.text)?;
        let text = |key| Some((key, document.get(&below(&place.route, &[key]))?.as_str()?.into()));
        Ok(file.map(|file| ("source", file.into())).into_iter().chain(text("variant")).chain(text("part")).collect())
    }

    /// The node's own table, with what it names spelt for `site`. `None` if it needs something that is not there.
    fn copy_of_table(&self, found: &Definition<'_>, site: &Site, path: &str) -> Result<Option<Table>> {
        let (route, is_same_file) = (&*found.table.route, found.table.text.path == site.text.path);
        let mut scratch = Document::open(&found.table.text)?;
        let is_unique =
            |inner: &[Turn]| UNIQUE.iter().chain(&PLACEMENT).any(|key| inner.starts_with(&below(route, &[key])));
        for mention in self.before.mentions_in(found.table).filter(|mention| !is_unique(&mention.place.route)) {
            let is_parent = mention.place.route.last() == Some(&Turn::Key("parent".to_owned()));
            match &mention.of {
                Mentioned::Node(target) if found.tree.ancestors(*target).any(|above| above == found.node) => {
                    let inner = format!("{path}/{}", found.tree.path_between(found.node, *target));
                    scratch.repoint(&mention.place.route, inner.trim_end_matches("/."));
                }
                Mentioned::Node(_) if is_parent => return Ok(None),
                Mentioned::Node(_) | Mentioned::Material(_) if !is_same_file => return Ok(None),
                Mentioned::File(file) if !is_same_file => {
                    scratch.rewrite(&mention.place.route, |_| relative(site.text.folder(), file));
                }
                _ => {}
            }
        }
        for key in UNIQUE.iter().chain(&PLACEMENT) {
            scratch.take(&below(route, &[key]));
            scratch.take(&below(route, &["override", ".", key]));
        }
        forget_ids(&mut scratch, route.to_vec());
        Ok(scratch.take(route).and_then(|item| item.into_table().ok()))
    }
}

/// `rest` after the node's name, and after what differs from a new node's pose or from the one that it would inherit.
fn placed(node: &Node, inherited: Transform, rest: Table) -> Table {
    let (pose, mut table) = (node.transform, spell::node(&node.name, node.transform, node.active));
    let keys = [
        (pose.position != inherited.position).then(|| ("position", spell::position(pose.position))),
        (pose.rotation != inherited.rotation).then(|| ("rotation", spell::rotation(pose.rotation))),
        (pose.scale != inherited.scale).then(|| ("scale", spell::scale(pose.scale))),
    ];
    table.extend(keys.into_iter().flatten());
    table.extend(rest);
    table
}
