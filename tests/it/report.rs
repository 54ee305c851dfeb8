//! What a sync tells its user: ranked, cut to a screen, and under `--watch` only what changed.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use crate::support::{Model, Studio, png, shared};

const WORLD: &str = "Assets/World.unity";

/// A Unity scene, object by object.
#[derive(Default)]
struct World {
    documents: String,
    objects: usize,
}

impl World {
    /// Each component is its class ID, its class and its fields.
    fn add(&mut self, name: &str, components: &[(u32, &str, &str)]) {
        self.objects += 1;
        let id = self.objects * 100;
        let components = [&[(4, "Transform", "m_Father: {fileID: 0}")], components].concat();
        writeln!(self.documents, "--- !u!1 &{id}\nGameObject:\n  m_Name: {name}\n  m_IsActive: 1\n  m_Component:")
            .unwrap();
        (1..=components.len())
            .for_each(|part| writeln!(self.documents, "  - component: {{fileID: {}}}", id + part).unwrap());
        for (part, (number, class, fields)) in (id + 1..).zip(components) {
            writeln!(self.documents, "--- !u!{number} &{part}\n{class}:\n  m_GameObject: {{fileID: {id}}}\n  {fields}")
                .unwrap();
        }
    }

    fn add_script(&mut self, name: &str, file_id: i64, guid: &str) {
        self.add(name, &[(114, "MonoBehaviour", &format!("m_Script: {{fileID: {file_id}, guid: {guid}, type: 3}}"))]);
    }

    fn add_renderer(&mut self, name: &str, mesh: &str, material: &str) {
        let (mesh, materials) = (format!("m_Mesh: {mesh}"), format!("m_Materials:\n  - {material}"));
        self.add(name, &[(33, "MeshFilter", &mesh), (23, "MeshRenderer", &materials)]);
    }

    fn save(&self, studio: &Studio) {
        studio.save(WORLD, format!("%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n{}", self.documents));
    }
}

/// One missing building among many lesser losses, which come first in the file.
fn troubled_world(studio: &Studio) {
    let mut world = World::default();
    let cube = "{fileID: 10202, guid: 0000000000000000e000000000000000, type: 0}";
    for number in 0..60 {
        let name = format!("A pebble with quite a long name, which is number {number} of those on the beach");
        world.add(&name, &[(54, "Rigidbody", "m_Mass: 1")]);
        world.add(&format!("Gadget {number}"), &[(9000 + number, &format!("Gadget{number}"), "m_Enabled: 1")]);
        world.add_renderer(
            &format!("Poster {number}"),
            cube,
            &format!("{{fileID: 2100000, guid: a{number:031}, type: 2}}"),
        );
    }
    world.add_renderer("Town hall", &format!("{{fileID: 4300000, guid: {}, type: 3}}", "b".repeat(32)), "{fileID: 0}");
    studio.save("Assets/Town hall.fbx.meta", format!("fileFormatVersion: 2\nguid: {}\n", "b".repeat(32)));
    world.save(studio);
}

/// With its lines as they are wrapped.
fn stderr_of(studio: &Studio, arguments: &[&str]) -> String {
    String::from_utf8(studio.command(arguments).args(["--url", &studio.world.url()]).output().unwrap().stderr).unwrap()
}

#[track_caller]
fn assert_fits_a_screen(output: &str) {
    assert!(output.lines().count() <= 40 && output.lines().all(|line| line.chars().count() <= 120), "{output}");
}

#[track_caller]
fn assert_in_order(output: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(output, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in\n{output}")).1);
}

#[test]
fn a_missing_building_leads_a_report_that_fits_a_screen() {
    let studio = Studio::new();
    troubled_world(&studio);
    let output = stderr_of(&studio, &["sync", WORLD]);
    assert_fits_a_screen(&output);
    let order = [
        "Missing:\nwarning[unity-missing-file]: the file of the mesh is missing: Assets/Town hall.fbx [Town hall]",
        "the GUID of the material",
        "[Poster 0, Poster 1, Poster 2 and 57 more]",
        "60 x Rigidbody",
        "--verbose",
        "Do first: put it back beside its .meta file [Assets/Town hall.fbx]\n",
        " slots added",
    ];
    assert_in_order(&output, &order);
}

#[test]
fn inspect_verbose_and_json_keep_every_object_and_detail() {
    let studio = Studio::new();
    troubled_world(&studio);
    let last_guid = format!("a{:031}", 59);
    let json = studio.sync(WORLD, &["--json"]);
    for output in [&studio.run_offline(&["inspect", WORLD]).stderr, &studio.sync(WORLD, &["-v"]).stderr, &json.stdout] {
        for part in ["Poster 59", "number 59 of those", "1 x Gadget59", &last_guid] {
            assert!(output.contains(part), "{part} is not in {output:.5000}");
        }
    }
    let report = json.json();
    let found = report["diagnostics"].as_array().unwrap().iter().find(|found| found["code"] == "unity-missing-file");
    let expected = json!({
        "severity": "warning",
        "code": "unity-missing-file",
        "object": "Town hall",
        "message": "the file of the mesh is missing: Assets/Town hall.fbx",
        "remedy": "put it back beside its .meta file",
        "impact": "objects",
        "objects": ["Town hall"],
        "details": ["Assets/Town hall.fbx"],
    });
    assert_eq!(found, Some(&expected));
}

#[test]
fn many_different_warnings_are_counted_and_leave_room_for_the_notes() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    model.json["extensionsUsed"] = (0..80).map(|number| format!("ACME_feature_{number}")).collect();
    model.json["images"][0]["uri"] = format!("{}absent.png", "folder/".repeat(30)).into();
    model.save(&studio);
    let output = stderr_of(&studio, &["sync", "room.gltf"]);
    assert_fits_a_screen(&output);
    assert_in_order(
        &output,
        &["Missing:", "absent.png", "Approximated:", " x unknown-extension", "Notes:", "as a prop"],
    );
}

#[test]
fn well_known_scripts_are_named_and_no_package_is_advised_for_a_script() {
    let (studio, mut world) = (Studio::new(), World::default());
    let scripts = [
        ("PhysicsRaycaster", 11_500_000, "c49b4cc203aa6414fae5c798d1d0e7d6"),
        ("TMP_SpriteAnimator", 11_500_000, "6366ee97f6b541449155028b9487355a"),
        ("ModularAvatarMergeArmature", 11_500_000, "2df373bf91cf30b4bbd495e11cb1a2ec"),
    ];
    scripts.iter().for_each(|(_, file_id, guid)| world.add_script("Thing", *file_id, guid));
    world.add_script("Mystery", 11_500_000, &"c".repeat(32));
    world.save(&studio);
    let output = studio.sync(WORLD, &[]).stderr;
    scripts.iter().for_each(|(name, ..)| assert!(output.contains(&format!("1 x {name}")), "{name} in {output}"));
    assert!(!output.contains("package") && !output.contains("cccc"), "{output}");
    assert!(studio.run_offline(&["inspect", WORLD]).stderr.contains(&format!("1 x {} [Mystery]", "c".repeat(32))));

    world.add_renderer("Tree", &format!("{{fileID: 4300000, guid: {}, type: 3}}", "d".repeat(32)), "{fileID: 0}");
    world.save(&studio);
    assert_in_order(&studio.sync(WORLD, &[]).stderr, &["the GUID of the mesh [Tree] (add the package"]);
}

#[test]
fn what_no_converter_takes_is_named_with_its_object() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    model.json["nodes"][0]["extras"] = json!({"hit_points": 3});
    model.json["nodes"][1]["extras"] = json!({"softness": 1});
    model.save(&studio);
    let output = studio.sync("room.gltf", &[]).stderr;
    assert_in_order(&output, &["no converter takes the custom property: 1 x hit_points [Table]", "1 x softness [Rug]"]);
}

#[test]
fn a_watch_tells_only_what_is_new_or_resolved() {
    let studio = Studio::new();
    let mut model = Model::new();
    model.json["extensionsUsed"] = json!(["ACME_old"]);
    model.json["nodes"][0]["extras"] = json!({"weight": 3});
    model.save(&studio);
    let mut watch = studio.watch("room.gltf", &[]);
    assert_in_order(&watch.next_messages(), &["rug.png", "ACME_old", "weight [Table]"]);

    model.json["extensionsUsed"] = json!(["ACME_old", "ACME_new"]);
    model.json["nodes"][1]["extras"] = json!({"weight": 1});
    model.save(&studio);
    let second = watch.next_messages();
    assert_in_order(&second, &["ACME_new", "1 x weight [Rug]", "2 problems as before"]);
    assert!(!["rug.png", "ACME_old", "Table", "resolved"].iter().any(|old| second.contains(old)), "{second}");
    assert!(watch.next_report().to_string().contains("ACME_old"));

    studio.save("rug.png", png(2));
    let third = watch.next_messages();
    assert_in_order(&third, &["resolved[texture-unreadable]", "2 problems as before"]);
    assert!(!third.contains("warning["), "{third}");
}

#[test]
fn a_sync_whose_only_write_is_refused_says_so_each_time() {
    let studio = Studio::new();
    let mut model = Model::saved(&studio);
    studio.sync("room.gltf", &[]);
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"] = json!([0, 0, 1, 1]);
    model.save(&studio);
    studio.world.fail_writes_of_type("PBS_Metallic");
    for _ in 0..2 {
        let run = studio.run(&["sync", "room.gltf"]);
        assert!(run.code == Some(1) && !run.stderr.contains("nothing to send"), "{}", run.stderr);
        assert_in_order(&run.stderr, &["error[refused]", "room.gltf: 1 change refused by the world"]);
    }
}

#[test]
fn the_sandboxs_tree_does_not_push_the_report_off_the_screen() {
    let studio = Studio::new();
    Model::saved(&studio);
    let both = std::fs::File::create(studio.path("output")).unwrap();
    let mut command = studio.command(&["sync", "room.gltf", "--sandbox"]);
    assert!(command.stdout(both.try_clone().unwrap()).stderr(both).status().unwrap().success());
    assert_in_order(
        &std::fs::read_to_string(studio.path("output")).unwrap(),
        &["Table", "usage-chosen", "slots added"],
    );
}

#[test]
#[ignore = "needs ../shared"]
fn every_samples_report_fits_a_screen() {
    let is_sample = |path: &Path| {
        let is_in_project = path.components().any(|part| part.as_os_str() == "unity");
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("unity" | "prefab") => true,
            Some("gltf" | "glb" | "vrm" | "fbx" | "obj") => !is_in_project,
            _ => false,
        }
    };
    let files = walkdir::WalkDir::new(shared("scenes")).into_iter().map(|entry| entry.unwrap().into_path());
    let samples: Vec<_> = files.filter(|path| is_sample(path)).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let studio = Studio::new();
        // Only a Unity project has much to say about its assets, and a dry run saves decoding the others'.
        let is_whole = sample.extension().is_some_and(|extension| extension == "unity");
        let arguments = ["sync", sample.to_str().unwrap(), "--dry-run"];
        let output = stderr_of(&studio, &arguments[..if is_whole { 2 } else { 3 }]);
        assert!(output.contains(" in ") && !output.contains("\nerror: "), "{}: {output}", sample.display());
        assert_fits_a_screen(&output);
    }
}
