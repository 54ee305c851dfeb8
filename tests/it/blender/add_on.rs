//! The add-on's live moves, its object panel, and Save As.

use resobridge::glam::{Quat, Vec3};
use serde_json::json;

use super::{Blender, slot};
use crate::support::Studio;

fn with_add_on(studio: &Studio) -> Blender {
    let mut blender = Blender::with_room(studio, "room.blend");
    blender.run(json!(["install", env!("CARGO_BIN_EXE_resobridge")]));
    blender.run(json!(["pick_world", studio.world.url()]));
    blender
}

#[test]
#[ignore = "needs Blender"]
fn a_drag_needs_no_export_and_an_edit_sends_only_what_it_changed() {
    let studio = Studio::new();
    let mut blender = with_add_on(&studio);
    blender.run(json!(["go_live"]));
    blender.run(json!(["move", "Table", [5, 0, 1]]));
    blender.run(json!(["settle"]));
    studio.take_writes();
    assert_eq!(blender.run(json!(["drag", "Chair", [4, 5, 6], 0.0])), true);
    assert_eq!(studio.take_writes().0, ["UpdateSlot room.blend/Chair {position}"]);
    assert_eq!(slot(&studio, "room.blend/Chair").1, Vec3::new(-4.0, 6.0, -5.0));
    assert_eq!(blender.run(json!(["drag", "Point", [0, 0, 2], 1.0])), true);
    let rotation = || studio.world.read(|world| world.find("room.blend/Point").unwrap().rotation());
    let dragged: Quat = rotation();

    studio.take_writes();
    blender.run(json!(["stretch_in_edit_mode", "Table"]));
    assert_eq!(studio.take_writes().0.iter().filter(|write| write.starts_with("Import")).count(), 1);
    assert_eq!(slot(&studio, "room.blend/Chair").1, Vec3::new(-4.0, 6.0, -5.0));
    assert!(rotation().dot(dragged).abs() > 0.99999, "the export has the lamp as the drag had it");

    let values =
        json!({"collider": "BOX", "seat": true, "teleport": true, "teleport_to": "Table", "teleport_click": true});
    let shown = blender.run(json!(["set_in_panel", "Chair", values]));
    assert_eq!(shown, json!(Vec::from_iter(values.as_object().unwrap().values())));
    blender.run(json!(["set_in_panel", "Chair", {"teleport": false}]));
    assert_eq!(blender.run(json!(["settle"])), json!([]));
    studio.world.read(|world| {
        let chair = world.find("room.blend/Chair").unwrap();
        assert!(
            chair.component("BoxCollider").is_some()
                && chair.walk().any(|slot| slot.component("AvatarAnchor").is_some())
        );
    });
}

#[test]
#[ignore = "needs Blender"]
fn the_scene_follows_save_as_and_a_copied_file_has_to_choose() {
    let studio = Studio::new();
    let mut blender = with_add_on(&studio);
    blender.run(json!(["go_live"]));
    blender.run(json!(["save"]));
    let (chair, _) = slot(&studio, "room.blend/Chair");
    blender.run(json!(["save_as", "room 2.blend"]));
    assert_eq!(blender.run(json!(["settle"])), json!([]));
    assert_eq!(slot(&studio, "room 2.blend/Chair").0, chair);

    blender.run(json!(["load", "room.blend"]));
    blender.run(json!(["pick_world", studio.world.url()]));
    studio.take_writes();
    assert!(blender.run(json!(["send"]))[0].as_str().unwrap().contains("copied from"));
    assert_eq!(studio.take_writes().0, [""; 0]);
    assert_eq!(blender.run(json!(["send", "send_as_new"])), json!([]));
    assert_ne!(slot(&studio, "room.blend/Chair").0, slot(&studio, "room 2.blend/Chair").0);
}
