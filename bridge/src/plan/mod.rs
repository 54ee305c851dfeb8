//! Phase 2: brings the world's slots and components in line with a goal.
//!
//! The work goes in rounds. Each compares the wanted entries with the ledger, reads only the objects that differ, and
//! commits one kind of write. Everything that a later round relies on is in the ledger, so the work can start again
//! from any point, in this process or another.

mod adds;
mod attic;
mod carry;
mod defaults;
mod edited;
mod goal;
mod handover;
mod hierarchy;
mod merge;
pub(crate) mod merges;
mod prepare;
mod preview;
mod references;
mod removal;
mod repoint;
mod resolve;
mod round;
mod shift;
mod survey;
pub(crate) mod urls;
mod writer;

pub(crate) use self::adds::member_targets;
use self::attic::Revisit;
pub(crate) use self::attic::{clean, clean_abandoned, clear_out};
pub(crate) use self::defaults::Defaults;
pub(crate) use self::edited::differs_from_sent;
pub(crate) use self::goal::Goal;
pub(crate) use self::prepare::{note, with_stale_place};
pub(crate) use self::preview::preview;
pub(crate) use self::references::ids_of;
pub(crate) use self::removal::move_up;
pub(crate) use self::resolve::{Resolver, settings_of};
use self::survey::Survey;
pub(crate) use self::writer::{Halt, Progressed, Tally, Writer};
use crate::error::Error;
use crate::ledger::{Entry, Origin};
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
    let (world, was_cut_off) = (writer.world, writer.ledger.head.is_attic_unsettled);
    writer.ledger.losses.clear();
    attic::unpark(goal, writer).await?;
    let mut survey = Survey::new(goal, writer.ledger);
    let may_link =
        |&index: &Index| goal.snapshot.component(index).is_some() || goal.is_reparented(writer.ledger, index);
    let relies_on_others = !survey.adds.is_empty() || survey.updates.iter().any(may_link);
    let mut at_stake = merges::twins_of_changing(goal, writer.ledger);
    at_stake.extend(goal.reverting.iter().filter_map(|&index| goal.pairing.record_of[index]));
    let has_news = if !is_fresh && relies_on_others {
        at_stake.extend(survey.relied_on(goal));
        writer.ledger.notice_deletions(world, &at_stake).await?
    } else {
        at_stake.extend(is_fresh.then(|| writer.ledger.sharing_a_component()).into_iter().flatten());
        !at_stake.is_empty() && writer.ledger.notice_aliases(world, &at_stake).await?
    };
    if has_news {
        survey = Survey::new(goal, writer.ledger);
    }
    // Components that were added without an entry go first, since nothing tells which drives they hold.
    remove_strays(writer, Entry::is_component).await?;
    finish_replacements(goal, writer, defaults).await?;
    for round in 0.. {
        if round == MAX_ROUNDS {
            return Err(Error::refused("sending changes", "the world keeps changing under the sync").into());
        }
        if merges::detect(world, writer.ledger).await? || round > 0 {
            survey = Survey::new(goal, writer.ledger);
        }
        merges::release_parked_followers(goal, writer).await?;
        if !round::run(goal, writer, defaults, &mut survey).await? {
            break;
        }
    }
    goal.pairing.heirs.clear();
    goal.diagnostics.extend(survey.deletions(&goal.snapshot));
    remove_strays(writer, |_| true).await?;
    let revisit = match (was_cut_off, relies_on_others) {
        (true, _) => Revisit::Everything,
        (false, true) if writer.tally.counts != Default::default() => Revisit::Kept,
        (false, _) => Revisit::Nothing,
    };
    attic::park(goal, writer, defaults, revisit).await
}

/// Moves references and edits on from components that were replaced, and from list elements that shifted.
async fn finish_replacements(goal: &Goal, writer: &mut Writer<'_>, defaults: &mut Defaults) -> Progressed<()> {
    shift::follow(writer).await?;
    handover::retire_replaced(goal, writer, defaults).await
}

async fn remove_strays(writer: &mut Writer<'_>, which: fn(&Entry) -> bool) -> Progressed<()> {
    let is_due = |entry: &Entry| entry.origin == Origin::Stray && !entry.state.has_left() && which(entry);
    let strays = writer.ledger.awake().filter(|(_, record)| is_due(&record.entry));
    let strays: Vec<_> = strays.map(|(index, _)| index).collect();
    removal::remove(writer, &strays).await.map(drop)
}
