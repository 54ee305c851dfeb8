//! Rule 2: a sync that is cut off or refused at any point converges, with nothing doubled, orphaned or lost.

use resobridge::Bridge;
use resobridge::glam::Vec3;
use resobridge::sandbox::{Action, Sandbox};

use crate::converters::{call_once, redeclare, spin, stage_with};
use crate::replacing::{drive, face};
use crate::stage::{Stage, item, shape};

type Fault = fn(&Sandbox, u64);

/// Strikes at every point in turn. Each time, the world must end as it does without a fault.
pub fn converges(prepare: fn() -> Stage, fault: Fault, afterwards: fn(&mut Stage)) {
    let mut undisturbed = prepare();
    undisturbed.sync();
    let expected = undisturbed.lines();
    for nth in 1.. {
        let mut stage = prepare();
        stage.restart();
        fault(&stage.world, nth);
        let _ = stage.run(Bridge::sync);
        if stage.world.has_pending_fault() {
            return assert!(nth > 1, "the fault never struck");
        }
        afterwards(&mut stage);
        stage.sync();
        stage.assert_lines(&expected, &format!("struck at {nth}"));
        let mut tags: Vec<String> =
            stage.world.read(|world| world.root().walk().filter_map(|slot| Some(slot.tag()?.to_owned())).collect());
        tags.retain(|tag| ![":page:", ":attic:", ":note:"].iter().any(|kind| tag.contains(kind)));
        assert_eq!(tags.len(), 3, "not a registry, a listing and a ledger, struck at {nth}: {tags:?}");
        stage.assert_settled();
    }
}

fn first_sync() -> Stage {
    Stage::new([shape("Table", 1, &[0]), shape("Rug", 2, &[2]).under(0)])
}

/// Adds, moves, reshapes, replaces, restores and removes, around a user's work.
fn busy_edit() -> Stage {
    let stage = Stage::room();
    let renderer = stage.component("Scene/Table/Cup", "MeshRenderer");
    stage.set(&renderer, "SortingOrder", 4);
    stage.add_reference(&stage.add_slot(&stage.slot("Scene/Rug"), "Note"), &renderer);
    stage.set_slot(&stage.slot("Scene/Table/Cup"), "position", Vec3::ONE);
    stage.delete_slot(&stage.slot("Scene/Table/Lamp"));
    let mut model = stage.model();
    model.item(0).position.y = 2.0;
    model.item(1).materials.pop();
    model.item(1).name = "Mug".to_owned();
    model.item(2).light = Some(3.0);
    model.paints[0].red = 0.75;
    model.remove(3);
    model.add(4, item("Vase").under(0));
    drop(model);
    stage
}

fn shifted_blendshapes() -> Stage {
    let stage = Stage::synced([face(&[("Smile", 0.0), ("Blink", 0.5)])]);
    (0..2).for_each(|position| _ = drive(&stage, position));
    stage.model().item(0).shapes = vec![("Blink", 0.5), ("Smile", 0.0), ("Frown", 0.0)];
    stage
}

fn changed_drive() -> Stage {
    let mut stage = stage_with(|context| spin(context, "first", context.node_id()));
    stage.sync();
    redeclare(&stage, |context| spin(context, "second", context.node_id()));
    stage
}

fn traded_places() -> Stage {
    let stage = Stage::synced([item("Outer"), item("Inner").under(0)]);
    stage.model().item(1).parent = None;
    stage.model().item(0).parent = Some(1);
    stage
}

const SYNCS: [fn() -> Stage; 5] = [first_sync, busy_edit, shifted_blendshapes, changed_drive, traded_places];

#[test]
fn a_cut_after_each_message() {
    SYNCS.into_iter().for_each(|prepare| converges(prepare, Sandbox::cut_after_message, Stage::restart));
}

#[test]
fn a_cut_after_each_message_and_then_a_reload() {
    SYNCS.into_iter().for_each(|prepare| converges(prepare, Sandbox::cut_after_message, Stage::reload));
}

#[test]
fn a_failure_of_each_operation() {
    for prepare in [first_sync, busy_edit, changed_drive, traded_places] {
        converges(prepare, Sandbox::fail_write, Stage::restart);
    }
}

/// Drives that trade places share a batch, so that no cut can lose them. If one is not released, the other is refused
/// its field until the batch is sent again.
#[test]
fn a_failure_of_each_operation_while_drives_trade_places() {
    converges(shifted_blendshapes, Sandbox::fail_write, Stage::restart);
}

#[test]
fn a_failure_of_each_import() {
    converges(first_sync, Sandbox::fail_import, Stage::restart);
}

#[test]
fn a_failure_whose_reply_is_lost() {
    let fail_and_cut: Fault = |world, nth| {
        world.fail_write(nth);
        world.cut_after_next_failure();
    };
    converges(first_sync, fail_and_cut, Stage::restart);
}

#[test]
fn an_edit_that_is_taken_back_after_a_cut_is_taken_back_in_the_world() {
    for nth in 1.. {
        let mut stage = Stage::room();
        let (model, expected) = (stage.model().clone(), stage.lines());
        stage.model().item(0).position.y = 2.0;
        stage.model().item(0).mesh = Some(9);
        stage.model().remove(3);
        stage.world.cut_after_message(nth);
        if stage.run(Bridge::sync).is_ok() {
            return assert!(nth > 5);
        }
        *stage.model() = model;
        stage.sync();
        stage.assert_lines(&expected, &format!("cut at {nth}"));
    }
}

#[test]
fn no_cut_repeats_an_effect() {
    for nth in 1.. {
        let mut stage = stage_with(call_once);
        stage.world.cut_after_message(nth);
        let _ = stage.run(Bridge::sync);
        if stage.world.has_pending_fault() {
            return assert!(nth > 5);
        }
        stage.reload();
        stage.sync();
        assert_eq!(
            stage.world.take_log().iter().filter(|entry| entry.action == Action::CallMethod).count(),
            1,
            "cut at {nth}"
        );
        assert!(stage.world.tree().contains("[Comment, BoxCollider, ReferenceField<IWorldElement>]"), "cut at {nth}");
    }
}

#[test]
fn an_unload_that_is_disturbed_anywhere_can_be_finished() {
    for fault in [Sandbox::cut_after_message as Fault, Sandbox::fail_write] {
        for nth in 1.. {
            let mut stage = Stage::synced([shape("Table", 1, &[0])]);
            stage.add_slot(&stage.slot("Scene/Table"), "Note");
            fault(&stage.world, nth);
            let outcome = stage.run(Bridge::unload);
            if stage.world.has_pending_fault() {
                break;
            }
            let _ = outcome.or_else(|_| stage.run(Bridge::unload));
            assert_eq!(
                stage.world.read(|world| world.root().walk().map(|slot| slot.name().to_owned()).collect::<Vec<_>>()),
                ["Root", "Note"],
                "struck at {nth}"
            );
        }
    }
}

#[test]
fn a_sync_of_many_batches_is_resumed_where_it_was_cut() {
    let mut stage = Stage::new((0..1500).map(|number| item("Pebble").at(number as f32)));
    stage.world.fail_write(2500);
    stage.world.cut_after_next_failure();
    stage.run(Bridge::sync).unwrap_err();
    assert!(stage.sync().counts.components_added <= 2);
    assert_eq!(stage.world.read(|world| world.components("Comment").len()), 1500);
    stage.assert_settled();
}

#[test]
fn two_bridges_on_one_scene_make_one_copy() {
    let mut stage = first_sync();
    let (mut first, mut second) = (stage.new_bridge(), stage.new_bridge());
    for height in [0.0, 1.0] {
        stage.model().item(0).position.y = height;
        stage.model().add(2 + height as usize, item("Vase").at(height));
        let (one, other) = stage.runtime.block_on(async { tokio::join!(first.sync(), second.sync()) });
        assert!(one.is_ok() && other.is_ok());
        stage.assert_like_fresh();
    }
    stage.assert_settled();
}
