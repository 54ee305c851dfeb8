//! Incomplete projects, files as other tools save them, and limits.

use std::fs;

use resobridge_importers::{ImportOptions, import};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::{Files, NodeId};

use crate::{Project, assets, files_below, node, open, outline, part, warnings};

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let project = Project::new();
    for file in files_below(&project.path("")).iter().filter(|file| !file.ends_with("Lamp.fbx")) {
        if let Ok(text) = fs::read_to_string(file) {
            project.save(file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        }
    }
    for name in ["World.unity", "Prefabs.unity", "Materials.unity", "Avatar/Doll.prefab"] {
        assert_eq!(outline(&project.open(name).unwrap()), outline(&open(name)));
    }
}

#[test]
fn scalars_wrap_and_escape_as_in_yaml() {
    let spellings = [
        ("one\n    two\n\n    three", "one two\nthree"),
        ("'it''s: a\n\n'", "it's: a\n"),
        ("\"\\uD83D\\uDE00 \\\"a\n    b\\\n    c\"", "😀 \"a bc"),
        ("0e5 # 日本語", "0e5 # 日本語"),
    ];
    for (written, meant) in spellings {
        let project = Project::new();
        project.replace("World.unity", "m_Name: Floor", &format!("m_Name: {written}"));
        assert_eq!(project.open("World.unity").unwrap().nodes().nth(1).unwrap().1.name, meant);
    }
}

#[test]
fn lines_typed_by_hand_are_read_or_reported() {
    let project = Project::new();
    project.replace("World.unity", "  m_Name: Floor\n", "  m_IsActive: 0  # for now\n  m_Name: Floor\n");
    assert!(!node(&project.open("World.unity").unwrap(), "Floor").active);
    for typed in ["\tm_Name: Red", "  m_Name:\u{a0}Red"] {
        let project = Project::new();
        project.replace("Materials/Red.mat", "  m_Name: Red", typed);
        let found = warnings(&project.open("World.unity").unwrap(), "unity-broken-file");
        assert!(matches!(&found[..], [only] if only.contains("line 6: the indentation is wrong")), "{found:?}");
    }
}

#[test]
fn a_missing_prefab_leaves_placeholders_with_the_same_ids_and_one_warning() {
    let project = Project::new();
    fs::remove_file(project.path("Prefabs/Table.prefab")).unwrap();
    let scene = project.open("Prefabs.unity").unwrap();
    let table = node(&scene, "Missing Prefab");
    assert_eq!((table.stable_id.as_deref(), table.transform.position.x, table.incomplete), (Some("1000"), -2.0, true));
    assert_eq!(node(&scene, "Green table/Vase").transform.position.y, 1.0);
    let found = warnings(&scene, "unity-missing-file");
    assert!(found.len() == 1 && found[0].contains("Green table") && found[0].contains("Assets/Prefabs/Table.prefab"));
    assert_eq!(warnings(&scene, "unity-stale-override"), [""; 0]);
}

#[test]
fn each_cause_gets_one_warning() {
    let project = Project::new();
    project.save("Textures/Tiles.png", "version https://git-lfs.github.com/spec/v1\n");
    fs::remove_file(project.path("Materials/Red.mat.meta")).unwrap();
    fs::remove_file(project.path("Spinner.cs.meta")).unwrap();
    project.replace(
        "World.unity",
        "  m_Name: Lamp\n",
        "<<<<<<< HEAD\n  m_Name: Ours\n=======\n  m_Name: Theirs\n>>>>>>> other\n",
    );
    let scene = project.open("World.unity").unwrap();
    assert!(!part::<MeshRenderer>(&scene, "Crate").materials[0].is_available && scene[NodeId::ROOT].incomplete);
    assert!(matches!(&warnings(&scene, "unity-missing-asset")[..], [only] if only.contains("of the material")));
    assert!(matches!(&warnings(&scene, "unity-lfs-stub")[..], [only] if only.contains("Legacy, Unlit: ")));
    assert!(
        matches!(&warnings(&scene, "unity-merge-conflict")[..], [only] if only.contains("Ours: ") && only.contains("at line"))
    );

    project.replace("Prefabs.unity", "{fileID: 4117,", "{fileID: 999,");
    let found = warnings(&project.open("Prefabs.unity").unwrap(), "unity-stale-override");
    assert!(matches!(&found[..], [only] if only.contains("Green table") && only.contains("m_LocalPosition.x")));
}

#[test]
fn only_the_files_in_use_are_dependencies() {
    let files = Files::default();
    import(&assets().join("Sky panorama.unity"), &files, &ImportOptions::default()).unwrap();
    let names: Vec<_> = files.dependencies().into_keys().map(|path| path.file_name().unwrap().to_owned()).collect();
    assert_eq!(
        names,
        [
            "Red.mat",
            "Red.mat.meta",
            "Sky panorama.mat",
            "Sky panorama.mat.meta",
            "Sky panorama.unity",
            "Sky.png",
            "Sky.png.meta",
            "manifest.json",
            "DynamicsManager.asset",
            "GraphicsSettings.asset",
            "ProjectSettings.asset",
            "TagManager.asset"
        ]
    );
}

#[test]
fn guids_are_found_in_every_kind_of_package() {
    for folder in ["../Packages/paint", "../Library/PackageCache/paint@1.0.0", "../Elsewhere", "Samples~"] {
        let project = Project::new();
        project.save("../Packages/manifest.json", r#"{"dependencies": {"paint": "file:../Elsewhere"}}"#);
        project.save(format!("{folder}/package.json"), "{}");
        fs::rename(project.path("Materials"), project.path(folder).join("Materials")).unwrap();
        assert_eq!(project.open("Materials.unity").unwrap().diagnostics, [], "{folder}");
    }
}

#[test]
fn cycles_and_multiplying_prefabs_are_stopped() {
    let project = Project::new();
    let table = fs::read_to_string(project.path("Prefabs/Table.prefab")).unwrap();
    let save = |number: u32, source: u32, copies: u32| {
        let instance = |id| {
            format!(
                "--- !u!1001 &{id}\nPrefabInstance:\n  m_Modification:\n    m_TransformParent: {{fileID: 11}}\n  m_SourcePrefab: {{fileID: 100100000, guid: {source:032x}}}\n"
            )
        };
        project
            .save(format!("{number}.prefab"), table.clone() + &(1000..1000 + copies).map(instance).collect::<String>());
        project.save(format!("{number}.prefab.meta"), format!("guid: {number:032x}\n"));
    };
    save(1, 1, 1);
    assert!(warnings(&project.open("1.prefab").unwrap(), "unity-broken-file")[0].contains("contains itself"));
    (10..30).for_each(|number| save(number, number + 1, 10));
    assert!(project.open("10.prefab").unwrap_err().to_string().contains("over the limit of 1,000,000 nodes"));
    (100..200).for_each(|number| save(number, number + 1, 1));
    assert!(project.open("100.prefab").unwrap_err().to_string().contains("over the limit of 64 levels"));
}

#[test]
fn a_file_cut_inside_an_object_is_marked_incomplete() {
    let (project, whole) = (Project::new(), fs::read_to_string(assets().join("World.unity")).unwrap());
    for marker in ["--- !u!4 &111", "--- !u!65 &114", "ion: {x: 2, y", "--- !u!1 &250"] {
        project.save("World.unity", &whole[..whole.find(marker).unwrap() + marker.len() - 3]);
        assert!(project.open("World.unity").unwrap()[NodeId::ROOT].incomplete, "{marker}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(6));
    let targets = [
        ("World.unity", "World.unity"),
        ("Turn.anim", "World.unity"),
        ("Water.shader", "Materials.unity"),
        ("Terrain/Stone.shadergraph", "Terrain.unity"),
        ("Terrain/Mound.asset", "Terrain.unity"),
        ("Prefabs.unity", "Prefabs.unity"),
        ("Avatar/Face.asset", "Avatar/Doll.prefab"),
        ("Avatar/Doll.prefab", "Avatar/Doll.prefab"),
    ];
    for (file, entry) in targets {
        let whole = fs::read(project.path(file)).unwrap();
        for _ in 0..40 {
            let mut bytes = whole.clone();
            for _ in 0..4 {
                let at = random.usize(..bytes.len());
                let junk = ["{", "[", "\"", "'", "\\", "\n", "- ", ": ", "é", "-", "1", "99999999999999999"];
                bytes.splice(at..=at, junk[random.usize(..junk.len())].bytes());
            }
            project.save(file, bytes);
            if let Ok(scene) = project.open(entry) {
                assert!(scene.nodes().all(|(_, node)| node.transform.matrix().is_finite()));
            }
        }
        project.save(file, whole);
    }
}
