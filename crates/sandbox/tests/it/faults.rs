//! One test for each fault.

use serde_json::{Value, json};

use crate::peer::*;

fn successes(reply: &Value) -> Vec<bool> {
    reply["responses"].as_array().unwrap().iter().map(|reply| reply["success"] == true).collect()
}

#[test]
fn a_cut_after_a_message_loses_only_its_reply() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("a", "Root"));
    sandbox.cut_after_message(2);
    peer.ok(add_slot("b", "Root"));
    assert!(sandbox.has_pending_fault());
    assert_eq!(peer.try_ask(add_slot("c", "Root")), None);
    assert!(!sandbox.has_pending_fault());
    Peer::connect(sandbox.port()).ok(add_slot("d", "c"));
    assert_eq!(sandbox.tree(), "Root\n  a\n  b\n  c\n    d\n");
}

#[test]
fn a_cut_before_a_message_loses_it_and_those_behind_it() {
    let (sandbox, mut peer) = start();
    sandbox.cut_before_message(1);
    peer.send(add_slot("a", "Root").to_string());
    assert_eq!(peer.try_ask(add_slot("b", "Root")), None);
    assert_eq!(sandbox.tree(), "Root\n");
}

#[test]
fn a_failed_write_spends_its_ids_and_is_no_violation() {
    let (sandbox, mut peer) = start();
    sandbox.fail_write(2);
    let rig = add_component("rig", "a", "BipedRig", bones(&["Head"], "b"));
    let reply =
        peer.ok(batch([add_slot("a", "Root"), get_slot("a", 0, false), add_slot("b", "a"), rig, add_slot("c", "a")]));
    assert_eq!(successes(&reply), [true, true, false, false, true]);
    assert_eq!(sandbox.violations(), [""; 0]);
    assert_eq!((sandbox.counts().writes, sandbox.counts().failed), (4, 2));
    assert_eq!(sandbox.take_log().iter().map(|entry| &entry.path).collect::<Vec<_>>(), ["a", "a/c"]);
}

#[test]
fn the_nth_import_fails() {
    let (sandbox, mut peer) = start();
    sandbox.fail_import(2);
    assert_eq!([0; 3].map(|_| peer.import(texture(1, 1), vec![0; 4])["success"] == true), [true, false, true]);
    assert_eq!((sandbox.counts().imports, sandbox.violations().len()), (2, 0));
}

#[test]
fn writes_fail_by_type_or_filter_until_cleared() {
    let (sandbox, mut peer) = start();
    sandbox.fail_writes_of_type("Light");
    sandbox.fail_writes_where(|entry| entry.path == "a/b");
    let attach = |id, name| add_component(id, "a", name, json!({}));
    let reply =
        peer.ok(batch([add_slot("a", "Root"), add_slot("b", "a"), attach("c", "Light"), attach("d", "Camera")]));
    assert_eq!(successes(&reply), [true, false, false, true]);
    sandbox.clear_faults();
    peer.ok(attach("e", "Light"));
}

#[test]
fn silence_neither_applies_nor_answers() {
    let (sandbox, mut peer) = start();
    sandbox.stop_answering();
    peer.send(add_slot("a", "Root").to_string());
    assert!(sandbox.wait_until(PATIENCE, || sandbox.counts().messages == 1));
    sandbox.clear_faults();
    assert_eq!(peer.ok(add_slot("b", "Root"))["entityId"], "b");
    assert_eq!(sandbox.tree(), "Root\n  b\n");
}

#[test]
fn writes_overtake_a_held_import() {
    let (sandbox, mut peer) = start();
    sandbox.hold_imports();
    peer.send(texture(1, 1).to_string());
    peer.send(vec![0; 4]);
    assert_eq!(peer.ok(add_slot("a", "Root"))["$type"], "newEntityId");
    sandbox.release_imports();
    assert_eq!(peer.receive().unwrap()["$type"], "assetData");
    assert_eq!(peer.import(texture(1, 1), vec![0; 4])["success"], true);
}

fn definition(name: &str) -> Value {
    request("getComponentDefinition", json!({ "componentType": engine(name), "flattened": true }))
}

#[test]
fn a_lacking_type() {
    let (sandbox, mut peer) = start();
    assert!(sandbox.lack_type("Lihgt").is_err());
    peer.ok(definition("Light"));
    sandbox.lack_type("Light").unwrap();
    assert_eq!(peer.ask(definition("Light"))["success"], false);
    assert_eq!(peer.ask(add_component("a", "Root", "Light", json!({})))["success"], false);
    let listed = peer.ok(request("getComponentTypeList", json!({ "categoryPath": "/Rendering" })));
    let is_listed = |name| listed["componentTypes"].as_array().unwrap().contains(&engine(name).into());
    assert!(is_listed("MeshRenderer") && !is_listed("Light"));
    assert_eq!(sandbox.violations(), [""; 0]);
}

#[test]
fn a_lacking_member() {
    let (sandbox, mut peer) = start();
    sandbox.lack_member("BoxCollider", "Mass").unwrap();
    peer.ok(add_component("box", "Root", "BoxCollider", json!({})));
    let (defined, read) = (peer.ok(definition("BoxCollider")), peer.ok(get_component("box")));
    for members in [&defined["definition"]["members"], &read["data"]["members"]] {
        assert!(members.get("Size").is_some() && members.get("Mass").is_none());
    }
    peer.ask(update_component("box", json!({ "Mass": field("float", 1) })));
    assert_eq!(sandbox.violations().len(), 1);
}

#[test]
fn dropped_connections_keep_their_ids() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("a", "Root"));
    sandbox.drop_connections();
    assert_eq!(peer.try_ask(remove_slot("a")), None);
    Peer::connect(sandbox.port()).ok(get_slot("a", 0, false));
}

#[test]
fn a_reload_changes_ids_and_urls_and_loses_what_is_not_persistent() {
    let (sandbox, mut peer) = start();
    peer.ok(batch([
        add_slot("a", "Root"),
        add_slot("b", "a"),
        update_slot("b", json!({ "isPersistent": { "value": false } })),
    ]));
    let url = peer.add_mesh("mesh", "a");
    peer.ok(add_component("renderer", "a", "MeshRenderer", json!({ "Mesh": reference("mesh") })));
    peer.ok(add_component("light", "a", "Light", json!({ "persistent": field("bool", false) })));
    sandbox.reload();
    assert_eq!(peer.receive(), None);
    assert_eq!(sandbox.tree(), "Root\n  a  [StaticMesh, MeshRenderer]\n");
    assert_eq!(sandbox.slot_id("a").unwrap(), "Reso_1");
    sandbox.read(|world| {
        let provider = world.components("MeshRenderer")[0].target("Mesh").unwrap().component().unwrap();
        assert!(provider.url().unwrap().starts_with("resdb:///") && provider.asset().is_some());
        assert!(world.asset(&url).is_none() && world.by_id("a").is_none());
    });
}

#[test]
fn a_restart_keeps_the_world_on_another_port() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("a", "Root"));
    let old_port = sandbox.port();
    sandbox.stop();
    assert_eq!(peer.receive(), None);
    sandbox.restart(0).unwrap();
    assert_ne!(sandbox.port(), old_port);
    let child = &Peer::connect(sandbox.port()).ok(get_slot("Root", 0, false))["data"]["children"][0];
    assert_eq!(child["name"]["value"], "a");
    assert_ne!(child["id"], "a");
}
