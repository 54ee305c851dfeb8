//! Seats, triggers and teleporters.

use glam::{Vec3, vec3};

use crate::stage::*;

fn chair() -> Stage {
    let stage = Stage::new();
    stage.placed("Chair", "Root", vec3(2.0, 0.0, 0.0), turn(90.0));
    stage.placed("Hips", "Chair", vec3(0.0, 0.5, 0.0), turn(0.0));
    stage.placed("Exit", "Chair", vec3(0.0, 0.0, 1.0), turn(0.0));
    let anchor = json!({
        "PositionNode": "Hips", "PositionReference": "Hips", "RotationNode": "GroundProjectedHead",
        "RotationReference": "Hips", "MinScale": 0.25, "MaxScale": 4,
        "TransformRestoreMode": "Reference", "RestoreReference": "Exit",
    });
    stage.add("Chair", "anchor", "AvatarAnchor", anchor);
    let trigger = json!({ "Anchor": "anchor", "Enter": true, "AcceptRemoteTouch": true });
    stage.add("Chair", "trigger", "AvatarAnchorTouchTrigger", trigger);
    stage.add("Chair", "box", "BoxCollider", json!({ "Size": [1, 1, 1] }));
    stage
}

#[test]
fn a_seat_takes_one_user_and_lets_go_on_a_jump() {
    let stage = chair();
    let (sitter, other) = (stage.join(), stage.join());
    sitter.click("Chair").unwrap();
    assert_eq!(sitter.seat().as_deref(), Some("Chair"));
    assert_at(sitter.position(), [2.0, 0.5, 0.0]);
    assert_at(sitter.rotation() * Vec3::Z, [1.0, 0.0, 0.0]);
    assert_refused(other.click("Chair"), "is taken");
    assert_refused(sitter.walk_to(Vec3::ZERO), "get up first");
    assert_refused(sitter.click("Chair"), "lacks Exit");
    stage.add("Hips", "misplaced", "AvatarAnchorLocomotionRelease", json!({ "ReleaseOnBinaryAction": true }));
    assert_refused(sitter.jump(), "no release");
    stage.add("Chair", "release", "AvatarAnchorLocomotionRelease", json!({ "ReleaseOnBinaryAction": true }));
    sitter.jump().unwrap();
    assert_eq!(sitter.seat(), None);
    assert_at(sitter.position(), [3.0, 0.0, 0.0]);
    other.click("Chair").unwrap();
    stage.reload();
    assert_eq!(other.seat(), None);
}

#[test]
fn a_tracker_knows_who_is_in_its_trigger() {
    let stage = Stage::new();
    stage.placed("Zone", "Root", vec3(5.0, 1.0, 0.0), turn(90.0));
    stage.add("Zone", "box", "BoxCollider", json!({ "Size": [1, 1, 4], "Type": "Trigger" }));
    stage.add("Zone", "tracker", "ColliderUserTracker", json!({}));
    for (id, output) in [("local", "tracker.IsLocalUserInside"), ("any", "tracker.IsAnyUserInside")] {
        stage.field(id, "bool", json!(false));
        stage.put(
            &format!("{id} copy"),
            "ValueCopy<bool>",
            json!({ "Source": output, "Target": format!("{id}.Value") }),
        );
    }
    let (host, guest) = (stage.join(), stage.join());
    let flags = || [seen::<bool>(&host, "local"), seen(&guest, "local"), seen(&host, "any")];
    guest.walk_to(vec3(5.0, 0.0, 1.5)).unwrap();
    assert_eq!(flags(), [false; 3]);
    guest.walk_to(vec3(6.5, 0.0, 0.0)).unwrap();
    assert_eq!(flags(), [false, true, true]);
    stage.write("box", json!({ "Type": "Static" }));
    assert_eq!(flags(), [false; 3]);
}

fn teleporter(stage: &Stage, slot: &str, exit: &str) {
    stage.add(slot, &format!("{slot} ball"), "SphereCollider", json!({ "Radius": 1, "Type": "Trigger" }));
    let exits = json!([{ "TeleportExit": exit, "Weight": 1, "TransformRotation": true }]);
    stage.add(
        slot,
        &format!("{slot} gate"),
        "CharacterTeleporter",
        json!({ "Exits": exits, "MaxDirectionAngle": 180 }),
    );
}

#[test]
fn a_teleporter_moves_whoever_walks_in() {
    let stage = Stage::new();
    stage.placed("Pad", "Root", vec3(5.0, 0.0, 0.0), turn(0.0));
    stage.placed("Roof", "Root", vec3(0.0, 9.0, 0.0), turn(90.0));
    teleporter(&stage, "Pad", "Roof");
    let user = stage.join();
    user.walk_to(vec3(4.5, 0.0, 0.0)).unwrap();
    assert_at(user.position(), [0.0, 9.0, 0.0]);
    assert_at(user.rotation() * Vec3::Z, [1.0, 0.0, 0.0]);

    stage.write("Pad gate", json!({ "MaxDirectionAngle": 0 }));
    user.walk_to(vec3(4.5, 0.0, 0.0)).unwrap();
    assert_at(user.position(), [4.5, 0.0, 0.0]);

    stage.write("Pad gate", json!({ "MaxDirectionAngle": 180 }));
    teleporter(&stage, "Roof", "Pad");
    assert_refused(user.walk_to(vec3(0.0, 9.0, 0.0)), "back and forth");
}
