//! The records that the present goal leaves alone. Each is current, and its object was not found deleted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Ledger, Record, RecordIndex};

#[derive(Default)]
pub(super) struct Resting {
    /// Any record beyond its end is awake.
    is_resting: Vec<bool>,
    /// Those of that list that do not rest. They are few, and are gone through many times.
    awake: Vec<RecordIndex>,
    of_assets: Vec<RecordIndex>,
}

impl Resting {
    pub fn has(&self, record: RecordIndex) -> bool {
        self.is_resting.get(record) == Some(&true)
    }
}

impl Ledger {
    /// Lets these records rest, and no others. A change to one of them outdates the mirror.
    pub fn rest(&mut self, of_nodes: impl Iterator<Item = RecordIndex>, of_assets: Vec<RecordIndex>) {
        let mut is_resting = vec![false; self.records.len()];
        of_nodes.chain(of_assets.iter().copied()).for_each(|record| is_resting[record] = true);
        let awake = (0..is_resting.len()).filter(|&record| !is_resting[record]).collect();
        self.resting = Resting { is_resting, awake, of_assets };
    }

    pub fn is_resting(&self, record: RecordIndex) -> bool {
        self.resting.has(record)
    }

    /// Whether one of these is the ID of a resting record's object.
    pub fn is_any_resting(&self, ids: &FxHashSet<&str>) -> bool {
        let is_one = |record: &Record| record.id.as_deref().is_some_and(|id| ids.contains(id));
        !ids.is_empty() && self.records().any(|(index, record)| self.is_resting(index) && is_one(record))
    }

    pub fn wake_all(&mut self) {
        self.resting = Resting::default();
    }

    /// The records that do not rest. They refer to no other.
    pub fn awake(&self) -> impl Iterator<Item = (RecordIndex, &Record)> {
        let indices = self.resting.awake.iter().copied().chain(self.resting.is_resting.len()..self.records.len());
        indices.filter_map(|index| Some((index, self.get(index)?)))
    }

    /// Those that exist, by their IDs. Whatever leaves or has left is among them, and so is where it was sent.
    pub fn awake_by_id(&self) -> FxHashMap<&str, RecordIndex> {
        self.awake().filter_map(|(index, record)| Some((record.id.as_deref()?, index))).collect()
    }

    /// All records but those of resting nodes, so every asset's.
    pub fn awake_or_of_assets(&self) -> impl Iterator<Item = (RecordIndex, &Record)> {
        self.awake().chain(self.resting.of_assets.iter().filter_map(|&index| Some((index, self.get(index)?))))
    }
}
