//! What clients did: counts, a readable log, and the messages themselves.

use std::collections::BTreeMap;
use std::fmt;

use hyper::body::Bytes;
use resobridge_link::{Component, Import, Operation, ROOT_SLOT_ID, Slot};
use resobridge_schema::TypeRef;
use tokio_tungstenite::tungstenite::Utf8Bytes;

use crate::world::is_marker_tag;
use crate::{Asset, SlotView, Target, World};

/// How much clients have sent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// By `$type`. A batch counts, and so does each operation in it.
    pub requests: BTreeMap<String, u64>,
    /// Connections opened.
    pub connections: u64,
    /// Text messages handled; a batch is one.
    pub messages: u64,
    /// Adds, updates and removals, failed ones included.
    pub writes: u64,
    /// Imports that succeeded.
    pub imports: u64,
    /// Requests and operations that failed, violations included.
    pub failed: u64,
    /// The size of the text messages.
    pub text_bytes: u64,
    /// The size of the binary messages.
    pub payload_bytes: u64,
}

impl Counts {
    /// How many requests had this `$type`.
    pub fn of(&self, kind: &str) -> u64 {
        self.requests.get(kind).copied().unwrap_or(0)
    }

    pub(crate) fn add_request(&mut self, kind: &str) {
        match self.requests.get_mut(kind) {
            Some(count) => *count += 1,
            None => drop(self.requests.insert(kind.to_owned(), 1)),
        }
    }
}

/// A message as it arrived.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub(crate) connection: u64,
    pub(crate) text: Utf8Bytes,
    pub(crate) payload: Option<Bytes>,
}

impl Recorded {
    /// A number that the messages of one connection share.
    pub fn connection(&self) -> u64 {
        self.connection
    }

    /// The request.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The binary message that followed it.
    pub fn payload(&self) -> Option<&[u8]> {
        self.payload.as_deref()
    }
}

/// What kind of thing an [`Entry`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is named after its request")]
pub enum Action {
    AddSlot,
    UpdateSlot,
    RemoveSlot,
    AddComponent,
    UpdateComponent,
    RemoveComponent,
    CallMethod,
    Import,
}

/// A write, method call or import. It displays like `UpdateComponent Room/Lamp:Light {Color, Intensity}`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// What was done.
    pub action: Action,
    /// The slot's [path](SlotView::path) before the operation; for a new slot, the path that it gets.
    pub path: String,
    /// The slot's tag, at the same moment.
    pub tag: Option<String>,
    /// Whether the slot is a [marker](SlotView::is_marker), or the import only checks that files can be opened.
    pub is_marker: bool,
    /// The component's short type name. For an import, that of the provider that can load it.
    pub component: Option<String>,
    /// The names of the members that were sent, sorted. For a call, the method's name.
    pub members: Vec<String>,
    /// For an import, its `$type` and a summary of the asset.
    pub import: Option<(&'static str, String)>,
}

impl Entry {
    fn new(action: Action, slot: Option<SlotView<'_>>) -> Self {
        Self {
            action,
            path: slot.map(SlotView::path).unwrap_or_default(),
            tag: slot.and_then(SlotView::tag).map(str::to_owned),
            is_marker: slot.is_some_and(SlotView::is_marker),
            component: None,
            members: Vec::new(),
            import: None,
        }
    }

    pub(crate) fn of_import(import: &Import, asset: &Asset) -> Self {
        let is_marker =
            matches!(import, Import::Texture2DFile { file_path } if file_path.contains("resobridge-proof-"));
        let (component, import) = (Some(asset.provider().to_owned()), Some((import.kind(), asset.to_string())));
        Self { component, import, is_marker, ..Self::new(Action::Import, None) }
    }

    /// What `operation` is about to do; nothing for a read.
    pub(crate) fn of_operation(operation: &Operation, world: &World) -> Option<Self> {
        let on = |action, id: Option<&str>| {
            let target = id.and_then(|id| world.by_id(id));
            let component = target.and_then(Target::component).map(|component| component.type_name().to_owned());
            Self { component, ..Self::new(action, target.map(Target::slot)) }
        };
        let short = |spelling: &str| spelling.parse().map_or_else(|_| spelling.to_owned(), |own: TypeRef| own.short());
        let of_slot = |data: &Slot| data.members().into_keys().map(String::from).collect();
        let of_component = |data: &Component| data.members.keys().map(ToString::to_string).collect();
        let mut entry = match operation {
            Operation::AddSlot { data } => {
                let parent_id = data.parent.as_ref().map_or(Some(ROOT_SLOT_ID), |parent| parent.value.as_deref());
                let parent = on(Action::AddSlot, parent_id);
                let name = data.name.as_ref().map_or("Slot", |name| name.value.as_deref().unwrap_or_default());
                let path = if parent.path.is_empty() { name.to_owned() } else { format!("{}/{name}", parent.path) };
                let tag = data.tag.as_ref().and_then(|tag| tag.value.clone());
                let is_marker = parent.is_marker || tag.as_deref().is_some_and(is_marker_tag);
                Self { path, tag, is_marker, members: of_slot(data), ..parent }
            }
            Operation::UpdateSlot { data } => {
                Self { members: of_slot(data), ..on(Action::UpdateSlot, data.id.as_deref()) }
            }
            Operation::RemoveSlot { slot_id } => on(Action::RemoveSlot, Some(slot_id)),
            Operation::AddComponent { container_slot_id, data } => Self {
                component: data.component_type.as_deref().map(short),
                members: of_component(data),
                ..on(Action::AddComponent, Some(container_slot_id))
            },
            Operation::UpdateComponent { data } => {
                Self { members: of_component(data), ..on(Action::UpdateComponent, data.id.as_deref()) }
            }
            Operation::RemoveComponent { component_id } => on(Action::RemoveComponent, Some(component_id)),
            Operation::CallSyncMethod { target_id, method_name, .. } => {
                Self { members: vec![method_name.clone()], ..on(Action::CallMethod, Some(target_id)) }
            }
            Operation::CallStaticSyncMethod { target_type, method_name, .. } => Self {
                component: Some(short(target_type)),
                members: vec![method_name.clone()],
                ..on(Action::CallMethod, None)
            },
            _ => return None,
        };
        entry.members.sort();
        Some(entry)
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, summary)) = &self.import {
            return write!(f, "Import {summary}");
        }
        write!(f, "{:?} {}", self.action, self.path)?;
        if let Some(component) = &self.component {
            write!(f, ":{component}")?;
        }
        if self.members.is_empty() { Ok(()) } else { write!(f, " {{{}}}", self.members.join(", ")) }
    }
}
