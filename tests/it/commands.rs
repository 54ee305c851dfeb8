//! Flags, exit statuses and output of the commands.

use resobridge::glam::Vec3;
use resobridge::link::{Operation, Slot};
use resobridge::sandbox::TreeStyle;

use crate::support::{Model, ReferenceWorld, Studio, png};

fn synced(flags: &[&str]) -> (Studio, Model) {
    let studio = Studio::new();
    let model = Model::saved(&studio);
    studio.sync("room.gltf", flags);
    studio.world.take_log();
    (studio, model)
}

#[test]
fn the_sandbox_prints_its_tree() {
    let studio = Studio::new();
    Model::saved(&studio);
    let run = studio.run_offline(&["sync", "room.gltf", "--sandbox"]).ok();
    assert!(
        run.stdout.starts_with("Root\n  room.gltf  [Grabbable, ObjectRoot]\n    Table  [MeshRenderer, MeshCollider]\n"),
        "{}",
        run.stdout
    );
    assert!(run.stderr.contains("set up as a prop") && run.stderr.contains("of video memory"), "{}", run.stderr);
}

#[test]
fn exit_statuses_tell_failure_from_wrong_usage() {
    let (studio, _) = synced(&[]);
    for wrong in [&["--at", "1,2"][..], &["--scale", "0"], &["--sandbox"], &["--watch", "--dry-run"]] {
        assert_eq!(studio.run(&[&["sync", "room.gltf"], wrong].concat()).code, Some(2), "{wrong:?}");
    }
    assert_eq!(studio.run(&["sync", "absent.gltf"]).code, Some(1));
    std::fs::remove_file(studio.path("rug.png")).unwrap();
    assert_eq!(studio.run(&["sync", "room.gltf"]).code, Some(0));
    assert_eq!(studio.run(&["sync", "room.gltf", "--strict"]).code, Some(1));
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn a_scene_is_its_path_however_that_is_spelt() {
    let (studio, model) = synced(&[]);
    studio.save("other/room.gltf", model.text());
    studio.sync("other/../room.gltf", &[]);
    studio.sync(studio.path("room.gltf"), &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn a_copy_sent_from_another_folder_is_adopted() {
    let (studio, model) = synced(&[]);
    studio.save("moved/room.gltf", model.text());
    studio.save("moved/rug.png", png(2));
    studio.sync("moved/room.gltf", &["--adopt", "room.gltf"]);
    studio.sync("moved/room.gltf", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
fn lost_or_corrupt_local_state_changes_nothing() {
    let (studio, _) = synced(&[]);
    let caches: Vec<_> =
        std::fs::read_dir(studio.path("home/file-hashes-1")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(caches.len(), 1);
    std::fs::write(&caches[0], b"\xff{").unwrap();
    studio.sync("room.gltf", &["--strict"]);
    std::fs::remove_dir_all(studio.path("home")).unwrap();
    studio.world.reload();
    studio.sync("room.gltf", &["--strict"]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn options_shape_the_scene_and_are_remembered() {
    let (studio, _) =
        synced(&["--name", "Den", "--as", "world", "--at", "-1,0,2", "--scale", "3", "--max-texture-size", "1"]);
    studio.world.read(|world| {
        let root = world.find("Den").unwrap();
        assert_eq!(
            (root.position(), root.scale(), root.components().len()),
            (Vec3::new(-1.0, 0.0, 2.0), Vec3::splat(3.0), 0)
        );
        assert!(world.components("StaticTexture2D")[0].asset().unwrap().to_string().contains("1x1"));
    });
    studio.sync("room.gltf", &["--name", "Den"]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn status_dry_run_revert_and_unload_work_together() {
    let (studio, mut model) = synced(&[]);
    let mut data = Slot::new(studio.world.slot_id("room.gltf/Table").unwrap());
    data.position = Some(Vec3::Y.into());
    studio.world.apply(&Operation::UpdateSlot { data }).unwrap();
    model.json["nodes"][1]["name"] = "Mat".into();
    model.save(&studio);

    let status =
        "edited   Table: position is (0, 1, 0); the source has (0, 0, 0)\nthe next sync would:\nupdate   Mat: name\n";
    let everything = || studio.world.read(|world| world.tree(TreeStyle::DETAILED.with_markers()));
    let before = everything();
    assert_eq!(studio.run(&["status", "room.gltf"]).ok().stdout, status);
    // It learns the engine's defaults from scratch components among the markers, and removes them again.
    assert_eq!((studio.take_writes().0, everything()), (vec![], before));
    assert_eq!(studio.sync("room.gltf", &["--dry-run", "--json"]).json()["plan"][0]["members"][0], "name");
    assert_eq!(studio.take_writes(), (vec![], 0));
    studio.run(&["revert", "room.gltf", "Table"]).ok();
    assert_eq!(studio.take_writes().0, ["UpdateSlot room.gltf/Table {position}", "UpdateSlot room.gltf/Rug {name}"]);
    std::fs::remove_file(studio.path("room.gltf")).unwrap();
    studio.run(&["unload", "room.gltf"]).ok();
    assert_eq!(studio.world.read(|world| world.root().walk().count()), 1);
}

#[test]
fn names_cannot_control_the_terminal() {
    let (studio, mut model) = (Studio::new(), Model::new());
    model.json["nodes"][0]["name"] = "\u{1b}[2J".into();
    model.save(&studio);
    assert!(!studio.run_offline(&["sync", "room.gltf", "--sandbox"]).ok().stdout.contains('\u{1b}'));
}

#[test]
fn each_shell_gets_completions_for_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let script = Studio::new().run_offline(&["completions", shell]).ok().stdout;
        assert!(script.contains("unload") && script.contains("max-texture-size"), "{shell}");
    }
}

#[test]
fn types_are_shown_and_found() {
    let studio = Studio::new();
    assert!(studio.run_offline(&["types", "show", "ValueCopy<float3>"]).ok().stdout.contains("IField<float3>"));
    assert!(studio.run_offline(&["types", "find", "xiexe"]).ok().stdout.contains("FrooxEngine.XiexeToonMaterial"));
    assert!(studio.run_offline(&["types", "show", "MeshRendrer"]).stderr.contains("MeshRenderer"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_dump_of_the_reference_world_generates_the_committed_bindings() {
    let (studio, reference) = (Studio::new(), ReferenceWorld::start(&[]));
    studio.run_offline(&["bindings", "dump", "--url", &reference.url, "--out", "schema.txt"]).ok();
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/bindings/src/engine");
    studio.run_offline(&["bindings", "generate", "--schema", "schema.txt", "--out", committed, "--check"]).ok();
}

#[test]
#[ignore = "needs ../shared"]
fn edits_and_faults_break_no_rule_of_the_reference_world() {
    let faults = (3..40)
        .step_by(4)
        .flat_map(|nth| ["--drop-at", "--fail-write"].map(|fault| (fault, nth)))
        .chain([("--fail-import", 1)]);
    for (fault, nth) in faults {
        let (studio, reference) = (Studio::new(), ReferenceWorld::start(&["--frame-ms", "0", fault, &nth.to_string()]));
        let run = |command: &str| studio.run_offline(&[command, "room.gltf", "--url", &reference.url]).ok();
        let mut model = Model::saved(&studio);
        run("sync");
        reference.get("/reload");
        model.json["meshes"][0]["primitives"].as_array_mut().unwrap().pop();
        model.json["nodes"][0]["children"] = serde_json::json!([1]);
        model.json["scenes"][0]["nodes"] = serde_json::json!([0]);
        model.save(&studio);
        run("sync");
        let (writes, tree) = (reference.writes(), reference.get("/tree"));
        // This world has no `Assets`, so the material that is no longer used waits in the attic.
        let (scene, attic) = tree.split_once("resobridge attic").unwrap();
        let count = |part: &str| (part.matches("MeshRenderer").count(), part.matches("PBS_Metallic").count());
        assert_eq!([scene, attic].map(count), [(2, 2), (0, 1)], "{fault} {nth}: {tree}");
        run("sync");
        assert_eq!(reference.writes(), writes, "{fault} {nth}");
        run("revert");
        run("unload");
        studio.run_offline(&["clean", "--url", &reference.url]).ok();
        assert_eq!((reference.get("/tree"), reference.writes() > writes), ("Root\n".to_owned(), true), "{fault} {nth}");
    }
}

#[test]
fn inspect_counts_what_a_scene_costs() {
    let studio = Studio::new();
    let cost = |nodes: &str| {
        studio.save("a.scene.toml", format!("version = 1\nnode = [{nodes}]"));
        studio.run_offline(&["inspect", "a.scene.toml", "--json", "--as", "prop"]).ok().json()["cost"].clone()
    };
    let lit = "{ name = 'a', shape = { type = 'box' }, light = { shadows = true } }, \
               { name = 'b', shape = { type = 'box' }, light = { shadows = false } }";
    let before = cost(lit);
    assert_eq!([&before["draw_calls"], &before["lights_with_shadows"]], [2, 1]);
    // A slot has nine members, and the multiplexer has seven, one of which is a list of two.
    let after =
        cost(&format!("{lit}, {{ name = 'c', component = [{{ type = 'ValueMultiplexer<int>', Values = [1, 2] }}] }}"));
    assert_eq!(after["synced_elements"].as_u64().unwrap() - before["synced_elements"].as_u64().unwrap(), 10 + 8 + 2);
}
