//! The doctor's scenes. They are written as files, so that they take the way that a user's do.

mod calibration;
mod gltf;
pub(crate) mod recipes;
mod shapes;
pub(crate) mod trial;

use std::io::{self, Cursor};
use std::sync::Arc;

use resobridge_bridge::{Registry, SceneOptions, Source, SourceError};
use resobridge_importers::{ImportOptions, import};
use resobridge_scene::components::Text;
use resobridge_scene::{Files, NodeId, Scene};
use tempfile::TempDir;

pub use calibration::calibration;

const FILE: &str = "scene.gltf";
/// Where there is one, it is the scene.
const SCENE_FILE: &str = "scene.scene.toml";

/// A scene in a temporary folder. Its name is its identity, which no file's path can equal.
#[derive(Clone)]
struct Generated {
    name: &'static str,
    folder: Arc<TempDir>,
    /// For the nodes of these names, since glTF has no text.
    labels: Vec<(String, Text)>,
    /// Likewise for what else it lacks.
    additions: Vec<(&'static str, Addition)>,
}

type Addition = fn(&mut Scene, NodeId);

impl Generated {
    fn new(name: &'static str) -> io::Result<Self> {
        Ok(Self { name, folder: temporary_folder()?.into(), labels: Vec::new(), additions: Vec::new() })
    }
}

impl Source for Generated {
    fn key(&self) -> Vec<u8> {
        self.name.into()
    }

    fn load(&self, files: &Files, _: &SceneOptions, _: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let file = if self.folder.path().join(SCENE_FILE).exists() { SCENE_FILE } else { FILE };
        let path = std::path::absolute(self.folder.path().join(file))?;
        let mut scene = import(&path, files, &ImportOptions::default())?;
        scene[NodeId::ROOT].name = self.name.to_owned();
        let named = |scene: &Scene, name: &str| scene.nodes().find(|(_, node)| node.name == name).map(|(id, _)| id);
        for (name, text) in &self.labels {
            named(&scene, name).into_iter().for_each(|node| scene[node].add(text.clone()));
        }
        for (name, add) in &self.additions {
            named(&scene, name).into_iter().for_each(|node| add(&mut scene, node));
        }
        Ok(scene.into())
    }
}

pub(crate) fn temporary_folder() -> io::Result<TempDir> {
    TempDir::with_prefix("resobridge-doctor-")
}

/// A square image. Row 0 is its top.
pub(crate) fn png(side: u32, pixel: impl Fn(u32, u32) -> [u8; 3]) -> io::Result<Vec<u8>> {
    let (image, mut file) = (image::RgbImage::from_fn(side, side, |x, y| pixel(x, y).into()), Cursor::new(Vec::new()));
    image.write_to(&mut file, image::ImageFormat::Png).map_err(io::Error::other)?;
    Ok(file.into_inner())
}
