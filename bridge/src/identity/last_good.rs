//! What is declared but must not be written, because the world has a better version than a broken source can give.

use rustc_hash::FxHashSet;

use super::outline::{Matches, Outline};
use crate::AssetKind;
use crate::ledger::{Entry, RecordIndex};
use crate::snapshot::{Index, ROOT, Snapshot};

pub(super) struct LastGood<'a> {
    pub snapshot: &'a Snapshot,
    pub wanted: &'a [Option<Entry>],
    /// Whether the world has a record's object.
    pub exists: &'a dyn Fn(usize) -> bool,
    pub old: &'a Outline<'a>,
    pub matches: &'a Matches,
    pub held: &'a FxHashSet<RecordIndex>,
}

impl LastGood<'_> {
    pub fn frozen(&self) -> FxHashSet<Index> {
        let mut frozen = self.unreliable_nodes();
        if !frozen.is_empty() {
            let is_new_on_old_node =
                |&index: &Index| self.recorded(index).is_none() && self.recorded(self.snapshot.owner(index)).is_some();
            frozen.extend(
                self.snapshot.fallbacks.iter().filter_map(|&key| self.snapshot.find(key)).filter(is_new_on_old_node),
            );
        }
        let placeholders: FxHashSet<Index> = self.snapshot.placeholders.iter().copied().collect();
        for index in self.snapshot.node_count..self.wanted.len() {
            let owner = self.snapshot.owner(index);
            if placeholders.contains(&index) {
                frozen.extend(self.is_in_place(index).then_some(index));
            } else if placeholders.contains(&owner) {
                let has_last_good = self.snapshot.slot(index).is_none() && self.matches.old_of[index].is_some();
                frozen.extend(has_last_good.then_some(index));
            } else if self.is_unreadable_asset(index) {
                // Its name and settings are often in the file that cannot be read.
                frozen.extend([index, owner].into_iter().filter(|&own| self.is_in_place(own)));
            } else if !placeholders.is_empty() {
                frozen.extend(self.mesh_without_its_recipe(index, &placeholders));
            }
        }
        frozen
    }

    fn recorded(&self, index: Index) -> Option<&Entry> {
        Some(self.old.entry(self.matches.old_of[index]?))
    }

    /// Whether the world has the object, and nothing is under way with it.
    fn is_in_place(&self, index: Index) -> bool {
        let record = self.matches.old_of[index].filter(|&record| (self.exists)(record));
        record.zip(self.wanted[index].as_ref()).is_some_and(|(own, wanted)| self.old.entry(own).state == wanted.state)
    }

    fn is_unreadable_asset(&self, index: Index) -> bool {
        self.snapshot.component(index).is_some_and(|component| component.asset().is_some())
            && self.wanted[index].as_ref().is_some_and(|wanted| wanted.upload.is_none())
            && self.recorded(index).is_some_and(|entry| entry.upload.is_some())
    }

    /// A material's textures decide its mesh's tangents and UVs, so a placeholder would have the mesh sent without them.
    fn mesh_without_its_recipe(&self, renderer: Index, placeholders: &FxHashSet<Index>) -> Option<Index> {
        let component = self.snapshot.component(renderer)?;
        let mut targets = Vec::new();
        component.for_each_target(|target| targets.extend(self.snapshot.find(target.object)));
        let had_textures = |&material: &Index| {
            let owner = self.snapshot.owner(material);
            let record = self.matches.old_of[owner].filter(|_| placeholders.contains(&owner));
            let parts = record.map_or(&[][..], |record| self.old.parts(record));
            parts.iter().any(|&part| self.old.entry(part).any_digest(|digest| digest.target().is_some()))
        };
        let is_sent_mesh = |&provider: &Index| {
            let job = self.snapshot.component(provider).and_then(|component| component.asset());
            job.is_some_and(|job| job.kind() == AssetKind::Mesh)
                && self.is_in_place(provider)
                && self.recorded(provider).is_some_and(|entry| entry.upload.is_some())
        };
        targets.iter().any(had_textures).then(|| targets.iter().copied().find(is_sent_mesh)).flatten()
    }

    /// Everything on and below each unreliable node that has lost something which the world has.
    fn unreliable_nodes(&self) -> FxHashSet<Index> {
        let unreliable = self.snapshot.unreliable.iter().copied();
        let mut frozen: FxHashSet<Index> = unreliable.filter(|&node| self.has_lost_something(node)).collect();
        if frozen.contains(&ROOT) {
            return (0..self.wanted.len()).collect();
        }
        // A parent comes before its children, and an owner before its parts.
        for index in if frozen.is_empty() { 0..0 } else { 0..self.wanted.len() } {
            let is_node = index < self.snapshot.node_count;
            let above = if is_node { self.snapshot.container(index) } else { Some(self.snapshot.owner(index)) };
            if above.is_some_and(|above| frozen.contains(&above)) {
                frozen.insert(index);
            }
        }
        frozen
    }

    fn has_lost_something(&self, node: Index) -> bool {
        let mut pending = Vec::from_iter(self.matches.old_of[node]);
        while let Some(record) = pending.pop() {
            if self.held.contains(&record) && !self.old.entry(record).state.has_left() {
                return true;
            }
            pending.extend(self.old.children(record).iter().chain(self.old.parts(record)));
        }
        false
    }
}
