//! Nothing leaves the disk but a scene's own project and what the user allowed. Blender's part is in `blender/safety.rs`.

use std::fs;
use std::sync::{Arc, Mutex};

use resobridge::importers::{ImportOptions, import};
use resobridge::link::Import;
use resobridge::sandbox::Options;
use resobridge::scene::{Files, Scene};
use resobridge::{FileSource, Registry, SceneOptions, Source};

use crate::support::{Model, Run, Studio, png};

/// The side of the picture that must not be sent unasked.
const PRIVATE: u32 = 7;
const OBJ: &str = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl Wood\nf 1/1 2/1 3/1\n";
const DOWNLOAD: &str = "Downloads/room/room.gltf";

fn save_model(studio: &Studio, name: &str, texture: &str) {
    let mut model = Model::new();
    model.json["images"][0]["uri"] = texture.into();
    studio.save(name, model.text());
}

/// A download that names `Pictures/me.png`.
fn studio_with_download() -> Studio {
    let studio = Studio::new();
    studio.save("Pictures/me.png", png(PRIVATE));
    save_model(&studio, DOWNLOAD, "../../Pictures/me.png");
    studio
}

fn has_picture(studio: &Studio) -> bool {
    studio.world.read(|world| {
        let providers = world.components("StaticTexture2D");
        providers.iter().filter_map(|provider| provider.asset()?.texture()).any(|texture| texture.width == PRIVATE)
    })
}

#[track_caller]
fn assert_withheld(run: &Run, name: &str) {
    let says = |words| run.stderr.contains(words);
    assert!(says(name) && says("--allow-folder"), "{}", run.stderr);
}

#[test]
fn no_format_reads_outside_its_project() {
    let studio = studio_with_download();
    let absolute = studio.path("Pictures/me.png").to_str().unwrap().replace('\\', "/");
    let material = "[[node]]\nname = 'A'\nsource = 'room.gltf'\n";
    for path in ["../../Pictures/me.png", "../../pictures/ME.png", &absolute] {
        save_model(&studio, DOWNLOAD, path);
        studio.save("Downloads/room/a.obj", OBJ);
        studio.save("Downloads/room/a.mtl", format!("newmtl Wood\nmap_Kd {path}\n"));
        studio.save("Downloads/room/a.scene.toml", format!("version = 1\n{material}"));
        for scene in ["room.gltf", "a.obj", "a.scene.toml"] {
            let run = studio.sync(format!("Downloads/room/{scene}"), &[]);
            assert!(run.stderr.to_lowercase().contains("me.png") && run.stderr.contains("--allow-folder"));
            assert!(!has_picture(&studio), "{path} in {scene}");
        }
    }
    assert!(studio.world.tree().contains("Table"), "the rest is synced");
}

#[test]
fn a_scene_file_gets_no_model_or_scene_file_from_outside() {
    let studio = Studio::new();
    save_model(&studio, "Paid/room.gltf", "rug.png");
    studio.save("Paid/secret.scene.toml", "version = 1\n[[node]]\nname = 'Table'\n");
    for source in ["room.gltf", "secret.scene.toml"] {
        studio.save("got/a.scene.toml", format!("version = 1\n[[node]]\nname = 'A'\nsource = '../Paid/{source}'\n"));
        assert_withheld(&studio.sync("got/a.scene.toml", &[]), source);
        assert!(!studio.world.tree().contains("Table"));
        studio.run_offline(&["assets", "got/a.scene.toml", "--html", "sheet.html"]).ok();
        assert!(!fs::read_to_string(studio.path("sheet.html")).unwrap().contains(source));
    }
    studio.sync("got/a.scene.toml", &["--allow-folder", "Paid"]);
    assert!(studio.world.tree().contains("Table"));
}

#[test]
fn a_project_is_a_download_a_work_tree_or_a_unity_project() {
    let cases = [
        ("kit/source/a.gltf", "kit/textures/t.png", "../textures/t.png", None, true),
        ("kit/source/a.gltf", "kit/Textures 4K/t.png", "../Textures 4K/t.png", None, true),
        ("kit/source/a.gltf", "kit/photos/t.png", "../photos/t.png", None, false),
        ("kit/source/a.gltf", "kit/t.png", "../t.png", None, false),
        ("kit/source/a.gltf", "kit/source 2/t.png", "../source 2/t.png", None, false),
        ("game/a/b/a.gltf", "game/art/t.png", "../../art/t.png", Some("game/.git/HEAD"), true),
        ("game/a/b/a.gltf", "art/t.png", "../../../art/t.png", Some("game/.git/HEAD"), false),
        ("u/Assets/a/a.gltf", "u/Assets/art/t.png", "../art/t.png", Some("u/ProjectSettings/ProjectVersion.txt"), true),
    ];
    for (scene, texture, written, mark, is_read) in cases {
        let studio = Studio::new();
        studio.save(texture, png(PRIVATE));
        save_model(&studio, scene, written);
        mark.into_iter().for_each(|mark| studio.save(mark, ""));
        let run = studio.sync(scene, &[]);
        assert_eq!((has_picture(&studio), !run.stderr.contains("--allow-folder")), (is_read, is_read), "{texture}");
    }
}

#[test]
fn a_home_folder_is_never_a_project() {
    let cases = [
        ("me/a.gltf", "Pictures/me.png"),
        ("me/a.gltf", "me.png"),
        ("me/Downloads/a.gltf", "../Pictures/me.png"),
        ("me/Downloads/a.gltf", "../textures/me.png"),
    ];
    let studio = Studio::new();
    for name in ["me/.git/HEAD", "me/Pictures/me.png", "me/me.png", "me/textures/me.png"] {
        studio.save(name, png(PRIVATE));
    }
    let sync = |scene| -> Run {
        let mut command = studio.command(&["sync", scene, "--name", scene, "--url", &studio.world.url()]);
        command.env("HOME", studio.path("me")).env("USERPROFILE", studio.path("me")).output().unwrap().into()
    };
    for (scene, written) in cases {
        save_model(&studio, scene, written);
        assert_withheld(&sync(scene).ok(), "me.png");
        assert!(!has_picture(&studio), "{written} in {scene}");
    }
    studio.save("me/a.obj", OBJ);
    studio.save("me/a.mtl", "newmtl Wood\nKd 1 0 0\n");
    assert!(!sync("me/a.obj").ok().stderr.contains("--allow-folder"), "a model's own library is read");
}

#[test]
fn an_allowed_folder_is_remembered_for_that_scene_on_this_machine_alone() {
    let studio = studio_with_download();
    assert_eq!(studio.run(&["sync", DOWNLOAD, "--allow-folder", "Picturs"]).code, Some(2));
    studio.sync(DOWNLOAD, &["--allow-folder", "Pictures", "--strict"]);
    assert!(has_picture(&studio));
    studio.sync(DOWNLOAD, &["--strict"]);
    assert_eq!(fs::read_dir(studio.path("Downloads/room")).unwrap().count(), 1);
    assert!(!studio.world.detailed_tree().contains("Pictures"));

    save_model(&studio, "Downloads/room/other.gltf", "../../Pictures/me.png");
    assert_withheld(&studio.run_offline(&["inspect", "Downloads/room/other.gltf"]), "me.png");

    // As on another machine, or after an upgrade from a release that read everything.
    fs::remove_dir_all(studio.path("home")).unwrap();
    studio.take_writes();
    assert_withheld(&studio.sync(DOWNLOAD, &[]), "me.png");
    assert_eq!(studio.take_writes(), (vec![], 0));
    studio.sync(DOWNLOAD, &["--allow-folder", "Pictures", "--strict"]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn every_command_that_reads_a_scene_keeps_to_the_project() {
    let studio = studio_with_download();
    studio.sync(DOWNLOAD, &[]);
    assert_withheld(&studio.run(&["revert", DOWNLOAD]).ok(), "me.png");
    assert!(!has_picture(&studio));
    let commands = [&["inspect"][..], &["assets", "--html", "sheet.html"], &["export", "-o", "out.glb"]];
    for command in commands {
        assert_withheld(&studio.run_offline(&[command, &[DOWNLOAD]].concat()).ok(), "me.png");
    }
    assert!(!fs::read_to_string(studio.path("sheet.html")).unwrap().contains("7 x 7"));
    studio.sync("out.glb", &[]);
    assert!(!has_picture(&studio));
    studio.run_offline(&["export", DOWNLOAD, "-o", "out.glb", "--allow-folder", "Pictures"]).ok();
    studio.sync("out.glb", &[]);
    assert!(has_picture(&studio));
}

#[test]
fn the_library_keeps_to_the_project_by_default() {
    let studio = studio_with_download();
    let is_whole = |scene: &Scene| scene.diagnostics.iter().all(|found| found.code != "outside-project");
    let imported = |files: Files| import(&studio.path(DOWNLOAD), &files, &ImportOptions::default()).unwrap();
    assert!(!is_whole(&imported(Files::default())));
    assert!(is_whole(&imported(Files::default().allowing(studio.path("Pictures")))));
    let source = FileSource::new(studio.path(DOWNLOAD));
    let loaded = |source: FileSource| {
        source.load(&Files::default(), &SceneOptions::default(), &mut Registry::discover()).unwrap()
    };
    assert!(!is_whole(&loaded(source.clone())));
    assert!(is_whole(&loaded(source.with_allowed_folder(studio.path("Pictures")))));
}

#[test]
fn the_asset_sheet_holds_no_path_of_this_machine() {
    let studio = studio_with_download();
    let mut model = Model::new();
    model.json["images"][0]["uri"] = "../../Pictures/me.png".into();
    model.json["images"].as_array_mut().unwrap().push(serde_json::json!({
        "name": r"C:\Users\someone\oak.png", "uri": "data:image/png;base64,AAAA",
    }));
    model.json["textures"].as_array_mut().unwrap().push(serde_json::json!({"source": 1}));
    model.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = serde_json::json!({"index": 1});
    studio.save(DOWNLOAD, model.text());
    let run = studio.run_offline(&["assets", DOWNLOAD, "--html", "sheet.html", "--allow-folder", "Pictures"]).ok();
    let folder = studio.path("").file_name().unwrap().to_str().unwrap().to_owned();
    for text in [fs::read_to_string(studio.path("sheet.html")).unwrap(), run.stdout] {
        assert!(text.contains("me.png") && text.contains("oak.png"), "{text}");
        assert!([&folder, "Pictures", "someone"].iter().all(|part| !text.contains(part)), "{text}");
    }
}

#[test]
fn a_path_is_sent_only_to_an_engine_that_has_opened_a_file_of_ours() {
    for sees_our_disk in [true, false] {
        let mut options = Options::default();
        options.files = sees_our_disk;
        let studio = Studio::with(options);
        let told = Arc::new(Mutex::new(Vec::new()));
        let (refused, opened) = (Arc::clone(&told), Arc::clone(&told));
        studio.world.rewrite_replies(move |reply| refused.lock().unwrap().extend(reply.error_info.clone()));
        studio.world.fail_imports_where(move |import| {
            if let Import::Texture2DFile { file_path } = import {
                opened.lock().unwrap().push(file_path.clone());
            }
            false
        });
        studio.save("Secret project/rug.png", png(PRIVATE));
        save_model(&studio, "Secret project/room.gltf", "rug.png");
        studio.sync("Secret project/room.gltf", &["--strict"]);
        assert!(has_picture(&studio));
        let is_ours = |text: &String| text.contains("Secret project");
        let paths: Vec<bool> = told.lock().unwrap().iter().filter(|text| text.contains(".png")).map(is_ours).collect();
        assert_eq!(paths, if sees_our_disk { &[false, true][..] } else { &[false] });

        let asked = || studio.world.counts().of("importTexture2DFile");
        let before = (asked(), studio.world.counts().writes);
        studio.sync("Secret project/room.gltf", &[]);
        assert_eq!((asked(), studio.world.counts().writes), before);
    }
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_in_the_project_or_among_its_siblings_leads_nowhere_else() {
        for (link, target, written) in [
            ("Downloads/room/wood.png", "Pictures/me.png", "wood.png"),
            ("Downloads/room/maps", "Pictures", "maps/me.png"),
            ("Downloads/textures", "Pictures", "../textures/me.png"),
        ] {
            let studio = studio_with_download();
            symlink(studio.path(target), studio.path(link)).unwrap();
            save_model(&studio, DOWNLOAD, written);
            assert_withheld(&studio.sync(DOWNLOAD, &[]), "me.png");
            assert!(!has_picture(&studio), "{link}");
        }
    }

    #[test]
    fn a_project_that_is_reached_through_a_link_is_whole() {
        let studio = Studio::new();
        studio.save("real/rug.png", png(PRIVATE));
        save_model(&studio, "real/room.gltf", "rug.png");
        symlink("real", studio.path("shortcut")).unwrap();
        studio.sync("shortcut/room.gltf", &["--strict"]);
        assert!(has_picture(&studio));
    }

    #[test]
    fn a_linked_folder_or_a_local_package_of_a_unity_project_must_be_allowed() {
        let guid = "a".repeat(32);
        let instance = format!("PrefabInstance:\n  m_SourcePrefab: {{fileID: 100100000, guid: {guid}, type: 3}}\n");
        for is_package in [false, true] {
            let studio = Studio::new();
            studio.save("Paid/Statue.obj", OBJ.replace("mtllib a.mtl", "o Statue"));
            studio.save("Paid/Statue.obj.meta", format!("guid: {guid}\n"));
            studio.save("Paid/package.json", "{}");
            studio.save("got/Assets/Den.prefab", format!("%YAML 1.1\n--- !u!1001 &1\n{instance}"));
            if is_package {
                studio.save("got/Packages/manifest.json", r#"{"dependencies": {"paid": "file:../../Paid"}}"#);
            } else {
                symlink(studio.path("Paid"), studio.path("got/Assets/Linked")).unwrap();
            }
            assert_withheld(&studio.sync("got/Assets/Den.prefab", &[]), "Paid");
            assert!(!studio.world.tree().contains("Statue"));
            studio.sync("got/Assets/Den.prefab", &["--allow-folder", "Paid"]);
            assert!(studio.world.tree().contains("Statue"));
        }
    }
}

#[cfg(target_os = "linux")]
mod terminal {
    use std::io::Write;
    use std::process::{Command, Stdio};

    use super::*;

    /// What a sync shows on a terminal at which `answer` is typed.
    fn sync_answering(studio: &Studio, answer: &str) -> String {
        let own = studio.command(&[]);
        let line = [own.get_program().to_str().unwrap(), "sync", DOWNLOAD, "--url", &studio.world.url()];
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &shlex::try_join(line).unwrap(), "/dev/null"]);
        script.envs(own.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(studio.path(""));
        let mut running = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut keyboard = running.stdin.take().unwrap();
        writeln!(keyboard, "{answer}").unwrap();
        Run::from(running.wait_with_output().unwrap()).ok().stdout
    }

    #[test]
    fn a_terminal_asks_once_and_names_the_files() {
        for (answer, other, is_sent) in [("y", "n", true), ("", "y", false)] {
            let studio = studio_with_download();
            let shown = sync_answering(&studio, answer);
            let (question, _) = shown.split_once("[y/N]").unwrap();
            assert!(question.contains("Pictures") && question.contains("me.png"), "{shown}");
            assert_eq!(has_picture(&studio), is_sent);
            assert!(!sync_answering(&studio, other).contains("[y/N]"));
            assert_eq!(has_picture(&studio), is_sent);
            studio.sync(DOWNLOAD, &["--allow-folder", "Pictures"]);
            assert!(has_picture(&studio));
        }
    }
}
