//! The collection of definitions.

use std::fmt;
use std::sync::OnceLock;

use crate::hierarchy::Memo;
use crate::packed::Packed;
use crate::{Member, TypeDef, TypeRef};

/// The types of one version of Resonite. It parses from, and displays as, the text of a schema file.
pub struct Schema {
    resonite_version: String,
    link_version: String,
    store: Store,
    names: OnceLock<Vec<String>>,
    pub(crate) supertypes: Memo<TypeRef>,
    pub(crate) members: Memo<Member>,
}

pub(crate) enum Store {
    Sorted(Vec<TypeDef>),
    Packed(Packed),
}

impl Schema {
    /// A schema of `types`. Of several with one name, the first counts.
    #[doc(hidden)]
    pub fn new(resonite_version: &str, link_version: &str, types: impl IntoIterator<Item = TypeDef>) -> Self {
        let mut types: Vec<_> = types.into_iter().collect();
        types.sort_by(|a, b| a.name.cmp(&b.name));
        types.dedup_by(|a, b| a.name == b.name);
        Self::with_store(resonite_version, link_version, Store::Sorted(types))
    }

    pub(crate) fn with_store(resonite_version: &str, link_version: &str, store: Store) -> Self {
        // Each version has one line of the file to itself.
        let one_line = |version: &str| version.replace(char::is_control, " ").trim().to_owned();
        Self {
            resonite_version: one_line(resonite_version),
            link_version: one_line(link_version),
            store,
            names: OnceLock::new(),
            supertypes: Memo::default(),
            members: Memo::default(),
        }
    }

    /// The version of Resonite that reported these types.
    pub fn resonite_version(&self) -> &str {
        &self.resonite_version
    }

    /// The version of ResoniteLink that it spoke.
    pub fn link_version(&self) -> &str {
        &self.link_version
    }

    /// The definition whose wire spelling (the open form for generics) is exactly `name`.
    pub fn get(&self, name: &str) -> Option<&TypeDef> {
        let sorted = match &self.store {
            Store::Sorted(types) => types,
            Store::Packed(packed) => packed.page_for(name),
        };
        sorted.binary_search_by(|definition| definition.name.as_str().cmp(name)).ok().map(|index| &sorted[index])
    }

    /// All definitions, sorted by name.
    pub fn types(&self) -> impl Iterator<Item = &TypeDef> {
        let types: Box<dyn Iterator<Item = &TypeDef>> = match &self.store {
            Store::Sorted(types) => Box::new(types.iter()),
            Store::Packed(packed) => Box::new(packed.types()),
        };
        types
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.names.get_or_init(|| match &self.store {
            Store::Sorted(types) => types.iter().map(|definition| definition.name.clone()).collect(),
            Store::Packed(packed) => packed.names(),
        });
        names.iter().map(String::as_str)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").field("resonite_version", &self.resonite_version).finish_non_exhaustive()
    }
}
