//! One side of the pairing as a graph, and the means to pair two sides.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Origin};

/// Lists of indices, one for each index, in two allocations.
#[derive(Default)]
struct Groups {
    starts: Vec<u32>,
    items: Vec<usize>,
}

impl Groups {
    fn new(group_of: &[Option<u32>]) -> Self {
        let mut starts = vec![0u32; group_of.len() + 1];
        group_of.iter().flatten().for_each(|&group| starts[group as usize] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        let mut items = vec![0; starts[group_of.len()] as usize];
        for (item, group) in group_of.iter().enumerate().rev() {
            if let Some(group) = group.map(|group| group as usize) {
                starts[group] -= 1;
                items[starts[group] as usize] = item;
            }
        }
        Self { starts, items }
    }

    fn range(&self, group: usize) -> std::ops::Range<usize> {
        self.starts[group] as usize..self.starts[group + 1] as usize
    }
}

pub(super) struct Outline<'a> {
    /// Without entries that a later one of the same serial has replaced.
    entries: Vec<Option<&'a Entry>>,
    /// `None` if each entry's serial is its index, as in a snapshot.
    by_serial: Option<FxHashMap<Serial, u32>>,
    children: Groups,
    parts: Groups,
}

impl<'a> Outline<'a> {
    pub fn new(mut entries: Vec<Option<&'a Entry>>) -> Self {
        let is_numbered = entries.iter().zip(0..).all(|(entry, index)| entry.is_none_or(|own| own.serial == index));
        let by_serial = (!is_numbered).then(|| keep_newest(&mut entries));
        let mut outline = Self { entries, by_serial, children: Groups::default(), parts: Groups::default() };
        let group_by = |group: fn(&Entry) -> Option<Serial>| {
            let group_of = |entry: &Option<&Entry>| Some(outline.find(group((*entry)?)?)? as u32);
            Groups::new(&Vec::from_iter(outline.entries.iter().map(group_of)))
        };
        let mut children = group_by(|entry| entry.container().filter(|_| matches!(entry.origin, Origin::Node { .. })));
        let parts = group_by(|entry| matches!(entry.origin, Origin::Part { .. }).then(|| entry.owner()));
        for parent in 0..outline.len() {
            let range = children.range(parent);
            children.items[range].sort_by_key(|&child| outline.entries[child].and_then(super::order::recorded));
        }
        (outline.children, outline.parts) = (children, parts);
        outline
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| self.has(index))
    }

    pub fn has(&self, index: usize) -> bool {
        self.entries[index].is_some()
    }

    /// `index` comes from this outline.
    pub fn entry(&self, index: usize) -> &'a Entry {
        self.entries[index].unwrap_or_else(|| unreachable!("outlines only give out the indices of entries"))
    }

    pub fn find(&self, serial: Serial) -> Option<usize> {
        match &self.by_serial {
            Some(indices) => indices.get(&serial).map(|&index| index as usize),
            None => self.entries.get(serial as usize)?.map(|_| serial as usize),
        }
    }

    pub fn is_node(&self, index: usize) -> bool {
        matches!(self.entry(index).origin, Origin::Node { .. })
    }

    /// The nodes below a node, in order.
    pub fn children(&self, node: usize) -> &[usize] {
        &self.children.items[self.children.range(node)]
    }

    /// What converters declared for a node or shared slot.
    pub fn parts(&self, owner: usize) -> &[usize] {
        &self.parts.items[self.parts.range(owner)]
    }

    pub fn owner(&self, index: usize) -> Option<usize> {
        self.find(self.entry(index).owner())
    }

    pub fn container(&self, index: usize) -> Option<usize> {
        self.find(self.entry(index).container()?)
    }

    /// The slot of the mesh, texture or material that an object is part of.
    pub fn shared_owner(&self, index: usize) -> Option<usize> {
        self.owner(index).filter(|&owner| self.entry(owner).origin == Origin::Shared)
    }
}

/// Takes out each entry that a later one of the same serial has replaced, and gives the others' indices.
fn keep_newest(entries: &mut [Option<&Entry>]) -> FxHashMap<Serial, u32> {
    let mut by_serial = FxHashMap::with_capacity_and_hasher(entries.len(), Default::default());
    for index in 0..entries.len() {
        let Some(entry) = entries[index] else { continue };
        let kept = by_serial.entry(entry.serial).or_insert(index as u32);
        if *kept as usize != index {
            let is_newer = entries[*kept as usize].is_some_and(|rival| rival.birth < entry.birth);
            entries[if is_newer { std::mem::replace(kept, index as u32) as usize } else { index }] = None;
        }
    }
    by_serial
}

pub(super) struct Matches {
    pub old_of: Vec<Option<usize>>,
    pub new_of: Vec<Option<usize>>,
}

/// What to do when several candidates look the same.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ties {
    /// The first goes with the first, and so on.
    InOrder,
    /// Leave them all.
    Unpaired,
}

/// Candidates on both sides that are still unpaired.
pub(super) struct Pool {
    pub new: Vec<usize>,
    pub old: Vec<usize>,
}

impl Matches {
    pub fn new(new_count: usize, old_count: usize) -> Self {
        Self { old_of: vec![None; new_count], new_of: vec![None; old_count] }
    }

    pub fn join(&mut self, new: usize, old: usize) {
        (self.old_of[new], self.new_of[old]) = (Some(old), Some(new));
    }
}

impl Pool {
    /// Pairs candidates whose keys are equal and that `allow` accepts. Returns the new side of each pair.
    pub fn pair<K: Hash + Eq>(
        &mut self,
        matches: &mut Matches,
        ties: Ties,
        new_key: impl Fn(usize) -> Option<K>,
        old_key: impl Fn(usize) -> Option<K>,
        allow: impl Fn(usize, usize) -> bool,
    ) -> Vec<usize> {
        self.new.retain(|&index| matches.old_of[index].is_none());
        self.old.retain(|&index| matches.new_of[index].is_none());
        if self.new.is_empty() || self.old.is_empty() {
            return Vec::new();
        }
        // For each key: how many new candidates have it, and the old ones that do, last first.
        let mut buckets: FxHashMap<K, (usize, Vec<usize>)> = FxHashMap::default();
        for (key, &index) in self.old.iter().rev().filter_map(|index| Some((old_key(*index)?, index))) {
            buckets.entry(key).or_default().1.push(index);
        }
        if ties == Ties::Unpaired {
            for key in self.new.iter().filter_map(|&index| new_key(index)) {
                buckets.entry(key).and_modify(|(rivals, _)| *rivals += 1);
            }
        }
        let mut paired = Vec::new();
        for &index in &self.new {
            let Some((rivals, candidates)) = new_key(index).and_then(|key| buckets.get_mut(&key)) else { continue };
            if (ties == Ties::InOrder || (*rivals == 1 && candidates.len() == 1))
                && let Some(old) = candidates.pop_if(|old| allow(index, *old))
            {
                matches.join(index, old);
                paired.push(index);
            }
        }
        paired
    }
}
