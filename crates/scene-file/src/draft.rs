//! A scene while files are composed into it. Unlike in a [`Scene`], nodes can move and go.

use std::collections::BTreeMap;
use std::rc::Rc;

use resobridge_scene::{Node, NodeId, Scene};
use resobridge_schema::nearest;

use crate::engine::{self, Written};
use crate::path::{self, Segment};
use crate::place::Place;

/// The table that brought a node into its file.
#[derive(Clone)]
pub struct Origin {
    pub table: Place,
    /// Set if the table is an instance, or a variant's top.
    pub copy_of: Option<Original>,
}

/// The node that another is a copy of.
#[derive(Clone)]
pub struct Original {
    /// `None` for a prototype, which is in the same draft.
    pub source: Option<Rc<Draft>>,
    /// What the instance itself is a copy of.
    pub top: NodeId,
    pub node: NodeId,
}

#[derive(Clone, Default)]
pub struct Meta {
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    pub is_removed: bool,
    /// `None` in a model.
    pub origin: Option<Origin>,
    pub written: Vec<Written>,
}

#[derive(Clone)]
pub struct Draft {
    /// Only a store: the hierarchy is in `meta`.
    pub nodes: Scene,
    meta: Vec<Meta>,
}

impl Draft {
    pub fn new(name: &str) -> Self {
        Self { nodes: Scene::new(name), meta: vec![Meta::default()] }
    }

    pub fn of_model(nodes: Scene) -> Self {
        let meta = |node: &Node| Meta { parent: node.parent(), children: node.children().to_vec(), ..Meta::default() };
        Self { meta: nodes.nodes().map(|(_, node)| meta(node)).collect(), nodes }
    }

    pub fn meta(&self, id: NodeId) -> &Meta {
        &self.meta[id.index()]
    }

    pub fn meta_mut(&mut self, id: NodeId) -> &mut Meta {
        &mut self.meta[id.index()]
    }

    pub fn add(&mut self, parent: NodeId, node: Node) -> NodeId {
        let id = self.nodes.add(NodeId::ROOT, node);
        self.meta.push(Meta::default());
        self.attach(id, parent);
        id
    }

    pub fn attach(&mut self, id: NodeId, parent: NodeId) {
        self.meta_mut(id).parent = Some(parent);
        self.meta_mut(parent).children.push(id);
    }

    /// Hides a node from its parent, which it still remembers.
    pub fn unhook(&mut self, id: NodeId) {
        if let Some(parent) = self.meta(id).parent {
            let siblings = &mut self.meta_mut(parent).children;
            siblings.iter().rposition(|&sibling| sibling == id).map(|index| siblings.remove(index));
        }
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.meta(id).children.iter().copied().filter(|&child| !self.meta(child).is_removed)
    }

    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.meta(id).parent)
    }

    /// `top` and everything below it, removed nodes too, each node right before its descendants.
    pub fn subtree(&self, top: NodeId) -> Vec<NodeId> {
        let (mut found, mut pending) = (Vec::new(), vec![top]);
        while let Some(id) = pending.pop() {
            found.push(id);
            pending.extend(self.meta(id).children.iter().rev());
        }
        found
    }

    /// How many levels lie below the root.
    pub fn depth(&self) -> usize {
        let below = |level: &Vec<NodeId>| Some(level.iter().flat_map(|id| self.children(*id)).collect());
        std::iter::successors(Some(vec![NodeId::ROOT]), below).take_while(|level| !level.is_empty()).count() - 1
    }

    /// The node that `path` leads to, or why there is none.
    pub fn find(&self, from: NodeId, path: &str) -> Result<NodeId, String> {
        path::segments(path).into_iter().try_fold(from, |at, segment| match segment {
            Segment::Here => Ok(at),
            Segment::Up => self.meta(at).parent.ok_or_else(|| format!("{path:?} leads out of the file")),
            Segment::Child { name, number } => {
                let named = |name: String| self.children(at).filter(move |&child| self.nodes[child].name == name);
                let literal = number.and_then(|number| named(format!("{name}#{number}")).next());
                let counted = || named(name.clone()).nth(number.unwrap_or(1).checked_sub(1)?);
                counted().or(literal).ok_or_else(|| self.explain_absence(from, at, path, &name))
            }
        })
    }

    fn explain_absence(&self, from: NodeId, reached: NodeId, path: &str, name: &str) -> String {
        let hint = nearest(name, self.children(reached).map(|child| self.nodes[child].name.as_str()));
        let is_namesake = |&id: &NodeId| self.nodes[id].name == name && !self.meta(id).is_removed;
        match hint.names().is_empty().then(|| self.subtree(from).into_iter().find(is_namesake)).flatten() {
            Some(elsewhere) => format!("there is no node {path:?} (did you mean {}?)", self.path(from, elsewhere)),
            None => format!("there is no node {path:?}{hint}"),
        }
    }

    /// The path that [`find`](Self::find) follows from `top` down to `id`.
    pub fn path(&self, top: NodeId, id: NodeId) -> String {
        let segment = |id: NodeId| {
            let siblings = self.meta(id).parent.into_iter().flat_map(|parent| self.children(parent));
            let earlier = siblings.take_while(|&sibling| sibling != id);
            let name = &self.nodes[id].name;
            path::spell(name, 1 + earlier.filter(|&sibling| self.nodes[sibling].name == *name).count())
        };
        let mut segments: Vec<String> = self.ancestors(id).take_while(|&id| id != top).map(segment).collect();
        segments.reverse();
        if segments.is_empty() { ".".to_owned() } else { segments.join("/") }
    }

    /// Makes `onto` a copy of `top` in `source`, or in this draft, with everything below it. Returns the copies.
    /// `scope` keeps their stable IDs apart from those of other copies. Without one they have none, since an ID built
    /// on the instance's name would not survive a rename.
    pub fn graft(
        &mut self,
        onto: NodeId,
        (source, top): (Option<&Rc<Self>>, NodeId),
        table: &Place,
        scope: Option<&str>,
    ) -> BTreeMap<NodeId, NodeId> {
        let mut copies = BTreeMap::new();
        for id in source.map_or(&*self, Rc::as_ref).subtree(top) {
            let from = source.map_or(&*self, Rc::as_ref);
            let (mut node, meta) = (from.nodes[id].clone(), from.meta(id));
            let (parent, is_removed, written) = (meta.parent, meta.is_removed, meta.written.clone());
            node.stable_id =
                scope.zip(node.stable_id).filter(|_| id != top).map(|(scope, inner)| format!("{scope}/{inner}"));
            let copy = match parent.and_then(|parent| copies.get(&parent)) {
                Some(&parent) => self.add(parent, node),
                None => {
                    self.nodes.replace(onto, node);
                    onto
                }
            };
            let copy_of = Some(Original { source: source.cloned(), top, node: id });
            let meta = self.meta_mut(copy);
            (meta.is_removed, meta.written) = (is_removed, written);
            meta.origin = Some(Origin { table: table.clone(), copy_of });
            copies.insert(id, copy);
        }
        for &copy in copies.values() {
            let new_id = |id| copies.get(&id).copied().unwrap_or(id);
            self.nodes[copy].components.iter_mut().for_each(|component| component.remap_nodes(&new_id));
            self.meta_mut(copy).written.iter_mut().for_each(|written| written.remap_nodes(&new_id));
        }
        copies
    }

    /// The finished scene, and for each of its nodes the ID that it has here.
    pub fn finish(&self) -> (Scene, Vec<NodeId>) {
        let order = self.subtree(NodeId::ROOT);
        let (mut scene, mut new_ids) = (Scene::new(""), vec![NodeId::ROOT; self.meta.len()]);
        scene.id.clone_from(&self.nodes.id);
        for &id in &order {
            let mut node = self.nodes[id].clone();
            engine::add_to(&mut node, &self.meta(id).written);
            match self.meta(id).parent {
                Some(parent) => new_ids[id.index()] = scene.add(new_ids[parent.index()], node),
                None => scene.replace(NodeId::ROOT, node),
            }
        }
        for id in &order {
            for component in &mut scene[new_ids[id.index()]].components {
                component.remap_nodes(&|id| new_ids[id.index()]);
            }
        }
        if !self.meta.iter().any(|meta| meta.is_removed) {
            return (scene, order);
        }
        let (scene, kept) = scene.without(|id| self.meta(order[id.index()]).is_removed);
        (scene, kept.into_iter().map(|id| order[id.index()]).collect())
    }
}

impl Origin {
    /// Whether the node has no table of its own, because it is below the top of an instance's source.
    pub fn is_inside_copy(&self) -> bool {
        self.copy_of.as_ref().is_some_and(|original| original.node != original.top)
    }
}
