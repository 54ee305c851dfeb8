//! Facts that take the whole scene to work out, but of which a converter reads only its own node's.

use std::any::Any;
use std::sync::Arc;

use resobridge_scene::{NodeId, Scene};

use super::Context;

/// Those that converters have asked for, as they are in one scene.
#[derive(Clone, Default)]
pub(crate) struct NodeFacts(Vec<Arc<dyn AnyFact>>);

struct Fact<T> {
    work_out: fn(&Scene) -> Vec<T>,
    values: Vec<T>,
}

/// For each node of a scene, the one that it was in an earlier scene.
type Earlier<'a> = &'a [Option<NodeId>];

trait AnyFact: Any + Send + Sync {
    fn again(&self, scene: &Scene, earlier: Earlier<'_>, is_same: &mut [bool]) -> Arc<dyn AnyFact>;
}

impl<T: PartialEq + Send + Sync + 'static> AnyFact for Fact<T> {
    fn again(&self, scene: &Scene, earlier: Earlier<'_>, is_same: &mut [bool]) -> Arc<dyn AnyFact> {
        let values = (self.work_out)(scene);
        for (node, (earlier, is_same)) in earlier.iter().zip(is_same).enumerate() {
            *is_same &= earlier.is_some_and(|earlier| values.get(node) == self.values.get(earlier.index()));
        }
        Arc::new(Self { work_out: self.work_out, values })
    }
}

impl NodeFacts {
    /// The same facts about a later scene. Clears `is_same` for each node of which one differs. `None` after a panic.
    pub fn again(&self, scene: &Scene, earlier: Earlier<'_>, is_same: &mut [bool]) -> Option<Self> {
        let work_out = || Self(self.0.iter().map(|fact| fact.again(scene, earlier, is_same)).collect());
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work_out)).ok()
    }

    fn find<T: 'static>(&self) -> Option<&Fact<T>> {
        self.0.iter().find_map(|fact| (&**fact as &dyn Any).downcast_ref())
    }
}

impl Context<'_> {
    /// A fact about this node that takes the whole scene to work out, such as whether it is below a vehicle.
    ///
    /// `work_out` runs once per pass, and gives a value for each node in the scene's order. The type names the fact, so
    /// use one of your own. Unlike [`scene_fact`](Self::scene_fact), this does not make the converter run after every
    /// save, but only when its node's value changes.
    pub fn node_fact<T: Clone + PartialEq + Send + Sync + 'static>(&mut self, work_out: fn(&Scene) -> Vec<T>) -> T {
        self.note_own_node_read();
        let (facts, node) = (&mut self.builder.footprints.facts, self.node.index());
        if let Some(known) = facts.find::<T>() {
            return known.values[node].clone();
        }
        let values = work_out(self.inputs.scene);
        let own = values[node].clone();
        facts.0.push(Arc::new(Fact { work_out, values }));
        own
    }
}
