//! Decides which of a scene's nodes the world holds: leaves out unloaded storages, and seats instances in their pools.
//!
//! Each prototype has a row of seats. A seat keeps its slots, whichever instance sits in it, because their stable ID is
//! the seat's. An empty seat holds an inactive copy of the prototype.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use resobridge_scene::grouping::{Instance, Prototype, Storage};
use resobridge_scene::{NodeId, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::SceneOptions;
use crate::error::{Error, Result};
use crate::snapshot::{Index, Snapshot};

/// For each prototype, who sits in each seat. This is a stored format.
pub(crate) type Pools = BTreeMap<String, Vec<Seat>>;

/// [`EMPTY`], or the hash of an instance's key, perhaps with [`NEEDS_RESET`].
pub(crate) type Seat = u32;

const EMPTY: Seat = 0;

/// The seat's slots may still hold edits made to its last instance. It is stored, so that a cut cannot lose it.
const NEEDS_RESET: Seat = 1 << 31;

pub(crate) struct Staged<'a> {
    pub scene: Cow<'a, Scene>,
    /// The source's ID for each node that is not in a pool, if any was left out.
    source_ids: Option<Vec<NodeId>>,
    /// Nodes from here on fill empty seats.
    first_pooled: usize,
    reused: Vec<NodeId>,
}

fn storages_of(scene: &Scene) -> BTreeSet<&str> {
    scene.nodes().filter_map(|(_, node)| Some(node.component::<Storage>()?.name.as_str())).collect()
}

/// Turns the wishes to load and unload storages into the set that the world is to remember.
pub(crate) fn settle_storages(options: &mut SceneOptions, scene: &Scene, has_copy: bool) -> Result<()> {
    let (load, unload) = (std::mem::take(&mut options.load_storages), std::mem::take(&mut options.unload_storages));
    if load.is_empty() && unload.is_empty() {
        return Ok(());
    }
    let known = storages_of(scene);
    let was_loaded = |name: &String| options.storages.as_ref().is_some_and(|loaded| loaded.contains(name));
    if let Some(name) = load.iter().chain(&unload).find(|name| !known.contains(name.as_str()) && !was_loaded(name)) {
        let hint = resobridge_schema::nearest(name, known.iter().copied());
        return Err(Error::BadTarget(format!("the scene has no storage {name:?}{hint}; it has {known:?}")));
    }
    if !has_copy && !unload.is_empty() {
        return Err(Error::NotInWorld { others: Vec::new() });
    }
    if options.storages.is_some() || !has_copy || !unload.is_empty() {
        let all = || known.iter().filter(|_| has_copy).map(|name| (*name).to_owned()).collect();
        let loaded = options.storages.get_or_insert_with(all);
        loaded.extend(load);
        loaded.retain(|name| !unload.contains(name));
    }
    Ok(())
}

impl<'a> Staged<'a> {
    /// Also brings the pools in `options` up to date.
    pub fn new(source: &'a Scene, options: &mut SceneOptions) -> Self {
        let (mut scene, mut source_ids) = (Cow::Borrowed(source), None);
        if let Some(loaded) = &options.storages {
            let is_unloaded =
                |id: NodeId| source[id].component().is_some_and(|own: &Storage| !loaded.contains(&own.name));
            let (smaller, ids) = source.without(is_unloaded);
            (scene, source_ids) = (Cow::Owned(smaller), Some(ids));
        }
        let mut staged = Self { first_pooled: scene.node_count(), scene, source_ids, reused: Vec::new() };
        let before = std::mem::take(&mut options.pools);
        if staged.scene.nodes().any(|(_, node)| node.component::<Prototype>().is_some()) {
            options.pools = staged.seat_instances(&before);
        }
        // A source that cannot be read must not cost its prototypes their seats.
        if source.nodes().any(|(_, node)| node.incomplete) {
            options.pools = before.into_iter().chain(std::mem::take(&mut options.pools)).collect();
        }
        staged
    }

    /// The source's node behind the node at `index`.
    pub fn source_ids(&self) -> Vec<NodeId> {
        let own = || self.scene.nodes().map(|(id, _)| id).take(self.first_pooled).collect();
        self.source_ids.clone().unwrap_or_else(own)
    }

    /// The objects whose in-world edits belong to an instance that has gone.
    pub fn objects_to_reset(&self, snapshot: &Snapshot) -> Vec<Index> {
        let nodes: FxHashSet<Index> =
            self.reused.iter().flat_map(|&top| self.scene.subtree(top)).map(NodeId::index).collect();
        let candidates = if nodes.is_empty() { 0..0 } else { 0..snapshot.objects.len() };
        candidates.filter(|&index| nodes.contains(&snapshot.owner(index))).collect()
    }

    /// Goes from the top down, so that a nested prototype is known by the seat that it is in.
    fn seat_instances(&mut self, before: &Pools) -> Pools {
        let scene = self.scene.to_mut();
        let (mut pools, mut instances) = (Pools::new(), FxHashMap::<NodeId, Vec<NodeId>>::default());
        let enlist = |scene: &Scene, id: NodeId, instances: &mut FxHashMap<NodeId, Vec<NodeId>>| {
            scene[id]
                .component::<Instance>()
                .into_iter()
                .for_each(|own| instances.entry(own.prototype).or_default().push(id));
        };
        scene.nodes().for_each(|(id, _)| enlist(scene, id, &mut instances));
        let mut pending = vec![NodeId::ROOT];
        while let Some(parent) = pending.pop() {
            let is_prototype = |&id: &NodeId| scene[id].component::<Prototype>().is_some();
            for prototype in scene[parent].children().iter().copied().filter(is_prototype).collect::<Vec<_>>() {
                let key = pool_key(scene, prototype, &pools);
                let waiting = instances.remove(&prototype).unwrap_or_default();
                let seats = assign(scene, &waiting, before.get(&key).map_or(&[], Vec::as_slice));
                for (number, &(seat, instance)) in seats.iter().enumerate() {
                    let top = instance.unwrap_or_else(|| {
                        let (top, copies) = scene.instantiate(prototype, "");
                        copies.values().filter(|&&id| id != top).for_each(|&id| enlist(scene, id, &mut instances));
                        scene[top].active = false;
                        scene[top].name.push_str(" (pooled)");
                        top
                    });
                    scene[top].stable_id = Some(format!("seat {number} of {key}"));
                    self.reused.extend((seat & NEEDS_RESET != 0).then_some(top));
                }
                pools.insert(key, seats.into_iter().map(|(seat, _)| seat).collect());
            }
            pending.extend(scene[parent].children().iter().rev());
        }
        pools
    }
}

/// Goes by names up to the nearest node with a stable ID.
fn pool_key(scene: &Scene, prototype: NodeId, taken: &Pools) -> String {
    let mut hash = 0;
    for id in scene.ancestors(prototype).filter(|&id| id != NodeId::ROOT) {
        hash = xxh3_64_with_seed(scene[id].stable_id.as_ref().unwrap_or(&scene[id].name).as_bytes(), hash);
        if scene[id].stable_id.is_some() {
            break;
        }
    }
    let mut keys = (0..).map(|namesakes| format!("{:x}", hash.wrapping_add(namesakes) as u32));
    keys.find(|key| !taken.contains_key(key)).unwrap_or_default()
}

/// Instances keep their seats. A newcomer takes the first empty one, or a new one.
fn assign(scene: &Scene, instances: &[NodeId], before: &[Seat]) -> Vec<(Seat, Option<NodeId>)> {
    let mut seats = vec![(EMPTY, None); before.len()];
    let mut places: FxHashMap<Seat, usize> =
        before.iter().enumerate().map(|(place, seat)| (seat & !NEEDS_RESET, place)).collect();
    let mut newcomers = Vec::new();
    for &id in instances {
        let key = scene[id].component::<Instance>().map_or("", |instance| &instance.key);
        let occupant = (xxh3_64(key.as_bytes()) as Seat & !NEEDS_RESET).max(1);
        match places.remove(&occupant) {
            Some(place) => seats[place] = (before[place], Some(id)),
            None => newcomers.push((occupant, id)),
        }
    }
    let mut newcomers = newcomers.into_iter();
    for (seat, &old) in seats.iter_mut().zip(before).filter(|((_, instance), _)| instance.is_none()) {
        *seat = match newcomers.next() {
            Some((occupant, id)) => (occupant | NEEDS_RESET, Some(id)),
            // A user may have switched the instance on in the world, after the source had it off.
            None if old != EMPTY => (EMPTY | NEEDS_RESET, None),
            None => (EMPTY, None),
        };
    }
    seats.extend(newcomers.map(|(occupant, id)| (occupant, Some(id))));
    seats
}

/// Notes that every reused seat has been reset. Returns whether there was one.
pub(crate) fn finish_resets(pools: &mut Pools) -> bool {
    let waiting = pools.values_mut().flatten().filter(|seat| **seat & NEEDS_RESET != 0);
    waiting.map(|seat| *seat &= !NEEDS_RESET).count() > 0
}
