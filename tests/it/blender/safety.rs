//! What Blender may read, and saves that must change nothing in the world.

use std::fs;

use serde_json::json;

use super::{Blender, assert_wood, save_wood, slot};
use crate::support::Studio;

#[test]
#[ignore = "needs Blender"]
fn images_and_shapes_from_outside_the_project_wait_for_consent() {
    let studio = Studio::new();
    save_wood(&studio, [255, 0, 0]);
    fs::rename(studio.path("textures"), studio.path("Pictures")).unwrap();
    fs::create_dir_all(studio.path("got")).unwrap();
    fs::copy(studio.path("Pictures/wood.png"), studio.path("Pictures/heights.png")).unwrap();
    let mut blender = Blender::with_room(&studio, "got/room.blend");
    blender.run(json!(["add_texture", "Chair", "//../Pictures/wood.png"]));
    blender.run(json!(["displace", "Table", studio.path("Pictures/heights.png")]));
    blender.run(json!(["duplicate", "Chair"]));
    blender.run(json!(["simulate_from", "Chair.001", studio.path("Pictures")]));
    blender.run(json!(["save"]));
    let report = studio.sync("got/room.blend", &["--json"]).json()["diagnostics"].to_string();
    assert!(["heights.png", "wood.png", "--allow-folder"].iter().all(|word| report.contains(word)), "{report}");
    studio.world.read(|world| {
        let texture = world.components("StaticTexture2D")[0].asset().and_then(|asset| asset.texture());
        assert_ne!(texture.and_then(|texture| texture.pixel(0, 0)), Some([1.0, 0.0, 0.0, 1.0]));
        let is_drawn = |name| world.find(&format!("room.blend/{name}")).unwrap().component("MeshRenderer").is_some();
        assert_eq!(["Chair", "Chair.001", "Table"].map(is_drawn), [true, false, false]);
    });

    studio.sync("got/room.blend", &["--allow-folder", "Pictures", "--strict"]);
    assert_wood(&studio, [1.0, 0.0, 0.0, 1.0]);
    fs::remove_dir_all(studio.path("home")).unwrap();
    studio.take_writes();
    studio.sync("got/room.blend", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
#[ignore = "needs Blender"]
fn a_library_must_be_allowed_and_must_still_have_what_is_linked() {
    let studio = Studio::new();
    fs::create_dir_all(studio.path("Paid")).unwrap();
    let mut blender = Blender::with_room(&studio, "Paid/library.blend");
    blender.run(json!(["collect", "Chair", "Seats"]));
    blender.run(json!(["save"]));
    blender.run(json!(["instance_collection", "Paid/library.blend", "Seats", "halls/hall.blend"]));
    let run = studio.run(&["sync", "halls/hall.blend"]);
    assert!(run.code == Some(1) && run.stderr.contains("--allow-folder"), "{}", run.stderr);
    assert_eq!(studio.take_writes(), (vec![], 0));
    studio.sync("halls/hall.blend", &["--allow-folder", "Paid"]);
    slot(&studio, "hall.blend/Seats/Chair");
    studio.take_writes();

    blender.run(json!(["load", "Paid/library.blend"]));
    blender.run(json!(["rename_collection", "Seats", "Seating"]));
    blender.run(json!(["save"]));
    let run = studio.run(&["sync", "halls/hall.blend"]);
    assert!(run.code == Some(1) && run.stderr.contains("'Seats' is no longer in its library"), "{}", run.stderr);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
#[ignore = "needs Blender"]
fn a_save_with_an_empty_scene_active_changes_nothing() {
    let studio = Studio::new();
    let mut blender = Blender::with_room(&studio, "room.blend");
    studio.sync("room.blend", &[]);
    studio.take_writes();
    blender.run(json!(["activate_new_scene", "Sketch"]));
    blender.run(json!(["save"]));
    let run = studio.run(&["sync", "room.blend"]);
    assert!(run.code == Some(1) && run.stderr.contains("save it with 'Scene' active"), "{}", run.stderr);
    assert_eq!(studio.take_writes(), (vec![], 0));
}
