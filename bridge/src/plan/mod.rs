//! Phase 2: brings the world's slots and components in line with a snapshot.
//!
//! The work goes in rounds. Each compares the wanted entries with the ledger, reads only the objects that differ, and
//! commits one kind of step. Everything that a later round relies on is in the ledger, so a pass can start again from
//! any point, in this process or another.

mod adds;
mod defaults;
mod merge;
mod prepare;
mod removal;
mod repoint;
mod resolve;
mod round;
mod survey;

use resobridge_scene::Diagnostic;
use rustc_hash::FxHashSet;

pub(crate) use self::defaults::Defaults;
use self::merge::Conflict;
pub(crate) use self::merge::is_users_to_edit;
pub(crate) use self::removal::move_up;
pub(crate) use self::resolve::settings_of;
use crate::error::Error;
use crate::identity::Pairing;
use crate::ledger::{Entry, Failure, Ledger, Origin, RecordIndex, State, Step};
use crate::members::show;
use crate::report::{Action, Counts, PlannedChange};
use crate::snapshot::{Index, Snapshot};
use crate::world::{World, random_prefix};

/// Why a pass stopped early.
pub(crate) enum Halt {
    Error(Error),
    /// The world refused an operation. The ledger has to be loaded again, and the pass can then go on.
    Refused(Box<Failure>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(crate) type Progressed<T> = Result<T, Halt>;

/// One snapshot on its way into the world.
pub(crate) struct Pass {
    pub snapshot: Snapshot,
    pub pairing: Pairing,
    /// Objects whose in-world edits are to be undone.
    pub reverting: FxHashSet<Index>,
    pub counts: Counts,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether a component may have let go of an asset that only it was keeping.
    has_changed_components: bool,
}

impl Pass {
    /// `previous` is the pass that was last finished with this very mirror of the ledger.
    pub fn new(snapshot: Snapshot, ledger: &mut Ledger, diagnostics: Vec<Diagnostic>, previous: Option<Self>) -> Self {
        let carried_over = previous.and_then(|previous| {
            let pairing = previous.pairing.carried_over(&previous.snapshot, &snapshot);
            crate::session::discard(previous.snapshot);
            pairing
        });
        let pairing = carried_over.unwrap_or_else(|| Pairing::new(&snapshot, ledger));
        let (reverting, counts) = Default::default();
        Self { snapshot, pairing, reverting, counts, diagnostics, has_changed_components: false }
    }

    /// `is_fresh` says that the ledger was just read, so that it knows of every deletion.
    pub async fn reconcile(
        &mut self,
        world: &World,
        ledger: &mut Ledger,
        defaults: &mut Defaults,
        is_fresh: bool,
    ) -> Progressed<()> {
        let mut survey = self.survey(ledger);
        let may_link = |&index: &Index| self.snapshot.component(index).is_some() || self.is_reparented(ledger, index);
        let relies_on_others = !survey.adds.is_empty() || survey.updates.iter().any(may_link);
        if !is_fresh && relies_on_others && ledger.notice_deletions(world, &self.relied_on(&survey)).await? {
            survey = self.survey(ledger);
        }
        // Components that were added without an entry go first, since nothing tells which drives they hold.
        let is_stray = |entry: &Entry| entry.origin == Origin::Stray && entry.is_component();
        let strays: Vec<_> =
            ledger.records().filter(|(_, record)| is_stray(&record.entry)).map(|(index, _)| index).collect();
        self.remove_components(world, ledger, &strays).await?;
        self.follow_up(world, ledger).await?;
        let mut rounds = 0;
        while self.round(world, ledger, defaults, &survey).await? {
            rounds += 1;
            if rounds == round::MAX_ROUNDS {
                return Err(Error::refused("sending changes", "the world keeps changing under the sync").into());
            }
            survey = self.survey(ledger);
        }
        self.report_deleted(&survey.deleted);
        self.remove_unwanted(world, ledger, self.has_changed_components).await
    }

    /// Finishes replacements and shifts.
    async fn follow_up(&mut self, world: &World, ledger: &mut Ledger) -> Progressed<()> {
        while let Some(step) = self.shift_step(world, ledger).await? {
            self.commit(world, ledger, vec![step]).await?;
        }
        let superseded = self.superseded(ledger);
        if !superseded.is_empty() {
            let handover = self.handover_steps(world, ledger, &superseded).await?;
            self.commit(world, ledger, handover).await?;
            let old: Vec<_> = superseded.iter().map(|(record, _)| *record).collect();
            self.remove_components(world, ledger, &old).await?;
        }
        Ok(())
    }

    async fn remove_components(&self, world: &World, ledger: &mut Ledger, records: &[RecordIndex]) -> Progressed<()> {
        if records.is_empty() {
            return Ok(());
        }
        let removal = removal::plan(world, ledger, records, false).await?;
        self.commit(world, ledger, removal.removals).await
    }

    /// What stays for a user's sake is only looked at again along with other work, so that an idle sync writes nothing.
    pub async fn remove_unwanted(
        &mut self,
        world: &World,
        ledger: &mut Ledger,
        has_other_work: bool,
    ) -> Progressed<()> {
        let unwanted = self.pairing.unwanted(ledger);
        let is_retired = |&index: &usize| ledger.get(index).is_some_and(|record| record.entry.state == State::Retired);
        if unwanted.is_empty() || (!has_other_work && unwanted.iter().all(is_retired)) {
            return Ok(());
        }
        let mut removal = removal::plan(world, ledger, &unwanted, false).await?;
        self.diagnostics.append(&mut removal.diagnostics);
        self.commit(world, ledger, removal.rescues).await?;
        self.commit(world, ledger, removal.removals).await?;
        self.counts.removed += removal.names.len();
        Ok(())
    }

    pub async fn commit(&self, world: &World, ledger: &mut Ledger, steps: Vec<Step>) -> Progressed<()> {
        ledger.commit(world, &random_prefix(), steps.into_iter()).await?.map(drop).map_err(Halt::Refused)
    }

    /// What [`Self::reconcile`] would do. Nothing is written.
    pub async fn preview(&mut self, world: &World, ledger: &mut Ledger) -> crate::error::Result<Vec<PlannedChange>> {
        let survey = self.survey(ledger);
        let whole = |action| move |object: String| PlannedChange { action, object, members: Vec::new() };
        let describe = |&index: &Index| self.snapshot.describe(index);
        let (replaced, added): (Vec<Index>, Vec<Index>) = survey
            .adds
            .iter()
            .partition(|&&index| self.record(ledger, index).is_some_and(|record| record.id.is_some()));
        let mut changes: Vec<_> = added.iter().map(describe).map(whole(Action::Add)).collect();
        changes.extend(survey.restores.iter().map(describe).map(whole(Action::Restore)));
        changes.extend(replaced.iter().map(describe).map(whole(Action::Replace)));
        changes.extend(self.preview_updates(world, ledger, &survey.updates).await?);
        let is_current = |&index: &usize| ledger.get(index).is_some_and(|record| record.entry.state != State::Retired);
        let unwanted: Vec<_> = self.pairing.unwanted(ledger).into_iter().filter(is_current).collect();
        let mut removal = removal::plan(world, ledger, &unwanted, true).await?;
        self.diagnostics.append(&mut removal.diagnostics);
        self.report_deleted(&survey.deleted);
        changes.extend(removal.names.into_iter().map(whole(Action::Remove)));
        Ok(changes)
    }

    fn report_deleted(&mut self, deleted: &[Index]) {
        let all: FxHashSet<Index> = deleted.iter().copied().collect();
        let topmost =
            deleted.iter().filter(|&&index| self.snapshot.container(index).is_none_or(|slot| !all.contains(&slot)));
        self.diagnostics.extend(topmost.map(|&index| {
            Diagnostic::warning(
                "deleted-in-world",
                "it was deleted in the world, and stays so until its source changes",
            )
            .about(self.snapshot.describe(index))
            .remedy("`resobridge revert` brings it back")
        }));
    }

    fn report_conflicts(&mut self, ledger: &Ledger, index: Index, conflicts: Vec<Conflict>) {
        for Conflict { member, was } in conflicts {
            let was = show(&was, &|id| self.name_target(ledger, id));
            let message =
                format!("{member} was set to {was} in the world and has changed in the source too; the source wins");
            self.diagnostics.push(Diagnostic::warning("conflict", message).about(self.snapshot.describe(index)));
        }
    }

    /// Names the target of a reference for a person.
    pub fn name_target(&self, ledger: &Ledger, id: &str) -> String {
        let ours = (0..self.pairing.record_of.len())
            .find(|&index| self.record(ledger, index).is_some_and(|record| record.id.as_deref() == Some(id)));
        ours.map_or_else(|| format!("another object ({id})"), |index| self.snapshot.describe(index))
    }
}
