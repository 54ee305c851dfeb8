//! Which table each node comes from, for as long as a scene is being composed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use resobridge_scene::{Editor, NodeId, SourceComponent};

use crate::place::Place;

/// A scene that files are being composed into. Its nodes keep their IDs until it is finished.
pub type Tree = Editor<'static>;

/// The table that brought a node into its file. A model's nodes have none.
#[derive(Clone)]
pub struct Origin {
    pub table: Place,
    /// Set if the table is an instance, or a variant's top.
    pub copy_of: Option<Original>,
}

/// The node that another is a copy of.
#[derive(Clone)]
pub struct Original {
    /// `None` for a prototype, which is in the same tree.
    pub source: Option<Arc<Tree>>,
    /// What the instance itself is a copy of.
    pub top: NodeId,
    pub node: NodeId,
}

impl Origin {
    pub fn of_table(table: &Place) -> Self {
        Self { table: table.clone(), copy_of: None }
    }

    /// Whether the node has no table of its own, because it is below the top of an instance's source.
    pub fn is_inside_copy(&self) -> bool {
        self.copy_of.as_ref().is_some_and(|original| original.node != original.top)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").field("table", &self.table).finish_non_exhaustive()
    }
}

impl SourceComponent for Origin {
    fn kind(&self) -> &str {
        "Origin"
    }
}

/// Notes that `table` has asked for these copies of `top` and what is below it, in `source` or else in `tree`.
pub fn note_copies(
    tree: &mut Tree,
    copies: &BTreeMap<NodeId, NodeId>,
    (source, top): (Option<&Arc<Tree>>, NodeId),
    table: &Place,
) {
    for (&node, &copy) in copies {
        tree[copy].take::<Origin>();
        tree[copy].add(Origin { table: table.clone(), copy_of: Some(Original { source: source.cloned(), top, node }) });
    }
}
