//! The choices that shape a scene in the world.

use resobridge_scene::avatar::Avatar;
use resobridge_scene::components::{MeshRenderer, SkinnedMeshRenderer};
use resobridge_scene::{Bounds, Diagnostic, Node, NodeId, Scene};
use serde::{Deserialize, Serialize};

use crate::staging::Pools;

/// A scene that is longer than this in any direction is taken for a place to walk in.
const LARGEST_PROP_METRES: f32 = 10.0;

/// What a scene is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Usage {
    /// Users walk on its geometry.
    World,
    /// Users pick it up.
    Prop,
}

/// Options that the world remembers, so that leaving one out later undoes nothing. Their JSON is a stored format.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SceneOptions {
    /// Without it, the scene's size decides on the first sync.
    pub usage: Option<Usage>,
    /// The slot to put the root under: an ID, or a path of names from the world's root.
    pub parent: Option<String>,
    /// The root's position.
    pub position: Option<[f32; 3]>,
    /// The root's scale.
    pub scale: Option<f32>,
    /// Larger images are scaled down to this many pixels on their longer side. 0 lifts the limit.
    pub max_texture_size: Option<u32>,
    /// What photometric light intensities are multiplied by. Without it, their size suggests one.
    pub exposure: Option<f32>,
    /// The material variant to show. An empty name stands for none.
    pub variant: Option<String>,
    /// The scene to read, for a package that holds several.
    pub entry: Option<String>,
    /// The animation clips to send, by name, or `all` or `none`. Without it, the first one.
    pub clips: Option<Vec<String>>,
    /// Whether the scene's sky and ambient light replace the whole world's. Without it, they are not sent.
    pub environment: Option<bool>,
    /// Storages to load as well. A first sync that names none loads all; one that names some loads only those.
    #[serde(skip)]
    pub load_storages: Vec<String>,
    /// Storages to take out of the world.
    #[serde(skip)]
    pub unload_storages: Vec<String>,
    /// The storages that are loaded. Without it, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) storages: Option<std::collections::BTreeSet<String>>,
    #[serde(skip_serializing_if = "Pools::is_empty")]
    pub(crate) pools: Pools,
}

impl SceneOptions {
    /// These options, with `remembered` ones where these say nothing.
    pub(crate) fn or(self, remembered: Self) -> Self {
        Self {
            usage: self.usage.or(remembered.usage),
            parent: self.parent.or(remembered.parent),
            position: self.position.or(remembered.position),
            scale: self.scale.or(remembered.scale),
            max_texture_size: self.max_texture_size.or(remembered.max_texture_size),
            exposure: self.exposure.or(remembered.exposure),
            variant: self.variant.or(remembered.variant),
            entry: self.entry.or(remembered.entry),
            clips: self.clips.or(remembered.clips),
            environment: self.environment.or(remembered.environment),
            load_storages: self.load_storages,
            unload_storages: self.unload_storages,
            storages: remembered.storages,
            pools: remembered.pools,
        }
    }

    /// Chooses a usage by size if none is set, and returns a note that says so. An empty scene, or a small one with
    /// parts that could not be read, is left undecided.
    pub(crate) fn settle_usage(&mut self, scene: &Scene) -> Option<Diagnostic> {
        if self.usage.is_some() {
            return None;
        }
        let metres = extent(scene) * self.scale.unwrap_or(1.0).abs();
        let is_large = metres > LARGEST_PROP_METRES;
        let is_avatar = |node: &Node| node.component::<Avatar>().is_some();
        if is_avatar(&scene[NodeId::ROOT]) || (!is_large && scene.nodes().any(|(_, node)| is_avatar(node))) {
            self.usage = Some(Usage::Prop);
            return None;
        }
        if metres == 0.0 || (!is_large && scene.nodes().any(|(_, node)| node.incomplete)) {
            return None;
        }
        let (usage, result, other) = if is_large {
            (Usage::World, "a world that users can walk on", "--as prop makes it grabbable instead")
        } else {
            (Usage::Prop, "a prop that users can grab", "--as world makes it walkable instead")
        };
        self.usage = Some(usage);
        let message = format!("the scene is {metres:.1} m across, so it is set up as {result}");
        Some(Diagnostic::note("usage-chosen", message).remedy(other))
    }
}

/// The longest side of the box around everything that is drawn.
fn extent(scene: &Scene) -> f32 {
    let mut root_from_node = Vec::with_capacity(scene.node_count());
    let mut boxes = Vec::new();
    for (_, node) in scene.nodes() {
        let matrix = node.parent().map_or_else(Default::default, |parent| {
            let root_from_parent: glam::Affine3A = root_from_node[parent.index()];
            root_from_parent * node.transform.matrix()
        });
        root_from_node.push(matrix);
        let skinned = node.components_of::<SkinnedMeshRenderer>().map(|skinned| &skinned.renderer);
        let renderers = node.components_of::<MeshRenderer>().chain(skinned);
        boxes.extend(renderers.filter_map(|renderer| renderer.mesh.bounds).map(|bounds| bounds.transformed(matrix)));
    }
    boxes.into_iter().reduce(Bounds::union).map_or(0.0, |bounds| bounds.size().max_element())
}
