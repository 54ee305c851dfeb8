//! What is written can be read back, viewed, printed and logged.

use glam::{Vec3, vec3};
use resobridge_link::Reply;
use resobridge_sandbox::{Sandbox, Target, TreeStyle};
use serde_json::json;

use crate::peer::*;

fn room() -> (Sandbox, Peer) {
    let (sandbox, mut peer) = start();
    let tag = |tag: &str| json!({ "tag": { "value": tag } });
    let quarter_turn = json!({ "x": 0, "y": 0.5_f64.sqrt(), "z": -0.0, "w": 0.5_f64.sqrt() });
    peer.ok(add_slot("room", "Root"));
    peer.add_mesh("mesh", "room");
    let weights = list([field("float", 0.123456), with(field("float", 1), json!({ "id": "weight" }))]);
    let skin = json!({ "BlendShapeWeights": weights, "Mesh": reference("mesh"), "Materials": list([]) });
    for request in [
        update_slot("room", json!({ "rotation": { "value": quarter_turn }, "tag": { "value": "resobridge:1a" } })),
        add_slot("lamp", "room"),
        add_slot("twin", "room"),
        update_slot("twin", json!({ "name": { "value": "lamp" }, "position": { "value": xyz(0.0, 1.0, 2.0) } })),
        add_component("skin", "twin", "SkinnedMeshRenderer", skin),
        add_component("copy", "lamp", "ValueCopy<float>", json!({ "Target": reference("weight") })),
        add_slot("ledger", "room"),
        update_slot("ledger", tag("resobridge:ledger")),
        add_slot("page", "ledger"),
    ] {
        peer.ok(request);
    }
    (sandbox, peer)
}

#[test]
fn trees() {
    let (sandbox, _peer) = room();
    let outline = "Root\n  room  [StaticMesh]\n    lamp  [ValueCopy<float>]\n    lamp  [SkinnedMeshRenderer]\n";
    assert_eq!(sandbox.tree(), outline);
    let with_markers = sandbox.read(|world| world.tree(TreeStyle::OUTLINE.with_markers()));
    assert_eq!(with_markers, format!("{outline}    ledger\n      page\n"));
    let detailed = "\
Root
  room
    .rotation = (0, 0.70711, 0, 0.70711)
    [StaticMesh]
      URL = <mesh: 3 vertices, 1 triangles>
    lamp
      [ValueCopy<float>]
        Target -> /room/lamp#2:SkinnedMeshRenderer.BlendShapeWeights[1]
    lamp
      .position = (0, 1, 2)
      [SkinnedMeshRenderer]
        Mesh -> /room:StaticMesh
        Materials (empty)
        BlendShapeWeights[0] = 0.12346
        BlendShapeWeights[1] = 1
";
    assert_eq!(sandbox.detailed_tree(), detailed);
    sandbox.reload();
    assert_eq!(sandbox.detailed_tree(), detailed);
}

#[test]
fn a_name_stays_on_its_line() {
    let (sandbox, mut peer) = start();
    peer.ok(add_slot("é\n\u{1b}[2J", "Root"));
    assert_eq!(sandbox.tree(), "Root\n  é\\n\\u{1b}[2J\n");
}

#[test]
fn views() {
    let (sandbox, _peer) = room();
    sandbox.read(|world| {
        let [lamp, twin] = world.find_all("room/lamp")[..] else { panic!("two lamps") };
        assert_eq!((world.find("lamp"), world.find("amp"), world.find("page")), (Some(lamp), None, None));
        assert!(twin.world_matrix().transform_point3(Vec3::ZERO).abs_diff_eq(vec3(2.0, 1.0, 0.0), 1e-5));
        let skin = twin.component("SkinnedMeshRenderer").unwrap();
        let weight = skin.member("BlendShapeWeights").unwrap().elements()[1];
        let drive = lamp.component("ValueCopy").unwrap().member("Target").unwrap();
        assert_eq!((drive.target(), weight.driver()), (Some(Target::Member(weight)), Some(drive)));
        assert_eq!((weight.get(), weight.component(), weight.slot()), (Some(1_f32), Some(skin), twin));
        assert_eq!((skin.get("Enabled"), skin.member("Enabled").unwrap().is_written()), (Some(true), false));
    });
}

#[test]
fn the_log_names_each_write() {
    let (sandbox, mut peer) = room();
    sandbox.take_log();
    peer.import(texture(2, 1), vec![0; 8]);
    peer.ok(batch([
        get_slot("room", 1, true),
        update_slot("room", json!({ "position": { "value": xyz(1.0, 0.0, 0.0) } })),
        add_component("clip", "page", "StaticAudioClip", json!({})),
        call("clip", "AdjustVolume", json!({ "ratio": field("float", 0.5) })),
        update_component("skin", json!({ "SortingOrder": field("int", 1), "Enabled": field("bool", false) })),
        request("removeComponent", json!({ "componentId": "copy" })),
        remove_slot("lamp"),
    ]));
    let log = sandbox.take_log();
    let expected = [
        "Import texture 2x1",
        "UpdateSlot room {position}",
        "AddComponent room/ledger/page:StaticAudioClip",
        "CallMethod room/ledger/page:StaticAudioClip {AdjustVolume}",
        "UpdateComponent room/lamp:SkinnedMeshRenderer {Enabled, SortingOrder}",
        "RemoveComponent room/lamp:ValueCopy<float>",
        "RemoveSlot room/lamp",
    ];
    assert_eq!(log.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    assert_eq!((log[1].tag.as_deref(), log[1].is_marker, log[2].is_marker), (Some("resobridge:1a"), false, true));
    assert_eq!(sandbox.read(|world| world.calls()[0].value("ratio").cloned()), Some(0.5_f32.into()));
}

#[test]
fn unset_members_read_as_known_defaults_or_zero() {
    for (engine_defaults, smoothness) in [(true, 0.25), (false, 0.0)] {
        let (_sandbox, mut peer) = start_with(|options| options.engine_defaults = engine_defaults);
        peer.ok(add_component("paint", "Root", "PBS_Metallic", json!({})));
        let members = &peer.ok(get_component("paint"))["data"]["members"];
        assert_eq!(
            ["Smoothness", "NormalScale"].map(|name| members[name]["value"].as_f64()),
            [Some(smoothness), Some(0.0)]
        );
    }
}

#[test]
fn removal_clears_references_and_frees_drives() {
    let (_sandbox, mut peer) = room();
    peer.ok(remove_slot("lamp"));
    peer.ok(add_component("again", "room", "ValueCopy<float>", json!({ "Target": reference("weight") })));
    peer.ok(remove_slot("twin"));
    assert!(peer.ok(get_component("again"))["data"]["members"]["Target"]["targetId"].is_null());
}

#[test]
fn depth_costs_no_stack() {
    const DEPTH: usize = 20_000;
    let (sandbox, mut peer) = start_with(|options| options.log = false);
    peer.ok(add_slot("0", "Root"));
    let chain: Vec<_> = (1..DEPTH).map(|level| add_slot(&level.to_string(), &(level - 1).to_string())).collect();
    for chunk in chain.chunks(5000) {
        peer.ok(batch(chunk.to_vec()));
    }
    peer.send(get_slot("0", 2000, false).to_string());
    assert!(Reply::parse(&peer.receive_text().unwrap()).unwrap().success);
    assert!(peer.ask(get_slot("0", -1, false))["errorInfo"].as_str().unwrap().contains("4096"));
    sandbox.duplicate("0").unwrap();
    peer.ok(remove_slot("0"));
    sandbox.reload();
    assert_eq!(sandbox.read(|world| world.root().walk().count()), 1 + DEPTH);
}
