//! One round of adds and updates.

use std::cell::LazyCell;

use resobridge_link::Member;
use rustc_hash::FxHashSet;

use super::merge::{Merged, Merger};
use super::prepare::{holding_drives, note, releasing_writes, restoring_writes, untangling_writes};
use super::resolve::{Observed, Resolver, settings_of};
use super::writer::check_can_name;
use super::{Defaults, Goal, Halt, Progressed, Survey, Writer, adds, finish_replacements, handover, shift};
use crate::error::Result;
use crate::ledger::digest::{self, Digest, PARENT, SLOT_MEMBERS};
use crate::ledger::{Entry, Ledger, Links, Record, RecordIndex, State, Write};
use crate::snapshot::Index;
use crate::world::World;

/// Commits the first thing that is due. Returns whether another round is needed, which takes a new survey.
pub(super) async fn run(
    goal: &mut Goal,
    writer: &mut Writer<'_>,
    defaults: &mut Defaults,
    survey: &mut Survey,
) -> Progressed<bool> {
    let (world, ledger) = (writer.world, &mut *writer.ledger);
    if !survey.restores.is_empty() {
        // What else comes back depends on everything that went with it.
        if ledger.notice_deletions(world, &(0..ledger.record_limit()).collect::<Vec<_>>()).await? {
            return Ok(true);
        }
        let writes = restoring_writes(goal, world, ledger, &survey.restores).await?;
        writer.commit(writes).await?;
        return Ok(true);
    }
    // An heir whose users were all deleted causes no update.
    let may_inherit = !goal.pairing.heirs.is_empty() && !survey.deleted.is_empty();
    if survey.adds.is_empty() && survey.updates.is_empty() && !may_inherit {
        return Ok(false);
    }
    let referred_to = adds::member_targets(&goal.snapshot, survey.adds.iter().chain(&survey.updates).copied());
    let mut targets: Vec<Index> = referred_to.keys().copied().collect();
    targets.sort_unstable();
    let Some(observed) = observe(goal, world, ledger, survey.updates.iter().chain(&targets)).await? else {
        return Ok(true);
    };
    defaults.learn(world, ledger, types_needing_defaults(goal, ledger, &survey.updates)).await?;
    let (replaced, updates) = split_off_replacements(goal, ledger, &observed, defaults, &survey.updates);
    let mut new = std::mem::take(&mut survey.adds);
    new.extend(replaced);

    let mut preparations = untangling_writes(goal, world, ledger, writer.tally, &updates).await?;
    let is_to_mark = |index: Index| {
        goal.record(ledger, index).is_some_and(|own| own.id.is_some() && own.entry.state != State::Reverted)
    };
    let reverted =
        new.iter().filter(|&&index| goal.reverting.contains(&index) && is_to_mark(index)).filter_map(|&index| {
            Some(note(
                goal.pairing.record_of[index]?,
                Entry { state: State::Reverted, ..goal.record(ledger, index)?.entry.clone() },
            ))
        });
    preparations.extend(reverted);
    if preparations.is_empty() {
        preparations = releasing_writes(goal, world, ledger, &holding_drives(goal, ledger, &updates, &new)).await?;
    }
    if !preparations.is_empty() {
        writer.commit(preparations).await?;
        return Ok(true);
    }
    if !goal.pairing.heirs.is_empty() {
        // Heirs get their edits before any user is pointed at them, after which nothing would say whose heirs they are.
        let assets: Vec<Index> = new.iter().copied().filter(|&index| is_or_holds_asset(goal, index)).collect();
        send(goal, writer, defaults, (&assets, &[]), &observed).await?;
        handover::inherit(goal, writer, defaults).await?;
        return Ok(true);
    }
    let starters: Vec<Index> = new.extract_if(.., |index| starts_a_graph(goal, *index)).collect();
    let needs_more = send(goal, writer, defaults, (&new, &updates), &observed).await?
        || start_graphs(goal, writer, defaults, &starters).await?;
    finish_replacements(goal, writer, defaults).await?;
    Ok(needs_more)
}

/// ProtoFlux's `OnStart` fires once, as it arrives, so it waits until no wire is left open.
fn starts_a_graph(goal: &Goal, index: Index) -> bool {
    goal.snapshot.component(index).is_some_and(|component| component.binding.type_name.ends_with(".OnStart"))
}

/// Returns whether another round is needed.
async fn start_graphs(
    goal: &mut Goal,
    writer: &mut Writer<'_>,
    defaults: &Defaults,
    starters: &[Index],
) -> Progressed<bool> {
    if starters.is_empty() {
        return Ok(false);
    }
    let targets: Vec<Index> = adds::member_targets(&goal.snapshot, starters.iter().copied()).into_keys().collect();
    let Some(observed) = observe(goal, writer.world, writer.ledger, targets.iter()).await? else { return Ok(true) };
    send(goal, writer, defaults, (starters, &[]), &observed).await
}

/// Whether an object belongs to an asset, or is the slot that all assets are in.
fn is_or_holds_asset(goal: &Goal, index: Index) -> bool {
    let snapshot = &goal.snapshot;
    let heir = goal.pairing.heirs.first().map(|(heir, _)| snapshot.owner(*heir));
    snapshot.is_of_asset(index) || heir.and_then(|asset| snapshot.container(asset)) == Some(index)
}

/// `None` if one of them turns out to be deleted, which changes the survey.
async fn observe<'a>(
    goal: &Goal,
    world: &World,
    ledger: &mut Ledger,
    objects: impl Iterator<Item = &'a Index>,
) -> Result<Option<Observed>> {
    let mut records: Vec<RecordIndex> = objects
        .filter_map(|&index| goal.pairing.record_of[index])
        .filter(|&record| ledger.id(record).is_some())
        .collect();
    records.sort_unstable();
    records.dedup();
    Ok(Some(ledger.observe(world, &records).await?).filter(|observed| observed.len() == records.len()))
}

fn types_needing_defaults<'a>(goal: &'a Goal, ledger: &Ledger, updates: &[Index]) -> Vec<&'a str> {
    // A value that we stop setting returns to its default. Where we start to set one, the default shows an edit.
    let drops_or_adds_a_value = |index: Index| {
        let (Some(record), Some(wanted)) = (goal.record(ledger, index), &goal.pairing.wanted[index]) else {
            return false;
        };
        let is_value =
            |digest: &Digest| digest.target().is_none() && !matches!(digest, Digest::Null | Digest::Unlinked);
        let has_more = |one: &Entry, other: &Entry| {
            one.members.iter().any(|(label, digest)| is_value(digest) && digest::find(&other.members, *label).is_none())
        };
        has_more(&record.entry, wanted) || has_more(wanted, &record.entry)
    };
    let needy = updates.iter().filter(|&&index| goal.reverting.contains(&index) || drops_or_adds_a_value(index));
    needy.filter_map(|&index| Some(&*goal.snapshot.component(index)?.binding.type_name)).collect()
}

pub(super) fn merge(
    goal: &Goal,
    resolver: &mut Resolver<'_>,
    defaults: &Defaults,
    bears_out: &dyn Fn(&Digest, &Member) -> bool,
    index: Index,
    recorded: &Entry,
) -> Option<Merged> {
    let (wanted, live) = (goal.pairing.wanted[index].as_ref()?, *resolver.read.get(&index)?);
    let defaults = goal.snapshot.component(index).and_then(|component| defaults.of(&component.binding.type_name));
    let mut merger = Merger { resolver, bears_out, defaults, is_reverting: goal.reverting.contains(&index) };
    Some(merger.object(recorded, wanted, &settings_of(&goal.snapshot, index, wanted), live))
}

fn split_off_replacements(
    goal: &Goal,
    ledger: &Ledger,
    observed: &Observed,
    defaults: &Defaults,
    updates: &[Index],
) -> (Vec<Index>, Vec<Index>) {
    let mut resolver = None;
    updates.iter().partition(|&&index| {
        let Some(record) = goal.record(ledger, index).filter(|record| record.entry.is_component()) else {
            return false;
        };
        let resolver = resolver.get_or_insert_with(|| Resolver::around(goal, ledger, observed, updates));
        merge(goal, resolver, defaults, &|_, _| true, index, &record.entry)
            .is_some_and(|merged| merged.needs_replacement)
    })
}

/// Returns whether a reference had to wait for the next round.
async fn send(
    goal: &mut Goal,
    writer: &mut Writer<'_>,
    defaults: &Defaults,
    (new, updates): (&[Index], &[Index]),
    observed: &Observed,
) -> Progressed<bool> {
    let (world, ledger) = (writer.world, &mut *writer.ledger);
    let referred_to = adds::member_targets(&goal.snapshot, new.iter().chain(updates).copied());
    let mut resolver = Resolver::around(goal, ledger, observed, &[new, updates].concat());
    for index in new {
        resolver.ids.remove(index);
        resolver.read.remove(index);
    }
    // An update can move or add list elements. One that turns out to change nothing must not count, or it never ends.
    let relabels = |&&index: &&Index| {
        goal.record(ledger, index)
            .zip(goal.pairing.wanted[index].as_ref())
            .is_some_and(|(record, wanted)| !same_layout(&record.entry.members, &wanted.members))
    };
    new.iter().chain(updates.iter().filter(relabels)).for_each(|&index| resolver.in_flux[index] = true);

    let prefix = resolver.prefix.clone();
    ledger.reserve(new.len());
    let ordered = adds::in_order(&goal.snapshot, new).into_iter().zip(0..);
    let steps = ordered.filter_map(|(index, number)| {
        adds::step(&mut resolver, &referred_to, number, index, goal.pairing.wanted[index].as_ref()?)
    });
    let committed = ledger.commit(world, &prefix, steps).await?.map_err(Halt::Refused)?;

    let (mut steps, mut conflicts, mut updated) = (Vec::new(), Vec::new(), Vec::new());
    let (mut earlier_writes, mut moved) = (Vec::new(), FxHashSet::default());
    let links = LazyCell::new(|| Links::of(ledger));
    let bears_out = |digest: &Digest, live: &Member| digest.describes_with(live, &|id, to| links.leads_to(id, to));
    for &index in updates {
        let Some((position, record)) =
            goal.pairing.record_of[index].and_then(|position| Some((position, ledger.get(position)?)))
        else {
            continue;
        };
        let Some(mut merged) = merge(goal, &mut resolver, defaults, &bears_out, index, &record.entry) else {
            continue;
        };
        conflicts.push((index, std::mem::take(&mut merged.conflicts)));
        updated.extend((!merged.writes.is_empty()).then_some(index));
        if merged.writes.contains_key(SLOT_MEMBERS[PARENT]) && goal.snapshot.slot(index).is_some() {
            // If the move of a slot above it failed, this one could make a cycle. So it waits for that reply.
            if std::iter::successors(Some(index), |&slot| goal.snapshot.container(slot))
                .any(|slot| moved.contains(&slot))
            {
                earlier_writes.push(std::mem::take(&mut steps));
                moved.clear();
            }
            moved.insert(index);
        }
        steps.extend(update_write(goal, position, record, index, merged));
    }
    let needs_more = resolver.has_deferred && (committed.added().len() > 0 || !steps.is_empty());
    drop((resolver, links));
    let counts = &mut writer.tally.counts;
    counts.slots_added += committed.added().filter(|(index, _)| goal.snapshot.slot(*index).is_some()).count();
    counts.components_added += committed.added().filter(|(index, _)| goal.snapshot.component(*index).is_some()).count();
    committed.added().for_each(|(index, record)| goal.pairing.record_of[index] = Some(record));
    check_can_name(ledger, conflicts.iter().flat_map(|(_, own)| own))?;
    // A cut may lose the replies, but not the user's chance to hear of the conflict.
    conflicts.into_iter().for_each(|(index, conflicts)| writer.tally.note_conflicts(goal, ledger, index, conflicts));
    for steps in earlier_writes.into_iter().chain([steps]) {
        writer.commit(steps).await?;
    }
    writer.tally.counts.updated += updated.len();
    Ok(needs_more)
}

fn update_write(goal: &Goal, position: RecordIndex, record: &Record, index: Index, merged: Merged) -> Option<Write> {
    let wanted = goal.pairing.wanted[index].as_ref()?;
    let shifted = shift::shifted_lists(&record.entry, &merged.digests);
    let entry =
        Entry { origin: wanted.origin, state: wanted.state, members: merged.digests, shifted, ..record.entry.clone() };
    let operation = record.update_operation(merged.writes);
    (operation.is_some() || entry != record.entry).then(|| Write::Change {
        record: position,
        entry: Some(entry),
        operations: operation.into_iter().collect(),
        object: Some(index),
    })
}

/// Whether two sets of digests have the same members and elements in the same places.
fn same_layout(first: &[(digest::Label, Digest)], second: &[(digest::Label, Digest)]) -> bool {
    let length = |digest: &Digest| if let Digest::Bulk(length, _) = digest { *length } else { 0 };
    first.len() == second.len()
        && first.iter().zip(second).all(|((label, one), (other_label, other))| {
            label == other_label && length(one) == length(other) && same_layout(one.parts(), other.parts())
        })
}
