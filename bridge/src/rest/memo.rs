//! What a sync leaves for the next one: what each node and asset has become, and whether it may rest.

use std::ops::Range;
use std::sync::Arc;

use resobridge_scene::{Diagnostic, Scene};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Waking;
use super::ties::Ties;
use crate::SceneOptions;
use crate::convert::{Footprint, Footprints, NodeFacts, VideoMemory, paired_with};
use crate::identity::recorded_order;
use crate::ledger::digest::Serial;
use crate::ledger::{Entry, Ledger, RecordIndex};
use crate::plan::Goal;
use crate::snapshot::{Identity, Index};

pub(crate) struct Memo {
    /// As the passes left it.
    pub(super) scene: Arc<Scene>,
    pub(super) options: SceneOptions,
    /// In the scene's order.
    pub(super) nodes: Vec<Unit>,
    pub(super) assets: Vec<Asset>,
    /// Every unit's records and requests.
    lists: Vec<u32>,
    pub(super) ties: Ties,
    /// What converters reported, each with the slot of its node or asset.
    reports: Vec<(RecordIndex, Diagnostic)>,
    pub(super) facts: NodeFacts,
    pub(super) converters: Vec<String>,
    pub(super) helper_names: FxHashSet<u64>,
}

/// A node or an asset, with all that converters declared for it.
#[derive(Clone)]
pub(super) struct Unit {
    pub slot: Option<u32>,
    parts: Range<u32>,
    /// The assets that it asked for.
    requests: Range<u32>,
    /// The slot's sort key.
    pub order: i64,
    pub footprint: Footprint,
    pub may_rest: bool,
}

pub(super) struct Asset {
    pub unit: Unit,
    /// The address of what it is made from.
    pub origin: usize,
    pub video_memory: Option<VideoMemory>,
}

/// One conversion of a scene, or of its waking nodes.
pub(crate) struct Pass {
    pub scene: Arc<Scene>,
    pub options: SceneOptions,
    pub footprints: Footprints,
    pub waking: Option<Waking>,
}

impl Memo {
    /// `goal` need not be reached. `None` if converters attach components, which any other converter may read.
    pub fn after(Pass { scene, options, footprints, waking }: Pass, goal: &Goal, ledger: &Ledger) -> Option<Self> {
        if footprints.has_attachments {
            return None;
        }
        let declared = Declared::new(goal, ledger, &footprints);
        let (nodes, assets, lists, ties, reports) = Default::default();
        let (facts, converters, helper_names) = Default::default();
        let mut memo = Self { scene, options, nodes, assets, lists, ties, reports, facts, converters, helper_names };
        for &(asset, origin) in &footprints.origins {
            let unit = declared.unit(asset, &mut memo.lists);
            let job = declared.parts_of(asset).find_map(|part| goal.snapshot.component(part)?.asset());
            memo.assets.push(Asset { unit, origin, video_memory: job.map(VideoMemory::of) });
        }
        match waking {
            Some(waking) => memo.add_nodes_and_resting(&declared, waking)?,
            None => {
                memo.nodes = (0..goal.snapshot.node_count).map(|node| declared.unit(node, &mut memo.lists)).collect();
                memo.ties = Ties::default().after(&footprints, |_| false);
            }
        }
        let with_slot = |(owner, report): (Index, Diagnostic)| Some((goal.pairing.record_of[owner]?, report));
        memo.reports.extend(footprints.reports.into_iter().filter_map(with_slot));
        memo.helper_names.extend(footprints.helper_names);
        Some(Self { facts: footprints.facts, converters: footprints.converters, ..memo })
    }

    fn add_nodes_and_resting(&mut self, declared: &Declared<'_>, mut waking: Waking) -> Option<()> {
        self.helper_names = std::mem::take(&mut waking.memo.helper_names);
        self.ties =
            std::mem::take(&mut waking.memo.ties).after(declared.footprints, |node| waking.rests_in_place(node));
        self.reports = std::mem::take(&mut waking.memo.reports);
        self.reports.retain(|&(slot, _)| declared.ledger.is_resting(slot));
        let (old, by_slot) = (&waking.memo, self.assets_by_slot());
        let mut next = self.assets.len() as u32..;
        let renumber = |(number, asset): (usize, &Asset)| match waking.is_asset_resting(number) {
            true => next.next(),
            false => by_slot.get(&asset.unit.slot?).copied(),
        };
        let numbers: Vec<Option<u32>> = old.assets.iter().enumerate().map(renumber).collect();
        self.lists.reserve(old.lists.len() + declared.goal.snapshot.objects.len() + declared.footprints.requests.len());
        for asset in waking.resting_assets() {
            let unit = old.copy(&asset.unit, &numbers, &mut self.lists)?;
            self.assets.push(Asset { unit, ..*asset });
        }
        let mut places = 0..;
        self.nodes.reserve_exact(self.scene.node_count());
        for resting in waking.resting_nodes() {
            self.nodes.push(match resting {
                Some(unit) => old.copy(unit, &numbers, &mut self.lists)?,
                None => declared.unit(places.next()?, &mut self.lists),
            });
        }
        Some(())
    }

    fn copy(&self, unit: &Unit, numbers: &[Option<u32>], lists: &mut Vec<u32>) -> Option<Unit> {
        let parts = append(lists, self.list(&unit.parts).iter().copied());
        let requests = append(lists, self.requests(unit).filter_map(|asset| numbers[asset]));
        (requests.len() == unit.requests.len()).then_some(Unit { parts, requests, ..*unit })
    }

    fn assets_by_slot(&self) -> FxHashMap<u32, u32> {
        self.assets.iter().zip(0..).filter_map(|(asset, number)| Some((asset.unit.slot?, number))).collect()
    }

    pub(super) fn resting_reports(&self, ledger: &Ledger) -> impl Iterator<Item = &Diagnostic> {
        self.reports.iter().filter(|&&(slot, _)| ledger.is_resting(slot)).map(|(_, report)| report)
    }

    pub(super) fn records(&self, unit: &Unit) -> impl Iterator<Item = RecordIndex> {
        unit.slot.into_iter().chain(self.list(&unit.parts).iter().copied()).map(|record| record as RecordIndex)
    }

    /// Places in [`Self::assets`].
    pub(super) fn requests(&self, unit: &Unit) -> impl ExactSizeIterator<Item = usize> {
        self.list(&unit.requests).iter().map(|&asset| asset as usize)
    }

    fn list(&self, range: &Range<u32>) -> &[u32] {
        &self.lists[range.start as usize..range.end as usize]
    }
}

fn append(lists: &mut Vec<u32>, items: impl Iterator<Item = u32>) -> Range<u32> {
    let start = lists.len() as u32;
    lists.extend(items);
    start..lists.len() as u32
}

/// The nodes and assets of one goal.
struct Declared<'a> {
    goal: &'a Goal,
    ledger: &'a Ledger,
    footprints: &'a Footprints,
    /// Each owner with each of its parts, sorted.
    parts: Vec<(u32, u32)>,
    is_restless: Vec<bool>,
}

impl<'a> Declared<'a> {
    fn new(goal: &'a Goal, ledger: &'a Ledger, footprints: &'a Footprints) -> Self {
        let objects = goal.snapshot.objects.iter().zip(0..);
        let mut parts: Vec<(u32, u32)> = objects
            .filter_map(|(object, index)| match object.identity {
                Identity::Part { owner, .. } => Some((owner as u32, index)),
                Identity::Node { .. } | Identity::Shared => None,
            })
            .collect();
        parts.sort();
        let mut is_restless = entangled(goal, footprints);
        unsettled(goal, ledger).into_iter().for_each(|index| is_restless[goal.snapshot.owner(index)] = true);
        Self { goal, ledger, footprints, parts, is_restless }
    }

    fn parts_of(&self, owner: Index) -> impl Iterator<Item = Index> {
        paired_with(&self.parts, owner)
    }

    fn unit(&self, owner: Index, lists: &mut Vec<u32>) -> Unit {
        let record = |index: Index| Some(self.goal.pairing.record_of[index]? as u32);
        let number = |asset: Index| self.footprints.origins.partition_point(|&(own, _)| own < asset) as u32;
        Unit {
            slot: record(owner).filter(|&record| self.ledger.get(record as RecordIndex).is_some()),
            parts: append(lists, self.parts_of(owner).filter_map(record)),
            requests: append(lists, self.footprints.requests_of(owner).map(number)),
            order: self.goal.pairing.wanted[owner].as_ref().and_then(recorded_order).unwrap_or_default(),
            footprint: self.footprints.of(owner),
            may_rest: !self.is_restless[owner],
        }
    }
}

/// For each owner, whether its converters have to run at every sync, or it has to be there for those that do.
fn entangled(goal: &Goal, footprints: &Footprints) -> Vec<bool> {
    let snapshot = &goal.snapshot;
    let mut owners: Vec<bool> = (0..snapshot.objects.len()).map(|owner| footprints.of(owner).reaches_out).collect();
    // What a material becomes decides what its users declare.
    loop {
        let requests = footprints.requests.iter().map(|&(asker, asset)| (asker as Index, asset as Index));
        let users: Vec<Index> =
            requests.filter(|&(user, asset)| owners[asset] && !owners[user]).map(|own| own.0).collect();
        if users.is_empty() {
            break;
        }
        users.into_iter().for_each(|user| owners[user] = true);
    }
    for index in 0..snapshot.objects.len() {
        let owner = snapshot.owner(index);
        owners[owner] |= footprints.of(owner).is_always_needed;
        // A drive changes how the field's own object is recorded. If that is a node's, the two are tied.
        snapshot.component(index).into_iter().for_each(|component| {
            component.for_each_target(|target| {
                owners[owner] |= !target.path.is_empty()
                    && snapshot
                        .find(target.object)
                        .is_none_or(|found| snapshot.owner(found) != owner && snapshot.is_of_asset(found));
            });
        });
    }
    let sought: FxHashSet<usize> = footprints.sought.iter().copied().collect();
    let sought = footprints.origins.iter().filter(|(_, origin)| sought.contains(origin)).map(|(asset, _)| asset);
    for &index in sought.chain(&snapshot.reported).chain(&snapshot.incomplete) {
        owners[snapshot.owner(index)] = true;
    }
    owners
}

/// The declared objects that the ledger has otherwise, and those that such a record or an undeclared one refers to.
fn unsettled(goal: &Goal, ledger: &Ledger) -> Vec<Index> {
    let (pairing, mut needed) = (&goal.pairing, FxHashSet::<Serial>::default());
    let mut keep_neighbours = |entry: &Entry| {
        needed.extend(entry.container().into_iter().chain([entry.owner()]));
        entry.for_each_target(|target| _ = needed.insert(target));
    };
    let mut objects: Vec<Index> = (0..pairing.wanted.len()).filter(|&index| !is_settled(goal, ledger, index)).collect();
    let undeclared = pairing.undeclared(ledger).filter_map(|record| ledger.get(record));
    let records = objects.iter().filter_map(|&index| goal.record(ledger, index)).chain(undeclared);
    records.for_each(|record| keep_neighbours(&record.entry));
    let is_needed = |&index: &Index| pairing.wanted[index].as_ref().is_some_and(|own| needed.contains(&own.serial));
    objects.extend((0..pairing.wanted.len()).filter(is_needed));
    objects
}

fn is_settled(goal: &Goal, ledger: &Ledger, index: Index) -> bool {
    let (Some(record), Some(wanted)) = (goal.record(ledger, index), &goal.pairing.wanted[index]) else { return false };
    let (entry, job) = (&record.entry, goal.snapshot.component(index).and_then(|component| component.asset()));
    let has_data = |job: &crate::assets::AssetJob| {
        entry.upload.zip(job.content_id().ok()).is_some_and(|(upload, content)| upload.holds(content))
    };
    record.id.is_some()
        && (entry.origin, entry.kind, entry.state) == (wanted.origin, wanted.kind, wanted.state)
        && entry.members == wanted.members
        && entry.shifted.is_empty()
        && job.is_none_or(has_data)
        && !goal.pairing.frozen.contains(&index)
}
