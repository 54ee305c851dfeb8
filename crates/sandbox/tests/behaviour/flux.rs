//! ProtoFlux.

use glam::{Quat, Vec3, vec3};
use resobridge_link::{Content, Value};

use crate::stage::*;

impl Stage {
    fn input(&self, id: &str, kind: &str, value: Json) {
        self.put(id, &format!("ValueInput<{kind}>"), json!({ "Value": value }));
    }

    /// A field `id`, and a node `ID source` for it.
    fn variable(&self, id: &str, kind: &str, value: Json) {
        self.field(id, kind, value);
        let global = format!("{id} global");
        self.put(&global, &format!("GlobalReference<IValue<{kind}>>"), json!({ "Reference": format!("{id}.Value") }));
        self.put(&format!("{id} source"), &format!("ValueSource<{kind}>"), json!({ "Source": global }));
    }

    /// A field `id`, and a node `ID up` that adds one to it.
    fn counter(&self, id: &str) {
        let [source, one, sum] = ["source", "one", "sum"].map(|part| format!("{id} {part}"));
        self.variable(id, "int", json!(0));
        self.input(&one, "int", json!(1));
        self.put(&sum, "ValueAdd<int>", json!({ "A": source, "B": one }));
        self.put(
            &format!("{id} up"),
            "ValueWrite<FrooxEngineContext,int>",
            json!({ "Variable": source, "Value": sum }),
        );
    }

    /// A button `Key`, whose `events` go to these nodes.
    fn key(&self, mut impulses: Json) {
        self.button("Key");
        self.put("which", "GlobalReference<IButton>", json!({ "Reference": "Key button" }));
        impulses["Button"] = "which".into();
        self.put("events", "ButtonEvents", impulses);
    }

    fn drive(&self, slot: &str, kind: &str, output: &str, field: &str) {
        self.add(slot, "drive", &format!("ValueFieldDrive<{kind}>"), json!({ "Value": output }));
        self.add(slot, "proxy", &format!("FieldDriveBase<{kind}>+Proxy"), json!({ "Node": "drive", "Drive": field }));
    }
}

#[test]
fn a_drive_needs_its_proxy_and_an_active_slot() {
    let stage = Stage::new();
    stage.slot("Logic", "Root");
    stage.field("out", "float", json!(-1));
    stage.put("time", "WorldTimeFloat", json!({}));
    stage.drive("Logic", "float", "time", "out.Value");
    stage.wait(2.0);
    assert_eq!(stage.value::<f32>("out"), 2.0);
    stage.change_slot("Logic", |slot| slot.is_active = Some(false.into()));
    stage.wait(1.0);
    assert_eq!(stage.value::<f32>("out"), 2.0);
    stage.change_slot("Logic", |slot| slot.is_active = Some(true.into()));
    stage.write("proxy", json!({ "Node": null }));
    assert_eq!(stage.value::<f32>("out"), 2.0);
}

#[test]
fn nodes_calculate() {
    /// Its name, type and value.
    type Input = (&'static str, &'static str, Json);
    let cases: [(&str, &[Input], Value); 15] = [
        ("ValueSub<float3>", &[("A", "float3", json!([3, 2, 1]))], vec3(3.0, 2.0, 1.0).into()),
        ("ValueDiv<int>", &[("A", "int", json!(-7)), ("B", "int", json!(2))], (-3).into()),
        ("ValueDiv<int>", &[("A", "int", json!(7))], 0.into()),
        ("ValueClamp<float>", &[("Value", "float", json!(5)), ("Max", "float", json!(2))], 2_f32.into()),
        ("ValueLerp<float>", &[("To", "float", json!(8)), ("Lerp", "float", json!(0.25))], 2_f32.into()),
        ("ValueLerp<float>", &[("To", "float", json!(8)), ("Lerp", "float", json!(3))], 8_f32.into()),
        ("ValueConditional<int>", &[("OnTrue", "int", json!(1)), ("OnFalse", "int", json!(2))], 2.into()),
        ("ValueEquals<int>", &[("A", "int", json!(0))], true.into()),
        ("ValueLessThan<float>", &[("B", "float", json!(0.5))], true.into()),
        ("XOR_Bool", &[("A", "bool", json!(true))], true.into()),
        ("Cast_float_To_int", &[("Input", "float", json!(-2.75))], (-2).into()),
        ("Pack_Float3", &[("Y", "float", json!(2))], vec3(0.0, 2.0, 0.0).into()),
        (
            "Mul_Float3_Float",
            &[("A", "float3", json!([1, 2, 3])), ("B", "float", json!(2))],
            vec3(2.0, 4.0, 6.0).into(),
        ),
        ("Sqrt_Float", &[("N", "float", json!(9))], 3_f32.into()),
        ("Magnitude_Float3", &[("A", "float3", json!([3, 0, 4]))], 5_f32.into()),
    ];
    for (node, inputs, expected) in cases {
        let (stage, kind) = (Stage::new(), expected.kind().name());
        inputs.iter().for_each(|(name, kind, value)| stage.input(name, kind, value.clone()));
        stage.put(
            "node",
            node,
            Json::Object(inputs.iter().map(|(name, ..)| ((*name).into(), (*name).into())).collect()),
        );
        stage.put("out", &format!("ValueField<{kind}>"), json!({}));
        stage.drive("Root", kind, "node", "out.Value");
        assert_eq!(stage.got("out", "Value"), Content::from(expected), "{node}");
        assert_eq!(stage.unplayed(), [""; 0]);
    }
}

#[test]
fn a_rotation_is_blended_from_a_slots() {
    let stage = Stage::new();
    stage.placed("Leader", "Root", Vec3::ZERO, turn(120.0));
    stage.field("out", "floatQ", json!([0, 0, 0, 1]));
    stage.put("leader", "RefObjectInput<Slot>", json!({ "Target": "Leader" }));
    stage.put("pose", "LocalTransform", json!({ "Instance": "leader" }));
    stage.input("rest", "floatQ", json!([0, 0, 0, 1]));
    stage.input("weight", "float", json!(0.75));
    stage.put("slerp", "Slerp_floatQ", json!({ "From": "rest", "To": "pose.LocalRotation", "Lerp": "weight" }));
    stage.drive("Root", "floatQ", "slerp", "out.Value");
    assert_at(stage.value::<Quat>("out") * Vec3::Z, [1.0, 0.0, 0.0]);
}

#[test]
fn a_button_fires_each_of_its_events() {
    let (stage, ids) = (Stage::new(), ["enter", "press", "release", "leave"]);
    ids.iter().for_each(|id| stage.counter(id));
    stage.key(
        json!({ "HoverEnter": "enter up", "Pressed": "press up", "Released": "release up", "HoverLeave": "leave up" }),
    );
    let (user, counts) = (stage.join(), || ids.map(|id| stage.value::<i32>(id)));
    user.hover("Key").unwrap();
    user.click("Key").unwrap();
    assert_eq!(counts(), [1, 1, 1, 0]);
    user.leave();
    user.click("Key").unwrap();
    assert_eq!(counts(), [2; 4]);
}

#[test]
fn a_sequence_sees_its_earlier_writes() {
    let stage = Stage::new();
    ["first", "then"].iter().for_each(|id| stage.counter(id));
    stage.put("is one", "ValueEquals<int>", json!({ "A": "first source", "B": "first one" }));
    stage.put("if", "If", json!({ "Condition": "is one", "OnTrue": "then up" }));
    stage.input("three", "int", json!(3));
    stage.put("for", "For", json!({ "Count": "three", "LoopIteration": "first up" }));
    stage.put("all", "Sequence", json!({ "Calls": ["first up", "if", "for", "if"] }));
    stage.key(json!({ "Pressed": "all" }));
    stage.join().click("Key").unwrap();
    assert_eq!([stage.value::<i32>("first"), stage.value("then")], [4, 1]);
}

#[test]
fn a_delay_runs_only_in_a_task() {
    let stage = Stage::new();
    stage.counter("done");
    stage.input("tenth", "float", json!(0.1));
    stage.put("delay", "DelaySecondsFloat", json!({ "Duration": "tenth", "Next": "done up" }));
    stage.put("if", "If", json!({ "OnFalse": "delay" }));
    stage.put("task", "StartAsyncTask", json!({ "TaskStart": "if" }));
    stage.key(json!({ "Pressed": "if" }));
    let user = stage.join();
    user.click("Key").unwrap();
    stage.wait(1.0);
    stage.write("events", json!({ "Pressed": "task" }));
    stage.write("done up", json!({ "OnWritten": "delay" }));
    user.click("Key").unwrap();
    stage.wait(0.09);
    assert_eq!(stage.value::<i32>("done"), 0);
    stage.wait(0.92);
    assert_eq!(stage.value::<i32>("done"), 10);
}

#[test]
fn a_tween_writes_its_field_and_then_goes_on() {
    let stage = Stage::new();
    stage.counter("done");
    stage.field("out", "float", json!(0));
    stage.put("field", "RefObjectInput<IField<float>>", json!({ "Target": "out.Value" }));
    stage.input("two", "float", json!(2));
    stage.input("line", "CurvePreset", json!("Linear"));
    let tween = json!({ "Target": "field", "To": "two", "Duration": "two", "Curve": "line", "OnDone": "done up" });
    stage.put("tween", "TweenValue<float>", tween);
    stage.put("task", "StartAsyncTask", json!({ "TaskStart": "tween" }));
    stage.key(json!({ "Pressed": "task" }));
    stage.join().click("Key").unwrap();
    stage.wait(0.5);
    assert_eq!((stage.value::<f32>("out"), stage.value::<i32>("done")), (0.5, 0));
    stage.wait(1.5);
    assert_eq!((stage.value::<f32>("out"), stage.value::<i32>("done")), (2.0, 1));
}

#[test]
fn events_fire_for_every_user_or_for_one() {
    let (stage, ids) = (Stage::new(), ["starts", "host starts", "local", "host"]);
    ids.iter().for_each(|id| stage.counter(id));
    stage.variable("flag", "bool", json!(false));
    stage.input("yes", "bool", json!(true));
    stage.put("user", "HostUser", json!({}));
    let on_start = "FrooxEngine.ProtoFlux.Runtimes.Execution.Nodes.FrooxEngine.Slots.OnStart";
    stage.put("a", on_start, json!({ "Trigger": "starts up" }));
    stage.put("b", on_start, json!({ "Trigger": "host starts up", "OnlyHost": "yes" }));
    stage.put("c", "FireOnLocalTrue", json!({ "Condition": "flag source", "OnChange": "local up" }));
    stage.put("d", "FireOnTrue", json!({ "Condition": "flag source", "OnChanged": "host up", "OnlyForUser": "user" }));
    let _users = [stage.join(), stage.join()];
    for flag in [true, false] {
        stage.write("flag", json!({ "Value": flag }));
        assert_eq!(ids.map(|id| stage.value::<i32>(id)), [2, 1, 2, 1]);
    }
}

#[test]
fn updates_fire_as_time_passes() {
    let stage = Stage::new();
    ["host", "local"].iter().for_each(|id| stage.counter(id));
    stage.put("a", "Update", json!({ "OnUpdate": "host up" }));
    stage.put("b", "LocalUpdate", json!({ "OnUpdate": "local up" }));
    let _users = [stage.join(), stage.join()];
    assert_eq!(stage.value::<i32>("local"), 0);
    stage.wait(0.2);
    assert!(stage.value::<i32>("host") > 1 && stage.value::<i32>("local") == 2 * stage.value::<i32>("host"));
}

#[test]
fn a_click_teleports_the_one_who_clicked() {
    let stage = Stage::new();
    stage.placed("Roof", "Root", vec3(1.0, 9.0, 0.0), turn(90.0));
    stage.put("roof", "RefObjectInput<Slot>", json!({ "Target": "Roof" }));
    stage.put("pose", "GlobalTransform", json!({ "Instance": "roof" }));
    stage.put("me", "LocalUserSlot", json!({}));
    let place = json!({ "Instance": "me", "Position": "pose.GlobalPosition", "Rotation": "pose.GlobalRotation" });
    stage.put("move", "SetGlobalPositionRotation", place);
    stage.key(json!({ "Pressed": "move" }));
    let (host, guest) = (stage.join(), stage.join());
    guest.click("Key").unwrap();
    assert_at(guest.position() + guest.rotation() * Vec3::Z, [2.0, 9.0, 0.0]);
    assert_at(host.position(), [0.0; 3]);
}

#[test]
fn nodes_play_and_stop() {
    let stage = Stage::new();
    stage.player("player", 2);
    stage.field("seconds", "float", json!(0));
    stage.put("position", "PlaybackPositionDriver", json!({ "Source": "player", "Target": "seconds.Value" }));
    stage.put("sound", "RefObjectInput<IPlayable>", json!({ "Target": "player" }));
    stage.put("play", "Play", json!({ "Target": "sound" }));
    stage.put("stop", "Stop", json!({ "Target": "sound" }));
    stage.key(json!({ "HoverEnter": "play", "HoverLeave": "stop" }));
    let user = stage.join();
    user.hover("Key").unwrap();
    stage.wait(0.5);
    assert_near(stage.value("seconds"), 0.5);
    user.leave();
    stage.wait(0.5);
    assert_eq!(stage.value::<f32>("seconds"), 0.0);
}

#[test]
fn an_endless_impulse_is_stopped_and_named() {
    let stage = Stage::new();
    stage.put("not", "NOT_Bool", json!({}));
    stage.write("not", json!({ "A": "not" }));
    stage.put("loop", "If", json!({ "Condition": "not" }));
    stage.write("loop", json!({ "OnTrue": "loop", "OnFalse": "loop" }));
    stage.put("update", "LocalUpdate", json!({ "OnUpdate": "loop" }));
    stage.wait(10.0);
    assert_eq!(stage.unplayed(), ["LocalUpdate (its impulse never ends)"]);
}
