//! What a method call has rearranged, which is no edit to report or to take back.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ledger::{Kind, Ledger, Progress};
use crate::plan::Goal;
use crate::snapshot::Index;

/// The nodes whose effects have been carried out.
pub(super) fn affected_nodes(goal: &Goal, ledger: &Ledger) -> FxHashSet<Index> {
    let has_run = |index: &Index| {
        let kind = goal.record(ledger, *index).map(|record| record.entry.kind);
        matches!(kind, Some(Kind::Effect(Progress::Called | Progress::Done)))
    };
    (0..goal.snapshot.objects.len()).filter(has_run).map(|index| goal.snapshot.owner(index)).collect()
}

/// Our slots below such a node that only have foreign slots between them and the parent that we gave them.
///
/// `slots` are IDs, each with its parent's.
pub(super) fn wrapped_slots<'a>(
    goal: &Goal,
    ledger: &Ledger,
    slots: impl Iterator<Item = (&'a str, &'a str)> + Clone,
) -> FxHashSet<Index> {
    let affected = affected_nodes(goal, ledger);
    if affected.is_empty() {
        return FxHashSet::default();
    }
    let id_of = |index: Index| goal.record(ledger, index)?.id.as_deref();
    let ours: FxHashMap<&str, Index> =
        (0..goal.snapshot.objects.len()).filter_map(|index| Some((id_of(index)?, index))).collect();
    let parents: FxHashMap<&str, &str> = slots.clone().collect();
    let wrapped = |(slot, parent): (&str, &str)| {
        let (index, wrapper) = (*ours.get(slot)?, Some(parent).filter(|id| !ours.contains_key(id))?);
        let host = *std::iter::successors(Some(wrapper), |id| parents.get(id).copied()).find_map(|id| ours.get(id))?;
        let mut above = std::iter::successors(Some(host), |&slot| goal.snapshot.container(slot));
        (goal.snapshot.container(index) == Some(host) && above.any(|slot| affected.contains(&slot))).then_some(index)
    };
    slots.filter_map(wrapped).collect()
}
