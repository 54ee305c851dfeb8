//! The small model that the doctor syncs for real.

use std::io;

use glam::Vec3;
use resobridge_bridge::{Bridge, Error, Settings, Usage};
use serde_json::json;

use super::gltf::Gltf;
use super::{Generated, png, recipes, shapes};
use crate::finding::Result;

const NAME: &str = "resobridge trial";
const SIZE_METRES: f32 = 0.01;

pub const MOVED: &str = "Moved";
pub const MOVED_TO: Vec3 = Vec3::new(0.0, 0.02, 0.0);
pub const ADDED: &str = "Added";

pub struct Trial {
    source: Generated,
    settings: Settings,
}

impl Trial {
    /// `parent` is the path of the slot to sync under.
    pub fn new(settings: &Settings, parent: String) -> io::Result<Self> {
        let mut settings = settings.clone();
        (settings.options.parent, settings.options.usage) = (Some(parent), Some(Usage::Prop));
        Ok(Self { source: Generated::new(NAME)?, settings })
    }

    pub fn bridge(&self) -> Bridge {
        Bridge::new(self.source.clone(), self.settings.clone())
    }

    /// Makes it the recipes of behaviour instead.
    pub fn save_recipes(&self) -> io::Result<()> {
        recipes::save(recipes::FOR_PROBING, self.source.folder.path())
    }

    /// The edit moves a node, adds one and removes one.
    pub fn save(&self, is_edited: bool) -> io::Result<()> {
        let mut gltf = Gltf::default();
        let texture = gltf.embedded_texture("grey", &png(4, |_, _| [128; 3])?);
        let material = gltf.add("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": texture}}));
        let mesh = gltf.mesh("square", &shapes::square(SIZE_METRES), material);
        let position = if is_edited { MOVED_TO } else { Vec3::ZERO };
        gltf.node(None, json!({"name": MOVED, "mesh": mesh, "translation": position.to_array()}));
        let other = if is_edited {
            json!({"name": ADDED, "mesh": mesh})
        } else {
            json!({"name": "Removed", "scale": [2, 2, 2]})
        };
        gltf.node(None, other);
        gltf.save(self.source.folder.path())
    }
}

/// Takes the model out of the world and its registry of scenes, if it is there.
pub async fn unload(settings: &Settings) -> Result<()> {
    match Bridge::new(Generated::new(NAME)?, settings.clone()).unload().await {
        Ok(_) | Err(Error::NotInWorld { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
