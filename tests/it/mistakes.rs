//! What a new user gets wrong, and what they are told.

use crate::support::{Model, Studio};

#[track_caller]
fn assert_says(stderr: &str, expected: &str) {
    assert!(stderr.contains(expected), "{stderr}");
}

#[test]
fn naming_the_wrong_thing_as_a_scene_points_to_the_right_one() {
    let studio = Studio::new();
    studio.save("download/source/room.gltf", Model::new().text());
    studio.save("download/source/room.bin", "");
    studio.save("download.RAR", "PK");
    for (argument, expected) in [
        ("download", "room.gltf"),
        ("download.RAR", "unpack it"),
        ("download/source/rom.gltf", "no such file (did you mean room.gltf?)"),
        ("download/source/room.bin", "did you mean room.gltf?"),
    ] {
        for command in [&["inspect", argument][..], &["sync", argument, "--watch", "--sandbox"]] {
            let run = studio.run_offline(command);
            assert_eq!(run.code, Some(1), "{command:?}");
            assert_says(&run.stderr, expected);
        }
    }
}

#[test]
fn a_scene_is_unloaded_by_its_name_alone() {
    let studio = Studio::new();
    let empty = studio.world.tree();
    Model::saved(&studio);
    studio.sync("room.gltf", &["--name", "Den"]);
    studio.run(&["unload", "Den"]).ok();
    assert_eq!(studio.world.tree(), empty);
}

#[test]
fn unloading_a_broken_file_names_what_is_broken() {
    let studio = Studio::new();
    studio.save("a.scene.toml", "version = 1\nid = 'den'\n");
    studio.sync("a.scene.toml", &[]);
    studio.save("a.scene.toml", "version = 1\nid = 'den\n");
    assert_says(&studio.run(&["unload", "a.scene.toml"]).stderr, "a.scene.toml:2");
}

#[test]
fn a_first_sync_that_misses_its_model_does_not_decide_the_usage() {
    let studio = Studio::new();
    studio.save("a.scene.toml", "version = 1\n[[node]]\nname = 'Hall'\nsource = 'room.gltf'\nscale = [50, 50, 50]\n");
    assert!(!studio.run(&["sync", "a.scene.toml"]).stderr.contains("usage-chosen"));
    Model::saved(&studio);
    assert_says(&studio.sync("a.scene.toml", &[]).stderr, "a world that users can walk on");
    assert!(!studio.world.tree().contains("Grabbable"));
}

#[test]
fn an_export_does_not_replace_a_model_of_its_scene() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.run_offline(&["export", "room.gltf", "-o", "room.glb"]).ok();
    let model = std::fs::read(studio.path("room.glb")).unwrap();
    studio.save("a.scene.toml", "version = 1\n[[node]]\nname = 'Hall'\nsource = 'room.glb'\n");
    for scene in ["a.scene.toml", "room.glb"] {
        assert_says(&studio.run_offline(&["export", scene, "-o", "./room.glb"]).stderr, "is made from");
    }
    assert_eq!(std::fs::read(studio.path("room.glb")).unwrap(), model);
}
