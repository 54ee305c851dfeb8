//! Which meshes are solid.

use super::*;
use crate::support::Model;

const FLOOR: &str = "[[node]]\nname = 'Floor'\nshape = { type = 'box', size = [30, 0.1, 30] }\n";

/// The slots that stop users, without the root's name.
fn solid(studio: &Studio) -> Vec<String> {
    studio.world.read(|world| {
        let components = world.find(SCENE).unwrap().walk().flat_map(|slot| slot.components());
        let colliders = components.filter(|component| component.get("CharacterCollider") == Some(true));
        let mut paths: Vec<String> =
            colliders.map(|it| it.slot().path().split_once(".toml/").unwrap().1.into()).collect();
        paths.sort();
        paths
    })
}

/// `room.gltf` has no collider. In `switch.gltf` the table has one, and the rug is not meant to be solid.
fn studio() -> Studio {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    model.json["extensionsUsed"] = json!(["KHR_implicit_shapes", "KHR_physics_rigid_bodies"]);
    model.json["extensions"] =
        json!({ "KHR_implicit_shapes": { "shapes": [{ "type": "box", "box": { "size": [1, 1, 1] } }] } });
    model.json["nodes"][0]["extensions"] =
        json!({ "KHR_physics_rigid_bodies": { "collider": { "geometry": { "shape": 0 } } } });
    studio.save("switch.gltf", model.text());
    studio
}

#[track_caller]
fn assert_solid(studio: &Studio, nodes: &str, expected: &[&str]) {
    sync(studio, nodes, &["--as", "world", "--strict"]);
    assert_eq!(solid(studio), expected);
}

#[test]
fn another_nodes_collider_leaves_the_floor_solid() {
    let studio = studio();
    for active in [false, true] {
        let switch = format!("[[node]]\nname = 'Switch'\nactive = {active}\ncollider = {{ shape = 'box' }}");
        assert_solid(&studio, &format!("{FLOOR}{switch}"), &["Floor", "Switch"]);
    }
    assert_settled(&studio);
}

#[test]
fn each_source_decides_for_its_own_meshes() {
    let studio = studio();
    let both = "[[node]]\nsource = 'room.gltf'\n[[node]]\nsource = 'switch.gltf'\n";
    assert_solid(&studio, both, &["room/Rug", "room/Table", "switch/Table"]);
    assert_solid(&studio, &format!("{both}active = false"), &["room/Rug", "room/Table", "switch/Table"]);
    let switched_off = "[[node]]\nsource = 'switch.gltf'\noverride.Table.active = false";
    assert_solid(&studio, switched_off, &["switch/Rug", "switch/Table"]);
    let added = "[[node]]\nsource = 'room.gltf'\noverride.Table.collider.shape = 'sphere'";
    assert_solid(&studio, added, &["room/Rug", "room/Table"]);
    assert_eq!((count(&studio, "SphereCollider"), count(&studio, "MeshCollider")), (1, 1));
}

#[test]
fn a_node_or_an_instance_can_refuse_colliders_or_ask_for_them() {
    let studio = studio();
    let switch = |keys: &str| format!("{FLOOR}[[node]]\nsource = 'switch.gltf'\n{keys}");
    assert_solid(&studio, &switch("collider = false"), &["Floor"]);
    assert_solid(&studio, &switch("collider = false\noverride.Rug.collider = true"), &["Floor", "switch/Rug"]);
    for wish in ["true", "{ shape = 'mesh' }"] {
        assert_solid(&studio, &switch(&format!("collider = {wish}")), &["Floor", "switch/Rug", "switch/Table"]);
    }
    assert_solid(&studio, &format!("{FLOOR}collider = false"), &[]);
    assert_solid(&studio, "[[node]]\nsource = 'room.gltf'\ncollider.shape = 'box'", &["room"]);
}

#[test]
fn a_mistake_in_the_key_is_named() {
    let studio = studio();
    for (value, words) in [("'mesh'", "true, false or a table"), ("{ shape = 'box', sise = 1 }", "size")] {
        save(&studio, &format!("{FLOOR}collider = {value}"));
        let run = studio.run(&["sync", SCENE]);
        assert!(
            run.code == Some(1) && run.stderr.contains("a.scene.toml:5") && run.stderr.contains(words),
            "{}",
            run.stderr
        );
    }
}
