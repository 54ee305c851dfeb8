//! Other people's animated files.

use std::path::PathBuf;

use super::*;
use crate::support::{ReferenceWorld, shared};

fn plays_every_clip(name: &str, clip_count: usize) {
    let (studio, scene) = (Studio::new(), shared(&format!("scenes/gltf/{name}")));
    studio.sync(&scene, &[]);
    assert_plays(&studio, &scene, 0);
    studio.sync(&scene, &["--clip", "all"]);
    assert_eq!(clip_names(&studio).len(), clip_count);
    for clip in 0..clip_count {
        switch_clip(&studio, clip);
        assert_plays(&studio, &scene, clip);
    }
    assert_settled(&studio, &scene);
}

#[test]
#[ignore = "needs ../shared"]
fn every_interpolation_plays() {
    plays_every_clip("InterpolationTest/InterpolationTest.gltf", 9);
}

#[test]
#[ignore = "needs ../shared"]
fn a_skeleton_plays() {
    plays_every_clip("Fox/Fox.glb", 3);
}

#[test]
#[ignore = "needs ../shared"]
fn morphs_play() {
    plays_every_clip("AnimatedMorphCube/AnimatedMorphCube.glb", 1);
}

fn models(folder: &str) -> Vec<PathBuf> {
    let list = |folder: PathBuf| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_model =
        |path: &PathBuf| ["gltf", "glb", "fbx", "obj"].iter().any(|kind| path.extension() == Some(kind.as_ref()));
    let mut paths: Vec<_> = list(shared(folder)).flat_map(list).filter(is_model).collect();
    paths.sort();
    paths
}

#[test]
#[ignore = "needs ../shared"]
fn too_many_points_are_warned_of() {
    let knight = models("scenes/gltf").into_iter().find(|path| path.ends_with("Knight.glb")).unwrap();
    let warns = |flags: &[&str]| {
        let run = Studio::new().sync(&knight, &[flags, &["--dry-run"]].concat());
        run.stderr.contains("animation-over-budget")
    };
    assert_eq!((warns(&[]), warns(&["--clip", "all"])), (false, true));
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_accepts_every_animated_gltf_and_every_fbx_and_obj() {
    let is_animated = |path: &PathBuf| std::fs::read(path).unwrap().windows(10).any(|word| word == b"\"channels\"");
    let scenes: Vec<_> = models("scenes/gltf").into_iter().filter(is_animated).chain(models("scenes/fbx")).collect();
    assert!(scenes.len() > 25);
    let (studio, world) = (Studio::new(), ReferenceWorld::start(&[]));
    for scene in &scenes {
        let clips = if scene.ends_with("Knight.glb") { "Idle" } else { "all" };
        let sync = || studio.run_offline(&["sync", scene.to_str().unwrap(), "--clip", clips, "--url", &world.url]).ok();
        sync();
        let writes = world.writes();
        sync();
        assert_eq!(world.writes(), writes, "{}", scene.display());
    }
}
