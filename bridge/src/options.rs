//! The choices that shape a scene in the world.

use serde::{Deserialize, Serialize};

use crate::staging::{Chooser, Homes, Pools};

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
    /// Without it, the scene decides at every sync: by its spawn points, terrains and size.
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
    /// The scene to read from a package, or the one object to take from a Unity scene.
    pub entry: Option<String>,
    /// The file names of further Unity packages, which lie beside the scene's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packages: Option<Vec<String>>,
    /// Prefabs to put on a Unity avatar, each named as an `entry` is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outfits: Option<Vec<String>>,
    /// The animation clips to send, by name, or `all` or `none`. Without it, the first one.
    pub clips: Option<Vec<String>>,
    /// Whether the scene's sky and ambient light replace the whole world's. Without it, they are not sent.
    pub environment: Option<bool>,
    /// Whether baked light is shown. Without it, it is. If not, everything is lit in real time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lightmaps: Option<bool>,
    /// Whether Blender bakes the lighting of `.blend` files into lightmaps. Without it, it does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bake_light: Option<bool>,
    /// Whether only its owner may wear or save an avatar. Without it, that is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protection: Option<bool>,
    /// Storages to load as well. A first sync that names none loads all; one that names some loads only those.
    #[serde(skip)]
    pub load_storages: Vec<String>,
    /// Storages to take out of the world.
    #[serde(skip)]
    pub unload_storages: Vec<String>,
    #[serde(default = "Chooser::unknown")]
    pub(crate) usage_chosen_by: Chooser,
    /// The storages that are loaded. Without it, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) storages: Option<std::collections::BTreeSet<String>>,
    #[serde(skip_serializing_if = "Pools::is_empty")]
    pub(crate) pools: Pools,
    #[serde(skip_serializing_if = "Homes::is_empty")]
    pub(crate) pool_homes: Homes,
}

impl SceneOptions {
    /// Whether no converter can tell the two apart.
    pub(crate) fn converts_like(&self, other: &Self) -> bool {
        let visible = |all: &Self| Self { pools: Pools::default(), pool_homes: Homes::default(), ..all.clone() };
        visible(self) == visible(other)
    }

    /// These options, with `remembered` ones where these say nothing.
    pub(crate) fn or(self, remembered: Self) -> Self {
        Self {
            usage: self.usage.or(remembered.usage),
            usage_chosen_by: if self.usage.is_some() { Chooser::User } else { remembered.usage_chosen_by },
            parent: self.parent.or(remembered.parent),
            position: self.position.or(remembered.position),
            scale: self.scale.or(remembered.scale),
            max_texture_size: self.max_texture_size.or(remembered.max_texture_size),
            exposure: self.exposure.or(remembered.exposure),
            variant: self.variant.or(remembered.variant),
            entry: self.entry.or(remembered.entry),
            packages: self.packages.or(remembered.packages),
            outfits: self.outfits.or(remembered.outfits),
            clips: self.clips.or(remembered.clips),
            environment: self.environment.or(remembered.environment),
            lightmaps: self.lightmaps.or(remembered.lightmaps),
            bake_light: self.bake_light.or(remembered.bake_light),
            protection: self.protection.or(remembered.protection),
            load_storages: self.load_storages,
            unload_storages: self.unload_storages,
            storages: remembered.storages,
            pools: remembered.pools,
            pool_homes: remembered.pool_homes,
        }
    }
}
