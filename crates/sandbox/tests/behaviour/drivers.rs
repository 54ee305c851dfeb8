//! Components that drive fields.

use glam::{Quat, Vec2, Vec3};
use resobridge_link::{Content, Operation};

use crate::stage::*;

#[test]
fn a_clock_plays_a_gradient_and_the_shared_value_stays() {
    let stage = Stage::new();
    stage.field("out", "float3", json!([9, 9, 9]));
    let points = json!([{ "Position": 0, "Value": [0, 0, 0] }, { "Position": 1, "Value": [4, 8, 0] }]);
    let gradient = json!({ "Target": "out.Value", "Interpolate": true, "Points": points });
    stage.put("curve", "ValueGradientDriver<float3>", gradient);
    stage.put("fan", "ValueMultiDriver<float>", json!({ "Drives": ["curve.Progress"] }));
    stage.put("clock", "Panner1D", json!({ "_target": "fan.Value", "_speed": 0.5, "_repeat": 1 }));
    stage.wait(2.5);
    assert_at(stage.value("out"), [1.0, 2.0, 0.0]);
    assert_eq!(stage.read(|world| member(world, "out.Value").get()), Some(Vec3::splat(9.0)));
    stage.write("curve", json!({ "Interpolate": false }));
    assert_at(stage.value("out"), [0.0; 3]);
    assert_eq!(stage.unplayed(), [""; 0]);
}

#[test]
fn panners_turn_back_and_spinners_turn() {
    let stage = Stage::new();
    stage.field("uv", "float2", json!([0, 0]));
    stage.field("spun", "floatQ", json!([0, 0, 0, 1]));
    let pan =
        json!({ "_target": "uv.Value", "_speed": [1, 1], "_repeat": [1, 4], "_offset": [0, 10], "PingPong": true });
    stage.put("pan", "Panner2D", pan);
    stage.put("spin", "Spinner", json!({ "_target": "spun.Value", "_speed": [0, 72, 0], "_offset": [0, 0, 0, 1] }));
    stage.wait(1.25);
    assert_eq!(stage.value::<Vec2>("uv"), Vec2::new(0.75, 11.25));
    assert_at(stage.value::<Quat>("spun") * Vec3::Z, [1.0, 0.0, 0.0]);
}

#[test]
fn a_long_chain_settles_at_once_in_either_order() {
    for is_reversed in [false, true] {
        let stage = Stage::new();
        (0..=1000).for_each(|index| stage.field(&format!("f{index}"), "int", json!(index + 7)));
        for step in 0..1000 {
            let index = if is_reversed { 999 - step } else { step };
            let copy = json!({ "Source": format!("f{index}.Value"), "Target": format!("f{}.Value", index + 1) });
            stage.put(&format!("copy{index}"), "ValueCopy<int>", copy);
        }
        assert_eq!(stage.value::<i32>("f1000"), 7);
    }
}

#[test]
fn a_ring_of_drivers_ends() {
    let stage = Stage::new();
    (0..200).for_each(|index| stage.field(&format!("f{index}"), "int", json!(3)));
    for index in 0..200 {
        let (source, target) = (format!("f{index}.Value"), format!("f{}.Value", (index + 1) % 200));
        stage.put(
            &format!("c{index}"),
            "ValueCopy<int>",
            json!({ "Source": source, "Target": target, "WriteBack": true }),
        );
    }
    stage.write("f0", json!({ "Value": 3 }));
    assert_eq!(seen::<i32>(&stage.join(), "f199"), 3);
}

#[test]
fn an_index_wraps_and_picks_a_value_that_may_be_driven() {
    let stage = Stage::new();
    stage.field("out", "float", json!(0));
    stage.put("pick", "ValueMultiplexer<float>", json!({ "Target": "out.Value", "Index": -1, "Values": [1, 2, 3] }));
    assert_eq!(stage.value::<f32>("out"), 3.0);
    stage.put("two", "BooleanValueDriver<float>", json!({ "TargetField": "pick.Values[1]", "FalseValue": 20 }));
    stage.write("pick", json!({ "Index": 4 }));
    assert_eq!(stage.value::<f32>("out"), 20.0);
}

#[test]
fn a_gradients_points_can_be_driven_and_a_mapper_clamps() {
    let stage = Stage::new();
    stage.field("in", "float", json!(15));
    stage.field("out", "float", json!(0));
    let points = json!([{ "Position": 0, "Value": 0 }, { "Position": 1, "Value": 0 }]);
    let gradient = json!({ "Target": "out.Value", "Interpolate": true, "Progress": 0.5, "Points": points });
    stage.put("curve", "ValueGradientDriver<float>", gradient);
    let ends = json!({ "Source": "in.Value", "Target": "curve.Points[1].Value", "SourceMax": 10, "TargetMax": 100 });
    stage.put("map", "LinearMapper1D", ends);
    assert_eq!(stage.value::<f32>("out"), 75.0);
    stage.write("map", json!({ "Clamp": true }));
    assert_eq!(stage.value::<f32>("out"), 50.0);
}

#[test]
fn conditions_combine() {
    let stage = Stage::new();
    stage.field("choice", "int", json!(2));
    ["is two", "off", "out"].iter().for_each(|id| stage.field(id, "bool", json!(false)));
    let equality = json!({ "TargetValue": "choice.Value", "Reference": 2, "Target": "is two.Value" });
    stage.put("equal", "ValueEqualityDriver<int>", equality);
    let conditions = json!([{ "Field": "is two.Value" }, { "Field": "off.Value", "Invert": true }]);
    stage.put("all", "MultiBoolConditionDriver", json!({ "Target": "out.Value", "Conditions": conditions }));
    let outcomes = || {
        ["All", "Any", "None"].map(|mode| {
            stage.write("all", json!({ "Mode": mode }));
            stage.value::<bool>("out")
        })
    };
    assert_eq!(outcomes(), [true, true, false]);
    stage.write("equal", json!({ "Invert": true }));
    assert_eq!(outcomes(), [false, true, false]);
    stage.write("off", json!({ "Value": true }));
    assert_eq!(outcomes(), [false, false, true]);
}

#[test]
fn materials_and_references_are_swapped() {
    let stage = Stage::new();
    ["red", "blue"].iter().for_each(|id| stage.put(id, "PBS_Metallic", json!({})));
    stage.put("look", "MeshRenderer", json!({ "Materials": ["red", "red"] }));
    let swap = json!({ "Target": "look.Materials[0]", "State": true, "FalseTarget": "red", "TrueTarget": "blue" });
    stage.put("swap", "BooleanAssetDriver<Material>", swap);
    let pick = json!({ "Target": "look.Materials[1]", "Index": 1, "Assets": ["red", "blue"] });
    stage.put("pick", "AssetMultiplexer<Material>", pick);
    let ids = ["look.Materials[0]", "look.Materials[1]"];
    let shown = stage.join().sees(|world| ids.map(|id| member(world, id).target().unwrap().component().unwrap().id()));
    assert_eq!(shown, ["blue", "blue"]);

    stage.slot("Lamp", "Root");
    stage.put("held", "ReferenceField<Slot>", json!({}));
    stage.put(
        "which",
        "BooleanReferenceDriver<Slot>",
        json!({ "TargetReference": "held.Reference", "FalseTarget": "Lamp" }),
    );
    assert_eq!(stage.got("held", "Reference"), Content::Reference(Some("Lamp".into())));
    stage.apply(&Operation::RemoveSlot { slot_id: "Lamp".into() }).unwrap();
    assert_eq!(stage.got("held", "Reference"), Content::Reference(None));
}

#[test]
fn a_write_to_a_driven_field_is_lost_unless_it_is_written_back() {
    let stage = Stage::new();
    ["source", "copy"].iter().for_each(|id| stage.field(id, "int", json!(1)));
    stage.put("driver", "ValueCopy<int>", json!({ "Source": "source.Value", "Target": "copy.Value" }));
    stage.write("copy", json!({ "Value": 2 }));
    assert_eq!([stage.value::<i32>("source"), stage.value("copy")], [1, 1]);
    stage.write("driver", json!({ "WriteBack": true }));
    stage.write("copy", json!({ "Value": 3 }));
    assert_eq!([stage.value::<i32>("source"), stage.value("copy")], [3, 3]);
}

#[test]
fn a_driver_that_is_disabled_or_switches_itself_off_leaves_its_last_value() {
    let stage = Stage::new();
    stage.slot("Lamp", "Root");
    stage.field("state", "bool", json!(true));
    stage.add(
        "Lamp",
        "copy",
        "ValueCopy<bool>",
        json!({ "Source": "state.Value", "Target": "Lamp.isActive", "Enabled": false }),
    );
    let user = stage.join();
    stage.write("state", json!({ "Value": false }));
    assert!(is_active(&user, "Lamp"));
    stage.write("copy", json!({ "Enabled": true }));
    assert!(!is_active(&user, "Lamp"));
    stage.write("state", json!({ "Value": true }));
    assert!(!is_active(&user, "Lamp"));
}

#[test]
fn a_door_moves_at_its_speed_reverses_midway_and_is_found_open() {
    let stage = Stage::new();
    stage.slot("Door", "Root");
    stage.add("Door", "open", "ValueField<float>", json!({ "Value": 0 }));
    stage.put("lerp", "ConstantLerpValue<float>", json!({ "Value": "open.Value", "Speed": 0.5 }));
    stage.put(
        "ends",
        "BooleanValueDriver<float>",
        json!({ "TargetField": "lerp.TargetValue", "TrueValue": 1, "State": true }),
    );
    stage.wait(1.0);
    assert_near(stage.value("open"), 0.5);
    stage.write("ends", json!({ "State": false }));
    stage.wait(0.5);
    assert_near(stage.value("open"), 0.25);
    stage.write("ends", json!({ "State": true }));
    stage.wait(1e6);
    assert_eq!(stage.value::<f32>("open"), 1.0);
    let (host, guest) = (stage.join(), stage.join());
    assert_eq!(seen::<f32>(&guest, "open"), 1.0);
    stage.reload();
    assert_eq!(host.sees(|world| world.components("ValueField")[0].get::<f32>("Value")), Some(1.0));
}

#[test]
fn a_smoothed_value_nears_its_goal_and_needs_a_speed() {
    let stage = Stage::new();
    stage.field("out", "float", json!(0));
    stage.put("smooth", "SmoothValue<float>", json!({ "Value": "out.Value", "TargetValue": 8 }));
    stage.wait(1.0);
    assert_eq!(stage.value::<f32>("out"), 0.0);
    stage.write("smooth", json!({ "Speed": 5 }));
    stage.wait(0.1);
    assert!((0.1..7.9).contains(&stage.value::<f32>("out")));
    stage.wait(5.0);
    assert_near(stage.value("out"), 8.0);
}

#[test]
fn dynamic_variables_meet_within_their_space() {
    let stage = Stage::new();
    stage.slot("Inside", "Root");
    stage.add("Inside", "space", "DynamicVariableSpace", json!({ "SpaceName": "room" }));
    stage.add("Inside", "level", "DynamicValueVariable<int>", json!({ "VariableName": "room/level", "Value": 4 }));
    ["tied", "read", "outside"].iter().for_each(|id| stage.field(id, "int", json!(0)));
    stage.add(
        "Inside",
        "tie",
        "DynamicField<int>",
        json!({ "VariableName": "room/level", "TargetField": "tied.Value" }),
    );
    for (slot, field) in [("Inside", "read"), ("Root", "outside")] {
        let reader = json!({ "VariableName": "room/level", "Target": format!("{field}.Value"), "DefaultValue": -1 });
        stage.add(slot, &format!("{field} driver"), "DynamicValueVariableDriver<int>", reader);
    }
    assert_eq!(["tied", "read", "outside"].map(|id| stage.value::<i32>(id)), [4, 4, -1]);
    stage.write("tied", json!({ "Value": 6 }));
    assert_eq!(["level", "read"].map(|id| stage.value::<i32>(id)), [6, 6]);
}

#[test]
fn what_is_not_run_is_named() {
    let stage = Stage::new();
    stage.put("light", "Light", json!({}));
    stage.put("wiggle", "Wiggler", json!({}));
    stage.put("random", "RandomInt", json!({}));
    stage.put("matrices", "ValueAdd<float4x4>", json!({}));
    assert_eq!(stage.unplayed(), ["RandomInt", "ValueAdd<float4x4>", "Wiggler"]);
}
