//! Engine components that a file spells out, and its edits to those that converters declare.

mod convert;
mod read;

use std::sync::Arc;

use resobridge_bindings::Binding;
use resobridge_scene::components::OwnMaterials;
use resobridge_scene::{LinkMut, Node, NodeId, Scene, SourceComponent};
use resobridge_schema::TypeRef;
use resobridge_spelling::flux::Graph;
pub use resobridge_spelling::part_names;
use resobridge_spelling::{Address, Hop};

use crate::place::Place;

/// The converter that attaches written components. Worlds remember its name.
pub const CONVERTER: &str = "engine components";

/// What follows from a reference that leads nowhere.
pub const MEMBER_NOT_SET: &str = "the member is not set";
pub const GRAPH_LEFT_OUT: &str = "the graph is left out";

/// A `component` or `edit` table, checked against the schema.
#[derive(Clone, Debug)]
pub struct Written {
    /// The key of each reference in it is an index into `links`.
    pub binding: Arc<Binding>,
    pub links: Vec<Link>,
    pub action: Action,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Attach,
    Change(Address),
    Remove(Address),
}

/// A reference by path.
#[derive(Clone, Debug)]
pub struct Link {
    /// The node's path, until it has been looked for.
    pub pending_path: Option<String>,
    pub node: Option<NodeId>,
    /// Without it, the node's slot is meant.
    pub address: Option<Address>,
    pub wanted: TypeRef,
    pub place: Place,
}

/// A node's `component` and `edit` tables, until [`finish`] gives them to the converters.
#[derive(Clone, Debug)]
pub struct Tables(pub Vec<Written>);

/// A node's `flux` table.
#[derive(Clone, Debug)]
pub struct WrittenFlux {
    graph: Arc<Graph>,
    /// One for each thing outside the graph. That of a state only has its place.
    pub links: Vec<Link>,
}

impl WrittenFlux {
    /// About how many components it becomes.
    pub fn size(&self) -> usize {
        self.graph.size()
    }
}

impl SourceComponent for WrittenFlux {
    fn kind(&self) -> &str {
        "Flux"
    }

    fn visit_links(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) {
        self.links.iter_mut().filter_map(|link| link.node.as_mut()).map(LinkMut::Node).for_each(visit);
    }
}

/// The components to attach to a node, which other converters can see.
#[derive(Clone, Debug)]
struct EngineComponents(Vec<Arc<Binding>>);

/// What has to wait for every other converter: references and edits.
#[derive(Clone, Debug)]
struct EngineEdits(Vec<Written>);

impl SourceComponent for EngineComponents {
    fn kind(&self) -> &str {
        "EngineComponents"
    }
}

impl SourceComponent for EngineEdits {
    fn kind(&self) -> &str {
        "EngineEdits"
    }

    fn visit_links(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) {
        visit_nodes(&mut self.0, visit);
    }
}

impl SourceComponent for Tables {
    fn kind(&self) -> &str {
        "Tables"
    }

    fn visit_links(&mut self, visit: &mut dyn FnMut(LinkMut<'_>)) {
        visit_nodes(&mut self.0, visit);
    }
}

fn visit_nodes(written: &mut [Written], visit: &mut dyn FnMut(LinkMut<'_>)) {
    let links = written.iter_mut().flat_map(|written| &mut written.links);
    links.filter_map(|link| link.node.as_mut()).map(LinkMut::Node).for_each(visit);
}

/// The `component` and `edit` tables of a node that is being composed.
pub fn written(node: &Node) -> impl Iterator<Item = &Written> {
    node.components_of::<Tables>().flat_map(|tables| &tables.0)
}

/// Turns a node's [`Tables`] into what the converters take.
pub fn finish(scene: &mut Scene, id: NodeId) {
    let written: Vec<Written> = scene[id].take::<Tables>().into_iter().flat_map(|tables| tables.0).collect();
    // What is changed or driven through a node's renderer must not show on an equal material of another source.
    for table in &written {
        let links = table.links.iter().filter_map(|link| link.node.zip(link.address.as_ref()));
        let edited = if let Action::Change(at) | Action::Remove(at) = &table.action { Some((id, at)) } else { None };
        for (node, address) in links.chain(edited) {
            let followed = address.hops.iter().filter(|hop| **hop == Hop::Follow).count();
            if followed > 0 {
                let mut mark = scene[node].take::<OwnMaterials>().pop().unwrap_or_default();
                mark.with_images |= followed > 1;
                scene[node].add(mark);
            }
        }
    }
    let node = &mut scene[id];
    let attached = written.iter().filter(|written| written.action == Action::Attach);
    let bindings: Vec<_> = attached.map(|written| Arc::clone(&written.binding)).collect();
    if written.len() > bindings.len() || written.iter().any(|written| !written.links.is_empty()) {
        node.add(EngineEdits(written));
    }
    if !bindings.is_empty() {
        node.add(EngineComponents(bindings));
    }
}

/// The key under which each of a node's attached components is declared, in order.
pub fn keys<'a>(bindings: impl IntoIterator<Item = &'a Arc<Binding>>) -> Vec<String> {
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    let key = |binding: &'a Arc<Binding>| {
        let count = counts.entry(&binding.type_name).or_default();
        *count += 1;
        format!("written/{}#{count}", binding.type_name)
    };
    bindings.into_iter().map(key).collect()
}
