//! Rule 8: what cannot be read keeps its last good state, and the rest is synced.

use resobridge::scene::Severity;
use resobridge::{Bridge, Error};

use crate::stage::{Stage, reported, shape};

#[test]
fn an_unreadable_source_changes_nothing() {
    let mut stage = Stage::room();
    stage.model().is_unreadable = true;
    assert!(matches!(stage.run(Bridge::sync), Err(Error::Source(_))));
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn a_texture_that_goes_missing_keeps_its_picture() {
    let mut stage = Stage::room();
    stage.model().paints[2].texture = Some(Err("gone"));
    stage.model().item(3).position.y = 1.0;
    stage.restart();
    assert_eq!(stage.writes(), ["UpdateSlot Scene/Rug {position}"]);
    assert_eq!(stage.sync().worst(), Some(Severity::Warning));
    stage.model().paints[2].texture = Some(Ok(9));
    stage.assert_settled();
}

#[test]
fn a_texture_that_was_never_sent_has_a_placeholder_until_it_is_repaired() {
    let mut stage = Stage::new([shape("Rug", 1, &[2])]);
    stage.model().paints[2].texture = Some(Err("gone"));
    assert_eq!(stage.sync().worst(), Some(Severity::Warning));
    assert!(stage.world.read(|world| world.components("StaticTexture2D")[0].asset().is_some()));
    stage.assert_settled();
    stage.model().paints[2].texture = Some(Ok(9));
    assert_eq!(stage.writes().len(), 2);
    stage.assert_like_fresh();
}

#[test]
fn a_material_that_fails_keeps_its_last_good_version() {
    let mut stage = Stage::room();
    stage.settings.registry.add_material_converter(crate::converters::Failing, resobridge::Rank::User);
    stage.model().paints[2].shader = Some("failing");
    stage.restart();
    assert_eq!(reported(&stage.sync(), "material-failed"), ["Material: Cloth"]);
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn nothing_below_an_incomplete_node_is_removed() {
    let mut stage = Stage::room();
    stage.model().remove(1);
    stage.model().item(0).mesh = None;
    stage.model().item(0).is_incomplete = true;
    stage.assert_settled();
    stage.model().item(0).is_incomplete = false;
    stage.sync();
    stage.assert_like_fresh();
}

#[test]
fn what_the_engine_lacks_is_named_and_the_rest_is_synced() {
    let mut stage = Stage::new([shape("Table", 1, &[0])]);
    stage.world.lack_type("MeshCollider").unwrap();
    stage.world.lack_member("PBS_Metallic", "Smoothness").unwrap();
    let messages: Vec<String> = stage.sync().diagnostics.into_iter().map(|diagnostic| diagnostic.message).collect();
    assert!(messages[0].contains("MeshCollider") && messages[1].contains("PBS_Metallic.Smoothness"), "{messages:?}");
    assert!(stage.world.tree().contains("Table  [Comment, MeshRenderer]"));
    stage.assert_settled();
}

#[test]
fn an_object_that_the_world_keeps_refusing_does_not_stop_the_rest() {
    let mut stage = Stage::new([shape("Table", 1, &[0]), shape("Rug", 2, &[1])]);
    stage
        .world
        .fail_writes_where(|entry| entry.path.ends_with("Oak") && entry.component.as_deref() == Some("PBS_Metallic"));
    let report = stage.sync();
    assert_eq!(reported(&report, "refused"), ["Scene assets/Material: Oak (PBS_Metallic)"]);
    assert_eq!((report.worst(), report.counts.uploads), (Some(Severity::Error), 2));
    stage.world.clear_faults();
    stage.sync();
    stage.assert_like_fresh();
}

#[test]
fn damaged_markers_stop_the_sync_instead_of_doubling_the_scene() {
    let mut stage = Stage::room();
    stage.set_slot(&stage.marker("resobridge:page:"), "tag", "resobridge:page:edited");
    stage.restart();
    let outcome = stage.run(Bridge::sync);
    assert!(matches!(outcome, Err(Error::DamagedMarkers(_))), "{outcome:?}");
    assert_eq!(stage.world.take_log(), []);
}

#[test]
fn a_revert_whose_upload_fails_keeps_the_last_good_asset() {
    let mut stage = Stage::room();
    stage.reload();
    let before = stage.lines();
    stage.world.hold_imports();
    let revert = async |bridge: &mut Bridge| {
        let _ = tokio::time::timeout(std::time::Duration::from_secs(2), bridge.revert(Some("Rug"))).await;
        Ok(())
    };
    stage.run(revert).unwrap();
    stage.world.release_imports();
    stage.model().paints[2].texture = Some(Err("gone"));
    stage.sync();
    stage.assert_lines(&before, "after the revert");
}
