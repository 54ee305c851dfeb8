//! What holds for the scene as a whole, and changes the meaning of its components.

use resobridge_scene::NodeId;

use crate::hierarchy::Tree;
use crate::prefab::Expanded;
use crate::settings::ProjectSettings;

const LAYERS: usize = 32;
const PLAYER_LOCAL: usize = 10;
const MIRROR_REFLECTION: usize = 18;
/// VRChat sets the collisions of the layers below this, whatever the project says.
const FIRST_USER_LAYER: usize = 22;
/// UI, both player layers, UiMenu, both pickup layers, both stereo layers, Walkthrough and InternalUI.
const WALKED_THROUGH: [usize; 10] = [5, 9, 10, 12, 13, 14, 15, 16, 17, 19];
/// A scene for trying an avatar has a floor and a few props. From this many meshes on, it is a place.
const MESHES_OF_A_WORLD: usize = 10;

pub(super) struct Stage {
    /// A place to visit, whose humanoids are not meant to be worn.
    pub is_world: bool,
    pub has_linear_intensity: bool,
    is_vrchat: bool,
    /// A bit for each layer that stops the player.
    solid_layers: u32,
    /// How many renderers each layer has.
    renderers: [usize; LAYERS],
}

impl Stage {
    pub fn survey(expanded: &Expanded, tree: &Tree, settings: &ProjectSettings) -> Self {
        let (mut has_descriptor, mut has_terrain, mut has_avatar) = (false, false, false);
        let (mut renderers, mut still_meshes, mut is_animated) = ([0; LAYERS], 0, Vec::<bool>::new());
        for (id, node) in tree.scene.nodes() {
            let objects = || tree.components[id.index()].iter().map(|object| &expanded.objects[*object]);
            let animated = node.parent().is_some_and(|parent| is_animated[parent.index()])
                || objects().any(|object| object.class == "Animator");
            is_animated.push(animated);
            for object in objects() {
                let (class, script) = (object.class.as_str(), object.well_known_script());
                has_descriptor |= script == Some("VRCSceneDescriptor");
                has_avatar |= script == Some("VRCAvatarDescriptor");
                has_terrain |= class == "Terrain";
                still_meshes += usize::from(class == "MeshRenderer" && !animated);
                if matches!(class, "MeshRenderer" | "SkinnedMeshRenderer" | "Terrain") {
                    renderers[tree.layer(id)] += 1;
                }
            }
        }
        let is_vrchat = has_descriptor
            || settings.layer_names.get(MIRROR_REFLECTION).is_some_and(|name| name == "MirrorReflection");
        // VRChat's projects are set to linear intensity, which a package cannot say.
        let is_linear = settings.has_linear_intensity.unwrap_or(has_descriptor || has_avatar);
        Self {
            is_world: has_descriptor || has_terrain || still_meshes >= MESHES_OF_A_WORLD,
            has_linear_intensity: is_linear && !settings.is_gamma,
            is_vrchat,
            solid_layers: if is_vrchat { solid_in_vrchat(settings) } else { solid_elsewhere(settings) },
            renderers,
        }
    }

    pub fn stops_players(&self, layer: usize) -> bool {
        self.solid_layers & 1 << layer != 0
    }

    pub fn is_only_in_mirrors(&self, layer: usize) -> bool {
        self.is_vrchat && layer == MIRROR_REFLECTION
    }

    /// The share of the scene's renderers that are on the layers of `mask`. Without any, the default layer stands for all.
    pub fn share_on(&self, mask: u32) -> f32 {
        let reached = (0..LAYERS).filter(|layer| mask & 1 << layer != 0).map(|layer| self.renderers[layer]);
        match self.renderers.iter().sum::<usize>() {
            0 => (mask & 1) as f32,
            all => reached.sum::<usize>() as f32 / all as f32,
        }
    }
}

fn solid_in_vrchat(settings: &ProjectSettings) -> u32 {
    let chosen = settings.collisions.get(PLAYER_LOCAL).copied().unwrap_or(u32::MAX);
    WALKED_THROUGH.iter().fold(chosen | !(u32::MAX << FIRST_USER_LAYER), |solid, layer| solid & !(1 << layer))
}

/// Games name their player's layer alike.
fn solid_elsewhere(settings: &ProjectSettings) -> u32 {
    let player = settings.layer_names.iter().position(|name| name.eq_ignore_ascii_case("player"));
    player.and_then(|layer| settings.collisions.get(layer).copied()).unwrap_or(u32::MAX)
}

impl Tree {
    pub(super) fn layer(&self, node: NodeId) -> usize {
        self.layers.get(&node).copied().filter(|layer| *layer < LAYERS).unwrap_or(0)
    }
}
