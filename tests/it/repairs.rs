//! Odd vertex data is mended or allowed for, and said.

use serde_json::{Value, json};

use crate::support::{Model, Studio};

#[test]
fn mended_vertices_are_reported() {
    let studio = Studio::new();
    studio.save("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 0\nvt nan 0\nf 1/1/1 2/1/1 3/1/1\n");
    let run = studio.sync("a.obj", &[]);
    assert!(run.stderr.contains("normals without a direction"));
    assert!(run.stderr.contains("not finite become 0"));
}

#[test]
fn a_skins_box_is_where_its_bones_put_it() {
    let studio = Studio::new();
    let mut room: Value = serde_json::from_str(&Model::saved(&studio).text()).unwrap();
    let shrink = [0.01_f32, 0.0, 0.0, 0.0, 0.0, 0.01, 0.0, 0.0, 0.0, 0.0, 0.01, 0.0, 0.0, 0.0, 0.0, 1.0];
    studio.save("skin.bin", shrink.map(f32::to_le_bytes).as_flattened());
    let added = [
        ("buffers", json!({"uri": "skin.bin", "byteLength": 64})),
        ("bufferViews", json!({"buffer": 1, "byteLength": 64})),
        ("accessors", json!({"bufferView": 1, "componentType": 5126, "type": "MAT4", "count": 1})),
        ("accessors", json!({"componentType": 5121, "type": "VEC4", "count": 3})),
    ];
    added.into_iter().for_each(|(list, entry)| room[list].as_array_mut().unwrap().push(entry));
    room["skins"] = json!([{"joints": [1], "inverseBindMatrices": 3}]);
    room["nodes"][0]["skin"] = 0.into();
    room["meshes"][0]["primitives"] = json!([{"attributes": {"POSITION": 1, "JOINTS_0": 4, "WEIGHTS_0": 4}}]);
    studio.save("room.gltf", room.to_string());
    assert!(studio.sync("room.gltf", &[]).stderr.contains("do not add up to 1"));
    // The unit triangle shrinks to a centimetre at the rug, which the mirror puts at x = -1.
    let tree = studio.world.detailed_tree();
    let collider = tree.lines().skip_while(|line| !line.contains("BoxCollider")).take(6).collect::<String>();
    assert!(collider.contains("-1.005") && collider.contains("0.01"), "{tree}");
}
