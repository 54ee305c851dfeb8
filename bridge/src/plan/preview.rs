//! What phase 2 would do, for a dry run. Nothing is written.

use super::merge::Merged;
use super::{Defaults, Goal, Resolver, Survey, Tally, attic, merges, round};
use crate::error::Result;
use crate::ledger::{Ledger, Links, RecordIndex};
use crate::report::{Action, PlannedChange};
use crate::snapshot::Index;
use crate::world::World;

pub(crate) async fn preview(
    goal: &mut Goal,
    world: &World,
    ledger: &mut Ledger,
    tally: &mut Tally,
) -> Result<Vec<PlannedChange>> {
    merges::detect_all(world, ledger).await?;
    let survey = Survey::new(goal, ledger);
    let whole = |action| move |object: String| PlannedChange { action, object, members: Vec::new() };
    let describe = |&index: &Index| goal.snapshot.describe(index);
    let (replaced, added): (Vec<Index>, Vec<Index>) =
        survey.adds.iter().partition(|&&index| goal.record(ledger, index).is_some_and(|record| record.id.is_some()));
    let mut changes: Vec<_> = added.iter().map(describe).map(whole(Action::Add)).collect();
    let has_left =
        |index: Index| goal.record(ledger, index).is_some_and(|own| own.id.is_some() && own.entry.state.has_left());
    let is_top = |index: Index| !goal.snapshot.container(index).is_some_and(has_left);
    let returning = (0..goal.snapshot.objects.len()).filter(|&index| has_left(index) && is_top(index));
    changes.extend(
        survey.restores.iter().copied().chain(returning).map(|index| describe(&index)).map(whole(Action::Restore)),
    );
    changes.extend(replaced.iter().filter(|&&index| !has_left(index)).map(describe).map(whole(Action::Replace)));
    changes.extend(preview_updates(goal, world, ledger, tally, &survey.updates).await?);
    changes.extend(attic::preview(goal, world, ledger, tally).await?.into_iter().map(whole(Action::Remove)));
    goal.diagnostics.extend(survey.deletions(&goal.snapshot));
    Ok(changes)
}

async fn preview_updates(
    goal: &Goal,
    world: &World,
    ledger: &mut Ledger,
    tally: &mut Tally,
    updates: &[Index],
) -> Result<Vec<PlannedChange>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let records: Vec<RecordIndex> = updates.iter().filter_map(|&index| goal.pairing.record_of[index]).collect();
    let observed = ledger.observe(world, &records).await?;
    let (links, mut resolver) = (Links::of(ledger), Resolver::around(goal, ledger, &observed, updates));
    // What is about to be added has no ID yet, and any stand-in shows that a reference to it changes.
    let to_add = goal.neighbours(updates.iter()).into_iter().filter(|&index| goal.pairing.record_of[index].is_none());
    resolver.ids.extend(to_add.map(|index| (index, "new".into())));
    let merge = |&index: &Index| {
        Some((
            index,
            round::merge(
                goal,
                &mut resolver,
                &Defaults::default(),
                &|digest, live| links.bear_out(digest, live),
                index,
                &goal.record(ledger, index)?.entry,
            )?,
        ))
    };
    let merged: Vec<(Index, Merged)> = updates.iter().filter_map(merge).collect();
    let mut changes = Vec::new();
    for (index, merged) in merged {
        let action = if merged.needs_replacement { Action::Replace } else { Action::Update };
        let members: Vec<String> = merged.writes.keys().map(|name| name.to_string()).collect();
        changes.extend((!members.is_empty()).then(|| PlannedChange {
            action,
            object: goal.snapshot.describe(index),
            members,
        }));
        tally.note_conflicts(goal, ledger, index, merged.conflicts);
    }
    Ok(changes)
}
