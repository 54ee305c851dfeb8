//! A sandbox that is not strict takes what the engine takes.

use serde_json::{Value, json};

use crate::peer::*;

/// As the official library sends it.
fn batch_without_ids() -> Value {
    batch(["a", "b"].map(|id| with(add_slot(id, "Root"), json!({ "messageId": null }))))
}

#[test]
fn operations_need_no_message_id() {
    let (sandbox, mut peer) = start_with(|options| options.strict = false);
    let reply = peer.ok(batch_without_ids());
    assert_eq!(
        (&reply["responses"][1]["entityId"], &reply["responses"][1]["sourceMessageId"]),
        (&json!("b"), &Value::Null)
    );
    assert_eq!((sandbox.tree().as_str(), sandbox.objections()), ("Root\n  a\n  b\n", vec![]));
}

#[test]
fn an_unknown_field_is_dropped_and_a_missing_one_is_zero_and_both_are_told() {
    let (sandbox, mut peer) = start_with(|options| options.strict = false);
    peer.ok(with(add_slot("a", "Root"), json!({ "colour": "red" })));
    peer.ok(update_slot("a", json!({ "scale": { "value": { "x": 2 } } })));
    assert_eq!(sandbox.read(|world| world.find("a").unwrap().scale().to_array()), [2.0, 0.0, 0.0]);
    let objections = sandbox.objections();
    assert!(objections[0].cause.contains("'colour'") && objections[1].cause.contains("'y'"), "{objections:?}");
    assert_eq!(sandbox.violations(), [""; 0]);
    assert_eq!(peer.ask(request("addSlots", json!({})))["success"], false);
}

#[test]
fn the_whole_world_can_be_read_and_a_short_list_keeps_its_tail() {
    let (sandbox, mut peer) = start_with(|options| options.strict = false);
    let weights = |all: &[f64]| json!({ "BlendShapeWeights": list(all.iter().map(|weight| field("float", *weight))) });
    peer.ok(add_component("skin", "Root", "SkinnedMeshRenderer", weights(&[1.0, 2.0])));
    peer.ok(update_component("skin", weights(&[3.0])));
    let reply = peer.ok(get_slot("Root", -1, true));
    let held = &reply["data"]["components"][0]["members"]["BlendShapeWeights"]["elements"];
    assert_eq!([&held[0]["value"], &held[1]["value"]], [3, 2]);
    assert_eq!(sandbox.violations(), [""; 0]);
}

#[test]
fn by_default_it_is_strict_and_clearing_objections_hides_no_violation() {
    let (sandbox, mut peer) = start();
    peer.ok(batch_without_ids());
    assert_eq!(peer.ask(with(add_slot("c", "Root"), json!({ "colour": "red" })))["success"], false);
    assert_eq!(sandbox.tree(), "Root\n");
    sandbox.clear_objections();
    assert_eq!((sandbox.violations().len(), sandbox.objections()), (3, vec![]));
}
