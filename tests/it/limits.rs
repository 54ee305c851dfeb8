//! Input past each stated limit is refused quickly and within a memory cap, naming the file and the limit.

use serde_json::{Value, json};

use crate::support::{Model, Run, Studio, png};

#[track_caller]
fn assert_names(run: &Run, file: &str, limit: &str) {
    assert!(run.stderr.lines().any(|line| line.contains(file) && line.contains(limit)), "{}", run.stderr);
}

#[track_caller]
fn assert_refused(file: &str, contents: impl AsRef<[u8]>, limit: &str) {
    let studio = Studio::new();
    studio.save(file, contents);
    let run = studio.run_capped(&["inspect", file]);
    assert_eq!(run.code, Some(1), "{}", run.stderr);
    assert_names(&run, file, limit);
}

/// Syncs `room.gltf`, whose table must arrive although something else in it is over a limit.
#[track_caller]
fn assert_left_out(studio: &Studio, file: &str, limit: &str) {
    assert_names(&studio.run_capped(&["sync", "room.gltf", "--url", &studio.world.url()]).ok(), file, limit);
    assert!(studio.world.read(|world| world.components("StaticMesh").iter().any(|mesh| mesh.asset().is_some())));
}

/// A file of zeros that takes no room on most disks.
fn save_zeros(studio: &Studio, name: &str, length: u64) {
    std::fs::File::create(studio.path(name)).unwrap().set_len(length).unwrap();
}

/// The usual room, and for the rug a second buffer of zeros with the accessors 3 and 4 in it.
fn room(studio: &Studio, vertices: u64, indices: u64) -> Value {
    let mut room: Value = serde_json::from_str(&Model::saved(studio).text()).unwrap();
    let length = indices.max(vertices * 3);
    save_zeros(studio, "zeros.bin", length);
    push(&mut room, "buffers", json!({"uri": "zeros.bin", "byteLength": length}));
    push(&mut room, "bufferViews", json!({"buffer": 1, "byteLength": length}));
    push(&mut room, "accessors", json!({"bufferView": 1, "componentType": 5121, "type": "VEC3", "count": vertices}));
    push(&mut room, "accessors", json!({"bufferView": 1, "componentType": 5121, "type": "SCALAR", "count": indices}));
    room["meshes"][1]["primitives"] = json!([{"attributes": {"POSITION": 3}}]);
    room
}

fn push(json: &mut Value, list: &str, entry: Value) {
    json[list].as_array_mut().unwrap().push(entry);
}

fn copies(entry: &Value, count: usize) -> Value {
    vec![entry.clone(); count].into()
}

#[track_caller]
fn assert_rug_left_out(vertices: u64, indices: u64, edit: impl FnOnce(&mut Value), limit: &str) {
    let studio = Studio::new();
    let mut room = room(&studio, vertices, indices);
    edit(&mut room);
    studio.save("room.gltf", room.to_string());
    assert_left_out(&studio, "room.gltf", limit);
}

fn gltf_with(key: &str, entry: &str, count: usize) -> String {
    format!(r#"{{"asset": {{"version": "2.0"}}, "{key}": [{}{entry}]}}"#, format!("{entry},").repeat(count - 1))
}

fn chain(depth: usize) -> String {
    let nodes = (1..depth).map(|child| json!({"children": [child]})).chain([json!({"name": "Last"})]);
    json!({"asset": {"version": "2.0"}, "nodes": Value::from_iter(nodes)}).to_string()
}

#[test]
fn file_size() {
    let studio = Studio::new();
    save_zeros(&studio, "huge.glb", (4 << 30) + 1);
    assert_names(&studio.run_capped(&["inspect", "huge.glb"]), "huge.glb", "over the limit of 4 GiB");
}

#[test]
fn nodes() {
    assert_refused("a.gltf", gltf_with("nodes", "{}", 1_000_001), "limit of 1,000,000 nodes");
    assert_refused("a.obj", "o a\n".repeat(1_000_001), "limit of 1,000,000 nodes");
    let instanced = |room: &mut Value| {
        push(room, "accessors", json!({"componentType": 5126, "type": "VEC3", "count": u32::MAX}));
        room["nodes"][1]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 5}}});
    };
    assert_rug_left_out(3, 3, instanced, "limit of 1,000,000 nodes");
}

#[test]
fn depth() {
    assert_refused("a.gltf", chain(1001), "1,001 levels of nodes, over the limit of 1,000");
    let models: String = (1..=1001).map(|id| format!("Model: {id}, \"Model::a\", \"Null\" {{\n}}\n")).collect();
    let links: String = (1..=1001).map(|id| format!("C: \"OO\",{id},{}\n", id - 1)).collect();
    let fbx = format!("; FBX 7.4.0 project file\nObjects: {{\n{models}}}\nConnections: {{\n{links}}}\n");
    assert_refused("a.fbx", fbx, "limit of 1,000 levels");
}

#[test]
fn the_greatest_depth_is_synced_read_back_and_removed() {
    let studio = Studio::new();
    studio.save("a.gltf", chain(1000));
    studio.sync("a.gltf", &[]);
    assert!(studio.world.read(|world| world.root().walk().any(|slot| slot.name() == "Last")));
    studio.take_writes();
    studio.sync("a.gltf", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);
    studio.run(&["unload", "a.gltf"]).ok();
    assert!(studio.world.read(|world| world.root().walk().all(|slot| slot.name() != "Last")));
}

#[test]
fn json_objects_and_values() {
    assert_refused("a.gltf", gltf_with("materials", "{}", 5_000_000), "limit of 5,000,000 objects");
    assert_refused("a.gltf", gltf_with("extras", "0", 50_000_001), "limit of 50,000,000 values");
}

#[test]
fn vertices_and_triangles() {
    let repeated = |room: &mut Value| room["meshes"][1]["primitives"] = copies(&room["meshes"][1]["primitives"][0], 33);
    assert_rug_left_out(1_000_000, 3, repeated, "33,000,000 vertices, over the limit of 32,000,000");
    let indexed = |room: &mut Value| {
        room["meshes"][1]["primitives"] = copies(&json!({"attributes": {"POSITION": 3}, "indices": 4}), 65);
    };
    assert_rug_left_out(3, 3_000_000, indexed, "65,000,000 triangles, over the limit of 64,000,000");
}

#[test]
fn blendshapes_count_towards_a_meshs_size() {
    let morphed = |room: &mut Value| room["meshes"][1]["primitives"][0]["targets"] = copies(&json!({}), 200);
    assert_rug_left_out(999_999, 3, morphed, "limit of 2 GiB");
}

#[test]
fn a_count_without_data() {
    let claimed =
        |room: &mut Value| room["accessors"][3] = json!({"componentType": 5126, "type": "VEC3", "count": 9e6});
    assert_rug_left_out(3, 3, claimed, "limit of 65,536 elements without data");
}

#[test]
fn compressed_data() {
    let packed = |room: &mut Value| {
        let claim = json!({"buffer": 1, "byteLength": 3e6, "byteStride": 256, "count": 16e6, "mode": "ATTRIBUTES"});
        room["bufferViews"][1]["extensions"] = json!({"EXT_meshopt_compression": claim});
    };
    assert_rug_left_out(1_000_000, 3, packed, "limit of 256 MiB plus 64 times");

    // Draco 2.2, a sequential mesh of 60,817,408 faces and 3 points.
    let draco = |room: &mut Value| {
        let uri = format!("data:,DRACO%02%02%01%00%00%00%80%80%80%1D%03{}", "%00".repeat(48));
        push(room, "buffers", json!({"uri": uri, "byteLength": 64}));
        push(room, "bufferViews", json!({"buffer": 2, "byteLength": 64}));
        let claim = json!({"bufferView": 2, "attributes": {"POSITION": 0}});
        room["meshes"][1]["primitives"][0]["extensions"] = json!({"KHR_draco_mesh_compression": claim});
    };
    assert_rug_left_out(3, 3, draco, "more than the 64 byte stream could carry");

    // Binary FBX: a record is its end, its values' count and length, its name, its values and the records within.
    let record = |start: usize, name: &str, count: usize, values: &[u8], inner: &dyn Fn(usize) -> Vec<u8>| {
        let inner_start = start + 13 + name.len() + values.len();
        let inner = inner(inner_start);
        let numbers = [inner_start + inner.len() + 13, count, values.len()].map(|number| (number as u32).to_le_bytes());
        [numbers.as_flattened(), &[name.len() as u8], name.as_bytes(), values, &inner, &[0; 13]].concat()
    };
    let array = [b"d", [450_000_000_u32, 1, 4, 0].map(u32::to_le_bytes).as_flattened()].concat();
    let vertices = |start| record(start, "Vertices", 1, &array, &|_| Vec::new());
    let geometry = |start| record(start, "Geometry", 3, b"L\x01\0\0\0\0\0\0\0S\x01\0\0\0aS\x04\0\0\0Mesh", &vertices);
    let objects = record(27, "Objects", 0, &[], &geometry);
    let connections = record(27 + objects.len(), "Connections", 0, &[], &|_| Vec::new());
    let fbx = [&b"Kaydara FBX Binary  \0\x1A\0\xE8\x1C\0\0"[..], &objects, &connections, &[0; 200]];
    assert_refused("a.fbx", fbx.concat(), "limit of 256 MiB plus 64 times");
}

#[test]
fn data_that_many_entries_share() {
    let studio = Studio::new();
    let refuses = |room: &Value, limit| {
        studio.save("room.gltf", room.to_string());
        assert_names(&studio.run_capped(&["inspect", "room.gltf"]), "room.gltf", limit);
    };
    let mut room = room(&studio, 3_000_000, 3);
    room["scenes"][0]["nodes"] = (0..1000).collect();
    room["nodes"] = (0..1000).map(|mesh| json!({"mesh": mesh})).collect();
    room["meshes"] = copies(&room["meshes"][1], 1000);
    refuses(&room, "limit of 32 GiB");
    room["nodes"] = copies(&json!({"mesh": 0}), 1000);
    room["meshes"][0]["primitives"][0]["targets"] = copies(&json!({}), 11_000);
    refuses(&room, "limit of 10,000,000 references");
    room["nodes"] = copies(&json!({}), 4000);
    room["nodes"][0]["children"] = (1..4000).collect();
    let springs = json!({"boneGroups": [{"bones": copies(&json!(0), 100_000)}]});
    room["extensions"] = json!({"VRM": {"secondaryAnimation": springs}});
    refuses(&room, "limit of 10,000,000 references");
}

#[test]
fn animation_keys() {
    let animated = |room: &mut Value| {
        push(room, "accessors", json!({"componentType": 5126, "type": "VEC3", "count": 20_000_001}));
        let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
        room["animations"] = json!([{"channels": [channel], "samplers": [{"input": 4, "output": 5}]}]);
    };
    assert_rug_left_out(3, 3, animated, "limit of 20,000,000 animation keys");
}

#[test]
fn image_size() {
    let psd = |side: u32| [&b"8BPS\0\x01\0\0\0\0\0\0\0\x04"[..], &side.to_be_bytes(), &side.to_be_bytes()].concat();
    let radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8192 +X 16384\n".to_vec();
    let mut plain = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(1100, 1100).write_to(&mut plain, image::ImageFormat::Png).unwrap();
    let cases = [
        (psd(16_385), "limit of 16,384 pixels on a side"),
        (radiance, "limit of 33,554,432 HDR pixels"),
        (psd(16_384), "22 bytes cannot hold as many"),
        (plain.into_inner()[..png(1).len()].to_vec(), "bytes cannot hold as many"),
    ];
    for (image, limit) in cases {
        let studio = Studio::new();
        Model::saved(&studio);
        studio.save("rug.png", image);
        assert_left_out(&studio, "rug.png", limit);
    }
}

#[test]
fn sound_length() {
    let studio = Studio::new();
    let format = b"WAVEfmt \x10\0\0\0\x01\0\x01\0\x44\xAC\0\0\x88\x58\x01\0\x02\0\x10\0data";
    studio.save("a.wav", [&b"RIFF\x24\0\0\x40"[..], format, b"\0\0\0\x40", &[0; 64]].concat());
    studio.save("a.scene.toml", "version = 1\n[[node]]\nname = \"Radio\"\naudio = { file = \"a.wav\" }\n");
    let run = studio.run_capped(&["sync", "a.scene.toml", "--url", &studio.world.url()]).ok();
    assert_names(&run, "a.wav", "limit of 134,217,728 samples");
}

#[test]
fn material_libraries() {
    let lines: String = (0..1001).map(|number| format!("mtllib {number}.mtl\n")).collect();
    assert_refused("a.obj", lines, "limit of 1,000 material libraries");
}
