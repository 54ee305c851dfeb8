//! What a downloaded scene cannot make us do. Blender's scripts are in `blender.rs`.

use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::Value;

use crate::support::{Model, Run, Studio, png};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nThis stands for a secret, and is long enough to pass for nine vertices.\n\
                   -----END PRIVATE KEY-----\n";
const OBJ: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl Wood\nf 1/1 2/1 3/1\n";

#[track_caller]
fn assert_says(run: &Run, words: &str) {
    assert!(run.stderr.contains(words), "{words:?} is not in {}", run.stderr);
}

fn save_room(studio: &Studio, list: &str, uri: &str) {
    let mut room: Value = serde_json::from_str(&Model::new().text()).unwrap();
    room[list][0]["uri"] = uri.into();
    studio.save("scene/rug.png", png(2));
    studio.save("scene/room.gltf", room.to_string());
}

fn save_obj(studio: &Studio, texture: &str) {
    studio.save("scene/a.obj", OBJ);
    studio.save("scene/a.mtl", format!("newmtl Wood\nmap_Kd {texture}\n"));
}

fn save_node(studio: &Studio, keys: &str) {
    studio.save("scene/a.scene.toml", format!("version = 1\n[[node]]\nname = \"A\"\n{keys}\n"));
}

fn uploaded(studio: &Studio, provider: &str) -> usize {
    studio.world.read(|world| world.components(provider).iter().filter(|found| found.asset().is_some()).count())
}

#[test]
fn urls_are_not_fetched() {
    let (studio, listener) = (Studio::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}/a.png", listener.local_addr().unwrap());
    for list in ["images", "buffers"] {
        save_room(&studio, list, &url);
        assert_says(&studio.sync("scene/room.gltf", &[]), "URLs are not fetched");
    }
    save_obj(&studio, &url);
    assert_says(&studio.sync("scene/a.obj", &[]), "texture-unreadable");
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_key_is_not_sent_as_an_image_a_sound_or_a_video() {
    let studio = Studio::new();
    for name in ["key.png", "key.tga", "key.wav", "key.mp3", "key.mp4"] {
        studio.save(&format!("scene/{name}"), KEY);
    }
    for name in ["key.png", "key.tga"] {
        save_room(&studio, "images", name);
        assert_says(&studio.sync("scene/room.gltf", &[]), "cannot read the image");
    }
    for name in ["key.wav", "key.mp3"] {
        save_node(&studio, &format!("audio = {{ file = \"{name}\" }}"));
        assert_says(&studio.sync("scene/a.scene.toml", &[]), "cannot read the sound");
    }
    assert_eq!(uploaded(&studio, "StaticAudioClip"), 0);
    assert!(studio.take_writes().0.iter().all(|write| !write.contains("File")));
    save_node(&studio, "video = { file = \"key.mp4\" }");
    let mut watch = crate::support::Watch::start(studio.command(&[
        "sync",
        "scene/a.scene.toml",
        "--watch",
        "--json",
        "--serve-videos",
        "--url",
        &studio.world.url(),
    ]));
    assert!(watch.next_report()["diagnostics"].to_string().contains("it is not a video"));
}

#[test]
fn only_the_scenes_own_bin_files_are_sent_as_vertices() {
    let studio = Studio::new();
    studio.save("wallet.bin", KEY);
    studio.save("scene/.ssh/key", KEY);
    let absolute = studio.path("wallet.bin");
    let outside = "outside the scene's project";
    for (uri, cause) in
        [("../wallet.bin", outside), (absolute.to_str().unwrap(), outside), (".ssh/key", "only read from a .bin")]
    {
        save_room(&studio, "buffers", uri);
        assert_says(&studio.sync("scene/room.gltf", &[]), cause);
        assert_eq!(uploaded(&studio, "StaticMesh"), 0);
    }
    studio.save("scene/own.bin", KEY);
    save_room(&studio, "buffers", "own.bin");
    studio.sync("scene/room.gltf", &[]);
    assert_eq!(uploaded(&studio, "StaticMesh"), 2);
}

#[test]
fn paths_written_on_windows_are_found() {
    let studio = Studio::new();
    studio.save("scene/Maps/Old oak.png", png(4));
    let uris =
        [r"Maps\Old oak.png", "maps/OLD%20OAK.PNG", r"Q:\art\Maps\Old oak.png", "file:///Q:/art/maps/Old%20oak.png"];
    for uri in uris {
        save_room(&studio, "images", uri);
        save_obj(&studio, uri);
        for scene in ["scene/room.gltf", "scene/a.obj"] {
            assert_eq!(studio.run_offline(&["inspect", scene, "--strict"]).code, Some(0), "{uri} in {scene}");
        }
    }
}

#[test]
fn a_blender_that_came_with_the_scene_is_not_run() {
    let studio = Studio::new();
    studio.save("room.blend", "BLENDER");
    for name in ["blender", "blender.exe"] {
        studio.save(name, "");
    }
    let mut command = studio.command(&["inspect", "room.blend", "--blender", "blender"]);
    assert_says(&command.env("PATH", ".").output().unwrap().into(), "no blender on PATH");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Here a second leading slash changes nothing, so these "shares" are the test's own folders.
    #[test]
    fn a_share_is_only_read_by_a_scene_that_is_on_it() {
        let studio = Studio::new();
        studio.save("wood.png", png(4));
        let shared = |name| format!("/{}", studio.path(name).display());
        save_obj(&studio, &shared("wood.png"));
        assert_says(&studio.sync("scene/a.obj", &[]), "texture-unreadable");
        assert!(!studio.sync(shared("scene/a.obj"), &["--allow-folder", "."]).stderr.contains("unreadable"));
        save_node(&studio, &format!("source = \"{}\"", shared("scene/a.obj")));
        assert_says(&studio.run(&["sync", "scene/a.scene.toml"]), "another computer");
        symlink(shared("wood.png"), studio.path("scene/link.png")).unwrap();
        save_room(&studio, "images", "link.png");
        assert_says(&studio.sync("scene/room.gltf", &[]), "another computer");
    }

    #[test]
    fn links_are_judged_by_where_they_lead() {
        let studio = Studio::new();
        studio.save("wood.png", png(4));
        // One pixel of a TGA, a format without a signature.
        studio.save("scene/secret", [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 1, 2, 3].repeat(5));
        let cases = [
            ("images", "a.png", "../wood.png", "outside the scene's project: wood.png"),
            ("images", "a.tga", "secret", "it is not PNG"),
            ("buffers", "a.bin", "secret", "only read from a .bin"),
            ("images", "b.png", "b.png", "in a circle"),
        ];
        for (list, link, target, words) in cases {
            save_room(&studio, list, link);
            symlink(target, studio.path("scene").join(link)).unwrap();
            assert_says(&studio.sync("scene/room.gltf", &[]), words);
        }
    }

    #[test]
    fn a_pipe_is_not_opened() {
        let studio = Studio::new();
        save_room(&studio, "images", "pipe.png");
        assert!(std::process::Command::new("mkfifo").arg(studio.path("scene/pipe.png")).status().unwrap().success());
        assert_says(&studio.sync("scene/room.gltf", &[]), "not a regular file");
    }
}
