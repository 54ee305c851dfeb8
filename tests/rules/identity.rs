//! Rules 1, 3 and 7: a copy is found again, and a node keeps its slot.

use resobridge::glam::Vec3;
use resobridge::link::Endpoint;
use resobridge::sandbox::{Options, Sandbox};
use resobridge::{Bridge, Error};

use crate::stage::{Item, Stage, item, reference, shape};

/// Every node that the edit leaves keeps its slot. Returns the writes.
#[track_caller]
fn keeps_slots(stage: &mut Stage, edit: impl FnOnce(&mut crate::stage::Model)) -> Vec<String> {
    let numbers = stage.model().order.clone();
    let before: Vec<_> = numbers.iter().map(|&number| (number, stage.slots_of(number))).collect();
    edit(&mut stage.model());
    stage.restart();
    let writes = stage.writes();
    for (number, slots) in before.into_iter().filter(|(number, _)| stage.model().items.contains_key(number)) {
        assert_eq!(stage.slots_of(number), slots, "node {number}: {writes:#?}");
    }
    stage.assert_settled();
    writes
}

#[test]
fn an_unchanged_scene_is_left_alone_after_a_restart_and_a_reload() {
    let mut stage = Stage::room();
    stage.assert_settled();
    stage.reload();
    stage.assert_settled();
    stage.model().item(1).position.y = 3.0;
    assert_eq!(stage.writes(), ["UpdateSlot Scene/Table/Cup {position}"]);
}

#[test]
fn a_root_that_was_carried_off_and_renamed_is_followed() {
    let mut stage = Stage::room();
    let (root, shelf) = (stage.slot("Scene"), stage.add_slot("Root", "Shelf"));
    stage.set_slot(&root, "parent", reference(&shelf));
    stage.set_slot(&root, "name", "Mine");
    stage.set_slot(&root, "position", Vec3::ONE);
    stage.reload();
    stage.assert_settled();
    stage.model().item(3).position.y = 1.0;
    assert_eq!(stage.writes(), ["UpdateSlot Shelf/Mine/Rug {position}"]);
}

#[test]
fn a_duplicate_of_the_root_is_not_ours() {
    let mut stage = Stage::room();
    let copy = stage.world.duplicate(&stage.slot("Scene")).unwrap();
    stage.set_slot(&copy, "name", "Copy");
    stage.set_slot(&copy, "orderOffset", -1_i64);
    stage.reload();
    stage.model().item(3).position.y = 1.0;
    assert_eq!(stage.writes(), ["UpdateSlot Scene/Rug {position}"]);
}

#[test]
fn a_deleted_root_means_a_fresh_copy() {
    let mut stage = Stage::room();
    stage.delete_slot(&stage.slot("Scene"));
    stage.sync();
    stage.assert_like_fresh();
    stage.assert_settled();
}

#[test]
fn a_copy_from_the_inventory_is_adopted() {
    let mut stage = Stage::room();
    let elsewhere = Sandbox::start(Options::default()).unwrap();
    stage.world.transfer(&stage.slot("Scene"), &elsewhere).unwrap();
    stage.settings.endpoint = Endpoint::local(elsewhere.port());
    stage.world = elsewhere;
    stage.settings.adopt = Some("Scene".to_owned());
    stage.restart();
    assert_eq!(stage.writes(), [""; 0]);
    stage.assert_settled();
    stage.settings.adopt = None;
    assert_eq!(keeps_slots(&mut stage, |model| model.item(3).position.y = 1.0), ["UpdateSlot Scene/Rug {position}"]);
}

#[test]
fn only_a_scene_root_can_be_adopted() {
    let mut stage = Stage::room();
    stage.settings.adopt = Some("Scene/Table".to_owned());
    stage.restart();
    assert!(matches!(stage.run(Bridge::sync), Err(Error::BadTarget(_))));
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn scenes_share_a_world_without_touching_each_other() {
    let mut stage = Stage::room();
    let first = stage.lines();
    stage.settings.name = Some("Other".to_owned());
    stage.restart();
    assert!(stage.writes().iter().all(|write| write.contains(" Other") || write.starts_with("Import")));
    stage.run(Bridge::unload).unwrap();
    assert_eq!(stage.lines(), first);
    stage.settings.name = None;
    stage.restart();
    stage.assert_settled();
}

#[test]
fn options_are_remembered() {
    let mut stage = Stage::new([shape("Table", 1, &[0])]);
    stage.add_slot("Root", "Shelf");
    (stage.settings.options.parent, stage.settings.options.position) =
        (Some("Shelf".to_owned()), Some([1.0, 2.0, 3.0]));
    stage.sync();
    assert_eq!(stage.position(&stage.slot("Shelf/Scene")), Vec3::new(1.0, 2.0, 3.0));
    stage.settings.options = Default::default();
    stage.reload();
    stage.assert_settled();
    stage.settings.options.parent = Some("Root".to_owned());
    assert_eq!(stage.writes(), ["UpdateSlot Shelf/Scene {parent, position, rotation, scale}"]);
}

#[test]
fn a_renamed_node_keeps_its_slot() {
    let writes = keeps_slots(&mut Stage::room(), |model| model.item(0).name = "Desk".to_owned());
    assert_eq!(writes, ["UpdateSlot Scene/Table {name}"]);
}

#[test]
fn a_node_that_is_renamed_and_moved_at_once_keeps_its_slot() {
    keeps_slots(&mut Stage::room(), |model| *model.item(3) = shape("Mat", 3, &[2]).at(7.0));
}

#[test]
fn a_group_that_is_renamed_and_given_a_light_at_once_keeps_its_slot() {
    keeps_slots(&mut Stage::room(), |model| {
        (model.item(0).name, model.item(0).light) = ("Desk".to_owned(), Some(1.0));
    });
}

#[test]
fn nested_groups_that_are_all_renamed_and_edited_keep_their_slots() {
    let mut stage = Stage::synced([item("House"), item("Room").under(0), shape("Rug", 1, &[0]).under(1)]);
    keeps_slots(&mut stage, |model| {
        for (number, name) in [(0, "Home"), (1, "Hall")] {
            (model.item(number).name, model.item(number).light) = (name.to_owned(), Some(1.0));
        }
    });
}

#[test]
fn a_new_group_that_takes_one_child_does_not_take_the_slot_of_a_node_that_moved_away() {
    let on_table = |name, mesh| shape(name, mesh, &[0]).under(2);
    let table = shape("Table", 1, &[0]).under(1);
    let mut stage = Stage::synced([
        item("Kitchen"),
        item("Room"),
        table,
        on_table("Cup", 2),
        on_table("Plate", 3),
        on_table("Fork", 4),
    ]);
    keeps_slots(&mut stage, |model| {
        (model.item(2).name, model.item(2).parent) = ("Desk".to_owned(), Some(0));
        model.add(6, item("Tray").under(1));
        model.item(3).parent = Some(6);
    });
}

#[test]
fn a_reparented_node_keeps_its_slot() {
    let writes = keeps_slots(&mut Stage::room(), |model| model.item(1).parent = Some(3));
    assert_eq!(writes, ["UpdateSlot Scene/Table/Cup {parent, position, rotation, scale}"]);
}

#[test]
fn a_parent_and_its_child_can_trade_places() {
    let mut stage = Stage::room();
    keeps_slots(&mut stage, |model| {
        model.item(1).parent = None;
        model.item(0).parent = Some(1);
    });
    stage.assert_like_fresh();
}

#[test]
fn look_alikes_are_told_apart_by_place_and_content() {
    for name in ["", "Crate"] {
        let crates = || {
            Stage::synced([shape(name, 1, &[0]).at(1.0), shape(name, 1, &[0]).at(2.0), shape(name, 2, &[0]).at(3.0)])
        };
        assert_eq!(
            keeps_slots(&mut crates(), |model| model.order = vec![2, 0, 1]),
            [format!("UpdateSlot Scene/{name} {{orderOffset}}")]
        );
        assert_eq!(keeps_slots(&mut crates(), |model| model.item(0).position.x = 9.0).len(), 1);
        keeps_slots(&mut crates(), |model| model.remove(0));
        keeps_slots(&mut crates(), |model| model.item(2).parent = Some(0));
        keeps_slots(&mut crates(), |model| {
            (model.item(1).position.x, model.item(2).position.x) = (3.0, 2.0);
        });
        let writes = keeps_slots(&mut crates(), |model| {
            model.add(3, shape(name, 3, &[0]).at(4.0));
            model.order.rotate_right(1);
        });
        assert!(
            writes.iter().all(|write| !write.starts_with("UpdateSlot") && !write.starts_with("Remove")),
            "{writes:#?}"
        );
    }
}

#[test]
fn look_alikes_in_one_place_keep_their_slots_when_their_group_is_renamed() {
    let mut stage = Stage::synced([item("Hall"), item("Shelf").under(0), shape("Cup", 1, &[0]).under(1)]);
    stage.model().add(3, shape("Cup", 1, &[0]).under(0));
    stage.model().order = vec![0, 3, 1, 2];
    stage.sync();
    assert_eq!(keeps_slots(&mut stage, |model| model.item(0).name = "Lobby".to_owned()).len(), 1);
}

#[test]
fn the_first_of_two_identical_groups_is_edited_while_a_neighbour_moves() {
    let cup = |group| shape("Cup", 1, &[0]).under(group);
    let mut stage = Stage::synced([item("Tray"), item("Tray"), shape("Rug", 2, &[0]), cup(0), cup(1)]);
    keeps_slots(&mut stage, |model| {
        model.add(5, shape("Spoon", 3, &[0]).under(0));
        model.item(2).position.x = 1.0;
    });
}

#[test]
fn a_node_that_is_edited_and_put_in_a_new_group_keeps_its_slot_while_a_namesake_is_edited_too() {
    let [own, other] = [0, 1].map(|group| shape("Box", 1 + group as u8, &[0]).under(group).at(1.0));
    let mut stage = Stage::synced([item("Shelf"), item(""), own, other, shape("Lid", 3, &[0]).under(2)]);
    keeps_slots(&mut stage, |model| {
        model.add(5, item("Pile").under(0));
        model.item(2).parent = Some(5);
        (model.item(2).light, model.item(3).light) = (Some(1.0), Some(1.0));
    });
}

#[test]
fn unnamed_groups_are_told_apart_by_what_is_in_them() {
    let mut stage = Stage::synced([item(""), item(""), shape("", 1, &[0]).under(0), shape("", 2, &[0]).under(1)]);
    assert_eq!(keeps_slots(&mut stage, |model| model.order.swap(0, 1)).len(), 1);
}

#[test]
fn a_stable_id_outweighs_everything_else() {
    let with_id = |id: &str, item: Item| Item { id: Some(id.to_owned()), ..item };
    let mut stage = Stage::synced([with_id("a", item("Left").at(1.0)), with_id("b", item("Right").at(2.0))]);
    keeps_slots(&mut stage, |model| {
        *model.item(0) = with_id("a", item("Right").at(2.0));
        *model.item(1) = with_id("b", item("Left").at(1.0));
    });
}

#[test]
fn siblings_come_in_the_sources_order() {
    let mut stage = Stage::synced([item("A"), item("B"), item("C")]);
    stage.model().add(3, item("D"));
    stage.model().order = vec![2, 3, 0, 1];
    stage.sync();
    let names = stage.world.read(|world| {
        let children = world.find("Scene").unwrap().children().into_iter().filter(|slot| !slot.is_marker());
        children.map(|slot| slot.name().to_owned()).collect::<String>()
    });
    assert_eq!(names, "CDAB");
}

#[test]
fn equal_content_travels_once() {
    let mut stage = Stage::new([shape("A", 1, &[0]), shape("B", 1, &[0])]);
    assert_eq!(stage.sync().counts.uploads, 1);
    stage.model().add(2, shape("C", 1, &[0]));
    stage.restart();
    assert_eq!(stage.sync().counts.uploads, 0);
    stage.assert_like_fresh();
}

#[test]
fn helper_slots_never_have_a_nodes_name() {
    let stage = Stage::synced([shape("Mesh", 1, &[0]), item("Scene assets"), item("Material: Oak")]);
    for name in ["Mesh", "Scene assets", "Material: Oak"] {
        assert_eq!(stage.world.read(|world| world.root().walk().filter(|slot| slot.name() == name).count()), 1);
    }
}
