//! What is particular to Windows.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::time::Duration;

use crate::support::{Model, Studio};

#[test]
fn a_scene_is_one_scene_in_any_letter_case_and_with_either_slash() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.sync("room.gltf", &["--strict"]);
    let path = studio.path("room.gltf");
    let text = path.to_str().unwrap();
    for spelling in [text.to_uppercase(), text.replace('\\', "/"), path.canonicalize().unwrap().display().to_string()] {
        let report = studio.sync(&spelling, &["--json", "--strict"]).json();
        assert_eq!((&report["slots_added"], &report["uploads"]), (&0.into(), &0.into()), "{spelling}");
    }
    std::fs::remove_file(path).unwrap();
    studio.run(&["unload", "ROOM.gltf"]).ok();
}

#[test]
fn a_file_that_its_editor_still_holds_is_waited_for() {
    let studio = Studio::new();
    Model::saved(&studio);
    let held = File::options().append(true).share_mode(0).open(studio.path("room.gltf")).unwrap();
    let editor = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(2));
        drop(held);
    });
    let file = resobridge::scene::Files::default().read(&studio.path("room.gltf"));
    assert_eq!(file.unwrap(), Model::new().text());
    editor.join().unwrap();
}
