//! Rule 5: what we did not create is never deleted.

use resobridge::glam::{Mat4, Quat, Vec3};
use resobridge::{Bridge, Error};

use crate::stage::{Stage, reference, reported, shape};

fn world_matrix(stage: &Stage, id: &str) -> Mat4 {
    stage.world.read(|world| world.by_id(id).unwrap().slot().world_matrix())
}

#[test]
fn a_foreign_slot_moves_up_and_keeps_its_pose() {
    let mut stage = Stage::room();
    let (table, lamp) = (stage.slot("Scene/Table"), stage.slot("Scene/Table/Lamp"));
    stage.set_slot(&table, "rotation", Quat::from_rotation_y(1.0));
    stage.set_slot(&table, "scale", Vec3::splat(2.0));
    stage.set_slot(&lamp, "scale", Vec3::new(1.0, 2.0, 3.0));
    let note = stage.add_slot(&lamp, "Note");
    stage.set_slot(&note, "position", Vec3::ONE);
    let pose = world_matrix(&stage, &note);
    stage.model().remove(0);
    assert_eq!(reported(&stage.sync(), "slot-moved-up"), ["Note"]);
    assert_eq!(stage.slot("Scene/Note"), note);
    assert!(world_matrix(&stage, &note).abs_diff_eq(pose, 1e-5));
    assert_eq!(stage.world.slot_id("Scene/Table"), None);
    stage.assert_settled();
}

#[test]
fn a_slot_with_a_foreign_component_stays_emptied_and_is_taken_up_again() {
    let mut stage = Stage::room();
    let (before, cup) = (stage.model().clone(), stage.slot("Scene/Table/Cup"));
    let (own, pose) = (stage.add_component(&cup, "Grabbable"), world_matrix(&stage, &cup));
    stage.model().remove(0);
    assert_eq!(reported(&stage.sync(), "slot-kept"), ["Cup"]);
    assert!(stage.world.tree().contains("\n    Cup  [Grabbable]\n"), "{}", stage.world.tree());
    assert_eq!(world_matrix(&stage, &cup), pose);
    stage.assert_settled();

    *stage.model() = before;
    stage.sync();
    assert_eq!(stage.slot("Scene/Table/Cup"), cup);
    stage.delete_component(&own);
    stage.assert_like_fresh();
}

#[test]
fn our_slot_that_a_user_put_under_a_removed_one_survives() {
    let mut stage = Stage::room();
    let rug = stage.slot("Scene/Rug");
    stage.set_slot(&rug, "parent", reference(&stage.slot("Scene/Table/Cup")));
    stage.model().remove(0);
    stage.sync();
    assert_eq!((stage.slot("Scene/Rug"), stage.position(&rug)), (rug, Vec3::X));
}

#[test]
fn unload_leaves_nothing_of_ours() {
    let mut stage = Stage::room();
    stage.model().is_unreadable = true;
    stage.run(Bridge::unload).unwrap();
    assert_eq!(stage.world.read(|world| world.root().walk().count()), 1);
    assert!(matches!(stage.run(Bridge::unload), Err(Error::NotInWorld { .. })));
}

#[test]
fn unload_keeps_what_users_added_with_what_it_uses() {
    let mut stage = Stage::synced([shape("Table", 1, &[0]).at(1.0), shape("Rug", 2, &[1])]);
    stage.set_slot(&stage.slot("Scene"), "position", Vec3::Y);
    let note = stage.add_slot(&stage.slot("Scene/Table"), "Note");
    stage.add_reference(&note, &stage.component("Scene/Scene assets/Material: Brass", "PBS_Metallic"));
    stage.run(Bridge::unload).unwrap();
    let mut paths = stage.world.read(|world| world.root().walk().skip(1).map(|slot| slot.path()).collect::<Vec<_>>());
    paths.sort();
    assert_eq!(paths, ["Note", "resobridge attic", "resobridge attic/Material: Brass"]);
    assert_eq!(stage.position(&note), Vec3::new(1.0, 1.0, 0.0));
}

#[test]
fn unload_keeps_a_root_that_carries_a_foreign_component() {
    let mut stage = Stage::room();
    stage.add_component(&stage.slot("Scene"), "Spinner");
    assert_eq!(reported(&stage.run(Bridge::unload).unwrap(), "slot-kept"), ["Scene"]);
    assert_eq!(stage.world.read(|world| world.root().walk().count()), 2);
}
