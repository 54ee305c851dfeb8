//! One test for each kind of violation, and for the failures that are none.

use resobridge_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::peer::*;

fn furnished() -> (Sandbox, Peer) {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("room", "Root"));
    peer.ok(add_slot("lamp", "room"));
    let intensity = with(field("float", 2), json!({ "id": "intensity" }));
    peer.ok(add_component("light", "lamp", "Light", json!({ "Intensity": intensity })));
    peer.ok(add_component("copy", "lamp", "ValueCopy<float>", json!({ "Target": reference("intensity") })));
    peer.ok(add_component("paint", "lamp", "PBS_Metallic", json!({})));
    peer.ok(add_component("renderer", "lamp", "MeshRenderer", json!({ "Materials": list([reference("paint")]) })));
    peer.ok(add_component("rig", "room", "BipedRig", bones(&["Head"], "lamp")));
    peer.ok(add_component("avatar", "room", "BipedRig", json!({})));
    peer.ok(add_component("clip", "room", "StaticAudioClip", json!({})));
    peer.ok(create_avatar("avatar", Some("lamp")));
    peer.ok(add_slot("gone", "Root"));
    peer.ok(remove_slot("gone"));
    (sandbox, peer)
}

#[track_caller]
fn assert_refused(request: Value, words: &str, violations: usize) {
    let (sandbox, mut peer) = furnished();
    let reply = peer.ask(request);
    assert_eq!(reply["success"], false);
    assert!(reply["errorInfo"].as_str().unwrap().contains(words), "{reply}");
    assert_eq!(sandbox.violations().len(), violations, "{:?}", sandbox.violations());
}

macro_rules! refusals {
    ($violations:literal; $($name:ident: $request:expr => $words:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_refused($request, $words, $violations);
        }
    )*};
}

fn light(members: Value) -> Value {
    update_component("light", members)
}

fn attach(name: &str, members: Value) -> Value {
    add_component("new", "lamp", name, members)
}

refusals! { 1;
    unknown_request: request("teleport", json!({})) => "unknown request",
    missing_message_id: json!({ "$type": "requestSessionData" }) => "messageId",
    unknown_field: with(remove_slot("lamp"), json!({ "slotID": "lamp" })) => "silently drop",
    incomplete_value: update_slot("lamp", json!({ "scale": { "value": { "x": 1 } } })) => "'y' is missing",
    fraction_for_an_integer: light(json!({ "UpdateOrder": field("int", 1.0) })) => "UpdateOrder",
    unknown_member: light(json!({ "intensity": field("float", 1) })) => "no member",
    wrong_member_type: light(json!({ "Intensity": field("double", 1) })) => "expected $type \"float\"",
    nullable_for_plain: light(json!({ "Intensity": field("float?", 1) })) => "expected $type",
    unknown_enum_value: light(json!({ "LightType": field("enum", "Area") })) => "not a value",
    flags_on_a_plain_enum: light(json!({ "LightType": field("enum", "Point, Spot") })) => "not a value",
    unknown_type_value: attach("TypeField", json!({ "Type": { "$type": "type", "type": "flaot" } })) => "unknown type",
    unknown_component: attach("Lihgt", json!({})) => "unknown type",
    abstract_component: attach("Collider", json!({})) => "abstract",
    not_a_component: attach("Slot", json!({})) => "not a component",
    open_generic: attach("ValueField<>", json!({})) => "generic argument",
    unmet_constraint: attach("ReferenceField<float>", json!({})) => "must be",
    changed_type: request("updateComponent", json!({ "data": { "id": "light", "componentType": engine("Camera") } })) => "cannot change",
    wrong_target: light(json!({ "Cookie": reference("paint") })) => "cannot be the target",
    forward_reference: light(json!({ "Cookie": reference("later") })) => "does not exist yet",
    second_drive: attach("ValueCopy<float>", json!({ "Target": reference("intensity") })) => "already driven",
    duplicate_id: add_slot("light", "Root") => "already in use",
    id_of_something_removed: add_slot("gone", "Root") => "already in use",
    engine_id: add_slot("Reso_99", "Root") => "not allowed",
    second_id_for_a_member: light(json!({ "Intensity": with(field("float", 1), json!({ "id": "other" })) })) => "dictionaries",
    missing_id: request("updateSlot", json!({ "data": {} })) => "ID is missing",
    shortened_list: update_component("renderer", json!({ "Materials": list([]) })) => "cannot shrink",
    lost_key: update_component("rig", bones(&["Hips"], "lamp")) => "lose keys",
    unknown_key: update_component("rig", bones(&["Head", "Tail"], "lamp")) => "not a value",
    nested_content: update_slot("lamp", json!({ "children": [{ "id": "x" }] })) => "nested",
    cycle: update_slot("room", json!({ "parent": { "targetId": "lamp" } })) => "under itself",
    removing_root: remove_slot("Root") => "cannot be removed",
    reading_everything: get_slot("Root", -1, false) => "whole world",
    oversized_batch: batch(vec![remove_slot("gone"); 5001]) => "over 5000",
    dead_url: attach("StaticMesh", json!({ "URL": field("Uri", "local://other/a.meshx") })) => "not a StaticMesh asset",
    json_mesh: request("importMeshJSON", json!({})) => "broken",
    relative_path: request("importTexture2DFile", json!({ "filePath": "a.png" })) => "not absolute",
    unknown_method: call("clip", "AdjustVolume", json!({})) => "no method",
    wrong_argument: call("clip", "AdjustVolume", json!({ "ratio": field("int", 1) })) => "must be a float",
    wrong_argument_target: create_avatar("light", Some("lamp")) => "cannot be the target",
    avatar_without_head: create_avatar("rig", None) => "may not be null",
    avatar_twice: create_avatar("avatar", Some("lamp")) => "twice",
    other_static_method: request("callStaticSyncMethod", json!({
        "targetType": engine("RadiantModalOverlay"), "methodName": "Construct",
        "arguments": { "slot": { "$type": "reference", "targetID": "lamp" } },
    })) => "static methods fail",
}

refusals! { 0;
    a_slot_that_is_gone: remove_slot("gone") => "Slot with ID 'gone' not found.",
    a_parent_that_never_was: add_slot("new", "later") => "not found",
    a_slot_for_a_component: get_component("lamp") => "Component with ID 'lamp' not found.",
    a_target_that_is_gone: update_component("rig", bones(&["Head"], "gone")) => "not found",
    reflection_on_an_unknown_type: request("getTypeDefinition", json!({ "type": "flaot" })) => "unknown type",
}

#[test]
fn bad_imports_are_violations_and_keep_the_connection_in_step() {
    let (sandbox, mut peer) = start();
    for (index, (request, payload, words)) in bad_imports().into_iter().enumerate() {
        let reply = peer.import(request, payload);
        assert!(reply["errorInfo"].as_str().unwrap().contains(words), "{words}: {reply}");
        assert_eq!(sandbox.violations().len(), index + 1);
    }
}

#[test]
fn an_asset_of_the_wrong_kind() {
    let (sandbox, mut peer) = start();
    let url = peer.add_mesh("mesh", "Root");
    peer.ask(add_component("texture", "Root", "StaticTexture2D", json!({ "URL": field("Uri", url) })));
    assert!(sandbox.violations()[0].contains("not a StaticTexture2D asset"));
}

#[test]
fn two_imports_in_flight() {
    let (sandbox, mut peer) = start();
    sandbox.hold_imports();
    for _ in 0..2 {
        peer.send(texture(1, 1).to_string());
        peer.send(vec![0; 4]);
    }
    assert!(sandbox.wait_until(PATIENCE, || sandbox.counts().messages == 2));
    assert_eq!(sandbox.violations(), ["importTexture2DRawData: two imports in flight on one connection"]);
}

#[test]
fn a_batch_runs_on_and_spends_the_ids_of_what_failed() {
    let (sandbox, mut peer) = start();
    let reply = peer.ok(batch([
        request("requestSessionData", json!({})),
        with(add_component("paint", "Root", "PBS_Metallic", json!({})), json!({ "extra": 1 })),
        add_component("renderer", "Root", "MeshRenderer", json!({ "Materials": list([reference("paint")]) })),
        add_slot("after", "Root"),
    ]));
    let successes: Vec<_> = reply["responses"].as_array().unwrap().iter().map(|reply| &reply["success"]).collect();
    assert_eq!(successes, [false, false, false, true]);
    assert_eq!(sandbox.violations().len(), 2);
}

#[test]
fn unreadable_messages_close_the_connection() {
    let (sandbox, _) = start();
    let import = texture(1, 1).to_string();
    let cases = [
        vec!["{".into()],
        vec![r#"{"messageId":"1"}"#.into()],
        vec![r#"{"$type":"removeSlot","messageId":"1","slotId":"\ud800"}"#.into()],
        vec![tokio_tungstenite::tungstenite::Message::binary(vec![0])],
        vec![import.clone().into(), import.into()],
    ];
    for (index, messages) in cases.into_iter().enumerate() {
        let mut peer = Peer::connect(sandbox.port());
        messages.into_iter().for_each(|message| peer.send(message));
        assert_eq!(peer.receive(), None);
        assert!(sandbox.violations()[index].starts_with("unreadable message"));
    }
}
