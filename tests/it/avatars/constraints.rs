//! VRM's node constraints. The source is turned in ways whose results follow from the specification's words.

use std::f32::consts::FRAC_PI_2;

use glam::Quat;
use resobridge::link::{Operation, Slot};

use super::*;

/// `Follower` has this rest rotation in glTF's axes. Gives its rotation once `Source` has this pose in Resonite's.
fn follow(constraint: Value, rest: Quat, source_rest: Quat, (position, rotation): (Vec3, Quat)) -> Quat {
    let studio = Studio::new();
    let extension = json!({"VRMC_node_constraint": {"specVersion": "1.0", "constraint": constraint}});
    let nodes = json!([
        {"name": "Source", "rotation": source_rest.to_array(), "translation": [1, 0, 0]},
        {"name": "Follower", "rotation": rest.to_array(), "extensions": extension},
        {"name": "Arm", "children": [0, 1], "rotation": Quat::from_rotation_y(0.7).to_array()},
    ]);
    let gltf = json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [2]}], "nodes": nodes});
    studio.save("arm.gltf", gltf.to_string());
    studio.sync("arm.gltf", &["--strict"]);
    let mut data = Slot::new(studio.world.slot_id("Source").unwrap());
    (data.position, data.rotation) = (Some(position.into()), Some(rotation.into()));
    studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
    studio.world.join().sees(|world| slot(world, "Follower").member("rotation").unwrap().get().unwrap())
}

#[track_caller]
fn assert_turned(actual: Quat, expected: Quat) {
    assert!(actual.dot(expected).abs() > 1.0 - 1e-6, "{actual} is not {expected}");
}

// Turns around X are the same in both systems of axes.
#[test]
fn a_rotation_constraint_copies_the_turn_from_the_rest_pose() {
    let (rest, source_rest) = (Quat::from_rotation_x(0.3), Quat::from_rotation_x(-1.0));
    let pose = (Vec3::ZERO, source_rest * Quat::from_rotation_z(0.8));
    let turned = follow(json!({"rotation": {"source": 0, "weight": 0.25}}), rest, source_rest, pose);
    assert_turned(turned, rest * Quat::from_rotation_z(0.2));
}

#[test]
fn a_twist_bone_takes_its_share_of_the_roll_and_none_of_the_bend() {
    // The follower's Y lies along its parent's Z.
    let (rest, source_rest) = (Quat::from_rotation_x(FRAC_PI_2), Quat::from_rotation_x(0.4));
    let pose = (Vec3::ZERO, Quat::from_rotation_y(0.5) * Quat::from_rotation_z(1.2) * source_rest);
    let turned = follow(json!({"roll": {"source": 0, "rollAxis": "Y", "weight": 0.5}}), rest, source_rest, pose);
    assert_turned(turned, rest * Quat::from_rotation_y(0.6));
}

#[test]
fn an_aim_constraint_takes_the_shortest_way() {
    // glTF's +X is Resonite's -X.
    let (rest, above) = (Quat::from_rotation_x(0.3), (Vec3::Y * 2.0, Quat::IDENTITY));
    let turned = follow(json!({"aim": {"source": 0, "aimAxis": "PositiveX"}}), rest, Quat::IDENTITY, above);
    assert_turned(turned, Quat::from_rotation_z(-FRAC_PI_2) * rest);
}
