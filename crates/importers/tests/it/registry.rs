use std::fs;
use std::path::Path;

use resobridge_importers::{ImportError, ImportFailure, ImportOptions, Importer, import, register_importer};
use resobridge_scene::{Files, Scene};

struct Sketch;

impl Importer for Sketch {
    fn name(&self) -> &str {
        "sketch"
    }

    fn extensions(&self) -> &[&str] {
        &["sketch", "gltf"]
    }

    fn import(&self, path: &Path, files: &Files, _: &ImportOptions) -> Result<Scene, ImportFailure> {
        match &files.read(path)?[..] {
            b"a sketch" => Ok(Scene::new("sketched")),
            b"a torn sketch" => Err(ImportFailure::Broken("torn".into())),
            _ => Err(ImportFailure::NotMyFormat),
        }
    }
}

register_importer!(Sketch);

fn root_name(file_name: &str, content: &str) -> Result<String, ImportError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file_name);
    fs::write(&path, content).unwrap();
    let scene = import(&path, &Files::default(), &ImportOptions::default())?;
    Ok(scene.path(resobridge_scene::NodeId::ROOT))
}

#[test]
fn another_crate_outranks_the_built_in_importer_and_may_decline() {
    assert_eq!(root_name("a.gltf", "a sketch").unwrap(), "sketched");
    assert_eq!(root_name("a.GLTF", r#"{"asset":{"version":"2.0"}}"#).unwrap(), "a.GLTF");
}

#[test]
fn broken_differs_from_unsupported() {
    let broken = root_name("a.Sketch", "a torn sketch").unwrap_err().to_string();
    assert!(broken.starts_with("cannot import the scene: torn: ") && broken.ends_with("a.Sketch"), "{broken}");
    let unsupported = root_name("a.sketch", "a poem").unwrap_err();
    assert!(matches!(unsupported, ImportError::Unsupported { .. }));
    assert!(unsupported.to_string().contains(".glb, .gltf"));
}

#[test]
fn an_absent_scene_is_watched() {
    let (folder, files) = (tempfile::tempdir().unwrap(), Files::default());
    let path = folder.path().join("later.glb");
    assert!(matches!(import(&path, &files, &ImportOptions::default()), Err(ImportError::Unreadable(_))));
    assert_eq!(files.dependencies().get(&path), Some(&None));
}
