use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[test]
fn an_unreadable_file_names_the_place_or_the_cause() {
    let glb = File::triangle().glb();
    assert_mentions(&error_of(&glb[..40]), &format!("ends at offset 40 of {}", glb.len()));
    assert_mentions(&error_of(b"{\n  \"nodes\": [{]"), "line 2 column 14");
    assert_mentions(&error_of(br#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#), "glTF version 1.0");
    assert_mentions(&error_of(b"version https://git-lfs.github.com/spec/v1"), "Git LFS");
    assert_mentions(&error_of(b"\xFF\xFE{\0}\0"), "UTF-8");
    assert_mentions(&error_of(b"{}"), "not glTF");
    for length in 0..glb.len() {
        assert_mentions(&error_of(&glb[..length]), "scene.glb");
    }
}

#[test]
fn a_missing_or_short_buffer_spoils_only_its_meshes() {
    let mut file = File::triangle();
    let embedded = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&file.buffer));
    file.json["buffers"] = json!([{"byteLength": 36, "uri": embedded}, {"byteLength": 36, "uri": "b.bin"}]);
    file.push("bufferViews", json!({"buffer": 1, "byteLength": 36}));
    file.push("accessors", json!({"bufferView": 1, "componentType": 5126, "type": "VEC3", "count": 3}));
    file.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 1}}]}));
    file.push("nodes", json!({"name": "b", "mesh": 1}));
    let text = format!("\u{feff}{:#}", file.json).replace('\n', "\r\n");
    for (name, length, is_whole) in [("b.bin", 36, true), ("b.bin", 20, false), ("other.bin", 36, false)] {
        let files = [("a.gltf", text.as_bytes()), (name, &file.buffer[..length])];
        let scene = import_files(&files, &ImportOptions::default()).unwrap();
        let (a, b) = (renderer(node(&scene, "a")).unwrap(), renderer(node(&scene, "b")).unwrap());
        assert!(Arc::ptr_eq(&a.materials[0], &b.materials[0]));
        assert_eq!(a.mesh.submeshes, b.mesh.submeshes);
        let id = a.mesh.data.content_id().unwrap();
        match b.mesh.data.content_id() {
            Ok(other) => assert!(is_whole && other == id),
            Err(error) => assert!(!is_whole && error.to_string().ends_with("b.bin"), "{error}"),
        }
    }
}

/// Decodes every mesh, checks what the scene model promises of it, and counts those that loaded.
pub fn decode_meshes(scene: &Scene) -> usize {
    let mut loaded = 0;
    for (_, node) in scene.nodes() {
        assert!(node.transform.position.is_finite() && node.transform.rotation.is_normalized());
        let Some(MeshRenderer { mesh, materials, .. }) = renderer(node) else { continue };
        let (Ok(_), Ok(data)) = (mesh.data.content_id(), mesh.data.load()) else { continue };
        assert_eq!([data.parts.len(), materials.len()], [mesh.submeshes.len(); 2]);
        assert_eq!(data.bind_poses.len(), mesh.bones.len());
        for part in &data.parts {
            let count = part.positions.len();
            assert!(part.indices.iter().all(|&index| (index as usize) < count));
            assert!(part.normals.iter().all(|normal| normal.is_normalized()));
            assert!(part.influences.iter().flatten().all(|(bone, _)| (*bone as usize) < mesh.bones.len()));
            let lengths = [part.normals.len(), part.tangents.len(), part.colors.len(), part.influences.len()];
            assert!(
                lengths.into_iter().chain(part.uvs.iter().map(Vec::len)).all(|length| [0, count].contains(&length))
            );
            assert_eq!(part.blend_shapes.len(), mesh.blend_shapes.len());
        }
        loaded += 1;
    }
    loaded
}

fn numbers(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(numbers).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(numbers).collect(),
        number @ Value::Number(_) => vec![number],
        _ => Vec::new(),
    }
}

#[test]
fn corruption_gives_an_error_or_a_sound_scene() {
    let textured = materials::with_material(json!({"normalTexture": {"index": 0, "scale": 1}}));
    let originals = [meshes::skinned_triangle(), meshes::meshopt_triangle("TRIANGLES"), textured];
    let replacements = json!([0, 1, 2, 3, 4, 5, 12, 255, 5120, 5125, 5126, -1, 0.5, 1e30, u32::MAX, null, "", [], {}]);
    let mut random = fastrand::Rng::with_seed(2);
    let (mut refused, mut loaded) = (0, 0);
    for original in originals.iter().cycle().take(3000) {
        let mut file = original.clone();
        for _ in 0..random.usize(..3) {
            *random.choice(numbers(&mut file.json)).unwrap() =
                random.choice(replacements.as_array().unwrap()).unwrap().clone();
        }
        let mut glb = file.glb();
        let start = if random.u8(..4) == 0 { 0 } else { glb.len() - file.buffer.len() };
        let place = random.usize(start..glb.len());
        glb[place] = random.u8(..);
        match import_files(&[("a.glb", &glb)], &ImportOptions::default()) {
            Ok(scene) => loaded += decode_meshes(&scene),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 200 && loaded > 1000, "{refused} refused, {loaded} loaded");
}
