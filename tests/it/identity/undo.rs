//! Delete followed by Undo, which brings objects back under new IDs.

use resobridge::glam::Vec3;
use serde_json::json;

use super::{
    ROOM, add_slot, assert_follows, assert_settled, avatar, contents, named, put_under, set_slot, slot, synced,
};
use crate::support::{Model, Studio};

fn component(studio: &Studio, path: &str, type_name: &str) -> String {
    studio.world.component_id(path, type_name).unwrap()
}

const VICTIMS: [fn(&Studio) -> String; 9] = [
    |studio| slot(studio, "room.gltf/Rug"),
    |studio| component(studio, "room.gltf/Rug", "MeshRenderer"),
    |studio| slot(studio, "room.gltf/Scene assets/Material: Wool"),
    |studio| component(studio, "room.gltf/Scene assets/Texture: rug.png", "StaticTexture2D"),
    |studio| named(studio, "Mesh").remove(0),
    |studio| slot(studio, "room.gltf/Scene assets"),
    |studio| slot(studio, ROOM),
    |studio| named(studio, "resobridge markers").remove(0),
    |studio| named(studio, "resobridge page").remove(0),
];

#[test]
fn whatever_is_deleted_and_undone_is_still_the_scenes() {
    let (studio, mut model) = synced();
    set_slot(&studio, &slot(&studio, "room.gltf/Rug"), "scale", Vec3::splat(2.0));
    for (number, victim) in VICTIMS.into_iter().enumerate() {
        let before = contents(&studio);
        studio.world.delete_and_undo(&victim(&studio)).unwrap();
        let report = studio.sync(ROOM, &["--json", "--strict"]).json();
        let counts = ["slots_added", "components_added", "uploads"].map(|count| report[count].as_u64());
        assert_eq!((counts, contents(&studio)), ([Some(0); 3], before), "victim {number}");
        assert_follows(&studio, &mut model);
    }
    studio.run(&["unload", ROOM]).ok();
    assert_eq!(studio.world.tree(), "Root\n");
}

#[test]
fn an_undo_is_noticed_by_the_sync_that_changes_it_also_after_a_reload() {
    let (studio, mut model) = synced();
    for victim in VICTIMS {
        studio.world.delete_and_undo(&victim(&studio)).unwrap();
        studio.world.reload();
        assert_follows(&studio, &mut model);
    }
    let fresh = Studio::new();
    Model::saved(&fresh);
    model.save(&fresh);
    fresh.sync(ROOM, &[]);
    assert_eq!(contents(&studio), contents(&fresh));
}

#[test]
fn a_watch_notices_an_undo() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    let mut watch = studio.watch(ROOM, &[]);
    let mut save = |model: &mut Model, node: usize, height: usize| {
        model.json["nodes"][node]["translation"] = json!([0, height, 0]);
        model.save(&studio);
        watch.next_report()
    };
    for (height, path) in [(1, "room.gltf/Rug"), (2, ROOM)] {
        studio.world.delete_and_undo(&slot(&studio, path)).unwrap();
        assert_eq!(save(&mut model, 1, height)["slots_added"], 0);
        assert_eq!(studio.world.read(|world| world.find("room.gltf/Rug").unwrap().position().y), height as f32);
    }
    // The deletion is seen before it is undone.
    let deletion = studio.world.delete(&slot(&studio, "room.gltf/Rug")).unwrap();
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][2] = json!(1);
    assert!(save(&mut model, 0, 1)["diagnostics"].to_string().contains("deleted-in-world"));
    studio.world.undo(deletion).unwrap();
    assert_eq!(save(&mut model, 1, 3)["slots_added"], 0);

    studio.world.delete_and_undo(&slot(&studio, "room.gltf/Rug")).unwrap();
    model.json["scenes"][0]["nodes"] = json!([0]);
    save(&mut model, 0, 1);
    assert_eq!(studio.world.slot_id("room.gltf/Rug"), None);
}

#[test]
fn slots_that_were_renamed_or_moved_inside_what_was_undone_are_found() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    let nodes = model.json["nodes"].as_array_mut().unwrap();
    nodes.extend([json!({"name": "Vase", "mesh": 0}), json!({"name": "Group", "children": [0, 1, 2]})]);
    model.json["scenes"][0]["nodes"] = json!([3]);
    model.save(&studio);
    studio.sync(ROOM, &[]);
    put_under(&studio, &slot(&studio, "room.gltf/Group/Vase"), &slot(&studio, "room.gltf/Group/Rug"));
    set_slot(&studio, &slot(&studio, "room.gltf/Group/Table"), "name", "Desk");
    studio.world.delete_and_undo(&slot(&studio, "room.gltf/Group")).unwrap();
    assert_follows(&studio, &mut model);
    studio.run(&["unload", ROOM]).ok();
    assert_eq!(studio.world.tree(), "Root\n");
}

#[test]
fn a_users_own_namesake_is_not_taken_for_what_was_deleted() {
    let (studio, _) = synced();
    let renamed = studio.world.duplicate(&slot(&studio, "room.gltf/Rug")).unwrap();
    set_slot(&studio, &renamed, "name", "Mine");
    studio.world.delete(&slot(&studio, "room.gltf/Rug")).unwrap();
    add_slot(&studio, &slot(&studio, ROOM), "Rug");
    studio.world.take_log();
    assert!(studio.sync(ROOM, &[]).stderr.contains("deleted-in-world"));
    assert_eq!(studio.take_writes(), (vec![], 0));

    let renamed = studio.world.duplicate(&slot(&studio, ROOM)).unwrap();
    set_slot(&studio, &renamed, "name", "My room");
    studio.world.delete(&slot(&studio, ROOM)).unwrap();
    assert_ne!(studio.sync(ROOM, &["--json"]).json()["root_id"], renamed);
}

#[test]
fn an_avatar_or_its_skeleton_is_undone() {
    let (studio, file, root) = avatar();
    let before = studio.world.tree().lines().count();
    studio.world.delete_and_undo(&root).unwrap();
    studio.sync(&file, &["--strict"]);
    let children = studio.world.read(|world| {
        let centered = world.root().walk().find(|slot| slot.name() == "CenteredRoot").unwrap();
        centered.children().into_iter().filter(|child| !child.is_marker()).map(|child| child.id()).collect::<Vec<_>>()
    });
    children.iter().for_each(|child| _ = studio.world.delete_and_undo(child).unwrap());
    studio.sync(&file, &["--strict"]);
    assert_eq!(studio.world.tree().lines().count(), before);
    assert_settled(&studio, &file);
}
