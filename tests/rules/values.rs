//! Rules 4 and 6: what users edited or deleted stays so until its source changes. Also `status`, `revert` and dry runs.

use resobridge::glam::Vec3;
use resobridge::link::Content;
use resobridge::{Action, Bridge, EditKind, Error};

use crate::stage::{Stage, item, reference, reported};

#[test]
fn an_edit_stays_until_that_very_value_changes_in_the_source() {
    let mut stage = Stage::room();
    stage.set(&stage.component("Scene/Table/Lamp", "Light"), "Intensity", 7.0_f32);
    stage.set_slot(&stage.slot("Scene/Table/Lamp"), "position", Vec3::ONE);
    stage.reload();
    stage.assert_settled();

    stage.model().item(2).name = "Torch".to_owned();
    assert_eq!(stage.writes(), ["UpdateSlot Scene/Table/Lamp {name}"]);

    stage.model().item(2).light = Some(2.0);
    assert_eq!(reported(&stage.sync(), "conflict"), ["Table/Torch (Light)"]);
    assert_eq!(stage.get(&stage.component("Scene/Table/Torch", "Light"), "Intensity"), 2.0_f32.into());
    assert_eq!(stage.position(&stage.slot("Scene/Table/Torch")), Vec3::ONE);

    stage.model().item(2).light = Some(3.0);
    assert_eq!(reported(&stage.sync(), "conflict"), [""; 0]);
}

#[test]
fn each_element_of_a_list_is_a_value_of_its_own() {
    let mut stage = Stage::room();
    let (renderer, own) =
        (stage.component("Scene/Table/Cup", "MeshRenderer"), stage.add_component("Root", "UnlitMaterial"));
    let brass = stage.component("Scene/Scene assets/Material: Brass", "PBS_Metallic");
    stage.set(&renderer, "Materials", Content::List(vec![reference(&own).into(), reference(&brass).into()]));
    stage.model().item(1).materials = vec![0, 2];
    assert_eq!(reported(&stage.sync(), "conflict"), [""; 0]);
    let cloth = stage.component("Scene/Scene assets/Material: Cloth", "PBS_Metallic");
    let targets: Vec<_> = stage.elements(&renderer, "Materials").into_iter().map(|element| element.content).collect();
    assert_eq!(targets, [reference(&own), reference(&cloth)]);
}

#[test]
fn a_reference_that_is_no_longer_set_is_cleared_and_its_asset_leaves() {
    let mut stage = Stage::room();
    stage.model().paints[2].texture = None;
    stage.sync();
    let cloth = stage.component("Scene/Scene assets/Material: Cloth", "PBS_Metallic");
    assert_eq!(stage.get(&cloth, "AlbedoTexture"), Content::Reference(None));
    assert!(stage.world.slot_id("resobridge attic/Texture: Cloth").is_some());
    stage.assert_settled();
}

#[test]
fn a_slot_that_a_user_moved_under_its_new_child_does_not_make_a_cycle() {
    let mut stage = Stage::room();
    stage.set_slot(&stage.slot("Scene/Rug"), "parent", reference(&stage.slot("Scene/Table")));
    stage.model().item(0).parent = Some(3);
    stage.sync();
    stage.assert_like_fresh();
}

#[test]
fn what_was_deleted_stays_deleted_until_its_source_changes() {
    let mut stage = Stage::room();
    stage.delete_slot(&stage.slot("Scene/Table"));
    stage.reload();
    assert_eq!(reported(&stage.sync(), "deleted-in-world"), ["Table"]);
    stage.assert_settled();
    stage.model().item(3).position.y = 1.0;
    stage.model().paints[0].red = 0.75;
    stage.sync();
    assert_eq!(stage.world.slot_id("Scene/Table"), None);
    stage.model().item(0).position.y = 1.0;
    stage.sync();
    stage.assert_like_fresh();
    stage.assert_settled();
}

#[test]
fn a_changed_node_brings_back_only_the_bare_slots_above_it() {
    let mut stage = Stage::room();
    stage.delete_slot(&stage.slot("Scene/Table"));
    stage.model().item(2).light = Some(5.0);
    assert_eq!(
        reported(&stage.sync(), "deleted-in-world"),
        ["Table/Cup", "Table (Comment)", "Table (MeshRenderer)", "Table (MeshCollider)"]
    );
    assert_eq!(stage.get(&stage.component("Scene/Table/Lamp", "Light"), "Intensity"), 5.0_f32.into());
    stage.assert_settled();
    stage.model().item(0).materials = vec![1];
    assert_eq!(reported(&stage.sync(), "deleted-in-world"), ["Table/Cup"]);
}

#[test]
fn a_deleted_material_is_relinked_where_nothing_has_taken_its_place() {
    let mut stage = Stage::room();
    stage.delete_slot(&stage.slot("Scene/Scene assets/Material: Oak"));
    let (table, own) = (stage.component("Scene/Table", "MeshRenderer"), stage.add_component("Root", "UnlitMaterial"));
    stage.set(&table, "Materials", Content::List(vec![reference(&own).into()]));
    stage.assert_settled();
    stage.model().paints[0].red = 0.75;
    stage.sync();
    let oak = stage.component("Scene/Scene assets/Material: Oak", "PBS_Metallic");
    assert_eq!(
        stage.elements(&stage.component("Scene/Table/Cup", "MeshRenderer"), "Materials")[0].content,
        reference(&oak)
    );
    assert_eq!(stage.elements(&table, "Materials")[0].content, reference(&own));
    stage.assert_settled();
}

fn edited_room() -> Stage {
    let stage = Stage::room();
    stage.set_slot(&stage.slot("Scene/Table"), "position", Vec3::ONE);
    stage.set(&stage.component("Scene/Table/Lamp", "Light"), "Intensity", 7.0_f32);
    stage.delete_slot(&stage.slot("Scene/Rug"));
    stage.delete_component(&stage.component("Scene/Table/Cup", "MeshCollider"));
    stage
}

#[test]
fn status_lists_edits_and_conflicts_and_changes_nothing() {
    let mut stage = edited_room();
    stage.add_slot(&stage.slot("Scene/Table"), "Note");
    stage.add_component(&stage.slot("Scene/Table/Cup"), "Grabbable");
    stage.set(&stage.component("Scene/Table", "MeshRenderer"), "SortingOrder", 4);
    stage.model().item(2).light = Some(2.0);
    stage.reload();
    let status = stage.run(async |bridge| bridge.status().await).unwrap();
    let mut edits: Vec<_> =
        status.edits.iter().map(|edit| (edit.object.as_str(), edit.kind, edit.in_world.as_deref())).collect();
    edits.sort_by_key(|(object, ..)| *object);
    let expected = [
        ("Rug", EditKind::Deleted, None),
        ("Table", EditKind::Edited, Some("(1, 1, 1)")),
        ("Table (MeshRenderer)", EditKind::Edited, Some("4")),
        ("Table/Cup (Grabbable)", EditKind::Added, None),
        ("Table/Cup (MeshCollider)", EditKind::Deleted, None),
        ("Table/Lamp (Light)", EditKind::Conflict, Some("7")),
        ("Table/Note", EditKind::Added, None),
    ];
    assert_eq!(edits, expected);
    assert!(stage.world.take_log().iter().all(|write| write.is_marker));
}

#[test]
fn revert_restores_everything_and_keeps_what_was_added() {
    let mut stage = edited_room();
    let (table, note) =
        (stage.component("Scene/Table", "MeshRenderer"), stage.add_slot(&stage.slot("Scene/Table"), "Note"));
    let oak = stage.component("Scene/Scene assets/Material: Oak", "PBS_Metallic");
    stage.set(&table, "Materials", Content::List(vec![reference(&oak).into(); 3]));
    stage.set(
        &stage.component("Scene/Scene assets/Texture: Cloth", "StaticTexture2D"),
        "URL",
        resobridge::link::Value::Uri(None),
    );
    stage.run(async |bridge| bridge.revert(None).await).unwrap();
    stage.delete_slot(&note);
    stage.assert_like_fresh();
    stage.assert_settled();
}

#[test]
fn revert_resets_values_that_the_source_never_set() {
    let mut stage = Stage::room();
    let renderer = stage.component("Scene/Rug", "MeshRenderer");
    stage.set(&renderer, "Enabled", false);
    stage.run(async |bridge| bridge.revert(None).await).unwrap();
    assert_eq!(stage.get(&renderer, "Enabled"), true.into());
}

#[test]
fn revert_of_one_path_leaves_the_rest() {
    let mut stage = edited_room();
    stage.run(async |bridge| bridge.revert(Some("Table/Lamp")).await).unwrap();
    assert_eq!(stage.get(&stage.component("Scene/Table/Lamp", "Light"), "Intensity"), 1.0_f32.into());
    assert_eq!(stage.position(&stage.slot("Scene/Table")), Vec3::ONE);
    assert_eq!(stage.world.slot_id("Scene/Rug"), None);
    let error = stage.run(async |bridge| bridge.revert(Some("Table/Lamb")).await).unwrap_err();
    assert!(error.to_string().contains("Table/Lamp"), "{error}");
}

#[test]
fn a_dry_run_tells_the_plan_and_writes_nothing() {
    let mut stage = Stage::room();
    stage.model().item(0).position.y = 1.0;
    stage.model().item(0).mesh = Some(9);
    stage.model().remove(2);
    stage.model().add(4, item("Vase").at(8.0));
    let plan = stage.run(Bridge::dry_run).unwrap().plan.unwrap();
    let plan: Vec<_> = plan.iter().map(|change| (change.action, change.object.as_str())).collect();
    let expected = [
        (Action::Add, "Vase"),
        (Action::Add, "Vase (Comment)"),
        (Action::Update, "Table"),
        (Action::Remove, "Lamp"),
        (Action::Upload, "Scene assets/Mesh"),
    ];
    assert_eq!(plan, expected);
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn an_empty_world_has_a_plan_but_no_status() {
    let mut stage = Stage::new([item("Vase")]);
    assert_eq!(stage.run(Bridge::dry_run).unwrap().plan.unwrap().len(), 3);
    assert!(matches!(stage.run(async |bridge| bridge.status().await), Err(Error::NotInWorld { .. })));
    assert_eq!(stage.world.take_log(), []);
}
