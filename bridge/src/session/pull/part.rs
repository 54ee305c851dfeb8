//! The part of a scene that a path names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::Result;
use crate::ledger::Ledger;
use crate::plan::Goal;
use crate::pull::LiveObject;
use crate::session::edits::Findings;
use crate::session::undo;
use crate::snapshot::Index;

/// What is on and below some slots, in the source or in the world, and the assets that it uses.
pub(super) enum Part {
    Whole,
    Below {
        declared: FxHashSet<Index>,
        /// The IDs of its slots, and of the added ones that they hang from.
        slots: FxHashSet<String>,
    },
}

impl Part {
    /// `path` has the source's names or the world's. An empty one is the whole scene.
    pub fn at(path: &str, findings: &Findings, goal: &Goal, ledger: &Ledger) -> Result<Self> {
        let (snapshot, path) = (&goal.snapshot, path.trim_matches('/'));
        if path.is_empty() {
            return Ok(Self::Whole);
        }
        let id_of = |index: Index| goal.record(ledger, index)?.id.as_deref();
        let ours: FxHashMap<&str, Index> =
            (0..snapshot.objects.len()).filter_map(|index| Some((id_of(index)?, index))).collect();
        let in_world = findings.hierarchy().map(|(slot, _)| slot);
        let mut slots: FxHashSet<&str> = in_world.filter(|slot| findings.path(slot) == path).collect();
        let mut declared = match undo::scope(snapshot, path) {
            Err(unknown) if slots.is_empty() => return Err(unknown),
            scope => scope.unwrap_or_default(),
        };
        slots.extend((0..snapshot.objects.len()).filter(|index| declared.contains(index)).filter_map(id_of));
        for (slot, parent) in findings.hierarchy() {
            if slots.contains(slot) || slots.contains(parent) {
                slots.insert(slot);
                // It was renamed, or moved here.
                if let Some(&index) = ours.get(slot).filter(|index| !declared.contains(*index)) {
                    declared.extend(undo::scope(snapshot, &snapshot.path(index)).unwrap_or_default());
                }
            }
        }
        for (slot, parent) in findings.hierarchy().collect::<Vec<_>>().into_iter().rev() {
            if slots.contains(slot) && !ours.contains_key(parent) {
                slots.insert(parent);
            }
        }
        Ok(Self::Below { declared, slots: slots.into_iter().map(str::to_owned).collect() })
    }

    pub fn has_declared(&self, index: Index) -> bool {
        match self {
            Self::Whole => true,
            Self::Below { declared, .. } => declared.contains(&index),
        }
    }

    pub fn has_added(&self, object: &LiveObject) -> bool {
        match self {
            Self::Whole => true,
            Self::Below { slots, .. } => slots.contains(object.slot()),
        }
    }
}
