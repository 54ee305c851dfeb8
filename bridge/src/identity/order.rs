//! Sort keys for siblings, with gaps, so that inserting or moving one node leaves the others' keys alone.

use resobridge_scene::NodeId;

use super::Known;
use crate::ledger::Entry;
use crate::ledger::digest::{Digest, ORDER};
use crate::snapshot::{Index, Snapshot};

const GAP: i64 = 1000;
/// Below any key that inserting nodes can lead to.
const FIRST: i64 = -1_000_000_000_000;

pub(crate) fn recorded(entry: &Entry) -> Option<i64> {
    if let (_, Digest::Order(order)) = entry.members.get(ORDER)? { Some(*order) } else { None }
}

#[derive(Clone, Copy)]
pub(crate) enum Sibling {
    Declared(Index),
    /// With its key.
    Resting(NodeId, i64),
}

/// Returns the resting nodes that cannot keep their keys.
pub(super) fn assign<'a>(
    snapshot: &Snapshot,
    known: &Known,
    wanted: &mut [Option<Entry>],
    record_of: impl Fn(Index) -> Option<&'a Entry>,
) -> Vec<NodeId> {
    let mut reordered = Vec::new();
    let mut assign_below = |parent: Index, siblings: &[Sibling]| {
        let parent = wanted[parent].as_ref().map(|entry| entry.serial);
        let before = |sibling: &Sibling| match *sibling {
            Sibling::Declared(node) => record_of(node).filter(|entry| entry.container() == parent).and_then(recorded),
            Sibling::Resting(_, key) => Some(key),
        };
        for (&sibling, key) in siblings.iter().zip(keys(siblings.iter().map(before).collect())) {
            match sibling {
                Sibling::Declared(node) => {
                    wanted[node].iter_mut().for_each(|entry| entry.members[ORDER].1 = Digest::Order(key));
                }
                Sibling::Resting(node, own) => reordered.extend((own != key).then_some(node)),
            }
        }
    };
    let mut nodes: Vec<_> =
        (0..snapshot.node_count).filter_map(|node| Some((snapshot.container(node)?, node))).collect();
    nodes.retain(|(parent, _)| !known.families.contains_key(parent));
    nodes.sort();
    for family in nodes.chunk_by(|first, second| first.0 == second.0) {
        assign_below(family[0].0, &Vec::from_iter(family.iter().map(|&(_, node)| Sibling::Declared(node))));
    }
    known.families.iter().for_each(|(&parent, siblings)| assign_below(parent, siblings));
    for &helper in &snapshot.first_helpers {
        wanted[helper].iter_mut().for_each(|entry| entry.members[ORDER].1 = Digest::Order(FIRST));
    }
    reordered
}

/// Rising keys that keep as many of the earlier ones as possible.
fn keys(mut before: Vec<Option<i64>>) -> Vec<i64> {
    if !before.iter().flatten().is_sorted_by(|first, second| first < second) {
        keep_longest_rising(&mut before);
    }
    let mut keys: Vec<i64> = Vec::with_capacity(before.len());
    for run in before.split_inclusive(Option::is_some) {
        let next = run.last().copied().flatten();
        let count = (run.len() - usize::from(next.is_some())) as i64;
        let (start, step) = match (keys.last().copied(), next) {
            (Some(previous), Some(next)) => (previous, next.saturating_sub(previous) / (count + 1)),
            (None, Some(next)) => (next.saturating_sub((count + 1) * GAP), GAP),
            (previous, None) => (previous.unwrap_or(-GAP), GAP),
        };
        if step == 0 {
            return (0..before.len() as i64).map(|position| position * GAP).collect();
        }
        keys.extend((1..=count).map(|position| start.saturating_add(position * step)).chain(next));
    }
    keys
}

fn keep_longest_rising(keys: &mut [Option<i64>]) {
    // `ends[n]` is where the lowest-ending rising run of length `n + 1` ends.
    let (mut ends, mut previous) = (Vec::<usize>::new(), vec![None; keys.len()]);
    for position in (0..keys.len()).filter(|&position| keys[position].is_some()) {
        let length = ends.partition_point(|&end| keys[end] < keys[position]);
        previous[position] = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = position,
            None => ends.push(position),
        }
    }
    let mut is_kept = vec![false; keys.len()];
    std::iter::successors(ends.last().copied(), |&position| previous[position])
        .for_each(|position| is_kept[position] = true);
    keys.iter_mut().zip(is_kept).filter(|(_, is_kept)| !is_kept).for_each(|(key, _)| *key = None);
}

#[cfg(test)]
mod tests {
    use super::keys;

    #[test]
    fn new_siblings_go_into_the_gaps() {
        assert_eq!(keys(vec![None, None]), [0, 1000]);
        assert_eq!(keys(vec![None, Some(0), None, Some(1000), None]), [-1000, 0, 500, 1000, 2000]);
    }

    #[test]
    fn only_the_sibling_that_moved_gets_a_new_key() {
        assert_eq!(keys(vec![Some(3000), Some(0), Some(1000), Some(2000)]), [-1000, 0, 1000, 2000]);
    }

    #[test]
    fn a_used_up_gap_renumbers_the_siblings() {
        assert_eq!(keys(vec![Some(4), None, Some(5)]), [0, 1000, 2000]);
    }
}
