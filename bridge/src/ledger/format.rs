//! The markers as they are stored in a world. `docs/sync.md` describes them for creators.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use resobridge_link::{Component, Content, Member, Members, Value};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::digest::Serial;
use super::entry::{Birth, Entry};
use crate::SceneOptions;
use crate::error::{Error, Result};
use crate::members::text_of;
use crate::world::Id;

/// Version 2 adds the states of what has left the source, so version 1 reads as it is.
pub(super) const VERSION: u32 = 2;
/// No scene lives to count this far, and from here a revision or a serial does not overflow.
pub(super) const MAX_COUNTER: u32 = 1 << 31;

pub(super) const REGISTRY_NAME: &str = "resobridge registry";
pub(super) const REGISTRY_TAG: &str = "resobridge:registry";
pub(super) const SCENE_TAG: &str = "resobridge:scene:";
pub(super) const LEDGER_NAME: &str = "resobridge markers";
pub(super) const LEDGER_TAG: &str = "resobridge:ledger";
pub(super) const PAGE_NAME: &str = "resobridge page";
pub(super) const PAGE_TAG: &str = "resobridge:page:";
pub(super) const ACCOUNT_TAG: &str = "resobridge:set-up:";
pub(crate) const SCRATCH_TAG: &str = "resobridge:scratch";
pub(crate) const NOTE_TAG: &str = "resobridge:note:";

/// Whether a slot with this tag refers to objects only to keep track of them, which is no use of them.
pub(crate) fn is_bookkeeping(tag: &str) -> bool {
    [REGISTRY_TAG, SCENE_TAG, LEDGER_TAG, PAGE_TAG, ACCOUNT_TAG, NOTE_TAG].iter().any(|start| tag.starts_with(start))
}

pub(super) const HEAD_TYPE: &str = "[FrooxEngine]FrooxEngine.ValueField<string>";
const LIST_TYPE: &str = "[FrooxEngine]FrooxEngine.ReferenceList<[FrooxEngine]FrooxEngine.IWorldElement>";

/// The root's marker: JSON in a text field on the ledger's slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    #[serde(rename = "resobridge")]
    pub version: u32,
    /// Random, so that what a process remembers of one copy is never applied to another.
    pub token: String,
    /// Goes up with every batch of writes.
    pub revision: u32,
    pub next_serial: Serial,
    #[serde(serialize_with = "without_nulls")]
    pub options: SceneOptions,
    /// Whether objects may be on their way to or from the attic, so that their entries do not say where they are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_attic_unsettled: bool,
    /// The batch of this revision, for as long as its outcome may be missing from the pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open: Option<String>,
}

/// What a batch set out to do. It travels in that batch, so it is in the world exactly if the batch was delivered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    pub adds: Option<Adds>,
    /// Entries as they will be once their operations are acknowledged. `None` for a removal.
    pub changes: Vec<(Birth, Option<Entry>)>,
}

/// The IDs that a batch gives out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Adds {
    pub prefix: String,
    pub numbers: std::ops::Range<u32>,
}

pub(crate) fn object_id(prefix: &str, number: u32) -> Id {
    smol_str::format_smolstr!("{prefix}_{number}")
}

pub(super) fn without_nulls<S: serde::Serializer>(
    options: &SceneOptions,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    let all = serde_json::to_value(options).map_err(serde::ser::Error::custom)?;
    serializer.collect_map(all.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()))
}

pub(super) fn encode(value: &impl Serialize) -> String {
    BASE64.encode(postcard::to_stdvec(value).unwrap_or_default())
}

pub(super) fn decode<T: DeserializeOwned>(text: &str) -> Result<T> {
    let value = BASE64.decode(text).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
    value.ok_or_else(edited)
}

pub(super) fn edited() -> Error {
    Error::DamagedMarkers("were edited".to_owned())
}

pub(super) fn deleted() -> Error {
    Error::DamagedMarkers("were deleted".to_owned())
}

/// Fails unless we could have written each of these.
pub(super) fn check<'a>(entries: impl IntoIterator<Item = &'a Option<Entry>>) -> Result<()> {
    entries.into_iter().flatten().all(Entry::is_sound).then_some(()).ok_or_else(edited)
}

impl Head {
    pub fn new() -> Self {
        let token = std::iter::repeat_with(fastrand::alphanumeric).take(12).collect();
        Self {
            version: VERSION,
            token,
            revision: 0,
            next_serial: 1,
            options: SceneOptions::default(),
            is_attic_unsettled: false,
            open: None,
        }
    }

    pub fn is_head(component: &Component) -> bool {
        text_of(&component.members, "Value").is_some_and(|text| text.starts_with(r#"{"resobridge":"#))
    }

    pub fn read(component: &Component) -> Result<Self> {
        let json: serde_json::Value =
            serde_json::from_str(text_of(&component.members, "Value").unwrap_or_default()).map_err(|_| edited())?;
        match json["resobridge"].as_u64() {
            Some(version) if version > VERSION.into() => Err(Error::NewerMarkers(version as u32)),
            _ => {
                let head = serde_json::from_value::<Self>(json).ok().map(|head| Self { version: VERSION, ..head });
                head.filter(|head| head.revision.max(head.next_serial) <= MAX_COUNTER).ok_or_else(edited)
            }
        }
    }

    pub fn members(&self) -> Members {
        Members::from_iter([("Value".into(), Value::String(serde_json::to_string(self).ok()).into())])
    }

    pub fn component(&self, id: &str) -> Component {
        Component::new(id, HEAD_TYPE, self.members())
    }
}

/// The members of a list of references. Only a reference proves which object is ours, since a duplicate copies any tag.
pub(crate) fn list_members<'a>(targets: impl Iterator<Item = Option<&'a str>>) -> Members {
    let elements = targets.map(|target| Member::new(Content::Reference(target.map(str::to_owned))));
    Members::from_iter([("References".into(), Member::new(Content::List(elements.collect())))])
}

pub(crate) fn list_component(id: &str, members: Members) -> Component {
    Component::new(id, LIST_TYPE, members)
}

/// The ID and the targets of the list of references among `components`.
pub(crate) fn read_list(components: &[Component]) -> Option<(Id, Vec<Option<Id>>)> {
    components.iter().find_map(|component| {
        let Content::List(elements) = &component.members.get("References")?.content else { return None };
        let target = |element: &Member| match &element.content {
            Content::Reference(target) => target.as_deref().map(Id::from),
            _ => None,
        };
        Some((component.id.as_deref()?.into(), elements.iter().map(target).collect()))
    })
}
