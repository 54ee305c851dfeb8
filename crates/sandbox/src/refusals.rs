//! What the sandbox has objected to.

use indexmap::IndexSet;
use serde::Serialize;

use crate::Sandbox;

/// A client that repeats a flaw with new names would otherwise fill the page.
const MAX_STANDING: usize = 200;

/// A request that was refused, or accepted with a flaw.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Objection {
    /// The kind of request, and what is wrong with it.
    pub cause: String,
    /// The path of the slot that it was about.
    pub object: Option<String>,
    /// If not, it was carried out as the engine would.
    pub is_refused: bool,
}

#[derive(Default)]
pub(crate) struct Refusals {
    /// The cause of each one since the start.
    pub all: Vec<String>,
    /// What may still be so.
    pub standing: IndexSet<Objection>,
}

impl Refusals {
    /// Tells whether it is news.
    pub fn add(&mut self, objection: Objection) -> bool {
        self.all.extend(objection.is_refused.then(|| objection.cause.clone()));
        self.standing.len() < MAX_STANDING && self.standing.insert(objection)
    }
}

#[doc(hidden)]
impl Sandbox {
    /// The objections since they were last cleared, each once.
    pub fn objections(&self) -> Vec<Objection> {
        self.shared.lock().refusals.standing.iter().cloned().collect()
    }

    /// For when a client starts again, and will repeat whatever is still wrong. The violations stay.
    pub fn clear_objections(&self) {
        self.shared.update(crate::engine::Engine::clear_objections);
    }
}
