//! Seats instances in their pools.
//!
//! Each prototype has a row of seats. A seat keeps its slots, whichever instance sits in it, because their stable ID is
//! the seat's. An empty seat holds an inactive copy of the prototype.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;

use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{Editor, NodeId, Scene};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::pool_keys::PoolKeys;
use super::sent::{Place, place_of};
use super::{Memory, storages};
use crate::{ConvertError, PassContext, Phase, ScenePass};

/// For each prototype, who sits in each seat. This is a stored format.
pub(crate) type Pools = BTreeMap<String, Vec<Seat>>;

/// [`EMPTY`], or the hash of an instance's key, perhaps with [`NEEDS_RESET`].
pub(crate) type Seat = u32;

const EMPTY: Seat = 0;

/// The seat's slots may still hold edits made to its last instance. It is stored, so that a cut cannot lose it.
const NEEDS_RESET: Seat = 1 << 31;

pub(super) struct SeatInstances;

impl ScenePass for SeatInstances {
    fn name(&self) -> &str {
        "pools"
    }

    fn phase(&self) -> Phase {
        Phase::Staging
    }

    fn after(&self) -> Vec<&str> {
        vec![storages::PASS_NAME]
    }

    /// The pool of a prototype that is absent stays as it is, so that its instances find their seats when it returns.
    fn run(&self, scene: &mut Editor<'_>, context: &mut PassContext<'_>) -> Result<(), ConvertError> {
        let memory = &mut *context.memory;
        let mut homes = std::mem::take(&mut memory.pool_homes);
        let keys = PoolKeys::new(scene, &mut homes);
        if scene.has::<Prototype>() {
            let pools = seat_instances(scene, keys, memory);
            memory.pools.extend(pools);
        }
        memory.pool_homes = homes;
        Ok(())
    }
}

/// Goes from the top down, so that a nested prototype is known by the seat that it is in.
fn seat_instances(scene: &mut Editor<'_>, mut keys: PoolKeys<'_>, memory: &mut Memory) -> Pools {
    let (mut pools, mut instances) = (Pools::new(), FxHashMap::<NodeId, Vec<NodeId>>::default());
    let enlist = |scene: &Scene, id: NodeId, instances: &mut FxHashMap<NodeId, Vec<NodeId>>| {
        if let Some(own) = scene[id].component::<Instance>() {
            instances.entry(own.prototype).or_default().push(id);
        }
    };
    Scene::nodes(scene).for_each(|(id, _)| enlist(scene, id, &mut instances));
    let mut pending = vec![NodeId::ROOT];
    while let Some(parent) = pending.pop() {
        let is_prototype = |&id: &NodeId| scene[id].component::<Prototype>().is_some();
        for prototype in scene.children(parent).filter(is_prototype).collect::<Vec<_>>() {
            let waiting = instances.remove(&prototype).unwrap_or_default();
            let key = keys.key(scene, prototype, |pool| have_sat_in(pool, scene, &waiting, memory));
            let stable_id = |number: usize| seat_id(&key, number);
            let before = memory.pools.get(&key).map_or(&[][..], Vec::as_slice);
            let places: Vec<_> = (0..before.len()).map(|number| memory.sent.place(&stable_id(number))).collect();
            let seats = assign(scene, &waiting, before, &places);
            for (number, &(seat, instance)) in seats.iter().enumerate() {
                let top = instance.unwrap_or_else(|| {
                    let (top, copies) = scene.instantiate(prototype, "");
                    copies.values().filter(|&&id| id != top).for_each(|&id| enlist(scene, id, &mut instances));
                    scene[top].active = false;
                    scene[top].name.push_str(" (pooled)");
                    top
                });
                scene[top].stable_id = Some(stable_id(number));
                memory.reused_seats.extend((seat & NEEDS_RESET != 0).then(|| stable_id(number)));
            }
            pools.insert(key, seats.into_iter().map(|(seat, _)| seat).collect());
        }
        pending.extend(scene.children(parent).rev());
    }
    pools
}

fn seat_id(pool: &str, number: usize) -> String {
    format!("seat {number} of {pool}")
}

fn occupant(key: &str) -> Seat {
    (xxh3_64(key.as_bytes()) as Seat & !NEEDS_RESET).max(1)
}

/// Whether most of these instances stand where one in `pool` did.
fn have_sat_in(pool: &str, scene: &Scene, instances: &[NodeId], memory: &Memory) -> bool {
    let seats = memory.pools.get(pool).into_iter().flatten().enumerate();
    let taken = seats.filter(|(_, seat)| **seat & !NEEDS_RESET != EMPTY);
    let places: FxHashSet<&Place> = taken.filter_map(|(number, _)| memory.sent.place(&seat_id(pool, number))).collect();
    2 * instances.iter().filter(|&&id| places.contains(&place_of(&scene[id]))).count() > instances.len()
}

/// An instance without a seat so far.
struct Standing<'a> {
    id: NodeId,
    occupant: Seat,
    place: Place,
    /// The name that it goes by, if it has no key of its own.
    name: Option<&'a str>,
}

/// One pool while its instances find the seats that they had.
struct Row<'a> {
    before: &'a [Seat],
    seats: Vec<(Seat, Option<NodeId>)>,
    standing: Vec<Standing<'a>>,
}

impl<'a> Row<'a> {
    /// Gives each standing instance the first free seat whose last occupant has the same mark.
    fn seat_by<K: Eq + Hash>(
        &mut self,
        of_seat: impl Fn(usize, Seat) -> Option<K>,
        of_instance: impl Fn(&Standing<'a>) -> Option<K>,
    ) {
        let mut free = FxHashMap::<K, VecDeque<usize>>::default();
        for (number, seat) in self.before.iter().map(|seat| seat & !NEEDS_RESET).enumerate() {
            if let Some(mark) = of_seat(number, seat).filter(|_| seat != EMPTY && self.seats[number].1.is_none()) {
                free.entry(mark).or_default().push_back(number);
            }
        }
        self.standing.retain(|instance| {
            let Some(number) = of_instance(instance).and_then(|mark| free.get_mut(&mark)?.pop_front()) else {
                return true;
            };
            self.seats[number] = (instance.occupant | self.before[number] & NEEDS_RESET, Some(instance.id));
            false
        });
    }
}

/// Instances keep their seats, also when they are renamed. A newcomer takes the first empty one, or a new one.
fn assign(
    scene: &Scene,
    instances: &[NodeId],
    before: &[Seat],
    places: &[Option<&Place>],
) -> Vec<(Seat, Option<NodeId>)> {
    let stand = |&id: &NodeId| {
        let own = scene[id].component::<Instance>()?;
        Some(Standing { id, occupant: occupant(&own.key), place: place_of(&scene[id]), name: own.name() })
    };
    let standing: Vec<Standing<'_>> = instances.iter().filter_map(stand).collect();
    let by_name = |name: &str, number: usize| occupant(&Instance::named(NodeId::ROOT, name, number).key);
    let former = before.iter().map(|seat| seat & !NEEDS_RESET);
    let known: FxHashSet<Seat> = former.chain(standing.iter().map(|instance| instance.occupant)).collect();
    // Namesakes are numbered, so one's key shifts when another is renamed. Where they stand says more.
    let has_namesakes = |instance: &Standing<'_>| instance.name.is_some_and(|name| known.contains(&by_name(name, 2)));

    let mut row = Row { before, seats: vec![(EMPTY, None); before.len()], standing };
    let (key_of, place_of) = (|_, seat| Some(seat), |number: usize, _| places[number].cloned());
    row.seat_by(key_of, |instance| Some(instance.occupant).filter(|_| !has_namesakes(instance)));
    row.seat_by(
        |number, seat| Some((seat, places[number]?.clone())),
        |instance| Some((instance.occupant, instance.place.clone())),
    );
    row.seat_by(place_of, |instance| instance.name.map(|_| instance.place.clone()));
    row.seat_by(key_of, |instance| Some(instance.occupant));
    // One that has been given a key of its own went by its name until now.
    row.seat_by(key_of, |instance| instance.name.is_none().then(|| by_name(&scene[instance.id].name, 1)));

    let Row { mut seats, standing, .. } = row;
    let mut newcomers = standing.into_iter();
    for (seat, &old) in seats.iter_mut().zip(before).filter(|((_, instance), _)| instance.is_none()) {
        *seat = match newcomers.next() {
            Some(newcomer) => (newcomer.occupant | NEEDS_RESET, Some(newcomer.id)),
            // A user may have switched the instance on in the world, after the source had it off.
            None if old != EMPTY => (EMPTY | NEEDS_RESET, None),
            None => (EMPTY, None),
        };
    }
    seats.extend(newcomers.map(|newcomer| (newcomer.occupant, Some(newcomer.id))));
    seats
}

/// Notes that every reused seat has been reset. Returns whether there was one.
pub(crate) fn finish_resets(pools: &mut Pools) -> bool {
    let waiting = pools.values_mut().flatten().filter(|seat| **seat & NEEDS_RESET != 0);
    waiting.map(|seat| *seat &= !NEEDS_RESET).count() > 0
}
