//! Decides which nodes and assets have to be converted again.
//!
//! A node is *calm* if it could rest. One is still woken if a waking node is below it or tied to it, or as the
//! *witness* of an asset: the user that declares the asset, and leads to its record, on behalf of all that rest.

use std::sync::Arc;

use resobridge_scene::{Diagnostic, Material, NodeId, SameAssets, Scene};
use rustc_hash::FxHashSet;

use super::Memo;
use super::alignment::Alignment;
use super::memo::{Asset, Unit};
use crate::convert::{Conversion, Footprints, NodeFacts, Selection, convert_some, helper_name_hash};
use crate::identity::{Known, Pairing, Sibling};
use crate::ledger::{Ledger, RecordIndex};
use crate::snapshot::{Index, Snapshot};
use crate::{Registry, SceneOptions};

/// How often converters may ask for more than is awake, before all is woken.
const MAX_ROUNDS: usize = 4;

pub(crate) struct Waking {
    pub(super) memo: Memo,
    scene: Arc<Scene>,
    facts: NodeFacts,
    earlier: Vec<Option<NodeId>>,
    is_calm: Vec<bool>,
    is_awake: Vec<bool>,
    /// The nodes that are, in the order of their slots in the snapshot.
    awake: Vec<NodeId>,
    /// For each of the memo's assets: whether it needs a witness, and whether the pairing sees its records.
    is_stirred: Vec<bool>,
    is_shown: Vec<bool>,
}

impl Waking {
    /// `None` if the change may concern any node.
    pub fn of(mut memo: Memo, scene: &Arc<Scene>, registry: &Registry, options: &SceneOptions) -> Option<Self> {
        if !memo.options.converts_like(options) {
            return None;
        }
        let is_in_doubt = |material: &Material| registry.has_passing_bid_for(material);
        let mut assets = SameAssets::doubting(&is_in_doubt);
        let Alignment { earlier, is_same } = Alignment::of(scene, &memo.scene, &mut assets);
        let mut is_calm = is_same.clone();
        let later = assets.into_later_addresses();
        memo.assets.iter_mut().for_each(|own| own.origin = later.get(&own.origin).copied().unwrap_or(own.origin));
        let facts = memo.facts.again(scene, &earlier, &mut is_calm)?;
        let mut is_kept = vec![false; memo.nodes.len()];
        for (id, node) in scene.nodes() {
            let Some(old) = earlier[id.index()].filter(|_| is_calm[id.index()] && id != NodeId::ROOT) else {
                is_calm[id.index()] = false;
                continue;
            };
            let unit = &memo.nodes[old.index()];
            is_kept[old.index()] =
                unit.may_rest && (old == id || !unit.footprint.knows_id) && !registry.has_passing_taker_on(node);
            is_calm[id.index()] = is_kept[old.index()];
        }
        let (is_stirred, scene) = (vec![false; memo.assets.len()], Arc::clone(scene));
        let (is_awake, awake, is_shown) = Default::default();
        let mut waking = Self { memo, scene, facts, earlier, is_calm, is_awake, awake, is_stirred, is_shown };
        let Self { memo, is_stirred, .. } = &mut waking;
        for (unit, _) in memo.nodes.iter().zip(&is_kept).filter(|(_, is_kept)| !**is_kept) {
            memo.requests(unit).for_each(|asset| mark(memo, asset, is_stirred));
        }
        (0..memo.assets.len())
            .filter(|&own| !memo.assets[own].unit.may_rest)
            .for_each(|own| mark(memo, own, is_stirred));
        if waking.may_rename_a_helper(&is_kept) {
            return None;
        }
        waking.rouse(&waking.disturbed(&is_same));
        Some(waking)
    }

    /// The nodes that have to be converted again for another's sake.
    fn disturbed(&self, is_same: &[bool]) -> Vec<NodeId> {
        let holds = |flags: &[bool], id: NodeId| {
            let [now, before] = [&self.scene, &self.memo.scene];
            self.is_in_place(id)
                && flags[id.index()]
                && (now[id].parent(), now[id].children()) == (before[id].parent(), before[id].children())
        };
        let mut nodes = self.memo.ties.disturbed(|id| holds(&self.is_calm, id), |id| holds(is_same, id));
        nodes.retain(|&id| self.is_in_place(id));
        nodes
    }

    /// Whether a node has the ID that it had.
    fn is_in_place(&self, id: NodeId) -> bool {
        self.earlier.get(id.index()) == Some(&Some(id))
    }

    pub(super) fn rests_in_place(&self, id: NodeId) -> bool {
        self.is_in_place(id) && !self.is_awake[id.index()]
    }

    /// Only a calm node's ties still hold.
    fn partners(&self, calm_node: NodeId) -> impl Iterator<Item = NodeId> {
        let partners = self.is_in_place(calm_node).then(|| self.memo.ties.partners(calm_node));
        partners.into_iter().flatten().filter(|&other| self.is_in_place(other))
    }

    /// A helper slot takes a suffix while any node has its name.
    fn may_rename_a_helper(&self, is_kept: &[bool]) -> bool {
        let helpers_names = |scene: &Scene, is_kept: &[bool]| {
            let others = scene.nodes().filter(|(id, _)| !is_kept[id.index()]).map(|(_, node)| &node.name);
            let names = others.filter(|name| self.memo.helper_names.contains(&helper_name_hash(name)));
            names.cloned().collect::<FxHashSet<String>>()
        };
        helpers_names(&self.scene, &self.is_calm) != helpers_names(&self.memo.scene, is_kept)
    }

    /// Has these nodes converted again, and those that are tied to them.
    pub fn rouse(&mut self, nodes: &[NodeId]) {
        let mut pending = nodes.to_vec();
        while let Some(node) = pending.pop() {
            if let Some(old) = self.earlier[node.index()].filter(|_| std::mem::take(&mut self.is_calm[node.index()])) {
                let memo = &self.memo;
                memo.requests(&memo.nodes[old.index()]).for_each(|asset| mark(memo, asset, &mut self.is_stirred));
                pending.extend(self.partners(node));
            }
        }
    }

    /// What should exist for the waking nodes. `None` if that takes all of them.
    pub fn convert(&mut self, registry: &Registry, options: &SceneOptions) -> Option<Conversion> {
        for _ in 0..MAX_ROUNDS {
            let selection = self.select();
            let mut conversion = convert_some(&self.scene, registry, options, &selection);
            self.awake = selection.nodes;
            if conversion.footprints.has_attachments {
                return None;
            }
            if !self.follow(&conversion.footprints) {
                self.account_for_resting(&mut conversion.snapshot);
                return Some(conversion);
            }
        }
        None
    }

    fn select(&mut self) -> Selection {
        let memo = &self.memo;
        self.is_awake = self.is_calm.iter().map(|is_calm| !is_calm).collect();
        // An asset's first user is its witness, so a converter finds it declared just when it would in the whole scene.
        let mut has_witness = vec![false; memo.assets.len()];
        for node in 0..self.is_calm.len() {
            let Some(unit) = self.calm_unit(node) else { continue };
            if memo.requests(unit).any(|asset| self.lacks_witness(asset, &has_witness)) {
                memo.requests(unit).for_each(|asset| mark(memo, asset, &mut has_witness));
                self.is_awake[node] = true;
            }
        }
        self.wake_neighbours();
        let mut selection = Selection::of(&self.scene, &self.is_awake);
        let resting = self.scene.nodes().zip(self.resting_nodes());
        let with_unconverted = resting.filter(|(_, unit)| unit.is_some_and(|unit| unit.footprint.has_unconverted));
        selection.with_unconverted = with_unconverted.map(|((id, _), _)| id).collect();
        selection.leaves_out_assets = self.resting_assets().next().is_some();
        (selection.facts, selection.converters) = (self.facts.clone(), self.memo.converters.clone());
        selection
    }

    /// Wakes the nodes that are above a waking one or tied to it, and shows the assets of all that wake.
    fn wake_neighbours(&mut self) {
        let (mut is_awake, mut is_shown) = (std::mem::take(&mut self.is_awake), self.is_stirred.clone());
        let mut pending = Vec::from_iter(self.scene.nodes().map(|(id, _)| id).filter(|id| is_awake[id.index()]));
        while let Some(node) = pending.pop() {
            let unit = self.calm_unit(node.index());
            let requests = unit.into_iter().flat_map(|unit| self.memo.requests(unit));
            requests.for_each(|asset| mark(&self.memo, asset, &mut is_shown));
            let neighbours = unit.into_iter().flat_map(|_| self.partners(node)).chain(self.scene[node].parent());
            pending.extend(neighbours.filter(|other| !std::mem::replace(&mut is_awake[other.index()], true)));
        }
        (self.is_awake, self.is_shown) = (is_awake, is_shown);
    }

    fn lacks_witness(&self, asset: usize, has_witness: &[bool]) -> bool {
        let mut used = self.memo.requests(&self.memo.assets[asset].unit);
        !has_witness[asset] && (self.is_stirred[asset] || used.any(|used| self.lacks_witness(used, has_witness)))
    }

    /// Wakes what the converters have reached for. Returns whether they have to run again.
    fn follow(&mut self, footprints: &Footprints) -> bool {
        let mut witnessed = FxHashSet::default();
        let mut pending: Vec<Index> = self.witnesses().map(|(place, _)| place).collect();
        while let Some(asker) = pending.pop() {
            pending.extend(footprints.requests_of(asker).filter(|&asset| witnessed.insert(asset)));
        }
        // Any other asset may be one that only resting nodes have had so far.
        let others = footprints.origins.iter().filter(|(asset, _)| !witnessed.contains(asset));
        let origins: FxHashSet<usize> = others.map(|(_, origin)| *origin).chain(footprints.sought.clone()).collect();
        let is_needed = |&asset: &usize| !self.is_shown[asset] && origins.contains(&self.memo.assets[asset].origin);
        let assets: Vec<usize> = (0..self.memo.assets.len()).filter(is_needed).collect();
        assets.iter().for_each(|&asset| mark(&self.memo, asset, &mut self.is_stirred));
        // A calm node does to its partners what it did before, so those stay calm.
        let is_news = |&&(visitor, visited): &&(NodeId, NodeId)| {
            !self.is_calm[visitor.index()] || !self.is_awake[visited.index()]
        };
        let visited = footprints.visits.iter().filter(is_news).map(|(_, visited)| visited);
        let nodes: Vec<NodeId> =
            visited.chain(&footprints.always_visited).copied().filter(|node| self.is_calm[node.index()]).collect();
        self.rouse(&nodes);
        !nodes.is_empty() || !assets.is_empty()
    }

    fn account_for_resting(&self, snapshot: &mut Snapshot) {
        let units = self.resting_nodes().flatten().chain(self.resting_assets().map(|asset| &asset.unit));
        let used = units.fold(0, |used, unit| used | unit.footprint.converters);
        let names = self.memo.converters.iter().zip(0..u64::BITS).filter(|(_, bit)| used >> bit & 1 == 1);
        snapshot.converters.extend(names.map(|(name, _)| name.clone()));
        snapshot.resting_assets = self.resting_assets().filter_map(|asset| asset.video_memory).collect();
    }

    /// Lets the records of all that does not wake rest.
    pub fn put_to_rest(&self, ledger: &mut Ledger) {
        let of_nodes = self.resting_nodes().flatten().flat_map(|unit| self.memo.records(unit));
        ledger.rest(of_nodes, self.resting_assets().flat_map(|asset| self.memo.records(&asset.unit)).collect());
    }

    /// What the converters of all that rests in `ledger` reported.
    pub fn resting_reports(&self, ledger: &Ledger) -> impl Iterator<Item = Diagnostic> {
        self.memo.resting_reports(ledger).cloned()
    }

    /// What the pairing cannot tell from the waking nodes alone.
    pub fn known(&self) -> Known {
        let mut known = Known::default();
        for (place, &node) in self.awake.iter().enumerate() {
            let slot = self.unit(node.index()).and_then(|unit| unit.slot);
            known.pairs.extend(slot.map(|record| (place, record as RecordIndex)));
            let sibling = |&child: &NodeId| match self.resting_unit(child.index()) {
                Some(unit) => Sibling::Resting(child, unit.order),
                None => Sibling::Declared(self.awake.partition_point(|&own| own < child)),
            };
            let children = self.scene[node].children();
            if children.iter().any(|child| !self.is_awake[child.index()]) {
                known.families.insert(place, children.iter().map(sibling).collect());
            }
        }
        known
    }

    /// Whether each asset that resting nodes refer to has kept its records.
    pub fn is_borne_out_by(&self, pairing: &Pairing, footprints: &Footprints) -> bool {
        let paired: FxHashSet<RecordIndex> = pairing.record_of.iter().flatten().copied().collect();
        let (mut pending, mut checked) = (Vec::from_iter(self.witnesses()), FxHashSet::default());
        while let Some((asker, unit)) = pending.pop() {
            if footprints.requests_of(asker).count() != self.memo.requests(unit).len() {
                return false;
            }
            for (asset, number) in footprints.requests_of(asker).zip(self.memo.requests(unit)) {
                let unit = &self.memo.assets[number].unit;
                if pairing.record_of[asset] != unit.slot.map(|record| record as RecordIndex)
                    || !self.memo.records(unit).all(|record| paired.contains(&record))
                {
                    return false;
                }
                pending.extend(checked.insert(asset).then_some((asset, unit)));
            }
        }
        true
    }

    /// The calm nodes that are awake, by their slots' places in the snapshot.
    fn witnesses(&self) -> impl Iterator<Item = (Index, &Unit)> {
        self.awake.iter().enumerate().filter_map(|(place, node)| Some((place, self.calm_unit(node.index())?)))
    }

    fn unit(&self, node: usize) -> Option<&Unit> {
        Some(&self.memo.nodes[self.earlier[node]?.index()])
    }

    fn calm_unit(&self, node: usize) -> Option<&Unit> {
        self.unit(node).filter(|_| self.is_calm[node])
    }

    fn resting_unit(&self, node: usize) -> Option<&Unit> {
        self.unit(node).filter(|_| !self.is_awake[node])
    }

    /// For each node, what it was, if it rests.
    pub(super) fn resting_nodes(&self) -> impl Iterator<Item = Option<&Unit>> {
        (0..self.earlier.len()).map(|node| self.resting_unit(node))
    }

    pub(super) fn is_asset_resting(&self, number: usize) -> bool {
        !self.is_shown[number]
    }

    pub(super) fn resting_assets(&self) -> impl Iterator<Item = &Asset> {
        self.memo.assets.iter().zip(&self.is_shown).filter(|(_, is_shown)| !**is_shown).map(|(asset, _)| asset)
    }
}

/// Marks an asset, and those that it uses.
fn mark(memo: &Memo, asset: usize, marks: &mut [bool]) {
    if !std::mem::replace(&mut marks[asset], true) {
        memo.requests(&memo.assets[asset].unit).for_each(|used| mark(memo, used, marks));
    }
}
