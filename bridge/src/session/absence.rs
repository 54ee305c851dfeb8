//! What to tell a user whose scene has no copy in the world, since it may be there under another identity.

use resobridge_scene::Diagnostic;

use crate::error::Error;
use crate::ledger::Listings;
use crate::world::Id;

#[derive(Default)]
pub(super) struct Absence {
    /// Whether the scene was sent once, and its root deleted since.
    pub was_sent: bool,
    /// Each scene that is there: its name, and its root.
    others: Vec<(String, Id)>,
    /// Also those that were renamed or moved.
    pub registries: Vec<Id>,
}

impl Absence {
    pub fn of(scene: &str, registry: &Listings) -> Self {
        Self {
            was_sent: registry.name_of(scene).is_some(),
            others: registry.scenes().map(|other| (other.name, other.root)).collect(),
            registries: registry.registries(),
        }
    }

    pub fn error(&self) -> Error {
        Error::NotInWorld { others: self.others.iter().map(|(name, _)| name.clone()).collect() }
    }

    /// A file that was moved and much changed at once looks like a new scene.
    pub fn namesake(&self, name: &str) -> Option<Diagnostic> {
        let (_, root) = self.others.iter().find(|(other, _)| other == name)?;
        let remedy = format!("if it is this one, moved or renamed: unload this copy, then sync with --adopt {root}");
        Some(Diagnostic::note("namesake", format!("the world holds another scene called {name:?}")).remedy(remedy))
    }
}
