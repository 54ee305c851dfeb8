//! What the world should hold, in the ledger's terms.

use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use crate::identity::Pairing;
use crate::ledger::digest::PARENT;
use crate::ledger::{Ledger, Record, RecordIndex, State};
use crate::snapshot::{Index, Snapshot};

/// One snapshot, paired with the ledger.
pub(crate) struct Goal {
    pub snapshot: Snapshot,
    pub pairing: Pairing,
    /// Objects whose in-world edits are to be undone.
    pub reverting: FxHashSet<Index>,
    /// What is so for as long as the source is. A later goal finds these again, unlike those of a [`Tally`](super::Tally).
    pub diagnostics: Vec<Diagnostic>,
}

impl Goal {
    pub fn new(snapshot: Snapshot, pairing: Pairing, diagnostics: Vec<Diagnostic>) -> Self {
        Self { snapshot, pairing, reverting: FxHashSet::default(), diagnostics }
    }

    /// The record that a declared object continues.
    pub fn record<'a>(&self, ledger: &'a Ledger, index: Index) -> Option<&'a Record> {
        ledger.get(self.pairing.record_of[index]?)
    }

    /// The declared object that continues a record.
    pub fn object_of(&self, record: RecordIndex) -> Option<Index> {
        self.pairing.record_of.iter().position(|own| *own == Some(record))
    }

    pub fn is_reparented(&self, ledger: &Ledger, index: Index) -> bool {
        let entries = self.record(ledger, index).zip(self.pairing.wanted[index].as_ref());
        entries.is_some_and(|(record, wanted)| {
            !wanted.is_component()
                && (record.entry.members[PARENT] != wanted.members[PARENT] || record.entry.state == State::Displaced)
        })
    }

    /// The slots that `users` sit in, and the objects that they refer to.
    pub fn neighbours<'a>(&self, users: impl Iterator<Item = &'a Index>) -> Vec<Index> {
        let mut objects = Vec::new();
        for &index in users {
            objects.extend(self.snapshot.container(index));
            if let Some(component) = self.snapshot.component(index) {
                component.for_each_target(|target| objects.extend(self.snapshot.find(target.object)));
            }
        }
        objects
    }

    /// Names the target of a reference for a person.
    pub fn name_target(&self, ledger: &Ledger, id: &str) -> String {
        let ours = (0..self.pairing.record_of.len())
            .find(|&index| self.record(ledger, index).is_some_and(|record| record.id.as_deref() == Some(id)));
        ours.map_or_else(|| format!("another object ({id})"), |index| self.snapshot.describe(index))
    }
}
