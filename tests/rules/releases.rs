//! What a release's users stored or wrote must work in every later one. The fixtures are in `tests/stored`.

#[path = "../stored/0.1/bindings/mod.rs"]
#[rustfmt::skip]
mod bindings_0_1;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use resobridge::glam::Vec3;
use resobridge::link::{Operation, Slot};
use resobridge::scene::FileHashes;
use resobridge::{Bridge, FileSource, Report};

use crate::stage::Stage;
use crate::stored::open;

fn releases() -> Vec<PathBuf> {
    let folders = fs::read_dir("tests/stored").unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> =
        folders.filter(|path| path.is_dir() && !path.to_string_lossy().ends_with("-manual")).collect();
    assert!(!releases.is_empty());
    releases
}

fn is_being_stored(release: &Path) -> bool {
    std::env::var_os("RESOBRIDGE_STORE").is_some_and(|name| release.ends_with(name))
}

fn sync_files(stage: &Stage, release: &Path, environment: Option<bool>) -> Report {
    let mut settings = stage.settings.clone();
    settings.options.environment = environment;
    let source = FileSource::new(release.join("scene/world.scene.toml"));
    stage.runtime.block_on(async { Bridge::new(source, settings).sync().await }).unwrap()
}

/// The stored scene has the node again.
fn park_a_moved_node(stage: &Stage, release: &Path) {
    let file = release.join("scene/world.scene.toml");
    let whole = fs::read_to_string(&file).unwrap();
    stage.set_slot(&stage.slot("Stored/Away"), "position", Vec3::splat(9.0));
    fs::write(&file, whole.split_once("[[node]]\nname = \"Away\"").unwrap().0).unwrap();
    sync_files(stage, release, None);
    fs::write(&file, whole).unwrap();
}

fn store_world(release: &Path) {
    let stage = Stage::new([]);
    sync_files(&stage, release, Some(true));
    stage.set_slot(&stage.slot("Stored/Lobby/Lamp"), "position", Vec3::splat(7.0));
    stage.add_slot(&stage.slot("Stored/Gallery/Pool"), "Duck");
    stage.delete_slot(&stage.slot("Stored/Gallery/Glass"));
    stage.world.join().click("Recipes/Switch").unwrap();
    park_a_moved_node(&stage, release);
    let read = |slot_id: String, depth| {
        let request = Operation::GetSlot { slot_id, depth, include_component_data: true };
        stage.world.apply(&request).unwrap().into_slot().unwrap()
    };
    let slots: Vec<Slot> =
        read("Root".to_owned(), 0).children.into_iter().map(|top| read(top.id.unwrap(), -1)).collect();
    fs::write(release.join("world.json"), serde_json::to_string(&slots).unwrap() + "\n").unwrap();
}

#[test]
fn stored_scene_files_still_describe_their_stored_world() {
    for release in releases() {
        if is_being_stored(&release) {
            store_world(&release);
        }
        let mut stage = Stage::new([]);
        // Under another prefix, what the engine named keeps its references.
        let world = fs::read_to_string(release.join("world.json")).unwrap().replace("Reso_", "Stored_");
        open(&stage, serde_json::from_str(&world).unwrap());
        stage.reload();
        // The sky stays only if the world's memory of `--environment` is understood.
        let report = sync_files(&stage, &release, None);
        crate::stored::assert_only_upgraded(&stage, report.counts);
        assert!(!report.diagnostics.iter().any(|found| found.code.ends_with("failed")), "{:?}", report.diagnostics);
        assert_eq!(stage.position(&stage.slot("Stored/Lobby/Lamp")), Vec3::splat(7.0));
        let tree = stage.world.tree();
        assert!(tree.contains("Duck") && tree.contains("Skybox") && !tree.contains("Glass"), "{tree}");
        // Release 0.1 had neither states nor an attic.
        if !release.ends_with("0.1") {
            assert_eq!(stage.position(&stage.slot("Stored/Away")), Vec3::splat(9.0));
            let is_on = stage.world.join().sees(|world| world.find("Recipes/Bulb")?.member("isActive")?.get::<bool>());
            assert_eq!(is_on, Some(false));
        }
    }
}

#[test]
fn stored_file_hashes_are_read_whole() {
    for release in releases() {
        let stored: serde_json::Value =
            serde_json::from_slice(&fs::read(release.join("file-hashes.json")).unwrap()).unwrap();
        let hashes: FileHashes = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::to_value(hashes).unwrap(), stored);
    }
}

#[test]
fn bindings_that_users_generated_still_build_components() {
    let binding = resobridge::bindings::Binding::from(bindings_0_1::RandomEventGenerator::new().enabled(false));
    assert_eq!(binding.type_name, "[FrooxEngine]FrooxEngine.RandomEventGenerator");
    assert_eq!(binding.get("Enabled"), Some(&false.into()));
}

/// `command`, its flags, and the same for each command below it, as `--help` lists them.
fn flags_of(command: &[&str], all: &mut BTreeSet<String>) {
    let help = Command::new(env!("CARGO_BIN_EXE_resobridge")).args(command).arg("--help").output().unwrap().stdout;
    let help = String::from_utf8(help).unwrap();
    let flag_lines = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let flags = flag_lines
        .flat_map(|line| line.split([' ', ',', '[']).take_while(|word| word.is_empty() || word.starts_with('-')));
    all.extend(flags.filter(|flag| flag.len() > 1).map(|flag| [command, &[flag]].concat().join(" ")));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help") {
        flags_of(&[command, &[name]].concat(), all);
    }
}

#[test]
fn no_command_or_flag_of_a_release_is_gone() {
    let mut flags = BTreeSet::new();
    flags_of(&[], &mut flags);
    for release in releases() {
        let file = release.join("flags.txt");
        if is_being_stored(&release) {
            fs::write(&file, flags.iter().map(|flag| format!("{flag}\n")).collect::<String>()).unwrap();
        }
        let stored = fs::read_to_string(file).unwrap();
        assert!(stored.contains("sync --watch"));
        assert_eq!(stored.lines().filter(|flag| !flags.contains(*flag)).collect::<Vec<_>>(), [""; 0]);
    }
}
