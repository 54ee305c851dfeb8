//! Sources that can be recognised as broken change nothing in the world. Blender's are in `blender/safety.rs`.

use std::fs;

use crate::support::{Model, Studio, png, test_scene};

const OBJ: &str = "mtllib a.mtl\no Door\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl Wood\nf 1/1 2/1 3/1\n\
                   o Pane\nv 0 0 1\nv 1 0 1\nv 0 1 1\nusemtl Glass\nf 4/1 5/1 6/1\n";
const MTL: &str = "newmtl Wood\nKd 1 0 0\nmap_Kd -s 2 2 t.png\nnorm t.png\nnewmtl Glass\nKd 0 0 1\nd 0.5\n";

/// Syncs `scene` with each of `versions` in the place of `file`, and then with the good one again.
#[track_caller]
fn assert_nothing_changes<'a>(studio: &Studio, scene: &str, file: &str, versions: impl IntoIterator<Item = &'a str>) {
    let good = fs::read(studio.path(file)).unwrap();
    studio.sync(scene, &[]);
    studio.take_writes();
    for version in versions {
        studio.save(file, version);
        let run = studio.run(&["sync", scene, "--strict"]);
        assert_eq!(studio.take_writes(), (vec![], 0), "{version}\n{}", run.stderr);
        assert_eq!(run.code, Some(1), "{version}\n{}", run.stderr);
    }
    studio.save(file, good);
    studio.sync(scene, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

fn before<'a>(text: &'a str, mark: &str) -> &'a str {
    &text[..text.find(mark).unwrap()]
}

fn studio_with_obj() -> Studio {
    let studio = Studio::new();
    studio.save("t.png", png(2));
    studio.save("a.obj", OBJ);
    studio.save("a.mtl", MTL);
    studio
}

fn studio_with_unity_project() -> Studio {
    let (studio, project) = (Studio::new(), test_scene("unity-project"));
    for entry in walkdir::WalkDir::new(&project).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        studio.save(entry.path().strip_prefix(&project).unwrap().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    studio
}

#[test]
fn an_emptied_or_half_written_material_library() {
    assert_nothing_changes(&studio_with_obj(), "a.obj", "a.mtl", ["", "# Blender\n", before(MTL, "newmtl Glass")]);
}

#[test]
fn a_half_written_obj_file() {
    let marks = ["mtllib", "usemtl Wood", "v 0 0 1", "v 0 1 1", "f 4/1", " 6/1", "/1\no Pane", " 1\nusemtl Glass"];
    assert_nothing_changes(&studio_with_obj(), "a.obj", "a.obj", marks.map(|mark| before(OBJ, mark)));
}

#[test]
fn an_obj_file_that_ends_in_loose_vertices_arrives_and_follows_edits() {
    let studio = studio_with_obj();
    studio.save("a.obj", format!("{OBJ}v 5 5 5\n"));
    studio.sync("a.obj", &[]);
    assert!(studio.world.tree().contains("Pane"));
    studio.save("a.obj", format!("{}v 5 5 5\n", OBJ.replace("Pane", "Window")));
    studio.sync("a.obj", &[]);
    assert!(studio.world.tree().contains("Window"));
}

#[test]
fn a_half_written_ascii_fbx_file() {
    let (studio, text) = (Studio::new(), fs::read_to_string(test_scene("fbx/lamp.fbx")).unwrap());
    studio.save("lamp.fbx", &text);
    let last_link = text.rfind("C: ").unwrap();
    let line_ends = text[..last_link].match_indices('\n').map(|(at, _)| &text[..=at]).step_by(9);
    let cuts = [before(&text, "Objects:"), before(&text, "Connections:"), &text[..last_link]];
    assert_nothing_changes(&studio, "lamp.fbx", "lamp.fbx", line_ends.chain(cuts));
}

#[test]
fn a_model_or_scene_file_with_nothing_in_it() {
    let studio = Studio::new();
    Model::saved(&studio);
    let empty = r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}"#;
    assert_nothing_changes(&studio, "room.gltf", "room.gltf", [empty]);
    let text = "version = 1\n[[node]]\nname = 'Lamp'\nparent = 'Hall'\n[[node]]\nname = 'Hall'\nsource = 'room.gltf'\n";
    studio.save("a.scene.toml", text);
    let cuts = ["", before(text, "[[node]]"), before(text, "[[node]]\nname = 'Hall'"), before(text, "oom.gltf")];
    assert_nothing_changes(&studio, "a.scene.toml", "a.scene.toml", cuts);
    assert_nothing_changes(&studio, "a.scene.toml", "room.gltf", [empty]);
    studio.save("b.scene.toml", "version = 1\n[[node]]\nname = 'Wing'\nsource = 'a.scene.toml'\n");
    assert_nothing_changes(&studio, "b.scene.toml", "a.scene.toml", ["version = 1\n"]);
}

#[test]
fn a_half_written_unity_scene_prefab_or_material() {
    let studio = studio_with_unity_project();
    for (scene, file) in [("World.unity", "World.unity"), ("Prefabs.unity", "Prefabs/Table.prefab")] {
        let (scene, file) = (format!("Assets/{scene}"), format!("Assets/{file}"));
        let text = fs::read_to_string(studio.path(&file)).unwrap();
        // Each ends after a GameObject whose components are still to come, or within the first of those.
        let transforms = text.match_indices("--- !u!4 ").map(|(at, _)| at).step_by(3);
        let cuts = transforms.flat_map(|at| [at, at + before(&text[at..], "  m_Father").len()]);
        assert_nothing_changes(&studio, &scene, &file, cuts.map(|at| &text[..at]));
        studio.run(&["unload", &scene]).ok();
    }
    let red = fs::read_to_string(studio.path("Assets/Materials/Red.mat")).unwrap();
    let red = red
        .replace("  m_Name", "  m_ObjectHideFlags: 0\n  m_Name")
        .replace("  m_Saved", "  m_LightmapFlags: 4\n  m_Saved");
    let cuts = ["  m_Shader", "  m_Lightmap", "    m_Colors", "    - _Color"].map(|mark| before(&red, mark));
    assert_nothing_changes(&studio, "Assets/Materials.unity", "Assets/Materials/Red.mat", cuts);
}

/// Takes the `.meta` of each file away in turn.
#[track_caller]
fn assert_metas_can_be_away(scene: &str, files: &[&str], keeps_local_state: bool) {
    let (studio, scene) = (studio_with_unity_project(), format!("Assets/{scene}"));
    studio.sync(&scene, &[]);
    studio.take_writes();
    for file in files {
        let meta = studio.path(&format!("Assets/{file}.meta"));
        fs::rename(&meta, studio.path("away")).unwrap();
        if !keeps_local_state {
            fs::remove_dir_all(studio.path("home")).unwrap();
        }
        let stderr = studio.sync(&scene, &[]).stderr;
        assert!(stderr.contains(".meta"), "{stderr}");
        assert_eq!(studio.take_writes(), (vec![], 0), "{file}");
        fs::rename(studio.path("away"), &meta).unwrap();
    }
    studio.sync(&scene, &[]);
    assert_eq!(studio.take_writes(), (vec![], 0));
}

#[test]
fn a_meta_file_that_is_away_for_a_moment() {
    let files = ["Prefabs/Table.prefab", "Prefabs/Green table.prefab", "Models/Lamp.fbx", "Materials/Red.mat"];
    assert_metas_can_be_away("Prefabs.unity", &files, true);
    assert_metas_can_be_away("World.unity", &["Textures/Tiles.png", "Beep.wav"], true);
    assert_metas_can_be_away("Avatar/Doll.prefab", &["Avatar/Face.asset", "Avatar/Rig.asset"], true);
}

#[test]
fn a_meta_file_that_this_machine_never_saw() {
    let files = [
        "Prefabs/Table.prefab",
        "Prefabs/Green table.prefab",
        "Prefabs/Old stool.prefab",
        "Models/Lamp.fbx",
        "Materials/Variant.mat",
    ];
    assert_metas_can_be_away("Prefabs.unity", &files, false);
    assert_metas_can_be_away("World.unity", &["Textures/Tiles.png", "Beep.wav", "Materials/Red.mat"], false);
}
