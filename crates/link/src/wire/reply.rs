//! Replies.

use serde::ser::SerializeMap;

use super::{Component, ComponentTypeList, Data, EnumDefinition, Slot, TypeDefinition, WorkerDefinition};
use crate::codec::{Fields, Node, Object, ParseError, Parsed, Tape, Wire, put};

/// The answer to a request, or to one operation of a batch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// The `messageId` of what it answers.
    pub source_message_id: Option<String>,
    /// For a batch, this says nothing about its operations.
    pub success: bool,
    /// The engine's words for a failure.
    pub error_info: Option<String>,
    /// What was asked for. A failure always reads as [`ReplyBody::Response`], and an unreadable body as a failure.
    pub body: ReplyBody,
}

impl Reply {
    /// A success.
    pub fn ok(source_message_id: Option<String>, body: ReplyBody) -> Self {
        Self { source_message_id, success: true, error_info: None, body }
    }

    /// A failure.
    pub fn failure(source_message_id: Option<String>, error_info: impl Into<String>) -> Self {
        Self { source_message_id, success: false, error_info: Some(error_info.into()), body: ReplyBody::Response }
    }

    /// Reads a reply, ignoring what it does not know. Unlike `serde_json::from_str`, it accepts the engine's full depth.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let mut drained = Vec::new();
        let take = |node: Node<'_>| Self::read(node).map(|reply| drained.push(reply)).is_ok();
        let mut reply = Self::read(Tape::parse_draining(text, "responses", take)?.lenient())?;
        // One that could not be read has stayed on the tape, and made the whole reply a failure.
        if let ReplyBody::BatchResponse { responses } = &mut reply.body {
            *responses = drained;
        }
        Ok(reply)
    }
}

impl Fields for Reply {
    fn read_fields(object: &mut Object<'_>) -> Parsed<Self> {
        let (source_message_id, error_info) = (object.field("sourceMessageId")?, object.field("errorInfo")?);
        if !object.required::<bool>("success")? {
            return Ok(Self { source_message_id, success: false, error_info, body: ReplyBody::Response });
        }
        let body = ReplyBody::read_fields(object).and_then(|body| match body.subject_key() {
            // Read as zero, a null here would claim that something is empty.
            Some(key) if object.node.get(key).is_none_or(Node::is_null) => {
                Err(ParseError::new(format_args!("'{key}' is missing")))
            }
            _ => Ok(body),
        });
        Ok(match body {
            Ok(body) => Self { source_message_id, success: true, error_info, body },
            Err(error) => Self::failure(source_message_id, format!("the reply is unreadable: {error}")),
        })
    }

    fn write_fields<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        self.body.write_fields(map)?;
        map.serialize_entry("sourceMessageId", &self.source_message_id)?;
        map.serialize_entry("success", &self.success)?;
        put(map, "errorInfo", &self.error_info)
    }
}
wire_object!(Reply);

tagged! {
    /// What a reply carries.
    pub enum ReplyBody else Unknown {
        /// Nothing.
        Response = "response",
        SessionData = "sessionData" (session: SessionData),
        SlotData = "slotData" { depth: i32 = "depth", data: Box<Slot> = "data", },
        ComponentData = "componentData" { data: Component = "data", },
        NewEntityId = "newEntityId" { entity_id: String = "entityId", },
        MethodResult = "methodResult" { result: Option<Data> = "result", },
        BatchResponse = "batchResponse" { responses: Vec<Reply> = "responses", },
        AssetData = "assetData" { asset_url: String = "assetURL", },
        ComponentTypeList = "componentTypeList" (list: ComponentTypeList),
        ComponentDefinitionData = "componentDefinitionData" { definition: Box<WorkerDefinition> = "definition", },
        SyncObjectDefinitionData = "syncObjectDefinitionData" { definition: Box<WorkerDefinition> = "definition", },
        TypeDefinitionData = "typeDefinitionData" { definition: Box<TypeDefinition> = "definition", },
        EnumDefinitionData = "enumDefinitionData" { definition: Box<EnumDefinition> = "definition", },
        /// Stands for any kind that this version does not know.
        Unknown = "unknown",
    }
}

impl ReplyBody {
    /// The slot, if this answers a `getSlot`.
    pub fn into_slot(self) -> Option<Slot> {
        if let Self::SlotData { data, .. } = self { Some(*data) } else { None }
    }

    /// The component, if this answers a `getComponent`.
    pub fn into_component(self) -> Option<Component> {
        if let Self::ComponentData { data } = self { Some(data) } else { None }
    }

    fn subject_key(&self) -> Option<&'static str> {
        match self {
            Self::SlotData { .. } | Self::ComponentData { .. } => Some("data"),
            Self::AssetData { .. } => Some("assetURL"),
            Self::ComponentDefinitionData { .. }
            | Self::SyncObjectDefinitionData { .. }
            | Self::TypeDefinitionData { .. }
            | Self::EnumDefinitionData { .. } => Some("definition"),
            _ => None,
        }
    }
}

records! {
    /// What a world says about itself.
    pub struct SessionData with new {
        resonite_version: String = "resoniteVersion",
        resonite_link_version: String = "resoniteLinkVersion",
        /// Repeats, so it identifies neither a world nor a connection.
        unique_session_id: String = "uniqueSessionId",
    }
}

impl SessionData {
    /// What to tell the user if the world speaks another version of the protocol than this crate.
    pub fn version_warning(&self) -> Option<String> {
        const KNOWN: [u32; 3] = [0, 13, 1];
        let version = &self.resonite_link_version;
        let numbers: Vec<u32> = version.split('.').take(3).map_while(|part| part.parse().ok()).collect();
        let advice = if numbers.len() < 2 || numbers[..] > KNOWN[..] {
            "If something fails, update resobridge"
        } else if numbers[..2] < KNOWN[..2] {
            "Features may be missing; update Resonite"
        } else {
            return None;
        };
        Some(format!("the world speaks ResoniteLink {version:?}, and resobridge is written for 0.13.1. {advice}"))
    }
}
