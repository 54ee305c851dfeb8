//! Acting as someone in the world.

use resobridge_link::Operation;
use resobridge_sandbox::{Counts, Sandbox};
use serde_json::json;

use crate::peer::*;

/// A prop that refers to and drives things both inside and outside itself.
fn prop() -> (Sandbox, Peer) {
    let (sandbox, mut peer) = start();
    peer.ok(batch([add_slot("outside", "Root"), add_slot("prop", "Root"), add_slot("part", "prop")]));
    peer.ok(update_slot("prop", json!({ "tag": { "value": "mine" } })));
    peer.add_mesh("mesh", "part");
    let [inner, outer] = ["part", "outside"].map(|slot| reference(&sandbox.member_id(slot, "isActive").unwrap()));
    peer.ok(add_component("in", "prop", "ValueCopy<bool>", json!({ "Source": outer, "Target": inner })));
    peer.ok(add_component("out", "prop", "ValueCopy<bool>", json!({ "Source": inner, "Target": outer })));
    (sandbox, peer)
}

fn copy_of_prop(own_path: &str, outside: &str) -> String {
    format!(
        "  prop
    .tag = \"mine\"
    [ValueCopy<bool>]
      Source -> {outside}
      Target -> {own_path}/part.isActive
    [ValueCopy<bool>]
      Source -> {own_path}/part.isActive
      Target -> null
    part
      [StaticMesh]
        URL = <mesh: 3 vertices, 1 triangles>
"
    )
}

#[test]
fn a_duplicate_points_into_itself_and_drives_nothing_outside() {
    let (sandbox, mut peer) = prop();
    let before = sandbox.detailed_tree();
    let copy = sandbox.duplicate("prop").unwrap();
    assert_eq!(sandbox.detailed_tree(), before.clone() + &copy_of_prop("/prop#2", "/outside.isActive"));
    assert!(sandbox.read(|world| world.find_all("part")[1].member("isActive").unwrap().driver().is_some()));
    peer.ok(remove_slot(&copy));
    assert_eq!(sandbox.detailed_tree(), before);
}

#[test]
fn a_transfer_brings_assets_and_leaves_the_outside_behind() {
    let ((source, _peer), (destination, _)) = (prop(), start());
    let id = source.transfer("prop", &destination).unwrap();
    assert_eq!(destination.slot_id("prop"), Some(id));
    assert_eq!(destination.detailed_tree(), format!("Root\n{}", copy_of_prop("/prop", "null")));
}

#[test]
fn a_user_is_not_counted_logged_or_failed() {
    let (sandbox, _peer) = prop();
    let (_, _, seen) = (sandbox.take_log(), sandbox.take_counts(), sandbox.changes());
    sandbox.fail_write(1);
    sandbox.apply(&Operation::RemoveSlot { slot_id: "prop".into() }).unwrap();
    assert!(sandbox.apply(&Operation::RemoveSlot { slot_id: "Root".into() }).is_err());
    assert_eq!(sandbox.tree(), "Root\n  outside\n");
    assert_eq!((sandbox.take_log(), sandbox.counts(), sandbox.violations()), (vec![], Counts::default(), vec![]));
    assert!(sandbox.has_pending_fault() && sandbox.changes() > seen);
}

#[test]
fn a_user_can_shorten_a_list() {
    let (sandbox, mut peer) = start();
    let weights = list([with(field("float", 1), json!({ "id": "first" })), field("float", 2)]);
    peer.ok(add_component("skin", "Root", "SkinnedMeshRenderer", json!({ "BlendShapeWeights": weights })));
    assert!(sandbox.remove_element("skin").is_err());
    sandbox.remove_element("first").unwrap();
    assert_eq!(sandbox.detailed_tree(), "Root\n  [SkinnedMeshRenderer]\n    BlendShapeWeights[0] = 2\n");
}
