//! The objects of one file.

use std::ops::Deref;
use std::sync::Arc;

use foldhash::HashMap;
use resobridge_scene::Version;

use crate::format::{Damage, Document, FileKey, Target, Value};
use crate::model::Model;
use crate::prefab::Outline;

/// A serialized file, or a model in the form of one.
pub(crate) struct AssetFile {
    pub key: FileKey,
    pub model: Option<Model>,
    pub contents: Arc<Contents>,
}

/// What follows from a file's documents alone. Imports share it for as long as the file stays the same.
pub(crate) struct Contents {
    pub documents: Vec<Document>,
    /// Its hierarchy refers to objects that it does not hold, as when Unity is still writing it.
    pub is_cut_short: bool,
    pub outline: Outline,
    pub(super) damage: Vec<Damage>,
    by_id: HashMap<i64, usize>,
}

impl Deref for AssetFile {
    type Target = Contents;

    fn deref(&self) -> &Contents {
        &self.contents
    }
}

impl AssetFile {
    /// Whether the next reading may have the same [`Self::version`].
    pub fn is_cached(&self) -> bool {
        Arc::strong_count(&self.contents) > 1
    }

    pub fn version(&self) -> Version<Contents> {
        Version::of(&self.contents)
    }
}

impl Contents {
    pub(super) fn of_model(documents: Vec<Document>) -> Self {
        let by_id = documents.iter().enumerate().map(|(index, document)| (document.id, index)).collect();
        Self { outline: Outline::of(&documents), documents, is_cut_short: false, damage: Vec::new(), by_id }
    }

    pub(super) fn parsed(documents: Vec<Document>, damage: Vec<Damage>) -> Self {
        let contents = Self::of_model(documents);
        Self { is_cut_short: contents.lacks_objects(), damage, ..contents }
    }

    pub fn is_damaged(&self) -> bool {
        !self.damage.is_empty()
    }

    pub fn document(&self, id: i64) -> Option<&Document> {
        self.by_id.get(&id).map(|index| &self.documents[*index])
    }

    /// The name of a document, or of the GameObject that it is on.
    pub(super) fn name_of(&self, id: i64) -> Option<&str> {
        let fields = &self.document(id)?.fields;
        let owner = fields["m_GameObject"].reference().and_then(|owner| self.document(owner.id));
        Some(owner.map_or(fields, |owner| &owner.fields)["m_Name"].text()).filter(|name| !name.is_empty())
    }

    fn lacks_objects(&self) -> bool {
        let is_lost = |pointer: &Value| {
            let own = pointer.reference().filter(|own| matches!(own.target, Target::Local(_)));
            own.is_some_and(|own| !self.by_id.contains_key(&own.id))
        };
        let mut fields = self.documents.iter().flat_map(|document| document.fields.fields());
        fields.any(|(name, value)| match name.as_str() {
            "m_Component" => value.items().iter().flat_map(Value::fields).any(|(_, pointer)| is_lost(pointer)),
            "m_Children" | "m_Roots" => value.items().iter().any(is_lost),
            "m_Father" | "m_GameObject" => is_lost(value),
            "m_Modification" => is_lost(&value["m_TransformParent"]),
            _ => false,
        })
    }
}
