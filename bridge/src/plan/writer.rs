//! The means to change a world, and the account of what was changed.

use resobridge_link::Operation;
use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

use super::Goal;
use super::merge::Conflict;
use crate::error::Error;
use crate::ledger::{Failure, Ledger, Write};
use crate::members::{for_each_reference, show};
use crate::report::Counts;
use crate::snapshot::Index;
use crate::world::{World, random_prefix};

/// Why the work stopped early.
pub(crate) enum Halt {
    Error(Error),
    /// The world refused an operation. The ledger has to be loaded again, and the work can then go on.
    Refused(Box<Failure>),
    /// The work takes a resting object after all, so it goes on with the whole scene.
    NeedsWholeScene,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(crate) type Progressed<T> = Result<T, Halt>;

/// What has been done since the last report. It outlives a goal that a setback or a newer save cuts short.
#[derive(Default)]
pub(crate) struct Tally {
    pub is_first_sync: bool,
    pub counts: Counts,
    pub diagnostics: Vec<Diagnostic>,
}

impl Tally {
    pub(super) fn note_conflicts(&mut self, goal: &Goal, ledger: &Ledger, index: Index, conflicts: Vec<Conflict>) {
        for Conflict { member, was } in conflicts {
            let was = show(&was, &|id| goal.name_target(ledger, id));
            let message =
                format!("{member} was set to {was} in the world and has changed in the source too; the source wins");
            self.diagnostics.push(Diagnostic::warning("conflict", message).about(goal.snapshot.describe(index)));
        }
    }
}

/// A warning is all that is left of an edit that loses, and it can only name what is declared.
pub(super) fn check_can_name<'a>(ledger: &Ledger, conflicts: impl Iterator<Item = &'a Conflict>) -> Progressed<()> {
    let mut targets = FxHashSet::default();
    conflicts.for_each(|conflict| for_each_reference(&conflict.was, |id| _ = targets.insert(id)));
    if ledger.is_any_resting(&targets) { Err(Halt::NeedsWholeScene) } else { Ok(()) }
}

/// One scene's copy, open for writing.
pub(crate) struct Writer<'a> {
    pub world: &'a World,
    pub ledger: &'a mut Ledger,
    pub tally: &'a mut Tally,
}

impl Writer<'_> {
    pub async fn commit(&mut self, writes: Vec<Write>) -> Progressed<()> {
        self.ledger.commit(self.world, &random_prefix(), writes.into_iter()).await?.map(drop).map_err(Halt::Refused)
    }

    /// Sends operations that can be repeated safely, and that no entry depends on.
    pub async fn send(&mut self, operations: Vec<Operation>) -> Progressed<()> {
        self.commit(operations.into_iter().map(|operation| Write::Plain(vec![operation])).collect()).await
    }
}
