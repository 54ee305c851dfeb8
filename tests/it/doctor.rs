//! `resobridge doctor`, through the real binary.

mod probes;

use std::process::{Child, Stdio};
use std::time::Duration;

use resobridge::glam::Vec3;
use resobridge::link::{Operation, ROOT_SLOT_ID, Reply, ReplyBody, Slot};
use resobridge::sandbox::{Options, Sandbox, SlotView, TreeStyle};
use serde_json::Value;

use crate::support::{Model, PATIENCE, ReferenceWorld, Studio};

const DOCTOR: [&str; 4] = ["doctor", "--json", "--timeout", "120"];

/// What a world that runs no behaviour cannot show.
const WITHOUT_BEHAVIOUR: [&str; 5] = [
    "drives-advance: miss",
    "clock: not-observed",
    "gradients: not-observed",
    "clip-switch: not-observed",
    "recipes: miss",
];

fn everything(world: &Sandbox) -> String {
    world.read(|world| world.tree(TreeStyle::DETAILED.with_markers()))
}

/// The rows that do not hold.
fn doubts(report: &Value) -> Vec<String> {
    let rows = report["probes"].as_array().unwrap().iter().filter(|row| row["verdict"] != "holds");
    rows.map(|row| format!("{}: {}", row["probe"].as_str().unwrap(), row["verdict"].as_str().unwrap())).collect()
}

fn add_slot(world: &Sandbox, id: &str, parent: &str, name: &str) {
    let mut data = Slot::new(id);
    (data.parent, data.name) = (Some(Some(parent.to_owned()).into()), Some(Some(name.to_owned()).into()));
    world.apply(&Operation::AddSlot { data }).unwrap();
}

/// Starts a doctor, and waits until it is stuck in its first import. Gives its temporary slot's ID too.
fn stuck_doctor(studio: &Studio) -> (Child, String) {
    studio.world.hold_imports();
    studio.world.take_counts();
    let mut command = studio.command(&[&DOCTOR[..], &["--url", &studio.world.url()]].concat());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    assert!(studio.world.wait_until(PATIENCE, || studio.world.counts().imports > 0));
    (child, studio.world.read(|world| world.root().children().pop().map(SlotView::id).unwrap()))
}

fn killed_doctor(studio: &Studio) -> String {
    let (mut child, slot) = stuck_doctor(studio);
    child.kill().unwrap();
    child.wait().unwrap();
    studio.world.release_imports();
    slot
}

#[test]
fn the_sandbox_passes_and_is_left_as_it_was() {
    let mut options = Options::default();
    // With a delay, the sandbox notices imports that overlap on one connection.
    options.import_delay = Duration::from_millis(5);
    options.real_time = true;
    let studio = Studio::with(options);
    Model::saved(&studio);
    studio.sync("room.gltf", &[]);
    add_slot(&studio.world, "namesake", ROOT_SLOT_ID, "resobridge doctor notes");
    let before = everything(&studio.world);
    studio.world.take_log();
    assert_eq!(doubts(&studio.run(&DOCTOR).ok().json()), [""; 0]);
    assert_eq!(everything(&studio.world), before);
    for entry in studio.world.take_log().iter().filter(|entry| entry.import.is_none() && !entry.path.is_empty()) {
        let trial = "resobridge registry/resobridge: resobridge trial";
        let places = ["resobridge doctor rb", trial, "resobridge attic", "resobridge turn"];
        let is_of_something_gone = entry.path == "Slot";
        assert!(places.iter().any(|place| entry.path.starts_with(place)) || is_of_something_gone, "{entry}");
    }
}

#[test]
fn the_table_says_what_was_assumed_and_seen_and_what_a_miss_affects() {
    // This world's clock stands still.
    let table = Studio::new().run(&["doctor", "--timeout", "120"]).ok().stdout;
    let miss: Vec<&str> = table.lines().skip_while(|line| !line.starts_with("MISS")).take(3).map(str::trim).collect();
    assert!(miss[0].contains("drives-advance") && miss[0].ends_with("keep a slot moving"), "{table}");
    assert!(miss[1].starts_with("seen: nothing moved") && miss[2] == "affects: all animation", "{table}");
    assert!(table.ends_with("A basic sync works.\n"), "{table}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_reference_world_passes_and_is_left_as_it_was() {
    for (flags, files) in [(&[][..], &[][..]), (&["--no-files"], &["image-file", "unusual-path", "audio-file"])] {
        let (studio, world) = (Studio::new(), ReferenceWorld::start(flags));
        let run = |arguments: &[&str]| studio.run_offline(&[arguments, &["--url", &world.url]].concat()).ok();
        let before = world.get("/tree");
        // Members that were never sent read as zero there.
        let misses = ["defaults"].iter().chain(files).map(|probe| format!("{probe}: miss"));
        let expected: Vec<String> = misses.chain(WITHOUT_BEHAVIOUR.map(String::from)).collect();
        assert_eq!(doubts(&run(&DOCTOR).json()), expected);
        assert_eq!(world.get("/tree"), before);
        run(&["doctor", "--calibration"]);
        run(&["doctor", "--remove-calibration"]);
        assert!(world.writes() > 0);
        assert_eq!(world.get("/tree"), before);
    }
}

#[test]
fn a_basic_miss_gives_status_1_and_the_report_tells_no_secrets() {
    let mut options = Options::default();
    options.files = false;
    let studio = Studio::with(options);
    let before = everything(&studio.world);
    let secrets = ["Zelda", "lounge", "mypc", "k3f9", "192.168", "local:", "Users", "localhost", "resobridge-doctor-"];
    studio.world.fail_imports_where(|import| !import.kind().ends_with("File"));
    studio.world.fail_writes_of_type("BipedRig");
    studio.world.rewrite_replies(|reply: &mut Reply| {
        let leak = r"Zelda's lounge on mypc (192.168.1.7) cannot load local://k3f9/a.png from C:\Users\Zelda Z\a.png";
        reply.error_info.iter_mut().for_each(|text| *text = format!("{text} {leak}"));
        if let ReplyBody::SessionData(session) = &mut reply.body {
            session.resonite_version = "2026.9.18.7 Zelda".into();
            session.unique_session_id = "lounge".into();
        }
    });
    let run = studio.run(&["doctor", "--timeout", "120"]);
    assert_eq!(run.code, Some(1));
    assert!(run.stdout.ends_with("A basic sync would not work; see mesh, texture.\n"), "{}", run.stdout);
    assert!(run.stdout.contains("refused: Import failed …") && run.stdout.contains("Resonite 2026.9.18.7;"));
    assert!(run.stdout.contains("refused: Could not find file …"));
    for secret in secrets {
        assert!(!run.stdout.contains(secret) && !run.stderr.contains(secret), "{secret} in {}", run.stdout);
    }
    assert_eq!(everything(&studio.world), before);
}

#[test]
fn a_world_that_is_not_there_gets_a_report_without_its_address() {
    let studio = Studio::new();
    studio.world.stop_answering();
    let run = studio.run(&["doctor", "--json", "--timeout", "0.2"]);
    assert_eq!((run.code, doubts(&run.json())[0].as_str()), (Some(1), "connection: miss"));
    assert!(!run.stdout.contains("localhost:") && !run.stderr.contains("localhost:"), "{}", run.stdout);
}

#[cfg(unix)]
#[test]
fn ctrl_c_removes_the_slot_and_spares_what_was_put_under_it() {
    let studio = Studio::new();
    let (child, slot) = stuck_doctor(&studio);
    add_slot(&studio.world, "vase", &slot, "Vase");
    let signal = std::process::Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status();
    assert!(signal.unwrap().success());
    let run = crate::support::Run::from(child.wait_with_output().unwrap());
    assert_eq!((run.code, &run.json()["interrupted"]), (Some(1), &Value::Bool(true)));
    assert_eq!(studio.world.tree(), "Root\n  Vase\n");
}

#[test]
fn a_killed_doctors_slot_is_removed_unless_it_holds_a_users_work() {
    let studio = Studio::new();
    let used = killed_doctor(&studio);
    let copy = studio.world.duplicate(&used).unwrap();
    let probe = studio.world.read(|world| world.by_id(&used).unwrap().slot().children()[0].id());
    add_slot(&studio.world, "vase", &probe, "Vase");
    let before = everything(&studio.world);
    let untouched = killed_doctor(&studio);
    assert!(![&used, &copy].contains(&&untouched));
    assert_eq!(doubts(&studio.run(&DOCTOR).ok().json())[0], "leftovers: miss");
    assert_eq!(everything(&studio.world), before);

    studio.world.apply(&Operation::RemoveSlot { slot_id: copy }).unwrap();
    studio.world.reload();
    assert_eq!(studio.world.tree(), "Root\n", "the slot is not saved with the world");
}

#[test]
fn the_calibration_scene_is_labelled_arrives_once_and_can_be_removed() {
    let studio = Studio::new();
    let before = everything(&studio.world);
    let first = studio.run(&["doctor", "--calibration", "--json"]).ok();
    let codes: Vec<Value> =
        first.json()["diagnostics"].as_array().unwrap().iter().map(|own| own["code"].clone()).collect();
    assert_eq!(codes, ["external-address"], "only the link's");
    assert!(first.stderr.contains("--remove-calibration"));
    let counts = studio.world.take_counts();
    assert!(counts.of("importTexture2DFile") > 0 && counts.of("importTexture2DRawData") > 0);
    studio.world.read(|world| {
        for panel in
            ["Axes", "Texture orientation", "Normal maps", "Metal and roughness", "Light intensity", "Animation"]
        {
            let labels = world.find(panel).unwrap().walk().filter_map(|slot| slot.component("TextRenderer"));
            assert!(labels.count() > 2, "{panel}");
        }
        let overlays = world.find("Baked light").unwrap().walk().filter_map(|slot| slot.component("UnlitMaterial"));
        assert_eq!(overlays.count(), 3);
        assert!(["Frame", "Frame/Word"].iter().all(|path| world.find(path).unwrap().component("Canvas").is_some()));
        let animated = world.find("Animation").unwrap().walk().filter_map(|slot| slot.component("ValueGradientDriver"));
        assert_eq!(animated.count(), 2);
        // The label's reader looks along its +Z, and so has its +X to the right.
        let reader = world.find("Axes/Label 1").unwrap().world_matrix();
        for (arrow, expected) in [("Axes/X", reader.x_axis), ("Axes/Y", reader.y_axis), ("Axes/Z", -reader.z_axis)] {
            assert!(world.find(arrow).unwrap().world_matrix().y_axis.abs_diff_eq(expected, 1e-5), "{arrow}");
        }
    });
    try_by_hand(&studio.world);
    studio.run(&["doctor", "--calibration"]).ok();
    assert_eq!((studio.world.counts().writes, studio.world.counts().imports), (0, 0));
    studio.run(&["doctor", "--remove-calibration"]).ok();
    assert_eq!(everything(&studio.world), before);
    assert_eq!(studio.run(&["doctor", "--remove-calibration"]).code, Some(1));
}

/// Does what the hints say, where the doctor cannot.
fn try_by_hand(world: &Sandbox) {
    let visitor = world.join();
    let place_of = |name| visitor.sees(|world| world.find(name).unwrap().world_matrix().w_axis.truncate());
    let shows =
        |name| visitor.sees(|world| world.find(name).unwrap().member("isActive").unwrap().get::<bool>().unwrap());
    visitor.walk_to(place_of("Green pad")).unwrap();
    assert!(shows("Presence"));
    visitor.walk_to(place_of("Red pad")).unwrap();
    assert!(!shows("Presence") && visitor.position().abs_diff_eq(place_of("Landing"), 1e-4));
    visitor.click("Stool").unwrap();
    assert!((visitor.rotation() * Vec3::Z).abs_diff_eq(Vec3::Z, 1e-4), "the board is towards -Z");
    visitor.jump().unwrap();
    visitor.click("Teleport button").unwrap();
    assert!(visitor.position().abs_diff_eq(place_of("Landing"), 1e-4));
    visitor.click("Link button").unwrap();
    assert_eq!((visitor.opened_links(), world.unplayed()), (vec!["https://example.org".to_owned()], vec![]));
}
