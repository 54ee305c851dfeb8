//! Data that only a converter can give a meaning.

use crate::SourceComponent;

/// Data that the importer gives no meaning, such as glTF extras or an unknown extension.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Generic {
    /// `extras`, or the name of the extension or script.
    pub name: String,
    /// The data as the source has it.
    pub fields: serde_json::Value,
}

impl Generic {
    /// Data under this name.
    pub fn new(name: impl Into<String>, fields: serde_json::Value) -> Self {
        Self { name: name.into(), fields }
    }
}

impl SourceComponent for Generic {
    fn kind(&self) -> &str {
        &self.name
    }
}
