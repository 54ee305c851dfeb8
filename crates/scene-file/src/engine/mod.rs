//! Engine components that a file spells out, and its edits to those that converters declare.

pub mod address;
mod convert;
mod read;

use std::sync::Arc;

use resobridge_bindings::Binding;
use resobridge_scene::{Node, NodeId, SourceComponent};
use resobridge_schema::TypeRef;
pub use resobridge_spelling::part_names;

use self::address::Address;
use crate::place::Place;

/// The converter that attaches written components. Worlds remember its name.
pub const CONVERTER: &str = "engine components";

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

impl Written {
    pub fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.links.iter_mut().for_each(|link| link.node = link.node.map(new_id));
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

    fn remap_nodes(&mut self, new_id: &dyn Fn(NodeId) -> NodeId) {
        self.0.iter_mut().for_each(|written| written.remap_nodes(new_id));
    }
}

pub fn add_to(node: &mut Node, written: &[Written]) {
    let attached = written.iter().filter(|written| written.action == Action::Attach);
    let bindings: Vec<_> = attached.map(|written| Arc::clone(&written.binding)).collect();
    if written.len() > bindings.len() || written.iter().any(|written| !written.links.is_empty()) {
        node.add(EngineEdits(written.to_vec()));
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
