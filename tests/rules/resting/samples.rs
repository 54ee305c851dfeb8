//! The built-in converters, on the test scenes with random edits.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use resobridge::link::Endpoint;
use resobridge::sandbox::{Options, Sandbox};
use resobridge::scene::{Editor, Files, NodeId, Scene};
use resobridge::{Bridge, FileSource, Registry, SceneOptions, Settings, Source, SourceError};

use super::twins::assert_alike;

const STEPS: u64 = 5;

/// A file as it is read anew, with the edit that each of these seeds gives.
struct Edited(FileSource, Arc<Mutex<Vec<u64>>>);

impl Source for Edited {
    fn key(&self) -> Vec<u8> {
        self.0.key()
    }

    fn load(&self, files: &Files, options: &SceneOptions, registry: &mut Registry) -> Result<Arc<Scene>, SourceError> {
        let scene = Scene::clone(&*self.0.load(files, options, registry)?);
        Ok(Arc::new(self.1.lock().unwrap().iter().fold(scene, |scene, &seed| edit(scene, seed))))
    }
}

fn edit(scene: Scene, seed: u64) -> Scene {
    let (mut rng, nodes) = (Rng::with_seed(seed), Vec::from_iter(scene.nodes().skip(1).map(|(id, _)| id)));
    let (Some(&node), Some(&other)) = (rng.choice(&nodes), rng.choice(&nodes)) else { return scene };
    let mut editor = Editor::new(scene);
    match rng.u8(..7) {
        0 => editor[node].name = format!("Renamed {seed}"),
        1 => editor[node].transform.position.y += 1.0,
        2 => editor[node].active ^= true,
        3 => editor.remove(node),
        4 => drop(editor.set_parent(node, if rng.bool() { other } else { NodeId::ROOT })),
        5 => drop(editor[node].components.pop()),
        _ => {
            let mut copy = editor[other].clone();
            (copy.name, copy.stable_id) = (format!("Copy {seed}"), None);
            editor.add(node, copy);
        }
    }
    editor.finish().scene
}

fn play(path: &Path, seed: u64) {
    eprintln!("{} with seed {seed}", path.display());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (worlds, seeds) = ([(); 2].map(|()| Sandbox::start(Options::default()).unwrap()), Arc::default());
    let [mut changes, mut whole] = worlds.each_ref().map(|world| {
        let mut settings = Settings::new(Endpoint::local(world.port()));
        (settings.discovery, settings.home, settings.options.environment) = (None, None, Some(true));
        Bridge::new(Edited(FileSource::new(path), Arc::clone(&seeds)), settings)
    });
    for step in 0..=STEPS {
        let reports = [runtime.block_on(changes.sync_changes()).unwrap(), runtime.block_on(whole.sync()).unwrap()];
        assert_alike(worlds.each_ref(), &reports);
        seeds.lock().unwrap().push(seed * STEPS + step);
    }
}

fn scenes() -> Vec<PathBuf> {
    let is_scene = |path: &PathBuf| [".scene.toml", ".gltf"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let all = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("test-scenes")).max_depth(2);
    all.sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path()).filter(is_scene).collect()
}

#[test]
fn edited_test_scenes_arrive_as_syncs_of_the_whole_scene_have_them() {
    assert!(scenes().len() > 20);
    crate::random::for_each_seed("0..1", |seed| {
        scenes().iter().zip(0..).for_each(|(path, number)| play(path, seed * 100 + number));
    });
}
