//! The probes. Each checks one thing that the product relies on, with requests such as a sync sends.

mod attic;
mod batches;
mod drives;
mod hierarchy;
mod imports;
mod members;
mod recipes;
mod references;
mod sync;
mod turns;
mod types;

use std::pin::Pin;

use crate::bench::Bench;
use crate::finding::Finding;
pub use types::checked_types;

pub(crate) struct Assumption {
    pub name: &'static str,
    pub assumed: &'static str,
    pub affects: &'static str,
    /// Whether sending, updating and unloading a textured model fails without it.
    pub basic: bool,
}

type Run = for<'a> fn(&'a Bench<'a>) -> Pin<Box<dyn Future<Output = Finding> + 'a>>;

pub(crate) struct Probe {
    pub assumption: Assumption,
    pub run: Run,
}

impl Probe {
    const fn new(name: &'static str, assumed: &'static str, affects: &'static str, run: Run) -> Self {
        Self { assumption: Assumption { name, assumed, affects, basic: false }, run }
    }

    const fn basic(mut self) -> Self {
        self.assumption.basic = true;
        self
    }
}

pub(crate) const SYNC: &str = "sync";
pub(crate) const RECIPES: &str = "recipes";

pub(crate) const CONNECTION: Assumption =
    Assumption { name: "connection", assumed: "the world answers at its address", affects: "everything", basic: true };

pub(crate) const LEFTOVERS: Assumption = Assumption {
    name: "leftovers",
    assumed: "a slot left by a doctor that was killed can be removed",
    affects: "nothing but tidiness; such a slot is not saved with the world",
    basic: false,
};

pub(crate) const CLEAN_UP: Assumption = Assumption {
    name: "clean-up",
    assumed: "the doctor's temporary slot can be removed",
    affects: "removing anything; the next doctor tries again, or delete \"resobridge doctor …\" under Root",
    basic: true,
};

/// In the order in which they run.
pub(crate) fn probes() -> impl Iterator<Item = &'static Probe> {
    let groups = [
        types::PROBES,
        batches::PROBES,
        hierarchy::PROBES,
        attic::PROBES,
        members::PROBES,
        references::PROBES,
        turns::PROBES,
        imports::PROBES,
        drives::PROBES,
        sync::PROBES,
        recipes::PROBES,
    ];
    groups.into_iter().flatten()
}

/// The name of each row of a report.
pub fn probe_names() -> Vec<&'static str> {
    let own = probes().map(|probe| probe.assumption.name);
    [CONNECTION.name, LEFTOVERS.name].into_iter().chain(own).chain([CLEAN_UP.name]).collect()
}
