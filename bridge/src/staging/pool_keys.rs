//! Which pool is a prototype's. It goes by where the prototype is, and follows it when it or a node above is renamed.

use std::collections::{BTreeMap, BTreeSet};

use resobridge_scene::grouping::{Instance, Prototype};
use resobridge_scene::{NodeId, Scene};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The pools of the prototypes that are in no instance, by their addresses. This is a stored format.
pub(crate) type Homes = BTreeMap<String, Home>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Home {
    pool: String,
    /// Whether the last sync had its prototype.
    is_present: bool,
}

pub(super) struct PoolKeys<'a> {
    homes: &'a mut Homes,
    /// The addresses whose prototypes have just gone, perhaps to another address.
    vacated: Vec<String>,
    addresses: BTreeSet<String>,
    /// The pools that have a home.
    housed: BTreeSet<String>,
}

impl<'a> PoolKeys<'a> {
    pub fn new(scene: &Scene, homes: &'a mut Homes) -> Self {
        let mut present = BTreeSet::new();
        let nodes = scene.has::<Prototype>().then(|| scene.nodes()).into_iter().flatten();
        for (id, _) in nodes.filter(|(_, node)| node.component::<Prototype>().is_some()) {
            if !is_in_instance(scene, id) {
                present.insert(address(scene, id, &present));
            }
        }
        let mut vacated = Vec::new();
        for (address, home) in homes.iter_mut() {
            let was_present = std::mem::replace(&mut home.is_present, present.contains(address));
            vacated.extend((was_present && !home.is_present).then(|| address.clone()));
        }
        let housed = homes.values().map(|home| home.pool.clone()).collect();
        Self { homes, vacated, addresses: BTreeSet::new(), housed }
    }

    /// `fits` says whether a pool's seats held this prototype's instances.
    pub fn key(&mut self, scene: &Scene, prototype: NodeId, fits: impl Fn(&str) -> bool) -> String {
        let own = address(scene, prototype, &self.addresses);
        self.addresses.insert(own.clone());
        if is_in_instance(scene, prototype) {
            return own;
        }
        if let Some(home) = self.homes.get(&own) {
            return home.pool.clone();
        }
        let former = self.vacated.iter().position(|address| fits(&self.homes[address].pool));
        let inherited = former.and_then(|place| self.homes.remove(&self.vacated.remove(place)));
        let pool = inherited.map_or_else(|| address(scene, prototype, &self.housed), |home| home.pool);
        self.housed.insert(pool.clone());
        self.homes.insert(own, Home { pool: pool.clone(), is_present: true });
        pool
    }
}

fn is_in_instance(scene: &Scene, prototype: NodeId) -> bool {
    scene.ancestors(prototype).any(|id| scene[id].component::<Instance>().is_some())
}

/// Goes by names up to the nearest node with a stable ID.
fn address(scene: &Scene, prototype: NodeId, taken: &BTreeSet<String>) -> String {
    let mut hash = 0;
    for id in scene.ancestors(prototype).filter(|&id| id != NodeId::ROOT) {
        hash = xxh3_64_with_seed(scene[id].stable_id.as_ref().unwrap_or(&scene[id].name).as_bytes(), hash);
        if scene[id].stable_id.is_some() {
            break;
        }
    }
    let mut addresses = (0..).map(|namesakes| format!("{:x}", hash.wrapping_add(namesakes) as u32));
    addresses.find(|address| !taken.contains(address)).unwrap_or_default()
}
