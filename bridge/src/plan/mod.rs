//! Phase 2: brings the world's slots and components in line with a goal.
//!
//! The work goes in rounds. Each compares the wanted entries with the ledger, reads only the objects that differ, and
//! commits one kind of write. Everything that a later round relies on is in the ledger, so the work can start again
//! from any point, in this process or another.

mod adds;
mod defaults;
mod goal;
mod merge;
mod prepare;
mod preview;
mod removal;
mod repoint;
mod resolve;
mod round;
mod survey;
mod writer;

pub(crate) use self::defaults::Defaults;
pub(crate) use self::goal::Goal;
pub(crate) use self::merge::is_users_to_edit;
pub(crate) use self::preview::preview;
pub(crate) use self::removal::move_up;
pub(crate) use self::resolve::{Resolver, settings_of};
use self::survey::Survey;
pub(crate) use self::writer::{Halt, Progressed, Tally, Writer};
use crate::error::Error;
use crate::ledger::{Entry, Origin, RecordIndex, State};
use crate::snapshot::Index;

/// Far more than any chain of preparations and deferred references needs.
const MAX_ROUNDS: usize = 24;

/// `is_fresh` says that the ledger was just read, so that it knows of every deletion.
pub(crate) async fn reconcile(
    goal: &mut Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    is_fresh: bool,
) -> Progressed<()> {
    let (ledger, counts_before) = (&mut *writer.ledger, writer.tally.counts);
    let mut survey = Survey::new(goal, ledger);
    let may_link = |&index: &Index| goal.snapshot.component(index).is_some() || goal.is_reparented(ledger, index);
    let relies_on_others = !survey.adds.is_empty() || survey.updates.iter().any(may_link);
    if !is_fresh && relies_on_others && ledger.notice_deletions(writer.world, &survey.relied_on(goal)).await? {
        survey = Survey::new(goal, ledger);
    }
    // Components that were added without an entry go first, since nothing tells which drives they hold.
    let is_stray = |entry: &Entry| entry.origin == Origin::Stray && entry.is_component();
    let strays: Vec<_> =
        ledger.records().filter(|(_, record)| is_stray(&record.entry)).map(|(index, _)| index).collect();
    remove_components(writer, &strays).await?;
    finish_replacements(goal, writer).await?;
    let mut rounds = 0;
    while round::run(goal, writer, defaults, &survey).await? {
        rounds += 1;
        if rounds == MAX_ROUNDS {
            return Err(Error::refused("sending changes", "the world keeps changing under the sync").into());
        }
        survey = Survey::new(goal, writer.ledger);
    }
    goal.diagnostics.extend(survey.deletions(&goal.snapshot));
    let has_other_work = relies_on_others && writer.tally.counts != counts_before;
    remove_unwanted(goal, writer, has_other_work).await
}

/// Moves references and edits on from components that were replaced, and from list elements that shifted.
async fn finish_replacements(goal: &Goal, writer: &mut Writer<'_>) -> Progressed<()> {
    while let Some(write) = repoint::shift_write(writer.world, writer.ledger).await? {
        writer.commit(vec![write]).await?;
    }
    let superseded = repoint::superseded(goal, writer.ledger);
    if !superseded.is_empty() {
        let handover = repoint::handover_writes(goal, writer, &superseded).await?;
        writer.commit(handover).await?;
        let old: Vec<_> = superseded.iter().map(|(record, _)| *record).collect();
        remove_components(writer, &old).await?;
    }
    Ok(())
}

async fn remove_components(writer: &mut Writer<'_>, records: &[RecordIndex]) -> Progressed<()> {
    if records.is_empty() {
        return Ok(());
    }
    let removal = removal::plan(writer.world, writer.ledger, records, false).await?;
    writer.commit(removal.removals).await
}

/// What stays for a user's sake is only looked at again along with other work, so that an idle sync writes nothing.
pub(crate) async fn remove_unwanted(goal: &Goal, writer: &mut Writer<'_>, has_other_work: bool) -> Progressed<()> {
    let unwanted = goal.pairing.unwanted(writer.ledger);
    let is_retired =
        |&index: &usize| writer.ledger.get(index).is_some_and(|record| record.entry.state == State::Retired);
    if unwanted.is_empty() || (!has_other_work && unwanted.iter().all(is_retired)) {
        return Ok(());
    }
    let mut removal = removal::plan(writer.world, writer.ledger, &unwanted, false).await?;
    writer.tally.diagnostics.append(&mut removal.diagnostics);
    writer.commit(removal.rescues).await?;
    writer.commit(removal.removals).await?;
    writer.tally.counts.removed += removal.names.len();
    Ok(())
}
