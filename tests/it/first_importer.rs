//! A user's importer is asked before every built-in one.

use std::path::Path;

use resobridge::importers::{ImportFailure, ImportOptions, Importer, import, register_importer};
use resobridge::scene::{Files, Node, NodeId, Scene};

use crate::support::Studio;

struct Mine;

register_importer!(Mine);

impl Importer for Mine {
    /// Last by name, so that only its rank can put it first.
    fn name(&self) -> &str {
        "zzz"
    }

    fn extensions(&self) -> &[&str] {
        &["toml", "unity", "prefab", "unitypackage", "gltf", "obj"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        if files.read(path)? != "mine" {
            return Err(ImportFailure::NotMyFormat);
        }
        let mut scene = Scene::new("");
        scene.add(NodeId::ROOT, Node::new("Mine"));
        Ok(scene)
    }
}

#[test]
fn it_gets_the_files_of_every_format_and_instanced_ones_too() {
    let studio = Studio::new();
    studio.save("inner.scene.toml", "version = 1\n[[node]]\nname = 'Declined'");
    for extension in Mine.extensions() {
        let name = format!("own.{extension}");
        studio.save(&name, "mine");
        let nodes = format!("[[node]]\nsource = '{name}'\n[[node]]\nsource = 'inner.scene.toml'");
        studio.save("outer.scene.toml", format!("version = 1\n{nodes}"));
        let has = |file: &str, wanted: &str| {
            let scene = import(&studio.path(file), &Files::default(), &ImportOptions::default()).unwrap();
            scene.nodes().any(|(_, node)| node.name == wanted)
        };
        assert!(has(&name, "Mine") && has("outer.scene.toml", "Mine") && has("outer.scene.toml", "Declined"), "{name}");
    }
}
