//! A file that is moved, renamed, saved under another name or copied.

use std::fs;

use serde_json::json;

use super::{ROOM, add_slot, assert_settled, avatar, contents, named, slot, synced};
use crate::support::{Model, Studio, png};

fn rename(studio: &Studio, from: &str, to: &str) {
    fs::create_dir_all(studio.path(to).parent().unwrap()).unwrap();
    fs::rename(studio.path(from), studio.path(to)).unwrap();
}

/// Leaves this machine with what release 0.1 kept.
fn forget_paths(studio: &Studio) {
    fs::remove_dir_all(studio.path("home/origins-1")).unwrap();
}

/// The command fails, changes nothing, and names both ways on. Returns the slot to adopt.
#[track_caller]
fn refused(studio: &Studio, command: &[&str]) -> String {
    studio.world.take_log();
    let run = studio.run(command);
    assert_eq!((run.code, studio.take_writes()), (Some(1), (vec![], 0)), "{}", run.stderr);
    assert!(run.stderr.contains("--name"), "{}", run.stderr);
    run.stderr.split("--adopt ").nth(1).unwrap().split([';', '\n']).next().unwrap().to_owned()
}

fn scene_file(head: &str, node: &str) -> String {
    format!("version = 1\n{head}\n[[node]]\nname = '{node}'\nsource = 'room.gltf'\n")
}

#[test]
fn a_renamed_or_moved_file_keeps_its_copy() {
    for (new_path, has_notes) in
        [("den.gltf", true), ("far/away/den.gltf", true), ("den.gltf", false), ("far/room.gltf", false)]
    {
        let (studio, _) = synced();
        let note = add_slot(&studio, &slot(&studio, "room.gltf/Rug"), "Note");
        rename(&studio, ROOM, new_path);
        rename(&studio, "rug.png", &new_path.replace("den.gltf", "rug.png").replace(ROOM, "rug.png"));
        if !has_notes {
            forget_paths(&studio);
        }
        studio.world.take_log();
        assert!(studio.run(&["status", new_path]).ok().stdout.contains("Note"));
        let report = studio.sync(new_path, &["--json", "--strict"]).json();
        assert_eq!((&report["slots_added"], &report["uploads"]), (&json!(0), &json!(0)));
        assert_eq!(slot(&studio, &format!("{}/Rug/Note", new_path.rsplit('/').next().unwrap())), note);
        assert_settled(&studio, new_path);
        let markers = studio.world.read(|world| world.tree(resobridge::sandbox::TreeStyle::DETAILED.with_markers()));
        assert!(!markers.contains(studio.path("").file_name().unwrap().to_str().unwrap()), "{markers}");
        studio.run(&["unload", new_path]).ok();
        assert_eq!((named(&studio, "Rug"), named(&studio, "resobridge registry")), (vec![], vec![]));
    }
}

#[test]
fn a_file_that_is_moved_and_edited_at_once_keeps_its_copy() {
    let (studio, mut model) = synced();
    let table = slot(&studio, "room.gltf/Table");
    fs::remove_file(studio.path(ROOM)).unwrap();
    model.heights[1] = 5.0;
    model.json["nodes"][0]["translation"] = json!([0, 1, 0]);
    studio.save("den.gltf", model.text());
    studio.sync("den.gltf", &[]);
    assert_eq!(named(&studio, "Table"), [table]);
}

#[test]
fn save_as_is_refused_until_the_user_says_which() {
    for lost in ["nothing", "home/origins-1", "home"] {
        let (studio, model) = synced();
        let _ = fs::remove_dir_all(studio.path(lost));
        studio.save("room v2.gltf", model.text());
        refused(&studio, &["sync", "room v2.gltf", "--dry-run"]);
        let root = refused(&studio, &["sync", "room v2.gltf"]);
        assert_eq!(studio.run(&["unload", "room v2.gltf"]).code, Some(1));
        studio.sync("room v2.gltf", &["--adopt", &root]);
        assert_eq!((slot(&studio, "room v2.gltf"), named(&studio, "Rug").len()), (root, 1));
        assert_settled(&studio, "room v2.gltf");
        refused(&studio, &["sync", ROOM]);
        studio.sync(ROOM, &["--name", "Old"]);
        assert_eq!(named(&studio, "Rug").len(), 2);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn save_as_is_asked_about_on_a_terminal() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    for (answer, code, roots) in [("t", 0, [0, 1]), ("S", 0, [1, 1]), ("", 1, [1, 0])] {
        let (studio, model) = synced();
        studio.save("den.gltf", model.text());
        let own = studio.command(&[]);
        let line =
            shlex::try_join([own.get_program().to_str().unwrap(), "sync", "den.gltf", "--url", &studio.world.url()]);
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &line.unwrap(), "/dev/null"]).current_dir(studio.path(""));
        script.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let mut running = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = running.stdin.take().unwrap();
        writeln!(keyboard, "{answer}").unwrap();
        let run = crate::support::Run::from(running.wait_with_output().unwrap());
        assert!(run.stdout.contains("room.gltf still exists."), "{}", run.stdout);
        assert_eq!((run.code, [ROOM, "den.gltf"].map(|name| named(&studio, name).len())), (Some(code), roots));
    }
}

#[test]
fn unrelated_downloads_stay_two_scenes() {
    let other_meshes: fn(&mut Model) = |model| model.heights = vec![7.0, 8.0];
    let other_nodes: fn(&mut Model) = |model| (0..2).for_each(|node| model.json["nodes"][node]["name"] = json!("Wall"));
    for (change, is_deleted) in [(other_meshes, false), (other_meshes, true), (other_nodes, true)] {
        let (studio, mut model) = synced();
        let table = slot(&studio, "room.gltf/Table");
        if is_deleted {
            fs::remove_file(studio.path(ROOM)).unwrap();
        }
        change(&mut model);
        studio.save("second/room.gltf", model.text());
        studio.save("second/rug.png", png(2));
        studio.world.take_log();
        studio.sync("second/room.gltf", &["--strict"]);
        assert_eq!(named(&studio, ROOM).len(), 2);
        assert!(named(&studio, "Table").contains(&table));
        assert!(studio.take_writes().0.iter().all(|write| !write.starts_with("Remove")));
    }
}

#[test]
fn a_scene_file_is_not_taken_for_a_model_in_it_or_for_a_named_copy() {
    let (studio, _) = synced();
    studio.save("red.scene.toml", "version = 1\nbase = 'room.gltf'\n");
    studio.save("hall.scene.toml", scene_file("", "Hall"));
    studio.sync("red.scene.toml", &[]);
    studio.sync("hall.scene.toml", &[]);
    assert_eq!(named(&studio, "Rug").len(), 3);

    let studio = Studio::new();
    Model::saved(&studio);
    studio.sync(ROOM, &["--name", "Den"]);
    studio.sync(ROOM, &[]);
    assert_eq!(named(&studio, "Rug").len(), 2);
}

#[test]
fn an_id_is_added_changed_and_removed() {
    let studio = Studio::new();
    Model::saved(&studio);
    let mut rugs = Vec::new();
    for head in ["", "id = 'den'", "id = 'study'", ""] {
        studio.save("a.scene.toml", scene_file(head, "Hall"));
        studio.sync("a.scene.toml", &["--strict"]);
        assert_settled(&studio, "a.scene.toml");
        rugs.extend(named(&studio, "Rug"));
    }
    assert_eq!(rugs, vec![rugs[0].clone(); 4]);
}

#[test]
fn a_copied_scene_file_does_not_replace_its_original() {
    for has_notes in [true, false] {
        let studio = Studio::new();
        Model::saved(&studio);
        studio.save("a.scene.toml", scene_file("id = 'den'", "Hall"));
        studio.sync("a.scene.toml", &[]);
        if !has_notes {
            forget_paths(&studio);
        }
        studio.save("b.scene.toml", scene_file("id = 'den'", "Cellar"));
        for command in ["sync", "revert", "unload"] {
            refused(&studio, &[command, "b.scene.toml"]);
        }
        studio.save("b.scene.toml", scene_file("id = 'other'", "Hall"));
        studio.sync("b.scene.toml", &[]);
        assert_eq!(named(&studio, "Hall").len(), 2);
        assert_settled(&studio, "a.scene.toml");
    }
}

#[test]
fn an_id_follows_a_move_an_adoption_and_a_second_machine() {
    let studio = Studio::new();
    Model::saved(&studio);
    let text = scene_file("id = 'den'\nname = 'Den'", "Hall");
    studio.save("a.scene.toml", &text);
    studio.sync("a.scene.toml", &[]);
    rename(&studio, "a.scene.toml", "b.scene.toml");
    assert_settled(&studio, "b.scene.toml");
    studio.save("c.scene.toml", &text);
    let root = refused(&studio, &["sync", "c.scene.toml"]);
    studio.sync("c.scene.toml", &["--adopt", &root]);
    assert_settled(&studio, "c.scene.toml");
    rename(&studio, "home", "first machine's home");
    assert_settled(&studio, "b.scene.toml");
}

#[test]
fn a_watch_follows_an_id_that_is_added() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.save("a.scene.toml", scene_file("", "Hall"));
    let mut watch = studio.watch("a.scene.toml", &[]);
    studio.save("a.scene.toml", scene_file("id = 'den'", "Hall"));
    assert_eq!(watch.next_report()["slots_added"], 0);
    assert_eq!(named(&studio, "Rug").len(), 1);
}

#[test]
fn a_takeover_that_is_cut_anywhere_is_finished() {
    for nth in (1..).step_by(2) {
        let (studio, _) = synced();
        rename(&studio, ROOM, "den.gltf");
        studio.world.cut_after_message(nth);
        studio.sync("den.gltf", &[]);
        if studio.world.has_pending_fault() {
            return assert!(nth > 10);
        }
        let counts = ["Rug", "resobridge: den.gltf", "resobridge turn"].map(|name| named(&studio, name).len());
        assert_eq!(counts, [1, 1, 0], "cut at {nth}");
    }
}

#[test]
fn an_avatar_is_adopted() {
    let (studio, file, root) = avatar();
    let elsewhere = Studio::new();
    let spawned = studio.world.transfer(&root, &elsewhere.world).unwrap();
    let name = elsewhere.world.read(|world| world.by_id(&spawned).unwrap().slot().name().to_owned());
    let before = contents(&elsewhere);
    elsewhere.sync(&file, &["--adopt", &spawned, "--name", &name]);
    assert_eq!((elsewhere.take_writes().0, contents(&elsewhere)), (vec![], before));
    assert_eq!(elsewhere.sync(&file, &["--name", &name, "--json"]).json()["root_id"], spawned);
}
