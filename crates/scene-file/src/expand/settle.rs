//! What has to wait until a file's nodes exist: parents, references, and the instances of prototypes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{LinkMut, Node, NodeId, Scene};

use super::Mentioned;
use super::nodes::{FileExpansion, Role};
use crate::engine::{GRAPH_LEFT_OUT, MEMBER_NOT_SET, Tables, WrittenFlux};
use crate::error::Result;
use crate::format::v1;
use crate::origin::Tree;
use crate::path::{Paths, is_relative};
use crate::place::Place;

const HELD: &str = "it is ignored, and if the world has more than the file, nothing there changes";

#[derive(Default)]
pub(super) struct Unsettled<'a> {
    moves: Vec<(NodeId, &'a str, Place)>,
    /// Nodes with references that lead nowhere yet.
    referring: Vec<NodeId>,
    /// Nodes with tables of behaviour that have not become components yet.
    pub behaving: Vec<NodeId>,
    /// The nodes that a `clip` has reached.
    pub with_clips: BTreeSet<NodeId>,
    instances: Vec<(NodeId, &'a [v1::Node], Place)>,
    parts: Vec<Part>,
    /// Tables whose components name other nodes.
    linking: Vec<(NodeId, &'a v1::Node, Place)>,
}

/// A node that carries the components of one node of a model, whose references are still the model's.
struct Part {
    id: NodeId,
    original: (*const Tree, NodeId),
    place: Place,
}

impl<'a> Unsettled<'a> {
    pub fn add(&mut self, id: NodeId, table: &'a v1::Node, place: &Place) {
        self.moves.extend(table.parent.as_deref().map(|path| (id, path, place.key("parent"))));
        let refers = !table.component.is_empty() || !table.edit.is_empty() || table.flux.is_some();
        self.referring.extend(refers.then_some(id));
        self.linking.extend((table.lod.is_some() || table.skybox.is_some()).then(|| (id, table, place.clone())));
        if !table.instance.is_empty() {
            self.instances.push((id, &table.instance, place.key("instance")));
        }
    }

    pub fn add_part(&mut self, id: NodeId, source: &Arc<Tree>, node: NodeId, place: &Place) {
        self.parts.push(Part { id, original: (Arc::as_ptr(source), node), place: place.key("part") });
    }
}

impl<'a> FileExpansion<'a, '_> {
    /// Inner prototypes go first, so that the instances of outer ones contain theirs.
    pub fn settle(&mut self) -> Result<()> {
        loop {
            self.move_nodes();
            self.connect_parts();
            for (id, table, place) in std::mem::take(&mut self.unsettled.linking) {
                self.link_content(id, table, &place);
            }
            self.resolve_references(false);
            self.settle_behaviour(false)?;
            let waiting = self.unsettled.instances.iter().enumerate().rev();
            let Some((deepest, _)) = waiting.max_by_key(|(_, (id, ..))| self.tree.ancestors(*id).count()) else {
                break;
            };
            let (prototype, tables, place) = self.unsettled.instances.remove(deepest);
            self.expander.copies.add(&self.tree, &Scene::subtree(&self.tree, prototype), tables.len(), &place)?;
            for (index, table) in tables.iter().enumerate() {
                self.add_instance(prototype, table, &place.index(index))?;
            }
        }
        for (_, path, place) in std::mem::take(&mut self.unsettled.moves) {
            let circular = |_| format!("{path:?} is this node or is below it");
            let cause = self.tree.find(NodeId::ROOT, path).map_or_else(|cause| cause, circular);
            let result = if self.suspect_cut(path) { HELD } else { "the node stays where it is written" };
            self.warn(&place, "parent-not-found", format!("{cause}; {result}"));
        }
        self.resolve_references(true);
        self.settle_behaviour(true)
    }

    /// Warns of a path that leads nowhere, and says what follows from that.
    pub fn report_missing(&mut self, (from, path): (NodeId, &str), place: &Place, result: &str) {
        let cause = self.tree.find(if is_relative(path) { from } else { NodeId::ROOT }, path).err().unwrap_or_default();
        let result = if !is_relative(path) && self.suspect_cut(path) { HELD } else { result };
        self.warn(place, "reference-not-found", format!("{cause}; {result}"));
    }

    /// Whether `path` starts at a top node that is not there, as in a file that is only half written.
    fn suspect_cut(&mut self, path: &str) -> bool {
        let top = path.split('/').find(|name| !name.is_empty()).unwrap_or_default();
        let is_missing = self.tree.find(NodeId::ROOT, top).is_err();
        self.tree[NodeId::ROOT].unreliable |= is_missing;
        is_missing
    }

    /// Paths describe the finished tree, so a node that is about to move is not found in its old place.
    fn move_nodes(&mut self) {
        let mut waiting = std::mem::take(&mut self.unsettled.moves);
        let mut seen = BTreeSet::new();
        waiting.reverse();
        waiting.retain(|(id, ..)| seen.insert(*id));
        waiting.iter().for_each(|(id, ..)| self.tree.lift(*id));
        waiting.reverse();
        loop {
            let before = waiting.len();
            waiting.retain(|(id, path, place)| {
                let Ok(parent) = self.followed.find(&self.tree, NodeId::ROOT, path) else { return true };
                if self.tree.set_parent(*id, parent).is_err() {
                    return true;
                }
                self.expander.mention(place, Mentioned::Node(parent));
                false
            });
            if waiting.len() == before {
                break;
            }
        }
        for (id, ..) in &waiting {
            let written_under = self.tree[*id].parent().unwrap_or(NodeId::ROOT);
            _ = self.tree.set_parent(*id, written_under);
        }
        self.unsettled.moves = waiting;
    }

    /// A part's bones and animated nodes are the nearest parts that stand for them.
    fn connect_parts(&mut self) {
        let parts = std::mem::take(&mut self.unsettled.parts);
        let mut stand_ins = BTreeMap::<_, Vec<NodeId>>::new();
        parts.iter().for_each(|part| stand_ins.entry(part.original).or_default().push(part.id));
        for part in parts {
            let above: Vec<NodeId> = self.tree.ancestors(part.id).collect();
            let mut components = std::mem::take(&mut self.tree[part.id].components);
            components.retain_mut(|component| {
                let stand_in = |node: NodeId| {
                    let distance =
                        |id: &NodeId| self.tree.ancestors(*id).find_map(|id| above.iter().position(|a| *a == id));
                    stand_ins.get(&(part.original.0, node))?.iter().copied().min_by_key(distance)
                };
                let mut is_whole = true;
                component.visit_links(&mut |link| match link {
                    LinkMut::Node(node) => is_whole &= stand_in(*node).map(|nearest| *node = nearest).is_some(),
                    LinkMut::OptionalNode(node) => *node = node.and_then(stand_in),
                    _ => {}
                });
                if !is_whole {
                    let message = format!("its {} needs nodes of the model that are not parts here", component.kind());
                    self.expander
                        .diagnostics
                        .push(part.place.warning("part-incomplete", message + ", and is left out"));
                }
                is_whole
            });
            self.tree[part.id].components = components;
        }
    }

    fn resolve_references(&mut self, is_last_chance: bool) {
        for id in std::mem::take(&mut self.unsettled.referring) {
            let (mut written, mut graphs) = (self.tree[id].take::<Tables>(), self.tree[id].take::<WrittenFlux>());
            let members = written.iter_mut().flat_map(|tables| &mut tables.0).flat_map(|written| &mut written.links);
            let wires = graphs.iter_mut().flat_map(|flux| &mut flux.links).map(|link| (link, GRAPH_LEFT_OUT));
            let mut is_waiting = false;
            for (link, result) in members.map(|link| (link, MEMBER_NOT_SET)).chain(wires) {
                let Some(path) = link.pending_path.take() else { continue };
                match self.followed.find(&self.tree, if is_relative(&path) { id } else { NodeId::ROOT }, &path) {
                    Ok(node) => {
                        link.node = Some(node);
                        if !is_relative(&path) {
                            self.expander.mention(&link.place, Mentioned::Node(node));
                        }
                    }
                    Err(_) if is_last_chance => self.report_missing((id, &path), &link.place, result),
                    Err(_) => (link.pending_path, is_waiting) = (Some(path), true),
                }
            }
            written.into_iter().for_each(|tables| self.tree[id].add(tables));
            graphs.into_iter().for_each(|flux| self.tree[id].add(flux));
            self.unsettled.referring.extend(is_waiting.then_some(id));
        }
    }

    fn add_instance(&mut self, prototype: NodeId, table: &'a v1::Node, place: &Place) -> Result<()> {
        let name = table.name.as_ref().unwrap_or(&self.tree[prototype].name).clone();
        let instance = table.id.as_ref().map(|key| Instance::new(prototype, key)).unwrap_or_else(|| {
            let count = self.namesakes.entry((prototype, name.clone())).or_default();
            *count += 1;
            Instance::named(prototype, &name, *count)
        });
        let parent = self.tree[prototype].parent().unwrap_or(NodeId::ROOT);
        let id = self.tree.add(parent, Node::new(""));
        let copies = self.copy_for_table(id, (None, prototype), place, None);
        for waiting in [&mut self.unsettled.referring, &mut self.unsettled.behaving] {
            waiting.extend(waiting.iter().filter_map(|id| copies.get(id).copied()).collect::<Vec<_>>());
        }
        let node = &mut self.tree[id];
        node.take::<Prototype>();
        node.add(instance);
        node.active = true;
        self.apply(id, table, place, Role::Instance)
    }
}
