//! Turns an instance into plain nodes.

use std::path::Path;

use resobridge_scene::NodeId;
use toml_edit::{ArrayOfTables, Item, Table};

use super::document::{Document, Route, below, tables_of};
use super::{Changes, check_same, relative, spell};
use crate::error::{Error, Result};
use crate::expand::{Composed, Mentioned};
use crate::origin::{Origin, Tree};
use crate::path::Paths;
use crate::place::{Place, Turn};

/// Replaces the instance at the path `node` in the scene file `scene` by tables of its own, so that it no longer follows
/// the layout of its source. A model's nodes still take their meshes from the model. The scene stays as it was.
pub fn detach(scene: &Path, node: &str) -> std::result::Result<Changes, Error> {
    let mut changes = Changes::default();
    let before = changes.compose(scene)?;
    let (id, origin) = before.declared(node)?;
    if origin.copy_of.is_none() {
        let cause = if before.tree[id].incomplete { "has a source that cannot be read" } else { "is not an instance" };
        return Err(origin.table.error(format_args!("{node:?} {cause}")));
    }
    write_present_paths(&before, origin, &mut changes)?;
    // A variant leaves an instance of its base, which is detached in turn.
    let mut current = changes.compose(scene)?;
    loop {
        let (id, origin) = current.declared(node)?;
        let Some(original) = &origin.copy_of else { break };
        let mut document = Document::open(&origin.table.text)?;
        match original.source.as_deref().map(|source| (source, source[NodeId::ROOT].component::<Origin>())) {
            Some((inner, Some(top))) => inline_scene(&mut document, &current, (id, origin), (inner, &top.table))?,
            Some((model, None)) => inline_model(&mut document, &origin.table.route, model, &current.tree[id].name)?,
            None => inline_prototype(&mut document, &current, (id, origin), original.top)?,
        }
        document.add_to(&mut changes);
        current = changes.compose(scene)?;
    }
    check_same(&before.scene, &current.scene)?;
    // Overrides work on plain nodes too, so they stay where folding them in would change the result.
    let mut folded = changes.clone();
    let is_same = fold_overrides(&current, node, &mut folded)
        .and_then(|()| check_same(&before.scene, &folded.compose(scene)?.scene));
    Ok(if is_same.is_ok() { folded } else { changes })
}

/// Plain nodes are found by path alone, so whatever has followed a renamed node of the instance gets its present path.
fn write_present_paths(composed: &Composed, instance: &Origin, changes: &mut Changes) -> Result<()> {
    let (tree, overrides) = (&*composed.tree, instance.table.key("override"));
    let (mut document, mut moved) = (Document::open(&overrides.text)?, Table::new());
    for mention in composed.mentions_in(&Place::top(&overrides.text)) {
        let Mentioned::Node(target) = mention.of else { continue };
        let written = document.get(&mention.place.route).and_then(Item::as_str).unwrap_or_default();
        if tree.find(NodeId::ROOT, crate::path::split_once(written, '@').0).is_err() {
            document.repoint(&mention.place.route, &tree.path_between(NodeId::ROOT, target));
        }
    }
    for mention in composed.mentions_in(&overrides) {
        let (Mentioned::Overridden(target), route) = (&mention.of, &*mention.place.route) else { continue };
        if document.take(&below(route, &[crate::marks::KEY])).is_some()
            && let Some(present) = tree[*target].component::<Origin>().map(|origin| origin.route_for_edits(tree))
            && let Some(Turn::Key(path)) = present.last().filter(|_| present != route)
        {
            moved.extend(document.take(route).map(|table| (path, table)));
        }
    }
    document.merge(&overrides.route, &moved)?;
    document.add_to(changes);
    Ok(())
}

/// Puts `children` before those that the table has.
fn prepend_children(document: &mut Document, route: &[Turn], children: Vec<Table>) -> Result<()> {
    let own = document.take(&below(route, &["node"]));
    let all: ArrayOfTables = children.into_iter().chain(own.iter().flat_map(tables_of)).collect();
    if all.is_empty() { Ok(()) } else { document.set_item(route, "node", Item::ArrayOfTables(all)) }
}

fn inline_model(document: &mut Document, route: &[Turn], model: &Tree, name: &str) -> Result<()> {
    const MAX_DEPTH: usize = 64;
    let source: Vec<(&str, Item)> = ["source", "variant"]
        .into_iter()
        .filter_map(|key| Some((key, document.get(&below(route, &[key]))?.as_str()?.into())))
        .collect();
    let referred: std::collections::BTreeSet<NodeId> =
        model.nodes().flat_map(|(_, node)| node.linked_nodes()).collect();
    let is_part = |id: NodeId| !model[id].components.is_empty() || referred.contains(&id);
    let mut tables: Vec<Option<Table>> = vec![None; model.node_count()];
    for (id, node) in resobridge_scene::Scene::nodes(model).skip(1).rev() {
        if model.ancestors(id).count() > MAX_DEPTH {
            return Err(Error::new(format_args!(
                "the model's nodes nest more than {MAX_DEPTH} deep, which a scene file cannot"
            )));
        }
        let mut table = spell::node(&node.name, node.transform, node.active);
        if is_part(id) {
            table.extend(source.iter().cloned().chain([("part", model.path_between(NodeId::ROOT, id).into())]));
        }
        let children: ArrayOfTables = node.children().iter().filter_map(|child| tables[child.index()].take()).collect();
        table.extend((!children.is_empty()).then_some(("node", Item::ArrayOfTables(children))));
        tables[id.index()] = Some(table);
    }
    document.set(route, "name", name)?;
    if is_part(NodeId::ROOT) {
        document.set(route, "part", ".")?;
    } else {
        source.iter().for_each(|(key, _)| drop(document.take(&below(route, &[key]))));
    }
    prepend_children(document, route, tables.into_iter().flatten().collect())
}

fn inline_scene(
    document: &mut Document,
    composed: &Composed,
    (id, origin): (NodeId, &Origin),
    (inner_tree, top): (&Tree, &Place),
) -> Result<()> {
    let (route, mut source) = (&*origin.table.route, Document::open(&top.text)?);
    let prefix = composed.tree.path_between(NodeId::ROOT, id);
    let mut seen = std::collections::BTreeSet::new();
    for mention in composed.mentions_in(top).filter(|mention| seen.insert(&mention.place.route)) {
        match &mention.of {
            Mentioned::File(file) => {
                source.rewrite(&mention.place.route, |_| relative(origin.table.text.folder(), file))
            }
            Mentioned::Node(target) => {
                let path = format!("{prefix}/{}", inner_tree.path_between(NodeId::ROOT, *target));
                source.repoint(&mention.place.route, path.trim_end_matches("/."));
            }
            Mentioned::Overridden(_) | Mentioned::Material(_) => {}
        }
    }
    forget_ids(&mut source, Vec::new());
    let take = |source: &mut Document, key| source.take(&below(&[], &[key]));
    for (name, material) in
        take(&mut source, "material").iter().filter_map(Item::as_table_like).flat_map(|all| all.iter())
    {
        // One that is there already has to be the same, which the final comparison checks.
        if document.get(&below(&[], &["material", name])).is_none() {
            document.set_item(&below(&[], &["material"]), name, material.clone())?;
        }
    }
    for (name, state) in take(&mut source, "state").iter().filter_map(Item::as_table_like).flat_map(|all| all.iter()) {
        if document.get(&below(route, &["state", name])).is_none() {
            document.set_item(&below(route, &["state"]), name, state.clone())?;
        }
    }
    for rule in take(&mut source, "rule").iter().flat_map(tables_of) {
        document.push(&[], "rule", rule)?;
    }
    document.set(route, "name", &composed.tree[id].name)?;
    match take(&mut source, "base") {
        Some(base) => document.set_item(route, "source", base)?,
        None => ["source", "variant"].iter().for_each(|key| drop(document.take(&below(route, &[key])))),
    }
    if let Some(variant) = take(&mut source, "variant").filter(|_| document.get(&below(route, &["variant"])).is_none())
    {
        document.set_item(route, "variant", variant)?;
    }
    prepend_children(document, route, take(&mut source, "node").iter().flat_map(tables_of).collect())?;
    let Some(mut inner) = take(&mut source, "override") else { return Ok(()) };
    let root = inner.as_table_like_mut().and_then(|overrides| overrides.remove("."));
    if let Some(root) = root.as_ref().and_then(Item::as_table_like) {
        let own: Vec<(&str, Option<Item>)> =
            root.iter().map(|(key, _)| (key, document.take(&below(route, &[key])))).collect();
        document.merge(route, root)?;
        document.merge(route, &own.into_iter().filter_map(|(key, item)| Some((key, item?))).collect::<Table>())?;
    }
    let outer = document.take(&below(route, &["override"]));
    for layer in [Some(inner), outer].iter().flatten().filter_map(Item::as_table_like) {
        document.merge(&below(route, &["override"]), layer)?;
    }
    Ok(())
}

fn inline_prototype(
    document: &mut Document,
    composed: &Composed,
    (id, origin): (NodeId, &Origin),
    prototype: NodeId,
) -> Result<()> {
    let tree = &composed.tree;
    let (_, pattern) = composed.declared(&tree.path_between(NodeId::ROOT, prototype))?;
    let ([siblings @ .., _, _], route) = (&*pattern.table.route, &pattern.table.route) else { return Ok(()) };
    let mut scratch = Document::open(&pattern.table.text)?;
    for mention in composed.mentions_in(&pattern.table) {
        if let Mentioned::Node(target) = mention.of
            && tree.ancestors(target).any(|above| above == prototype)
        {
            let path = format!("{}/{}", tree.path_between(NodeId::ROOT, id), tree.path_between(prototype, target));
            scratch.repoint(&mention.place.route, path.trim_end_matches("/."));
        }
    }
    ["prototype", "instance", "id", "active"].iter().for_each(|key| drop(scratch.take(&below(route, &[key]))));
    forget_ids(&mut scratch, route.to_vec());
    let mut copy = scratch.take(route).and_then(|item| item.into_table().ok()).unwrap_or_default();
    copy.decor_mut().clear();
    let own = document.take(&origin.table.route);
    let added = document.push(siblings, "node", copy)?;
    own.as_ref().and_then(Item::as_table_like).map_or(Ok(()), |own| document.merge(&added, own))
}

/// IDs are unique in their file, which copies would break. A node without one is still recognised.
pub(super) fn forget_ids(document: &mut Document, route: Route) {
    for inner in node_tables(document, &route) {
        document.take(&below(&inner, &["id"]));
    }
}

/// Every node, instance and override table below the one at `route`.
pub(super) fn node_tables(document: &Document, route: &[Turn]) -> Vec<Route> {
    let mut found = Vec::new();
    for list in ["node", "instance"].map(|key| below(route, &[key])) {
        let entries = (0..).map(|index| [list.clone(), vec![Turn::Index(index)]].concat());
        found.extend(entries.take_while(|entry| document.get(entry).is_some()));
    }
    let overrides = document.get(&below(route, &["override"])).and_then(Item::as_table_like);
    found.extend(overrides.iter().flat_map(|all| all.iter()).map(|(path, _)| below(route, &["override", path])));
    let deeper: Vec<Route> = found.iter().flat_map(|inner| node_tables(document, inner)).collect();
    [found, deeper].concat()
}

/// Moves each of the node's overrides into the table that it is about.
fn fold_overrides(composed: &Composed, node: &str, changes: &mut Changes) -> Result<()> {
    let table = &composed.declared(node)?.1.table;
    let (mut document, overrides) = (Document::open(&table.text)?, table.key("override"));
    for mention in
        composed.mentions_in(&overrides).filter(|mention| mention.place.route.len() == overrides.route.len() + 1)
    {
        let Mentioned::Overridden(target) = mention.of else { continue };
        let Some(origin) = composed.tree[target].component::<Origin>() else { continue };
        if let Some(over) = document.take(&mention.place.route).as_ref().and_then(Item::as_table_like) {
            document.merge(&origin.route_for_edits(&composed.tree), over)?;
        }
    }
    if document.get(&overrides.route).and_then(Item::as_table_like).is_some_and(|left| left.is_empty()) {
        document.take(&overrides.route);
    }
    document.add_to(changes);
    Ok(())
}

impl Origin {
    /// The table that changes this node of `tree`: its own, or an override in its instance's.
    pub(super) fn route_for_edits(&self, tree: &Tree) -> Route {
        match &self.copy_of {
            Some(original) if self.is_inside_copy() => {
                let path = original.source.as_deref().unwrap_or(tree).path_between(original.top, original.node);
                below(&self.table.route, &["override", &path])
            }
            _ if self.table.route.is_empty() => below(&[], &["override", "."]),
            _ => self.table.route.to_vec(),
        }
    }
}
