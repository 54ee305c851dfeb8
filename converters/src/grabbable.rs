//! A grabbable node gets a `Grabbable` and an `ObjectRoot`. The colliders on and below it do not stop users.

use std::sync::Arc;

use resobridge_bindings::engine::{self, ObjectRoot};
use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Usage, register_component_converter};
use resobridge_scene::components::{Collider, Grabbable, MeshColliders};
use resobridge_scene::{Diagnostic, Node, NodeId, Scene};

use crate::mesh_renderer::has_mesh;

struct GrabbableConverter;

register_component_converter!(GrabbableConverter, Rank::BuiltIn);

impl ComponentConverter for GrabbableConverter {
    type Source = Grabbable;

    fn name(&self) -> &str {
        "grabbable"
    }

    fn convert(&self, source: &Grabbable, context: &mut Context<'_>) -> Result<(), ConvertError> {
        // A prop's root is grabbable already.
        if context.node().parent().is_some() || context.usage() != Usage::Prop {
            context.add("grabbable", engine::Grabbable::new().enabled(source.enabled).scalable(source.scalable));
            context.add("object-root", ObjectRoot::new());
        }
        if context.node_fact(|scene| survey(scene).0.iter().map(|facts| facts.grip).collect()) == Grip::Nothing {
            let message = "it has neither a solid mesh nor a collider, so hands and lasers pass through it";
            context.report(Diagnostic::warning("nothing-to-grab", message).remedy("give it a collider"));
        }
        Ok(())
    }
}

/// The best thing to take hold of on or below a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grip {
    Nothing,
    Mesh,
    Collider,
}

#[derive(Clone, Copy)]
struct Facts {
    grip: Grip,
    /// The nearest grabbable node at or above this one.
    holder: Option<NodeId>,
}

#[derive(Clone)]
pub struct Survey(Arc<[Facts]>);

impl Survey {
    /// What the grabbable that `node` is part of can be held by, if it is part of one.
    pub fn holders_grip(&self, node: NodeId) -> Option<Grip> {
        self.0[node.index()].holder.map(|holder| self.0[holder.index()].grip)
    }
}

#[derive(Clone, PartialEq)]
struct IsHeld(bool);

/// Whether the node being converted is part of something grabbable.
pub fn is_held(context: &mut Context<'_>) -> bool {
    let work_out = |scene: &Scene| {
        if !scene.has::<Grabbable>() {
            return vec![IsHeld(false); scene.node_count()];
        }
        survey(scene).0.iter().map(|facts| IsHeld(facts.holder.is_some())).collect()
    };
    context.node_fact(work_out).0
}

pub fn survey(scene: &Scene) -> Survey {
    let mut facts: Vec<Facts> = Vec::with_capacity(scene.node_count());
    for (id, node) in scene.nodes() {
        let above = node.parent().and_then(|parent| facts[parent.index()].holder);
        facts.push(Facts { grip: own_grip(node), holder: node.component::<Grabbable>().map(|_| id).or(above) });
    }
    for (id, parent) in scene.nodes().rev().filter_map(|(id, node)| Some((id, node.parent()?))) {
        facts[parent.index()].grip = facts[parent.index()].grip.max(facts[id.index()].grip);
    }
    Survey(facts.into())
}

fn own_grip(node: &Node) -> Grip {
    if node.component::<Collider>().is_some() {
        Grip::Collider
    } else if has_mesh(node) && node.component() != Some(&MeshColliders::Off) {
        Grip::Mesh
    } else {
        Grip::Nothing
    }
}
