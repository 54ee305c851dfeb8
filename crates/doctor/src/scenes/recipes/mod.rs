//! Scene files with one of each recipe of behaviour.

use std::io;
use std::path::Path;

use super::SCENE_FILE;

const FILES: [(&str, &str); 3] = [
    ("driven.scene.toml", include_str!("driven.scene.toml")),
    ("by-hand.scene.toml", include_str!("by-hand.scene.toml")),
    ("door.gltf", include_str!("door.gltf")),
];

/// Only what can be read back, and so small that nobody stumbles over it.
pub const FOR_PROBING: &str = r#"
version = 1
node = [{ name = "Recipes", source = "driven.scene.toml", scale = 0.01 }]
"#;

/// All of them, to the right of the calibration board for someone who faces it.
pub const BESIDE_THE_BOARD: &str = r#"
version = 1
base = "scene.gltf"
node = [{ name = "Recipes", source = "by-hand.scene.toml", position = [-4.4, 0, -2], rotation = [0, 180, 0] }]
"#;

/// Makes `scene` the scene in `folder`.
pub fn save(scene: &str, folder: &Path) -> io::Result<()> {
    FILES.into_iter().chain([(SCENE_FILE, scene)]).try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
}
