//! Several machines, each with a home and a temporary folder of its own, that sync into one world.

use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::{ROOM, assert_settled, contents, named, set_slot, synced};
use crate::support::{Model, PATIENCE, Run, Studio, Watch};

const TURN: &str = "resobridge turn";

fn sync_on(studio: &Studio, machine: &str, flags: &[&str]) -> Command {
    std::fs::create_dir_all(studio.path(machine)).unwrap();
    let mut command = studio.command(&[&["sync", ROOM, "--json", "--url", &studio.world.url()], flags].concat());
    command.env("RESOBRIDGE_HOME", studio.path(machine));
    ["TMPDIR", "TMP"].iter().for_each(|name| _ = command.env(name, studio.path(machine)));
    command
}

fn start(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Run {
    Run::from(child.wait_with_output().unwrap()).ok()
}

/// Replies are slow, so that the syncs overlap at every step.
fn distant_world() -> Studio {
    let mut options = resobridge::sandbox::Options::default();
    options.reply_delay = std::time::Duration::from_millis(40);
    Studio::with(options)
}

/// A sync that has its turn, and waits for its imports.
fn stuck_on(studio: &Studio, machine: &str) -> Watch {
    studio.world.hold_imports();
    let stuck = Watch::start(sync_on(studio, machine, &[]));
    assert!(studio.world.wait_until(PATIENCE, || studio.world.counts().imports > 0));
    stuck
}

fn tag_of(studio: &Studio, id: &str) -> String {
    studio.world.read(|world| world.by_id(id).unwrap().slot().tag().unwrap().to_owned())
}

#[test]
fn machines_that_sync_at_once_make_one_copy() {
    let (studio, alone) = (distant_world(), Studio::new());
    let mut model = Model::saved(&studio);
    Model::saved(&alone);
    for round in 0..3 {
        model.json["nodes"].as_array_mut().unwrap().push(json!({"name": format!("Vase {round}"), "mesh": 0}));
        model.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(json!(2 + round));
        model.save(&studio);
        let reports =
            ["a", "b", "c"].map(|machine| start(sync_on(&studio, machine, &[]))).map(|sync| finish(sync).json());
        assert_eq!(reports.iter().filter(|report| report["slots_added"] != 0).count(), 1);
        model.save(&alone);
        alone.sync(ROOM, &[]);
        assert_eq!((contents(&studio), named(&studio, TURN)), (contents(&alone), vec![]));
    }
    assert_settled(&studio, ROOM);
}

#[test]
fn different_scenes_that_start_at_once_share_one_registry() {
    let studio = distant_world();
    Model::saved(&studio);
    let names = ["a", "b", "c"];
    names.map(|name| start(sync_on(&studio, name, &["--name", name]))).map(finish).into_iter().for_each(drop);
    assert_eq!(named(&studio, "resobridge registry").len(), 1);
    studio.world.take_log();
    names.iter().for_each(|name| _ = studio.sync(ROOM, &["--name", name]));
    assert_eq!((studio.take_writes(), named(&studio, "Rug").len()), ((vec![], 0), 3));
}

#[test]
fn a_machine_waits_for_one_that_keeps_its_claim_alive() {
    let studio = Studio::new();
    Model::saved(&studio);
    let mut first = stuck_on(&studio, "a");
    let claim = named(&studio, TURN).remove(0);
    let (tag, mut second) = (tag_of(&studio, &claim), Watch::start(sync_on(&studio, "b", &[])));
    second.wait_for_message("waiting for it");
    assert!(studio.world.wait_until(PATIENCE, || tag_of(&studio, &claim) != tag));
    studio.world.release_imports();
    assert_eq!((first.next_report()["uploads"].as_u64(), second.next_report()["uploads"].as_u64()), (Some(3), Some(0)));
    assert_eq!(named(&studio, TURN), [""; 0]);
}

#[test]
fn a_killed_sync_holds_up_only_other_machines_and_only_until_its_claim_expires() {
    // The lifetime is the claim's to state, and that machine's would outlast the test.
    for (machine, lifetime, waits) in [("a", ":120", false), ("b", ":1", true)] {
        let studio = Studio::new();
        Model::saved(&studio);
        drop(stuck_on(&studio, "a"));
        studio.world.release_imports();
        let claim = named(&studio, TURN).remove(0);
        let tag = tag_of(&studio, &claim);
        set_slot(&studio, &claim, "tag", tag.split(':').take(4).collect::<Vec<_>>().join(":") + lifetime);
        assert_eq!(finish(start(sync_on(&studio, machine, &[]))).stderr.contains("waiting"), waits);
        assert_eq!((named(&studio, TURN).len(), named(&studio, "Rug").len()), (0, 1));
        assert_settled(&studio, ROOM);
    }
}

#[test]
fn another_scene_does_not_wait() {
    let (studio, _) = synced();
    studio.save("rug.png", crate::support::png(4));
    studio.save("empty.scene.toml", "version = 1\n");
    studio.world.take_counts();
    let _stuck = stuck_on(&studio, "a");
    assert!(!studio.sync("empty.scene.toml", &[]).stderr.contains("waiting"));
}
