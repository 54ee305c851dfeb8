//! Lists of digests, of which a large scene has millions and most are equal.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::Entry;
use super::digest::{Digest, Label};

/// The members that were set. Clones share their memory until one is changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Digests(Arc<[(Label, Digest)]>);

impl Digests {
    /// What tells it from other lists, if it has a clone.
    pub(super) fn shared_address(&self) -> Option<usize> {
        (Arc::strong_count(&self.0) > 1).then(|| self.0.as_ptr().addr())
    }
}

impl Deref for Digests {
    type Target = [(Label, Digest)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Digests {
    fn deref_mut(&mut self) -> &mut Self::Target {
        Arc::make_mut(&mut self.0)
    }
}

impl FromIterator<(Label, Digest)> for Digests {
    fn from_iter<I: IntoIterator<Item = (Label, Digest)>>(parts: I) -> Self {
        Self(parts.into_iter().collect())
    }
}

impl FromIterator<(Label, Digest)> for Box<Digests> {
    fn from_iter<I: IntoIterator<Item = (Label, Digest)>>(parts: I) -> Self {
        Self::new(Digests::from_iter(parts))
    }
}

impl From<Vec<(Label, Digest)>> for Digests {
    fn from(parts: Vec<(Label, Digest)>) -> Self {
        Self(parts.into())
    }
}

impl<'a> IntoIterator for &'a Digests {
    type Item = &'a (Label, Digest);
    type IntoIter = std::slice::Iter<'a, (Label, Digest)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut Digests {
    type Item = &'a mut (Label, Digest);
    type IntoIter = std::slice::IterMut<'a, (Label, Digest)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

/// Has equal components, such as the renderers of a forest, share one list.
#[derive(Default)]
pub(crate) struct Interner(FxHashSet<Digests>);

impl Interner {
    pub fn share(&mut self, entry: &mut Entry) {
        if entry.is_component() {
            match self.0.get(&entry.members) {
                Some(equal) => entry.members = equal.clone(),
                None => drop(self.0.insert(entry.members.clone())),
            }
        }
    }
}
