//! Scene files, read and rewritten without a world.
#![allow(clippy::unwrap_used)]

mod composing;
mod faults;
mod restructuring;

use std::fs;
use std::path::PathBuf;

use resobridge_importers::{ImportOptions, import};
use resobridge_scene::{Files, Node, NodeId, Scene};
use resobridge_scene_file as _;

/// A chair with a `Seat`, whose `Cushion` is a triangle in `Fabric`, and two nodes called `Leg`.
const CHAIR: &str = include_str!("../../../../test-scenes/scene-lobby/models/chair.gltf");

struct Project(tempfile::TempDir);

impl Project {
    /// A folder with `chair.gltf`, and `main.scene.toml` that holds `main` after its version.
    fn new(main: &str) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        fs::write(project.path("chair.gltf"), CHAIR).unwrap();
        project.with("main", main)
    }

    fn with(self, name: &str, content: &str) -> Self {
        let path = self.path(&format!("{name}.scene.toml"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("version = 1\n{content}")).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn main(&self) -> PathBuf {
        self.path("main.scene.toml")
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(&format!("{name}.scene.toml"))).unwrap()
    }

    fn scene(&self) -> Scene {
        import(&self.main(), &Files::default(), &ImportOptions::default()).unwrap()
    }

    /// The scene, which must come without a warning.
    fn clean_scene(&self) -> Scene {
        let scene = self.scene();
        assert_eq!(warnings(&scene), [""; 0]);
        scene
    }

    fn error(&self) -> String {
        import(&self.main(), &Files::default(), &ImportOptions::default()).unwrap_err().to_string()
    }
}

fn warnings(scene: &Scene) -> Vec<String> {
    scene.diagnostics.iter().map(ToString::to_string).filter(|line| line.starts_with("warning")).collect()
}

fn paths(scene: &Scene) -> Vec<String> {
    scene.subtree(NodeId::ROOT).into_iter().skip(1).map(|id| scene.path(id)).collect()
}

fn node<'a>(scene: &'a Scene, path: &str) -> &'a Node {
    scene.nodes().find(|(id, _)| scene.path(*id) == path).unwrap_or_else(|| panic!("no {path} in {:?}", paths(scene))).1
}
