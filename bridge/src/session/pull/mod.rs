//! Reads a copy for a pull.

mod duplicates;
mod offer;
mod part;
mod settle;

use std::sync::Arc;

use resobridge_bindings::Key;
use resobridge_scene::NodeId;

use self::part::Part;
pub(super) use self::settle::settle_offers;
use super::edits::{Findings, is_deleted};
use super::{Request, Session};
use crate::SceneOptions;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::digest::{ORDER, SLOT_MEMBERS};
use crate::members::is_in_place;
use crate::plan::Goal;
use crate::pull::{DeclaredObject, LiveObject, WorldCopy};
use crate::snapshot::Identity;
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
        let goal = self.convert(request, loaded.clone(), &mut options, &mut ledger).await?;
        let mut findings = Findings::read(&goal, &self.world, &mut ledger, &mut self.defaults).await?;
        findings.read_referred_to(&goal, &self.world, &ledger).await?;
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
            duplicates: duplicates::find(&added, &findings, &goal, &ledger, &source_ids),
            added,
            is_unsettled: ledger.has_offers(),
            ..WorldCopy::default()
        };
        add_declared(&mut copy, &mut findings, &part, (&goal, &ledger), &source_ids);
        Ok(WorldCopy { hierarchy: findings.into_hierarchy(), ..copy })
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
    let mut keys: Vec<Key> = (0..snapshot.objects.len() as u64).map(Key).collect();
    snapshot.indices.iter().for_each(|(&key, &index)| keys[index] = key);
    copy.declared.reserve_exact(keys.len());
    for (index, object) in snapshot.objects.iter().enumerate() {
        let unrevised = snapshot.unrevised.get(&index).cloned().map(Arc::new);
        let binding = unrevised.or_else(|| Some(Arc::clone(&snapshot.component(index)?.binding)));
        let (record, is_deleted) =
            (goal.record(ledger, index), part.has_declared(index) && is_deleted(goal, ledger, index));
        let label =
            if is_deleted || findings.edits.contains_key(&index) { snapshot.describe(index) } else { String::new() };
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
        let id = findings.id(goal, ledger, index).cloned();
        let live = findings.take_live(goal, ledger, index).zip(id.as_ref()).map(|(members, id)| {
            let type_name = binding.as_ref().map(|binding| binding.type_name.to_string());
            let object = LiveObject::new(id.to_string(), String::new(), type_name, members);
            Box::new(LiveObject { edited, label: label.clone(), ..object })
        });
        copy.declared.push(DeclaredObject {
            key: keys[index],
            node: source_ids.get(snapshot.owner(index)).copied().flatten(),
            is_node: index < snapshot.node_count,
            binding,
            id,
            live,
            is_deleted,
            has_other_asset,
            serial: record.map(|record| record.entry.serial),
            label,
            local: if let Identity::Part { local, .. } = object.identity { Some(local) } else { None },
        });
    }
}
