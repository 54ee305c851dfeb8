//! A scene's copy in a world as data, for code that writes in-world edits back into a source.

use std::borrow::Cow;
use std::sync::Arc;

use resobridge_bindings::{Binding, Key};
use resobridge_link::Members;
use resobridge_scene::NodeId;
use smol_str::SmolStr;

use crate::ledger::Entry;

/// Everything in a scene's copy: what the source declares, and what was added to it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WorldCopy {
    /// In the order of their declaration, nodes first.
    pub declared: Vec<DeclaredObject>,
    /// Slots come before their components and children.
    pub added: Vec<LiveObject>,
    /// The IDs of the slots that are below the scene's root, parents first, each with its parent's.
    pub hierarchy: Vec<(SmolStr, SmolStr)>,
    /// Values that have changed both in the world and in the source, described for a person.
    pub conflicts: Vec<String>,
    /// Those outside the part that was asked for.
    pub conflicts_elsewhere: Vec<String>,
    /// Whether an earlier pull has yet to be followed by a sync.
    pub is_unsettled: bool,
    /// Those of the added slots that are duplicates of nodes. None is inside another.
    pub duplicates: Vec<Duplicate>,
}

/// A user's duplicate of a node and of what is below it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Duplicate {
    /// Its topmost slot.
    pub slot: LiveObject,
    /// The source's node that it is most like.
    pub original: NodeId,
    /// The entry of each of the original's objects that it has, with the ID of the copy.
    pub(crate) counterparts: Vec<(Entry, String)>,
}

/// A slot or component that the source declares.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeclaredObject {
    /// What references in bindings call it.
    pub key: Key,
    /// The source's node that it is, or belongs to. Assets and pooled copies have none.
    pub node: Option<NodeId>,
    /// Whether it is that node's own slot.
    pub is_node: bool,
    /// For a component: as its converter declared it, before any other changed it.
    pub binding: Option<Arc<Binding>>,
    /// Its engine ID. `None` if it is not in the world.
    pub id: Option<SmolStr>,
    /// It is there if the object is edited, or has a member that an edit or an added object refers to.
    pub live: Option<Box<LiveObject>>,
    /// Whether a user deleted it, rather than a slot above it.
    pub is_deleted: bool,
    /// Whether it provides an asset, and a user has given it another address.
    pub has_other_asset: bool,
    /// Names it for a person, if it is edited or deleted.
    pub label: String,
    pub(crate) local: Option<u64>,
    pub(crate) serial: Option<crate::ledger::digest::Serial>,
}

impl DeclaredObject {
    /// Whether the first source component of its kind on the node declared it under `key`.
    pub fn is_declared_as(&self, key: &str) -> bool {
        self.local == Some(crate::convert::local_hash(key, 0))
    }
}

/// A slot or component as the world has it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiveObject {
    /// Its engine ID.
    pub id: String,
    /// For an added object: the ID of the slot that it is in.
    pub container: String,
    /// `None` for a slot.
    pub type_name: Option<String>,
    /// All of them.
    pub members: Members,
    /// The members that differ from the source, or else from a new object's. Driven ones do not count.
    pub edited: Vec<Cow<'static, str>>,
    /// Names it for a person.
    pub label: String,
}

impl LiveObject {
    pub(crate) fn new(id: String, container: String, type_name: Option<String>, members: Members) -> Self {
        Self { id, container, type_name, members, edited: Vec::new(), label: String::new() }
    }

    /// The ID of the slot that an added object is, or is on.
    pub(crate) fn slot(&self) -> &str {
        if self.type_name.is_some() { &self.container } else { &self.id }
    }
}

/// Something in the world that the source now describes as it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Claim {
    /// A slot of ours whose `edited` members are in the source now, or an added one that is a node now.
    Slot(LiveObject),
    /// A duplicate that the source has a node for now. How its contents differ from that node's counts as edits.
    Duplicate(Duplicate),
    /// A slot that a user deleted, and that the source leaves out now.
    Deletion(DeclaredObject),
    /// An added component that `converter` now declares under `key`.
    Component {
        /// It is on the slot of a node.
        object: LiveObject,
        /// The converter's name.
        converter: &'static str,
        /// See [`DeclaredObject::is_declared_as`].
        key: String,
    },
}
