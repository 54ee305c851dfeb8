//! Reads a copy for a pull.

mod duplicates;
mod offer;
mod part;
mod settle;

use resobridge_bindings::Key;
use resobridge_scene::NodeId;
use rustc_hash::FxHashMap;

use self::part::Part;
pub(super) use self::settle::settle_offers;
use super::edits::{Findings, Keep, is_deleted};
use super::{Request, Session};
use crate::SceneOptions;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::digest::{ORDER, SLOT_MEMBERS};
use crate::members::is_in_place;
use crate::plan::Goal;
use crate::pull::{DeclaredObject, LiveObject, WorldCopy};
use crate::snapshot::{Identity, Index};
use crate::source::Loaded;
use crate::staging::Staged;

impl Session {
    /// Only what is on and below the slots at `path` counts as edited or added. Call [`Self::find_copy`] first.
    pub async fn read_copy(
        &mut self,
        request: &Request,
        loaded: &Loaded,
        mut options: SceneOptions,
        path: &str,
    ) -> Result<WorldCopy> {
        let mut ledger = self.ledger.take().ok_or_else(|| self.absence.error())?;
        let source_ids =
            Staged::new(&loaded.scene, &loaded.registry, &mut options.clone(), Some(&ledger))?.source_ids();
        let goal = self.convert(request, loaded, &mut options, &mut ledger).await?;
        let mut findings = Findings::read(&goal, &self.world, &mut ledger, &mut self.defaults, Keep::All).await?;
        let part = Part::at(path, &findings, &goal, &ledger)?;
        let mut added = std::mem::take(&mut findings.added);
        added.retain(|object| part.has_added(object));

        let is_known = |name: &&str| resobridge_bindings::schema().parse_type(name).is_ok();
        let types = added.iter().filter_map(|object| object.type_name.as_deref()).filter(is_known);
        self.defaults.learn(&self.world, &ledger, types.collect()).await?;
        for object in &mut added {
            let defaults = object.type_name.as_deref().and_then(|name| self.defaults.of(name));
            let edited = object.members.iter().filter(|(name, member)| {
                let default = defaults.and_then(|all| all.get(*name));
                !default.is_some_and(|default| is_in_place(default, member)) && !findings.is_driven(member)
            });
            object.edited = edited.map(|(name, _)| name.clone()).collect();
            object.label = findings.describe(object);
        }
        let mut copy = WorldCopy {
            hierarchy: findings.hierarchy().map(|(slot, parent)| (slot.to_owned(), parent.to_owned())).collect(),
            duplicates: duplicates::find(&added, &findings, &goal, &ledger, &source_ids),
            added,
            is_unsettled: ledger.has_offers(),
            ..WorldCopy::default()
        };
        add_declared(&mut copy, &mut findings, &part, (&goal, &ledger), &source_ids);
        Ok(copy)
    }
}

fn add_declared(
    copy: &mut WorldCopy,
    findings: &mut Findings,
    part: &Part,
    (goal, ledger): (&Goal, &Ledger),
    source_ids: &[Option<NodeId>],
) {
    let snapshot = &goal.snapshot;
    let keys: FxHashMap<Index, Key> = snapshot.indices.iter().map(|(key, index)| (*index, *key)).collect();
    for (index, object) in snapshot.objects.iter().enumerate() {
        let binding = snapshot.unrevised.get(&index).or(snapshot.component(index).map(|component| &*component.binding));
        let (record, label) = (goal.record(ledger, index), snapshot.describe(index));
        let (mut edited, mut has_other_asset) = (Vec::new(), false);
        for edit in findings.edits.get(&index).into_iter().flatten() {
            // A file has no place for the order, so a conflict over it stands in nobody's way.
            let is_conflict = edit.is_conflict && edit.name != SLOT_MEMBERS[ORDER];
            match (part.has_declared(index), is_conflict) {
                (true, true) => copy.conflicts.push(format!("{label}: {}", edit.name)),
                (false, true) => copy.conflicts_elsewhere.push(format!("{label}: {}", edit.name)),
                (true, false) if edit.name == "URL" && record.is_some_and(|own| own.entry.upload.is_some()) => {
                    has_other_asset = true;
                }
                (true, false) => edited.push(edit.name.clone()),
                (false, false) => {}
            }
        }
        let live = findings.take_live(goal, ledger, index).zip(record).map(|(members, record)| {
            let id = record.id.as_deref().unwrap_or_default().to_owned();
            let type_name = binding.map(|binding| binding.type_name.to_string());
            LiveObject { edited, label: label.clone(), ..LiveObject::new(id, String::new(), type_name, members) }
        });
        copy.declared.push(DeclaredObject {
            key: keys.get(&index).copied().unwrap_or(Key(index as u64)),
            node: source_ids.get(snapshot.owner(index)).copied().flatten(),
            is_node: index < snapshot.node_count,
            binding: binding.cloned(),
            live,
            is_deleted: part.has_declared(index) && is_deleted(goal, ledger, index),
            has_other_asset,
            serial: record.map(|record| record.entry.serial),
            label,
            local: if let Identity::Part { local, .. } = object.identity { Some(local) } else { None },
        });
    }
}
