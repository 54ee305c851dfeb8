//! Requests.

use indexmap::IndexMap;
use serde::ser::SerializeMap;

use super::{Component, Data, Import, Reflection, Slot};
use crate::codec::{Fields, Json, Object, ParseError, Parsed, put};

pub(crate) const BATCH: &str = "dataModelOperationBatch";
const SESSION_DATA: &str = "requestSessionData";

tagged! {
    /// A request that may be part of a batch.
    pub enum Operation {
        GetSlot = "getSlot" {
            slot_id: String = "slotId",
            /// 0 is the slot alone, 1 adds its children, -1 is everything. The next level comes as stubs.
            depth: i32 = "depth",
            include_component_data: bool = "includeComponentData",
        },
        AddSlot = "addSlot" { data: Slot = "data", },
        UpdateSlot = "updateSlot" { data: Slot = "data", },
        /// Destroys the slot and everything below it.
        RemoveSlot = "removeSlot" { slot_id: String = "slotId", },
        GetComponent = "getComponent" { component_id: String = "componentId", },
        AddComponent = "addComponent" { container_slot_id: String = "containerSlotId", data: Component = "data", },
        UpdateComponent = "updateComponent" { data: Component = "data", },
        RemoveComponent = "removeComponent" { component_id: String = "componentId", },
        CallSyncMethod = "callSyncMethod" {
            target_id: String = "targetID",
            method_name: String = "methodName",
            arguments: IndexMap<String, Data> = "arguments",
        },
        CallStaticSyncMethod = "callStaticSyncMethod" {
            target_type: String = "targetType",
            method_name: String = "methodName",
            arguments: IndexMap<String, Data> = "arguments",
        },
    }
}

/// Anything that can be asked of a world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "requests are not stored in bulk")]
pub enum Request {
    /// Asks for the engine's versions.
    SessionData,
    /// One operation.
    Operation(Operation),
    /// Operations that run in order, with no engine update between them.
    Batch(Vec<Envelope<Operation>>),
    /// Creates an asset.
    Import(Import),
    /// Asks about the engine's types.
    Reflection(Reflection),
}

impl Request {
    /// The `$type` that it has on the wire.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::SessionData => SESSION_DATA,
            Self::Operation(operation) => operation.kind(),
            Self::Batch(_) => BATCH,
            Self::Import(import) => import.kind(),
            Self::Reflection(reflection) => reflection.kind(),
        }
    }
}

impl From<Operation> for Request {
    fn from(operation: Operation) -> Self {
        Self::Operation(operation)
    }
}

impl From<Import> for Request {
    fn from(import: Import) -> Self {
        Self::Import(import)
    }
}

impl From<Reflection> for Request {
    fn from(reflection: Reflection) -> Self {
        Self::Reflection(reflection)
    }
}

impl Fields for Request {
    fn read_fields(object: &mut Object<'_>) -> Parsed<Self> {
        let tag = object.tag()?;
        if tag == SESSION_DATA {
            Ok(Self::SessionData)
        } else if tag == BATCH {
            object.required("operations").map(Self::Batch)
        } else if let Some(operation) = Operation::read_variant(tag, object)? {
            Ok(operation.into())
        } else if let Some(import) = Import::read_variant(tag, object)? {
            Ok(import.into())
        } else if let Some(reflection) = Reflection::read_variant(tag, object)? {
            Ok(reflection.into())
        } else {
            Err(ParseError::new(format_args!("unknown request '{tag}'")))
        }
    }

    fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        match self {
            Self::SessionData => map.serialize_entry("$type", SESSION_DATA),
            Self::Operation(operation) => operation.write_fields(map),
            Self::Import(import) => import.write_fields(map),
            Self::Reflection(reflection) => reflection.write_fields(map),
            Self::Batch(operations) => {
                map.serialize_entry("$type", BATCH)?;
                map.serialize_entry("operations", &Json(operations))
            }
        }
    }
}

/// A [`Request`] or [`Operation`] with the ID that its reply will name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Envelope<T = Request> {
    /// Unique among the messages in flight.
    pub message_id: String,
    /// What is asked.
    pub body: T,
}

impl<T> Envelope<T> {
    /// Takes every field, in order.
    pub fn new(message_id: impl Into<String>, body: T) -> Self {
        Self { message_id: message_id.into(), body }
    }
}

impl<T: Fields> Fields for Envelope<T> {
    fn read_fields(object: &mut Object<'_>) -> Parsed<Self> {
        Ok(Self { message_id: object.field("messageId")?, body: T::read_fields(object)? })
    }

    fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.body.write_fields(map)?;
        put(map, "messageId", &self.message_id)
    }
}
wire_object!(Request, Envelope<Request>, Envelope<Operation>);
