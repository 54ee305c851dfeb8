//! Pairs what converters declared for two owners that belong together.
//!
//! Parts go by their keys. But the second component of one kind has the key "second", so where one of several has
//! come or gone, the keys may have shifted, and values decide.

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Matches, Outline, Pool, Ties};
use crate::ledger::digest::{self, Digest, Hash32};
use crate::ledger::{Entry, Kind, Origin};
use crate::snapshot::Scope;

/// More parts of one kind than this, all changed in one save, are not compared each with each.
const MOST_COMPARED: usize = 64;

fn key(entry: &Entry) -> Option<([u8; 8], bool, bool)> {
    let Origin::Part { local, .. } = entry.origin else { return None };
    Some((local, entry.kind == Kind::Slot, entry.is_effect()))
}

/// The converter, and a component's type.
fn kind(entry: &Entry) -> Option<(Scope, Option<Hash32>)> {
    match (entry.origin, entry.kind) {
        (Origin::Part { scope, .. }, Kind::Component { type_hash, .. }) => Some((scope, Some(type_hash))),
        (Origin::Part { scope, .. }, Kind::Slot) => Some((scope, None)),
        _ => None,
    }
}

fn values(entry: &Entry) -> impl Iterator<Item = &(digest::Label, Digest)> {
    entry.members.iter().filter(|(_, digest)| matches!(digest, Digest::Value(_) | Digest::Bulk(..)))
}

impl Matches {
    pub fn join_parts(&mut self, new: &Outline<'_>, old: &Outline<'_>, new_owner: usize, old_owner: usize) {
        let (new_parts, old_parts) = (new.parts(new_owner), old.parts(old_owner));
        let (new_key, old_key) = (|index| key(new.entry(index)), |index| key(old.entry(index)));
        if new_parts.iter().copied().map(new_key).eq(old_parts.iter().copied().map(old_key)) {
            return new_parts.iter().zip(old_parts).for_each(|(ours, theirs)| self.join(*ours, *theirs));
        }
        let mut pool = Pool { new: new_parts.to_vec(), old: old_parts.to_vec() };
        // What is in the scene comes before what has left it.
        pool.old.sort_by_key(|&index| old.entry(index).state.has_left());
        self.follow_shifted_keys(new, old, &pool);
        pool.pair(self, Ties::InOrder, new_key, old_key, |_, _| true);
    }

    fn follow_shifted_keys(&mut self, new: &Outline<'_>, old: &Outline<'_>, all: &Pool) {
        let mut kinds: FxHashMap<_, Pool> = FxHashMap::default();
        let mut order = Vec::new();
        for (&index, kind) in all.new.iter().filter_map(|index| Some((index, kind(new.entry(*index))?))) {
            order.extend((!kinds.contains_key(&kind)).then_some(kind));
            kinds.entry(kind).or_insert_with(|| Pool { new: Vec::new(), old: Vec::new() }).new.push(index);
        }
        for &index in &all.old {
            kind(old.entry(index))
                .and_then(|kind| kinds.get_mut(&kind))
                .into_iter()
                .for_each(|pool| pool.old.push(index));
        }
        for mut pool in order.into_iter().filter_map(|kind| kinds.remove(&kind)) {
            let present = pool.old.iter().map(|&index| old.entry(index)).filter(|entry| !entry.state.has_left());
            let (before, now): (FxHashSet<_>, FxHashSet<_>) =
                (present.map(key).collect(), pool.new.iter().map(|&index| key(new.entry(index))).collect());
            if before.len() == now.len() || !(before.is_subset(&now) || now.is_subset(&before)) {
                continue;
            }
            let unchanged = |entry: &Entry| Some((key(entry), values(entry).cloned().collect::<Vec<_>>()));
            pool.pair(
                self,
                Ties::InOrder,
                |index| unchanged(new.entry(index)),
                |index| unchanged(old.entry(index)),
                |_, _| true,
            );
            // One that has left is not taken up under a key that nobody has had.
            pool.old.retain(|&index| !old.entry(index).state.has_left() || now.contains(&key(old.entry(index))));
            self.join_likest(new, old, &pool);
        }
    }

    fn join_likest(&mut self, new: &Outline<'_>, old: &Outline<'_>, pool: &Pool) {
        let ours: Vec<usize> = pool.new.iter().copied().filter(|&index| self.old_of[index].is_none()).collect();
        let theirs: Vec<usize> = pool.old.iter().copied().filter(|&index| self.new_of[index].is_none()).collect();
        if ours.len().max(theirs.len()) > MOST_COMPARED {
            return;
        }
        let mut candidates: Vec<(usize, usize)> =
            ours.iter().flat_map(|&one| theirs.iter().map(move |&other| (one, other))).collect();
        let likeness = |&(one, other): &(usize, usize)| {
            let (wanted, recorded) = (new.entry(one), old.entry(other));
            let equal = values(wanted).filter(|(label, own)| digest::find(&recorded.members, *label) == Some(own));
            (equal.count(), key(wanted) == key(recorded))
        };
        candidates.retain(|pair| likeness(pair) > (0, false));
        candidates.sort_by_cached_key(|pair| std::cmp::Reverse(likeness(pair)));
        for (one, other) in candidates {
            if self.old_of[one].is_none() && self.new_of[other].is_none() {
                self.join(one, other);
            }
        }
    }
}
