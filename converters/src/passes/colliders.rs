//! Decides which meshes get a collider made for them, and marks the node of each that does not.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use resobridge_bridge::{ConvertError, PassContext, Phase, Rank, ScenePass, register_scene_pass};
use resobridge_scene::components::{Collider, MeshColliders};
use resobridge_scene::grouping::Prototype;
use resobridge_scene::{Editor, Node, NodeId, Scene};

use crate::grabbable::{Grip, survey};
use crate::mesh_renderer::has_mesh;

struct ChooseColliders;

register_scene_pass!(ChooseColliders, Rank::BuiltIn);

/// What the nearest node that says anything says of the meshes on and below it.
#[derive(Clone, Copy)]
enum Wish {
    Nothing,
    Marked(MeshColliders),
    /// A collider was added to stand for them.
    Covered,
}

impl ScenePass for ChooseColliders {
    fn name(&self) -> &str {
        "colliders"
    }

    fn phase(&self) -> Phase {
        Phase::Late
    }

    fn run(&self, scene: &mut Editor<'_>, _: &mut PassContext<'_>) -> Result<(), ConvertError> {
        for (id, mark) in corrections(scene) {
            scene[id].take::<MeshColliders>();
            scene[id].add(mark);
        }
        Ok(())
    }
}

/// The nodes with a mesh whose own mark does not say what is decided. For the converter, no mark means on.
fn corrections(scene: &Scene) -> Vec<(NodeId, MeshColliders)> {
    if !scene.has::<Collider>() && !scene.has::<MeshColliders>() {
        return Vec::new();
    }
    let (equipped, grips) = (sources_with_colliders(scene), survey(scene));
    // Comparing paths is slow, and neighbours mostly have one source.
    let mut last: Option<(&Node, bool)> = None;
    let (mut wishes, mut corrections) = (Vec::<Wish>::with_capacity(scene.node_count()), Vec::new());
    for (id, node) in scene.nodes() {
        let mark = node.component::<MeshColliders>().copied();
        let stands_for_those_below = !has_mesh(node) && solid(node).any(|collider| collider.is_added);
        let wish = match mark {
            Some(mark) => Wish::Marked(mark),
            None if stands_for_those_below => Wish::Covered,
            None => node.parent().map_or(Wish::Nothing, |parent| wishes[parent.index()]),
        };
        wishes.push(wish);
        let gets_one = match wish {
            _ if !has_mesh(node) => continue,
            _ if solid(node).next().is_some() => false,
            Wish::Marked(mark) => mark == MeshColliders::On,
            // Without one, nobody could pick it up.
            _ if grips.holders_grip(id) == Some(Grip::Mesh) => true,
            Wish::Covered => false,
            Wish::Nothing => {
                last.take_if(|(other, _)| !have_one_source(other, node));
                !last.get_or_insert_with(|| (node, equipped.contains(&node.source.as_deref()))).1
            }
        };
        if gets_one == (mark == Some(MeshColliders::Off)) {
            corrections.push((id, if gets_one { MeshColliders::On } else { MeshColliders::Off }));
        }
    }
    corrections
}

fn have_one_source(first: &Node, second: &Node) -> bool {
    first.source.as_ref().map(Arc::as_ptr) == second.source.as_ref().map(Arc::as_ptr) || first.source == second.source
}

fn solid(node: &Node) -> impl Iterator<Item = &Collider> {
    node.components_of::<Collider>().filter(|collider| !collider.is_trigger)
}

/// The sources whose makers have said what is solid, by a collider that is switched on. Switching off a whole instance
/// or keeping it as a prototype changes nothing in that.
fn sources_with_colliders(scene: &Scene) -> BTreeSet<Option<&Path>> {
    let (mut is_on, mut sources) = (Vec::<bool>::with_capacity(scene.node_count()), BTreeSet::new());
    let mut last = None;
    for (_, node) in scene.nodes() {
        let parent = node.parent().filter(|&parent| have_one_source(&scene[parent], node));
        let is_active = node.active || node.component::<Prototype>().is_some();
        let is_node_on = parent.is_none_or(|parent| is_active && is_on[parent.index()]);
        is_on.push(is_node_on);
        let is_known = last.is_some_and(|last| have_one_source(last, node));
        if is_node_on && !is_known && solid(node).any(|collider| collider.enabled && !collider.is_added) {
            sources.insert(node.source.as_deref());
            last = Some(node);
        }
    }
    sources
}
