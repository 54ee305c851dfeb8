//! Imports of the project's own Unity scenes, whole and damaged.

#![expect(clippy::unwrap_used, reason = "test helpers fail by panicking, as tests do")]

mod baked;
mod canvases;
mod controllers;
mod damage;
mod models;
mod packages;
mod programs;
mod scenes;
mod shaders;
mod shapes;
mod terrain;
mod worlds;
mod writing;

use std::fs;
use std::path::{Path, PathBuf};

use resobridge_importers::{ImportError, ImportOptions, import};
use resobridge_scene::{Files, Node, Scene, SourceComponent};
use resobridge_unity as _;
use tempfile::TempDir;

fn assets() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-scenes/unity-project/Assets").canonicalize().unwrap()
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

/// A copy of the test project that a test may change.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for file in files_below(&assets()) {
            project.save(file.strip_prefix(assets()).unwrap(), fs::read(&file).unwrap());
        }
        project
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join("Assets").join(name)
    }

    fn save(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn replace(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{name} lacks {from}");
        self.save(name, text.replace(from, to));
    }

    fn open(&self, name: &str) -> Result<Scene, ImportError> {
        import(&self.path(name), &Files::default(), &ImportOptions::default())
    }
}

fn open(name: &str) -> Scene {
    import(&assets().join(name), &Files::default(), &ImportOptions::default()).unwrap()
}

#[track_caller]
fn node<'a>(scene: &'a Scene, path: &str) -> &'a Node {
    scene.nodes().skip(1).find(|(id, _)| scene.path(*id) == path).unwrap_or_else(|| panic!("no {path}")).1
}

#[track_caller]
fn part<'a, T: SourceComponent>(scene: &'a Scene, path: &str) -> &'a T {
    node(scene, path).component().unwrap()
}

fn warnings(scene: &Scene, code: &str) -> Vec<String> {
    scene.diagnostics.iter().filter(|finding| finding.code == code).map(ToString::to_string).collect()
}

/// Everything that a scene shows of itself without loading assets.
fn outline(scene: &Scene) -> String {
    let mut scene = scene.clone();
    scene.subtree(resobridge_scene::NodeId::ROOT).into_iter().for_each(|id| scene[id].source = None);
    format!("{scene:?}")
}
