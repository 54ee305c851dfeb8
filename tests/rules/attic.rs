//! Rule 10: what leaves the source is parked, and comes back whole, wherever a sync is cut off.

use resobridge::glam::Vec3;
use resobridge::sandbox::Sandbox;
use resobridge::{Action, Bridge};

use crate::faults::converges;
use crate::stage::{Model, Stage, item, reference, reported, shape};

/// A room in which users have edited, added, moved, referred to and deleted things.
fn lived_in() -> Stage {
    let stage = Stage::room();
    let (cup, lamp) = (stage.slot("Scene/Table/Cup"), stage.slot("Scene/Table/Lamp"));
    let renderer = stage.component("Scene/Table/Cup", "MeshRenderer");
    stage.set(&renderer, "SortingOrder", 4);
    stage.set(&stage.component("Scene/Scene assets/Material: Brass", "PBS_Metallic"), "Metallic", 0.125_f32);
    stage.set(&stage.component("Scene/Table/Lamp", "Light"), "Intensity", 7.0_f32);
    stage.add_component(&lamp, "Spinner");
    stage.set_slot(&stage.add_slot(&cup, "Spoon"), "position", Vec3::Y);
    let shelf = stage.add_slot("Root", "Shelf");
    stage.add_reference(&shelf, &renderer);
    stage.set_slot(&stage.slot("Scene/Rug"), "parent", reference(&shelf));
    stage.delete_component(&stage.component("Scene/Table", "MeshRenderer"));
    stage
}

fn empty(stage: &Stage) -> Model {
    let whole = stage.model().clone();
    [0, 3].into_iter().for_each(|number| stage.model().remove(number));
    whole
}

fn leaving() -> Stage {
    let stage = lived_in();
    empty(&stage);
    stage
}

fn returning() -> Stage {
    let mut stage = lived_in();
    let whole = empty(&stage);
    stage.sync();
    *stage.model() = whole;
    stage
}

#[test]
fn an_emptied_scene_comes_back_as_it_was_also_after_a_reload() {
    for between in [Stage::restart, Stage::reload, |_: &mut Stage| ()] {
        let mut stage = lived_in();
        let (before, whole) = (stage.lines(), empty(&stage));
        stage.sync();
        assert_eq!(stage.world.slot_id("Scene/Table"), None);
        stage.assert_settled();
        between(&mut stage);
        stage.assert_settled();
        *stage.model() = whole;
        stage.sync();
        stage.assert_lines(&before, "after the return");
        assert_eq!(stage.world.slot_id("resobridge attic"), None);
        stage.assert_settled();
    }
}

#[test]
fn parking_and_returning_converge() {
    for prepare in [leaving, returning] {
        converges(prepare, Sandbox::cut_after_message, Stage::restart);
        converges(prepare, Sandbox::fail_write, Stage::restart);
    }
}

#[test]
fn a_source_that_is_whole_again_after_a_cut_in_the_middle_of_parking_loses_nothing() {
    for nth in 1.. {
        let mut stage = lived_in();
        let (before, whole) = (stage.lines(), empty(&stage));
        stage.world.cut_after_message(nth);
        let _ = stage.run(Bridge::sync);
        if stage.world.has_pending_fault() {
            return;
        }
        *stage.model() = whole;
        stage.reload();
        stage.sync();
        stage.assert_lines(&before, &format!("cut at {nth}"));
    }
}

#[test]
fn parking_a_node_reads_nothing_of_the_rest_of_the_world() {
    let reads = |bystanders: usize| {
        let mut stage = Stage::room();
        let crowd = stage.add_slot("Root", "Crowd");
        (0..bystanders).for_each(|_| _ = stage.add_component(&stage.add_slot(&crowd, "Bystander"), "Spinner"));
        stage.model().remove(3);
        stage.world.take_counts();
        stage.sync();
        stage.world.take_counts().requests
    };
    assert_eq!(reads(0), reads(50));
}

#[test]
fn a_dry_run_tells_what_is_parked_and_what_returns() {
    let mut stage = Stage::synced([item("Table"), item("Cup").under(0)]);
    let plan = |stage: &mut Stage| {
        let plan = stage.run(Bridge::dry_run).unwrap().plan.unwrap();
        assert_eq!(stage.world.take_log(), []);
        plan.into_iter().map(|change| (change.action, change.object)).collect::<Vec<_>>()
    };
    let whole = stage.model().clone();
    stage.model().remove(0);
    assert_eq!(plan(&mut stage), [(Action::Remove, "Table".to_owned())]);
    stage.writes();
    *stage.model() = whole;
    assert_eq!(plan(&mut stage), [(Action::Restore, "Table".to_owned())]);
}

#[test]
fn a_node_that_was_deleted_stays_so_when_its_material_changes_its_type() {
    let mut stage = Stage::synced([shape("Table", 1, &[0]), shape("Stool", 2, &[0])]);
    stage.delete_slot(&stage.slot("Scene/Stool"));
    stage.model().paints[0].shader = Some("glTF/unlit");
    stage.restart();
    assert_eq!(reported(&stage.sync(), "deleted-in-world"), ["Stool"]);
    stage.assert_settled();
    assert_eq!(stage.world.slot_id("Scene/Stool"), None);
}

#[test]
fn an_attic_that_a_user_moved_or_deleted_does_no_harm() {
    let moved =
        |stage: &Stage, attic: &str| stage.set_slot(attic, "parent", reference(&stage.add_slot("Root", "Loft")));
    for mishap in [moved, Stage::delete_slot] {
        let mut stage = Stage::room();
        let whole = empty(&stage);
        stage.sync();
        mishap(&stage, &stage.slot("resobridge attic"));
        *stage.model() = whole;
        stage.sync();
        stage.world.slot_id("Loft").iter().for_each(|loft| stage.delete_slot(loft));
        stage.assert_like_fresh();
    }
}

#[test]
fn a_deleted_node_stays_so_when_its_material_changes_its_type_back() {
    let mut stage = Stage::synced([shape("Stool", 2, &[0])]);
    stage.model().paints[0].shader = Some("glTF/unlit");
    stage.sync();
    stage.delete_slot(&stage.slot("Scene/Stool"));
    stage.model().paints[0].shader = None;
    stage.restart();
    stage.sync();
    stage.assert_settled();
    assert_eq!(stage.world.slot_id("Scene/Stool"), None);
}

#[test]
fn a_material_that_gains_a_user_as_it_changes_its_type_keeps_its_edits() {
    let mut stage = Stage::synced([shape("Table", 1, &[1]), shape("Stool", 2, &[0])]);
    stage.set(&stage.component("Scene/Scene assets/Material: Oak", "PBS_Metallic"), "RenderQueue", 2500);
    stage.model().item(0).materials = vec![0];
    stage.model().paints[0].shader = Some("glTF/unlit");
    stage.sync();
    let oak = stage.component("Scene/Scene assets/Material: Oak", "UnlitMaterial");
    assert_eq!(stage.get(&oak, "RenderQueue"), 2500.into());
}

#[test]
fn a_deleted_node_that_comes_back_gets_what_the_source_had_dropped_meanwhile() {
    let mut stage = Stage::room();
    let light = stage.model().item(2).light.take();
    stage.delete_slot(&stage.slot("Scene/Table/Lamp"));
    stage.sync();
    stage.model().item(2).position.y = 1.0;
    stage.sync();
    stage.model().item(2).light = light;
    stage.sync();
    stage.assert_like_fresh();
}
