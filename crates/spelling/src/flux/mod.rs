//! ProtoFlux graphs as tables of named nodes, checked against the schema.
//!
//! An input is another node's name, a plain value, or something outside the graph. The inputs, globals, sources and
//! drives that those need are added when the graph is declared.

mod declare;
mod read;

use resobridge_bindings::{Binding, Setting};
use resobridge_schema::TypeRef;

pub use self::declare::state_field;
use crate::Turn;

/// The most nodes in one graph.
pub const MAX_NODES: usize = 2000;

/// A graph that is ready to be declared.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The key of each reference in a node is an index into `wires`.
    nodes: Vec<(String, Binding)>,
    wires: Vec<Wire>,
    drives: Vec<Drive>,
    /// What the graph names outside itself. Whoever declares it finds these.
    pub outside: Vec<Outside>,
}

impl Graph {
    /// How many nodes and wires it has.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.wires.len()
    }

    /// Forgets how references were spelt, so that two spellings of one scene compare equal.
    #[must_use]
    pub fn without_references(mut self) -> Self {
        for outside in &mut self.outside {
            if let OutsideName::Reference(text) = &mut outside.name {
                text.clear();
            }
        }
        self
    }
}

/// Something outside a graph.
#[derive(Clone, Debug)]
pub struct Outside {
    /// How it is named.
    pub name: OutsideName,
    /// The type that it must have.
    pub wanted: TypeRef,
    /// Where it is named, from the graph's table.
    pub route: Vec<Turn>,
}

/// How something outside a graph is named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutsideName {
    /// As a component's reference would be.
    Reference(String),
    /// The state of this name.
    State(String),
}

/// What a node's reference leads to. Each `usize` is an index into `outside`.
#[derive(Clone, Debug)]
enum Wire {
    Node(Socket),
    Constant(TypeRef, Setting),
    GlobalValue(TypeRef, Setting),
    Read(TypeRef, usize),
    Written(TypeRef, usize),
    Object(TypeRef, usize),
    Global(TypeRef, usize),
    /// The thing itself, for a member that is no input.
    Plain(usize),
}

/// A node of the graph, or one of its outputs.
#[derive(Clone, Debug)]
struct Socket {
    node: String,
    output: Option<String>,
}

#[derive(Clone, Debug)]
struct Drive {
    from: Socket,
    held: TypeRef,
    field: usize,
}
