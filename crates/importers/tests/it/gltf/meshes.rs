use glam::{Mat4, Vec3, vec2, vec3, vec4};
use resobridge_scene::Topology;

use super::*;

#[test]
fn vertices_are_mirrored_rewound_and_flipped() {
    let mut file = File::triangle();
    file.set_attribute("NORMAL", "VEC3", &[0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 0.6, 0.0, 0.8]);
    file.set_attribute("TANGENT", "VEC4", &[1.0, 0.0, 0.0, 1.0].repeat(3));
    file.set_attribute("TEXCOORD_0", "VEC2", &[0.25, 0.125].repeat(3));
    file.set_attribute("COLOR_0", "VEC3", &[0.5, 0.25, 0.0].repeat(3));
    let part = file.part();
    assert_eq!(part.positions, [Vec3::ZERO, Vec3::NEG_X, Vec3::Y]);
    assert_eq!(part.indices, [0, 2, 1]);
    assert_eq!(part.normals, [Vec3::Z, Vec3::Z, vec3(-0.6, 0.0, 0.8)]);
    assert_eq!(part.tangents[0], vec4(-1.0, 0.0, 0.0, -1.0));
    assert_eq!(part.uvs[0][0], vec2(0.25, 0.875));
    assert_eq!(part.colors[0], vec4(0.5, 0.25, 0.0, 1.0));

    file.primitive()["attributes"].as_object_mut().unwrap().remove("NORMAL");
    assert!(file.part().normals.is_empty() && file.part().tangents.is_empty());
}

#[test]
fn every_mode_is_expanded_or_reported() {
    let mut file = File::triangle();
    file.set_attribute("POSITION", "VEC3", &[0.0; 15]);
    for (mode, topology, indices) in [
        (0, Topology::Points, &[0, 1, 2, 3, 4][..]),
        (4, Topology::Triangles, &[0, 2, 1]),
        (5, Topology::Triangles, &[0, 2, 1, 1, 2, 3, 2, 4, 3]),
        (6, Topology::Triangles, &[1, 0, 2, 2, 0, 3, 3, 0, 4]),
    ] {
        file.primitive()["mode"] = mode.into();
        let part = file.part();
        assert_eq!((part.topology, &part.indices[..]), (topology, indices));
    }
    file.primitive()["mode"] = 1.into();
    assert_eq!(codes(&file.import()), ["lines-skipped"]);
    assert!(renderer(node(&file.import(), "a")).is_none());
}

#[test]
fn quantized_interleaved_and_sparse_data_combine() {
    let mut file = File::triangle();
    let view = file.view(bytemuck::cast_slice::<i16, _>(&[9, 32767, 0, 0, 9, 0, -32768, 0, 9, 0, 0, 0]));
    file.json["bufferViews"][view]["byteStride"] = 8.into();
    let (indices, values) = (file.view(&[2]), file.view(bytemuck::cast_slice::<i16, _>(&[0, 0, 32767])));
    file.json["accessors"][0] = json!({
        "bufferView": view, "byteOffset": 2, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 3.0,
        "min": [0, -32768, 0], "max": [32767, 0, 32767],
        "sparse": {"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}},
    });
    assert_eq!(file.part().positions, [Vec3::NEG_X, Vec3::NEG_Y, Vec3::Z]);
    let bounds = mesh(&file.import(), "a").bounds.unwrap();
    assert_eq!((bounds.min, bounds.max), (vec3(-1.0, -1.0, 0.0), Vec3::Z));

    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(file.part().positions, [Vec3::ZERO, Vec3::ZERO, Vec3::Z]);
}

pub fn meshopt_triangle(index_mode: &str) -> File {
    let mut file = File::triangle();
    file.primitive()["indices"] = file.accessor::<u16>(5123, "SCALAR", &[0, 1, 2]).into();
    let vertices = meshopt::encode_vertex_buffer(TRIANGLE.as_chunks::<3>().0).unwrap();
    let indices = match index_mode {
        "TRIANGLES" => meshopt::encode_index_buffer(&[0, 1, 2], 3),
        _ => meshopt::encode_index_sequence(&[0, 1, 2], 3),
    };
    for (view, encoded, mode, stride) in [(0, vertices, "ATTRIBUTES", 12), (1, indices.unwrap(), index_mode, 2)] {
        let stored = file.view(&encoded);
        let mut extension = file.json["bufferViews"][stored].clone();
        (extension["mode"], extension["byteStride"], extension["count"]) = (mode.into(), stride.into(), 3.into());
        file.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": 3 * stride, "extensions": {"EXT_meshopt_compression": extension}});
    }
    file.push("buffers", json!({"byteLength": 36}));
    file
}

#[test]
fn meshopt_views_are_decompressed() {
    for mode in ["TRIANGLES", "INDICES"] {
        let part = meshopt_triangle(mode).part();
        assert_eq!((part.positions, part.indices), (vec![Vec3::ZERO, Vec3::NEG_X, Vec3::Y], vec![0, 2, 1]));
    }
}

#[test]
fn an_id_covers_only_the_vertices_that_are_drawn() {
    let id = |before: &[f32], own: &[f32]| {
        let mut file = File::triangle();
        file.floats("SCALAR", before);
        file.set_attribute("POSITION", "VEC3", &[before, own].concat());
        let first = before.len() as u8 / 3;
        file.primitive()["indices"] = file.accessor(5121, "SCALAR", &[first, first + 1, first + 2]).into();
        assert_eq!((file.part().positions.len(), file.part().indices), (3, vec![0, 2, 1]));
        mesh(&file.import(), "a").data.content_id().unwrap()
    };
    assert_eq!(id(&[], &TRIANGLE), id(&[7.0; 6], &TRIANGLE));
    assert_ne!(id(&[], &TRIANGLE), id(&[], &TRIANGLE.map(|value| value * 2.0)));
}

#[test]
fn morphs_get_unique_names_and_their_weights() {
    let mut file = File::triangle();
    let delta = file.floats("VEC3", &[1.0; 9]);
    file.primitive()["targets"] = json!([{"POSITION": delta}, {}, {}, {}]);
    file.json["meshes"][0]["extras"] = json!({"targetNames": ["smile", "smile", "smile 2"]});
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.push("nodes", json!({"name": "b", "mesh": 0, "weights": [0, 1, 0, 0]}));
    let scene = file.import();
    assert_eq!(mesh(&scene, "a").blend_shapes, ["smile", "smile 3", "smile 2", "Morph 3"]);
    assert!(Arc::ptr_eq(mesh(&scene, "a"), mesh(&scene, "b")));
    let weights = |name| &node(&scene, name).component::<SkinnedMeshRenderer>().unwrap().weights;
    assert_eq!((&weights("a")[..], &weights("b")[..]), (&[0.5, 0.0, 0.0, 0.0][..], &[0.0, 1.0, 0.0, 0.0][..]));
    assert_eq!(file.part().blend_shapes[0].positions[0], vec3(-1.0, 1.0, 1.0));
}

pub fn skinned_triangle() -> File {
    let mut file = File::triangle();
    file.primitive()["attributes"]["JOINTS_0"] = file.accessor::<u8>(5121, "VEC4", &[0, 1, 9, 9].repeat(3)).into();
    file.set_attribute("WEIGHTS_0", "VEC4", &[0.125, 0.375, 0.0, 0.0].repeat(3));
    let poses = [Mat4::IDENTITY, Mat4::from_translation(vec3(1.0, 2.0, 3.0))];
    let matrices = file.floats("MAT4", bytemuck::cast_slice(&poses));
    file.push("skins", json!({"joints": [2, 3], "inverseBindMatrices": matrices}));
    file.json["scenes"] = json!([{"nodes": [0]}]);
    file.json["nodes"] = json!([
        {"name": "a", "mesh": 0, "skin": 0},
        {"name": "rig", "children": [2], "mesh": 0}, {"name": "arm", "children": [3]}, {"name": "arm"},
    ]);
    file
}

#[test]
fn a_skin_works_with_joints_outside_the_scene() {
    let scene = skinned_triangle().import();
    let skinned = node(&scene, "a").component::<SkinnedMeshRenderer>().unwrap();
    assert_eq!(Vec::from_iter(skinned.bones.iter().map(|&bone| scene.path(bone))), ["rig/arm", "rig/arm/arm"]);
    assert!(node(&scene, "rig").components.is_empty());
    assert_eq!(skinned.renderer.mesh.bones, ["arm", "arm 2"]);
    let data = skinned.renderer.mesh.data.load().unwrap();
    assert_eq!(data.bind_poses[1], Mat4::from_translation(vec3(-1.0, 2.0, 3.0)));
    assert_eq!(data.parts[0].influences[0], [(1, 0.75), (0, 0.25), (0, 0.0), (0, 0.0)]);
}

#[test]
fn the_four_strongest_of_eight_joints_are_kept() {
    let mut file = skinned_triangle();
    file.set_attribute("JOINTS_1", "VEC4", &[1.0, 0.0, 0.0, 0.0].repeat(3));
    file.set_attribute("WEIGHTS_1", "VEC4", &[0.01, 0.3125, 0.1875, 0.0].repeat(3));
    assert_eq!(file.part().influences[0], [(1, 0.375), (0, 0.3125), (0, 0.1875), (0, 0.125)]);
    assert_eq!(codes(&file.import()), ["influences-limited"]);
}

#[test]
fn bad_vertices_spoil_only_their_mesh() {
    let cause = |file: &File| mesh(&file.import(), "a").data.load().unwrap_err().to_string();
    let mut file = File::triangle();
    file.primitive()["indices"] = file.accessor::<u8>(5121, "SCALAR", &[0, 1, 3]).into();
    assert_mentions(&cause(&file), "a vertex that does not exist");
    let mut file = File::triangle();
    file.set_attribute("POSITION", "VEC3", &[f32::NAN; 9]);
    assert_mentions(&cause(&file), "not a finite number");
    file.json["accessors"][1]["count"] = 4_000_000_000_u32.into();
    assert_mentions(&cause(&file), "do not fit");
    file.json["accessors"][1].as_object_mut().unwrap().remove("bufferView");
    assert_mentions(&cause(&file), "limit");
}
