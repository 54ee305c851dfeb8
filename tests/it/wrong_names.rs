//! Options that name nothing are refused, and a converter that fails is a failure.

use serde_json::json;

use crate::support::{Model, Studio};

/// With the variant `Autumn` and the clip `Rig|Slide`.
fn studio_with_choices() -> Studio {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    model.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Autumn"}]}});
    model.json["meshes"][0]["primitives"][0]["extensions"] =
        json!({"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}]}});
    let mut json: serde_json::Value = serde_json::from_str(&model.text()).unwrap();
    let times = json!({"bufferView": 0, "byteOffset": 4, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1]});
    let places = json!({"bufferView": 0, "byteOffset": 24, "componentType": 5126, "count": 2, "type": "VEC3"});
    json["accessors"].as_array_mut().unwrap().extend([times, places]);
    json["animations"] = json!([{
        "name": "Rig|Slide",
        "samplers": [{"input": 3, "output": 4}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }]);
    studio.save("room.gltf", json.to_string());
    studio.save("a.scene.toml", "version = 1\n[[node]]\nname = 'Hall'\nsource = 'room.gltf'\n");
    studio
}

#[test]
fn a_clip_or_variant_that_names_nothing_changes_nothing_and_is_not_remembered() {
    let studio = studio_with_choices();
    for scene in ["room.gltf", "a.scene.toml"] {
        studio.sync(scene, &["--variant", "autumn", "--clip", "slide", "--strict"]);
        studio.take_writes();
        for (flag, typo, hint) in
            [("--variant", "Autum", "did you mean Autumn?"), ("--clip", "Slid", "did you mean Slide?")]
        {
            for more in [&[][..], &["--watch"], &["--dry-run"]] {
                let run = studio.run(&[&["sync", scene, flag, typo, "--scale", "2"], more].concat());
                assert!(run.code == Some(2) && run.stderr.contains(hint), "{:?} {}", run.code, run.stderr);
            }
            assert_eq!(studio.run_offline(&["inspect", scene, flag, typo]).code, Some(2));
        }
        studio.sync(scene, &["--strict"]);
        assert_eq!(studio.take_writes(), (vec![], 0));
    }
}

#[test]
fn a_scene_without_clips_or_variants_takes_only_the_words_for_none() {
    let studio = Studio::new();
    studio.save("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    for flag in ["--clip", "--variant"] {
        let run = studio.run(&["sync", "a.obj", flag, "Walk"]);
        assert!(run.code == Some(2) && run.stderr.contains("it has none"), "{}", run.stderr);
    }
    assert_eq!(studio.take_writes(), (vec![], 0));
    studio.sync("a.obj", &["--clip", "none", "--clip", "all", "--variant="]);
}

#[test]
fn a_remembered_name_that_the_source_drops_is_only_a_warning() {
    let studio = studio_with_choices();
    studio.sync("room.gltf", &["--variant", "Autumn"]);
    Model::saved(&studio);
    assert!(studio.sync("room.gltf", &[]).stderr.contains("Autumn"));
    studio.sync("room.gltf", &["--variant=", "--strict"]);
}

#[test]
fn other_names_that_name_nothing_are_wrong_usage_too() {
    let studio = studio_with_choices();
    for flags in [["--parent", "Nowhere"], ["--storage", "Nowhere"], ["--adopt", "Nowhere"]] {
        assert_eq!(studio.run(&[&["sync", "a.scene.toml"][..], &flags].concat()).code, Some(2), "{flags:?}");
    }
    assert_eq!(studio.take_writes(), (vec![], 0));
    studio.sync("a.scene.toml", &[]);
    assert_eq!(studio.run(&["revert", "a.scene.toml", "Nowhere"]).code, Some(2));

    let mut package = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (part, text) in [("asset", "%YAML 1.1\n"), ("pathname", "Assets/Den.prefab")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        package.append_data(&mut header, format!("{}/{part}", "a".repeat(32)), text.as_bytes()).unwrap();
    }
    studio.save("kit.unitypackage", package.into_inner().unwrap().finish().unwrap());
    let run = studio.run(&["sync", "kit.unitypackage", "--entry", "Nowhere"]);
    assert!(run.code == Some(2) && run.stderr.contains("Den.prefab"), "{}", run.stderr);
}

#[test]
fn a_converter_that_fails_fails_the_sync_and_the_rest_arrives() {
    for claim in ["const ENTRY = \"MeshRenderer\";", "const SHADERS = [\"OBJ/MTL\"];"] {
        let studio = Studio::new();
        studio.save("a.obj", "mtllib a.mtl\no Door\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl Wood\nf 1 2 3\n");
        studio.save("a.mtl", "newmtl Wood\nKd 1 0 0\n");
        studio.save("converters/own.rhai", format!("{claim}\nfn convert(source, context) {{ throw \"no good\"; }}"));
        let run = studio.run(&["sync", "a.obj"]);
        assert!(run.code == Some(1) && run.stderr.contains("no good"), "{:?} {}", run.code, run.stderr);
        assert!(studio.world.tree().contains("Door"));
    }
}
