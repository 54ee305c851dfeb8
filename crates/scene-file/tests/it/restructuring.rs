use resobridge_scene::components::{Light, MeshRenderer};
use resobridge_scene_file::{detach, extract};

use crate::{Project, node, paths};

#[test]
fn a_detached_model_is_plain_tables_with_its_overrides_folded_in() {
    let project = Project::new(
        "# The lobby\n[[node]]\nname = 'Chair'   # by the door\nsource = 'chair.gltf'\n\n\
         [node.override.'Seat/Cushion']\nactive = false\n\n# Last\n[[node]]\nname = 'Other'\n",
    );
    let before = paths(&project.clean_scene());
    detach(&project.main(), "Chair").unwrap().save().unwrap();
    let (text, scene) = (project.text("main"), project.clean_scene());
    assert!(
        text.starts_with("version = 1\n# The lobby\n[[node]]\nname = 'Chair'   # by the door\n\n[[node.node]]"),
        "{text}"
    );
    assert!(text.ends_with("\n# Last\n[[node]]\nname = 'Other'\n") && !text.contains("override"), "{text}");
    assert_eq!(paths(&scene), before);
    let cushion = node(&scene, "Chair/Seat/Cushion");
    assert!(!cushion.active && cushion.component::<MeshRenderer>().is_some());
}

#[test]
fn a_detached_variant_no_longer_needs_its_files() {
    let project = Project::new("[[node]]\nname = 'Mine'\nsource = 'lib/red.scene.toml'\noverride.Eye.position = [0, 2, 0]")
        .with("lib/red", "base = 'set.scene.toml'\nmaterial.Red.baseColorFactor = '#f00'\noverride.'chair/Seat'.material = 'Red'")
        .with("lib/set", "[[node]]\nsource = '../chair.gltf'\n[[node]]\nname = 'Eye'\ncomponent = [{ type = 'LookAt', Target = 'chair/Seat' }]");
    let before = paths(&project.clean_scene());
    detach(&project.main(), "Mine").unwrap().save().unwrap();
    std::fs::remove_dir_all(project.path("lib")).unwrap();
    let scene = project.clean_scene();
    assert_eq!(paths(&scene), before);
    assert_eq!(node(&scene, "Mine/Eye").transform.position.y, 2.0);
    assert_eq!(node(&scene, "Mine/chair/Seat/Cushion").component::<MeshRenderer>().unwrap().materials[0].name, "Red");
    assert!(project.text("main").contains("Mine/chair/Seat"));
}

#[test]
fn a_detached_instance_of_a_prototype_stops_following_it() {
    let project = Project::new(
        "[[node]]\nname = 'Crate'\nprototype = true\n[[node.node]]\nname = 'Lid'\n[[node.instance]]\nname = 'Mine'",
    );
    detach(&project.main(), "Mine").unwrap().save().unwrap();
    std::fs::write(project.main(), project.text("main").replacen("Lid", "Top", 1)).unwrap();
    assert_eq!(paths(&project.clean_scene()), ["Crate", "Crate/Top", "Mine", "Mine/Lid"]);
}

#[test]
fn a_node_without_children_can_be_extracted() {
    let project = Project::new("[[node]]\nname = 'Lamp'\nlight = {}");
    extract(&project.main(), "Lamp", &project.path("lamp.scene.toml")).unwrap().save().unwrap();
    assert!(node(&project.clean_scene(), "Lamp").component::<Light>().is_some());
}

#[test]
fn an_extracted_subtree_takes_its_files_materials_and_references_along() {
    let project = Project::new(
        "[material.Red]\nbaseColorFactor = '#f00'\n\n[[node]]\nname = 'Corner'\nposition = [1, 0, 0] # here\nlight = {}\n\
         [[node.component]]\ntype = 'LookAt'\nTarget = 'Corner/chair'\n\n# A seat\n[[node.node]]\nsource = 'chair.gltf'\nmaterial = 'Red'\n",
    );
    let before = paths(&project.clean_scene());
    extract(&project.main(), "Corner", &project.path("lib/corner.scene.toml")).unwrap().save().unwrap();
    assert_eq!(paths(&project.clean_scene()), before);
    assert!(
        project
            .text("main")
            .ends_with("name = 'Corner'\nposition = [1, 0, 0] # here\nsource = \"lib/corner.scene.toml\"\n")
    );
    let new = project.text("lib/corner");
    assert!(
        ["# A seat", "\"../chair.gltf\"", "[material.Red]", "Target = \"chair\""].iter().all(|part| new.contains(part)),
        "{new}"
    );
}

#[test]
fn what_cannot_be_done_writes_nothing() {
    let project = Project::new(
        "[[node]]\nsource = 'chair.gltf'\n[[node]]\nname = 'Eye'\n[[node.component]]\ntype = 'LookAt'\nTarget = 'chair'",
    );
    let (main, out) = (project.main(), project.path("new.scene.toml"));
    let errors = [
        (extract(&main, "Eye", &out), "main.scene.toml:8: \"chair\" is outside"),
        (extract(&main, "chair/Seat", &out), "detach that first"),
        (extract(&main, "chair", &main), "does not exist yet"),
        (detach(&main, "Eye"), "not an instance"),
        (detach(&main, "chiar"), "did you mean chair?"),
        (detach(&project.path("chair.gltf"), "Seat"), "model files are never written"),
    ];
    for (result, cause) in errors {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let changes = extract(&main, "chair", &out).unwrap();
    std::fs::write(&main, "version = 1").unwrap();
    assert!(changes.save().unwrap_err().to_string().contains("changed meanwhile"));
    assert!(!out.exists());
}

#[test]
fn a_file_from_windows_is_found_and_keeps_its_line_ends() {
    let project = Project::new("").with("parts/seat", "base = '..\\Chair.GLTF'");
    let saved = "\u{feff}version = 1\r\n\r\n[[node]]\r\nname = 'Seat'\r\nsource = 'Parts\\Seat.scene.toml'\r\n";
    std::fs::write(project.main(), saved).unwrap();
    let before = crate::paths(&project.clean_scene());
    assert!(before.contains(&"Seat/Seat/Cushion".to_owned()), "{before:?}");
    extract(&project.main(), "Seat", &project.path("new/corner.scene.toml")).unwrap().save().unwrap();
    assert_eq!(project.text("main"), saved.replace("'Parts\\Seat.scene.toml'", "\"new/corner.scene.toml\""));
    assert!(project.text("new/corner").contains("\"../parts/seat.scene.toml\""));
    assert_eq!(crate::paths(&project.clean_scene()), before);
}
