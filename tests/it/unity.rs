//! Unity scenes through the real binary.

use std::fs;
use std::path::{Path, PathBuf};

use resobridge::glam::Vec2;

use crate::support::{ReferenceWorld, Studio, shared, test_scene};

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

fn scenes_below(folder: &Path) -> Vec<PathBuf> {
    let is_scene = |path: &PathBuf| path.extension().is_some_and(|end| end == "unity" || end == "prefab");
    files_below(folder).into_iter().filter(is_scene).collect()
}

pub fn studio_with_project() -> Studio {
    let (studio, project) = (Studio::new(), test_scene("unity-project"));
    for file in files_below(&project) {
        let copy = studio.path("").join(file.strip_prefix(&project).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(file, copy).unwrap();
    }
    studio
}

pub fn replace(studio: &Studio, name: &str, from: &str, to: &str) {
    let text = fs::read_to_string(studio.path(name)).unwrap();
    assert!(text.contains(from), "{name} lacks {from}");
    studio.save(name, text.replace(from, to));
}

#[test]
fn every_scene_converts_and_then_has_nothing_to_send() {
    let scenes = scenes_below(&test_scene("unity-project"));
    assert!(!scenes.is_empty());
    for scene in scenes {
        let studio = Studio::new();
        let stderr = studio.sync(&scene, &["--environment"]).stderr;
        assert!(!stderr.contains("-failed]") && !stderr.contains("-unreadable]"), "{stderr}");
        studio.take_writes();
        studio.sync(&scene, &[]);
        assert_eq!(studio.take_writes(), (Vec::new(), 0), "{}", scene.display());
    }
}

#[test]
fn a_saved_position_updates_one_slot_and_a_saved_material_one_component() {
    let studio = studio_with_project();
    let mut watch = studio.watch("Assets/World.unity", &[]);
    replace(&studio, "Assets/World.unity", "{x: 2, y: 0.5, z: 0}", "{x: 3, y: 0.5, z: 0}");
    watch.next_report();
    let (writes, _) = studio.take_writes();
    assert!(matches!(&writes[..], [only] if only.contains("UpdateSlot") && only.contains("Crate")), "{writes:?}");

    replace(&studio, "Assets/Materials/Red.mat", "{r: 1, g: 0, b: 0", "{r: 0, g: 0, b: 1");
    watch.next_report();
    let (writes, _) = studio.take_writes();
    assert!(matches!(&writes[..], [only] if only.contains("UpdateComponent") && only.contains("Red")), "{writes:?}");
}

#[test]
fn files_that_break_leave_the_world_as_it_was() {
    let studio = studio_with_project();
    studio.sync("Assets/Materials.unity", &[]);
    studio.take_writes();
    studio.save("Assets/Materials/Specular.mat", "");
    studio.save("Assets/Textures/Tiles.png", "version https://git-lfs.github.com/spec/v1\n");
    let stderr = studio.sync("Assets/Materials.unity", &[]).stderr;
    let warnings = |file| stderr.lines().filter(|line| line.starts_with("warning") && line.contains(file)).count();
    assert_eq!((warnings("Specular.mat"), warnings("Tiles.png")), (1, 1), "{stderr}");
    assert_eq!(studio.take_writes().0, [""; 0]);

    studio.sync("Assets/Prefabs.unity", &[]);
    studio.take_writes();
    fs::remove_file(studio.path("Assets/Models/Lamp.fbx")).unwrap();
    studio.sync("Assets/Prefabs.unity", &[]);
    assert_eq!(studio.take_writes().0, [""; 0]);
}

#[test]
#[ignore = "needs ../shared"]
fn every_sample_syncs_into_the_reference_world_once() {
    let scenes = scenes_below(&shared("scenes/unity"));
    assert!(!scenes.is_empty());
    let check = |scene: &std::path::PathBuf| {
        let (studio, world) = (Studio::new(), ReferenceWorld::start(&[]));
        let sync = || {
            studio.run_offline(&["sync", scene.to_str().unwrap(), "--environment", "--url", &world.url]).ok();
            world.writes()
        };
        let first = sync();
        assert!(first > 0 && sync() == first, "{}", scene.display());
    };
    // Most of the time goes into waiting for avatars' set-ups, which the reference world never ends.
    const AT_ONCE: usize = 4;
    std::thread::scope(|scope| {
        for first in 0..AT_ONCE {
            let share = scenes.iter().skip(first).step_by(AT_ONCE);
            scope.spawn(move || share.for_each(check));
        }
    });
}

#[test]
fn a_file_that_arrives_in_a_new_folder_with_a_missing_guid_is_synced() {
    let studio = studio_with_project();
    fs::create_dir(studio.path("Download")).unwrap();
    for name in ["Red.mat", "Red.mat.meta"] {
        fs::rename(studio.path("Assets/Materials").join(name), studio.path("Download").join(name)).unwrap();
    }
    let mut watch = studio.watch("Assets/World.unity", &[]);
    assert!(!studio.world.tree().contains("Material: Red"));
    fs::rename(studio.path("Download"), studio.path("Assets/Download")).unwrap();
    studio.save("Assets/Download.meta", format!("guid: {:032x}\n", 77));
    watch.next_report();
    assert!(studio.world.tree().contains("Material: Red"));
}

#[test]
fn a_meta_that_is_repaired_in_place_is_synced() {
    const META: &str = "Assets/Materials/Red.mat.meta";
    for broken in [String::new(), format!("guid: {:032x}\n", 77)] {
        let studio = studio_with_project();
        let whole = fs::read(studio.path(META)).unwrap();
        studio.save(META, broken);
        let mut watch = studio.watch("Assets/World.unity", &[]);
        assert!(!studio.world.tree().contains("Material: Red"));
        studio.save(META, whole);
        watch.next_report();
        assert!(studio.world.tree().contains("Material: Red"));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_case_has_its_right_result() {
    let synced = |case: &str| {
        let studio = Studio::new();
        studio.sync(shared(&format!("cases/unity/{case}/Assets/Case.unity")), &[]);
        studio
    };
    // The member of each component of the type whose slot's name has the words.
    let cases = [
        ("layers", "Curtain", "BoxCollider", "CharacterCollider", "false"),
        ("layers", "OnlyInMirrors", "MeshRenderer", "Enabled", "false"),
        ("layers", "PlayersOnly", "Light", "Enabled", "false"),
        ("linear-intensity", "Bright", "Light", "Intensity", "2.573"),
        ("linear-intensity", "Dim", "Light", "Intensity", "0.659"),
        ("shader-source", "Haze", "UnlitMaterial", "BlendMode", "Alpha"),
        ("shader-source", "Haze", "UnlitMaterial", "Sidedness", "Double"),
        ("tree-leaves", "Leaf", "PBS_Metallic", "AlphaCutoff", "0.333"),
        ("tree-leaves", "Leaf", "PBS_Metallic", "BlendMode", "Cutout"),
        ("canvas-text", "Spoiler", "Text", "Enabled", "false"),
        ("canvas-text", "Old", "Text", "Content", "\"rules"),
    ];
    for (case, slot, type_name, member, expected) in cases {
        let found = synced(case).world.read(|world| {
            let component = world.components(type_name).into_iter().find(|found| found.slot().name().contains(slot));
            component.map(|component| component.member(member).unwrap().field().unwrap().to_string())
        });
        assert!(found.as_ref().is_some_and(|found| found.starts_with(expected)), "{case}: {slot} has {found:?}");
    }
    synced("canvas-text").world.read(|world| {
        let corners = |path: &str| {
            let rect = world.find(path).unwrap().component("RectTransform").unwrap();
            ["OffsetMin", "OffsetMax"].map(|corner| rect.get::<Vec2>(corner).unwrap().round().to_array())
        };
        let rows = [200.0, 100.0, 0.0].map(|bottom| [[0.0, bottom], [300.0, bottom + 100.0]]);
        assert_eq!(["one", "two", "three"].map(corners), rows);
        assert_eq!(corners("Inset/Graphic"), [[200.0, 0.0], [300.0, 100.0]]);
    });
    assert_eq!(synced("obj-names").world.read(|world| world.components("MeshRenderer").len()), 2);
}
