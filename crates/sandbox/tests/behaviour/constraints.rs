//! Slots that follow others.

use glam::{Mat4, Vec3, vec3};
use resobridge_sandbox::Visitor;

use crate::stage::*;

/// `Follower` is under a parent that is moved, turned and twice the size.
fn pair() -> Stage {
    let stage = Stage::new();
    stage.placed("Leader", "Root", vec3(0.0, 0.0, 5.0), turn(90.0));
    stage.change_slot("Leader", |slot| slot.scale = Some(vec3(3.0, 4.0, 5.0).into()));
    stage.placed("Parent", "Root", vec3(5.0, 0.0, 5.0), turn(180.0));
    stage.change_slot("Parent", |slot| slot.scale = Some(Vec3::splat(2.0).into()));
    stage.slot("Follower", "Parent");
    stage
}

fn follower(user: &Visitor) -> Mat4 {
    user.sees(|world| world.find("Follower").unwrap().world_matrix())
}

#[test]
fn a_virtual_parent_carries_its_slot() {
    let stage = pair();
    let held = json!({
        "OverrideParent": "Leader", "LocalPosition": [0, 0, 1], "LocalRotation": [0, 0, 0, 1], "LocalScale": [1, 1, 1],
    });
    stage.add("Follower", "parent", "VirtualParent", held);
    let matrix = follower(&stage.join());
    assert_at(matrix.transform_point3(Vec3::ZERO), [5.0, 0.0, 5.0]);
    assert_at(matrix.transform_vector3(Vec3::Z), [5.0, 0.0, 0.0]);
}

#[test]
fn global_transforms_and_scales_are_copied() {
    let stage = pair();
    stage.add("Follower", "place", "CopyGlobalTransform", json!({ "Source": "Leader" }));
    stage.add("Follower", "size", "CopyGlobalScale", json!({ "Source": "Leader" }));
    let user = stage.join();
    assert_at(follower(&user).transform_point3(Vec3::Z), [3.0, 0.0, 5.0]);
    stage.write("size", json!({ "NonUniform": true }));
    assert_at(follower(&user).transform_point3(Vec3::Z), [5.0, 0.0, 5.0]);
}

#[test]
fn a_drive_that_is_sent_as_null_stays_clear() {
    let stage = pair();
    stage.add("Follower", "place", "CopyGlobalTransform", json!({ "Source": "Leader", "_posDrive": null }));
    assert_at(follower(&stage.join()).transform_point3(Vec3::Z), [7.0, 0.0, 5.0]);
}

#[test]
fn a_slot_looks_at_another() {
    let stage = pair();
    stage.add(
        "Follower",
        "aim",
        "LookAt",
        json!({ "Target": "Leader", "Up": [0, 1, 0], "RotationOffset": [0, 0, 0, 1] }),
    );
    let matrix = follower(&stage.join());
    assert_at(matrix.transform_vector3(Vec3::Z), [-2.0, 0.0, 0.0]);
    assert_at(matrix.transform_vector3(Vec3::Y), [0.0, 2.0, 0.0]);
}

#[test]
fn a_billboard_faces_each_user() {
    let stage = pair();
    stage.add(
        "Follower",
        "face",
        "LookAtUser",
        json!({ "TargetAtLocalUser": true, "AroundAxis": true, "Axis": [0, 1, 0] }),
    );
    let (host, guest) = (stage.join(), stage.join());
    host.walk_to(vec3(5.0, 0.0, 9.0)).unwrap();
    guest.walk_to(vec3(9.0, 0.0, 5.0)).unwrap();
    assert_at(follower(&host).transform_vector3(Vec3::Z), [0.0, 0.0, 2.0]);
    assert_at(follower(&guest).transform_vector3(Vec3::Z), [2.0, 0.0, 0.0]);
}
