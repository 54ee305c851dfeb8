//! What the preview page is sent, and what it can do.

use resobridge_sandbox::Sandbox;
use serde_json::{Value, json};

use crate::peer::*;

fn get(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&http(sandbox.port(), &format!("GET {path}"), "").1).unwrap()
}

fn act(sandbox: &Sandbox, action: Value) -> Value {
    let own = format!("Origin: http://localhost:{}\r\n", sandbox.port());
    serde_json::from_str(&http_with_body(sandbox.port(), "POST /act", &own, &action.to_string()).1).unwrap()
}

fn click_from(sandbox: &Sandbox, eye: [f32; 3]) -> Value {
    act(sandbox, json!({ "action": "click", "eye": eye, "direction": [0, 0, -1] }))
}

fn serial(sandbox: &Sandbox, id: &str) -> usize {
    sandbox.read(|world| world.by_id(id).unwrap().serial().unwrap())
}

#[test]
fn only_the_page_can_act() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("a", "Root"));
    let rename = json!({ "action": "edit", "owner": serial(&sandbox, "a"), "name": "name", "value": "b" });
    let (port, text) = (sandbox.port(), rename.to_string());
    let own = format!("Origin: http://localhost:{port}\r\n");
    for (method, headers) in [("GET", &*own), ("POST", ""), ("POST", "Origin: https://example.com\r\n")] {
        assert_eq!(http_with_body(port, &format!("{method} /act"), headers, &text).0, 403);
    }
    assert_eq!(http_with_body(port, "POST /act", &own, r#"{"action":"click","eye":[0]}"#).0, 400);
    assert_eq!(sandbox.tree(), "Root\n  a\n");
    assert_eq!(act(&sandbox, rename)["revision"], sandbox.changes());
    assert_eq!(sandbox.tree(), "Root\n  b\n");
}

#[test]
fn an_edit_must_fit_its_member_and_is_no_violation() {
    let (sandbox, mut peer) = start();
    peer.ok(add_component(
        "lamp",
        "Root",
        "Light",
        json!({ "Range": with(field("float", 1), json!({ "id": "range" })) }),
    ));
    peer.ok(add_component("clock", "Root", "Panner1D", json!({ "_target": reference("range") })));
    let owner = serial(&sandbox, "lamp");
    let edit = |name, value| act(&sandbox, json!({ "action": "edit", "owner": owner, "name": name, "value": value }));
    for (name, value) in
        [("LightType", json!("Lava")), ("Intensity", json!("1")), ("Range", json!(2)), ("Hue", json!(1))]
    {
        assert!(edit(name, value)["refusal"].is_string(), "{name}");
    }
    assert_eq!(edit("LightType", json!("Spot")).get("refusal"), None);
    assert_eq!(peer.ok(get_component("lamp"))["data"]["members"]["LightType"]["value"], "Spot");
    assert!(act(&sandbox, json!({ "action": "press", "slot": 1_000_000 }))["refusal"].is_string());
    assert_eq!(sandbox.violations(), [""; 0]);
}

#[test]
fn the_page_is_sent_only_what_has_changed() {
    let (sandbox, mut peer) = start();
    let marker = update_slot("records", json!({ "tag": { "value": "resobridge:ledger" } }));
    let slots = [("a", "Root"), ("b", "a"), ("c", "b"), ("d", "a"), ("records", "Root")];
    peer.ok(batch(slots.map(|(id, parent)| add_slot(id, parent)).into_iter().chain([marker])));
    let mut cursor = "none".to_owned();
    let mut news = || {
        let snapshot = get(&sandbox, &format!("/world?since={cursor}"));
        cursor = snapshot["cursor"].as_str().unwrap().to_owned();
        let names =
            snapshot["slots"].as_array().unwrap().iter().map(|slot| slot["members"]["name"]["value"].as_str().unwrap());
        (names.collect::<Vec<_>>().join(" "), snapshot)
    };
    assert_eq!(news().0, "Root a b c d");
    let range = with(field("float", 1), json!({ "id": "range" }));
    peer.ok(add_component("lamp", "b", "Light", json!({ "Range": range })));
    let (names, snapshot) = news();
    assert_eq!((&*names, snapshot.get("notices")), ("b", None));

    let is_driven = |snapshot: &Value| snapshot["slots"][0]["components"][0]["members"]["Range"]["isDriven"] == true;
    peer.ok(add_component("clock", "d", "Panner1D", json!({ "_target": reference("range") })));
    assert!(matches!(news(), (names, snapshot) if names == "b d" && is_driven(&snapshot)));
    get(&sandbox, "/frame");
    peer.ok(update_slot("c", json!({ "isActive": { "value": false } })));
    assert_eq!(news().0, "c");
    let d = serial(&sandbox, "d");
    peer.ok(remove_slot("d"));
    assert!(
        matches!(news(), (names, snapshot) if names == "a b" && !is_driven(&snapshot) && snapshot["gone"] == json!([d]))
    );

    peer.ok(update_slot("b", json!({ "parent": { "targetId": "records" } })));
    assert!(news().1["gone"].as_array().unwrap().contains(&json!(serial(&sandbox, "b"))));
    peer.ok(update_slot("b", json!({ "parent": { "targetId": "a" } })));
    assert_eq!(news().0, "a b c");
}

#[test]
fn a_refusal_reaches_the_page_with_its_object() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("Lamp", "Root"));
    peer.ask(add_component("lamp", "Lamp", "Light", json!({ "Hue": field("float", 1) })));
    assert_eq!(get(&sandbox, "/world")["notices"]["objections"][0]["object"], "Lamp");
    act(&sandbox, json!({ "action": "clearObjections" }));
    assert_eq!(get(&sandbox, "/world")["notices"]["objections"], json!([]));
}

#[test]
fn the_page_clicks_the_nearest_collider() {
    let (sandbox, mut peer) = start();
    peer.ok(batch([add_slot("Triangle", "Root"), add_slot("Wall", "Root")]));
    peer.add_mesh("mesh", "Triangle");
    peer.ok(add_component("near", "Triangle", "MeshCollider", json!({ "Mesh": reference("mesh") })));
    let wall = json!({ "Size": field("float3", xyz(4.0, 4.0, 1.0)), "Offset": field("float3", xyz(0.0, 0.0, -2.0)) });
    peer.ok(add_component("far", "Wall", "BoxCollider", wall));
    peer.ok(add_component("link", "Wall", "Hyperlink", json!({ "URL": field("Uri", "https://example.org/") })));
    assert!(click_from(&sandbox, [0.25, 0.25, 5.0])["refusal"].as_str().unwrap().contains("Triangle"));
    assert!(click_from(&sandbox, [9.0, 0.0, 5.0])["refusal"].as_str().unwrap().contains("no collider"));
    assert_eq!(click_from(&sandbox, [0.75, 0.75, 5.0])["link"], "https://example.org/");
    assert_eq!(sandbox.join().opened_links(), ["https://example.org/"]);
}

#[test]
fn a_click_on_a_canvas_reaches_the_control_of_the_topmost_picture() {
    let (sandbox, mut peer) = start();
    let pair = |x: f32, y: f32| field("float2", json!({ "x": x, "y": y }));
    let mut widget = |name: &str, parent: &str, [from, to]: [f32; 2], parts: &[(&str, Value)]| {
        peer.ok(add_slot(name, parent));
        let low = with(pair(from, 0.0), json!({ "id": format!("{name} low") }));
        let rect = ("UIX.RectTransform", json!({ "AnchorMin": low, "AnchorMax": pair(to, 1.0) }));
        for (kind, members) in [rect].iter().chain(parts) {
            peer.ok(add_component(&format!("{name} {kind}"), name, kind, members.clone()));
        }
    };
    let image = |is_target: bool| ("UIX.Image", json!({ "InteractionTarget": field("bool", is_target) }));
    let link = ("Hyperlink", json!({ "URL": field("Uri", "https://example.org/") }));
    widget(
        "Panel",
        "Root",
        [0.0, 1.0],
        &[("UIX.Canvas", json!({ "Size": pair(8.0, 2.0), "AcceptRemoteTouch": field("bool", true) }))],
    );
    widget("Left", "Panel", [0.0, 0.5], &[("UIX.Button", json!({})), link]);
    widget("Face", "Left", [0.0, 1.0], &[image(true)]);
    widget("Cover", "Panel", [0.0, 0.125], &[image(true)]);
    widget("Glass", "Panel", [0.0, 1.0], &[image(false)]);
    widget("Handle", "Panel", [0.0, 0.0], &[]);
    let range = json!({ "Min": field("float", 10), "Max": field("float", 30), "HandleAnchorMinDrive": reference("Handle low") });
    widget("Right", "Panel", [0.5, 1.0], &[image(true), ("UIX.Slider<float>", range)]);

    assert_eq!(click_from(&sandbox, [-1.0, 0.0, 5.0])["link"], "https://example.org/");
    assert_eq!(click_from(&sandbox, [-3.5, 0.0, 5.0])["link"], Value::Null);
    click_from(&sandbox, [3.0, 0.0, 5.0]);
    assert_eq!(peer.ok(get_component("Right UIX.Slider<float>"))["data"]["members"]["Value"]["value"], 25);
    assert_eq!(peer.ok(get_component("Handle UIX.RectTransform"))["data"]["members"]["AnchorMin"]["value"]["x"], 0.75);
}

#[test]
fn a_pose_carries_what_is_constrained_to_a_bone_and_writes_nothing() {
    let (sandbox, mut peer) = start();
    let bones =
        [("LeftUpperArm", "Root", -0.2), ("RightUpperArm", "Root", 0.2), ("RightLowerArm", "RightUpperArm", 1.0)];
    for (bone, parent, x) in bones {
        peer.ok(batch([
            add_slot(bone, parent),
            update_slot(bone, json!({ "position": { "value": xyz(x, 0.0, 0.0) } })),
        ]));
    }
    let elements: Value = bones.iter().map(|(bone, ..)| (*bone, reference(bone))).collect();
    peer.ok(add_component(
        "rig",
        "Root",
        "BipedRig",
        json!({ "Bones": { "$type": "dictionary<enum>", "elements": elements } }),
    ));
    peer.ok(add_slot("Sleeve", "Root"));
    peer.ok(add_component("follow", "Sleeve", "CopyGlobalTransform", json!({ "Source": reference("RightLowerArm") })));
    let (visitor, before) = (sandbox.join(), sandbox.read(|world| world.find("RightUpperArm").unwrap().rotation()));
    let sleeve = |pose| {
        act(&sandbox, json!({ "action": "figure", "pose": pose }));
        visitor.sees(|world| world.find("Sleeve").unwrap().position())
    };
    assert!(sleeve("armsUp").y > 0.7 && sleeve("armsDown").y < -0.9);
    assert_eq!(sandbox.read(|world| world.find("RightUpperArm").unwrap().rotation()), before);
    assert!(sleeve("rest").abs_diff_eq(glam::vec3(1.2, 0.0, 0.0), 1e-5));
}
