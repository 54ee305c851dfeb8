//! What has to wait until a file's nodes exist: parents, references, and the instances of prototypes.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{Node, NodeId};

use super::Mentioned;
use super::nodes::{FileExpansion, Role};
use crate::draft::Draft;
use crate::error::Result;
use crate::format::v1;
use crate::place::Place;

#[derive(Default)]
pub(super) struct Unsettled<'a> {
    moves: Vec<(NodeId, &'a str, Place)>,
    /// Nodes with references that lead nowhere yet.
    referring: Vec<NodeId>,
    instances: Vec<(NodeId, &'a [v1::Node], Place)>,
    parts: Vec<Part>,
    /// Tables whose components name other nodes.
    linking: Vec<(NodeId, &'a v1::Node, Place)>,
}

/// A node that carries the components of one node of a model, whose references are still the model's.
struct Part {
    id: NodeId,
    original: (*const Draft, NodeId),
    place: Place,
}

impl<'a> Unsettled<'a> {
    pub fn add(&mut self, id: NodeId, table: &'a v1::Node, place: &Place) {
        self.moves.extend(table.parent.as_deref().map(|path| (id, path, place.key("parent"))));
        self.referring.extend((!table.component.is_empty() || !table.edit.is_empty()).then_some(id));
        self.linking.extend((table.lod.is_some() || table.skybox.is_some()).then(|| (id, table, place.clone())));
        if !table.instance.is_empty() {
            self.instances.push((id, &table.instance, place.key("instance")));
        }
    }

    pub fn add_part(&mut self, id: NodeId, source: &Rc<Draft>, node: NodeId, place: &Place) {
        self.parts.push(Part { id, original: (Rc::as_ptr(source), node), place: place.key("part") });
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
            let waiting = self.unsettled.instances.iter().enumerate().rev();
            let Some((deepest, _)) = waiting.max_by_key(|(_, (id, ..))| self.draft.ancestors(*id).count()) else {
                break;
            };
            let (prototype, tables, place) = self.unsettled.instances.remove(deepest);
            self.expander.copies.add(&self.draft, &self.draft.subtree(prototype), tables.len(), &place)?;
            for (index, table) in tables.iter().enumerate() {
                self.add_instance(prototype, table, &place.index(index))?;
            }
        }
        for (_, path, place) in std::mem::take(&mut self.unsettled.moves) {
            let circular = |_| format!("{path:?} is this node or is below it");
            let cause = self.draft.find(NodeId::ROOT, path).map_or_else(|cause| cause, circular);
            self.warn(&place, "parent-not-found", format!("{cause}; the node stays where it is written"));
        }
        self.resolve_references(true);
        Ok(())
    }

    /// Paths describe the finished tree, so a node that is about to move is not found in its old place.
    fn move_nodes(&mut self) {
        let mut waiting = std::mem::take(&mut self.unsettled.moves);
        let mut seen = std::collections::BTreeSet::new();
        waiting.reverse();
        waiting.retain(|(id, ..)| seen.insert(*id));
        waiting.iter().for_each(|(id, ..)| self.draft.unhook(*id));
        waiting.reverse();
        loop {
            let before = waiting.len();
            waiting.retain(|(id, path, place)| {
                let Ok(parent) = self.draft.find(NodeId::ROOT, path) else { return true };
                self.draft.attach(*id, parent);
                self.expander.mention(place, Mentioned::Node(parent));
                false
            });
            if waiting.len() == before {
                break;
            }
        }
        for (id, ..) in &waiting {
            self.draft.attach(*id, self.draft.meta(*id).parent.unwrap_or(NodeId::ROOT));
        }
        self.unsettled.moves = waiting;
    }

    /// A part's bones and animated nodes are the nearest parts that stand for them.
    fn connect_parts(&mut self) {
        let parts = std::mem::take(&mut self.unsettled.parts);
        let mut stand_ins = BTreeMap::<_, Vec<NodeId>>::new();
        parts.iter().for_each(|part| stand_ins.entry(part.original).or_default().push(part.id));
        for part in parts {
            let above: Vec<NodeId> = self.draft.ancestors(part.id).collect();
            let mut components = std::mem::take(&mut self.draft.nodes[part.id].components);
            components.retain_mut(|component| {
                let is_whole = Cell::new(true);
                component.remap_nodes(&|node| {
                    let distance =
                        |id: &NodeId| self.draft.ancestors(*id).find_map(|id| above.iter().position(|a| *a == id));
                    let nearest = stand_ins
                        .get(&(part.original.0, node))
                        .and_then(|ids| ids.iter().copied().min_by_key(distance));
                    is_whole.set(is_whole.get() && nearest.is_some());
                    nearest.unwrap_or(part.id)
                });
                if !is_whole.get() {
                    let message = format!("its {} needs nodes of the model that are not parts here", component.kind());
                    self.expander
                        .diagnostics
                        .push(part.place.warning("part-incomplete", message + ", and is left out"));
                }
                is_whole.get()
            });
            self.draft.nodes[part.id].components = components;
        }
    }

    fn resolve_references(&mut self, is_last_chance: bool) {
        for id in std::mem::take(&mut self.unsettled.referring) {
            let mut written = std::mem::take(&mut self.draft.meta_mut(id).written);
            let mut is_waiting = false;
            for link in written.iter_mut().flat_map(|written| &mut written.links) {
                let Some(path) = link.pending_path.take() else { continue };
                let is_relative = path.is_empty() || matches!(path.split('/').next(), Some("." | ".."));
                match self.draft.find(if is_relative { id } else { NodeId::ROOT }, &path) {
                    Ok(node) => {
                        link.node = Some(node);
                        if !is_relative {
                            self.expander.mention(&link.place, Mentioned::Node(node));
                        }
                    }
                    Err(cause) if is_last_chance => {
                        self.warn(&link.place, "reference-not-found", format!("{cause}; the member is not set"));
                    }
                    Err(_) => (link.pending_path, is_waiting) = (Some(path), true),
                }
            }
            self.draft.meta_mut(id).written = written;
            self.unsettled.referring.extend(is_waiting.then_some(id));
        }
    }

    fn add_instance(&mut self, prototype: NodeId, table: &'a v1::Node, place: &Place) -> Result<()> {
        let name = table.name.as_ref().unwrap_or(&self.draft.nodes[prototype].name).clone();
        let key = table.id.clone().unwrap_or_else(|| {
            let count = self.namesakes.entry((prototype, name.clone())).or_default();
            *count += 1;
            format!("{name}#{count}")
        });
        let id = self.draft.add(self.draft.meta(prototype).parent.unwrap_or(NodeId::ROOT), Node::new(""));
        let copies = self.draft.graft(id, (None, prototype), place, None);
        let referring: Vec<NodeId> = self.unsettled.referring.iter().filter_map(|id| copies.get(id).copied()).collect();
        self.unsettled.referring.extend(referring);
        let node = &mut self.draft.nodes[id];
        node.components.retain(|component| component.downcast::<Prototype>().is_none());
        node.add(Instance::new(prototype, key));
        node.active = true;
        self.apply(id, table, place, Role::Instance)
    }
}
