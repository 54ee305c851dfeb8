//! What expansion needs to know of a file's documents, worked out once for all its instances.

use foldhash::HashSet;

use super::measure::Size;
use crate::format::Document;

/// Documents are given by their places in the file.
pub(crate) struct Outline {
    /// Those that become objects.
    pub(super) own: Vec<usize>,
    pub(super) instances: Vec<usize>,
    pub(super) stripped: Vec<usize>,
    /// The IDs of the instances that a very old scene holds a full copy of.
    pub(super) copied: HashSet<i64>,
    /// Without what its instances add.
    pub(super) size: Size,
}

impl Outline {
    pub fn of(documents: &[Document]) -> Self {
        let (own, instances, stripped, copied, size) = Default::default();
        let mut outline = Self { own, instances, stripped, copied, size };
        for (place, document) in documents.iter().enumerate() {
            outline.size.add_own(document);
            if document.stripped {
                outline.stripped.push(place);
            } else if is_instance(document) {
                outline.instances.push(place);
            } else {
                outline.own.push(place);
                if document.class == "GameObject" {
                    outline.copied.extend(origin(document).map(|(instance, _)| instance));
                }
            }
        }
        outline
    }
}

fn is_instance(document: &Document) -> bool {
    let is_asset = || document.fields["m_IsPrefabParent"].or(&document.fields["m_IsPrefabAsset"]).flag_or(false);
    matches!(document.class.as_str(), "PrefabInstance" | "Prefab") && !is_asset()
}

/// The instance that a document belongs to, and the object of the prefab that it stands for.
pub(super) fn origin(document: &Document) -> Option<(i64, i64)> {
    let fields = &document.fields;
    let source = fields["m_CorrespondingSourceObject"].or(&fields["m_PrefabParentObject"]).reference()?;
    Some((fields["m_PrefabInstance"].or(&fields["m_PrefabInternal"]).reference()?.id, source.id))
}
