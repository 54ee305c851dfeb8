//! One odd value costs at most what it is on.

use glam::{Mat4, Vec3};

use super::*;

/// Two nodes, each with a triangle of its own that has normals and a material.
fn pair() -> File {
    let mut file = File::triangle();
    file.set_attribute("NORMAL", "VEC3", &[0.0, 0.0, 1.0].repeat(3));
    file.primitive()["material"] = 0.into();
    file.json["materials"] = json!([{"name": "Oak"}]);
    let second = json!({"primitives": [{"attributes": {"POSITION": file.floats("VEC3", &TRIANGLE)}, "mode": 4}]});
    file.push("meshes", second);
    file.push("nodes", json!({"name": "b", "mesh": 1, "translation": [1, 2, 3], "children": [], "camera": 0}));
    file.json["cameras"] = json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    file.json["scenes"] = json!([{"nodes": [1, 0]}]);
    file.json["extensionsUsed"] = json!(["KHR_texture_transform"]);
    file.json["animations"] = json!([{"channels": [{"sampler": 0, "target": {"node": 1, "path": "scale"}}],
        "samplers": [{"input": 0, "output": 0}]}]);
    file
}

fn pointers(value: &Value, place: &str) -> Vec<String> {
    let below: Vec<String> = match value {
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, own)| pointers(own, &format!("{place}/{at}"))).collect()
        }
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, own)| pointers(own, &format!("{place}/{key}"))).collect()
        }
        _ => Vec::new(),
    };
    [vec![place.into()], below].concat()
}

#[test]
fn no_odd_value_costs_a_mesh_that_does_not_need_it() {
    let original = pair();
    let parts = ["/nodes/1", "/meshes/1", "/accessors/1", "/accessors/2", "/bufferViews/2", "/cameras"];
    let more = ["/materials", "/animations", "/extensionsUsed", "/scenes/0/nodes/0", "/meshes/0/primitives/0/material"];
    for pointer in parts.into_iter().chain(more).flat_map(|own| pointers(original.json.pointer(own).unwrap(), own)) {
        for odd in json!([null, -1, -7, 0.5, 99, 1e30, "x", true, [], [null], {}]).as_array().unwrap() {
            let mut file = original.clone();
            *file.json.pointer_mut(&pointer).unwrap() = odd.clone();
            assert_eq!(file.part().indices.len(), 3, "{pointer}: {odd}");
        }
    }
}

#[test]
fn what_is_left_out_is_named_unless_it_only_says_nothing() {
    let mut file = pair();
    file.json["animations"] = Value::Null;
    file.json["nodes"][0]["children"] = Value::Null;
    file.json["accessors"][0]["byteOffset"] = json!(-1);
    assert_eq!(file.import().diagnostics, []);
    file.json["nodes"][1]["name"] = 7.into();
    file.json["accessors"][1]["count"] = 2.into();
    assert_eq!(file.import().diagnostics[0].details(), ["/nodes/1/name", "/meshes/0/primitives/0/attributes/NORMAL"]);
}

#[test]
fn numbers_and_strings_that_are_not_json() {
    for number in ["NaN", "-Infinity", "-nan(ind)", "1.#QNAN", "1e999"] {
        let text = format!(
            "{{\"asset\": {{\"version\": \"2.0\"}}, \"nodes\": [{{\"name\": \"NaN\\ud800\tC:\\art \\\"1\\\"\", \
             \"translation\": [1, 2, 3], \"scale\": [{number}, 1, 1]}}]}}"
        );
        let scene = import_files(&[("a.gltf", text.as_bytes())], &ImportOptions::default()).unwrap();
        let pose = node(&scene, "NaN\u{fffd} C:\\art \"1\"").transform;
        assert_eq!((pose.position, pose.scale), (Vec3::new(-1.0, 2.0, 3.0), Vec3::ONE));
    }
}

#[test]
fn a_bad_vertex_or_index_costs_its_faces() {
    let mut file = File::triangle();
    file.set_attribute("POSITION", "VEC3", &[&TRIANGLE[..], &[f32::NAN; 3], &[5.0; 3]].concat());
    file.primitive()["indices"] = file.accessor::<u8>(5121, "SCALAR", &[0, 1, 3, 0, 1, 2, 1, 2, 255]).into();
    let data = mesh(&file.import(), "a").data.load().unwrap();
    assert_eq!((data.parts[0].indices.as_slice(), data.repairs.len()), (&[0, 2, 1][..], 1));
    assert!(data.parts[0].positions.iter().all(|position| position.is_finite()));
}

#[test]
fn a_bad_joint_or_matrix_costs_its_weights() {
    let mut file = File::triangle();
    file.primitive()["attributes"]["JOINTS_0"] = file.accessor::<u8>(5121, "VEC4", &[0, 1, 2, 9].repeat(3)).into();
    file.set_attribute("WEIGHTS_0", "VEC4", &[[0.25; 4], [1.0, 0.0, 0.0, 0.0], [0.25; 4]].concat());
    let matrices =
        file.floats("MAT4", &[Mat4::NAN, Mat4::IDENTITY, Mat4::IDENTITY].map(|own| own.to_cols_array()).concat());
    file.json["skins"] = json!([{"joints": [0, 0, null], "inverseBindMatrices": matrices}]);
    file.json["nodes"][0]["skin"] = 0.into();
    assert_eq!(Vec::from_iter(file.part().influences.iter().map(|own| own[0])), [(1, 1.0); 3]);
}

#[test]
fn a_mesh_in_map_coordinates_is_reported() {
    let mut file = File::triangle();
    (file.json["accessors"][0]["min"], file.json["accessors"][0]["max"]) = (json!([0, 0, 0]), json!([1, 1, 0]));
    file.json["nodes"][0]["translation"] = json!([600_000, 0, 5_000_000]);
    assert_eq!(codes(&file.import()), ["model-far-off"]);
}
