//! `.blend` files and the add-on, with a real Blender. The steps that run inside it are in `blender/steps.py`.

mod add_on;
mod bakes;
mod rendered;
mod safety;
mod tables;

use std::io::{BufRead, BufReader, Write};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use resobridge::glam::Vec3;
use resobridge::importers::{ImportOptions, blender, import};
use resobridge::sandbox::Options;
use resobridge::scene::components::Generic;
use resobridge::scene::{Files, Node, NodeId, Scene};
use serde_json::{Value, json};

use crate::support::Studio;

/// A Blender without a window, which does one step at a time.
struct Blender {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Blender {
    fn start(studio: &Studio) -> Self {
        let program = std::env::var_os("RESOBRIDGE_BLENDER").unwrap_or("blender".into());
        let mut command = Command::new(program);
        command.args(["--background", "--factory-startup", "-noaudio", "--python-exit-code", "1", "--python"]);
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/blender/steps.py"));
        command.envs(studio.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
        for name in ["BLENDER_USER_RESOURCES", "BLENDER_USER_SCRIPTS", "BLENDER_USER_CONFIG"] {
            std::fs::create_dir_all(studio.path("preferences")).unwrap();
            command.env(name, studio.path("preferences"));
        }
        command.current_dir(studio.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Calls the function that `step` names first, with the rest as its arguments.
    #[track_caller]
    fn run(&mut self, step: Value) -> Value {
        writeln!(self.process.stdin.as_ref().unwrap(), "{step}").unwrap();
        let lines = (&mut self.output).lines().map(Result::unwrap).inspect(|line| println!("{line}"));
        let answer = lines.filter_map(|line| serde_json::from_str(line.strip_prefix("answer: ")?).ok()).next();
        answer.unwrap_or_else(|| panic!("Blender ended during {step}"))
    }

    fn with_room(studio: &Studio, name: &str) -> Self {
        let mut blender = Self::start(studio);
        blender.run(json!(["make_room", name]));
        blender
    }
}

/// Imports the scene that a function of `scenes.py` makes, and gives that function's answer too.
fn imported(studio: &Studio, maker: &str, options: &ImportOptions) -> (Scene, Value) {
    let mut blender = Blender::start(studio);
    let answer = blender.run(json!([maker]));
    blender.run(json!(["save_as", "made.blend"]));
    (import(&studio.path("made.blend"), &Files::default(), options).unwrap(), answer)
}

#[track_caller]
fn named<'a>(scene: &'a Scene, name: &str) -> (NodeId, &'a Node) {
    scene.nodes().find(|(_, node)| node.name == name).unwrap_or_else(|| panic!("there is no node {name}"))
}

impl Drop for Blender {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[track_caller]
fn slot(studio: &Studio, path: &str) -> (String, Vec3) {
    let found = studio.world.read(|world| match world.find_all(path)[..] {
        [slot] => Some((slot.id(), slot.position())),
        _ => None,
    });
    found.unwrap_or_else(|| panic!("there is not one {path} in\n{}", studio.world.tree()))
}

fn save_wood(studio: &Studio, color: [u8; 3]) {
    image::RgbImage::from_pixel(4, 4, image::Rgb(color)).save(studio.path("next.png")).unwrap();
    studio.save("textures/wood.png", std::fs::read(studio.path("next.png")).unwrap());
}

#[track_caller]
fn assert_wood(studio: &Studio, color: [f32; 4]) {
    let pixel = studio.world.read(|world| world.components("StaticTexture2D")[0].asset()?.texture()?.pixel(0, 0));
    assert_eq!(pixel, Some(color));
}

#[test]
#[ignore = "needs Blender"]
fn moving_one_object_and_saving_updates_only_its_slot() {
    let studio = Studio::new();
    let mut blender = Blender::with_room(&studio, "room.blend");
    let mut watch = studio.watch("room.blend", &[]);
    // Blender's (x, y, z) is glTF's (x, z, -y), whose X is then mirrored.
    let (chair, position) = slot(&studio, "room.blend/Chair");
    assert_eq!(position, Vec3::new(-1.0, 3.0, -2.0));

    blender.run(json!(["move", "Chair", [4, 5, 6]]));
    blender.run(json!(["save"]));
    assert_eq!(watch.next_report()["diagnostics"], json!([]));
    assert_eq!(studio.take_writes().0, ["UpdateSlot room.blend/Chair {position}"]);
    assert_eq!(slot(&studio, "room.blend/Chair"), (chair, Vec3::new(-4.0, 6.0, -5.0)));

    studio.save("room.blend", "half a file");
    watch.wait_for_message("cannot export it");
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
#[ignore = "needs Blender"]
fn images_and_libraries_are_watched() {
    let studio = Studio::new();
    save_wood(&studio, [255, 0, 0]);
    let mut blender = Blender::with_room(&studio, "library.blend");
    blender.run(json!(["add_texture", "Chair", "//textures/wood.png"]));
    blender.run(json!(["save"]));
    blender.run(json!(["link", "library.blend", "Chair", "halls/hall.blend"]));
    let mut watch = studio.watch("halls/hall.blend", &["--allow-folder", "."]);
    assert_wood(&studio, [1.0, 0.0, 0.0, 1.0]);

    std::fs::remove_file(studio.path("textures/wood.png")).unwrap();
    assert!(watch.next_report()["diagnostics"].to_string().contains("wood.png"));
    assert_wood(&studio, [1.0, 0.0, 0.0, 1.0]);
    save_wood(&studio, [0, 0, 255]);
    watch.next_report();
    assert_wood(&studio, [0.0, 0.0, 1.0, 1.0]);

    blender.run(json!(["load", "library.blend"]));
    blender.run(json!(["move", "Chair", [0, 0, 7]]));
    blender.run(json!(["save"]));
    watch.next_report();
    assert_eq!(slot(&studio, "hall.blend/Chair").1, Vec3::new(0.0, 7.0, 0.0));

    studio.take_writes();
    std::fs::remove_file(studio.path("library.blend")).unwrap();
    watch.wait_for_message("library.blend is missing");
    assert_eq!(studio.take_writes(), (vec![], 0));
    assert_eq!(slot(&studio, "hall.blend/Chair").1, Vec3::new(0.0, 7.0, 0.0));
}

/// On Unix such a path names no computer, so nothing is contacted even if the guard fails.
#[cfg(unix)]
#[test]
#[ignore = "needs Blender"]
fn files_on_other_computers_are_not_opened() {
    let studio = Studio::new();
    save_wood(&studio, [255, 0, 0]);
    let mut blender = Blender::with_room(&studio, "library.blend");
    blender.run(json!(["add_texture", "Chair", "//textures/wood.png"]));
    blender.run(json!(["relocate", "images", "wood.png", r"\\nas\art\wood.png"]));
    blender.run(json!(["save"]));
    assert!(studio.sync("library.blend", &[]).stderr.contains("blender-remote-file"));
    blender.run(json!(["link", "library.blend", "Table", "halls/hall.blend"]));
    blender.run(json!(["relocate", "libraries", "library.blend", r"\\nas\art\library.blend"]));
    blender.run(json!(["save"]));
    let run = studio.run(&["sync", "halls/hall.blend"]);
    assert!(run.code == Some(1) && run.stderr.contains("library.blend is on another computer"), "{}", run.stderr);
}

#[test]
#[ignore = "needs Blender"]
fn embedded_scripts_stay_off_and_losses_are_reported_whatever_the_file_is_called() {
    let (studio, name) = (Studio::new(), "--Zoë's \"部屋\" $HOME {1}.blend");
    let mut blender = Blender::with_room(&studio, name);
    blender.run(json!(["add_oddities", "script-ran", "driver-ran"]));
    blender.run(json!(["save"]));
    let _ = std::fs::remove_file(studio.path("driver-ran"));
    let report = studio.sync(studio.path(name), &["--json"]).json();
    assert!(!studio.path("script-ran").exists() && !studio.path("driver-ran").exists());
    assert!(report["diagnostics"].to_string().contains("give one value everywhere: Shader to RGB"), "{report}");
    let codes: Vec<&Value> = report["diagnostics"].as_array().unwrap().iter().map(|found| &found["code"]).collect();
    for code in ["blender-scripts-off", "light-approximated", "animation-loss"] {
        assert!(codes.contains(&&json!(code)), "{code} is not in {codes:?}");
    }
    studio.world.read(|world| {
        let root = world.find(name).unwrap();
        assert!(root.walk().all(|slot| !["Excluded", "Not rendered"].contains(&slot.name())));
        let table = root.walk().find(|slot| slot.name() == "Table").unwrap();
        let weights = table.component("SkinnedMeshRenderer").unwrap().member("BlendShapeWeights").unwrap();
        assert_eq!(weights.elements().len(), 1);
    });

    blender.run(json!(["load", name, true]));
    assert!(studio.path("script-ran").exists(), "the script does run where it is trusted");
    assert!(studio.path("driver-ran").exists());
}

#[test]
#[ignore = "needs Blender"]
fn the_add_on_installs_and_sends_to_the_scene_that_the_command_line_made() {
    let discovery = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut options = Options::default();
    options.announce_to = Some(discovery);
    let studio = Studio::with(options);
    save_wood(&studio, [255, 0, 0]);
    let mut blender = Blender::with_room(&studio, "room.blend");
    blender.run(json!(["add_texture", "Chair", "//textures/wood.png"]));
    blender.run(json!(["save"]));
    studio.sync("room.blend", &[]);
    let (chair, _) = slot(&studio, "room.blend/Chair");
    studio.take_writes();

    blender.run(json!(["install", env!("CARGO_BIN_EXE_resobridge")]));
    assert!(blender.run(json!(["send"]))[0].as_str().unwrap().contains("Pick a world"));
    assert_eq!(blender.run(json!(["find_worlds", discovery])), json!(["Sandbox"]));
    blender.run(json!(["move", "Chair", [0, 0, 1]]));
    assert_eq!(blender.run(json!(["send"])), json!([]));
    assert_eq!(studio.take_writes().0, ["UpdateSlot room.blend/Chair {position}"]);

    // The copy takes the original's name and place, so only the ID can tell them apart.
    blender.run(json!(["go_live"]));
    blender.run(json!(["duplicate", "Chair"]));
    blender.run(json!(["rename", "Chair", "Throne"]));
    blender.run(json!(["rename", "Chair.001", "Chair"]));
    blender.run(json!(["move", "Throne", [0, 0, 9]]));
    assert_eq!(blender.run(json!(["settle"])), json!([]));
    assert_eq!(slot(&studio, "room.blend/Throne"), (chair.clone(), Vec3::new(0.0, 9.0, 0.0)));
    assert_ne!(slot(&studio, "room.blend/Chair").0, chair);

    studio.take_writes();
    assert_eq!(blender.run(json!(["stretch_in_edit_mode", "Table"])), "EDIT");
    assert!(studio.take_writes().0.iter().any(|write| write.starts_with("Import")));

    blender.run(json!(["uninstall"]));
    blender.run(json!(["save"]));
    studio.sync("room.blend", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
#[ignore = "needs Blender"]
fn custom_properties_are_passed_on_and_a_copied_id_stays_with_its_original() {
    let studio = Studio::new();
    let mut blender = Blender::with_room(&studio, "room.blend");
    let properties = json!({"resobridge_id": "7", "resobridge_id_owner": "Chair", "seats": 2, "wood": "oak"});
    blender.run(json!(["set_properties", "Chair", properties]));
    blender.run(json!(["duplicate", "Chair"]));
    blender.run(json!(["rename", "Chair.001", "Armchair"]));
    blender.run(json!(["save"]));
    let scene = import(&studio.path("room.blend"), &Files::default(), &ImportOptions::default()).unwrap();
    let node = |name: &str| scene.nodes().map(|(_, node)| node).find(|node| node.name == name).unwrap();
    assert_eq!(node("Chair").component::<Generic>().unwrap().fields, json!({"seats": 2, "wood": "oak"}));
    assert_eq!((node("Chair").stable_id.as_deref(), node("Armchair").stable_id.as_deref()), (Some("7"), None));
}

#[test]
#[ignore = "needs Blender"]
fn the_export_for_unity_is_an_fbx_file_in_metres() {
    let studio = Studio::new();
    Blender::with_room(&studio, "room.blend");
    let export = blender::export_as_unity(&studio.path("room.blend"), &Files::default(), &ImportOptions::default());
    studio.save("room.fbx", export.unwrap().bytes);
    studio.sync("room.fbx", &[]);
    assert!(slot(&studio, "room.fbx/Chair").1.abs_diff_eq(Vec3::new(-1.0, 3.0, -2.0), 1e-5));
}

#[test]
#[ignore = "needs Blender"]
fn a_blend_model_arrives_in_a_unity_prefab() {
    const GUID: &str = "b1e2d000000000000000000000000001";
    let studio = Studio::new();
    studio.save(
        "Assets/room.blend.meta",
        format!("fileFormatVersion: 2\nguid: {GUID}\nModelImporter:\n  meshes:\n    globalScale: 1\n"),
    );
    Blender::with_room(&studio, "Assets/room.blend");
    let instance = format!("PrefabInstance:\n  m_SourcePrefab: {{fileID: 100100000, guid: {GUID}, type: 3}}\n");
    studio.save("Assets/Den.prefab", format!("%YAML 1.1\n--- !u!1001 &1\n{instance}"));
    studio.sync("Assets/Den.prefab", &[]);
    studio.world.read(|world| {
        let chair = world.root().walk().find(|slot| slot.name() == "Chair").unwrap();
        assert!(chair.world_matrix().w_axis.truncate().abs_diff_eq(Vec3::new(-1.0, 3.0, -2.0), 1e-5));
        assert!(chair.component("MeshRenderer").is_some());
    });
}

#[test]
fn a_wrong_blender_and_an_lfs_stub_are_named() {
    let studio = Studio::new();
    studio.save("room.blend", "BLENDER");
    let run = studio.run(&["sync", "room.blend", "--blender", "tools/none"]);
    assert!(run.code == Some(1) && run.stderr.contains("no Blender at tools/none"), "{}", run.stderr);
    studio.save("room.blend", "version https://git-lfs.github.com/spec/v1\n");
    assert!(studio.run_offline(&["inspect", "room.blend"]).stderr.contains("git lfs pull"));
}
