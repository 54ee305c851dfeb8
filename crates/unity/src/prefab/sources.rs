//! The prefabs and models that an expansion is made from, as one reading found them.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::assets::{AssetFile, Contents};
use crate::format::{FileKey, Reference};
use crate::project::Problem;

#[derive(Default)]
pub(crate) struct Sources {
    /// By what instances call them.
    pub(super) files: HashMap<Reference, Result<Source, Problem>>,
    /// The instances that would put a prefab inside itself, by their file and ID. Without them, the counts are exact.
    pub(super) cycles: HashSet<(FileKey, i64)>,
    pub(super) object_count: usize,
}

/// All that an expansion reads of a file.
pub(super) struct Source {
    key: FileKey,
    contents: Arc<Contents>,
    model: Option<ModelTraits>,
}

#[derive(PartialEq)]
struct ModelTraits {
    aliases: Vec<(i64, i64)>,
    is_scripted: bool,
    ends_early: bool,
}

impl Source {
    pub fn of(file: &AssetFile) -> Self {
        let model = file.model.as_ref().map(|model| ModelTraits {
            aliases: model.aliases.clone(),
            is_scripted: model.is_scripted,
            ends_early: model.ends_early(),
        });
        Self { key: file.key, contents: Arc::clone(&file.contents), model }
    }

    fn is_same_as(&self, earlier: &Self) -> bool {
        let (own, other) = (&self.contents, &earlier.contents);
        let are_equal = || own.is_damaged() == other.is_damaged() && own.documents == other.documents;
        self.model == earlier.model && (Arc::ptr_eq(own, other) || are_equal())
    }
}

impl Sources {
    /// The files that differ from what they were. `None` if instances lead to other files than they did.
    pub fn changed_since(&self, earlier: &Self) -> Option<HashSet<FileKey>> {
        let change =
            |(reference, now): (&Reference, &Result<Source, Problem>)| match (now, earlier.files.get(reference)?) {
                (Ok(now), Ok(earlier)) if now.key == earlier.key => Some((!now.is_same_as(earlier)).then_some(now.key)),
                (Err(now), Err(earlier)) if now == earlier => Some(None),
                _ => None,
            };
        let changes: Vec<Option<FileKey>> = self.files.iter().map(change).collect::<Option<_>>()?;
        let is_alike = self.files.len() == earlier.files.len() && self.cycles == earlier.cycles;
        is_alike.then(|| changes.into_iter().flatten().collect())
    }
}
