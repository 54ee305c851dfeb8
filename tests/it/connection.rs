//! The binary against worlds that are far away, go away, or never answer.

use std::io::copy;
use std::net::{Shutdown, TcpListener, TcpStream, UdpSocket};
use std::process::Stdio;
use std::time::Duration;

use resobridge::sandbox::Options;

use crate::support::{Model, PATIENCE, Studio, Watch};

fn rename_rug(studio: &Studio, mut model: Model) {
    model.json["nodes"][1]["name"] = "Mat".into();
    model.save(studio);
}

/// A world that announces itself on loopback, and the address to listen on.
fn announcing() -> (Studio, String) {
    let address = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut options = Options::default();
    (options.announce_to, options.announce_every, options.name) =
        (Some(address), Duration::from_millis(50), "Workshop".to_owned());
    (Studio::with(options), address.to_string())
}

/// Passes bytes on to another port, as an SSH tunnel does.
fn forward_to(port: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own_port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { return };
            for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                std::thread::spawn(move || (copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
            }
        }
    });
    own_port
}

#[test]
fn a_tunnel_carries_the_engines_port_and_none_of_our_paths() {
    let studio = Studio::new();
    Model::saved(&studio);
    let (tunnel, engine) =
        (format!("ws://127.0.0.1:{}", forward_to(studio.world.port())), studio.world.port().to_string());
    let refused = studio.run_offline(&["sync", "room.gltf", "--url", &tunnel]);
    assert!(refused.code == Some(1) && refused.stderr.contains("--engine-port"), "{}", refused.stderr);
    studio.run_offline(&["sync", "room.gltf", "--url", &tunnel, "--engine-port", &engine]).ok();
    let counts = studio.world.counts();
    assert_eq!((counts.of("importTexture2DFile"), counts.of("importTexture2DRawData")), (0, 1));
}

#[test]
fn images_go_by_path_if_the_engine_can_open_them() {
    for (files, raw_imports) in [(true, 0), (false, 1)] {
        let mut options = Options::default();
        options.files = files;
        let studio = Studio::with(options);
        Model::saved(&studio);
        studio.sync("room.gltf", &["--strict"]);
        assert_eq!(studio.world.counts().of("importTexture2DRawData"), raw_imports);
    }
}

#[test]
fn an_announced_world_is_listed_and_chosen() {
    let (studio, address) = announcing();
    Model::saved(&studio);
    let run =
        |arguments: &[&str]| studio.run_offline(&[arguments, &["--discovery", &address, "--listen", "2"]].concat());
    assert_eq!(run(&["worlds"]).ok().stdout, format!("{}  Workshop\n", studio.world.url()));
    assert!(run(&["sync", "room.gltf", "--world", "Garden"]).stderr.contains("Workshop"));
    run(&["sync", "room.gltf"]).ok();
    assert!(studio.world.slot_id("room.gltf/Rug").is_some());
}

#[test]
fn the_last_world_is_used_at_once_for_as_long_as_it_is_the_same() {
    let (studio, address) = announcing();
    Model::saved(&studio);
    studio.run_offline(&["sync", "room.gltf", "--discovery", &address, "--world", "Workshop"]).ok();
    // These hear no announcement.
    let unheard = |arguments: &[&str]| studio.run_offline(&[arguments, &["--listen", "0.1"]].concat());
    studio.world.reload();
    assert!(unheard(&["status", "room.gltf"]).ok().stderr.contains("Workshop"));
    unheard(&["sync", "room.gltf", "--world", "Workshop"]).ok();
    assert!(unheard(&["sync", "room.gltf", "--world", "Garden"]).stderr.contains("no world announced"));
    // Without the scene, it cannot be told from another world that got the port.
    studio.run(&["unload", "room.gltf"]).ok();
    assert!(unheard(&["sync", "room.gltf"]).stderr.contains("no world announced"));
}

#[test]
fn a_world_that_never_answers_is_said_to_be_waited_for() {
    let (studio, silent) = (Studio::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    Model::saved(&studio);
    let port = silent.local_addr().unwrap().port().to_string();
    let stderr = studio.run_offline(&["sync", "room.gltf", "--url", &port, "--timeout", "0.4"]).stderr;
    assert!(stderr.contains("waiting up to 1s for") && stderr.contains("last of 3 attempts"), "{stderr}");
}

#[test]
fn no_reply_grows_with_the_scene() {
    fn whole_slots(slot: &resobridge::link::Slot) -> usize {
        usize::from(!slot.is_reference_only) + slot.children.iter().map(whole_slots).sum::<usize>()
    }
    let studio = Studio::new();
    let groups = (0..3).map(|group| serde_json::json!({"children": Vec::from_iter(3 + group * 50..53 + group * 50)}));
    let nodes: Vec<_> = groups.chain((0..150).map(|leaf| serde_json::json!({"name": leaf.to_string()}))).collect();
    let gltf = serde_json::json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1, 2]}], "nodes": nodes});
    studio.save("crowd.gltf", gltf.to_string());
    studio.sync("crowd.gltf", &[]);
    // A batch has a bounded number of reads, so each must be bounded too. The registry comes with its one listing.
    let most = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let seen = most.clone();
    studio.world.rewrite_replies(move |reply| {
        if let resobridge::link::ReplyBody::SlotData { data, .. } = &reply.body {
            seen.fetch_max(whole_slots(data), std::sync::atomic::Ordering::Relaxed);
        }
    });
    for command in ["sync", "status", "revert", "unload"] {
        studio.run(&[command, "crowd.gltf"]).ok();
    }
    assert_eq!(most.load(std::sync::atomic::Ordering::Relaxed), 2);
}

#[test]
fn without_a_world_the_message_says_what_to_do() {
    let studio = Studio::new();
    Model::saved(&studio);
    let run = studio.run_offline(&["sync", "room.gltf", "--listen", "0.1"]);
    assert!(run.code == Some(1) && run.stderr.contains("Enable ResoniteLink"), "{}", run.stderr);
}

#[test]
fn a_watch_outlives_a_restart_of_the_world() {
    let studio = Studio::new();
    let model = Model::saved(&studio);
    let (mut watch, port) = (studio.watch("room.gltf", &[]), studio.world.port());
    studio.world.stop();
    watch.wait_for_message("changes are waiting");
    rename_rug(&studio, model);
    watch.wait_for_message("saved, but still disconnected");
    studio.world.restart(port).unwrap();
    assert!(studio.world.wait_until(PATIENCE, || studio.world.slot_id("room.gltf/Mat").is_some()));
    assert_eq!(studio.take_writes().0, ["UpdateSlot room.gltf/Rug {name}"]);
}

#[test]
fn a_watch_finds_its_world_on_another_port() {
    let (studio, address) = announcing();
    let model = Model::saved(&studio);
    let mut watch = Watch::start(studio.command(&[
        "sync",
        "room.gltf",
        "--watch",
        "--json",
        "--world",
        "Workshop",
        "--listen",
        "100",
        "--discovery",
        &address,
    ]));
    watch.next_report();
    studio.world.restart(0).unwrap();
    rename_rug(&studio, model);
    assert!(studio.world.wait_until(PATIENCE, || studio.world.slot_id("room.gltf/Mat").is_some()));
}

#[test]
fn one_sync_outlives_a_cut_but_not_the_world() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.world.cut_after_message(6);
    assert!(studio.sync("room.gltf", &[]).stderr.contains("trying again"));

    studio.world.hold_imports();
    studio.world.take_counts();
    let mut command = studio.command(&["sync", "room.gltf", "--name", "Other", "--url", &studio.world.url()]);
    let mut process = command.stderr(Stdio::null()).spawn().unwrap();
    assert!(studio.world.wait_until(PATIENCE, || studio.world.counts().imports > 0));
    studio.world.stop();
    assert_eq!(process.wait().unwrap().code(), Some(1));
}

#[test]
fn a_world_that_never_answers_gets_a_timeout_that_names_the_step() {
    let studio = Studio::new();
    Model::saved(&studio);
    studio.world.hold_imports();
    let run = studio.run(&["sync", "room.gltf", "--raw-imports", "--timeout", "5"]);
    assert!(run.code == Some(1) && run.stderr.contains("did not answer within 5s while importing"), "{}", run.stderr);
    studio.world.stop_answering();
    let run = studio.run(&["sync", "room.gltf", "--timeout", "0.3"]);
    assert!(run.code == Some(1) && run.stderr.contains("did not answer"), "{}", run.stderr);
}

#[test]
fn a_killed_sync_is_finished_by_the_one_that_waited_for_it() {
    let (studio, undisturbed) = (Studio::new(), Studio::new());
    [&studio, &undisturbed].into_iter().for_each(|studio| _ = Model::saved(studio));
    undisturbed.sync("room.gltf", &[]);
    studio.world.hold_imports();
    let command = || studio.command(&["sync", "room.gltf", "--json", "--url", &studio.world.url()]);
    let first = Watch::start(command());
    assert!(studio.world.wait_until(PATIENCE, || studio.world.counts().imports > 0));
    let mut second = Watch::start(command());
    second.wait_for_message("waiting for it");
    drop(first);
    studio.world.release_imports();
    second.next_report();
    assert_eq!(studio.world.detailed_tree(), undisturbed.world.detailed_tree());
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_watch_cleanly() {
    let studio = Studio::new();
    Model::saved(&studio);
    let mut watch = studio.watch("room.gltf", &[]);
    let interrupt =
        std::process::Command::new("sh").args(["-c", "kill -INT $0", &watch.process.id().to_string()]).status();
    assert!(interrupt.unwrap().success());
    assert_eq!(watch.process.wait().unwrap().code(), Some(0));
}
