//! World or prop: the user's choice holds, and any other follows the scene.

use glam::Affine3A;
use resobridge_scene::avatar::Avatar;
use resobridge_scene::behaviour::Teleporter;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer, SpawnPoint, Terrain};
use resobridge_scene::{Bounds, Diagnostic, Node, NodeId, Scene};
use serde::{Deserialize, Serialize};

use super::sent::SentNodes;
use crate::{SceneOptions, Usage};

/// A scene that is longer than this in any direction is taken for a place to walk in.
const LARGEST_PROP_METRES: f32 = 10.0;

/// Who chose a scene's usage. This is a stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Chooser {
    #[default]
    User,
    Scene,
    /// The markers of release 0.1 do not say.
    Unknown,
}

impl Chooser {
    pub fn unknown() -> Self {
        Self::Unknown
    }
}

pub(super) fn is_of_unknown_origin(options: &SceneOptions) -> bool {
    options.usage.is_some() && options.usage_chosen_by == Chooser::Unknown
}

/// Returns a note if it has made or changed the choice. An empty scene decides nothing, and one with parts that could
/// not be read is not taken for a prop, since what is missing may be the floor.
pub(super) fn settle(options: &mut SceneOptions, scene: &Scene, sent: &SentNodes) -> Option<Diagnostic> {
    let scale = options.scale.unwrap_or(1.0).abs();
    let is_incomplete = || scene.nodes().any(|(_, node)| node.incomplete || node.unreliable);
    if is_of_unknown_origin(options) {
        if is_incomplete() {
            return None;
        }
        // That release went by size alone, so a choice that does not fit what it sent was the user's.
        let was_large = extent(scene, |node| sent.has(node), f32::INFINITY) * scale > LARGEST_PROP_METRES;
        let by_size = if was_large && !is_avatar(scene) { Usage::World } else { Usage::Prop };
        options.usage_chosen_by = if options.usage == Some(by_size) { Chooser::Scene } else { Chooser::User };
    }
    if options.usage.is_some() && options.usage_chosen_by == Chooser::User {
        return None;
    }
    // How large a world is only matters to the note, which one that was a world before does not get.
    let is_world = options.usage == Some(Usage::World);
    let enough = if is_world && !is_avatar(scene) { LARGEST_PROP_METRES / scale * 2.0 } else { f32::INFINITY };
    let metres = extent(scene, |_| true, enough) * scale;
    let size = || Some(format!("is {metres:.1} m across"));
    let (usage, reason) = if scene.has::<SpawnPoint>() {
        (Usage::World, Some("has a spawn point".to_owned()))
    } else if scene.has::<Terrain>() {
        (Usage::World, Some("has a terrain".to_owned()))
    } else if scene.has::<Teleporter>() {
        (Usage::World, Some("has a teleporter".to_owned()))
    } else if metres > LARGEST_PROP_METRES && !is_avatar(scene) {
        (Usage::World, size())
    } else if scene.has::<Avatar>() && !(options.usage.is_some() && is_incomplete()) {
        (Usage::Prop, None)
    } else if metres == 0.0 || is_incomplete() {
        return None;
    } else {
        (Usage::Prop, size())
    };
    options.usage_chosen_by = Chooser::Scene;
    let is_new = options.usage.replace(usage) != Some(usage);
    let (result, other) = match usage {
        Usage::World => ("a world that users can walk on", "--as prop makes it grabbable instead"),
        Usage::Prop => ("a prop that users can grab", "--as world makes it walkable instead"),
    };
    let message = format!("the scene {}, so it is set up as {result}", reason.filter(|_| is_new)?);
    Some(Diagnostic::note("usage-chosen", message).remedy(other))
}

fn is_avatar(scene: &Scene) -> bool {
    scene[NodeId::ROOT].component::<Avatar>().is_some()
}

/// The longest side of the box around everything that is drawn, but for what is on or below a node that does not count.
/// It stops measuring at more than `enough`.
fn extent(scene: &Scene, counts: impl Fn(&Node) -> bool, enough: f32) -> f32 {
    let mut root_from_node: Vec<Option<Affine3A>> = Vec::with_capacity(scene.node_count());
    let mut all: Option<Bounds> = None;
    let longest = |all: Option<Bounds>| all.map_or(0.0, |bounds| bounds.size().max_element());
    for (_, node) in scene.nodes() {
        let matrix = match node.parent() {
            Some(parent) => {
                root_from_node[parent.index()].filter(|_| counts(node)).map(|above| above * node.transform.matrix())
            }
            None => Some(Affine3A::IDENTITY),
        };
        root_from_node.push(matrix);
        let skinned = node.components_of::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
        let renderers = node.components_of::<MeshRenderer>().chain(skinned);
        let boxes = renderers.filter_map(|renderer| Some(renderer.mesh.bounds?.transformed(matrix?)));
        all = all.into_iter().chain(boxes).reduce(Bounds::union);
        if longest(all) > enough {
            break;
        }
    }
    longest(all)
}
