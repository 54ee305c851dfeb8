//! Markers that a user renames, moves or deletes.

use resobridge::glam::Vec3;
use resobridge::link::Operation;
use serde_json::json;

use super::{
    ROOM, add_slot, assert_follows, assert_settled, avatar, contents, named, put_under, set_slot, slot, synced,
};
use crate::support::{Model, Studio};

const REGISTRY: &str = "resobridge registry";
const MARKERS: &str = "resobridge markers";
const PAGE: &str = "resobridge page";

fn delete(studio: &Studio, name: &str, position: usize) {
    studio.world.delete(&named(studio, name)[position]).unwrap();
}

/// Release 0.1 wrote none.
fn remove_labels(studio: &Studio) {
    let labels: Vec<String> = studio.world.read(|world| {
        let fields = world.root().walk().flat_map(|slot| slot.components());
        let is_label = |text: &str| text.starts_with(r#"{"scene":"#);
        fields
            .filter(|field| field.member("Value").and_then(|value| value.text()).is_some_and(is_label))
            .map(|own| own.id())
            .collect()
    });
    assert_eq!(labels.len(), 2);
    labels
        .into_iter()
        .for_each(|component_id| _ = studio.world.apply(&Operation::RemoveComponent { component_id }).unwrap());
}

const REGISTRY_MISHAPS: [fn(&Studio); 5] = [
    |studio| set_slot(studio, &named(studio, REGISTRY)[0], "name", "Stuff"),
    |studio| put_under(studio, &named(studio, REGISTRY)[0], &slot(studio, "Shelf")),
    |studio| delete(studio, REGISTRY, 0),
    |studio| delete(studio, "resobridge: room.gltf", 0),
    |studio| _ = studio.world.delete_and_undo(&named(studio, REGISTRY)[0]).unwrap(),
];

#[test]
fn a_renamed_moved_or_deleted_registry_doubles_nothing() {
    for (mishap, is_from_0_1) in REGISTRY_MISHAPS.into_iter().flat_map(|mishap| [(mishap, false), (mishap, true)]) {
        let (studio, mut model) = synced();
        put_under(&studio, &slot(&studio, ROOM), &add_slot(&studio, "Root", "Shelf"));
        if is_from_0_1 {
            remove_labels(&studio);
            std::fs::remove_dir_all(studio.path("home")).unwrap();
        }
        mishap(&studio);
        studio.world.reload();
        studio.world.take_log();
        studio.run(&["sync", ROOM, "--dry-run"]).ok();
        assert_eq!(studio.take_writes(), (vec![], 0));
        assert_follows(&studio, &mut model);
        let registries = studio.world.read(|world| {
            let tagged = world.root().walk().filter(|slot| slot.tag() == Some("resobridge:registry"));
            tagged.map(|slot| slot.path()).collect::<Vec<_>>()
        });
        assert_eq!(registries, [REGISTRY]);
    }
}

#[test]
fn each_scene_of_a_deleted_registry_finds_its_own_copy() {
    let (studio, _) = synced();
    studio.sync(ROOM, &["--name", "Den"]);
    let (duplicate, original) = (studio.world.duplicate(&slot(&studio, ROOM)).unwrap(), slot(&studio, ROOM));
    delete(&studio, REGISTRY, 0);
    assert_eq!(studio.sync(ROOM, &["--name", "Den", "--json"]).json()["root_id"], slot(&studio, "Den"));
    assert_eq!(studio.sync(ROOM, &["--json"]).json()["root_id"], original);
    assert_eq!(named(&studio, "Rug").len(), 3);

    // After a reload nothing tells the two apart, until one is renamed.
    set_slot(&studio, &duplicate, "tag", "duplicate");
    delete(&studio, REGISTRY, 0);
    studio.world.reload();
    let run = studio.run(&["sync", ROOM]);
    assert!(run.code == Some(1) && run.stderr.contains("--adopt"), "{}", run.stderr);
    let duplicate =
        studio.world.read(|world| world.root().walk().find(|own| own.tag() == Some("duplicate")).unwrap().id());
    set_slot(&studio, &duplicate, "name", "Mine");
    assert_eq!(studio.sync(ROOM, &["--json"]).json()["root_id"], slot(&studio, ROOM));
}

#[test]
fn a_duplicate_is_left_alone_once_its_original_is_unloaded() {
    let (studio, _) = synced();
    let duplicate = studio.world.duplicate(&slot(&studio, ROOM)).unwrap();
    delete(&studio, REGISTRY, 0);
    studio.run(&["unload", ROOM]).ok();
    assert_eq!(studio.run(&["unload", ROOM]).code, Some(1));
    assert_eq!(named(&studio, ROOM), std::slice::from_ref(&duplicate));
    assert_ne!(studio.sync(ROOM, &["--json"]).json()["root_id"], duplicate);
}

/// Enough namesakes in groups to fill several pages.
fn crowded() -> (Studio, Model) {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    for group in 0..2 {
        let nodes = model.json["nodes"].as_array_mut().unwrap();
        let first = nodes.len();
        nodes.extend((0..4).map(|x| json!({"name": "Crate", "mesh": x % 2, "translation": [x, 0, 0]})));
        nodes.push(json!({"translation": [0, 0, group], "children": Vec::from_iter(first..first + 4)}));
        model.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(json!(first + 4));
    }
    model.save(&studio);
    studio.sync(ROOM, &["--at", "1,2,3", "--as", "world"]);
    (studio, model)
}

#[test]
fn a_deleted_page_doubles_nothing_and_loses_no_edit() {
    let pages = named(&crowded().0, PAGE).len();
    assert!(pages > 2);
    for (page, is_from_0_1) in (0..pages).flat_map(|page| [(page, false), (page, true)]) {
        let (studio, mut model) = crowded();
        set_slot(&studio, &slot(&studio, ROOM), "position", Vec3::ONE);
        set_slot(&studio, &slot(&studio, "room.gltf/Table"), "position", Vec3::Y);
        set_slot(&studio, &named(&studio, "Crate")[5], "position", Vec3::Y);
        if is_from_0_1 {
            remove_labels(&studio);
        }
        let before = contents(&studio);
        delete(&studio, PAGE, page);
        let report = studio.sync(ROOM, &["--json"]).json();
        assert_eq!(
            ["slots_added", "components_added", "removed"].map(|count| report[count].as_u64()),
            [Some(0); 3],
            "page {page}"
        );
        assert_eq!(contents(&studio), before, "page {page}");
        assert_follows(&studio, &mut model);
        studio.run(&["unload", ROOM]).ok();
        assert_eq!(studio.world.tree(), "Root\n");
    }
}

#[test]
fn deleted_markers_are_written_anew_with_their_options() {
    let (studio, mut model) = crowded();
    set_slot(&studio, &slot(&studio, "room.gltf/Table"), "position", Vec3::Y);
    let before = contents(&studio);
    delete(&studio, MARKERS, 0);
    let found = studio.sync(ROOM, &["--json"]).json()["diagnostics"].to_string();
    assert!(found.contains("kept as edited in the world: Table\""), "{found}");
    assert_eq!(contents(&studio), before);
    assert_follows(&studio, &mut model);
    delete(&studio, MARKERS, 0);
    studio.run(&["unload", ROOM]).ok();
    assert_eq!(studio.world.tree(), "Root\n");
}

#[test]
fn a_mesh_that_changed_while_its_page_was_lost_still_arrives() {
    let ((studio, mut model), fresh) = (synced(), Studio::new());
    delete(&studio, MARKERS, 0);
    model.heights[1] = 4.0;
    model.save(&studio);
    studio.sync(ROOM, &[]);
    Model::saved(&fresh);
    model.save(&fresh);
    fresh.sync(ROOM, &[]);
    assert_eq!(contents(&studio), contents(&fresh));
}

#[test]
fn an_avatar_whose_markers_are_lost_is_not_set_up_twice() {
    for lost in [MARKERS, REGISTRY] {
        let (studio, file, _) = avatar();
        let before = studio.world.tree();
        delete(&studio, lost, 0);
        studio.sync(&file, &[]);
        assert_eq!(studio.world.tree(), before, "{lost}");
        assert_settled(&studio, &file);
    }
}

#[test]
fn a_watch_survives_the_loss_of_any_marker() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    let mut watch = studio.watch(ROOM, &[]);
    for (height, lost) in (1..).zip([REGISTRY, PAGE, MARKERS]) {
        delete(&studio, lost, 0);
        model.json["nodes"][1]["translation"][1] = json!(height);
        model.save(&studio);
        assert_eq!(watch.next_report()["slots_added"], 0, "{lost}");
        assert_eq!(named(&studio, "Rug").len(), 1, "{lost}");
        assert_eq!(studio.world.read(|world| world.find("room.gltf/Rug").unwrap().position().y), height as f32);
    }
}
